"""A join's keys and a query's LIMIT reach the indexes, however the query is written."""

from collections import Counter

import duckdb
import pytest

import hayfork

TABLES = {
    "customers": "SELECT i AS id, 'u' || i || '@example.com' AS email FROM range(4000) r(i)",
    "orders": """
        SELECT i AS id, (i * 7919 % 4000)::INT AS customer, {ref: 'r' || i} AS meta,
               ['t' || i, 'all'] AS tags, TIMESTAMP '2026-01-01' + to_minutes(i) AS ts
        FROM range(20000) r(i)""",
    "items": """
        SELECT i // 2 AS order_id, i % 2 AS line, i * 104729 % 5000 AS part, i AS price
        FROM range(40000) r(i)""",
    "parts": "SELECT i AS id, 'part ' || i AS name FROM range(5000) r(i)",
}
INDEXES = {
    "customers": ["hash ON (id)", "hash ON (email)"],
    "orders": [
        *(f"hash ON ({field})" for field in ["id", "customer", "meta.ref", "tags[]"]),
        "min_max ON (ts)",
    ],
    "items": ["hash ON (order_id)", "hash ON (part, price)"],
    "parts": ["hash ON (id)"],
}
SMALL = [
    "CREATE TABLE keys AS SELECT i * 1009 AS k, 'r' || i AS ref FROM range(5) r(i)",
    "CREATE TABLE pairs AS SELECT i * 104729 % 5000 AS part, i AS price FROM range(1100) r(i)",
    "CREATE VIEW recent AS SELECT id AS order_id, ts AS placed, customer FROM orders",
    "CREATE VIEW wanted AS FROM recent WHERE order_id IN (SELECT k FROM keys)",
]
HIT = "(FROM orders WHERE id IN (500, 15000))"

