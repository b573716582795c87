"""EXPLAIN says why a query scans, and its advice makes the query read few rows."""

import pytest
from parquet_data import write_events

ROWS = 20_000
ORDERS = f"""
    SELECT i AS id, i * 7919 % {ROWS} AS price, md5(i::TEXT) AS trace, i % 3 AS level,
           i % 20 AS shop, i // 20 % 50 AS shelf, {{ref: 'r' || i * 7919 % {ROWS}}} AS meta,
           ['t' || i * 7919 % {ROWS}] AS tags
    FROM range({ROWS}) r(i)"""
WOULD_HELP = "an index would help: "


class Orders:
    """A table that queries call `$t`, and a small one of keys."""

    def __init__(self, hayfork, store):
        self.session = hayfork.session()
        for setting in ["threads = 1", "fragment_rows = 500", "lookup_lane = false"]:
            self.session.ask(f"SET {setting}")
        self.name = "'it''s.parquet'" if store == "files" else '"order"'
        if store == "files":
            self.ask(f"COPY ({ORDERS}) TO $t")
        else:
            self.ask(f"CREATE TABLE $t WITH (STORE = {store}) AS {ORDERS}")
        self.ask("CREATE TABLE keys AS SELECT i * 7 AS k, i AS j FROM range(3) r(i)")

    def ask(self, sql):
        return self.session.ask(sql.replace("$t", self.name))

    def explain(self, query):
        lines = [line.strip() for (line,) in self.ask(f"EXPLAIN {query}").rows]
        return lines[: lines.index("plan:")]

    def add(self, *indexes):
        for number, index in enumerate(indexes):
            self.ask(f"ALTER TABLE $t ADD INDEX i{number} USING {index}")

    def drop_indexes(self):
        shown = self.ask("SHOW INDEXES FROM $t")
        for row in shown.rows:
            self.ask(f'ALTER TABLE $t DROP INDEX "{row[shown.columns.index("index_name")]}"')

    def follow_advice(self, query, reason, *indexes):
        lines = self.explain(query)
        assert reason in lines, (query, lines)
        clauses = ", ".join(f"ADD INDEX LOCAL USING {index}" for index in indexes)
        statement = f"ALTER TABLE {self.name} {clauses}"
        assert WOULD_HELP + statement in lines, (query, lines)
        before = self.ask(query)
        self.ask(statement)
        after = self.ask(query)
        assert sorted(after.rows) == sorted(before.rows) != [], query
        assert after.rows_read <= ROWS / 20 < before.rows_read, query
        assert not any("help" in line or "no index" in line for line in self.explain(query)), query
        self.drop_indexes()


@pytest.fixture(params=["MEMORY", "files"])
def orders(request, hayfork):
    return Orders(hayfork, request.param)


def test_a_filter_without_an_index(orders):
    for where, bare, index in [
        ("level = 1 AND trace = md5('7')", "level, trace", "hash ON (trace)"),
        ("shop = 3 AND shelf = 4", "shop, shelf", "hash ON (shop, shelf)"),
        ("price BETWEEN 100 AND 120", "price", "sorted ON (price)"),
        ("id BETWEEN 100 AND 400", "id", "min_max ON (id)"),
        ("shop = 3 AND price < 2000", "shop, price", "sorted ON (shop, price)"),
        ("trace LIKE '%ceea167a5a36%'", "trace", "bloom_ngram_filter ON (trace)"),
        ("meta.ref = 'r7'", "meta.ref", "hash ON (meta.ref)"),
        ("'t7' IN tags", "tags[]", "hash ON (tags[])"),
    ]:
        orders.follow_advice(f"SELECT id FROM $t WHERE {where}", f"no index is on {bare}", index)


def test_an_index_that_does_not_fit(orders):
    narrow = "price BETWEEN 100 AND 120"
    for present, where, reason, index in [
        ("hash ON (price)", narrow, "index i0 not used: it serves only = and IN", "sorted"),
        (
            "min_max ON (price)",
            "price BETWEEN 9000 AND 9020",
            "index i0 can rule out little: the values of price lie in no order",
            "sorted",
        ),
        ("hash ON (price, shop)", "price = 7", "index i0 lacks = or IN on shop", "hash"),
        ("sorted ON (shop, price)", narrow, "index i0 lacks = or IN on shop", "sorted"),
        (
            "hash ON (id)",
            "id = 5 OR price = 7",
            "index i0 not used: no index serves the other side of an OR",
            "hash",
        ),
    ]:
        orders.add(present)
        orders.follow_advice(f"SELECT id FROM $t WHERE {where}", reason, f"{index} ON (price)")


