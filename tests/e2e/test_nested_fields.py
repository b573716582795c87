"""Nested fields and binary ids, on logs in OpenTelemetry's shape."""

import json
import shlex
import uuid

import otel
import pyarrow as pa
import pytest
from parquet_data import native, parquet

HOURS, HOURLY = 8, 5000


@pytest.fixture
def logs(hayfork):
    otel.write(hayfork.folder / "logs", HOURS, HOURLY)
    return "'logs/'"


@pytest.fixture(params=["files", "MEMORY", "COLUMN"])
def indexed(request, hayfork, logs):
    """A session, and its table."""
    session = hayfork.session()
    if request.param != "files":
        session.ask(f"CREATE TABLE t WITH (STORE = {request.param}) AS FROM {logs}")
        logs = "t"
    session.ask(f"ALTER TABLE {logs} {otel.INDEXES}")
    return session, logs


def test_a_lookup_inside_a_column_reads_as_few_rows_as_one_on_a_column(indexed):
    session, table = indexed
    oracle = native(t=otel.logs(HOURS, HOURLY))
    for where, index, most_rows in [
        (f"trace_id = unhex('{otel.trace_id(12345)}')", "trace_id_hash", 4),
        (f"attrs['user.id'] = '{otel.user(12345)}'", "attrs_user_id_hash", 1),
        (f"attrs['user.id'] = '{otel.user(19)}'", "attrs_user_id_hash", 0),
        (f"'{otel.order_tag(33333)}' IN tags", "tags_hash", 1),
        (f"resource.pod = '{otel.pod(21000)}'", "resource_pod_bloom_filter", 10_000),
    ]:
        query = f"SELECT hex(span_id), resource.service, tags FROM {{}} WHERE {where} ORDER BY 1"
        answer = session.ask(query.format(table))
        assert answer.rows == oracle.sql(query.format("t")).fetchall(), where
        assert answer.indexes == [index]
        assert len(answer.rows) <= answer.rows_read <= most_rows


def test_the_command_line_names_fields_and_keeps_their_indexes_sound(hayfork, logs):
    fields = ["--hash=attrs['user.id'],resource.service", "--ngram=tags[]", "--hash=tags[]"]
    hayfork.index("add", "logs", *fields, "--min-max=resource.pod", "--bloom=attrs['a,b']")
    assert {name: row["columns"] for name, row in hayfork.indexes("logs").items()} == {
        "attrs_user_id_resource_service_hash": "attrs['user.id'], resource.service",
        "tags_hash": "tags[]",
        "tags_bloom_ngram_filter": "tags[]",
        "resource_pod_min_max": "resource.pod",
        "attrs_a,b_bloom_filter": "attrs['a,b']",
    }
    # A file whose struct has other members, and that lacks the map.
    late = {"resource": [{"zone": "b", "pod": "zz"}], "tags": [["late", "late"]]}
    hayfork.write("logs/late.parquet", parquet(late))
    hayfork.index("update", "logs")
    hayfork.index("verify", "logs")
    for where in ["resource.pod > 'z'", "'late' IN tags"]:
        answer = hayfork.ask(f"SELECT resource.zone FROM {logs} WHERE {where}")
        assert (answer.rows, answer.rows_read) == ([("b",)], 1)
    assert 'no member "pdo"' in hayfork.index("add", "logs", "--hash=resource.pdo", status=1)


def test_a_column_with_a_dot_in_its_name_keeps_its_meaning(hayfork):
    hayfork.write("t/0.parquet", parquet({"a.b": [1, 2], "a": [{"b": 2}, {"b": 1}], "l[]": [5, 6]}))
    hayfork.index("add", "t", "--hash=a.b", "--hash=l[]")
    hayfork.sql("ALTER TABLE 't/' ADD INDEX inner_b USING hash ON (a.b)")
    for where, index in [
        ('"a.b" = 1', "a.b_hash"),
        ("a.b = 2", "inner_b"),
        ('"l[]" = 5', "l[]_hash"),
    ]:
        answer = hayfork.ask(f"""SELECT "l[]" FROM 't/' WHERE {where}""")
        assert (answer.rows, answer.indexes, answer.rows_read) == ([(5,)], [index], 1)


def test_a_definition_with_a_path_has_a_kind_that_earlier_readers_do_not_know(hayfork):
    hayfork.write("t/0.parquet", parquet({"a": [{"b": 2}]}))
    hayfork.index("add", "t", "--hash=a.b", "--name=i")
    (record,) = hayfork.folder.glob("t.hayfork/*.index")
    fields = b"\x01i\x15hash of nested fields\x90\x4e\x01\x01a\x00\x01\x00\x01b"
    assert record.read_bytes()[33:-24] == fields


def test_a_database_folder_keeps_its_nested_indexes(hayfork, logs):
    hayfork.sql("--db=db", f"CREATE TABLE t AS FROM {logs}; ALTER TABLE t {otel.INDEXES}")
    for where in [f"attrs['user.id'] = '{otel.user(7)}'", f"'{otel.order_tag(7)}' IN tags"]:
        found = hayfork.run("sql", "--db=db", "--stats", f"SELECT span_id FROM t WHERE {where}")
        assert otel.span_id(7) in found.stdout
        assert json.loads(found.stderr)["scans"][0]["rows_read"] == 1


