"""CSV, YAML and scripts as people save them, through every way in."""

import csv
import gzip
import io
import json
import os
import random
import signal
import tempfile
import time
from pathlib import Path

import pytest
from text_files import SELECT, WAYS, call, read

TABLE = [
    ["id", "zip", "name", "amount", "day", "seen"],
    ["1", "01234", "José €", "1234.5", "2024-03-25", "2024-03-25 14:30:00"],
    ["2", "98765", 'Smith, "Ann"', "-3.75", "2024-01-02", "2024-01-02 00:05:09"],
    ["3", "00501", "O'Neil; Jr", "", "2024-11-13", ""],
]
ROWS = [
    (1, "01234", "José €", 1234.5, "2024-03-25", "2024-03-25 14:30:00"),
    (2, "98765", 'Smith, "Ann"', -3.75, "2024-01-02", "2024-01-02 00:05:09"),
    (3, "00501", "O'Neil; Jr", None, "2024-11-13", None),
]


def saved(delimiter=",", **columns):
    """TABLE, with the values of some columns spelled otherwise."""
    rows = [list(row) for row in TABLE]
    for name, values in columns.items():
        for row, value in zip(rows[1:], values, strict=True):
            row[TABLE[0].index(name)] = value
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(rows)
    return text.getvalue()


CLEAN = saved()
HEADER, BODY = CLEAN.split("\n", 1)
FORMS = {
    "clean": CLEAN,
    "mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed ends": CLEAN.replace("\n", "\r\n", 2).rstrip(),
    "tabs": saved("\t").replace("\n", "\r\n"),
    "gzip under a plain name": gzip.compress(CLEAN.encode(), mtime=0),
    "German": saved(
        ";",
        amount=["1.234,5", "-3,75", ""],
        day=["25.03.2024", "02.01.2024", "13.11.2024"],
        seen=["25.03.2024 14:30", "02.01.2024 00:05:09", ""],
    ),
    "French": saved(";", amount=["1\u202f234,5", "\u22123,75", " "]),
    "American": saved(
        amount=["1,234.50", "-3.75", ""],
        day=["3/25/2024", "1/2/2024", "11/13/2024"],
        seen=["3/25/2024 2:30 PM", "1/2/2024 12:05:09 AM", ""],
    ),
    "names of months": saved(day=["25 Mar 2024", "January 2, 2024", "13-NOV-2024"]),
    "year first": saved("|", day=["2024/03/25", "2024/1/2", "2024.11.13"]),
    "sep line": "sep=;\n" + saved(";"),
    "title": '"Q1" orders, all\n\n' + CLEAN,
    "padded title": "Orders,,,,,\n,,,,,\n" + CLEAN,
    "details": "Exported:,2024-05-01\nBy:,Ann\n" + CLEAN,
    "comments": "# from the shop\n" + CLEAN + "# the end\n",
    "blank lines": "\n" + CLEAN.replace("\n2", "\n\n  \n2") + "\n",
    "empty rows": (CLEAN.replace("\n2", "\n,,,,,\n2") + ",,,,,\n").replace("\n", "\r\n"),
    "header": " ID ,Zip\u00a0,NAME, Amount,day ,SEEN\n" + BODY,
    "spaces after commas": HEADER.replace(",", ", ") + "\n" + BODY.replace(",0", ", 0"),
    "last delimiter": CLEAN.replace("\n", ",\n"),
    "last delimiter in rows": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "backslashes": CLEAN.replace('""Ann""', '\\"Ann\\"'),
}


@pytest.mark.parametrize("way", WAYS)
def test_each_form_gives_the_rows_of_the_clean_file(hayfork, way):
    statements, datasets = [], []
    for i, content in enumerate(FORMS.values()):
        name = hayfork.write(f"it's [{i}] 表/a b.CSV", content).relative_to(hayfork.folder)
        if way in ("path", "copy"):
            statements += [*call(hayfork, way, str(name)), "DROP TABLE IF EXISTS t"]
        else:
            loaded = {"enabled": way == "loaded"}
            datasets.append({"name": f"t{i}", "from": f"file:{name}", "acceleration": loaded})
            statements.append(f"{SELECT} FROM t{i}")
    hayfork.write("p.yaml", json.dumps({"datasets": datasets}, ensure_ascii=False))
    rows, warnings = read(hayfork, "--pod=p.yaml", ";\n".join(statements))
    found = {form: rows[3 * i : 3 * i + 3] for i, form in enumerate(FORMS)}
    assert found == dict.fromkeys(FORMS, ROWS)
    warned = {form for i, form in enumerate(FORMS) if f"[{i}]" in warnings}
    assert warned == {"title", "padded title", "details", "comments", "empty rows"}


