"""Scans of Parquet files that test the filter's columns before they read the others."""

import random
from datetime import date, timedelta
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

ROWS = 80_000  # one row group of several batches
FILTERS = [
    "day > '2020-03-01' AND day <= '2020-03-09'",
    "day < '2020-01-03' OR price >= 49900",
    "price BETWEEN -20 AND 700 AND rate < 0",
    "rate = 0.07",
    "id IN (0, 1, 32767, 32768, 79999)",
    "code IN (-3, 0, 5, 8, 13, 21, 34) AND day IS NOT NULL",
    "code IN (-9223372036854775808, -499, 7, 500, 9223372036854775807)",
    "code NOT IN (-500, 3, 4, 70000000) AND rate IN (0.07, -0.99)",
    "code > 9223372036854775806",
    "mode = 'mode 7' AND code <> 0",
    "mode NOT IN ('mode 1', 'mode 2') AND code < -480",
    "mode >= 'mode 9' AND mode LIKE '%de 9%'",
    "mode IS NULL",
    "note LIKE '%777%'",
    # Few rows pass in the first batch, and nearly all after it.
    "id > 40000 OR code = 1",
]


@pytest.fixture(scope="module")
def rows():
    draws = random.Random(1)

    def column(make, kind, nulls=0.02):
        return pa.array([None if draws.random() < nulls else make() for _ in range(ROWS)], kind)

    def amount(most):
        return Decimal(draws.randint(-most, most)).scaleb(-2)

    return pa.table(
        {
            "id": range(ROWS),
            "code": column(lambda: draws.randint(-500, 500), pa.int64(), nulls=0),
            "day": column(lambda: date(2020, 1, 1) + timedelta(draws.randrange(900)), pa.date32()),
            "price": column(lambda: amount(5_000_000), pa.decimal128(15, 2)),
            "rate": column(lambda: amount(99), pa.decimal128(4, 2)),
            "mode": column(lambda: f"mode {draws.randrange(30)}", pa.string_view()),
            "note": column(lambda: f"a note of {draws.getrandbits(40)}", pa.string_view()),
            "filler": column(lambda: draws.randbytes(16), pa.binary()),
        }
    )


@pytest.mark.parametrize("indexed", [False, True])
@pytest.mark.parametrize("version", ["1.0", "2.0"])
def test_filtered_rows_are_duckdbs(db, rows, tmp_path, version, indexed):
    path = tmp_path / "t.parquet"
    integers = version == "2.0"
    pq.write_table(rows, path, data_page_version=version, store_decimal_as_integer=integers)
    if indexed:
        db.table(path).add_index("filler")
    off = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    with duckdb.connect(config=off) as duck:
        for condition in FILTERS:
            sql = f"SELECT * FROM '{path}' WHERE {condition} ORDER BY id"
            found = db.sql(sql).to_arrow()
            assert found.equals(duck.sql(sql).to_arrow_table().cast(found.schema)), condition


def test_groups_of_dictionary_entries_stay_apart(db, rows, tmp_path):
    """Each row group numbers its dictionary's entries differently."""
    path = tmp_path / "t.parquet"
    pq.write_table(rows, path, row_group_size=9000, store_decimal_as_integer=True)
    for keys in ["mode", "upper(mode)", "mode, note[11]"]:
        totals = "count(*), sum(price), min(rate)"
        sql = f"SELECT {keys}, {totals} FROM '{path}' GROUP BY ALL ORDER BY ALL"
        assert db.sql(sql).fetchall() == duckdb.sql(sql).fetchall(), keys


def test_the_filters_column_is_read_once(db, rows, tmp_path):
    path = tmp_path / "t.parquet"
    pq.write_table(rows.select(["note", "filler"]), path, use_dictionary=False)
    result = db.sql(f"SELECT max(note), max(filler) FROM '{path}' WHERE note LIKE '%77%'")
    (scan,) = result.stats["scans"]
    assert 0.9 < scan["bytes_read"] / path.stat().st_size < 1.15
