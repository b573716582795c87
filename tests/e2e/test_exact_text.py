"""Numbers and times keep every digit on their way in from CSV and JSON."""

import json
import random
from decimal import Decimal

import pytest
from text_files import call, read

QUERY_WAYS = ["path", "loaded", "in place"]
NUMBERS = {
    "amount": (["12345678901234567.89", "1.50"], "DECIMAL(38,2)"),
    "last digit": (["100000000000000.09", "1.5"], "DECIMAL(38,2)"),
    "tokens": (["0.123456789012345678", "0E-18"], "DECIMAL(38,18)"),
    "id beside a fraction": (["9007199254740993", "1.5"], "DECIMAL(38,1)"),
    "long ids": (["100000000000000000001", "100000000000000000002"], "HUGEINT"),
    "both signs": (["18446744073709551615", "-1"], "HUGEINT"),
    "32 digits": (["12345678901234567890123456789012"] * 2, "HUGEINT"),
    "too long": (["1" * 40, "2"], "VARCHAR"),
    "too fine": (["3." + "14159" * 9, "2"], "VARCHAR"),
    "doubles": (["0.30000000000000004", "1e-300"], "DOUBLE"),
}


def numbers_file(hayfork, ending):
    rows = list(zip(*(values for values, _ in NUMBERS.values()), strict=True))
    if ending == "csv":
        lines = [",".join(row) for row in [list(NUMBERS), *rows]]
    else:
        pairs = [zip(NUMBERS, row, strict=True) for row in rows]
        lines = ["{" + ", ".join(f'"{k}": {v}' for k, v in row) + "}" for row in pairs]
    hayfork.write(f"t.{ending}", "\n".join(lines))
    return rows


@pytest.mark.parametrize("way", QUERY_WAYS)
@pytest.mark.parametrize("ending", ["csv", "json"])
def test_a_column_gets_a_type_that_keeps_its_numbers(hayfork, ending, way):
    written = numbers_file(hayfork, ending)
    query = "SELECT COLUMNS(*)::TEXT, typeof(COLUMNS(*))"
    rows, _ = read(hayfork, *call(hayfork, way, f"t.{ending}", query))
    width = len(NUMBERS)
    assert [[*map(Decimal, row[:width])] for row in rows] == [[*map(Decimal, r)] for r in written]
    assert list(rows[0][width:]) == [kind for _, kind in NUMBERS.values()]


@pytest.mark.parametrize("form", ["{!r}", "{:.17g}", "{:.18e}"])
def test_doubles_stay_doubles_however_they_were_printed(hayfork, form):
    chance = random.Random(3)
    values = [chance.uniform(-1000, 1000) for _ in range(200)]
    hayfork.write("t.csv", "a\n" + "".join(form.format(v) + "\n" for v in values))
    hayfork.write("t.json", "".join(f'{{"a": {form.format(v)}}}\n' for v in values))
    sql = "SELECT a, typeof(a) FROM 't.csv'; SELECT a, typeof(a) FROM 't.json'"
    assert read(hayfork, sql) == ([(v, "DOUBLE") for v in values] * 2, "")


def test_nested_json_numbers_are_exact(hayfork):
    long = "123456789012345678.123456"
    ids = {f"k{i}": i + 0.5 for i in range(300)} | {"big": 2**53 + 1}
    hayfork.write(
        "a.json",
        f'[{{"\\u00e9": {{"l": [[{long}], null]}}, "m": {json.dumps(ids)}, "j": ["x", {long}]}}]',
    )
    hayfork.write("b.json", '{"é": {"l": [[1.5]], "n": 0.1}}')
    sql = """SELECT é.l[1][1]::TEXT, é.n, m['big']::TEXT, j[2], filename
             FROM read_json(['a.json', 'b.json'])"""
    assert hayfork.rows(sql) == [
        (long, None, f"{2**53 + 1}.0", long, "a.json"),
        ("1.500000", 0.1, None, None, "b.json"),
    ]


