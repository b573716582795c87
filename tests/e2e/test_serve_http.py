"""`hayfork serve` over HTTP: routes, formats and the protocol."""

import json
import re
import socket
import subprocess
from decimal import Decimal

import pyarrow as pa
from served import PATIENCE, until

ARROW = "application/vnd.apache.arrow.stream"
VALUES = {
    "9223372036854775807": 9223372036854775807,
    "(-128)::TINYINT": -128,
    "18446744073709551615::UBIGINT": 18446744073709551615,
    "(-99999999999999999999999999999999999999)::HUGEINT": 1 - 10**38,
    "340282366920938463463374607431768211455::UHUGEINT": 2**128 - 1,
    f"'-{10**50 + 7}'::BIGNUM": -(10**50) - 7,
    "12345678901234567890.123456789": Decimal("12345678901234567890.123456789"),
    "(-0.05)::DECIMAL(6,3)": Decimal("-0.050"),
    "0.1::FLOAT": Decimal("0.1"),
    "1e300": Decimal("1e300"),
    "'nan'::DOUBLE": "NaN",
    "'-inf'::FLOAT": "-Infinity",
    "true": True,
    "NULL::INT": None,
    "'a\"\\' || chr(10) || chr(1) || 'é東'": 'a"\\\n\x01é東',
    "'\\x00\\xFF'::BLOB": "00ff",
    "DATE '2024-02-29'": "2024-02-29",
    "DATE '99999-01-01'": "+99999-01-01",
    "'-infinity'::DATE": "-infinity",
    "TIME '01:02:03.5'": "01:02:03.500",
    "TIMETZ '01:02:03-05:30'": "01:02:03-05:30",
    "TIMESTAMP '1969-12-31 23:59:59.999999'": "1969-12-31T23:59:59.999999",
    "TIMESTAMP_NS '2025-01-01 00:00:00.000000001'": "2025-01-01T00:00:00.000000001",
    "TIMESTAMP_S '2025-01-01 10:00:00'": "2025-01-01T10:00:00",
    "TIMESTAMPTZ '2025-01-01 01:00:00+01'": "2025-01-01T00:00:00Z",
    "'infinity'::TIMESTAMP": "infinity",
    "INTERVAL '14 months 3 days -1.5 seconds'": "P14M3DT-1.500S",
    "'0123abcd-0000-4000-8000-00000000ffff'::UUID": "0123abcd-0000-4000-8000-00000000ffff",
    "'00101'::BIT": "00101",
    "'{\"a\": 1}'::JSON": '{"a": 1}',
    "[[1, NULL], NULL, []]": [[1, None], None, []],
    "[1, 2]::INT[2]": [1, 2],
    "{'a': 'nan'::DOUBLE, 'b\"': [1.50]}": {"a": "NaN", 'b"': [Decimal("1.50")]},
    "MAP {1: 'x', 2: NULL}": {"1": "x", "2": None},
    "union_value(n := 2)": {"n": 2},
}


def exchange(server, request):
    """Sends bytes, and reads until the server closes."""
    host, port = server.http.split(":")
    with socket.create_connection((host, int(port)), PATIENCE) as connection:
        connection.sendall(request)
        return connection.makefile("rb").read().decode()


def test_values_are_exact_in_both_lanes(hayfork):
    server = hayfork.serve(datasets=[])
    columns = ", ".join(f"{sql} AS c{i}" for i, sql in enumerate(VALUES))
    server.rows(f"CREATE TABLE t AS SELECT i AS id, {columns} FROM range(3) r(i)")
    server.rows("CREATE UNIQUE INDEX by_id ON t (id)")
    for query in ("SELECT * FROM t WHERE id = 2", "SELECT * FROM t OFFSET 2"):
        (row,) = json.loads(server.sql(query).body, parse_float=Decimal)
        assert dict(zip(["id", *VALUES], row.values(), strict=True)) == {"id": 2} | VALUES
    assert server.metric("query_duration_seconds_count", lane="lookup") == 1


