"""After one person's rows are taken out of the files, a purge leaves nothing of them."""

import shutil

import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from parquet_data import parquet

# It sorts last, so that min_max keeps it as it is. Packs are not compressed.
PERSON = "zofia.zielinska@example.com"
INDEXES = [
    f"--{kind}={field}"
    for kind in ("hash", "bloom", "ngram", "min-max", "sorted")
    for field in ("email", "cc[]")
]


def people(number):
    emails = [f"user{number}-{i}@example.com" for i in range(50)]
    if number % 3 == 0:
        emails[7] = PERSON
    return parquet({"email": emails, "cc": [[email] for email in emails]})


def holders(folder):
    """The files under a folder in which the value is found, a Parquet file's pages decompressed."""
    found = set()
    for path in filter(lambda path: path.is_file(), folder.rglob("*")):
        content = path.read_bytes()
        if path.suffix == ".parquet":
            content += repr(pq.read_table(path).to_pylist()).encode()
        # min_max leaves out the start that a maximum shares with its minimum.
        if PERSON[1:].encode() in content:
            found.add(path.suffix)
    return found


def erase(folder):
    """Rewrites one file in place and one under another name, and removes the rest."""
    for number, new_name in [(0, "0.parquet"), (3, "3b.parquet")]:
        old = folder / f"day={number}/{number}.parquet"
        rows = pq.ParquetFile(old).read().filter(pc.field("email") != PERSON)
        old.unlink()
        pq.write_table(rows, old.with_name(new_name))
    shutil.rmtree(folder / "day=6")


@pytest.fixture
def lake(hayfork):
    """Indexed step by step, so that replaced packs lie about, beside an update's leavings."""
    for number in range(8):
        hayfork.write(f"logs/day={number}/{number}.parquet", people(number))
        hayfork.index(*(["update", "logs"] if number else ["add", "logs", *INDEXES]))
    pack = max(hayfork.folder.glob("logs.hayfork/*.pack"), key=lambda path: path.stat().st_size)
    for name in ["0" * 32 + ".spill", ".hayfork-1.tmp"]:
        shutil.copy(pack, pack.with_name(name))
    assert holders(hayfork.folder) == {".parquet", ".pack", ".spill", ".tmp"}
    return hayfork.folder / "logs"


@pytest.mark.parametrize("options", [[], ["--where=day IN (0, 3, 6)"]])
def test_a_purge_leaves_no_byte_of_the_value_and_no_old_pack(hayfork, lake, options):
    old_packs = {
        path for path in hayfork.folder.glob("*/*.pack") if PERSON[1:].encode() in path.read_bytes()
    }
    erase(lake)
    hayfork.index("update", "logs")
    assert ".pack" in holders(hayfork.folder)

    hayfork.index("update", "logs", "--purge", *options)
    assert holders(hayfork.folder) == set()
    assert not any(path.exists() for path in old_packs)
    # A search cannot see hashes. This shows that each index holds just those of the rows there are.
    hayfork.index("verify", "logs")
    assert {row["files_indexed"] for row in hayfork.indexes("logs").values()} == {7}
    assert not any(b"day=6/" in path.read_bytes() for path in hayfork.folder.glob("*/*.pack"))
    answer = hayfork.ask(f"FROM 'logs/' WHERE email = '{PERSON}' OR '{PERSON}' IN cc")
    assert (answer.rows, answer.rows_read) == ([], 0)


def test_a_purge_covers_an_index_whose_column_is_gone_and_a_folder_without_files(hayfork, lake):
    for number in range(8):
        hayfork.write(f"logs/day={number}/{number}.parquet", parquet({"email": ["x"]}))
    assert "left as it is" in hayfork.index("update", "logs", "--purge")
    assert holders(hayfork.folder) == set()

    shutil.rmtree(lake)
    lake.mkdir()
    assert "no Parquet files" in hayfork.index("update", "logs", status=1)
    hayfork.index("update", "logs", "--purge")
    assert {path.suffix for path in hayfork.folder.glob("logs.hayfork/*")} == {".index"}


@pytest.mark.parametrize("path", ["logs/", "logs/**/*.parquet"])
def test_a_purge_covers_the_index_folders_under_the_path(hayfork, path):
    for number in (0, 3, 6):
        hayfork.write(f"logs/day={number}/{number}.parquet", people(number))
        hayfork.index("add", f"logs/day={number}/{number}.parquet", *INDEXES)
    logs = hayfork.folder / "logs"
    (logs / "day=6/6.parquet.hayfork").rename(logs / "6.parquet.hayfork")
    erase(logs)
    assert holders(logs) == {".pack"}
    hayfork.index("update", path, "--purge")
    assert holders(logs) == set()
    assert hayfork.indexes("logs/day=0/0.parquet")["email_hash"]["files_indexed"] == 1
