"""`hayfork erase`: which rows and files it picks, what it refuses, and what else it tidies."""

import os
import shutil
import stat

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from erasing import IS_PERSON, PERSON, erase, holders, ids, others, people
from parquet_data import native, parquet, snapshot

INDEXES = ["--hash=email", "--min-max=email"]


@pytest.fixture
def logs(hayfork):
    """Three indexed days. The person is in the first and the last."""
    for day in range(3):
        hayfork.write(f"logs/day={day}/a.parquet", people(day, with_person=day != 1))
    hayfork.index("add", "logs", *INDEXES)
    return hayfork.folder / "logs"


def test_the_rows_are_found_through_the_indexes_and_leave_no_trace(hayfork, logs):
    untouched = snapshot(logs / "day=1")
    done = erase(hayfork, "logs/", IS_PERSON)
    assert done.files == {"logs/day=0/a.parquet": 1, "logs/day=2/a.parquet": 1}
    assert done.stderr == (
        "erased 2 rows from 2 files, and purged 1 index folder; the search read 2 of 150 rows\n"
    )
    assert holders(hayfork.folder) == set()
    assert ids(*sorted(logs.glob("*/*"))) == sorted([*others(0, 1, 2), 57])
    assert snapshot(logs / "day=1") == untouched
    hayfork.index("verify", "logs")
    answer = hayfork.ask("SELECT id FROM 'logs/' WHERE email = 'user108@example.com'")
    assert (answer.rows, answer.rows_read) == ([(108,)], 1)
    assert erase(hayfork, "logs/", IS_PERSON).files == {}


def test_a_dry_run_lists_the_files_and_changes_nothing(hayfork, logs):
    before = snapshot(hayfork.folder)
    done = erase(hayfork, "logs", f"{IS_PERSON} OR id < 3", "--dry-run")
    assert done.files == {"logs/day=0/a.parquet": 4, "logs/day=2/a.parquet": 1}
    assert done.stderr.startswith("would erase 5 rows from 2 files")
    assert snapshot(hayfork.folder) == before


@pytest.mark.parametrize(
    "where",
    [
        "note <> 'a'",
        "NOT (note = 'a') -- and not the NULLs",
        "note NOT IN ('a', NULL)",
        "day = 1 AND id % 2 = 0",
        "t.id IN (1, 12)",
        "id IN (FROM 'keys.txt')",
        "id - 10 = (SELECT max(id) FROM 't/day=0/')",
        "EXISTS (FROM 't/day=0/' u WHERE u.id = t.id - 10 AND u.note IS NULL)",
        "filename = 'f1' OR file_row_number = 3",
        "to_json(t)::TEXT LIKE '%\"b\"%'",
    ],
)
def test_the_condition_means_what_it_does_in_a_delete(hayfork, where):
    rows = pa.table(
        {
            "id": range(20),
            "note": ["a", "b", None, "c"] * 5,
            "filename": [f"f{i % 7}" for i in range(20)],
            "file_row_number": range(19, -1, -1),
        }
    )
    for day in range(2):
        hayfork.write(f"t/day={day}/a.parquet", parquet(rows.slice(10 * day, 10), row_group_size=4))
    keys = hayfork.write("keys.txt", "4\n15\n")
    oracle = native(t=rows.append_column("day", [[0] * 10 + [1] * 10]))
    listed = f"read_csv('{keys}', header = false)"
    oracle.execute(
        "DELETE FROM t WHERE "
        + where.replace("'t/day=0/'", "(FROM t WHERE day = 0)").replace("'keys.txt'", listed)
    )
    erase(hayfork, "t", where)
    expected = [i for (i,) in oracle.sql("SELECT id FROM t ORDER BY id").fetchall()]
    assert ids(*sorted(hayfork.folder.glob("t/*/*"))) == expected


