"""Turns a program's parameters and keys into what the engine takes."""

import datetime
import decimal
import enum
import numbers
import os
import sys
import uuid
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

import pyarrow as pa

from hayfork import _frames
from hayfork.errors import DataError, ProgrammingError

_CONVERSION_ERRORS = (pa.ArrowException, OverflowError, TypeError, ValueError)
_SQL_DIGITS = 38
_WIDE_INTEGER = pa.decimal128(_SQL_DIGITS, 0)
_MOMENT_ARRAYS = (pa.Date32Array, pa.TimestampArray)
_NAIVE, _ZONED = pa.timestamp("us"), pa.timestamp("us", "UTC")
# Saying the type spares pyarrow its inference.
_SCALAR_TYPES = {
    bytes: pa.binary(),
    bytearray: pa.binary(),
    datetime.date: pa.date32(),
}


def parameter_list(given: object) -> dict[str, object] | list[object]:
    """Parameters that came as something other than a list, a tuple or a dict."""
    if isinstance(given, Mapping):
        return dict(given)
    if isinstance(given, Iterable) and not isinstance(given, str | bytes | bytearray | Set):
        return list(given)
    raise ProgrammingError(
        f"parameters come as a list or a dict, not as {type(given).__name__}; "
        "for one value write [value]"
    )


def named(given: Mapping[object, object], name: str) -> object:
    """The value of `$name`, when no key is spelt exactly so."""
    if name.isdigit():
        raise ProgrammingError("a dict is for parameters written $name; for ? and $1 give a list")
    for key, value in given.items():
        if isinstance(key, str) and key.lower() == name.lower():
            return value
    raise ProgrammingError(f"no value was given for the parameter ${name}")


def parameter(value: object) -> object:
    """None, a bool, a float, a str, an int of 64 bits, or else an Arrow scalar."""
    try:
        return _parameter(value)
    except _CONVERSION_ERRORS as error:
        raise DataError(
            f"a parameter of type {type(value).__name__} has no SQL value: {error}"
        ) from None


def _parameter(value: Any) -> object:
    if known := _SCALAR_TYPES.get(type(value)):
        return pa.scalar(value, known)
    if type(value) is datetime.datetime:
        return pa.scalar(value, _NAIVE if value.utcoffset() is None else _ZONED)
    if isinstance(value, pa.Scalar):
        return value
    if isinstance(value, enum.Enum):
        return _parameter(value.value)
    if value is None or isinstance(value, bool | float | str):
        return value
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if _is_missing(value):
        return None
    if _is_numpy(value, "datetime64") or _is_numpy(value, "timedelta64"):
        return pa.array(sys.modules["numpy"].array([value]))[0]
    if isinstance(value, numbers.Integral):
        return _integer(int(value))
    if isinstance(value, decimal.Decimal) and not value.is_finite():
        return float(value)
    if isinstance(value, uuid.UUID):
        return pa.scalar(value.bytes, pa.uuid())
    if isinstance(value, datetime.time) and value.tzinfo is not None:
        raise ValueError("give a time with a zone as text, and cast it to TIMETZ")
    if isinstance(value, datetime.datetime):  # one of pandas', which may have nanoseconds
        return _from_list([value])[0]
    if _is_numpy(value, "generic") or (_is_numpy(value, "ndarray") and value.ndim == 0):
        return _parameter(value.item())
    if isinstance(value, bytes | bytearray | memoryview):
        return pa.scalar(bytes(value))
    if isinstance(value, Sequence | Set) or _is_array(value):
        return _list_scalar(column(value))
    return pa.scalar(value)


def _integer(value: int) -> object:
    if -(2**63) <= value < 2**63:
        return value
    if abs(value) >= 10**_SQL_DIGITS:
        raise OverflowError(f"it has over {_SQL_DIGITS} digits")
    return pa.scalar(value, pa.uint64() if 0 <= value < 2**64 else _WIDE_INTEGER)


