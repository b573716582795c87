"""Parquet's rarer types and values are read exactly, or refused with the file and the column."""

import datetime as dt
import os
from decimal import Decimal
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from footers import DECIMAL, ENUM, annotate, edit_footer

ROOT = Path(__file__).resolve().parents[2]
PUBLIC = Path(os.environ.get("PARQUET_TESTING", ROOT.parent / "shared/parquet-testing"))
SPARK = "org.apache.spark."


def write(hayfork, columns, metadata=None, **options):
    path = hayfork.folder / "t.parquet"
    with pq.ParquetWriter(path, pa.table(columns).schema, store_schema=False, **options) as writer:
        writer.write_table(pa.table(columns))
        writer.add_key_value_metadata(metadata or {})
    return path


def answers(hayfork, sql):
    """The rows of a query over `t`, which must be the same in place and through a pod."""
    in_place = hayfork.rows(f"WITH t AS (FROM 't.parquet') {sql}")
    assert hayfork.rows(hayfork.pod("t.parquet"), sql) == in_place
    return in_place


def duckdbs(path, sql):
    return duckdb.sql(f"WITH t AS (FROM '{path}') {sql}").fetchall()


def write_wide(hayfork, texts, precision, scale, width):
    """Writes a column `v` and a list `l` of decimals, in `width` bytes each, or as few as fit."""

    def stored(text):
        sign, digits, exponent = Decimal(text).as_tuple()
        number = int("".join(map(str, digits))) * 10 ** (scale + exponent) * (-1) ** sign
        return number.to_bytes(width or number.bit_length() // 8 + 1, "big", signed=True)

    kind = pa.binary(width or -1)
    values = [text and stored(text) for text in texts]
    lists = pa.array([[value] for value in values], pa.list_(kind))
    path = write(hayfork, {"id": range(len(texts)), "v": pa.array(values, kind), "l": lists})
    for leaf in ("v", "element"):
        annotate(path, leaf, DECIMAL, (precision, scale))


WIDE = [(76, 38, 32), (77, 38, 32), (77, 38, None), (100, 20, 42), (50, 1, 21)]


@pytest.mark.parametrize(("precision", "scale", "width"), WIDE)
def test_wide_decimals_are_numbers(hayfork, precision, scale, width):
    write_wide(hayfork, ["9.5", "10.5", None, "100.5", "-2"], precision, scale, width)
    sql = (
        "SELECT max(v)::DOUBLE, min(l[1])::DOUBLE, sum(v)::DOUBLE, count(*) FILTER (v > 10) FROM t"
    )
    assert answers(hayfork, sql) == [(100.5, -2, 118.5, 2)]
    hayfork.index("add", "t.parquet", "--hash=v", "--min-max=v")
    session = hayfork.session()
    session.ask("SET force_indexes = true")
    answer = session.ask("SELECT v::DOUBLE FROM 't.parquet' WHERE v = 10.5")
    assert (answer.rows, answer.rows_read) == ([(10.5,)], 1)


def test_a_wide_decimal_keeps_every_digit_that_fits(hayfork):
    texts = [f"{sign}{'9' * 20}.{'9' * 18}" for sign in ("", "-")]
    write(hayfork, {"v": pa.array(map(Decimal, texts), pa.decimal256(76, 38))})
    assert answers(hayfork, "SELECT v::TEXT FROM t") == [(text,) for text in texts]


@pytest.mark.parametrize("precision", [76, 77])
@pytest.mark.parametrize("text", ["1E20", "-1E20", "1E-19", "5.7E38"])
def test_a_wide_decimal_that_does_not_fit_is_an_error(hayfork, precision, text):
    write_wide(hayfork, ["1", text], precision, 38, 32)
    for column in ("v", "l"):
        error = hayfork.error(f"SELECT {column} FROM 't.parquet'")
        assert all(part in error for part in ("t.parquet", f'"{column}"', "DECIMAL(38,18)"))
    assert hayfork.rows("SELECT id FROM 't.parquet'") == [(0,), (1,)]


@pytest.mark.parametrize(
    ("metadata", "legacy_dates", "legacy_int96"),
    [
        ({}, False, False),
        ({"version": "3.5.1"}, False, False),
        ({"version": "10.0.0"}, False, False),
        ({"version": "3.5.1", "legacyDateTime": ""}, True, False),
        ({"version": "3.5.1", "legacyINT96": ""}, False, True),
        ({"legacyDateTime": "", "legacyINT96": "", "timeZone": "UTC"}, True, True),
        ({"version": "3.0.3"}, False, True),
        ({"version": "2.4.8"}, True, True),
    ],
)
@pytest.mark.parametrize("unit", ["ms", "us", "int96"])
def test_sparks_legacy_calendar(hayfork, metadata, legacy_dates, legacy_int96, unit):
    days = [-719164, None, 0]
    seconds = pa.array([day and day * 86400 + 3600 for day in days], pa.timestamp("s", "UTC"))
    columns = {
        "day": pa.array(days, pa.date32()),
        "days": pa.array([[day] for day in days], pa.list_(pa.date32())),
        "moment": seconds.cast(pa.timestamp("ms" if unit == "ms" else "us", "UTC")),
    }
    notes = {SPARK + key: value for key, value in metadata.items()}
    write(hayfork, columns, notes, use_deprecated_int96_timestamps=unit == "int96")
    first = {True: "0001-01-01", False: "0001-12-30 (BC)"}
    moment = first[legacy_int96 if unit == "int96" else legacy_dates] + " 01:00:00"
    assert answers(hayfork, "SELECT day::TEXT, days[1]::TEXT, moment::TIMESTAMP::TEXT FROM t") == [
        (first[legacy_dates], first[legacy_dates], moment),
        (None, None, None),
        ("1970-01-01", "1970-01-01", "1970-01-01 00:00:00"),
    ]


@pytest.mark.parametrize(
    ("writer", "day"), [("1.8.3", "0001-01-01"), ("1.13.1", "0001-12-30 (BC)")]
)
def test_a_spark_too_old_to_record_its_version(hayfork, writer, day):
    notes = {SPARK + "sql.parquet.row.metadata": "{}"}
    path = write(hayfork, {"day": pa.array([-719164], pa.date32())}, notes)
    names = (pq.read_metadata(path).created_by, f"parquet-mr version {writer}")
    edit_footer(path, *(bytes([len(name)]) + name.encode() for name in names))
    assert hayfork.rows("SELECT day::TEXT FROM 't.parquet'") == [(day,)]


def test_an_unknown_zone_matters_only_before_1900(hayfork):
    notes = {SPARK + "legacyDateTime": "", SPARK + "timeZone": "No/Where"}
    old, new = (pa.array([dt.datetime(year, 1, 1, tzinfo=dt.UTC)]) for year in (1800, 2000))
    write(hayfork, {"old": old, "new": new}, notes)
    assert hayfork.rows("SELECT year(new) FROM 't.parquet'") == [(2000,)]
    assert "No/Where" in hayfork.error("SELECT old FROM 't.parquet'")


def test_enum_is_text(hayfork):
    path = write(hayfork, {"v": [b"red", None, "grün".encode()], "l": [[b"a"], [], None]})
    for leaf in ("v", "element"):
        annotate(path, leaf, ENUM)
    sql = "SELECT typeof(v), upper(v), typeof(l), l FROM t"
    assert answers(hayfork, sql) == duckdbs(path, sql)


def test_interval_is_an_interval(hayfork):
    path = hayfork.folder / "t.parquet"
    spans = "VALUES (INTERVAL '14 months 2 days 3.004 seconds'), (NULL), (INTERVAL 1000 HOUR)"
    duckdb.sql(f"COPY (SELECT v, {{'l': [v]}} AS s FROM ({spans}) r(v)) TO '{path}'")
    sql = "SELECT typeof(v), v::TEXT, s::TEXT, v > INTERVAL 1 YEAR FROM t"
    assert answers(hayfork, sql) == duckdbs(path, sql)


def test_optional_map_keys(hayfork):
    source = PUBLIC / "incorrect_map_schema.parquet"
    if not source.exists():
        pytest.skip("parquet-testing is absent")
    path = hayfork.write("t.parquet", source.read_bytes())
    sql = "SELECT typeof(my_map), my_map::TEXT, my_map['name'] FROM t"
    assert answers(hayfork, sql) == duckdbs(path, sql)


@pytest.mark.parametrize("key", ["b", None])
def test_an_optional_map_key_must_not_be_null(hayfork, key):
    # This list of structs has the levels of a map with optional keys, and is declared as one.
    entry = pa.struct([("key", pa.string()), ("value", pa.int64())])
    lists = pa.list_(pa.field("element", entry, nullable=False))
    path = write(hayfork, {"m": pa.array([[("a", 1), (key, 2)], None, []], lists)})
    edit_footer(path, b"\x15\x06\x4c\x3c\x00\x00", b"\x15\x02")
    edit_footer(path, b"list\x15\x02\x00\x35\x00\x18\x07element", b"list")
    edit_footer(path, b"\x19\x6c\x35\x00\x18\x06schema", b"\x19\x5c\x35\x00\x18\x06schema")
    if key is None:
        assert "NULL key" in hayfork.error("FROM 't.parquet'")
    else:
        assert answers(hayfork, "SELECT m::TEXT FROM t") == [("{a=1, b=2}",), (None,), ("{}",)]


def test_a_repeated_map_key(hayfork):
    kind = pa.map_(pa.string(), pa.int32())
    maps = [[("a", 1), ("b", 5), ("a", 2)], None, [], [("a", 2)]] * 1500
    nested = [{"n": i, "maps": [each, each]} if i % 7 else None for i, each in enumerate(maps)]
    outer = pa.struct([("n", pa.int64()), ("maps", pa.list_(kind))])
    path = write(hayfork, {"m": pa.array(maps, kind), "s": pa.array(nested, outer)})
    sql = "SELECT m::TEXT, m['a'], cardinality(m), s::TEXT FROM t"
    assert answers(hayfork, sql) == duckdbs(path, sql)
    hayfork.index("add", "t.parquet", "--hash=m['a']")
    counts = "SET force_indexes = true; SELECT count(*) FROM 't.parquet' WHERE m['a'] = 2"
    assert hayfork.rows(counts) == [(1500,)]
    copied = "CREATE TABLE c AS FROM 't.parquet'; SELECT m::TEXT FROM c LIMIT 1"
    assert hayfork.rows(copied) == [("{a=1, b=5, a=2}",)]


def test_members_that_differ_in_case(hayfork):
    path = write(hayfork, {"s": [{"k": 1, "K": 2, "k_1": 3}], "l": [[{"a": 4, "A": 5}]]})
    sql = "SELECT typeof(s), s::TEXT, s.K, s.K_1, l::TEXT FROM t"
    assert answers(hayfork, sql) == duckdbs(path, sql)


def viewed(number, kind):
    return pa.array([number], pa.int32() if kind.bit_width == 32 else pa.int64()).view(kind)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (viewed(-3 * 3600 * 10**6, pa.time64("us")), "outside the day"),
        (viewed(86_400_001, pa.time32("ms")), "outside the day"),
        (viewed(-1, pa.time64("ns")), "outside the day"),
        (viewed(-(2**63), pa.timestamp("us")), "NaT"),
        (viewed(-(2**63), pa.timestamp("ns")), "NaT"),
        (viewed(2**62, pa.timestamp("ms")), "wrong unit"),
        (viewed(-(2**31), pa.date32()), "range of DATE"),
        (pa.array([10**11], pa.decimal128(12, 0)).view(pa.decimal128(11, 0)), "more digits"),
        (pa.array([1500], pa.duration("ns")), "fraction of a microsecond"),
    ],
    ids=lambda each: str(each.type) if isinstance(each, pa.Array) else "",
)
def test_a_value_outside_its_type_names_the_file_and_the_column(hayfork, values, cause):
    columns = {"id": [1], "wait": values, "waits": pa.ListArray.from_arrays([0, 1], values)}
    pq.write_table(pa.table(columns), hayfork.folder / "t.parquet")
    for column in ("wait", "waits"):
        error = hayfork.error(f"SELECT {column}::TEXT FROM 't.parquet'")
        assert all(part in error for part in ("t.parquet", f'"{column}"', cause)), error
    assert hayfork.rows("SELECT id FROM 't.parquet'") == [(1,)]
    assert cause in hayfork.error(hayfork.pod("t.parquet"), "FROM t")


def test_the_edges_of_types_are_valid(hayfork):
    path = hayfork.folder / "t.parquet"
    edges = (
        "TIME '24:00:00' a, DATE '-infinity' b, TIMESTAMP '-infinity' c, TIMESTAMP 'infinity' d, "
        "TIMESTAMP '290309-12-22 (BC)' e, TIMESTAMP_NS '-infinity' f, -99.9 g"
    )
    duckdb.sql(f"COPY (SELECT {edges}) TO '{path}'")
    sql = "SELECT COLUMNS(*)::TEXT FROM t"
    assert answers(hayfork, sql) == duckdbs(path, sql)
