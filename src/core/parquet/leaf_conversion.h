// Converts the values whose meaning Arrow's reader does not know, once they are decoded.

#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "core/parquet/schema_elements.h"
#include "core/parquet/spark_notes.h"

namespace parquet::arrow {
struct SchemaManifest;
}

namespace hayfork::pq {

/// Says how the values of one leaf column are converted.
struct LeafConversion {
  enum Kind : uint8_t {
    kNone,
    kInterval,         ///< Parquet's INTERVAL of 12 bytes becomes Arrow's.
    kWideDecimal,      ///< Big-endian bytes become a decimal256 of `scale`.
    kLegacyDate,       ///< The day leaves Spark's legacy calendar.
    kLegacyTimestamp,  ///< The moment leaves that calendar, by the rules of `zone`.
    kSparkMonths,      ///< An INT32 becomes an interval of months.
    kSparkMicros,      ///< An INT64 becomes a duration.
  };

  Kind kind = kNone;
  int32_t scale = 0;
  std::string zone;
};

/// Chooses a conversion for each leaf of the schema that Arrow made of `elements`.
std::vector<LeafConversion> PlanConversions(const parquet::arrow::SchemaManifest& manifest,
                                            const AdaptedElements& elements,
                                            const SparkNotes& notes);

/// Converts a decoded column, which has one of `leaves` for each of its leaves, in the file's
/// order. It also turns each list of kOptionalKeyEntries back into a map.
arrow::Result<std::shared_ptr<arrow::ArrayData>> ConvertLeaves(
    const std::shared_ptr<arrow::ArrayData>& column, std::span<const LeafConversion> leaves);

}  // namespace hayfork::pq
