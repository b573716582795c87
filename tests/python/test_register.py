import gc
import json

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import hayfork

DATA = {"id": [1, 2, 3], "name": ["a", None, "c"]}
ROWS = [(1, "a"), (2, None), (3, "c")]


class OnlyCapsule:
    def __arrow_c_stream__(self, requested_schema=None):
        return pa.table(DATA).__arrow_c_stream__(requested_schema)


SOURCES = {
    "dict": lambda: DATA,
    "table": lambda: pa.table(DATA),
    "batch": lambda: pa.record_batch(DATA),
    "reader": lambda: pa.table(DATA).to_reader(max_chunksize=1),
    "capsule": OnlyCapsule,
    "pandas": lambda: pd.DataFrame(DATA, index=[7, 3, 9]),
    "pandas index": lambda: pd.DataFrame(DATA).set_index("id"),
    "pandas types": lambda: pd.DataFrame(DATA).astype({"id": "Int8", "name": "category"}),
    "polars": lambda: pl.DataFrame(DATA),
    "polars lazy": lambda: pl.LazyFrame(DATA).cast({"name": pl.Categorical}),
    "duckdb": lambda: duckdb.from_arrow(pa.table(DATA)),
}


@pytest.mark.parametrize("source", SOURCES)
def test_sources(db, source):
    table = db.register("t", SOURCES[source](), primary_key="id", indexes={"name": "hash"})
    assert db.sql("FROM t").fetchall() == ROWS
    assert table.lookup(["c"], on="name").to_pylist() == [{"id": 3, "name": "c"}]


def test_a_stream_from_the_same_database(db, orders):
    db.register("copy", db.sql("FROM orders", stream=True))
    assert db.sql("SELECT count(*) FROM copy").fetchall() == [(100_000,)]


def test_shared_memory_is_let_go(db):
    gc.collect()
    before = pa.total_allocated_bytes()
    db.register("t", pa.table({"x": range(100_000)}))
    assert pa.total_allocated_bytes() >= before + 800_000
    db.sql("DROP TABLE t")
    assert pa.total_allocated_bytes() < before + 800_000


def test_a_frame_and_its_table_change_apart(db):
    frame = pd.DataFrame({"id": np.arange(10_000), "x": np.zeros(10_000)})
    table = db.register("t", frame, primary_key="id")
    gc.collect()
    frame.loc[5, ["id", "x"]] = [-1, 1.0]
    db.sql("UPDATE t SET x = 2 WHERE id = 6")
    assert table.lookup([5, -1, 6]).to_pydict() == {"id": [5, 6], "x": [0.0, 2.0]}
    assert frame.x.sum() == 1


def test_pandas_labels(db):
    frame = pd.DataFrame([[1, np.nan, 3]], columns=[0, "a", "a"])
    assert db.register("t", frame).schema.names == ["0", "a", "a_1"]
    assert db.sql("FROM t").fetchall() == [(1, None, 3)]


def test_indexes_and_options(db):
    indexes = {("a", "b"): "unique", "(b, a)": "enabled", "b": ["min_max", "bloom_ngram_filter"]}
    table = db.register("s.t", {"a": [1, 2, 3], "b": list("xyz")}, indexes=indexes, fragment_rows=1)
    assert [(each["columns"], each["kind"], each["is_unique"]) for each in table.indexes()] == [
        ("a, b", "hash", True),
        ("b, a", "hash", False),
        ("b", "min_max", False),
        ("b", "bloom_ngram_filter", False),
    ]
    assert db.sql("FROM s.t WHERE b > 'y'").stats["scans"][0]["fragments_read"] == 1


def test_a_name_is_replaced_only_on_request(db):
    db.register("t", DATA)
    with pytest.raises(hayfork.ProgrammingError, match="exists"):
        db.register("t", {"x": [1]})
    with pytest.raises(hayfork.IntegrityError):
        db.register("t", {"x": [1, 1]}, primary_key="x", replace=True)
    assert db.sql("FROM t").fetchall() == ROWS
    db.register("t", {"x": [1]}, replace=True)
    assert db.sql("FROM t").fetchall() == [(1,)]


@pytest.mark.parametrize(
    ("data", "options", "error", "message"),
    [
        ("orders.parquet", {}, hayfork.ProgrammingError, "this str cannot be registered"),
        ({"a": [1], "b": [1, 2]}, {}, hayfork.DataError, "length"),
        (pd.DataFrame({"mixed": [1, "x"]}), {}, hayfork.DataError, "mixed"),
        (DATA, {"primary_key": "name"}, hayfork.IntegrityError, "NULL"),
        (DATA, {"primary_key": "nome"}, hayfork.ProgrammingError, 'did you mean "name"'),
        (DATA, {"primary_key": 0}, hayfork.ProgrammingError, "names"),
        (DATA, {"indexes": ["id"]}, hayfork.ProgrammingError, "dict"),
        (DATA, {"indexes": {"id": "btree"}}, hayfork.ProgrammingError, "btree"),
        (DATA, {"fragment_rows": 0}, hayfork.ProgrammingError, "(?i)fragment_rows"),
    ],
)
def test_a_failure_leaves_no_table(db, data, options, error, message):
    with pytest.raises(error, match=message):
        db.register("t", data, **options)
    assert db.sql("SHOW TABLES").fetchall() == []


def test_a_pod_and_its_warnings(tmp_path):
    pq.write_table(pa.table(DATA), tmp_path / "t.parquet")
    dataset = {"name": "t", "from": "file:t.parquet", "acceleration": {"engine": "duckdb"}}
    (tmp_path / "spicepod.yaml").write_text(json.dumps({"datasets": [dataset]}))
    with pytest.warns(hayfork.Warning, match="duckdb") as caught:
        db = hayfork.connect(pod=tmp_path)
    assert caught[0].filename == __file__
    assert db.sql("FROM t").fetchall() == ROWS
    with pytest.raises(hayfork.OperationalError, match="nowhere"):
        hayfork.connect(pod=tmp_path / "nowhere.yaml")