# Each query, and the most rows that it may read from the large tables.
JOINS = {
    """SELECT c.email, i.line, p.name FROM orders o JOIN customers c ON c.id = o.customer
       JOIN items i ON i.order_id = o.id JOIN parts p ON p.id = i.part WHERE o.id = 77""": 6,
    """SELECT p.name FROM parts p, items i, orders o, customers c WHERE c.id = o.customer
       AND i.order_id = o.id AND p.id = i.part AND c.email = 'u9@example.com'""": 26,
    """SELECT o.id, p.name FROM orders o LEFT JOIN items i ON i.order_id = o.id
       LEFT JOIN parts p ON p.id = i.part WHERE o.customer = 3""": 25,
    "SELECT ts FROM keys JOIN orders ON id = k": 5,
    "SELECT ts FROM keys LEFT JOIN orders ON id = k + 1": 5,
    "SELECT ts FROM orders RIGHT JOIN keys ON meta.ref = keys.ref": 5,
    "SELECT ts FROM keys JOIN orders ON customer = k": 20,
    "SELECT ts FROM orders JOIN range(100, 400) r(i) ON id = i": 300,
    "SELECT ts FROM orders JOIN (VALUES (1), (2)) v(i) ON id IS NOT DISTINCT FROM i": 2,
    "SELECT order_id FROM items JOIN pairs USING (part, price)": 1100,
    "SELECT line FROM items WHERE (part, price) IN (FROM pairs) OR order_id = 19999": 1102,
    "SELECT ts FROM orders SEMI JOIN keys ON id = k": 5,
    "SELECT k FROM keys ANTI JOIN orders ON id = k * 10": 2,
    "SELECT ts FROM orders WHERE EXISTS (FROM keys WHERE k = id)": 5,
    "SELECT k FROM keys WHERE EXISTS (FROM orders WHERE k = id) OR k = 1": 5,
    "SELECT k FROM keys WHERE NOT EXISTS (FROM orders WHERE k * 10 = id)": 2,
    "SELECT ts FROM orders WHERE id = (SELECT max(k) FROM keys)": 1,
    "SELECT k, (SELECT ts FROM orders WHERE id = k) FROM keys": 5,
    "SELECT k, (SELECT count(*) FROM items WHERE order_id = k) FROM keys": 10,
    "SELECT id, (SELECT sum(price) FROM items WHERE order_id = id) FROM orders WHERE id = 4": 3,
    "FROM keys, LATERAL (SELECT price FROM items WHERE order_id = k ORDER BY price LIMIT 1)": 10,
    "FROM keys JOIN (SELECT order_id k, sum(price) FROM items GROUP BY ALL) USING (k)": 10,
    "FROM keys JOIN (SELECT DISTINCT order_id k FROM items) USING (k)": 10,
    """FROM keys JOIN (SELECT order_id k, rank() OVER (PARTITION BY order_id ORDER BY price)
       FROM items) USING (k)""": 10,
    "FROM keys JOIN (SELECT id k FROM orders UNION ALL SELECT order_id FROM items) USING (k)": 15,
    "SELECT id FROM orders JOIN keys ON id = k OR meta.ref = keys.ref": 10,
    "SELECT id FROM orders JOIN (SELECT 't' || k AS tag FROM keys) ON list_contains(tags, tag)": 5,
    f"""SELECT e.id FROM {HIT} h JOIN orders e
        ON e.ts BETWEEN h.ts - INTERVAL 5 MINUTE AND h.ts + INTERVAL 5 MINUTE""": 402,
    "SELECT ts FROM orders WHERE EXISTS (FROM keys WHERE k::INT = id)": 5,
    """SELECT ts FROM orders WHERE EXISTS
       (FROM customers c WHERE c.id = customer AND email = 'u9@example.com')""": 6,
    """SELECT ts FROM orders o WHERE o.id = 3 OR EXISTS
       (FROM customers c WHERE c.id = customer AND email = 'u9@example.com')""": 7,
    "SELECT order_id FROM recent WHERE order_id = 5.00": 1,
    "SELECT order_id FROM recent WHERE date_trunc('hour', placed) = '2026-01-02 03:00'": 200,
    "SELECT placed FROM recent WHERE order_id::DECIMAL(20, 2) IN (1, 2, 3, 4, 5, 6, 7.5)": 7,
    """SELECT price FROM recent JOIN items USING (order_id)
       WHERE date_trunc('hour', placed) = '2026-01-02 03:00'""": 320,
    "SELECT ts FROM orders WHERE id = ANY([1, 5, 9])": 3,
    "SELECT ts FROM orders WHERE id IN (SELECT k FROM keys) OR customer = 8": 10,
    "SELECT placed FROM wanted": 5,
    """WITH a AS (FROM wanted), b AS (FROM a)
       FROM items WHERE order_id IN (SELECT order_id FROM b)""": 15,
    """WITH o AS (FROM orders) SELECT b.id FROM keys JOIN o a ON a.id = k
       JOIN o b ON b.customer = a.customer""": 30,
    "SELECT id FROM orders WHERE 't7' = ANY(tags)": 1,
    "SELECT id FROM orders WHERE 't7' = ANY(tags) OR id = 9": 2,
    "SELECT id FROM orders, unnest(tags) u(tag) WHERE tag IN ('t7', 't8')": 2,
    "FROM (SELECT id, unnest(tags) AS tag FROM orders) WHERE tag = 't7'": 1,
    "SELECT id FROM orders WHERE EXISTS (FROM unnest(tags) u(tag) WHERE tag = 't7')": 1,
    f"SELECT ts FROM orders WHERE id IN {tuple(range(0, 9000, 3))} OR customer = 1": 3005,
}
FIRST_ROWS = [
    "FROM recent ORDER BY placed DESC LIMIT 3",
    "FROM recent ORDER BY 2 DESC FETCH FIRST 3 ROWS ONLY",
    "WITH r AS (FROM recent WHERE customer % 2 = 0) SELECT placed AS p FROM r ORDER BY p LIMIT 3",
    "SELECT count(*), max(order_id) FROM (FROM recent ORDER BY placed LIMIT 3 OFFSET 4)",
    "SELECT id FROM (FROM orders ORDER BY ts DESC) LIMIT 3",
    "SELECT max(placed) FROM recent WHERE customer % 2 = 1",
    "SELECT min(ts), max(ts) FROM orders",
    "FROM (SELECT ts FROM orders UNION ALL SELECT placed FROM recent) ORDER BY 1 DESC LIMIT 3",
    "SELECT id, k FROM orders LEFT JOIN keys ON id = k ORDER BY ts DESC LIMIT 3",
    "SELECT unnest(tags) AS tag, ts FROM orders ORDER BY ts, tag LIMIT 3",
    "FROM (FROM recent WHERE customer % 2 = 0) LIMIT 3",
    "SELECT id, (SELECT sum(price) FROM items WHERE order_id = id) FROM orders ORDER BY ts LIMIT 3",
    """SELECT email, price FROM recent r LEFT JOIN customers c ON c.id = customer
       LEFT JOIN items USING (order_id) WHERE customer % 2 = 0
       ORDER BY placed DESC LIMIT 4 OFFSET 2""",
]


