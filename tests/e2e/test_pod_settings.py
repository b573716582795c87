"""Each setting of Spice's that changes answers is honoured or refused."""

import http.client
import json
import os
import ssl
import subprocess
import time
from datetime import UTC, datetime
from decimal import Decimal

import pyarrow as pa
import pytest
from served import PATIENCE, replace_parquet, until

either_way = pytest.mark.parametrize("enabled", [True, False], ids=["loaded", "in place"])
DAY = 86_400


def dataset(path, **settings):
    return {"name": "t", "from": f"file:{path}", "acceleration": {}} | settings


def pod(hayfork, path, **settings):
    hayfork.write("spicepod.yaml", json.dumps({"datasets": [dataset(path, **settings)]}, indent=1))
    return "--pod=spicepod.yaml"


def writable(**acceleration):
    return {"access": "read_write", "acceleration": acceleration}


def appending(**acceleration):
    return {"time_column": "a", "acceleration": {"refresh_mode": "append", **acceleration}}


REFUSED = [
    ({"acceleration": {"on_zero_results": "use_source"}}, "on_zero_results"),
    ({"acceleration": {"refresh_cron": "0 * * * *"}}, "use refresh_check_interval"),
    ({"acceleration": {"refresh_mode": "changes"}}, "use full or append"),
    ({"acceleration": {"refresh_mode": "append"}}, "time_column"),
    ({"acceleration": {"refresh_data_window": "1d"}}, "time_column"),
    ({"acceleration": {"on_conflict": {"a": "upsert", "b": "drop"}}}, "each rule is drop"),
    (
        {"acceleration": {"retention_check_enabled": True, "retention_sql": "DELETE FROM u"}},
        "expected DELETE FROM t",
    ),
    (appending(refresh_append_overlap="1h"), "set time_format"),
    (appending(refresh_sql="SELECT *, now() AS loaded FROM t"), "calls now"),
    (writable(write_mode="write_through"), "write_mode"),
    (writable(write_mode="write_back"), "write_mode"),
    (writable(engine="arrow", mode="file"), "--db"),
    (writable(engine="postgres"), "--db"),
    (writable(refresh_check_interval="1m"), "discard what clients have written"),
    ({"replication": {"enabled": True}}, "replication"),
    ({"params": {"json_format": "soda"}}, "json_format"),
    ({"params": {"schema_source_path": "file:other.csv"}}, "schema_source_path"),
    ({"params": {"s3_iam_role_source": "metadata"}}, "s3_iam_role_source"),
    ({"params": {"csv_null_regex": "NA"}}, 'unknown key "csv_null_regex"'),
    ({"columns": [{"name": "c", "type": "text"}]}, "no such column"),
    ({"columns": [{"name": "a", "type": "whole"}]}, 'the type of "a"'),
    ({"columns": [{"name": "b", "type": "bigint"}]}, "would not keep"),
    ({"columns": [{"name": "b", "type": "text"}]}, "csv_all_varchar"),
    ({"columns": [{"name": "b", "nullable": False}]}, "NULL"),
]


@pytest.mark.parametrize(("settings", "words"), REFUSED)
def test_a_setting_that_cannot_be_honoured_is_refused(hayfork, settings, words):
    hayfork.write("t.csv", "a,b\n1,1.50\n2,\n")
    done = hayfork.run("sql", pod(hayfork, "t.csv", **settings), "FROM t")
    assert (done.returncode, done.stdout) == (1, "")
    assert words in done.stderr.partition("error: ")[2]


@pytest.mark.parametrize(
    ("yaml", "words"),
    [
        ("runtime: {authorization: {enabled: true}}", 'unknown key "authorization"'),
        ("views: [{name: v, sql: SELECT 1, acceleration: {refresh_sql: FROM v}}]", "refresh_sql"),
        ("views: [{name: v, sql: SELECT 1 a, columns: [{name: a, type: text}]}]", "cast them"),
    ],
)
def test_the_rest_of_a_pod_is_held_to_the_same_rule(hayfork, yaml, words):
    hayfork.write("p.yaml", yaml)
    assert words in hayfork.error("--pod=p.yaml", "SELECT 1")