def test_the_first_rows_without_an_order(orders):
    for query, key, index in [
        ("SELECT id FROM $t ORDER BY price DESC LIMIT 5", "price", "sorted ON (price)"),
        ("SELECT min(price), max(price) FROM $t", "price", "sorted ON (price)"),
        ("SELECT id FROM $t WHERE level = 1 ORDER BY id DESC LIMIT 5", "id", "min_max ON (id)"),
        (
            "SELECT id FROM $t WHERE shelf = 4 ORDER BY price LIMIT 5",
            "price",
            "sorted ON (shelf, price)",
        ),
        (
            """SELECT id FROM $t WHERE shelf > 7 OR (shelf = 7 AND id > 100)
               ORDER BY shelf, id LIMIT 5""",
            "shelf",
            "sorted ON (shelf, id)",
        ),
        ("SELECT id FROM $t WHERE price = 7 ORDER BY id LIMIT 5", "id", "hash ON (price)"),
    ]:
        orders.follow_advice(query, f"no index gives the first rows in the order of {key}", index)
    orders.add("sorted ON (price)")
    lines = orders.explain("FROM $t ORDER BY price LIMIT 5")
    assert lines[3:] == ["index i0: gives the rows in order, to stop at the LIMIT"]


def test_a_join_without_an_index(orders):
    for source, bare, index in [
        ("$t JOIN keys ON price = k", "price", "hash ON (price)"),
        ("$t JOIN keys ON shop = k AND shelf = j", "shop, shelf", "hash ON (shop, shelf)"),
        ("$t JOIN keys ON price BETWEEN k AND k + 3", "price", "sorted ON (price)"),
        ("$t WHERE price IN (SELECT k FROM keys)", "price", "hash ON (price)"),
    ]:
        orders.follow_advice(f"SELECT id FROM {source}", f"no index is on {bare}", index)
    orders.add("hash ON (price)")
    query = "SELECT id FROM $t JOIN keys ON price BETWEEN k AND k + 3"
    orders.follow_advice(query, "index i0 not used: it serves no range", "sorted ON (price)")
    analyzed = orders.explain("ANALYZE SELECT id FROM $t JOIN keys ON price = k")
    assert any(line.endswith("USING hash ON (price)") for line in analyzed)


def test_an_index_that_awaits_a_join_is_not_called_unused(orders):
    orders.add("hash ON (shop, shelf)")
    query = "SELECT id FROM $t JOIN keys ON shelf = k WHERE shop = 3"
    lines = orders.explain(query)
    assert "index i0: awaits the keys of a join" in lines
    assert not any("not used" in line or "help" in line for line in lines)
    assert f"index i0: kept 60 rows, removed {ROWS - 60}" in orders.explain(f"ANALYZE {query}")


def test_an_index_that_gives_the_order_has_one_line(orders):
    orders.add("sorted ON (price)")
    query = "SELECT id FROM $t WHERE price > 100 {} ORDER BY price LIMIT 5"
    in_order = "index i0: gives the rows in order, to stop at the LIMIT"
    given_up = "index i0: began to give the rows in order, but that was given up for a scan"
    for statement, expected in [
        (query.format(""), in_order),
        ("ANALYZE " + query.format(""), in_order),
        ("ANALYZE " + query.format("AND id % 9000 = 1"), given_up),
    ]:
        lines = orders.explain(statement)
        assert [line for line in lines if line.startswith("index i0")] == [expected]


def test_a_join_is_not_called_a_filter(orders):
    orders.add("hash ON (id)", "sorted ON (price)", "hash ON (shop, shelf)")
    for source in [
        "$t a JOIN $t b ON a.id = b.price",
        "$t JOIN keys ON shop = k",
        "$t JOIN keys ON shelf = k",
        "$t JOIN keys ON price = k",
        "$t JOIN range(5000) r(k) ON id = k",
    ]:
        for mode in ["", "ANALYZE"]:
            lines = orders.explain(f"{mode} SELECT count(*) FROM {source}")
            assert any(line.startswith("join on") for line in lines), lines
            assert not any("the filter" in line for line in lines), lines


