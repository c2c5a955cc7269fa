#!/usr/bin/env bash
# cpack.sh BUILD SOURCE
# Makes the tarball and the Debian package of a build, unpacks them, and uses each.
set -euo pipefail

build=$1 source=$2
# shellcheck source=tests/package/common.sh
source "$source/tests/package/common.sh"
skip_without dpkg-shlibdeps file

cpack --config "$build/CPackConfig.cmake" -B packages
mkdir tarball
tar -xf packages/kerndock-*.tar.gz -C tarball --strip-components=1
dpkg-deb --extract packages/kerndock_*.deb deb
for prefix in "$work/tarball" "$work/deb/usr"; do
  expect "out = [12, 24, 36]" "$prefix/bin/kerndock" run saxpy a=2 x=1,2,3 y=10,20,30
  expect "out = [12]" "$prefix/bin/kerndock" run saxpy a=2 x=1 y=10 --isolate
  run_c_example "$prefix"
done

for package in libc6 libstdc++6 liblz4-1 libzstd1 libssl3 libpng16; do
  expect_mention "$package" dpkg-deb --field packages/kerndock_*.deb Depends
done
# It installs on a machine that has nothing of NVIDIA's.
expect "" sed -n '/cuda\|cublas\|nvidia/p' <(dpkg-deb --field packages/kerndock_*.deb Depends)
