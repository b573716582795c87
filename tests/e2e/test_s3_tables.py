"""Tables of files on S3, read and indexed in place, against MinIO."""

import json
import re
import threading

import pytest
from parquet_data import by_trace, event_file, parquet, trace, twins, write_events
from s3_proxy import round_trips
from s3_server import KEY, SECRET


@pytest.fixture
def logs(minio, bucket, proxy):
    """A folder whose ids are 0 to 2999."""
    minio.put(bucket, {f"logs/{n}.parquet": event_file(n) for n in range(3)})
    return f"s3://{bucket}/logs/"


@pytest.fixture
def indexed(hayfork, logs, proxy):
    hayfork.index("add", logs, "--hash=trace", "--min-max=id")
    proxy.take()
    return logs


def test_an_index_lives_its_life_beside_the_prefix(hayfork, minio, bucket, logs, proxy):
    hayfork.index("add", logs, "--hash=trace", "--ngram=message")
    minio.put(bucket, {"logs/day=1/3.parquet": event_file(3)})
    minio.files.delete_file(f"{bucket}/logs/0.parquet")
    session = hayfork.session()
    answer = session.ask(by_trace(f"'{logs}'", 3500))
    assert answer.rows == [(3500,)]
    assert f"hayfork index update {logs}" in answer.warnings
    assert "indexed 1 file with" in hayfork.index("update", logs)
    hayfork.index("verify", logs)
    for table in [logs, logs + "day=1", logs + "*/3.parquet"]:
        answer = session.ask(f"SELECT id, day FROM '{table}' WHERE trace = '{trace(3500)}'")
        assert (answer.rows, answer.rows_read) == ([(3500, 1)], 1), table
    hayfork.index("drop", logs, "trace_hash")
    assert list(hayfork.indexes(logs)) == ["message_bloom_ngram_filter"]
    written = {r.path for r in proxy.requests if r.method in ("PUT", "POST", "DELETE")}
    assert {path.split("/")[1] for path in written} == {"logs.hayfork"}


def test_packs_are_removed_where_no_folder_marker_may_be_written(hayfork, indexed, proxy):
    proxy.fault = lambda r: "deny" if r.method == "PUT" and r.path.endswith("/") else None
    hayfork.index("drop", indexed, "trace_hash")
    hayfork.index("update", indexed, "--purge")
    assert any(r.method == "DELETE" for r in proxy.requests)
    assert any(r.fault for r in proxy.requests)
    assert list(hayfork.indexes(indexed)) == ["id_min_max"]


def test_a_server_refreshes_from_s3(hayfork, minio, bucket, indexed):
    logs = {"name": "logs", "from": indexed, "params": {"file_format": "parquet"}}
    held = logs | {"name": "held", "acceleration": {"primary_key": "id"}}
    server = hayfork.serve(datasets=[logs, held])
    minio.put(bucket, {"logs/3.parquet": event_file(3)})
    minio.files.delete_file(f"{bucket}/logs/0.parquet")
    assert server.rows("SELECT min(id), max(id) FROM held") == [(0, 2999)]
    for name in ("logs", "held"):
        assert server.refresh(name) == "Ready"
        assert server.rows(f"SELECT min(id), max(id) FROM {name}") == [(1000, 3999)]
    answer = hayfork.ask(by_trace(f"'{indexed}'", 3500))
    assert (answer.rows, answer.rows_read, answer.warnings) == ([(3500,)], 1, "")


def test_a_cold_lookup_takes_few_round_trips_and_bytes(hayfork, minio, bucket, proxy):
    rows = "SELECT i id, md5(i::TEXT) trace, 'm' || i message, i % 10 part FROM range(600000) r(i)"
    hayfork.sql(f"COPY ({rows}) TO 'logs' (FORMAT parquet, PARTITION_BY part)")
    files = hayfork.folder.glob("logs/*/*")
    minio.put(bucket, {str(p.relative_to(hayfork.folder)): p.read_bytes() for p in files})
    logs = f"s3://{bucket}/logs/"
    hayfork.index("add", logs, "--hash=trace")
    assert hayfork.indexes(logs)["trace_hash"]["size_bytes"] > 2_000_000
    proxy.take()

    proxy.latency = 0.2
    answer = hayfork.ask(f"SELECT * FROM '{logs}' WHERE trace = '{trace(123_456)}'")
    assert (answer.rows, answer.lane) == ([(123_456, trace(123_456), "m123456", 6)], "lookup")
    requests = proxy.take()
    listed = max(r.end for r in requests if r.method == "LIST")
    assert round_trips([r for r in requests if r.end <= listed]) == 1
    assert round_trips([r for r in requests if r.end > listed]) <= 6
    assert sum(r.bytes for r in requests if ".hayfork/" in r.path) < 1_000_000
    assert len({r.path for r in requests if r.path.endswith(".parquet")}) == 1


