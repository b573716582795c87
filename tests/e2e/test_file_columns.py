"""Hive partitions, and files that differ in schema."""

from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest
from parquet_data import parquet


def types(session, table):
    return {row[0]: row[1] for row in session.rows(f"DESCRIBE {table}")}


@pytest.fixture
def hive(hayfork):
    """Ten rows in each partition, with ids from ten times its place."""
    partitions = [
        "day=2024-01-01/n=1/city=oslo",
        "day=2024-01-01/n=10/city=a%2Fb%20c",
        "day=2024-01-02/n=2/city=__HIVE_DEFAULT_PARTITION__",
        "day=2024-02-01/n=-3/city=oslo",
    ]
    for i, partition in enumerate(partitions):
        hayfork.write(f"t/{partition}/0.parquet", parquet({"id": range(10 * i, 10 * i + 10)}))
    return hayfork.session()


def test_partitions_are_typed_columns(hive):
    assert types(hive, "'t'") == {"id": "BIGINT", "day": "DATE", "n": "BIGINT", "city": "VARCHAR"}
    assert hive.rows("FROM 't' WHERE id = 10") == [(10, "2024-01-01", 10, "a/b c")]
    assert hive.rows("FROM 't/day=2024-01-02' WHERE id = 20") == [(20, "2024-01-02", 2, None)]
    assert hive.rows("FROM read_parquet('t', hive_partitioning = false) WHERE id = 10") == [(10,)]


def test_partitions_prune(hive):
    for where, partitions in {
        "day = '2024-01-01'": [0, 1],
        "day > DATE '2024-01-01' AND n < 2": [3],
        "n > 2": [1],
        "n IN (1, 2, 7)": [0, 2],
        "city = 'oslo' OR n = 10": [0, 1, 3],
        "city <> 'oslo'": [1],
        "NOT (city = 'oslo' AND n = 1)": [1, 2, 3],
        "city IS NULL": [2],
        "city LIKE 'a/%'": [1],
        "n = 99": [],
        "n IN (SELECT 10)": [1],
    }.items():
        answer = hive.ask(f"SELECT DISTINCT id // 10 FROM 't' WHERE {where} ORDER BY 1")
        assert answer.rows == [(i,) for i in partitions], where
        assert sum(scan["rows_read"] for scan in answer.scans) == 10 * len(partitions), where
    assert hive.values("SELECT id FROM 't' WHERE n = 99 OR id = 5") == [5]


def test_partitions_and_indexes_work_together(hayfork, hive):
    assert "paths" in hayfork.index("add", "t", "--hash=city", status=1)
    hayfork.index("add", "t/day=2024-01-01", "--hash=id")
    assert [path.name for path in hayfork.folder.rglob("*.hayfork")] == ["t.hayfork"]
    hayfork.index("update", "t")
    answer = hive.ask("SELECT id, n FROM 't' WHERE id IN (5, 15, 25, 35) AND city = 'oslo'")
    assert (answer.rows, answer.indexes) == ([(5, 1), (35, -3)], ["id_hash"])


def test_a_partition_keeps_its_text_and_may_be_in_the_files_too(hayfork):
    hayfork.write("t/zip=007/k=1/a.parquet", parquet({"k": pa.array([1], pa.int8())}))
    hayfork.write("t/zip=12/b.parquet", parquet({"k": pa.array([2], pa.int8())}))
    session = hayfork.session()
    assert types(session, "'t'") == {"k": "TINYINT", "zip": "VARCHAR"}
    assert session.rows("FROM 't'") == [(1, "007"), (2, "12")]
    assert session.rows("FROM 't' WHERE k = 2") == [(2, "12")]


def test_an_index_does_not_speak_for_a_column_that_a_path_overrides(hayfork):
    hayfork.write("t/a.parquet", parquet({"k": [1]}))
    hayfork.index("add", "t", "--hash=k", "--min-max=k")
    hayfork.write("t/k=5/b.parquet", parquet({"k": [2]}))
    hayfork.index("update", "t")
    session = hayfork.session()
    session.ask("SET force_indexes = true")
    assert session.values("FROM 't' WHERE k = 5") == [5]
    assert session.values("FROM 't' WHERE k = 2") == []
    assert session.values("FROM read_parquet('t', hive_partitioning = 0) WHERE k = 2") == [2]


def test_columns_match_by_name(hayfork):
    hayfork.write("t/0.parquet", parquet({"a": [1], "b": ["x"]}))
    hayfork.write("t/1.parquet", parquet({"c": [1.5], "B": ["y"], "a": [2]}))
    hayfork.write("t/2.parquet", parquet({"a": pa.nulls(1), "c": [2.5]}))
    hayfork.write("t/3.parquet", parquet({"d": pa.array([], pa.bool_())}))
    session = hayfork.session()
    session.ask("SET force_indexes = true")
    for indexed in [False, True]:
        if indexed:
            hayfork.index("add", "t", "--hash=a", "--ngram=b", "--min-max=c", "--bloom=d")
        answer = session.ask("FROM 't'")
        assert answer.columns == ["a", "b", "c", "d"]
        assert answer.rows == [(1, "x", None, None), (2, "y", 1.5, None), (None, None, 2.5, None)]
        assert session.rows("SELECT a FROM 't' WHERE c IS NULL") == [(1,)]
        assert session.rows("SELECT c FROM 't' WHERE a = 2") == [(1.5,)]
        assert session.rows("SELECT a FROM 't' WHERE b LIKE '%y%'") == [(2,)]
        assert session.rows("SELECT a FROM 't/0.parquet' WHERE b = 'x'") == [(1,)]


