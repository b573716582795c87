"""Keys, the bounds of a client's SQL, limits, TLS and stopping."""

import http.client
import signal
import socket
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pyarrow.flight as flight
import pytest
from served import PATIENCE, replace_parquet, until

ENDLESS = "SELECT sum(hash(i)) FROM range(1000000000000000) r(i)"
KEYS = {"auth": {"api-key": {"keys": ["reader-key", "${secrets:WRITER}:rw"]}}}
WRITES = [
    "INSERT INTO orders VALUES (-1, 'x')",
    "WITH w AS (SELECT 1) DELETE FROM orders",
    "/* SELECT */ UPDATE orders SET email = id",
    "CREATE TABLE t AS SELECT 1",
    "CREATE VIEW v AS SELECT 1",
    "CREATE INDEX i ON orders USING min_max (id)",
    "ALTER TABLE orders DROP INDEX email_hash",
    "DROP TABLE orders",
    "PREPARE p AS DELETE FROM orders",
]
DISGUISED_WRITES = [
    "SELECT 1; DELETE FROM orders",
    "EXPLAIN ANALYZE DELETE FROM orders",
    "WITH d AS (DELETE FROM orders RETURNING id) SELECT * FROM d",
    "FROM query('DELETE FROM orders')",
]


def send(server, sql):
    connection = server.connect()
    connection.request("POST", "/v1/sql", sql)
    return connection


def test_keys(hayfork):
    hayfork.env["WRITER"] = "writer-key"
    server = hayfork.serve_orders("--log-queries", runtime=KEYS)
    lookup = "SELECT id FROM orders WHERE id = 1"
    for key in ("", "reader-ke", "reader-keyreader-key", "writer-key:rw"):
        assert server.sql(lookup, X_API_Key=key).status == 401
    assert [server.request(p).status for p in ("/health", "/v1/ready")] == [200] * 2
    closed = ("/v1/status", "/v1/datasets", "/metrics", "/openapi.json")
    assert [server.request(p).status for p in closed] == [401] * 4
    assert server.rows(lookup, Authorization="Bearer reader-key", Origin="null") == [(1,)]

    server.key = "reader-key"
    assert server.metric("queries_total", outcome="ok") == 1
    assert {sql: server.sql(sql).status for sql in WRITES} == dict.fromkeys(WRITES, 403)
    assert all(server.sql(sql).status in (400, 403) for sql in DISGUISED_WRITES)
    assert server.request("/v1/datasets/orders/acceleration/refresh", "").status == 403
    assert server.rows("SELECT count(*), max(email) FROM orders") == [(100_000, "u9@x")]
    assert "writer-key" in server.sql("SELECT error('writer-key')").text

    server.key = "writer-key"
    assert server.rows(WRITES[0]) == [(1,)]
    assert "defined by the pod" in server.sql("DROP TABLE orders").text
    server.stop()
    assert len(server.events("query")) == 3
    assert "er-key" not in server.log_path.read_text()


