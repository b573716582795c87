"""PEP 249."""

import datetime as dt

import pandas as pd
import polars as pl
import pytest

import hayfork


def test_a_cursor(db):
    cursor = db.cursor()
    assert (cursor.description, cursor.rowcount, cursor.connection) == (None, -1, db)
    cursor.execute("CREATE TABLE t (a INT, b VARCHAR, c DECIMAL(5,2), d DATE, e BLOB, f INT[])")
    day = hayfork.Date(2020, 1, 2)
    rows = [(i, "x", 1, day, hayfork.Binary(b"y"), None) for i in range(5)]
    cursor.executemany("INSERT INTO t VALUES (?, ?, ?, ?, ?, ?)", iter(rows))
    assert (cursor.description, cursor.rowcount) == (None, 5)
    with pytest.raises(hayfork.ProgrammingError, match="nothing to fetch"):
        cursor.fetchone()

    cursor.execute("FROM t WHERE a >= ?", (0,))
    assert cursor.rowcount == 5
    assert cursor.description[2] == ("c", "DECIMAL(5,2)", None, None, 5, 2, None)
    groups = [hayfork.NUMBER, hayfork.STRING, hayfork.DATETIME, hayfork.BINARY, hayfork.ROWID]
    found = [[i for i, g in enumerate(groups) if each[1] == g] for each in cursor.description]
    assert found == [[0], [1], [0], [2], [3], []]
    assert cursor.fetchone() == rows[0]
    assert cursor.fetchmany() == rows[1:2]
    cursor.arraysize = 2
    assert cursor.fetchmany() == rows[2:4]
    assert list(cursor) == rows[4:]
    assert cursor.fetchall() == []


def test_a_failed_statement_leaves_no_old_rows(db):
    cursor = db.cursor().execute("SELECT 1")
    with pytest.raises(hayfork.ProgrammingError):
        cursor.execute("SELECT nothing")
    assert (cursor.description, cursor.rowcount) == (None, -1)
    with pytest.raises(hayfork.ProgrammingError, match="for writes"):
        cursor.executemany("SELECT ?", [[1]])


def test_rollback_never_pretends(db):
    db.cursor().execute("CREATE TABLE t (a INT)")
    db.commit()
    db.cursor().execute("FROM t").execute("SET use_indexes = false")
    db.rollback()
    for write in (db.cursor().execute, db.sql):
        write("INSERT INTO t VALUES (1)")
        with pytest.raises(hayfork.NotSupportedError, match="no transactions"):
            db.rollback()


def test_nothing_works_once_closed(db, orders):
    with db.cursor() as closed:
        closed.execute("SELECT 1")
    with pytest.raises(hayfork.InterfaceError, match="cursor is closed"):
        closed.fetchone()
    cursor = db.cursor().execute("SELECT 1")
    db.close()
    db.close()
    for call in (
        cursor.fetchone,
        db.cursor,
        db.commit,
        orders.indexes,
        lambda: orders.lookup([3]),
        lambda: db.register("t", {"a": [1]}),
        lambda: db.sql("SELECT 1"),
    ):
        with pytest.raises(hayfork.InterfaceError, match="database is closed"):
            call()


@pytest.mark.parametrize(
    ("sql", "error"),
    [
        ("SELEC 1", hayfork.ProgrammingError),
        ("SELECT 1; SELECT 2", hayfork.ProgrammingError),
        ("FROM nothing", hayfork.ProgrammingError),
        ("SELECT error('Conversion Error: IO Error: ')", hayfork.ProgrammingError),
        ("SELECT 'x'::INT", hayfork.DataError),
        ("SELECT 127::TINYINT + 1::TINYINT", hayfork.DataError),
        ("INSERT INTO orders (id) VALUES ('x')", hayfork.DataError),
        ("INSERT INTO orders (id) VALUES (3)", hayfork.IntegrityError),
        ("UPDATE orders SET id = NULL", hayfork.IntegrityError),
        ("FROM read_csv('no/such/file.csv')", hayfork.OperationalError),
    ],
)
def test_errors_have_their_kind(db, orders, sql, error):
    with pytest.raises(hayfork.DatabaseError) as caught:
        db.sql(sql)
    assert caught.type is error


def test_ticks_are_in_local_time():
    moment = dt.datetime(2020, 1, 2, 3, 4, 5)
    ticks = moment.timestamp()
    assert hayfork.TimestampFromTicks(ticks) == moment
    assert (hayfork.DateFromTicks(ticks), hayfork.TimeFromTicks(ticks)) == (
        moment.date(),
        moment.time(),
    )


@pytest.mark.filterwarnings("ignore:pandas only supports")
def test_pandas_and_polars_read_through_it(db, orders):
    sql = "SELECT id, email FROM orders WHERE customer = ?"
    expected = db.sql(sql, [7]).to_pandas()
    pd.testing.assert_frame_equal(pd.read_sql(sql, db, params=[7]), expected)
    assert [len(part) for part in pd.read_sql(sql, db, params=[7], chunksize=4)] == [4, 4, 2]
    frame = pl.read_database(sql, db, execute_options={"parameters": [7]})
    assert frame.equals(pl.from_pandas(expected))
    with pytest.raises(Exception, match="nothing"):
        pd.read_sql("FROM nothing", db)