def test_settings_that_ask_for_what_hayfork_does(hayfork):
    hayfork.write("t.csv", "a\n1\n")
    settings = writable(
        write_mode="acceleration", on_zero_results="return_empty", refresh_check_interval="1h"
    )
    server = hayfork.serve(datasets=[dataset("t.csv", params={"file_format": "auto"}, **settings)])
    server.rows("INSERT INTO t VALUES (2)")
    assert server.rows("FROM t") == [(1,), (2,)]


def test_several_drop_rules(hayfork):
    hayfork.write("t.csv", "id,email\n1,a\n1,b\n2,a\n2,b\n3,c\n")
    keys = {"primary_key": "id", "indexes": {"email": "unique"}}
    option = hayfork.pod("t.csv", **keys, on_conflict={"id": "drop", "email": "drop"})
    assert hayfork.rows(option, "FROM t") == [(1, "a"), (2, "b"), (3, "c")]


@pytest.mark.parametrize(("name", "enabled"), [("t.csv", 1), ("t.csv", 0), ("t.parquet", 1)])
def test_declared_types(hayfork, name, enabled):
    hayfork.write("t.csv", "a,b,c,d,e\n1,2,1.25,2031-05-02 10:00:00,7\n")
    when = datetime(2031, 5, 2, 10)
    replace_parquet(hayfork.folder / "t.parquet", a=[1], b=[2], c=[1.25], d=[when], e=[7])
    types = ["Int8", "int8", "numeric(18,4)", "Timestamp(Millisecond, None)", "Utf8"]
    columns = [{"name": name, "type": each} for name, each in zip("abcde", types, strict=True)]
    option = pod(hayfork, name, columns=columns, acceleration={"enabled": bool(enabled)})
    table = hayfork.arrow(option, "FROM t")
    expected = [pa.int8(), pa.int64(), pa.decimal128(18, 4), pa.timestamp("ms"), pa.string()]
    assert table.schema.types == expected
    assert table.to_pylist() == [{"a": 1, "b": 2, "c": Decimal("1.25"), "d": when, "e": "7"}]


def test_declared_types_of_json_and_of_parquet_in_place(hayfork):
    hayfork.write("t.jsonl", '{"at": "2031-05-02T10:00:00+02:00", "tags": [1], "n": "1.5"}')
    columns = [{"name": "at", "type": "timestamptz"}, {"name": "tags", "type": "List<Int16>"}]
    option = pod(hayfork, "t.jsonl", columns=columns)
    moment = datetime(2031, 5, 2, 8, tzinfo=UTC).timestamp()
    assert hayfork.rows(option, 'SELECT epoch("at"), typeof(tags) FROM t') == [
        (moment, "SMALLINT[]")
    ]
    option = pod(hayfork, "t.jsonl", columns=[{"name": "n", "type": "bigint"}])
    assert "would not keep" in hayfork.error(option, "FROM t")

    replace_parquet(hayfork.folder / "t.parquet", a=[1])
    option = pod(hayfork, "t.parquet", acceleration=None, columns=[{"name": "a", "type": "Int64"}])
    assert hayfork.rows(option, "FROM t") == [(1,)]
    option = pod(hayfork, "t.parquet", acceleration=None, columns=[{"name": "a", "type": "text"}])
    assert "add an acceleration block" in hayfork.error(option, "FROM t")


