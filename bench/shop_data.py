"""The shop's data, which is TPC-H's, and the engines that hold it, each in its best set-up.

The folder keeps the files under plain/, links to them with their indexes under indexed/, and
SQLite's database. Whatever is missing is made again.
"""

import shutil
import sqlite3
import subprocess
import sys
import sysconfig
from contextlib import closing
from functools import cache
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from event_engines import quoted

import hayfork

TPCH_TABLES = "customer lineitem nation orders part partsupp region supplier"
# The application's names for four of the tables.
SHOP_TABLES = {"customers": "customer", "orders": "orders", "items": "lineitem", "parts": "part"}
VIEWS = {name: name for name in TPCH_TABLES.split()} | SHOP_TABLES
PRIMARY_KEYS = {"customers": "c_custkey", "orders": "o_orderkey", "parts": "p_partkey"}
# The other indexes of each table. A unique one is a hash index.
INDEXES: dict[str, dict[tuple[str, ...], str]] = {
    "customers": {("c_email",): "unique"},
    "orders": {
        ("o_custkey",): "hash",
        ("o_orderdate", "o_orderkey"): "sorted",
        ("o_totalprice",): "sorted",
    },
    "items": {("l_orderkey",): "hash", ("l_partkey",): "hash"},
    "parts": {},
}


def email_of(customer: int) -> str:
    return f"user{customer * 2654435761 % 2**32:08x}@example.com"


def generate(folder: Path, scale: float) -> None:
    """Writes the eight tables, a folder each, and gives the customers an e-mail address."""
    print("generating TPC-H at scale", scale, file=sys.stderr)
    unfinished = folder / "partial"
    shutil.rmtree(unfinished, ignore_errors=True)
    program = Path(sysconfig.get_path("scripts")) / "tpchgen-cli"
    options = [f"--scale-factor={scale}", f"--output-dir={unfinished}", "--parts=1", "--quiet"]
    subprocess.run([program, "parquet", *options], check=True)
    (file,) = (unfinished / "customer").iterdir()
    group_rows = pq.read_metadata(file).row_group(0).num_rows
    customers = pq.read_table(file)
    emails = pa.array(map(email_of, customers["c_custkey"].to_pylist()))
    pq.write_table(customers.append_column("c_email", emails), file, row_group_size=group_rows)
    unfinished.rename(folder / "plain")


def add_indexes(folder: Path) -> None:
    """Links each file under indexed/, and builds the indexes that are not there yet."""
    for file in (folder / "plain").glob("*/*.parquet"):
        link = folder / "indexed" / file.parent.name / file.name
        if not link.exists():
            link.parent.mkdir(parents=True, exist_ok=True)
            link.hardlink_to(file)
    with hayfork.connect() as db:
        for name, others in INDEXES.items():
            key = {(PRIMARY_KEYS[name],): "hash"} if name in PRIMARY_KEYS else {}
            table = db.table(folder / "indexed" / SHOP_TABLES[name])
            built = {index["index_name"] for index in table.indexes()}
            for columns, kind in (key | others).items():
                if (index := f"by_{columns[0]}") not in built:
                    print("indexing", *columns, file=sys.stderr)
                    table.add_index(list(columns), kind.replace("unique", "hash"), name=index)


@cache
def read_table(folder: Path, name: str) -> pa.Table:
    """Text comes as plain strings, which a memory table shares with Arrow."""
    table = pq.read_table(folder / "plain" / SHOP_TABLES[name])
    plain = [f.with_type(pa.string()) if f.type == pa.string_view() else f for f in table.schema]
    return table.cast(pa.schema(plain))


def hayfork_in_memory(folder: Path, names: list[str]) -> hayfork.Database:
    db = hayfork.connect()
    for name in names:
        table = db.register(name, read_table(folder, name), primary_key=PRIMARY_KEYS.get(name))
        for columns, kind in INDEXES[name].items():
            table.add_index(list(columns), kind.replace("unique", "hash"), unique=kind == "unique")
    return db


def hayfork_in_place(files: Path) -> hayfork.Database:
    db = hayfork.connect()
    for view, table in VIEWS.items():
        db.sql(f"CREATE VIEW {view} AS SELECT * FROM {quoted(files / table)}")
    return db


def duckdb_in_place(files: Path) -> duckdb.DuckDBPyConnection:
    db = duckdb.connect(
        config={"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    )
    db.execute("SET parquet_metadata_cache = true; SET async_threads = 0")
    for view, table in VIEWS.items():
        (file,) = (files / table).iterdir()
        db.execute(f"CREATE VIEW {view} AS SELECT * FROM {quoted(file)}")
    return db


def sqlite_values(column: pa.Array) -> list[object]:
    """SQLite holds amounts as cents and dates as days, which is its fastest way."""
    if pa.types.is_decimal(column.type):
        column = pc.multiply(column, 100).cast("int64")
    elif pa.types.is_date(column.type):
        column = column.cast("int32")
    return list(column.to_numpy(zero_copy_only=False).tolist())


def write_sqlite(folder: Path) -> None:
    """Each table is stored in the order of its key, so the items of an order lie together."""
    print("writing SQLite's database", file=sys.stderr)
    unfinished = folder / "partial.sqlite"
    unfinished.unlink(missing_ok=True)
    with closing(sqlite3.connect(unfinished)) as db:
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA cache_size = -2000000")
        for name, indexes in INDEXES.items():
            table = read_table(folder, name)
            typed = (
                f"{f.name} {'TEXT' if f.type == pa.string() else 'INTEGER'}" for f in table.schema
            )
            key = PRIMARY_KEYS.get(name, "l_orderkey, l_linenumber")
            layout = "" if name in PRIMARY_KEYS else "WITHOUT ROWID"
            db.execute(f"CREATE TABLE {name} ({', '.join(typed)}, PRIMARY KEY ({key})) {layout}")
            insert = f"INSERT INTO {name} VALUES ({', '.join('?' * table.num_columns)})"
            for batch in table.to_batches(100_000):
                db.executemany(insert, zip(*map(sqlite_values, batch.columns), strict=True))
            for columns, kind in indexes.items():
                if not key.startswith(columns[0]):
                    index = f"{'UNIQUE ' * (kind == 'unique')}INDEX by_{columns[0]}"
                    db.execute(f"CREATE {index} ON {name} ({', '.join(columns)})")
        db.executescript("ANALYZE")
    unfinished.rename(folder / "shop.sqlite")


def sqlite_in_memory(folder: Path) -> sqlite3.Cursor:
    if not (folder / "shop.sqlite").exists():
        write_sqlite(folder)
    db = sqlite3.connect(":memory:", isolation_level=None)
    with closing(sqlite3.connect(folder / "shop.sqlite")) as stored:
        stored.backup(db)
    # The transaction stays open, which saves each query from starting one.
    return db.executescript("PRAGMA locking_mode = EXCLUSIVE; PRAGMA temp_store = MEMORY; BEGIN")
