#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <arrow/result.h>

#include "core/table/table.h"
#include "stores/row/row_version.h"

namespace hayfork::rowstore {

/// One statement's edits, before its commit. What outgrows its share of memory goes to a RocksDB of
/// its own, which is removed with this. The arguments must outlive it.
class StagedEdits {
 public:
  StagedEdits(const std::shared_ptr<TableHome>& home, const RowVersion& base,
              const WriteContext& context)
      : home_(home), base_(base), context_(context) {}
  ~StagedEdits();
  StagedEdits(const StagedEdits&) = delete;
  StagedEdits& operator=(const StagedEdits&) = delete;

  /// The row as it would be afterwards. It lasts until the next call of any function.
  arrow::Result<std::optional<std::string_view>> Find(std::string_view key);

  /// An empty value deletes the row.
  arrow::Status Put(std::string_view key, std::string_view value);

  /// Null if they are not all in memory.
  const Edits* in_memory() const { return spilled_ ? nullptr : &edits_; }
  /// Of the keys and values in memory.
  int64_t bytes() const { return bytes_; }

  /// An EditSource.
  arrow::Status Visit(const EditVisitor& visit);

 private:
  arrow::Status Spill();

  const std::shared_ptr<TableHome>& home_;
  const RowVersion& base_;
  const WriteContext& context_;
  Edits edits_;
  int64_t bytes_ = 0;
  /// No key above it has been put, which spares a load in order all searching.
  std::string greatest_;
  bool has_folder_ = false;
  std::shared_ptr<Rocks> scratch_;
  std::optional<RocksSnapshot> spilled_;
  rocksdb::PinnableSlice holder_;
};

}  // namespace hayfork::rowstore
