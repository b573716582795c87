"""The queries that the embedded DuckDB gets wrong without src/duckdb/repairs/."""

import datetime
import stat

import duckdb
import pandas as pd
import pytest

import hayfork

TABLES = [
    "CREATE TABLE t AS SELECT i, i % 5 AS k, (i * 10)::INT AS tens FROM range(30) r(i)",
    "CREATE TABLE u AS SELECT i % 4 AS k, i AS v FROM range(8) r(i)",
    "CREATE TABLE tagged AS FROM (VALUES (['']), (['a']), (['b']), ([]), (NULL)) v(tags)",
    "CREATE TABLE floats AS SELECT unnest([1.0, 2.0, -100.0])::DOUBLE AS f",
    "CREATE TABLE sparse AS SELECT unnest([1, NULL, 3]) AS c",
    "CREATE TABLE days AS SELECT DATE '2031-10-26' AS day",
    """CREATE TABLE night AS
       SELECT unnest(['2031-10-26 00:10:00+00', '2031-10-26 01:10:00+00'])::TIMESTAMPTZ AS ts""",
]


@pytest.fixture
def tables(db):
    for statement in TABLES:
        db.sql(statement)
    return db


@pytest.mark.parametrize(
    ("rows", "count"),
    [
        ("tagged WHERE '' IN tags", 1),
        ("tagged WHERE contains(tags::BLOB[], ''::BLOB)", 1),
        ("t WHERE '' IN MAP {i::TEXT: 1}", 0),
        ("t WHERE (NULL::INT IN []) IS FALSE", 30),
        ("sparse WHERE c NOT IN []", 3),
        ("sparse WHERE NOT list_contains([], c)", 3),
        ("tagged WHERE NULL::TEXT NOT IN tags", 1),
        ("sparse WHERE NOT map_contains(MAP {}::MAP(INT, INT), c)", 3),
        ("t WHERE (k, i) > (1, 6) AND (k, i) < (2, 7)", 5),
        ("t WHERE [k, i] BETWEEN [1, 6] AND [2, 7]", 7),
        ("floats WHERE -f <= 'nan'::DOUBLE", 3),
        ("floats WHERE -f > 'nan'::DOUBLE", 0),
        ("t WHERE (TRY_CAST(tens AS TINYINT) IN (10::TINYINT, 20::TINYINT)) IS NULL", 17),
        ("days WHERE date_trunc('hour', day) = '2031-10-26'", 1),
        ("days WHERE date_trunc('hour', day) <= '2031-10-26'", 1),
        ("night WHERE date_trunc('hour', ts) = '2031-10-26 02:00:00'", 2),
        ("(SELECT DISTINCT i FROM (SELECT i FROM t LEFT JOIN u USING (k) ORDER BY i LIMIT 6))", 3),
        ("t WHERE 'é' || i GLOB '?[0-9]'", 10),
        ("t WHERE chr(224 + i::INT) GLOB '[a-å]'", 6),
    ],
)
def test_counts_are_those_of_duckdb_without_its_optimizer(tables, rows, count):
    reference = duckdb.connect()
    reference.execute(";".join(["PRAGMA disable_optimizer", *TABLES]))
    for engine in (reference, tables):
        engine.sql("SET TimeZone = 'Europe/Berlin'")
        assert engine.sql(f"SELECT count(*) FROM {rows}").fetchall() == [(count,)]


def test_a_delete_by_the_empty_string_takes_only_its_row(tables):
    assert tables.sql("DELETE FROM tagged WHERE '' IN tags").rows_changed == 1
    assert tables.sql("DELETE FROM tagged WHERE ? IN tags", [""]).rows_changed == 0


def test_nothing_is_in_an_empty_list_parameter(tables):
    found = tables.sql("SELECT c FROM sparse WHERE c NOT IN ? ORDER BY c", [[]])
    assert found.fetchall() == [(1,), (3,), (None,)]
    assert tables.sql("SELECT 'a' IN ?, DATE '2031-01-01' IN ?", [[], [None]]).fetchall() == [
        (False, False)
    ]


def test_arithmetic_on_a_large_unsigned_number(db):
    db.sql(f"CREATE TABLE big AS FROM (VALUES (1::UBIGINT), ({2**63 + 5}::UBIGINT)) v(u)")
    found = db.sql(f"SELECT u FROM big WHERE u + 1 >= {2**63}::UBIGINT + 1")
    assert found.fetchall() == [(2**63 + 5,)]