def test_sql_reaches_only_the_served_tables(hayfork):
    hayfork.write("private.csv", "word\nconfidential\n")
    hayfork.write("public.csv", "word\nhello\n")
    replace_parquet(hayfork.folder / "private.parquet", word=["confidential"])
    listener = socket.create_server(("127.0.0.1", 0))
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    hayfork.env |= {"AWS_ENDPOINT_URL": url, "AWS_ALLOW_HTTP": "true"}
    hayfork.env |= {"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "confidential"}
    server = hayfork.serve_orders(datasets=[{"name": "public", "from": "file:public.csv"}])
    before = set(hayfork.folder.iterdir())
    tables = [
        *(f"{q}private.{kind}{q}" for kind in ("csv", "parquet") for q in ("'", '"', "")),
        "'public.csv'",
        "'*.parquet'",
        "['private.parquet']",
        "a.b.c.'private.csv'",
        f"'{url}/x.csv'",
        "'s3://bucket/x.parquet'",
        "read_parquet('private.parquet')",
        "system.main.\"READ_TEXT\" /**/ ('private.csv')",
        "read_csv\u00a0('private' || '.csv')",
        "glob('*')",
        "query_table('private.csv')",
        "histogram('pg_settings', name)",
        "duckdb_settings()",
        "'pg_settings'",
        "enable_logging()",
    ]
    statements = [
        *(f"SELECT * FROM {table}" for table in tables),
        *(f"CREATE TABLE t AS SELECT * FROM {table}" for table in tables),
        "SELECT * FROM 'private.parquet' WHERE word = 'confidential'",
        "CREATE VIEW v AS FROM 'private.parquet'",
        "INSERT INTO orders SELECT -1, word FROM 'private.csv'",
        "CREATE TABLE t (a TEXT DEFAULT current_setting('temp_directory'))",
        "DESCRIBE 'private.parquet'",
        "SHOW INDEXES FROM 'private.parquet'",
        "ALTER TABLE 'private.parquet' ADD INDEX i LOCAL USING hash ON (word)",
        "COPY orders TO 'out.csv'",
        "COPY orders FROM 'private.csv'",
        "ATTACH 'out.db'",
        "LOAD json",
        "SELECT getenv('AWS_SECRET_ACCESS_KEY')",
        "SELECT 'temp_directory'.current_setting()",
        "SELECT setseed(0.5)",
        "SET threads = 1",
        "SET use_indexes = false",
    ]
    for sql in statements:
        response = server.sql(sql)
        assert response.status in (400, 403), sql
        assert "confidential" not in response.text, sql
    terms = '{"refresh_sql": "FROM read_csv(\'private.csv\')"}'
    assert server.request("/v1/datasets/orders/acceleration/refresh", terms).status == 403
    assert server.refresh("orders", refresh_sql="SELECT 1 id, word email FROM 'private.csv'")
    assert server.metric("refreshes_total", outcome="failed") == 1

    assert set(hayfork.folder.iterdir()) == before
    listener.setblocking(False)
    with listener, pytest.raises(BlockingIOError):
        listener.accept()
    assert server.rows("FROM public") == [("hello",)]
    harmless = "SELECT histogram(i), 1 AS query, 'x' = 'pg_settings' FROM range(1) r(i)"
    assert server.rows(harmless) == [({"0": 1}, 1, False)]


def test_web_pages_cannot_use_a_server_without_keys(hayfork):
    server = hayfork.serve(datasets=[])
    for header in ({"Origin": "null"}, {"Host": "other.test"}, {"Sec_Fetch_Site": "cross-site"}):
        assert server.sql("SELECT 1", **header).status == 403
        assert server.request("/v1/datasets", **header).status == 403
    assert server.sql("SELECT 1", Host="localhost:8090").status == 200


@pytest.mark.parametrize(
    ("options", "pod", "status", "words"),
    [
        (["--http=0.0.0.0:0"], "{}", 1, "--allow-remote-without-keys"),
        (["--flight=0.0.0.0:0"], "{}", 1, "--allow-remote-without-keys"),
        (["--http=0.0.0.0:0"], "runtime: {auth: {api-key: {keys: [a-key]}}}", 1, "unencrypted"),
        ([], "runtime: {auth: {api-key: {keys: []}}}", 1, "no keys"),
        ([], "runtime: {auth: {api-key: {keys: ['${env:UNSET}']}}}", 1, "UNSET"),
        ([], "runtime: {auht: {}}", 1, '"auth"'),
        (["--pod=missing.yaml"], "{}", 1, "missing.yaml"),
        (["--tls-key=k", "--tls-certificate=c"], "{}", 1, "certificate"),
        (["--tls-key=k"], "{}", 2, "both"),
        (["--query-timeout=5"], "{}", 2, "a time"),
        (["--http=8090"], "{}", 2, "HOST:PORT"),
        (["--nothing"], "{}", 2, "--nothing"),
    ],
)
def test_it_does_not_start(hayfork, options, pod, status, words):
    hayfork.write("spicepod.yaml", pod)
    done = hayfork.run("serve", "--http=127.0.0.1:0", "--flight=127.0.0.1:0", *options)
    assert (done.returncode, words in done.stderr) == (status, True), done.stderr


def test_scans_queue_and_lookups_pass_them(hayfork):
    replace_parquet(hayfork.folder / "logs/0.parquet", id=range(5000))
    hayfork.index("add", "logs/", "--hash", "id")
    logs = {"name": "logs", "from": "file:logs/"}
    server = hayfork.serve_orders("--max-running=1", "--max-queued=1", datasets=[logs])
    # A worker reads this shape once. After that, no thread needs DuckDB or a place in the queue.
    joined = "SELECT a.id, 1 AS n FROM orders a JOIN {} b ON b.id = a.id WHERE a.id = {}"
    for table in ("orders", "logs"):
        assert server.rows(joined.format(table, 3)) == [(3, 1)]
    clients = [send(server, ENDLESS), send(server, ENDLESS)]
    until(lambda: server.metric("queries_queued") == 1)
    refused = server.sql("SELECT 1")
    assert (refused.status, "--max-queued" in refused.text) == (503, True)
    for table in ("orders", "logs"):
        assert server.rows(f"SELECT id FROM {table} WHERE id = 4") == [(4,)]
        assert server.rows(joined.format(table, 4)) == [(4, 1)]
    for client in clients:
        client.close()
    until(lambda: server.metric("queries_total", outcome="cancelled") == 2)
    assert server.rows("SELECT 1") == [(1,)]


def test_time_and_memory_run_out(hayfork):
    server = hayfork.serve_orders("--query-timeout=500ms")
    assert server.sql(ENDLESS).status == 504
    assert server.sql(f"INSERT INTO orders SELECT -1, ({ENDLESS})").status == 504
    assert server.rows("SELECT * FROM orders WHERE id = -1") == []
    server.refresh("orders", refresh_sql=ENDLESS)
    assert "took longer" in until(lambda: server.events("refresh_failed"))[0]["error"]
    server = hayfork.serve("--query-memory=32MiB", "--max-spill=0")
    assert server.sql("SELECT list(i) FROM range(100000000) r(i)").status == 503
    assert server.rows("SELECT 1") == [(1,)]
    server = hayfork.serve("--max-memory=400MiB")
    refused = server.sql("CREATE TABLE t AS FROM range(1000000000)")
    assert (refused.status, "--max-memory" in refused.text) == (503, True)
    assert server.rows("SELECT count(*) FROM orders") == [(100_000,)]


def test_connections_are_limited_and_time_out(hayfork):
    server = hayfork.serve("--max-connections=1", datasets=[])
    first = server.connect()
    assert server.request("/health", connection=first).status == 200
    assert "--max-connections" in server.request("/health").text
    assert server.request("/health", connection=first).status == 200
    with socket.create_connection(server.flight.split(":"), PATIENCE) as held:
        assert held.recv(1)
        with socket.create_connection(server.flight.split(":"), PATIENCE) as second:
            assert b"--max-connections" in second.makefile("rb").read()

    server = hayfork.serve("--idle-timeout=300ms", "--io-timeout=300ms")
    with socket.create_connection(server.http.split(":"), PATIENCE) as idle:
        assert idle.recv(1) == b""
    stalled = send(server, "FROM range(1000000000000)")
    until(lambda: server.metric("queries_total", outcome="cancelled") == 1)
    stalled.close()


def test_tls_on_both_ports(hayfork):
    make = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
    command = [*make.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(command, cwd=hayfork.folder, check=True, capture_output=True)
    server = hayfork.serve_orders("--tls-certificate=cert.pem", "--tls-key=key.pem")
    certificate = hayfork.folder / "cert.pem"
    trust = ssl.create_default_context(cafile=certificate)
    secure = http.client.HTTPSConnection(server.http, context=trust, timeout=PATIENCE)
    assert len(server.rows("FROM orders", connection=secure)) == 100_000
    with pytest.raises((ConnectionError, http.client.BadStatusLine)):
        server.request("/health")
    client = flight.connect(f"grpc+tls://{server.flight}", tls_root_certs=certificate.read_bytes())
    assert client.do_get(flight.Ticket("FROM orders")).read_all().num_rows == 100_000


def test_sigterm_drains(hayfork):
    server = hayfork.serve(datasets=[])
    idle = server.connect()
    idle.connect()
    response = send(server, "FROM range(3000000)").getresponse()
    client = flight.connect(f"grpc://{server.flight}")
    stream = client.do_get(flight.Ticket("FROM range(10000000)"))
    server.process.send_signal(signal.SIGTERM)
    assert idle.sock.recv(1) == b""
    assert response.read().endswith(b'{"range":2999999}]')
    assert stream.read_all().num_rows == 10_000_000
    assert server.process.wait(PATIENCE) == 0
    assert server.events("stopped")

    server = hayfork.serve("--drain-timeout=100ms")
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(server.sql, ENDLESS)
        until(lambda: server.metric("queries_running") == 1)
        assert server.stop() == 0
        assert answer.result().status == 503
