#include "core/parquet/leaf_conversion.h"

#include <arrow/api.h>
#include <arrow/extension_type.h>
#include <nlohmann/json.hpp>
#include <parquet/arrow/schema.h>

#include "core/base/error.h"
#include "core/base/nested_type.h"
#include "core/parquet/legacy_calendar.h"
#include "core/parquet/wire.h"

namespace hayfork::pq {
namespace {

using DataPtr = std::shared_ptr<arrow::ArrayData>;
using parquet::arrow::SchemaField;

/// Returns a member of a JSON object, or null.
const nlohmann::json& JsonMember(const nlohmann::json& object, const char* name) {
  static const nlohmann::json absent;
  const auto found = object.find(name);
  return found == object.end() ? absent : *found;
}

/// Marks the leaves under `field` that are intervals. `type` describes it in Spark's JSON.
void FindSparkIntervals(const nlohmann::json& type, const SchemaField& field,
                        std::vector<LeafConversion>& leaves) {
  const arrow::Type::type id = field.field->type()->id();
  if (id == arrow::Type::STRUCT) {
    for (const nlohmann::json& noted : JsonMember(type, "fields")) {
      for (const SchemaField& member : field.children) {
        if (JsonMember(noted, "name") != member.field->name()) continue;
        FindSparkIntervals(JsonMember(noted, "type"), member, leaves);
      }
    }
  } else if (id == arrow::Type::LIST) {
    FindSparkIntervals(JsonMember(type, "elementType"), field.children.at(0), leaves);
  } else if (id == arrow::Type::MAP) {
    const std::vector<SchemaField>& entry = field.children.at(0).children;
    FindSparkIntervals(JsonMember(type, "keyType"), entry.at(0), leaves);
    FindSparkIntervals(JsonMember(type, "valueType"), entry.at(1), leaves);
  } else if (type.is_string() && type.get_ref<const std::string&>().starts_with("interval ")) {
    if (id == arrow::Type::INT32) leaves[field.column_index].kind = LeafConversion::kSparkMonths;
    if (id == arrow::Type::INT64) leaves[field.column_index].kind = LeafConversion::kSparkMicros;
  }
}

DataPtr WithType(const arrow::ArrayData& data, std::shared_ptr<arrow::DataType> type) {
  DataPtr copy = data.Copy();
  copy->type = std::move(type);
  return copy;
}

/// Makes an array of `type` with the NULLs of `data`. `fill` gets its values, which start as zeros.
template <typename T, typename Fill>
arrow::Result<DataPtr> WithValues(const arrow::ArrayData& data,
                                  std::shared_ptr<arrow::DataType> type, const Fill& fill) {
  ARROW_ASSIGN_OR_RAISE(const std::shared_ptr<arrow::Buffer> buffer,
                        arrow::AllocateBuffer((data.offset + data.length) * sizeof(T)));
  std::memset(buffer->mutable_data(), 0, buffer->size());
  ARROW_RETURN_NOT_OK(fill(buffer->mutable_span_as<T>().subspan(data.offset)));
  return arrow::ArrayData::Make(std::move(type), data.length, {data.buffers[0], buffer},
                                data.null_count, data.offset);
}

/// Parquet stores months, days and milliseconds.
arrow::Result<DataPtr> ToIntervals(const DataPtr& data) {
  using Interval = arrow::MonthDayNanoIntervalType::MonthDayNanos;
  const arrow::FixedSizeBinaryArray stored(data);
  return WithValues<Interval>(*data, arrow::month_day_nano_interval(), [&](auto intervals) {
    for (int64_t i = 0; i < stored.length(); ++i) {
      const uint8_t* at = stored.GetValue(i);
      intervals[i] = {LoadLittle<int32_t>(at), LoadLittle<int32_t>(at + 4),
                      int64_t{LoadLittle<uint32_t>(at + 8)} * 1'000'000};
    }
    return arrow::Status::OK();
  });
}

template <typename BinaryArray>
arrow::Result<DataPtr> ToWideDecimals(const DataPtr& data, int32_t scale) {
  constexpr size_t kDecimalBytes = sizeof(arrow::Decimal256);
  const BinaryArray stored(data);
  const auto fill = [&](std::span<arrow::Decimal256> decimals) -> arrow::Status {
    for (int64_t i = 0; i < stored.length(); ++i) {
      if (stored.IsNull(i)) continue;
      Bytes bytes = AsBytes(stored.GetView(i));
      while (bytes.size() > kDecimalBytes && bytes[0] == (bytes[1] < 0x80 ? 0 : 0xFF)) {
        bytes = bytes.subspan(1);
      }
      if (bytes.size() > kDecimalBytes) {
        return Invalid("a decimal has more digits than the 38 that SQL holds; store it as text");
      }
      ARROW_ASSIGN_OR_RAISE(decimals[i], arrow::Decimal256::FromBigEndian(
                                             bytes.data(), static_cast<int32_t>(bytes.size())));
    }
    return arrow::Status::OK();
  };
  return WithValues<arrow::Decimal256>(*data, arrow::decimal256(kMostArrowDigits, scale), fill);
}

arrow::Result<DataPtr> FromLegacyDates(const arrow::ArrayData& data) {
  return WithValues<int32_t>(data, data.type, [&](std::span<int32_t> days) {
    const int32_t* stored = data.GetValues<int32_t>(1);
    for (int64_t i = 0; i < data.length; ++i) {
      days[i] = static_cast<int32_t>(FromLegacyDay(stored[i]));
    }
    return arrow::Status::OK();
  });
}

arrow::Result<DataPtr> FromLegacyMoments(const arrow::ArrayData& data, const std::string& zone) {
  const auto unit = static_cast<const arrow::TimestampType&>(*data.type).unit();
  return WithValues<int64_t>(data, data.type, [&](std::span<int64_t> counts) {
    const int64_t* stored = data.GetValues<int64_t>(1);
    for (int64_t i = 0; i < data.length; ++i) counts[i] = data.IsValid(i) ? stored[i] : 0;
    return FromLegacyTimestamps(counts, unit == arrow::TimeUnit::MILLI ? 1'000 : 1'000'000, zone);
  });
}

/// A leaf to which the file's ARROW:schema gives an unexpected type keeps its values.
arrow::Result<DataPtr> ConvertLeaf(const DataPtr& data, const LeafConversion& leaf) {
  using arrow::Type;
  using enum LeafConversion::Kind;
  const auto is = [&](LeafConversion::Kind kind, Type::type id) {
    return leaf.kind == kind && data->type->id() == id;
  };
  if (is(kInterval, Type::FIXED_SIZE_BINARY)) return ToIntervals(data);
  if (is(kWideDecimal, Type::BINARY)) return ToWideDecimals<arrow::BinaryArray>(data, leaf.scale);
  if (is(kWideDecimal, Type::FIXED_SIZE_BINARY)) {
    return ToWideDecimals<arrow::FixedSizeBinaryArray>(data, leaf.scale);
  }
  if (is(kLegacyDate, Type::DATE32)) return FromLegacyDates(*data);
  if (is(kLegacyTimestamp, Type::TIMESTAMP)) return FromLegacyMoments(*data, leaf.zone);
  if (is(kSparkMonths, Type::INT32)) return WithType(*data, arrow::month_interval());
  if (is(kSparkMicros, Type::INT64))
    return WithType(*data, arrow::duration(arrow::TimeUnit::MICRO));
  return data;
}

/// `list` holds structs of a key and a value.
arrow::Result<DataPtr> ToMap(const arrow::ArrayData& list) {
  const arrow::ArrayData& entries = *list.child_data[0];
  if (entries.child_data[0]->GetNullCount() > 0) {
    return Invalid("a map has a NULL key, which SQL does not allow; store it as a list of structs");
  }
  const auto type = arrow::map(entries.type->field(0)->type(), entries.type->field(1)->type());
  DataPtr map = WithType(list, type);
  map->child_data[0] = WithType(entries, type->field(0)->type());
  return map;
}

/// Takes a conversion off the front of `leaves` for each leaf under `data`.
arrow::Result<DataPtr> ConvertNested(const DataPtr& data, std::span<const LeafConversion>& leaves) {
  const arrow::DataType& type = *data->type;
  if (type.id() == arrow::Type::EXTENSION) {
    const auto& storage_type = static_cast<const arrow::ExtensionType&>(type).storage_type();
    ARROW_ASSIGN_OR_RAISE(DataPtr storage, ConvertNested(WithType(*data, storage_type), leaves));
    return storage->type->Equals(storage_type) ? WithType(*storage, data->type) : storage;
  }
  if (!arrow::is_nested(type.id())) {
    if (leaves.empty()) return data;
    return ConvertLeaf(data, std::exchange(leaves, leaves.subspan(1)).front());
  }
  const DataPtr converted = data->Copy();
  arrow::FieldVector fields = type.fields();
  for (size_t i = 0; i < fields.size(); ++i) {
    ARROW_ASSIGN_OR_RAISE(converted->child_data[i], ConvertNested(data->child_data[i], leaves));
    fields[i] = fields[i]->WithType(converted->child_data[i]->type);
  }
  converted->type = WithChildren(data->type, fields);
  const bool is_map = type.id() == arrow::Type::LIST && fields[0]->name() == kOptionalKeyEntries &&
                      fields[0]->type()->num_fields() == 2;
  return is_map ? ToMap(*converted) : converted;
}

}  // namespace

std::vector<LeafConversion> PlanConversions(const parquet::arrow::SchemaManifest& manifest,
                                            const AdaptedElements& elements,
                                            const SparkNotes& notes) {
  std::vector<LeafConversion> leaves(manifest.descr->num_columns());
  for (int i = 0; i < std::ssize(leaves); ++i) {
    const parquet::ColumnDescriptor& leaf = *manifest.descr->Column(i);
    if (const auto wide = elements.decimal_scales.find(i); wide != elements.decimal_scales.end()) {
      leaves[i] = {.kind = LeafConversion::kWideDecimal, .scale = wide->second};
    } else if (leaf.logical_type()->is_interval()) {
      leaves[i].kind = LeafConversion::kInterval;
    } else if (notes.IsLegacy(leaf)) {
      const bool is_date = leaf.logical_type()->is_date();
      leaves[i] = {.kind = is_date ? LeafConversion::kLegacyDate : LeafConversion::kLegacyTimestamp,
                   .zone = notes.zone};
    }
  }
  if (!notes.schema.empty()) {
    const SchemaField root{arrow::field("", arrow::struct_(arrow::FieldVector())),
                           manifest.schema_fields};
    FindSparkIntervals(nlohmann::json::parse(notes.schema, nullptr, /*allow_exceptions=*/false),
                       root, leaves);
  }
  return leaves;
}

arrow::Result<DataPtr> ConvertLeaves(const DataPtr& column,
                                     std::span<const LeafConversion> leaves) {
  return ConvertNested(column, leaves);
}

}  // namespace hayfork::pq
