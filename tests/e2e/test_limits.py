"""What docs/limits.md states, under a cap on memory and on processor time."""

import json
import os
import resource
import subprocess
import uuid

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

MIB = 1 << 20


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (3000 * MIB, 3000 * MIB))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


def refusal(hayfork, sql, *options):
    hayfork.write("q.sql", "SET threads = 2;\n" + sql)
    return hayfork.error("--file=q.sql", *options, preexec_fn=cap)


def nested(opening, inner, closing, depth):
    return opening * depth + inner + closing * depth


STATEMENTS = {
    "brackets": (lambda n: "SELECT " + nested("(", "1", ")", n), 900, 10**6, "1000 levels"),
    "CASE": (
        lambda n: "SELECT " + nested("CASE WHEN true THEN ", "1", " END", n),
        200,
        10**5,
        "1000 levels",
    ),
    "operators": (lambda n: "SELECT 1" + " + 1" * n, 900, 2000, "limit of 1000"),
    "joins": (lambda n: "FROM (SELECT 1)" + ", (SELECT 1)" * n, 10, 30_000, "1000 levels"),
    "lists": (lambda n: f"SELECT len({nested('[', '1', ']', n)})", 100, 900, "100 levels"),
    "types": (lambda n: f"CREATE TABLE t (a INT{'[]' * n}); FROM t", 62, 63, "62 levels"),
    "columns": (
        lambda n: f"CREATE TABLE t ({', '.join(f'c{i} INT' for i in range(n))}); FROM t",
        2000,
        32769,
        "limit of 32768",
    ),
}


@pytest.mark.parametrize("case", STATEMENTS)
def test_a_statement_runs_below_a_limit_and_is_refused_past_it(hayfork, case):
    statement, below, past, words = STATEMENTS[case]
    hayfork.sql(input=statement(below), preexec_fn=cap)
    assert words in refusal(hayfork, statement(past))


def test_text_without_an_end_is_refused(hayfork):
    assert "not valid UTF-8" in hayfork.error("--file=/dev/zero", preexec_fn=cap)
    with subprocess.Popen(["yes", "x" * 1000], stdout=subprocess.PIPE) as endless:
        assert "limit of 256 MiB" in hayfork.error(stdin=endless.stdout, preexec_fn=cap)
    frame = pa.compress(b"x" * 64 * MIB, "zstd", asbytes=True)
    start = pa.compress(b'a\n"' + b"x\n" * 9, "zstd", asbytes=True)
    hayfork.write("t.csv.zst", start + frame * 1000)
    assert "limit of 256 MiB; is a quote left open?" in refusal(hayfork, "FROM 't.csv.zst'")


def test_files_with_too_many_columns(hayfork):
    hayfork.write("t.csv", "," * 10**7)
    assert "limit of 32768" in refusal(hayfork, "FROM 't.csv'")
    hayfork.write("t.jsonl", "".join(f'{{"k{i}": 1}}\n' for i in range(100_000)))
    assert "limit of 32768" in refusal(hayfork, "FROM t", hayfork.pod("t.jsonl"))


def aliases(first, levels):
    lines = [f"  a0: &a0 {first}"]
    lines += [f"  a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 10}]" for i in range(levels)]
    return "\n".join(["metadata:", *lines])


PODS = {
    "size": (lambda: "#" * 5 * MIB, "limit of 4 MiB"),
    "depth": (lambda: "metadata: " + nested("[", "", "]", 100), "limit is 64"),
    "great depth": (lambda: "metadata: " + nested("[", "", "]", 100_000), "limit is 64"),
    "many aliases": (lambda: aliases("x", 12), "1000000 values"),
    "long aliases": (lambda: aliases("x" * MIB, 5), "64 MiB"),
}


@pytest.mark.parametrize("case", PODS)
def test_a_pod_past_a_limit(hayfork, case):
    text, words = PODS[case]
    hayfork.write("p.yaml", text())
    assert words in refusal(hayfork, "SELECT 1", "--pod=p.yaml")


@pytest.mark.parametrize("codec", ["snappy", "gzip", "lz4"])
def test_a_page_that_claims_more_than_its_bytes_could_hold(hayfork, codec):
    path = hayfork.folder / "t.parquet"
    options = {"compression": codec, "use_dictionary": False, "write_statistics": False}
    pq.write_table(pa.table({"a": ["x" * 2 * MIB]}), path, **options)
    data = bytearray(path.read_bytes())
    # The page's header starts with its type, and then its size in four bytes.
    assert data[4:7:2] == b"\x15\x15"
    data[7:11] = b"\xfe\xff\xff\x7f"
    path.write_bytes(data)
    assert "header is damaged" in refusal(hayfork, "FROM 't.parquet'")


@pytest.mark.parametrize(
    ("key", "literal"),
    [
        ("i - 50", lambda i: str(i - 50)),
        ("'it''s ' || i", lambda i: f"'it''s {i}'"),
        ("printf('%032x', i)::UUID", lambda i: f"'{uuid.UUID(int=i)}'".upper()),
        ("('\\xFF' || i)::BLOB", lambda i: f"'\\xFF{i}'"),
    ],
    ids=["number", "text", "UUID", "blob"],
)
def test_a_long_list_of_keys_uses_the_index(hayfork, key, literal):
    keys = ", ".join(literal(i) for i in [*range(100), *range(10**6, 10**6 + 40_000)])
    sql = f"""CREATE TABLE t (PRIMARY KEY (k)) AS SELECT {key} AS k FROM range(20000) r(i);
              SET force_indexes = true; SELECT count(*) FROM t WHERE k IN ({keys})"""
    done = hayfork.run("sql", "--format=csv", "--stats", input=sql, preexec_fn=cap)
    assert done.stdout.split() == ["count_star()", "100"], done.stderr
    assert json.loads(done.stderr.splitlines()[-1])["scans"][0]["rows_read"] == 100


def test_subqueries_within_subqueries_take_no_exponential_time(hayfork):
    where = nested("WHERE id IN (SELECT id FROM t ", "WHERE id = a.id", ")", 24)
    sql = f"CREATE TABLE t AS SELECT 1 AS id; SELECT id FROM t a {where}"
    assert hayfork.sql("--format=csv", sql, preexec_fn=cap) == "id\n1\n"


@pytest.mark.parametrize("store", ["MEMORY", "COLUMN", "ROW"])
def test_a_key_of_megabytes(hayfork, store):
    key = f"repeat('k', {4 * MIB})"
    sql = f"""CREATE TABLE t (k TEXT PRIMARY KEY, v INT) WITH (STORE = {store});
              INSERT INTO t VALUES ({key}, 1), ({key} || '2', 2); ALTER TABLE t COMPACT;
              SELECT v FROM t WHERE k = {key}"""
    assert hayfork.rows(sql) == [(1,)]


@pytest.mark.skipif("HAYFORK_LARGE" not in os.environ, reason="it takes gigabytes of memory")
@pytest.mark.parametrize("store", ["MEMORY", "COLUMN", "ROW"])
def test_long_values_that_pass_2_gib_within_the_usual_batch(hayfork, store):
    sql = f"""CREATE TABLE t (PRIMARY KEY (i)) WITH (STORE = {store}) AS
              SELECT i, repeat('x', 300000) || i AS v FROM range(7500) r(i);
              SELECT count(*), max(v[300001:]::INT) FROM t"""
    assert hayfork.rows(sql) == [(7500, 7499)]
