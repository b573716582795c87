"""Chosen partitions, writers at work, and files that vanish."""

import shutil
import signal
from datetime import date, timedelta

import pyarrow as pa
import pytest
from large_tables import FILES, pad_to_a_large_table, without_rows
from parquet_data import by_trace, event_file, parquet, trace, write_events


def day(number):
    return date(2026, 3, 1) + timedelta(number)


@pytest.fixture
def lake(hayfork):
    """Four days of three hours. The hour with file n has the ids from 10 n."""
    for n in range(12):
        write_events(hayfork, f"logs/day={day(n // 3)}/hour={n % 3 * 5:02}", [n], rows=10)
    hayfork.index("add", "logs", "--hash=trace")
    return "'logs/'"


def test_a_small_table_is_listed_in_full(hayfork, lake):
    answer = hayfork.ask(f"SELECT count(*) FROM {lake} WHERE day = '{day(1)}'")
    assert (answer.rows, answer.scans[0]["rows"], answer.rows_read) == ([(30,)], 120, 30)


def test_a_query_lists_the_partitions_that_it_names(hayfork, lake):
    pad_to_a_large_table(hayfork.folder / f"logs/day={day(0)}/hour=00/0.parquet")
    hayfork.index("update", "logs")
    session = hayfork.session(
        hayfork.pod("logs/", {"hive_partitioning_enabled": True}, enabled=False)
    )
    for where, listed_files in [
        ("day = '2026-03-02'", 3),
        ("hour = '10' AND (l.day = DATE '2026-03-02' AND id > 0)", 1),
        ("hour = 5", 4),
        ("day IN ('2026-03-01', '2026-03-04'::DATE) AND hour >= '05'", 4),
        ("id BETWEEN 0 AND 999 AND day BETWEEN '2026-03-02' AND '2026-03-03'", 6),
        ("day < '2026-03-02'", 3),
        ("day = '1999-01-01'", 1),
        ("day = '2026-3-2'", 3),
        ("day = DATE '2026-03-02' + 1", 3),
        ("day = '2026-03-01' AND hour = 0 OR day = '2026-03-03' AND hour IN (5, 10)", 3),
        # These say nothing certain.
        ("TRY_CAST(hour AS TINYINT) IS DISTINCT FROM 5", 12),
        ("day = '2026-03-02' OR id = 1", 12),
        ("id = 1 OR id > 5 AND day = '2026-03-02'", 12),
        ("NOT day = '2026-03-02'", 12),
        ("day = '2026-03-02' IS NOT TRUE", 12),
        ("CASE WHEN id > 5 AND day = '2026-03-02' AND true THEN false ELSE true END", 12),
    ]:
        expected = session.ask(f"FROM (FROM {lake} LIMIT 999) l WHERE {where} ORDER BY id")
        assert expected.scans[0]["rows"] == 120
        for table in [lake, "t", "read_parquet('logs/*/*/*.parquet')"]:
            answer = session.ask(f"SELECT * FROM {table} l WHERE {where} ORDER BY id")
            assert (answer.rows, answer.columns) == (expected.rows, expected.columns), where
            assert answer.scans[0]["rows"] == 10 * listed_files, (table, where)

    answer = session.ask(f"SELECT * FROM {lake} WHERE day = '{day(1)}' AND trace = '{trace(55)}'")
    assert (answer.lane, answer.scans[0]["rows"], answer.rows[0][-1]) == ("lookup", 30, "10")
    one = f"SELECT count(*) FROM {lake} WHERE day = '{day(0)}'"
    assert session.rows(f"SELECT ({one}), count(*) FROM {lake}") == [(30, 120)]
    two = one.replace("day =", "day >=")
    answer = session.ask(f"{one} UNION ALL {two}")
    assert sorted(answer.rows) == [(30,), (120,)]
    assert [scan["rows"] for scan in answer.scans] == [120, 120], "both read one listing"


