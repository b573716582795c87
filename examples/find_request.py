"""Finds one request in a folder of Parquet logs, where they lie."""

import tempfile
from pathlib import Path

import hayfork

with tempfile.TemporaryDirectory() as folder, hayfork.connect() as db:
    path = Path(folder) / "logs"
    path.mkdir()
    for day in range(1, 9):
        db.sql(f"""
            COPY (SELECT TIMESTAMP '2025-01-0{day}' + INTERVAL (i) SECOND AS ts,
                         md5('trace {day} ' || i // 4) AS trace_id,
                         'step ' || i % 4 || ' req=' || md5('{day} ' || i)[:16] AS message
                  FROM range(50_000) r(i))
            TO '{path}/day{day}.parquet'""")

    # The indexes go into logs.hayfork/, where later programs find them.
    logs = db.table(path)
    logs.add_index("message", "bloom_ngram_filter")
    logs.add_index("trace_id")

    # All that we know is an id that occurs somewhere in a message.
    ((request,),) = db.sql("SELECT md5('2 31337')[:16]")
    line = db.sql(f"SELECT trace_id FROM '{path}' WHERE contains(message, ?)", [request])
    scan = line.stats["scans"][0]
    print(f"Read {scan['rows_read']:,} of {scan['rows']:,} rows to find req={request}")

    # Every line of its trace.
    for row in logs.lookup(line, columns=["ts", "message"]).to_pylist():
        print(row["ts"], row["message"])
