"""What PEP 249 asks of a module, beyond the connection and the exceptions."""

import datetime
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from hayfork import _display
from hayfork._result import Result, Row
from hayfork.errors import InterfaceError, ProgrammingError

if TYPE_CHECKING:
    from hayfork._database import Database

Parameters = Sequence[Any] | Mapping[str, Any]
Description = tuple[str, str, None, None, int | None, int | None, None]

apilevel = "2.0"
threadsafety = 2
paramstyle = "qmark"

Date = datetime.date
Time = datetime.time
Timestamp = datetime.datetime
Binary = bytes
DateFromTicks = datetime.date.fromtimestamp
TimestampFromTicks = datetime.datetime.fromtimestamp


def TimeFromTicks(ticks: float) -> datetime.time:
    return datetime.datetime.fromtimestamp(ticks).time()


class TypeGroup:
    """Equals the `type_code`, an SQL type's name, of each column that is in the group."""

    def __init__(self, holds: Callable[[str], bool]) -> None:
        self._holds = holds

    def __eq__(self, other: object) -> bool:
        return self._holds(other) if isinstance(other, str) else self is other

    def __hash__(self) -> int:
        return id(self)


STRING = TypeGroup(lambda name: name in ("VARCHAR", "JSON"))
BINARY = TypeGroup(lambda name: name == "BLOB")
NUMBER = TypeGroup(_display.is_number)
DATETIME = TypeGroup(lambda name: name.startswith(("DATE", "TIME")) and not name.endswith("]"))
ROWID = TypeGroup(lambda name: False)


class Cursor:
    """A PEP 249 cursor, from `Database.cursor`. Use it from one thread at a time."""

    def __init__(self, connection: "Database") -> None:
        self.connection = connection
        self.arraysize = 1
        #: The rows that the last statement returned or changed; -1 before the first.
        self.rowcount = -1
        self._result: Result | None = None
        self._closed = False

    @property
    def description(self) -> list[Description] | None:
        """For each column its name, its SQL type, and a decimal's precision and scale."""
        if self._result is None:
            return None
        columns = zip(self._result._source.columns(), self._result.schema.types, strict=True)
        return [
            (name, sql, None, None, getattr(t, "precision", None), getattr(t, "scale", None), None)
            for (name, sql), t in columns
        ]

    def execute(self, operation: str, parameters: Parameters | None = None) -> Self:
        """Runs one statement, as `Database.sql` does."""
        self._start()
        result = self.connection.sql(operation, parameters)
        if result.columns:
            self._result, self.rowcount = result, result._rows.size()
        else:
            self.rowcount = result.rows_changed
        return self

    def executemany(self, operation: str, seq_of_parameters: Iterable[Parameters]) -> Self:
        """Runs a write once for each set of parameters. Those before a failure stay written."""
        self._start()
        changed = 0
        for parameters in seq_of_parameters:
            self.execute(operation, parameters)
            if self._result is not None:
                self._start()
                raise ProgrammingError("executemany is for writes; run a query with execute")
            changed += self.rowcount
        self.rowcount = changed
        return self

    def fetchone(self) -> Row | None:
        """The next row, or None after the last."""
        return self._rows().fetchone()

    def fetchmany(self, size: int | None = None) -> list[Row]:
        """The next `size` rows, by default `arraysize`, or as many as are left."""
        return self._rows().fetchmany(self.arraysize if size is None else size)

    def fetchall(self) -> list[Row]:
        """The rows not yet fetched."""
        return self._rows().fetchall()

    def setinputsizes(self, sizes: object) -> None:
        """Has no effect."""

    def setoutputsize(self, size: int, column: int | None = None) -> None:
        """Has no effect."""

    def close(self) -> None:
        """Lets go of the rows. The cursor cannot be used afterwards."""
        self._result, self._closed = None, True

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Row:
        if (row := self.fetchone()) is None:
            raise StopIteration
        return row

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _check_open(self) -> None:
        if self._closed:
            raise InterfaceError("the cursor is closed")
        self.connection._native.check_open()

    def _start(self) -> None:
        self._check_open()
        self._result, self.rowcount = None, -1

    def _rows(self) -> Result:
        self._check_open()
        if self._result is None:
            raise ProgrammingError("there is nothing to fetch: execute a query first")
        return self._result
