"""`hayfork erase` leaves the other rows as they were, and nothing of the erased ones."""

import base64
import datetime
import os
import struct
import subprocess
import sys
import uuid
from decimal import Decimal

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from erasing import IS_PERSON, PERSON, erase, holders, ids, others, people
from parquet_data import parquet
from test_parquet_testing import FILES, FOLDER, columns_of, read_with_arrow

ROWS = 3000


def column(make, arrow_type=None):
    return pa.array([None if i % 11 == 3 else make(i) for i in range(ROWS)], arrow_type)


def every_type():
    point = pa.struct([("x", pa.float32()), ("tags", pa.list_(pa.string()))])
    table = pa.table(
        {
            "id": range(ROWS),
            "flag": column(lambda i: i % 3 == 0),
            "small": column(lambda i: i % 200, pa.uint8()),
            "huge": column(lambda i: 2**64 - 1 - i, pa.uint64()),
            "half": column(lambda i: i / 4, pa.float32()).cast(pa.float16()),
            "wait": column(lambda i: i * 1_000_000_007, pa.duration("ns")),
            "at": column(lambda i: i * 999_999_999_989, pa.timestamp("ns", "Asia/Kolkata")),
            "day": column(lambda i: i - 800_000, pa.date32()),
            "wide": column(lambda i: Decimal(f"{i}.{'1234567890' * 3}"), pa.decimal256(76, 38)),
            "key": column(lambda i: uuid.UUID(int=i).bytes, pa.binary(16)).cast(pa.uuid()),
            "text": column(lambda i: "é" * (i % 40), pa.large_string()),
            "nothing": pa.nulls(ROWS),
            "lists": column(lambda i: [[j, None] * j for j in range(i % 4)] + [None] * (i % 2)),
            "points": column(
                lambda i: [{"x": i, "tags": ["a"] * (i % 3)}] * (i % 3), pa.list_(point)
            ),
            "attrs": column(lambda i: {f"k{i % 5}": i}, pa.map_(pa.string(), pa.int16())),
        }
    )
    fields = [
        field.with_metadata({"PARQUET:field_id": str(100 + i), "note": field.name})
        for i, field in enumerate(table.schema)
    ]
    return table.cast(pa.schema(fields, {"owner": "billing", "empty": ""}))


def physical(path):
    """What a footer says of the columns, and of how the first row group stores them."""
    metadata = pq.read_metadata(path)
    chunks = [metadata.row_group(0).column(i) for i in range(metadata.num_columns)]
    return (
        str(metadata.schema).split("\n")[1:],
        metadata.metadata,
        metadata.created_by,
        metadata.row_group(0).sorting_columns,
        [
            (c.compression, c.has_dictionary_page, c.has_offset_index, c.is_stats_set)
            for c in chunks
        ],
    )


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"use_dictionary": False, "write_statistics": False, "compression": "none"},
        {"version": "1.0", "coerce_timestamps": "us", "allow_truncated_timestamps": True},
        {"data_page_version": "2.0", "write_page_checksum": True, "max_rows_per_page": 100},
        {"write_page_index": True, "data_page_size": 200, "sorting_columns": [pq.SortingColumn(0)]},
        {"compression": {"id": "zstd", "flag": "gzip", "wait": "brotli", "text": "lz4"}},
        {"use_deprecated_int96_timestamps": True, "use_compliant_nested_type": False},
    ],
    ids=lambda options: "-".join(options),
)
def test_the_other_rows_keep_their_types_and_metadata(hayfork, options):
    path = hayfork.write("a.parquet", parquet(every_type(), row_group_size=700, **options))
    before, stored = pq.read_table(path), physical(path)
    # Single rows, a run across a row group's end, a whole row group, and the last row.
    where = "id % 7 = 0 OR id BETWEEN 690 AND 720 OR id BETWEEN 1400 AND 2099 OR id = 2999"
    kept = duckdb.sql(f"SELECT NOT ({where}) FROM range({ROWS}) r(id)").fetchnumpy().popitem()[1]
    assert erase(hayfork, "a.parquet", where).files == {"a.parquet": ROWS - kept.sum()}
    after = pq.read_table(path, page_checksum_verification=True)
    assert after.equals(before.filter(kept), check_metadata=True)
    assert physical(path) == stored
    assert pq.read_metadata(path).num_row_groups == 4
    assert pl.read_parquet(path, columns=["lists"])["lists"].to_list() == after["lists"].to_pylist()
    assert hayfork.rows("SELECT count(*) FROM 'a.parquet'") == [(kept.sum(),)]


