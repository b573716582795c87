"""`IN (SELECT ...)` uses the index, and answers as DuckDB does."""

from collections import Counter
from datetime import date
from decimal import Decimal

import pyarrow as pa
import pytest
from parquet_data import native, parquet

ROWS = pa.table(
    {
        "id": range(100),
        "k": pa.array([None if i % 10 == 9 else i for i in range(100)], pa.int32()),
        "s": [None if i == 8 else f"s{i}" for i in range(100)],
        "f": [i / 2 for i in range(100)],
        "d": [Decimal(i).scaleb(-1) for i in range(100)],
        "day": [date(2024, 1 + i // 25, 1 + i % 25) for i in range(100)],
        "big": [2**53 + i for i in range(100)],
    }
)
KEYS = pa.table({"n": [3, 3, 4, None, 9, 500], "name": ["s1", "S2", None, "s1", "", "s50"]})


def make_table(session, store, columns):
    """Makes `t` of t.parquet, with a hash index on each of `columns`."""
    session.ask(f"CREATE {'TABLE' if store == 'memory' else 'VIEW'} t AS FROM 't.parquet'")
    session.ask("SET hash_index_min_rows = 0")
    for column in columns:
        target = "t" if store == "memory" else "'t.parquet'"
        session.ask(f"CREATE INDEX by_{column} ON {target} ({column})")


@pytest.fixture(params=["memory", "files"])
def store(request):
    return request.param


@pytest.fixture
def session(hayfork, store):
    hayfork.write("t.parquet", parquet(ROWS, row_group_size=10))
    hayfork.write("keys.parquet", parquet(KEYS))
    session = hayfork.session()
    make_table(session, store, ROWS.column_names)
    session.ask("CREATE TABLE keys AS FROM 'keys.parquet'")
    session.ask("SET force_indexes = true")
    return session


def expect_duckdbs_rows(session, oracle, sql):
    answer = session.ask(sql)
    assert Counter(answer.rows) == Counter(oracle.execute(sql).fetchall()), sql
    return answer


def test_the_keys_reach_the_index(session):
    oracle = native(t=ROWS, keys=KEYS)
    for sql, most_rows in {
        "SELECT id FROM t WHERE k IN (SELECT n FROM keys)": 2,
        "SELECT id FROM t WHERE k = ANY (SELECT n FROM keys) ORDER BY id": 2,
        "SELECT id FROM t a WHERE id > 3 AND (a.k IN (FROM keys SELECT n)) LIMIT 9": 2,
        "SELECT id FROM t WHERE id BETWEEN 0 AND 50 AND s IN (SELECT name FROM keys)": 2,
        "SELECT id FROM t WHERE s IN (SELECT name FROM keys) AND k IN (SELECT n - 2 FROM keys)": 2,
        "SELECT id FROM t WHERE k IN (SELECT n FROM keys WHERE false)": 0,
        "SELECT id FROM t WHERE k IN (SELECT 4294967299 UNION ALL SELECT 5)": 1,
        "SELECT id FROM t WHERE id IN (SELECT 7::UTINYINT)": 1,
        "SELECT id FROM t WHERE k IN (VALUES (1), (NULL), (2))": 2,
        "SELECT id FROM t WHERE day IN (SELECT DATE '2024-01-03')": 1,
        "SELECT id FROM t WHERE f IN (SELECT '-0.0'::DOUBLE)": 1,
        "WITH c AS (FROM keys) SELECT id FROM t WHERE k IN (SELECT n FROM c)": 2,
        "SELECT id FROM t WHERE k IN (WITH c AS (FROM keys) SELECT n FROM c)": 2,
        "SELECT id FROM t WHERE k IN (SELECT n FROM keys WHERE name IN (SELECT 's1'))": 1,
        "SELECT count(*) FROM (FROM t WHERE k IN (SELECT n FROM keys))": 2,
    }.items():
        answer = expect_duckdbs_rows(session, oracle, sql)
        reads = [scan["rows_read"] for scan in answer.scans if scan["table"] != "keys"]
        assert sum(reads) <= most_rows, sql


CONDITIONS = [
    # Correlated.
    "k IN (SELECT n FROM keys WHERE n = t.id)",
    "k IN (SELECT n + id - 3 FROM keys)",
    "k IN (SELECT k FROM keys)",
    "k IN (SELECT unnest([id, 1]))",
    "EXISTS (FROM keys WHERE n IN (SELECT k))",
    "EXISTS (FROM keys WHERE k IN (SELECT n FROM keys))",
    # Negated, or where NULL and false differ.
    "k NOT IN (SELECT n FROM keys)",
    "k NOT IN (SELECT n FROM keys WHERE n > 0)",
    "NOT k IN (SELECT n FROM keys WHERE n > 0)",
    "NOT (k IN (SELECT n FROM keys WHERE n > 0))",
    "NOT (id > 1 AND k IN (SELECT n FROM keys WHERE n > 0))",
    "(k IN (SELECT n FROM keys)) IS NULL",
    "(k IN (SELECT n FROM keys WHERE n > 0)) IS NULL",
    "(k IN (SELECT n FROM keys WHERE false)) = false",
    "k IN (SELECT n FROM keys) IS NOT TRUE",
    "coalesce(k IN (SELECT n FROM keys), id < 7)",
    "k IN (SELECT n FROM keys) OR id = 77",
    "id = 77 OR id > 3 AND k IN (SELECT n FROM keys)",
    "CASE WHEN id > 0 AND k IN (SELECT n FROM keys) AND true THEN false ELSE id < 7 END",
    "k <> ALL (SELECT n FROM keys WHERE n > 0)",
    "k > ANY (SELECT n * 30 FROM keys)",
    "k IN (SELECT NULL)",
    "s IN (SELECT NULL)",
    # No bare column.
    "id + k IN (SELECT n FROM keys)",
    "-k IN (SELECT -n FROM keys)",
    "k::VARCHAR IN (SELECT '3')",
    "(k, s) IN (SELECT n - 2, name FROM keys WHERE n > 0 AND name > '')",
    "3 IN (SELECT n FROM keys) AND id < 2",
    "current_date IN (SELECT DATE '2024-01-01')",
    # Other types than the column's.
    "k IN (SELECT 3.0 UNION ALL SELECT 4.5)",
    "k IN (SELECT 3e0 UNION ALL SELECT 4.5e0)",
    "k IN (SELECT 3::HUGEINT UNION ALL SELECT 170141183460469231731687303715884105727)",
    "k IN (SELECT 3::UHUGEINT)",
    "k IN (SELECT true)",
    "f IN (SELECT n FROM keys)",
    "f IN (SELECT 1.5::FLOAT)",
    "d IN (SELECT n FROM keys)",
    "d IN (SELECT 0.30 UNION ALL SELECT 0.45)",
    "big IN (SELECT 9007199254740992::DOUBLE)",
    "big IN (SELECT 9007199254740992::FLOAT)",
    "day IN (SELECT TIMESTAMP '2024-01-03' UNION ALL SELECT TIMESTAMP '2024-01-04 01:00:00')",
    "day IN (SELECT TIMESTAMPTZ '2024-01-03 00:00:00+00')",
    "s IN (SELECT name COLLATE NOCASE FROM keys)",
    "s IN (SELECT 's1'::ENUM('s1', 's2'))",
]

QUERIES = [
    "WITH keys AS (SELECT 7 n) SELECT id FROM t WHERE k IN (SELECT n FROM keys)",
    "FROM (WITH keys AS (SELECT 7 n) SELECT id FROM t WHERE k IN (SELECT n FROM keys))",
    "WITH keys AS (SELECT 7 n), c AS (FROM keys) SELECT id FROM t WHERE k IN (SELECT n FROM c)",
    "WITH c AS (SELECT id FROM t WHERE k IN (SELECT n FROM keys)), keys AS (SELECT 7 n) FROM c",
    "WITH c AS (FROM keys) SELECT id FROM t, c WHERE k IN (SELECT n FROM c)",
    "WITH RECURSIVE r(n) AS (SELECT 1 UNION SELECT id + 1 FROM t WHERE k IN (FROM r)) FROM r",
    # Both uses of the common table see the same draw.
    "WITH c AS MATERIALIZED (SELECT (random() * 99)::INT n) "
    "SELECT count(*) FROM t, c WHERE id = n AND id IN (SELECT n FROM c)",
    "SELECT id, k IN (SELECT n FROM keys) FROM t WHERE id < 10",
    "SELECT count(*) FILTER (WHERE k IN (SELECT n FROM keys)), count(*) FROM t",
    "SELECT n, id FROM keys LEFT JOIN t ON n = id AND k IN (SELECT 3)",
    "SELECT n FROM keys LEFT JOIN t ON n = id WHERE k IN (SELECT 3)",
    "SELECT id, k + 1 AS next FROM t WHERE next IN (SELECT n FROM keys)",
    "SELECT k FROM (SELECT k + 1 AS k FROM t) WHERE k IN (SELECT n FROM keys)",
    "SELECT id FROM (FROM t ORDER BY id LIMIT 4) WHERE k IN (SELECT n FROM keys)",
    "SELECT r FROM (SELECT k, rank() OVER (ORDER BY id) r FROM t) WHERE k IN (SELECT n FROM keys)",
    "SELECT id FROM t WHERE k IN (SELECT 1) UNION ALL SELECT id FROM t WHERE k IN (SELECT 2)",
    "SELECT k FROM t GROUP BY k HAVING k IN (SELECT n FROM keys)",
    "SELECT id FROM (SELECT id, {k: k} AS x FROM t) WHERE x.k IN (SELECT n FROM keys)",
    "SELECT id FROM (SELECT id, s COLLATE NOCASE AS s FROM t) WHERE s IN (SELECT name FROM keys)",
]


def test_what_looks_alike_keeps_its_meaning(session):
    oracle = native(t=ROWS, keys=KEYS)
    for sql in [f"SELECT id FROM t WHERE {condition}" for condition in CONDITIONS] + QUERIES:
        expect_duckdbs_rows(session, oracle, sql)


def test_each_execution_has_its_own_keys(session):
    session.ask("PREPARE p AS SELECT id FROM t WHERE id >= ? AND k IN (SELECT n + ? FROM keys)")
    session.ask("CREATE VIEW v AS SELECT id FROM t WHERE k IN (SELECT n FROM keys)")
    assert session.values("EXECUTE p(0, 0)") == session.values("FROM v") == [3, 4]
    assert session.values("EXECUTE p(5, 1)") == [5, 10]
    assert session.values("EXECUTE p(0, NULL)") == []
    session.ask("INSERT INTO keys VALUES (70, 'new')")
    assert session.values("EXECUTE p(0, 0)") == session.values("FROM v") == [3, 4, 70]


def test_a_views_collation_counts(session):
    session.ask("CREATE VIEW loose AS SELECT name COLLATE NOCASE AS name FROM keys")
    assert session.values("SELECT id FROM t WHERE s IN (FROM loose)") == [1, 2, 50]


def test_writes_take_keys_too(hayfork):
    session = hayfork.session()
    session.ask("CREATE TABLE t AS SELECT i AS id, 0 AS n FROM range(5) r(i)")
    session.ask("CREATE INDEX by_id ON t (id)")
    session.ask("SET force_indexes = true")
    assert session.ask("UPDATE t SET n = 1 WHERE id IN (SELECT 1 UNION SELECT 2)").rows_read == 2
    session.ask("DELETE FROM t WHERE id IN (SELECT id + 1 FROM t WHERE n = 1)")
    assert sorted(session.rows("FROM t")) == [(0, 0), (1, 1), (4, 0)]


@pytest.mark.parametrize(
    ("subquery", "words"),
    [("SELECT 1, 2", "2 columns"), ("SELECT nope", "nope"), ("SELECT error('mine')", "mine")],
)
def test_a_subquerys_error_is_reported(hayfork, subquery, words):
    error = hayfork.error(f"FROM range(3) r(i) WHERE i IN ({subquery})")
    assert words in error


def test_a_hundred_thousand_keys(hayfork, store):
    session = hayfork.session()
    session.ask("COPY (SELECT i id, md5(i::TEXT) trace FROM range(400000) r(i)) TO 't.parquet'")
    # One key in ten is there.
    session.ask("COPY (SELECT md5((i * 40)::TEXT) id FROM range(100000) r(i)) TO 'ids.csv'")
    make_table(session, store, ["trace"])
    session.ask("SET force_indexes = true")
    answer = session.ask(
        "SELECT count(*), max(id) FROM t WHERE trace IN (SELECT id FROM 'ids.csv')"
    )
    assert (answer.rows, answer.indexes) == ([(10_000, 399_960)], ["by_trace"])
    assert answer.rows_read < 10_500
