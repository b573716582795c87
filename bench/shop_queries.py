"""The shop's queries, spelled as an application's developer or an ORM writes them."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
from shop_data import email_of
from targets import JOIN_KEYS

# A list of parameters, or a DataFrame that the query reads as the table `wanted`.
Probe = Any

COLUMNS = ("o_orderkey", "o_custkey", "o_orderstatus", "o_totalprice", "o_orderdate", "o_comment")
PLAIN = ", ".join(COLUMNS)
ALIASED = ", ".join(f"o.{column}" for column in COLUMNS)
SQLALCHEMY = ", ".join(f"orders.{column} AS orders_{column}" for column in COLUMNS)
DJANGO = ", ".join(f'"orders"."{column}"' for column in COLUMNS)
LOOKUPS = {
    "alias": f"SELECT {ALIASED} FROM orders o WHERE o.o_orderkey = ?",
    "qualified": f"SELECT {SQLALCHEMY} \nFROM orders \nWHERE orders.o_orderkey = ?",
    "quoted": f'SELECT {DJANGO} FROM "orders" WHERE "orders"."o_orderkey" = ? LIMIT 21',
    "brackets": f"SELECT {PLAIN} FROM orders WHERE (o_orderkey = ?)",
    "cast": f"SELECT {PLAIN} FROM orders WHERE o_orderkey = CAST(? AS BIGINT)",
    "offset": f"SELECT {SQLALCHEMY} \nFROM orders \nWHERE orders.o_orderkey = ?\n LIMIT 1 OFFSET 0",
}
EMAIL = "SELECT c.c_custkey, c.c_name, c.c_acctbal FROM customers AS c WHERE c.c_email = ?"
LATEST = f"""
    SELECT {ALIASED} FROM orders o WHERE o.o_custkey = ?
    ORDER BY o.o_orderdate DESC, o.o_orderkey DESC LIMIT 20"""
ORDER_PAGE = """
    SELECT o.o_orderkey, o.o_orderdate, o.o_totalprice, c.c_name, c.c_email,
           i.l_linenumber, i.l_quantity, i.l_extendedprice, p.p_name
    FROM orders o
    JOIN customers c ON c.c_custkey = o.o_custkey
    JOIN items i ON i.l_orderkey = o.o_orderkey
    JOIN parts p ON p.p_partkey = i.l_partkey
    WHERE o.o_orderkey = ? ORDER BY i.l_linenumber"""
BY_DATE = f"""
    SELECT {PLAIN} FROM orders WHERE (o_orderdate, o_orderkey) < (?, ?)
    ORDER BY o_orderdate DESC, o_orderkey DESC LIMIT 20"""
BY_TOTAL = f"SELECT {PLAIN} FROM orders WHERE o_totalprice BETWEEN ? AND ?"
JOINED = "FROM wanted w JOIN orders o ON o.o_orderkey = w.id"
TOTALS = f"SELECT o.o_orderstatus, count(*), sum(o.o_totalprice) {JOINED} GROUP BY o.o_orderstatus"


@dataclass(frozen=True)
class Query:
    sql: str
    place: Literal["memory", "files"]
    # Returns a new probe at each call.
    draw: Callable[[], Probe]
    peer: Literal["SQLite", "DuckDB"] | None


def shop_queries(orders: Callable[[], pa.Table]) -> dict[str, Query]:
    """Probes are values of random orders, so each query finds rows."""
    draws, key_draws = random.Random(1), np.random.default_rng(1)

    def values(*columns: str) -> list[Any]:
        row = draws.randrange(orders().num_rows)
        return [orders()[column][row].as_py() for column in columns]

    def key() -> Probe:
        return values("o_orderkey")

    def totals() -> Probe:
        (total,) = values("o_totalprice")
        return [total, total + 2]

    def frames(count: int) -> Callable[[], Probe]:
        def draw() -> Probe:
            keys = orders()["o_orderkey"].to_numpy()
            return pd.DataFrame({"id": key_draws.choice(keys, min(count, len(keys)), False)})

        return draw

    in_memory: dict[str, tuple[str, Callable[[], Probe]]] = {
        **{f"lookup_{name}": (sql, key) for name, sql in LOOKUPS.items()},
        "lookup_email": (EMAIL, lambda: [email_of(*values("o_custkey"))]),
        "latest": (LATEST, lambda: values("o_custkey")),
        "page": (ORDER_PAGE, key),
        "by_date": (BY_DATE, lambda: values("o_orderdate", "o_orderkey")),
        "by_total": (BY_TOTAL, totals),
    }
    return {
        **{name: Query(sql, "memory", draw, "SQLite") for name, (sql, draw) in in_memory.items()},
        "page_files": Query(ORDER_PAGE, "files", key, "DuckDB"),
        "frame": Query(f"SELECT {ALIASED} {JOINED}", "files", frames(1000), "DuckDB"),
        **{f"join_files_{n}": Query(TOTALS, "files", frames(n), "DuckDB") for n in JOIN_KEYS},
        **{f"join_memory_{n}": Query(TOTALS, "memory", frames(n), None) for n in JOIN_KEYS},
    }


def tpch_queries(scale: float) -> dict[str, Query]:
    text = Path(__file__).with_name("tpch.sql").read_text().format(fraction=f"{1e-4 / scale:.10f}")
    code = "\n".join(line for line in text.splitlines() if not line.startswith("--"))
    return {
        f"q{number:02}": Query(sql.strip(), "files", list, "DuckDB")
        for number, sql in enumerate(code.split(";")[:-1], 1)
    }
