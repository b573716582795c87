"""Turns a program's parameters and keys into what the engine takes."""

import datetime
import decimal
import enum
import math
import numbers
import os
import sys
import uuid
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

import pyarrow as pa

from hayfork import _columns, _frames
from hayfork._columns import CONVERSION_ERRORS, SQL_DIGITS, WIDE_INTEGER, column, is_array, is_numpy
from hayfork.errors import DataError, ProgrammingError

_NAIVE, _ZONED = pa.timestamp("us"), pa.timestamp("us", "UTC")
_AS_IN_A_LIST = (datetime.datetime, datetime.time, datetime.timedelta, decimal.Decimal, dict)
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
    except CONVERSION_ERRORS as error:
        raise DataError(
            f"a parameter of type {type(value).__name__} has no SQL value: {error}"
        ) from None


def _parameter(value: Any) -> object:
    if known := _SCALAR_TYPES.get(type(value)):
        return pa.scalar(value, known)
    if type(value) is datetime.datetime:
        return pa.scalar(value, _NAIVE if value.utcoffset() is None else _ZONED)
    if isinstance(value, pa.Scalar):
        return _parameter(value.as_py()) if _columns.is_too_wide(value.type) else value
    value = _columns.plain(value)
    if isinstance(value, enum.Enum):
        return _parameter(value.value)
    if value is None or isinstance(value, bool | float | str):
        return value
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if is_numpy(value, "datetime64"):
        return pa.array(sys.modules["numpy"].array([value]))[0]
    if isinstance(value, _AS_IN_A_LIST) or is_numpy(value, "timedelta64"):
        scalar = column([value], is_parameter=True)[0]
        return scalar.as_py() if isinstance(scalar, pa.DoubleScalar) else scalar
    if isinstance(value, numbers.Integral):
        return _integer(int(value))
    if isinstance(value, uuid.UUID):
        return pa.scalar(value.bytes, pa.uuid())
    if is_numpy(value, "generic") and not is_numpy(value.item(), "generic"):
        return _parameter(value.item())
    if isinstance(value, bytes | bytearray | memoryview):
        return pa.scalar(bytes(value))
    if isinstance(value, Sequence | Set) or (is_array(value) and not is_numpy(value, "generic")):
        spans = getattr(getattr(value, "dtype", None), "kind", None) == "m"
        return _list_scalar(column(list(value) if spans else value, is_parameter=True))
    return pa.scalar(value)


def _integer(value: int) -> object:
    if -(2**63) <= value < 2**63:
        return value
    if abs(value) >= 10**SQL_DIGITS:
        raise OverflowError(f"it has over {SQL_DIGITS} digits")
    return pa.scalar(value, pa.uint64() if 0 <= value < 2**64 else WIDE_INTEGER)


def _list_scalar(items: pa.Array) -> pa.Scalar:
    return pa.LargeListArray.from_arrays([0, len(items)], items)[0]


def key_columns(keys: Any) -> tuple[list[str], list[pa.Array]]:
    """The keys as an array for each of their columns, and the columns' names if they have any."""
    try:
        names, arrays = _key_columns(keys)
        # Decimals of a type that SQL lacks may still have values that it can hold.
        return names, [column(array, is_parameter=True) for array in arrays]
    except CONVERSION_ERRORS as error:
        raise DataError(f"the keys do not make a column of one type: {error}") from None


def _key_columns(keys: Any) -> tuple[list[str], list[pa.Array]]:
    if isinstance(keys, list):
        if not keys or not isinstance(keys[0], (tuple, list)):
            return [], [column(keys)]
        if any(not isinstance(key, tuple | list) or len(key) != len(keys[0]) for key in keys):
            raise ValueError(f"each must have {len(keys[0])} values, as the first has")
        return [], [column(values) for values in zip(*keys, strict=True)]
    if isinstance(keys, Mapping):
        return list(keys), [column(values) for values in keys.values()]
    if hasattr(keys, "columns"):
        # A pandas index is no part of the keys.
        frame = keys.reset_index(drop=True) if hasattr(keys, "reset_index") else keys
        table = _frames.to_table(frame)
        return table.column_names, [column(values) for values in table.columns]
    if getattr(keys, "ndim", 1) == 2:
        return [], [column(values) for values in keys.T]
    if is_array(keys) and getattr(keys, "ndim", 1) == 1:
        return [], [column(keys)]
    if not isinstance(keys, Iterable) or isinstance(keys, str | bytes):
        raise ProgrammingError("keys come as a list or an array; for one key write [key]")
    return _key_columns(list(keys))


def exact_keys(floats: pa.Array) -> pa.Array:
    """Floats as keys for a column of integers or decimals. Each counts as it prints."""
    limit = 2 ** {16: 11, 32: 24, 64: 53}[floats.type.bit_width]
    keys = [key if key is not None and math.isfinite(key) else None for key in floats.to_pylist()]
    for key in keys:
        if key is not None and abs(key) >= limit:
            raise DataError(
                f"the key {key} is a float so large that it may have lost digits; give integers "
                '(in pandas, dtype="Int64" holds them beside missing values)'
            )
    if all(key is None or key.is_integer() for key in keys):
        return pa.array([None if key is None else int(key) for key in keys], pa.int64())
    return key_columns([None if key is None else decimal.Decimal(repr(key)) for key in keys])[1][0]


def time_zone(name: str) -> datetime.tzinfo:
    """The zone of a result's timestamps. They stay in UTC if Python does not know it."""
    import zoneinfo

    try:
        return zoneinfo.ZoneInfo(name)
    except (zoneinfo.ZoneInfoNotFoundError, ValueError):
        return datetime.UTC