def test_where_no_index_would_help(orders):
    for query, reason in [
        ("FROM $t", "the query has no condition on this table"),
        ("FROM $t WHERE level = 1", "no index would help: too many rows match"),
        ("FROM $t WHERE price > 100", "no index would help: too many rows match"),
        ("FROM $t WHERE md5(trace) = 'x'", "no index can judge (md5(trace) = 'x')"),
        (
            "FROM $t WHERE id = 1 OR price % 7 = 0",
            "no index can judge ((price % 7) = 0), which is one side of an OR",
        ),
        ("FROM $t a JOIN $t b ON a.id = b.price", "so many that a scan is quicker"),
        ("FROM $t JOIN keys ON price % 9 = k", "compares an expression that no index can judge"),
        ("FROM keys WHERE k = 7", "the table is small enough to scan: it has fewer than"),
    ]:
        lines = orders.explain(query)
        assert any(reason in line for line in lines), (query, lines)
        assert not any("ALTER" in line for line in lines), (query, lines)


def test_a_column_table_with_deleted_rows(hayfork):
    orders = Orders(hayfork, "COLUMN")
    orders.ask("DELETE FROM $t WHERE id < 2000")
    query = "SELECT id FROM $t WHERE price BETWEEN 100 AND 120"
    orders.follow_advice(query, "no index is on price", "sorted ON (price)")


def test_a_row_table_has_only_its_key(hayfork):
    table = "CREATE TABLE r (id INT PRIMARY KEY, x INT) WITH (STORE = ROW)"
    rows = "INSERT INTO r SELECT i, i FROM range(20000) r(i)"
    hayfork.sql("--db=db", f"{table}; {rows}")
    plan = str(hayfork.rows("--db=db", "EXPLAIN SELECT sum(id) FROM r WHERE x + 0 = 5 AND x > 1"))
    assert "only by its primary key (id)" in plan
    assert "ALTER" not in plan


def test_partitions_and_files_that_are_not_indexed_yet(hayfork):
    write_events(hayfork, "logs/day=1", range(5))
    hayfork.index("add", "logs", "--hash=trace")
    write_events(hayfork, "logs/day=2", range(5, 10))
    session = hayfork.session()
    session.ask("SET lookup_lane = false")
    assert "ALTER" not in str(session.rows("EXPLAIN FROM 'logs/' WHERE day = 1"))
    query = "FROM 'logs/' WHERE trace = 'abc'"
    update = "ALTER TABLE 'logs/' UPDATE INDEXES"
    assert (f"  some files are not indexed yet: {update}",) in session.rows(f"EXPLAIN {query}")
    session.ask(update)
    assert session.ask(query).rows_read == 0


@pytest.mark.parametrize("source", ["['t/a/', 't/b/']", "'t/*/*.parquet'", "read_parquet('t/a')"])
def test_the_advice_names_the_paths(hayfork, source):
    write_events(hayfork, "t/a", range(3))
    write_events(hayfork, "t/b", range(3, 6))
    query = f"SELECT sum(id) FROM {source} WHERE trace = 'abc' GROUP BY level"
    (advice,) = [line for (line,) in hayfork.rows(f"EXPLAIN {query}") if WOULD_HELP in line]
    hayfork.sql(advice.strip().removeprefix(WOULD_HELP))
    assert hayfork.ask(query).rows_read == 0


def test_the_advice_for_a_function_of_a_column(hayfork):
    rows = """
        SELECT 'U' || i * 7919 % 30000 AS email, '10.' || i * 7 % 250 || '.0.' || i % 199 AS src
        FROM range(30000) r(i)"""
    hayfork.sql(f"COPY ({rows}) TO 't.parquet'")
    queries = {
        "FROM 't.parquet' WHERE lower(email) = 'u77'": ("hash", "lower(email)", 1),
        "FROM 't.parquet' WHERE ip_in(src, '10.7.0.0/16')": ("sorted", "ip(src)", 120),
    }
    hayfork.write("queries.sql", ";".join(queries))
    command = hayfork.run("advise", "t.parquet", "--queries=queries.sql").stdout.splitlines()[-1]
    assert command == "hayfork index add t.parquet --hash 'lower(email)' --sorted 'ip(src)'"
    for query, (kind, field, matches) in queries.items():
        statement = f"ALTER TABLE 't.parquet' ADD INDEX LOCAL USING {kind} ON ({field})"
        assert (f"  {WOULD_HELP}{statement}",) in hayfork.rows(f"EXPLAIN {query}")
        hayfork.sql(statement)
        assert hayfork.ask(query).rows_read == matches
