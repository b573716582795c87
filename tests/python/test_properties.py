"""Random tables, indexes, writes and queries, against a DuckDB table that has no index.

HAYFORK_EXAMPLES=5000 searches further, from a new seed each time.
"""

import datetime as dt
import os
from decimal import Decimal

import duckdb
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import hayfork

SETTINGS = settings(
    max_examples=int(os.environ.get("HAYFORK_EXAMPLES", 25)),
    derandomize="HAYFORK_EXAMPLES" not in os.environ,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)

TEXT = st.text("abAB%_\\'İi東\0", max_size=8)
TYPES = {
    "boolean": (pa.bool_(), st.booleans()),
    "tinyint": (pa.int8(), st.integers(-128, 127)),
    "bigint": (pa.int64(), st.integers(-(2**63), 2**63 - 1)),
    "ubigint": (pa.uint64(), st.integers(0, 2**64 - 1)),
    "float": (pa.float32(), st.floats(width=32)),
    "double": (pa.float64(), st.floats() | st.sampled_from([0.0, -0.0, float("nan")])),
    "decimal": (pa.decimal128(12, 2), st.decimals(-(10**9), 10**9, places=2)),
    "wide decimal": (pa.decimal128(30, 4), st.decimals(-(10**22), 10**22, places=4)),
    "varchar": (pa.string(), TEXT),
    "blob": (pa.binary(), st.binary(max_size=9)),
    "date": (pa.date32(), st.dates()),
    "time": (pa.time64("us"), st.times()),
    "timestamp": (pa.timestamp("us"), st.datetimes()),
    "interval": (pa.duration("us"), st.timedeltas(dt.timedelta(-9999), dt.timedelta(9999))),
    "uuid": (pa.uuid(), st.uuids()),
}
NOT_IN_POLARS = (pa.uuid(), pa.time64("us"))
LAYOUTS = {
    "plain": lambda table: table,
    "sliced": lambda table: pa.concat_tables([table, table]).combine_chunks().slice(len(table)),
    "chunked": lambda table: pa.Table.from_batches(table.to_batches(3), table.schema),
    "polars": lambda table: pl.DataFrame(table) if table["x"].type not in NOT_IN_POLARS else table,
}
COMPARISONS = ["=", "=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM"]


def conditions(value, is_text):
    """SQL on the column x, with its parameters."""
    tests = [
        st.tuples(st.sampled_from([f"x {op} ?" for op in COMPARISONS]), st.tuples(value)),
        st.tuples(st.just("x BETWEEN ? AND ?"), st.tuples(value, value)),
        st.tuples(st.sampled_from(["x IN (?, ?)", "x NOT IN (?, ?)"]), st.tuples(value, value)),
        st.tuples(st.just("x IS NULL"), st.just(())),
    ]
    if is_text:
        forms = ["x LIKE '%' || ? || '%'", "x ILIKE ?", "contains(x, ?)", "starts_with(x, ?)"]
        tests.append(st.tuples(st.sampled_from(forms), st.tuples(TEXT | value)))

    def join(word, left, right):
        return f"({left[0]}) {word} ({right[0]})", left[1] + right[1]

    test = st.one_of(tests)
    return test | st.builds(join, st.sampled_from(["AND", "OR", "AND NOT", "OR NOT"]), test, test)


def comparable(rows):
    """NaN equals itself here, as in SQL."""
    return [tuple("NaN" if value != value else value for value in row) for row in rows]


@pytest.fixture(scope="module")
def oracle():
    with duckdb.connect() as connection:
        connection.execute("PRAGMA disable_optimizer; SET threads = 1")
        yield connection


@pytest.fixture(scope="module")
def shared():
    with hayfork.connect() as db:
        db.sql("SET force_indexes = true")
        yield db


