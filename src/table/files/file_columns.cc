#include "table/files/file_columns.h"

#include <algorithm>
#include <unordered_map>

#include <arrow/api.h>
#include <arrow/compute/cast.h>
#include <arrow/util/utf8.h>

#include "base/error.h"
#include "base/names.h"
#include "io/file_metadata.h"
#include "io/partitions.h"
#include "predicate/sql_type.h"
#include "table/definition.h"
#include "table/files/file_source.h"
#include "table/files/widen.h"
#include "table/stored_type.h"

namespace hayfork {
namespace {

/// A column's type in one file.
struct TypeUse {
  std::shared_ptr<arrow::DataType> type;
  std::shared_ptr<arrow::DataType> stored;
  const std::string* path = nullptr;
};

arrow::Status Conflict(const std::string& column, std::span<const TypeUse> earlier,
                       const TypeUse& use) {
  const auto clashes = [&](const TypeUse& each) { return !CommonType(each.type, use.type); };
  const auto found = std::ranges::find_if(earlier, clashes);
  const TypeUse& other = found != earlier.end() ? *found : earlier.back();
  return Invalid("column \"{}\" is {} in \"{}\" but {} in \"{}\", and no type holds both", column,
                 SqlTypeName(*other.stored), *other.path, SqlTypeName(*use.stored), *use.path);
}

/// NULL where `type` cannot hold a value.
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
  std::unordered_map<std::string, size_t> numbers;
  std::vector<std::vector<TypeUse>> uses;
  for (const auto& [schema, path] : schemas) {
    const arrow::Schema& own = *schema->arrow_schema();
    ARROW_ASSIGN_OR_RAISE(const arrow::FieldVector named, At(Quote(path, '"'), ColumnsFor(own)));
    std::vector<int>& places = united.places_.emplace_back();
    for (int place = 0; place < own.num_fields(); ++place) {
      const std::string& name = named[place]->name();
      const auto same = [&](const std::string& wanted) { return SameName(wanted, name); };
      if (only != nullptr && std::ranges::none_of(*only, same)) continue;
      // Unlike its stored type, this tells a column of nothing but NULL, which fits any other.
      ARROW_ASSIGN_OR_RAISE(const auto type, ResultType(own.field(place)->type(), "UTC"));
      ARROW_ASSIGN_OR_RAISE(const auto stored, StoredType(own.field(place)->type()));
      const size_t column = numbers.try_emplace(AsciiLower(name), uses.size()).first->second;
      if (column == uses.size()) {
        uses.emplace_back();
        united.fields_.push_back(arrow::field(name, type));
      }
      std::shared_ptr<arrow::Field>& field = united.fields_[column];
      const auto common = CommonType(field->type(), type);
      if (!common) return Conflict(name, uses[column], {type, stored, &path});
      if (common != field->type()) field = field->WithType(common);
      uses[column].push_back({type, stored, &path});
      places.resize(std::max(places.size(), column + 1), kAbsent);
      places[column] = place;
    }
  }
  for (size_t column = 0; column < uses.size(); ++column) {
    std::shared_ptr<arrow::Field>& field = united.fields_[column];
    // A result type would turn HUGEINT into a decimal, which has a digit less.
    const std::shared_ptr<arrow::DataType>& first = uses[column][0].stored;
    const bool agree = std::ranges::all_of(
        uses[column], [&](const TypeUse& use) { return use.stored->Equals(first); });
    ARROW_ASSIGN_OR_RAISE(const auto stored, StoredType(agree ? first : field->type()));
    field = field->WithType(stored);
  }
  united.path_values_.resize(united.fields_.size());
  return united;
}

int FileColumns::Find(std::string_view name) const {
  const auto found = std::ranges::find_if(
      fields_, [&](const auto& field) { return SameName(field->name(), name); });
  return found == fields_.end() ? kAbsent : static_cast<int>(found - fields_.begin());
}

arrow::Status FileColumns::AddPartitions(std::span<const FileInfo> files, std::string_view root,
                                         std::span<const FileInfo> stand_ins) {
  std::vector<FileInfo> all;
  if (!stand_ins.empty()) all.assign(files.begin(), files.end());
  all.insert(all.end(), stand_ins.begin(), stand_ins.end());
  ARROW_ASSIGN_OR_RAISE(const std::vector<PartitionColumn> partitions,
                        FindPartitions(all.empty() ? files : all, root));
  for (const auto& [field, with_others] : partitions) {
    const std::shared_ptr<arrow::Array> values = with_others->Slice(0, std::ssize(files));
    if (const int column = Find(field->name()); column != kAbsent) {
      ARROW_ASSIGN_OR_RAISE(path_values_[column],
                            CastThroughText(*values, fields_[column]->type()));
    } else {
      fields_.push_back(field->WithNullable(true));
      path_values_.push_back(values);
    }
  }
  return arrow::Status::OK();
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
  fields_.push_back(arrow::field(std::string(kFilenameColumn), arrow::utf8()));
  adds_filename_ = true;
  return names.Finish().Value(&path_values_.emplace_back());
}

arrow::Status FileColumns::AddMetadata(std::string_view name, std::span<const FileInfo> files) {
  if (Find(name) != kAbsent) return arrow::Status::OK();
  ARROW_ASSIGN_OR_RAISE(const PartitionColumn column, MetadataColumn(name, files));
  fields_.push_back(column.field);
  path_values_.push_back(column.values);
  return arrow::Status::OK();
}

arrow::Status FileColumns::AddRowNumber() {
  if (Find(kFileRowNumberColumn) != kAbsent) {
    return Invalid("the files have their own column \"{0}\"; leave out the option {0}",
                   kFileRowNumberColumn);
  }
  row_number_column_ = static_cast<int>(fields_.size());
  fields_.push_back(arrow::field(std::string(kFileRowNumberColumn), arrow::int64()));
  path_values_.emplace_back();
  return arrow::Status::OK();
}

}  // namespace hayfork
