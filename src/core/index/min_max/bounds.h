#pragma once

#include <cstdint>

#include "core/base/bytes.h"
#include "core/index/row_set.h"
#include "core/predicate/column_view.h"
#include "core/predicate/predicate.h"

namespace hayfork {

/// The range of the keys in a run of rows.
struct Bounds {
  /// No key is below `min` or above `max`. Long ones are cut short, outwards, so they need not
  /// occur. When the two are equal, so is every key.
  Key min;
  Key max;
  bool has_values = false;
  bool has_nulls = false;

  static Bounds Of(const ColumnView& column, RowRange rows);

  /// Widens these to take in `other`.
  void Include(const Bounds& other);

  /// False only if no row satisfies `condition`.
  bool MayMatch(const Condition& condition) const;

  /// These write and read the stored form that docs/pack-format.md describes.
  void Write(ByteWriter& out) const;
  void Read(ByteReader& in);

  int64_t size_bytes() const;
};

}  // namespace hayfork
