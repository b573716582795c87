"""Packs from before Hayfork knew Spark's calendar and Parquet's rarer types never change an answer.

`files-1-types` has version 1 of the stored schema. Its `days/legacy.parquet` is in Spark's legacy
calendar, and was indexed as if it were not. In `types/`, a wide decimal was indexed as text, and an
ENUM and an INTERVAL as BLOB. `files-schema-2` has the same days under version 2.
"""

import shutil
from pathlib import Path

import pytest

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"


def ask(hayfork, sql):
    session = hayfork.session()
    session.ask("SET force_indexes = true")
    return session.ask(sql)


@pytest.mark.parametrize(
    ("fixture", "indexed"), [("files-1-types", "1 file"), ("files-schema-2", "0 files")]
)
def test_only_a_misread_file_is_indexed_again(hayfork, fixture, indexed):
    shutil.copytree(FIXTURES / fixture, hayfork.folder, dirs_exist_ok=True)
    assert f"indexed {indexed}" in hayfork.index("update", "days")
    hayfork.index("verify", "days")
    answer = ask(hayfork, "SELECT id FROM 'days' WHERE day = DATE '0001-01-01'")
    assert (answer.rows, answer.rows_read, answer.warnings) == ([(1,), (3,)], 2, "")


@pytest.mark.parametrize(
    ("condition", "index"),
    [
        ("wide = 10.5", "wide_hash"),
        ("wide > 10 AND wide < 100", "wide_min_max"),
        ("colour = 'green'", "colour_hash"),
        ("span = INTERVAL 48 HOUR", "span_hash"),
    ],
)
def test_indexes_of_columns_whose_type_changed_are_built_again(hayfork, condition, index):
    shutil.copytree(FIXTURES / "files-1-types", hayfork.folder, dirs_exist_ok=True)
    hayfork.index("update", "types")
    hayfork.index("verify", "types")
    answer = ask(hayfork, f"SELECT id FROM 'types' WHERE {condition}")
    assert (answer.rows, answer.warnings) == ([(2,)], "")
    assert index in answer.indexes