@pytest.mark.parametrize(
    ("where", "status", "message"),
    [
        ("id = 1) OR (true", 2, "closes a bracket"),
        ("id = 1; DROP TABLE t", 2, 'after a ";"'),
        ("id = 1, true", 2, 'after a ","'),
        ("(id = 1", 2, "leaves a bracket open"),
        ("id = 1 /* ", 2, "ends inside"),
        ("-- id = 1", 2, "is empty"),
        ("id = ?", 2, "has a parameter"),
        ("SELECT true", 2, "starts with SELECT"),
        ("id = 1 UNION ALL SELECT 2", 1, "UNION"),
        ("id > 1 LIMIT 1", 1, "LIMIT"),
        ("file_row_number = 0", 1, "renumbers"),
        ("random() < 0.5", 2, "cannot use random"),
        ("id IN (FROM range(9) WHERE now() > '2000-01-01')", 2, "cannot use now"),
        ("id IN (FROM range(9) USING SAMPLE 2)", 2, "cannot use SAMPLE"),
        ("id = (SELECT min(id) FROM 'logs/')", 1, "a subquery reads"),
        ("id = (SELECT count(*) - 1 FROM read_parquet('logs/*.parquet'))", 1, "a subquery reads"),
        (
            "id IN (SELECT id + 1 FROM read_parquet('logs/a.parquet') LIMIT 1)",
            1,
            "a subquery reads",
        ),
        (
            "id = (SELECT num_rows - 1 FROM parquet_file_metadata('logs/a.parquet'))",
            2,
            "second run",
        ),
        ("emial = 'a'", 1, "emial"),
        ("7 IN (*COLUMNS(*))", 1, "COLUMNS"),
        ("email::INT = 1", 1, "Could not convert"),
        ("id IN (FROM 'missing.txt')", 1, "missing.txt"),
    ],
)
def test_a_bad_condition_changes_nothing(hayfork, where, status, message):
    hayfork.write("logs/a.parquet", people(0))
    before = snapshot(hayfork.folder)
    assert message in erase(hayfork, "logs", where, status=status).stderr
    assert snapshot(hayfork.folder) == before


def test_a_glob_chooses_the_files(hayfork, logs):
    assert erase(hayfork, "logs/*=2/*.parquet", IS_PERSON).files == {"logs/day=2/a.parquet": 1}
    assert ids(logs / "day=0/a.parquet") == list(range(50))
    assert erase(hayfork, "logs/", "filename LIKE '%day=0%' AND id = 7").files == {
        "logs/day=0/a.parquet": 1
    }
    assert holders(hayfork.folder) == set()


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o444, 0o666, 0o2660])
def test_a_file_keeps_its_mode_its_owner_and_its_attributes(hayfork, mode):
    path = hayfork.write("a.parquet", people(0))
    os.setxattr(path, "user.origin", b"billing")
    if os.geteuid() == 0:
        os.chown(path, 4001, 4002)
    path.chmod(mode)
    before = path.stat()
    erase(hayfork, "a.parquet", IS_PERSON)
    after = path.stat()
    assert (stat.S_IMODE(after.st_mode), after.st_uid, after.st_gid) == (
        mode,
        before.st_uid,
        before.st_gid,
    )
    assert os.getxattr(path, "user.origin") == b"billing"
    assert (ids(path), os.listdir(hayfork.folder)) == (others(0), ["a.parquet"])


def test_links_are_followed_and_their_targets_indexes_are_purged(hayfork):
    root = hayfork.folder
    for number, name in enumerate(["store/a.parquet", "more/deep/b.parquet", "logs/c.parquet"]):
        hayfork.write(name, people(number))
    links = {
        "middle/a.parquet": "../store/a.parquet",
        "logs/a.parquet": "../middle/a.parquet",
        "logs/again.parquet": "c.parquet",
        "logs/deep": "../more/deep",
        "current": "logs",
    }
    (root / "middle").mkdir()
    for name, target in links.items():
        (root / name).symlink_to(target)
    for path in ["store/a.parquet", "store", "middle", "more/deep", "more", "logs"]:
        hayfork.index("add", path, *INDEXES)
    done = erase(hayfork, "current/", IS_PERSON)
    assert done.files == {"logs/c.parquet": 1, "more/deep/b.parquet": 1, "store/a.parquet": 1}
    assert {name: os.readlink(root / name) for name in links} == links
    assert ids(*(root / name for name in done.files)) == others(2, 1, 0)
    assert holders(root) == set()


def test_a_hard_link_outside_the_path_is_refused(hayfork):
    hayfork.write("all/logs/0.parquet", people(0))
    path = hayfork.write("all/logs/1.parquet", people(1))
    os.link(path, hayfork.folder / "all/copy.parquet")
    before = snapshot(hayfork.folder)
    for options in ([], ["--dry-run"]):
        error = erase(hayfork, "all/logs", IS_PERSON, *options, status=1).stderr
        assert f'"{path}" has a hard link' in error
    assert snapshot(hayfork.folder) == before
    hayfork.index("add", "all", *INDEXES)
    done = erase(hayfork, "all", IS_PERSON)
    assert len(done.files) == 3 and "warning" not in done.stderr
    assert holders(hayfork.folder) == set()
    assert ids(path, hayfork.folder / "all/copy.parquet") == others(1, 1)


