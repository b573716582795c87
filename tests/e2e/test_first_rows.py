"""ORDER BY ... LIMIT and a bare LIMIT read only what they need; max_scan_bytes bounds the rest."""

import pytest
from parquet_data import by_trace, parquet, write_events

ROWS = 1_000_000
EVENTS = f"""
    SELECT i AS ts, if(i % 8 = 4, 'slow query on shard ', 'request done ') || i % 10 AS message
    FROM range({ROWS}) r(i)"""
SLOW = "message LIKE '%slow query%'"


@pytest.fixture(params=["files", "MEMORY", "COLUMN"])
def events(request, hayfork):
    """A session whose table `t` has a thousand fragments. Two threads read at most one too many."""
    session = hayfork.session()
    session.ask("SET threads = 2")
    session.ask("SET fragment_rows = 1000")
    table = "t"
    if request.param == "files":
        session.ask(f"COPY ({EVENTS}) TO 't.parquet'")
        table = "'t.parquet'"
    else:
        session.ask(f"CREATE TABLE t WITH (STORE = {request.param}) AS {EVENTS}")
    session.ask(f"ALTER TABLE {table} ADD INDEX USING min_max ON (ts)")
    return session, table


def test_the_first_rows_cost_under_a_hundredth_of_the_table(events):
    session, table = events
    slow = range(4, ROWS, 8)
    for clauses, expected in [
        (f"WHERE {SLOW} ORDER BY ts DESC LIMIT 100", slow[::-1][:100]),
        (f"WHERE {SLOW} ORDER BY ts DESC, message LIMIT 100 OFFSET 200", slow[::-1][200:300]),
        ("WHERE ts > 500000 AND md5(message) <> '' ORDER BY ts LIMIT 3", range(500001, 500004)),
        (f"WHERE {SLOW} LIMIT 300", slow[:300]),
        ("LIMIT 5 OFFSET 2", range(2, 7)),
    ]:
        answer = session.ask(f"SELECT * FROM {table} {clauses}")
        assert [row[0] for row in answer.rows] == list(expected), clauses
        assert answer.rows_read < ROWS / 100, clauses

    answer = session.ask(f"SELECT ts FROM {table} WHERE ts % 400000 = 1 ORDER BY ts DESC LIMIT 4")
    assert (answer.rows, answer.rows_read) == ([(800001,), (400001,), (1,)], ROWS)
    plan = session.rows(f"EXPLAIN FROM {table} ORDER BY ts DESC LIMIT 1")
    assert ("  index ts_min_max: orders the fragments, to stop at the LIMIT",) in plan


def test_a_select_list_may_take_the_sort_columns_name(hayfork):
    session = hayfork.session()
    session.ask("SET threads = 1")
    session.ask("CREATE TABLE s WITH (FRAGMENT_ROWS = 2) AS SELECT i id, 0 x FROM range(30) r(i)")
    session.ask("CREATE INDEX ON s USING min_max (id)")
    for items in ["* EXCLUDE x REPLACE (-id AS id)", "-id AS $$id$$, x", "x: 1, id: -id"]:
        rows = session.rows(f"SELECT {items} FROM s ORDER BY id LIMIT 2")
        assert [min(row) for row in rows] == [-29, -28], items
    for items in ["*", "s.* EXCLUDE x", "id, s.x", "abs(id), id * 2", "-id AS n, m: -id, [id][1]"]:
        assert session.ask(f"SELECT {items} FROM s ORDER BY id LIMIT 2").rows_read <= 4, items
    for same in ["query_table('s')", "query('FROM s')", "(SELECT 1), query_table('s')"]:
        query = f"SELECT id, (SELECT sum(id) FROM {same}) AS n FROM s ORDER BY id LIMIT 1"
        assert session.rows(query) == [(0, 435)], same


