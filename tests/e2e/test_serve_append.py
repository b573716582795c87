"""An append loads each row of the source once, and leaves clients' writes alone."""

import datetime
import os
import random
from collections import Counter

import pyarrow as pa
import pytest
from served import replace_parquet, until

DAY = datetime.date(2031, 5, 2)
NEXT_DAY = datetime.date(2031, 5, 3)


class Appending:
    """Serves the folder `t` in append mode. Its files have the columns `day` and `v`."""

    def __init__(self, hayfork, extension="parquet", scheduled=False):
        self.hayfork, self.extension, self.scheduled = hayfork, extension, scheduled

    def serve(self, dataset=(), **acceleration):
        if self.scheduled:
            acceleration["refresh_check_interval"] = "20ms"
        settings = {
            "name": "t",
            "from": "file:t/",
            "access": "read_write",
            "time_column": "day",
            "acceleration": {"refresh_mode": "append", **acceleration},
        }
        self.server = self.hayfork.serve(datasets=[settings | dict(dataset)])
        return self.server

    def path(self, name):
        return self.hayfork.folder / f"t/{name}.{self.extension}"

    def write(self, name, *rows):
        if self.extension == "parquet":
            days, values = zip(*rows, strict=True)
            replace_parquet(self.path(name), day=pa.array(days, pa.date32()), v=values)
        else:
            text = "day,v\n" + "".join(f"{day or ''},{v}\n" for day, v in rows)
            self.hayfork.write("t/.partial", text).rename(self.path(name))

    def values(self):
        """The values of `v`, in one sorted string, once the files as they are have been read."""
        if self.scheduled:
            # The first of these checks may have listed the files before they changed.
            checks = self.server.metric("refreshes_total")
            until(lambda: self.server.metric("refreshes_total") >= checks + 2)
            assert self.server.metric("refreshes_total", outcome="failed") == 0
        else:
            assert self.server.refresh("t") == "Ready", self.server.datasets()
        return "".join(v for (v,) in self.server.rows("SELECT v FROM t ORDER BY v"))


@pytest.fixture(params=["parquet", "csv", "parquet on a schedule", "csv on a schedule"])
def source(hayfork, request):
    return Appending(hayfork, request.param.split()[0], "schedule" in request.param)


def test_rows_of_the_latest_time_are_loaded_once(source):
    source.write("0", (DAY, "a"))
    source.serve()
    source.write("1", (DAY, "b"))
    assert source.values() == source.values() == "ab"
    source.write("2", (DAY, "a"), (DAY, "a"), (None, "n"))
    assert source.values() == "aaabn", "true duplicates, and a row without a time"
    source.write("1", (DAY, "b"), (DAY, "b"), (DAY, "c"))
    assert source.values() == "aaabbcn", "a file that has grown"
    source.write("0", (DAY, "a"))
    assert source.values() == "aaabbcn", "a file that is written again"
    source.path("1").rename(source.path("3"))
    assert source.values() == "aaabbcn", "a file that is renamed"
    source.path("2").unlink()
    source.write("4", (DAY, "d"))
    assert source.values() == "aaabbcdn"
    source.write("5", (DAY, "a"), (DAY, "a"), (None, "n"), (NEXT_DAY, "e"))
    assert source.values() == "aaabbcden", "rows that come back in another file"
    source.write("6", (NEXT_DAY, "e"))
    assert source.values() == "aaabbcdeen"


def test_a_folder_that_grows_at_random_ends_up_as_it_is(hayfork):
    source, draw, day = Appending(hayfork, scheduled=True), random.Random(7), DAY
    files = {0: [(day, "a")]}
    source.write(0, *files[0])
    source.serve()
    for step in range(1, 30):
        day += datetime.timedelta(draw.random() < 0.15)
        name = draw.choice([step, draw.choice(list(files))])
        files.setdefault(name, []).extend((day, draw.choice("ab")) for _ in range(2))
        draw.shuffle(files[name])
        source.write(name, *files[name])
        if draw.random() < 0.6:
            assert Counter(source.values()) == Counter(v for f in files.values() for _, v in f)


@pytest.mark.parametrize(
    "settings",
    [{}, {"refresh_append_overlap": "2d"}, {"primary_key": "v", "on_conflict": {"v": "upsert"}}],
    ids=["plain", "overlap", "upsert"],
)
def test_an_append_keeps_what_clients_wrote(hayfork, settings):
    source = Appending(hayfork)
    source.write("0", (DAY, "a"), (DAY, "b"), (DAY, "c"))
    server = source.serve(**settings)
    server.rows("DELETE FROM t WHERE v = 'a'")
    server.rows("UPDATE t SET v = 'x' WHERE v = 'b'")
    server.rows("INSERT INTO t VALUES ('2099-01-01', 'z')")
    source.write("0", (DAY, "a"), (DAY, "b"), (DAY, "c"), (DAY, "d"))
    source.write("1", (NEXT_DAY, "e"))
    assert source.values() == source.values() == "cdexz"


def test_an_upsert_follows_a_key_back_to_an_earlier_value(hayfork):
    source = Appending(hayfork)
    source.write("0", (DAY, "a"))
    source.serve(primary_key="day", on_conflict={"day": "upsert"})
    for value in "bab":
        source.write("0", (DAY, value))
        assert source.values() == value


def test_rows_before_the_overlap_are_reported(hayfork):
    source = Appending(hayfork)
    source.write("0", (NEXT_DAY, "a"))
    server = source.serve()
    source.write("1", (DAY, "b"), (NEXT_DAY, "c"))
    assert source.values() == "ac"
    (warning,) = server.events("warning")
    assert "refresh_append_overlap" in warning["message"]
    assert server.refresh("t", refresh_mode="full") == "Ready"
    assert source.values() == "abc"


