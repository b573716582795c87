"""`hayfork advise`."""

import json
import shlex

import pytest
from parquet_data import by_trace, events, parquet, snapshot, trace, write_events


@pytest.fixture(scope="module")
def files():
    def one(ids):
        others = {"ratio": [i * 7919 % 60_000 / 7 for i in ids], "tags": [[1]] * len(ids)}
        return parquet(events(ids) | others | {"unset": [None] * len(ids)})

    return {f"day={n}/0.parquet": one(range(n * 20_000, (n + 1) * 20_000)) for n in range(3)}


@pytest.fixture
def logs(hayfork, files):
    for name, content in files.items():
        hayfork.write(f"my logs/{name}", content)
    return "my logs"


def advise(hayfork, *args):
    """The rows, and the lines on standard error, of which the command is the last."""
    done = hayfork.run("advise", "--format=jsonl", *args)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()], done.stderr.splitlines()


def advised(rows):
    return [(row["column"], row["index"]) for row in rows if row["index"] != "none"]


def test_each_column_gets_an_index_or_a_reason(hayfork, logs):
    before = snapshot(hayfork.folder)
    rows, _ = advise(hayfork, logs)
    assert snapshot(hayfork.folder) == before
    assert advised(rows) == [
        ("id", "min_max"),
        ("trace", "hash"),
        ("message", "bloom_ngram_filter"),
        ("ratio", "sorted"),
    ]
    why = {row["column"]: row["why"] for row in rows if row["index"] == "none"}
    reasons = {
        "level": "would not help",
        "tags[]": "would not help",
        "unset": "NULL",
        "day": "partition",
    }
    assert list(why) == list(reasons)
    for column, words in reasons.items():
        assert words in why[column]


def test_the_command_builds_what_was_foreseen(hayfork, logs):
    rows, notes = advise(hayfork, logs, "--index-dir=my indexes")
    program, command, *args = shlex.split(notes[-1])
    assert (program, command) == ("hayfork", "index")
    hayfork.index(*args)
    built = hayfork.indexes(logs, "--index-dir=my indexes")
    session = hayfork.session()
    session.ask("SET index_dir = 'my indexes'")
    for row, query in [
        (rows[1], by_trace(f"'{logs}'", 5)),
        (rows[2], f"FROM '{logs}' WHERE message LIKE '%{trace(-5)}%'"),
        (rows[4], f"FROM '{logs}' WHERE ratio BETWEEN 1 AND 1.1"),
    ]:
        size = built[f"{row['column']}_{row['index']}"]["size_bytes"]
        assert float(row["size"].removesuffix(" kB")) * 1000 == pytest.approx(size, rel=0.25)
        share = 100 * session.ask(query).rows_read / 60_000
        assert float(row["rows_read"].removesuffix("%")) == pytest.approx(share, rel=0.25)

    rows, notes = advise(hayfork, logs, "--index-dir=my indexes")
    assert [row["why"].startswith("exists") for row in rows[:4]] == [True, True, True, False]
    assert notes == ["No new index would help."]


def test_queries_decide_which_columns_and_kinds(hayfork, logs):
    hayfork.write(
        "queries.sql",
        f"""SELECT * FROM any_name WHERE trace LIKE '%{trace(5)[2:20]}%';
        SELECT count(*) FROM '{logs}' WHERE ratio = 1.0 AND level = 2;
        SELECT nothing FROM logs;
        DELETE FROM logs WHERE id = 1;
        FROM logs WHERE id = $1;
        FROM sales.logs WHERE message LIKE '%call%'""",
    )
    rows, notes = advise(hayfork, logs, "--queries=queries.sql")
    assert advised(rows) == [("trace", "bloom_ngram_filter"), ("ratio", "hash")]
    why = {row["column"]: row["why"] for row in rows}
    assert "no query tests it" in why["id"]
    assert "would not help" in why["level"]
    assert "would not help" in why["message"]
    passed_over = [note for note in notes if "passed over" in note]
    assert [note.split("line ")[1][0] for note in passed_over] == ["3", "4", "5"]
    assert notes[-1] == "hayfork index add 'my logs' --ngram trace --hash ratio"


@pytest.fixture
def shop(hayfork):
    orders = """
        SELECT i AS id, i * 7919 % 30000 AS price, i % 20 AS store, i // 20 % 50 AS shelf,
               i * 31 % 3000 AS customer, i * 7 % 30000 AS code FROM range(30000) r(i)"""
    customers = "SELECT i AS id, 'u' || i AS email, i AS code FROM range(40000) r(i)"
    hayfork.write("shop/README", "")
    hayfork.sql(
        f"COPY ({orders}) TO 'shop/orders.parquet'; COPY ({customers}) TO 'shop/customers.parquet'"
    )
    return "shop/orders.parquet"