class Pair:
    """The table t(n, x), in Hayfork and in the oracle."""

    def __init__(self, db, oracle, data, name):
        self.db, self.oracle, self.data = db, oracle, data
        self.type, any_value = TYPES[name]
        # Few distinct values, so that keys repeat and queries find them.
        known = st.sampled_from(data.draw(st.lists(any_value, min_size=1, max_size=6)))
        self.value = st.one_of(known, known, known, any_value, st.none())
        self.condition = conditions(self.value, name == "varchar")

        values = data.draw(st.lists(self.value, min_size=4, max_size=24))
        self.rows = len(values)
        source = pa.table({"n": range(self.rows), "x": pa.array(values, self.type)})
        oracle.register("source", source)
        oracle.execute("CREATE OR REPLACE TABLE t AS FROM source")
        kinds = ["hash", "bloom_filter", "min_max"] + ["bloom_ngram_filter"] * (name == "varchar")
        self.kinds = data.draw(st.lists(st.sampled_from(kinds), min_size=1, unique=True))
        self.table = db.register(
            "t",
            LAYOUTS[data.draw(st.sampled_from(list(LAYOUTS)))](source),
            primary_key="n",
            indexes={"x": self.kinds},
            fragment_rows=data.draw(st.integers(1, 5)),
            replace=True,
        )

    def ask_oracle(self, sql, parameters):
        # As a Python float, DuckDB's package would take NaN for NULL.
        pieces, kept = sql.split("?"), []
        for i, value in enumerate(parameters):
            as_text = isinstance(value, float)
            pieces[i] += "?::VARCHAR::DOUBLE" if as_text else "?"
            kept.append(repr(value) if as_text else value)
        return self.oracle.execute("".join(pieces), kept).fetchall()

    def write(self):
        where, parameters = self.data.draw(self.condition)
        value = self.data.draw(self.value)
        self.rows += 1
        sql, parameters = self.data.draw(
            st.sampled_from(
                [
                    ("INSERT INTO t VALUES (?, ?)", (self.rows, value)),
                    (f"UPDATE t SET x = ? WHERE {where}", (value, *parameters)),
                    (f"DELETE FROM t WHERE n % 2 = 0 AND ({where})", parameters),
                ]
            )
        )
        assert [(self.db.sql(sql, parameters).rows_changed,)] == self.ask_oracle(sql, parameters)

    def query(self):
        where, parameters = self.data.draw(self.condition)
        sql = f"SELECT n, x FROM t WHERE {where}"
        result = self.db.sql(sql, parameters, stream=self.data.draw(st.booleans()))
        rows = result.fetchall()
        assert comparable(sorted(rows)) == comparable(sorted(self.ask_oracle(sql, parameters)))
        return rows, result.stats

    def lookup(self):
        keys = self.data.draw(st.lists(self.value, max_size=5))
        in_order = [n for (n,) in self.db.sql("SELECT n FROM t")]
        expected = []
        for key in keys:
            found = [n for (n,) in self.ask_oracle("SELECT n FROM t WHERE x = ?", [key])]
            expected += sorted(found, key=in_order.index) or [None]
        for form in (keys, pa.array(keys, self.type)):
            assert self.table.lookup(form, "x", absent="null")["n"].to_pylist() == expected


@pytest.mark.parametrize("name", TYPES)
def test_indexes_never_change_an_answer(shared, oracle, name):
    seen = set()

    @SETTINGS
    @given(st.data())
    def scenario(data):
        pair = Pair(shared, oracle, data, name)
        for _ in range(2):
            for _ in range(3):
                rows, stats = pair.query()
                if rows and any(scan["rows_read"] < scan["rows"] for scan in stats["scans"]):
                    seen.add("pruned")
            if "hash" in pair.kinds:
                pair.lookup()
                seen.add("looked up")
            pair.write()

    scenario()
    assert seen == {"pruned", "looked up"}


LEAVES = [value for _, value in TYPES.values()] + [st.datetimes(timezones=st.just(dt.UTC))]
VALUES = st.one_of(*LEAVES, st.text(), st.integers(-(10**38) + 1, 10**38 - 1))
NESTED = st.one_of([st.lists(leaf | st.none(), min_size=1, max_size=3) for leaf in LEAVES])


@settings(SETTINGS, max_examples=SETTINGS.max_examples * 12)
@given(VALUES | NESTED | st.fixed_dictionaries({"a": st.dates(), "b c": st.lists(TEXT)}))
def test_a_parameter_comes_back_unchanged(shared, value):
    def plain(each):
        return [plain(item) for item in each] if isinstance(each, list) else comparable([[each]])

    (back,) = shared.sql("SELECT ?", [value]).fetchone()
    assert plain(back) == plain(value)
    assert type(back) is type(value) or isinstance(value, Decimal)
