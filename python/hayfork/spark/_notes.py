"""The types that Spark notes in a footer because Parquet lacks them: intervals and collations."""

import json
from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pyarrow as pa
from pyspark.sql import types

# A column's name, then for each level a member's name, or else the child's number.
Path = tuple[str, ...]

_INTERVAL_PARTS = np.dtype([("months", "i4"), ("days", "i4"), ("nanos", "i8")])
_MICROS_IN_DAY = 86_400 * 10**6


def noted_types(schemas: Iterable[str], fold: Callable[[str], str]) -> dict[Path, types.DataType]:
    """The interval or collated type at each path that has one, in Spark's JSON schemas."""
    noted: dict[Path, types.DataType] = {}

    def note(path: Path, leaf: types.DataType) -> types.DataType:
        is_collated = isinstance(leaf, types.StringType) and leaf != types.StringType()
        if is_collated or isinstance(leaf, types.AnsiIntervalType):
            noted.setdefault(tuple(map(fold, path)), leaf)
        return leaf

    for schema in schemas:
        map_leaves(types.StructType.fromJson(json.loads(schema)), (), note)
    return noted


def map_leaves(
    kind: types.DataType, path: Path, change: Callable[[Path, types.DataType], types.DataType]
) -> types.DataType:
    """`kind`, which lies at `path`, with each type that has no children passed through `change`."""

    def child(step: str, inner: types.DataType) -> types.DataType:
        return map_leaves(inner, (*path, step), change)

    if isinstance(kind, types.StructType):
        return types.StructType(
            [types.StructField(f.name, child(f.name, f.dataType)) for f in kind]
        )
    if isinstance(kind, types.ArrayType):
        return types.ArrayType(child("0", kind.elementType))
    if isinstance(kind, types.MapType):
        return types.MapType(child("0", kind.keyType), child("1", kind.valueType))
    return change(path, kind)


def has_intervals(kind: pa.DataType) -> bool:
    return bool(pa.types.is_interval(kind)) or any(map(has_intervals, _child_types(kind)))


def split_intervals(values: pa.Array, handed: pa.DataType) -> pa.Array:
    """Turns each INTERVAL in `values` into what `handed` has there: months, or microseconds."""
    if not has_intervals(values.type):
        return values
    if pa.types.is_interval(values.type):
        return _one_part(values, handed)
    nulls = values.is_null()
    if pa.types.is_struct(values.type):
        members = map(split_intervals, values.flatten(), _child_types(handed))
        return pa.StructArray.from_arrays(list(members), [f.name for f in handed], mask=nulls)
    offsets = pa.array(values.offsets.to_numpy())
    if pa.types.is_map(values.type):
        keys = split_intervals(values.keys, handed.key_type)
        items = split_intervals(values.items, handed.item_type)
        return pa.MapArray.from_arrays(offsets, keys, items, mask=nulls)
    elements = split_intervals(values.values, handed.value_type)
    return pa.ListArray.from_arrays(offsets, elements, mask=nulls)


def _child_types(kind: pa.DataType) -> Iterator[pa.DataType]:
    return (kind.field(i).type for i in range(kind.num_fields))


def _one_part(intervals: pa.Array, handed: pa.DataType) -> pa.Array:
    if len(intervals) == 0:
        return pa.array([], handed)
    parts = np.frombuffer(
        intervals.buffers()[1],
        _INTERVAL_PARTS,
        count=len(intervals),
        offset=intervals.offset * _INTERVAL_PARTS.itemsize,
    )
    nulls = intervals.is_null().to_numpy(zero_copy_only=False)
    micros = parts["days"].astype("i8") * _MICROS_IN_DAY + parts["nanos"] // 1000
    months = parts["months"].copy()
    kept, lost = (micros, months) if pa.types.is_duration(handed) else (months, micros)
    if lost[~nulls].any():
        raise pa.ArrowInvalid("its intervals have both months and days, and Spark's have only one")
    return pa.array(kept, mask=nulls).cast(handed)