def test_a_json_array_of_bare_numbers_is_exact(hayfork):
    hayfork.write("t.json", f"[{10**20 + 1}, 1]")
    assert hayfork.rows("SELECT json::TEXT FROM 't.json'") == [(str(10**20 + 1),), ("1",)]


@pytest.mark.parametrize("ending", ["json", "csv"])
@pytest.mark.parametrize(
    "load", ["COPY t FROM {}", "INSERT INTO t BY NAME FROM {}", "INSERT INTO t SELECT * FROM {}"]
)
def test_decimals_come_back_exactly(hayfork, ending, load):
    values = ["123456789012345678.123456", "12345678901234567.89", "1.1" + "0" * 19]
    row = ", ".join(f"'{value}'" for value in values)
    sql = f"""CREATE TABLE t (a DECIMAL(30,6), b DECIMAL(19,2), c DECIMAL(38,20),
                              d DECIMAL(38,20)[]);
              INSERT INTO t VALUES ({row}, ['1.1']); COPY t TO 't.{ending}'; TRUNCATE t;
              {load.format(f"'t.{ending}'")}; SELECT a::TEXT, b::TEXT, c::TEXT, d[1]::TEXT FROM t"""
    assert read(hayfork, sql) == ([(*values, values[2])], "")


TIMES = {
    "a": (["2024-01-02 03:04:05.123456789", "2024-01-02 03:04:05"], "TIMESTAMP_NS"),
    "b": (["2024-01-02 03:04:05.1234567+00", "2024-01-02 03:04:05+00"], "TIMESTAMPTZ_NS"),
    "c": (["03:04:05.123456789", "03:04:05"], "TIME_NS"),
    "d": (["9999-12-31 23:59:59.9999999", "2024-01-02 03:04:05"], "VARCHAR"),
    "e": (["2024-01-02 03:04:05.123456", "2024-01-02 03:04:05"], "TIMESTAMP"),
}


@pytest.mark.parametrize("ending", ["csv", "json"])
def test_times_keep_their_nanoseconds(hayfork, ending):
    written = list(zip(*(values for values, _ in TIMES.values()), strict=True))
    hayfork.write("t.csv", "\n".join(",".join(row) for row in [list(TIMES), *written]))
    hayfork.write("t.json", json.dumps([dict(zip(TIMES, row, strict=True)) for row in written]))
    kinds = tuple(kind for _, kind in TIMES.values())
    sql = f"SELECT COLUMNS(*)::TEXT, typeof(COLUMNS(*)) FROM 't.{ending}'"
    assert hayfork.rows(sql) == [row + kinds for row in written]


def test_json_timestamps_of_mixed_forms_are_ordered_as_times(hayfork):
    times = ["2024-01-02T03:04:05.5Z", "2024-01-02T03:04:05Z", "2024-01-02 04:00:00+02:00"]
    records = [{"t": t, "n": {"day": "2024-01-02"}, "loose": "01-02-2024"} for t in times]
    hayfork.write("t.json", json.dumps(records))
    rows, warning = read(hayfork, "SELECT t, typeof(n.day), loose FROM 't.json' ORDER BY t")
    assert rows == [
        (f"2024-01-02 {time}+00", "DATE", "01-02-2024")
        for time in ["02:00:00", "03:04:05", "03:04:05.5"]
    ]
    assert '"01-02-2024" stay text' in warning


def test_copy_refuses_a_json_date_without_a_century(hayfork):
    hayfork.write("t.json", '{"day": "01/02/03", "code": "04/05/06"}')
    sql = "CREATE TABLE t (day DATE, code TEXT); COPY t FROM 't.json' {}; FROM t"
    assert '"01/02/03" has no century' in hayfork.error(sql.format(""))
    assert hayfork.rows(sql.format("(DATEFORMAT '%d/%m/%y')")) == [("2003-02-01", "04/05/06")]