@pytest.mark.parametrize(
    "sample",
    [
        "(SELECT DISTINCT k FROM big) WHERE k < 1000 AND random() < 0.5",
        "(SELECT k FROM big GROUP BY k HAVING k < 1000 AND random() < 0.5 + k / 1e9)",
    ],
)
def test_a_random_filter_is_drawn_once_for_each_group(db, sample):
    db.register("big", {"k": [i // 50 for i in range(100_000)]}, indexes={"k": "min_max"})
    result = db.sql(f"SELECT count(*) FROM {sample}")
    # Drawn for each row, it would keep all 1,000. The bounds are 12 standard deviations wide.
    assert 300 < result.fetchone()[0] < 700
    assert result.stats["scans"][0]["indexes"] == ["k_min_max"]


def test_a_scalar_subquery_with_grouping_sets_must_give_one_row(tables):
    inner = "SELECT sum(v) FROM u WHERE u.k = t.k GROUP BY GROUPING SETS ((), ())"
    with pytest.raises(hayfork.Error, match="More than one row"):
        tables.sql(f"SELECT count(*) FROM (SELECT ({inner}) FROM t)")


@pytest.fixture
def events(db):
    """An event every ten hours, as pandas writes it, beside the same events in microseconds."""
    start = pd.Timestamp("2030-12-01 23:59:59.999999789", tz="UTC")
    times = pd.date_range(start, periods=1000, freq="10h")
    for name, column in [("nanos", times), ("micros", times.floor("us").as_unit("us"))]:
        frame = pd.DataFrame({"n": range(1000), "ts": column})
        db.register(name, frame, indexes={"ts": "min_max"}, fragment_rows=10)
    return db


@pytest.mark.parametrize("zone", ["UTC", "Europe/Berlin"])
@pytest.mark.parametrize(
    "where",
    [
        "ts > now() - to_seconds(epoch(now()) - 1.955e9)",
        "ts > $1",
        "ts BETWEEN DATE '2031-03-02' AND TIMESTAMP '2031-03-09 00:30'",
        "ts::TIMESTAMP_MS < '2031-01-05 06:30'",
        "date_trunc('day', ts) = '2031-10-26'",
        "date_trunc('month', ts) IN ('2031-02-01', '2031-10-01')",
        "year(ts) = 2030",
        "epoch(ts) < 1924992000",
        "epoch_ms(ts) >= 1956528000000",
        "time_bucket(INTERVAL 1 DAY, ts) = '2031-06-02 00:00:00+00'",
        "ts + INTERVAL 1 MONTH < '2031-02-01'",
        "ts - INTERVAL 90 MINUTE > $1",
    ],
)
def test_zoned_nanoseconds_answer_through_min_max(events, zone, where):
    events.sql(f"SET TimeZone = '{zone}'")
    parameters = [datetime.datetime(2031, 12, 24, tzinfo=datetime.UTC)] * ("$1" in where)
    result = events.sql(f"SELECT n FROM nanos WHERE {where} ORDER BY n", parameters)
    events.sql("SET use_indexes = false")
    expected = events.sql(f"SELECT n FROM micros WHERE {where} ORDER BY n", parameters).fetchall()
    assert result.fetchall() == expected != []
    (scan,) = result.stats["scans"]
    assert scan["indexes"] == ["ts_min_max"]
    assert scan["rows_read"] <= len(expected) + 40


@pytest.mark.parametrize("column", ["ts", "ts::TIMESTAMP_NS"])
@pytest.mark.parametrize(
    ("test", "count"),
    [
        ("{}::TIMESTAMPTZ_NS < TIMESTAMPTZ '9999-12-31'", 1000),
        ("{} < DATE '9999-12-31'", 1000),
        ("{} <= '9999-12-31'", 1000),
        ("{} = TIMESTAMP '9999-12-31'", 0),
        ("DATE '0001-01-01' >= {}", 0),
        ("{} BETWEEN TIMESTAMP '2030-12-02' AND DATE '9999-12-31'", 999),
        ("CASE WHEN {} > DATE '0001-01-01' THEN n < 10 END", 10),
    ],
)
def test_nanoseconds_compare_with_times_beyond_their_range(events, column, test, count):
    query = f"SELECT count(*) FROM nanos WHERE {test.format(column)}"
    assert events.sql(query).fetchone() == (count,)


def test_zoned_nanoseconds_keep_their_digits(events):
    query = """SELECT (ts + INTERVAL 1 DAY)::TEXT, (ts - INTERVAL 61 YEAR)::TEXT,
                      date_trunc('day', ts)::TEXT, ts > TIMESTAMPTZ '2030-12-01 23:59:59.999999',
                      coalesce(ts, now())::TEXT
               FROM nanos WHERE n = 0"""
    assert events.sql(query).fetchone() == (
        "2030-12-02 23:59:59.999999789+00",
        "1969-12-01 23:59:59.999999789+00",
        "2030-12-01 00:00:00+00",
        True,
        "2030-12-01 23:59:59.999999789+00",
    )
    with pytest.raises(hayfork.Error, match="range of TIMESTAMPTZ_NS"):
        events.sql("SELECT ts + INTERVAL 300 YEAR FROM nanos")


@pytest.mark.parametrize(
    ("nanos", "seconds"),
    [
        ("2020-01-01 00:00:01.499999999", "2020-01-01 00:00:01"),
        ("2020-01-01 00:00:01.5", "2020-01-01 00:00:02"),
        ("1960-01-01 00:00:01.5", "1960-01-01 00:00:01"),
        ("infinity", "infinity"),
    ],
)
def test_zoned_nanoseconds_cast_to_seconds(db, nanos, seconds):
    cast = f"TRY_CAST('{nanos}'::TIMESTAMPTZ_NS AS TIMESTAMP_S)::TEXT"
    assert db.sql(f"SELECT {cast}").fetchall() == [(seconds,)]


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("(t + INTERVAL 1 DAY)::TEXT", "2025-01-01 23:59:59.999999789"),
        ("INTERVAL 0 DAY + t = t", True),
        ("(t - INTERVAL 60 YEAR)::TEXT", "1964-12-31 23:59:59.999999789"),
        ("[year(t), day(t), epoch_us(t) % 10]", [2024, 31, 9]),
        ("date_trunc('day', t)::TEXT", "2024-12-31 00:00:00"),
        # Coarser types keep their range.
        ("(TIMESTAMP_MS '9999-01-01' + INTERVAL 1 DAY)::TEXT", "9999-01-02 00:00:00"),
        ("year(TIMESTAMP_S '9999-01-01')", 9999),
        ("date_sub('year', t, TIMESTAMP '9999-01-01')", 7974),
    ],
)
def test_nanoseconds_without_a_zone_are_not_rounded(db, expression, value):
    last = "(SELECT TIMESTAMP_NS '2024-12-31 23:59:59.999999789' AS t)"
    assert db.sql(f"SELECT {expression} FROM {last}").fetchone() == (value,)


def test_statements_go_on_after_an_internal_error(tables):
    with tables.sql("FROM range(100_000)", stream=True) as running:
        with pytest.raises(hayfork.Error, match="INTERNAL"):
            tables.sql("""SELECT "="(1, 'a'::BLOB)""")
        assert tables.sql("SELECT sum(i) FROM t").fetchall() == [(435,)]
        assert len(running.fetchall()) == 100_000


@pytest.mark.parametrize(
    ("query", "message"),
    [
        # Multiplied by 1,000, this wraps around 125 times, and so looks like whole microseconds.
        ("SELECT to_microseconds((1::BIGINT << 61) + 5)", "over 2,562,047 hours"),
        ("SELECT [{a: to_hours(i * 100_000)}] FROM range(30) r(i)", "over 2,562,047 hours"),
        ("SELECT union_value(a := NULL::INT)", "NULL member"),
        (
            "CREATE TABLE c AS SELECT 'a' COLLATE NOCASE AS x",
            'column "x" cannot keep its collation',
        ),
    ],
)
def test_a_value_that_arrow_would_change_is_an_error(db, query, message):
    with pytest.raises(hayfork.Error, match=message):
        db.sql(query)


def test_only_the_values_of_the_result_must_fit_arrow(db):
    spans = "SELECT i, [to_hours(i * 100_000)] AS span FROM range(30) r(i)"
    found = db.sql(f"SELECT span FROM ({spans}) WHERE i = 1").fetchall()
    assert found == [([datetime.timedelta(hours=100_000)],)]


def test_only_the_user_can_read_spill_files(db, tmp_path):
    db.sql(f"SET temp_directory = '{tmp_path}'")
    db.sql("SET threads = 1")
    db.sql("SET memory_limit = '32MB'")
    with db.sql("SELECT md5(i::TEXT) FROM range(1_000_000) r(i) ORDER BY 1", stream=True):
        modes = {stat.S_IMODE(file.stat().st_mode) for file in tmp_path.iterdir()}
    assert modes == {0o600}
