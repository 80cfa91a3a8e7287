#!/usr/bin/env bash
# usage: fortran.sh LIBRARY
# The Fortran module says what the header says, and its test and its example pass.
# shellcheck disable=SC2086 # flags are meant to split
set -euo pipefail
# shellcheck source=tests/support/scratch.sh
source "$(dirname "$0")/../support/scratch.sh"
command -v gfortran >/dev/null || skip "there is no gfortran"
header=$root/include/kernels/kernels.h module=$root/include/kernels/kernels.f90

enumerators() { grep -oE 'KERNELS_\w+ = [0-9]+' "$1" | sort; }
diff <(enumerators "$header") <(enumerators "$module")

# Each function with its arguments' names, and each struct with its fields', in order.
names_in_c() {
  cc -E -P -x c - <<<"$(grep -v '^#include' "$header")" | tr -s '\n ' ' ' |
    grep -oE 'kernels_status kernels_\w+\([^)]*\)|struct \w+ \{[^}]*\}' |
    sed -E 's/^(kernels_status|struct) //; s/\[[0-9]+\]//g; s/[^,;({]*[ *](\w+)([,;)])/ \1\2/g; s/[^[:alnum:]_]+/ /g; s/ $//' | sort
}
names_in_fortran() {
  sed -zE 's/&\n//g; s/ = \w+//g; s/\([0-9]+\)//g' "$module" | awk '
    /^  type, bind/ { line = $NF; next }
    line && /end type/ { print line; line = "" }
    line { sub(/.*::/, ""); line = line $0 }
    /^contains/ { exit }
    /function kernels_/ && !/_function\(/ { sub(/.*function /, ""); sub(/bind\(c\)/, ""); print }' |
    sed -E 's/[^[:alnum:]_]+/ /g; s/ $//' | sort
}
diff <(names_in_c) <(names_in_fortran)
(($(names_in_c | wc -l) > 60)) || fail "this check is blind"

flags=(-std=f2018 -Wall -Wextra -Wno-compare-reals -Werror)
gfortran "${flags[@]}" -c "$module"

# gfortran writes the module's types as C's. Each field has the header's place, size and kind.
gfortran -fsyntax-only -fc-prototypes "$module" |
  sed -nE '/^typedef struct/,/^}/{/^\S/s/kernels_/fortran_/; p}' >types.h
{
  cat <<'CODE'
#include <kernels/kernels.h>
#include "types.h"
#define IS_REAL(x) _Generic(x, float: 1, double: 1, default: 0)
#define TRAITS(type, field) sizeof(type), offsetof(type, field), sizeof((type*)0)->field, IS_REAL(((type*)0)->field)
#define EQUAL(a, b, c, d, e, f, g, h) (a == e && b == f && c == g && d == h)
#define ALIKE(...) EQUAL(__VA_ARGS__)
#define CHECK(name, field) _Static_assert(ALIKE(TRAITS(kernels_##name, field), TRAITS(fortran_##name, field)), #name "." #field);
CODE
  sed -E 's/\(\*(\w+)\).*/\1;/; s/\[[0-9]+\]//; s/[*;]/ /g' types.h |
    awk '/^typedef/ { name = substr($3, 9); next } !/^}/ { print "CHECK(" name ", " $NF ")" }'
} >types.c
grep -qF 'CHECK(vector, stride)' types.c || fail "this check is blind"
cc -std=c11 -fsyntax-only "-I$root/include" types.c

for source in tests/capi/module_test.f90 examples/solve.f90; do
  gfortran "${flags[@]}" -c "$root/$source" -o program.o
  gfortran ${CXXFLAGS:-} program.o kernels.o "$1" "-Wl,-rpath,${1%/*}" -o program
  ./program >output.txt
done
grep -F 'u(500) = 125250.0' output.txt
