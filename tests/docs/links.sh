#!/usr/bin/env bash
# Each link of the manual leads to a file that is installed with it, and to a heading in that.
set -euo pipefail
export LC_ALL=C
cd "$(dirname "$0")/../.."

anchors() { sed -nE 's/^#+ //p' "$1" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'; }

status=0
# shellcheck disable=SC2016 # the backticks are Markdown
for page in README.md CHANGELOG.md docs/*.md docs/*/*.md; do
  while IFS='#' read -r file anchor; do
    target=$(dirname "$page")/${file:-$(basename "$page")}
    [[ -e $target && $(realpath --relative-to=. "$target") =~ ^(docs|examples|README.md|CHANGELOG.md|LICENSE) ]] &&
      { [[ -z $anchor ]] || grep -qxF -- "$anchor" <(anchors "$target"); } && continue
    echo "$page: $file#$anchor leads nowhere"
    status=1
  done < <(sed '/^```/,/^```/d; s/`[^`]*`//g' "$page" | grep -oP '\]\(\K[^)]+')
done
exit $status
