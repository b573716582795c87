"""Makes Arrow arrays of a program's values, where pyarrow alone would change some in silence."""

import datetime
import decimal
import itertools
import math
import sys
from typing import Any

import pyarrow as pa

from hayfork._exact import MonthsTimedelta, NanoDatetime, NanoTime

CONVERSION_ERRORS = (pa.ArrowException, OverflowError, RecursionError, TypeError, ValueError)
SQL_DIGITS = 38
WIDE_INTEGER = pa.decimal128(SQL_DIGITS, 0)
_NONE = type(None)
_PLAIN = {_NONE, bool, int, float, str, bytes}
_NANOS_IN_DAY = 86_400 * 10**9
_NANOS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9, "m": 60 * 10**9, "h": 3600 * 10**9}
_NANOS |= {"D": _NANOS_IN_DAY, "W": 7 * _NANOS_IN_DAY}


def is_numpy(value: object, name: str) -> bool:
    return "numpy" in sys.modules and isinstance(value, getattr(sys.modules["numpy"], name))


def is_array(value: object) -> bool:
    return any(
        hasattr(value, name) for name in ("__array__", "__arrow_c_array__", "__arrow_c_stream__")
    )


def is_too_wide(kind: pa.DataType) -> bool:
    """Whether this is a decimal with more digits than SQL has."""
    return bool(pa.types.is_decimal(kind) and kind.precision > SQL_DIGITS)


def plain(value: Any) -> Any:
    """None for each library's missing value, and a scalar for an array of no dimensions."""
    if is_numpy(value, "ndarray") and value.ndim == 0:
        return None if getattr(value, "mask", False) else plain(value[()])
    if is_numpy(value, "longdouble"):
        return _double(value)
    if is_numpy(value, "generic") and value.dtype.kind in "mM":
        return None if sys.modules["numpy"].isnat(value) else value
    pandas = sys.modules.get("pandas")
    return None if pandas is not None and (value is pandas.NA or value is pandas.NaT) else value


def _double(number: Any) -> float:
    double = float(number)
    if not math.isnan(double) and double != number:
        raise ValueError(f"no DOUBLE is exactly {number!s}; convert it with float()")
    return double


def column(values: Any, *, from_pandas: bool = False, is_parameter: bool = False) -> pa.Array:
    """One array, from a list or from any library's array or series.

    Args:
        from_pandas: NaN means NULL.
        is_parameter: Decimals get the narrowest type that holds their values.
    """
    array = chunks(values, from_pandas=from_pandas, is_parameter=is_parameter)
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def chunks(
    values: Any, *, from_pandas: bool = False, is_parameter: bool = False
) -> pa.Array | pa.ChunkedArray:
    """As `column`, but what is in several pieces stays so, and is not copied."""
    if not is_array(values):
        return from_list(list(values), from_pandas=from_pandas, is_parameter=is_parameter)
    pandas = sys.modules.get("pandas")
    from_pandas |= pandas is not None and isinstance(values, pandas.Series | pandas.Index)
    dtype: Any = getattr(values, "dtype", None)
    # pyarrow ends NumPy's fixed-width strings at their first NUL.
    if is_numpy(dtype, "dtype") and dtype.char in "OSUg" and values.ndim == 1:
        items = values.tolist()
        if dtype.char in "SU" and all(item is None for item in items):
            return pa.array(items, pa.binary() if dtype.char == "S" else pa.string())
        return from_list(items, from_pandas=from_pandas, is_parameter=is_parameter)
    if from_pandas and not isinstance(values, pa.Array | pa.ChunkedArray):
        values = pa.array(values, from_pandas=True)
    elif not isinstance(values, pa.Array | pa.ChunkedArray):
        streams = hasattr(values, "__arrow_c_stream__")
        values = pa.chunked_array(values) if streams else pa.array(values)
    if is_parameter and is_too_wide(values.type):
        return from_list(values.to_pylist(), is_parameter=True)
    return values


def from_list(
    values: list[Any], *, from_pandas: bool = False, is_parameter: bool = False
) -> pa.Array:
    """The options are those of `column`."""
    types = set(map(type, values))
    if types <= _PLAIN or types <= {_NONE, datetime.date}:
        return _inferred(values, from_pandas)
    if any(each.__module__ not in ("builtins", "datetime", "decimal") for each in types):
        values = [plain(value) for value in values]
    if from_pandas:
        values = [None if isinstance(v, float) and math.isnan(v) else v for v in values]
    present = [value for value in values if value is not None]
    if not present:
        return pa.nulls(len(values))
    if all(isinstance(value, datetime.date) for value in present):
        return _moments(values)
    if is_parameter and any(isinstance(value, decimal.Decimal) for value in present):
        return _decimals(values)
    if all(isinstance(v, datetime.timedelta) or is_numpy(v, "timedelta64") for v in present):
        intervals = [None if value is None else _interval(value) for value in values]
        return pa.array(intervals, pa.month_day_nano_interval())
    if all(isinstance(value, dict) for value in present):
        return _structs(values, from_pandas=from_pandas, is_parameter=is_parameter)
    if all(map(_is_list, present)) and not all(map(_is_numeric_array, present)):
        return _lists(values, from_pandas=from_pandas, is_parameter=is_parameter)
    if any(isinstance(v, datetime.date | datetime.time | datetime.timedelta) for v in present):
        _check_times(present)
        if any(isinstance(value, NanoTime) for value in present):
            return pa.array(
                [None if v is None else _time_nanos(v) for v in values], pa.time64("ns")
            )
    return _inferred(values, from_pandas)


def _check_times(present: list[Any]) -> None:
    """pyarrow would take an integer for a count of time, and would drop a time's zone."""
    if not all(isinstance(value, datetime.time) for value in present):
        raise ValueError("dates, times and intervals cannot be mixed with other values")
    if any(value.tzinfo is not None for value in present):
        raise ValueError("give a time with a zone as text, and cast it to TIMETZ")


