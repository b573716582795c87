"""One table: lookups by key, and its indexes."""

import functools
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import pyarrow as pa

from hayfork import _inputs, _native
from hayfork._result import Result
from hayfork.errors import ProgrammingError

if TYPE_CHECKING:
    from hayfork._database import Database

Columns = str | Sequence[str]


def column_list(columns: Columns | None) -> list[str]:
    if columns is None:
        return []
    names = (
        list(columns)
        if isinstance(columns, Iterable) and not isinstance(columns, str)
        else [columns]
    )
    if not all(isinstance(name, str) for name in names):
        raise ProgrammingError(f"columns go by their names, not by {columns!r}")
    return names


def _name_sql(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _text_sql(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _parameter_sql(name: str, value: object) -> str:
    written = str(value) if isinstance(value, bool | int | float) else _text_sql(str(value))
    return f"{_name_sql(name)} = {written}"


class Table:
    """A table of a database, or Parquet files by their path, from `Database.table`.

    Each call sees the table as it is then. Any thread may use it.
    """

    def __init__(self, database: "Database", name: str | os.PathLike[str]) -> None:
        self._database = database
        self.name = os.fsdecode(name)
        self._is_path = not isinstance(name, str) or (
            not database._native.has_table(name)
            and (any(c in name for c in "/*?") or name.endswith(".parquet") or os.path.exists(name))
        )
        if self._is_path and database._native.has_table(self.name):
            self.name = f"./{self.name}"  # or SQL would take the table
        self._sql = _text_sql(self.name) if self._is_path else _native.table_sql(self.name)
        if not self._is_path:
            self.indexes()  # raises for an unknown name

    @property
    def schema(self) -> pa.Schema:
        """The columns, as results have them."""
        return self._database.sql(f"SELECT * FROM {self._sql} LIMIT 0").schema

    def lookup(
        self,
        keys: Any,
        on: Columns | None = None,
        *,
        columns: Columns | None = None,
        absent: Literal["skip", "null"] = "skip",
    ) -> pa.Table:
        """The rows that hold `keys`, found through a hash index.

        Rows come in the order of the keys. A key that several rows hold gives them all, in the
        table's order, and a key given twice gives its rows twice.

        Args:
            keys: A list, or a NumPy, Arrow, pandas or Polars array. For a key of several columns,
                a list of tuples, or a table, frame or dict that has those columns.
            on: The columns of a hash index. By default the keys' own column names, else the
                primary key, else the only hash index.
            columns: The columns to return; by default all.
            absent: What a key gives that no row holds, as none holds NULL: nothing, or a row of
                NULLs. With "null" and a unique index, row i answers key i.
        """
        if absent not in ("skip", "null"):
            raise ProgrammingError(f'absent is "skip" or "null", not {absent!r}')
        names, arrays = _inputs.key_columns(keys)
        key = column_list(names if on is None else on)
        if names:
            arrays = [arrays[_place(name, names)] for name in key]
        find = functools.partial(self._database._native.lookup, self.name, self._is_path, key)
        wanted = column_list(columns)
        try:
            rows, places = find(arrays, wanted, absent == "null")
        except ProgrammingError:
            exact = [i for i in range(len(arrays)) if _needs_exact_keys(find, arrays, i)]
            if not exact:
                raise
            for i in exact:
                arrays[i] = _inputs.exact_keys(arrays[i])
            rows, places = find(arrays, wanted, absent == "null")
        return rows if places is None else rows.take(places)

    def indexes(self) -> list[dict[str, Any]]:
        """A dict for each index, with the columns of `SHOW INDEXES`."""
        return _dicts(self._database.sql(f"SHOW INDEXES FROM {self._sql}"))

    def add_index(
        self,
        columns: Columns,
        kind: str = "hash",
        *,
        name: str | None = None,
        unique: bool = False,
        parameters: Mapping[str, bool | float | str] | None = None,
    ) -> str:
        """Builds an index over the rows that are there, and returns its name.

        Args:
            columns: One column, or for a hash or sorted index several. In place of a column, write
                a nested field such as "attrs['k']", or "lower(email)" or "ip(address)".
            kind: "hash", "bloom_filter", "bloom_ngram_filter", "min_max" or "sorted".
            name: By default the columns and the kind, joined by "_".
            unique: Refuse rows that repeat a key.
            parameters: The kind's own, such as `{"ngram_size": 4}`.
        """
        names = column_list(columns)
        if not names:
            raise ProgrammingError("an index needs a column")
        parameters = {} if parameters is None else parameters
        if not isinstance(parameters, Mapping) or not all(isinstance(p, str) for p in parameters):
            raise ProgrammingError('parameters come as a dict by name, such as {"ngram_size": 4}')
        name = "_".join([*names, kind.lower()]) if name is None else name
        options = ", ".join(_parameter_sql(*each) for each in parameters.items())
        self._database.sql(
            f"ALTER TABLE {self._sql} ADD {'UNIQUE ' if unique else ''}INDEX {_name_sql(name)} "
            f"LOCAL USING {_name_sql(kind)} ON ({', '.join(map(_name_sql, names))})"
            + (f" WITH ({options})" if options else "")
        )
        return name

    def drop_index(self, name: str) -> None:
        """Removes an index."""
        self._database.sql(f"ALTER TABLE {self._sql} DROP INDEX {_name_sql(name)}")

    def update_indexes(self) -> list[dict[str, Any]]:
        """Indexes the files that are new or changed, which queries would otherwise scan.

        Returns the rows of `ALTER TABLE ... UPDATE INDEXES`, as dicts.
        """
        return _dicts(self._database.sql(f"ALTER TABLE {self._sql} UPDATE INDEXES"))

    def verify_indexes(self) -> None:
        """Checks the indexes of files against the data, and raises if they are damaged."""
        self._database.sql(f"ALTER TABLE {self._sql} VERIFY INDEXES")

    def __repr__(self) -> str:
        return f"<hayfork.Table {self.name!r}>"


def _needs_exact_keys(find: Callable[..., object], arrays: list[pa.Array], place: int) -> bool:
    """Whether floats are given for a column that refuses them, but takes integers."""

    def takes(kind: pa.DataType) -> bool:
        probe = [pa.array([0], kind) if i == place else pa.nulls(1) for i in range(len(arrays))]
        try:
            find(probe, [], False)
        except ProgrammingError:
            return False
        return True

    floats = pa.types.is_floating(arrays[place].type)
    return floats and not takes(pa.float64()) and takes(pa.int64())


def _place(name: str, names: list[str]) -> int:
    if name not in names:
        raise ProgrammingError(f"the keys have no column {name!r}, only {names}")
    return names.index(name)


def _dicts(result: Result) -> list[dict[str, Any]]:
    names = result.columns
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]
