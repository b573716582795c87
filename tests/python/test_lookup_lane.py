"""The lookup lane takes a lookup in any spelling, and answers it as DuckDB does."""

import datetime
import random
import re
from collections import Counter
from decimal import Decimal

import duckdb
import pytest

import hayfork

TABLES = {
    "customers": "SELECT i AS id, 'u' || i AS email, i % 3 = 0 AS vip FROM range(2500) r(i)",
    "orders": """
        SELECT i AS id, nullif(i * 7919 % 2600, 7)::INT AS customer,
               CASE WHEN i % 997 > 0 THEN DATE '2026-01-01' + (i * 31 % 500)::INT END AS day,
               nullif(i * 13 % 9, 0)::SMALLINT AS rank, (i * 37 % 5000 / 4)::DECIMAL(9, 2) AS total,
               [true, false, NULL][i % 3 + 1] AS paid, {ref: 'r' || i} AS meta
        FROM range(6000) r(i)""",
    "items": """
        SELECT i // 3 * 2 AS order_id, i % 3 AS line, nullif(i * 104729 % 2700, 5) AS part,
               ['x', NULL] AS tags
        FROM range(9000) r(i)""",
    "parts": "SELECT i AS id, 'part ' || i AS name FROM range(2500) r(i)",
}
INDEXES = {
    "customers": ["hash ON (id)", "hash ON (email)"],
    "orders": [
        *(f"hash ON ({field})" for field in ["id", "customer", "meta.ref"]),
        *(f"sorted ON ({fields})" for fields in ["day, id", "total, rank", "rank, day"]),
    ],
    "items": ["hash ON (order_id)"],
    "parts": ["hash ON (id)"],
}
VIEW = "CREATE VIEW unpaid AS SELECT id AS k, customer, total FROM orders WHERE NOT paid AND id > 3"
DAY = datetime.date(2026, 3, 1)


@pytest.fixture(scope="module")
def duck():
    config = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    with duckdb.connect(config=config) as connection:
        for name, query in TABLES.items():
            connection.execute(f"CREATE TABLE {name} AS {query}")
        yield connection.execute(VIEW)


