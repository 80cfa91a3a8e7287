# shellcheck shell=bash
# Sourced by a test script: sets `root` to the source tree, and moves to a folder that goes at exit.
# shellcheck disable=SC2034
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit

fail() {
  printf '%s\n' "$@" >&2
  exit 1
}

skip() {
  echo "skipped: $1"
  exit 77
}

# Runs a command, and shows its output only if it fails.
quietly() { "$@" >"$work/output" 2>&1 || fail "failed: $*" "$(cat "$work/output")"; }

# usage: copy_examples host|device [FOLDER]
# Puts the examples for that space in app/, and the matrix that they read in a.mtx.
copy_examples() {
  cp -r "${2:-$root/examples}" app
  sed -i "s/kernels::device_space;/kernels::$1_space;/" app/*.c*
  printf '%%%%MatrixMarket matrix coordinate real symmetric\n2 2 3\n1 1 4\n2 1 1\n2 2 3\n' >a.mtx
}

# Points pkg-config, CMake and the shell at all that is installed under a folder.
use_prefix() {
  local pc program
  pc=$(find "$1" -name kernels.pc)
  program=$(find "$1" -type f -name kernels)
  export PKG_CONFIG_PATH=${pc%/*} CMAKE_PREFIX_PATH=$1 PATH=${program%/*}:$PATH
}

# Builds on every core, unless the caller has chosen.
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
