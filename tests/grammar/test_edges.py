"""Conditions whose answer rests on one exact value, which the generator seldom draws. Each row is a
fragment of its own, so an index that judges it wrongly drops it."""

import duckdb
import pytest
from ip_reference import add_ip_functions

import hayfork

HOUR_THAT_COMES_TWICE = "strftime(x, '%Y-%m-%d %H') = '2031-10-26 02'"
BUCKET_WITH_OFFSET = "time_bucket(INTERVAL 1 DAY, x, INTERVAL 1 MONTH) = '2031-03-28'"
CASES = [
    ("TEXT", "'ABc', 'abd', 'x'", "starts_with(lower(x), 'ab')"),
    ("TEXT", "'ABc', 'abd', 'x'", "lower(x) LIKE 'ab%'"),
    ("TEXT", "'ABCD', 'abcd', 'x'", "lower(x) = 'abcd'"),
    ("TEXT", "'xABCDx', 'abcd', 'x'", "x ILIKE '%abcd%'"),
    ("TEXT", "'abcXdef', 'abc_def', 'x'", "x LIKE 'abc_def'"),
    ("TEXT", "'ABCD1', 'abcd2', 'x'", "regexp_matches(x, 'abcd[0-9]', 'i')"),
    ("TEXT", "'def abc', 'abc def', 'x'", "NOT regexp_matches(x, 'abc.*def')"),
    ("TEXT", "'ab', 'ac', 'aa'", "NOT starts_with(x, 'ab')"),
    ("DECIMAL(9,3)", "1.004, 0.996, 2", "x::DECIMAL(9,2) = 1.00"),
    ("DECIMAL(9,3)", "1.4, 0.6, 2", "x::INTEGER = 1"),
    ("DECIMAL(9,3)", "1.5, 2, 3", "x IN (SELECT v FROM (VALUES (1.5::DECIMAL(4,1)), (2.0)) k(v))"),
    ("TIMESTAMP", "'2031-01-01', '2031-01-02'", "x IN (SELECT TIMESTAMP_S '2031-01-01')"),
    ("INTEGER", "4, 5, 6, NULL", "(x > 5) IS NOT TRUE"),
    ("INTEGER", "4, 5, 6, NULL", "(x < 5) IS FALSE"),
    ("INTEGER", "4, 5, 6", "(x = 5 AND n = 1) IS FALSE"),
    ("INTEGER", "4, 5, 6", "x = 4 OR n % 3 = 2"),
    ("INTEGER", "4, 5, 6", "(x = 4 AND n >= 0) OR (x = 6 AND n <= 2)"),
    ("INTEGER", "4, 5, 6", "x < 5 OR n = 2"),
    ("INTEGER", "4, 5, 6", "n % 2 = 0"),
    ("TIMESTAMP", "'2031-02-01', '2031-01-01'", "x + INTERVAL 1 MONTH = '2031-03-01'"),
    ("TIMESTAMP_NS", "'2032-12-31 12:00', '2033-01-01'", "year(x) = 2032"),
    ("TIMESTAMPTZ", "'2031-06-01 22:30:00+00', '2031-06-09'", "x::TIMESTAMP = '2031-06-02 00:30'"),
    # In Berlin, this day has 25 hours.
    ("TIMESTAMPTZ", "'2031-10-26 23:30', '2031-10-27'", "date_trunc('day', x) = '2031-10-26'"),
    ("TEXT", "'ABCD', 'abcd', 'x'", "upper(x) = 'ABCD'"),
    ("TEXT", "'ABc', 'abd', 'x'", "starts_with(upper(x), 'AB')"),
    ("TEXT", "'ABc', 'abd', 'x'", "upper(x) LIKE 'AB%'"),
    ("TEXT", "'ȺB', 'ⱥb', 'x'", "x = 'ȺB'"),
    ("TEXT", "'İx', 'Ix', 'ıx'", "x ILIKE 'ix'"),
    ("TEXT", "'A%b', 'Ab', 'x'", "x ILIKE 'aX%%' ESCAPE 'x'"),
    ("TEXT", "'AB', 'Ab', 'aB'", "x > 'AZ'"),
    ("TEXT", "'Zb', '[', 'zb'", "x LIKE 'Z%'"),
    ("TEXT", "'A', 'B', 'Z', '_'", "x >= 'B' AND x < 'a'"),
    ("TEXT", "'nobody', '10.0.0.1'", "x IN ('nobody', '10.0.0.2')"),
    ("TEXT", "'10.0.0.0', '10.255.255.255', '11.0.0.0'", "ip_in(x, '10.9.9.9/8')"),
    ("TEXT", "'9.255.255.255', '10.0.0.0', '11.0.0.0', 'x'", "NOT ip_in(x, '10.0.0.0/8')"),
    ("TEXT", "'abz', 'ab', 'ac'", "left(x, 2) <= 'ab'"),
    ("TEXT", "'abz', 'ab', 'ac'", "left(x, 2) < 'abc'"),
    ("TEXT", "'abcd', 'x', NULL", "strpos(x, 'bcd') < 2"),
    ("TEXT", "'abcd', 'x', NULL", "coalesce(x, 'abc') LIKE 'ab%'"),
    ("INTEGER", "4, 5, 6, NULL", "CASE WHEN x > 4 THEN false ELSE true END"),
    ("INTEGER", "4, 5, 6, NULL", "nullif(x, 5) IS NULL"),
    ("INTEGER", "4, 5, 5, NULL", "(x, n) > (5, 1)"),
    ("INTEGER", "4, 5, NULL, NULL", "(x, n) <= (NULL, 2)"),
    ("INTEGER", "4, 5, NULL", "(x, n) IN ((NULL, 2), (4, 0))"),
    ("BIGINT", "1999, 2000, -1999", "to_timestamp(x // 1000) = to_timestamp(1)"),
    ("DOUBLE", "1.0000004, 1.5, 2", "to_timestamp(x) = to_timestamp(1)"),
    ("DATE", "'12000-01-01', '2031-01-01', '-infinity'", "strftime(x, '%Y-%m') < '2020-01'"),
    ("DATE", "'2031-02-28', '2031-03-01', '2031-03-02'", "strftime(x, '%Y-%m-%d') > '2031-02-31'"),
    ("TIMESTAMPTZ", "'2031-06-01 00:10', '2031-06-02'", "strftime(x, '%Y%m%d') = '20310601'"),
    ("TIMESTAMPTZ", "'2031-10-26 00:10:00Z', '2031-10-26 01:50:00Z'", HOUR_THAT_COMES_TWICE),
    ("TIMESTAMP", "'2031-03-31 12:00', '2031-05-01'", BUCKET_WITH_OFFSET),
]


