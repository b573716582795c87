"""Which files of a folder make the table, on a local disk and on S3."""

import uuid

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from large_tables import pad_to_a_large_table
from parquet_data import parquet

UUID = str(uuid.UUID(int=0xABCDEF << 64))


def rows_of(*ids):
    return parquet({"id": list(ids)})


@pytest.fixture(params=["disk", "s3"])
def store(request, hayfork):
    """Stores files, and returns the text that goes before their names in a path."""

    def put(files):
        if request.param == "disk":
            for name, content in files.items():
                hayfork.write(name, content)
            return ""
        bucket = request.getfixturevalue("bucket")
        request.getfixturevalue("proxy")
        request.getfixturevalue("minio").put(bucket, files)
        return f"s3://{bucket}/"

    return put


def test_a_codec_may_follow_the_extension(hayfork, store):
    codecs = {"gz": "gzip", "zst": "zstd", "lz4": "lz4", "br": "brotli", "SNAPPY": "snappy"}
    files = {
        f"d/b.parquet.{ending}": parquet({"id": [i]}, compression=codec)
        for i, (ending, codec) in enumerate(codecs.items())
    }
    files |= {"d/a.parquet": rows_of(5), "d/c.pqt": rows_of(6), "d/part-0-1f.c000.gz": rows_of(7)}
    base = store(files | {"d/e.csv.gz": b"x", "d/f.parquet.tmp": b"x"})
    session = hayfork.session()
    for path in ["d", "d/*", "d/**"]:
        assert session.values(f"FROM '{base}{path}'") == list(range(8)), path


def test_copy_takes_the_same_names_for_parquet_as_a_folder_does(hayfork):
    (hayfork.folder / "d").mkdir()
    names = ["a.pqt", "b.parquet.snappy", "c.PARQ.gzip", "d.pq.br", "e.parquet.gz"]
    session = hayfork.session()
    for i, name in enumerate(names):
        hayfork.sql(f"COPY (SELECT {i} id) TO 'd/{name}'")
        load = f"CREATE TABLE t (id INT); COPY t FROM 'd/{name}'; FROM t"
        assert hayfork.rows(load)[-1] == (i,), name
    assert session.values("FROM 'd/'") == list(range(len(names)))


def test_a_glob_takes_a_folder_that_is_named_like_a_file(hayfork, store):
    base = store(
        {
            "d/jan.parquet": rows_of(1),
            "d/feb.parquet/part-0.parquet": rows_of(2),
            "d/feb.parquet/k=1/000000_0": rows_of(3),
            "d/feb.parquet/_SUCCESS": b"",
            "d/feb.parquet/_temporary/part-1.parquet": rows_of(98),
            "d/feb.parquet/notes.txt": b"x",
            "d/old/x.parquet": rows_of(99),
        }
    )
    session = hayfork.session()
    for path, ids in {
        "d/*.parquet": [1, 2, 3],
        "d/*": [1, 2, 3],
        "*/f*.parquet": [2, 3],
        "d/j*.parquet": [1],
        "d/**/*.parquet": [1, 2, 3, 99],
    }.items():
        assert session.values(f"SELECT id FROM '{base}{path}'") == ids, path


def test_redshifts_manifest_is_no_data(hayfork, store):
    manifest = b'{"entries": [{"url": "0000_part_00.parquet"}]}'
    base = store(
        {"d/0000_part_00.parquet": rows_of(1), "d/manifest": manifest, "d/venue_manifest": manifest}
    )
    assert hayfork.rows(f"FROM '{base}d/'") == [(1,)]


