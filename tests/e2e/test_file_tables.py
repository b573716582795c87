"""Which files make a table, and how SQL names them."""

import json
import os

import pytest
from parquet_data import by_trace, event_file, parquet, write_events


def write_ids(hayfork, *names):
    """Each file has one row, whose id is the file's place in `names`."""
    for i, name in enumerate(names):
        hayfork.write(name, parquet({"id": [i]}))


@pytest.fixture
def tree(hayfork):
    write_ids(hayfork, "d/a.parquet", "d/b.parquet", "d/sub/c.parquet", "d/sub/0_0", "e/it's.pq")
    return hayfork.session()


def test_files_folders_globs_and_lists_are_tables(hayfork, tree):
    for table, ids in {
        "'d/a.parquet'": [0],
        "'d/'": [0, 1, 2, 3],
        "'d'": [0, 1, 2, 3],
        '"d/sub"': [2, 3],
        f"'{hayfork.folder}/d/sub/'": [2, 3],
        "'~/d/sub/../a.parquet'": [0],
        "'e/it''s.pq'": [4],
        "'d/*.parquet'": [0, 1],
        "'d/**/*.parquet'": [0, 1, 2],
        "'d/**'": [0, 1, 2, 3],
        "'?/[b-z]*'": [1, 4],
        "['e', 'd/b.parquet']": [4, 1],
        "['d/a.parquet', 'd/*.parquet', 'e/', 'd/sub/0_0']": [0, 1, 4, 3],
        "read_parquet('d/sub')": [2, 3],
        "read_parquet(['d/b.parquet', 'e/*'], union_by_name = true)": [1, 4],
        "parquet_scan('d/a.parquet') AS p": [0],
    }.items():
        answer = tree.ask(f"SELECT id FROM {table}")
        assert sorted(answer.rows) == sorted((i,) for i in ids), table
        assert [scan["rows"] for scan in answer.scans] == [len(ids)], table
    assert tree.rows("FROM ['e', 'd/b.parquet']") == [(4,), (1,)]


def test_a_table_of_files_stands_wherever_a_table_can(tree):
    tree.ask("CREATE VIEW v AS FROM ['d/a.parquet', 'e']")
    tree.ask("CREATE TABLE t AS FROM read_parquet('d/sub')")
    tree.ask("INSERT INTO t FROM ['e']")
    tree.ask("DELETE FROM t USING ['d/sub/0_0'] f WHERE f.id = t.id")
    tree.ask("PREPARE p AS FROM read_parquet($1) WHERE id >= $2")
    for sql, ids in {
        "FROM v": [0, 4],
        "FROM t": [2, 4],
        "EXECUTE p('d/sub', 3)": [3],
        "EXECUTE p('e', 3)": [4],
        "SELECT a.id FROM 'd/a.parquet'": [0],
        "SELECT sub.id FROM 'd/sub/'": [2, 3],
        "SELECT x FROM ['e'] t(x)": [4],
        "SELECT x.id + y.id FROM ['e'] x, ['d/b.parquet'] y": [5],
        "SELECT count(*) FROM range(1), 'd', 'e', ['d/sub']": [8],
        "SELECT id FROM 'd' JOIN ['d/sub'] USING (id)": [2, 3],
        "SELECT id FROM (['d'] x JOIN ['d/sub'] y USING (id))": [2, 3],
        "WITH c AS (FROM ['e']) FROM c UNION ALL FROM 'd/b.parquet'": [1, 4],
        "SELECT (SELECT max(id) FROM ['d'])": [3],
        "DESCRIBE ['d', 'e']": ["id"],
        "DESCRIBE 'd'": ["id"],
        "SUMMARIZE read_parquet('d')": ["id"],
        "SUMMARIZE 'd'": ["id"],
        "TABLE 'e'": [4],
        "SELECT column_name FROM (DESCRIBE 'e')": ["id"],
        "SELECT x.id FROM\u00a0x: ['e']": [4],
        "PIVOT ['e'] ON id USING max(id)": [4],
        "WITH 'd' AS (SELECT 9 id) SELECT d.id FROM 'd'": [9],
    }.items():
        assert tree.values(sql) == ids, sql


