"""Spicepods, and the files that they load."""

import gzip
import json
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

either_way = pytest.mark.parametrize("enabled", [True, False], ids=["loaded", "in place"])


def write_parquet(hayfork, name, columns, **options):
    pq.write_table(pa.table(columns), hayfork.write(name, ""), **options)


@pytest.mark.parametrize(
    ("condition", "index"),
    [
        ("id = 7", "primary_key"),
        ("id IN (7, -1)", "primary_key"),
        ("id = 7 AND plan > 0", "primary_key"),
        ("login = 'user7'", "login_hash"),
        ("country = 1 AND tax_no = 2", "country_tax_no_hash"),
        ("plan = 7 AND id % 2 = 1", "plan_hash"),
        ("id BETWEEN 7 AND 7.5", "id_min_max"),
        ("login LIKE '%user7'", "login_bloom_ngram_filter"),
    ],
)
def test_a_pod_for_spice_loads_with_its_indexes(hayfork, condition, index):
    ids = range(20000)
    columns = {
        "id": ids,
        "login": [f"user{i}" for i in ids],
        "plan": [i // 2 + 4 for i in ids],
        "country": [i % 3 for i in ids],
        "tax_no": [i // 3 for i in ids],
    }
    write_parquet(hayfork, "app/data/accounts.parquet", columns, row_group_size=3000)
    hayfork.write(
        "app/spicepod.yml",
        """
version: v1
kind: Spicepod
name: app
datasets:
  - name: Sales.Accounts
    from: file://data/accounts.parquet
    description: everyone
    acceleration:
      engine: arrow
      primary_key: id
      indexes:
        id: min_max
        login: [unique, bloom_ngram_filter]
        plan: enabled
        '(country, tax_no)': unique
      params:
        hash_index: enabled
""",
    )
    script = f"SET force_indexes = true; SELECT id FROM sales.accounts WHERE {condition}"
    done = hayfork.run("sql", "--pod", "app", "--stats", "--format", "csv", script)
    assert done.stdout == "id\n7\n", done.stderr
    assert index in json.loads(done.stderr.splitlines()[1])["scans"][0]["indexes"]


@either_way
def test_a_folder_of_parquet_files_that_differ(hayfork, enabled):
    write_parquet(hayfork, "d/b.parquet", {"extra": ["x"], "id": [2**40]})
    write_parquet(hayfork, "d/a.parquet", {"id": pa.array([1], pa.int32()), "first": [1.5]})
    for name in ["_SUCCESS", "_temporary/c.parquet", ".a.parquet.crc", ".hidden.parquet", "README"]:
        hayfork.write(f"d/{name}", "not Parquet")
    rows = hayfork.rows(hayfork.pod("d", enabled=enabled), "FROM t")
    assert rows == [(1, 1.5, None), (2**40, None, "x")]


@either_way
@pytest.mark.parametrize("extension", ["parquet", "csv", "jsonl"])
def test_hive_partitions(hayfork, enabled, extension):
    for i, folder in enumerate(["y=2024/c=a%20b", "y=2025/c=__HIVE_DEFAULT_PARTITION__"]):
        write_parquet(hayfork, f"d/{folder}/x.parquet", {"i": [i]})
        hayfork.write(f"d/{folder}/x.csv", f"i\n{i}\n")
        hayfork.write(f"d/{folder}/x.jsonl", f'{{"i": {i}}}\n')
    params = {"file_format": extension, "hive_partitioning_enabled": True}
    pod = hayfork.pod("d/", params, enabled=enabled)
    assert hayfork.rows(pod, "SELECT i, y, c FROM t") == [(0, 2024, "a b"), (1, 2025, None)]
    pod = hayfork.pod("d/", {"file_format": extension}, enabled=enabled)
    assert hayfork.rows(pod, "FROM t") == [(0,), (1,)]


def test_parquet_keeps_far_timestamps_uuids_and_json(hayfork):
    columns = {
        "far": pa.array([datetime(9999, 12, 31)], pa.timestamp("us")),
        "id": pa.array([bytes(range(16))], pa.uuid()),
        "doc": pa.array(['{"a":1}'], pa.json_()),
    }
    write_parquet(
        hayfork, "t.parquet", columns, use_deprecated_int96_timestamps=True, store_schema=False
    )
    query = "SELECT year(far), typeof(id), typeof(doc) FROM t"
    assert hayfork.rows(hayfork.pod("t.parquet"), query) == [(9999, "UUID", "JSON")]


TEXT_FILES = {
    "plain": ("t.csv", 'a,b\n1,"x,""y""\nz"\n2,\n', {}, [(1, 'x,"y"\nz'), (2, None)]),
    "tsv": ("t.tsv", "a\tb\n1\tx,y\n", {}, [(1, "x,y")]),
    "dialect": (
        "t.txt",
        "1;'x\\';y'\n",
        {
            "file_format": "csv",
            "csv_has_header": False,
            "csv_delimiter": ";",
            "csv_quote": "'",
            "csv_escape": "\\",
        },
        [(1, "x';y")],
    ),
    "no comments": ("t.csv", "a,b\n#1,2\n3,4\n", {}, [("#1", 2), ("3", 4)]),
    "mixed line ends": ("t.csv", "\ufeffa,b\r\n1,2\n3,4\r\n\n", {}, [(1, 2), (3, 4)]),
    "no guessed dates": ("t.csv", "a,b\n01/02/2020,007\n", {}, [("01/02/2020", "007")]),
    "no short years": ("t.csv", "a,b\n31-12-23,1\n", {}, [("31-12-23", 1)]),
    "blank first line": ("t.csv", "\na,b\nx,y\n", {}, [("x", "y")]),
    "line break in the header": ("t.csv", '"a\r\nz",b\n1,2\n3,4\n', {}, [(1, 2), (3, 4)]),
    "late fraction": (
        "t.csv",
        "a\n" + "1\n" * 30000 + "1.5\n",
        {"schema_infer_max_records": 10},
        [(1,)] * 30000 + [(1.5,)],
    ),
    "long value": ("t.csv", "a,b\n1," + "x" * 3_000_000, {}, [(1, "x" * 3_000_000)]),
    "gzip": ("t.csv.gz", gzip.compress(b"a\n1\n", mtime=0), {}, [(1,)]),
    "zstd": (
        "t.data",
        pa.compress(b'{"a": 1}', "zstd", asbytes=True),
        {"file_format": "jsonl", "file_compression_type": "ZSTD"},
        [(1,)],
    ),
    "json array": ("t.json", '[{"a": 1}, {"b": [2]}]', {}, [(1, None), (None, [2])]),
    "json text stays text": ("t.json", '{"a": "01-02-03"}', {}, [("01-02-03",)]),
    "late key": (
        "t.jsonl",
        '{"a": 1}\n' * 30000 + '{"a": 1.5, "b": true}',
        {},
        [(1, None)] * 30000 + [(1.5, True)],
    ),
}


@either_way
@pytest.mark.parametrize("case", TEXT_FILES)
def test_text_files(hayfork, case, enabled):
    name, content, params, rows = TEXT_FILES[case]
    hayfork.write(name, content)
    assert hayfork.rows(hayfork.pod(name, params, enabled=enabled), "FROM t") == rows


@either_way
def test_a_quoted_empty_value_is_text_only_among_text(hayfork, enabled):
    hayfork.write("d/1.csv", 'v,n,it\'s\n"",1,true\n,"",""\n')
    hayfork.write("d/2.csv", "v\nx\n")
    rows = hayfork.rows(hayfork.pod("d", enabled=enabled), "FROM t")
    assert rows == [("", 1, True), (None, None, None), ("x", None, None)]


@either_way
def test_a_csv_column_is_a_decimal_rather_than_round_an_integer(hayfork, enabled):
    odd, even = 2**53 + 1, 2**53
    hayfork.write("t.csv", f"a,b,c\n0.1,0.1,1\n{odd},{even},{odd}\n")
    pod = hayfork.pod("t.csv", enabled=enabled)
    assert hayfork.rows(pod, "SELECT COLUMNS(*)::TEXT FROM t") == [
        ("0.1", "0.1", "1"),
        (f"{odd}.0", f"{even}.0", str(odd)),
    ]


def test_a_folder_of_text_files_picked_by_extension(hayfork):
    for name, text in {
        "1.log": "a\n1\n",
        "2.log": "",
        "3.log": "b,a\nx,2.5\n",
        "4.csv": "z",
    }.items():
        hayfork.write(f"d/{name}", text)
    pod = hayfork.pod("d", {"file_format": "csv", "file_extension": "log"})
    assert hayfork.rows(pod, "FROM t") == [(1, None), (2.5, "x")]


@either_way
def test_a_file_name_is_not_a_pattern(hayfork, enabled):
    hayfork.write("it's [1]*.csv", "a\n1\n")
    hayfork.write("it's 1x.csv", "a\n2\n")
    assert hayfork.rows(hayfork.pod("it's [1]*.csv", enabled=enabled), "FROM t") == [(1,)]


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_refresh_sql_comes_before_the_keys(hayfork, name):
    hayfork.write("t.csv", "id,v\n1,a\n1,b\n2,b\n")
    write_parquet(hayfork, "t.parquet", {"id": [1, 1, 2], "v": ["a", "b", "b"]})
    hayfork.write(
        "spicepod.yaml",
        f"""datasets:
  - name: s.t
    from: file:{name}
    acceleration:
      primary_key: id
      refresh_sql: SELECT * FROM s.t WHERE s.t.v = 'b'; -- the newer rows
""",
    )
    assert hayfork.rows("--pod=.", "FROM s.t") == [(1, "b"), (2, "b")]
    assert len(hayfork.rows("--pod=.", "SHOW TABLES")) == 1


@pytest.mark.parametrize(("action", "kept"), [("upsert", "new"), ("drop", "old")])
def test_on_conflict(hayfork, action, kept):
    hayfork.write("t.csv", "id,v\n1,old\n1,new\n")
    pod = hayfork.pod("t.csv", primary_key="id", on_conflict={"id": action})
    assert hayfork.rows(pod, "FROM t") == [(1, kept)]


def test_writes_need_read_write_access(hayfork):
    hayfork.write("t.csv", "a\n1\n")
    assert "access: read_write" in hayfork.error(hayfork.pod("t.csv"), "DELETE FROM t")
    hayfork.write(
        "p.yaml", "datasets: [{name: t, from: 'file:t.csv', access: read_write, acceleration: {}}]"
    )
    assert hayfork.rows("--pod=p.yaml", "INSERT INTO t VALUES (2); FROM t") == [(1,), (2,)]


def test_refs_secrets_and_views_in_any_order(hayfork):
    hayfork.write("app/numbers.csv", "a\n1\n2\n")
    hayfork.write("app/.env", "DATA_FILE=wrong.csv\n")
    hayfork.env["SPICE_DATA_FILE"] = "numbers.csv"
    hayfork.write("app/sets/t/dataset.yaml", "name: t\nfrom: file:${ env:data_file }\n")
    hayfork.write(
        "app/spicepod.yaml",
        """datasets:
  - ref: sets/t
views:
  - {name: total, sql: SELECT sum(b)::INT FROM doubled;}
  - {name: doubled, sql: SELECT 2 * a AS b FROM t}
""",
    )
    assert hayfork.rows("--pod=app", "FROM total") == [(6,)]


def test_no_message_shows_a_secret(hayfork):
    hayfork.env["TOKEN"] = "open-sesame"
    message = hayfork.error(hayfork.pod("${secrets:token}.csv"), "SELECT 1")
    assert "open-sesame" not in message
    assert "${secrets:TOKEN}.csv" in message


def test_settings_without_effect_warn_and_load(hayfork):
    hayfork.write("t.csv", "a\n1\n")
    pod = hayfork.pod("t.csv", engine="sqlite", refresh_check_interval="1m")
    done = hayfork.run("sql", pod, "FROM t", "--format", "csv")
    assert done.stdout == "a\n1\n"
    assert done.stderr.count("warning: ") == 2


@pytest.mark.parametrize(
    ("name", "content", "acceleration", "words"),
    [
        ("t.csv", "id\n41\n41\n", {"primary_key": "id"}, ["41", "row"]),
        ("t.csv", "id,v\n1,a\n,b\n", {"primary_key": "id"}, ["NULL", "row"]),
        ("t.csv", "id\n1\n", {"primary_key": "idd"}, ["idd"]),
        ("t.csv", "id\n1\n", {"indexes": {"id": "bloom_ngram_filter"}}, ["id", "BIGINT"]),
        ("t.csv", "a,b\n1,2\n3,4,5\n6,7\n", {}, ["line 3", "found 3"]),
        ("t.csv", 'a,b\n1,"x\n2,y\n', {}, ["line 2", "never closed"]),
        ("t.csv", b"a\n\xc3\xa9\xff\n", {}, ["line 2", "UTF-8", "csv_encoding"]),
        ("t.csv", 'a,b\n1,"x"y\n', {}, ["line 2", "closing quote"]),
        ("t.csv", "", {}, ["empty"]),
        ("t.csv.gz", gzip.compress(b"a\n" + b"1\n" * 999, mtime=0)[:-12], {}, ["runcated"]),
        ("t.csv.xz", "", {}, ["not supported"]),
        ("t.jsonl", '{"a": 1}\n{"a": \n', {}, ["JSON"]),
        ("t.parquet", "PAR1 and no more", {}, ["Parquet"]),
        ("t.bin", "", {}, ["file_format"]),
    ],
)
def test_bad_data_names_the_dataset_the_file_and_the_cause(
    hayfork, name, content, acceleration, words
):
    hayfork.write(name, content)
    message = hayfork.error(hayfork.pod(name, **acceleration), "SELECT 1")
    for word in ['dataset "t"', name, *words]:
        assert word in message


def test_a_damaged_parquet_page_is_found(hayfork):
    options = {"compression": "none", "use_dictionary": False, "write_page_checksum": True}
    write_parquet(hayfork, "t.parquet", {"a": range(1000)}, **options)
    data = bytearray((hayfork.folder / "t.parquet").read_bytes())
    data[2000] ^= 1
    hayfork.write("t.parquet", data)
    assert "does not match its CRC" in hayfork.error(hayfork.pod("t.parquet"), "SELECT 1")


def test_parquet_files_whose_types_clash(hayfork):
    write_parquet(hayfork, "d/a.parquet", {"x": [1]})
    write_parquet(hayfork, "d/b.parquet", {"x": ["one"]})
    message = hayfork.error(hayfork.pod("d"), "SELECT 1")
    for word in ['"x"', "BIGINT", "VARCHAR", "b.parquet"]:
        assert word in message


@pytest.mark.parametrize(
    ("yaml", "words"),
    [
        ("name: a\ndatasets: [\n  {name: t\n", ["p.yaml:", "broken YAML"]),
        ("datasets:\n- name: t\n  form: file:x\n", ["p.yaml:3", '"from"']),
        (
            "datasets:\n- name: t\n  from: abfs://lake/x/\n",
            ["p.yaml:3", "abfs://", "not supported"],
        ),
        ("views:\n- {name: v, sql: SELECT 1; DROP TABLE t}\n", ["p.yaml:2", "one query"]),
        ("views:\n- {name: v, sql: DELETE FROM t}\n", ["p.yaml:2", 'view "v"']),
        ("views:\n- {name: a, sql: FROM b}\n- {name: b, sql: FROM gone}\n", ["p.yaml:3", "gone"]),
        ("views:\n- {name: a, sql: FROM b}\n- {name: b, sql: FROM a}\n", ["each other"]),
        ("views:\n- {name: a, sql: SELECT 1}\n- {name: A, sql: SELECT 2}\n", ["already used"]),
    ],
)
def test_a_bad_pod_names_the_place_and_the_cause(hayfork, yaml, words):
    hayfork.write("p.yaml", yaml)
    message = hayfork.error("--pod=p.yaml", "SELECT 1")
    for word in words:
        assert word in message
