"""Whatever happens to files, packs or builders, the answer stays right."""

import os
import random
import shutil
import time

import pytest
from parquet_data import by_trace, trace, twins, write_events


def packs(hayfork):
    return sorted(hayfork.folder.glob("logs.hayfork/*.pack"))


@pytest.fixture
def logs(hayfork):
    write_events(hayfork, "logs")
    hayfork.index("add", "logs", "--hash=trace", "--ngram=message", "--min-max=id")
    return hayfork.folder / "logs"


def test_a_new_file_is_scanned_with_a_hint(hayfork, logs):
    session = hayfork.session()
    assert session.rows(by_trace("'logs'", 3500)) == []
    write_events(hayfork, "logs", [3])
    answer = session.ask(by_trace("'logs'", 3500))
    assert (answer.rows, answer.indexes, answer.rows_read) == ([(3500,)], ["trace_hash"], 1000)
    assert "1 of the 4 files" in answer.warnings
    assert "hayfork index update logs" in answer.warnings
    assert session.ask(by_trace("'logs'", 5)).warnings == ""
    (logs / "0.parquet").unlink()
    assert session.rows(by_trace("'logs'", 5)) == []


@pytest.mark.parametrize("kind", ["hash", "bloom"])
@pytest.mark.parametrize("in_place", [True, False], ids=["overwritten", "renamed over"])
def test_a_file_replaced_with_its_size_and_time_is_noticed(hayfork, kind, in_place):
    old, new = twins()
    path = hayfork.write("t/a.parquet", old)
    hayfork.index("add", "t", f"--{kind}=x")
    warm = hayfork.session()
    assert warm.rows("FROM 't' WHERE x = 5") == [(5,)]
    times = path.stat()
    written = hayfork.write("t/a.parquet" if in_place else "new", new)
    os.utime(written, ns=(times.st_atime_ns, times.st_mtime_ns))
    written.rename(path)
    for session in [warm, hayfork.session()]:
        assert session.rows("FROM 't' WHERE x = 6") == [(6,)]
        assert session.rows("FROM 't' WHERE x = 5") == []
    assert "indexed 1 file with 3 rows, adopted 0" in hayfork.index("update", "t")
    assert warm.rows("FROM 't' WHERE x = 6") == [(6,)]


def test_a_listing_is_trusted_only_on_request(hayfork, logs):
    count = "SELECT count(*) FROM 'logs'"
    session = hayfork.session()
    session.ask("SET trust_listing_seconds = 3600")
    assert session.rows(count) == [(3000,)]
    write_events(hayfork, "logs", [3])
    assert session.rows(count) == [(3000,)]
    session.ask("ALTER TABLE 'logs' UPDATE INDEXES")
    assert session.rows(count) == [(4000,)]

    write_events(hayfork, "logs", [4])
    session.ask("SET trust_listing_seconds = 1")
    time.sleep(1)
    assert session.rows(count) == [(5000,)]
    write_events(hayfork, "logs", [5])
    session.ask("RESET trust_listing_seconds")
    assert session.rows(count) == [(6000,)]


def test_a_trusting_reader_outlives_its_packs(hayfork, logs):
    session = hayfork.session()
    session.ask("SET trust_listing_seconds = 3600")
    session.ask("SET cache_size = 0")
    assert session.rows(by_trace("'logs'", 5)) == [(5,)]
    shutil.rmtree(hayfork.folder / "logs.hayfork")
    assert session.rows(by_trace("'logs'", 2500)) == [(2500,)]


def test_a_copy_keeps_its_indexes_once_it_is_hashed(hayfork, logs):
    for name in ["logs", "logs.hayfork"]:
        shutil.copytree(hayfork.folder / name, hayfork.folder / "copy" / name)
    write_events(hayfork, "copy/logs", [2], rows=10)
    answer = hayfork.ask(by_trace("'copy/logs'", 1500))
    assert answer.rows == [(1500,)]
    assert "3 of the 3 files" in answer.warnings
    assert "indexed 1 file with 10 rows, adopted 2 files" in hayfork.index("update", "copy/logs")
    answer = hayfork.ask(by_trace("'copy/logs'", 1500))
    assert (answer.rows, answer.rows_read, answer.warnings) == ([(1500,)], 1, "")
    hayfork.index("verify", "copy/logs")