def test_early_rows_are_reported_though_other_files_go_or_change(hayfork):
    source = Appending(hayfork)
    source.write("0", (DAY, "a"))
    source.write("1", (DAY, "b"), (NEXT_DAY, "c"))
    server = source.serve()
    source.path("0").rename(source.path("2"))
    assert (source.values(), server.events("warning")) == ("abc", [])
    source.path("2").unlink()
    source.write("1", (DAY, "b"), (NEXT_DAY, "c"), (NEXT_DAY, "d"))
    source.write("3", (DAY, "x"), (DAY, "y"))
    assert source.values() == "abcd"
    (warning,) = server.events("warning")
    assert ": 2 of the rows" in warning["message"]


def test_an_overlap_of_an_hour_covers_the_day_before(hayfork):
    source = Appending(hayfork)
    source.write("0", (NEXT_DAY, "a"))
    source.serve(refresh_append_overlap="1h")
    source.write("1", (DAY, "b"))
    assert source.values() == "ab"


def test_a_new_text_file_gets_the_types_of_the_whole_folder(hayfork):
    source = Appending(hayfork, "csv", scheduled=True)
    source.write("0", (DAY, "a"))
    source.serve()
    source.write("1", (DAY, "1.50"))
    assert source.values() == "1.50a"


def test_a_refresh_sql_over_several_rows_sees_every_file(hayfork):
    source = Appending(hayfork, scheduled=True)
    source.write("0", (DAY, "a"))
    source.serve(refresh_sql="SELECT DISTINCT * FROM t")
    source.write("1", (DAY, "a"), (DAY, "b"))
    assert source.values() == "ab"


def test_columns_that_describe_a_file_do_not_make_its_rows_new(source):
    source.write("0", (DAY, "a"))
    server = source.serve({"metadata": {"_size": "enabled", "_last_modified": "enabled"}})
    source.write("0", (DAY, "a"), (DAY, "b"))
    assert source.values() == "ab"
    assert server.rows("SELECT _size FROM t WHERE v = 'b'") == [(source.path("0").stat().st_size,)]


@pytest.mark.parametrize("column", ["last_modified", "_last_modified"])
@pytest.mark.parametrize("extension", ["parquet", "csv"])
def test_an_append_by_the_time_of_the_files(hayfork, column, extension):
    source = Appending(hayfork, extension)
    source.write("0", (NEXT_DAY, "a"))
    server = source.serve({"time_column": column})
    source.write("1", (NEXT_DAY, "a"), (DAY, "b"))
    os.utime(source.path("1"), (86_400, 86_400))
    assert source.values() == "aab", "a file that is copied in with an old time"
    source.path("0").chmod(0o600)
    assert source.values() == "aab"
    times = server.rows("SELECT epoch(_last_modified) FROM t WHERE v = 'b'")
    assert times == [(86_400,)]


def test_a_column_named_last_modified_comes_before_the_time_of_the_files(hayfork):
    replace_parquet(hayfork.folder / "t/0.parquet", last_modified=[DAY], v=["a"])
    source = Appending(hayfork)
    server = source.serve({"time_column": "last_modified"})
    replace_parquet(hayfork.folder / "t/0.parquet", last_modified=[DAY, DAY], v=["a", "b"])
    assert source.values() == "ab"
    assert server.rows("FROM t WHERE v = 'a'") == [("2031-05-02", "a")]


@pytest.mark.parametrize("access", ["read", "read_write"])
def test_an_append_on_request_to_a_dataset_of_full_refreshes(hayfork, access):
    source = Appending(hayfork)
    source.write("0", (DAY, "a"), (DAY, "c"))
    server = source.serve({"access": access}, refresh_mode="full")
    deleted = server.sql("DELETE FROM t WHERE v = 'c'").status == 200
    assert deleted == (access == "read_write")
    source.write("1", (DAY, "a"), (DAY, "b"))
    for _ in range(2):
        assert server.refresh("t", refresh_mode="append") == "Ready"
        values = "".join(v for (v,) in server.rows("SELECT v FROM t ORDER BY v"))
        assert values == ("aab" if deleted else "aabc")


def test_an_append_keeps_every_type(hayfork):
    def publish(name, *numbers):
        columns = {
            "day": pa.array([10**18 + 1] * len(numbers), pa.timestamp("ns", "UTC")),
            "v": [str(n) for n in numbers],
            "nan": [float("nan")] * len(numbers),
            "nested": [{"list": [n, None]} for n in numbers],
            "map": pa.array([[("k", n)] for n in numbers], pa.map_(pa.string(), pa.int8())),
            "wait": pa.array(numbers, pa.duration("s")),
            "nothing": pa.nulls(len(numbers)),
        }
        replace_parquet(hayfork.folder / f"t/{name}.parquet", **columns)

    publish("0", 1)
    source = Appending(hayfork)
    server = source.serve(refresh_append_overlap="1s")
    publish("0", 1, 2)
    publish("1", 1)
    assert source.values() == "112"
    assert server.rows("SELECT DISTINCT epoch_ns(day) FROM t") == [(10**18 + 1,)]


def test_a_soft_delete_removes_the_version_that_it_replaces(hayfork):
    source = Appending(hayfork)
    first = {"day": [DAY] * 4, "v": list("abca"), "gone": [False, False, False, True]}
    replace_parquet(source.path("0"), **first)
    source.serve(
        primary_key="v",
        on_conflict={"v": "upsert"},
        retention_check_enabled=True,
        retention_sql="DELETE FROM t WHERE gone",
    )
    assert source.server.rows("SELECT v FROM t ORDER BY v") == [("b",), ("c",)]
    replace_parquet(source.path("1"), day=[DAY], v=["b"], gone=[True])
    assert source.values() == source.values() == "c"
