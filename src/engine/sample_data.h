// Generates the tables of the demo and the benchmark. The same row count always gives the same
// rows.

#pragma once

#include <cstdint>
#include <string>

#include <arrow/status.h>

namespace hayfork {

/// Writes one Parquet file. `i` is the row's number.
///
///     order_id     BIGINT         unique, scattered over 62 bits
///     customer_id  BIGINT         random below rows / 10
///     email        VARCHAR        unique, 27 bytes
///     region       VARCHAR        16 values, in turn
///     seq          INTEGER        i / 16, so unique together with region
///     status       VARCHAR        5 values
///     amount       DECIMAL(12,2)
///     created_at   TIMESTAMP      rising
arrow::Status WriteOrders(const std::string& file, int64_t rows);

/// Writes Parquet files of 100,000 rows into `folder`, which is made if it is missing.
///
///     ts        TIMESTAMP  rising by 10 ms from 2025-01-01
///     trace_id  VARCHAR    32 hex digits, shared by 4 neighbouring rows
///     user_id   BIGINT     random below rows / 4
///     service   VARCHAR    20 values
///     level     INTEGER    1 to 5
///     message   VARCHAR    "<one of 8 phrases> <number> req=<16 hex digits, unique> took <n>ms"
arrow::Status WriteEvents(const std::string& folder, int64_t rows);

}  // namespace hayfork
