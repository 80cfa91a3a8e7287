#!/usr/bin/env bash
set -euo pipefail

usage() {
  cat <<'TEXT'
usage: ./build.sh COMMAND [CMAKE OPTIONS...]

  demo     build, then solve a generated system on the GPU, or on the host if there is none
  test     build every scalar and index type, and run the tests
  install  build and install; choose the place with -DCMAKE_INSTALL_PREFIX=... (default /usr/local)
  bench    build and run kernels-bench

Missing packages are installed with apt-get first; CUDA and the driver never are.
TEXT
}

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

# Each argument is package=program or package=/path.
require() {
  local missing=() need
  for need; do
    case $need in
      *=/*) [[ -e ${need#*=} ]] ;;
      *) command -v "${need#*=}" >/dev/null ;;
    esac || missing+=("${need%%=*}")
  done
  ((${#missing[@]})) || return 0
  if ! command -v apt-get >/dev/null; then
    echo "Not found, so the build may fail without them (Debian's names): ${missing[*]}" >&2
    return 0
  fi
  echo "Installing missing packages with apt-get: ${missing[*]}"
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

build() {
  require g++=g++ cmake=cmake ninja-build=ninja pkg-config=pkg-config zlib1g-dev=/usr/include/zlib.h \
    libcli11-dev=/usr/include/CLI nlohmann-json3-dev=/usr/include/nlohmann \
    libarchive-dev=/usr/include/archive.h "${extra_packages[@]}"
  cmake -S "$root" --preset "$@"
  cmake --build "$root/build/$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
}

root=$(dirname "$(realpath "$0")")
libraries=/usr/lib/$(uname -m)-linux-gnu
extra_packages=()
case ${1:-} in
  demo)
    build release "${@:2}"
    printf '\n$ build/release/bin/kernels solve poisson-100\n'
    "$root/build/release/bin/kernels" solve poisson-100
    ;;
  test)
    extra_packages=(catch2=/usr/include/catch2 libeigen3-dev=/usr/include/eigen3
      locales=/usr/share/i18n/locales/de_DE make=make
      "libblas-dev=$libraries/blas/libblas.a" "liblapack-dev=$libraries/lapack/liblapack.a")
    build test "${@:2}"
    ctest --test-dir "$root/build/test" --parallel 2 --output-on-failure
    ;;
  install)
    extra_packages=("libopenblas0=$libraries/liblapack.so.3")
    build release "${@:2}"
    folder=${DESTDIR:-}$(sed -n 's/^CMAKE_INSTALL_PREFIX:[A-Z]*=//p' "$root/build/release/CMakeCache.txt")
    until [[ -e $folder ]]; do folder=$(dirname "$folder"); done
    if [[ -w $folder ]]; then
      cmake --install "$root/build/release"
    else
      echo "Installing with sudo, as $folder is not writable."
      sudo env "DESTDIR=${DESTDIR:-}" cmake --install "$root/build/release"
    fi
    ;;
  bench)
    extra_packages=(libeigen3-dev=/usr/include/eigen3 "libopenblas-dev=$libraries/libopenblas.so")
    build bench "${@:2}"
    "$root/build/bench/bin/kernels-bench"
    ;;
  help | -h | --help) usage ;;
  *)
    usage >&2
    exit 2
    ;;
esac
