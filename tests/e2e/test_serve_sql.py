"""What a client's SQL may do, and what it may not."""

import json
import random
import signal
from decimal import Decimal

import pyarrow.flight as flight
from served import PATIENCE, replace_parquet, until

DISGUISED = [
    "EXPLAIN (ANALYZE) CREATE MACRO abs(x) AS 777",
    "EXPLAIN (ANALYZE) CREATE TABLE z AS PIVOT (SELECT 1 a) ON a",
    "EXPLAIN (ANALYZE) COPY (SELECT 1) TO 'public.csv' (use_tmp_file false)",
    "EXPLAIN (ANALYZE) SET VARIABLE x = 42",
    "EXPLAIN (FORMAT json, ANALYZE) PREPARE p AS SELECT 1",
    "EXPLAIN (ANALYZE) BEGIN",
    "WITH c AS (COPY (SELECT 1) TO 'public.csv' (use_tmp_file false)) SELECT 1",
]


def test_limits_on_every_kind_of_table(hayfork):
    ids = range(5000)
    replace_parquet(hayfork.folder / "logs/0.parquet", id=ids, s=[{"a": i} for i in ids])
    hayfork.sql("--db=db", "CREATE TABLE kept WITH (store = column) AS FROM 'logs/0.parquet'")
    logs = {"name": "logs", "from": "file:logs/"}
    held = logs | {"name": "held", "acceleration": {"primary_key": "id"}}
    server = hayfork.serve("--db=db", "--pod=.", datasets=[logs, held])
    for table in ("logs", "held", "kept"):
        assert len(server.rows(f"select * from {table} limit 1")) == 1
        assert server.rows(f"SELECT id FROM {table} ORDER BY id DESC LIMIT 2") == [(4999,), (4998,)]
        assert server.rows(f"FROM {table} WHERE s.a = 7 LIMIT 5") == [(7, {"a": 7})]
        assert server.rows(f"SELECT count(*) FROM {table} WHERE s.a < 9") == [(9,)]


def test_a_served_row_table_keeps_its_writes(hayfork):
    hayfork.sql(
        "--db=db", "CREATE TABLE t (a INT, b INT, s TEXT, PRIMARY KEY (a, b)) WITH (store = row)"
    )
    hayfork.env["HAYFORK_API_KEYS"] = "writer:rw"
    server = hayfork.serve("--db=db")
    server.key = "writer"
    server.rows("INSERT INTO t SELECT range // 10, range % 10, range::TEXT FROM range(1000)")
    server.rows("UPDATE t SET s = ? WHERE a = 7 AND b = 1", ["changed"])
    server.rows("DELETE FROM t WHERE a = 7 AND b > 1")
    assert server.rows("SELECT s FROM t WHERE a = ? AND b = ?", [7, 1]) == [("changed",)]
    assert server.stop() == 0
    assert hayfork.rows("--db=db", "SELECT s FROM t WHERE a = 7 ORDER BY b") == [
        ("70",),
        ("changed",),
    ]


def test_duckdb_runs_only_queries(hayfork):
    public = hayfork.write("public.csv", "word\nhello\n")
    server = hayfork.serve(datasets=[{"name": "public", "from": "file:public.csv"}])
    for sql in DISGUISED:
        assert server.sql(sql).status == 400, sql
        assert "not supported" in hayfork.error(sql), sql
    assert public.read_text() == "word\nhello\n"
    assert server.rows("SELECT abs(-1)") == [(1,)]
    assert server.rows("EXPLAIN ANALYZE ((SELECT 1) UNION (SELECT 2))")
    assert server.rows("PIVOT (SELECT 'x' a) ON a") == [(1,)]


