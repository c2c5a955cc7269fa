# For ./dev: configures and builds the folders under build/.

# add_python NAME has a configured build include the Python package, for `python`.
add_python() {
  grep -qxF "Python_EXECUTABLE:FILEPATH=$python" "$builds/$1/CMakeCache.txt" && return
  cmake "$builds/$1" --log-level=WARNING -U '*Python_*' -U 'NB_*' -U nanobind_DIR \
    -DKERNDOCK_PYTHON=ON -DPython_EXECUTABLE:FILEPATH="$python" >/dev/null
}

has_gpu() { nvidia-smi --list-gpus 2>/dev/null | grep -q '^GPU'; }

local_arch() {
  local capability
  capability=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | head -n 1) || true
  [[ $capability =~ ^[0-9]+\.[0-9]$ ]] || capability=9.0
  echo "sm_${capability/./}"
}

# configure NAME [CMAKE OPTIONS...] sets up build/NAME, unless it already has those options.
configure() {
  local folder=$builds/$1 options=("${@:2}") missing
  local stamp=$folder/dev-options
  [[ -f $stamp && $(<"$stamp") == "${options[*]}" ]] && return
  need cmake=cmake "${CXX:-c++}=g++" objcopy=binutils
  command -v make >/dev/null || need ninja=ninja-build
  local command=(cmake -S "$root" -B "$folder" --log-level=NOTICE "${options[@]}")
  if [[ ! -f $folder/CMakeCache.txt ]] && command -v ninja >/dev/null; then command+=(-G Ninja); fi

  mkdir -p "$folder"
  if ! "${command[@]}" >"$folder/configure.log" 2>&1; then
    missing=$(cat "$folder/missing-packages.txt" 2>/dev/null) || true
    # shellcheck disable=SC2086  # It is a list of words.
    [[ -z $missing ]] || install_packages $missing
    "${command[@]}" >"$folder/configure.log" 2>&1 || { cat "$folder/configure.log" >&2; exit 1; }
  fi
  grep '^kerndock:' "$folder/configure.log" >&2 || true
  echo "${options[*]}" >"$stamp"
}

# build NAME [TARGETS...]
build() {
  local targets=("${@:2}")
  cmake --build "$builds/$1" --parallel "$(nproc)" --target "${targets[@]:-all}" |
    { grep --line-buffered -v '^ninja: no work to do\|Re-checking globbed' || true; } >&2
}

# A newer compiler's warnings stop CI, not a user.
configure_dev() {
  local strict=OFF
  [[ -z ${CI:-} ]] || strict=ON
  configure dev -DKERNDOCK_ARCHS="$(local_arch)" -DKERNDOCK_WERROR=$strict
}

# plugins_to_run NAME KERNEL [ARGS...] prints the target of the bundled plugin that has that kernel. It
# is that of them all unless just one does, or if a deployment or other plugins may call the rest.
plugins_to_run() {
  local kernel=${2:-} manifest target
  manifest=$(cd "$root/plugins" && grep -lxF "[kernels.${kernel#*.}]" -- */plugin.toml) || true
  target=kerndock_${manifest%/plugin.toml}
  if [[ $* == *--config* || $* == *--plugins* || -n ${KERNDOCK_CONFIG:-}${KERNDOCK_PLUGINS:-} ||
    $(<"$builds/$1/CMakeFiles/TargetDirectories.txt") != *"/$target.dir"* ]]; then
    target=kerndock_plugins
  fi
  echo "$target"
}

# run_kernel KERNEL [ARGS...] uses the tests' build if there is one, and otherwise a quicker one.
run_kernel() {
  local name=dev
  if [[ -x $builds/dev/bin/kerndock-basic ]]; then
    configure_dev
  else
    name=run
    configure run -DKERNDOCK_ARCHS="$(local_arch)" -DKERNDOCK_TESTS=OFF -DKERNDOCK_REQUIRE_PNG=ON \
      -DKERNDOCK_QUICK=ON -DCMAKE_BUILD_TYPE=Quick -DCMAKE_CXX_FLAGS_QUICK="-O1 -DNDEBUG"
  fi
  build $name kerndock_basic_cli "$(plugins_to_run $name "$@")"
  exec "$builds/$name/bin/kerndock-basic" run "$@"
}
