"""A pipe gives its bytes once, and still loses no row."""

import os
import socket

import pytest
from text_files import read

PIPE = "read_csv('/dev/stdin', header = false)"


@pytest.mark.parametrize(
    "sql",
    [
        "COPY t FROM '/dev/stdin'",
        "COPY t FROM '/dev/stdin' (HEADER false, SAMPLE_SIZE 5)",
        f"INSERT INTO t FROM {PIPE}",
        "INSERT INTO t FROM read_csv('/dev/stdin', columns = {a: 'INT'})",
        f"WITH w AS (FROM {PIPE}) UPSERT INTO t SELECT column0 AS a FROM w",
        f"CREATE OR REPLACE TABLE t AS FROM {PIPE}",
        f"INSERT INTO t FROM system.main.{PIPE}",
        "PREPARE p AS INSERT INTO t FROM system.main.read_csv(?); EXECUTE p('/dev/stdin')",
        # Tried by itself first, this subquery fails.
        f"""CREATE OR REPLACE TABLE t AS FROM range(40000) r(a)
            WHERE a IN (FROM {PIPE} WHERE column0 = a)""",
    ],
)
def test_a_pipe_loses_no_row(hayfork, sql):
    hayfork.env["TMPDIR"] = str(hayfork.folder)
    sql = f"CREATE TABLE t (a INT PRIMARY KEY); {sql}; SELECT count(*) FROM t"
    lines = "".join(f"{i}\n" for i in range(30_000))
    assert read(hayfork, sql, input=lines) == ([(30_000,)], "")
    assert not os.listdir(hayfork.folder)


def test_standard_input_follows_the_rules_as_a_file_and_as_a_socket(hayfork):
    sql = "CREATE TABLE t (a TEXT, b DOUBLE); COPY t FROM '/dev/stdin'; FROM t"
    content = "a;b\né;1,5\n".encode("utf-8-sig")
    with hayfork.write("t.csv", content).open("rb") as file:
        assert read(hayfork, sql, stdin=file)[0] == [("é", 1.5)]
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.sendall(content)
        ours.shutdown(socket.SHUT_WR)
        assert read(hayfork, sql, stdin=theirs)[0] == [("é", 1.5)]


def test_a_named_pipe_waits_for_its_writer(hayfork):
    os.mkfifo(hayfork.folder / "t.csv")
    sql = "CREATE TABLE t (a TEXT); INSERT INTO t FROM 't.csv'; FROM t"
    process = hayfork.start("sql", "--format=csv", sql)
    hayfork.write("t.csv", "a\ré\r")
    assert process.communicate(timeout=hayfork.timeout) == ("a\né\n".encode(), b"")
    assert read(hayfork, f"COPY (FROM {PIPE}) TO 'x.csv'; FROM 'x.csv'", input="1\n")[0] == [(1,)]
    assert read(hayfork, f"FROM {PIPE}", input="1\n")[0] == [(1,)]
