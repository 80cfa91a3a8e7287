#!/usr/bin/env bash
# usage: manual_page.sh PROGRAM PAGE
# The manual page has the program's commands, exactly its options, and the methods that its help lists.
set -euo pipefail
# shellcheck source=tests/support/scratch.sh
source "$(dirname "$0")/../support/scratch.sh"

page=$(sed 's/\\-/-/g' "$2")
help=$("$1" --help)
commands=$(sed -n '/^subcommands/I,/^$/s/^  \([a-z]\+\) .*/\1/p' <<<"$help")
grep -qx solve <<<"$commands"
for command in $commands; do
  grep -qx ".B $command" <<<"$page" || fail "the page lacks the command $command"
  help+=$("$1" "$command" --help)
done
options() { grep -oE -- '--[a-z][a-z-]+' <<<"$1" | sort -u; }
diff <(options "$help") <(options "$page")
methods() { sed -n "/^$1/,/^$2/s/^$3\([a-z][a-z0-9-]*\).*/\1/p"; }
methods '.SS Solvers' '.SS Settings' '.B ' <<<"$page" >methods.txt
grep -qx cg methods.txt
diff methods.txt <(methods Solvers: Exit '  ' <<<"$help")
