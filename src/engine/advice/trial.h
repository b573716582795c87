// Tries indexes on a sample of a table, by building real packs in a temporary folder.

#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <arrow/result.h>

#include "core/index/kind.h"
#include "core/storage/read_context.h"
#include "sql/table_sample.h"

namespace hayfork {

inline constexpr int64_t kRowsSampledToAdvise = 240'000;

/// A condition on the sampled column, which is column 0.
struct TrialLookup {
  Condition condition;
  /// The sampled fragment that the condition's value was taken from.
  int origin = 0;
};

/// The result of a trial, extrapolated to the whole table.
struct TrialOutcome {
  int64_t size_bytes = 0;
  /// The fraction of all rows that a lookup reads.
  double rows_read = 1;
  /// The fraction of the fragments that a lookup touches, not counting the one that its value came
  /// from.
  double others_touched = 1;
};

/// The sampled values of one column, or of the fields of one index.
class ColumnSample {
 public:
  /// Returns a sample with a column for each of `fields`.
  static arrow::Result<ColumnSample> OfFields(TableSample& table, std::span<const FieldRef> fields);

  /// Returns a sample of a field inside the only column. Each element of a list counts as a row.
  arrow::Result<ColumnSample> Inside(const FieldPath& path) const;

  std::span<const std::shared_ptr<const Fragment>> fragments() const { return fragments_; }

  /// Builds an index on all the columns. Without `lookups`, only the size means anything.
  arrow::Result<TrialOutcome> Try(const IndexKind& kind, std::span<const TrialLookup> lookups,
                                  const ReadContext& context) const;

 private:
  TrialOutcome Extrapolate(std::span<const RowRange> places, std::span<const TrialLookup> lookups,
                           std::span<const RowSet> found) const;

  std::shared_ptr<arrow::Schema> schema_;
  std::vector<std::shared_ptr<const Fragment>> fragments_;
  int64_t table_rows_ = 0;
};

}  // namespace hayfork
