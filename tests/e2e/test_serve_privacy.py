"""What the server keeps from its log, and from the machine's other users."""

import ctypes
import errno
import json
import os
import platform
import socket
import stat
import struct
import subprocess
import sys

import pyarrow.flight as flight
import pytest
from served import replace_parquet, until

SECRET = "s3cret"
OTHER_USER = 54321

# The client imports what it needs before it becomes the other user, who may not read those files.
CLIENT = """
import encodings.idna, http.client, os, sys
import pyarrow.flight as flight

user, http_address, flight_address = sys.argv[1:]
os.setgid(int(user))
os.setuid(int(user))
connection = http.client.HTTPConnection(http_address)
connection.request("POST", "/v1/sql", "SELECT 42", {"X-API-Key": "a-key"})
print(connection.getresponse().status)
options = flight.FlightCallOptions(headers=[(b"x-api-key", b"a-key")], timeout=30)
try:
    with flight.connect("grpc://" + flight_address) as client:
        print(client.do_get(flight.Ticket("SELECT 42"), options).read_all()[0][0])
except flight.FlightUnavailableError:
    print("refused")
"""

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")


def ask_as(user, server):
    command = [sys.executable, "-c", CLIENT, str(user), server.http, server.flight]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@needs_root
@pytest.mark.parametrize("host", ["127.0.0.1", "[::1]"])
def test_a_server_without_keys_answers_only_its_own_user(hayfork, host):
    if host == "[::1]":
        try:
            socket.create_server(("::1", 0), family=socket.AF_INET6).close()
        except OSError:
            pytest.skip("this machine has no IPv6")
    server = hayfork.serve("--db=db", f"--http={host}:0", f"--flight={host}:0")
    assert ask_as(OTHER_USER, server) == ["403", "refused"]
    assert "--allow-other-users" in until(lambda: server.events("request_refused"))[0]["error"]
    assert ask_as(0, server) == ["200", "42"]


@needs_root
def test_a_flag_or_keys_let_other_users_in(hayfork):
    assert ask_as(OTHER_USER, hayfork.serve("--db=a", "--allow-other-users")) == ["200", "42"]
    hayfork.env["HAYFORK_API_KEYS"] = "a-key"
    assert ask_as(OTHER_USER, hayfork.serve("--db=b")) == ["200", "42"]


