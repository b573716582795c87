// Scans and point reads of one version of a row table.

#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/table/key_order.h"
#include "stores/row/row_version.h"

namespace hayfork::rowstore {

/// Gives numbers to the rows that a statement meets, and remembers the key of each. Any thread may
/// call Add.
class RowNumbers {
 public:
  /// Gives the keys consecutive numbers, and returns those.
  RowRange Add(std::span<const std::string> keys);
  std::string_view KeyOf(RowId row) const;
  void Clear();

 private:
  std::mutex mutex_;
  std::string bytes_;
  std::vector<size_t> ends_ = {0};
};

/// Implements KeyOrder::Seek. If `numbers` is not null, the scan numbers its rows there. Both
/// `version` and `numbers` must outlive the scan.
std::unique_ptr<KeyScan> SeekRows(const RowVersion& version, const Predicate& predicate,
                                  RowNumbers* numbers);

arrow::Result<FetchedRows> FetchRows(const RowVersion& version, const KeyFetch& fetch);

/// Decodes stored rows into FetchedRows, with each column at its position in the table.
class RowCollector {
 public:
  RowCollector(const ValueCodec& codec, std::span<const int> columns) : decoder_(codec, columns) {}

  arrow::Status Add(std::string_view value);
  FetchedRows Finish() &&;

 private:
  void EndFragment();

  RowDecoder decoder_;
  FetchedRows fetched_;
};

}  // namespace hayfork::rowstore
