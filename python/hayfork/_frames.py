"""To and from other libraries' data frames."""

import contextlib
import sys
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from hayfork import _columns
from hayfork.errors import DataError, ProgrammingError

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

_OPAQUE_INTEGERS = ("uhugeint", "bignum")


def to_table(data: Any) -> pa.Table:
    """`data` as a table, which may share its memory."""
    pandas = sys.modules.get("pandas")
    try:
        if pandas is not None and isinstance(data, pandas.DataFrame):
            return _from_pandas(data)
        if hasattr(data, "collect") and hasattr(data, "collect_schema"):  # a Polars LazyFrame
            data = data.collect()
        if isinstance(data, pa.Table):
            return data
        if isinstance(data, dict):
            return pa.table({name: _column(name, values) for name, values in data.items()})
        if any(hasattr(data, name) for name in ("__arrow_c_stream__", "__arrow_c_array__")):
            return pa.table(data)
    except (pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError) as error:
        raise DataError(f"the data does not convert to Arrow: {error}") from error
    raise ProgrammingError(
        f"this {type(data).__name__} cannot be registered; give a pandas DataFrame, a dict of "
        "columns, or a table with the Arrow PyCapsule interface, as pyarrow's and Polars' have"
    )


def _column(name: object, values: object) -> pa.Array | pa.ChunkedArray:
    if not isinstance(name, str):
        raise ProgrammingError(f"a column's name is a str, not {name!r}")
    listed = isinstance(values, Iterable) and not isinstance(values, str | bytes | Mapping | Set)
    if not listed and not _columns.is_array(values):
        raise ProgrammingError(
            f'column "{name}" comes as a list or an array, not as {type(values).__name__}; '
            "for one row write [value]"
        )
    try:
        return _columns.chunks(values)
    except _columns.CONVERSION_ERRORS as error:
        raise DataError(f'column "{name}" does not convert to Arrow: {error}') from error


def _from_pandas(frame: "pd.DataFrame") -> pa.Table:
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    flat = frame.reset_index(levels) if levels else frame
    columns = [_column(str(name), values) for name, values in flat.items()]
    return pa.Table.from_arrays(columns, [str(name) for name in flat.columns])


def with_distinct_names(table: pa.Table) -> pa.Table:
    """Gives a repeated name a suffix, as in `a`, `a_1`."""
    taken = set(table.column_names)
    if len(taken) == table.num_columns:
        return table
    names: list[str] = []
    for name in table.column_names:
        fresh, number = name, 0
        while fresh in names or (number > 0 and fresh in taken):
            number += 1
            fresh = f"{name}_{number}"
        names.append(fresh)
    return table.rename_columns(names)


def for_frames(table: pa.Table) -> pa.Table:
    """The table in types that pandas and Polars compute with."""
    table = with_distinct_names(table)
    for i, field in enumerate(table.schema):
        if getattr(field.type, "type_name", None) in _OPAQUE_INTEGERS:
            table = table.set_column(i, field.name, _integers(table.column(i)))
        elif opaque := [t for t in _types_in(field.type) if isinstance(t, pa.OpaqueType)]:
            raise DataError(
                f'column "{field.name}" holds {opaque[0].type_name} values, which a frame cannot; '
                "cast it to VARCHAR, or read the result as Arrow"
            )
        if table.field(i).type == _columns.WIDE_INTEGER:  # a HUGEINT, such as a sum of integers
            try:
                table = table.set_column(i, field.name, table.column(i).cast(pa.int64()))
            except pa.ArrowInvalid:
                continue
        elif field.type == pa.month_day_nano_interval():
            table = table.set_column(i, field.name, _durations(table.column(i)))
    return table


def _types_in(kind: pa.DataType) -> Iterator[pa.DataType]:
    yield kind
    for i in range(kind.num_fields):
        yield from _types_in(kind.field(i).type)


def _integers(column: pa.ChunkedArray) -> pa.Array:
    """A UHUGEINT or a BIGNUM as a HUGEINT."""
    decode = _bignum if column.type.type_name == "bignum" else _uhugeint
    numbers = [None if stored is None else decode(stored) for stored in column.to_pylist()]
    if any(number and abs(number) >= 10**_columns.SQL_DIGITS for number in numbers):
        raise OverflowError(f"an integer has over {_columns.SQL_DIGITS} digits")
    return pa.array(numbers, _columns.WIDE_INTEGER)


def _uhugeint(stored: bytes) -> int:
    return int.from_bytes(stored, "little")


def _bignum(stored: bytes) -> int:
    """Three bytes of sign and length, then the magnitude. A negative has every bit flipped."""
    magnitude = int.from_bytes(stored[3:], "big")
    return magnitude if stored[0] & 0x80 else magnitude + 1 - 256 ** (len(stored) - 3)


@contextlib.contextmanager
def _converting(library: str, *errors: type[Exception]) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowNotImplementedError, OverflowError, ValueError, *errors) as error:
        raise DataError(
            f"the result does not convert to {library}: {error}; cast the column to VARCHAR, or "
            "read the result as Arrow"
        ) from error


def _durations(intervals: pa.ChunkedArray) -> pa.Array:
    """A month counts as 30 days, as it does when SQL compares intervals."""
    micros = [
        None if each is None else (each[0] * 30 + each[1]) * 86_400_000_000 + each[2] // 1000
        for each in intervals.to_pylist()
    ]
    return pa.array(micros, pa.duration("us"))


def to_polars(table: pa.Table) -> "pl.DataFrame":
    import polars as pl

    with _converting("Polars", pl.exceptions.PolarsError):
        return pl.DataFrame(for_frames(table))


def to_pandas(table: pa.Table, options: dict[str, Any]) -> "pd.DataFrame":
    import pandas as pd

    # As floats, which is pyarrow's way with NULL, large integers would lose digits.
    if any(pa.types.is_nested(kind) for kind in table.schema.types):
        options = {"integer_object_nulls": True, **options}
    with _converting("pandas"):
        table = for_frames(table)
        frame: pd.DataFrame = table.to_pandas(**options)
    if "types_mapper" in options:
        return frame
    for name, column in zip(table.column_names, table.columns, strict=True):
        if column.null_count > 0 and pa.types.is_integer(column.type):
            kind = "Int" if pa.types.is_signed_integer(column.type) else "UInt"
            nullable = pd.api.types.pandas_dtype(f"{kind}{column.type.bit_width}")
            frame[name] = column.to_pandas(types_mapper={column.type: nullable}.get)
    return frame
