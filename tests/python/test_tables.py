import datetime as dt
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import hayfork

CONTAINERS = {
    "list": list,
    "tuple": tuple,
    "iterator": iter,
    "numpy": np.array,
    "numpy strided": lambda keys: np.repeat(np.array(keys, np.uint16), 2)[::2],
    "arrow": lambda keys: pa.array([0, *keys], pa.int8())[1:],
    "arrow chunks": lambda keys: pa.chunked_array([keys[:1], keys[1:]]),
    "arrow dictionary": lambda keys: pa.array(keys).dictionary_encode(),
    "pandas": pd.Series,
    "pandas index": pd.Index,
    "polars": pl.Series,
    "indexed frame": lambda keys: pd.DataFrame({"id": keys}).rename_axis("place"),
    "frame": lambda keys: pl.DataFrame({"id": keys}),
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_rows_come_in_the_order_of_the_keys(orders, container):
    found = orders.lookup(CONTAINERS[container]([9, 4, 3, 9]))
    assert found["id"].to_pylist() == [9, 3, 9]
    assert found.schema == orders.schema


def test_absent_keys_can_keep_their_place(orders):
    found = orders.lookup([4, 3, None, 2**70, 6], columns="email", absent="null")
    assert found.to_pydict() == {"email": [None, "u1@example.com", None, None, "u2@example.com"]}


@pytest.mark.parametrize("absent", ["skip", "null"])
def test_no_keys(orders, absent):
    assert orders.lookup([], absent=absent) == orders.schema.empty_table()


def test_a_repeated_key_gives_all_its_rows(orders):
    found = orders.lookup([2, 2**40, 1], on="customer", absent="null")["id"].to_pylist()
    assert found == [*range(6, 300_000, 30_000), None, *range(3, 300_000, 30_000)]


def test_a_number_that_the_column_cannot_hold_is_absent(orders):
    keys = [Decimal("3.00"), Decimal("3.01"), Decimal(2**64 + 3), Decimal("-3")]
    assert orders.lookup(keys, absent="null")["id"].to_pylist() == [3, None, None, None]


def test_moments_in_a_list_lose_nothing(db):
    midnight = pd.Timestamp("2020-01-01")
    later = midnight + pd.Timedelta(1, "ns")
    data = {"at": pa.array([midnight, later], pa.timestamp("ns")), "n": [1, 2]}
    table = db.register("t", data, primary_key="at")
    assert table.lookup([midnight, later])["n"].to_pylist() == [1, 2]
    for keys in ([midnight.date(), later], [midnight, midnight.tz_localize("Asia/Tokyo")]):
        with pytest.raises(hayfork.DataError, match="mixed"):
            table.lookup(keys)


def test_a_result_serves_as_keys(db, orders):
    assert orders.lookup(db.sql("SELECT 'u2@example.com' AS email"))["id"].to_pylist() == [6]


def test_a_lookup_sees_writes(db, orders):
    db.sql("DELETE FROM orders WHERE id = 3")
    db.sql("UPDATE orders SET id = 4 WHERE id = 6")
    assert orders.lookup([3, 4, 6])["email"].to_pylist() == ["u2@example.com"]


def test_keys_of_several_columns(db):
    data = {"a": ["ab", "a", "a"], "b": ["c", "bc", None], "n": [1, 2, 3]}
    table = db.register("t", data, indexes={("a", "b"): "unique"})
    for keys, on in [
        ([("a", "bc"), ("a", None), ("ab", "c")], None),
        ([("bc", "a"), ("c", "ab")], ["b", "a"]),
        (np.array([["a", "bc"], ["ab", "c"]]), None),
        ({"b": ["bc", "c"], "a": ["a", "ab"]}, None),
        (pd.DataFrame({"other": [0, 0], "b": ["bc", "c"], "a": ["a", "ab"]}), ["a", "b"]),
    ]:
        assert table.lookup(keys, on)["n"].to_pylist() == [2, 1]
    assert table.lookup([]).num_rows == 0


@pytest.mark.parametrize(
    ("sql", "key"),
    [
        ("18446744073709551615::UBIGINT", 2**64 - 1),
        ("5::UBIGINT", 5),
        ("1::HUGEINT << 100", 2**100),
        ("2.50::DECIMAL(30,2)", Decimal("2.5")),
        ("2::DECIMAL(9,2)", 2),
        ("'-0.0'::DOUBLE", 0),
        ("'NaN'::FLOAT", float("nan")),
        ("true", True),
        ("'\\xFF'::BLOB", b"\xff"),
        ("DATE '2020-02-29'", dt.date(2020, 2, 29)),
        ("TIMESTAMP_NS '2020-01-01 00:00:01'", dt.datetime(2020, 1, 1, 0, 0, 1)),
        ("TIMESTAMPTZ '2020-01-01 02:00:00+02'", dt.datetime(2020, 1, 1, tzinfo=dt.UTC)),
        ("INTERVAL 1 MONTH", dt.timedelta(days=30)),
        (f"UUID '{uuid.UUID(int=2**127)}'", uuid.UUID(int=2**127)),
    ],
)
def test_key_types(db, sql, key):
    db.sql(f"CREATE TABLE t AS FROM (VALUES (1, NULL), (2, {sql})) v(n, x)")
    db.table("t").add_index("x")
    assert db.table("t").lookup([None, key])["n"].to_pylist() == [2]


@pytest.mark.parametrize(
    ("keys", "options", "message"),
    [
        (3, {}, r"write \[key\]"),
        ("u1@example.com", {"on": "email"}, r"write \[key\]"),
        (["3"], {}, "VARCHAR do not convert exactly to BIGINT"),
        ([3.5], {"on": "email"}, "DOUBLE do not convert exactly to VARCHAR"),
        (pd.Series([2**53 + 1, None]), {}, "lost digits"),
        ([Decimal.from_float(2.4)], {}, "over 38 digits"),
        ([3, "a"], {}, "one type"),
        ([(3, 1)], {}, "has 1 columns"),
        ([(3, 1), (3,)], {}, "2 values"),
        ([3], {"on": "idd"}, 'did you mean "id"'),
        ([(3, 1)], {"on": ["id", "customer"]}, r"look up by \(id\) or \(email\)"),
        ({"id": [3]}, {"on": "customer"}, "no column"),
        ([3], {"columns": ["nothing"]}, "nothing"),
        ([3], {"absent": "raise"}, "skip"),
    ],
)
def test_a_wrong_lookup(orders, keys, options, message):
    with pytest.raises(hayfork.DatabaseError, match=message):
        orders.lookup(keys, **options)


def test_a_lookup_never_guesses_its_key(db):
    table = db.register("t", {"a": [1], "b": [2]})
    with pytest.raises(hayfork.ProgrammingError, match="needs a hash index"):
        table.lookup([1])
    table.add_index("a")
    table.add_index("b")
    with pytest.raises(hayfork.ProgrammingError, match=r"say which key.*\(a\) or \(b\)"):
        table.lookup([1])


def test_indexes_come_and_go(db):
    odd = 'it\'s "odd"; --'
    table = db.register(odd, {odd: ["disk full", "fine"]}, fragment_rows=1)
    name = table.add_index(
        odd, "bloom_ngram_filter", parameters={"ngram_size": 4, "case_sensitive": True}
    )
    (index,) = db.table(odd).indexes()
    assert index["index_name"] == name == f"{odd}_bloom_ngram_filter"
    assert "ngram_size = 4" in index["parameters"]
    table.add_index(odd, "bloom_filter", name="b", parameters={"false_positive_probability": 1e-5})
    table.drop_index(name)
    assert [each["index_name"] for each in table.indexes()] == ["b"]
    with pytest.raises(hayfork.ProgrammingError, match="ngram_size"):
        table.add_index(
            odd, "bloom_ngram_filter", parameters={"ngram_size": "4); DROP TABLE t; --"}
        )
    with pytest.raises(hayfork.ProgrammingError, match="as a dict"):
        table.add_index(odd, "bloom_ngram_filter", parameters=[4])


def test_a_unique_index_is_enforced(db, orders):
    with pytest.raises(hayfork.IntegrityError, match="again in row"):
        orders.add_index("customer", name="once", unique=True)
    with pytest.raises(hayfork.IntegrityError, match="already in the table"):
        db.sql("INSERT INTO orders VALUES (1, 'u1@example.com', 1)")


def test_an_unknown_table(db, orders):
    with pytest.raises(hayfork.ProgrammingError, match='did you mean "orders"'):
        db.table("order")