def test_closed_names_are_judged_by_their_place(hayfork):
    server = hayfork.serve(datasets=[])
    for table in (
        "$$pg_settings$$",
        "$q$PG_settings$q$",
        "E'pg_settings'",
        r"E'pg\x5fsettings'",
        "'pg_'\n'settings'",
        "range(1) by, pg_settings",
    ):
        refused = server.sql(f"FROM {table}")
        assert (refused.status, "syntax error" in refused.text) == (400, True), table
    for table in (
        "range(1) b, pg_settings",
        "pg_catalog.pg_settings",
        "x: pg_settings",
        "(range(1) CROSS JOIN 'pg_settings')",
        "(SUMMARIZE pg_settings)",
        "range(1), LATERAL duckdb_settings()",
    ):
        assert server.sql(f"FROM {table}").status == 403, table
    assert server.sql("SELECT 1, current_setting('threads') AS materialized").status == 403
    for sql, value in {
        "SELECT s IN ('pg_class', 'pg_type') FROM (VALUES ('pg_class')) v(s)": True,
        "WITH summary(a) AS (SELECT 1), stats(b) AS (FROM summary) FROM stats": 1,
        "SELECT cardinality(histogram(i)) FROM range(3) r(i)": 3,
        "SELECT 'a' GLOB ('a*')": True,
        "SELECT 'a' IS DISTINCT FROM 'pg_class' AS pg_type": True,
        r"SELECT E'a\n'": "a\n",
        "SELECT x FROM (VALUES (1)) stats(x)": 1,
        "SELECT x FROM (VALUES (1)) AS current_setting(x)": 1,
        "SELECT extract(year FROM pg_class) FROM (SELECT DATE '2020-01-01' pg_class)": 2020,
        "FROM (SELECT 1 pg_type) a JOIN (SELECT 1 pg_type) b USING (pg_type)": 1,
        "SELECT a FROM (SELECT 1 a, 2 pg_am) ORDER BY a DESC, pg_am": 1,
    }.items():
        assert server.rows(sql) == [(value,)]


def test_a_closed_function_is_found_in_every_part_of_a_statement(hayfork):
    hayfork.sql(
        "--db=db",
        "CREATE TABLE t (a INT, s TEXT); CREATE VIEW v AS SELECT current_setting('threads') n",
    )
    hayfork.env["HAYFORK_API_KEYS"] = "writer:rw"
    server = hayfork.serve("--db=db")
    server.key = "writer"
    for sql in (
        "SELECT list_transform([1], lambda x: {})",
        "SELECT * REPLACE ({} AS a) FROM t",
        "SELECT COLUMNS([{}]) FROM t",
        "SELECT sum(a) FILTER ({} > 0) FROM t",
        "SELECT sum(a) OVER w FROM t WINDOW w AS (ROWS {} PRECEDING)",
        "SELECT DISTINCT ON ({}) a FROM t",
        "SELECT 1 FROM t GROUP BY ROLLUP ({})",
        "SELECT 1 UNION SELECT 2 LIMIT {}",
        "SELECT 1 = ANY (SELECT {})",
        "FROM range({})",
        "FROM (VALUES ({}))",
        "FROM t AT (VERSION => {})",
        "FROM t JOIN t u ON {} > 0",
        "FROM t JOIN t u NEAREST BY DISTANCE {}",
        "WITH unused AS (SELECT {}) SELECT 1",
        "WITH RECURSIVE r(a, b) USING KEY (a, max({})) AS (SELECT 1, 2 UNION FROM r) FROM r",
        "PIVOT t ON a + {}",
        "PIVOT t ON a IN (SELECT {})",
        "PIVOT t ON a IN (1) USING max({})",
        "UNPIVOT t ON a + {}",
        "DESCRIBE SELECT {}",
        "SUMMARIZE SELECT {}",
        "EXPLAIN ANALYZE SELECT {}",
        "INSERT INTO t VALUES ({}, '')",
        "UPDATE t SET a = {}",
        "DELETE FROM t WHERE a = {}",
        "CREATE TABLE u (a INT DEFAULT {})",
        "ALTER TABLE t ADD COLUMN b INT DEFAULT {}",
        "CREATE VIEW w AS SELECT {}",
    ):
        refused = server.sql(sql.format("current_setting('threads')"))
        assert (refused.status, "current_setting is not" in refused.text) == (403, True), sql
    assert "current_setting is not available" in server.sql("FROM v").text
    for sql in ("DESCRIBE SHOW threads", "SELECT 'a' UNION SHOW temp_directory"):
        assert "not supported" in server.sql(sql).text, sql


