#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <arrow/result.h>

#include "stores/row/row_version.h"
#include "stores/table_writer.h"

namespace hayfork::rowstore {

/// Holds one statement's edits until it commits. Edits that exceed the memory budget spill to a
/// scratch RocksDB, which is removed with this object. The arguments must outlive it.
class StagedEdits {
 public:
  StagedEdits(const std::shared_ptr<TableHome>& home, const RowVersion& base,
              const WriteContext& context)
      : home_(home), base_(base), context_(context) {}
  ~StagedEdits();
  StagedEdits(const StagedEdits&) = delete;
  StagedEdits& operator=(const StagedEdits&) = delete;

  /// Returns the row that `key` would have after the edits. The result is valid until the next call
  /// of any method.
  arrow::Result<std::optional<std::string_view>> Find(std::string_view key);

  /// Sets the row of `key`. An empty value deletes the row.
  arrow::Status Put(std::string_view key, std::string_view value);

  /// Returns the edits, or null if some have spilled.
  const Edits* in_memory() const { return spilled_ ? nullptr : &edits_; }
  /// Returns the size of the keys and values that are in memory.
  int64_t bytes() const { return bytes_; }

  /// Passes all edits to `visit`, as an EditSource does.
  arrow::Status Visit(const EditVisitor& visit);

 private:
  arrow::Status Spill();

  const std::shared_ptr<TableHome>& home_;
  const RowVersion& base_;
  const WriteContext& context_;
  Edits edits_;
  int64_t bytes_ = 0;
  /// The greatest key that has been put. With it, a load in key order never searches the edits.
  std::string greatest_;
  bool has_folder_ = false;
  std::shared_ptr<Rocks> scratch_;
  std::optional<RocksSnapshot> spilled_;
  rocksdb::PinnableSlice holder_;
};

}  // namespace hayfork::rowstore
