"""`hayfork erase` on S3, against MinIO."""

import io
import threading

import pyarrow.fs
import pytest
from erasing import IS_PERSON, PERSON, erase, ids, others, people
from parquet_data import parquet
from s3_proxy import Proxy
from s3_server import aws_environment

INDEXES = ["--hash=email", "--min-max=email"]


@pytest.fixture
def logs(minio, bucket, proxy):
    minio.put(bucket, {f"logs/{number}.parquet": people(number) for number in range(2)})
    return f"s3://{bucket}/logs/"


def objects(minio, bucket):
    """The content of each key, and None for each prefix."""
    return {
        entry.path.removeprefix(f"{bucket}/"): (
            minio.files.open_input_file(entry.path).read() if entry.is_file else None
        )
        for entry in minio.files.get_file_info(pyarrow.fs.FileSelector(bucket, recursive=True))
    }


def check(minio, bucket, expected_ids):
    found = objects(minio, bucket)
    assert [key for key, data in found.items() if PERSON[1:] in f"{key}{data}"] == []
    files = [io.BytesIO(found[key]) for key in sorted(found) if key.endswith(".parquet")]
    assert ids(*files) == expected_ids
    assert [key for key in found if ".hayfork-" in key] == []


def test_objects_and_indexes_lose_the_rows(hayfork, minio, bucket, logs):
    hayfork.index("add", logs + "0.parquet", *INDEXES)
    hayfork.index("add", logs, *INDEXES)
    hayfork.index("add", logs, *INDEXES, "--index-dir=kept")
    before = objects(minio, bucket)
    expected = {f"{logs}{number}.parquet": 1 for number in range(2)}
    assert erase(hayfork, logs, IS_PERSON, "--dry-run").files == expected
    assert objects(minio, bucket) == before
    assert erase(hayfork, logs, IS_PERSON, "--index-dir=kept").files == expected
    check(minio, bucket, others(0, 1))
    assert not any(PERSON[1:].encode() in p.read_bytes() for p in hayfork.folder.glob("kept/*/*"))
    hayfork.index("verify", logs)


def test_a_partition_that_is_named_for_the_person_goes(hayfork, minio, bucket, proxy):
    rows = {PERSON: parquet({"id": [1]}), "other": parquet({"id": [2]})}
    minio.put(bucket, {f"logs/email={email}/a.parquet": data for email, data in rows.items()})
    erase(hayfork, f"s3://{bucket}/logs/", IS_PERSON)
    check(minio, bucket, [2])


def test_a_failed_upload_leaves_the_object_as_it_was(hayfork, minio, bucket, logs, proxy):
    proxy.fault = lambda r: "deny" if r.method == "PUT" and r.path.endswith("1.parquet") else None
    assert "1.parquet" in erase(hayfork, logs, IS_PERSON, status=1).stderr
    assert objects(minio, bucket)["logs/1.parquet"] == people(1)
    proxy.fault = lambda _: None
    assert erase(hayfork, logs, IS_PERSON).files == {f"{logs}1.parquet": 1}
    check(minio, bucket, others(0, 1))


class Paused:
    """Runs the program behind a proxy of its own, which holds back its first PUT of some key."""

    def __init__(self, hayfork, proxy, ending, *args):
        self.reached, self.resume = threading.Event(), threading.Event()

        def hold(request):
            if request.method == "PUT" and request.path.endswith(ending):
                self.reached.set()
                self.resume.wait(hayfork.timeout)

        proxy.fault = hold
        usual = hayfork.env
        hayfork.env = usual | aws_environment(proxy.endpoint)
        self.process = hayfork.start(*args)
        hayfork.env = usual
        assert self.reached.wait(hayfork.timeout)

    def finish(self):
        self.resume.set()
        _, errors = self.process.communicate()
        assert self.process.returncode == 0, errors


def test_an_erasure_does_not_bring_back_the_rows_of_another(hayfork, minio, bucket, logs):
    with Proxy(minio.port) as slow:
        first = Paused(hayfork, slow, "0.parquet", "erase", logs, "--where=id % 50 = 3")
        second = hayfork.start("erase", logs, "--where", IS_PERSON)
        assert any(b"waiting for another process" in line for line in second.stderr)
        first.finish()
    _, errors = second.communicate()
    assert second.returncode == 0, errors
    check(minio, bucket, [i for i in others(0, 1) if i % 50 != 3])


def test_an_update_that_commits_after_the_purge_purges_too(hayfork, minio, bucket, logs):
    with Proxy(minio.port) as slow:
        update = Paused(hayfork, slow, ".pack", "index", "add", logs, *INDEXES)
        erase(hayfork, logs, IS_PERSON)
        update.finish()
    check(minio, bucket, others(0, 1))
    assert hayfork.indexes(logs)["email_hash"]["files_indexed"] == 2