@pytest.mark.parametrize("link", ["current", "a", "z", "day=latest"])
def test_a_link_to_a_partition_takes_nothing_from_it(hayfork, link):
    hayfork.write("s/day=1/a.parquet", rows_of(1))
    (hayfork.folder / "s" / link).symlink_to("day=2")
    hayfork.write("s/day=2/a.parquet", rows_of(2))
    (hayfork.folder / "s/latest.parquet").symlink_to("day=2/a.parquet")
    for _ in ["without an index", "with one"]:
        assert hayfork.rows("FROM 's/' WHERE day = 2") == [(2, 2)]
        assert hayfork.rows("FROM 's/'") == [(1, 1), (2, 2)]
        hayfork.index("add", "s", "--hash=id")


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("own_column", [False, True])
def test_a_filter_on_partitions_does_not_change_what_links_add(hayfork, large, own_column):
    for day, folder in {1: "day=1", 2: "day=2", 4: "run7"}.items():
        content = parquet({"id": [day]} | ({"day": [day]} if own_column else {}))
        hayfork.write(f"s/{folder}/a.parquet", content)
    (hayfork.folder / "s/day=4").symlink_to("run7")
    if large:
        pad_to_a_large_table(hayfork.folder / "s/day=1/a.parquet")
    hayfork.index("add", "s", "--hash=id")
    (hayfork.folder / "s/day=1/more").mkdir()
    for name, target in {
        "current": "day=2",
        "latest.parquet": "day=2/a.parquet",
        "day=3": "day=2",
        "day=1/next": "../day=2",
        "day=1/more/b.parquet": "../../day=2/a.parquet",
        "day=2/day=2": ".",
    }.items():
        (hayfork.folder / "s" / name).symlink_to(target)
        session = hayfork.session()
        for day, rows in {2: [(2,)], 1: [(1,)], 3: [], 4: [(4,)]}.items():
            answer = session.ask(f"SELECT id FROM 's/' WHERE day = {day}")
            assert (answer.rows, answer.warnings) == (rows, ""), (name, day)
        assert "indexed 0 files" in hayfork.index("update", "s", "--where=day = 2"), name
        (hayfork.folder / "s" / name).unlink()


def test_a_link_deep_in_a_large_table_adds_no_rows(hayfork):
    pad_to_a_large_table(hayfork.write("s/day=1/a.parquet", rows_of(1)))
    hayfork.write("s/day=2/a.parquet", rows_of(2))
    (hayfork.folder / "s/day=1/next").symlink_to("../day=2")
    hayfork.index("add", "s", "--hash=id")
    assert hayfork.rows("SELECT id FROM 's/' WHERE day = 1") == [(1,)]


def test_a_link_to_a_file_that_is_passed_over_counts_under_a_filter(hayfork):
    hayfork.write("s/a.parquet", rows_of(1))
    hayfork.write("s/blob.bin", rows_of(2))
    (hayfork.folder / "s/b.parquet").symlink_to("blob.bin")
    assert hayfork.rows("FROM 's/' WHERE id > 0") == [(1,), (2,)]


def test_a_link_may_give_files_their_partition(hayfork):
    hayfork.write("s/run7/a.parquet", rows_of(1))
    hayfork.write("s/day=2/a.parquet", rows_of(2))
    hayfork.write("blobs/x", rows_of(4))
    (hayfork.folder / "s/day=1").symlink_to("run7")
    (hayfork.folder / "s/day=3").mkdir()
    for name, target in {
        "a": "../day=2/a.parquet",
        "b": "../../blobs/x",
        "c": "../../blobs/x",
    }.items():
        (hayfork.folder / f"s/day=3/{name}.parquet").symlink_to(target)
    assert hayfork.rows("FROM 's/'") == [(1, 1), (2, 2), (2, 3), (4, 3), (4, 3)]


def test_a_link_to_an_indexed_folder_uses_its_indexes(hayfork):
    hayfork.write("data/logs/k=1/a.parquet", rows_of(*range(1000)))
    hayfork.index("add", "data/logs", "--hash=id")
    (hayfork.folder / "link").symlink_to("data/logs")
    for path in ["link", "link/k=1", "link/*/*.parquet"]:
        answer = hayfork.ask(f"SELECT id FROM '{path}' WHERE id = 7")
        assert (answer.rows, answer.rows_read, answer.warnings) == ([(7,)], 1, ""), path


