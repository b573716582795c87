#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <arrow/util/small_vector.h>

#include "catalog/catalog.h"
#include "sql/cursor.h"
#include "sql/lane/lookup_plan.h"

namespace hayfork {

/// One of a lookup's tables, and what has been read of it.
struct LookupSource {
  std::shared_ptr<const CatalogEntry> entry;
  /// Null for a table in memory.
  std::shared_ptr<const ReadContext> context;
  /// How many rows were tested.
  int64_t rows_read = 0;
  int64_t fragments_read = 0;
  /// The position of the index that found them.
  std::optional<size_t> index;

  const Table& table() const { return *entry->table(); }
};

/// The rows that a lookup found, and how it found them.
struct LookupRows {
  arrow::internal::SmallVector<LookupSource, 1> sources;
  std::shared_ptr<const LookupPlan> plan;
  /// The joined rows (row_filter.h), or the one row of aggregates.
  std::vector<RowRef> rows;
  /// Owns the fragments that were decoded or computed. The tables own the others.
  std::vector<std::shared_ptr<const Fragment>> decoded;
  /// For a short scan, what each index on a tested column did.
  std::vector<IndexUse> uses;
  double elapsed_us = 0;
};

/// The result of a lookup. It points to the rows where they are, and builds Arrow data only if
/// asked, because that costs more than the lookup did.
class LookupCursor final : public Cursor {
 public:
  explicit LookupCursor(LookupRows&& rows);

  const std::shared_ptr<arrow::Schema>& schema() const override { return rows_.plan->schema; }
  Stats stats() const override;
  arrow::Result<std::shared_ptr<arrow::RecordBatch>> NextBatch() override;
  arrow::Result<bool> NextRow() override;
  std::optional<size_t> located_rows() const override { return size_; }
  GatherSource LocatedColumn(int column) const override;
  std::span<const IndexUse> index_uses() const override { return rows_.uses; }

 private:
  arrow::Result<std::shared_ptr<arrow::RecordBatch>> Gather() const;
  arrow::Result<bool> NextGatheredRow();

  /// Here `rows` has all rows of the first table, then those of the next, and last the constants.
  LookupRows rows_;
  size_t size_ = 0;
  size_t next_ = 0;
  /// Whether the values of a row lie in several fragments, so that NextRow has to gather them.
  bool is_scattered_ = false;
  std::unique_ptr<Fragment> gathered_;
  size_t gathered_from_ = 0;
};

}  // namespace hayfork
