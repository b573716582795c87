#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace hayfork {

/// The work that one read of one table did.
struct ScanStats {
  std::string table;
  /// The indexes that were probed and gave an answer.
  std::vector<std::string> indexes;
  int64_t fragments = 0;
  int64_t fragments_read = 0;
  int64_t rows = 0;
  /// How many of the rows that the indexes let through were read. A query that stops early reads
  /// fewer.
  int64_t rows_read = 0;
  /// Bytes and requests that went to storage. A memory table needs none.
  int64_t bytes_read = 0;
  int64_t requests = 0;
};

/// Tells which part of Hayfork ran a statement.
enum class Lane {
  kLookup,  ///< the short path for key lookups
  kSql,     ///< the SQL engine
};

/// The work that one statement did.
struct Stats {
  /// The time from the call that started the statement until its last row was ready.
  double elapsed_us = 0;
  Lane lane = Lane::kSql;
  std::vector<ScanStats> scans;

  /// Returns one line of JSON, as `hayfork sql --stats` prints it.
  std::string ToJson() const;
};

}  // namespace hayfork
