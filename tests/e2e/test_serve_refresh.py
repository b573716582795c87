"""Refresh and retention."""

import datetime
import re
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from served import replace_parquet, until

TIMES = {
    "timestamp": lambda s: datetime.datetime.fromtimestamp(s, datetime.UTC).replace(tzinfo=None),
    "timestamptz": lambda s: datetime.datetime.fromtimestamp(s, datetime.UTC),
    "unix_seconds": lambda s: s,
    "unix_millis": lambda s: s * 1000,
    "ISO8601": lambda s: datetime.datetime.fromtimestamp(s, datetime.UTC).isoformat(),
    "date": lambda s: datetime.datetime.fromtimestamp(s, datetime.UTC).date(),
}
DAY = 86_400


def dataset(name, path, time_format=None, **acceleration):
    timed = {"time_column": "at", "time_format": time_format} if time_format else {}
    return {"name": name, "from": f"file:{path}", "acceleration": acceleration} | timed


def test_readers_see_whole_indexed_versions(hayfork):
    rows = 50_000

    def publish(version):
        ids = [(i + 1000 * version) % rows for i in range(rows)]
        replace_parquet(hayfork.folder / "t.parquet", id=ids, version=[version] * rows)

    publish(0)
    often = dataset("t", "t.parquet", primary_key="id", refresh_check_interval="10ms")
    server = hayfork.serve(datasets=[often])

    def read():
        connection, seen, lookups = server.connect(), 0, 0
        while seen < 5:
            found = server.rows("SELECT * FROM t WHERE id IN (0, 49999)", connection=connection)
            assert {key for key, _ in found} == {0, 49_999}
            assert found[0][1] == found[1][1] >= seen
            seen, lookups = found[0][1], lookups + 1
        return lookups

    with ThreadPoolExecutor() as pool:
        reader = pool.submit(read)
        for version in range(1, 6):
            publish(version)
            until(lambda v=version: server.metric("refreshes_total", outcome="ok") > v)
        lookups = reader.result()
    assert server.metric("rows_read_total", index="primary_key") == 2 * lookups
    until(lambda: server.metric("refreshes_total", outcome="unchanged") > 0)
    assert server.metric("refreshes_total", outcome="ok") == 6


def test_failures_keep_the_old_rows_and_are_retried(hayfork):
    hayfork.env["FOLDER"] = "hidden-place"
    hayfork.write("good.csv", "id\n1\n")
    datasets = [
        dataset("late", "${env:FOLDER}/late.csv"),
        dataset("good", "good.csv", primary_key="id"),
    ]
    views = [{"name": "both_", "sql": "FROM good UNION ALL FROM late"}]
    server = hayfork.serve(datasets=datasets, views=views, ready=False)
    until(lambda: [d["status"] for d in server.datasets().values()] == ["Error", "Ready"])
    assert server.rows("FROM good") == [(1,)]
    assert server.request("/v1/ready").status == server.sql("FROM late").status == 503
    assert "hidden-place" not in str(server.datasets()) + server.log_path.read_text()
    hayfork.write("hidden-place/.late", "id\n2\n").rename(hayfork.folder / "hidden-place/late.csv")
    until(lambda: server.request("/v1/ready").status == 200)
    assert server.rows("FROM both_") == [(1,), (2,)]

    hayfork.write("good.csv", "id\n41\n41\n")
    assert server.refresh("good") == "Error"
    assert "41" in server.datasets()["good"]["error_message"]
    assert server.rows("FROM good") == [(1,)]
    assert server.request("/v1/ready").status == 200
    hayfork.write(".next", "id\n3\n").rename(hayfork.folder / "good.csv")
    until(lambda: server.datasets()["good"]["status"] == "Ready")
    assert server.rows("FROM both_") == [(3,), (2,)]


