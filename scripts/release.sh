# For ./dev: what is handed to other people, with plugins for all the usual GPUs.

build_release() {
  configure install -DKERNDOCK_TESTS=OFF -DKERNDOCK_REQUIRE_PNG=ON
  build install
}

install_in() {
  build_release
  cmake --install "$builds/install" --prefix "$1" >&2
}

package() {
  local file
  need dpkg-shlibdeps=dpkg-dev file=file
  build_release
  (cd "$builds/install" && cpack -B packages >&2)
  mkdir -p "$root/dist"
  for file in "$builds"/install/packages/kerndock*.{tar.gz,deb}; do
    mv "$file" "$root/dist"
    echo "$root/dist/${file##*/}"
  done
}

# Only Python 3.12 and later can build for the stable ABI that nanobind needs.
need_wheel_tools() {
  local tools=$builds/wheel/tools
  if [[ ! -x $tools/bin/auditwheel ]]; then
    python=python3
    if python3 -c 'import sys; sys.exit(sys.version_info < (3, 12))' 2>/dev/null; then
      need_python_headers
    else
      need_conda_python wheel/python "a python3 of version 3.12 or later" python=3.12
    fi
    "$python" -m venv "$tools"
    python=$tools/bin/python
    pip_install 'auditwheel>=6.2' numpy patchelf
  fi
  python=$tools/bin/python
}

wheel() {
  local work=$builds/wheel/work file
  need make=make pkg-config=pkgconf
  configure install -DKERNDOCK_TESTS=OFF -DKERNDOCK_REQUIRE_PNG=ON # This installs the libraries that pip's index lacks.
  need_wheel_tools
  rm -rf "$work"
  "$python" -m pip wheel --verbose --no-deps --wheel-dir "$work/plain" -Cwheel.py-api=cp312 "$@" "$root" >&2
  # cuBLAS is hundreds of megabytes, and the host may have a copy of its own.
  PATH=${python%/*}:$PATH "$python" -m auditwheel repair --exclude 'libcublas*' \
    --wheel-dir "$work" "$work"/plain/*.whl >&2
  file=$(echo "$work"/*.whl)
  "$root/tests/package/use_wheel.sh" "$python" "$root" "$file" >&2
  mkdir -p "$root/dist"
  mv "$file" "$root/dist"
  echo "$root/dist/${file##*/}"
}
