"""Fetches DuckDB's library and C++ API into a folder that CMake accepts as DUCKDB_ROOT.

Compiling DuckDB takes too long for a first build. Its makers publish the library on npm and the
headers on PyPI; npm and pip fetch them from whichever registry the user has configured.
"""

import hashlib
import os
import platform
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

LIBRARY = "@duckdb/node-bindings-linux-x64@2.0.0-r.1"
LIBRARY_SHA256 = "2f9b6e86ad150db10be37ba9488840ef80d13e5bc19cc9c38a67f0969ef3e556"
SOURCES = "duckdb==2.0.0"
SOURCES_SHA256 = "09de511ef0dc76a5213e8d3d87a8b89bb4d3e8a6fe73a9f60dc001269946b44f"

# From a file or a folder in each archive to the folder that gets it.
LIBRARY_FILES = {"package/libduckdb.so": "lib", "package/LICENSE": "."}
SOURCE_FILES = {
    f"duckdb-2.0.0/external/duckdb/{name}": folder
    for name, folder in {
        "src/include": ".",
        "tools/cpp/duckdb_cpp.hpp": "include",
        "tools/cpp/duckdb_cpp.cpp": "src",
    }.items()
}
OWN_COPY = "or build DuckDB 2.0.0 and set DUCKDB_ROOT (docs/building.md)"


def place_of(member: str, files: dict[str, str]) -> Path | None:
    """Returns where a member of an archive belongs below the root, or None if it is not needed."""
    for name, folder in files.items():
        if Path(member).is_relative_to(name):
            return folder / Path(member).relative_to(Path(name).parent)
    return None


def fetch(command: list[str], sha256: str, files: dict[str, str], root: Path) -> None:
    """Runs a command that downloads one archive, checks its sum and unpacks `files` from it."""
    with tempfile.TemporaryDirectory() as scratch:
        done = subprocess.run(command, cwd=scratch, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
        (archive,) = Path(scratch).glob("*gz")
        found = hashlib.sha256(archive.read_bytes()).hexdigest()
        if found != sha256:
            sys.exit(f"{archive.name} has SHA-256 {found}, but {sha256} was expected")
        with tarfile.open(archive) as tar:
            for member in tar:
                place = place_of(member.name, files)
                if place and (content := tar.extractfile(member)):
                    target = root / place
                    target.parent.mkdir(parents=True, exist_ok=True)
                    # Writing in place would crash the programs that have the library loaded.
                    partial = target.with_name(f"{target.name}.{os.getpid()}.partial")
                    partial.write_bytes(content.read())
                    partial.replace(target)


def main() -> None:
    root = Path(sys.argv[1]).resolve()
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        sys.exit(f"DuckDB is fetched for Linux on x86-64 only. Use that, {OWN_COPY}.")
    if shutil.which("npm") is None:
        sys.exit(f"DuckDB's library comes through npm. Run `sudo apt-get install npm`, {OWN_COPY}.")
    print("Fetching DuckDB 2.0", file=sys.stderr)
    pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--no-binary", "duckdb", SOURCES]
    fetch(pip, SOURCES_SHA256, SOURCE_FILES, root)
    fetch(["npm", "pack", LIBRARY], LIBRARY_SHA256, LIBRARY_FILES, root)


if __name__ == "__main__":
    main()