def test_stale_checksums_and_summaries_go(hayfork, logs):
    footers = []
    for path in sorted(logs.glob("*/a.parquet")):
        footers.append(pq.read_metadata(path))
        footers[-1].set_file_path(str(path.relative_to(logs)))
        path.with_name(".a.parquet.crc").write_bytes(b"crc")
    pq.write_metadata(pq.read_schema(path), logs / "_metadata", footers)
    pq.write_metadata(pq.read_schema(path), logs / "_common_metadata")
    hayfork.write("_metadata", people(9, with_person=False))
    assert "logs/_metadata" in holders(hayfork.folder)
    before = snapshot(hayfork.folder)
    assert "outside the path" in erase(hayfork, "logs/day=0", IS_PERSON, status=1).stderr
    assert (
        f'would remove "{logs}/_metadata"' in erase(hayfork, "logs", IS_PERSON, "--dry-run").stderr
    )
    assert snapshot(hayfork.folder) == before
    erase(hayfork, "logs", IS_PERSON)
    assert holders(hayfork.folder) == set()
    assert list(logs.rglob("*.crc")) == [logs / "day=1/.a.parquet.crc"]
    assert (logs / "_common_metadata").exists() and (hayfork.folder / "_metadata").exists()
    assert pq.read_table(logs).num_rows == 148


def test_a_partition_that_is_named_for_the_person_goes(hayfork):
    for day, email in enumerate([PERSON, PERSON, "a@example.com"]):
        hayfork.write(f"logs/email={email}/day={day}/a.parquet", parquet({"id": [day]}))
    hayfork.write(f"logs/email={PERSON}/day=0/.a.parquet.crc", "crc")
    hayfork.write(f"logs/email={PERSON}/day=0/b.parquet", parquet({"id": pa.array([], "int64")}))
    hayfork.write(f"logs/email={PERSON}/_SUCCESS", "")
    (hayfork.folder / f"logs/email={PERSON}/empty").mkdir()
    (hayfork.folder / "logs/email=a@example.com/day=9").mkdir()
    (hayfork.folder / "logs/current").symlink_to(f"email={PERSON}/day=1")
    for path in ["logs", f"logs/email={PERSON}", f"logs/email={PERSON}/day=0/a.parquet"]:
        hayfork.index("add", path, "--hash=id")
    assert sum(erase(hayfork, "logs", IS_PERSON).files.values()) == 2
    assert holders(hayfork.folder) == set()
    assert os.listdir(hayfork.folder / "logs") == ["email=a@example.com"]
    assert (hayfork.folder / "logs/email=a@example.com/day=9").exists()

    # The table's last file stays, as the table would have no columns without it.
    assert 'day=2/a.parquet"; if the name' in erase(hayfork, "logs", "true", status=1).stderr
    assert hayfork.rows("SELECT count(id) FROM 'logs/'") == [(0,)]


def test_a_second_run_sees_the_same_partition_types(hayfork):
    for number, key in enumerate(["2", "10", "abc"]):
        hayfork.write(f"t/k={key}/a.parquet", parquet({"id": [number]}))
    assert 'k=abc", but its name stays' in erase(hayfork, "t", "k > '5'", status=1).stderr
    assert erase(hayfork, "t", "k > '5'").files == {}
    assert ids(*sorted(hayfork.folder.glob("t/*/*"))) == [1, 0]


def test_two_names_of_a_file_must_agree(hayfork):
    hayfork.write("s/day=2/a.parquet", people(0))
    (hayfork.folder / "s/day=3").mkdir()
    (hayfork.folder / "s/day=3/a.parquet").symlink_to("../day=2/a.parquet")
    assert "another name" in erase(hayfork, "s", "day = 3", status=1).stderr
    assert erase(hayfork, "s", IS_PERSON).files == {"s/day=2/a.parquet": 1}
    assert ids(hayfork.folder / "s/day=3/a.parquet") == others(0)


def test_names_that_differ_only_in_case_must_both_be_tested(hayfork):
    columns = {"id": [1, 2, 3], "email": [PERSON, "b", "c"], "Email": ["a", PERSON, "c"]}
    path = hayfork.write("a.parquet", parquet(columns))
    assert '"Email_1"' in erase(hayfork, path, IS_PERSON, status=1).stderr
    erase(hayfork, path, f"'{PERSON}' IN (email, Email_1)")
    assert ids(path) == [3]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("day=1/late.jsonl", f'{{"email": "{PERSON}"}}\n', "also holds"),
        ("_export.csv", f"id,email\n1,{PERSON}\n", "also holds"),
        ("_old.parquet", people(0), "also holds"),
        (".a.parquet", people(0), "also holds"),
        ("_temporary/b.parquet", people(0), "also holds"),
        ("old.parquet.bak", people(0), "also holds"),
        ("old.csv.bak", f"id,email\n1,{PERSON}\n", "not named as CSV"),
        ("twins.jsonl", f'{{"email": "a"}}\n{{"Email": "{PERSON}"}}\n', "only in case"),
        ("other.csv", f"id,mail\n1,{PERSON}\n", '"email" not found'),
        ("one.csv", f"{PERSON}\n", '"email" not found'),
        ("ragged.csv", f"id,email\n1,a\n2,{PERSON},3,4\n5\n", "expected 2 values"),
        ("latin.csv", f"id,email\n1,Zoë\n2,{PERSON}\n".encode("cp1252"), "not valid UTF-8"),
        ("wide.csv", f"id,email\n1,{PERSON}\n".encode("utf-16"), ""),
    ],
    ids=lambda value: str(value)[:16],
)
def test_other_files_that_may_hold_the_rows_are_an_error(hayfork, logs, name, content, message):
    hayfork.write("logs/clean.csv", "id,email\n1,a@example.com\n")
    hayfork.write("logs/_clean.parquet", people(1, with_person=False))
    hayfork.write("logs/README.md", "Logs")
    leak = hayfork.write(f"logs/{name}", content)
    error = erase(hayfork, "logs", IS_PERSON, status=1).stderr
    assert f'"{leak}"' in error and message in error
    assert "clean" not in error and "not indexed" not in error
    leak.unlink()
    assert holders(hayfork.folder) == set()
    assert "README.md" in erase(hayfork, "logs", IS_PERSON).stderr


