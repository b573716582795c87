"""A table's columns as Spark sees them. The types are those that its own Parquet reader gives."""

from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql.pandas.types import from_arrow_type, to_arrow_schema
from pyspark.sql.types import (
    DataType,
    DayTimeIntervalType,
    StructField,
    StructType,
    YearMonthIntervalType,
)

from hayfork import _native
from hayfork.errors import DataError, NotSupportedError
from hayfork.spark import _notes

Runs = tuple[pa.Array, pa.Array]

_SIGNED = {
    pa.uint8(): pa.int16(),
    pa.uint16(): pa.int32(),
    pa.uint32(): pa.int64(),
    pa.uint64(): pa.decimal128(20, 0),
}
_EXTENSIONS = {"arrow.uuid": pa.binary(), "arrow.json": pa.string()}
_ASCII_LOWER = {code: code + 32 for code in range(ord("A"), ord("Z") + 1)}


def folded(name: str) -> str:
    """Equal for names that Hayfork takes for the same."""
    return name.translate(_ASCII_LOWER)


class SparkColumns:
    def __init__(self, table: _native.LakeTable) -> None:
        self._table = table
        self._fields = {folded(field.name): field for field in table.schema()}
        self._int96 = {tuple(map(folded, path)) for path in table.int96_paths()}
        self._noted = _notes.noted_types(table.spark_schemas(), folded)

    def schema(self, names: Sequence[str] | None = None) -> StructType:
        """Of all columns, or of those named."""
        fields = (
            self._fields.values() if names is None else [self._fields[folded(n)] for n in names]
        )
        return StructType([StructField(each.name, self.spark_type([each.name])) for each in fields])

    def stored_type(self, path: Sequence[str]) -> pa.DataType | None:
        """Of a column, or of a member of a struct. None if there is none."""
        found = self._fields.get(folded(path[0]))
        for name in path[1:]:
            members = found.type if found is not None and pa.types.is_struct(found.type) else []
            found = next((each for each in members if folded(each.name) == folded(name)), None)
        return None if found is None else found.type

    def spark_type(self, path: Sequence[str]) -> DataType:
        handed = self._handed(self.stored_type(path), tuple(map(folded, path)))
        return _notes.map_leaves(
            from_arrow_type(handed, prefer_timestamp_ntz=True),
            tuple(path),
            lambda place, leaf: self._noted.get(tuple(map(folded, place)), leaf),
        )

    def read(
        self, runs: Runs, schema: StructType, tree: tuple[object, ...]
    ) -> Iterator[pa.RecordBatch]:
        """Those rows that may pass a filter, with NULL for a column that the table lacks."""
        wanted = to_arrow_schema(schema, timezone="UTC")
        held = [_find(self._fields, name) for name in wanted.names]
        scan = self._table.scan(runs, list({each.name for each in held if each is not None}), tree)
        while (batches := scan.next()) is not None:
            for batch in batches:
                if batch.num_rows == 0:
                    continue
                columns = [
                    pa.nulls(batch.num_rows, field.type)
                    if own is None
                    else self._convert(batch[own.name], field)
                    for own, field in zip(held, wanted, strict=True)
                ]
                yield pa.record_batch(columns, schema=wanted) if columns else batch.select([])

    def _convert(self, values: pa.Array, field: pa.Field) -> pa.Array:
        try:
            handed = self._handed(values.type, (folded(field.name),))
            values = _notes.split_intervals(values, handed)
            for kind in (handed, _target(handed, field.type)):
                if not values.type.equals(kind, check_metadata=True):
                    values = pc.cast(values, options=pc.CastOptions(kind, allow_time_truncate=True))
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError, pa.ArrowTypeError) as error:
            raise DataError(
                f'column "{field.name}" cannot be read as {field.type}: {error}'
            ) from None
        return values if values.type == field.type else values.view(field.type)

    def _handed(self, kind: pa.DataType, path: tuple[str, ...]) -> pa.DataType:
        """The Arrow type in which Spark gets values of a stored type."""
        if pa.types.is_timestamp(kind):
            return pa.timestamp("us", "UTC" if kind.tz or path in self._int96 else None)
        if pa.types.is_time(kind):
            return pa.time64("ns")
        if pa.types.is_interval(kind) and isinstance(self._noted.get(path), DayTimeIntervalType):
            return pa.duration("us")
        # Spark cannot take these through Arrow, so they travel as counts of months.
        if pa.types.is_interval(kind) and isinstance(self._noted.get(path), YearMonthIntervalType):
            return pa.int32()
        if pa.types.is_struct(kind):
            return pa.struct(
                [(each.name, self._handed(each.type, (*path, folded(each.name)))) for each in kind]
            )
        if pa.types.is_map(kind):
            key = self._handed(kind.key_type, (*path, "0"))
            return pa.map_(key, self._handed(kind.item_type, (*path, "1")))
        if pa.types.is_list(kind) or pa.types.is_fixed_size_list(kind):
            return pa.list_(self._handed(kind.value_type, (*path, "0")))
        if isinstance(kind, pa.BaseExtensionType):
            if kind.extension_name in _EXTENSIONS:
                return _EXTENSIONS[kind.extension_name]
        elif not pa.types.is_interval(kind):
            return _SIGNED.get(kind, kind)
        raise NotSupportedError(
            f'Spark has no type for the {kind} in column "{path[0]}"; give a schema without it'
        )


def _find(fields: dict[str, pa.Field], name: str) -> pa.Field | None:
    """Spark also takes letters outside ASCII for the same in either case."""
    found = fields.get(folded(name))
    others = (each for each in fields.values() if each.name.lower() == name.lower())
    return next(others, None) if found is None else found


def _target(own: pa.DataType, wanted: pa.DataType) -> pa.DataType:
    """`wanted`, with members named as in `own`, since Arrow's casts heed the letters' case."""
    if pa.types.is_struct(own) and pa.types.is_struct(wanted):
        members = {folded(each.name): each for each in own}
        if "typed_value" in members and any(b"variant" in (each.metadata or {}) for each in wanted):
            raise pa.ArrowNotImplementedError("the variant is shredded")
        pairs = ((_find(members, each.name) or each, each) for each in wanted)
        return pa.struct([(held.name, _target(held.type, each.type)) for held, each in pairs])
    if pa.types.is_map(own) and pa.types.is_map(wanted):
        key = _target(own.key_type, wanted.key_type)
        return pa.map_(key, _target(own.item_type, wanted.item_type))
    if pa.types.is_list(own) and pa.types.is_list(wanted):
        return pa.list_(wanted.value_field.with_type(_target(own.value_type, wanted.value_type)))
    if own != wanted and not _casts_alike(own, wanted):
        raise pa.ArrowTypeError(f"read it as {own}, and cast it in Spark")
    return wanted


def _casts_alike(own: pa.DataType, wanted: pa.DataType) -> bool:
    """Whether Arrow's cast gives what Spark would, or fails. Time zones and units are the traps."""
    is_ = pa.types
    if is_.is_null(own) or is_.is_nested(own):
        return True
    if is_.is_timestamp(wanted):
        return bool(is_.is_timestamp(own) or (wanted.tz is None and not is_.is_integer(own)))
    if is_.is_string(wanted):
        return not (is_.is_floating(own) or is_.is_timestamp(own) or is_.is_time(own))
    return not is_.is_temporal(own) or (is_.is_duration(own) and wanted == pa.int64())
