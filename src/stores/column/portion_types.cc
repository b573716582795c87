#include "stores/column/portion_types.h"

#include <limits>
#include <string>
#include <utility>

#include <arrow/api.h>
#include <arrow/array/concatenate.h>
#include <arrow/extension_type.h>
#include <arrow/util/bitmap_ops.h>

#include "core/base/error.h"
#include "core/base/nested_type.h"

namespace hayfork {
namespace {

using DataPtr = std::shared_ptr<arrow::ArrayData>;
using DataResult = arrow::Result<DataPtr>;
using TypePtr = std::shared_ptr<arrow::DataType>;
using arrow::Type;
using Interval = arrow::MonthDayNanoIntervalType::MonthDayNanos;

DataPtr Retyped(const arrow::ArrayData& data, TypePtr type) {
  DataPtr copy = data.Copy();
  copy->type = std::move(type);
  return copy;
}

/// Returns a buffer of `value(i)` for each row and `more`, after room for the array's offset.
template <typename T, typename Value>
arrow::Result<std::shared_ptr<arrow::Buffer>> Tabulate(const arrow::ArrayData& data, Value value,
                                                       int64_t more = 0) {
  ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::Buffer> buffer,
                        arrow::AllocateBuffer((data.offset + data.length + more) * sizeof(T)));
  T* values = buffer->mutable_data_as<T>();
  std::fill_n(values, data.offset, T{});
  for (int64_t i = 0; i < data.length + more; ++i) values[data.offset + i] = value(i);
  return buffer;
}

/// Returns an array with the length, offset and NULLs of `data`, and other values.
DataPtr Like(const arrow::ArrayData& data, TypePtr type, arrow::BufferVector values,
             arrow::ArrayDataVector children = {}) {
  values.insert(values.begin(), data.buffers[0]);
  return arrow::ArrayData::Make(std::move(type), data.length, std::move(values),
                                std::move(children), arrow::kUnknownNullCount, data.offset);
}

/// Converts timestamps between seconds and milliseconds. The two infinities stay as they are.
DataResult Rescale(const arrow::ArrayData& data, TypePtr type, bool to_milliseconds) {
  const auto* counts = data.GetValues<int64_t>(1);
  const auto rescale = [&](int64_t i) {
    constexpr int64_t kInfinity = std::numeric_limits<int64_t>::max();
    if (counts[i] >= kInfinity || counts[i] <= -kInfinity) return counts[i];
    return to_milliseconds ? static_cast<int64_t>(static_cast<uint64_t>(counts[i]) * 1000)
                           : counts[i] / 1000;
  };
  ARROW_ASSIGN_OR_RAISE(auto values, Tabulate<int64_t>(data, rescale));
  return Like(data, std::move(type), {std::move(values)});
}

template <typename T>
DataResult IntervalPart(const arrow::ArrayData& data, T Interval::* part) {
  const auto* intervals = data.GetValues<Interval>(1);
  ARROW_ASSIGN_OR_RAISE(auto values,
                        Tabulate<T>(data, [&](int64_t i) { return intervals[i].*part; }));
  return arrow::ArrayData::Make(arrow::CTypeTraits<T>::type_singleton(), data.offset + data.length,
                                {nullptr, std::move(values)}, 0);
}

DataResult SplitIntervals(const arrow::ArrayData& data) {
  ARROW_ASSIGN_OR_RAISE(auto months, IntervalPart(data, &Interval::months));
  ARROW_ASSIGN_OR_RAISE(auto days, IntervalPart(data, &Interval::days));
  ARROW_ASSIGN_OR_RAISE(auto nanoseconds, IntervalPart(data, &Interval::nanoseconds));
  auto type = arrow::struct_(
      {{"months", months->type}, {"days", days->type}, {"nanoseconds", nanoseconds->type}});
  return Like(data, std::move(type), {}, {months, days, nanoseconds});
}

DataResult JoinIntervals(const arrow::ArrayData& data, const TypePtr& stored) {
  const auto join = [&](int64_t i) {
    return Interval{data.child_data[0]->GetValues<int32_t>(1)[data.offset + i],
                    data.child_data[1]->GetValues<int32_t>(1)[data.offset + i],
                    data.child_data[2]->GetValues<int64_t>(1)[data.offset + i]};
  };
  ARROW_ASSIGN_OR_RAISE(auto values, Tabulate<Interval>(data, join));
  return Like(data, stored, {std::move(values)});
}

/// Drops the elements that lie under a NULL list or parent, which Parquet's writer refuses.
DataResult WithoutHiddenElements(const std::shared_ptr<arrow::Array>& array) {
  const DataPtr& data = array->data();
  if (!arrow::is_nested(array->type_id())) return data;
  arrow::ArrayDataVector children;
  arrow::BufferVector buffers(1);
  if (array->null_count() > 0) {
    ARROW_ASSIGN_OR_RAISE(buffers[0], arrow::internal::CopyBitmap(arrow::default_memory_pool(),
                                                                  array->null_bitmap_data(),
                                                                  data->offset, data->length));
  }
  arrow::ArrayVector visible;
  if (array->type_id() == Type::STRUCT) {
    ARROW_ASSIGN_OR_RAISE(visible, static_cast<const arrow::StructArray&>(*array).Flatten());
  } else {
    const auto& lists = static_cast<const arrow::ListArray&>(*array);
    ARROW_ASSIGN_OR_RAISE(visible.emplace_back(), lists.Flatten());
    ARROW_ASSIGN_OR_RAISE(buffers.emplace_back(),
                          arrow::AllocateBuffer((data->length + 1) * sizeof(int32_t)));
    auto* ends = buffers.back()->mutable_data_as<int32_t>();
    ends[0] = 0;
    for (int64_t i = 0; i < data->length; ++i) {
      ends[i + 1] = ends[i] + (lists.IsNull(i) ? 0 : lists.value_length(i));
    }
  }
  for (const auto& child : visible) {
    ARROW_ASSIGN_OR_RAISE(children.emplace_back(), WithoutHiddenElements(child));
  }
  return arrow::ArrayData::Make(data->type, data->length, std::move(buffers), std::move(children));
}

int32_t ListSize(const arrow::DataType& type) {
  return static_cast<const arrow::FixedSizeListType&>(type).list_size();
}

/// Converts lists to lists of a fixed size, which need their elements even where they are NULL.
DataResult ToFixedLists(const DataPtr& data, int32_t size) {
  const arrow::ListArray lists(data);
  ARROW_ASSIGN_OR_RAISE(const auto nulls, arrow::MakeArrayOfNull(lists.value_type(), size));
  arrow::ArrayVector runs(1 + data->offset, nulls);
  runs[0] = nulls->Slice(0, 0);
  for (int64_t begin = 0, end = 1; begin < lists.length(); begin = end++) {
    while (end < lists.length() && lists.IsValid(begin) && lists.IsValid(end)) ++end;
    runs.push_back(lists.IsNull(begin)
                       ? nulls
                       : lists.values()->Slice(lists.value_offset(begin), (end - begin) * size));
  }
  ARROW_ASSIGN_OR_RAISE(const auto elements, arrow::Concatenate(runs));
  return Like(*data, arrow::fixed_size_list(lists.value_type(), size), {}, {elements->data()});
}

DataResult InPortionTypes(const DataPtr& data);

DataResult NestedToPortionForm(const arrow::ArrayData& data) {
  const DataPtr out = data.Copy();
  arrow::FieldVector fields = data.type->fields();
  for (size_t i = 0; i < fields.size(); ++i) {
    ARROW_ASSIGN_OR_RAISE(out->child_data[i], InPortionTypes(data.child_data[i]));
    fields[i] = fields[i]->WithType(out->child_data[i]->type);
  }
  switch (data.type->id()) {
    case Type::FIXED_SIZE_LIST: {
      const auto start = [&](int64_t i) {
        return static_cast<int32_t>((data.offset + i) * ListSize(*data.type));
      };
      ARROW_ASSIGN_OR_RAISE(auto starts, Tabulate<int32_t>(data, start, 1));
      return Like(data, arrow::list(fields[0]), {std::move(starts)}, out->child_data);
    }
    case Type::SPARSE_UNION:
      out->child_data.insert(out->child_data.begin(),
                             arrow::ArrayData::Make(arrow::int8(), data.offset + data.length,
                                                    {nullptr, data.buffers[1]}, 0));
      fields.insert(fields.begin(), arrow::field("union tag", arrow::int8()));
      return arrow::ArrayData::Make(arrow::struct_(fields), data.length, {nullptr}, out->child_data,
                                    0, data.offset);
    default:
      return Retyped(*out, WithChildren(data.type, fields));
  }
}

DataResult UnionFromPortionForm(const arrow::ArrayData& data, const TypePtr& stored) {
  // Under a NULL parent the tag is NULL too, and its byte could be anything.
  const arrow::ArrayData& tags = *data.child_data[0];
  const auto tag = [&](int64_t i) {
    return tags.IsNull(data.offset + i) ? int8_t{0} : tags.GetValues<int8_t>(1)[data.offset + i];
  };
  ARROW_ASSIGN_OR_RAISE(auto codes, Tabulate<int8_t>(data, tag));
  arrow::ArrayDataVector members(stored->num_fields());
  for (int i = 0; i < stored->num_fields(); ++i) {
    ARROW_ASSIGN_OR_RAISE(members[i],
                          FromPortionForm(data.child_data[i + 1], stored->field(i)->type()));
  }
  return arrow::ArrayData::Make(stored, data.length, {nullptr, std::move(codes)},
                                std::move(members), 0, data.offset);
}

bool CountsSeconds(const arrow::DataType& type) {
  return type.id() == Type::TIMESTAMP &&
         static_cast<const arrow::TimestampType&>(type).unit() == arrow::TimeUnit::SECOND;
}

DataResult InPortionTypes(const DataPtr& data) {
  const arrow::DataType& type = *data->type;
  if (type.id() == Type::EXTENSION) {
    const auto& extension = static_cast<const arrow::ExtensionType&>(type);
    const std::string name = extension.extension_name();
    if (name == "arrow.uuid" || name == "arrow.json") return data;
    return InPortionTypes(Retyped(*data, extension.storage_type()));
  }
  if (CountsSeconds(type)) return Rescale(*data, arrow::timestamp(arrow::TimeUnit::MILLI), true);
  if (type.id() == Type::INTERVAL_MONTH_DAY_NANO) return SplitIntervals(*data);
  return arrow::is_nested(type.id()) ? NestedToPortionForm(*data) : data;
}

}  // namespace