def test_formats(hayfork):
    server = hayfork.serve_orders()
    for where in ("id = 7", "id + 0 = 7"):
        query = f"SELECT id, email, id FROM orders WHERE {where}"
        assert server.sql(query, Accept="x/y").text == '[{"id":7,"email":"u7@x","id_1":7}]'
        csv = server.sql(query, Accept="text/plain;q=0.5, text/csv")
        assert csv.text == "id,email,id\n7,u7@x,7\n"
        assert csv.headers["Content-Type"].startswith("text/csv")
        assert "| 7  | u7@x  | 7  |\n" in server.sql(query, Accept="text/plain").text
        table = pa.ipc.open_stream(server.sql(query, Accept=ARROW).body).read_all()
        assert table["email"].to_pylist() == ["u7@x"]
        spice = json.loads(server.sql(query, Accept="application/vnd.spiceai.sql.v1+json").body)
        assert spice["row_count"] == len(spice["data"]) == 1
        assert [f["data_type"] for f in spice["schema"]["fields"]] == ["Int64", "Utf8", "Int64"]
    assert server.rows("SELECT * FROM orders WHERE id = -1") == []
    csv = server.sql("""SELECT '' a, NULL b, 'x,"y' c, [1, 2] d""", Accept="text/csv")
    assert csv.text == 'a,b,c,d\n"",,"x,""y","[1,2]"\n'
    assert server.sql("DELETE FROM orders WHERE id < 3").text == '[{"count":3}]'


def test_parameters(hayfork):
    server = hayfork.serve_orders()
    assert server.rows("SELECT email FROM orders WHERE id = $1", [5]) == [("u5@x",)]
    assert server.rows("SELECT id FROM orders WHERE email=:m", {"m": "u6@x", "z": 1}) == [(6,)]
    assert server.metric("rows_read_total", table="orders") == 2
    assert server.metric("rows_skipped_total", index="primary_key") == 99_999
    named = "SELECT :b::INT + $a x, ':a' y, {'k':a}.k z, [7, 8][1:a] s FROM (SELECT 1 a) LIMIT :a"
    assert server.rows(named, {"a": 1, "b": "2"}) == [(3, ":a", 1, [7])]
    assert server.rows("SELECT ?, ?, ?", ["'; --", None, 2**70]) == [("'; --", None, 2**70)]
    for body, words in {
        "SELECT 1": "not JSON",
        "[]": "must be",
        '{"sql": 1}': "must be",
        '{"sql": "SELECT ?", "parameters": [[1]]}': "a parameter must be",
        '{"sql": "SELECT :a", "parameters": {"b": 1}}': ":a is given no value",
        '{"sql": "SELECT ?"}': "1 parameters",
    }.items():
        response = server.request("/v1/sql", body, Content_Type="application/json")
        assert (response.status, words in response.text) == (400, True), response.text


def test_routes_match_their_description(hayfork):
    server = hayfork.serve_orders()
    paths = json.loads(server.request("/openapi.json").body)["paths"]
    assert len(paths) == 8
    for path, methods in paths.items():
        ((method, operation),) = methods.items()
        url, posts = path.replace("{name}", "orders"), method == "post"
        status = server.request(url, "" if posts else None).status
        assert status < 300
        assert str(status) in operation["responses"]
        assert server.request(url, None if posts else "").status == 405
    assert server.request("/health").text == "ok"
    assert server.request("/v1/nothing").status == 404
    status = json.loads(server.request("/v1/status").body)
    assert {"name": "flight", "endpoint": server.flight, "status": "Ready"} in status
    assert json.loads(server.request("/v1/datasets").body) == [
        {
            "from": "file:orders.parquet",
            "name": "orders",
            "acceleration_enabled": True,
            "replication_enabled": False,
        }
    ]
    sample = re.compile(r'# (HELP|TYPE) .*|hayfork_\w+(\{(\w+="[^"]*",?)+\})? [\d.e+-]+')
    assert all(map(sample.fullmatch, server.request("/metrics").text.splitlines()))


def test_curl(hayfork):
    server = hayfork.serve_orders()
    hayfork.write("long.sql", "SELECT count(*) n FROM orders --" + "x" * 2_000_000)

    def curl(*options):
        command = ["curl", "-sS", "--noproxy", "*", f"http://{server.http}/v1/sql", *options]
        return subprocess.run(command, cwd=hayfork.folder, capture_output=True, text=True)

    assert curl("-d", "SELECT id FROM orders WHERE id = 1").stdout == '[{"id":1}]'
    assert curl("-d@long.sql", "-H", "Transfer-Encoding: chunked").stdout == '[{"n":100000}]'
    assert "100 Continue" in curl("-d@long.sql", "-i", "-H", "Expect: 100-continue").stdout
    assert len(json.loads(curl("-d", "FROM orders", "--http1.0").stdout)) == 100_000
    # An error after the first rows must not look like their end.
    late = curl("-d", "SELECT if(i < 3000000, i, error('late')) FROM range(4000000) r(i)")
    assert late.returncode != 0
    assert not late.stdout.endswith("]")


