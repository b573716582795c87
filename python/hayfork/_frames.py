"""To and from other libraries' data frames."""

import sys
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from hayfork.errors import DataError, ProgrammingError

if TYPE_CHECKING:
    import pandas as pd


def to_table(data: Any) -> tuple[pa.Table, object]:
    """`data` as a table, and an object to keep for as long as the table's buffers are used."""
    pandas = sys.modules.get("pandas")
    try:
        if pandas is not None and isinstance(data, pandas.DataFrame):
            return _from_pandas(data, int(pandas.__version__.split(".")[0]))
        if hasattr(data, "collect") and hasattr(data, "collect_schema"):  # a Polars LazyFrame
            data = data.collect()
        if isinstance(data, pa.Table):
            return data, None
        if isinstance(data, dict) or any(
            hasattr(data, name) for name in ("__arrow_c_stream__", "__arrow_c_array__")
        ):
            return pa.table(data), None
    except (pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError) as error:
        raise DataError(f"the data does not convert to Arrow: {error}") from error
    raise ProgrammingError(
        f"this {type(data).__name__} cannot be registered; give a pandas DataFrame, a dict of "
        "columns, or a table with the Arrow PyCapsule interface, as pyarrow's and Polars' have"
    )


def _from_pandas(frame: "pd.DataFrame", major_version: int) -> tuple[pa.Table, object]:
    # A write to shared memory would put the indexes out of step with the rows. From version 3,
    # pandas copies before it writes to what a second frame shares; before that, we copy.
    held = frame.copy(deep=major_version < 3)
    levels = [name for name in held.index.names if name is not None and name not in held.columns]
    flat = held.reset_index(levels) if levels else held
    columns = []
    for name, values in flat.items():
        try:
            columns.append(pa.array(values, from_pandas=True))
        except (pa.ArrowException, OverflowError) as error:
            raise DataError(f'column "{name}" does not convert to Arrow: {error}') from error
    return pa.Table.from_arrays(columns, [str(name) for name in flat.columns]), (held, flat)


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
        if field.type == pa.decimal128(38, 0):  # a HUGEINT, such as a sum of integers
            try:
                table = table.set_column(i, field.name, table.column(i).cast(pa.int64()))
            except pa.ArrowInvalid:
                continue
        elif field.type == pa.month_day_nano_interval():
            table = table.set_column(i, field.name, _durations(table.column(i)))
    return table


def _durations(intervals: pa.ChunkedArray) -> pa.Array:
    """A month counts as 30 days, as it does when SQL compares intervals."""
    micros = [
        None if each is None else (each[0] * 30 + each[1]) * 86_400_000_000 + each[2] // 1000
        for each in intervals.to_pylist()
    ]
    return pa.array(micros, pa.duration("us"))


def to_pandas(table: pa.Table, options: dict[str, Any]) -> "pd.DataFrame":
    import pandas as pd

    table = for_frames(table)
    frame: pd.DataFrame = table.to_pandas(**options)
    if "types_mapper" in options:
        return frame
    # As floats, which is pyarrow's way with NULL, large integers would lose digits.
    for name, column in zip(table.column_names, table.columns, strict=True):
        if column.null_count > 0 and pa.types.is_integer(column.type):
            kind = "Int" if pa.types.is_signed_integer(column.type) else "UInt"
            nullable = pd.api.types.pandas_dtype(f"{kind}{column.type.bit_width}")
            frame[name] = column.to_pandas(types_mapper={column.type: nullable}.get)
    return frame
