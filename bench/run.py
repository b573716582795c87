"""Runs the benchmarks, one after another, and prints Markdown tables of the results.

They are also saved as build/bench.json, and those of the events drawn as build/bench.svg.
"""

import argparse
import json
import os
import platform
import shutil
import statistics
import subprocess
import sys
import time
from functools import partial
from importlib import import_module
from pathlib import Path

import lake_s3
import pyarrow.parquet as pq
from apart import apart
from report import Figure, judge, markdown
from targets import CORES, FILE_COUNTS, TABLES

BUILD = Path(__file__).resolve().parent.parent / "build"
FULL_ROWS = 10_000_000
SCAN_ROUNDS = 11
QUICK_ROWS = 1_000_000
ON_EVENTS = {"events": "events", "column": "column_events", "shapes": "shapes", "s3": "events_s3"}
QUICK_PARTS = ["events", "column", "hash", "orders", "python", "shop"]


def run_program(*args: object) -> list[Figure]:
    command = [str(BUILD / "bin" / "hayfork_bench"), *map(str, args)]
    print("hayfork_bench", *args, file=sys.stderr)
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"hayfork_bench {args[0]} failed with status {done.returncode}")
    return [Figure(**json.loads(line)) for line in done.stdout.splitlines()]


def generated(name: str, rows: int) -> Path:
    """Writes orders.parquet or events unless it is there. It gets its name once it is whole."""
    path = BUILD / "bench-data" / str(rows) / name
    if not path.exists():
        unfinished = path.parent / "partial"
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir(parents=True)
        run_program(f"new-{path.stem}", unfinished / name, rows)
        (unfinished / name).rename(path)
        unfinished.rmdir()
    return path


def measure_many_files(share: float) -> list[Figure]:
    """Each figure is the median of several new processes."""
    figures = []
    for count in FILE_COUNTS:
        files = max(1, int(count * share))
        folder = BUILD / "bench-data" / "small-files" / str(files)
        if not (folder / "logs.hayfork").exists():
            lake_s3.write_indexed(folder, files)
        ids = [files * lake_s3.ROWS_IN_OBJECT * k // 7 + 1 for k in range(7)]
        runs = [run_program("open", folder / "logs", wanted) for wanted in ids]
        for same in zip(*runs, strict=True):
            value = statistics.median(figure.value for figure in same)
            figures.append(Figure(f"{same[0].measure}_{count}", "Hayfork", value))
    return figures


def polars_group_by(orders: Path) -> list[Figure]:
    import polars as pl

    frame = pl.read_parquet(orders, columns=["status", "amount"])
    query = frame.lazy().group_by("status").agg(pl.col("amount").sum())
    figures = []
    for engine in ("in-memory", "streaming"):
        times = []
        for _ in range(SCAN_ROUNDS):
            start = time.perf_counter_ns()
            groups = query.collect(engine=engine).rows()
            times.append(time.perf_counter_ns() - start)
        answer = ",".join(sorted(f"{status}={int(total * 100)}" for status, total in groups))
        figures.append(Figure("group_by", f"Polars {engine}", statistics.median(times), answer))
    return figures


def measure_load(orders: Path) -> list[Figure]:
    dataset = {
        "name": "orders",
        "from": f"file:{orders}",
        "acceleration": {
            "engine": "arrow",
            "primary_key": "order_id",
            "indexes": {"email": "unique", "(region, seq)": "unique", "customer_id": "enabled"},
        },
    }
    pod = orders.with_name("spicepod.yaml")
    pod.write_text(json.dumps({"datasets": [dataset]}, ensure_ascii=False), encoding="utf-8")
    table = pq.read_table(orders)  # which also warms the OS cache
    data = Figure("load_peak", "Arrow data", table.nbytes, f"{table.num_rows} rows, 4 indexes")
    return [*run_program("load", pod), data]


def run_module(name: str, *args: object) -> list[Figure]:
    """It is imported here, so that no other part's process has its peers."""
    return [Figure(*each) for each in import_module(name).measure(*args)]


def measure(part: str, rows: int, queries: list[str] | None) -> list[Figure]:
    data = BUILD / "bench-data"
    if part == "hash":
        return run_program("hash", rows)
    if part == "rows":
        return run_program("rows", data / "rows", rows)
    if part == "inserts":
        return run_program("inserts", data / "inserts")
    if part == "files":
        return measure_many_files(min(1, rows / FULL_ROWS))
    if part == "lake":
        return run_module("lake", data / "lake", rows)
    if part == "shop":
        return run_module("shop", data / str(rows) / "shop", rows / FULL_ROWS, queries or ["*"])
    if part == "partitions":
        return run_module("lake_s3", rows)
    if part == "spark":
        return run_module("spark_events", generated("events", 10 * rows))
    if part == "growth":
        return run_module("growth", partial(generated, "events"), rows)
    if part in ON_EVENTS:
        return run_module(ON_EVENTS[part], generated("events", rows))
    orders = generated("orders.parquet", rows)
    if part == "orders":
        return run_program("orders", orders) + apart(polars_group_by, orders)
    if part == "load":
        return measure_load(orders)
    return run_module({"python": "python_orders", "serve": "serve"}[part], orders)


def hardware() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    memory_gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    flags = next((line.split() for line in lines if line.startswith("flags")), [])
    vectors = " with AVX-512" if "avx512bw" in flags else " with AVX2" if "avx2" in flags else ""
    name = names[0] if names else platform.machine()
    return f"{name}{vectors}, {CORES} cores, {memory_gib:.0f} GiB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, help=f"default: {FULL_ROWS}")
    parser.add_argument("--only", nargs="+", choices=TABLES)
    parser.add_argument(
        "--quick", action="store_true", help="the main parts, on a tenth of the rows"
    )
    parser.add_argument(
        "--shop", nargs="+", metavar="QUERY", help="only these queries of shop, such as page 'q0*'"
    )
    args = parser.parse_args()
    if args.shop and args.only:
        parser.error("--shop runs no other part, so leave out --only")
    rows = (QUICK_ROWS if args.quick else FULL_ROWS) if args.rows is None else args.rows
    if rows < 1:
        parser.error("--rows must be at least 1")
    usual = QUICK_PARTS if args.quick else [part for part in TABLES if part != "partitions"]

    print(f"{rows:,} rows on {hardware()}.")
    if rows != FULL_ROWS:
        print(f"The targets are set for {FULL_ROWS:,} rows.")
    saved: dict[str, object] = {"rows": rows, "hardware": hardware()}
    for part in ["shop"] if args.shop else args.only or usual:
        figures = apart(measure, part, rows, args.shop)
        measured = {figure.measure for figure in figures}
        lines = [row for row in TABLES[part] if not args.shop or row.measure in measured]
        outcomes = [judge(row, figures) for row in lines]
        print("\n" + markdown(part, outcomes), flush=True)
        saved[part] = [outcome.as_json() for outcome in outcomes]
        (BUILD / "bench.json").write_text(json.dumps(saved, indent=1) + "\n")
        if part == "events":
            import_module("chart").draw(outcomes, BUILD / "bench.svg")


if __name__ == "__main__":
    main()
