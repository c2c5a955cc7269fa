#!/usr/bin/env bash
# check.sh BUILD SOURCE [CMAKE OPTIONS...]
# Installs a build, moves the prefix, and uses it from a project outside the source tree.
set -euo pipefail

build=$1 source=$2
# shellcheck source=tests/package/common.sh
source "$source/tests/package/common.sh"

cmake --install "$build" --prefix "$work/first" >/dev/null
mv first "moved prefix"
prefix="$work/moved prefix"

# Debugging information may name the sources. Nothing that is used may.
find "$prefix" -type f \( -name '*.so*' -o -name kerndock \) -exec strip --strip-debug {} +
if grep -rlF -e "$build" -e "$source/" -e "$work/first" "$prefix" || find "$prefix" -lname '/*' | grep .; then
  echo "FAILED: the files above refer to where Kerndock was built or first installed"
  exit 1
fi
expect "out = [12, 24, 36]" "$prefix/bin/kerndock" run saxpy a=2 x=1,2,3 y=10,20,30
expect "out = [12]" "$prefix/bin/kerndock" run saxpy a=2 x=1 y=10 --isolate
run_c_example "$prefix"

cp -r "$source/tests/package/project" "a project"
cmake -S "a project" -B "its build" -DCMAKE_PREFIX_PATH="$prefix" "${@:3}"
cmake --build "its build" --parallel 2
expect "20 40 60" env KERNDOCK_PLUGINS="its build/filters.so" "its build/app"
mkdir alone && cp "its build/self_contained" alone
expect "1 2" alone/self_contained

# Nothing but its own API leaves the library, so a host may use any fmt. Nor does it, or a
# plugin, need CUDA's libraries to start.
library=$(find "$prefix" -name libkerndock.so)
expect "" sed -n '/ kerndock::\| kerndock_/!p' <(nm -DC --defined-only "$library")
expect "" sed -n '/fmt\|cuda/p' <(readelf -d "$library" "its build/filters.so")
expect "kerndock_plugin_entry" nm -Dj --defined-only "its build/filters.so"

sed -i 's/gain = 10/gain = 100/' "a project/filters/include/inner.cuh"
cmake --build "its build"
expect "200 400 600" env KERNDOCK_PLUGINS="its build" "its build/app"

# From a file of kernels to a plugin, by both routes.
"$prefix/bin/kerndock" new drafted --from "a project/filters/amplify.cu"
cmake -S drafted -B drafted/build -DCMAKE_PREFIX_PATH="$prefix" "${@:3}"
cmake --build drafted/build
ctest --test-dir drafted/build --no-tests=error
"$prefix/bin/kerndock" build drafted -o plugins
for plugins in drafted/build plugins; do
  expect "x = [100, 200]" "$prefix/bin/kerndock" run amplify x=1,2 n=2 --grid 1 --plugins $plugins
done
