"""Running out of memory, disk or file handles is an error, after which the database works."""

import pytest

# `scarce` takes the resource away, leaving more of it at each step, and `plenty` gives it back.
SHORTAGES = {
    "memory": """
def scarce(step):
    used = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
    limit(resource.RLIMIT_DATA, used + (step + 1) * (24 << 20))
def plenty():
    limit(resource.RLIMIT_DATA)
BYTES = 500_000
""",
    "disk": """
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
def scarce(step):
    limit(resource.RLIMIT_FSIZE, step * step * 3000)
def plenty():
    limit(resource.RLIMIT_FSIZE)
BYTES = 320
""",
    "handles": """
held = []
def scarce(step):
    limit(resource.RLIMIT_NOFILE, 200)
    with contextlib.suppress(OSError):
        while True:
            held.append(os.open("/dev/null", os.O_RDONLY))
    for _ in range(step):
        os.close(held.pop())
def plenty():
    limit(resource.RLIMIT_NOFILE)
    while held:
        os.close(held.pop())
BYTES = 320
""",
}

SCRIPT = """
import contextlib, os, resource, signal, warnings
from pathlib import Path
import hayfork

def limit(kind, soft=None):
    hard = resource.getrlimit(kind)[1]
    resource.setrlimit(kind, (hard if soft is None else soft, hard))
{shortage}
warnings.simplefilter("ignore")
Path("more.csv").write_bytes("id;v\\r-1;é\\r".encode())
db = hayfork.connect("db")
db.sql("SET threads = 2")
db.sql("CREATE TABLE t (id BIGINT PRIMARY KEY, v TEXT) WITH (STORE = {store})")
db.sql("COPY (SELECT -2 AS id, 'x' AS v) TO 'more.parquet'")
db.sql("FROM t").fetchall()
expected, failures = set(), 0
for step in range(5):
    ids = range(step * 1000, step * 1000 + 200)
    rows = f"SELECT i, repeat(md5(i::TEXT), {{BYTES // 32}}) FROM unnest({{list(ids)}}) r(i)"
    for sql, added in [
        ("INSERT INTO t " + rows, ids),
        ("UPSERT INTO t FROM 'more.csv'", [-1]),
        ("UPSERT INTO t FROM 'more.parquet'", [-2]),
        ("ALTER TABLE t COMPACT", []),
    ]:
        scarce(step)
        try:
            db.sql(sql)
            expected.update(added)
        except (hayfork.Error, MemoryError):
            failures += 1
        finally:
            plenty()
        assert {{id for (id,) in db.sql("SELECT id FROM t").fetchall()}} == expected, sql
    db.sql("INSERT INTO t VALUES (?, 'after')", [ids.stop])
    expected.add(ids.stop)
db.sql("ALTER TABLE t COMPACT")
if "{store}" != "MEMORY":
    db.close()
    db = hayfork.connect("db")
assert {{id for (id,) in db.sql("SELECT id FROM t").fetchall()}} == expected
print(failures)
"""


@pytest.mark.parametrize("store", ["MEMORY", "COLUMN", "ROW"])
@pytest.mark.parametrize("shortage", SHORTAGES)
def test_a_statement_that_runs_out_changes_nothing(python, shortage, store):
    assert int(python(SCRIPT.format(shortage=SHORTAGES[shortage], store=store))) > 0