def test_files_that_no_pack_covers_are_read_first(hayfork):
    write_events(hayfork, "logs", range(1, 9))
    hayfork.index("add", "logs", "--min-max=id")
    hayfork.write("logs/0.parquet", parquet({"id": [10**6, 5]}))
    hayfork.write("logs/8.parquet", parquet({"id": [7]}))
    session = hayfork.session()
    session.ask("SET threads = 1")
    answer = session.ask("SELECT id FROM 'logs/' ORDER BY id DESC LIMIT 2")
    assert (answer.rows, answer.rows_read) == ([(10**6,), (7999,)], 3 + 500)

    (pack,) = hayfork.folder.glob("logs.hayfork/*.pack")
    pack.write_bytes(bytes(pack.stat().st_size))
    assert hayfork.rows("SELECT id FROM 'logs/' ORDER BY id LIMIT 3") == [(5,), (7,), (1000,)]


def test_max_scan_bytes_refuses_a_scan_and_names_the_index_that_would_help(hayfork):
    write_events(hayfork, "logs/day=1", range(10))
    limit = "SET max_scan_bytes = '100KB';"
    newest = "SELECT trace FROM 'logs/' ORDER BY id DESC LIMIT 1"
    for query, index in [
        (by_trace("'logs/'", 77) + " AND day = 1", "hash ON (trace)"),
        ("FROM 'logs/' WHERE message LIKE '%0123456789abc%'", "bloom_ngram_filter ON (message)"),
        (newest, "sorted ON (id)"),
    ]:
        error = hayfork.error(limit + query)
        assert "would read more than max_scan_bytes, 100000 bytes" in error
        advice = f"ALTER TABLE 'logs/' ADD INDEX LOCAL USING {index}"
        assert error.endswith(f"an index would help: {advice}\n")
        assert hayfork.rows(f"{advice}; {limit} {query}") == hayfork.rows(query)

    assert hayfork.rows(limit + "SELECT count(*), max(level) FROM 'logs/'") == [(10000, 2)]
    assert "no further index would help" in hayfork.error(limit + "SELECT mode(trace) FROM 'logs/'")
    # A search for the first rows is refused once it has gone that far.
    assert "max_scan_bytes" in hayfork.error(limit + "FROM 'logs/' WHERE md5(trace) = '' LIMIT 1")
    assert "max_scan_bytes" in hayfork.error("SET max_scan_bytes = 9;" + by_trace("'logs/'", 77))
    write_events(hayfork, "logs/day=2", range(10, 20))
    done = hayfork.run("sql", limit + by_trace("'logs/'", 77))
    assert "ALTER TABLE 'logs/' UPDATE INDEXES" in done.stderr


def test_a_refused_scan_has_read_no_data(hayfork, minio, bucket, proxy):
    write_events(hayfork, "logs")
    minio.put(bucket, {f"logs/{p.name}": p.read_bytes() for p in hayfork.folder.glob("logs/*")})
    logs = f"s3://{bucket}/logs/"
    hayfork.index("add", logs, "--min-max=id")
    proxy.take()
    for query in [f"FROM '{logs}'", f"SELECT max(trace) FROM '{logs}' LIMIT 10"]:
        assert "max_scan_bytes" in hayfork.error(f"SET max_scan_bytes = '50KB'; {query}")
    assert [r for r in proxy.take() if r.path.endswith(".parquet")] == []


def test_max_scan_bytes_covers_column_tables(hayfork):
    rows = "SELECT i AS id, md5(i::TEXT) AS trace FROM range(100000) r(i)"
    hayfork.sql("--db=db", f"CREATE TABLE t AS {rows}; ALTER TABLE t COMPACT")
    query = "SET max_scan_bytes = '1MB';" + by_trace("t", 77)
    advice = "ALTER TABLE t ADD INDEX LOCAL USING hash ON (trace)"
    assert advice in hayfork.error("--db=db", query)
    assert hayfork.rows("--db=db", f"{advice}; {query}") == [(77,)]
