"""The command line, scripts, exit statuses and the demo."""

import json
import os
import re
import signal
import time

import pytest

ENDLESS = "SELECT count(*) FROM range(1000000000000000) WHERE hash(range) = 1;\n"


def test_help_and_version(hayfork):
    for command in [[], ["sql"], ["demo"]]:
        done = hayfork.run(*command, "--help")
        assert done.returncode == 0
        assert "Examples:" in done.stdout
    assert re.fullmatch(r"hayfork \d+\.\d+\.\d+\n", hayfork.run("--version").stdout)


@pytest.mark.parametrize(
    "call",
    [
        [],
        ["squeal"],
        ["sql", "--nonsense"],
        ["sql", "SELECT 1", "SELECT 2"],
        ["sql", "SELECT 1", "--file", "x.sql"],
        ["sql", "SELECT 1", "--format", "xml"],
        ["sql", "SELECT 1", "--pod", ""],
        ["demo", "--rows", "0"],
        ["demo", "--rows", "many"],
    ],
)
def test_a_wrong_call_exits_with_2(hayfork, call):
    done = hayfork.run(*call)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr


@pytest.mark.parametrize("option", ["--file", "--pod", "--output"])
def test_a_missing_path_is_named(hayfork, option):
    assert "no/such" in hayfork.error(option, "no/such")


def test_only_rows_go_to_standard_output(hayfork):
    script = "-- a note\nCREATE TABLE t (a INT); INSERT INTO t VALUES (1);; FROM t -- the end"
    done = hayfork.run("sql", script, "--format", "csv")
    assert (done.returncode, done.stdout, done.stderr) == (0, "a\n1\n", "")


def test_a_script_stops_at_its_first_error_and_names_the_line(hayfork):
    script = "SELECT 'a;\nb' = '' x;\n-- note;\nSELECT nothing;\nSELECT 3;"
    hayfork.write("s.sql", script)
    for done in [
        hayfork.run("sql", "--format", "csv", "--file", "s.sql"),
        hayfork.run("sql", "--format", "csv", input=script),
    ]:
        assert (done.returncode, done.stdout) == (1, "x\nfalse\n")
        assert "line 4: " in done.stderr


def test_a_piped_statement_runs_when_its_semicolon_arrives(hayfork):
    process = hayfork.start("sql", "--format", "jsonl", bufsize=0)
    for i in range(3):
        process.stdin.write(f"SELECT {i} AS i;".encode())
        assert json.loads(process.stdout.readline()) == {"i": i}
    process.stdin.close()
    assert process.wait(hayfork.timeout) == 0


def test_a_statement_may_span_many_reads(hayfork):
    script = "SELECT length('" + "'';" * 1_000_000 + "') n"
    assert hayfork.sql("--format", "csv", input=script) == "n\n2000000\n"


def test_stats_are_one_line_a_statement(hayfork):
    script = """CREATE TABLE t (id BIGINT PRIMARY KEY); INSERT INTO t FROM range(1000);
        SET force_indexes = true; SELECT * FROM t WHERE id = 5"""
    stats = [json.loads(line) for line in hayfork.run("sql", "--stats", script).stderr.splitlines()]
    assert len(stats) == 4
    assert [(s["indexes"], s["rows_read"]) for s in stats[-1]["scans"]] == [(["primary_key"], 1)]


def test_ctrl_c_ends_a_script_and_leaves_no_file(hayfork):
    process = hayfork.start("sql", "--stats", "--output", "out.csv", "SELECT 1;" + ENDLESS)
    process.stderr.readline()
    process.send_signal(signal.SIGINT)
    assert process.wait(hayfork.timeout) == -signal.SIGINT
    assert os.listdir(hayfork.folder) == []


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("INSERT INTO t VALUES (7, 1), (7, 2)", ["id", "7"]),
        ("INSERT INTO t VALUES (NULL, 1)", ["id", "NULL"]),
        ("CREATE INDEX i ON t (levle)", ["levle"]),
        ("CREATE INDEX i ON t USING bloom_ngram_filter (level)", ["level", "INTEGER"]),
        ("BEGIN", ["BEGIN"]),
    ],
)
def test_bad_input_gets_one_message(hayfork, statement, words):
    message = hayfork.error(input=f"CREATE TABLE t (id INT PRIMARY KEY, level INT);\n{statement};")
    for word in ["line 2", *words]:
        assert word in message


def test_demo_uses_every_kind_of_index_and_cleans_up(hayfork):
    hayfork.env["TMPDIR"] = str(hayfork.folder)
    done = hayfork.run("demo", "--rows", "120000")
    assert (done.returncode, done.stderr) == (0, "")
    indexed = re.findall(r"with indexes.* ([\d,]+) rows read +through (\w+)", done.stdout)
    assert len(indexed) == done.stdout.count("120,000 rows read\n") == 8
    assert all(int(rows.replace(",", "")) < 120000 for rows, _ in indexed)
    for kind in ["primary_key", "hash", "bloom_filter", "bloom_ngram_filter", "min_max"]:
        assert any(name.endswith(kind) for _, name in indexed)
    assert os.listdir(hayfork.folder) == []


def test_demo_with_one_row(hayfork):
    assert hayfork.run("demo", "--rows", "1").stdout.count("the same row") == 8


def test_ctrl_c_ends_the_demo_and_removes_its_files(hayfork):
    hayfork.env["TMPDIR"] = str(hayfork.folder)
    process = hayfork.start("demo", "--rows", "50000000")
    while process.poll() is None and not list(hayfork.folder.glob("*/orders.parquet")):
        time.sleep(0.01)
    process.send_signal(signal.SIGINT)
    assert process.wait(hayfork.timeout) == -signal.SIGINT
    assert os.listdir(hayfork.folder) == []
