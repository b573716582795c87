"""An option, an expression or another way to name the files never changes the reader."""

import gzip
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from text_files import read

# DuckDB's own reader types the columns by a sample, and so gives 2 and 7 for the last row.
LATE = "a,b\n" + "1,1\n" * 60_000 + "1.5,007\n"
LAST = "SELECT a, b FROM {} WHERE a <> 1"


def test_a_late_value_is_read_alike_however_the_csv_is_named(hayfork):
    hayfork.write("d/t.csv", LATE)
    hayfork.write("d/_SUCCESS", "")
    hayfork.write("d/README.txt", "Exported nightly.\n")
    tables = [
        "'d/t.csv'",
        "read_csv('d/')",
        "read_csv_auto('d')",
        "read_csv('d/t.csv', auto_detect = true)",
        "read_csv('d/t.csv', sample_size = 100, compression = 'auto', parallel := false)",
        "read_csv('d/t.csv', ignore_errors = true, strict_mode => false)",
        "read_csv('d/' || 't.csv', header = 1 < 2)",
        "read_csv([x || '.csv' FOR x IN ['d/t']])",
        "read_csv((SELECT list(file) FROM glob('d/*.csv')))",
        "t: read_csv('d/t.csv')",
        "range(1), LATERAL read_csv('d/t.csv')",
        "read_csv('d/t.csv') WITH ORDINALITY AS t(a, b, n)",
        "v",
        "read_csv('/dev/stdin')",
    ]
    sql = ["CREATE VIEW v AS FROM read_csv(lower('D/T.CSV'), sample_size = 5 * 2)"]
    sql += [LAST.format(table) for table in tables]
    assert read(hayfork, ";".join(sql), input=LATE) == ([(1.5, "007")] * len(tables), "")


def test_a_late_value_is_read_alike_however_the_json_is_named(hayfork):
    text = '{"a": 1}\n' * 30_000 + '{"a": 1.5, "b": "007"}\n'
    hayfork.write("d/t.json", text)
    hayfork.write("t.log.gz", gzip.compress(text.encode(), mtime=0))
    tables = [
        "read_json('d/')",
        "read_ndjson('d/t.json')",
        "read_ndjson_auto('d/t.json', sample_size = 10)",
        "read_json_auto('d/t.json', format = 'newline_delimited', records = true)",
        "read_json('t.log.gz', compression = gzip, maximum_depth = 3, auto_detect = true)",
        "read_json('/dev/stdin')",
    ]
    sql = ";".join(LAST.format(table) for table in tables)
    assert read(hayfork, sql, input=text) == ([(1.5, "007")] * len(tables), "")


def test_a_folder_that_hive_wrote_has_no_endings(hayfork):
    hayfork.write("d/k=1/000000_0", "1,x\n")
    hayfork.write("d/k=2/000000_0", "2,y\n")
    hayfork.write("d/k=2/.000000_0.crc", "sum")
    sql = "FROM read_csv('d', names = ['n', 's'], hive_types = {k: 'VARCHAR'})"
    assert read(hayfork, sql) == ([(1, "x", "1"), (2, "y", "2")], "")


CSV_OPTIONS = [
    ("a;b\n1,5;007\n", "columns = {x: 'DECIMAL(4,2)', y: INT}", [{"x": 1.5, "y": 7}]),
    ("ann,rome\n", "columns = {x: 'TEXT', y: 'TEXT'}", [{"x": "ann", "y": "rome"}]),
    ("a,b\n1,2\n", "columns = {b: 'INT', a: 'INT'}", [{"b": 2, "a": 1}]),
    ("", "columns = {x: 'INT'}", []),
    ("a;b\n", "auto_detect = false, columns = {x: 'TEXT'}", [{"x": "a;b"}]),
    ("a;b\n1;1,5\n", "types = {A: 'TEXT'}", [{"a": "1", "b": 1.5}]),
    ("a,b\n007,007\n", "dtypes = ['INT']", [{"a": 7, "b": "007"}]),
    ("a,b\n1,007\n", "names = ['x']", [{"x": 1, "b": "007"}]),
    ("1,2\n", "names = ['x', 'y'], types = {y: 'TEXT'}", [{"x": 1, "y": "2"}]),
    ("a,b\nNA,-\n1,2\n", "nullstr = ['NA', '-']", [{"a": None, "b": None}, {"a": 1, "b": 2}]),
    ("a,b\n1\n2,3\n", "null_padding = true", [{"a": 1, "b": None}, {"a": 2, "b": 3}]),
    ('a,b\n1,2,3\n"4"x,5\n6,7\n', "ignore_errors = true, quote = '\"'", [{"a": 6, "b": 7}]),
    ("a\n1\nx\n", "ignore_errors = true, types = ['INT']", [{"a": 1}]),
    ('%x,y\na,b\n%1,2\n"%",4 % z\n', "comment = '%'", [{"a": "%", "b": 4}]),
    ("a::b\n1:2::3\n", "delim = '::'", [{"a": "1:2", "b": 3}]),
    ("a§b\n©§3\n", "sep = '§'", [{"a": "©", "b": 3}]),
    ("a\tb\n1\t2\n", "sep = chr(9)", [{"a": 1, "b": 2}]),
    ('a\n"1,234"\n', "thousands = ','", [{"a": 1234}]),
    ('a,b\n"",x\n', "allow_quoted_nulls = false", [{"a": "", "b": "x"}]),
    ("a,b\n20240325,7\n", "dateformat = '%Y%m%d'", [{"a": "2024-03-25", "b": 7}]),
    ("a\n25/Mar/2024:14:30:00.25 +0100\n", "timestampformat = '%d/%b/%Y:%H:%M:%S.%f %z'",
     [{"a": "2024-03-25 13:30:00.25+00"}]),
    ("filename\rx\r", "filename = 'source'", [{"filename": "x", "source": "t.csv"}]),
]  # fmt: skip


