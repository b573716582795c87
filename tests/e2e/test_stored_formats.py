"""Indexes that earlier releases stored still serve."""

import json
import shutil
from pathlib import Path

import pytest

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"


@pytest.mark.parametrize("row", [1450, 2950], ids=["v1 pages", "v2 pages"])
def test_format_1_with_its_schemas_page_maps_and_content_hashes(hayfork, row):
    shutil.copytree(FIXTURES / "files-1", hayfork.folder, dirs_exist_ok=True)
    updated = hayfork.run("index", "update", "t").stderr
    assert "indexed 0 files" in updated
    assert "adopted 2 files" in updated
    assert hayfork.run("index", "verify", "t").returncode == 0

    text = f"row {row} " + "x" * 60
    expected = {"id": row, "text": text, "kind": f"k{row % 3}", "tags": [row % 5] * (row % 3)}
    for condition, index in {
        f"id = {row}": "id_hash",
        f"id > {row - 1} AND id < {row + 1}": "id_min_max",
        f"text LIKE '%row {row} %'": "text_bloom_ngram_filter",
    }.items():
        done = hayfork.run("sql", "--format=jsonl", "--stats", f"FROM 't' WHERE {condition}")
        assert json.loads(done.stdout) == expected
        (scan,) = json.loads(done.stderr)["scans"]
        assert index in scan["indexes"]
        assert scan["rows_read"] <= 500

    # Without the page map, the footer and all of the text would be read.
    done = hayfork.run("sql", "--stats", f"SELECT text FROM 't' WHERE id = {row}")
    (scan,) = json.loads(done.stderr)["scans"]
    assert scan["bytes_read"] < (FIXTURES / "files-1/t/v1.parquet").stat().st_size
