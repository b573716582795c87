"""S3, against MinIO."""

import gzip
import io
import json
import ssl
import subprocess
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from s3_proxy import Proxy, round_trips
from s3_server import KEY, SECRET, free_port

SUM = "SELECT count(*), sum(id)::BIGINT FROM t"


def parquet(ids, **options):
    sink = io.BytesIO()
    pq.write_table(pa.table({"id": ids}), sink, **options)
    return sink.getvalue()


def pod(hayfork, path, **params):
    dataset = {"name": "t", "from": f"s3://{path}", "params": params, "acceleration": {}}
    hayfork.write("spicepod.yaml", json.dumps({"datasets": [dataset]}))
    return "--pod=spicepod.yaml"


@pytest.fixture
def data(minio, bucket, proxy):
    """A folder whose ids are 0 to 2999."""
    halves = {"d/a.parquet": range(1000), "d/b.parquet": range(1000, 3000)}
    minio.put(bucket, {key: parquet(ids, row_group_size=1000) for key, ids in halves.items()})
    return f"{bucket}/d/"


ALL = [(3000, sum(range(3000)))]


def test_the_file_system(hayfork, bucket, proxy):
    """Runs src/core/storage/object_store/s3/s3_file_system_test.cc, which needs a server."""
    program = Path(hayfork.program).with_name("hayfork_unit_tests")
    done = subprocess.run(
        [program, "--gtest_filter=S3FileSystemTest.*"],
        env=hayfork.env | {"HAYFORK_TEST_BUCKET": bucket},
        capture_output=True,
        text=True,
        timeout=hayfork.timeout,
    )
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    assert "[       OK ]" in done.stdout
    assert "SKIPPED" not in done.stdout
    # Each upload that was begun was completed or aborted.
    large = [r.method for r in proxy.requests if r.path.endswith("/large")]
    assert (large.count("POST"), large.count("DELETE")) == (3, 1)


@pytest.mark.parametrize(
    ("path", "rows"),
    [("d/", 3000), ("d", 3000), ("d/b.parquet", 2000), ("d/[ab].*", 3000), ("*/a.parquet", 1000)],
)
def test_a_path_is_listed_in_one_round_trip(hayfork, bucket, data, proxy, path, rows):
    proxy.latency = 0.2
    assert hayfork.rows(pod(hayfork, f"{bucket}/{path}"), "SELECT count(*) FROM t") == [(rows,)]
    listed = max(r.end for r in proxy.requests if r.method == "LIST")
    assert round_trips([r for r in proxy.requests if r.end <= listed]) == 1
    # Then the footers, the row groups, and a check that no file has changed.
    assert round_trips(proxy.requests) == 4


def test_params_take_the_place_of_variables(hayfork, data, proxy):
    hayfork.env |= {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{free_port()}",
        "AWS_SECRET_ACCESS_KEY": "not this",
        "LAKE_SECRET": SECRET,
    }
    params = {
        "s3_endpoint": proxy.endpoint,
        "s3_region": "eu-west-1",
        "s3_auth": "key",
        "s3_key": KEY,
        "s3_secret": "${secrets:lake_secret}",
        "s3_url_style": "path",
        "client_timeout": "1m30s",
    }
    assert "allow_http" in hayfork.error(pod(hayfork, data, **params), SUM)
    assert hayfork.rows(pod(hayfork, data, **params, allow_http=True), SUM) == ALL