@pytest.mark.parametrize(
    ("content", "options", "rows"), CSV_OPTIONS, ids=[case[1] for case in CSV_OPTIONS]
)
def test_an_option_of_read_csv_is_honoured(hayfork, content, options, rows):
    hayfork.write("t.csv", content)
    result = json.loads(hayfork.sql("--format=json", f"FROM read_csv('t.csv', {options})"))
    assert [list(row.items()) for row in result] == [list(row.items()) for row in rows]


def test_options_of_read_json_are_honoured(hayfork):
    hayfork.write("t.json", '{"D": 1.1, "t": "25.03.2024"}\n{"D": 2, "t\n{"D": 3.25}\n')
    sql = """SELECT d::TEXT, t FROM read_json('t.json', format = 'newline_delimited',
               ignore_errors = true, columns = {d: 'DECIMAL(30,20)', t: 'DATE'},
               dateformat = '%d.%m.%Y') WHERE d IS NOT NULL"""
    assert hayfork.rows(sql) == [("1.1" + "0" * 19, "2024-03-25"), ("3.25" + "0" * 18, None)]


def test_options_of_copy_keep_the_rules(hayfork):
    hayfork.write("t.csv", "a;b\n1.234,5;25.03.2024\nx\n")
    sql = """CREATE TABLE t (a DOUBLE, b DATE);
             COPY t FROM ('t' || '.csv') (AUTO_DETECT, SAMPLE_SIZE 1, IGNORE_ERRORS, SEP chr(59));
             FROM t"""
    assert hayfork.rows(sql) == [(1234.5, "2024-03-25")]


def test_an_option_of_read_parquet_keeps_the_union_of_types(hayfork):
    for name, value in {"d/k=1/a.parquet": 1, "d/k=2/b.parquet": 1.5}.items():
        table = pa.table({"n": [value], "s": [["é".encode()]]})
        pq.write_table(table, hayfork.write(name, b""))
    calls = [
        "read_parquet('d/*/*.parquet', file_row_number = true)",
        "parquet_scan('d/*/*' || '.parquet', union_by_name = NOT true)",
        "read_parquet('d/*/*.parquet', binary_as_string = true)",
        "read_parquet('d/*/*.parquet', hive_types = {'k': 'TEXT'}, filename = 'f')",
        "v",
    ]
    sql = ["CREATE VIEW v AS FROM read_parquet(concat('d', '/*/*.parquet'), can_have_nan = true)"]
    sql += [f"SELECT sum(n) FROM {call}" for call in calls]
    sql += [f"SELECT max(file_row_number) FROM {calls[0]}", f"SELECT max(s[1]) FROM {calls[2]}"]
    sql += [f"SELECT k, f[-9:] FROM {calls[3]} WHERE n = 1"]
    expected = [(2.5,)] * len(calls) + [(0,), ("é",), ("1", "a.parquet")]
    assert hayfork.rows(";".join(sql)) == expected


@pytest.mark.parametrize(
    ("sql", "words"),
    [
        ("FROM read_parquet('t.parquet', schema = 1)", ['"schema"', "system.main.read_parquet"]),
        ("FROM read_csv('t.csv', store_rejects = true)", ['"store_rejects"', "not supported"]),
        ("FROM read_csv('t.csv', delim = '')", ['"delim"', "one ASCII character"]),
        ("FROM read_csv('t.csv', types = {c: 'INT'})", ['"c"', "do not have"]),
        ("FROM read_csv('t.csv', dateformat = '%Y %Z')", ["%Z", "strptime"]),
        ("FROM read_csv('t.csv', true)", ["name = value"]),
        ("FROM read_csv(NULL)", ["NULL"]),
        ("FROM read_csv('absent/')", ['no file matches "absent/"']),
        ("FROM read_json('t.json', colour = 1)", ["colour"]),
        ("CREATE TABLE t (a INT); COPY t FROM 't.csv' (REJECTS_LIMIT 1)", ["rejects_limit"]),
    ],
)
def test_an_option_that_is_not_honoured_is_refused(hayfork, sql, words):
    hayfork.write("t.csv", "a\n1\n")
    hayfork.write("t.json", '{"a": 1}')
    pq.write_table(pa.table({"a": [1]}), hayfork.folder / "t.parquet")
    message = hayfork.error(sql)
    assert all(word in message for word in words), message


def test_duckdbs_own_reader_is_called_by_its_full_name_and_streams_a_pipe(hayfork):
    hayfork.env["TMPDIR"] = str(hayfork.folder / "missing")
    sql = "SELECT my_name FROM system.main.read_csv('/dev/stdin', normalize_names = true)"
    assert read(hayfork, sql, input="My Name\n1\n") == ([(1,)], "")
