#!/usr/bin/env bash
# Packs the package that build/ holds into a wheel in dist/, with every library that it loads except
# pyarrow's and those that all Linux systems have.
set -euo pipefail
cd "$(dirname "$0")/.."
export PATH=$PWD/.venv/bin:$PATH

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

pip wheel --quiet --no-deps --no-build-isolation --wheel-dir "$scratch/plain" . \
  -C cmake.source-dir=cmake/prebuilt -C build.targets=all -C install.components=python

# Each library gets a name of its own, so that another package's copy cannot be taken for it.
duckdb=$(sed -n 's/^DUCKDB_LIBRARY:FILEPATH=//p' build/CMakeCache.txt)
LD_LIBRARY_PATH=$(dirname "$duckdb") auditwheel repair --wheel-dir "$scratch/repaired" \
  --exclude 'libarrow*' --exclude 'libparquet*' --zip-compression-level 6 "$scratch"/plain/*.whl \
  >"$scratch/log" 2>&1 || { cat "$scratch/log" >&2; exit 1; }

wheel=$(echo "$scratch"/repaired/*.whl)
files=$(python -m zipfile --list "$wheel")
for library in $(sed -n 's|^hayfork.libs/lib\([^ ]*\)-[0-9a-f]\{8\}\.so.*|\1|p' <<<"$files"); do
  if ! grep -q "^hayfork/licenses/$library.txt" <<<"$files"; then
    echo "The wheel has lib$library without its licence. Add that to cmake/Licenses.cmake." >&2
    exit 1
  fi
done

mkdir -p dist
mv "$wheel" dist/
echo "dist/$(basename "$wheel")"