def test_int96_keeps_its_nanoseconds_and_its_far_dates(hayfork):
    options = {"use_deprecated_int96_timestamps": True, "compression": "none"}
    columns = {
        "id": [1, 2, 3],
        "fine": pa.array([123_456_789_123, 5, 987_654_321_987], pa.timestamp("ns")),
        "far": [datetime.datetime(9999, 12, 31), None, datetime.datetime(1, 1, 1)],
    }
    table = pa.table(columns).replace_schema_metadata({"org.apache.spark.legacyINT96": ""})
    path = hayfork.write("a.parquet", parquet(table, **options))
    erase(hayfork, "a.parquet", "id = 2")
    assert pq.read_table(path)["fine"].cast("int64").to_pylist() == [123456789123, 987654321987]
    far = pq.read_table(path, coerce_int96_timestamp_unit="us")["far"]
    assert far.to_pylist() == columns["far"][::2]
    assert pq.read_metadata(path).schema.column(1).physical_type == "INT96"


def test_encodings_stay(hayfork):
    encodings = {"id": "DELTA_BINARY_PACKED", "s": "DELTA_BYTE_ARRAY", "f": "BYTE_STREAM_SPLIT"}
    columns = {"id": [1, 2, 3], "s": ["ab", "abc", "abd"], "f": [0.5, 1.5, -0.0]}
    path = hayfork.write(
        "a.parquet", parquet(columns, use_dictionary=False, column_encoding=encodings)
    )
    erase(hayfork, "a.parquet", "id = 2")
    group = pq.read_metadata(path).row_group(0)
    assert [name in group.column(i).encodings for i, name in enumerate(encodings.values())] == [
        True
    ] * 3
    assert pq.read_table(path).to_pydict() == {
        name: values[::2] for name, values in columns.items()
    }


def test_an_annotation_that_no_library_knows_stays(hayfork):
    # The schema element's field 10, a LogicalType, with member 1 (STRING) turned into member 99.
    known, unknown = b"\x4c\x1c\x00\x00", b"\x4c\x0c\xc6\x01\x00\x00"
    content = people(0, store_schema=False)
    assert content.count(known) == 1
    (length,) = struct.unpack("<I", content[-8:-4])
    content = content[:-8].replace(known, unknown) + struct.pack("<I", length + 2) + b"PAR1"
    path = hayfork.write("a.parquet", content)
    erase(hayfork, "a.parquet", "id = 7")
    assert unknown in path.read_bytes()
    assert (ids(path), holders(hayfork.folder)) == (others(0), set())


def test_statistics_page_indexes_and_bloom_filters_forget_the_value(hayfork):
    blooms = {"email": {"ndv": 1000, "fpp": 0.001}}
    content = people(0, write_page_index=True, bloom_filter_options=blooms, max_rows_per_page=10)
    path = hayfork.write("a.parquet", content)

    def rules_out(email):
        probe = f"SELECT bloom_filter_excludes FROM parquet_bloom_probe('{path}', 'email', ?)"
        return duckdb.execute(probe, [email]).fetchall() == [(True,)]

    assert not rules_out(PERSON)
    erase(hayfork, "a.parquet", IS_PERSON)
    assert holders(hayfork.folder) == set()
    assert rules_out(PERSON)
    assert not any(rules_out(f"user{i}@example.com") for i in others(0))
    emails = pq.read_metadata(path).row_group(0).column(1)
    assert (emails.statistics.max, emails.has_column_index) == ("user9@example.com", True)