def test_a_pod_indexes_fields(hayfork, logs):
    indexes = {"attrs['user.id']": "enabled", "tags[]": "hash", "(resource.pod, span_id)": "hash"}
    session = hayfork.session(hayfork.pod("logs/", indexes=indexes))
    for where in [
        f"attrs['user.id'] = '{otel.user(7)}'",
        f"'{otel.order_tag(7)}' IN tags",
        f"resource.pod = '{otel.pod(7)}' AND span_id = unhex('{otel.span_id(7)}')",
    ]:
        answer = session.ask(f"SELECT lower(hex(span_id)) FROM t WHERE {where}")
        assert (answer.rows, answer.rows_read) == ([(otel.span_id(7),)], 1)


def test_advice_looks_inside_columns(hayfork, logs):
    def advise(*options):
        done = hayfork.run("advise", "logs", "--format=jsonl", *options)
        assert done.returncode == 0, done.stderr
        rows = map(json.loads, done.stdout.splitlines())
        return {row["column"]: row["index"] for row in rows}, done.stderr

    advice, command = advise()
    assert advice["attrs['user.id']"] == "hash"
    assert advice["attrs['http.status']"] == advice["resource.service"] == "none"
    assert {"resource.pod", "tags[]"} <= advice.keys()
    hayfork.index(*shlex.split(command)[2:])
    assert "attrs_user_id_hash" in hayfork.indexes("logs")

    hayfork.write("q.sql", "SELECT * FROM logs WHERE attrs['user.id'] LIKE '%9f3c1a77%'")
    advice, _ = advise("--queries=q.sql")
    assert {name: kind for name, kind in advice.items() if kind != "none"} == {
        "attrs['user.id']": "bloom_ngram_filter"
    }


def test_hex_digits_for_a_binary_id_earn_a_warning(indexed):
    session, table = indexed
    digits = otel.trace_id(100)
    for where in [
        f"trace_id = '{digits}'",
        f"trace_id IN ('{digits}', '{digits.upper()}') OR false",
    ]:
        answer = session.ask(f"SELECT ts FROM {table} WHERE {where}")
        assert answer.rows == []
        assert answer.warnings.count("write unhex('") == 1
    answer = session.ask(f"SELECT ts FROM {table} WHERE trace_id = unhex('{digits.upper()}')")
    assert (len(answer.rows), answer.lane, answer.warnings) == (4, "lookup", "")


@pytest.mark.parametrize("store", ["MEMORY", "COLUMN", "ROW"])
@pytest.mark.parametrize("held, warnings", [("unhex(md5('1'))", 1), ("encode(md5('1'))", 0)])
def test_every_store_shows_its_first_rows_to_the_hex_check(hayfork, store, held, warnings):
    done = hayfork.run(
        "sql",
        f"CREATE TABLE t (n INT, id BLOB, PRIMARY KEY (n)) WITH (STORE = {store});"
        f"INSERT INTO t VALUES (1, {held}); ALTER TABLE t COMPACT;"
        f"SELECT n FROM t WHERE id = '{otel.trace_id(0)}' OR false",
    )
    assert (done.returncode, done.stderr.count("write unhex('")) == (0, warnings), done.stderr


def test_binary_that_does_hold_hex_digits_earns_none(hayfork):
    digits = otel.trace_id(0)
    hayfork.write("t.parquet", parquet({"id": [digits.encode()]}))
    answer = hayfork.ask(f"SELECT count(*) FROM 't.parquet' WHERE id = '{digits}'")
    assert (answer.rows, answer.warnings) == ([(1,)], "")


def test_a_table_shows_binary_as_hex(hayfork):
    printed = hayfork.sql("SELECT unhex('00FF61') AS id UNION ALL SELECT NULL")
    assert "| 00ff61 |\n| NULL   |" in printed


def test_ids_written_in_any_usual_way_take_the_lookup_lane(hayfork):
    one = uuid.UUID(otel.trace_id(0))
    ids = {"n": [1, 2], "u": pa.array([one.bytes, bytes(16)], pa.uuid()), "b": [b"\x0a", b""]}
    hayfork.write("t.parquet", parquet(ids))
    hayfork.index("add", "t.parquet", "--hash=u", "--hash=b")
    session = hayfork.session()
    for where, lane in [
        (f"u = '{one}'", "lookup"),
        (f"u = UUID '{one}'", "lookup"),
        (f"u = '{one}'::UUID", "lookup"),
        (f"u = CAST('{one}' AS UUID)", "lookup"),
        ("b IN (unhex('0A'), from_hex('ffff'))", "lookup"),
        ("b = unhex('A')", "sql"),
    ]:
        answer = session.ask(f"SELECT n FROM 't.parquet' WHERE {where}")
        assert (answer.rows, answer.lane, answer.rows_read) == ([(1,)], lane, 1), where
    assert "hex digit" in hayfork.error("SELECT n FROM 't.parquet' WHERE b = unhex('0x')")
