"""In the yql dialect a statement means what YDB's documentation says, or is refused."""

import pytest

YQL = "--dialect=yql"

VALUES = {
    # Arithmetic
    "1 / 2": 0,
    "-7 / 2": -3,
    "1 + 7 / 2 * 2 - 1": 6,
    "100 / 5 / 3 / 2": 3,
    "(SELECT 7) / (SELECT max(2))": 3,
    "CASE WHEN true THEN 7 ELSE 1 END / 2": 3,
    "1.0 / 4": 0.25,
    "1 / 0": None,
    "7 % 0": None,
    "-7 % 2": -1,
    "CAST(1.0 / 0 AS String)": "inf",
    "0.1 + 0.2": 0.30000000000000004,
    "2 ^ 3": 1,
    "6 & 3 ^ 1 + 2": 1,
    "NULL ?? 1 + 1": 2,
    '"a" || NULL': None,
    'Date("2026-03-01") + Interval("PT36H") = Date("2026-03-02")': True,
    # Text counts bytes, from 0
    'SUBSTRING("abcdef", 1, 2)': "bc",
    'SUBSTRING("abcdefg", 3)': "defg",
    'SUBSTRING("abcdefg", NULL, 3)': "abc",
    'SUBSTRING("abc", 7, 2)': "",
    'SUBSTRING("abc", 1, 0)': "",
    "SUBSTRING(NULL, 1)": None,
    'SUBSTRING("éab", 2, 1)': "a",
    'LENGTH("é") + LEN("ab"u)': 4,
    # Containers
    "[10, 20][0]": 10,
    "[10, 20][2]": None,
    "[10, 20][-1]": None,
    "[[1], [2, 3]][1][1]": 3,
    "MAP([0, 1], [5, 6])[0]": 5,
    '{"a": 1}["a"]': 1,
    # Casts
    'CAST("xyz" AS Uint64)': None,
    'CAST("1.9" AS Int32)': None,
    'CAST("-12" AS Int32)': -12,
    "CAST(-1 AS Uint16)": None,
    "CAST(256 AS Uint8)": None,
    "CAST(1.9 AS Uint8)": 1,
    'CAST("12345" AS Double)': 12345.0,
    'CAST("yes" AS Bool)': None,
    'CAST("true" AS Bool)': True,
    'CAST(CAST("1.245" AS Decimal(5, 2)) AS String)': "1.24",
    'CAST(CAST("1.255" AS Decimal(5, 2)) AS String)': "1.26",
    'CAST(Decimal("10.00", 10, 2) AS String)': "10",
    "CAST(2.0 AS String)": "2",
    'CAST(Date("1970-01-03") AS Int32)': 2,
    'CAST(Datetime("1970-01-01T00:01:00Z") AS Uint32)': 60,
    'CAST(Timestamp("1970-01-01T00:00:01Z") AS Uint64)': 1_000_000,
    'CAST(Interval("PT1S") AS Int64)': 1_000_000,
    "CAST(CAST(2 AS Date) AS String)": "1970-01-03",
    'CAST(CAST("2026-03-01" AS Date) AS String)': "2026-03-01",
    'CAST("1969-12-31" AS Date)': None,
    'CAST(CAST("1969-12-31" AS Date32) AS Int32)': -1,
    'CAST("2026-03-01 08:00:00" AS Timestamp)': None,
    'CAST(CAST("2026-03-01T08:00:00.5Z" AS Timestamp) AS String)': "2026-03-01T08:00:00.500000Z",
    'CAST(CAST(Timestamp("2026-03-01T08:00:00.9Z") AS Datetime) AS Utf8)': "2026-03-01T08:00:00Z",
    # NULL
    "3 NOT IN (1, NULL)": True,
    "3 NOT IN (SELECT 1 UNION ALL SELECT NULL)": True,
    "1 IN (1, NULL)": True,
    "GREATEST(1, NULL)": None,
    "MIN_OF(3, 2)": 2,
    "IF(false, 1)": None,
    "(SELECT COUNT_IF(x > 5) FROM (VALUES (NULL::Int32)) v(x))": 0,
    "(SELECT BOOL_AND(x) FROM (VALUES (true), (NULL)) v(x))": None,
    "(SELECT BOOL_OR(x) FROM (VALUES (true), (NULL)) v(x))": True,
    "(SELECT MAX_BY(x, y) FROM (VALUES (NULL, 2), (1, 1)) v(x, y))": None,
    "1 /* a /* b */ + 1": 2,
}