def test_a_categorical_loses_the_value_in_every_row_group_and_keeps_its_order(hayfork):
    sizes = ["low", "medium", "high"]
    frame = pd.DataFrame(
        {
            "email": pd.Categorical(["a", PERSON, "b", "a", "b", "a"]),
            "size": pd.Categorical(["high", "low", "high", "low", "medium", "low"], sizes, True),
        }
    )
    path = hayfork.folder / "a.parquet"
    frame.to_parquet(path, row_group_size=2, compression=None)
    assert path.read_bytes().count(PERSON.encode()) >= 3
    erase(hayfork, "a.parquet", IS_PERSON)
    assert holders(hayfork.folder) == set()
    expected = frame.drop(1).reset_index(drop=True)
    expected["email"] = expected["email"].cat.remove_unused_categories()
    # The metadata still describes a RangeIndex of six rows.
    pd.testing.assert_frame_equal(pd.read_parquet(path), expected)


def test_a_file_without_the_rows_loses_the_value_among_its_unused_categories(hayfork):
    emails = pd.Categorical(["a", PERSON, "b", "a"])
    frame = pd.DataFrame({"id": range(4), "email": emails})
    (hayfork.folder / "logs").mkdir()
    frame[:2].to_parquet(hayfork.folder / "logs/0.parquet", compression=None)
    frame[2:].to_parquet(hayfork.folder / "logs/1.parquet", compression=None)
    hayfork.write("logs/2.parquet", people(2, with_person=False))
    assert holders(hayfork.folder) == {"logs/0.parquet", "logs/1.parquet"}
    assert erase(hayfork, "logs", "id = 1").files == {"logs/0.parquet": 1, "logs/1.parquet": 0}
    assert holders(hayfork.folder) == set()
    assert pd.read_parquet(hayfork.folder / "logs/1.parquet")["email"].tolist() == ["b", "a"]


@pytest.mark.parametrize("where", [IS_PERSON, "id = 7"])
def test_a_nested_dictionary_loses_a_value_that_was_erased_from_a_plain_column(hayfork, where):
    names = pa.DictionaryArray.from_arrays([0], ["a", PERSON])
    columns = {"id": [99], "who": pa.StructArray.from_arrays([names], ["name"])}
    hayfork.write("logs/0.parquet", people(0))
    path = hayfork.write("logs/1.parquet", parquet(columns, compression="none"))
    assert erase(hayfork, "logs", where).files == {"logs/0.parquet": 1, "logs/1.parquet": 0}
    assert holders(hayfork.folder) == set()
    assert pq.read_table(path)["who"].to_pylist() == [{"name": "a"}]


def test_an_unused_category_goes_even_if_no_row_matches(hayfork):
    emails = pa.DictionaryArray.from_arrays([0], ["a", PERSON])
    hayfork.write("a.parquet", parquet({"email": emails}, compression="none"))
    assert erase(hayfork, "a.parquet", IS_PERSON).files == {"a.parquet": 0}
    assert holders(hayfork.folder) == set()


def test_a_polars_enum_loses_the_value_and_stays_one_type_in_all_files(hayfork):
    def make_frame(emails):
        schema = {"id": pl.Int64, "email": pl.Enum(emails), "size": pl.Enum(["s", "m", "l"])}
        rows = [(0, "a;1", "s"), (1, PERSON, "l"), (2, "é", "l")]
        kept = [row for row in rows if row[1] in emails]
        return pl.DataFrame(kept, schema, orient="row").with_columns(who=pl.struct("email"))

    frame = make_frame(["é", PERSON, "a;1", "unused"])
    (hayfork.folder / "logs").mkdir()
    paths = [hayfork.folder / f"logs/{number}.parquet" for number in range(3)]
    for path, part in zip(paths, [frame[:2], frame[2:], frame[:0]], strict=True):
        part.write_parquet(path, compression="uncompressed")
    erase(hayfork, "logs", "id = 1")
    assert holders(hayfork.folder) == set()
    for path in paths:
        schema = base64.b64decode(pq.read_metadata(path).metadata[b"ARROW:schema"])
        assert b"example.com" not in schema
    after, expected = pl.read_parquet(paths), make_frame(["é", "a;1", "unused"])
    assert (after.schema, after.rows()) == (expected.schema, expected.rows())