def test_the_refresh_route(hayfork):
    hayfork.write("t.csv", "id\n1\n2\n3\n")
    replace_parquet(hayfork.folder / "plain.parquet", id=[1])
    replace_parquet(hayfork.folder / "logs/0.parquet", id=range(5000))
    hayfork.index("add", "logs/", "--hash", "id")
    in_place = [
        {"name": "plain", "from": "file:plain.parquet"},
        {"name": "logs", "from": "file:logs/"},
    ]
    filtered = dataset("s.t", "t.csv", refresh_sql="FROM s.t WHERE id > 1")
    server = hayfork.serve(datasets=[filtered, *in_place])
    assert server.refresh("s.t", refresh_sql="SELECT * FROM s.t WHERE id < 3") == "Ready"
    assert server.rows("FROM s.t") == [(2,)]
    assert server.refresh("s.t") == "Ready"
    assert server.rows("FROM s.t") == [(2,), (3,)]
    for name, body, status in [
        ("nothing", "", 404),
        ("plain", "", 400),
        ("s.t", "[", 400),
        ("s.t", '{"refresh_mode": "append"}', 400),
        ("s.t", '{"refresh_sql": "FROM s.t) UNION (SELECT 1"}', 400),
    ]:
        assert server.request(f"/v1/datasets/{name}/acceleration/refresh", body).status == status

    replace_parquet(hayfork.folder / "logs/1.parquet", id=range(5000, 10_000))
    assert server.refresh("logs") == "Ready"
    assert server.rows("SELECT * FROM logs WHERE id = 7000") == [(7000,)]
    assert server.metric("rows_read_total", table="logs") == 1


def test_append_in_every_time_format(hayfork):
    def publish(file, **days):
        for name, convert in TIMES.items():
            times = [convert(day * DAY) for day in days.values()]
            replace_parquet(hayfork.folder / f"{name}/{file}.parquet", id=list(days), at=times)

    publish(0, a=10, b=20)
    datasets = [
        dataset(f"{name.lower()}_{kind}", f"{name}/", name, refresh_mode="append", **options)
        for name in TIMES
        for kind, options in {"strict": {}, "overlap": {"refresh_append_overlap": "5d"}}.items()
    ]
    server = hayfork.serve(datasets=datasets)
    publish(1, ancient=14, late=15, tied=20, new=21)
    for name in server.datasets():
        expected = ["a", "b", *([] if "strict" in name else ["late"]), "new", "tied"]
        for _ in range(2):
            assert server.refresh(name) == "Ready"
            assert [row[0] for row in server.rows(f"FROM {name} ORDER BY id")] == expected, name
    assert server.refresh("date_strict", refresh_mode="full") == "Ready"
    assert len(server.rows("FROM date_strict")) == 6


@pytest.mark.parametrize(("rule", "kept"), [("upsert", "second"), ("drop", "first")])
def test_append_with_a_key(hayfork, rule, kept):
    replace_parquet(hayfork.folder / "t/0.parquet", id=[1], at=[10], v=["first"])
    options = {"primary_key": "id", "on_conflict": {"id": rule}, "refresh_check_interval": "10ms"}
    server = hayfork.serve(
        datasets=[dataset("t", "t/", "unix_seconds", refresh_mode="append", **options)]
    )
    replace_parquet(hayfork.folder / "t/1.parquet", id=[1, 2], at=[11, 12], v=["second", "x"])
    until(lambda: server.rows("SELECT v FROM t ORDER BY id") == [(kept,), ("x",)])
    replace_parquet(hayfork.folder / "t/2.parquet", id=[3], at=[13])
    until(lambda: server.rows("SELECT v FROM t WHERE id = 3") == [(None,)])
    replace_parquet(hayfork.folder / "t/3.parquet", id=[4], at=[14], extra=[1])
    until(lambda: "columns have changed" in str(server.datasets()))


def test_retention(hayfork):
    now = int(time.time())
    options = {"retention_check_enabled": True, "retention_period": "3d", "primary_key": "id"}
    datasets = []
    for name, convert in TIMES.items():
        times = [convert(now - 5 * DAY), convert(now), None]
        replace_parquet(hayfork.folder / f"{name}.parquet", id=[1, 2, 3], at=times)
        each = dataset(f"t_{name}", f"{name}.parquet", name, **options)
        each["acceleration"]["retention_check_interval"] = "100ms"
        datasets.append(each | {"access": "read_write"})
    server = hayfork.serve(datasets=datasets)
    for name in TIMES:
        assert server.rows(f"SELECT id FROM t_{name}") == [(2,), (3,)]
        server.rows(f"INSERT INTO t_{name} VALUES (4, ?)", [str(TIMES[name](now - 5 * DAY))])
    until(lambda: server.metric("rows_expired_total") == len(TIMES))
    for name in TIMES:
        assert server.rows(f"SELECT id FROM t_{name}") == [(2,), (3,)]


