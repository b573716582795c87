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
    ]
    why = {row["column"]: row["why"] for row in rows if row["index"] == "none"}
    reasons = {
        "level": "would not help",
        "ratio": "no order",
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


def test_a_subquery_of_keys_counts_as_a_lookup(hayfork, logs):
    hayfork.write("ids.csv", "id\nabc\n")
    hayfork.write("queries.sql", "FROM logs WHERE trace IN (SELECT id FROM 'ids.csv')")
    assert advised(advise(hayfork, logs, "--queries=queries.sql")[0]) == [("trace", "hash")]


def test_a_query_may_also_read_the_catalog(hayfork, logs):
    hayfork.write("queries.sql", "FROM logs, information_schema.columns WHERE trace = 'abc'")
    assert advised(advise(hayfork, logs, "--queries=queries.sql")[0]) == [("trace", "hash")]


def test_odd_columns_survive_the_command(hayfork):
    names = ["a,b", "it's", 'say "hi"', "-x", " padded "]
    hayfork.write("t.parquet", parquet(dict.fromkeys(names, range(60_000))))
    done = hayfork.run("advise", "t.parquet")
    hayfork.index(*shlex.split(done.stdout.splitlines()[-1])[2:])
    assert set(hayfork.indexes("t.parquet")) == {f"{name}_min_max" for name in names}


def test_a_small_table_needs_no_index(hayfork):
    write_events(hayfork, "logs")
    rows, notes = advise(hayfork, "logs")
    assert all("small enough to scan" in row["why"] for row in rows)
    assert (len(rows), notes) == (4, ["No new index would help."])


def test_bad_input_is_named(hayfork):
    write_events(hayfork, "logs")
    hayfork.write("bad.sql", "SELEC 1")
    for args in [["absent"], ["logs", "--queries", "absent.sql"], ["logs", "--queries", "bad.sql"]]:
        done = hayfork.run("advise", *args)
        assert (done.returncode, done.stdout) == (1, "")
        assert args[-1] in done.stderr.splitlines()[-1]