def test_text_that_is_no_table_stays_text(tree):
    for sql, value in {
        "SELECT trim('d' FROM 'dad')": "a",
        "SELECT 'e' IS DISTINCT FROM 'd'": True,
        "SELECT ['e'] IS NOT DISTINCT FROM ['d']": False,
        "SELECT x FROM (VALUES (1, ['d'])) t(n, x)": ["d"],
        "SELECT x FROM range(1) JOIN (SELECT ['d'] x) ON x IN (['e'], ['d'])": ["d"],
        "SELECT 'FROM [''d'']'": "FROM ['d']",
        "WITH d AS (SELECT 9) FROM d": 9,
    }.items():
        assert tree.rows(sql) == [(value,)], sql


def test_a_misplaced_list_is_a_syntax_error_in_the_users_words(hayfork):
    assert "near \"[\"\n\nLINE 1: SELECT 1 a ['x']" in hayfork.error("SELECT 1 a ['x']")


def test_other_formats_and_options_are_left_to_duckdb(hayfork, tree):
    hayfork.write("ids.csv", "id\n7\n")
    assert tree.rows("FROM 'ids.csv'") == [(7,)]
    assert tree.rows("FROM read_parquet('d/b.parquet', file_row_number = true)") == [(1, 0)]


def test_bookkeeping_is_passed_over(hayfork):
    write_ids(
        hayfork, "d/a.parquet", "d/_temporary/0/b.parquet", "d/.hid/c.parquet", "d/.d.parquet"
    )
    for name in ["_SUCCESS", "_metadata", "_common_metadata", ".a.parquet.crc", "a.crc", "x.md"]:
        hayfork.write(f"d/{name}", "not Parquet")
    session = hayfork.session()
    for table in ["d", "d/*", "d/**", "d/**/*.parquet"]:
        assert session.rows(f"FROM '{table}'") == [(0,)], table
    assert session.rows("FROM 'd/.d.parquet'") == [(3,)]


@pytest.mark.parametrize(
    ("log", "name"),
    [
        ("_delta_log/0.json", "Delta"),
        (".hoodie/x", "Hudi"),
        ("metadata/1.metadata.json", "Iceberg"),
    ],
)
def test_a_lake_table_is_refused(hayfork, log, name):
    write_ids(hayfork, "lake/t/data/a.parquet")
    hayfork.write(f"lake/t/{log}", "{}")
    for table in ["'lake'", "'lake/t/'", "['lake/t/data']", "read_parquet('lake/t/data/*')"]:
        error = hayfork.error(f"FROM {table}")
        assert f"a table of {name}" in error
        assert "deleted" in error
    assert name in hayfork.index("add", "lake/t/data", "--hash=id", status=1)
    assert not list(hayfork.folder.rglob("*.hayfork"))


def test_filename_is_there_when_asked_for(tree):
    a = "d/a.parquet"
    for sql, rows in {
        "SELECT * FROM 'd' WHERE id = 0": [(0,)],
        "SELECT filename FROM 'd' WHERE id = 0": [(a,)],
        "SELECT FILENAME, * FROM 'd' WHERE id = 0": [(a, 0)],
        f"SELECT * FROM 'd' WHERE filename = '{a}'": [(0,)],
        f"FROM 'd' WHERE filename = '{a}'": [(0,)],
        f"FROM 'd' SELECT * WHERE filename = '{a}'": [(0,)],
        f"SELECT DISTINCT * FROM ['d'] WHERE filename = '{a}'": [(0,)],
        f"SELECT * REPLACE (id + 7 AS id) FROM 'd' WHERE filename = '{a}'": [(7,)],
        f"SELECT * EXCLUDE (n) FROM 'd', (SELECT 1 n) WHERE filename = '{a}'": [(0,)],
        f"SELECT * EXCLUDE n FROM 'd', (SELECT 1 n) WHERE filename = '{a}'": [(0,)],
        f"SELECT * EXCLUDE (filename) FROM 'd' WHERE filename = '{a}'": [(0,)],
        f"SELECT count(*), 2 * 3 FROM 'd' WHERE filename = '{a}'": [(1, 6)],
        "SELECT t.*, t.filename FROM 'd' t WHERE id = 0": [(0, a)],
        "SELECT * FROM 'd' x JOIN 'd' y USING (id) WHERE x.filename < y.filename OR id = 0": [(0,)],
        "SELECT id AS filename FROM 'e'": [(4,)],
        "SELECT (SELECT filename) FROM 'e'": [("e/it's.pq",)],
        "SELECT filename.upper() FROM 'e'": [("E/IT'S.PQ",)],
        "FROM 'e' WHERE filename > '' ORDER BY ALL": [(4,)],
        "SELECT COLUMNS('.*') FROM 'e' WHERE filename > ''": [(4,)],
        "FROM range(4, 6) SEMI JOIN 'e' ON id = range AND filename > ''": [(4,)],
        f"FROM read_parquet('{a}', filename = true)": [(0, a)],
        "SELECT filename FROM (SELECT filename FROM 'e')": [("e/it's.pq",)],
        f"SELECT DISTINCT ON (id) * FROM 'd' WHERE filename = '{a}'": [(0,)],
        f"SELECT max(COLUMNS(*)) FROM 'd' WHERE filename = '{a}'": [(0,)],
        f"SELECT (SELECT * FROM range(1)), * FROM 'd' WHERE filename = '{a}'": [(0, 0)],
        f"FROM ('d' x CROSS JOIN 'e' y) WHERE x.filename = '{a}'": [(0, 4)],
        "SELECT filename, count(*) FROM 'd/sub' GROUP BY 1 ORDER BY 1 LIMIT 1": [("d/sub/0_0", 1)],
    }.items():
        assert tree.rows(sql) == rows, sql
    assert tree.ask("SELECT id FROM 'd' WHERE filename LIKE 'd/sub/%'").rows_read == 2