def test_a_table_goes_past_a_thousand_keys(hayfork, minio, bucket, proxy):
    objects = {f"d/b{i:04}.txt": b"" for i in range(1000)}
    ends = {"d/a.parquet": parquet({"id": [1]}), "d/c.parquet": parquet({"id": [2]})}
    minio.put(bucket, objects | ends)
    hayfork.index("add", f"s3://{bucket}/d", "--hash=id")
    answer = hayfork.ask(f"FROM 's3://{bucket}/d' WHERE id = 2")
    assert (answer.rows, answer.rows_read, answer.scans[0]["rows"]) == ([(2,)], 1, 2)


def test_keys_may_hold_any_character(hayfork, minio, bucket, proxy):
    names = ["a b", "a+b", "a%20b", "100%", "a&b", "<'\">", "q?#", "[x]*", "東京 ü", "a\\b", "a:b"]
    keys = [f"o d+%/{name}/{name}.parquet" for name in names]
    minio.put(bucket, {key: parquet({"id": [i]}) for i, key in enumerate(keys)})
    hayfork.index("add", f"s3://{bucket}/o d+%", "--hash=id")
    session = hayfork.session()
    for i, key in enumerate(keys):
        path = f"s3://{bucket}/{key}"
        for table in [f"s3://{bucket}/o d+%", path.replace("'", "''")]:
            answer = session.ask(f"SELECT id, filename FROM '{table}' WHERE id = {i}")
            assert (answer.rows, answer.rows_read, answer.warnings) == ([(i, path)], 1, ""), table


def test_a_buckets_root_needs_an_index_dir(hayfork, bucket, logs, proxy):
    root = f"s3://{bucket}/"
    assert "--index-dir" in hayfork.index("add", root, "--hash=trace", status=1)
    hayfork.index("add", root, "--hash=trace", "--index-dir=local")
    assert {r.method for r in proxy.requests} <= {"LIST", "HEAD", "GET"}
    session = hayfork.session()
    session.ask("SET index_dir = 'local'")
    for table in [root, logs]:
        assert session.ask(by_trace(f"'{table}'", 5)).rows_read == 1


def test_a_pod_gives_the_keys_of_a_table_in_place(hayfork, indexed, proxy):
    hayfork.env["AWS_SECRET_ACCESS_KEY"] = "not this"
    params = {"s3_auth": "key", "s3_key": KEY, "s3_secret": SECRET, "file_format": "parquet"}
    dataset = {"name": "t", "from": indexed, "params": params}
    hayfork.write("spicepod.yaml", json.dumps({"datasets": [dataset]}))
    answer = hayfork.ask(by_trace("t", 5), "--pod=spicepod.yaml")
    assert (answer.rows, answer.rows_read) == ([(5,)], 1)


def test_uploaded_packs_are_adopted(hayfork, minio, bucket, proxy):
    write_events(hayfork, "logs")
    hayfork.index("add", "logs", "--hash=trace")
    files = hayfork.folder.glob("logs*/*")
    minio.put(bucket, {str(p.relative_to(hayfork.folder)): p.read_bytes() for p in files})
    logs = f"s3://{bucket}/logs"
    assert "indexed 0 files with 0 rows, adopted 3 files" in hayfork.index("update", logs)
    assert hayfork.ask(by_trace(f"'{logs}'", 5)).rows_read == 1


def test_a_wrong_secret_and_a_missing_bucket_are_explained(hayfork, logs):
    assert "no such bucket" in hayfork.error("FROM 's3://absent/logs/'")
    assert "no such bucket" in hayfork.index("add", "s3://absent/logs/", "--hash=id", status=1)
    hayfork.env["AWS_SECRET_ACCESS_KEY"] = "hunter2"
    for error in [hayfork.error(f"FROM '{logs}'"), hayfork.index("update", logs, status=1)]:
        assert "the secret does not match" in error
        assert "hunter2" not in error


@pytest.mark.parametrize("fault", ["throttle", "cut"])
def test_a_passing_fault_is_retried(hayfork, indexed, proxy, fault):
    proxy.fail(fault, "GET", times=2)
    answer = hayfork.ask(by_trace(f"'{indexed}'", 1500))
    assert (answer.rows, answer.rows_read, answer.warnings) == ([(1500,)], 1, "")
    assert hayfork.rows(f"SELECT max(id), count(trace) FROM '{indexed}'") == [(2999, 3000)]
    assert sum(r.fault == fault for r in proxy.requests) >= 8


