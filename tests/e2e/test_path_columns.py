"""Columns that come from paths, in the places where they could change an answer."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest


@pytest.fixture
def twins(hayfork):
    """Two files with the same row."""
    for name in "ab":
        pq.write_table(pa.table({"x": [1], "y": [2]}), hayfork.write(f"t/{name}.parquet", ""))


@pytest.mark.usefixtures("twins")
@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ("SELECT DISTINCT * EXCLUDE (x) FROM 't/' WHERE filename > ''", [(2,)]),
        ("SELECT DISTINCT * EXCLUDE x FROM 't/' WHERE filename > ''", [(2,)]),
        ("SELECT DISTINCT * EXCLUDE (filename) FROM 't/' WHERE filename > ''", [(1, 2)]),
        ("SELECT DISTINCT ON (x) * FROM 't/' WHERE filename > ''", [(1, 2)]),
        ("SELECT max(COLUMNS(*)), count(*) AS n FROM 't/' WHERE filename > ''", [(1, 2, 2)]),
        ("SELECT max(filename) FROM read_parquet('t/', filename := true)", [("t/b.parquet",)]),
        ("FROM 't/' WHERE filename = 't/a.parquet'", [(1, 2)]),
        (
            "SELECT DISTINCT * FROM 't/' a JOIN 't/' b USING (x, y) WHERE a.filename < b.filename",
            [(1, 2)],
        ),
        (
            "SELECT DISTINCT COLUMNS('.*') FROM 't/' WHERE EXISTS (SELECT filename FROM 't/')",
            [(1, 2)],
        ),
    ],
)
def test_a_star_leaves_out_filename(hayfork, query, rows):
    assert hayfork.rows(query) == rows


def test_a_partition_that_its_column_cannot_hold_leaves_the_files_own_value(hayfork):
    for folder, day in {"day=1": 7, "day=unknown": 8}.items():
        pq.write_table(pa.table({"day": [day]}), hayfork.write(f"t/{folder}/a.parquet", ""))
    assert hayfork.rows("SELECT day FROM 't/' ORDER BY 1") == [(1,), (8,)]
    assert hayfork.rows("SELECT day FROM 't/' WHERE day = 8") == [(8,)]


@pytest.mark.usefixtures("twins")
def test_running_a_subquery_first_changes_no_column_name(hayfork):
    query = "SELECT (SELECT count(*) FROM 't/' WHERE x IN (SELECT 1))"
    assert hayfork.sql(query) == hayfork.sql(f"SET use_indexes = false; {query}")


def test_a_subquery_sees_a_common_table_that_it_names_in_text(hayfork):
    script = """CREATE TABLE k AS SELECT 1 x; CREATE TABLE t AS FROM range(10) r(id);
        WITH k AS (SELECT 9 x) SELECT id FROM t WHERE id IN (FROM query('from k'))"""
    assert hayfork.rows(script) == [(9,)]


def test_null_among_numbered_partitions_is_null(hayfork):
    for value in ["NULL", "9", "10"]:
        pq.write_table(pa.table({"x": [1]}), hayfork.write(f"t/d={value}/a.parquet", ""))
    assert hayfork.rows("SELECT max(d), count(d) FROM 't/'") == [(10, 2)]


@pytest.mark.usefixtures("twins")
def test_a_files_stem_qualifies_its_columns(hayfork):
    assert hayfork.rows("SELECT a.y FROM 't/a.parquet'") == [(2,)]
