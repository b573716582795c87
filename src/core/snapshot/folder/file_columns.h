// The columns of a table of files: those of all its files, matched by name, and those that come
// from their paths.

#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "core/snapshot/folder/common_type.h"
#include "core/storage/file_system.h"

namespace hayfork {

class FileLayout;

class FileColumns {
 public:
  static constexpr int kAbsent = -1;

  /// Matches the columns of `schemas`, and chooses a type for each. A column whose types conflict
  /// is no error here; see read_fault. With `only`, the other columns are left out.
  static arrow::Result<FileColumns> Unite(std::span<const SchemaUse> schemas,
                                          const std::vector<std::string>* only = nullptr);
  /// Returns the columns and members to which `schemas` give different types.
  static arrow::Result<std::vector<TypeMismatch>> FindMismatches(
      std::span<const SchemaUse> schemas);

  /// Adds the columns that the paths of the layout's files give. One that the files have too keeps
  /// its place and type. The paths of `partition_samples` have a say in the types of the others.
  arrow::Status AddPartitions(const FileLayout& layout, std::string_view root,
                              std::span<const FileInfo> partition_samples);
  /// Adds kFilenameColumn, unless the table has it. `base` is cut from paths that start with it.
  arrow::Status AddFilename(std::span<const FileInfo> files, std::string_view base);
  /// Adds one of the columns of core/storage/file_metadata.h, unless the table has a column of that
  /// name.
  arrow::Status AddMetadata(std::string_view name, std::span<const FileInfo> files);
  /// Adds kFileRowNumberColumn. Fails if the table has a column of that name.
  arrow::Status AddRowNumber();

  /// Returns the columns, whose types are stored types (stored_type.h).
  const arrow::FieldVector& fields() const { return fields_; }
  bool adds_filename() const { return adds_filename_; }
  /// Returns the column that AddRowNumber added, or kAbsent.
  int row_number_column() const { return row_number_column_; }
  int Find(std::string_view name) const;

  /// Returns the column's place in one of the schemas that were united, or kAbsent.
  int PlaceIn(size_t schema, int column) const {
    const std::vector<int>& places = places_[schema];
    return column < std::ssize(places) ? places[column] : kAbsent;
  }

  /// Returns a value for each file, or null for a column that no path gives. Where the value is
  /// NULL, the file's own column counts.
  const std::shared_ptr<arrow::Array>& path_values(int column) const {
    return columns_[column].path_values;
  }

  /// Returns why the column cannot be read, or OK. This fails only the statements that read it.
  const arrow::Status& read_fault(int column) const { return columns_[column].read_fault; }
  /// Returns why the column can have no index, or OK.
  arrow::Status IndexFault(int column) const;
  /// Whether some file's decimals in this column are read as DOUBLE.
  bool has_decimals_as_doubles(int column) const {
    return columns_[column].has_decimals_as_doubles;
  }

 private:
  struct Column {
    std::shared_ptr<arrow::Array> path_values;
    arrow::Status read_fault;
    /// Whether some file, read alone, would give this name to another of its columns, or this
    /// column another name.
    bool has_unsteady_name = false;
    bool has_decimals_as_doubles = false;
  };

  void Add(std::shared_ptr<arrow::Field> field, Column column);
  /// Lets the paths give values to a column that the files have too.
  arrow::Status OverlayPartition(const FileLayout& layout, int column, const arrow::Array& written);

  arrow::FieldVector fields_;
  /// This has an entry for each of `fields_`.
  std::vector<Column> columns_;
  std::vector<std::vector<int>> places_;
  bool adds_filename_ = false;
  int row_number_column_ = kAbsent;
};

}  // namespace hayfork
