"""Indexes on functions, and comparisons of rows, on tables large enough to show the work done."""

import ipaddress
import random
import uuid

import pyarrow as pa
import pytest

import hayfork


@pytest.fixture
def db():
    with hayfork.connect() as db:
        db.sql("SET force_indexes = true")
        yield db


def rows_read(result):
    return sum(scan["rows_read"] for scan in result.stats["scans"] if scan["table"] == "t")


def test_an_index_lowers_every_character_as_sql_does(db):
    points = [*range(0xD800), *range(0xE000, 0x110000)]
    texts = ["".join(map(chr, points[i : i + 1024])) for i in range(0, len(points), 1024)]
    db.register("t", pa.table({"x": texts}), indexes={"lower(x)": "hash"})
    # A row is found only if the index holds exactly the key that DuckDB computes.
    lowered = [text for (text,) in db.sql("SELECT lower(x) FROM t").fetchall()]
    result = db.sql("SELECT count(*) FROM t WHERE lower(x) IN ?", [lowered])
    assert result.fetchall() == [(len(texts),)]
    assert result.stats["scans"][0]["indexes"] != []


def test_ip_agrees_with_python(db):
    draw = random.Random(0)
    parts = ["0", "1", "00", "01", "255", "256", "ffff", "FFFF", "0ffff", "g", "", "10.0.0.1"]
    texts = [
        draw.choice(".::").join(draw.choices(parts, [9, 9, *[1] * 8, 6, 2], k=count))
        for count in draw.choices([3, 4, 4, 4, 5, 7, 8], k=5000)
    ]

    def expected(text):
        try:
            address = ipaddress.ip_address(text)
        except ValueError:
            return None
        return uuid.UUID(int=int(address) | (0xFFFF << 32 if address.version == 4 else 0))

    db.register("t", pa.table({"x": texts}))
    found = [address for (address,) in db.sql("SELECT ip(x) FROM t").fetchall()]
    assert found == list(map(expected, texts))
    assert len(set(found)) > 200


@pytest.mark.parametrize("type", [pa.large_string(), pa.string_view(), "dictionary"], ids=str)
def test_functions_of_text_in_any_encoding(db, type):
    texts = pa.array(["skipped", "Ann", None, "ANN", "::1"])
    texts = texts.dictionary_encode() if type == "dictionary" else texts.cast(type)
    rows = pa.table({"n": range(4), "x": texts[1:]})
    db.register("t", rows, indexes={"(lower(x), n)": "sorted"}).add_index("ip(x)")
    for where, numbers in [("lower(x) = 'ann'", [(0,), (2,)]), ("ip(x) = ip('::1')", [(3,)])]:
        result = db.sql(f"SELECT n FROM t WHERE {where} ORDER BY n")
        assert (result.fetchall(), rows_read(result)) == (numbers, len(numbers))


@pytest.fixture(params=["MEMORY", "COLUMN"])
def grid(request, db):
    """The table `t` has each pair of an `a` up to 40 and a `b` up to 1,000, in no order."""
    pairs = "SELECT i % 40 AS a, i // 40 AS b FROM range(40000) r(i) ORDER BY hash(i)"
    db.sql(f"CREATE TABLE t WITH (STORE = {request.param}) AS {pairs}")
    return db


def test_a_page_after_a_key_reads_about_its_own_rows(grid):
    grid.sql("CREATE INDEX ON t USING sorted (a, b)")
    for test, order, page in [
        (">", "a, b", [(20, 501), (20, 502), (20, 503)]),
        (">=", "a, b", [(20, 500), (20, 501), (20, 502)]),
        ("<", "a DESC, b DESC", [(20, 499), (20, 498), (20, 497)]),
        ("<=", "a DESC, b DESC", [(20, 500), (20, 499), (20, 498)]),
    ]:
        result = grid.sql(f"FROM t WHERE (a, b) {test} (?, ?) ORDER BY {order} LIMIT 3", [20, 500])
        assert result.fetchall() == page
        assert rows_read(result) < 50, test


@pytest.mark.parametrize("kind", ["hash", "sorted"])
def test_a_long_list_of_rows_reads_only_those(grid, kind):
    grid.sql(f"CREATE INDEX ON t USING {kind} (a, b)")
    lists = [", ".join(f"({i % 40}, {i})" for i in range(300))]
    if kind == "hash":
        lists += [f"SELECT {keys} FROM range(300) r(i)" for keys in ["i % 40, i", "(i % 40, i)"]]
    for listed in lists:
        result = grid.sql(f"SELECT count(*) FROM t WHERE (a, b) IN ({listed})")
        assert (result.fetchall(), rows_read(result)) == ([(300,)], 300)