WIDER = {
    "BIGINT": (pa.array([41, -7], pa.int32()), pa.array([2**40]), "41"),
    "SMALLINT": (pa.array([200, 1], pa.uint8()), pa.array([-1], pa.int8()), "200"),
    "DECIMAL(20,0)": (pa.array([-1, 3]), pa.array([2**64 - 1], pa.uint64()), "-1"),
    "DECIMAL(12,2)": (pa.array([41, 2], pa.int32()), pa.array([Decimal("0.41")]), "41"),
    "DOUBLE": (pa.array([41, 0], pa.int16()), pa.array([0.5], pa.float32()), "41"),
    "TIMESTAMP": (
        pa.array([date(2024, 3, 5), None]),
        pa.array([datetime(2024, 3, 5, 9)]),
        "'2024-03-05 00:00'",
    ),
    "TIMESTAMP_NS": (
        pa.array([1, 2], pa.timestamp("ms")),
        pa.array([1], pa.timestamp("ns")),
        "'1970-01-01 00:00:00.001'",
    ),
    "BLOB": (pa.array(["ab", ""]).dictionary_encode(), pa.array([b"\xc0"]), "'ab'"),
}


@pytest.mark.parametrize("wide", WIDER)
def test_a_column_widens_under_its_indexes(hayfork, wide):
    """The value is that of the first file's first row."""
    first, second, value = WIDER[wide]
    session = hayfork.session()
    session.ask("SET force_indexes = true")
    for kind in ["hash", "bloom_filter", "min_max"]:
        hayfork.write(f"{kind}/0.parquet", parquet({"id": [0, 1], "x": first}))
        session.ask(f"ALTER TABLE '{kind}' ADD INDEX i LOCAL USING {kind} ON (x)")
        hayfork.write(f"{kind}/1.parquet", parquet({"id": [2], "x": second}))
        assert types(session, f"'{kind}'")["x"] == wide
        query = f"SELECT id FROM '{kind}' WHERE x = {value}"
        assert session.rows(query) == [(0,)]
        session.ask(f"ALTER TABLE '{kind}' UPDATE INDEXES")
        answer = session.ask(query)
        assert (answer.rows, answer.indexes, answer.warnings) == ([(0,)], ["i"], "")
        session.ask(f"ALTER TABLE '{kind}' VERIFY INDEXES")
        # Alone, the first file has its own type again.
        assert session.rows(f"SELECT id FROM '{kind}/0.parquet' WHERE x = {value}") == [(0,)]


def test_duckdbs_own_arrow_types_are_read(hayfork):
    hugeint = pa.opaque(pa.binary(16), "hugeint", "DuckDB")
    values = pa.array([(-7).to_bytes(16, "little", signed=True)], pa.binary(16))
    hayfork.write("t/0.parquet", parquet({"x": pa.ExtensionArray.from_storage(hugeint, values)}))
    hayfork.write("t/1.parquet", parquet({"x": [3]}))
    session = hayfork.session()
    assert types(session, "'t/0.parquet'") == {"x": "HUGEINT"}
    assert session.rows("SELECT x::INT FROM 't/0.parquet'") == [(-7,)]
    assert session.rows("SELECT x::INT FROM 't'") == [(-7,), (3,)]


def test_nested_columns_widen(hayfork):
    narrow = pa.struct({"a": pa.int8(), "l": pa.list_(pa.null())})
    hayfork.write("t/0.parquet", parquet({"s": pa.array([{"a": 1, "l": [None]}, None], narrow)}))
    hayfork.write("t/1.parquet", parquet({"s": [{"b": "x", "l": ["y"], "a": 2**40}]}))
    assert hayfork.rows("FROM 't'") == [
        ({"a": 1, "l": [None], "b": None},),
        (None,),
        ({"a": 2**40, "l": ["y"], "b": "x"},),
    ]


def test_a_conflict_names_both_files(hayfork):
    hayfork.write("t/0.parquet", parquet({"id": [0], "x": pa.nulls(1)}))
    hayfork.write("t/1.parquet", parquet({"id": [1], "x": [1]}))
    hayfork.index("add", "t", "--hash=id")
    hayfork.write("t/2.parquet", parquet({"id": [2], "x": ["one"]}))
    failed = hayfork.run("sql", "SELECT x FROM 't'")
    assert (failed.returncode, failed.stdout) == (1, "")
    error = failed.stderr
    folder = hayfork.folder / "t"
    assert f'"x" is BIGINT in "{folder}/1.parquet" but VARCHAR in "{folder}/2.parquet"' in error
    assert "indexed 1 file" in hayfork.index("update", "t")
    assert hayfork.rows("SELECT x FROM 't/2.parquet' WHERE id = 2") == [("one",)]


def test_a_value_that_cannot_widen_names_its_file(hayfork):
    hayfork.write("t/far.parquet", parquet({"ts": [datetime(9999, 1, 1)]}))
    hayfork.write("t/fine.parquet", parquet({"ts": pa.array([1], pa.timestamp("ns"))}))
    error = hayfork.error("SELECT max(ts) FROM 't'")
    assert 'fine.parquet": column "ts"' in error
