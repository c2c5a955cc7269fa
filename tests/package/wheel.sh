#!/usr/bin/env bash
# wheel.sh PYTHON SOURCE [PIP OPTIONS...]
# Builds a wheel from a git URL, and uses it in a virtual environment outside the source tree.
set -euo pipefail

python=$1 source=$2
# shellcheck source=tests/package/common.sh
source "$source/tests/package/common.sh"

# The working tree may differ from its last commit, or have no repository.
mkdir repository
cp -r "$source"/{CMakeLists.txt,README.md,pyproject.toml,cmake,plugins,runtime,sdk} repository
git -C repository init --quiet
git -C repository add .
git -C repository -c user.name=test -c user.email=test commit --quiet --message test
"$python" -m pip wheel --no-deps --no-build-isolation --no-cache-dir "${@:3}" "git+file://$work/repository"
rm -rf repository

# NumPy is borrowed, so that this needs no network.
"$python" -m venv --without-pip env
"$python" -m pip --python env/bin/python install --no-deps --no-index kerndock-*.whl
mkdir borrowed
ln -s "$("$python" -c 'import numpy; print(numpy.__path__[0])')"{,.libs} borrowed
export PYTHONPATH=$work/borrowed PATH=$work/env/bin:$PATH

expect "[12. 24. 36.]" python -c '
import kerndock, numpy as np
print(kerndock.Runtime().dispatch("saxpy", 2.0, np.float32([1, 2, 3]), np.float32([10, 20, 30])))'
expect "out = [12, 24, 36]" kerndock run saxpy a=2 x=1,2,3 y=10,20,30

prefix=$(python -c 'import kerndock; print(kerndock.prefix())')
test -f "$prefix/py.typed" -a -f "$prefix/_native.pyi"
run_c_example "$prefix"

# Its SDK builds a plugin, which it then loads.
kerndock new mine
cmake -S mine -B mine/build -DCMAKE_PREFIX_PATH="$prefix" -DKERNDOCK_CPU_ONLY=ON
cmake --build mine/build
expect "mine.scale" python -c '
import kerndock
print(kerndock.Runtime(plugin_paths=["mine/build"]).kernel("scale").name)'
