"""Parquet files for tests, and a native DuckDB to compare with."""

import hashlib
import io

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq


def parquet(columns, **options):
    sink = io.BytesIO()
    pq.write_table(pa.table(columns), sink, **options)
    return sink.getvalue()


def twins():
    """Files of x = 1, 5, 9 and x = 1, 6, 9, with one size and one footer."""
    old, new = (parquet({"x": [1, x, 9]}, compression="none") for x in (5, 6))
    assert len(old) == len(new)
    assert old[-200:] == new[-200:]
    return old, new


def trace(number):
    return hashlib.md5(str(number).encode()).hexdigest()


def events(ids):
    return {
        "id": pa.array(ids, pa.int64()),
        "trace": [trace(i) for i in ids],
        "message": [f"call req={trace(-i - 1)} done" for i in ids],
        "level": [i % 3 for i in ids],
    }


def event_file(number, rows=1000):
    """Its ids count up from number * rows. It has two row groups."""
    ids = range(number * rows, (number + 1) * rows)
    return parquet(events(ids), row_group_size=rows // 2, max_rows_per_page=max(rows // 10, 1))


def write_events(hayfork, folder, numbers=range(3), rows=1000):
    for number in numbers:
        hayfork.write(f"{folder}/{number}.parquet", event_file(number, rows))


def by_trace(table, number):
    return f"SELECT id FROM {table} WHERE trace = '{trace(number)}'"


def snapshot(folder):
    """Whatever a write to the folder or its files would change."""
    return {
        path: (path.stat().st_mtime_ns, path.stat().st_ctime_ns, path.is_dir() or path.read_bytes())
        for path in [folder, *folder.rglob("*")]
    }


def native(**tables):
    """Arrow tables as DuckDB's own, with no optimizer."""
    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    connection.execute("SET TimeZone = 'UTC'; PRAGMA disable_optimizer")
    for name, rows in tables.items():
        connection.from_arrow(rows).create(name)
    return connection
