"""`hayfork erase` and purges, killed or beside other processes."""

import contextlib
import fcntl
import os
import random
import shutil
import signal
import subprocess

import duckdb
import pytest
from erasing import IS_PERSON, PERSON, erase, holders, ids, others, people
from parquet_data import parquet

INDEXES = ["--hash=email", "--min-max=email"]
WAITING = b"warning: waiting for another process"


@contextlib.contextmanager
def locked(folder, mode=fcntl.LOCK_EX):
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, mode)
        yield
    finally:
        os.close(descriptor)


def wait_for_its_turn(process):
    assert any(line.startswith(WAITING) for line in process.stderr)
    return process


def finish(hayfork, process):
    _, errors = process.communicate(timeout=hayfork.timeout)
    assert process.returncode == 0, errors


def make_lake(hayfork):
    """The person has a row in each of three files, and a partition that is named for her."""
    for name in ["logs", "logs.hayfork"]:
        shutil.rmtree(hayfork.folder / name, ignore_errors=True)
    for number in range(3):
        hayfork.write(f"logs/by=x/{number}.parquet", people(number, row_group_size=10))
    hayfork.write(f"logs/by={PERSON}/a.parquet", parquet({"id": [7], "email": [PERSON]}))
    hayfork.index("add", "logs", *INDEXES)


def check_and_rerun(hayfork):
    logs = hayfork.folder / "logs"
    # DuckDB's globs enter hidden folders.
    rows = duckdb.sql(f"SELECT id FROM '{logs}/**/*.parquet' WHERE NOT {IS_PERSON} ORDER BY id")
    assert [i for (i,) in rows.fetchall()] == others(0, 1, 2)
    erase(hayfork, "logs", IS_PERSON)
    assert holders(hayfork.folder) == set()
    files = [logs / f"by=x/{number}.parquet" for number in range(3)]
    assert sorted(logs.rglob("*")) == [logs / "by=x", *files]
    assert ids(*files) == others(0, 1, 2)
    assert {path.suffix for path in (hayfork.folder / "logs.hayfork").iterdir()} == {
        ".index",
        ".pack",
    }


def names_and_inodes(folder):
    with contextlib.suppress(FileNotFoundError):
        return {(path, path.stat().st_ino) for path in folder.rglob("*")}


@pytest.mark.parametrize("seed", range(6))
def test_a_killed_erasure_loses_no_other_row_and_can_be_run_again(hayfork, seed):
    """The kill follows the nth change of the folders that the test sees."""
    make_lake(hayfork)
    changes = random.Random(seed).randint(1, 2 + 2 * seed)
    seen = names_and_inodes(hayfork.folder)
    process = hayfork.start("erase", "logs", "--where", IS_PERSON)
    while changes > 0 and process.poll() is None:
        now = names_and_inodes(hayfork.folder)
        changes -= now != seen
        seen = now
    process.kill()
    process.wait()
    check_and_rerun(hayfork)


@pytest.mark.skipif(not shutil.which("strace"), reason="strace is absent")
@pytest.mark.parametrize(
    ("call", "nth"),
    [("pwrite64", 9), ("linkat", 2), ("rename", 1), ("rename", 4), ("rmdir", 4), ("unlink", 2)],
)
def test_an_erasure_that_is_killed_at_a_system_call(hayfork, call, nth):
    make_lake(hayfork)
    calls = f"/^{call}(at2?)?$"
    kill = ["strace", "-o/dev/null", f"-etrace={calls}", f"-einject={calls}:signal=KILL:when={nth}"]
    command = [*kill, hayfork.program, "erase", "logs", "--where", IS_PERSON]
    done = subprocess.run(command, cwd=hayfork.folder, env=hayfork.env, capture_output=True)
    if b"ptrace" in done.stderr.lower():
        pytest.skip("processes may not be traced")
    assert done.returncode == -signal.SIGKILL, done.stderr
    check_and_rerun(hayfork)


def test_a_file_that_changes_after_the_search_is_searched_again(hayfork):
    """The rows' numbers have moved."""
    first = hayfork.write("logs/a/0.parquet", people(0))
    second = hayfork.write("logs/b/1.parquet", people(1))
    where = f"{IS_PERSON} OR id = (SELECT min(id) FROM 'keys.csv')"
    hayfork.write("keys.csv", "id\n3\n")
    with locked(second.parent):
        process = wait_for_its_turn(hayfork.start("erase", "logs", "--where", where))
        second.write_bytes(parquet({"id": range(9), "email": [PERSON, *"abcdefgh"]}))
    finish(hayfork, process)
    assert ids(second) == [1, 2, 4, 5, 6, 7, 8]
    assert ids(first) == [i for i in others(0) if i != 3]


def test_erasures_at_once_each_have_their_effect(hayfork):
    paths = [hayfork.write(f"logs/{number}.parquet", people(number)) for number in range(4)]
    hayfork.index("add", "logs", *INDEXES)
    # All three have searched before any of them changes a file.
    with locked(hayfork.folder / "logs"):
        processes = [hayfork.start("erase", "logs", f"--where=id % 50 = {i}") for i in (3, 7, 9)]
        for process in processes:
            wait_for_its_turn(process)
    for process in processes:
        finish(hayfork, process)
    assert ids(*paths) == [i for i in range(200) if i % 50 not in (3, 7, 9)]
    assert holders(hayfork.folder) == set()
    hayfork.index("verify", "logs")


def test_a_purge_waits_for_an_update_and_removes_what_that_commits(hayfork):
    hayfork.write("logs/a.parquet", people(0))
    hayfork.index("add", "logs", *INDEXES)
    (pack,) = hayfork.folder.glob("logs.hayfork/*.pack")
    # As an update does, the test holds the lock while its pack has a temporary name.
    unfinished = pack.rename(pack.with_name(".hayfork-1.tmp"))
    with locked(pack.parent, fcntl.LOCK_SH):
        process = wait_for_its_turn(hayfork.start("erase", "logs", "--where", IS_PERSON))
        unfinished.rename(pack)
    finish(hayfork, process)
    assert holders(hayfork.folder) == set()


def test_index_add_waits_for_a_purge(hayfork):
    hayfork.write("logs/a.parquet", people(0))
    hayfork.index("add", "logs", "--hash=id")
    with locked(hayfork.folder / "logs.hayfork"):
        process = wait_for_its_turn(hayfork.start("index", "add", "logs", "--hash=email"))
    finish(hayfork, process)
    assert hayfork.indexes("logs")["email_hash"]["files_indexed"] == 1


def test_index_add_and_purges_succeed_side_by_side(hayfork):
    for number in range(20):
        hayfork.write(f"logs/{number}.parquet", people(number))
    hayfork.index("add", "logs", "--hash=id")
    adds = [f"ALTER TABLE 'logs/' ADD INDEX i{i} USING min_max ON (email);" for i in range(12)]
    purges = ["ALTER TABLE 'logs/' UPDATE INDEXES PURGE;"] * 40
    for process in [hayfork.start("sql", "".join(script)) for script in (adds, purges)]:
        finish(hayfork, process)
    assert [row["files_indexed"] for row in hayfork.indexes("logs").values()] == [20] * 13
    hayfork.index("verify", "logs")