def test_files_that_swap_names_keep_their_rows(hayfork, logs):
    for old, new in [("0", "x"), ("1", "0"), ("x", "1")]:
        (logs / f"{old}.parquet").rename(logs / f"{new}.parquet")
    query = f"SELECT filename FROM 'logs' WHERE trace = '{trace(5)}'"
    assert hayfork.rows(query) == [("logs/1.parquet",)]
    hayfork.index("update", "logs")
    answer = hayfork.ask(query)
    assert (answer.rows, answer.rows_read) == ([("logs/1.parquet",)], 1)


def expect_right_answers(session):
    """Returns the warnings."""
    warnings = ""
    for where in [
        f"trace = '{trace(1234)}'",
        "trace = md5('1234')",
        "id BETWEEN 1233.5 AND 1234.5",
        f"message LIKE '%{trace(-1235)}%'",
    ]:
        answer = session.ask(f"SELECT id, trace FROM 'logs' WHERE {where}")
        assert answer.rows == [(1234, trace(1234))], where
        warnings += answer.warnings
    return warnings


def flipped(content, places):
    damaged = bytearray(content)
    for place in places:
        damaged[place] ^= 0x10
    return bytes(damaged)


DAMAGE = {
    "emptied": lambda _: b"",
    "cut short": lambda pack: pack[: len(pack) // 2],
    "zeroed": lambda pack: bytes(len(pack)),
    "first half": lambda pack: flipped(pack, range(0, len(pack) // 2, 16)),
    "last bytes": lambda pack: flipped(pack, [-20]),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_pack_gives_a_warning_and_is_mended(hayfork, logs, damage):
    [pack] = packs(hayfork)
    pack.write_bytes(DAMAGE[damage](pack.read_bytes()))
    assert pack.name in expect_right_answers(hayfork.session())
    assert pack.name in hayfork.index("verify", "logs", status=1)
    hayfork.index("update", "logs")
    hayfork.index("verify", "logs")
    answer = hayfork.ask(by_trace("'logs'", 1234))
    assert (answer.rows, answer.rows_read, answer.warnings) == ([(1234,)], 1, "")


def test_any_flipped_bit_fails_verify_and_changes_no_answer(hayfork, logs):
    [pack] = packs(hayfork)
    whole = pack.read_bytes()
    for place in random.Random(1).sample(range(len(whole)), 5):
        pack.write_bytes(flipped(whole, [place]))
        expect_right_answers(hayfork.session())
        assert pack.name in hayfork.index("verify", "logs", status=1), place


def test_a_damaged_definition_gives_a_warning(hayfork, logs):
    records = list(hayfork.folder.glob("logs.hayfork/*.index"))
    for record in records:
        record.write_bytes(flipped(record.read_bytes(), [30]))
    assert records[0].name in expect_right_answers(hayfork.session())
    assert records[0].name in hayfork.index("verify", "logs", status=1)


def test_a_killed_build_is_finished_by_the_next(hayfork):
    write_events(hayfork, "logs", range(4), rows=10_000)
    command = ["add", "logs", "--hash=trace", "--ngram=message"]
    builder = hayfork.start("index", *command)
    while not list(hayfork.folder.glob("logs.hayfork/*.index")):
        assert builder.poll() is None
    builder.kill()
    builder.wait()
    expect_right_answers(hayfork.session())
    hayfork.index(*command)
    assert [row["files_indexed"] for row in hayfork.indexes("logs").values()] == [4, 4]
    assert expect_right_answers(hayfork.session()) == ""
    hayfork.index("verify", "logs")


def test_two_builders_and_a_reader_do_each_other_no_harm(hayfork):
    write_events(hayfork, "logs", range(4))
    reader = hayfork.session()
    add = ["add", "logs", "--hash=trace", "--ngram=message"]
    update = ["update", "logs"]
    for step, commands in enumerate(
        [[add, add], [update, update], [update, ["add", "logs", "--min-max=id"]]]
    ):
        write_events(hayfork, "logs", range(4 + 4 * step, 8 + 4 * step))
        builders = [hayfork.start("index", *command) for command in commands]
        while any(builder.poll() is None for builder in builders):
            expect_right_answers(reader)
        assert [b.returncode for b in builders] == [0, 0], [b.stderr.read() for b in builders]
    hayfork.index("verify", "logs")
    assert [row["files_indexed"] for row in hayfork.indexes("logs").values()] == [16] * 3
    assert reader.ask(by_trace("'logs'", 15_000)).rows_read == 1
