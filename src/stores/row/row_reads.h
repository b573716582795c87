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

/// Numbers the rows that a statement meets, by keeping their keys. Any thread may add.
class RowNumbers {
 public:
  /// They get consecutive numbers.
  RowRange Add(std::span<const std::string> keys);
  std::string_view KeyOf(RowId row) const;
  void Clear();

 private:
  std::mutex mutex_;
  std::string bytes_;
  std::vector<size_t> ends_ = {0};
};

/// `numbers` may be null. It and `version` must outlive the scan.
std::unique_ptr<KeyScan> SeekRows(const RowVersion& version, const Predicate& predicate,
                                  RowNumbers* numbers);

/// All rows, in one part.
std::unique_ptr<PartReader> ReadAllRows(const RowVersion& version, const ScanRequest& request);

arrow::Result<FetchedRows> FetchRows(const RowVersion& version, const KeyFetch& fetch);

/// Gathers stored rows as Table::Fetch gives them.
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