def _list_scalar(items: pa.Array) -> pa.Scalar:
    return pa.LargeListArray.from_arrays([0, len(items)], items)[0]


def _is_numpy(value: object, name: str) -> bool:
    return "numpy" in sys.modules and isinstance(value, getattr(sys.modules["numpy"], name))


def _is_array(value: object) -> bool:
    return any(
        hasattr(value, name) for name in ("__array__", "__arrow_c_array__", "__arrow_c_stream__")
    )


def _is_missing(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and (value is pandas.NA or value is pandas.NaT)


def column(values: Any) -> pa.Array:
    """One array, from a list or from any library's array or series."""
    if not _is_array(values):
        return _from_list(list(values))
    if not isinstance(values, pa.Array | pa.ChunkedArray):
        streams = hasattr(values, "__arrow_c_stream__")
        values = pa.chunked_array(values) if streams else pa.array(values)
    return values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values


def _from_list(values: list[Any]) -> pa.Array:
    try:
        array = pa.array(values)
    except (OverflowError, pa.ArrowInvalid):
        if not all(value is None or isinstance(value, int) for value in values):
            raise
        unsigned = all(value is None or 0 <= value < 2**64 for value in values)
        return pa.array(values, pa.uint64() if unsigned else _WIDE_INTEGER)
    return _moments(values, array) if isinstance(array, _MOMENT_ARRAYS) else array


def _moments(values: list[Any], array: pa.Array) -> pa.Array:
    """pyarrow goes by the first value, and drops the others' times, zones and nanoseconds."""
    kinds = {
        (isinstance(value, datetime.datetime), getattr(value, "tzinfo", None) is None)
        for value in values
        if isinstance(value, datetime.date)
    }
    if len(kinds) > 1:
        raise ValueError("dates, naive datetimes and those with a zone cannot be mixed")
    if any(getattr(value, "nanosecond", 0) for value in values):
        return pa.array(values, pa.timestamp("ns", array.type.tz))
    return array


def key_columns(keys: Any) -> tuple[list[str], list[pa.Array]]:
    """The keys as an array for each of their columns, and the columns' names if they have any."""
    try:
        return _key_columns(keys)
    except _CONVERSION_ERRORS as error:
        raise DataError(f"the keys do not make a column of one type: {error}") from None


def _key_columns(keys: Any) -> tuple[list[str], list[pa.Array]]:
    if isinstance(keys, list):
        if not keys or not isinstance(keys[0], (tuple, list)):
            return [], [_from_list(keys)]
        if any(not isinstance(key, tuple | list) or len(key) != len(keys[0]) for key in keys):
            raise ValueError(f"each must have {len(keys[0])} values, as the first has")
        return [], [_from_list(list(values)) for values in zip(*keys, strict=True)]
    if isinstance(keys, Mapping):
        return list(keys), [column(values) for values in keys.values()]
    if hasattr(keys, "columns"):
        # A pandas index is no part of the keys.
        frame = keys.reset_index(drop=True) if hasattr(keys, "reset_index") else keys
        table, _ = _frames.to_table(frame)
        return table.column_names, [column(values) for values in table.columns]
    if getattr(keys, "ndim", 1) == 2:
        return [], [column(values) for values in keys.T]
    if _is_array(keys) and getattr(keys, "ndim", 1) == 1:
        return [], [column(keys)]
    if not isinstance(keys, Iterable) or isinstance(keys, str | bytes):
        raise ProgrammingError("keys come as a list or an array; for one key write [key]")
    return _key_columns(list(keys))


def time_zone(name: str) -> datetime.tzinfo:
    """The zone of a result's timestamps. They stay in UTC if Python does not know it."""
    import zoneinfo

    try:
        return zoneinfo.ZoneInfo(name)
    except (zoneinfo.ZoneInfoNotFoundError, ValueError):
        return datetime.UTC
