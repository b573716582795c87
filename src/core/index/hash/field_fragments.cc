#include "core/index/hash/field_fragments.h"

#include <algorithm>
#include <utility>

#include <arrow/api.h>
#include <arrow/util/byte_size.h>

#include "core/base/parallel.h"
#include "core/predicate/field_values.h"

namespace hayfork {

arrow::Status FieldFragments::Follow(const FragmentList& table, size_t unchanged,
                                     std::span<const FieldRef> fields) {
  values_.Truncate(unchanged);
  origins_.Truncate(unchanged);
  const auto count = static_cast<int64_t>(table.size() - unchanged);
  arrow::RecordBatchVector batches(count);
  std::vector<Origin> origins(count);
  const auto extract = [&](int64_t i) -> arrow::Status {
    const arrow::RecordBatch& source = *table[unchanged + i].batch();
    Origin& origin = origins[i];
    origin.first_row = table.rows(unchanged + i).begin;
    arrow::FieldVector names;
    arrow::ArrayDataVector arrays;
    for (const FieldRef& field : fields) {
      ARROW_ASSIGN_OR_RAISE(FieldValues values,
                            ExtractField(*source.column_data()[field.column], field.path));
      if (field.is_computed() ||
          std::ranges::count(field.path, FieldStep::kEntry, &FieldStep::kind) > 0) {
        origin.bytes += arrow::util::TotalBufferSize(*values.data);
      }
      if (field.is_elements()) {
        origin.bytes += std::span(values.starts).size_bytes();
        origin.starts = std::make_shared<const std::vector<int32_t>>(std::move(values.starts));
      }
      names.push_back(arrow::field("", values.data->type));
      arrays.push_back(std::move(values.data));
    }
    const int64_t length = arrays.front()->length;
    batches[i] =
        arrow::RecordBatch::Make(arrow::schema(std::move(names)), length, std::move(arrays));
    return arrow::Status::OK();
  };
  if (count == 0) return arrow::Status::OK();
  ARROW_RETURN_NOT_OK(
      ParallelFor(count, ThreadsFor(table.num_rows() - table.rows(unchanged).begin), extract));
  for (int64_t i = 0; i < count; ++i) {
    ARROW_RETURN_NOT_OK(values_.Append(std::move(batches[i])));
    origins_.PushBack(std::move(origins[i]));
  }
  return arrow::Status::OK();
}

RowId FieldFragments::RowOf(RowId value) const {
  const RowRef at = values_.Locate(value);
  const Origin& origin = origins_[at.ordinal];
  if (!origin.starts) return value;
  const auto after = std::ranges::upper_bound(*origin.starts, at.offset);
  return origin.first_row + (after - origin.starts->begin()) - 1;
}

int64_t FieldFragments::size_bytes() const {
  int64_t bytes = 0;
  for (size_t i = 0; i < origins_.size(); ++i) bytes += origins_[i].bytes;
  return bytes;
}

arrow::Result<FragmentList> KeyFragments(const IndexDefinition& index, const FragmentList& rows) {
  if (!index.is_nested()) return rows;
  FieldFragments fields;
  ARROW_RETURN_NOT_OK(fields.Follow(rows, 0, index.fields));
  return fields.values();
}

std::vector<int> KeyPlaces(const IndexDefinition& index) {
  std::vector<int> columns(index.fields.size());
  for (int i = 0; i < std::ssize(columns); ++i) {
    columns[i] = index.is_nested() ? i : index.fields[i].column;
  }
  return columns;
}

}  // namespace hayfork
