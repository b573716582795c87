"""An application's queries and TPC-H's: beside SQLite or DuckDB, and with the indexes off."""

import gc
import re
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from fnmatch import fnmatch
from functools import cache, partial
from pathlib import Path
from typing import Any

import shop_data
from events import Timing, warm
from python_orders import touch_memory
from shop_queries import Probe, Query, shop_queries, tpch_queries

# A round has as many calls, and a race as many rounds, as fit these times and bounds.
ROUND_NS, MOST_CALLS = 20e6, 200
RACE_NS, LEAST_ROUNDS, MOST_ROUNDS = 2e9, 5, 31
OFF = "indexes off"
PLAIN = "no indexes"


def as_sqlite_holds(value: object) -> object:
    if isinstance(value, date):
        return (value - date(1970, 1, 1)).days
    return int(value * 100) if isinstance(value, Decimal) else value


@dataclass(frozen=True)
class Contender:
    # Runs a query for each probe, and returns the tuples of each.
    run: Callable[[list[Probe]], list[list[Any]]]
    is_sqlite: bool = False


def contender(who: str, db: Any, sql: str) -> Contender:
    """The time of a join with a DataFrame includes registering it."""
    execute = db.execute if who in ("SQLite", "DuckDB") else db.sql
    if "FROM wanted" not in sql:
        return Contender(lambda some: [execute(sql, p).fetchall() for p in some], who == "SQLite")
    register = db.register if who == "DuckDB" else partial(db.register, replace=True)

    def join(frame: Probe) -> Any:
        register("wanted", frame)
        return execute(sql).fetchall()

    return Contender(lambda frames: [join(frame) for frame in frames])


def run_round(query: Query, contenders: dict[str, Contender], calls: int) -> dict[str, float]:
    """Returns each contender's nanoseconds for a call. It exits if their results differ."""
    probes = [query.draw() for _ in range(calls)]
    times, answers = {}, {}
    for who, each in contenders.items():
        own = [[*map(as_sqlite_holds, probe)] for probe in probes] if each.is_sqlite else probes
        gc.disable()
        start = time.perf_counter_ns()
        results = each.run(own)
        times[who] = (time.perf_counter_ns() - start) / calls
        gc.enable()
        if "SQLite" in contenders:
            results = [[tuple(map(as_sqlite_holds, row)) for row in rows] for rows in results]
        answers[who] = results if "ORDER BY" in query.sql else [*map(sorted, results)]
    for who, answer in answers.items():
        for probe, ours, theirs in zip(probes, answers["Hayfork"], answer, strict=True):
            if ours != theirs:
                sys.exit(f"{query.sql}\nwith {probe}: Hayfork gave {ours}, and {who} {theirs}")
    return times


def race(query: Query, contenders: dict[str, Contender]) -> dict[str, float]:
    """Returns each contender's median. They take turns to go first, after warming up."""
    spent = sum(run_round(query, contenders, 1).values())
    # The first call may also start an engine.
    if spent < RACE_NS / LEAST_ROUNDS / 4:
        spent = min(sum(run_round(query, contenders, 1).values()) for _ in range(3))
    calls = min(max(int(ROUND_NS / spent), 1), MOST_CALLS)
    turns, rounds = list(contenders.items()), []
    for _ in range(min(max(int(RACE_NS / spent / calls), LEAST_ROUNDS), MOST_ROUNDS)):
        rounds.append(run_round(query, dict(turns), calls))
        turns.append(turns.pop(0))
    return {who: statistics.median(times[who] for times in rounds) for who in contenders}


def rows_read(db: Any, query: Query) -> float:
    """The median of three probes. The rows of the DataFrame do not count."""
    counts = []
    for _ in range(1 if query.draw is list else 3):
        probe = query.draw()
        if "FROM wanted" in query.sql:
            db.register("wanted", probe, replace=True)
            probe = []
        scans = db.sql(query.sql, probe).stats["scans"]
        counts.append(sum(scan["rows_read"] for scan in scans if scan["table"] != "wanted"))
    return float(statistics.median(counts))


def measure_query(
    name: str, query: Query, engine: Callable[[str, str], Any], is_tpch: bool
) -> Iterator[Timing]:
    def race_with(*others: str) -> dict[str, float]:
        names = ("Hayfork", *others)
        return race(query, {n: contender(n, engine(n, query.place), query.sql) for n in names})

    if is_tpch:
        times = race_with("DuckDB", PLAIN, OFF)
        yield f"{name}_plain", "Hayfork", times[PLAIN], ""
        yield f"{name}_plain", "DuckDB", times["DuckDB"], ""
    elif query.peer:
        times = race_with(query.peer)
    if query.peer:
        yield from ((name, who, times[who], "") for who in ("Hayfork", query.peer))
    if not is_tpch:
        # A scan evicts the processor's caches, so it takes no part in the race with the peer.
        times = race_with(OFF)
    yield from ((f"{name}_off", who, times[who], "") for who in ("Hayfork", OFF))
    yield f"{name}_rows", "Hayfork", rows_read(engine("Hayfork", query.place), query), ""


def open_engine(folder: Path, tables: list[str], who: str, place: str) -> Any:
    if who == "SQLite":
        return shop_data.sqlite_in_memory(folder)
    if who == "DuckDB":
        return shop_data.duckdb_in_place(folder / "plain")
    if place == "memory":
        db = shop_data.hayfork_in_memory(folder, tables)
    else:
        db = shop_data.hayfork_in_place(folder / ("plain" if who == PLAIN else "indexed"))
    if who == OFF:
        db.sql("SET use_indexes = false")
    return db


def measure(folder: Path, scale: float, patterns: list[str]) -> list[Timing]:
    """Runs the queries whose names match one of `patterns`, and loads only what they need."""
    tpch = tpch_queries(scale)
    known = shop_queries(partial(shop_data.read_table, folder, "orders")) | tpch
    for pattern in patterns:
        if not any(fnmatch(name, pattern) for name in known):
            sys.exit(f"no query matches {pattern}; the queries are {', '.join(known)}")
    chosen = {name: q for name, q in known.items() if any(fnmatch(name, p) for p in patterns)}
    if not (folder / "plain").exists():
        shop_data.generate(folder, scale)
    if any(query.place == "files" for query in chosen.values()):
        shop_data.add_indexes(folder)
    words = {w for q in chosen.values() if q.place == "memory" for w in re.findall(r"\w+", q.sql)}
    engine = cache(partial(open_engine, folder, [t for t in shop_data.SHOP_TABLES if t in words]))

    timings: list[Timing] = []
    for name, query in chosen.items():
        print("running", name, file=sys.stderr)
        if query.place == "files":
            warm(folder / "indexed")
        else:
            touch_memory()
        timings += measure_query(name, query, engine, name in tpch)
    if tpch.keys() <= chosen.keys():
        values = {(measure, who): value for measure, who, value, _ in timings}
        timings += [
            (f"tpch{suffix}", who, sum(values[name + suffix, who] for name in tpch), "")
            for suffix in ("", "_plain")
            for who in ("Hayfork", "DuckDB")
        ]
    return timings