def test_partitions_are_chosen_wherever_the_filter_stands(hayfork, lake):
    pad_to_a_large_table(hayfork.folder / f"logs/day={day(0)}/hour=00/0.parquet")
    hayfork.index("update", "logs")
    session = hayfork.session()
    second = f"day = '{day(1)}'"
    session.ask(f"CREATE VIEW whole AS FROM {lake}")
    session.ask(f"CREATE VIEW part AS FROM {lake} WHERE {second}")
    session.ask("PREPARE p AS SELECT sum(id + 0) FROM whole WHERE day = ?")
    of_day = f"SELECT id FROM {lake} WHERE day = "
    for query, ids, listed_rows in [
        (f"SELECT sum(id) FROM whole WHERE {second}", range(30, 60), 30),
        ("SELECT sum(id) FROM part", range(30, 60), 30),
        (f"WITH c AS (FROM {lake}) SELECT sum(id) FROM c WHERE {second}", range(30, 60), 30),
        (
            f"SELECT sum(id) FROM range(40) r(i) JOIN {lake} ON id = i AND {second}",
            range(30, 40),
            30,
        ),
        (f"EXECUTE p('{day(1)}')", range(30, 60), 30),
        (f"SELECT sum(id) FROM {lake} WHERE day IN (SELECT DATE '{day(1)}')", range(30, 60), 30),
        (f"SELECT sum(id) FROM ({of_day}'{day(1)}' UNION {of_day}'{day(2)}')", range(30, 90), 60),
        # The subquery runs first, and its listing lacks what the outer query needs.
        (f"SELECT sum(id) FROM {lake} WHERE id IN ({of_day}'{day(1)}')", range(30, 60), 120),
    ]:
        answer = session.ask(query)
        assert answer.rows == [(sum(ids),)], query
        assert {scan["rows"] for scan in answer.scans} == {listed_rows}, query

    for write in ["CREATE TABLE held AS", "INSERT INTO held"]:
        assert session.ask(f"{write} {of_day}'{day(1)}'").scans[0]["rows"] == 30, write
    assert session.rows("SELECT count(*) FROM held") == [(60,)]

    hayfork.index("add", "logs", "--min-max=id")
    last = hayfork.ask(f"SELECT id, filename FROM {lake} WHERE {second} ORDER BY id DESC LIMIT 1")
    assert last.rows == [(59, f"logs/day={day(1)}/hour=10/5.parquet")]
    assert (last.scans[0]["rows"], last.scans[0]["indexes"]) == (30, ["id_min_max"])


@pytest.mark.parametrize("knows_the_table", [False, True])
@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ("FROM 't/' WHERE p = 2 ORDER BY x", [(2.0, None, 2), (2.5, "new", 2)]),
        ("SELECT y FROM 't/' WHERE p = 1", [(None,)]),
        ("SELECT 0 UNION ALL SELECT x FROM 't/' WHERE p = 2 AND x > 2", [(0.0,), (2.5,)]),
        ("SELECT column_name FROM (DESCRIBE FROM 't/' WHERE false)", [("x",), ("y",), ("p",)]),
        ("SELECT typeof(max(x)) FROM 't/' WHERE false", [("DOUBLE",)]),
    ],
)
def test_a_statement_is_bound_again_if_the_files_have_other_columns(
    hayfork, knows_the_table, query, rows
):
    pad_to_a_large_table(hayfork.write("t/p=1/0.parquet", parquet({"x": [1]})))
    hayfork.write("t/p=2/0.parquet", parquet({"x": [2]}))
    hayfork.index("add", "t", "--hash=x")
    session = hayfork.session()
    if knows_the_table:
        assert session.rows("FROM 't/' WHERE p = 2") == [(2, 2)]
    hayfork.write("t/p=2/1.parquet", parquet({"x": [2.5], "y": ["new"]}))
    assert session.rows(query) == rows


def test_the_columns_are_those_of_all_partitions(hayfork):
    pad_to_a_large_table(hayfork.write("t/p=1/0.parquet", parquet({"x": [1]})))
    hayfork.write("t/p=2/0.parquet", parquet({"x": [2.5], "y": ["new"]}))
    for _ in ["without an index", "with one"]:
        assert hayfork.rows("SELECT * FROM 't/' WHERE p = 1") == [(1.0, None, 1)]
        assert hayfork.rows("SELECT y FROM 't/' WHERE p = 1") == [(None,)]
        hayfork.index("add", "t", "--hash=x")
    assert hayfork.rows("SELECT typeof(x) FROM 't/' WHERE p = 1") == [("DOUBLE",)]
    assert "nothing" in hayfork.error("SELECT nothing FROM 't/' WHERE p = 1")

    hayfork.write("t/p=1/1.parquet", parquet({"x": [3]}))
    hayfork.index("update", "t", "--where=p = 1")
    for x in (3, 2.5):
        answer = hayfork.ask(f"SELECT x FROM 't/' WHERE x = {x}")
        assert (answer.rows, answer.rows_read, answer.warnings) == ([(x,)], 1, "")


def same_as_unnamed(hayfork, query, column, value):
    """`query` has {} for a test, which gives the same whether or not it names a partition."""
    named = hayfork.ask(query.format(f"{column} = {value}"))
    whole = hayfork.ask(query.format(f"{column}::INT + 0 = {value}"))
    assert (named.rows, named.columns) == (whole.rows, whole.columns), query
    return named


