"""The Python half of the data source. Spark makes a new one for each scan."""

import json
from collections.abc import Iterator
from typing import ClassVar

import pyarrow as pa
from pyspark.sql.datasource import DataSource, DataSourceReader, InputPartition
from pyspark.sql.types import StructType

from hayfork.errors import NotSupportedError, ProgrammingError
from hayfork.spark._columns import SparkColumns
from hayfork.spark._filters import Tree, translate
from hayfork.spark._lake import Lake

# Those of Spark's own reader that would change its rows or columns.
_PARQUET_OPTIONS = (
    "basePath",
    "datetimeRebaseMode",
    "ignoreCorruptFiles",
    "ignoreMissingFiles",
    "int96RebaseMode",
    "modifiedAfter",
    "modifiedBefore",
    "pathGlobFilter",
    "recursiveFileLookup",
)


class Files(DataSource):
    s3: ClassVar[dict[str, str]] = {}

    @classmethod
    def name(cls) -> str:
        return "hayfork_files"

    def schema(self) -> StructType:
        return SparkColumns(self._lake().native().open()).schema()

    def reader(self, schema: StructType) -> DataSourceReader:
        filters = self.options.get("hayfork.filters", "[]")
        return _Reader(self._lake(), schema, filters, int(self.options.get("hayfork.slots", "1")))

    def _lake(self) -> Lake:
        options = self.options
        paths = json.loads(options.get("paths", "[]")) + (
            [options["path"]] if "path" in options else []
        )
        for name in _PARQUET_OPTIONS:
            if name in options:
                raise NotSupportedError(f'the format "hayfork" does not have the option {name}')
        if not paths:
            raise ProgrammingError("name the files, as in load('s3://lake/logs/')")
        skip = options.get("skip_unreadable", "false").lower()
        if skip not in ("true", "false"):
            raise ProgrammingError(f"skip_unreadable is true or false, not {skip!r}")
        return Lake(tuple(paths), options.get("index_dir", ""), skip == "true", self.s3)


class _Reader(DataSourceReader):
    def __init__(self, lake: Lake, schema: StructType, filters: str, slots: int) -> None:
        self._lake = lake
        self._schema = schema
        self._filters = filters
        self._slots = slots

    def partitions(self) -> list[InputPartition]:
        table = self._lake.native().open()
        shares = table.share(self._tree(SparkColumns(table)), self._slots)
        # Given none, Spark would make one up.
        return [InputPartition(share) for share in shares] or [InputPartition(None)]

    def read(self, partition: InputPartition) -> Iterator[pa.RecordBatch]:
        if partition.value is None:
            return
        table_slice, runs = partition.value
        columns = SparkColumns(self._lake.native().open_slice(table_slice))
        yield from columns.read(runs, self._schema, self._tree(columns))

    def _tree(self, columns: SparkColumns) -> Tree:
        return translate(self._filters, self._schema, columns)
