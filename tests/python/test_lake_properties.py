"""Random nested columns, orders and partitions, against a DuckDB table that has no index.

HAYFORK_EXAMPLES=5000 searches further, from a new seed each time.
"""

import datetime
import os
import random

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import hayfork

COUNT = int(os.environ.get("HAYFORK_EXAMPLES", 4))
FIRST = random.randrange(2**32) if "HAYFORK_EXAMPLES" in os.environ else 0
STORES = ["files", "registered", "MEMORY", "COLUMN"]

# An Arrow type, its values, and each as SQL.
TYPES = [
    (pa.int32(), [-(2**31), -1, 0, 1, 7, 2**31 - 1], "({})::INT".format),
    (pa.int64(), [-(2**63), 0, 1, 2, 3, 2**63 - 1], "({})::BIGINT".format),
    (pa.float64(), [float("nan"), float("inf"), -0.0, 0.0, 1.5, -2.0], "'{}'::DOUBLE".format),
    (pa.string(), ["", "abc", "abcd", "ABC", "东京都", "z" * 70 + "a", "z" * 99], "'{}'".format),
]
FIELDS = ["x", "s.a", "s.t.b", "m['k']", "m['K']", "s.m[1]"]
LISTS = ["l", "s.l"]


class Scenario:
    def __init__(self, seed, store, db, folder):
        self.random, self.db = random.Random(seed), db
        self.type, self.values, self.literal = TYPES[seed % len(TYPES)]
        self.oracle = duckdb.connect()
        self.oracle.execute("PRAGMA disable_optimizer; SET threads = 1")
        rows = self.rows(0, self.random.randint(10, 40))
        self.oracle.from_arrow(rows).create("t")
        db.sql(f"SET fragment_rows = {self.random.randint(1, 5)}")
        self.store, self.folder, self.table = store, folder, f"t{seed}"
        if store == "files":
            self.table = f"'{folder}'"
            self.write_files(rows)
        else:
            sliced = pa.concat_tables([rows, rows]).combine_chunks().slice(len(rows))
            db.register(
                "source" if store != "registered" else self.table,
                sliced,
                replace=True,
                fragment_rows=3,
            )
            if store != "registered":
                db.sql(f"CREATE TABLE {self.table} WITH (STORE = {store}) AS FROM source")
        kinds = ["hash", "bloom_filter", "sorted"]
        kinds += ["bloom_ngram_filter"] * (self.type == pa.string())
        indexes = [
            f"ADD INDEX {kind}_{number} USING {kind} ON ({field})"
            for number, field in enumerate(FIELDS + [f"{name}[]" for name in LISTS])
            for kind in [self.random.choice(kinds), "min_max"]
            if self.random.random() < 0.8
        ]
        db.sql(f"ALTER TABLE {self.table} {', '.join(indexes)}")

    def maybe(self, value):
        return None if self.random.random() < 0.2 else value

    def rows(self, first, count):
        def value():
            return self.maybe(self.random.choice(self.values))

        def entries(keys):
            chosen = self.random.sample(keys, self.random.randint(0, len(keys)))
            return self.maybe([(key, value()) for key in chosen])

        def elements():
            return self.maybe([value() for _ in range(self.random.randint(0, 3))])

        def struct():
            inner = self.maybe({"b": value()})
            return self.maybe({"a": value(), "t": inner, "l": elements(), "m": entries([1, 2])})

        own, listed = self.type, pa.list_(self.type)
        members = {"a": own, "t": pa.struct({"b": own}), "l": listed, "m": pa.map_(pa.int8(), own)}
        columns = {
            "x": (value, own),
            "s": (struct, pa.struct(members)),
            "m": (lambda: entries(["k", "K", "j"]), pa.map_(pa.string(), own)),
            "l": (elements, listed),
        }
        numbers = range(first, first + count)
        drawn = {
            name: pa.array([make() for _ in numbers], of) for name, (make, of) in columns.items()
        }
        return pa.table({"n": numbers, "p": [n // 12 for n in numbers]} | drawn)

    def write_files(self, rows):
        for part in set(rows["p"].to_pylist()):
            own = rows.filter([p == part for p in rows["p"].to_pylist()])
            (self.folder / f"p={part}").mkdir(parents=True, exist_ok=True)
            name = self.folder / f"p={part}/{own['n'][0]}.parquet"
            pq.write_table(own.drop_columns("p"), name, row_group_size=self.random.randint(3, 9))

    def change(self, step):
        rows = self.rows(100 * step, self.random.randint(1, 6))
        self.oracle.from_arrow(rows).insert_into("t")
        if self.store == "files":
            self.write_files(rows)
            if self.random.random() < 0.6:
                self.db.sql(f"ALTER TABLE {self.table} UPDATE INDEXES WHERE p > 4")
                self.db.sql(f"ALTER TABLE {self.table} VERIFY INDEXES")
            return
        self.db.register("more", rows, replace=True)
        self.db.sql(f"INSERT INTO {self.table} FROM more")
        where = f"n % 3 = 0 AND ({self.condition()})"
        self.db.sql(f"DELETE FROM {self.table} WHERE {where}")
        self.oracle.execute(f"DELETE FROM t WHERE {where}")
        if self.store == "COLUMN" and self.random.random() < 0.5:
            self.db.sql(f"ALTER TABLE {self.table} COMPACT")

    def condition(self, depth=2):
        choose = self.random.choice
        if depth > 0 and self.random.random() < 0.4:
            word = choose(["AND", "AND", "OR", "AND NOT", "OR NOT"])
            return f"({self.condition(depth - 1)}) {word} ({self.condition(depth - 1)})"
        field, elements = choose(FIELDS), choose(LISTS)
        a, b = (self.literal(choose(self.values)) for _ in range(2))
        forms = [
            f"{field} = {a}",
            f"{field} {choose(['<>', '<', '>=', 'IS DISTINCT FROM'])} {a}",
            f"{field} {choose(['IN', 'NOT IN'])} ({a}, {b})",
            f"{field} IS NULL",
            f"list_contains({elements}, {a})",
            f"NOT list_contains({elements}, {a})",
            f"{choose(['list_has_any', 'list_has_all'])}({elements}, [{a}, {b}])",
            f"p {choose(['=', '<', '>='])} {choose([0, 1, 2, 8])}",
        ]
        return choose(forms + [f"{field} ILIKE '%bc%'"] * (self.type == pa.string()))

    def query(self):
        """Returns what it did, if it read less than the table."""
        choose = self.random.choice
        key = choose(FIELDS)
        order = f"{key} {choose(['', 'DESC'])} {choose(['', 'NULLS FIRST', 'NULLS LAST'])}"
        limit = f"LIMIT {choose([1, 2, 5])} OFFSET {choose([0, 0, 1, 4])}"
        where = choose(["true", self.condition()])
        what, sql = choose(
            [
                ("filter", f"SELECT n FROM {{}} WHERE {self.condition()} ORDER BY n"),
                ("order", f"SELECT n FROM {{}} WHERE {where} ORDER BY {order}, n DESC {limit}"),
                ("order", f"SELECT {key} AS k FROM {{}} WHERE {where} ORDER BY {order} {limit}"),
            ]
        )
        result = self.db.sql(sql.format(self.table))
        found, expected = (
            ["NaN" if value != value else value for (value,) in rows]
            for rows in (result.fetchall(), self.oracle.sql(sql.format("t")).fetchall())
        )
        assert found == expected, sql
        return [what for scan in result.stats["scans"] if scan["rows_read"] < scan["rows"]]


@pytest.mark.filterwarnings("ignore:.*not indexed yet")
@pytest.mark.parametrize("store", STORES)
def test_nested_indexes_and_early_stops_never_change_an_answer(store, tmp_path):
    savings = []
    with hayfork.connect() as db:
        db.sql("SET force_indexes = true")
        for seed in range(FIRST, FIRST + COUNT):
            print("seed", seed)
            scenario = Scenario(seed, store, db, tmp_path / str(seed))
            for step in range(1, 4):
                savings += [what for _ in range(12) for what in scenario.query()]
                scenario.change(step)
    assert min(savings.count("filter"), savings.count("order")) > 2 * COUNT


def test_lookup_warns_of_hex_digits_for_a_binary_id(db):
    key = bytes(range(16))
    table = db.register("t", {"id": pa.array([key], pa.binary(16))}, primary_key="id")
    for given in (key.hex(), key.hex().encode()):
        with pytest.warns(hayfork.Warning, match=r"unhex\('000102.*bytes.fromhex"):
            assert table.lookup([given]).num_rows == 0
    with pytest.warns(hayfork.Warning, match="unhex"):
        assert db.sql("SELECT * FROM t WHERE id = ?", [key.hex()]).fetchall() == []
    result = db.sql("SELECT * FROM t WHERE id = unhex(?)", [key.hex()])
    assert key.hex() in repr(result)
    assert (result.fetchall(), result.stats["lane"]) == ([(key,)], "lookup")


def test_parameters_name_partitions_and_limits(db, tmp_path):
    for day in (1, 2):
        (tmp_path / f"t/day=2026-03-0{day}").mkdir(parents=True)
        pq.write_table(pa.table({"n": range(100)}), tmp_path / f"t/day=2026-03-0{day}/0.parquet")
    # A small table is listed in full, whatever the query names.
    for number in range(1000):
        empty = pa.table({"n": pa.array([], pa.int64())})
        pq.write_table(empty, tmp_path / f"t/day=2026-03-01/empty-{number}.parquet")
    db.sql("SET fragment_rows = 10")
    db.sql(f"ALTER TABLE '{tmp_path}/t' ADD INDEX USING min_max ON (n)")
    db.sql(f"ALTER TABLE '{tmp_path}/t' UPDATE INDEXES WHERE day = ?", ["2026-03-01"])
    query = f"SELECT n FROM '{tmp_path}/t' WHERE day = ? ORDER BY n DESC LIMIT ? OFFSET ?"
    for day in (datetime.date(2026, 3, 2), "2026-03-02"):
        result = db.sql(query, [day, 2, 1])
        assert result.fetchall() == [(98,), (97,)]
        (scan,) = result.stats["scans"]
        assert (scan["rows"], scan["indexes"]) == (100, ["n_min_max"])
