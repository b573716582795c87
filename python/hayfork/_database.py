"""A database, which is also a PEP 249 connection."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn, Self

from hayfork import _frames, _native
from hayfork._dbapi import Cursor, Parameters
from hayfork._result import Result, StreamingResult
from hayfork._table import Columns, Table, column_list
from hayfork.errors import NotSupportedError, ProgrammingError

Indexes = Mapping[Any, str | Sequence[str]]


def connect(
    path: str | os.PathLike[str] | None = None,
    *,
    pod: str | os.PathLike[str] | None = None,
    read_only: bool = False,
) -> "Database":
    """Opens a database.

    Args:
        path: A database folder, which is made if there is none. One connection at a time may write
            to it. Without one, or with ":memory:", nothing is kept.
        pod: A spicepod file, or a folder that holds one, whose datasets and views to load.
        read_only: Read the folder as it is now, even beside a writer, and change nothing.
    """
    if path == "" or pod == "":
        raise ProgrammingError(f"the {'pod' if pod == '' else 'folder'}'s path is empty")
    folder = "" if path is None or path == ":memory:" else os.fsdecode(path)
    return Database(_native.Connection(folder, "" if pod is None else os.fsdecode(pod), read_only))


class Database:
    """A set of tables, from `connect`.

    Threads may share it. Their statements run side by side, without the GIL, under the same
    settings. A forked child must connect anew.
    """

    def __init__(self, native: _native.Connection) -> None:
        self._native = native

    def sql(
        self, query: str, parameters: Parameters | None = None, *, stream: bool = False
    ) -> Result:
        """Runs one statement. Ctrl-C cancels it.

        Args:
            query: The SQL.
            parameters: A list for `?` and `$1`, or a dict for `$name`.
            stream: Compute the rows as they are read, so that they need not fit in memory. They
                can then be read once, and an error can arise while reading.
        """
        if stream:
            return StreamingResult(self._native.stream(query, parameters))
        return Result(self._native.sql(query, parameters))

    def register(
        self,
        name: str,
        data: object,
        *,
        primary_key: Columns | None = None,
        indexes: Indexes | None = None,
        fragment_rows: int | None = None,
        replace: bool = False,
    ) -> Table:
        """Makes a memory table of `data`, or fails and changes nothing.

        The table shares memory that pyarrow allocated, which is immutable, and copies any other.
        So a later change to a NumPy array or a DataFrame does not reach the table.

        Args:
            name: `table` or `schema.table`.
            data: A pandas DataFrame, a dict of columns, or anything with the Arrow PyCapsule
                interface. A pandas index becomes a column if it has a name.
            primary_key: Columns that get a unique hash index, and may hold no NULL.
            indexes: From a column, or a tuple of them, to "unique", an index kind, or a list of
                those: `{"email": "unique", ("a", "b"): "hash", "ts": "min_max"}`. As in a
                spicepod, "enabled" means "hash", and "(a, b)" means ("a", "b").
            fragment_rows: The most rows in the unit that a skip index keeps or drops.
            replace: Take the place of a table of that name, rather than fail.
        """
        self._native.check_open()
        definitions = _index_definitions({} if indexes is None else indexes)
        table = _frames.to_table(data)
        self._native.register(
            name, table, column_list(primary_key), definitions, fragment_rows, replace
        )
        return Table(self, name)

    def table(self, name_or_path: str | os.PathLike[str]) -> Table:
        """A table by its name, or Parquet files by a folder, file, glob or s3:// path."""
        return Table(self, name_or_path)

    def cancel(self) -> None:
        """Makes every statement that is running or streaming raise `CancelledError`."""
        self._native.cancel()

    def close(self) -> None:
        """Lets go of the tables. Results stay readable, and running statements finish."""
        self._native.close()

    def cursor(self) -> Cursor:
        """A PEP 249 cursor."""
        self._native.check_open()
        return Cursor(self)

    def commit(self) -> None:
        """Has nothing to do, since each statement commits by itself."""
        self._native.check_open()
        self._native.take_wrote()

    def rollback(self) -> None:
        """Raises if a statement has written since the last `commit`, as that cannot be undone."""
        self._native.check_open()
        if self._native.take_wrote():
            raise NotSupportedError("there are no transactions: each write has been committed")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a hayfork.Database stays in its process; call connect() in each")


def _index_definitions(indexes: Indexes) -> list[tuple[list[str], str, bool, str, dict[str, str]]]:
    if not isinstance(indexes, Mapping):
        raise ProgrammingError('indexes come as a dict, such as {"email": "unique"}')
    definitions: list[tuple[list[str], str, bool, str, dict[str, str]]] = []
    for columns, kinds in indexes.items():
        # As a spicepod writes several columns.
        if isinstance(columns, str) and columns.startswith("(") and columns.endswith(")"):
            columns = _native.split_fields(columns[1:-1])
        for kind in kinds if isinstance(kinds, list | tuple) else [kinds]:
            plain = "hash" if kind in ("unique", "enabled") else str(kind)
            definitions.append((column_list(columns), plain, kind == "unique", "", {}))
    return definitions
