"""Draws a table from a seed, and keeps its reference copy in DuckDB's Python package."""

import os
import random
from dataclasses import dataclass

import duckdb
from ip_reference import add_ip_functions
from sql_types import FLAG, LOCAL, NUMBERS, OTHERS, TEXT, ZONED, Type, quoted

ZONES = ["UTC", "UTC", "Europe/Berlin", "Europe/Berlin", "America/New_York", "Pacific/Apia"]


def seeds(usual_count):
    """HAYFORK_SEED and HAYFORK_SCENARIOS replay one seed, or search further."""
    first = int(os.environ.get("HAYFORK_SEED", 0))
    return range(first, first + int(os.environ.get("HAYFORK_SCENARIOS", usual_count)))


@dataclass
class Field:
    """A column, a member or entry within one, or the elements of a list."""

    sql: str
    type: Type
    values: list  # A part of the type's values, so that constants also miss.


class RandomTable:
    """The table `t` has two columns of each family, so that one test can name several. The small
    table `k` has the same columns, for subqueries."""

    def __init__(self, seed, for_parquet=False):
        self.random = random.Random(seed)
        self.zone = self.random.choice(ZONES)
        # Between TIMESTAMPTZ_NS and a type without a zone, DuckDB's casts ignore the time zone.
        # Hayfork's do not, so such pairs can only be compared with DuckDB in UTC.
        moments = (
            ZONED + LOCAL if self.zone == "UTC" else self.random.choice([ZONED, ZONED[:1] + LOCAL])
        )
        self.has_dates = LOCAL[0] in moments
        self.types = [*NUMBERS, *moments, *OTHERS, TEXT, FLAG]
        stored = [type for type in self.types if type.in_parquet or not for_parquet]

        self.columns = []
        other = self.random.choice([type for type in OTHERS if type in stored]).family
        for family in ["number", "text", "moment", other, "flag"]:
            first, second = self.random.choices([t for t in stored if t.family == family], k=2)
            self.columns.append(self.field(f"{family}_a", first))
            self.columns.append(self.field(f"{family}_b", self.random.choice([first, second])))
        inner = self.random.choice([TEXT, TEXT, *(t for t in NUMBERS + moments if t in stored)])
        self.nested = [self.field(sql, inner) for sql in ["s.x", "s.y", "m['k']", "m['K']"]]
        self.lists = [self.field(name, self.random.choice([inner, TEXT])) for name in ["l1", "l2"]]
        self.fields = self.columns + self.nested
        # Tests of rows often name these columns, and indexes often cover them together.
        self.key = self.random.sample(self.columns, 2)

        self.definition = ", ".join(
            [
                "n INTEGER, updates INTEGER",
                *(f"{column.sql} {column.type.name}" for column in self.columns),
                f"s STRUCT(x {inner.name}, y {inner.name}), m MAP(VARCHAR, {inner.name})",
                *(f"{each.sql} {each.type.name}[]" for each in self.lists),
            ]
        )
        self.row_count = 0
        self.reference = duckdb.connect(config={"autoinstall_known_extensions": False})
        self.reference.execute("PRAGMA disable_optimizer; SET threads = 1")
        add_ip_functions(self.reference)
        self.set_zone = f"SET TimeZone = {quoted(self.zone)}"
        self.reference.execute(self.set_zone)
        self.fill_t, self.fill_k = self.insert("t", 32), self.insert("k", 4)
        for name, fill in [("t", self.fill_t), ("k", self.fill_k)]:
            self.reference.execute(f"CREATE TABLE {name} ({self.definition}); {fill}")

    def field(self, sql, type):
        return Field(sql, type, self.random.sample(type.values, min(10, len(type.values))))

    def insert(self, table, count):
        """An INSERT of new rows. Their `n` counts on from that of the rows before."""
        numbers = range(self.row_count, self.row_count + count)
        self.row_count += count
        return f"INSERT INTO {table} VALUES " + ", ".join(self.row(n) for n in numbers)

    def row(self, n):
        def value(field):
            held = self.random.choice([*field.values, None])
            return field.type.literal(held) if held is not None else f"NULL::{field.type.name}"

        def or_null(sql):
            return "NULL" if self.random.random() < 0.1 else sql

        def elements(field):
            return ", ".join(value(field) for _ in range(self.random.randint(0, 3)))

        x, y, lower, upper = map(value, self.nested)
        entries = self.random.sample([f"'k': {lower}", f"'K': {upper}"], self.random.randint(0, 2))
        cells = [
            *(value(column) for column in self.columns),
            or_null(f"{{x: {x}, y: {y}}}"),
            or_null(f"MAP {{{', '.join(entries)}}}"),
            *(or_null(f"[{elements(each)}]") for each in self.lists),
        ]
        return f"({n}, 0, {', '.join(cells)})"

    def matching(self, condition):
        """The `n` of each row of `t` that the condition is true of. None if DuckDB refuses the
        condition, or fails on any row: whether a query then fails depends on the rows it skips."""
        query = f"SELECT n, {condition.sql} FROM t ORDER BY n"
        try:
            rows = self.reference.execute(query, condition.parameters).fetchall()
        except duckdb.Error:
            return None
        return [n for n, truth in rows if truth]
