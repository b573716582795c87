"""The lines of the benchmark's tables, and their targets."""

import os
from dataclasses import dataclass
from typing import Literal

CORES = len(os.sched_getaffinity(0))
LOOKUPS = {
    "order_id": "order_id = ?",
    "email": "email = ?",
    "region_seq": "region = ? AND seq = ?",
    "customer_id": "customer_id = ?",
}
FILE_COUNTS = (1_000, 10_000, 100_000)
SIZES = {"small": 0.1, "usual": 1, "large": 10}
FALSE_POSITIVE_RATES = (("Bloom", 0.01), ("Bloom", 0.001), ("Bloom", 0.0001), ("n-gram", 0.001))
JOIN_KEYS = (1, 1_000, 100_000, 1_000_000)


@dataclass(frozen=True)
class Row:
    """A line of a table. Of two targets, the first is a step on the way to the second."""

    measure: str
    title: str
    unit: str
    targets: tuple[float, ...] = ()
    # The least of the best peer's figure over ours; the most of ours over it; or the most of ours.
    judged: Literal["speedup", "share", "value"] = "speedup"


def growth_rows(size: str, factor: float) -> list[Row]:
    at = f"{factor:g}x the rows:"
    return [
        Row(
            f"lookup_{size}",
            f"{at} a trace, the listing aside",
            "µs",
            (1.5,) * (factor > 1),
            "share",
        ),
        Row(f"listed_{size}", f"{at} with the listing", "µs", (), "share"),
        Row(f"held_{size}", f"{at} the memory after 301 of those", "MB", (), "value"),
        Row(f"build_{size}", f"{at} the build, a row", "ns", (1,) * (factor > 1), "share"),
        Row(f"memory_{size}", f"{at} the build's memory", "MB", (2**30 // 10**6,), "value"),
    ]


def shop_rows() -> list[Row]:
    """The queries beside their peers, then with the indexes off, and then the rows they read."""
    lookups = {
        "alias": "with an alias",
        "qualified": "with qualified names",
        "quoted": "with quoted names and `LIMIT 21`",
        "brackets": "in brackets",
        "cast": "with a cast",
        "offset": "with `OFFSET 0`",
        "email": "by e-mail, with an alias",
    }
    application = [
        *(Row(f"lookup_{name}", f"A lookup {how}", "µs", (1, 2)) for name, how in lookups.items()),
        Row("latest", "A customer's latest 20 orders", "µs", (1, 2)),
        Row("page", "The order page", "µs", (1, 2)),
        Row("page_files", "The order page, in place", "ms", (20, 100)),
        Row("by_date", "A page of orders by date", "µs", (0.5, 1)),
        Row("by_total", "The orders in a narrow range of totals", "µs"),
        Row("frame", "The orders of a DataFrame's 1,000 keys, in place", "ms", (5, 10)),
        *(Row(f"join_files_{n}", f"Keys joined in place: {n:,}", "ms") for n in JOIN_KEYS),
    ]
    no_peer = [Row(f"join_memory_{n}", f"Keys joined in memory: {n:,}", "ms") for n in JOIN_KEYS]
    tpch = [Row(f"q{number:02}", f"TPC-H Q{number}", "ms", (0.8,)) for number in range(1, 23)]
    with_total = [*tpch, Row("tpch", "TPC-H, all 22", "s", (1,))]
    queries = [*application, *no_peer, *tpch]
    return [
        *application,
        *with_total,
        *(
            Row(f"{r.measure}_plain", f"{r.title}, no indexes", r.unit, r.targets)
            for r in with_total
        ),
        *(Row(f"{r.measure}_off", f"{r.title}, on and off", r.unit, (0.8,)) for r in queries),
        *(Row(f"{r.measure}_rows", f"{r.title}, rows read", "rows") for r in queries),
    ]


TABLES = {
    "events": [
        Row("trace", "`trace_id =`", "ms", (10, 50)),
        Row("trace_absent", "The same, absent", "ms", (100, 200)),
        Row("trace_list", "`trace_id IN` 100 ids", "ms", (1, 8)),
        Row("user", "`user_id =`", "ms", (3, 20)),
        Row("substring", "`message LIKE` 16 hex digits", "ms", (20, 60)),
        Row("minute", "`count(*), sum(level)` over a minute", "ms", (1, 3)),
        Row("half", "The same over half the rows", "ms"),
        Row("newest", "The newest 100 before a moment, with `LIKE`", "ms", (1,)),
        Row("newest_share", "The rows read for the very newest 100", "%", (1,), "value"),
        Row("services", "`GROUP BY service`", "ms", (0.5, 1)),
        Row("index_time", "Building four indexes", "s", (1, 2.5)),
        Row("index_bytes", "Their size", "MB", (0.25, 0.2), "share"),
    ],
    "column": [
        Row("column_trace", "`trace_id =`", "µs", (2, 5)),
        Row("column_trace_absent", "The same, absent", "µs", (10, 20)),
        Row("column_trace_list", "`trace_id IN` 100 ids", "ms", (1, 2)),
        Row("column_user", "`user_id =`", "µs", (1, 2)),
        Row("column_substring", "`message LIKE` 16 hex digits", "ms", (1, 2)),
        Row("column_minute", "`count(*), sum(level)` over a minute", "ms", (0.7, 1)),
        Row("column_services", "`GROUP BY service`", "ms", (0.4, 0.8)),
        Row("column_import", "The import, with four indexes", "s", (1, 1.5)),
        Row("column_index_bytes", "Their size", "MB", (0.3, 0.25), "share"),
    ],
    "shapes": [
        Row("zstd_key", "zstd: a trace", "ms", (1,)),
        Row("zstd_substring", "zstd: a substring", "ms", (1,)),
        Row("groups_key", "Row groups of 1M rows: a trace", "ms", (1,)),
        Row("groups_substring", "Row groups of 1M rows: a substring", "ms", (1,)),
        Row("wide_key", "100 columns", "ms", (1,)),
        Row("uuid_key", "UUID keys", "ms", (1,)),
        Row("long_key", "200-byte keys", "ms", (1,)),
        Row("sequential_key", "Sequential keys", "ms", (1,)),
        Row("zipf_key", "Zipf-skewed keys", "ms", (1,)),
        Row("zipf_hottest", "Their commonest, a twentieth of the rows", "ms"),
        Row("cyrillic_substring", "A Cyrillic substring", "ms", (1,)),
        Row("cold_key", "A new process and a cold cache", "ms", (1,)),
    ],
    "growth": [
        *(row for size, factor in SIZES.items() for row in growth_rows(size, factor)),
        *(
            Row(f"{kind}_{rate}", f"False positives: {kind} at {rate:g}", "ppm", (1.5,), "share")
            for kind, rate in FALSE_POSITIVE_RATES
        ),
    ],
    "rows": [
        Row("row_point", "A prepared point read", "µs", (1.5,), "share"),
        Row("prefix_files", "The SST files that an absent prefix opens, of 25", "%", (1,), "value"),
        Row("prefix_time", "That query", "µs"),
    ],
    "inserts": [
        Row("insert_column", "A synced insert into a column table", "µs", (1,)),
        Row("insert_row", "The same into a row table", "µs", (1,)),
    ],
    "lake": [
        Row("lake_trace", "`trace_id = unhex(...)`", "ms"),
        Row("lake_entry", "`attrs['user.id'] =`", "ms"),
        Row("lake_element", "`'...' IN tags`", "ms"),
        Row("lake_member", "`resource.pod =`, 2,000 rows", "ms"),
        Row("lake_newest", "A day's newest 100 with `LIKE`", "ms"),
        Row("lake_index_time", "Building five indexes", "s"),
        Row("lake_index_bytes", "Their size", "MB", (0.25,), "share"),
    ],
    "partitions": [
        Row(
            "partition_lookup_requests",
            "`day = AND id =`, nothing cached",
            "requests",
            (29,),
            "value",
        ),
        Row("partition_lookup_time", "Its time", "ms"),
        Row("partition_update_requests", "`update --where`, with one new object", "requests"),
        Row("partition_update_time", "Its time", "ms"),
    ],
    "spark": [
        Row("spark_trace_bytes", "`trace_id =`, bytes read", "MB", (10,)),
        Row("spark_trace_time", "Its time", "ms"),
        Row("spark_substring_bytes", "`message LIKE`, bytes read", "MB", (10,)),
        Row("spark_substring_time", "Its time", "ms"),
        Row("spark_lookup", "A lookup of one trace in 25", "s"),
        Row("spark_build", "Building four indexes on two executors", "s", (1.6,)),
        Row("spark_size", "Their size", "MB", (0.25,), "share"),
    ],
    "files": [
        Row(f"{measure}_{count}", f"{count:,} files: {title}", unit)
        for count in FILE_COUNTS
        for measure, title, unit in (
            ("open_time", "a first lookup", "ms"),
            ("listing_time", "the listing alone", "ms"),
            ("listing_requests", "its requests", "requests"),
            ("other_requests", "all other requests", "requests"),
            ("open_memory", "memory", "MB"),
        )
    ],
    "s3": [
        Row("s3_warm", "`trace_id =`, in a running process", "ms"),
        Row("s3_cold", "The same, with the start of a process", "ms"),
    ],
    "hash": [
        Row("hash_batch", "Present keys, in batches", "ns", (2, 3)),
        Row("hash_floor", "The same", "ns", (2,), "share"),
        Row("hash_single", "Present keys, one a call", "ns", (0.8, 1)),
        Row("hash_absent", "Absent keys, in batches", "ns", (3, 5)),
        Row("hash_absent_bloom", "The same, with the Bloom filter", "ns"),
        Row("hash_build", "Build, a key", "ns", (2, 4)),
        Row("hash_bytes", "Memory, a key", "bytes", (8, 7), "value"),
        Row("hash_readers", "Two readers", "ns", (1.7,) if CORES >= 2 else ()),
        Row(
            "hash_readers_writer",
            "Two readers beside a writer",
            "ns",
            (1.7,) if CORES >= 3 else (),
        ),
    ],
    "orders": [
        Row("order_id_text", "`order_id =`, new text", "µs", (2, 4)),
        Row("order_id_prepared", "`order_id =`, prepared", "µs", (1.5, 2.5)),
        Row("email_text", "`email =`, new text", "µs"),
        Row("email_prepared", "`email =`, prepared", "µs"),
        Row("region_seq_text", "`region = AND seq =`, new text", "µs"),
        Row("region_seq_prepared", "`region = AND seq =`, prepared", "µs"),
        Row("customer_id_text", "`customer_id =`, new text", "µs"),
        Row("customer_id_prepared", "`customer_id =`, prepared", "µs"),
        Row("in_list_text", "`order_id IN` 1,000 keys, new text", "µs", (5, 10)),
        Row("in_list_prepared", "`order_id IN` 1,000 keys, prepared", "µs"),
        Row("group_by", "`sum(amount) GROUP BY status`", "ms", (0.5, 1)),
    ],
    "python": [
        *(
            Row(f"{name}_tuples", f"`{test}`, to tuples", "µs", (1, 1.5))
            for name, test in LOOKUPS.items()
        ),
        *(
            Row(f"{name}_arrow", f"`{test}`, to Arrow", "µs", (20, 40))
            for name, test in LOOKUPS.items()
        ),
        Row("batch_arrow", "`Table.lookup` of 1,000 keys, to Arrow", "µs"),
    ],
    "shop": shop_rows(),
    "serve": [
        Row("http_rate", "`order_id =` over HTTP", "a second", (0.7,)),
        Row("http_peer_rate", "The same", "a second"),
        Row("http_cpu", "The server's CPU, a lookup", "µs", (1,)),
        Row("health_cpu", "The same", "µs"),
        Row("http_p50", "Latency, p50", "µs"),
        Row("http_p99", "Latency, p99", "µs"),
        Row("refresh_p50", "During refreshes, p50", "µs"),
        Row("refresh_p99", "During refreshes, p99", "µs"),
        Row("flight_rate", "Over Flight SQL, from one Python client", "a second"),
    ],
    "load": [
        Row("load_peak", "Peak memory, with four indexes", "MB", (1.5,), "share"),
        Row("load_time", "Time", "s"),
    ],
}