def test_naming_a_partition_changes_no_type(hayfork):
    query = "SELECT id, typeof(h) FROM 'p/' WHERE {} AND h < '9'"
    hayfork.write("p/d=1/h=09/a.parquet", parquet({"id": [1]}))
    hayfork.write("p/d=2/h=10/a.parquet", parquet({"id": [2]}))
    pad_to_a_large_table(hayfork.write("p/d=1/h=11/a.parquet", parquet({"id": [3]})))
    assert same_as_unnamed(hayfork, query, "d", 2).rows == [(2, "VARCHAR")]
    hayfork.index("add", "p", "--hash=id")
    answer = same_as_unnamed(hayfork, query, "d", 2)
    assert (answer.rows, answer.scans[0]["rows"]) == ([(2, "VARCHAR")], 1)

    # The packs remember a value that is gone, and then miss one that has come.
    (hayfork.folder / "p/d=1/h=09/a.parquet").unlink()
    assert same_as_unnamed(hayfork, query, "d", 2).rows == []
    hayfork.index("update", "p")
    (hayfork.folder / "p/d=none").mkdir()
    (hayfork.folder / "p/d=9").mkdir()
    hayfork.write("p/d=3/h=08/a.parquet", parquet({"id": [4]}))
    answer = same_as_unnamed(hayfork, query, "d", 2)
    assert (answer.rows, answer.scans[0]["rows"]) == ([(2, "VARCHAR")], 2)


@pytest.mark.parametrize("indexed", [[], [1], [1, 2]])
def test_a_column_of_another_partition_keeps_its_name(hayfork, indexed):
    contents = {1: {"id": [1]}, 2: {"id": [2], "extra": [5]}}
    for h, content in contents.items():
        path = hayfork.write(f"p/h={h}/a.parquet", parquet(content))
        if h == 1:
            pad_to_a_large_table(path)
        if h in indexed:
            hayfork.index(*(["add", "p", "--hash=id"] if h == 1 else ["update", "p"]))
    for query, rows in [
        ("SELECT id, 7 extra FROM 'p/' WHERE {} AND extra IS NULL", [(1, 7)]),
        (
            "SELECT (SELECT count(*) FROM 'p/' WHERE {} AND extra = 5) n FROM (SELECT 5 extra)",
            [(0,)],
        ),
        ("SELECT t::VARCHAR FROM 'p/' t WHERE {}", [("{'id': 1, 'extra': NULL, 'h': 1}",)]),
    ]:
        assert same_as_unnamed(hayfork, query, "h", 1).rows == rows


def test_other_partitions_set_the_order_of_the_columns_but_only_within_a_glob(hayfork):
    for h, names in enumerate(["ab", "ba", "ab"]):
        hayfork.write(f"p/h={h}/a.parquet", parquet({name: [h] for name in names}))
    pad_to_a_large_table(hayfork.write("p/h=1/b.parquet", parquet({"c": [0]})))
    hayfork.index("add", "p", "--hash=a")
    for table in ["'p/'", "'p/*/a.parquet'"]:
        same_as_unnamed(hayfork, f"SELECT * FROM {table} WHERE {{}}", "h", 2)


@pytest.mark.parametrize(
    ("folder", "own", "value"),
    [
        ("h=300", pa.array([44], pa.int8()), 44),
        ("h=7", pa.array([True]), 1),
        ("h=1/h=2", None, 2),
    ],
)
def test_a_folder_is_left_out_only_by_the_value_that_its_rows_have(hayfork, folder, own, value):
    columns = {} if own is None else {"h": own}
    hayfork.write(f"p/{folder}/a.parquet", parquet({"id": [1], **columns}))
    pad_to_a_large_table(hayfork.write(f"p/h={value}/a.parquet", parquet({"id": [2], **columns})))
    for _ in ["without an index", "with one"]:
        answer = same_as_unnamed(hayfork, "SELECT id FROM 'p/' WHERE {} ORDER BY id", "h", value)
        assert answer.rows == [(1,), (2,)]
        hayfork.index("add", "p", "--hash=id")