def test_duckdbs_own_types_stay(hayfork):
    rows = """SELECT i AS id, INTERVAL (i) MONTH + INTERVAL 3 SECOND AS span, uuid() AS key,
        ['a', 'b'][1 + i % 2]::ENUM('a', 'b') AS kind, '{"a": 1}'::JSON AS doc,
        TIMETZ '12:00:00+00' AS noon, 1.25::DECIMAL(4, 2) AS price FROM range(100) r(i)"""
    path = hayfork.folder / "a.parquet"
    duckdb.sql(f"COPY ({rows}) TO '{path}' (PARQUET_VERSION v2, KV_METADATA {{a: 'b'}})")
    questions = [
        f"SELECT COLUMNS(*)::TEXT FROM '{path}' WHERE id % 3 <> 0",
        f"FROM parquet_schema('{path}')",
        f"FROM parquet_kv_metadata('{path}')",
    ]
    before = [duckdb.sql(question).fetchall() for question in questions]
    assert erase(hayfork, "a.parquet", "id % 3 = 0").files == {"a.parquet": 34}
    assert [duckdb.sql(question).fetchall() for question in questions] == before


def test_a_file_that_loses_every_row_keeps_its_columns(hayfork):
    path = hayfork.write("logs/a.parquet", people(0))
    schema = pq.read_schema(path)
    assert erase(hayfork, "logs", "true").files == {"logs/a.parquet": 50}
    assert pq.read_table(path).equals(schema.empty_table())
    assert pl.read_parquet(path).shape == pd.read_parquet(path).shape == (0, 2)
    assert duckdb.sql(f"SELECT id, email FROM '{path}'").fetchall() == []
    assert erase(hayfork, "logs", IS_PERSON).files == {}


@pytest.mark.skipif(not FILES, reason="parquet-testing is absent; set PARQUET_TESTING to its data/")
@pytest.mark.parametrize("original", FILES or [FOLDER], ids=lambda path: path.name)
def test_other_writers_files_keep_their_other_rows(hayfork, original):
    before = read_with_arrow(original) if "large_string_map" not in original.name else None
    if before is None or before.num_rows == 0:
        pytest.skip("pyarrow cannot read it, or it has no rows")
    path = hayfork.write("whole.parquet", original.read_bytes())
    where = "hash(whole::TEXT) % 3 = 1"
    picked = hayfork.run(
        "sql", "--format=csv", f"SELECT {where} AS goes FROM 'whole.parquet' whole"
    ).stdout.split()[1:]
    done = hayfork.run("erase", "whole.parquet", "--where", where)
    if done.returncode != 0:
        # A file that an erasure refuses stays as it is, and cannot be queried either.
        assert path.read_bytes() == original.read_bytes()
        assert (
            hayfork.run("sql", "--format=arrow", "-o", "all", "FROM 'whole.parquet'").returncode
            == 1
        )
        return
    after = read_with_arrow(path)
    assert after.schema.equals(before.schema, check_metadata=True)
    assert columns_of(after) == [
        [value for value, goes in zip(values, picked, strict=True) if goes == "false"]
        for values in columns_of(before)
    ]


def peak_memory(hayfork, *args):
    """In bytes. A small process starts the program, since a child inherits its parent's peak."""
    measure = (
        "import resource as r, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=2);"
        "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-S", "-c", measure, hayfork.program, *args]
    return 1024 * int(subprocess.check_output(command, cwd=hayfork.folder, env=hayfork.env))


def test_memory_does_not_grow_with_the_file(hayfork):
    peaks = []
    for megabytes in (32, 160):
        rows = 100 * megabytes
        columns = {"id": range(rows), "blob": [os.urandom(10_000)] * rows}
        path = hayfork.folder / "a.parquet"
        # One row group, so that one column chunk is nearly all of the file.
        pq.write_table(
            pa.table(columns), path, compression="none", use_dictionary=False, write_batch_size=64
        )
        peaks.append(peak_memory(hayfork, "erase", "a.parquet", "--where", "id = 5"))
        assert pc.sum(pq.read_table(path, columns=["id"])["id"]).as_py() == sum(range(rows)) - 5
        path.unlink()
    assert peaks[1] - peaks[0] < 32 << 20
