#!/usr/bin/env bash
# use_wheel.sh PYTHON SOURCE WHEEL
# Uses a wheel in a virtual environment outside the source tree.
set -euo pipefail

python=$1 source=$2 wheel=$3
# shellcheck source=tests/package/common.sh
source "$source/tests/package/common.sh"

# NumPy is borrowed, so that this needs no network.
"$python" -m venv --without-pip env
"$python" -m pip --python env/bin/python install --no-deps --no-index "$wheel"
mkdir borrowed
ln -s "$("$python" -c 'import numpy; print(numpy.__path__[0])')"{,.libs} borrowed
export PYTHONPATH=$work/borrowed PATH=$work/env/bin:$PATH

expect "[12. 24. 36.]" python -c '
import kerndock, numpy as np
print(kerndock.Runtime().dispatch("saxpy", 2.0, np.float32([1, 2, 3]), np.float32([10, 20, 30])))'
expect "out = [12, 24, 36]" kerndock run saxpy a=2 x=1,2,3 y=10,20,30

prefix=$(python -c 'import kerndock; print(kerndock.prefix())')
test -f "$prefix/py.typed" -a -f "$prefix/_native.pyi"
expect "out = [12]" "$prefix/bin/kerndock" run saxpy a=2 x=1 y=10 --isolate
tail -c 15 "$prefix/lib/kerndock/plugins/blas.so" | grep -qa "kerndock sum"
run_c_example "$prefix"

# Its SDK builds a plugin, which it then loads.
kerndock new mine
cmake -S mine -B mine/build -DCMAKE_PREFIX_PATH="$prefix" -DKERNDOCK_CPU_ONLY=ON
cmake --build mine/build
expect "mine.scale" python -c '
import kerndock
print(kerndock.Runtime(plugin_paths=["mine/build"]).kernel("scale").name)'

# A plugin goes from `kerndock new` to an installed wheel, in an isolated build. All that pip can
# fetch is a stand-in, which borrows scikit-build-core. Python and CMake both have a `test`.
info=scikit_build_core-99.dist-info
mkdir "$info" index
printf 'Metadata-Version: 2.1\nName: scikit-build-core\nVersion: 99\n' >"$info/METADATA"
printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\n' >"$info/WHEEL"
touch "$info/RECORD"
"$python" -c 'import sys; print(*sys.path[1:], sep="\n")' >borrowed.pth
python -m zipfile -c index/scikit_build_core-99-py3-none-any.whl "$info" borrowed.pth

kerndock new test
sed -i 's/^version = .*/version = "1.2.3"/' test/plugin.toml
# The environment is not activated. With make, it doesn't ask the index for ninja.
PATH=${PATH#*:} CMAKE_GENERATOR="Unix Makefiles" CMAKE_ARGS=-DKERNDOCK_CPU_ONLY=ON \
  "$python" -m pip --python env/bin/python wheel --no-index --find-links index ./test
"$python" -m pip --python env/bin/python install --no-index kerndock_plugin_test-1.2.3-py3-none-linux_*.whl
tail -c 15 env/lib/*/site-packages/kerndock_plugin_test/*.so | grep -qa "kerndock sum"
expect "[2. 4.]" python -c '
import kerndock, numpy as np
print(kerndock.default_runtime().dispatch("test.scale", 2.0, np.float32([1, 2])))'
expect "out = [2, 4]" kerndock run scale factor=2 x=1,2
