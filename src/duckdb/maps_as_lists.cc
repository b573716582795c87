#include "duckdb/maps_as_lists.h"

#include <algorithm>

#include <arrow/array/data.h>
#include <arrow/type.h>

#include "core/base/nested_type.h"

namespace hayfork {

std::shared_ptr<arrow::ArrayData> MapsAsLists(const std::shared_ptr<arrow::ArrayData>& data) {
  // ReferenceWithMaps does not look inside arrays and unions, which Parquet does not have.
  const arrow::Type::type id = data->type->id();
  if (id != arrow::Type::STRUCT && id != arrow::Type::LIST && id != arrow::Type::MAP) return data;
  std::shared_ptr<arrow::ArrayData> copy = data->Copy();
  arrow::FieldVector fields = data->type->fields();
  for (size_t i = 0; i < fields.size(); ++i) {
    copy->child_data[i] = MapsAsLists(data->child_data[i]);
    fields[i] = fields[i]->WithType(copy->child_data[i]->type);
  }
  copy->type = id == arrow::Type::MAP ? arrow::list(fields[0]) : WithChildren(data->type, fields);
  return copy;
}

void ReferenceWithMaps(const duck::Vector& source, duck::Vector output) {
  const duck::LogicalType type = output.GetLogicalType();
  if (source.GetLogicalType() == type) {
    output.Reference(source);
    return;
  }
  source.Flatten();
  const duck::VectorView rows = source.GetView();
  output.SetSize(rows.count);
  if (rows.validity != nullptr) {
    std::copy_n(rows.validity, (rows.count + 63) / 64, output.GetValidityMutable().words);
  }
  if (type.GetTypeId() != duck::LogicalTypeId::STRUCT) {
    std::copy_n(rows.Data<duck::list_entry_t>(), rows.count,
                output.GetDataMutable<duck::list_entry_t>());
  }
  for (duck::idx_t i = 0; i < source.GetChildCount(); ++i) {
    ReferenceWithMaps(source.GetChild(i), output.GetChild(i));
  }
}

}  // namespace hayfork
