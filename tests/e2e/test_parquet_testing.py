"""Other writers' files, from apache/parquet-testing, give the values that pyarrow reads."""

import math
import os
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

ROOT = Path(__file__).resolve().parents[2]
FOLDER = Path(os.environ.get("PARQUET_TESTING", ROOT.parent / "shared/parquet-testing"))
FILES = sorted(FOLDER.glob("*.parquet"))
KINDS = ["hash", "bloom_filter", "min_max"]


def comparable(value):
    """Python's form of an Arrow scalar, with times as nanoseconds, and NaN equal to itself."""
    if not value.is_valid:
        return None
    if isinstance(value, pa.TimestampScalar):
        return value.value * {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}[value.type.unit]
    if isinstance(value, pa.StructScalar):
        return [comparable(field) for field in value.values()]
    if isinstance(value, pa.ListScalar):
        return [comparable(item) for item in value.values]
    plain = value.as_py()
    return "NaN" if isinstance(plain, float) and math.isnan(plain) else plain


def columns_of(table):
    return [[comparable(value) for value in column] for column in table]


def read_with_arrow(path):
    try:
        return pq.ParquetFile(path, coerce_int96_timestamp_unit="us").read()
    except (pa.ArrowException, OSError):
        return None


pytestmark = [
    pytest.mark.skipif(
        not FILES, reason="parquet-testing is absent; set PARQUET_TESTING to its data/"
    ),
    pytest.mark.parametrize("path", FILES or [FOLDER], ids=lambda path: path.name),
]


def test_file_loads_and_scans_with_pyarrows_values(hayfork, path):
    ways = [(hayfork.pod(path), "FROM t"), (f"FROM '{path}'",)]
    if (expected := read_with_arrow(path)) is None:
        pytest.skip("Arrow cannot read it")
    columns = columns_of(expected)
    for way in ways:
        read = hayfork.arrow(*way)
        assert read.column_names == expected.column_names
        assert columns_of(read) == columns, way


def test_indexes_find_the_rows_of_a_scan(hayfork, path):
    """The test above shows that a scan has pyarrow's values."""
    if (expected := read_with_arrow(path)) is None:
        pytest.skip("Arrow cannot read it")
    table = f"'{path}'"
    keys = [f'"{field.name}"' for field in expected.schema if not pa.types.is_nested(field.type)]
    if not keys:
        # A file with a key lends the table one, so that a pack maps this file's pages too.
        hayfork.write("t/a.parquet", path.read_bytes())
        pq.write_table(pa.table({"lent": [1]}), hayfork.folder / "t/b.parquet")
        hayfork.index("add", "t", "--min-max=lent")
        read = hayfork.arrow("SELECT * EXCLUDE (lent) FROM 't' WHERE lent IS NULL")
        assert columns_of(read) == columns_of(expected)
        return
    session = hayfork.session()
    session.ask("SET index_dir = 'indexes'")
    session.ask("SET force_indexes = true")
    session.ask(f"SET fragment_rows = {expected.num_rows // 7 + 1}")
    added = [f"ADD INDEX LOCAL USING {kind} ON ({key})" for kind in KINDS for key in keys]
    session.ask(f"CREATE TABLE scanned AS FROM {table}")
    session.ask(f"ALTER TABLE {table} {', '.join(added)}")
    session.ask(f"ALTER TABLE {table} VERIFY INDEXES")
    for key in keys[:: len(keys) // 8 + 1]:
        wanted = f"SELECT unnest([min({key}), max({key}), quantile_disc({key}, 0.5)]) FROM scanned"
        for test in [f"{key} IN ({wanted})", f"{key} IS NULL"]:
            answer = session.ask(f"FROM {table} WHERE {test}")
            scanned = session.rows(f"FROM scanned WHERE {test}")
            assert sorted(map(repr, answer.rows)) == sorted(map(repr, scanned)), test
            assert answer.indexes or answer.rows == [], test
            assert answer.warnings == ""
