#!/usr/bin/env bash
# usage: no_cuda.sh LIBRARY
# Fails if a host-only library has a CUDA symbol, section or dependency.
set -euo pipefail

contents=$(nm -C "$1" && readelf --dynamic --sections "$1")
grep -q host_exec <<<"$contents"
# Templates may name the tag cuda_space as a choice that they do not take, and C has all its
# functions in every build.
if grep -iP '(?<!kernels_exec_create_)cuda(?!_space)|libcu|nv_fatbin' <<<"$contents"; then exit 1; fi
