#include "core/snapshot/folder/folder_file.h"

#include <arrow/api.h>

#include "core/base/error.h"
#include "core/table/promote.h"

namespace hayfork {

int FolderFile::PlaceOf(int column) const {
  static_assert(kAbsent == FileColumns::kAbsent);
  const std::shared_ptr<arrow::Array>& in_paths = columns_.path_values(column);
  if (in_paths && in_paths->IsValid(static_cast<int64_t>(file_))) return kAbsent;
  return columns_.PlaceIn(layout_.schema_of(file_), column);
}

arrow::Result<std::shared_ptr<arrow::Array>> FolderFile::Fill(int column,
                                                              const RowSet& rows) const {
  const int64_t count = rows.CountRows();
  if (column == columns_.row_number_column()) {
    arrow::Int64Builder numbers;
    ARROW_RETURN_NOT_OK(numbers.Reserve(count));
    for (const RowRange range : rows.ranges()) {
      for (RowId row = range.begin; row < range.end; ++row) numbers.UnsafeAppend(row);
    }
    return numbers.Finish();
  }
  const std::shared_ptr<arrow::Array>& in_paths = columns_.path_values(column);
  if (!in_paths) return arrow::MakeArrayOfNull(columns_.fields()[column]->type(), count);
  ARROW_ASSIGN_OR_RAISE(const auto value, in_paths->GetScalar(static_cast<int64_t>(file_)));
  return arrow::MakeArrayFromScalar(*value, count);
}

arrow::Result<std::shared_ptr<arrow::Array>> FolderFile::Convert(
    int column, const std::shared_ptr<arrow::Array>& values) const {
  const arrow::Field& field = *columns_.fields()[column];
  auto converted = PromoteArray(values, field.type());
  if (converted.ok()) return converted;
  return At(
      fmt::format("cannot read \"{}\": column \"{}\"", layout_.files()[file_].path, field.name()),
      converted.status());
}

}  // namespace hayfork