DOUBTS = {
    "dateformat": ("a\n01/02/2024\n", "DATE", "%m/%d/%Y", "2024-01-02"),
    "decimal_separator": ('a\n"1,234"\n', "DOUBLE", ",", 1.234),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("option", DOUBTS)
def test_a_value_in_doubt_is_not_guessed_and_an_option_decides_it(hayfork, way, option):
    content, kind, setting, value = DOUBTS[option]
    hayfork.write("t.csv", content)
    args = call(hayfork, way, "t.csv", "SELECT a", f"a {kind}")
    if way == "copy":
        message = hayfork.error(*args)
    else:
        rows, message = read(hayfork, *args)
        assert rows == [(content[2:].strip('"\n'),)]
    assert option in message.lower()
    assert "line 2" in message
    args = call(hayfork, way, "t.csv", "SELECT a", f"a {kind}", **{option: setting})
    assert read(hayfork, *args) == ([(value,)], "")


@pytest.mark.parametrize("way", WAYS)
def test_options_override_what_is_found(hayfork, way):
    hayfork.write("t.csv", "x:y\na:b\nЖ:NA\n".encode("cp1251"))
    options = {"encoding": "windows-1251", "skip": 1, "delimiter": ":", "nullstr": "NA"}
    args = call(hayfork, way, "t.csv", "SELECT a, b", "a TEXT, b INT", **options)
    assert read(hayfork, *args) == ([("Ж", None)], "")


ENCODED = {
    "windows-1251": "Жук",
    "shift_jis": "東京",
    "windows-1252": "José €",
    "utf-16": "é😀",
    "utf-16be": "plain",
    "utf-16le": "plain",
    "utf-32": "é😀",
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("encoding", ENCODED)
def test_another_encoding_is_refused_until_it_is_declared(hayfork, way, encoding):
    word = ENCODED[encoding]
    hayfork.write("t.csv", f"a,b\r\n{word},1\r\n".encode(encoding))
    args = (hayfork, way, "t.csv", "SELECT a, b", "a TEXT, b INT")
    message = hayfork.error(*call(*args))
    example = {"path": "read_csv(path, encoding = '", "copy": "(ENCODING '"}
    assert "t.csv" in message
    assert "is not valid UTF-8" in message
    assert example.get(way, "csv_encoding: ") in message
    assert read(hayfork, *call(*args, encoding=encoding)) == ([(word, 1)], "")


def test_values_that_only_look_typed_stay_text(hayfork):
    columns = {
        "phone": ["+4917012", "+3312"],
        "address": ["192.168.100.200", "10.100.100.100"],
        "list": ["1,2", "3,4"],
        "triples": ["101,102", "103,104,105"],
        "version": ["2024.1.2", "2024.1.3"],
        "short": ["01/02/03", "31/12/23"],
        "both_orders": ["25/03/2024", "03/25/2024"],
        "no_day": ["2024-02-30", "2024-02-01"],
        "huge": ["1e999", "1"],
        "long": ["1" * 39, "1"],
    }
    rows = list(zip(*columns.values(), strict=True))
    text = io.StringIO()
    csv.writer(text).writerows([[*columns, "price"], *([*row, "1.5"] for row in rows)])
    hayfork.write("t.csv", text.getvalue())
    assert read(hayfork, "SELECT * EXCLUDE price FROM 't.csv'")[0] == rows


def test_times_as_databases_export_them(hayfork):
    first = "2024-01-02 03:04:05 Europe/Berlin,2024-01-02 24:00:00,infinity,infinity"
    hayfork.write("t.csv", f"a,b,c,d\n{first}\n,,2024-01-02,2\n")
    sql = "SELECT a, b, typeof(c), isinf(c), typeof(d) FROM 't.csv' LIMIT 1"
    row = ("2024-01-02 02:04:05+00", "2024-01-03 00:00:00", "DATE", True, "DOUBLE")
    assert read(hayfork, sql) == ([row], "")


def test_a_late_value_loses_no_row(hayfork):
    early = "1,1,1,01/02/2024\n" * 50_000
    hayfork.write("t.csv", "a,b,c,d\n" + early + "1.5,n/a,007,12/31/2024\n")
    hayfork.write("t.jsonl", '{"a": 1}\n' * 50_000 + '{"a": 1.5, "b": "x"}')
    sql = """SELECT count(*), max(a), max(b), min(c), min(d) FROM 't.csv';
             SELECT count(*), max(a), max(b) FROM 't.jsonl'"""
    rows, warnings = read(hayfork, sql)
    assert rows == [(50_001, 1.5, "n/a", "007", "2024-01-02"), (50_001, 1.5, "x")]
    assert '"n/a" on line 50002' in warnings


@pytest.mark.parametrize(
    "keys",
    [
        ["007", "010"],
        ["user7", "user12"],
        ["ann@x.org", "bob@y.org"],
        ["deadbeef00", "00c0ffee11"],
        ["550e8400-e29b-41d4-a716-446655440000"],
    ],
    ids=str,
)
def test_a_list_of_keys_loses_none_with_or_without_a_header(hayfork, keys):
    hayfork.write("bare.txt", "\r\n".join([*keys, "", ""]).encode("utf-8-sig"))
    hayfork.write("marked.csv", "\ufeff" + "\n".join(keys))
    hayfork.write("headed.csv", "\n".join(["Key ", *keys]))
    sql = f"CREATE TABLE t (PRIMARY KEY (k)) AS SELECT unnest({[*keys, 'other']}) k;"
    for name in ["bare.txt", "marked.csv", "headed.csv"]:
        sql += f"SELECT count(*) FROM t WHERE k IN (FROM '{name}');"
    assert read(hayfork, sql)[0] == [(len(keys),)] * 3


def test_files_of_different_forms_make_one_table(hayfork):
    hayfork.write("d/y=1/_a.csv", "id,day\n1,01/02/2024\n")
    hayfork.write("d/y=2/b.csv", "DAY;Id;note\n13/02/2024;2;é\n".encode("utf-8-sig"))
    hayfork.write("d/y=3/c.csv", "id|note\n3|x\n")
    for i in range(40):
        hayfork.write(f"many/{i:02}.csv", f"a,b\n{i},x\n" if i % 2 else f"b;a\nx;{i}\n")
    sql = """SELECT id, day, note, y, filename FROM 'd/*/*.csv';
             SELECT b.* FROM 'd/y=2/b.csv' WHERE filename = 'd/y=2/b.csv';
             SELECT b.id FROM "d/y=2/b.csv"; SELECT a FROM 'many/*.csv'"""
    assert read(hayfork, sql)[0] == [
        (1, "2024-02-01", None, 1, "d/y=1/_a.csv"),
        (2, "2024-02-13", "é", 2, "d/y=2/b.csv"),
        (3, None, "x", 3, "d/y=3/c.csv"),
        ("2024-02-13", 2, "é", 2),
        (2,),
        *zip(range(40)),
    ]


def test_a_file_read_in_place_and_its_clean_copy_agree(hayfork):
    """DuckDB's parser reads the first, and ours the second."""
    chance = random.Random(11)
    pieces = ["x", "é", " ", ",", ";", '"', "'", "\\", "\n", "\r\n", "\t", "#", "😀"]
    sql, expected = [], []
    for i in range(40):
        rows = [
            [f"k{n}", *("x" + "".join(chance.choices(pieces, k=4)) for _ in range(2))]
            for n in range(8000 if i == 0 else chance.randrange(1, 9))
        ]
        text = io.StringIO()
        writer = csv.writer(
            text,
            delimiter=chance.choice(",;\t|"),
            lineterminator=chance.choice(["\n", "\r\n"]),
            quoting=chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        )
        writer.writerows([["a", "b", "c"], *rows])
        for encoding in ["utf-8", "utf-8-sig", "utf-16"]:
            hayfork.write(f"{i}{encoding}.csv", text.getvalue().encode(encoding))
            named = encoding.removesuffix("-sig")
            sql.append(f"SELECT a, b, c FROM read_csv('{i}{encoding}.csv', encoding = '{named}')")
            expected += map(tuple, rows)
    assert read(hayfork, ";".join(sql))[0] == expected


def test_rows_of_nulls_come_back_through_copy(hayfork):
    sql = """CREATE TABLE t AS FROM (VALUES (NULL, NULL), (1, ''), (NULL, NULL)) v(a, b);
             COPY t TO 'two.csv'; COPY t (b) TO 'one.csv' (HEADER false); TRUNCATE t;
             COPY t FROM 'two.csv'; COPY t (b) FROM 'one.csv' (HEADER false); FROM t;
             FROM read_csv('two.csv', nullstr = '')"""
    nulls = (None, None)
    copied = [nulls, (1, ""), nulls, nulls, (None, ""), nulls]
    assert read(hayfork, sql)[0] == [*copied, nulls, (1, ""), nulls]


@pytest.mark.parametrize(
    ("way", "content", "rows"),
    [
        ("loaded", "tags\na|b|c\nd|e|g\n", [("a|b|c",), ("d|e|g",)]),
        ("loaded", "a|b,c\nd|e,g\n", [("d|e", "g")]),
        ("loaded", '"a","b"\n"",""\n"1","x"\n', [(None, ""), (1, "x")]),
        ("path", '"a","b"\n"",""\n"1","x"\n', [(None, ""), (1, "x")]),
        ("path", ",a\nx,y\nq,1\nr,2\n", [("x", "y"), ("q", "1"), ("r", "2")]),
        ("path", "a,b\n'x,y',1\n'z',2\n", [("x,y", 1), ("z", 2)]),
        ("path", "a,b\n'tis,1\nus',2\n'z',3\n", [("'tis", 1), ("us'", 2), ("'z'", 3)]),
    ],
)
def test_a_regular_file_is_not_taken_for_an_odd_one(hayfork, way, content, rows):
    hayfork.write("t.csv", content)
    assert read(hayfork, *call(hayfork, way, "t.csv", "SELECT *"))[0] == rows


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_copy_goes_by_the_files_names_where_it_has_them(hayfork, name):
    sql = f"""COPY (SELECT 'x' AS B, 'y' AS a) TO '{name}'; CREATE TABLE t ({{}});
              COPY t FROM '{name}'; FROM t"""
    assert read(hayfork, sql.format("a TEXT, b TEXT")) == ([("y", "x")], "")
    assert read(hayfork, sql.format("b TEXT, c TEXT")) == ([("x", "y")], "")
    assert 'would put its "B" into "c"' in hayfork.error(sql.format("c TEXT, b TEXT"))


def test_copy_does_not_guess_whether_a_row_of_text_is_a_header(hayfork):
    hayfork.write("t.csv", "ann,rome\nbob,oslo\n")
    sql = "CREATE TABLE t (name TEXT, city TEXT); COPY t FROM 't.csv' {}; SELECT count(*) FROM t"
    assert "may be a header or a row; set COPY's option HEADER" in hayfork.error(sql.format(""))
    assert hayfork.rows(sql.format("(HEADER false)")) == [(2,)]


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("1,NA\n2,5\n3,6\n", [(1, "NA"), (2, "5"), (3, "6")]),
        ("land,2023,2024\nx,5,6\n", [("x", 5, 6)]),
        ("land,2024-01-01,2024-02-01\nx,5,6\n", [("x", 5, 6)]),
        (",0,1\n0,5,6\n", [(0, 5, 6)]),
        ("x,1990,2020\ny,1985,2001\n", [("x", 1990, 2020), ("y", 1985, 2001)]),
    ],
)
def test_the_first_row_is_told_from_a_header(hayfork, content, rows):
    hayfork.write("t.csv", content)
    assert hayfork.rows("FROM 't.csv'") == rows