@pytest.mark.parametrize(("fault", "words"), [("throttle", "is throttling"), ("cut", "broke")])
def test_a_lasting_fault_gives_no_part_of_an_answer(hayfork, indexed, proxy, fault, words):
    hayfork.env["AWS_MAX_ATTEMPTS"] = "2"
    proxy.fault = lambda r: fault if r.method == "GET" and r.path.endswith("2.parquet") else None
    for sql in [
        f"SELECT count(trace) FROM '{indexed}'",
        f"SELECT id FROM '{indexed}' WHERE trace IN ('{trace(5)}', '{trace(2500)}')",
    ]:
        error = hayfork.error(sql)
        assert words in error
        assert "2.parquet" in error
        assert 2 <= sum(r.fault == fault for r in proxy.take()) <= 8


def test_a_killed_update_keeps_what_was_built(hayfork, minio, bucket, indexed, proxy):
    minio.put(bucket, {"logs/3.parquet": event_file(3)})
    writing = threading.Event()

    def stall_writes(request):
        if request.method in ("PUT", "POST"):
            writing.set()
            return "stall"

    proxy.fault = stall_writes
    builder = hayfork.start("index", "update", indexed)
    assert writing.wait(hayfork.timeout)
    builder.kill()
    builder.wait()
    proxy.fault = lambda _: None
    assert hayfork.rows(by_trace(f"'{indexed}'", 3500)) == [(3500,)]
    assert "indexed 1 file with" in hayfork.index("update", indexed)
    hayfork.index("verify", indexed)


def test_a_replaced_object_is_noticed(hayfork, minio, bucket, indexed):
    session = hayfork.session()
    assert session.rows(by_trace(f"'{indexed}'", 1500)) == [(1500,)]
    minio.put(bucket, {"logs/1.parquet": event_file(7, 100)})
    assert session.rows(by_trace(f"'{indexed}'", 1500)) == []
    assert session.rows(by_trace(f"'{indexed}'", 750)) == [(750,), (750,)]


def without_etags(listing):
    return re.sub(rb"<ETag>[^<]*</ETag>", b"", listing)


def test_an_object_replaced_within_its_second_is_noticed(hayfork, minio, bucket, proxy):
    old, new = twins()
    path = f"s3://{bucket}/t/"
    proxy.stops_time = True
    minio.put(bucket, {"t/a.parquet": old})
    hayfork.index("add", path, "--hash=x")
    held = {"name": "held", "from": path, "acceleration": {"enabled": True}}
    server = hayfork.serve(datasets=[held])
    session = hayfork.session()
    assert session.rows(f"FROM '{path}' WHERE x IN (5, 6)") == [(5,)]

    minio.put(bucket, {"t/a.parquet": new})
    for table in [path, path + "a.parquet"]:
        assert session.rows(f"FROM '{table}' WHERE x = 6") == [(6,)]
        assert hayfork.rows(f"FROM '{table}' WHERE x = 6") == [(6,)]
    assert server.refresh("held") == "Ready"
    assert server.rows("FROM held ORDER BY x") == [(1,), (6,), (9,)]
    assert "indexed 1 file with" in hayfork.index("update", path)


def test_packs_whose_identities_lack_the_etag_serve(hayfork, minio, bucket, proxy):
    """The first release wrote such packs for every server."""
    old, new = twins()
    path = f"s3://{bucket}/t/"
    proxy.stops_time = True
    minio.put(bucket, {"t/a.parquet": old, "t/b.parquet": parquet({"x": range(100, 200)})})
    proxy.rewrite_listing = without_etags
    hayfork.index("add", path, "--hash=x")
    proxy.rewrite_listing = lambda body: body
    answer = hayfork.ask(f"FROM '{path}' WHERE x = 150")
    assert (answer.rows, answer.rows_read, answer.warnings) == ([(150,)], 1, "")
    hayfork.index("verify", path)

    minio.put(bucket, {"t/a.parquet": new})
    answer = hayfork.ask(f"FROM '{path}' WHERE x = 6")
    assert (answer.rows, answer.rows_read) == ([(6,)], 3)
    proxy.take()
    assert "indexed 1 file with 3 rows" in hayfork.index("update", path)
    assert not any(r.path.endswith("b.parquet") for r in proxy.take())
    answer = hayfork.ask(f"FROM '{path}' WHERE x IN (6, 150)")
    assert (answer.rows, answer.rows_read, answer.warnings) == ([(6,), (150,)], 2, "")
    hayfork.index("verify", path)