@either_way
@pytest.mark.parametrize("extension", ["parquet", "csv", "jsonl"])
def test_columns_that_describe_the_files(hayfork, enabled, extension):
    expected = []
    for i, name in enumerate(["a", "it's"]):
        replace_parquet(hayfork.folder / f"d/{name}.parquet", i=[i], filename=["x"])
        # The second CSV file has mixed line ends, so it is read through a clean copy.
        hayfork.write(f"d/{name}.csv", "i,filename" + "\r" * i + f"\n{i},x\n")
        hayfork.write(f"d/{name}.jsonl", f'{{"i": {i}, "filename": "x"}}\n')
        path = (hayfork.folder / f"d/{name}.{extension}").resolve()
        os.utime(path, (DAY * (i + 1), DAY * (i + 1)))
        modified = datetime.fromtimestamp(DAY * (i + 1), UTC)
        expected.append((i, "x", modified, f"file://{path}", path.stat().st_size))
    metadata = dict.fromkeys(["_location", "_size", "_last_modified"], "enabled")
    settings = {"params": {"file_format": extension}, "acceleration": {"enabled": enabled}}
    table = hayfork.arrow(pod(hayfork, "d/", metadata=metadata, **settings), "FROM t")
    assert table.column_names == ["i", "filename", "_last_modified", "_location", "_size"]
    assert table.schema.field("_size").type == pa.uint64()
    assert [tuple(row.values()) for row in table.to_pylist()] == expected


def test_a_column_of_the_files_comes_before_one_that_describes_them(hayfork):
    replace_parquet(hayfork.folder / "t.parquet", _size=["own"])
    hayfork.write("t.csv", "_size\nown\n")
    for name in ("t.parquet", "t.csv"):
        option = pod(hayfork, name, metadata={"_size": "enabled"})
        assert hayfork.rows(option, "FROM t") == [("own",)]


@either_way
@pytest.mark.parametrize(
    ("params", "rows"),
    [
        ({"json_pointer": "/a~1b/rows"}, [{"id": 1, "at": {"x": 2}}, {"id": 3, "at": None}]),
        ({"json_path": "a~1b/rows/0"}, [{"id": 1, "at": {"x": 2}}]),
        (
            {"json_pointer": "/a~1b/rows", "flatten_json": True},
            [{"id": 1, "at.x": 2}, {"id": 3, "at.x": None}],
        ),
        (
            {"flatten_json": "true"},
            [{"n": 9, "a/b.rows": [{"id": 1, "at": {"x": 2}}, {"id": 3, "at": None}]}],
        ),
    ],
)
def test_json_pointer_and_flatten_json(hayfork, enabled, params, rows):
    document = {"n": 9, "a/b": {"rows": [{"id": 1, "at": {"x": 2}}, {"id": 3}]}}
    hayfork.write("t.json", json.dumps(document, indent=1))
    option = hayfork.pod("t.json", params, enabled=enabled)
    assert hayfork.arrow(option, "FROM t").to_pylist() == rows


@pytest.mark.parametrize(
    ("pointer", "words"),
    [("/gone", 'no "gone"'), ("/n", "not to BIGINT"), ("/rows", 'has nothing at "/rows"')],
)
def test_a_json_pointer_that_finds_no_rows(hayfork, pointer, words):
    hayfork.write("d/1.json", '{"n": 1, "rows": [{"id": 1}]}')
    hayfork.write("d/2.json", '{"n": 2}')
    assert words in hayfork.error(hayfork.pod("d", {"json_pointer": pointer}), "FROM t")


@either_way
def test_a_response_of_socrata_is_not_taken_for_one_row(hayfork, enabled):
    response = {"meta": {"view": {"columns": [{"fieldName": "a"}]}}, "data": [["1"], ["2"]]}
    hayfork.write("t.json", json.dumps(response))
    assert "Socrata" in hayfork.error(hayfork.pod("t.json", enabled=enabled), "FROM t")
    option = hayfork.pod("t.json", {"file_format": "json"}, enabled=enabled)
    assert hayfork.rows(option, "SELECT count(*) FROM t") == [(1,)]


@pytest.mark.parametrize("name", ["t.parquet", "t.csv"])
def test_refresh_data_window_and_retention_sql(hayfork, name):
    now = int(time.time())
    times = [now - 5 * DAY, now, now, now - 2 * DAY]
    replace_parquet(hayfork.folder / "t.parquet", id=range(4), ts=times)
    hayfork.write("t.csv", "id,ts\n" + "".join(f"{i},{ts}\n" for i, ts in enumerate(times)))

    def ids(**acceleration):
        timed = {"time_column": "ts", "time_format": "unix_seconds"}
        return hayfork.rows(pod(hayfork, name, acceleration=acceleration, **timed), "FROM t")

    assert ids(refresh_data_window="3d", refresh_sql="SELECT id FROM t") == [(1,), (2,), (3,)]
    retention = {"retention_check_enabled": True, "retention_period": "1d"}
    assert ids(retention_sql="DELETE FROM t WHERE t.id = 1;", **retention) == [(2, now)]