def test_a_text_file_is_not_erased_from(hayfork):
    path = hayfork.write("a.jsonl", f'{{"email": "{PERSON}"}}\n')
    assert "only Parquet files" in erase(hayfork, path, IS_PERSON, status=1).stderr


@pytest.mark.parametrize("kind", ["encrypted", "cut short", "delta", "link into delta", "database"])
def test_what_cannot_be_rewritten_safely_is_refused(hayfork, kind):
    hayfork.write("logs/a.parquet", people(0))
    if kind == "encrypted":
        hayfork.write("logs/b.parquet", b"PARE" + people(1)[4:-4] + b"PARE")
    elif kind == "cut short":
        hayfork.write("logs/b.parquet", people(1)[:-100])
    elif kind == "delta":
        hayfork.write("logs/_delta_log/00000000000000000000.json", "{}")
    elif kind == "link into delta":
        hayfork.write("lake/_delta_log/00000000000000000000.json", "{}")
        (hayfork.folder / "logs/b.parquet").symlink_to(hayfork.write("lake/b.parquet", people(1)))
    else:
        hayfork.sql("--db=db", "CREATE TABLE t AS FROM 'logs/'; ALTER TABLE t COMPACT")
    before = snapshot(hayfork.folder)
    path = "db/**/*.parquet" if kind == "database" else "logs"
    assert kind.split()[-1] in erase(hayfork, path, "true", status=1).stderr.lower()
    assert snapshot(hayfork.folder) == before


def test_a_damaged_page_stops_the_rewrite_and_the_other_files_are_purged(hayfork):
    hayfork.write("logs/a.parquet", people(0))
    hayfork.index("add", "logs", *INDEXES)
    damaged = people(1, write_page_checksum=True).replace(b"user60@", b"user6O@")
    path = hayfork.write("logs/b.parquet", damaged)
    done = erase(hayfork, "logs", "id % 50 = 7", status=1)
    assert f'cannot rewrite "{path}"' in done.stderr
    assert (done.files, path.read_bytes()) == ({"logs/a.parquet": 1}, damaged)
    assert holders(hayfork.folder) == {"logs/b.parquet"}


def test_every_index_folder_is_purged_even_if_no_row_is_left(hayfork):
    for day in range(2):
        hayfork.write(f"all/logs/d{day}/a.parquet", people(day))
    hayfork.write("all/other/a.parquet", people(2, with_person=False))
    for path in ["all/logs/d0/a.parquet", "all/logs/d1", "all/logs", "all"]:
        hayfork.index("add", path, *INDEXES)
    places = ["--index-dir=one", "--index-dir=two", "--index-dir=all/logs/_kept"]
    for path, place in zip(["all/logs", "all/logs/d0/a.parquet", "all/logs"], places, strict=True):
        hayfork.index("add", path, *INDEXES, place)
    assert len(holders(hayfork.folder)) == 2 + 7
    hayfork.write("all/logs/d0/a.parquet", people(0, with_person=False))
    shutil.rmtree(hayfork.folder / "all/logs/d1")

    done = erase(hayfork, "all/logs", IS_PERSON, *places[:2])
    assert (done.files, holders(hayfork.folder)) == ({}, set())
    assert "purged 7 index folders" in done.stderr
    assert hayfork.indexes("all")["email_hash"]["files_indexed"] == 2
    assert hayfork.indexes("all/logs", places[2])["email_hash"]["files_indexed"] == 1


def test_the_keys_may_come_from_a_pipe(hayfork, logs):
    erase(hayfork, "logs", "id IN (FROM read_csv('/dev/stdin'))", input="id\n3\n104\n")
    assert duckdb.sql(f"SELECT count(*), sum(id) FROM '{logs}/**/*.parquet'").fetchall() == [
        (148, sum(range(150)) - 107)
    ]
