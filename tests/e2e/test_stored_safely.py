"""A database folder's files are private, and one that is cut short or missing is noticed."""

import os
import shutil
import stat
from pathlib import Path

import pytest

DB = "--db=shop"
FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"
OTHER_ID = 54321


@pytest.fixture(params=["COLUMN", "ROW"])
def store(request):
    return request.param


def fill(hayfork, store, name="t", **options):
    """Makes a table with rows in files, an index, and three statements in its log."""
    hayfork.sql(
        DB,
        f"""CREATE TABLE {name} (id INT PRIMARY KEY, INDEX i LOCAL USING bloom_filter ON (id))
                WITH (STORE = {store});
            INSERT INTO {name} VALUES (1), (2); ALTER TABLE {name} COMPACT;
            INSERT INTO {name} VALUES (3); INSERT INTO {name} VALUES (4);
            DELETE FROM {name} WHERE id = 1""",
        **{"umask": 0o022} | options,
    )


def modes(folder):
    """The modes of the folders and of the files below `folder`."""
    found = {True: set(), False: set()}
    for path in folder.rglob("*"):
        found[path.is_dir()].add(stat.S_IMODE(path.stat().st_mode))
    return found[True], found[False]


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def set_modes(folder, of_folders, of_files):
    for path in [folder, *folder.rglob("*")]:
        path.chmod(of_folders if path.is_dir() else of_files)


def expect_named(hayfork, name):
    for command in (["sql", DB, "--format=csv", "FROM t"], ["check", DB], ["backup", DB, "copy"]):
        done = hayfork.run(*command)
        # A query reads only the pages of a portion that it needs, and these may all be there.
        if name.endswith(".parquet") and done.stdout == "id\n2\n3\n4\n":
            continue
        assert (done.returncode, name in done.stderr) == (1, True), (command, done.stderr)
    assert not (hayfork.folder / "copy/catalog").exists()


def test_a_file_that_is_cut_short_or_missing_is_an_error_that_names_it(hayfork, store):
    fill(hayfork, store)
    shop = hayfork.folder / "shop"
    shutil.copytree(shop, hayfork.folder / "whole")
    patterns = ["catalog", "log", "*.parquet", "*.sst", "MANIFEST*", "CURRENT"]
    files = [path for pattern in patterns for path in shop.rglob(pattern)]
    assert len(files) == {"COLUMN": 3, "ROW": 5}[store]
    for path in files:
        size = path.stat().st_size
        for kept in (size - 1, size // 2, 0, None):
            if kept is None:
                path.unlink()
            else:
                os.truncate(path, kept)
            # RocksDB cannot always tell which of its own files is at fault.
            is_rocksdbs = path.name == "CURRENT" or (path.parent / "CURRENT").exists()
            expect_named(hayfork, str(path.parent) if is_rocksdbs else path.name)
            shutil.rmtree(shop)
            shutil.copytree(hayfork.folder / "whole", shop)
    assert hayfork.rows(DB, "FROM t ORDER BY id") == [(2,), (3,), (4,)]


def test_a_missing_catalog_is_noticed_when_it_held_only_views(hayfork):
    hayfork.sql(DB, "CREATE VIEW t AS SELECT 1")
    (hayfork.folder / "shop/catalog").unlink()
    expect_named(hayfork, "shop/catalog")


@pytest.mark.parametrize("fixture", ["column-1", "row-1"])
def test_a_log_without_a_mark_is_guarded_too(hayfork, fixture):
    shutil.copytree(FIXTURES / fixture, hayfork.folder / "shop")
    log = hayfork.folder / "shop/tables/1/log"
    whole = log.read_bytes()
    rows = hayfork.rows(DB, "--read-only", "FROM t")
    for lost in (1, 8, 40):
        log.write_bytes(whole[:-lost])
        expect_named(hayfork, "tables/1/log")

    # A crash leaves whole sectors of the record that it was writing.
    log.write_bytes(whole + b"\x07" * (512 - len(whole) % 512))
    assert hayfork.rows(DB, "FROM t") == rows
    # That writer left a log that knows its length.
    os.truncate(log, log.stat().st_size - 32)
    assert "cut short, from" in hayfork.run("check", DB).stderr


def test_a_new_database_is_private(hayfork, store):
    fill(hayfork, store, umask=0)
    assert mode(hayfork.folder / "shop") == 0o700
    assert modes(hayfork.folder / "shop") == ({0o700}, {0o600})


def test_a_new_database_in_a_public_folder_is_private_too(hayfork, store):
    shop = hayfork.folder / "shop"
    shop.mkdir()
    shop.chmod(0o755)
    fill(hayfork, store)
    assert [mode(path) for path in (shop, shop / "tables")] == [0o755, 0o700]
    assert modes(shop)[1] == {0o600}


def test_a_folder_that_is_open_to_a_group_stays_so(hayfork, store):
    fill(hayfork, store)
    shop = hayfork.folder / "shop"
    set_modes(shop, 0o750, 0o640)
    # Only root can hand a folder to a user and a group that are not its own.
    owners = (OTHER_ID, OTHER_ID) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    for path in [shop, *shop.rglob("*")]:
        os.chown(path, *owners)
    fill(hayfork, store, "u")
    hayfork.sql(DB, "ALTER TABLE t COMPACT", umask=0o022)
    assert modes(shop) == ({0o750}, {0o640})
    assert {(path.stat().st_uid, path.stat().st_gid) for path in shop.rglob("*")} == {owners}


@pytest.mark.parametrize(("folders", "files"), [(0o700, 0o600), (0o770, 0o660), (0o755, 0o644)])
def test_a_backup_has_the_modes_of_the_original(hayfork, store, folders, files):
    fill(hayfork, store)
    set_modes(hayfork.folder / "shop", folders, files)
    assert hayfork.run("backup", DB, "copy", umask=0o022).returncode == 0
    assert mode(hayfork.folder / "copy") == folders
    assert modes(hayfork.folder / "copy") == ({folders}, {files})
