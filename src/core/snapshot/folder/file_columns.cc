#include "core/snapshot/folder/file_columns.h"

#include <algorithm>
#include <iterator>

#include <arrow/api.h>
#include <arrow/compute/api_vector.h>
#include <arrow/compute/cast.h>
#include <arrow/util/utf8.h>

#include "core/base/error.h"
#include "core/base/names.h"
#include "core/parquet/schema_tree.h"
#include "core/predicate/sql_type.h"
#include "core/snapshot/folder/file_layout.h"
#include "core/snapshot/folder/file_source.h"
#include "core/storage/file_metadata.h"
#include "core/storage/partitions.h"
#include "core/table/column_names.h"
#include "core/table/definition.h"
#include "core/table/stored_type.h"

namespace hayfork {
namespace {

/// A column in each of the schemas that have it.
struct MatchedColumn {
  std::string name;
  std::vector<TypeUse> uses;
  /// For each of `uses`, the column's place in that schema.
  std::vector<int> places;
  bool has_unsteady_name = false;
};

arrow::Result<std::vector<MatchedColumn>> MatchColumns(std::span<const SchemaUse> schemas) {
  std::vector<std::string> spellings;
  for (const SchemaUse& use : schemas) {
    AddNewNames(use.schema->arrow_schema()->field_names(), &spellings);
  }
  arrow::FieldVector untyped;
  for (const std::string& name : spellings) untyped.push_back(arrow::field(name, arrow::null()));
  ARROW_ASSIGN_OR_RAISE(const arrow::FieldVector distinct, ColumnsFor(arrow::Schema(untyped)));
  std::vector<MatchedColumn> columns;
  for (const auto& field : distinct) columns.push_back({field->name()});

  for (const SchemaUse& use : schemas) {
    const arrow::Schema& own = *use.schema->arrow_schema();
    ARROW_ASSIGN_OR_RAISE(const arrow::FieldVector alone,
                          At(Quote(use.path, '"'), ColumnsFor(own)));
    const std::vector<int> matches = MatchNames(own.field_names(), spellings);
    for (int place = 0; place < own.num_fields(); ++place) {
      MatchedColumn& column = columns[matches[place]];
      // Unlike its stored type, this tells a column of nothing but NULL, which fits any other.
      ARROW_ASSIGN_OR_RAISE(auto type, ResultType(own.field(place)->type(), "UTC"));
      column.uses.push_back({std::move(type), &use, use.schema->tree().column(place).leaves});
      column.places.push_back(place);
      if (SameName(alone[place]->name(), column.name)) continue;
      column.has_unsteady_name = true;
      for (MatchedColumn& other : columns)
        other.has_unsteady_name |= SameName(alone[place]->name(), other.name);
    }
  }
  return columns;
}

arrow::Result<std::shared_ptr<arrow::DataType>> StoredTypeOf(const MatchedColumn& column,
                                                             const CommonType& common) {
  // A result type turns HUGEINT into a decimal, which has a digit less. So where the files agree,
  // their own type counts.
  std::shared_ptr<arrow::DataType> agreed;
  for (size_t i = 0; i < column.uses.size(); ++i) {
    const arrow::Schema& own = *column.uses[i].schema->schema->arrow_schema();
    ARROW_ASSIGN_OR_RAISE(auto stored, StoredType(own.field(column.places[i])->type()));
    if (agreed && !agreed->Equals(stored)) return StoredType(common.type);
    agreed = std::move(stored);
  }
  return agreed;
}

arrow::Status DescribeConflict(const std::string& column, const CommonType& common) {
  if (!common.conflict) return arrow::Status::OK();
  const auto& [first, second] = *common.conflict;
  return Invalid(
      "{}column \"{}\" is {} in \"{}\" but {} in \"{}\", and no type holds both; leave the column "
      "out, or query those files separately and cast it",
      common.type->num_fields() > 0 ? "a part of " : "", column, SqlTypeName(*first.type),
      first.schema->path, SqlTypeName(*second.type), second.schema->path);
}

/// Whether a file's values may have digits that its folder's name leaves out, as a timestamp has
/// in a folder for its day.
bool MayBeFinerThanPath(const arrow::DataType& type) {
  if (arrow::is_decimal(type.id())) return static_cast<const arrow::DecimalType&>(type).scale() > 0;
  return arrow::is_floating(type.id()) || type.id() == arrow::Type::TIMESTAMP ||
         type.id() == arrow::Type::TIME64;
}

/// Casts `values` to `type` by way of text. A value that `type` cannot hold becomes NULL.
arrow::Result<std::shared_ptr<arrow::Array>> CastThroughText(
    const arrow::Array& values, const std::shared_ptr<arrow::DataType>& type) {
  ARROW_ASSIGN_OR_RAISE(const auto text, arrow::compute::Cast(values, arrow::utf8()));
  if (auto all = arrow::compute::Cast(*text, type); all.ok()) return all;
  ARROW_ASSIGN_OR_RAISE(const auto null, arrow::MakeArrayOfNull(type, 1));
  arrow::ArrayVector each;
  for (int64_t i = 0; i < text->length(); ++i)
    each.push_back(arrow::compute::Cast(*text->Slice(i, 1), type).ValueOr(null));
  return arrow::Concatenate(each);
}

}  // namespace

arrow::Result<FileColumns> FileColumns::Unite(std::span<const SchemaUse> schemas,
                                              const std::vector<std::string>* only) {
  FileColumns united;
  united.places_.resize(schemas.size());
  ARROW_ASSIGN_OR_RAISE(const std::vector<MatchedColumn> columns, MatchColumns(schemas));
  for (const MatchedColumn& column : columns) {
    const auto same = [&](const std::string& wanted) { return SameName(wanted, column.name); };
    if (only != nullptr && std::ranges::none_of(*only, same)) continue;
    for (size_t i = 0; i < column.uses.size(); ++i) {
      std::vector<int>& places = united.places_[column.uses[i].schema - schemas.data()];
      places.resize(united.fields_.size(), kAbsent);
      places.push_back(column.places[i]);
    }
    const CommonType common = FindCommonType(column.uses);
    ARROW_ASSIGN_OR_RAISE(auto type, StoredTypeOf(column, common));
    united.Add(arrow::field(column.name, std::move(type)),
               {.read_fault = DescribeConflict(column.name, common),
                .has_unsteady_name = column.has_unsteady_name,
                .has_decimals_as_doubles = common.has_decimals_as_doubles});
  }
  return united;
}

arrow::Result<std::vector<TypeMismatch>> FileColumns::FindMismatches(
    std::span<const SchemaUse> schemas) {
  ARROW_ASSIGN_OR_RAISE(const std::vector<MatchedColumn> columns, MatchColumns(schemas));
  std::vector<TypeMismatch> mismatches;
  for (const MatchedColumn& column : columns) {
    CommonType common = FindCommonType(column.uses);
    std::ranges::move(common.mismatches, std::back_inserter(mismatches));
  }
  return mismatches;
}

void FileColumns::Add(std::shared_ptr<arrow::Field> field, Column column) {
  fields_.push_back(std::move(field));
  columns_.push_back(std::move(column));
}

arrow::Status FileColumns::IndexFault(int column) const {
  const std::string& name = fields_[column]->name();
  if (column == row_number_column_) return Invalid("column \"{}\" is not in the files", name);
  if (path_values(column)) {
    return Invalid("column \"{}\" comes from the files' paths, which prune without an index", name);
  }
  // A pack knows a column by its name alone, and serves any choice of the files.
  if (columns_[column].has_unsteady_name) {
    return Invalid(
        "the files have several columns named like \"{}\", in different orders; rename one to "
        "index it",
        name);
  }
  return read_fault(column);
}

int FileColumns::Find(std::string_view name) const {
  const auto found = std::ranges::find_if(
      fields_, [&](const auto& field) { return SameName(field->name(), name); });
  return found == fields_.end() ? kAbsent : static_cast<int>(found - fields_.begin());
}

arrow::Status FileColumns::AddPartitions(const FileLayout& layout, std::string_view root,
                                         std::span<const FileInfo> partition_samples) {
  const std::span<const FileInfo> files = layout.files();
  std::vector<FileInfo> all;
  if (!partition_samples.empty()) all.assign(files.begin(), files.end());
  all.insert(all.end(), partition_samples.begin(), partition_samples.end());
  ARROW_ASSIGN_OR_RAISE(const std::vector<PartitionColumn> partitions,
                        FindPartitions(all.empty() ? files : all, root));
  for (const auto& [field, with_others] : partitions) {
    const std::shared_ptr<arrow::Array> values = with_others->Slice(0, std::ssize(files));
    if (const int column = Find(field->name()); column != kAbsent) {
      ARROW_RETURN_NOT_OK(OverlayPartition(layout, column, *values));
    } else {
      Add(field->WithNullable(true), {.path_values = values});
    }
  }
  return arrow::Status::OK();
}

arrow::Status FileColumns::OverlayPartition(const FileLayout& layout, int column,
                                            const arrow::Array& written) {
  const std::shared_ptr<arrow::DataType>& type = fields_[column]->type();
  Column& own = columns_[column];
  ARROW_ASSIGN_OR_RAISE(const auto values, CastThroughText(written, type));
  const bool files_win = MayBeFinerThanPath(*type);
  arrow::Int64Builder taken;
  for (int64_t file = 0; file < written.length(); ++file) {
    const bool in_file = PlaceIn(layout.schema_of(file), column) != kAbsent;
    ARROW_RETURN_NOT_OK(in_file && files_win ? taken.AppendNull() : taken.Append(file));
    if (in_file || written.IsNull(file) || values->IsValid(file)) continue;
    own.read_fault = Invalid(
        "column \"{}\" is {} in other files, which cannot hold the value in the path of \"{}\"; "
        "leave the column out, or query that file separately",
        fields_[column]->name(), SqlTypeName(*type), layout.files()[file].path);
  }
  // Where the paths give every value, it does not matter that the files' own types conflict.
  if (!files_win && values->null_count() == 0) own.read_fault = arrow::Status::OK();
  if (!own.read_fault.ok() || (files_win && taken.null_count() == taken.length()))
    return arrow::Status::OK();
  ARROW_ASSIGN_OR_RAISE(const auto places, taken.Finish());
  return arrow::compute::Take(*values, *places).Value(&own.path_values);
}

arrow::Status FileColumns::AddFilename(std::span<const FileInfo> files, std::string_view base) {
  if (Find(kFilenameColumn) != kAbsent) return arrow::Status::OK();
  arrow::util::InitializeUTF8();
  arrow::StringBuilder names;
  for (const FileInfo& file : files) {
    std::string_view name = file.path;
    if (name.starts_with(base)) name.remove_prefix(base.size());
    if (!arrow::util::ValidateUTF8(name)) {
      return Invalid("the name of \"{}\" is not UTF-8, so it cannot be a filename", file.path);
    }
    ARROW_RETURN_NOT_OK(names.Append(name));
  }
  ARROW_ASSIGN_OR_RAISE(auto values, names.Finish());
  Add(arrow::field(std::string(kFilenameColumn), arrow::utf8()),
      {.path_values = std::move(values)});
  adds_filename_ = true;
  return arrow::Status::OK();
}

arrow::Status FileColumns::AddMetadata(std::string_view name, std::span<const FileInfo> files) {
  if (Find(name) != kAbsent) return arrow::Status::OK();
  ARROW_ASSIGN_OR_RAISE(const PartitionColumn column, MetadataColumn(name, files));
  Add(column.field, {.path_values = column.values});
  return arrow::Status::OK();
}

arrow::Status FileColumns::AddRowNumber() {
  if (Find(kFileRowNumberColumn) != kAbsent) {
    return Invalid("the files have their own column \"{0}\"; leave out the option {0}",
                   kFileRowNumberColumn);
  }
  row_number_column_ = static_cast<int>(fields_.size());
  Add(arrow::field(std::string(kFileRowNumberColumn), arrow::int64()), {});
  return arrow::Status::OK();
}

}  // namespace hayfork
