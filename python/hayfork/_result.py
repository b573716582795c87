"""The rows of a statement."""

import json
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal, Self, TypedDict

import pyarrow as pa

from hayfork import _display, _frames, _native
from hayfork.errors import ProgrammingError

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

Row = tuple[Any, ...]
_ALL = sys.maxsize


class ScanStats(TypedDict):
    """The work that one read of one table did."""

    table: str
    indexes: list[str]
    fragments: int
    fragments_read: int
    rows: int
    rows_read: int
    bytes_read: int
    requests: int


class Stats(TypedDict):
    """The work that one statement did, as `hayfork sql --stats` prints it."""

    elapsed_us: float
    lane: Literal["lookup", "sql"]
    scans: list[ScanStats]


class Result:
    """The rows of a statement, from `Database.sql`. It may outlive its database.

    The `fetch` methods and iteration give each row once, as a tuple. The `to_` methods give the
    whole result each time, except that a streaming one gives the rows that are not yet read.
    Other Arrow libraries read a result directly. Fetch from one thread at a time.
    """

    __slots__ = ("_position", "_rows")

    def __init__(self, rows: _native.Rows) -> None:
        self._rows = rows
        self._position = 0

    @property
    def _source(self) -> _native.Rows | _native.Stream:
        return self._rows

    @property
    def schema(self) -> pa.Schema:
        """Has no fields when the statement is not of a kind that returns rows."""
        return self._source.schema()

    @property
    def columns(self) -> list[str]:
        """The columns' names."""
        return [name for name, _ in self._source.columns()]

    @property
    def rows_changed(self) -> int:
        """How many rows a write inserted, changed or deleted."""
        return self._source.rows_changed()

    @property
    def stats(self) -> Stats:
        """Which indexes were used and how much was read; while rows stream, the work so far."""
        stats: Stats = json.loads(self._source.stats())
        return stats

    def fetchall(self) -> list[Row]:
        """The rows not yet fetched."""
        rows = self._rows.tuples(self._position, _ALL)
        self._position += len(rows)
        return rows

    def fetchmany(self, size: int) -> list[Row]:
        """The next `size` rows, or as many as are left."""
        if size < 0:
            raise ProgrammingError(f"cannot fetch {size} rows")
        rows = self._rows.tuples(self._position, min(size, _ALL))
        self._position += len(rows)
        return rows

    def fetchone(self) -> Row | None:
        """The next row, or None after the last."""
        rows = self.fetchmany(1)
        return rows[0] if rows else None

    def __iter__(self) -> Iterator[Row]:
        return iter(self.fetchone, None)

    def to_arrow(self) -> pa.Table:
        """The rows as a `pyarrow.Table`."""
        return self._rows.table()

    def to_reader(self) -> pa.RecordBatchReader:
        """The rows as a `pyarrow.RecordBatchReader`, which yields them a batch at a time."""
        return self.to_arrow().to_reader()

    def to_pandas(self, **options: Any) -> "pd.DataFrame":
        """The rows as a pandas DataFrame. `options` are those of `pyarrow.Table.to_pandas`."""
        return _frames.to_pandas(self.to_arrow(), options)

    def to_polars(self) -> "pl.DataFrame":
        """The rows as a Polars DataFrame."""
        return _frames.to_polars(self.to_arrow())

    def __arrow_c_schema__(self) -> object:
        return self.schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.to_reader().__arrow_c_stream__(requested_schema)

    def close(self) -> None:
        """Stops a streaming result's statement, as dropping the result does."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return _display.preview(self._source).text()

    def _repr_html_(self) -> str:
        return _display.preview(self._source).html()


class StreamingResult(Result):
    """`_rows` is the batch that is being fetched from."""

    __slots__ = ("_size", "_stream")

    def __init__(self, stream: _native.Stream) -> None:
        self._stream = stream
        self._position = self._size = 0

    @property
    def _source(self) -> _native.Stream:
        return self._stream

    def _has_rows(self) -> bool:
        """Moves to the next batch if this one is used up."""
        if self._position == self._size:
            rows = self._stream.next()
            if rows is None:
                return False
            self._rows, self._position, self._size = rows, 0, rows.size()
        return True

    def fetchall(self) -> list[Row]:
        return self.fetchmany(_ALL)

    def fetchmany(self, size: int) -> list[Row]:
        if size < 0:
            raise ProgrammingError(f"cannot fetch {size} rows")
        rows: list[Row] = []
        while len(rows) < size and self._has_rows():
            rows += super().fetchmany(size - len(rows))
        return rows

    def _batches(self) -> Iterator[pa.RecordBatch]:
        while self._has_rows():
            rest = self._rows.table().slice(self._position)
            self._position = self._size
            yield from rest.to_batches()

    def to_arrow(self) -> pa.Table:
        return pa.Table.from_batches(list(self._batches()), self.schema)

    def to_reader(self) -> pa.RecordBatchReader:
        return pa.RecordBatchReader.from_batches(self.schema, self._batches())

    def close(self) -> None:
        self._position = self._size
        self._stream.close()
