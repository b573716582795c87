"""Values on their way in, as parameters, and out, as tuples."""

import contextlib
import datetime as dt
import enum
import types
import uuid
import zoneinfo
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import hayfork
from hayfork._exact import MonthsTimedelta

ID = uuid.UUID("f1234567-89ab-cdef-0123-456789abcdef")
VALUES = [
    ("NULL::INT", None),
    ("true", True),
    ("(-128)::TINYINT", -128),
    ("4294967295::UINTEGER", 2**32 - 1),
    ("(-9223372036854775808)::BIGINT", -(2**63)),
    ("18446744073709551615::UBIGINT", 2**64 - 1),
    ("-(1::HUGEINT << 100)", -(2**100)),
    ("1::UHUGEINT << 100", 2**100),
    ("0.5::FLOAT", 0.5),
    ("'-inf'::DOUBLE", float("-inf")),
    ("-0.050::DECIMAL(9,3)", Decimal("-0.050")),
    ("123456789012345678901234567890.12345678", Decimal("123456789012345678901234567890.12345678")),
    ("'a''é' || chr(0) || '😀'", "a'é\0😀"),
    ("'\\x00\\xFF'::BLOB", b"\0\xff"),
    ("DATE '0001-01-01'", dt.date.min),
    ("TIME '23:59:59.999999'", dt.time.max),
    ("TIMESTAMP '1969-12-31 23:59:59.999999'", dt.datetime(1969, 12, 31, 23, 59, 59, 999999)),
    ("TIMESTAMP_S '9999-12-31 23:59:59'", dt.datetime(9999, 12, 31, 23, 59, 59)),
    ("TIMESTAMP_MS '1900-01-01 00:00:00.001'", dt.datetime(1900, 1, 1, 0, 0, 0, 1000)),
    ("TIMESTAMP_NS '1960-01-01 00:00:00.000001'", dt.datetime(1960, 1, 1, 0, 0, 0, 1)),
    ("TIMESTAMPTZ '2024-03-10 09:30:00+02'", dt.datetime(2024, 3, 10, 7, 30, tzinfo=dt.UTC)),
    ("INTERVAL '2 days -1 microsecond'", dt.timedelta(days=2, microseconds=-1)),
    (f"UUID '{ID}'", ID),
    ("[[1], [], NULL, [NULL, 2]]", [[1], [], None, [None, 2]]),
    ("{'a': DATE '2020-02-29', 'b': ['x']}", {"a": dt.date(2020, 2, 29), "b": ["x"]}),
]
ONLY_OUT = [
    ("DATE 'infinity'", dt.date.max),
    ("TIMESTAMP '-infinity'", dt.datetime.min),
    ("INTERVAL 2 MONTH", MonthsTimedelta(days=60)),
    ("TIMETZ '01:02:03-05:30'", dt.time(1, 2, 3, tzinfo=dt.timezone(-dt.timedelta(hours=5.5)))),
    ("'{\"a\": 1}'::JSON", '{"a": 1}'),
    ("[1, 2]::INT[2]", [1, 2]),
    ("MAP {'k': 1.5, 'l': NULL}", {"k": Decimal("1.5"), "l": None}),
    ("MAP {[1]: 2}", [([1], 2)]),
    ("union_value(b := 'x')::UNION(a INT, b VARCHAR)", "x"),
]


@pytest.mark.parametrize(("sql", "value"), VALUES + ONLY_OUT, ids=lambda each: str(each)[:30])
def test_a_value_comes_out_the_same_by_both_lanes(db, sql, value):
    db.sql(f"CREATE TABLE t AS FROM (VALUES (1, NULL), (2, {sql}), (3, NULL)) v(id, x)")
    db.sql("CREATE INDEX i ON t (id)")
    for lane, where in (("lookup", "id IN (2, 3)"), ("sql", "id * id > 1")):
        result = db.sql(f"SELECT x FROM t WHERE {where}")
        assert repr(result.fetchall()) == repr([(value,), (None,)])
        assert result.stats["lane"] == lane


@pytest.mark.parametrize(("sql", "value"), VALUES, ids=lambda each: str(each)[:30])
def test_a_parameter_equals_its_literal(db, sql, value):
    assert db.sql(f"SELECT ({sql}) IS NOT DISTINCT FROM ?", [value]).fetchall() == [(True,)]


class Colour(enum.Enum):
    RED = "red"


@pytest.mark.parametrize(
    ("value", "sql"),
    [
        (np.int8(-3), "-3"),
        (np.uint64(2**64 - 1), "18446744073709551615"),
        (np.float32(0.25), "0.25"),
        (np.True_, "true"),
        (np.str_("x"), "'x'"),
        (np.array(4), "4"),
        (np.datetime64("2020-01-02"), "DATE '2020-01-02'"),
        (np.timedelta64(3, "s"), "INTERVAL 3 SECOND"),
        (np.array([1, 2]), "[1, 2]"),
        ((1, 2), "[1, 2]"),
        (range(2), "[0, 1]"),
        ([], "[]"),
        (pd.Series(["a"]), "['a']"),
        (pa.array([1.5]), "[1.5]"),
        (pa.scalar(7, pa.int16()), "7"),
        (pd.Timestamp("2020-01-01 00:00:00.000000001"), "'2020-01-01 00:00:00.000000001'"),
        (pd.NA, "NULL"),
        (pd.NaT, "NULL"),
        (Decimal("NaN"), "'NaN'::DOUBLE"),
        (Decimal("1E+3"), "1000"),
        (memoryview(b"a"), "'a'::BLOB"),
        (Path("a/b"), "'a/b'"),
        (Colour.RED, "'red'"),
    ],
    ids=lambda each: "memoryview" if isinstance(each, memoryview) else str(each)[:30],
)
def test_other_libraries_parameters(db, value, sql):
    assert db.sql(f"SELECT ? IS NOT DISTINCT FROM {sql}", [value]).fetchall() == [(True,)]