def test_a_profile_gives_the_keys_and_the_endpoint(hayfork, data, proxy):
    for name in ["AWS_ENDPOINT_URL", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_REGION"]:
        del hayfork.env[name]
    hayfork.env["AWS_PROFILE"] = "lake"
    hayfork.write(".aws/config", f"[profile lake]\nendpoint_url = {proxy.endpoint}\n")
    hayfork.write(
        ".aws/credentials", f"[lake]\naws_access_key_id = {KEY}\naws_secret_access_key = {SECRET}\n"
    )
    assert hayfork.rows(pod(hayfork, data), SUM) == ALL


def test_https_needs_a_trusted_certificate(hayfork, minio, data):
    request = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=s3"
    command = [*request.split(), "-addext", "subjectAltName=IP:127.0.0.1,DNS:s3.invalid"]
    subprocess.run(command, cwd=hayfork.folder, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(hayfork.folder / "cert.pem", hayfork.folder / "key.pem")
    with Proxy(minio.port, tls) as secure:
        option = pod(hayfork, data, s3_endpoint=secure.endpoint.removeprefix("https://"))
        assert "not trusted; see AWS_CA_BUNDLE" in hayfork.error(option, SUM)
        hayfork.env["AWS_CA_BUNDLE"] = str(hayfork.folder / "cert.pem")
        assert hayfork.rows(option, SUM) == ALL

        with Proxy(secure.server_address[1]) as tunnel:
            hayfork.env |= {"https_proxy": tunnel.endpoint, "no_proxy": "none.invalid"}
            assert hayfork.rows(pod(hayfork, data, s3_endpoint="s3.invalid"), SUM) == ALL
            assert {(r.method, r.path) for r in tunnel.requests} == {("CONNECT", "s3.invalid:443")}
            secure.take()
            assert "not trusted" in hayfork.error(pod(hayfork, data, s3_endpoint="a.invalid"), SUM)
            assert secure.requests == []


def test_requests_go_through_the_proxy_of_the_environment(hayfork, data, proxy):
    closed = f"127.0.0.1:{free_port()}"
    hayfork.env |= {"http_proxy": closed, "no_proxy": "other.invalid", "AWS_MAX_ATTEMPTS": "1"}
    assert hayfork.rows(pod(hayfork, data), SUM) == ALL, "loopback is reached directly"

    option = pod(hayfork, data, s3_endpoint="http://s3.invalid:9000", allow_http="true")
    assert "the proxy to http://s3.invalid:9000; see HTTP_PROXY" in hayfork.error(option, SUM)
    hayfork.env["http_proxy"] = f"socks5://ann:hunter2@{closed}"
    message = hayfork.error(option, SUM)
    assert "is not like http://host:port" in message
    assert "hunter2" not in message
    hayfork.env["http_proxy"] = proxy.endpoint
    assert hayfork.rows(option, SUM) == ALL


def test_a_listing_goes_past_a_thousand_keys(hayfork, minio, bucket, proxy):
    objects = {f"d/b{i:04}.txt": b"" for i in range(1000)}
    minio.put(bucket, objects | {"d/a.parquet": parquet([1]), "d/c.parquet": parquet([2])})
    assert hayfork.rows(pod(hayfork, f"{bucket}/d/"), "FROM t") == [(1,), (2,)]
    assert [r.path for r in proxy.requests].count(f"{bucket}/d/") == 2


def test_keys_may_hold_any_character(hayfork, minio, bucket, proxy):
    names = [
        "a b",
        "a+b",
        "a%20b",
        "100%",
        "a&b=c",
        "<'\">",
        "q?#",
        "[x]*",
        "東京 ü",
        "a\\b",
        "a:b",
    ]
    minio.put(
        bucket, {f"o d+%/{name}/{name}.parquet": parquet([i]) for i, name in enumerate(names)}
    )
    assert hayfork.rows(pod(hayfork, f"{bucket}/o d+%"), SUM) == [(11, 55)]
    for i, name in enumerate(names):
        path = f"{bucket}/o d+%/{name}/" + (f"{name}.parquet" if i % 2 else "")
        assert hayfork.rows(pod(hayfork, path), "FROM t") == [(i,)]


@pytest.mark.parametrize(
    ("extension", "first", "second"),
    [
        ("csv", b"id\n1\n", b"id\n2\n"),
        ("jsonl", b'{"id": 1}\n', b'{"id": 2}\n'),
        ("parquet", parquet([1]), parquet([2])),
    ],
    ids=["csv", "jsonl", "parquet"],
)
def test_every_format_loads_with_its_partitions(
    hayfork, minio, bucket, proxy, extension, first, second
):
    suffix, second = (
        ("", second) if extension == "parquet" else (".gz", gzip.compress(second, mtime=0))
    )
    objects = {f"y=7/k=a%2Fb/x.{extension}": first, f"y=7/k=c/x.{extension}{suffix}": second}
    minio.put(bucket, objects | {"y=7/_SUCCESS": b""})
    temporary = hayfork.write("tmp/kept", "").parent
    hayfork.env["TMPDIR"] = str(temporary)
    option = pod(hayfork, f"{bucket}/y=7/", hive_partitioning_enabled=True)
    assert hayfork.rows(option, "SELECT id, y, k FROM t") == [(1, 7, "a/b"), (2, 7, "c")]
    assert [path.name for path in temporary.iterdir()] == ["kept"]


@pytest.mark.parametrize(
    ("name", "content"), [("x.csv", b"a,b\n1\n"), ("x.jsonl", b"{]\n"), ("x.parquet", b"PAR1")]
)
def test_a_bad_file_is_named_by_its_key(hayfork, minio, bucket, proxy, name, content):
    minio.put(bucket, {f"d/{name}": content})
    assert f"s3://{bucket}/d/{name}" in hayfork.error(pod(hayfork, f"{bucket}/d/"), SUM)


@pytest.mark.parametrize("key", ["d/", "d/a.parquet"])
@pytest.mark.parametrize(
    ("params", "words"),
    [
        ({"s3_key": KEY, "s3_secret": "hunter2"}, "the secret does not match"),
        ({"s3_key": "nobody", "s3_secret": "hunter2"}, "does not know the access key"),
        ({"s3_auth": "public"}, "denied without credentials"),
    ],
)
def test_wrong_credentials_are_explained_and_not_shown(
    hayfork, bucket, data, proxy, key, params, words
):
    error = hayfork.error(pod(hayfork, f"{bucket}/{key}", **params), SUM)
    assert words in error
    assert f"s3://{bucket}/d" in error
    assert "hunter2" not in error
    assert len({(r.method, r.path) for r in proxy.requests}) == len(proxy.requests)


def test_what_is_missing_is_named(hayfork, bucket, data):
    for path in ["absent", "absent/d/", "absent/a.parquet"]:
        assert "no such bucket" in hayfork.error(pod(hayfork, path), SUM)
    error = hayfork.error(pod(hayfork, f"{bucket}/e.parquet"), SUM)
    assert f'no file or folder "s3://{bucket}/e.parquet"' in error
    hayfork.env |= {"AWS_ENDPOINT_URL_S3": f"http://127.0.0.1:{free_port()}"}
    hayfork.env |= {"AWS_MAX_ATTEMPTS": "2"}
    error = hayfork.error(pod(hayfork, data), SUM)
    assert f"cannot reach {hayfork.env['AWS_ENDPOINT_URL_S3']}" in error


def test_rights_to_one_prefix_or_one_key_are_enough(hayfork, data, proxy):
    proxy.fault = lambda request: None if request.path.startswith(data) else "deny"
    assert hayfork.rows(pod(hayfork, data.rstrip("/")), SUM) == ALL
    proxy.fail("deny", "LIST")
    assert hayfork.rows(pod(hayfork, data + "a.parquet"), "SELECT count(*) FROM t") == [(1000,)]
    assert "access is denied" in hayfork.error(pod(hayfork, data), SUM)


FAULTS = [
    ("throttle", "LIST", "is throttling"),
    ("throttle", "HEAD", "is throttling"),
    ("throttle", "GET", "is throttling"),
    ("limit", "GET", "is throttling"),
    ("start", "LIST", "unavailable"),
    ("cut", "LIST", "broke"),
    ("cut", "GET", "broke"),
]


@pytest.mark.parametrize(("fault", "method", "_"), FAULTS)
def test_a_passing_fault_is_retried(hayfork, data, proxy, fault, method, _):
    proxy.fail(fault, method, times=3)
    assert hayfork.rows(pod(hayfork, data), SUM) == ALL
    assert sum(r.fault == fault for r in proxy.requests) >= 6


@pytest.mark.parametrize(("fault", "method", "words"), FAULTS)
def test_a_lasting_fault_fails_within_bounds(hayfork, data, proxy, fault, method, words):
    hayfork.env["AWS_MAX_ATTEMPTS"] = "3"
    proxy.fail(fault, method)
    error = hayfork.error(pod(hayfork, data), SUM)
    assert words in error
    assert "after 3 attempts" in error
    path = data if method == "LIST" else data + "a.parquet"
    assert [(r.method, r.path) for r in proxy.requests].count((method, path)) == 3


def test_a_silent_server_times_out(hayfork, data, proxy):
    hayfork.env["AWS_MAX_ATTEMPTS"] = "1"
    proxy.fail("stall", "LIST")
    assert "client_timeout" in hayfork.error(pod(hayfork, data, client_timeout="1s"), SUM)


def test_a_file_replaced_during_the_load_fails_it(hayfork, minio, bucket, proxy):
    old, new = (parquet(ids, compression="none") for ids in ([1, 5, 9], [1, 6, 9]))
    assert len(old) == len(new)
    minio.put(bucket, {"d/a.parquet": old})

    def replace_after_the_footer(request):
        if request.method == "GET" and any(r.method == "GET" for r in proxy.requests):
            minio.put(bucket, {"d/a.parquet": new})

    proxy.fault = replace_after_the_footer
    assert "was changed or removed" in hayfork.error(pod(hayfork, f"{bucket}/d/"), SUM)


@pytest.mark.parametrize(
    ("log", "name"),
    [
        ("_delta_log/0.json", "Delta"),
        (".hoodie/x", "Hudi"),
        ("metadata/v1.metadata.json", "Iceberg"),
    ],
)
def test_a_lake_table_is_refused(hayfork, minio, bucket, proxy, log, name):
    minio.put(bucket, {f"t/{log}": b"{}", "t/data/a.parquet": parquet([1])})
    for path in ["", "t/", "t/data", "t/data/a.parquet", "t/data/*.parquet"]:
        assert f"a table of {name}" in hayfork.error(pod(hayfork, f"{bucket}/{path}"), SUM)
