#include "core/table/conform.h"

#include <algorithm>
#include <optional>

#include <arrow/api.h>
#include <arrow/compute/api_vector.h>
#include <arrow/compute/cast.h>
#include <arrow/extension_type.h>
#include <arrow/util/bitmap_ops.h>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/predicate/column_view.h"
#include "core/predicate/sql_type.h"
#include "core/predicate/valid_values.h"
#include "core/table/stored_type.h"

namespace hayfork {
namespace {

using arrow::Type;
using ArrayPtr = std::shared_ptr<arrow::Array>;
using TypePtr = std::shared_ptr<arrow::DataType>;

const arrow::DataType* Storage(const arrow::DataType* type) {
  if (type->id() != Type::EXTENSION) return type;
  return static_cast<const arrow::ExtensionType*>(type)->storage_type().get();
}

/// Whether the same buffers mean the same values under both types.
bool SameLayout(const arrow::DataType& from, const arrow::DataType& to) {
  const arrow::DataType& a = *Storage(&from);
  const arrow::DataType& b = *Storage(&to);
  if (a.id() == Type::FIXED_SIZE_BINARY && b.id() == Type::DECIMAL128) return true;  // HUGEINT
  if (a.id() != b.id() || a.id() == Type::INTERVAL_MONTH_DAY_NANO) return false;
  if (a.id() == Type::TIMESTAMP) {
    return static_cast<const arrow::TimestampType&>(a).unit() ==
           static_cast<const arrow::TimestampType&>(b).unit();
  }
  for (int i = 0; i < a.num_fields(); ++i) {
    if (!SameLayout(*a.field(i)->type(), *b.field(i)->type())) return false;
  }
  return arrow::is_nested(a.id()) || a.Equals(b);
}

std::shared_ptr<arrow::ArrayData> Relabel(const arrow::ArrayData& data, const TypePtr& type) {
  std::shared_ptr<arrow::ArrayData> copy = data.Copy();
  copy->type = type;
  for (size_t i = 0; i < copy->child_data.size(); ++i) {
    copy->child_data[i] = Relabel(*data.child_data[i], type->field(static_cast<int>(i))->type());
  }
  return copy;
}

/// An array of `type` with the nulls of `source`, and the given buffer and children after them.
arrow::Result<ArrayPtr> Rebuild(const arrow::Array& source, const TypePtr& type,
                                std::shared_ptr<arrow::Buffer> buffer,
                                const arrow::ArrayVector& children) {
  arrow::BufferVector buffers(1);
  if (source.null_bitmap_data() != nullptr) {
    ARROW_ASSIGN_OR_RAISE(buffers[0], arrow::internal::CopyBitmap(
                                          arrow::default_memory_pool(), source.null_bitmap_data(),
                                          source.offset(), source.length()));
  }
  if (buffer) buffers.push_back(std::move(buffer));
  auto data = arrow::ArrayData::Make(type, source.length(), std::move(buffers));
  for (size_t i = 0; i < children.size(); ++i) {
    ARROW_ASSIGN_OR_RAISE(ArrayPtr child,
                          Conform(children[i], type->field(static_cast<int>(i))->type()));
    data->child_data.push_back(child->data());
  }
  return arrow::MakeArray(data);
}

/// Converts any kind of list to one with 32-bit offsets, in which a NULL has no elements.
template <typename ListArray>
arrow::Result<ArrayPtr> ConformList(const arrow::Array& array, const TypePtr& type) {
  const auto& lists = static_cast<const ListArray&>(array);
  arrow::TypedBufferBuilder<int32_t> offsets;
  ARROW_RETURN_NOT_OK(offsets.Append(0));
  int64_t end = 0;
  for (int64_t i = 0; i < lists.length(); ++i) {
    if (lists.IsValid(i)) end += lists.value_length(i);
    if (end > INT32_MAX) return Invalid("its lists hold over 2^31 elements; use smaller batches");
    ARROW_RETURN_NOT_OK(offsets.Append(static_cast<int32_t>(end)));
  }
  // Flatten would read the offsets of an empty array, which need not have any.
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr values,
                        end == 0 ? lists.values()->Slice(0, 0) : lists.Flatten());
  ARROW_ASSIGN_OR_RAISE(auto buffer, offsets.Finish());
  return Rebuild(lists, type, std::move(buffer), {values});
}

arrow::Result<ArrayPtr> ConformUnion(const arrow::SparseUnionArray& array, const TypePtr& type) {
  arrow::ArrayVector members(array.num_fields());
  for (int i = 0; i < array.num_fields(); ++i) members[i] = array.field(i);
  return Rebuild(array, type,
                 arrow::SliceBuffer(array.type_codes(), array.offset(), array.length()), members);
}

arrow::Result<ArrayPtr> Decode(const ArrayPtr& values, const arrow::Array& indices,
                               const TypePtr& type) {
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr conformed, Conform(values, type));
  return arrow::compute::Take(*conformed, indices);
}

