#pragma once

#include <map>
#include <string>
#include <string_view>

#include <parquet/schema.h>

#include "core/parquet/wire.h"

namespace hayfork::pq {

/// What Spark records in a footer about the meaning of the file's values. Everything is empty for
/// a file whose values mean what Parquet's types say.
struct SparkNotes {
  /// Finds the notes among a footer's key-value pairs. `elements` is its list of schema elements.
  static SparkNotes FromFooter(const std::map<std::string_view, std::string_view>& pairs,
                               std::string_view created_by, std::string_view elements);

  /// Writes and reads the notes as docs/page-map.md describes them.
  std::string Encode() const;
  static SparkNotes Decode(ByteReader& in);

  /// Whether the values of a leaf column are in the legacy calendar.
  bool IsLegacy(const parquet::ColumnDescriptor& leaf) const;

  /// Whether dates, and timestamps in 64 bits, are in the calendar of legacy_calendar.h.
  bool legacy_dates = false;
  /// Whether INT96 timestamps are in that calendar.
  bool legacy_int96 = false;
  /// The time zone of the session that wrote such values, if the footer names it.
  std::string zone;
  /// Spark's schema as JSON, if it has an interval or a collation, which Parquet's types lack.
  std::string schema;
};

/// Whether the root of a list of schema elements has the name that Spark gives it.
bool HasSparkRoot(std::string_view elements);

}  // namespace hayfork::pq
