#pragma once

#include <cstdint>

#include "core/base/bytes.h"
#include "core/index/row_set.h"
#include "core/predicate/column_view.h"
#include "core/predicate/predicate.h"

namespace hayfork {

/// The least and the greatest key of some rows, and whether any of the rows is NULL.
struct Bounds {
  /// No key is below `min` or above `max`. A long bound is cut short and rounded outwards, so it
  /// need not occur as a key. When the two are equal, every key equals them.
  Key min;
  Key max;
  bool has_values = false;
  bool has_nulls = false;

  static Bounds Of(const ColumnView& column, RowRange rows);

  /// Extends these bounds to contain `other`.
  void Include(const Bounds& other);

  /// Returns false only if no row satisfies `condition`.
  bool MayMatch(const Condition& condition) const;

  /// These write and read the stored form that docs/pack-format.md describes.
  void Write(ByteWriter& out) const;
  void Read(ByteReader& in);

  int64_t size_bytes() const;
};

}  // namespace hayfork
