#include "core/parquet/spark_notes.h"

#include <charconv>
#include <memory>
#include <utility>

#include "core/parquet/schema_elements.h"

namespace hayfork::pq {
namespace {

constexpr std::string_view kJavaWriter = "parquet-mr version ";
constexpr std::string_view kSparkSchemaKey = "org.apache.spark.sql.parquet.row.metadata";

/// The first two numbers of a version such as "3.5.1-amzn-0".
std::pair<int, int> MajorAndMinor(std::string_view version) {
  std::pair<int, int> numbers;
  const char* end = std::to_address(version.end());
  const char* dot = std::from_chars(std::to_address(version.begin()), end, numbers.first).ptr;
  if (dot != end) std::from_chars(dot + 1, end, numbers.second);
  return numbers;
}

}  // namespace

SparkNotes SparkNotes::FromFooter(const std::map<std::string_view, std::string_view>& pairs,
                                  std::string_view created_by, std::string_view elements) {
  const auto value = [&](std::string_view key) {
    const auto found = pairs.find(key);
    return found == pairs.end() ? std::string_view() : found->second;
  };
  SparkNotes notes;
  notes.legacy_dates = pairs.contains("org.apache.spark.legacyDateTime");
  notes.legacy_int96 = pairs.contains("org.apache.spark.legacyINT96");
  if (const std::string_view text = value("org.apache.spark.version"); !text.empty()) {
    notes.legacy_dates |= MajorAndMinor(text) < std::pair(3, 0);
    notes.legacy_int96 |= MajorAndMinor(text) < std::pair(3, 1);
  } else if (pairs.contains(kSparkSchemaKey) && created_by.starts_with(kJavaWriter) &&
             MajorAndMinor(created_by.substr(kJavaWriter.size())) < std::pair(1, 11)) {
    // Most releases of Spark 2 do not record their version.
    notes.legacy_dates = notes.legacy_int96 = true;
  }
  if (notes.legacy_dates || notes.legacy_int96) notes.zone = value("org.apache.spark.timeZone");

  // Another tool that rewrites the file may keep Spark's schema although it changes the columns.
  const std::string_view schema = HasSparkRoot(elements) ? value(kSparkSchemaKey) : "";
  if (schema.find("\"interval ") != std::string_view::npos ||
      schema.find("\"__COLLATIONS\"") != std::string_view::npos) {
    notes.schema = schema;
  }
  return notes;
}

std::string SparkNotes::Encode() const {
  std::string bytes(1, static_cast<char>((legacy_dates ? 1 : 0) | (legacy_int96 ? 2 : 0)));
  for (const std::string* text : {&zone, &schema}) {
    PutVarint(text->size(), &bytes);
    bytes += *text;
  }
  return bytes;
}

SparkNotes SparkNotes::Decode(ByteReader& in) {
  const uint8_t flags = in.Byte();
  SparkNotes notes{.legacy_dates = (flags & 1) != 0, .legacy_int96 = (flags & 2) != 0};
  for (std::string* text : {&notes.zone, &notes.schema}) *text = in.String();
  return notes;
}

bool SparkNotes::IsLegacy(const parquet::ColumnDescriptor& leaf) const {
  if (leaf.physical_type() == parquet::Type::INT96) return legacy_int96;
  const parquet::LogicalType& type = *leaf.logical_type();
  if (!type.is_timestamp()) return legacy_dates && type.is_date();
  // Spark converts only timestamps with a zone, and never writes nanoseconds in 64 bits.
  const auto& timestamp = static_cast<const parquet::TimestampLogicalType&>(type);
  return legacy_dates && timestamp.is_adjusted_to_utc() &&
         timestamp.time_unit() != parquet::LogicalType::TimeUnit::NANOS;
}

bool HasSparkRoot(std::string_view elements) { return RootName(elements) == "spark_schema"; }

}  // namespace hayfork::pq
