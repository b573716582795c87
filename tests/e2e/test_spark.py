"""hayfork.spark on a cluster of two executors. One file, so that one cluster serves it all."""

import os
import shutil
import signal
import threading
from datetime import date
from decimal import Decimal
from functools import reduce

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.sql import DataFrame, functions
from s3_server import KEY, SECRET, aws_environment
from spark_cluster import executor_pids, run_spark

from hayfork import ProgrammingError
from hayfork import Warning as HayforkWarning
from hayfork.spark import build_index, lookup, register
from hayfork.spark._build import requested_indexes

FILES, ROWS = 6, 20_000
# Short jobs end before Java's second compiler would pay.
QUICK = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("spark")


@pytest.fixture(scope="module")
def spark(home):
    settings = {
        "spark.driver.extraJavaOptions": QUICK,
        "spark.executor.extraJavaOptions": QUICK,
        "spark.sql.adaptive.enabled": "false",
        "spark.sql.session.timeZone": "America/New_York",
    }
    with run_spark(home, 2, settings) as session:
        register(session)
        yield session


def write_logs(folder, numbers, **changes):
    for number in numbers:
        ids = range(number * ROWS, (number + 1) * ROWS)
        columns = {
            "id": pa.array(ids),
            "trace": [f"{i // 4 * 0x9E3779B97F4A7C15 % 2**64:016x}" for i in ids],
            "message": [f"call {i % 97} req={i * 7919:x}." for i in ids],
            "level": pa.array([i % 5 for i in ids], pa.int32()),
        }
        path = folder / f"day={number % 3}/{number}.parquet"
        path.parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table(columns | changes), path, row_group_size=ROWS // 2)
    return str(folder)


def trace_of(row):
    return f"{row // 4 * 0x9E3779B97F4A7C15 % 2**64:016x}"


INDEXES = {"hash": ["trace", ("level", "id")], "ngram": "message", "min_max": ["id"]}


@pytest.fixture(scope="module")
def logs(spark, tmp_path_factory):
    path = write_logs(tmp_path_factory.mktemp("lake") / "logs", range(FILES))
    assert build_index(spark, path, **INDEXES)["rows_indexed"] == FILES * ROWS
    return path


def load(spark, path):
    return spark.read.format("hayfork").load(str(path))


def rows(frame):
    return sorted(map(repr, frame.collect()))


def leaves(frame):
    found = frame._jdf.queryExecution().executedPlan().collectLeaves()
    return [found.apply(i) for i in range(found.size())]


def rows_from_scans(frame):
    """For a frame that has been collected."""
    return [scan.metrics().apply("numOutputRows").value() for scan in leaves(frame)]


def bytes_read_here():
    with open("/proc/self/io") as counts:
        return int(counts.readline().split()[1])


def test_the_keywords_of_build_index_are_the_native_kinds():
    asked = {"min_max": "ts", "ngram": ["a", "b"], "bloom": None, "hash": ["a,b", ("c", "d")]}
    assert requested_indexes(asked) == [
        ("hash", ["a", "b"]),
        ("hash", ["c", "d"]),
        ("bloom_ngram_filter", ["a"]),
        ("bloom_ngram_filter", ["b"]),
        ("min_max", ["ts"]),
    ]
    with pytest.raises(TypeError, match=r"'minmax'; the kinds of index are hash, .*min_max"):
        requested_indexes({"minmax": "ts"})


def test_filters_prune_and_answers_are_those_of_parquet(spark, logs):
    ours, theirs = load(spark, logs), spark.read.parquet(logs)
    assert ours.columns == theirs.columns
    for condition, most_partitions in {
        f"trace = '{trace_of(77_777)}'": 1,
        f"trace = '{trace_of(5)}' OR id = 119999": 1,
        f"message LIKE '%req={33_333 * 7919:x}.%'": 1,
        "trace = 'absent'": 1,
        "day = 1 AND id < 20003": 1,
    }.items():
        found = ours.where(condition)
        assert rows(found) == rows(theirs.where(condition)), condition
        assert rows_from_scans(found) == [len(rows(found))], condition
        assert leaves(found)[0].inputPartitions().size() <= most_partitions


def test_one_query_does_not_narrow_the_next(spark, logs):
    frame = load(spark, logs)
    assert frame.where("id = 5").count() == 1
    assert frame.count() == FILES * ROWS
    both = frame.where("id = 5").union(frame.where("id = 100005")).select("id")
    assert sorted(both.collect()) == [(5,), (100_005,)]


