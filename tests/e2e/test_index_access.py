"""Indexes are no more readable than their data."""

import os
import stat
import struct
import subprocess
import tempfile
from pathlib import Path

import pytest
from erasing import IS_PERSON, erase, holders, people

INDEXES = ["--hash=email", "--min-max=email"]
OWNER, STRANGER, GROUP = 4001, 4002, 4003
PUBLIC, SHARED, PRIVATE = (0o755, {0o644}), (0o750, {0o640}), (0o700, {0o600})
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as other users")


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def modes(folder):
    """Those of an index folder and of its files."""
    files = {stat.S_IMODE(path.stat().st_mode) for path in folder.iterdir()}
    return stat.S_IMODE(folder.stat().st_mode), files


@pytest.fixture
def root(hayfork):
    for day in range(2):
        hayfork.write(f"home/logs/day={day}/a.parquet", people(day))
    return hayfork.folder


@pytest.mark.parametrize(
    ("path", "mode", "beside", "elsewhere"),
    [
        ("home/logs", 0o755, PUBLIC, PUBLIC),
        ("home/logs", 0o700, PRIVATE, PRIVATE),
        ("home/logs", 0o711, PRIVATE, PRIVATE),
        ("home/logs/day=1", 0o750, SHARED, SHARED),
        ("home/logs/day=1/a.parquet", 0o600, PRIVATE, PRIVATE),
        ("home/logs/day=1/a.parquet", 0o640, SHARED, SHARED),
        ("home/logs/day=1/a.parquet", 0o604, PRIVATE, PRIVATE),
        # A folder above protects the indexes that lie in it, and no others.
        ("home", 0o700, PUBLIC, PRIVATE),
        ("home", 0o711, PUBLIC, PUBLIC),
    ],
)
def test_new_indexes_are_as_readable_as_the_data(hayfork, root, path, mode, beside, elsewhere):
    (root / path).chmod(mode)
    hayfork.index("add", "home/logs", *INDEXES)
    hayfork.index("add", "home/logs", *INDEXES, "--index-dir=kept")
    assert modes(root / "home/logs.hayfork") == beside
    assert modes(root / "kept/logs.hayfork") == elsewhere


def test_a_link_counts_as_private_as_its_target(hayfork, root):
    (root / "links").mkdir()
    (root / "links/a.parquet").symlink_to(root / "home/logs/day=0/a.parquet")
    (root / "home").chmod(0o700)
    hayfork.index("add", "links", *INDEXES)
    assert modes(root / "links.hayfork") == PRIVATE


def test_an_update_follows_the_data_both_ways(hayfork, root):
    indexes = root / "home/logs.hayfork"
    hayfork.index("add", "home/logs", *INDEXES)
    hayfork.write(indexes / f"{'0' * 32}.spill", "scratch")
    (root / "home/logs").chmod(0o700)
    hayfork.index("update", "home/logs")
    assert modes(indexes) == PRIVATE
    (root / "home/logs").chmod(0o755)
    hayfork.index("update", "home/logs", "--purge", "--where=day = 0")
    assert modes(indexes) == PRIVATE
    hayfork.index("update", "home/logs")
    assert modes(indexes) == PUBLIC


def test_packs_stay_private_while_they_know_a_private_file_that_is_gone(hayfork, root):
    secret = root / "home/logs/day=1/a.parquet"
    secret.chmod(0o600)
    hayfork.index("add", "home/logs", *INDEXES)
    secret.unlink()
    hayfork.index("update", "home/logs")
    assert modes(root / "home/logs.hayfork") == PRIVATE
    hayfork.index("update", "home/logs", "--purge")
    assert modes(root / "home/logs.hayfork") == PUBLIC


def test_the_umask_limits_what_is_granted(hayfork, root):
    os.umask(0o077)
    hayfork.index("add", "home/logs", *INDEXES)
    assert modes(root / "home/logs.hayfork") == PRIVATE


def set_acl(path, group, stranger, others):
    """Gives a file an access control list that names STRANGER."""
    nobody = 2**32 - 1
    entries = [(1, 6, nobody), (2, stranger, STRANGER), (4, group, nobody), (16, 4, nobody)]
    entries.append((32, others, nobody))
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)
    try:
        os.setxattr(path, "system.posix_acl_access", acl)
    except OSError:
        pytest.skip("the file system has no access control lists")
    return acl


