import gc

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import hayfork

LOOKUP = "SELECT id, email FROM orders WHERE customer = 7"
ROWS = [(i * 3, f"u{i}@example.com") for i in range(7, 100_000, 10_000)]
LONG = "SELECT i FROM range(100000) r(i)"
ENDLESS = "SELECT i FROM range(1000000000000000) r(i)"


@pytest.fixture(params=["lookup", "sql", "stream"])
def query(request, db, orders):
    """Runs LOOKUP in each of the three ways in which a result holds rows."""
    db.sql(f"SET lookup_lane = {request.param == 'lookup'}")
    return lambda: db.sql(LOOKUP, stream=request.param == "stream")


def test_every_form_has_the_same_rows(query):
    assert query().fetchall() == ROWS
    assert list(query()) == ROWS
    assert list(zip(*query().to_arrow().to_pydict().values(), strict=True)) == ROWS
    assert list(query().to_pandas().itertuples(index=False, name=None)) == ROWS
    assert query().to_polars().rows() == ROWS
    assert query().to_reader().read_all() == query().to_arrow()
    assert query().columns == ["id", "email"]
    assert query().schema == pa.schema({"id": pa.int64(), "email": pa.string()})


def test_other_libraries_read_a_result(query):
    assert pa.table(query()).num_rows == 10
    assert pl.DataFrame(query()).rows() == ROWS
    found = query()  # noqa: F841
    assert duckdb.sql("FROM found").fetchall() == ROWS


def test_fetching_gives_each_row_once(query):
    result = query()
    assert result.fetchone() == ROWS[0]
    assert result.fetchmany(0) == []
    assert result.fetchmany(2) == ROWS[1:3]
    assert next(iter(result)) == ROWS[3]
    assert result.fetchall() == ROWS[4:]
    assert (result.fetchone(), result.fetchall(), result.fetchmany(10**30)) == (None, [], [])
    with pytest.raises(hayfork.ProgrammingError):
        result.fetchmany(-1)


def test_a_result_outlives_its_table_and_database(db, query):
    result = query()
    db.sql("DROP TABLE orders")
    db.close()
    gc.collect()
    assert result.fetchall() == ROWS
    assert result.stats["scans"][0]["table"] == "orders"


def test_stats_say_what_was_read(db, orders):
    stats = db.sql(LOOKUP).stats
    assert stats["lane"] == "lookup"
    assert stats["scans"][0]["indexes"] == ["customer_hash"]
    assert stats["scans"][0]["rows_read"] == 10
    assert stats.keys() == hayfork.Stats.__annotations__.keys()
    assert stats["scans"][0].keys() == hayfork.ScanStats.__annotations__.keys()
    assert db.sql("SELECT max(email) FROM orders").stats["scans"][0]["rows_read"] == 100_000


@pytest.mark.parametrize("sql", [LOOKUP, LONG])
def test_a_finished_result_converts_any_number_of_times(db, orders, sql):
    result = db.sql(sql)
    table = result.to_arrow()
    repr(result)
    assert len(result.fetchall()) == table.num_rows > 0
    assert result.to_arrow() == table


@pytest.mark.parametrize("stream", [False, True])
def test_fetching_crosses_batches(db, stream):
    result = db.sql(LONG, stream=stream)
    rows = []
    while some := result.fetchmany(7001):
        rows += some
    assert rows == [(i,) for i in range(100_000)]


@pytest.mark.parametrize("where", ["id = 1", "id + id = 1"])
def test_no_rows_keep_their_columns(db, orders, where):
    result = db.sql(f"SELECT * FROM orders WHERE {where}")
    assert result.fetchall() == []
    result.to_arrow().validate(full=True)
    assert list(result.to_pandas().columns) == result.to_polars().columns == orders.schema.names


def test_a_write_counts_its_rows(db, orders):
    result = db.sql("DELETE FROM orders WHERE customer = 7")
    assert (result.rows_changed, result.columns, result.fetchall()) == (10, [], [])
    assert repr(result) == "10 rows changed"
    assert result.to_arrow().shape == result.to_pandas().shape == (0, 0)


def test_a_stream_computes_only_what_is_read(db):
    with db.sql(ENDLESS, stream=True) as result:
        assert "streaming" in repr(result)
        assert result.fetchone() == (0,)
        assert result.to_reader().read_next_batch()[0][0].as_py() == 1
    with pytest.raises(hayfork.InterfaceError, match="closed"):
        result.fetchone()


def test_a_stream_reads_one_snapshot(db, orders):
    result = db.sql("SELECT id FROM orders", stream=True)
    result.fetchone()
    db.sql("DELETE FROM orders")
    assert result.to_arrow().num_rows == 99_999


def test_a_late_error_never_looks_like_the_end(db):
    sql = "SELECT if(i < 5000000, i, error('too far')) FROM range(6000000) r(i)"
    result = db.sql(sql, stream=True)
    for _ in range(2):
        with pytest.raises(hayfork.Error, match="too far"):
            result.to_reader().read_all()


def test_frames_get_types_to_compute_with(db):
    sql = """SELECT sum(i) AS a, if(i = 0, NULL, 4611686018427387905) AS a, INTERVAL 1 MONTH AS a_1
             FROM range(2) r(i) GROUP BY i ORDER BY i"""
    frame = db.sql(sql).to_pandas()
    assert dict(frame.dtypes.astype(str)) == {
        "a": "int64",
        "a_2": "Int64",
        "a_1": "timedelta64[us]",
    }
    assert frame.iloc[1].tolist() == [1, 4611686018427387905, pd.Timedelta(days=30)]
    assert db.sql(sql).to_polars().row(1) == tuple(frame.iloc[1])
    assert db.sql(sql).to_pandas(types_mapper=pd.ArrowDtype).a_2.dtype == "int64[pyarrow]"
    assert db.sql("SELECT (10::HUGEINT << 100) AS a").to_pandas().a[0] == 10 << 100


def test_the_display(db):
    result = db.sql("FROM (VALUES (1, '東京'), (200, NULL), (3, e'<b>\\n')) t(n, place)")
    assert repr(result).splitlines() == [
        "      n  place",
        "integer  varchar",
        "───────  ───────",
        "      1  東京",
        "    200  NULL",
        "      3  <b>\\n",
        "(3 rows)",
    ]
    assert "&lt;b&gt;" in result._repr_html_()
    assert "<b>" not in result._repr_html_()


def test_the_display_of_much_is_short(db, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    lines = repr(db.sql("SELECT i, repeat('x', 999), repeat('y', 999) FROM range(50000) r(i)"))
    lines = lines.splitlines()
    assert len(lines) == 25
    assert max(map(len, lines)) <= 80
    assert lines[-2].startswith(" 49999")
    assert lines[-1] == "(50,000 rows; 2 of 3 columns shown)"


def test_the_display_shows_what_python_cannot_hold(db):
    assert "20000-01-01" in repr(db.sql("SELECT DATE '20000-01-01' AS d"))


@pytest.mark.parametrize("sql", [f"EXPLAIN {LOOKUP} ORDER BY 2", "SHOW CREATE TABLE orders"])
def test_the_display_of_a_report_is_whole(db, orders, sql):
    result = db.sql(sql)
    assert repr(result).splitlines()[3:-1] == [line.rstrip() for (line,) in result]