@pytest.mark.parametrize("value", [object(), 10**38, "\ud800", [1, "a"], 1j])
def test_a_parameter_that_sql_cannot_hold(db, value):
    with pytest.raises(hayfork.DataError):
        db.sql("SELECT ?", [value])


@pytest.mark.parametrize(
    "sql", ["DATE '20000-01-01'", "[TIMESTAMP '0001-01-01 (BC)']", "TIME '24:00'"]
)
def test_a_value_that_python_cannot_hold(db, sql):
    result = db.sql(f"SELECT 1, {sql} AS far FROM range(100)")
    with pytest.raises(hayfork.DataError, match='column "far"'):
        result.fetchall()
    assert result.to_arrow().num_rows == 100


def test_timestamps_come_in_the_time_zone(db):
    db.sql("SET TimeZone = 'America/New_York'")
    ((moment,),) = db.sql("SELECT TIMESTAMPTZ '2024-11-03 06:30:00+00'")
    assert (moment.tzinfo, moment.hour, moment.fold) == (
        zoneinfo.ZoneInfo("America/New_York"),
        1,
        1,
    )


def test_parameters_by_place_and_by_name(db, orders):
    assert db.sql("SELECT $2, $1, $2", (1, "b")).fetchall() == [("b", 1, "b")]
    given = {"B": 2, "a": 1, "unused": object()}
    for mapping in (given, types.MappingProxyType(given)):
        assert db.sql("SELECT $b, '$c', $a, $b -- $d", mapping).fetchall() == [(2, "$c", 1, 2)]
    result = db.sql("SELECT id FROM orders WHERE email = $email", {"email": "u5@example.com"})
    assert (result.fetchall(), result.stats["lane"]) == ([(15,)], "lookup")
    assert db.sql("FROM orders WHERE email = ?", ["' OR true --"]).fetchall() == []


@pytest.mark.parametrize(
    ("sql", "parameters", "message"),
    [
        ("SELECT ?", "a", r"write \[value\]"),
        ("SELECT ?", 5, r"write \[value\]"),
        ("SELECT ?, ?", {1, 2}, "not as set"),
        ("SELECT ?", None, "1 parameters, but 0"),
        ("SELECT ?", [1, 2], "1 parameters, but 2"),
        ("SELECT ?", {"a": 1}, "give a list"),
        ("SELECT $a", {"b": 1}, r"parameter \$a"),
        (b"SELECT 1", None, "not a bytes"),
        ("SELECT '\ud800'", None, "surrogate"),
    ],
    ids=range(9),
)
def test_a_wrong_call(db, sql, parameters, message):
    with pytest.raises(hayfork.ProgrammingError, match=message):
        db.sql(sql, parameters)


LITERALS = [
    *(
        "0",
        "-1",
        "127",
        "128",
        "-129",
        "4294967296",
        "9223372036854775808",
        "1.5",
        "-0.0",
        "99.995",
    ),
    *("''", "'nan'", "'7'", "'it''s'", "'2026-03-01'", "'2026-03-01 08:00:00.5'", "'infinity'"),
    *("true", "NULL", "DATE '2026-03-01'", "TIMESTAMP '2026-03-01 08:00:00'"),
]
PARAMETERS = [None, 0, -1, 300, 2**63, 0.1, -0.0, float("nan"), "x", "2026-03-01", b"\x00", True]


@pytest.mark.parametrize(
    "column",
    [
        "BOOLEAN",
        "TINYINT",
        "UINTEGER",
        "BIGINT",
        "UBIGINT",
        "FLOAT",
        "DOUBLE",
        "DECIMAL(4,2)",
        "TEXT",
        "BLOB",
        "DATE",
        "TIMESTAMP",
        "TIMESTAMP_S",
        "TIMESTAMPTZ",
    ],
)
def test_the_short_way_for_values_stores_what_duckdb_would(column):
    def outcomes(lane):
        with hayfork.connect() as db:
            db.sql(f"SET lookup_lane = {lane}")
            db.sql(f"CREATE TABLE t (i INT, x {column})")
            cells = [(text, []) for text in LITERALS] + [("?", [value]) for value in PARAMETERS]
            for i, (cell, parameters) in enumerate(cells):
                with contextlib.suppress(hayfork.Error):
                    db.sql(f"INSERT INTO t VALUES ({i}, {cell})", parameters)
            return db.sql("SELECT i, x::TEXT FROM t").fetchall()

    assert outcomes("true") == outcomes("false") != []
