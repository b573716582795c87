#pragma once

#include <memory>

#include "catalog/catalog.h"
#include "sql/cursor.h"
#include "sql/lane/lookup_plan.h"

namespace hayfork {

struct LookupSource {
  std::shared_ptr<const CatalogEntry> entry;
  /// Null for a table in memory.
  std::shared_ptr<const ReadContext> context;
};

/// The rows that a lookup found, and how it found them.
struct LookupRows {
  LookupSource source;
  std::shared_ptr<const LookupPlan> plan;
  /// The rows that passed every test.
  FetchedRows found;
  /// How many rows were tested.
  int64_t rows_read = 0;
  /// The plan's probe that found the rows, or null.
  const LookupPlan::Probe* probe = nullptr;
  /// For a short scan, what each index on a tested column did.
  std::vector<IndexUse> uses;
  double elapsed_us = 0;
};

/// The result of a lookup. It points to the rows where they are, and builds Arrow data only if
/// asked, because that costs more than the lookup did.
class LookupCursor final : public Cursor {
 public:
  explicit LookupCursor(LookupRows rows);

  const std::shared_ptr<arrow::Schema>& schema() const override { return rows_.plan->schema; }
  Stats stats() const override;
  arrow::Result<std::shared_ptr<arrow::RecordBatch>> NextBatch() override;
  arrow::Result<bool> NextRow() override;
  std::optional<std::span<const RowRef>> located_rows() const override { return rows_.found.rows; }
  std::span<const IndexUse> index_uses() const override { return rows_.uses; }

 private:
  LookupRows rows_;
  size_t next_ = 0;
};

}  // namespace hayfork
