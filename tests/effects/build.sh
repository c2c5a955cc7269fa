#!/usr/bin/env bash
# build.sh BUILD EXAMPLE FOLDER CRYPTO_HEADERS CRYPTO_LIBRARY [CMAKE OPTIONS...]
# Installs a build in FOLDER/prefix, and builds the example against that in FOLDER/build.
set -euo pipefail

build=$1 example=$2 folder=$3
rm -rf "$folder"
cmake --install "$build" --prefix "$folder/prefix" >/dev/null

# A plugin's libraries are found by its compiler, and not by CMake.
[[ $4 -ef /usr/include ]] || export CPATH=$4${CPATH:+:$CPATH}
LIBRARY_PATH=$(dirname "$5")${LIBRARY_PATH:+:$LIBRARY_PATH}
export LIBRARY_PATH

cmake -S "$example" -B "$folder/build" -Dkerndock_ROOT="$folder/prefix" -DCMAKE_UNITY_BUILD=ON \
  -DCMAKE_CXX_FLAGS="-Wall -Wextra -Wpedantic -Wshadow -Werror" "${@:6}"
cmake --build "$folder/build"
