"""A dataset has the files, columns and values that a query of its path has."""

import io
import json
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from s3_proxy import round_trips
from served import replace_parquet, until

either_way = pytest.mark.parametrize("enabled", [True, False], ids=["loaded", "in place"])
HIVE = {"hive_partitioning_enabled": True}
LONG_IDS = [10**20 + 1, 10**20 + 2]

FOLDERS = {
    "a partition that the file has too": ({"h=1/a.parquet": {"h": [2]}}, [(1,)]),
    "a file that is finer than its partition": (
        {"ts=2024-01-01/a.parquet": {"ts": [datetime(2024, 1, 1, 13, 45)]}},
        [(datetime(2024, 1, 1, 13, 45),)],
    ),
    "a NULL partition": (
        {"k=5/a.parquet": {"a": [1]}, "k=null/a.parquet": {"a": [2]}},
        [(1, 5), (2, None)],
    ),
    "an empty file of another type": (
        {"a.parquet": {"id": [2**53 + 1]}, "b.parquet": {"id": pa.array([], pa.float64())}},
        [(2**53 + 1,)],
    ),
    "names that differ in case": (
        {"a.parquet": {"id": [1], "ID": [2]}, "b.parquet": {"ID": [4], "id": [3]}},
        [(1, 2), (3, 4)],
    ),
    "every name that Parquet files have": (
        {
            name: {"n": [i]}
            for i, name in enumerate(["000000_0", "a.parquet", "b.parquet.lz4", "c.pqt"])
        },
        [(0,), (1,), (2,), (3,)],
    ),
}


@pytest.mark.parametrize("case", FOLDERS)
def test_a_loaded_folder_is_the_table_that_its_path_is(hayfork, case):
    files, rows = FOLDERS[case]
    for name, columns in files.items():
        replace_parquet(hayfork.folder / "d" / name, **columns)
    in_place = hayfork.arrow("FROM 'd/'")
    assert [tuple(row.values()) for row in in_place.to_pylist()] == rows
    for settings in ({}, {"refresh_sql": "FROM t WHERE true"}, {"enabled": False}):
        assert hayfork.arrow(hayfork.pod("d/", HIVE, **settings), "FROM t") == in_place


@either_way
@pytest.mark.parametrize("name", ["public.t", "spice.public.t", '"spice"."public"."t"'])
def test_a_dataset_has_the_names_that_spice_gives_it(hayfork, enabled, name):
    replace_parquet(hayfork.folder / "d/a.parquet", n=[1, 2])
    pod = hayfork.pod("d/", enabled=enabled)
    assert hayfork.rows(pod, f"SELECT {name}.n FROM {name} WHERE t.n = 2") == [(2,)]


def test_a_glob_takes_the_folders_that_spark_writes(hayfork):
    replace_parquet(hayfork.folder / "d/jan.parquet", month=[1])
    replace_parquet(hayfork.folder / "d/feb.parquet/part-0.parquet", month=[2])
    assert hayfork.rows(hayfork.pod("d/*.parquet"), "FROM t") == [(2,), (1,)]


def test_a_refresh_sql_may_leave_out_a_column_that_cannot_be_united(hayfork):
    replace_parquet(hayfork.folder / "d/a.parquet", id=[1], note=[1.5])
    replace_parquet(hayfork.folder / "d/b.parquet", id=[2], note=["x"])
    option = hayfork.pod("d", refresh_sql="SELECT id FROM t")
    assert hayfork.rows(option, "FROM t") == [(1,), (2,)]


@either_way
def test_partitions_that_csv_files_have_too(hayfork, enabled):
    hayfork.write("d/h=1/ts=2024-01-01/a.csv", "h,ts\n2,2024-01-01 13:45:00\n")
    table = hayfork.arrow(hayfork.pod("d", HIVE, enabled=enabled), "FROM t")
    assert table.to_pylist() == [{"h": 1, "ts": datetime(2024, 1, 1, 13, 45)}]


@pytest.mark.parametrize("pointer", ["", "/rows"])
def test_long_ids_stay_distinct_under_an_upsert(hayfork, pointer):
    rows = ", ".join(f'{{"id": {each}, "v": {i}}}' for i, each in enumerate(LONG_IDS * 2))
    hayfork.write("t.json", f'{{"rows": [{rows}]}}' if pointer else f"[{rows}]")
    keys = {"primary_key": "id", "on_conflict": {"id": "upsert"}}
    option = hayfork.pod("t.json", {"json_pointer": pointer}, **keys)
    expected = [(str(LONG_IDS[0]), 2), (str(LONG_IDS[1]), 3)]
    assert hayfork.rows(option, "SELECT id::TEXT, v FROM t ORDER BY v") == expected


@pytest.mark.parametrize(
    ("extension", "text"), [("csv", "a\n{}\n"), ("jsonl", '{{"a": {}}}')], ids=["csv", "jsonl"]
)
def test_text_that_is_read_in_place_is_listed_by_each_statement(hayfork, extension, text):
    first = hayfork.write(f"d/y=1/a.{extension}", text.format(1))
    server = hayfork.serve(
        datasets=[{"name": "t", "from": "file:d/", "params": HIVE}],
        views=[{"name": "v", "sql": "SELECT sum(a)::INT FROM t"}],
    )
    hayfork.write(f"d/y=2/a.{extension}", text.format(2))
    assert server.rows("FROM t") == [(1, 1), (2, 2)]
    assert server.rows("FROM v") == [(3,)]
    first.unlink()
    assert server.rows("FROM t") == [(2, 2)]
    assert server.sql(f"FROM '{hayfork.folder}/d/y=2/a.{extension}'").status == 403


def parquet_bytes(number):
    sink = io.BytesIO()
    pq.write_table(pa.table({"n": [number]}), sink, compression="none")
    return sink.getvalue()


@pytest.mark.parametrize("extension", ["parquet", "csv"])
def test_an_object_of_the_same_size_and_second_is_loaded(hayfork, minio, bucket, proxy, extension):
    key = f"d/a.{extension}"

    def put(number):
        content = parquet_bytes(number) if extension == "parquet" else b"n\n%d\n" % number
        minio.put(bucket, {key: content})
        info = minio.files.get_file_info(f"{bucket}/{key}")
        return info.size, info.mtime.replace(microsecond=0)

    before = put(1000)
    often = {"refresh_check_interval": "10ms"}
    server = hayfork.serve(
        datasets=[{"name": "t", "from": f"s3://{bucket}/d/", "acceleration": often}]
    )
    for number in range(1001, 1200):
        listed = put(number)
        until(lambda n=number: server.rows("FROM t") == [(n,)])
        if listed == before:
            return
        before = listed
    pytest.skip("no two uploads fell into one second")


def test_a_load_from_s3_takes_few_round_trips(hayfork, minio, bucket, proxy):
    minio.put(bucket, {f"d/{i}.parquet": parquet_bytes(i) for i in range(12)})
    dataset = {"name": "t", "from": f"s3://{bucket}/d/", "acceleration": {}}
    hayfork.write("spicepod.yaml", json.dumps({"datasets": [dataset]}))
    proxy.latency = 0.3
    assert hayfork.rows("--pod=.", "SELECT count(DISTINCT n) FROM t") == [(12,)]
    assert round_trips(proxy.take()) <= 5