# For each format: its log, and a data file.
TABLES = {
    "Paimon": (
        ["snapshot/LATEST", "snapshot/snapshot-1", "schema/schema-0"],
        f"k=1/bucket-0/data-{UUID}-0.parquet",
    ),
    "DuckLake": ([f"ducklake-{UUID}-delete.parquet"], f"k=1/ducklake-{UUID}.parquet"),
    "Hive ACID": (["k=1/base_0000001/000000_0"], "k=1/delta_0000002_0000002_0000/000000_0"),
    "Spark Structured Streaming": (
        ["_spark_metadata/0"],
        f"k=1/part-00000-{UUID}.c000.snappy.parquet",
    ),
}


@pytest.mark.parametrize("name", TABLES)
def test_a_table_with_a_log_is_refused(hayfork, store, name):
    log, data = TABLES[name]
    base = store({f"lake/t/{path}": rows_of(1) for path in [*log, data]})
    folder = data.rsplit("/", 1)[0]
    for path in ["", "t", "t/**/*0*", "t/k=1", f"t/{folder}/*", f"t/{data}"]:
        error = hayfork.error(f"FROM read_parquet('{base}lake/{path}')")
        assert f"a table of {name}" in error, path


@pytest.mark.parametrize("name", [*TABLES, "Delta Lake"])
def test_a_link_does_not_hide_a_table_with_a_log(hayfork, name):
    log, data = TABLES.get(name, (["_delta_log/0.json"], "k=1/a.parquet"))
    for path in [*log, data]:
        hayfork.write(f"t/{path}", rows_of(1))
    for folder in ["file", "folder"]:
        hayfork.write(f"{folder}/a.parquet", rows_of(2))
    (hayfork.folder / "file/z.parquet").symlink_to(f"../t/{data}")
    (hayfork.folder / "folder/z").symlink_to("../t/k=1")
    (hayfork.folder / "link").symlink_to("t/k=1")
    for path in ["link/", "file/", "file/z.parquet", "folder/"]:
        assert f"a table of {name}" in hayfork.error(f"FROM '{path}'"), path


def test_any_file_of_a_partition_may_show_that_it_is_a_streams(hayfork, store):
    names = ["_spark_metadata/0", "k=1/a.parquet", "k=1/part-0.parquet"]
    base = store({f"t/{name}": rows_of(1) for name in names})
    assert "a table of Spark Structured Streaming" in hayfork.error(f"FROM '{base}t/k=1/'")


def test_names_that_merely_resemble_a_tables_are_read(hayfork, store):
    names = [
        "base_2024/a.parquet",
        "base_20240101/a.parquet",
        "delta_20240101_20240102/a.parquet",
        "delta_1_2/a.parquet",
        "bucket-0/data-1.parquet",
        "snapshot/a.parquet",
        "schema/a.parquet",
        "ducklake-notes.parquet",
        "spark_metadata/a.parquet",
        f"k=1/part-00000-{UUID}.c000.snappy.parquet",
    ]
    base = store({f"t/{name}": rows_of(i) for i, name in enumerate(names)})
    session = hayfork.session()
    assert session.values(f"SELECT id FROM '{base}t'") == list(range(len(names)))
    for i, name in enumerate(names):
        assert session.values(f"SELECT id FROM '{base}t/{name}'") == [i]


def test_what_real_writers_leave_beside_their_data_is_passed_over(hayfork):
    table = pa.table({"id": [1, 2], "k": [1, 2]})
    pq.write_to_dataset(table, hayfork.folder / "d/arrow.parquet", partition_cols=["k"])
    pq.write_metadata(table.schema, hayfork.folder / "d/arrow.parquet/_common_metadata")
    target = hayfork.folder / "d/duck.parquet"
    duckdb.sql(f"COPY (SELECT 3::BIGINT id, 3 k) TO '{target}' (FORMAT parquet, PARTITION_BY k)")
    assert hayfork.rows("SELECT id, k FROM 'd/*.parquet'") == [(1, 1), (2, 2), (3, 3)]