def test_a_files_own_filename_column_stays(hayfork):
    hayfork.write("d/a.parquet", parquet({"filename": ["mine"]}))
    assert hayfork.rows("SELECT * FROM 'd' WHERE filename = 'mine'") == [("mine",)]


def test_what_is_missing_is_named(hayfork):
    write_ids(hayfork, "d/a.parquet")
    hayfork.write("empty/_SUCCESS", "")
    for table, name in {
        "'absent/'": "absent",
        "['d', 'absent']": "absent",
        "'d/x*.parquet'": "x*.parquet",
        "'empty'": "empty",
    }.items():
        assert name in hayfork.error(f"FROM {table}")


WHOLE = event_file(0, 100)


@pytest.mark.parametrize(
    "content",
    [b"", b"id\n1\n2\n3\n4\n5\n6\n", WHOLE[:-1], WHOLE[:2000], WHOLE[:4] + WHOLE[3000:]],
    ids=["empty", "text", "last byte cut", "footer cut", "pages cut"],
)
def test_a_broken_file_is_named(hayfork, content):
    write_events(hayfork, "d", [1], rows=100)
    hayfork.write("d/bad.parquet", content)
    assert "bad.parquet" in hayfork.error("SELECT max(COLUMNS(*)) FROM 'd'")
    assert "bad.parquet" in hayfork.index("add", "d", "--hash=trace", status=1)


def test_an_indexed_file_that_is_cut_short_is_named(hayfork):
    write_events(hayfork, "d")
    hayfork.index("add", "d", "--hash=trace")
    os.truncate(hayfork.folder / "d/1.parquet", 5000)
    assert "1.parquet" in hayfork.error(by_trace("'d'", 7))


def test_files_cannot_be_written_to(hayfork):
    write_ids(hayfork, "d/a.parquet")
    for sql in ["INSERT INTO 'd/' VALUES (1)", "DELETE FROM 'd/'", "DROP TABLE 'd/'"]:
        assert "d/" in hayfork.error(sql)
    assert hayfork.rows("FROM 'd'") == [(0,)]


def test_a_pods_files_are_read_in_place(hayfork):
    write_events(hayfork, "pod/logs", [0, 1])
    dataset = {"name": "logs", "from": "file:logs/", "params": {"index_dir": "elsewhere"}}
    hayfork.write("pod/spicepod.yaml", json.dumps({"datasets": [dataset]}))
    session = hayfork.session("--pod=pod")
    session.ask("ALTER TABLE logs ADD INDEX by_trace LOCAL USING hash ON (trace)")
    assert len(list(hayfork.folder.glob("**/elsewhere/logs.hayfork/*.pack"))) == 1
    assert not (hayfork.folder / "pod/logs.hayfork").exists()

    answer = hayfork.ask(by_trace("logs", 1500), "--pod=pod")
    assert (answer.rows, answer.lane, answer.rows_read) == ([(1500,)], "lookup", 1)
    write_events(hayfork, "pod/logs", [2])
    assert session.rows(by_trace("logs", 2500)) == [(2500,)]
    assert session.rows("ALTER TABLE logs UPDATE INDEXES")[0][:2] == (1, 1000)
    assert session.ask(by_trace("logs", 2500)).rows_read == 1
    assert "never writes" in hayfork.error("--pod=pod", "DELETE FROM logs")