@pytest.mark.parametrize(("type", "values", "where"), CASES, ids=[case[2] for case in CASES])
def test_indexes_keep_the_rows_at_an_edge(type, values, where):
    rows = ", ".join(f"({n}, {value})" for n, value in enumerate(values.split(", ")))
    reference = duckdb.connect(config={"autoinstall_known_extensions": False})
    reference.execute("PRAGMA disable_optimizer")
    add_ip_functions(reference)
    with hayfork.connect() as db:
        db.sql("SET fragment_rows = 1")
        db.sql("SET force_indexes = true")
        for run in (db.sql, reference.execute):
            run("SET TimeZone = 'Europe/Berlin'")
            run(f"CREATE TABLE t (n INTEGER, x {type})")
            run(f"INSERT INTO t VALUES {rows}")
        for kind in ["min_max", "hash", *["bloom_ngram_filter"] * (type == "TEXT")]:
            db.sql(f"ALTER TABLE t ADD INDEX USING {kind} ON (x)")
        for field in ["lower(x)", "ip(x)"] * (type == "TEXT"):
            db.sql(f"ALTER TABLE t ADD INDEX USING sorted ON ({field})")
        db.sql("ALTER TABLE t ADD INDEX USING min_max ON (n)")
        query = f"SELECT n FROM t WHERE {where} ORDER BY n"
        expected = reference.execute(query).fetchall()
        assert db.sql(query).fetchall() == expected != []