@pytest.fixture(scope="module", params=["memory", "stored", "files"])
def shop(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    with hayfork.connect(folder / "db") if request.param == "stored" else hayfork.connect() as db:
        db.sql("SET hash_index_min_rows = 0")
        for name, query in TABLES.items():
            target = name
            if request.param == "files":
                (folder / name).mkdir()
                target = f"'{folder / name}/'"
                db.sql(f"COPY ({query}) TO '{folder / name}/0.parquet'")
                db.sql(f"CREATE VIEW {name} AS SELECT * FROM {target}")
            elif request.param == "stored" and name == "parts":
                db.sql(f"CREATE TABLE {name} (PRIMARY KEY (id)) WITH (STORE = ROW) AS {query}")
                continue
            else:
                store = "COLUMN" if request.param == "stored" else "MEMORY"
                db.sql(f"CREATE TABLE {name} WITH (STORE = {store}) AS {query}")
            for index in INDEXES[name]:
                db.sql(f"ALTER TABLE {target} ADD INDEX USING {index}")
            if request.param == "files":
                db.sql(f"ALTER TABLE {target} UPDATE INDEXES")
            elif request.param == "stored":
                db.sql(f"ALTER TABLE {name} COMPACT")
        db.sql(VIEW)
        yield db


def check(db, duck, sql, parameters=()):
    """Compares names, types and rows with DuckDB's, and returns the statistics."""
    ours = db.sql(sql, parameters)
    expected = duck.sql(sql, params=parameters).to_arrow_table()
    rows = duck.execute(sql, parameters).fetchall()
    schema = ours.to_arrow().schema
    assert schema.names == expected.schema.names, sql
    for a, b in zip(schema.types, expected.schema.types, strict=True):
        assert a == b or a.num_fields == b.num_fields == 1, sql
    arrange = list if "ORDER BY" in sql.rpartition(")")[2] else Counter
    assert arrange(map(repr, ours.fetchall())) == arrange(map(repr, rows)), (sql, parameters)
    return ours.stats


PAGE = """
    SELECT o.id, o.day, c.email, i.line, i.tags, p.name FROM orders o
    JOIN customers c ON c.id = o.customer JOIN items i ON i.order_id = o.id
    JOIN parts p ON p.id = i.part WHERE o.id = ? ORDER BY i.line"""
NEWEST = "ORDER BY day DESC, id DESC LIMIT 20"

# Each query, its parameters, and the most rows that it may read.
LOOKUPS = [
    ('SELECT "o"."id" AS "a b", o.total t FROM main.orders AS "o" WHERE ((o.id) = (?))', [7], 1),
    ("SELECT 1, 'a', -2.5, ? AS p, id FROM orders WHERE 7 = id", ["x"], 1),
    ("FROM orders WHERE id = CAST(? AS INTEGER) AND customer >= ?::BIGINT", [7, -1], 1),
    ("SELECT id FROM orders WHERE id IN (1, 2, -3) ORDER BY 1 DESC OFFSET 1", [], 2),
    ("SELECT id FROM orders WHERE customer = 9 ORDER BY total, id FETCH FIRST 2 ROWS ONLY", [], 3),
    ("SELECT id FROM orders WHERE id = 1 OR id = 997 ORDER BY day NULLS FIRST LIMIT ?", [1], 2),
    ("SELECT * FROM unpaid WHERE k = 7", [], 1),
    ("WITH a AS (FROM orders), b AS (FROM a WHERE id = $k) SELECT day FROM b", {"k": 4}, 1),
    ("SELECT count(*) FROM (SELECT id FROM orders WHERE customer = ? LIMIT 2) s", [9], 3),
    ("SELECT count(1), sum(rank), min(day), 5 FROM orders o WHERE o.customer = 9 LIMIT 1", [], 3),
    ("SELECT EXISTS (SELECT 1 FROM orders WHERE id = ?)", [6000], 0),
    ("SELECT EXISTS (SELECT 1 FROM orders WHERE id = 5)", [], 1),
    ("SELECT EXISTS (SELECT 1 FROM orders WHERE id = 6)", [], 1),
    ("SELECT id FROM orders WHERE id = ANY(?) AND paid IS NOT TRUE", [[3, 4, None, 5, 5]], 3),
    ("SELECT id FROM orders WHERE id = ANY([3, 4]) AND day IS NOT NULL AND paid", [], 2),
    ("SELECT id FROM orders WHERE meta.ref = ? AND meta.ref LIKE 'r%'", ["r77"], 1),
    ("SELECT id FROM customers WHERE email = lower(?)", ["U77"], 1),
    ("SELECT id, NULL AS n, NULL::INT AS m FROM orders WHERE id = ?", [7], 1),
    ("SELECT count(*), NULL AS n FROM orders WHERE id = ?", [7], 1),
    ("SELECT DISTINCT customer, 1 FROM orders WHERE customer IN (9, 10)", [], 6),
    ("SELECT DISTINCT paid FROM orders WHERE customer IN (8, 9) ORDER BY paid LIMIT 2", [], 6),
    ("SELECT count(*) FROM (SELECT DISTINCT order_id FROM items WHERE order_id = ?)", [4], 3),
    (
        """SELECT s.order_id, i.line FROM (SELECT DISTINCT order_id FROM items WHERE order_id = 4) s
        JOIN items i USING (order_id)""",
        [],
        6,
    ),
    ("SELECT id FROM customers WHERE id IN (1, 2, 12) AND email NOT LIKE ?", ["u1%"], 3),
    ("SELECT id FROM customers WHERE id IN (1, 2) AND NOT (email NOT LIKE '%2')", [], 2),
    ("SELECT id FROM customers WHERE id IN (1, 2, 12) AND (email LIKE ? || '%')", ["u1"], 3),
    ("SELECT id FROM customers WHERE id IN (1, 2, 21) AND email LIKE '%' || ? || '%'", ["2"], 3),
    ("WITH c(a, b) AS (SELECT id, day FROM orders) SELECT b FROM c WHERE a = ?", [7], 1),
    ("SELECT max(total) FROM orders WHERE total < 900", [], 1),
    (PAGE, [10], 8),
    (PAGE, [11], 2),
    (
        """SELECT s.id, i.line, i.tags FROM (FROM orders WHERE customer = 9 ORDER BY id LIMIT 2) s
        LEFT JOIN items i ON s.id = i.order_id AND i.line > 0""",
        [],
        9,
    ),
    (f"SELECT id FROM orders {NEWEST}", [], 20),
    (f"SELECT id FROM orders WHERE (day, id) < (?, ?) {NEWEST}", [DAY, 3000], 20),
    (f"SELECT id FROM orders WHERE day < $1 OR day = $1 AND id < $2 {NEWEST}", [DAY, 3000], 20),
    (f"SELECT id FROM orders WHERE day = DATE '2026-03-01' {NEWEST}", [], 12),
    ("SELECT id FROM orders WHERE rank = 3 ORDER BY day, id LIMIT 5", [], 20),
    ("SELECT min(total), max(total) FROM orders", [], 2),
    ("SELECT max(day) FROM orders WHERE rank = ?", [4], 1),
]


@pytest.mark.parametrize(("sql", "parameters", "most_rows"), LOOKUPS)
def test_spellings_take_the_lane(shop, duck, sql, parameters, most_rows):
    for _ in range(2):
        stats = check(shop, duck, sql, parameters)
        assert stats["lane"] == "lookup", shop.sql(f"EXPLAIN {sql}", parameters).fetchall()[1]
        assert sum(scan["rows_read"] for scan in stats["scans"]) <= most_rows


def test_one_shape_with_literals_that_change_its_meaning(shop, duck):
    shapes = {
        "SELECT id, total FROM orders WHERE customer = 9 ORDER BY {} DESC": ["1", "2"],
        "SELECT {} FROM orders o WHERE id = 1": ["1", "2", "'1'", "1.0", "3000000000"],
        "SELECT id FROM orders WHERE id = CAST({} AS INT)": ["1", "1.5", "'2'", "2.0", "7"],
        "SELECT id FROM orders WHERE id = 1 AND total = 9.25::DECIMAL(5, {})": ["2", "1", "3"],
        "SELECT CAST({} AS INT) AS c, id FROM orders WHERE id = c": ["1", "2", "2.5"],
        "SELECT id FROM orders WHERE id = 5 AND 1 = {}": ["1", "0"],
        "SELECT id FROM orders o WHERE id = 5 LIMIT {}": ["1", "0", "0.6", "'1'"],
        "FROM customers WHERE id = 5 AND email LIKE 'u' || {}::INT::VARCHAR": [
            "'05'",
            "'5'",
            "'6'",
        ],
        "SELECT id FROM orders o WHERE id = 0 LIMIT ({})": ["2106132755141099520", "0", "1"],
        "SELECT id FROM orders WHERE id = 3 AND {} BETWEEN rank AND 7": ["9", "5", "1"],
        "SELECT id FROM orders WHERE id = 3 AND {} NOT BETWEEN 2 AND rank": ["1", "3", "9"],
    }
    for shape, literals in shapes.items():
        for literal in literals * 2:
            check(shop, duck, shape.format(literal))
    for value in [9, 5, 1, 9]:
        check(shop, duck, "SELECT id FROM orders WHERE id = 3 AND ? BETWEEN rank AND ?", [value, 7])
        check(shop, duck, "SELECT id FROM orders WHERE id = 3 AND ? BETWEEN ? AND rank", [2, value])
    sql = "SELECT ? AS p FROM orders o WHERE id = CAST(? AS TINYINT)"
    for value in [0.0, -0.0, 1, True, "1", None, 1]:
        assert repr(shop.sql(sql, [value, 5]).fetchall()) == repr([(value,)])
    with pytest.raises(hayfork.Error, match="out of range"):
        shop.sql(sql, [1, 300])


def draw_query(draw, values, types):
    """Returns a query on the orders, which may join others, and its parameters.

    `draw` chooses its shape, and `values` its values. `types` converts the parameters.
    """
    parameters = []

    def value(column):
        given, name = {
            "id": (values.randrange(-5, 6100), "BIGINT"),
            "customer": (values.randrange(12), "INT"),
            "day": (DAY + datetime.timedelta(values.randrange(-70, 450)), "DATE"),
            "rank": (values.randrange(10), "INT"),
            "total": (Decimal(values.randrange(5000)) / 4, "DECIMAL(9, 2)"),
        }[column]
        if draw.random() < 0.5:
            parameters.append(types.get(type(given), lambda same: same)(given))
            text = f"${len(parameters)}"
        else:
            text = f"'{given}'" if column == "day" else f"({given})"
        return f"{text}::{name}" if column == "day" or draw.random() < 0.2 else text

    def test():
        column = draw.choice(["id", "customer", "day", "rank", "total"])
        return draw.choice(
            [
                lambda: f"o.{column} {draw.choice(['<', '>=', '<>'])} {value(column)}",
                lambda: f"o.{column} NOT IN ({value(column)}, {value(column)})",
                lambda: f"o.{column} IS DISTINCT FROM {value(column)}",
                lambda: f"o.{column} IS NOT NULL",
                lambda: f"o.paid {draw.choice(['', 'IS FALSE', 'IS NULL', '= true'])}",
                lambda: f"NOT ({test()} {draw.choice(['AND', 'OR'])} {test()})",
            ]
        )()

    order = []
    if is_page := draw.random() < 0.5:
        a, b = draw.choice([("day", "id"), ("total", "rank"), ("rank", "day")])
        sign, direction = draw.choice("<>"), draw.choice(["ASC", "DESC"])
        start = draw.choice(
            [
                lambda: f"(o.{a}, o.{b}) {sign}{draw.choice(['', '='])} ({value(a)}, {value(b)})",
                lambda: "(o.{0} {2} {3} OR o.{0} = {3} AND o.{1} {2} {4})".format(
                    a, b, sign, value(a), value(b)
                ),
                lambda: f"o.{a} {draw.choice(['=', '<=', '>'])} {value(a)}",
                lambda: "true",
            ]
        )()
        order = [f"o.{key} {direction}" for key in (a, b)]
    else:
        key = draw.choice(["id", "customer"])
        start = f"o.{key} IN ({', '.join(value(key) for _ in range(draw.randint(1, 4)))})"
        order = [
            f"o.{key} {draw.choice(['ASC', 'DESC'])}" for key in draw.sample(["day", "rank"], 2)
        ]
    order = [key + draw.choice(["", "", " NULLS FIRST", " NULLS LAST"]) for key in order] + ["o.id"]
    tests = [start] + [test() for _ in range(draw.choice([0, 0, 1] if is_page else [0, 1, 2]))]
    columns, tables = ["o.id", "o.day AS d", "o.total"], "orders o"
    for alias, table, on, column in [
        ("c", "customers", "c.id = o.customer", "c.email"),
        ("i", "items", "o.id = i.order_id", "i.line"),
        ("p", "parts", "p.id = i.part", "p.name"),
    ]:
        if draw.random() < 0.6 or (alias == "p" and "items" not in tables):
            continue
        extra = f" AND {test()}" if draw.random() < 0.2 else ""
        tables += f" {draw.choice(['', 'LEFT'])} JOIN {table} {alias} ON {on}{extra}"
        columns.append(column)
        order.append(column)
        if draw.random() < 0.1:
            tests.append(f"{column} IS NULL")
    sql = f"SELECT {draw.choice(['', '', '', 'DISTINCT'])} {', '.join(columns)}"
    sql += f" FROM {tables} WHERE {' AND '.join(tests)}"
    sql += f" ORDER BY {', '.join(order)} LIMIT {values.randrange(12)} OFFSET {values.randrange(3)}"
    wrapper = draw.choice(["{}", "{}", "{}", "SELECT count(d), max(total) FROM ({})"])
    return wrapper.format(sql), parameters


OTHER_TYPES = [
    {int: Decimal, Decimal: int, datetime.date: str},
    {
        int: float,
        Decimal: float,
        datetime.date: lambda day: datetime.datetime(*day.timetuple()[:3]),
    },
]


def test_generated_queries(shop, duck):
    values = random.Random(17)
    lanes = Counter()
    for shape in range(80):
        # The second run with each set of types reuses the plan of the first.
        for types in [{}, OTHER_TYPES[shape % 2]] * 2:
            stats = check(shop, duck, *draw_query(random.Random(shape), values, types))
            lanes[stats["lane"]] += not types
    assert lanes["lookup"] >= 90


def test_distinct_on_a_key_compares_no_rows(db):
    db.sql("SET hash_index_min_rows = 0")
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, k INT, u INT UNIQUE, tags INT[])")
    db.sql("CREATE INDEX by_k ON t (k)")
    db.sql("INSERT INTO t VALUES (1, 0, NULL, [1]), (2, 0, NULL, [1])")
    for columns, rows in [("id, tags", [(1, [1]), (2, [1])]), ("u", [(None,)])]:
        result = db.sql(f"SELECT DISTINCT {columns} FROM t WHERE k = 0")
        assert (result.stats["lane"], sorted(result.fetchall())) == ("lookup", rows)