@pytest.mark.parametrize(
    ("content", "keys"),
    [
        ("ann\nbob\n\n", ["ann", "bob"]),
        ("ann\n", ["ann"]),
        ("root\n10\n11\n12\nbob\n", ["root", "10", "11", "12", "bob"]),
        ("id\n10\n11\n", [10, 11]),
    ],
)
def test_a_txt_list_of_text_has_no_header(hayfork, content, keys):
    hayfork.write("users.txt", content)
    sql = f"""CREATE TABLE t AS SELECT unnest({keys}) AS name;
              SELECT name FROM t WHERE name IN (FROM 'users.txt') ORDER BY name;
              FROM read_csv('users.txt'); TRUNCATE t; COPY t FROM 'users.txt'; FROM t"""
    assert hayfork.rows(sql) == [(key,) for key in [*sorted(keys), *keys, *keys]]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("content", ["a,b\n1,2\n,\n3,4\n,\n", "a\n1\n\n3\n\n"])
def test_rows_of_nulls_as_databases_write_them_are_kept(hayfork, way, content):
    hayfork.write("t.csv", content)
    columns = "a INT, b INT" if "," in content else "a INT"
    rows, _ = read(hayfork, *call(hayfork, way, "t.csv", "SELECT a", columns))
    assert rows == [(1,), (None,), (3,), (None,)]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("a,b\n1,2\n(1 row)\n", ["line 3", "found 1", "delimiter"]),
        ("a\né\n".encode() + b"\xe9\n", ["line 3", "UTF-8", "encoding"]),
        ("a\né".encode()[:-1], ["line 2", "UTF-8"]),
        (b"PK\x03\x04....", ["workbook"]),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(hayfork, content, words):
    hayfork.write("t.csv", content)
    message = hayfork.error("FROM 't.csv'")
    assert all(word in message for word in ["t.csv", *words]), message


