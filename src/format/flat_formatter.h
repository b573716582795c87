#pragma once

#include <cstdint>
#include <string>

#include <arrow/type_fwd.h>

#include "core/predicate/column_view.h"
#include "format/notation.h"
#include "format/zone_offsets.h"

namespace hayfork {

/// Formats the values of one type that is not nested. It is a part of ValueFormatter, which deals
/// with NULL and says what the arguments must be.
class FlatFormatter {
 public:
  FlatFormatter(const arrow::DataType& type, Notation notation, const ZoneOffsets* zones);

  void AppendText(const ColumnView& view, int64_t row, std::string& out) const;
  void AppendJson(const ColumnView& view, int64_t row, std::string& out) const;

  bool is_json() const { return kind_ == Kind::kJson; }

 private:
  enum class Kind : uint8_t {
    // JSON takes these without quotes.
    kBoolean,
    kInteger,
    kUnsigned64,
    kUnsigned128,
    kBignum,
    // These have rules of their own in JSON.
    kFloat,
    kDouble,
    kDecimal,
    kText,
    kJson,
    kBlob,
    // JSON takes these in quotes, and they never need an escape.
    kBits,
    kUuid,
    kDate,
    kTime,
    kZonedTime,
    kTimestamp,
    kZonedTimestamp,
    kInterval,
  };

  static Kind KindOf(const arrow::DataType& type);
  void AppendInstant(int64_t ticks, std::string& out) const;

  Kind kind_;
  Notation notation_;
  /// Null unless the type is a timestamp in a zone other than UTC.
  const ZoneOffsets* zones_;
  int precision_ = 0;
  int scale_ = 0;
  int64_t ticks_per_second_ = 1;
};

}  // namespace hayfork
