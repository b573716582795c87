// Estimates from a few fragments of a table how many rows a condition leaves, and where they lie.

#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include <arrow/result.h>

#include "core/index/min_max/bounds.h"
#include "core/predicate/field_values.h"
#include "core/table/numbered_rows.h"

namespace hayfork {

/// Whether a condition stands in for the keys of a join, which are not known yet (JoinNote::shape).
bool IsStandIn(const Condition& condition);

/// Some whole fragments, spread evenly over a table whose rows are numbered. It reads a column when
/// that is first asked for. One thread at a time may use it.
class TableSample {
 public:
  using Fragments = std::vector<std::shared_ptr<const Fragment>>;

  /// Prepares a sample of about `rows` rows. `context` must outlive it, and is null for a table in
  /// memory.
  TableSample(TablePtr table, int64_t rows, const ReadContext* context);

  const Table& table() const { return *table_; }

  /// Returns the sampled fragments of one column. A column of long values has only the first few.
  arrow::Result<Fragments> Column(int column);

  /// Reads a field. The methods below take only fields that have been read.
  arrow::Status Read(const FieldRef& field);

  /// Returns the share of the table's rows that meet all of `conditions`. A stand-in counts as one
  /// typical key, or one narrow range. A list's elements must be the only field.
  double RowsMatching(Conjunction conditions) const;
  /// Returns the share of the fragments in which some row meets `condition`.
  double FragmentsMatching(const Condition& condition) const;
  /// Returns the share of the fragments whose bounds admit all of `conditions`, which are on one
  /// field.
  double FragmentsAdmitting(Conjunction conditions) const;
  /// Whether the field's values rise or cluster with the order of the rows.
  bool IsClustered(const FieldRef& field) const { return Find(field).is_clustered; }

 private:
  struct Part {
    FieldValues values;
    ColumnView view;
    Bounds bounds;
    int64_t rows = 0;

    bool Matches(const Condition& condition, int64_t row) const;
  };
  struct SampledField {
    FieldRef field;
    std::vector<Part> parts;
    bool is_clustered = false;
  };

  static bool LieApart(std::span<const Part> parts);
  const SampledField& Find(const FieldRef& field) const;
  /// Returns the share of the rows that have the same key in `fields` as a typical row has.
  double ShareOfTypicalKey(std::span<const SampledField* const> fields) const;

  TablePtr table_;
  const ReadContext* context_;
  std::vector<RowRange> places_;
  std::map<int, Fragments> columns_;
  std::deque<SampledField> fields_;
};

}  // namespace hayfork