def test_queries_get_sorted_indexes_and_keys_of_several_columns(hayfork, shop):
    queries = [
        "FROM orders WHERE id BETWEEN 10 AND 5000",
        "FROM orders WHERE price BETWEEN 100 AND 110",
        "FROM orders WHERE price > 500 OR (price = 500 AND id > 3) ORDER BY price, id LIMIT 10",
        "FROM orders WHERE store = 3 AND shelf = 4",
        "FROM orders WHERE customer = 7 ORDER BY code DESC LIMIT 3",
    ]
    hayfork.write("queries.sql", ";".join(queries))
    rows, notes = advise(hayfork, shop, "--queries=queries.sql")
    assert advised(rows) == [
        ("id", "min_max"),
        ("price, id", "sorted"),
        ("store, shelf", "hash"),
        ("customer, code", "sorted"),
    ]
    hayfork.index(*shlex.split(notes[-1])[2:])
    size = hayfork.indexes(shop)["price_id_sorted"]["size_bytes"]
    assert float(rows[1]["size"].removesuffix(" kB")) * 1000 == pytest.approx(size, rel=0.1)
    session = hayfork.session()
    read = [session.ask(query.replace("orders", f"'{shop}'")).rows_read for query in queries]
    assert read[0] == 10000
    assert max(read[1:]) <= 50
    assert advise(hayfork, shop, "--queries=queries.sql")[1] == ["No new index would help."]


@pytest.mark.parametrize(
    "tables",
    ["orders o, customers c", "'shop/orders.parquet' o, 'shop/customers.parquet' c"],
)
def test_the_keys_of_a_join_count_and_other_tables_do_not(hayfork, shop, tables):
    hayfork.write("queries.sql", f"FROM {tables} WHERE c.id = o.customer AND c.code = 7")
    assert advised(advise(hayfork, shop, "--queries=queries.sql")[0]) == [("customer", "hash")]
    hayfork.write("queries.sql", f"FROM {tables} WHERE c.id = o.customer AND c.email <> ''")
    rows, _ = advise(hayfork, "shop/customers.parquet", "--queries=queries.sql")
    assert advised(rows) == []
    hayfork.write("queries.sql", f"FROM {tables} WHERE c.id = o.customer AND o.code = 7")
    rows, _ = advise(hayfork, "shop/customers.parquet", "--queries=queries.sql")
    assert advised(rows) == [("id", "hash")]


def test_a_join_counts_whichever_side_is_read_first(hayfork, shop):
    hayfork.sql("COPY (SELECT i AS a, i AS b FROM range(900000) r(i)) TO 'shop/large.parquet'")
    hayfork.write(
        "queries.sql",
        """FROM large JOIN orders ON store = a AND shelf = b WHERE a + b = 7;
           FROM orders JOIN clients USING (id)""",
    )
    rows, notes = advise(hayfork, shop, "--queries=queries.sql")
    assert advised(rows) == [("store, shelf", "hash")]
    assert 'both "clients" and "orders" would be the advised table' in notes[0]


def test_a_subquery_of_keys_counts_as_a_lookup(hayfork, logs):
    hayfork.write("ids.csv", "id\nabc\n")
    hayfork.write("queries.sql", "FROM logs WHERE trace IN (SELECT id FROM 'ids.csv')")
    assert advised(advise(hayfork, logs, "--queries=queries.sql")[0]) == [("trace", "hash")]


def test_a_query_may_also_read_the_catalog(hayfork, logs):
    hayfork.write("queries.sql", "FROM logs, information_schema.columns WHERE trace = 'abc'")
    assert advised(advise(hayfork, logs, "--queries=queries.sql")[0]) == [("trace", "hash")]


def test_a_query_of_a_column_that_cannot_be_read_is_passed_over(hayfork):
    for name, note in [("a", "text"), ("b", [1])]:
        hayfork.write(f"t/{name}.parquet", parquet({"id": range(20_000), "note": [note] * 20_000}))
    hayfork.write("queries.sql", "FROM t WHERE note = 'x'; SELECT id FROM t WHERE id = 5")
    rows, notes = advise(hayfork, "t", "--queries=queries.sql")
    assert advised(rows) == [("id", "hash")]
    assert "passed over" in notes[0]


def test_odd_columns_survive_the_command(hayfork):
    names = ["a,b", "it's", 'say "hi"', "-x", " padded "]
    hayfork.write("t.parquet", parquet(dict.fromkeys(names, range(60_000))))
    done = hayfork.run("advise", "t.parquet")
    hayfork.index(*shlex.split(done.stdout.splitlines()[-1])[2:])
    assert set(hayfork.indexes("t.parquet")) == {f"{name}_min_max" for name in names}


def test_a_small_table_needs_no_index(hayfork):
    write_events(hayfork, "logs")
    rows, notes = advise(hayfork, "logs")
    assert all("fewer than 4096 rows is small enough to scan" in row["why"] for row in rows)
    assert (len(rows), notes) == (4, ["No new index would help."])


@pytest.mark.parametrize("count", [4096, 20_000])
def test_a_table_of_few_fragments_gets_indexes_on_its_keys(hayfork, count):
    write_events(hayfork, "logs", [0], count)
    rows, _ = advise(hayfork, "logs")
    assert advised(rows) == [("id", "hash"), ("trace", "hash")]
    hayfork.write("queries.sql", f"{by_trace('logs', 5)};".encode())
    rows, _ = advise(hayfork, "logs", "--queries=queries.sql")
    assert advised(rows) == [("trace", "hash")]


def test_bad_input_is_named(hayfork):
    write_events(hayfork, "logs")
    hayfork.write("bad.sql", "SELEC 1")
    for args in [["absent"], ["logs", "--queries", "absent.sql"], ["logs", "--queries", "bad.sql"]]:
        done = hayfork.run("advise", *args)
        assert (done.returncode, done.stdout) == (1, "")
        assert args[-1] in done.stderr.splitlines()[-1]
