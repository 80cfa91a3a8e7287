#!/usr/bin/env bash
# usage: dependencies.sh LIBRARY
# The library loads on a machine with nothing of CUDA's: it needs the compiler's runtimes and zlib.
set -euo pipefail

dynamic=$(readelf --dynamic "$1")
grep -E 'soname: \[libkernels\.so\.[0-9]+\]' <<<"$dynamic"
grep -w NODELETE <<<"$dynamic"
allowed='\[(lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|g?omp|z|asan|ubsan)\.so|ld-linux)'
if grep -w NEEDED <<<"$dynamic" | grep -vE "$allowed"; then
  echo "the library may not need the above"
  exit 1
fi
if nm --dynamic --undefined-only "$1" | grep -E 'kernels| cu[A-Za-z]'; then
  echo "the library leaves the above undefined"
  exit 1
fi
