// The subcommands of hayfork_bench. Each prints its figures as JSON lines, which run.py reads, and
// fails if any contender gives a wrong answer. docs/benchmarks.md describes the method.

#pragma once

#include <cstdint>
#include <string>

#include <arrow/status.h>

namespace hayfork::bench {

/// HashIndex beside Boost's and Abseil's maps, on `rows` scattered 64-bit keys.
arrow::Status RunHash(int64_t rows);

/// SQL on a Parquet file of orders, held in memory, beside SQLite.
arrow::Status RunOrders(const std::string& file);

/// Synced inserts into a column table and a row table, beside SQLite, in a folder that it empties.
arrow::Status RunInserts(const std::string& folder);

/// Point reads and prefix scans of a row table, in a folder that it empties.
arrow::Status RunRows(const std::string& folder, int64_t rows);

/// The time and peak memory of loading a spicepod with a dataset named orders. The peak is the
/// process's, so nothing else may have run in it.
arrow::Status RunLoad(const std::string& pod);

/// What it takes a new process to find one `id` in an indexed folder, and to list that alone.
arrow::Status RunOpen(const std::string& folder, int64_t id);

}  // namespace hayfork::bench