def test_a_row_that_starts_with_a_hash_is_not_lost_in_silence(hayfork):
    hayfork.write("t.csv", "id,n\na,1\n#b\nc,3\n")
    rows, warnings = read(hayfork, "FROM 't.csv'")
    assert rows == [("a", 1), ("c", 3)]
    assert "start with # (1, from line 3)" in warnings
    hayfork.write("t.csv", "id,n\n#1001,1\n#1002,2\n#1003\n")
    assert "line 4: expected 2 values" in hayfork.error("FROM 't.csv'")


@pytest.mark.parametrize("way", WAYS)
def test_a_hashed_line_that_may_be_a_row_needs_the_option_comment(hayfork, way):
    args = (hayfork, way, "t.csv", "SELECT a, b", "a INT, b INT")
    for line in ["#1,2,3", "#ff0000,2,3", "#1003"]:
        hayfork.write("t.csv", f"a,b\n{line}\n1,2\n")
        message = hayfork.error(*call(*args))
        assert "line 2: expected 2 values" in message
        assert "if it is a comment, set " in message
    assert read(hayfork, *call(*args, comment="#")) == ([(1, 2)], "")
    hayfork.write("t.csv", "a,b\n1,2\n# one, two, three\n#to do: x, y, z\n#\n")
    assert read(hayfork, *call(*args))[0] == [(1, 2)]