def test_pipelined_requests_are_answered_in_order(hayfork):
    server = hayfork.serve_orders()
    queries = [f"SELECT id FROM orders WHERE id {'+ 0' * (i % 2)} = {i}" for i in range(20)]
    requests = [f"POST /v1/sql HTTP/1.1\r\nContent-Length: {len(q)}\r\n\r\n{q}" for q in queries]
    last = "HEAD /health HTTP/1.1\r\nConnection: close\r\n\r\n"
    answers = exchange(server, "".join([*requests, last]).encode())
    assert re.findall(r'"id":(\d+)', answers) == [str(i) for i in range(20)]
    assert answers.endswith("Content-Length: 2\r\n\r\n")


def test_bad_requests_are_refused(hayfork):
    server = hayfork.serve("--max-request-size=1000", "--io-timeout=300ms", datasets=[])
    post = b"POST /v1/sql HTTP/1.1\r\n"
    for request, status in {
        b"\x16\x03\x01 hello\r\n\r\n": 400,
        post + b"Content-Length: 1\r\nContent-Length: 2\r\n\r\nab": 400,
        post + b"Content-Length: 1001\r\n\r\n": 413,
        post + b"Transfer-Encoding: chunked\r\n\r\n" + (b"64\r\n" + b"x" * 100 + b"\r\n") * 11: 413,
        post + b"X: " + b"x" * 70_000 + b"\r\n\r\n": 431,
        post + b"Content-Length: 9\r\n\r\nSEL": 408,
    }.items():
        assert exchange(server, request).startswith(f"HTTP/1.1 {status} ")
    assert server.sql(b"SELECT '\xff'").status == 400
    assert until(lambda: server.events("query_failed"))[0]["outcome"] == "invalid"
    assert server.rows("SELECT 1") == [(1,)]


def test_a_result_streams_at_the_clients_pace(hayfork):
    server = hayfork.serve(datasets=[])
    for accept in ("application/json", ARROW):
        connection = server.connect()
        # Terabytes, so only a server that waits for its client can answer.
        connection.request("POST", "/v1/sql", "FROM range(1000000000000)", {"Accept": accept})
        response = connection.getresponse()
        assert len(response.read(5_000_000)) == 5_000_000
        assert server.metric("queries_running") == 1
        assert server.metric("memory_resident_bytes") < 2**30
        connection.close()
        until(lambda: server.metric("queries_running") == 0)
    assert server.metric("queries_total", outcome="cancelled") == 2


def test_a_database_folder_beside_a_pod(hayfork):
    views = [{"name": "few", "sql": "FROM orders LIMIT 2"}]
    server = hayfork.serve_orders("--db=shop", "--pod=.", views=views)
    server.rows("CREATE TABLE kept (id BIGINT PRIMARY KEY, email TEXT)")
    assert server.rows("INSERT INTO kept FROM orders") == [(100_000,)]
    server.rows("UPDATE kept SET email = 'new' WHERE id = 5")
    server.rows("ALTER TABLE kept ADD COLUMN level INTEGER DEFAULT 1")
    assert server.sql("ALTER TABLE orders ADD COLUMN level INTEGER").status == 403
    assert "error: " in hayfork.run("serve", "--db=shop", "--http=127.0.0.1:0").stderr
    assert server.stop() == 0
    for options, tables in {("--pod=.",): ["few", "kept", "orders"], (): ["kept"]}.items():
        server = hayfork.serve("--db=shop", *options)
        assert [row[0] for row in server.rows("SHOW TABLES")] == tables
        assert server.rows("SELECT email FROM kept WHERE id = ?", [5]) == [("new",)]
        assert server.metric("rows_read_total", table="kept", index="primary_key") == 1
        assert server.stop() == 0


def test_the_server_goes_on_after_an_internal_error_of_duckdb(hayfork):
    server = hayfork.serve_orders()
    assert server.sql("""SELECT "="(1, 'a'::BLOB)""").status >= 400
    assert server.rows("SELECT sum(i)::INT FROM range(5) r(i)") == [(10,)]
