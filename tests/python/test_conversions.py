"""Values that pyarrow or pandas would change in silence arrive whole, or are refused."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import hayfork

BIG = 2**53 + 1
FAR = pd.Timestamp(np.datetime64("20000-01-02", "s"))
MIXED = [dt.date(2020, 1, 1), dt.datetime(2020, 1, 1, 3)]


def described(db, sql, parameters=None):
    return db.sql(f"SELECT typeof(x), x::VARCHAR FROM (SELECT {sql} AS x)", parameters).fetchall()


@pytest.mark.parametrize(
    ("value", "sql"),
    [
        (Decimal("9" * 38), f"{'9' * 38}::DECIMAL(38,0)"),
        (Decimal("0.050"), "0.05::DECIMAL(3,3)"),
        (Decimal(0), "0::DECIMAL(1,0)"),
        (dt.timedelta(days=2, hours=1), "INTERVAL '2 days 1 hour'"),
        (dt.timedelta(hours=-1), "INTERVAL '-1 day 23 hours'"),
        (dt.timedelta(days=999_999_999), "INTERVAL 999999999 DAY"),
        (pd.Timedelta(days=2), "INTERVAL 2 DAY"),
        (np.timedelta64(49, "h"), "INTERVAL '2 days 1 hour'"),
        (np.array([2], "m8[D]"), "[INTERVAL 2 DAY]"),
        (FAR, "TIMESTAMP '20000-01-02'"),
        (FAR.tz_localize("UTC"), "TIMESTAMPTZ '20000-01-02 00:00:00+00'"),
        (pd.Timestamp("2020-01-01", tz="Asia/Tokyo"), "TIMESTAMPTZ '2020-01-01 00:00:00+09'"),
        (np.longdouble(1.5), "1.5::DOUBLE"),
        (np.array(["a\0b"]), "['a' || chr(0) || 'b']"),
        (np.array([b"a\0b"]), r"['a\x00b'::BLOB]"),
        (np.ma.array([1, 2], mask=[0, 1]), "[1::BIGINT, NULL]"),
    ],
    ids=lambda each: ascii(each)[:30] if isinstance(each, str) else "",
)
def test_a_parameter_alone_and_nested(db, value, sql):
    assert described(db, "?", [value]) == described(db, sql)
    assert described(db, "?", [[None, value]]) == described(db, f"[NULL, {sql}]")
    assert described(db, "?", [{"a": [value]}]) == described(db, f"{{'a': [{sql}]}}")


def test_a_long_decimal_is_not_rounded_to_a_key(db, orders):
    for number in (Decimal.from_float(3.4), pa.scalar(Decimal.from_float(3.4))):
        with pytest.raises(hayfork.DataError, match="38 digits"):
            db.sql("FROM orders WHERE id = ?", [number])


@pytest.mark.parametrize("missing", [np.ma.masked, np.ma.array(1, mask=True), pd.NA, pd.NaT])
def test_a_missing_value_is_null(db, orders, missing):
    assert db.sql("SELECT ?, ?", [missing, [missing, 1]]).fetchall() == [(None, [None, 1])]
    assert orders.lookup([missing, 3], absent="null")["id"].to_pylist() == [None, 3]


@pytest.mark.parametrize(
    "value",
    [
        np.clongdouble(1),
        Decimal("1E+400"),
        Decimal("1E-400"),
        [MIXED],
        {1: 2},
        dt.time(1, tzinfo=dt.UTC),
        [dt.time(1, tzinfo=dt.UTC)],
        [dt.date.min, 5],
        [dt.timedelta(1), 5],
    ],
)
def test_a_parameter_that_would_change(db, value):
    with pytest.raises(hayfork.DataError):
        db.sql("SELECT ?", [value])


@pytest.mark.parametrize("holder", [list, lambda values: pd.Series(values, dtype=object)])
@pytest.mark.parametrize("container", [dict, lambda data: pd.DataFrame(data, dtype=object)])
def test_registered_objects(db, holder, container):
    db.register("t", container({"n": holder([2**64, None]), "far": holder([FAR, None])}))
    rows = db.sql("SELECT n, year(far) FROM t").fetchall()
    assert rows == [(2**64, 20000), (None, None)]
    for values in (MIXED, MIXED[::-1], [MIXED], [10**40]):
        with pytest.raises(hayfork.DataError, match='column "a"'):
            db.register("u", container({"a": holder(values)}))


@pytest.mark.parametrize("data", [{"a": 1}, {"a": "xy"}, {"a": None}, {1: [1]}])
def test_a_dict_that_is_not_of_columns(db, data):
    with pytest.raises(hayfork.ProgrammingError, match="column"):
        db.register("t", data)


def test_indexes_as_a_spicepod_writes_them(db):
    table = db.register("t", {"a": [1], "b": [2]}, indexes={"(a, b)": "enabled"})
    assert table.lookup([(2, 1)], on=["b", "a"]).num_rows == 1


@pytest.mark.parametrize("texts", [["a", "a\0b"], [b"a", b"a\0b"]])
def test_numpy_strings_keep_their_nul(db, texts):
    table = db.register("t", {"s": np.array(texts), "n": [1, 2]}, primary_key="s")
    assert table.lookup(np.array(texts[1:]))["n"].to_pylist() == [2]


@pytest.mark.parametrize("holder", [list, np.array, pd.Series, lambda k: np.array(k, "f4")])
def test_floats_find_integers(orders, holder):
    for second in (np.nan, np.inf, 3.5):
        found = orders.lookup(holder([3.0, second, 6.0]), absent="null")
        assert found["id"].to_pylist() == [3, None, 6]


def test_floats_follow_each_column_of_a_key(db):
    data = {"d": [Decimal("0.10"), Decimal(2)], "f": [np.nan, 1e300], "n": [1, 2]}
    table = db.register("t", data, indexes={("d", "f"): "hash"})
    assert table.lookup([(2.0, 1e300), (0.1, np.nan), (0.11, np.nan)])["n"].to_pylist() == [2, 1]


def test_nested_integers_keep_their_digits_in_pandas(db):
    sql = f"SELECT x, [x, NULL] l, {{'a': x}} s, MAP {{1: x}} m FROM (VALUES ({BIG}), (NULL)) v(x)"
    frame = db.sql(sql).to_pandas()
    assert frame.x.dtype == "Int64"
    assert (list(frame.l[0]), frame.s[0], frame.m[0]) == ([BIG, None], {"a": BIG}, [(1, BIG)])


@pytest.mark.parametrize(
    ("kind", "number"),
    [("UHUGEINT", 5), ("UHUGEINT", 2**100), *(("BIGNUM", n) for n in (0, -1, -256, -(2**100)))],
)
def test_wide_integers_in_frames(db, kind, number):
    result = db.sql(f"SELECT x::{kind} AS x FROM (VALUES ('{number}'), (NULL)) v(x)")
    assert result.to_pandas().x[0] == number
    assert result.to_polars().rows() == [(number,), (None,)]


@pytest.mark.parametrize("method", ["to_pandas", "to_polars"])
@pytest.mark.parametrize(
    "sql",
    [
        "TIMETZ '01:02:03+02'",
        "'101'::BIT",
        "[5::UHUGEINT]",
        "repeat('9', 39)::BIGNUM",
        "INTERVAL 100000000 YEAR",
        "union_value(a := 1)",
    ],
)
def test_a_value_that_a_frame_cannot_hold(db, method, sql):
    with pytest.raises(hayfork.DataError, match="VARCHAR"):
        getattr(db.sql(f"SELECT {sql}"), method)()