def test_a_query_tells_the_empty_string_from_null(hayfork):
    sql = """COPY (FROM (VALUES (NULL), (''), ('x')) v(a)) TO 'n.csv'; FROM 'n.csv';
             SELECT count(a) FROM read_csv('n.csv', allow_quoted_nulls = true)"""
    assert hayfork.rows(sql) == [(None,), ("",), ("x",), (1,)]


@pytest.mark.parametrize(
    ("written", "declared"),
    [
        ("utf-16-be", "utf-16"),
        ("utf-16-le", "utf-16be"),
        ("utf-8", "utf-16"),
        ("utf-16", "utf-16be"),
        ("utf-16", "windows-1252"),
        ("utf-8-sig", "windows-1252"),
    ],
)
def test_a_wrong_encoding_is_refused_where_the_bytes_show_it(hayfork, written, declared):
    for kind, text in {"csv": "a,b\n1,2\n", "json": '{"a": 1}'}.items():
        hayfork.write(f"t.{kind}", text.encode(written))
        message = hayfork.error(f"FROM read_{kind}('t.{kind}', encoding = '{declared}')")
        assert f'"t.{kind}"' in message
        assert f"is not valid {declared}; name the file's encoding" in message


def test_only_true_and_false_make_a_column_of_booleans(hayfork):
    hayfork.write("t.csv", "id,sex,country,ok\n1,F,NO,TRUE\n2,F,NO,false\n")
    assert read(hayfork, "FROM 't.csv'")[0] == [(1, "F", "NO", True), (2, "F", "NO", False)]


def test_a_list_of_keys_that_is_missing(hayfork):
    assert 'no file matches "ids.txt"' in hayfork.error("SELECT 1 WHERE 1 IN (FROM 'ids.txt')")