def test_a_blank_within_an_operator_makes_another_shape(shop, duck):
    sql = "SELECT id FROM customers WHERE id = 1 AND email LIKE 'u' {} '%'"
    assert check(shop, duck, sql.format("||"))["lane"] == "lookup"
    with pytest.raises(hayfork.Error):
        shop.sql(sql.format("| |"))


@pytest.mark.parametrize(
    ("text", "precision", "scale"),
    [
        ("0", 1, 0),
        ("-0.00", 2, 2),
        ("0.05", 2, 2),
        ("-120.50", 5, 2),
        ("9" * 18, 18, 0),
        ("9" * 19, 19, 0),
    ],
)
def test_a_decimal_parameter_keeps_its_digits(db, text, precision, scale):
    rows = db.sql("SELECT $1, typeof($1)", [Decimal(text)]).fetchall()
    assert rows == [(Decimal(text), f"DECIMAL({precision},{scale})")]


@pytest.mark.parametrize(
    ("sql", "reason"),
    [
        (
            "FROM parts p JOIN items ON part = p.id WHERE p.id = 1",
            "no hash index on .*items/?.part",
        ),
        ("FROM orders WHERE id = 1 ORDER BY -total", "ORDER BY an expression"),
        ("FROM orders ORDER BY paid LIMIT 1", "no sorted index on .*orders/?.paid"),
        ("FROM orders WHERE id = 1.5", "a value is NULL, is not exactly of its column's type"),
        ("SELECT day, count(*) FROM orders WHERE id = 1 GROUP BY day", "GROUP BY"),
        ("SELECT random() FROM orders WHERE id = 1", "a call of random"),
    ],
)
def test_explain_says_why_a_query_is_no_lookup(shop, sql, reason):
    (lane,), (why,) = shop.sql(f"EXPLAIN {sql}").fetchall()[:2]
    assert lane == "lane: sql"
    assert re.match(f"not a lookup: {reason}", why), why


