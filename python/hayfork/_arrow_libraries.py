"""Loads Arrow's libraries from the pyarrow that Python finds, wherever that is installed."""

import ctypes
from pathlib import Path

import pyarrow as pa

_MAJOR = "27"

if pa.__version__.split(".")[0] != _MAJOR:
    raise ImportError(
        f"hayfork is built on pyarrow {_MAJOR}, but {pa.__version__} is installed; "
        f"run `pip install 'pyarrow=={_MAJOR}.*'`"
    )

# Importing pyarrow has loaded the others.
for _library in Path(pa.__file__).parent.glob(f"libarrow_s3.so.{_MAJOR}00"):
    ctypes.CDLL(str(_library))