def test_retention_sql_is_checked_on_a_schedule(hayfork):
    hayfork.write("t.csv", "a\n1\n")
    settings = writable(
        retention_check_enabled=True,
        retention_check_interval="50ms",
        retention_sql="DELETE FROM t WHERE a < 0",
    )
    server = hayfork.serve(datasets=[dataset("t.csv", **settings)])
    server.rows("INSERT INTO t VALUES (-1), (2)")
    until(lambda: server.metric("rows_expired_total") == 1)
    assert server.rows("FROM t") == [(1,), (2,)]


def test_when_unchanged_files_are_read_again(hayfork):
    hayfork.write("t.csv", "a\n2031-05-02\n")
    often = {"refresh_check_interval": "20ms"}
    datasets = [
        dataset("t.csv", name="skip", params={"refresh_skip": "disabled"}, acceleration=often),
        dataset(
            "t.csv",
            name="clock",
            acceleration=often | {"refresh_sql": "FROM clock WHERE a < now()"},
        ),
        dataset(
            "t.csv",
            name="recent",
            time_column="a",
            acceleration=often | {"refresh_data_window": "1d"},
        ),
    ]
    server = hayfork.serve(datasets=datasets)
    for name in server.datasets():
        until(lambda n=name: server.metric("refreshes_total", dataset=n, outcome="ok") > 2)
    assert server.metric("refreshes_total", outcome="unchanged") == 0


def test_file_watcher_and_on_schema_change(hayfork):
    hayfork.write("t.csv", "a\n1\n")
    settings = {"params": {"file_watcher": "enabled"}, "on_schema_change": "fail"}
    server = hayfork.serve(datasets=[dataset("t.csv", **settings)])
    hayfork.write(".next", "a\n2\n").rename(hayfork.folder / "t.csv")
    until(lambda: server.rows("FROM t") == [(2,)])
    hayfork.write(".next", "b\n3\n").rename(hayfork.folder / "t.csv")
    until(lambda: "on_schema_change" in str(server.datasets()))
    assert server.rows("SELECT a FROM t") == [(2,)]


@pytest.mark.parametrize(
    ("tls", "words"),
    [
        ({"certificate": "PEM", "key": "PEM"}, "set certificate_file"),
        ({"certificate_file": "c.pem"}, '"key_file" is missing'),
        ({"client_auth_mode": "required"}, "certificates are not checked"),
    ],
)
def test_a_server_does_not_start_without_the_tls_that_its_pod_asks_for(hayfork, tls, words):
    hayfork.write("spicepod.yaml", json.dumps({"runtime": {"tls": {"enabled": True} | tls}}))
    done = hayfork.run("serve", "--http=127.0.0.1:0", "--flight=127.0.0.1:0")
    assert done.returncode == 1
    assert words in done.stderr


def test_a_pod_puts_the_server_under_tls(hayfork):
    make = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
    tls = {"enabled": True, "certificate_file": "cert.pem", "key_file": "key.pem"}
    app = hayfork.write("app/spicepod.yaml", json.dumps({"runtime": {"tls": tls}})).parent
    command = [*make.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(command, cwd=app, check=True, capture_output=True)
    server = hayfork.serve("--pod=app")
    trust = ssl.create_default_context(cafile=app / "cert.pem")
    secure = http.client.HTTPSConnection(server.http, context=trust, timeout=PATIENCE)
    assert server.rows("SELECT 1", connection=secure) == [(1,)]
    secure.close()
    with pytest.raises((ConnectionError, http.client.BadStatusLine)):
        server.request("/health")