def test_a_plan_lasts_only_while_its_names_mean_the_same(db, tmp_path):
    def answer(sql="SELECT v.* FROM v WHERE v.id = 1"):
        result = db.sql(sql)
        return result.stats["lane"], result.fetchall()

    db.sql("CREATE TABLE t AS SELECT 1 AS id, 'a' AS s")
    db.sql("CREATE VIEW v AS FROM t")
    assert answer() == ("sql", [(1, "a")])
    db.sql("CREATE INDEX by_id ON t (id)")
    assert answer() == ("lookup", [(1, "a")])
    db.sql("CREATE OR REPLACE VIEW v AS SELECT id, 2 AS n FROM t")
    assert answer() == ("lookup", [(1, 2)])
    db.sql("DROP VIEW v")
    db.sql("CREATE TABLE v (PRIMARY KEY (id)) AS SELECT 'b' AS s, 1 AS id")
    assert answer() == ("lookup", [("b", 1)])
    db.sql("ALTER TABLE v ADD COLUMN n INT")
    assert answer() == ("lookup", [("b", 1, None)])

    path = f"'{tmp_path}/'"
    for columns, row in [("1 AS id", (1,)), ("'c' AS s, 1 AS id", ("c", 1))]:
        db.sql(f"COPY (SELECT {columns}) TO '{tmp_path}/0.parquet'")
        if row == (1,):
            db.sql(f"ALTER TABLE {path} ADD INDEX USING hash ON (id)")
        db.sql(f"ALTER TABLE {path} UPDATE INDEXES")
        assert answer(f"SELECT * FROM {path} f WHERE f.id = 1") == ("lookup", [row])


def test_a_join_with_too_many_rows_is_left_to_duckdb(db):
    db.sql("CREATE TABLE t AS SELECT 1 AS k FROM range(200)")
    db.sql("CREATE INDEX by_k ON t (k)")
    sql = "SELECT count(*) FROM t a JOIN t b USING (k) WHERE a.k = 1"
    assert db.sql(sql).fetchall() == [(40000,)]
    why = db.sql(f"EXPLAIN {sql}").fetchall()[1]
    assert why == ("not a lookup: the keys match over 16384 rows of t",)