def test_only_the_columns_in_use_are_read(spark, logs):
    frame = load(spark, logs).where("level = 2").groupBy("day").count()
    assert sorted(frame.collect()) == [(day, 2 * ROWS // 5) for day in range(3)]
    assert list(leaves(frame)[0].schema().fieldNames()) == ["level", "day"]


def test_sql_other_threads_and_a_given_schema(spark, logs):
    spark.sql(f"CREATE OR REPLACE TEMP VIEW logs USING hayfork OPTIONS (path 'file:{logs}')")
    assert spark.sql("SELECT trace FROM logs WHERE id = 9").collect() == [(trace_of(9),)]
    answers = []

    def ask():
        reader = spark.read.format("hayfork").schema("ID int, missing string, level string")
        answers.extend(reader.load(logs).where("id = 8 AND level < '4x'").collect())

    thread = threading.Thread(target=ask)
    thread.start()
    thread.join()
    assert answers == [(8, None, "3")]


EDGES = {
    "d": pa.array([float("nan"), -0.0, 0.0, float("inf"), 1.5, None]),
    "f": pa.array([0.1, float("nan"), -0.0, 2.0, 1e30, None], pa.float32()),
    "s": ["", "Ab", "ab ", "é\U0001f600", "\uffff", None],
    "b": [b"", b"\xff", b"\x00", b"\x80a", b"a", None],
    "n": pa.array([*map(Decimal, ["0", "-1.25", "1.25", "1.3", "99"]), None], pa.decimal128(9, 2)),
    "u": pa.array([0, 2**64 - 1, 2**63, 5, 6, None], pa.uint64()),
    "i": pa.array([-128, 127, 0, 5, 6, None], pa.int8()),
    "flag": [True, False, True, False, True, None],
    "born": [date(1, 1, 1), date(1582, 10, 10), date(1970, 1, 1), date(2026, 3, 8), date.max, None],
    # The third and fourth are both 01:30 in New York.
    "at": pa.array([-1, 0, 1793511000000, 1793514600000, 1, None], pa.timestamp("ms", "UTC")),
    "wall": pa.array([-1, 0, 1772937000000000, 7, 8, None], pa.timestamp("us")),
    "r": [{"k": "x"}, {"k": None}, None, {"k": "y"}, {"k": "x"}, None],
    "tags": [["a"], [], None, [None], ["a", "b"], None],
    "m": pa.array(
        [[("a", 1)], [], None, [("b", None)], [], None], pa.map_(pa.string(), pa.int32())
    ),
}
EXACT = [
    "d = double('nan')", "d > 1e308", "d = 0", "NOT d < 0", "f = float(0.1)", "f IN (0, 2)",
    "s > '\uffff'", "s LIKE 'é%'", "NOT s <=> 'Ab'", "b >= x'80'",
    "n = 1.3", "u > 9223372036854775807", "i NOT IN (5, NULL) OR i < 0", "i <> 5", "NOT flag",
    "born = date'1582-10-10'", "at = timestamp'2026-11-01 01:30:00-05:00'",
    "at > timestamp_micros(-1500) AND at <= timestamp_micros(999)", "at <> timestamp_micros(1)",
    "wall = timestamp_ntz'2026-03-08 02:30:00'", "r.k IS NULL", "r.k = 'x'",
]  # fmt: skip
OTHERS = [
    "s = 'AB' COLLATE UTF8_LCASE", "s COLLATE UTF8_BINARY_RTRIM = 'ab'", "NOT s LIKE '%b'",
    "f > 0.1", "i + 1 = 6 OR i = 0", "wall > timestamp'1970-01-01 00:00:00Z'", "r IS NULL",
    "NOT (array_contains(tags, 'a') AND i < 0)", "m['a'] = 1", "d > f", "s NOT LIKE '%b%'",
]  # fmt: skip


def test_edge_values_mean_what_they_do_in_spark(spark, tmp_path):
    table = pa.table({"id": range(6), **EDGES})
    path = str(tmp_path / "edges.parquet")
    pq.write_table(table, path, row_group_size=1)
    flat = [name for name in EDGES if name not in ("r", "tags", "m")]
    build_index(spark, path, min_max=[*flat, "r.k"], hash=["d", "s", "at"], ngram="s")
    ours, theirs = load(spark, path), spark.read.parquet(path)
    assert ours.schema == theirs.schema
    as_text = functions.to_json(functions.struct("*"))
    assert rows(ours.select(as_text)) == rows(theirs.select(as_text))

    conditions = EXACT + OTHERS
    # With every test in the select list, nothing is pushed to Parquet's statistics either.
    truth = theirs.selectExpr("id", *conditions).collect()
    each = [ours.where(c).select(functions.lit(i), "id") for i, c in enumerate(conditions)]
    together = reduce(DataFrame.union, each)
    found = together.collect()
    scanned = rows_from_scans(together)
    for i, condition in enumerate(conditions):
        expected = {row[0] for row in truth if row[i + 1]}
        assert {row[1] for row in found if row[0] == i} == expected, condition
        assert condition in OTHERS or scanned[i] == len(expected), condition

    collated = spark.read.format("hayfork").schema("s string COLLATE UTF8_LCASE").load(path)
    assert collated.where("s = 'aB'").collect() == [("Ab",)]
    shouted = spark.read.format("hayfork").schema("r struct<new: int, K: string>").load(path)
    assert shouted.where("r.K = 'y'").collect() == [((None, "y"),)]
    with pytest.raises(Exception, match="does not have the option pathGlobFilter"):
        spark.read.format("hayfork").load(path, pathGlobFilter="a*")


@pytest.mark.parametrize(
    ("zone", "unit"),
    [
        ("UTC", "INT96"),
        ("America/Los_Angeles", "INT96"),
        ("Europe/Dublin", "TIMESTAMP_MICROS"),
        ("Australia/Sydney", "TIMESTAMP_MILLIS"),
        ("Asia/Kolkata", "TIMESTAMP_MICROS"),
        ("+08:00", "INT96"),
    ],
)
def test_the_legacy_calendar_reads_as_in_spark(spark, hayfork, zone, unit):
    writer = spark.newSession()
    writer.conf.set("spark.sql.session.timeZone", zone)
    writer.conf.set("spark.sql.parquet.outputTimestampType", unit)
    for kind in ("datetime", "int96"):
        writer.conf.set(f"spark.sql.parquet.{kind}RebaseModeInWrite", "LEGACY")
    path = str(hayfork.folder / "t")
    # Every 47th day from the year 1 to 1936, and the hours around two leap days and the reform.
    days = writer.range(-719162, -12000, 47, 1).selectExpr("id * 24 + id % 24 AS hour")
    for day in (-354226, -171605, -141432, -25567):
        days = days.union(writer.range((day - 12) * 24, (day + 12) * 24, 5, 1))
    days.coalesce(1).selectExpr(
        "hour",
        "date_from_unix_date(int(hour div 24)) AS day",
        "timestamp_millis(hour * 3600000 + 7) AS moment",
        "array(timestamp_ntz '1000-01-01 00:00:00') AS local",
    ).write.parquet(path)
    expected = writer.read.parquet(path).selectExpr("hour", "unix_date(day)", "unix_micros(moment)")
    read = "SELECT hour, day - DATE '1970-01-01', epoch_us(moment) FROM 't'"
    assert hayfork.rows(read) == list(map(tuple, expected.collect()))
    assert hayfork.rows("SELECT DISTINCT local[1]::TEXT FROM 't'") == [("1000-01-01 00:00:00",)]


def test_sparks_intervals_and_collations(spark, hayfork):
    path = str(hayfork.folder / "t")
    spark.range(0, 3, 1, 1).selectExpr(
        "id",
        "make_dt_interval(int(nullif(id, 2)), 1, 0, 0.000001) AS wait",
        "cast(make_ym_interval(int(id)) AS interval year) AS age",
        "named_struct('l', array(make_ym_interval(0, 14)), 'm', map(id, interval 2 hour)) AS s",
        "if(id = 0, 'oslo', 'OSLO') COLLATE UTF8_LCASE AS city",
    ).write.parquet(path)
    assert hayfork.rows("SELECT wait::TEXT, age::TEXT, s.l[1]::TEXT FROM 't' WHERE id = 1") == [
        ("25:00:00.000001", "1 year", "1 year 2 months")
    ]
    build_index(spark, path, hash=["id", "city"])
    ours, theirs = load(spark, path), spark.read.parquet(path)
    assert ours.schema == theirs.schema
    texts = [f"string({name})" for name in theirs.columns]
    expected = rows(theirs.selectExpr(*texts))
    assert rows(ours.selectExpr(*texts)) == expected
    assert ours.where("city = 'Oslo' AND age > interval 0 year").count() == 2
    assert rows(lookup(spark.range(3), path).selectExpr(*texts)) == expected
    with pytest.raises(ProgrammingError, match="join the keys"):
        lookup(theirs.select("city"), path)


def test_sparks_own_timestamps_and_nanoseconds(spark, tmp_path):
    path = str(tmp_path / "int96")
    moments = "timestamp_seconds(id * 3600)"
    spark.range(3).selectExpr(f"{moments} at", f"array({moments}) list").write.parquet(path)
    ours, theirs = load(spark, path), spark.read.parquet(path)
    assert ours.schema == theirs.schema
    late = "at >= timestamp_seconds(3600)"
    assert rows(ours.where(late)) == rows(theirs.where(late)) != []

    nanos = [-1001, -1000, -999, 999, 1000, 1999, 2000]
    at = pa.array(nanos, pa.timestamp("ns", "UTC"))
    pq.write_table(pa.table({"n": nanos, "at": at}), tmp_path / "nanos.parquet")
    frame = load(spark, tmp_path / "nanos.parquet")
    for micros, expected in {-1: [-1001, -1000], 0: [-999, 999], 1: [1000, 1999]}.items():
        assert [
            row.n for row in frame.where(f"at = timestamp_micros({micros})").collect()
        ] == expected


def test_a_lookup_finds_a_frame_of_keys(spark, logs):
    theirs = spark.read.parquet(logs)
    traces = [(trace_of(row),) for row in range(0, FILES * ROWS, 997)]
    keys = spark.createDataFrame([*traces, *traces, ("absent",), (None,)], "TRACE string")
    assert rows(lookup(keys, logs)) == rows(theirs.where(theirs.trace.isin([t for (t,) in traces])))

    pairs = spark.createDataFrame([(7, 2), (8, 2), (100_004, 4), (9, 2**40)], "id int, level long")
    found = lookup(pairs, logs, columns="day")
    assert sorted(found.collect()) == [(0,), (2,)]

    with pytest.raises(ProgrammingError, match=r"no hash index on \(id\); select the columns"):
        lookup(pairs.select("id"), logs)
    with pytest.raises(ProgrammingError, match="as bigint, but the files as string"):
        lookup(spark.range(1).toDF("trace"), logs)


def test_odd_names_and_casts_that_arrow_would_get_wrong(spark, tmp_path, monkeypatch):
    columns = {"a.b`": [1, 2], "Été": ["x", "y"], "born": [date(2026, 1, 1)] * 2}
    pq.write_table(pa.table(columns), tmp_path / "odd.parquet")
    monkeypatch.chdir(tmp_path)
    build_index(spark, "odd.parquet", hash='"a.b`"', bloom=None)
    keys = spark.range(2, 4).toDF("a.b`")
    assert lookup(keys, "odd.parquet", columns="Été").collect() == [("y",)]

    def given(schema):
        return spark.read.format("hayfork").schema(schema).load(str(tmp_path / "odd.parquet"))

    assert given("`été` string").where("`été` = 'x'").collect() == [("x",)]
    with pytest.raises(Exception, match=r"read it as date32.*cast it in Spark"):
        given("born timestamp").collect()
    with pytest.raises(ProgrammingError, match="a path is one string"):
        lookup(keys, ["odd.parquet"])


def test_a_lookup_outlives_a_change_of_indexes(spark, hayfork):
    path = write_logs(hayfork.folder / "logs", range(1))
    build_index(spark, path, hash=["message", "trace"], ngram="trace", parameters={"ngram_size": 4})
    assert "ngram_size = 4" in hayfork.indexes("logs")["trace_bloom_ngram_filter"]["parameters"]
    found = lookup(spark.createDataFrame([(trace_of(9),)], "trace string"), path, columns="id")
    hayfork.index("drop", "logs", "message_hash")
    hayfork.index("update", "logs", "--purge")
    assert sorted(found.collect()) == [(8,), (9,), (10,), (11,)]
    with pytest.raises(ProgrammingError, match='has the parameter "ngram_size"'):
        build_index(spark, path, hash="id", parameters={"ngram_size": 4})


def test_spark_and_the_program_keep_one_set_of_packs(spark, hayfork):
    path = write_logs(hayfork.folder / "logs", range(2))
    hayfork.index("add", "logs", "--hash=trace")
    write_logs(hayfork.folder / "logs", range(2, 8))
    os.remove(f"{path}/day=0/0.parquet")
    os.utime(f"{path}/day=1/1.parquet")
    with pytest.warns(HayforkWarning, match="7 of the 7 files"):
        keys = spark.createDataFrame([(trace_of(3 * ROWS),)], "trace string")
        assert lookup(keys, path).count() == 4

    before = bytes_read_here()
    done = build_index(spark, path, hash="trace")
    assert bytes_read_here() - before < os.path.getsize(f"{path}/day=1/1.parquet")
    assert (done["files_indexed"], done["files_adopted"], done["files_forgotten"]) == (6, 1, 1)
    assert not any(build_index(spark, path).values())

    hayfork.index("verify", "logs")
    assert hayfork.indexes("logs")["trace_hash"]["files"] == 7
    answer = hayfork.ask(f"SELECT id FROM 'logs' WHERE trace = '{trace_of(5 * ROWS)}'")
    assert answer.rows_read == 4
    packs = sorted(os.listdir(f"{path}.hayfork"))
    hayfork.index("update", "logs")
    assert sorted(os.listdir(f"{path}.hayfork")) == packs


def test_executors_index_by_the_types_of_the_whole_table(spark, hayfork):
    path = write_logs(hayfork.folder / "logs", range(3))
    write_logs(hayfork.folder / "logs", [5], level=pa.array([0.5] * ROWS))
    hayfork.write("logs/day=x/torn.parquet", b"PAR1" + bytes(20))
    with pytest.raises(Exception, match=r"torn\.parquet"):
        build_index(spark, path, hash="level")
    with pytest.warns(HayforkWarning, match=r"torn\.parquet"):
        assert build_index(spark, path, hash="level", skip_unreadable=True)["files_indexed"] == 4
    shutil.rmtree(f"{path}/day=x")
    hayfork.index("verify", "logs")
    assert load(spark, path).where("level = 3").count() == 3 * ROWS // 5
    with pytest.raises(ProgrammingError, match='column "nope"'):
        build_index(spark, path, bloom="nope")


def test_tasks_that_run_twice_leave_nothing_misleading(spark, hayfork, monkeypatch):
    path = write_logs(hayfork.folder / "logs", range(4))
    once = spark.sparkContext.parallelize

    class Twice:
        def __init__(self, tasks, count):
            self.tasks = once(tasks, count)

        def map(self, work):
            self.tasks.map(work).collect()
            return self.tasks.map(work)

    monkeypatch.setattr(spark.sparkContext, "parallelize", Twice)
    assert build_index(spark, path, hash="trace")["rows_indexed"] == 4 * ROWS
    monkeypatch.undo()
    hayfork.index("verify", "logs")
    assert load(spark, path).where(f"trace = '{trace_of(ROWS)}'").count() == 4
    hayfork.index("update", "logs", "--purge")
    endings = sorted(name.split(".")[1] for name in os.listdir(f"{path}.hayfork"))
    assert endings == ["index", "pack"]


@pytest.fixture
def lake(logs, minio, bucket):
    files = {}
    for number in range(FILES):
        with open(f"{logs}/day={number % 3}/{number}.parquet", "rb") as file:
            files[f"logs/day={number % 3}/{number}.parquet"] = file.read()
    minio.put(bucket, files)
    return f"s3://{bucket}/logs/"


def test_s3_by_sparks_settings_which_no_plan_or_log_shows(spark, home, logs, lake, proxy):
    session = spark.newSession()
    settings = {"endpoint": proxy.endpoint, "access.key": KEY, "secret.key": SECRET}
    for name, value in settings.items():
        session.conf.set(f"fs.s3a.bucket.{lake.split('/')[2]}.{name}", value)
    build_index(session, lake.replace("s3:", "s3a:"), **INDEXES)
    register(session)
    condition = f"trace = '{trace_of(50_000)}'"
    proxy.take()
    found = load(session, lake).where(condition)
    assert rows(found) == rows(spark.read.parquet(logs).where(condition))
    assert len({r.path for r in proxy.take() if r.path.endswith(".parquet")}) == 1
    looked_up = lookup(found.select("trace"), lake)
    assert rows(looked_up) == rows(found)

    shown = [frame._jdf.queryExecution().toString() for frame in (found, looked_up)]
    shown += [log.read_text() for log in [home / "spark.log", *home.glob("work/*/*/std*")]]
    assert "BatchScan hayfork s3://" in shown[0] and "Finished task" in shown[2]
    assert not any(SECRET in text or KEY in text for text in shown)


def test_a_build_outlives_an_executor(spark, home, hayfork, lake, proxy, monkeypatch):
    for name, value in aws_environment(proxy.endpoint).items():
        monkeypatch.setenv(name, value)
    victims = executor_pids()
    assert len(victims) == 2

    def kill_at_first_draft(request):
        if request.path.endswith(".draft"):
            while victims:
                os.kill(victims.pop(), signal.SIGKILL)

    proxy.fault = kill_at_first_draft
    assert build_index(spark, lake, **INDEXES)["rows_indexed"] == FILES * ROWS
    assert "ExecutorLostFailure" in (home / "spark.log").read_text()
    hayfork.env |= aws_environment(proxy.endpoint)
    hayfork.index("verify", lake)
    assert {index["files"] for index in hayfork.indexes(lake).values()} == {FILES}