@pytest.mark.parametrize("key", [b"t//b.parquet", b"t/k=1//b.parquet"])
def test_a_key_with_an_empty_part_is_an_error(hayfork, minio, bucket, proxy, key):
    """MinIO stores no such key, so the proxy puts one into its listings."""
    minio.put(bucket, {"t/k=1/a.parquet": event_file(0), "t/k=1/b.parquet": event_file(1)})
    end = b"</ListBucketResult>"

    def rewrite(body):
        # A listing by folders shows `t//b.parquet` as the folder `t//`, which MinIO will not list.
        if key.startswith(b"t//") and b"<Prefix>t/</Prefix>" in body and b"<Delimiter>/" in body:
            return body.replace(end, b"<CommonPrefixes><Prefix>t//</Prefix></CommonPrefixes>" + end)
        if b"XMinioInvalidObjectName" in body:
            facts = b"<Size>1000</Size><LastModified>2024-03-05T09:00:00Z</LastModified>"
            return b"<ListBucketResult><Contents><Key>%s</Key>%s</Contents>%s" % (key, facts, end)
        return re.sub(rb"t/k(=|%3D)1/b.parquet", key, body)

    proxy.rewrite_listing = rewrite
    for where in ["true", "k = 1"]:
        error = hayfork.error(f"SELECT count(*) FROM 's3://{bucket}/t/' WHERE {where}")
        assert key.decode() in error
        assert "empty part" in error


@pytest.mark.parametrize(
    ("folder", "name"),
    [("k=1", "part-00000-{}.c000.snappy.parquet"), ("data", "00000-0-{}-00001.parquet")],
    ids=["Delta", "Iceberg"],
)
def test_a_prefix_that_may_lie_in_a_hidden_table_is_refused(
    hayfork, minio, bucket, proxy, folder, name
):
    name = name.format("01234567-89ab-cdef-0123-456789abcdef")
    one = parquet({"id": [1]})
    minio.put(bucket, {f"t/{folder}/{name}": one, f"u/{folder}/a.parquet": one, f"v/{name}": one})
    assert hayfork.rows(f"SELECT id FROM 's3://{bucket}/t/{folder}/'") == [(1,)]
    allowed = tuple(f"{bucket}/{prefix}/" for prefix in [f"t/{folder}", f"u/{folder}", "v"])
    proxy.fault = lambda request: None if request.path.startswith(allowed) else "deny"
    assert "grant s3:ListBucket" in hayfork.error(f"FROM 's3://{bucket}/t/{folder}/'")
    for path in [f"t/{folder}/{name}", f"u/{folder}/", "v/"]:
        assert hayfork.rows(f"SELECT id FROM 's3://{bucket}/{path}'") == [(1,)]


def test_where_listings_lack_etags_a_replacement_is_caught_when_read(hayfork, minio, bucket, proxy):
    old, new = twins()
    proxy.rewrite_listing = without_etags
    table = f"'s3://{bucket}/t'"
    proxy.stops_time = True
    minio.put(bucket, {"t/a.parquet": old})
    hayfork.index("add", f"s3://{bucket}/t", "--hash=x")
    minio.put(bucket, {"t/a.parquet": new})
    session = hayfork.session()
    assert session.rows(f"SELECT x FROM {table} WHERE x = 5") == []
    assert session.rows(f"SELECT x FROM {table} WHERE x = 6") == [(6,)]
    assert "a.parquet" in hayfork.index("verify", f"s3://{bucket}/t", status=1)
    assert "indexed 1 file with" in hayfork.index("update", f"s3://{bucket}/t", "--rehash")
    answer = hayfork.ask(f"SELECT x FROM {table} WHERE x = 6")
    assert (answer.rows, answer.rows_read) == ([(6,)], 1)


def test_an_object_replaced_during_a_query_is_read_anew(hayfork, minio, bucket, proxy):
    old, new = twins()
    minio.put(bucket, {"t/a.parquet": old})

    def replace_after_the_footer(request):
        if request.method == "GET" and sum(r.method == "GET" for r in proxy.requests) == 1:
            minio.put(bucket, {"t/a.parquet": new})

    proxy.fault = replace_after_the_footer
    assert hayfork.rows(f"SELECT list(x) FROM 's3://{bucket}/t'") == [([1, 6, 9],)]
