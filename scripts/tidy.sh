#!/usr/bin/env bash
# Runs clang-tidy over the given sources, or over all of them.
set -euo pipefail
cd "$(dirname "$0")/.."

# clang cannot read GCC's precompiled headers, so it gets a configuration without them.
cmake --preset tidy >/dev/null
if (($#)); then printf '%s\n' "$@"; else git ls-files '*.cc'; fi |
  xargs -P "$(nproc)" -n 1 .venv/bin/clang-tidy -p build/tidy --quiet
