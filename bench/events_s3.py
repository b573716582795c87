"""One trace from S3: a MinIO on loopback, behind a proxy that delays each request."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl
import pyarrow as pa
from event_engines import quoted
from events import Timing, checksum, draw_events, queries, time_queries

import hayfork

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "tests" / "e2e"))

from s3_proxy import Proxy  # noqa: E402
from s3_server import aws_environment, run_minio  # noqa: E402

LATENCY_SECONDS = 0.02
ROUNDS = 7


def time_processes(texts: list[str]) -> Timing:
    """Each query in a process of its own, whose start is on the clock."""
    times, total = [], 0
    for text in texts:
        command = [str(ROOT / "build/bin/hayfork"), "sql", "--format", "arrow", text]
        start = time.perf_counter_ns()
        done = subprocess.run(command, stdout=subprocess.PIPE, check=True)
        times.append(time.perf_counter_ns() - start)
        total += checksum(pa.ipc.open_stream(done.stdout).read_all())
    return "s3_cold", "Hayfork", statistics.median(times), str(total)


def measure(folder: Path) -> list[Timing]:
    print("uploading and indexing the events", file=sys.stderr)
    make = queries(draw_events(folder, ROUNDS + 1))["trace"]
    texts = [make() for _ in range(ROUNDS + 1)]
    with tempfile.TemporaryDirectory() as place, run_minio(Path(place)) as minio:
        bucket = minio.new_bucket()
        minio.put(bucket, {f"events/{f.name}": f.read_bytes() for f in folder.glob("*.parquet")})
        table = quoted(f"s3://{bucket}/events/")
        os.environ.update(aws_environment(minio.endpoint))
        with hayfork.connect() as db:
            db.sql(f"ALTER TABLE {table} ADD INDEX USING hash ON (trace_id)")

        with Proxy(minio.port) as proxy:
            proxy.latency = LATENCY_SECONDS
            os.environ.update(aws_environment(proxy.endpoint))
            with hayfork.connect() as db:

                def ask(sql: str) -> pa.Table:
                    return db.sql(sql.format(table)).to_arrow()

                warm = time_queries("s3_warm", "Hayfork", ask, texts)
            cold = time_processes([text.format(table) for text in texts])
            options = {"aws_allow_http": "true", "aws_endpoint_url": proxy.endpoint}
            files = pl.scan_parquet(f"s3://{bucket}/events/*.parquet", storage_options=options)
            context = pl.SQLContext(events=files)

            def ask_polars(sql: str) -> pa.Table:
                return context.execute(sql.format("events")).collect().to_arrow()

            peer = time_queries("s3_warm", "Polars", ask_polars, texts)
    return [warm, cold, peer, ("s3_cold", "Polars, warm", peer[2], peer[3])]