def test_an_update_of_some_partitions_leaves_the_others_as_they_are(hayfork, lake):
    for number, folder in [(20, f"day={day(0)}/hour=15"), (21, f"day={day(1)}/hour=15")]:
        write_events(hayfork, f"logs/{folder}", [number], rows=10)
    (hayfork.folder / f"logs/day={day(0)}/hour=00/0.parquet").unlink()
    notes = hayfork.index("update", "logs", f"--where=day = '{day(0)}'")
    assert "indexed 1 file with 10 rows, adopted 0 files, forgot 1 file" in notes
    assert hayfork.indexes("logs")["trace_hash"]["files_indexed"] == 12
    assert "indexed 1 file " in hayfork.index("update", f"logs/day={day(1)}")
    assert "indexed 0 files" in hayfork.index("update", "logs")
    hayfork.index("verify", "logs")
    for number in (10, 115, 205, 215):
        answer = hayfork.ask(by_trace(lake, number))
        assert (answer.rows, answer.rows_read) == ([(number,)], 1)

    assert 'no partitions by "id"' in hayfork.index("update", "logs", "--where=id = 1", status=1)
    assert "in a folder" in hayfork.index("update", "logs/**", "--where=hour = 5", status=1)
    for where in ["hour <> 5", "hour = 5; SELECT 1", "hour = 5 OR day = 'x'", "hour = ?"]:
        assert "does not name partitions" in hayfork.index(
            "update", "logs", f"--where={where}", status=2
        )


@pytest.mark.parametrize(
    ("where", "files"),
    [
        ("((day = '2026-03-02') AND (hour IN (0, 5, 6, 7, 8, 9)))", 2),
        ("day = '2026-03-02'::DATE", 3),
        ("day = '2026-3-2'", 3),
        ("day BETWEEN '2026-3-2' AND '2026-03-03' AND hour > 5", 2),
        ("day >= DATE '2026-03-05' - 1", 3),
        ("day < current_date + 100000 AND (hour = 5 OR hour = 0)", 8),
        ("hour = '05'", 4),
        ("hour = 0.5 AND day = '2026-03-01'", 3),
    ],
)
def test_an_update_takes_the_conditions_of_a_query(hayfork, lake, where, files):
    for n in range(12):
        write_events(hayfork, f"logs/day={day(n // 3)}/hour={n % 3 * 5:02}", [20 + n], rows=10)
    assert f"indexed {files} files " in hayfork.index("update", "logs", f"--where={where}")


def test_an_update_says_when_no_partition_matches(hayfork, lake):
    said = 'no partition of "logs" matches the condition; it has folders such as "day='
    for where in ["day = '2026-13-45'", "day > '2030-01-01'", f"day = '{day(0)}' AND hour = 99"]:
        assert said in hayfork.index("update", "logs", f"--where={where}")
    assert said in hayfork.index("update", "logs", "--purge", "--where=day = '2026-13-45'")

    shutil.rmtree(hayfork.folder / f"logs/day={day(0)}")
    notes = hayfork.index("update", "logs", f"--where=day = '{day(0)}'")
    assert "forgot 3 files" in notes
    assert said not in notes


def test_a_watch_awaits_its_partition(hayfork, lake):
    where = f"--where=day = '{day(9)}'"
    watch = hayfork.start(
        "index", "update", "logs", where, "--watch", "--interval=0.02", encoding="utf-8"
    )
    try:
        assert "no partition" in watch.stderr.readline()
        write_events(hayfork, f"logs/day={day(9)}/hour=00", [20], rows=10)
        assert any("indexed 1 file " in line for line in watch.stderr)
    finally:
        watch.kill()
        watch.communicate()


def test_an_update_tells_times_of_one_day_apart(hayfork):
    for n in range(4):
        write_events(hayfork, f"logs/t=2026-03-01 0{n % 2}:00:00", [n], rows=10)
        if n == 1:
            hayfork.index("add", "logs", "--hash=trace")
    assert "indexed 1 file " in hayfork.index("update", "logs", "--where=t = '2026-03-01 01:00:00'")


def test_one_partition_of_many_costs_few_requests(hayfork, minio, bucket, proxy):
    """bench/lake_s3.py holds the same bound over 100,000 objects."""
    objects = {f"logs/day={day(n // 2)}/{n}.parquet": event_file(n, rows=4) for n in range(64)}
    empty = without_rows(event_file(0, rows=4))
    objects |= {f"logs/day={day(0)}/padding-{n}.parquet": empty for n in range(FILES)}
    minio.put(bucket, objects)
    logs = f"s3://{bucket}/logs/"
    hayfork.env["AWS_ENDPOINT_URL"] = minio.endpoint
    hayfork.index("add", logs, "--hash=trace")
    hayfork.env["AWS_ENDPOINT_URL"] = proxy.endpoint
    own = f"{bucket}/logs/day={day(30)}/"

    def touched():
        requests = proxy.take()
        return len(requests), {r.path for r in requests if "day=" in r.path}

    touched()
    for columns, lane in [("*", "lookup"), ("id + 0", "sql")]:
        where = f"day = '{day(30)}' AND trace = '{trace(245)}'"
        answer = hayfork.ask(f"SELECT {columns} FROM '{logs}' WHERE {where}")
        assert (answer.rows[0][0], answer.lane, answer.rows_read) == (245, lane, 1)
        assert answer.scans[0]["rows"] == 8
        reads = [r.bytes for r in proxy.requests if ".hayfork/" in r.path and r.bytes > 50_000]
        assert len(reads) == 1, "the names of the files are read from the pack once"
        count, paths = touched()
        assert count < 30
        assert paths == {own, own + "61.parquet"}

    minio.put(bucket, {f"logs/day={day(30)}/new.parquet": event_file(999, rows=4)})
    assert "indexed 1 file " in hayfork.index("update", logs, f"--where=day = '{day(30)}'")
    assert touched()[1] == {own, own + "new.parquet"}


