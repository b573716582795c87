"""Other writers' files, from apache/parquet-testing, load with the values that pyarrow reads."""

import math
import os
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

ROOT = Path(__file__).resolve().parents[2]
FOLDER = Path(os.environ.get("PARQUET_TESTING", ROOT.parent / "shared/parquet-testing"))
FILES = sorted(FOLDER.glob("*.parquet"))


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


@pytest.mark.skipif(not FILES, reason="parquet-testing is absent; set PARQUET_TESTING to its data/")
@pytest.mark.parametrize("path", FILES or [FOLDER], ids=lambda path: path.name)
def test_file_loads_with_pyarrows_values(hayfork, path):
    pod = hayfork.pod(path)
    try:
        expected = pq.ParquetFile(path, coerce_int96_timestamp_unit="us").read()
    except (pa.ArrowException, OSError):
        assert path.name in hayfork.error(pod, "FROM t")
        return
    loaded = hayfork.arrow(pod, "FROM t")
    assert loaded.column_names == expected.column_names
    for name, ours, theirs in zip(loaded.column_names, loaded, expected, strict=True):
        assert [comparable(v) for v in ours] == [comparable(v) for v in theirs], name
