#!/usr/bin/env bash
# usage: settings.sh PROGRAM
# The manual's list of settings is what the program prints from the catalogue.
set -euo pipefail
page=$(realpath "$(dirname "$0")/../../docs/settings.md")
"$1" | diff "$page" - && exit
echo "To write it anew: $1 >$page"
exit 1