DataResult ToPortionForm(const DataPtr& data) {
  ARROW_ASSIGN_OR_RAISE(const DataPtr retyped, InPortionTypes(data));
  return WithoutHiddenElements(arrow::MakeArray(retyped));
}

DataResult FromPortionForm(const DataPtr& data, const TypePtr& stored) {
  if (data->type == stored || data->type->id() == Type::DICTIONARY) return data;
  if (stored->id() == Type::EXTENSION) {
    const auto& extension = static_cast<const arrow::ExtensionType&>(*stored);
    ARROW_ASSIGN_OR_RAISE(const DataPtr storage, FromPortionForm(data, extension.storage_type()));
    return Retyped(*storage, stored);
  }
  if (CountsSeconds(*stored)) return Rescale(*data, stored, false);
  if (stored->id() == Type::INTERVAL_MONTH_DAY_NANO) return JoinIntervals(*data, stored);
  if (stored->id() == Type::SPARSE_UNION) return UnionFromPortionForm(*data, stored);
  DataPtr out = data->Copy();
  if (stored->id() == Type::FIXED_SIZE_LIST) {
    ARROW_ASSIGN_OR_RAISE(out, ToFixedLists(data, ListSize(*stored)));
  }
  if (out->type->storage_id() != stored->id() || out->type->num_fields() != stored->num_fields()) {
    return Invalid("it holds {}, where the table has {}", data->type->ToString(),
                   stored->ToString());
  }
  for (int i = 0; i < stored->num_fields(); ++i) {
    ARROW_ASSIGN_OR_RAISE(out->child_data[i],
                          FromPortionForm(out->child_data[i], stored->field(i)->type()));
  }
  out->type = stored;
  return out;
}

}  // namespace hayfork
