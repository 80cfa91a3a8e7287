#!/usr/bin/env bash
# usage: alone.sh COMPILER INCLUDE_FOLDER...
# Each public header compiles by itself under g++, without a warning, as C++17. Those that include all
# others do so as C++20, and under clang++ and nvcc. Outside inline/, none pulls in a header of CUDA,
# Thrust or OpenMP.
set -euo pipefail
export LC_ALL=C
compiler=$1 folders=("${@:2}")
# shellcheck source=tests/support/scratch.sh
source "$(dirname "$0")/../support/scratch.sh"
command -v "$compiler" >/dev/null || skip "there is no such compiler ($compiler)"

if [[ $compiler == *nvcc ]]; then
  # Stops after nvcc's front end, which is all that a header without kernels meets.
  flags=(-x cu --cuda --extended-lambda -Werror all-warnings)
else
  flags=(-x c++ -fsyntax-only -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror)
fi

# Compiles one #include, and prints the files that it read.
files_read() {
  local name=${1//\//_}.$2
  echo "#include <$1>" >"$name"
  "$compiler" "${flags[@]}" "-std=c++$2" "${folders[@]/#/-I}" -MD -MF "$name.d" -o "$name.out" "$name" >&2 || return
  grep -oE '/[^ ]+' "$name.d" | sort -u
  rm -f "$name.out"
}

check_all() {
  local header always files
  always=$(files_read cstddef "$1") # nvcc reads CUDA's runtime header unasked
  while read -r header; do
    # This one is for programs that have Thrust.
    [[ $header != */thrust.hpp || $compiler == *nvcc ]] || continue
    # These need Eigen or Kokkos, and have tests of their own.
    [[ $header != kernels/adapters/* ]] || continue
    [[ ($compiler == */g++ && $1 == 17) || $header =~ ^kernels/(kernels|inline/(heap|parallel|serial|thrust))\.hpp$ ]] || continue
    files=$(files_read "$header" "$1")
    grep -q "/$header$" <<<"$files"
    [[ $header != kernels/inline/* ]] || continue
    if comm -13 <(echo "$always") <(echo "$files") | grep -E '/(cuda[^/]*\.h|omp\.h)$|/(cuda/std|thrust|cub|cccl)/'; then
      echo "$header pulls in the above"
      return 1
    fi
  done < <(find "${folders[@]}" -name '*.h*' -printf '%P\n')
}

check_all 17 &
first=$!
check_all 20 &
wait $first
wait $!