arrow::Result<ArrayPtr> DecodeRuns(const arrow::RunEndEncodedArray& array, const TypePtr& type) {
  const ColumnView ends(*array.run_ends()->data());
  arrow::Int64Builder indices;
  for (int64_t i = 0, run = array.FindPhysicalOffset(); i < array.length(); ++i) {
    while (ends.Word(run) <= SignedWord(array.offset() + i)) ++run;
    ARROW_RETURN_NOT_OK(indices.Append(run));
  }
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr finished, indices.Finish());
  return Decode(array.values(), *finished, type);
}

using Interval = arrow::MonthDayNanoIntervalType::MonthDayNanos;

arrow::Result<Interval> IntervalAt(const arrow::Array& array, int64_t i) {
  if (array.type_id() == Type::INTERVAL_MONTH_DAY_NANO) {
    return static_cast<const arrow::MonthDayNanoIntervalArray&>(array).GetValue(i);
  }
  if (array.type_id() == Type::INTERVAL_MONTHS) {
    return Interval{static_cast<const arrow::MonthIntervalArray&>(array).Value(i), 0, 0};
  }
  if (array.type_id() == Type::INTERVAL_DAY_TIME) {
    const auto value = static_cast<const arrow::DayTimeIntervalArray&>(array).GetValue(i);
    return Interval{0, value.days, int64_t{value.milliseconds} * 1'000'000};
  }
  constexpr int64_t kDay = 86'400'000'000'000;
  const Int128 nanos = static_cast<const arrow::DurationArray&>(array).Value(i) *
                       PowerOfTen(9 - KeyTypeOf(*array.type())->scale);
  const Int128 days = nanos == static_cast<int64_t>(nanos) ? 0 : nanos / kDay;
  if (days != static_cast<int32_t>(days)) return Invalid("a duration is too long for INTERVAL");
  return Interval{0, static_cast<int32_t>(days), static_cast<int64_t>(nanos - days * kDay)};
}

/// Converts durations and intervals. SQL counts microseconds, so a finer value is an error.
arrow::Result<ArrayPtr> ConformIntervals(const arrow::Array& array) {
  arrow::MonthDayNanoIntervalBuilder builder;
  for (int64_t i = 0; i < array.length(); ++i) {
    if (array.IsNull(i)) {
      ARROW_RETURN_NOT_OK(builder.AppendNull());
      continue;
    }
    ARROW_ASSIGN_OR_RAISE(const Interval interval, IntervalAt(array, i));
    if (interval.nanoseconds % 1000 != 0) {
      return Invalid(
          "a duration has a fraction of a microsecond, which INTERVAL cannot hold; round it to "
          "microseconds, or store its nanoseconds as an integer");
    }
    ARROW_RETURN_NOT_OK(builder.Append(interval));
  }
  return builder.Finish();
}

