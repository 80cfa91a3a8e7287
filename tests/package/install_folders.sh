#!/usr/bin/env bash
# usage: install_folders.sh BUILD_FOLDER
# Builds the host backend in double there, and installs it as distributions and module systems do.
set -euo pipefail
# shellcheck source=tests/support/scratch.sh
source "$(dirname "$0")/../support/scratch.sh"
build=$1
unset CUDACXX
multiarch=$("${CXX:-g++}" -dumpmachine)

# usage: install_into PREFIX LIBDIR INCLUDEDIR
install_into() {
  quietly cmake -S "$root" -B "$build" -DBUILD_TESTING=OFF -DKERNELS_ENABLE_CUDA=OFF -DKERNELS_SCALARS=double \
    -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=-O0 -DKERNELS_JOINED_SPACES=host \
    "-DCMAKE_INSTALL_PREFIX=$1" "-DCMAKE_INSTALL_LIBDIR=$2" "-DCMAKE_INSTALL_INCLUDEDIR=$3"
  quietly cmake --build "$build"
  quietly cmake --install "$build"
}
use() { (use_prefix "$1" && "$root/tests/package/use_installed.sh" host pkg_config find_package program); }

echo "a multiarch libdir, moved"
install_into "$work/multiarch" "lib/$multiarch" include
mv multiarch moved
kernels_DIR=$work/moved/lib/$multiarch/cmake/kernels use "$work/moved"

echo "absolute folders outside the prefix"
install_into "$work/split/out" "$work/split/lib" "$work/split/headers"
use "$work/split"

echo "the loader's own folder, which needs no run path"
DESTDIR=$work/staged install_into /usr /usr/lib include
flags=$(PKG_CONFIG_PATH=staged/usr/lib/pkgconfig pkg-config --cflags --libs kernels)
[[ $flags == *-lkernels* && $flags != *rpath* && $flags != *staged* ]] || fail "pkg-config gives: $flags"
if readelf --dynamic staged/usr/bin/kernels | grep PATH; then fail "the program has a run path"; fi

echo "a folder beneath it, which does"
DESTDIR=$work/private install_into /usr lib/kernels include
kernels_DIR=$work/private/usr/lib/kernels/cmake/kernels use "$work/private/usr"
