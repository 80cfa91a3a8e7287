#!/usr/bin/env bash
# usage: moved_prefix.sh BUILD_FOLDER host|device
# Installs into one prefix, moves it, and uses it in every way.
set -euo pipefail
# shellcheck source=tests/support/scratch.sh
source "$(dirname "$0")/../support/scratch.sh"

quietly cmake --install "$1" --prefix "$work/first"
mkdir elsewhere
mv first elsewhere/moved
use_prefix "$work/elsewhere/moved"
"$root/tests/package/use_installed.sh" "$2"

# The plug-in's sources build for the PETSc at hand. One with sanitizers in libkernels would not load it.
if [[ $2 == host && -z ${CXXFLAGS:-} ]] && pkg-config --atleast-version=3.18 PETSc; then
  quietly make -f "$(pkg-config --variable=petsc_plugin_sources kernels)/Makefile"
  "$root/tests/petsc/installed.sh" "$PWD/libkernels_petsc.so"
fi
