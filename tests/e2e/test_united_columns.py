"""Files that disagree about a column give exact values or an error, with indexes and without."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest
from large_tables import pad_to_a_large_table
from parquet_data import parquet

BIG = 2**53 + 1
INT96 = {"use_deprecated_int96_timestamps": True, "store_schema": False}


def with_and_without(hayfork, *indexes):
    """Yields twice, and indexes the folder `t` in between."""
    yield
    hayfork.index("add", "t", *indexes)
    yield


@pytest.mark.parametrize("statistics", [True, False])
@pytest.mark.parametrize("rows", [0, 3])
def test_a_file_without_values_has_no_say_in_the_type(hayfork, rows, statistics):
    hayfork.write("t/b.parquet", parquet({"id": [BIG - 1, BIG], "note": ["x", "y"]}))
    nothing = pa.nulls(rows, pa.float64())
    for name in "ac":
        content = parquet({"id": nothing, "note": nothing}, write_statistics=statistics)
        hayfork.write(f"t/{name}.parquet", content)
    for _ in with_and_without(hayfork, "--hash=id", "--min-max=note"):
        session = hayfork.session()
        query = f"SELECT id, note, typeof(id), typeof(note) FROM 't' WHERE id = {BIG}"
        assert session.rows(query) == [(BIG, "y", "BIGINT", "VARCHAR")]
        assert session.rows("SELECT count(*), count(note) FROM 't'") == [(2 + 2 * rows, 2)]
    assert session.ask(query).indexes == ["id_hash"]


@pytest.mark.parametrize("statistics", [True, False])
def test_one_value_among_many_files_has_a_say(hayfork, statistics):
    hayfork.write("t/z.parquet", parquet({"x": [1]}))
    for i in range(20):
        values = pa.array([None] * 3000 + [0.5 if i == 3 else None], pa.float64())
        content = parquet({"x": values}, write_statistics=statistics, row_group_size=2000)
        hayfork.write(f"t/{i:02}.parquet", content)
    assert hayfork.rows("SELECT sum(x) FROM 't'") == [(1.5,)]


def test_a_member_without_values_has_no_say_either(hayfork):
    vague = pa.struct({"a": pa.int64(), "l": pa.list_(pa.float64()), "b": pa.float64()})
    hayfork.write("t/0.parquet", parquet({"s": pa.array([{"a": 1, "l": []}], vague)}))
    hayfork.write("t/1.parquet", parquet({"s": [{"b": "x", "a": 2, "l": [BIG]}]}))
    assert hayfork.rows("FROM 't'") == [
        ({"a": 1, "l": [], "b": None},),
        ({"a": 2, "l": [BIG], "b": "x"},),
    ]


def decimals(text, precision, scale):
    return pa.array([Decimal(text)], pa.decimal128(precision, scale))


NOON = datetime(2024, 1, 1, 12)
CONFLICTS = {
    "a number and text": ([1.5], ["x"]),
    "decimals": (decimals("1", 38, 9), decimals("1", 38, 18)),
    "a member": ([{"a": 1}], [{"a": "x"}]),
    "zones": ([NOON], [NOON.replace(tzinfo=UTC)]),
    "a date and a zone": ([NOON.date()], [NOON.replace(tzinfo=UTC)]),
}


@pytest.mark.parametrize("kind", CONFLICTS)
def test_only_reading_a_column_that_cannot_be_united_fails(hayfork, kind):
    for i, note in enumerate(CONFLICTS[kind]):
        hayfork.write(f"t/{i}.parquet", parquet({"note": note, "id": [i]}))
    for _ in with_and_without(hayfork, "--hash=id"):
        session = hayfork.session()
        assert session.rows("SELECT count(*) FROM 't'") == [(2,)]
        assert session.rows("SELECT id FROM 't' WHERE id = 1") == [(1,)]
        assert session.rows("SELECT * EXCLUDE (note) FROM 't'") == [(0,), (1,)]
        for query in ["SELECT * FROM 't' WHERE id = 1", "SELECT id FROM 't' WHERE note IS NULL"]:
            error = hayfork.error(query)
            assert all(word in error for word in ['"note"', "0.parquet", "1.parquet"])
    if kind != "a member":
        assert "no type holds both" in hayfork.index("add", "t", "--bloom=note", status=1)
    assert hayfork.run("advise", "t").returncode == 0


@pytest.mark.parametrize(
    "values",
    [[7, BIG], pa.array([Decimal(7), Decimal("12345678901234567.89")])],
    ids=["integer", "decimal"],
)
def test_a_value_that_a_double_would_round_is_an_error_when_it_is_read(hayfork, values):
    hayfork.write("t/exact.parquet", parquet({"n": [0, 1], "x": values}))
    hayfork.write("t/float.parquet", parquet({"n": [2], "x": [0.5]}))
    for _ in with_and_without(hayfork, "--hash=n"):
        assert hayfork.rows("SELECT x FROM 't' WHERE n IN (0, 2)") == [(7.0,), (0.5,)]
        assert hayfork.rows("SELECT n FROM 't' WHERE x < 100") == [(0,), (2,)]
        assert hayfork.rows("SELECT n FROM 't' WHERE x = 0.5") == [(2,)]
        for where in ["true", "n = 1", f"x = {values[1]}", f"x <> {values[1]}", "x > 100"]:
            error = hayfork.error(f"SELECT max(x) FROM 't' WHERE {where}")
            assert 'exact.parquet": column "x"' in error, where


def test_a_decimal_becomes_the_double_that_prints_as_it(hayfork):
    prices = [Decimal(cents) / 100 for cents in range(1000)]
    hayfork.write("t/0.parquet", parquet({"x": pa.array(prices, pa.decimal128(9, 2))}))
    hayfork.write("t/1.parquet", parquet({"x": [-1.5]}))
    for _ in with_and_without(hayfork, "--hash=x"):
        assert hayfork.rows("FROM 't' WHERE x >= 0") == [(float(price),) for price in prices]
        answer = hayfork.ask("FROM 't' WHERE x = 0.57")
        assert answer.rows == [(0.57,)]
    assert (answer.rows_read, answer.warnings) == (1, "")


@pytest.mark.parametrize("nanoseconds", [0, 789])
@pytest.mark.parametrize("kind", ["INT96", "micros", "date"])
def test_a_distant_date_is_read_beside_nanoseconds(hayfork, kind, nanoseconds):
    far = date(9999, 12, 31) if kind == "date" else datetime(9999, 12, 31)
    options = INT96 if kind == "INT96" else {}
    hayfork.write("t/far.parquet", parquet({"id": [1], "valid_to": [far]}, **options))
    fine = pa.array([1_704_067_200 * 10**9 + nanoseconds], pa.timestamp("ns"))
    hayfork.write("t/fine.parquet", parquet({"id": [2], "valid_to": fine}))
    query = "SELECT id, valid_to::TEXT FROM 't' WHERE "
    for _ in with_and_without(hayfork, "--hash=id"):
        assert hayfork.rows(query + "valid_to > '2031-01-01'") == [(1, "9999-12-31 00:00:00")]
        if nanoseconds:
            assert 'fine.parquet": column "valid_to"' in hayfork.error(query + "id = 2")
        else:
            assert hayfork.rows(query + "id = 2") == [(2, "2024-01-01 00:00:00")]


@pytest.mark.parametrize("holder", [1, 38])
def test_one_distant_date_among_many_files_is_found(hayfork, holder):
    for i in range(40):
        moment = datetime(9999, 12, 31) if i == holder else NOON
        hayfork.write(f"t/{i:02}.parquet", parquet({"id": [i], "v": [moment]}))
    hayfork.write("t/fine.parquet", parquet({"id": [40], "v": pa.array([0], pa.timestamp("ns"))}))
    for _ in with_and_without(hayfork, "--hash=id"):
        assert hayfork.rows("SELECT id FROM 't' WHERE v > '2031-01-01'") == [(holder,)]


def test_nanoseconds_stay_where_every_date_fits(hayfork):
    hayfork.write("t/0.parquet", parquet({"ts": [NOON]}, **INT96))
    hayfork.write("t/1.parquet", parquet({"ts": pa.array([1], pa.timestamp("ns"))}))
    assert hayfork.rows("SELECT ts::TEXT FROM 't'") == [
        ("2024-01-01 12:00:00",),
        ("1970-01-01 00:00:00.000000001",),
    ]


def test_int96_beside_a_zone_is_a_moment_as_spark_means_it(hayfork):
    moment = NOON.replace(tzinfo=UTC)
    hayfork.write("t/0.parquet", parquet({"ts": [moment]}, **INT96))
    hayfork.write("t/1.parquet", parquet({"ts": [moment]}))
    assert hayfork.rows("SELECT epoch(ts) FROM 't'") == [(moment.timestamp(),)] * 2


def test_an_exact_name_matches_first(hayfork):
    hayfork.write("t/0.parquet", parquet({"id": [1], "ID": [10]}))
    hayfork.index("add", "t", "--hash=id")
    assert hayfork.ask("FROM 't' WHERE id = 1").indexes == ["id_hash"]
    hayfork.write("t/1.parquet", parquet({"ID": [20], "id": [2]}))
    hayfork.write("t/2.parquet", parquet({"ID": [30]}))
    hayfork.index("update", "t")
    assert hayfork.rows("FROM 't'") == [(1, 10), (2, 20), (None, 30)]
    assert hayfork.rows("FROM 't' WHERE id = 2") == [(2, 20)]
    # Alone, a file's first column of that name is the one that SQL calls `id`.
    assert hayfork.rows("FROM 't/1.parquet' WHERE id = 20") == [(20, 2)]


def test_an_exact_name_matches_first_among_members(hayfork):
    hayfork.write("t/0.parquet", parquet({"s": [{"k": 1, "K": 10}]}))
    hayfork.write("t/1.parquet", parquet({"s": [{"K": 20, "k": 2}]}))
    assert hayfork.rows("SELECT s.* FROM 't'") == [(1, 10), (2, 20)]


def test_null_in_lower_case_among_numbered_partitions_is_null(hayfork):
    for value in ["5", "10", "null"]:
        hayfork.write(f"t/k={value}/a.parquet", parquet({"x": [1]}))
    assert hayfork.rows("SELECT max(k), count(k), typeof(max(k)) FROM 't'") == [(10, 2, "BIGINT")]
    assert hayfork.rows("SELECT count(*) FROM 't' WHERE k IS NULL") == [(1,)]


@pytest.mark.parametrize("through_a_pod", [False, True])
def test_a_path_does_not_replace_a_finer_value(hayfork, through_a_pod):
    own = {"ts": [datetime(2024, 1, 1, 13, 45)], "price": [10.5]}
    hayfork.write("t/ts=2024-01-01/price=10/a.parquet", parquet(own))
    options = [hayfork.pod("t/", {"hive_partitioning_enabled": True})] if through_a_pod else []
    query = f"SELECT ts::TEXT, price FROM {'t' if through_a_pod else repr('t/')} WHERE "
    for _ in with_and_without(hayfork, "--min-max=ts"):
        for where in ["ts > '2024-01-01 12:00:00'", "price > 10"]:
            assert hayfork.rows(*options, query + where) == [("2024-01-01 13:45:00", 10.5)]
    hayfork.write("t/ts=2024-01-02/price=11/a.parquet", parquet({"other": [1]}))
    assert hayfork.rows(*options, query + "price = 11") == [("2024-01-02 00:00:00", 11.0)]


def test_a_paths_value_that_nothing_can_stand_for_is_an_error(hayfork):
    hayfork.write("t/day=1/a.parquet", parquet({"id": [1], "day": [1]}))
    hayfork.write("t/day=unknown/a.parquet", parquet({"id": [2]}))
    assert "day=unknown" in hayfork.error("SELECT day FROM 't'")
    assert hayfork.rows("SELECT id FROM 't'") == [(1,), (2,)]


@pytest.mark.parametrize("large", [False, True])
def test_a_change_in_another_partition_shows_with_indexes_as_without(hayfork, large):
    for day in (1, 2):
        last = hayfork.write(f"t/day={day}/a.parquet", parquet({"x": [BIG, 7]}))
    if large:
        pad_to_a_large_table(last)
    hayfork.index("add", "t", "--min-max=x")
    hayfork.write("t/day=2/b.parquet", parquet({"x": [0.5], "y": ["new"]}))

    def outcomes():
        small = "SELECT typeof(x), * FROM 't' WHERE day = 1 AND x < 10"
        done = hayfork.run("sql", "SELECT x FROM 't' WHERE day = 1")
        return hayfork.rows(small), done.returncode, done.stderr.splitlines()[-1]

    indexed = outcomes()
    assert indexed[:2] == ([("DOUBLE", 7.0, None, 1)], 1)
    (hayfork.folder / "t.hayfork").rename(hayfork.folder / "away")
    assert outcomes() == indexed