def test_pods_env_files_and_scripts_from_windows_editors(hayfork):
    files = {
        ".env": 'FIRST=é\nSECOND="a\nb"\n',
        "view.sql": "SELECT '${env:x}' <> 'é' AS same\n",
        "spicepod.yaml": """views:
  - name: v
    sql: |
      SELECT '${env:FIRST}é', '${env:SECOND}'
  - {name: w, sql_ref: view.sql}
""",
        "script.sql": "-- café\nFROM v;\nFROM w;\nSELECT 'é€';\n",
    }
    for name, text in files.items():
        hayfork.write(name, text.replace("\n", "\r\n").encode("utf-8-sig"))
    expected = [("éé", "a\nb"), (True,), ("é€",)]
    assert read(hayfork, "--pod=.", "--file=script.sql") == (expected, "")
    with (hayfork.folder / "script.sql").open("rb") as script:
        assert read(hayfork, "--pod=.", stdin=script)[0] == expected
    for name, text in files.items():
        for encoding in ["utf-16", "cp1252"]:
            hayfork.write(name, text.encode(encoding))
            message = hayfork.error("--pod=.", "--file=script.sql")
            assert name in message
            assert "is not valid UTF-8; save it as UTF-8" in message
        hayfork.write(name, text)


@pytest.fixture
def scratch():
    """A folder whose path leaves room for the name of the server's socket."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        yield Path(folder)


def test_a_served_file_follows_its_changes_and_leaves_no_copy(hayfork, scratch):
    hayfork.env["TMPDIR"] = str(scratch)
    os.utime(hayfork.write("t.csv", "title\n\na;b\n1;x\n"), (0, 0))
    server = hayfork.serve(datasets=[{"name": "t", "from": "file:t.csv"}])
    assert server.sql("SELECT a FROM t").text == '[{"a":1}]'
    (copy,) = scratch.rglob("*.copy")
    assert server.sql(f"FROM read_csv('{copy}')").status == 403
    hayfork.write("t.csv", "a;b\n1,5;x\n")
    assert server.sql("SELECT a FROM t").text == '[{"a":1.5}]'
    assert not copy.exists()
    assert hayfork.servers.pop().stop() == 0
    assert not list(scratch.iterdir())


def test_a_dataset_is_copied_once_though_it_is_larger_than_the_cache(hayfork):
    hayfork.env["TMPDIR"] = str(hayfork.folder)
    os.utime(hayfork.write("t.csv", "a;b\n" + f"1,5;{'x' * 1000}\n" * 2000), (0, 0))
    session = hayfork.session(hayfork.pod("t.csv", enabled=False))
    session.ask("SET cache_size = '1MiB'")
    copies = []
    for _ in range(2):
        assert session.rows("SELECT sum(a) FROM t") == [(3000,)]
        copies += hayfork.folder.rglob("*.copy")
    assert copies == copies[:1] * 2
    assert copies


def test_a_client_reaches_no_text_file_but_through_its_dataset(hayfork):
    for name in ["t.csv", "private.csv", "private.txt", "private.csv.gz"]:
        content = b"a\r1\r" if name == "t.csv" else b"hidden\rhidden,hidden\r"
        hayfork.write(name, gzip.compress(content, mtime=0) if name.endswith("gz") else content)
    hayfork.write("private.json", '{"hidden": 1}')
    datasets = [{"name": "t", "from": "file:t.csv"}]
    server = hayfork.serve(datasets=datasets, runtime={"auth": {"api-key": {"keys": ["k:rw"]}}})
    server.key = "k"
    assert server.sql("CREATE TABLE own (a TEXT)").status == 200
    tables = ["'private.csv'", '"private.txt"', "private.csv", "private.json", "private.csv.gz"]
    tables += ["'*.csv'", "read_csv('private.csv')", "read_json_auto(['private.json'])", "'t.csv'"]
    uses = ["FROM {}", "DESCRIBE {}", "SELECT filename FROM t, {}", "INSERT INTO own FROM {}"]
    uses += ["FROM t WHERE a IN (FROM {})", "CREATE VIEW v AS FROM {}"]
    attempts = [use.format(table) for use in uses for table in tables]
    for sql in [*attempts, "COPY own FROM 'private.csv'"]:
        reply = server.sql(sql)
        assert reply.status in (400, 403), sql
        assert "hidden" not in reply.text, sql
    assert server.sql("FROM t").text == '[{"a":1}]'


def test_an_interrupt_removes_the_clean_copy(hayfork):
    hayfork.env["TMPDIR"] = str(hayfork.folder)
    hayfork.write("t.csv", "a\r1\r")
    process = hayfork.start("sql", "SELECT max(a + i) FROM 't.csv', range(1e15::BIGINT) r(i)")
    while not list(hayfork.folder.glob("*/*.copy")):
        assert process.poll() is None
        time.sleep(0.01)
    process.send_signal(signal.SIGINT)
    process.wait(hayfork.timeout)
    assert os.listdir(hayfork.folder) == ["t.csv"]