def _inferred(values: list[Any], from_pandas: bool) -> pa.Array:
    try:
        return pa.array(values, from_pandas=from_pandas)
    except (OverflowError, pa.ArrowInvalid):
        if not all(value is None or isinstance(value, int) for value in values):
            raise
        unsigned = all(value is None or 0 <= value < 2**64 for value in values)
        return pa.array(values, pa.uint64() if unsigned else WIDE_INTEGER)


def _decimals(values: list[Any]) -> pa.Array:
    if not all(value is None or isinstance(value, decimal.Decimal | int) for value in values):
        raise TypeError("decimals mix only with integers")
    numbers = [decimal.Decimal(value) for value in values if value is not None]
    if not all(number.is_finite() for number in numbers):
        return pa.array(
            [None if value is None else _double(value) for value in values], pa.float64()
        )
    whole = max([0, *(number.adjusted() + 1 for number in numbers if number)])
    scale = max(0, *(-int(number.as_tuple().exponent) for number in numbers))
    if whole + scale > SQL_DIGITS:
        scale = max(map(_needed_places, numbers))
    if whole + scale > SQL_DIGITS:
        raise ValueError(f"it needs over {SQL_DIGITS} digits; round it, or convert it with float()")
    step, exact = decimal.Decimal(1).scaleb(-scale), decimal.Context(prec=SQL_DIGITS)
    fitted = [None if v is None else exact.quantize(decimal.Decimal(v), step) for v in values]
    return pa.array(fitted, pa.decimal128(max(whole + scale, 1), scale))


def _needed_places(number: decimal.Decimal) -> int:
    """The places after the point, without the zeros at their end."""
    _, digits, exponent = number.as_tuple()
    zeros = len(digits) - len(bytes(digits).rstrip(b"\0"))
    return max(-int(exponent) - zeros, 0) if number else 0


def _moments(values: list[Any]) -> pa.Array:
    """pyarrow goes by the first value, and drops the others' times, zones and nanoseconds."""
    kinds = {
        (isinstance(value, datetime.datetime), getattr(value, "tzinfo", None) is None)
        for value in values
        if isinstance(value, datetime.date)
    }
    if len(kinds) > 1:
        raise ValueError("dates, naive datetimes and those with a zone cannot be mixed")
    kind = pa.infer_type(values)
    if not pa.types.is_timestamp(kind):
        return pa.array(values, kind)
    unit = "ns" if any(getattr(value, "nanosecond", 0) for value in values) else "us"
    counts = [_count(value, unit) for value in values]
    return pa.array(counts, pa.timestamp(unit, kind.tz))


def _count(moment: Any, unit: str) -> Any:
    """A datetime's count since 1970, or the datetime itself if pyarrow converts it exactly."""
    # pyarrow would read one of pandas' as a datetime, whose year is 1972 if the true one is far.
    if hasattr(moment, "asm8"):
        return _nanos(moment.asm8) // _NANOS[unit]
    if isinstance(moment, NanoDatetime) and moment.nanosecond:
        return pa.scalar(moment, pa.timestamp("us", "UTC")).value * 1000 + moment.nanosecond
    return moment


def _time_nanos(time: datetime.time) -> int:
    seconds = (time.hour * 60 + time.minute) * 60 + time.second
    return (seconds * 10**6 + time.microsecond) * 1000 + int(getattr(time, "nanosecond", 0))


def _nanos(value: Any) -> int:
    """Of a datetime64 or a timedelta64. NumPy's own change of unit wraps around."""
    unit, step = sys.modules["numpy"].datetime_data(value.dtype)
    if unit not in _NANOS:
        raise ValueError(f"the unit of {value.dtype} is no whole number of nanoseconds")
    return int(value.astype("int64")) * int(step) * _NANOS[unit]


def _interval(span: Any) -> tuple[int, int, int]:
    """Days stay days, which are not always 24 hours long when added to a TIMESTAMPTZ."""
    span = getattr(span, "asm8", span)
    if isinstance(span, datetime.timedelta):
        months = span.months if isinstance(span, MonthsTimedelta) else 0
        return months, span.days - 30 * months, (span.seconds * 10**6 + span.microseconds) * 1000
    if _nanos(span) % 1000 != 0:
        raise ValueError("INTERVAL cannot hold a fraction of a microsecond; round the duration")
    return 0, *divmod(_nanos(span), _NANOS_IN_DAY)


def _is_list(value: object) -> bool:
    return type(value) in (list, tuple, set) or is_numpy(value, "ndarray")


def _is_numeric_array(value: Any) -> bool:
    return is_numpy(value, "ndarray") and value.dtype.kind in "biuf" and not hasattr(value, "mask")


def _lists(values: list[Any], **options: bool) -> pa.Array:
    rows = [() if value is None else value for value in values]
    offsets = pa.array([0, *itertools.accumulate(map(len, rows))], pa.int32())
    items = column(list(itertools.chain.from_iterable(rows)), **options)
    return pa.ListArray.from_arrays(offsets, items, mask=_nulls(values))


def _structs(values: list[Any], **options: bool) -> pa.Array:
    rows = [value or {} for value in values]
    names = list(dict.fromkeys(itertools.chain.from_iterable(rows)))
    if not names or not all(isinstance(name, str) for name in names):
        raise TypeError("a dict is a struct, which needs names as its keys")
    members = [column([row.get(name) for row in rows], **options) for name in names]
    return pa.StructArray.from_arrays(members, names, mask=_nulls(values))


def _nulls(values: list[Any]) -> pa.Array:
    return pa.array([value is None for value in values], pa.bool_())
