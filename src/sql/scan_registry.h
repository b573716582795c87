#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include <arrow/result.h>

#include "sql/source_resolver.h"

namespace hayfork {

struct StartedScan {
  std::shared_ptr<const BoundScan> bound;
  std::shared_ptr<TableScan> scan;
};

/// Keeps track of the scans in one statement's queries, from binding until their statistics are
/// reported. Any thread may call it.
class ScanRegistry {
 public:
  /// Both arguments must outlive the registry.
  ScanRegistry(const StatementContext& statement, SourceResolver& sources)
      : statement_(statement), sources_(sources) {}

  /// Notes a scan that DuckDB has bound.
  void Add(std::shared_ptr<const BoundScan> scan);
  /// Lists each snapshot that an unstarted scan reads, once for the filters of all its scans. Call
  /// this when DuckDB has planned a query, and before any of its rows is used.
  arrow::Status ListFiles() { return ListFiles(/*awaits_keys=*/false); }
  /// Returns about how many rows a scan with this filter would read.
  arrow::Result<int64_t> EstimateRows(const Source& source, const ScanFilter& filter);
  arrow::Result<std::shared_ptr<TableScan>> Start(const BoundScan& bound, std::vector<int> columns);

  std::vector<std::shared_ptr<const BoundScan>> unstarted() const;
  /// Returns the scans that have started and whose sources have names.
  std::vector<StartedScan> started() const;

 private:
  /// With `awaits_keys`, it passes over a snapshot whose only scan will get the keys of a join,
  /// since those may rule out partitions.
  arrow::Status ListFiles(bool awaits_keys);
  arrow::Result<std::shared_ptr<TableScan>> StartListed(const BoundScan& bound, TablePtr table,
                                                        std::vector<int> columns);

  const StatementContext& statement_;
  SourceResolver& sources_;
  mutable std::mutex mutex_;  // guards the rest
  /// The bytes that count against max_scan_bytes; null until that setting needs it.
  std::shared_ptr<std::atomic<int64_t>> scanned_bytes_;
  std::vector<std::shared_ptr<const BoundScan>> unstarted_;
  std::vector<StartedScan> started_;
};

}  // namespace hayfork
