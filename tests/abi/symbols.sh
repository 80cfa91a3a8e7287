#!/usr/bin/env bash
# usage: symbols.sh LIBRARY CUDA UVM ALL_SPACES SCALARS INDICES
# The library exports symbols.txt for these options, and nothing else. The switches are 0 or 1.
set -euo pipefail
export LC_ALL=C
library=$1 cuda=$2 scalars=${5//,/ } indices=${6//,/ }

case $2$3$4 in
  0??) devices=() ;;
  100) devices=(cuda_space) ;;
  110) devices=(managed_space) ;;
  1?1) devices=(cuda_space managed_space) ;;
esac
declare -A spelling=([float]=float [double]=double [complex_float]='std::complex<float>'
  [complex_double]='std::complex<double>' [32]='int, int' [32_64]='int, long' [64]='long, long')

expected() {
  local listed scalar index space exec
  listed=$(grep '^[^#]' "$(dirname "$0")/symbols.txt")
  ((cuda)) || listed=$(grep -vE 'cuda_exec|device_error' <<<"$listed")
  for space in host_space "${devices[@]}"; do
    exec=$([[ $space == host_space ]] && echo host_exec || echo cuda_exec)
    for scalar in $scalars; do
      for index in $indices; do
        sed "s/Scalar/${spelling[$scalar]}/g; s/Real/${scalar#complex_}/g; s/Index, Offset/${spelling[$index]}/g
          s/Index/${spelling[$index]%,*}/g; s/Offset/${spelling[$index]#*, }/g; s/Space/$space/g; s/Exec/$exec/g" <<<"$listed"
        printf 'kernels_built_with_%s\n' "$scalar" "indices_$index" "${devices[@]}"
      done
    done
  done
}

# A symbol of another version, or of none, keeps its suffix or gets a mark, and so differs.
exported() {
  nm --dynamic --demangle --defined-only "$library" | cut -d' ' -f3- |
    sed -E '/^(KERNELS_\w+|__odr_asan.*)$/d; /@/!s/$/ (no version)/; s/@@KERNELS_1$//; s/kernels:://g; s/ >/>/g
      s/std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char>>/std::string/g
      s/std::basic_string_view<char, std::char_traits<char>>/std::string_view/g'
}

# In double on the host, an unlisted symbol is shown as its line for symbols.txt. Only a complex
# build can tell a Real from a Scalar, so that is left to the reader.
diff --old-line-format='missing:  %L' --new-line-format='unlisted: %L' --unchanged-line-format= \
  <(expected | sort -u) <(exported | sort -u) |
  sed -E '/^unlisted: [^(]*<double, host_space/{s/\bdouble\b/Scalar/g; s/host_space, int, int/Space, Index, Offset/g
    s/host_space/Space/g; s/host_exec/Exec/g}'