def block_netlink():
    """Makes socket(AF_NETLINK, ...) fail in this process and its programs, as a sandbox does."""
    load, jump_if_equal, give = 0x20, 0x15, 0x06
    steps = [
        (load, 0, 0, 0),  # the call's number
        (jump_if_equal, 0, 3, {"x86_64": 41, "aarch64": 198}[platform.machine()]),
        (load, 0, 0, 16),  # its first argument
        (jump_if_equal, 0, 1, socket.AF_NETLINK),
        (give, 0, 0, 0x00050000 | errno.EPERM),
        (give, 0, 0, 0x7FFF0000),  # allow
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    set_no_new_privs, set_seccomp, by_filter = 38, 22, 2
    prctl = ctypes.CDLL(None).prctl
    assert prctl(set_no_new_privs, *map(ctypes.c_ulong, (1, 0, 0, 0))) == 0
    assert prctl(set_seccomp, by_filter, struct.pack("HP", len(steps), ctypes.addressof(code))) == 0


def test_a_server_that_cannot_tell_users_apart_says_why_at_its_start(hayfork):
    serve = ["serve", "--db=db", "--http=127.0.0.1:0", "--flight=127.0.0.1:0"]
    done = hayfork.run(*serve, preexec_fn=block_netlink)
    assert done.returncode == 1
    assert "netlink sock_diag: Operation not permitted" in done.stderr
    assert "HAYFORK_API_KEYS" in done.stderr

    hayfork.env["HAYFORK_API_KEYS"] = "a-key"
    with_keys = hayfork.start(*serve, preexec_fn=block_netlink)
    assert any(b'"event":"listening"' in line for line in with_keys.stderr)
    with_keys.terminate()
    assert with_keys.wait(120) == 0


def test_the_socket_behind_flight_is_private_and_the_log_is_all_json(hayfork, tmp_path_factory):
    hayfork.env["TMPDIR"] = str(scratch := tmp_path_factory.mktemp("t"))
    server = hayfork.serve("--db=db")
    (behind,) = scratch.glob("*/flight")
    assert stat.S_IMODE(behind.parent.stat().st_mode) == 0o700
    assert server.stop() == 0
    assert [json.loads(line) for line in server.log_path.read_text().splitlines()][-1][
        "event"
    ] == "stopped"


def fail_in_many_ways(server):
    """Runs statements that fail with the secret in their text, their parameters or their rows."""
    server.rows("CREATE TABLE t (email VARCHAR PRIMARY KEY, n INT)")
    server.rows("INSERT INTO t VALUES (?, 1)", [SECRET])
    for sql, parameters in [
        ("INSERT INTO t VALUES (?, 2)", [SECRET]),
        ("SELECT ?::INT", [SECRET]),
        ("SELECT email::INT FROM t", None),
        ("SELECT error(email) FROM t", None),
        (f"SELECT max(nope) FROM t WHERE email = '{SECRET}' AND n = 987654 -- {SECRET}", None),
        (f'SELECT * FROM t WHERE email = "{SECRET}"', None),
        (f"SELECT * FROM t WHERE email = 'O'{SECRET} junior'", None),
        (f"SELECT $${SECRET}$$::INT, E'{SECRET}'", None),
        (f"FROM '{SECRET}.csv'", None),
    ]:
        assert server.sql(sql, parameters).status in (400, 403)
    with (
        flight.connect(f"grpc://{server.flight}") as client,
        pytest.raises(Exception, match=SECRET),
    ):
        client.do_get(flight.Ticket("SELECT email::DATE FROM t")).read_all()
    server.stop()


def test_the_log_tells_what_failed_without_its_values(hayfork):
    server = hayfork.serve("--db=db")
    fail_in_many_ways(server)
    assert SECRET not in server.log_path.read_text()
    failures = [(event["error"], event["sql"]) for event in server.events("query_failed")]
    assert len(failures) == 10
    assert failures[0] == ("duplicate primary key", "INSERT INTO t VALUES (?, ?)")
    assert failures[2] == ("Conversion Error", "SELECT email::? FROM t")
    assert failures[4] == ("Binder Error", "SELECT max(?) FROM t WHERE email = ? AND n = ?")


def test_log_queries_shows_them(hayfork):
    server = hayfork.serve("--db=db", "--log-queries")
    fail_in_many_ways(server)
    assert SECRET in server.events("query_failed")[0]["error"]
    assert "987654" in server.events("query_failed")[4]["sql"]


def test_a_failed_load_logs_no_value(hayfork):
    replace_parquet(hayfork.folder / "t.parquet", email=[SECRET, SECRET])
    repeated = {"name": "t", "from": "file:t.parquet", "acceleration": {"primary_key": "email"}}
    missing = {"name": "u", "from": "file:missing.parquet"}
    server = hayfork.serve(datasets=[repeated, missing], ready=False)

    def errors():
        return {event["dataset"]: event["error"] for event in server.events("refresh_failed")}

    until(lambda: len(errors()) == 2)
    assert SECRET in server.sql("FROM t").text
    assert SECRET in json.dumps(server.datasets()["t"])
    server.stop()
    assert SECRET not in server.log_path.read_text()
    assert "duplicate" in errors()["t"]
    assert "missing.parquet" in errors()["u"]


def test_a_warning_about_a_text_file_logs_no_value(hayfork):
    hayfork.write("t.csv", f"id,n\n1,1\n2,2\n3,3\n4,{SECRET}\n")
    server = hayfork.serve(datasets=[{"name": "t", "from": "file:t.csv"}])
    server.stop()
    assert "t.csv" in server.events("warning")[0]["message"]
    assert SECRET not in server.log_path.read_text()


def test_a_warning_about_dates_in_json_logs_none_of_them(hayfork):
    hayfork.write("t.jsonl", '{"born": "27-11-84"}\n')
    server = hayfork.serve(views=[{"name": "v", "sql": "FROM 't.jsonl'"}])
    server.stop()
    assert "t.jsonl" in server.events("warning")[0]["message"]
    assert "27-11-84" not in server.log_path.read_text()


def test_a_warning_about_a_literal_logs_no_value(hayfork):
    digits = "5ec2e7" * 5 + "00"
    replace_parquet(hayfork.folder / "t.parquet", id=[bytes.fromhex(digits)])
    server = hayfork.serve(datasets=[{"name": "t", "from": "file:t.parquet"}])
    assert server.rows(f"SELECT count(*) FROM t WHERE id = '{digits}'") == [(0,)]
    server.stop()
    assert server.events("warning")
    assert digits[:12] not in server.log_path.read_text()


def test_an_error_of_storage_logs_no_partition_value(hayfork):
    missing = {"name": "t", "from": f"file:d/email={SECRET}/missing.parquet"}
    server = hayfork.serve(datasets=[missing], ready=False)
    assert "email=?/missing.parquet" in until(lambda: server.events("refresh_failed"))[0]["error"]
    assert SECRET not in server.log_path.read_text()


def test_a_view_that_fails_is_named_without_its_text(hayfork):
    server = hayfork.serve(views=[{"name": "v", "sql": f'SELECT "{SECRET}"'}], ready=False)
    assert until(lambda: server.events("view_failed"))[0]["error"] == 'view "v": Binder Error'


def test_a_warning_about_the_pod_is_logged_whole(hayfork):
    server = hayfork.serve(
        views=[{"name": "v", "sql": "SELECT 1", "acceleration": {"enabled": True}}]
    )
    assert "views are not accelerated" in server.events("warning")[0]["message"]


def test_a_number_that_would_be_rounded_is_refused(hayfork):
    server = hayfork.serve("--db=db")

    def send(number):
        body = f'{{"sql": "SELECT ?::TEXT AS n", "parameters": [{number}]}}'
        return server.request("/v1/sql", body, Content_Type="application/json")

    for number in ("0." + "1" * 39, "1" * 39 + ".5", "1" * 39, "1e-400"):
        assert (send(number).status, "38 digits" in send(number).text) == (400, True)
    for number in ("0.5", "0." + "1" * 37, "1e+300", "1.2345678901234567e-100"):
        assert json.loads(send(number).body) == [{"n": number}]
    # A DECIMAL(38,38) has no room for the zero, so DuckDB prints none.
    assert json.loads(send("0." + "1" * 38).body) == [{"n": "." + "1" * 38}]
