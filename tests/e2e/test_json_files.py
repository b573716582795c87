"""JSON as people save it."""

import gzip
import json

import pytest
from text_files import WAYS, call, read


@pytest.mark.parametrize("number", [-(2**63) - 1, -(2**63), 2**64 - 1, 2**64, 10**30 + 1])
def test_json_keeps_integers_around_64_bits(hayfork, number):
    hayfork.write("t.json", f'{{"a": 1e-5, "b": {number}}}')
    assert read(hayfork, "SELECT a, b::TEXT FROM 't.json'") == ([(1e-5, str(number))], "")


@pytest.mark.parametrize("way", ["path", "loaded", "in place"])
def test_a_key_with_strings_among_numbers_is_text(hayfork, way):
    values = ['"x"', "1.50", "true", "null", '"2024-01-02"']
    hayfork.write("t.json", "".join(f'{{"a": {v}, "n": {{"l": [{v}]}}}}\n' for v in values))
    rows, warnings = read(hayfork, *call(hayfork, way, "t.json", "SELECT a, n.l[1], a = 'x'"))
    texts = ["x", "1.50", "true", None, "2024-01-02"]
    assert rows == [(text, text, text and text == "x") for text in texts]
    assert '"a" has both strings and other values, so it is read as text' in warnings


def test_a_key_with_strings_among_objects_keeps_its_json(hayfork):
    values = ["x", {"k": 1, "K": [2, "y"]}, []]
    hayfork.write("t.json", json.dumps([{"p": value} for value in values]))
    rows, warnings = read(hayfork, "SELECT p FROM 't.json'")
    assert rows == [(value,) for value in values]
    assert '"p" has both strings and other values, so its type is JSON' in warnings


@pytest.mark.parametrize("way", ["path", "loaded", "in place"])
def test_keys_that_differ_in_case_get_a_suffix(hayfork, way):
    long = 10**20 + 1
    records = [{"a": {"k": 1}, "b": 1}, {"a": {"K": [{"x": 2, "X": 3}], "k_1": 4}, "B": long}]
    hayfork.write("t.json", json.dumps(records))
    query = "SELECT a.k, a.K_2[1].x, a.K_2[1].X_1, a.k_1, b, B_1::TEXT"
    rows, _ = read(hayfork, *call(hayfork, way, "t.json", query))
    assert rows == [(1, None, None, None, 1, None), (None, 2, 3, 4, None, str(long))]


def test_a_map_keeps_the_case_of_its_keys(hayfork):
    maps = [{f"k{i}": i} for i in range(30)] + [{"K1": "x"}]
    hayfork.write("t.json", json.dumps([{"m": each} for each in maps]))
    assert hayfork.rows("SELECT max(m['k1']), max(m['K1']) FROM 't.json'") == [("1", "x")]


@pytest.mark.parametrize("options", ["", ", columns = {a: 'TEXT'}"])
def test_an_error_in_json_names_the_file_and_not_its_copy(hayfork, options):
    hayfork.write("t.json", '{"a": "é"}\n{"a" 1}\n'.encode("cp1252"))
    message = hayfork.error(f"FROM read_json('t.json', encoding = 'cp1252'{options})")
    assert 'Malformed JSON in file "t.json"' in message
    assert ".copy" not in message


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
