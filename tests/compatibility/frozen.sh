#!/usr/bin/env bash
# The files in 0.1/ are as they were released. Changed along with the library, they would prove nothing.
set -euo pipefail
cd "$(dirname "$0")"

released=236b64db1f4a2262059bc53ddefc29e7dc5e71679e27667e261a19d61ab104d3
if [[ $(find 0.1 -type f | LC_ALL=C sort | xargs sha256sum | sha256sum) != "$released "* ]]; then
  echo "tests/compatibility/0.1 has changed. Restore it, and change the library instead." >&2
  exit 1
fi