@pytest.fixture(scope="module")
def reference():
    connection = duckdb.connect()
    for name, rows in TABLES.items():
        connection.execute(f"CREATE TABLE {name} AS {rows}")
    for statement in SMALL:
        connection.execute(statement)
    return connection


@pytest.fixture(scope="module", params=["MEMORY", "COLUMN", "files"])
def shop(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    with hayfork.connect(folder / "db") as db:
        for setting in ["threads = 2", "fragment_rows = 100", "lookup_lane = false"]:
            db.sql(f"SET {setting}")
        for name, rows in TABLES.items():
            target = name
            if request.param == "files":
                target = f"'{folder / name}.parquet'"
                db.sql(f"COPY ({rows}) TO {target}")
                db.sql(f"CREATE VIEW {name} AS FROM {target}")
            else:
                db.sql(f"CREATE TABLE {name} WITH (STORE = {request.param}) AS {rows}")
            db.sql(
                f"ALTER TABLE {target} ADD INDEX USING " + ", ADD INDEX USING ".join(INDEXES[name])
            )
        for statement in SMALL:
            db.sql(statement)
        yield db


def run(db, reference, query, parameters=()):
    """Checks a query's rows, and returns how many it read from the large tables."""
    result = db.sql(query, parameters)
    rows = Counter(map(repr, result.fetchall()))
    assert rows == Counter(map(repr, reference.execute(query, parameters).fetchall())), query
    assert rows, query
    return sum(scan["rows_read"] for scan in result.stats["scans"] if scan["rows"] > 2000)


def test_the_keys_of_a_join_reach_the_index(shop, reference):
    read = {query: run(shop, reference, query) for query in JOINS}
    assert {query: rows for query, rows in read.items() if rows > JOINS[query]} == {}
    assert run(shop, reference, "SELECT ts FROM orders WHERE id = ANY(?)", [[4, 8, None]]) == 2


def test_the_first_rows_stop_the_scan(shop, reference):
    read = {query: run(shop, reference, query) for query in FIRST_ROWS}
    assert {query: rows for query, rows in read.items() if rows > 1000} == {}


def test_a_join_with_many_rows_scans(shop, reference):
    query = "SELECT count(*) FROM items JOIN orders ON order_id = id"
    assert run(shop, reference, query) == 60000
    plan = [line for (line,) in shop.sql(f"EXPLAIN ANALYZE {query}").fetchall()]
    assert "  join on (order_id): had so many rows that a scan is quicker" in plan


def test_explain_shows_the_join(shop):
    query = "SELECT ts FROM keys JOIN orders ON id = k"
    assert ("  join on (id): gives its keys when the query runs",) in shop.sql(
        f"EXPLAIN {query}"
    ).fetchall()
    assert ("  join on (id): gave the keys of 5 rows",) in shop.sql(
        f"EXPLAIN ANALYZE {query}"
    ).fetchall()


def test_explain_names_what_keys_cannot_enter(shop):
    for query, barrier in {
        """WITH o AS MATERIALIZED (FROM orders WHERE customer >= 0)
           FROM keys JOIN o ON id = k""": "with NOT MATERIALIZED they can",
        """WITH RECURSIVE r(n) AS
           (SELECT 1::BIGINT UNION SELECT customer FROM r JOIN orders ON id = n)
           FROM r""": "the recursive part of a query",
    }.items():
        assert any(line.endswith(barrier) for (line,) in shop.sql(f"EXPLAIN {query}").fetchall())


def test_a_value_that_the_join_never_needs_raises_no_error(shop, reference):
    texts = "(VALUES ('7', true), ('seven', false)) v(text, is_number)"
    condition = "CASE WHEN is_number AND id >= 0 THEN id = text::INT ELSE id = 1 END"
    run(shop, reference, f"SELECT id FROM orders JOIN {texts} ON {condition}")


def test_a_row_table_is_read_by_the_keys_of_a_join(reference):
    with hayfork.connect() as db:
        columns = "order_id BIGINT, line BIGINT, part BIGINT, price BIGINT"
        db.sql(f"CREATE TABLE items ({columns}, PRIMARY KEY (order_id, line)) WITH (STORE = ROW)")
        db.sql(f"INSERT INTO items {TABLES['items']}")
        db.sql(SMALL[0])
        assert run(db, reference, "SELECT price FROM keys JOIN items ON order_id = k") == 10
