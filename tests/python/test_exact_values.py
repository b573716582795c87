"""Registered data cannot change under its table, and no value is rounded on its way in or out."""

import copy
import datetime as dt
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import hayfork

ROWS = 5000


def in_a_list(keys):
    return pa.table({"id": pa.ListArray.from_arrays(np.arange(ROWS + 1, dtype="i4"), keys)})


WRAPPERS = {
    "dict": lambda keys: {"id": keys},
    "arrow": lambda keys: pa.table({"id": keys}),
    "chunks": lambda keys: pa.Table.from_batches(pa.table({"id": keys}).to_batches(1000)),
    "buffer": lambda keys: {
        "id": pa.Array.from_buffers(pa.int64(), ROWS, [None, pa.py_buffer(keys)])
    },
    "dictionary": lambda keys: {"id": pa.DictionaryArray.from_arrays(list(range(ROWS)), keys)},
    "pandas": lambda keys: pd.DataFrame({"id": keys}, copy=False),
    "polars": lambda keys: pl.DataFrame({"id": keys}),
    "polars as arrow": lambda keys: pl.DataFrame({"id": keys}).to_arrow(),
}


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_a_numpy_array_that_changes_later(db, wrapper):
    keys = np.arange(ROWS)
    table = db.register("t", WRAPPERS[wrapper](keys), primary_key="id")
    keys += 1_000_000
    assert table.lookup([7, 1_000_007]).to_pydict() == {"id": [7]}
    db.sql("SET use_indexes = false")
    assert db.sql("FROM t WHERE id IN (7, 1000007)").fetchall() == [(7,)]


def test_a_nested_array_that_changes_later(db):
    keys = np.arange(ROWS)
    db.register("t", in_a_list(keys))
    keys += 1_000_000
    assert db.sql("SELECT max(id[1]) FROM t").fetchall() == [(ROWS - 1,)]


def test_a_parameter_that_changes_while_rows_stream(db, orders):
    keys = np.array([3, 299_997])
    rows = db.sql("SELECT id FROM orders WHERE list_contains(?, id)", [keys], stream=True)
    keys += 1
    assert rows.fetchall() == [(3,), (299_997,)]


def test_arrows_own_memory_stays_shared(db):
    data = pa.table({"id": range(100_000), "text": ["some text"] * 100_000}).slice(10)
    before = pa.total_allocated_bytes()
    db.register("t", data)
    assert pa.total_allocated_bytes() - before < data.nbytes / 100


def test_wide_decimals_are_numbers(db):
    values = pa.array([Decimal("9.5"), Decimal("100.5"), None], pa.decimal256(76, 38))
    nested = pa.StructArray.from_arrays([values], ["v"])
    table = db.register("t", {"v": values, "s": nested}, indexes={"v": "hash"})
    assert db.sql("SELECT max(v), max(s.v) FROM t").fetchall() == [(Decimal("100.5"),) * 2]
    assert table.lookup(values, columns="v")["v"].to_pylist() == values.to_pylist()[:2]


def test_members_that_differ_in_case_and_repeated_keys(db):
    maps = pa.array([[("a", 1), ("a", 2)]], pa.map_(pa.string(), pa.int8()))
    db.register("t", {"s": [{"k": 1, "K": 2}], "m": maps})
    assert db.sql("SELECT s, m::TEXT FROM t").fetchall() == [({"k": 1, "K_1": 2}, "{a=1, a=2}")]


def opaque(name, values):
    return pa.opaque(values.type, name, "DuckDB").wrap_array(values)


@pytest.mark.parametrize(
    "values",
    [
        pa.array([Decimal("1E-30")], pa.decimal256(76, 38)),
        pa.array([[Decimal("1E+30")]], pa.list_(pa.decimal256(76, 38))),
        pa.array([1500], pa.duration("ns")),
        pa.array([(0, 0, 1)], pa.month_day_nano_interval()),
        pa.array([-1]).view(pa.time64("us")),
        pa.array([-(2**63)], pa.timestamp("us")),
        pa.array([2**62], pa.timestamp("s")).dictionary_encode(),
        opaque("time_tz", pa.array([b"\xff" * 8], pa.binary(8))),
        opaque("bit", pa.array([b""])),
        opaque("bignum", pa.array([b"\x80\x00\x09\x01"])),
    ],
    ids=lambda values: str(values.type)[:40],
)
def test_a_registered_value_that_sql_cannot_hold(db, values):
    with pytest.raises(hayfork.Error, match='column "v"'):
        db.register("t", {"v": values})


