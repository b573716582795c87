"""Flight and Flight SQL, through pyarrow and the ADBC driver."""

import datetime
from decimal import Decimal

import adbc_driver_flightsql.dbapi as adbc
import pyarrow as pa
import pyarrow.flight as flight
import pytest
from served import until

ENDLESS = "SELECT sum(hash(i)) FROM range(1000000000000000) r(i)"


def command(name, *fields):
    """A Flight SQL message in an Any, from (number, bytes) pairs that are each under 128 bytes."""

    def message(pairs):
        return b"".join(bytes([number << 3 | 2, len(value)]) + value for number, value in pairs)

    url = f"type.googleapis.com/arrow.flight.protocol.sql.{name}".encode()
    return message([(1, url), (2, message(fields))])


def fetch(client, request, options=None):
    info = client.get_flight_info(flight.FlightDescriptor.for_command(request), options)
    table = client.do_get(info.endpoints[0].ticket, options).read_all()
    assert table.schema == info.schema
    return table


def connect(server, **options):
    return adbc.connect(f"grpc://{server.flight}", db_kwargs=options, autocommit=True)


def test_bare_sql(hayfork):
    server = hayfork.serve_orders()
    client = flight.connect(f"grpc://{server.flight}")
    assert fetch(client, "\nSELECT email FROM orders WHERE id = 3").to_pydict() == {
        "email": ["u3@x"]
    }
    assert server.metric("rows_read_total") == 1
    assert fetch(client, "FROM orders")["id"].to_pylist() == list(range(100_000))
    with pytest.raises(pa.ArrowInvalid, match="orders"):
        fetch(client, "FROM order_s")
    with pytest.raises(flight.FlightUnauthorizedError):
        fetch(client, "FROM 'orders.parquet'")

    # A ticket may be used twice, and a write still happens once.
    for sql, column in {"INSERT INTO orders VALUES (-1, '')": [1], "SELECT 5": [5]}.items():
        (endpoint,) = client.get_flight_info(flight.FlightDescriptor.for_command(sql)).endpoints
        for _ in range(2):
            assert client.do_get(endpoint.ticket).read_all()[0].to_pylist() == column

    (listed,) = client.list_flights()
    assert client.get_schema(listed.descriptor).schema.names == ["id", "email"]
    assert client.do_get(listed.endpoints[0].ticket).read_all().num_rows == 100_001
    wide = client.do_get(flight.Ticket("SELECT repeat('x', 1000) FROM range(20000)")).read_all()
    assert max(batch.nbytes for batch in wide.to_batches()) < 4 << 20


def test_keys(hayfork):
    hayfork.env["HAYFORK_API_KEYS"] = "reader, writer:rw"
    server = hayfork.serve_orders()
    client = flight.connect(f"grpc://{server.flight}")
    with pytest.raises(flight.FlightUnauthenticatedError):
        fetch(client, "SELECT 1")
    with pytest.raises(flight.FlightUnauthenticatedError):
        client.authenticate_basic_token("", "wrong")
    reader = flight.FlightCallOptions(headers=[client.authenticate_basic_token("", "reader")])
    assert fetch(client, "SELECT 1", reader).num_rows == 1
    with pytest.raises(flight.FlightUnauthorizedError):
        client.do_get(flight.Ticket("DELETE FROM orders"), reader).read_all()

    with connect(server, username="u", password="reader") as db, db.cursor() as cursor:
        assert db.adbc_get_table_types()
        with pytest.raises(adbc.Error, match="read-only"):
            cursor.executemany("DELETE FROM orders WHERE id = ?", [(1,)])
    bearer = {"adbc.flight.sql.authorization_header": "Bearer writer"}
    with connect(server, **bearer) as db, db.cursor() as cursor:
        cursor.executemany("DELETE FROM orders WHERE id = ?", [(1,), (2,), (-1,)])
        assert cursor.rowcount == 2