def test_number_parameters_keep_their_digits(hayfork):
    def run(sql, numbers):
        body = f'{{"sql": "{sql}", "parameters": [{",".join(numbers)}]}}'
        return server.request("/v1/sql", body, Content_Type="application/json")

    def cast(numbers, to):
        sql = f"SELECT unnest([{','.join([f'?::{to}'] * len(numbers))}]) v"
        return [row["v"] for row in json.loads(run(sql, numbers).body, parse_float=Decimal)]

    server = hayfork.serve(datasets=[])
    exact = ["0.57", "-5.7e-1", "1e-07", "1e19", "99999999999999.99", "0.123456789012345678"]
    assert cast(exact, "DECIMAL(38, 18)") == [Decimal(text) for text in exact]
    draw = random.Random(1)
    doubles = [draw.uniform(-1, 1) * 10 ** draw.randint(-25, 25) for _ in range(500)] + [1e300]
    assert [float(v) for v in cast([repr(d) for d in doubles], "DOUBLE")] == doubles
    largest = "SELECT 18446744073709551615::UBIGINT = ? AS same"
    assert run(largest, [str(2**64)]).text == '[{"same":false}]'
    assert "38 digits" in run(largest, ["9" * 39]).text


def test_the_pods_datasets_keep_their_indexes_and_rows(hayfork):
    replace_parquet(hayfork.folder / "logs/0.parquet", id=range(10))
    logs = {"name": "logs", "from": "file:logs/"}
    held = logs | {"name": "held", "acceleration": {"indexes": {"id": "enabled"}}}
    server = hayfork.serve(datasets=[logs, held])
    before = set(hayfork.folder.rglob("*"))
    for table in ("logs", "held"):
        for sql in (
            f"CREATE INDEX i ON {table} USING min_max (id)",
            f"ALTER TABLE {table} DROP INDEX id_hash",
            "DROP INDEX id_hash",
            f"DELETE FROM {table}",
            f"UPDATE {table} SET id = 1",
            f"INSERT INTO {table} VALUES (1)",
        ):
            assert server.sql(sql).status == 403, sql
    assert set(hayfork.folder.rglob("*")) == before


def test_options_set_how_clients_read_files(hayfork):
    replace_parquet(hayfork.folder / "logs/0.parquet", id=range(5000))
    total = "SELECT sum(id) FROM logs"
    server = hayfork.serve(
        "--max-scan-bytes=1KiB", datasets=[{"name": "logs", "from": "file:logs/"}]
    )
    assert "max_scan_bytes" in server.sql(total).text
    trusting = hayfork.serve("--trust-listing-seconds=1000")
    skipping = hayfork.serve("--skip-unreadable-files")
    expected = trusting.rows(total)
    hayfork.write("logs/1.parquet", "this is not Parquet")
    assert "1.parquet" in server.sql(total).text
    assert trusting.rows(total) == skipping.rows(total) == expected


def test_draining_awaits_the_tickets_it_gave(hayfork):
    server = hayfork.serve(datasets=[])
    client = flight.connect(f"grpc://{server.flight}")
    info = client.get_flight_info(flight.FlightDescriptor.for_command("FROM range(5)"))
    server.process.send_signal(signal.SIGTERM)
    until(lambda: server.events("draining"))
    assert client.do_get(info.endpoints[0].ticket).read_all().num_rows == 5
    assert server.process.wait(PATIENCE) == 0