/// The digits of a decimal at another scale, or nothing if that would round it or need over
/// `precision` digits.
std::optional<arrow::Decimal256> Rescaled(arrow::Decimal256 digits, int more_places,
                                          int precision) {
  constexpr int kMostDigits = arrow::Decimal256Type::kMaxPrecision;
  if (digits == 0) return digits;
  if (more_places >= precision || more_places < -kMostDigits) return std::nullopt;
  if (more_places < 0) {
    const auto [quotient, rest] =
        digits.Divide(arrow::Decimal256::GetScaleMultiplier(-more_places)).ValueOrDie();
    if (rest != 0) return std::nullopt;
    digits = quotient;
  }
  const int added = std::max(more_places, 0);
  const arrow::Decimal256 limit = arrow::Decimal256::GetScaleMultiplier(precision - added);
  if (digits >= limit || digits <= -limit) return std::nullopt;
  return digits.IncreaseScaleBy(added);
}

/// Brings decimals into SQL's 38 digits. No value is rounded.
arrow::Result<ArrayPtr> ConformDecimals(const arrow::Array& array, const TypePtr& type) {
  const auto& from = static_cast<const arrow::DecimalType&>(*array.type());
  const auto& to = static_cast<const arrow::DecimalType&>(*type);
  ARROW_ASSIGN_OR_RAISE(
      const ArrayPtr wide,
      arrow::compute::Cast(array, arrow::decimal256(from.precision(), from.scale())));
  const auto& decimals = static_cast<const arrow::Decimal256Array&>(*wide);
  arrow::Decimal128Builder builder(type);
  ARROW_RETURN_NOT_OK(builder.Reserve(array.length()));
  for (int64_t i = 0; i < array.length(); ++i) {
    if (array.IsNull(i)) {
      builder.UnsafeAppendNull();
      continue;
    }
    const auto digits = Rescaled(arrow::Decimal256(decimals.GetValue(i)), to.scale() - from.scale(),
                                 to.precision());
    if (!digits) {
      return Invalid(
          "a value does not fit {}, which stands for this decimal because SQL has at most 38 "
          "digits; round it, or store it as text",
          SqlTypeName(to));
    }
    const auto words = digits->little_endian_array();
    builder.UnsafeAppend(arrow::Decimal128(static_cast<int64_t>(words[1]), words[0]));
  }
  return builder.Finish();
}

arrow::Result<ArrayPtr> AdmitColumn(const ArrayPtr& array, const TypePtr& type) {
  ARROW_ASSIGN_OR_RAISE(const TypePtr own, StoredType(array->type()));
  if (!own->Equals(type)) {
    return Invalid("a batch holds {}, where its schema says {}", own->ToString(), type->ToString());
  }
  ARROW_RETURN_NOT_OK(CheckArrowLayout(*array->data()));
  ARROW_ASSIGN_OR_RAISE(ArrayPtr admitted,
                        StoresInPlace(*array->type(), *type) ? array : Conform(array, type));
  ARROW_RETURN_NOT_OK(CheckSqlValues(*admitted->data()));
  return admitted;
}

}  // namespace