def test_duckdbs_own_types_can_be_registered_again(db):
    sql = "SELECT TIMETZ '24:00:00-15:59', '101'::BIT, (-300)::BIGNUM, 0::BIGNUM"
    db.register("t", db.sql(sql).to_arrow())
    texts = [("24:00:00-15:59", "101", "-300", "0")]
    assert db.sql("SELECT COLUMNS(*)::TEXT FROM t").fetchall() == texts


@pytest.mark.parametrize(
    "value",
    [
        Decimal.from_float(2.4),
        Decimal("1E-40"),
        Decimal("1E+100"),
        [Decimal("1E+30"), Decimal("1E-30")],
        [Decimal("NaN"), Decimal("0.1")],
        pa.scalar(Decimal.from_float(3.4)),
        pd.Timedelta(1500, "ns"),
        np.timedelta64(1500, "ns"),
        np.longdouble(1) / 3,
    ],
    ids=range(9),
)
def test_a_parameter_is_not_rounded(db, value):
    with pytest.raises(hayfork.DataError):
        db.sql("SELECT ?", [value])


def test_zeros_do_not_make_a_decimal_too_long(db):
    assert db.sql("SELECT ?::TEXT", [Decimal("1.5" + "0" * 60)]).fetchall() == [("1.5",)]


@pytest.mark.parametrize(
    ("kind", "exact", "near"),
    [
        ("TIMESTAMP_NS", "2026-03-01 08:00:00.000001234", "2026-03-01 08:00:00.000001"),
        ("TIMESTAMP_NS", "1960-03-01 08:00:00.000001234", "1960-03-01 08:00:00.000001"),
        ("TIMESTAMPTZ_NS", "2024-11-03 06:30:00.000001234+00", "2024-11-03 06:30:00.000001+00"),
        ("TIME_NS", "08:00:00.000001234", "08:00:00.000001"),
    ],
)
def test_nanoseconds_survive_a_round_trip(db, kind, exact, near):
    db.sql("SET TimeZone = 'America/New_York'")
    db.sql(f"CREATE TABLE t (id INT, v {kind} PRIMARY KEY)")
    db.sql(f"INSERT INTO t VALUES (1, '{exact}'), (2, '{near}')")
    (fine,), (coarse,) = db.sql("SELECT v FROM t ORDER BY id")
    assert (fine == coarse, fine.nanosecond) == (True, 234)
    for value in (fine, copy.deepcopy(fine), pickle.loads(pickle.dumps(fine))):
        assert db.sql("SELECT id FROM t WHERE v = ?", [value]).fetchall() == [(1,)]
    assert db.table("t").lookup([coarse, fine])["id"].to_pylist() == [2, 1]


def test_months_survive_a_round_trip(db):
    ((span,),) = db.sql("SELECT INTERVAL '1 month 2 days'")
    assert span == dt.timedelta(days=32)
    assert db.sql("SELECT (DATE '2026-02-01' + ?)::DATE", [span]).fetchall() == [
        (dt.date(2026, 3, 3),)
    ]


@pytest.mark.parametrize("sql", ["?::HUGEINT", "[?::HUGEINT]"])
def test_a_hugeint_of_39_digits_is_exact_or_refused(db, sql):
    result = db.sql(f"SELECT {sql} AS big", [str(10**38)])
    assert str(10**38) in repr(result)
    for convert in (result.to_arrow, result.to_pandas, result.to_polars):
        with pytest.raises(hayfork.DataError, match='"big" has a HUGEINT of 39 digits'):
            convert()
    assert result.fetchone()[0] in (10**38, [10**38])
    db.sql(f"SELECT {sql}", [str(10**38 - 1)]).to_arrow().validate(full=True)
