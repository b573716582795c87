"""JSON as people save it."""

import gzip
import json

import pytest
from text_files import WAYS, call, read


@pytest.mark.parametrize("number", [-(2**63) - 1, -(2**63), 2**64 - 1, 2**64, 10**30 + 1])
def test_json_keeps_integers_around_64_bits(hayfork, number):
    hayfork.write("t.json", f'{{"a": 1e-5, "b": {number}}}')
    assert read(hayfork, "SELECT a, b::TEXT FROM 't.json'") == ([(1e-5, str(number))], "")


def test_json_warns_of_a_key_with_strings_among_numbers(hayfork):
    hayfork.write("t.json", '[{"a": "x", "p": 12}, {"a": null, "p": "007", "n": {"a": 1}}]')
    rows, warnings = read(hayfork, "SELECT p ->> '$' FROM 't.json'")
    assert rows == [("12",), ("007",)]
    assert '"p" has both strings' in warnings


def test_the_filename_of_mended_json_is_the_originals(hayfork):
    hayfork.write("t.json", '{"a": 1}'.encode("utf-8-sig"))
    assert read(hayfork, "SELECT a, filename FROM 't.json'")[0] == [(1, "t.json")]


@pytest.mark.parametrize("way", WAYS)
def test_json_as_an_array_or_as_lines(hayfork, way):
    records = [{"a": 1, "b": "é"}, {"a": 2, "b": "01-02-2024"}]
    array = json.dumps(records, indent=2, ensure_ascii=False).replace("\n", "\r\n")
    lines = "\r\n\r\n".join(json.dumps(record, ensure_ascii=False) for record in records)
    for name, content in {
        "marked.json": array.encode("utf-8-sig"),
        "lines.json": lines,
        "array.jsonl.gz": gzip.compress(array.encode(), mtime=0),
    }.items():
        hayfork.write(name, content)
        rows, _ = read(hayfork, *call(hayfork, way, name, "SELECT a, b", "a INT, b TEXT"))
        assert rows == [(1, "é"), (2, "01-02-2024")], name


@pytest.mark.parametrize("encoding", ["utf-16", "windows-1252"])
def test_json_in_another_encoding_is_refused_until_it_is_declared(hayfork, encoding):
    hayfork.write("t.json", '{"a": "é"}'.encode(encoding))
    assert "read_json(path, encoding = '" in hayfork.error("FROM 't.json'")
    sql = f"""CREATE TABLE t AS FROM read_json('t.json', encoding = '{encoding}');
              COPY t FROM 't.json' (ENCODING '{encoding}'); FROM t"""
    assert read(hayfork, sql) == ([("é",), ("é",)], "")


@pytest.mark.parametrize("form", ["{}", "[{}]"])
def test_a_json_object_may_be_longer_than_duckdb_expects(hayfork, form):
    hayfork.write("t.json", form.format(json.dumps({"a": ["}]" * (17 << 20)]})))
    assert read(hayfork, "SELECT length(a[1]) FROM 't.json'") == ([(34 << 20,)], "")


def test_copy_matches_json_keys_in_any_case(hayfork):
    records = [{"ok": True, "ID": 10**20 + 1, "S": [{"X": 1}]}, {"Id": 2, "s": [{"x": 3}]}]
    hayfork.write("t.json", json.dumps(records))
    hayfork.write("both.json", '{"ID": 4, "id": 5}')
    sql = """CREATE TABLE t (id HUGEINT, ok BOOL, s STRUCT(x INT)[]); COPY t FROM 't.json';
             COPY t FROM 'both.json'; SELECT id::TEXT, ok, s[1].x FROM t"""
    rows = [(str(10**20 + 1), True, 1), ("2", None, 3), ("5", None, None)]
    assert read(hayfork, sql) == (rows, "")
