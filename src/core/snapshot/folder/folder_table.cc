#include "core/snapshot/folder/folder_table.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include <arrow/api.h>

#include "core/storage/path.h"
#include "core/table/promote.h"

namespace hayfork {
namespace {

constexpr std::string_view kFilesAreReadOnly = "Hayfork never writes to the files that it reads";

/// Returns what to cut from the files' paths, so that they are relative if the table's was.
arrow::Result<std::string> FilenameBase(const std::string& written) {
  if (written.starts_with('/') || written.starts_with('~') || !SchemeOf(written).empty()) return "";
  ARROW_ASSIGN_OR_RAISE(const std::string here, NormalizePath("."));
  return JoinPath(here, "");
}

}  // namespace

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

arrow::Result<IndexDefinition> DefineStoredIndex(const StoredIndex& index,
                                                 const FileColumns& columns) {
  for (const std::string& name : index.columns) {
    const int column = columns.Find(name);
    if (column != FileColumns::kAbsent) ARROW_RETURN_NOT_OK(columns.IndexFault(column));
  }
  ARROW_ASSIGN_OR_RAISE(IndexDefinition defined, index.Define(arrow::Schema(columns.fields())));
  for (size_t i = 0; i < defined.fields.size(); ++i) {
    // Sections without this mark may hold a neighbouring double for a decimal, and must not serve.
    if (defined.key_types[i].family == KeyType::kFloat &&
        columns.has_decimals_as_doubles(defined.fields[i].column)) {
      defined.key_types[i].scale = 1;
    }
  }
  return defined;
}

arrow::Result<std::shared_ptr<const FolderTable>> FolderTable::Make(
    const FileSource& source, const FileSet& listed, std::shared_ptr<const FileLayout> layout,
    std::string version) {
  ARROW_ASSIGN_OR_RAISE(FileColumns columns, FileColumns::Unite(layout->schemas()));
  if (source.hive_partitioning) {
    ARROW_RETURN_NOT_OK(columns.AddPartitions(*layout, listed.root, listed.partition_samples));
  }
  for (const std::string& name : source.metadata_columns)
    ARROW_RETURN_NOT_OK(columns.AddMetadata(name, layout->files()));
  if (source.with_row_number) ARROW_RETURN_NOT_OK(columns.AddRowNumber());
  if (source.with_filename) {
    ARROW_ASSIGN_OR_RAISE(const std::string base, FilenameBase(source.paths[0]));
    ARROW_RETURN_NOT_OK(columns.AddFilename(layout->files(), base));
  }
  if (columns.fields().empty()) return Invalid("\"{}\" has no columns", source.Name());
  ARROW_ASSIGN_OR_RAISE(TableDefinition definition, DefineTable(columns.fields(), {}, {}));
  definition.read_only_reason = kFilesAreReadOnly;
  definition.fragment_rows = kDefaultFragmentRows;

  auto table = std::make_shared<FolderTable>();
  table->layout_ = std::move(layout);
  table->columns_ = std::move(columns);
  table->root_ = listed.root;
  table->version_ = std::move(version);
  const size_t root_bytes = JoinPath(listed.root, "").size();
  for (const FileInfo& folder : listed.passed_over)
    table->unlisted_folders_.push_back(folder.path.substr(root_bytes));
  table->AttachIndexes(&definition);
  table->fragment_count_ = table->layout().CountFragments(definition.fragment_rows);
  table->definition_ = std::make_shared<const TableDefinition>(std::move(definition));
  return table;
}

void FolderTable::AttachIndexes(TableDefinition* definition) {
  if (layout().indexes() == nullptr) return;
  for (const StoredIndex& stored : layout().indexes()->definitions()) {
    // Some of a folder's files may lack a column that others are indexed on.
    arrow::Result<IndexDefinition> defined = DefineStoredIndex(stored, columns());
    if (!defined.ok()) continue;
    if (indexes_.empty()) definition->fragment_rows = stored.fragment_rows;
    const auto& index = definition->indexes.emplace_back(
        std::make_shared<const IndexDefinition>(*std::move(defined)));
    coverage_.push_back(layout().coverage()->MakeIndex(stored, *index, layout().file_rows()));
    indexes_.push_back({index, coverage_.back().index});
  }
}

RowSet FolderTable::Narrow(const RowMatcher& filter) const {
  std::map<int, ColumnView> views;
  for (int column : filter.columns()) {
    const std::shared_ptr<arrow::Array>& values = columns().path_values(column);
    if (!values) continue;
    // Where a path has no value, the file may have one.
    bool in_files = false;
    for (size_t i = 0; values->null_count() > 0 && i < layout().schemas().size(); ++i) {
      in_files |= columns().PlaceIn(i, column) != FileColumns::kAbsent;
    }
    if (!in_files) views.try_emplace(column, *values->data());
  }
  if (views.empty()) return RowSet({0, row_limit()});

  std::vector<int32_t> files(layout().files().size());
  std::iota(files.begin(), files.end(), 0);
  filter.Keep(
      [&](const FieldRef& field) {
        const auto found = views.find(field.column);
        return found == views.end() ? nullptr : &found->second;
      },
      &files);
  RowSet rows;
  for (int32_t file : files) rows.Add(layout().file_rows()[file]);
  return rows;
}

std::unique_ptr<DataFile> FolderTable::File(size_t file) const {
  return std::make_unique<FolderFile>(*layout_, columns_, file);
}

}  // namespace hayfork
