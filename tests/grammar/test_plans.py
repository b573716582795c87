"""Composes queries of joins, subqueries, groups, windows and limits at random, and compares their
rows with those of DuckDB's Python package without its optimizer. The optimizer pass carries
conditions and limits down through such plans, and must stop wherever that would change a row."""

import random
from collections import Counter

import duckdb
import pytest
from random_table import seeds

import hayfork

QUERIES_FOR_EACH_SEED = 120
TABLES = {"s": 4, "m": 25, "l": 150}
JOINS = ["JOIN"] * 3 + ["LEFT JOIN"] * 2 + ["RIGHT JOIN", "FULL JOIN"]


class Composer:
    """Every relation has the columns a, b and c, which are numbers, and tags, a list of them."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.choice = self.random.choice
        self.names = (f"r{i}" for i in range(10**9))

    def number(self):
        return self.choice([*map(str, range(12)), "NULL"])

    def rows(self, count):
        def tags():
            return f"[{', '.join(self.number() for _ in range(self.random.randrange(3)))}]"

        rows = (f"({self.number()}, {self.number()}, {i}, {tags()})" for i in range(count))
        return ", ".join(rows)

    def column(self, name):
        return f"{name}.{self.choice('aabc')}"

    def link(self, x, y):
        left, right = self.column(x), self.column(y)
        return self.choice(
            [
                *[f"{left} = {right}"] * 4,
                f"{x}.a = {y}.a AND {x}.b = {y}.b",
                f"{left} IS NOT DISTINCT FROM {right}",
                f"{x}.a IS NOT DISTINCT FROM {y}.b AND {x}.b IS NOT DISTINCT FROM {y}.a",
                f"{left} = {right} + 1",
                f"{left}::DOUBLE = {right} / 2",
                f"{left} BETWEEN {right} - 1 AND {right} + 1",
                f"{left} = {right} AND {x}.c < {y}.c",
                f"({left} = {right} OR {x}.c = {y}.b)",
                f"list_contains({x}.tags, {right})",
            ]
        )

    def condition(self, x, depth):
        y = next(self.names)
        column, number = self.column(x), self.number()
        if depth == 0:
            return self.choice(
                [
                    f"{column} {self.choice(['=', '=', '<', '<>'])} {number}",
                    f"{column} IS NULL",
                    f"{column} IN (1, 2, 3, 5, 8, 13, {number})",
                    f"{number} = ANY({x}.tags)",
                    f"{column} = ANY([1, {number}])",
                    f"EXISTS (FROM unnest({x}.tags) u(v) WHERE v {self.choice('=<')} {number})",
                ]
            )
        inner = f"{self.relation(depth - 1)} {y}"
        return self.choice(
            [
                lambda: f"{column} IN (SELECT {self.column(y)} FROM {inner})",
                lambda: f"EXISTS (FROM {inner} WHERE {self.link(x, y)})",
                lambda: f"{column} = (SELECT max({self.column(y)}) FROM {inner})",
                lambda: f"{column} < (SELECT count(*) FROM {inner} WHERE {self.link(y, x)})",
                lambda: f"NOT ({self.condition(x, depth)})",
                lambda: f"({self.condition(x, depth)}) OR ({self.condition(x, 0)})",
                lambda: f"({self.condition(x, depth)}) IS NULL",
                lambda: self.condition(x, 0),
            ]
        )()

    def order(self):
        keys = self.random.sample(["a", "b", "c"], 3)
        ways = ["", " DESC", " NULLS FIRST", " DESC NULLS FIRST"]
        return ", ".join(key + self.choice(ways) for key in keys) + ", tags"

    def relation(self, depth):
        if depth == 0:
            return self.choice(list(TABLES))
        x, y = next(self.names), next(self.names)
        one = f"{self.relation(self.random.randrange(depth))} {x}"
        two = f"{self.relation(depth - 1)} {y}"
        either = self.column(self.choice([x, y]))
        both = f"{self.column(x)} a, {self.column(y)} b, {either} c, {x}.tags"
        greatest = self.choice(["max(c)", "max(c + 1)"])
        sets = ["UNION ALL", "UNION", "EXCEPT", "EXCEPT ALL", "INTERSECT"]
        groups = self.choice(["a, b", "a, b", "ROLLUP (a, b)", "GROUPING SETS ((a), (b))"])
        window = self.choice(["PARTITION BY a", "PARTITION BY b, a", "ORDER BY a"])
        join = lambda: f"SELECT {both} FROM {one} {self.choice(JOINS)} {two} ON {self.link(x, y)}"  # noqa: E731
        query = self.choice(
            [
                *[join] * 6,
                *[lambda: f"FROM {two} WHERE {self.condition(y, depth - 1)}"] * 5,
                lambda: f"FROM {two} {self.choice(['SEMI', 'ANTI'])} JOIN {one} ON {x}.a = {y}.b",
                lambda: f"FROM {one} {self.choice(sets)} SELECT b, a, c, tags FROM {two}",
                lambda: f"SELECT a, b, count(*) c, [min(c)] tags FROM {two} GROUP BY {groups}",
                lambda: f"SELECT a, b, count(*) OVER ({window}) c, tags FROM {two}",
                lambda: f"SELECT DISTINCT ON (a) * FROM {two} ORDER BY a, b, c, tags",
                lambda: f"SELECT unnest(tags) a, unnest([b, 1]) b, c, tags FROM {two}",
                lambda: f"SELECT v a, b, c, tags FROM {two}, unnest({y}.tags) u(v)",
                lambda: f"SELECT coalesce(a, 3) a, c b, b + 1 c, tags FROM {two}",
                *[lambda: f"FROM {two} ORDER BY {self.order()} LIMIT 4 OFFSET {self.choice('01')}"]
                * 2,
                lambda: f"SELECT min(a) a, max(b) b, {greatest} c, [1] tags FROM {two}",
                lambda: (
                    f"WITH w AS (FROM {two}) "
                    f"SELECT {both} FROM w {x} JOIN w {y} ON {self.link(x, y)}"
                ),
            ]
        )()
        if self.random.random() < 0.15:
            # The left input alone decides the order, and its rows are the same wherever they tie.
            link, limit = self.link(x, y), f"ORDER BY {x}.a DESC, {x}.c, {x}.b, {x}.tags LIMIT 3"
            where = self.choice(["true", f"{x}.b > 2", f"{y}.b > 2", f"{y}.b IS NULL"])
            count = f"(SELECT count(*) FROM {two} WHERE {link})"
            query = self.choice(
                [
                    f"SELECT {x}.a, {count} b, {x}.c, {x}.tags FROM {one} {limit}",
                    f"SELECT {x}.* FROM {one} LEFT JOIN {two} ON {link} WHERE {where} {limit}",
                ]
            )
        return f"({query})"


@pytest.mark.parametrize("seed", seeds(4))
@pytest.mark.parametrize("store", ["MEMORY", "COLUMN"])
def test_composed_queries_agree_with_duckdb(store, seed):
    composer = Composer(f"{store} {seed}")
    reference = duckdb.connect()
    reference.execute("PRAGMA disable_optimizer")
    pruned = 0
    with hayfork.connect() as db:
        for setting in ["force_indexes = true", "fragment_rows = 2"]:
            db.sql(f"SET {setting}")
        for name, count in TABLES.items():
            create = f"CREATE TABLE {name} (a INT, b BIGINT, c BIGINT, tags BIGINT[])"
            insert = f"INSERT INTO {name} VALUES {composer.rows(count)}"
            reference.execute(f"{create}; {insert}")
            db.sql(f"{create} WITH (STORE = {store})")
            db.sql(insert)
            indexes = ["hash ON (a, b)", "hash ON (tags[])", "min_max ON (c)"]
            indexes += [f"{composer.choice(['hash', 'sorted', 'min_max'])} ON ({c})" for c in "ab"]
            db.sql(f"ALTER TABLE {name} ADD INDEX USING " + ", ADD INDEX USING ".join(indexes))
            db.sql(f"ALTER TABLE {name} COMPACT")
        for _ in range(QUERIES_FOR_EACH_SEED):
            query = f"SELECT a, b, c FROM {composer.relation(composer.choice([1, 2, 2, 3]))}"
            counted = f"SELECT *, count(*) FROM ({query}) GROUP BY ALL"
            expected = Counter(reference.execute(counted).fetchall())
            result = db.sql(counted)
            assert Counter(result.fetchall()) == expected, query
            pruned += any(scan["rows_read"] < scan["rows"] for scan in result.stats["scans"])
    assert pruned > QUERIES_FOR_EACH_SEED / 4