def test_a_clients_terms_hold_for_one_refresh(hayfork):
    replace_parquet(hayfork.folder / "t/0.parquet", id=[1, 2], at=[10, 20])
    server = hayfork.serve(datasets=[dataset("t", "t/", "unix_seconds", refresh_mode="append")])
    narrow = '{"refresh_sql": "FROM t WHERE id = 2"}'
    assert server.request("/v1/datasets/t/acceleration/refresh", narrow).status == 400
    assert server.refresh("t", refresh_mode="full", refresh_sql="FROM t WHERE id = 2") == "Ready"
    assert server.rows("SELECT id FROM t") == [(2,)]
    assert server.refresh("t") == "Ready"
    assert server.rows("SELECT id FROM t") == [(1,), (2,)]

    hayfork.write("t/0.parquet", "not Parquet")
    assert server.refresh("t", refresh_mode="full") == "Error"
    replace_parquet(hayfork.folder / "t/0.parquet", id=[3], at=[5])
    until(lambda: server.datasets()["t"]["status"] == "Ready")
    assert server.rows("SELECT id FROM t") == [(3,)]


def test_an_overlap_goes_by_key_and_time(hayfork):
    replace_parquet(hayfork.folder / "t/9.parquet", id=[1], at=[100], v=["old"])
    replace_parquet(hayfork.folder / "u/0.parquet", id=[1, 2], at=[100, 101], v=["a", "b"])
    options = {"refresh_mode": "append", "refresh_append_overlap": "1m", "primary_key": "id"}
    upsert = dataset("t", "t/", "unix_seconds", on_conflict={"id": "upsert"}, **options)
    keyed = dataset("u", "u/", "unix_seconds", **options) | {"access": "read_write"}
    server = hayfork.serve(datasets=[upsert, keyed])
    replace_parquet(hayfork.folder / "t/10.parquet", id=[1], at=[105], v=["new"])
    for mode in ("append", "append", "full"):
        assert server.refresh("t", refresh_mode=mode) == "Ready"
        assert server.rows("SELECT v FROM t") == [("new",)]
    (hayfork.folder / "t/10.parquet").unlink()
    assert server.refresh("t") == "Ready"
    assert server.rows("SELECT v FROM t") == [("new",)]

    server.rows("UPDATE u SET v = 'edited' WHERE id = 1")
    replace_parquet(hayfork.folder / "u/1.parquet", id=[3], at=[102], v=["c"])
    assert server.refresh("u") == "Ready"
    assert server.rows("SELECT v FROM u ORDER BY id") == [("edited",), ("b",), ("c",)]
    replace_parquet(hayfork.folder / "u/2.parquet", id=[3], at=[103], v=["again"])
    assert server.refresh("u") == "Error"


def test_rows_are_filtered_as_they_are_read(hayfork):
    rows, files = 125_000, 128
    first = hayfork.folder / "t/0.parquet"
    replace_parquet(first, at=[None, *range(1, rows)], **dict.fromkeys("abc", range(rows)))
    for i in range(1, files):
        first.with_stem(str(i)).hardlink_to(first)
    retention = {"retention_check_enabled": True, "retention_period": "1d"}
    for options in ({"refresh_sql": "SELECT * FROM t WHERE abs(a) = 7"}, retention):
        server = hayfork.serve(datasets=[dataset("t", "t/", "unix_seconds", **options)])
        assert server.rows("SELECT count(*) FROM t") == [(files,)]
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        assert int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 < files * rows * 32
    whole = dataset("t", "u/", refresh_sql="SELECT count(*) n FROM t")
    (hayfork.folder / "u").mkdir()
    for i in range(10):
        (hayfork.folder / f"u/{i}.parquet").hardlink_to(first)
    assert hayfork.serve(datasets=[whole]).rows("FROM t") == [(10 * rows,)]