arrow::Result<ArrayPtr> Conform(const ArrayPtr& array, const TypePtr& type) {
  if (array->type() == type && type->id() != Type::INTERVAL_MONTH_DAY_NANO) return array;
  if (SameLayout(*array->type(), *type)) return arrow::MakeArray(Relabel(*array->data(), type));
  // clang-format off
  switch (array->type_id()) {
    case Type::NA: return arrow::MakeArrayOfNull(type, array->length());
    case Type::EXTENSION: {
      const ArrayPtr& storage = static_cast<const arrow::ExtensionArray&>(*array).storage();
      if (type->id() != Type::EXTENSION) return Conform(storage, type);
      const auto& extension = static_cast<const arrow::ExtensionType&>(*type);
      ARROW_ASSIGN_OR_RAISE(const ArrayPtr inner, Conform(storage, extension.storage_type()));
      return arrow::ExtensionType::WrapArray(type, inner);
    }
    case Type::DICTIONARY: {
      const auto& encoded = static_cast<const arrow::DictionaryArray&>(*array);
      return Decode(encoded.dictionary(), *encoded.indices(), type);
    }
    case Type::RUN_END_ENCODED: return DecodeRuns(static_cast<const arrow::RunEndEncodedArray&>(*array), type);
    case Type::LIST: case Type::MAP: return ConformList<arrow::ListArray>(*array, type);
    case Type::LARGE_LIST: return ConformList<arrow::LargeListArray>(*array, type);
    case Type::LIST_VIEW: return ConformList<arrow::ListViewArray>(*array, type);
    case Type::LARGE_LIST_VIEW: return ConformList<arrow::LargeListViewArray>(*array, type);
    case Type::FIXED_SIZE_LIST: {
      const auto& lists = static_cast<const arrow::FixedSizeListArray&>(*array);
      return Rebuild(lists, type, nullptr,
                     {lists.values()->Slice(lists.value_offset(0), lists.length() * lists.value_length())});
    }
    case Type::STRUCT: return Rebuild(*array, type, nullptr, static_cast<const arrow::StructArray&>(*array).fields());
    case Type::SPARSE_UNION: return ConformUnion(static_cast<const arrow::SparseUnionArray&>(*array), type);
    case Type::DURATION: case Type::INTERVAL_MONTHS: case Type::INTERVAL_DAY_TIME:
    case Type::INTERVAL_MONTH_DAY_NANO:
      return ConformIntervals(*array);
    case Type::DECIMAL32: case Type::DECIMAL64: case Type::DECIMAL128: case Type::DECIMAL256:
      return ConformDecimals(*array, type);
    default: return arrow::compute::Cast(*array, type);
  }
  // clang-format on
}

arrow::Result<std::shared_ptr<arrow::RecordBatch>> Conform(
    const arrow::RecordBatch& batch, const std::shared_ptr<arrow::Schema>& schema) {
  arrow::ArrayVector columns(batch.num_columns());
  for (int i = 0; i < batch.num_columns(); ++i) {
    ARROW_ASSIGN_OR_RAISE(columns[i], Conform(batch.column(i), schema->field(i)->type()));
  }
  return arrow::RecordBatch::Make(schema, batch.num_rows(), std::move(columns));
}

arrow::Result<arrow::RecordBatchVector> Admit(const arrow::RecordBatchVector& batches,
                                              const arrow::Schema& schema) {
  const int width = schema.num_fields();
  int64_t rows = 0;
  for (const auto& batch : batches) {
    ARROW_RETURN_NOT_OK(batch->Validate());
    if (batch->num_columns() != width) return Invalid("a batch has other columns than its schema");
    rows += batch->num_rows();
  }
  std::vector<arrow::ArrayVector> columns(batches.size(), arrow::ArrayVector(width));
  ARROW_RETURN_NOT_OK(ParallelFor(std::ssize(batches) * width, ThreadsFor(rows), [&](int64_t task) {
    const auto column = static_cast<int>(task % width);
    const arrow::Field& field = *schema.field(column);
    const arrow::Status status = AdmitColumn(batches[task / width]->column(column), field.type())
                                     .Value(&columns[task / width][column]);
    return status.ok() ? status : At(fmt::format("column \"{}\"", field.name()), status);
  }));
  arrow::RecordBatchVector admitted;
  for (size_t b = 0; b < batches.size(); ++b) {
    arrow::FieldVector fields(width);
    for (int i = 0; i < width; ++i) fields[i] = schema.field(i)->WithType(columns[b][i]->type());
    admitted.push_back(arrow::RecordBatch::Make(arrow::schema(std::move(fields)),
                                                batches[b]->num_rows(), std::move(columns[b])));
  }
  return admitted;
}

}  // namespace hayfork
