"""What COPY TO and --output write, and what they leave alone."""

import os
import stat
from decimal import Decimal

import pyarrow as pa
import pyarrow.feather as feather
import pyarrow.parquet as pq
import pytest

ODD = 2**53 + 1
NAMES = ["x.csv", "x.csv.gz", "x.json", "x.parquet", "x.arrow"]


def write(hayfork, way, query, name):
    if way == "copy":
        return hayfork.run("sql", f"COPY ({query}) TO '{name}'")
    return hayfork.run("sql", "--output", name, query)


@pytest.mark.parametrize("way", ["copy", "output"])
def test_a_hugeint_keeps_its_digits_in_parquet(hayfork, way):
    query = f"""SELECT h, h, [h, NULL] l, {{'a': [{{'b': h}}], 'c': 'x'}} s, MAP {{h: h}} m,
                       NULL::STRUCT(a HUGEINT) n FROM (SELECT sum({ODD}) h)"""
    assert write(hayfork, way, query, "h.parquet").returncode == 0
    (row,) = pq.read_table(hayfork.folder / "h.parquet").to_pylist()
    h = Decimal(ODD)
    assert list(row.values()) == [h, h, [h, None], {"a": [{"b": h}], "c": "x"}, [(h, h)], None]


@pytest.mark.parametrize("way", ["copy", "output"])
def test_a_hugeint_that_parquet_cannot_hold_is_refused(hayfork, way):
    done = write(hayfork, way, f"SELECT [{2**127 - 1}::HUGEINT] h", "h.parquet")
    assert done.returncode == 1
    assert "39 digits" in done.stderr
    assert not os.listdir(hayfork.folder)


def test_a_hugeint_keeps_its_digits_in_rows_arrays_and_unions(hayfork):
    values = "row(h, 1) r, [h]::HUGEINT[1] a, union_value(n := h) u"
    hayfork.sql(f"COPY (SELECT {values} FROM (SELECT sum({ODD}) h)) TO 'h.parquet'")
    (row,) = pq.read_table(hayfork.folder / "h.parquet").to_pylist()
    assert [list(row["r"].values()), row["a"], row["u"]["n"]] == [[ODD, 1], [ODD], ODD]


def test_partitions_and_order_survive_the_exact_types(hayfork):
    query = f"SELECT i % 2 k, ({ODD} + i)::UHUGEINT u FROM range(4) r(i) ORDER BY i DESC"
    hayfork.sql(f"COPY ({query}) TO 'd' (FORMAT parquet, PARTITION_BY (k))")
    hayfork.sql(f"COPY ({query}) TO 'u.pq' (COMPRESSION zstd, KV_METADATA {{a: 'b'}})")
    assert sorted(pq.read_table(hayfork.folder / "d/k=1")["u"].to_pylist()) == [ODD + 1, ODD + 3]
    assert pq.read_table(hayfork.folder / "u.pq")["u"].to_pylist() == [
        ODD + i for i in (3, 2, 1, 0)
    ]


def test_an_interval_is_not_cut_to_milliseconds(hayfork):
    hayfork.sql("COPY (SELECT INTERVAL '1.5 seconds' i) TO 'i.parquet'")
    sql = "COPY (SELECT [INTERVAL '1.0005 seconds'] i) TO 'i.parquet'"
    assert "only milliseconds" in hayfork.error(sql)


@pytest.mark.parametrize(
    "target", ["'x.arrow'", "'x.FEATHER' (COMPRESSION zstd)", "'x.bin' (FORMAT arrow)"]
)
def test_an_arrow_ending_gives_arrow(hayfork, target):
    hayfork.sql(f"COPY (SELECT i, [i::TEXT] l FROM range(40000) r(i) ORDER BY i) TO {target}")
    expected = pa.table({"i": range(40_000), "l": [[str(i)] for i in range(40_000)]})
    assert feather.read_table(hayfork.folder / target.split("'")[1]).equals(expected)


@pytest.mark.parametrize("way", ["copy", "output"])
@pytest.mark.parametrize("name", ["x.xlsx", "x.avro", "x.csv.bz2", "x.orc.gz", "x.arrow.gz"])
def test_the_ending_of_another_format_is_refused(hayfork, way, name):
    done = write(hayfork, way, "SELECT 1", name)
    assert done.returncode != 0
    assert name in done.stderr
    assert not os.listdir(hayfork.folder)


def test_text_endings_and_older_syntax(hayfork):
    sql = """CREATE TABLE t AS SELECT 'ann' a, 2 b;
             COPY t TO 'x.tsv'; COPY t (a) TO 'x.txt'; COPY t TO ('x.' || 'xlsx') (FORMAT csv);
             COPY t TO x.dat WITH CSV HEADER DELIMITER ';' FORCE QUOTE *;
             COPY t TO 'x.csv' (FORCE_QUOTE (a), HEADER false)"""
    hayfork.sql(sql)
    assert {path.name: path.read_text() for path in hayfork.folder.iterdir()} == {
        "x.tsv": "a\tb\nann\t2\n",
        "x.txt": "ann\n",
        "x.xlsx": "a,b\nann,2\n",
        "x.dat": '"a";"b"\n"ann";"2"\n',
        "x.csv": '"ann",2\n',
    }
    assert hayfork.sql("COPY (SELECT 1 a) TO STDOUT") == "a\n1\n"


@pytest.mark.parametrize("name", NAMES)
def test_replacing_a_file_keeps_its_mode_its_links_and_its_neighbours(hayfork, name):
    old = hayfork.write(f"real/{name}", "old")
    old.chmod(0o600)
    neighbours = [hayfork.write(f"{folder}/tmp_{name}", "mine") for folder in [".", "real"]]
    (hayfork.folder / name).symlink_to(old)
    before = sorted(hayfork.folder.rglob("*"))

    failing = "SELECT CASE WHEN i < 300000 THEN i ELSE error('late') END FROM range(300001) r(i)"
    assert "late" in hayfork.error(f"COPY ({failing}) TO '{name}'")
    assert old.read_text() == "old"

    hayfork.sql(f"COPY (SELECT 7 a) TO '{name}'")
    if name == "x.arrow":
        assert feather.read_table(old).to_pylist() == [{"a": 7}]
    else:
        assert hayfork.rows(f"FROM 'real/{name}'") == [(7,)]
    assert (hayfork.folder / name).is_symlink()
    assert stat.S_IMODE(old.stat().st_mode) == 0o600
    assert [path.read_text() for path in neighbours] == ["mine", "mine"]
    assert sorted(hayfork.folder.rglob("*")) == before


def test_a_file_can_be_rewritten_from_itself(hayfork):
    hayfork.write("x.csv", "a\n1\n2\n")
    assert hayfork.rows("COPY (FROM 'x.csv' WHERE a > 1) TO 'x.csv'; FROM 'x.csv'") == [(2,)]


def test_a_copy_that_fails_while_it_writes_ends(hayfork):
    """With DuckDB's threads for writing, about one attempt in five hung for ever."""
    late = "SELECT CASE WHEN i < 300000 THEN i ELSE error('late') END FROM range(300001) r(i)"
    for _ in range(15):
        assert "late" in hayfork.error(f"COPY ({late}) TO 'x.csv'")
    assert not os.listdir(hayfork.folder)
