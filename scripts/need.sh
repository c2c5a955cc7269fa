# For ./dev: installs what a task needs, and the machine lacks.

install_packages() {
  local as_root=()
  [[ $EUID -eq 0 ]] || as_root=(sudo)
  if ! command -v apt-get >/dev/null || { [[ $EUID -ne 0 ]] && ! command -v sudo >/dev/null; }; then
    say "please install these (the names are Debian's), then try again: $*"
    exit 1
  fi
  say "installing missing packages: $*"
  "${as_root[@]}" apt-get update -qq >&2 || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "$@" >&2
}

# Each argument is PROGRAM=PACKAGE, or /FILE=PACKAGE.
need() {
  local pair missing=()
  for pair in "$@"; do
    [[ $pair == /* && -e ${pair%%=*} ]] || command -v "${pair%%=*}" >/dev/null || missing+=("${pair#*=}")
  done
  [[ ${#missing[@]} -eq 0 ]] || install_packages "${missing[@]}"
}

# As `need`, for what a few tests use: they are skipped where it can't be had.
want() {
  local pair
  for pair in "$@"; do
    (need "$pair") || say "going on without ${pair#*=}: the tests that use it will be skipped"
  done
}

# The example that uses MPI is looked for when a build is configured.
need_mpi() {
  command -v mpicxx >/dev/null && return
  install_packages openmpi-bin libopenmpi-dev
  rm -f "$builds"/*/dev-options
}

# python_with MODULES... prints the path of the user's Python, if it has them.
python_with() { python3 -c "import $(IFS=,; echo "$*"), sys; print(sys.executable)" 2>/dev/null; }

pip_install() { "$python" -m pip install --quiet --disable-pip-version-check "$@" >&2; }

# Debian keeps these, and the means to make a virtual environment, apart from Python itself.
need_python_headers() {
  python3 -c 'import ensurepip, os, sysconfig; os.stat(sysconfig.get_path("include") + "/Python.h")' 2>/dev/null ||
    install_packages python3-venv python3-dev
}

# need_python MODULES... sets `python` to one that has them: the user's, or else a virtual
# environment's, which is made for the purpose.
need_python() {
  local requirements=$root/tests/python/requirements.txt
  need python3=python3
  python=$(python_with "$@") && return
  python=$builds/venv/bin/python
  cmp -s "$requirements" "$builds/venv/requirements.txt" && return
  need_python_headers
  say "installing Python's tools in build/venv"
  python3 -m venv "$builds/venv"
  pip_install --requirement "$requirements"
  cp "$requirements" "$builds/venv"
}

# need_packages_in NAME PACKAGES... puts just those in build/NAME, for `python` to find by PYTHONPATH.
need_packages_in() {
  local folder=$builds/$1 wanted="$python ${*:2}"
  [[ -f $folder/dev-packages && $(<"$folder/dev-packages") == "$wanted" ]] && return
  say "installing in build/$1: ${*:2}"
  rm -rf "$folder"
  pip_install --no-deps --no-compile --target "$folder" "${@:2}"
  echo "$wanted" >"$folder/dev-packages"
}

# need_conda_python NAME WHAT PACKAGES... sets `python` to that of build/NAME, an environment with
# those packages from conda-forge. WHAT says what the user might provide in its place.
need_conda_python() {
  local folder=$builds/$1 packages=(pip "${@:3}") conda
  python=$folder/bin/python
  [[ -f $folder/dev-packages && $(<"$folder/dev-packages") == "${packages[*]}" ]] && return
  if ! conda=$(type -P micromamba || type -P mamba || type -P conda); then
    say "this needs $2; or else micromamba, mamba or conda, to fetch that"
    exit 1
  fi
  say "installing from conda-forge, in build/$1: ${packages[*]}"
  rm -rf "$folder"
  "$conda" create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge "${packages[@]}" >&2
  echo "${packages[*]}" >"$folder/dev-packages"
}
