#!/usr/bin/env bash
# usage: symbols.sh LIBRARY SPACE...
# The library exports only what the public headers declare, and has kernels for these spaces alone.
set -euo pipefail
export LC_ALL=C
# shellcheck source=tests/support/scratch.sh
source "$(dirname "$0")/../support/scratch.sh"

nm --dynamic --demangle --defined-only "$1" | cut -d' ' -f3- |
  sed -E '/^(KERNELS_\w+|__odr_asan.*)$/d; s/^(typeinfo( name)?|vtable) for //' >symbols
if grep -vE '@@KERNELS_(CUDA_)?1$' symbols; then fail "the above have no version of ours"; fi
if grep -F 'kernels::impl' symbols; then fail "the above name a private type or function"; fi

# Leaves the qualified names, without template arguments, parameters and return types.
sed -E 's/@@.*//; s/\[abi:\w+\]//g; s/::operator\W.*/::operator/
  :again; s/<[^<>]*>//; t again; s/\(.*//; s/.* //; s/~//' symbols | sort -u >names
if grep -vE '^kernels(::|_)' names; then fail "the above are not in our namespace"; fi
(($(wc -l <names) > 100)) || fail "this check is blind"

# One header must hold all words of a name.
grep -roE --include='*.h*' '\w+' "$root/include" >words
awk -F ':+' 'NR == FNR { headers[$1]; holds[$1, $2]; next } {
    for (header in headers) {
      for (i = 1; i <= NF && (header, $i) in holds; ++i);
      if (i > NF) next
    }
    print "no public header declares " $0; failed = 1
  } END { exit failed }' words names

diff <(printf '%s\n' "${@:2}" | sort) <(grep -oP '\b(host|cuda|managed)(?=_space\b)' symbols | sort -u) ||
  fail "the spaces of the exported kernels are not those that were chosen"