@pytest.mark.parametrize(
    ("rights", "expected"), [((0, 4, 0), PRIVATE), ((4, 0, 4), PRIVATE), ((4, 4, 4), PUBLIC)]
)
def test_access_control_lists_count_and_survive_an_erasure(hayfork, root, rights, expected):
    path = root / "home/logs/day=0/a.parquet"
    acl = set_acl(path, *rights)
    hayfork.index("add", "home/logs", *INDEXES)
    assert modes(root / "home/logs.hayfork") == expected
    erase(hayfork, "home/logs", IS_PERSON)
    assert os.getxattr(path, "system.posix_acl_access") == acl


def test_local_indexes_of_data_on_s3_are_private(hayfork, minio, bucket, proxy):
    minio.put(bucket, {"logs/a.parquet": people(0)})
    hayfork.index("add", f"s3://{bucket}/logs/", *INDEXES, "--index-dir=kept")
    folder = hayfork.folder / "kept/logs.hayfork"
    assert modes(folder) == PRIVATE
    folder.chmod(0o755)
    hayfork.index("update", f"s3://{bucket}/logs/", "--index-dir=kept")
    assert modes(folder) == SHARED


def user(uid, *groups):
    return {"user": uid, "group": uid, "extra_groups": groups}


@pytest.fixture
def shared(hayfork):
    """Moves the program to a folder that other users can enter. It holds OWNER's `logs`."""
    with tempfile.TemporaryDirectory() as name:
        hayfork.folder = folder = Path(name)
        for number in range(2):
            hayfork.write(f"logs/{number}.parquet", people(number))
        for path in [folder, *folder.rglob("*")]:
            os.chown(path, OWNER, GROUP)
        folder.chmod(0o755)
        try:
            subprocess.run([hayfork.program, "--version"], check=True, **user(OWNER))
        except (PermissionError, subprocess.CalledProcessError):
            pytest.skip("other users cannot run the program where it was built")
        yield folder


def rows_read_by(hayfork, who, table="logs/"):
    query = f"SELECT count(*) FROM '{table}' WHERE {IS_PERSON} AND id < 50"
    done = hayfork.run("sql", "--stats", "--format=jsonl", query, **who)
    assert done.stdout.endswith(":1}\n"), done.stderr
    return int(done.stderr.split('"rows_read":')[1].split(",")[0])


@needs_root
def test_other_users_use_the_indexes_that_they_may_read_and_otherwise_scan(hayfork, shared):
    assert hayfork.run("index", "add", "logs", *INDEXES, **user(OWNER, GROUP)).returncode == 0
    assert rows_read_by(hayfork, user(STRANGER)) == 2

    (shared / "logs/1.parquet").chmod(0o640)
    assert hayfork.run("index", "update", "logs", **user(OWNER, GROUP)).returncode == 0
    indexes = shared / "logs.hayfork"
    assert {path.stat().st_gid for path in [indexes, *indexes.iterdir()]} == {GROUP}
    assert rows_read_by(hayfork, user(STRANGER, GROUP)) == 2
    assert rows_read_by(hayfork, user(STRANGER), "logs/0.parquet") == 50
    indexes.chmod(0o755)
    assert rows_read_by(hayfork, user(STRANGER), "logs/0.parquet") == 50


@needs_root
def test_what_root_builds_of_a_users_private_data_is_that_users(hayfork, shared):
    (shared / "logs").chmod(0o700)
    hayfork.index("add", "logs", *INDEXES)
    assert modes(shared / "logs.hayfork") == PRIVATE
    assert rows_read_by(hayfork, user(OWNER)) == 2
    (shared / "logs/0.parquet").chmod(0o400)
    erase(hayfork, "logs", IS_PERSON, **user(OWNER))
    assert holders(shared) == set()


@needs_root
def test_an_erasure_fails_without_the_rights_to_the_files_or_the_indexes(hayfork, shared):
    hayfork.index("add", "logs", *INDEXES)
    (shared / "logs").chmod(0o777)
    assert "another user" in erase(hayfork, "logs", "true", status=1, **user(STRANGER)).stderr
    for mode in (0o755, 0o700):
        (shared / "logs.hayfork").chmod(mode)
        assert "logs.hayfork" in erase(hayfork, "logs", IS_PERSON, status=1, **user(OWNER)).stderr
    assert erase(hayfork, "logs", IS_PERSON).files == {}
    assert holders(shared) == set()


@needs_root
def test_private_data_is_not_indexed_into_a_folder_that_stays_public(hayfork, shared):
    hayfork.index("add", "logs", "--hash=id")
    (shared / "logs.hayfork").chmod(0o777)
    (shared / "logs").chmod(0o700)
    done = hayfork.run("index", "add", "logs", *INDEXES, **user(OWNER))
    assert (done.returncode, "is readable by users who cannot read" in done.stderr) == (1, True)
    assert holders(shared / "logs.hayfork") == set()
