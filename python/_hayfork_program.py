"""The `hayfork` command: hands the process over to the program inside the package.

It lies outside the package because importing that, and so pyarrow, takes longer than most runs.
"""

import os
import sys
from importlib.util import find_spec


def _folder_of(package: str) -> str:
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        sys.exit(f"error: the {package} package is missing; run `pip install hayfork` again")
    return os.path.dirname(spec.origin)


def main() -> None:
    package, arrow = _folder_of("hayfork"), _folder_of("pyarrow")
    # The program looks for Arrow's libraries beside the package.
    if os.path.dirname(package) != os.path.dirname(arrow):
        folders = [arrow, os.environ.get("LD_LIBRARY_PATH")]
        os.environ["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, folders))
    os.execv(os.path.join(package, "bin", "hayfork"), ["hayfork", *sys.argv[1:]])