def test_parameters_and_updates(hayfork):
    server = hayfork.serve_orders()
    with connect(server) as db, db.cursor() as cursor:
        for key in (7, 8):
            cursor.execute("SELECT * FROM orders WHERE id = ?", (key,))
            assert cursor.fetchall() == [(key, f"u{key}@x")]
        assert server.metric("query_duration_seconds_count", lane="lookup") == 2
        values = (1.5, "é", b"\0", True, Decimal("1.25"), datetime.datetime(2025, 1, 2), [1], None)
        cursor.execute("SELECT ?, ?, ?, ?, ?, ?, ?, ?", values)
        assert cursor.fetchall() == [values]

        cursor.execute("CREATE TABLE t (k INT PRIMARY KEY, v TEXT)")
        cursor.executemany("INSERT INTO t VALUES ($1, $2)", [(1, "a"), (2, "b")])
        assert cursor.rowcount == 2
        with pytest.raises(adbc.Error, match="row 2 of the parameters"):
            cursor.executemany("INSERT INTO t VALUES ($1, $2)", [(3, "c"), (1, "d")])
        cursor.execute("UPDATE t SET v = v || ? WHERE k > 1", ("!",))
        assert cursor.fetchall() == [(2,)]
        cursor.adbc_statement.set_sql_query("DELETE FROM t WHERE k = 1")
        assert cursor.adbc_statement.execute_update() == 1
        assert cursor.adbc_execute_schema("SELECT v FROM t") == pa.schema({"v": pa.utf8()})
    assert server.rows("FROM t ORDER BY k") == [(2, "b!"), (3, "c!")]


def test_catalog_calls(hayfork):
    server = hayfork.serve_orders(views=[{"name": "sales.few", "sql": "SELECT id FROM orders"}])
    with connect(server) as db:
        assert db.adbc_get_info()["vendor_name"] == "Hayfork"
        assert db.adbc_get_table_types() == ["TABLE", "VIEW"]
        assert db.adbc_get_table_schema("orders").types == [pa.int64(), pa.utf8()]
        (catalog,) = db.adbc_get_objects().read_all().to_pylist()
        assert {
            (schema["db_schema_name"], table["table_name"]): len(table["table_columns"])
            for schema in catalog["catalog_db_schemas"]
            for table in schema["db_schema_tables"]
        } == {("main", "orders"): 2, ("sales", "few"): 1}

    client = flight.connect(f"grpc://{server.flight}")
    for fields, names in {
        ((3, b"%d_r%"),): ["orders"],
        ((3, b"order"),): [],
        ((3, b"f\\_w"),): [],
        ((2, b"s%"),): ["few"],
        ((4, b"VIEW"), (4, b"TABLE")): ["orders", "few"],
        ((1, b""),): [],
    }.items():
        tables = fetch(client, command("CommandGetTables", *fields))
        assert tables["table_name"].to_pylist() == names
    keys = fetch(client, command("CommandGetPrimaryKeys", (3, b"orders")))
    assert [tuple(row.values()) for row in keys.to_pylist()] == [
        ("hayfork", "main", "orders", "id", "primary_key", 1)
    ]
    assert [field.nullable for field in keys.schema] == [True, True, False, False, True, False]
    assert fetch(client, command("CommandGetImportedKeys", (3, b"orders"))).shape == (0, 13)
    info = fetch(client, command("CommandGetSqlInfo", (1, b"\x03\xf8\x03")))
    assert info.to_pydict() == {"info_name": [3, 504], "value": [False, '"']}
    with pytest.raises(pa.ArrowNotImplementedError):
        fetch(client, command("CommandStatementSubstraitPlan"))
    with pytest.raises(pa.ArrowKeyError, match="prepare it again"):
        fetch(client, command("CommandPreparedStatementQuery", (1, b"made up")))
    with pytest.raises(pa.ArrowInvalid, match="malformed"):
        fetch(client, command("CommandGetSqlInfo", (1, b"\xff")))


def test_limits(hayfork):
    server = hayfork.serve("--max-request-size=1000", "--max-running=1", datasets=[])
    client = flight.connect(f"grpc://{server.flight}")
    with pytest.raises(flight.FlightTimedOutError):
        fetch(client, ENDLESS, flight.FlightCallOptions(timeout=1))
    until(lambda: server.metric("queries_total", outcome="cancelled") == 1)
    with pytest.raises(pa.ArrowInvalid, match="--max-request-size"):
        fetch(client, "SELECT 1" + " " * 1000)
    # Rows that nobody fetches hold no turn.
    client.get_flight_info(flight.FlightDescriptor.for_command("FROM range(100000000)"))
    assert server.metric("queries_running") == 0
    with pytest.raises(flight.FlightError):
        fetch(client, " " * 20_000_000)
    until(lambda: server.events("request_refused"))

    server = hayfork.serve("--query-timeout=1s")
    client = flight.connect(f"grpc://{server.flight}")
    stalled = client.do_get(flight.Ticket("FROM range(1000000000000)"))
    until(lambda: server.metric("queries_total", outcome="timeout") == 1)
    # The outcome is counted before the query has been torn down.
    until(lambda: server.metric("queries_running") == 0)
    with pytest.raises(flight.FlightTimedOutError):
        stalled.read_all()
