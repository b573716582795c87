"""The rows of a DataFrame of keys. Executors probe the index; then the places that they found are
shuffled by row group, so that each page is read once; then Spark compares the keys."""

import functools
import uuid
from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc
from pyspark import Broadcast
from pyspark.sql import Column, DataFrame, functions, types

from hayfork import _native
from hayfork._table import Columns, column_list
from hayfork.errors import ProgrammingError
from hayfork.spark._columns import SparkColumns, folded
from hayfork.spark._filters import TRUE
from hayfork.spark._lake import Lake, PathLike, context_of, lake_at, task_slots
from hayfork.spark._notes import Path, map_leaves

# Keys that are probed together share the index's blocks.
_KEYS_PER_PROBE = 1 << 20
_RUNS = ["row_group", "begin", "end"]

# The table that this worker opened last, by its snapshot's id.
_opened: dict[str, _native.LakeTable] = {}


def lookup(
    keys: DataFrame,
    path: PathLike,
    *,
    columns: Columns | None = None,
    index_dir: PathLike | None = None,
    skip_unreadable: bool = False,
) -> DataFrame:
    """The rows of Parquet files that hold any of `keys`, each once and in no order.

    The files are listed now. `keys` is computed twice, so cache it if it is random.

    Args:
        keys: Has the columns of one of the files' hash indexes, and no others.
        path: A folder, file, glob or s3:// prefix, which every executor can reach.
        columns: The columns to return; by default all.
        index_dir: Where the indexes lie, if not beside the data.
        skip_unreadable: Leave out, with a warning, files whose footers cannot be read.
    """
    context = context_of(keys.sparkSession)
    lake = lake_at(keys.sparkSession, path, index_dir, skip_unreadable)
    table = lake.native().open()
    own = SparkColumns(table)
    key = _choose_index(table.keys(), keys.columns)
    shown = table.schema().names if columns is None else column_list(columns)
    for name in shown:
        if own.stored_type([name]) is None:
            raise ProgrammingError(f'the files have no column "{name}"')
    typed = own.schema(list({folded(name): name for name in [*shown, *key]}.values()))
    read = types.StructType([_with_months_as(types.IntegerType(), field) for field in typed])

    # mapInArrow cannot take a name with a dot, and the join needs names that the files lack.
    aliases = [f"key_{uuid.uuid4().hex}" for _ in key]
    wanted = keys.select([_as_key(keys, name, own) for name in key]).toDF(*aliases).distinct()
    snapshot = _Snapshot(lake, context.broadcast(table.whole()))
    slots = task_slots(context)
    found = (
        wanted.mapInArrow(
            functools.partial(_probe, snapshot, key), ", ".join(f"`{n}` long" for n in _RUNS)
        )
        .repartition(2 * slots, _RUNS[0])
        .mapInArrow(functools.partial(_fetch, snapshot, read), read)
    )
    same = [_column(name) == _column(alias) for name, alias in zip(key, aliases, strict=True)]
    results = [_with_own_type(field) for field in own.schema(shown)]
    return found.join(wanted, same, "left_semi").select(results)


class _Snapshot:
    """One listing, under which every task gives a row the same number."""

    def __init__(self, lake: Lake, table_slice: Broadcast[bytes]) -> None:
        self._id = uuid.uuid4().hex
        self._lake = lake
        self._slice = table_slice

    def open(self) -> _native.LakeTable:
        if self._id not in _opened:
            _opened.clear()
            _opened[self._id] = self._lake.native().open_slice(self._slice.value)
        return _opened[self._id]


def _column(name: str) -> Column:
    return functions.col("`" + name.replace("`", "``") + "`")


def _with_months_as(kind: types.DataType, field: types.StructField) -> types.StructField:
    """Replaces the intervals of years and months, which cannot travel through Arrow."""

    def replace(_: Path, leaf: types.DataType) -> types.DataType:
        return kind if isinstance(leaf, types.YearMonthIntervalType) else leaf

    return types.StructField(field.name, map_leaves(field.dataType, (), replace))


def _with_own_type(field: types.StructField) -> Column:
    """The column of this name, with the counts of months that it was read with as intervals."""
    if _with_months_as(types.IntegerType(), field) == field:
        return _column(field.name)
    months = _with_months_as(types.YearMonthIntervalType(types.YearMonthIntervalType.MONTH), field)
    return _column(field.name).cast(months.dataType).cast(field.dataType).alias(field.name)


def _choose_index(indexed: list[list[str]], given: list[str]) -> list[str]:
    for names in indexed:
        if names and sorted(map(folded, names)) == sorted(map(folded, given)):
            return names
    offered = " or ".join(f"({', '.join(names)})" for names in indexed if names)
    advice = f"select the columns {offered}" if offered else "it must be on whole columns"
    raise ProgrammingError(f"the files have no hash index on ({', '.join(given)}); {advice}")


def _as_key(keys: DataFrame, name: str, own: SparkColumns) -> Column:
    """With the type of the files' column. An integer that this cannot hold becomes NULL."""
    given = next(field for field in keys.schema if folded(field.name) == folded(name))
    kind = own.spark_type([name])
    stored = own.stored_type([name])
    if stored is not None and pa.types.is_timestamp(stored) and stored.unit == "ns":
        raise ProgrammingError(f'column "{name}" counts nanoseconds, which keys in Spark cannot')
    if isinstance(kind, types.AnsiIntervalType) or (
        isinstance(kind, types.StringType) and kind != types.StringType()
    ):
        raise ProgrammingError(
            f'column "{name}" is {kind.simpleString()}, which the index does not compare as Spark '
            "does; join the keys with the table instead"
        )
    exact = isinstance(given.dataType, types.IntegralType) and isinstance(
        kind, types.IntegralType | types.DecimalType
    )
    if given.dataType != kind and not exact:
        raise ProgrammingError(
            f'the keys have "{name}" as {given.dataType.simpleString()}, but the files as '
            f"{kind.simpleString()}; cast the keys"
        )
    return _column(given.name).try_cast(kind)


def _probe(
    snapshot: _Snapshot, names: list[str], batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    for keys in _in_bulk(batch.rename_columns(names) for batch in batches):
        table = snapshot.open()
        columns = SparkColumns(table)
        for name in keys.column_names:
            if isinstance(columns.stored_type([name]), pa.UuidType):
                keys = keys.filter(pc.equal(pc.binary_length(keys[name]), 16))
        arrays = [
            _as_stored(keys[name].combine_chunks(), columns.stored_type([name]))
            for name in keys.column_names
        ]
        yield pa.record_batch(list(table.probe(keys.column_names, arrays)), _RUNS)


def _in_bulk(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """Without the keys that have a NULL."""
    held: list[pa.RecordBatch] = []
    rows = 0
    for batch in batches:
        held.append(batch.drop_null())
        rows += batch.num_rows
        if rows >= _KEYS_PER_PROBE:
            yield pa.Table.from_batches(held)
            held, rows = [], 0
    if rows > 0:
        yield pa.Table.from_batches(held)


def _as_stored(keys: pa.Array, stored: pa.DataType) -> pa.Array:
    """A key that the type cannot hold turns into some other, whose rows the join will drop."""
    if isinstance(stored, pa.BaseExtensionType):
        return pa.ExtensionArray.from_storage(stored, keys.cast(stored.storage_type))
    return keys.cast(stored, safe=False)


def _fetch(
    snapshot: _Snapshot, schema: types.StructType, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    if held := list(batches):
        runs = pa.concat_batches(held)
        yield from SparkColumns(snapshot.open()).read((runs["begin"], runs["end"]), schema, TRUE)