def test_a_watch_keeps_up_with_a_writer(hayfork, lake):
    watch = hayfork.start("index", "update", "logs", "--watch", "--interval=0.02", encoding="utf-8")

    def wait_for(words):
        while words not in (line := watch.stderr.readline()):
            assert line

    wait_for("indexed 0 files")
    for number in range(30, 33):
        name, content = f"logs/day={day(number)}/hour=00/0.parquet", event_file(number, rows=10)
        hayfork.write(name, content[:-9])
        wait_for(f'{name}" as Parquet')
        hayfork.write(name, content)
        wait_for("indexed 1 file with 10 rows")
        answer = hayfork.ask(by_trace(lake, number * 10))
        assert (answer.rows, answer.rows_read, answer.warnings) == ([(number * 10,)], 1, "")
    (hayfork.folder / name).unlink()
    wait_for("forgot 1 file")
    watch.send_signal(signal.SIGINT)
    assert watch.wait(hayfork.timeout) == 0
    hayfork.index("verify", "logs")
    assert "no file or folder" in hayfork.index("update", "nowhere", "--watch", status=1)
    assert "--purge" in hayfork.index("update", "logs", "--watch", "--purge", status=2)


@pytest.mark.parametrize("kept_bytes", [0, 4, 500])
def test_a_half_written_file_is_an_error_unless_a_setting_skips_it(hayfork, lake, kept_bytes):
    hayfork.write("logs/half.parquet", event_file(50)[:kept_bytes])
    count = f"SELECT count(*) FROM {lake}"
    for error in [hayfork.error(count), hayfork.index("update", "logs", status=1)]:
        assert 'logs/half.parquet" as Parquet' in error
        assert "skip_unreadable_files" in error
    session = hayfork.session()
    session.ask("SET skip_unreadable_files = true")
    for query, rows in [(count, [(120,)]), (count, [(120,)]), (by_trace(lake, 7), [(7,)])]:
        answer = session.ask(query)
        assert answer.rows == rows
        assert answer.warnings.count('half.parquet" as Parquet') == 1
    assert "left out" in hayfork.index("update", "logs", "--skip-unreadable")
    hayfork.write("logs/half.parquet", event_file(50))
    assert session.rows(count) == [(1120,)]


@pytest.mark.parametrize("indexed", [False, True])
def test_a_file_that_vanishes_before_the_first_row_costs_one_more_listing(
    hayfork, minio, bucket, proxy, indexed
):
    minio.put(bucket, {f"logs/{n}.parquet": event_file(n) for n in range(3)})
    logs = f"s3://{bucket}/logs/"
    if indexed:
        hayfork.index("add", logs, "--min-max=id")
    doomed = [f"{bucket}/logs/1.parquet"]

    def remove_when_asked_for(request):
        if request.path in doomed:
            minio.files.delete_file(doomed.pop())

    proxy.take()
    proxy.fault = remove_when_asked_for
    assert hayfork.rows(f"SELECT count(DISTINCT id) FROM '{logs}'") == [(2000,)]
    assert sum(r.path == f"{bucket}/logs/" for r in proxy.take() if r.method == "LIST") == 2


def test_a_file_that_vanishes_after_the_first_row_is_an_error_that_names_it(hayfork):
    content = parquet({"x": range(100_000)})
    for number in range(8):
        hayfork.write(f"logs/{number}.parquet", content)
    query = "SET threads = 1; SELECT x, repeat('x', 200) FROM 'logs/'"
    reader = hayfork.start("sql", "--format=csv", query)
    assert reader.stdout.readline().startswith(b"x,")
    (hayfork.folder / "logs/7.parquet").unlink()
    _, error = reader.communicate(timeout=hayfork.timeout)
    assert reader.returncode == 1
    assert b'logs/7.parquet" ' in error