REFUSALS = {
    '--!ansi_lexer\nSELECT "x" FROM (SELECT 1 AS x)': "--!ansi_lexer",
    "PRAGMA PositionalUnionAll": "PRAGMA",
    "SELECT 2147483647 + 1": "Overflow",
    'SELECT FIND("abc", "b")': "find",
    'SELECT Decimal("1", 5, 2) / 3': "dividing Decimals",
    'SELECT Decimal("1", 5, 2) * Decimal("1", 5, 2)': "multiplying two Decimals",
    'SELECT CAST(Decimal("1.5", 5, 2) AS Int32)': "Decimal with a fraction",
    'SELECT Date("2026-03-02") - Date("2026-03-01")': "subtracting Dates",
    "SELECT MODE(1)": "MODE",
    "SELECT NOT true IS NULL": "brackets",
    'SELECT "[1]"y': "suffix y",
    "SELECT 1 AS a INTERSECT SELECT 1 AS b": "INTERSECT",
    "SELECT * FROM range(1) EXCLUSION JOIN range(1) AS b ON true": "EXCLUSION",
    "SELECT " + "(" * 5000: "nested too deeply",
}


def test_expressions(hayfork):
    rows = hayfork.rows(YQL, "; ".join(f"SELECT {each}" for each in VALUES))
    assert dict(zip(VALUES, (value for (value,) in rows), strict=True)) == VALUES


@pytest.mark.parametrize("sql", REFUSALS, ids=REFUSALS.values())
def test_refusals(hayfork, sql):
    assert REFUSALS[sql].lower() in hayfork.error(YQL, "--", sql).lower()


@pytest.mark.parametrize("verb", ["INSERT", "REPLACE", "UPSERT"])
def test_a_query_fills_columns_by_name(hayfork, verb):
    create = "CREATE TABLE t (id Int32, a Utf8, b Utf8, PRIMARY KEY (id))"
    write = f'{verb} INTO t SELECT 1 AS id, "B" AS b, "A" AS a'
    listed = f'{verb} INTO t (id, b) VALUES (2, "b")'
    assert hayfork.rows(YQL, f"{create}; {write}; {listed}; FROM t") == [
        (1, "A", "B"),
        (2, None, "b"),
    ]
    assert "column0" in hayfork.error(YQL, f'{create}; {verb} INTO t SELECT 1, "A", "B"')


@pytest.mark.parametrize("union", ["UNION ALL", "UNION"])
def test_a_union_matches_columns_by_name(hayfork, union):
    named = f"SELECT 1 AS a, 2 AS b {union} SELECT 4 AS b, 3 AS a {union} SELECT 5 AS b ORDER BY b"
    assert hayfork.rows(YQL, named) == [(1, 2), (3, 4), (None, 5)]
    unnamed = hayfork.arrow(YQL, f"SELECT 1 {union} SELECT 1 + 1 ORDER BY column0")
    assert unnamed.to_pydict() == {"column0": [1, 2]}


def test_columns_and_parameters_in_every_clause(hayfork):
    script = """
        CREATE TABLE t (id Uint64, n Int32, total Decimal(22, 9), PRIMARY KEY (id));
        INSERT INTO t (id, n, total) VALUES (1, 7 / 2, 123456789.12), (2, 0, 0.5), (3, NULL, 1);
        UPDATE t SET n = n + 9 / n WHERE total = 123456789.12;
        DELETE FROM t WHERE id / 2 = 5;
        PREPARE p AS SELECT id, ? / n FROM t WHERE id < ? ORDER BY n;
        EXECUTE p(13, 9);
        SELECT id / 2 AS half, sum(id) / count(*) FROM t GROUP BY id / 2 ORDER BY half DESC"""
    assert hayfork.rows(YQL, script) == [(3, None), (2, None), (1, 2), (1, 2), (0, 1)]


def test_a_sorted_window_ends_at_its_own_row(hayfork):
    rows = "(VALUES (1), (1), (NULL)) v(x)"
    for query in (
        f"SELECT count(*) OVER (ORDER BY x) AS n, x FROM {rows} ORDER BY n",
        f"SELECT count(*) OVER w AS n, x FROM {rows} WINDOW w AS (ORDER BY x) ORDER BY n",
    ):
        assert hayfork.rows(YQL, query) == [(1, None), (2, 1), (3, 1)]


def test_null_sorts_first_and_a_row_table_still_stops_early(hayfork):
    session = hayfork.session(YQL)
    session.ask("CREATE TABLE t (id Int64, PRIMARY KEY (id))")
    session.ask("INSERT INTO t SELECT range AS id FROM range(50000)")
    first = session.ask("SELECT id FROM t ORDER BY id LIMIT 2")
    assert (first.rows, first.rows_read < 5000) == ([(0,), (1,)], True)
    session.ask("INSERT INTO t (id) VALUES (NULL)")
    assert session.rows("SELECT id FROM t ORDER BY id LIMIT 2") == [(None,), (0,)]
    assert session.rows("SELECT id FROM t ORDER BY id DESC LIMIT 1") == [(49999,)]
