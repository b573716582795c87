#!/usr/bin/env bash
# Runs clang-tidy over every unit that the build compiles, or over those whose names match the
# pattern given, such as src_index_hash.
set -euo pipefail
cd "$(dirname "$0")/.."

# clang cannot read GCC's precompiled headers, so it gets a configuration without them.
cmake --preset tidy >/dev/null
sed -n 's/^ *"file": "\(.*\)",\?$/\1/p' build/tidy/compile_commands.json |
  grep -v -e 'duckdb_cpp\.cpp$' -e /nanobind/ | grep -E "${1:-.}" |
  xargs -d '\n' -P "${JOBS:-$(nproc)}" -n 1 .venv/bin/clang-tidy -p build/tidy --quiet
