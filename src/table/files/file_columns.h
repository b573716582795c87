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

#include "io/file_system.h"
#include "parquet/file_schema.h"

namespace hayfork {

/// A schema that some of the table's files have.
struct SchemaUse {
  std::shared_ptr<const FileSchema> schema;
  /// Of one of them, for errors.
  std::string path;
};

class FileColumns {
 public:
  static constexpr int kAbsent = -1;

  /// With `only`, leaves out the other columns, which then cannot conflict.
  static arrow::Result<FileColumns> Unite(std::span<const SchemaUse> schemas,
                                          const std::vector<std::string>* only = nullptr);

  /// A partition that is also a column of the files takes that column's place and type. A value
  /// that the type cannot hold counts as NULL.
  /// The paths of `stand_ins` have a say in the types.
  arrow::Status AddPartitions(std::span<const FileInfo> files, std::string_view root,
                              std::span<const FileInfo> stand_ins);
  /// `base` is taken off the paths that start with it.
  arrow::Status AddFilename(std::span<const FileInfo> files, std::string_view base);
  /// Adds one of the columns of io/file_metadata.h, unless the table has a column of that name.
  arrow::Status AddMetadata(std::string_view name, std::span<const FileInfo> files);
  /// Adds kFileRowNumberColumn. Fails if the table has a column of that name.
  arrow::Status AddRowNumber();

  /// Of stored types.
  const arrow::FieldVector& fields() const { return fields_; }
  bool adds_filename() const { return adds_filename_; }
  /// The column that AddRowNumber added, or kAbsent.
  int row_number_column() const { return row_number_column_; }
  int Find(std::string_view name) const;

  /// The column's place in one of the schemas that were united, or kAbsent.
  int PlaceIn(size_t schema, int column) const {
    const std::vector<int>& places = places_[schema];
    return column < std::ssize(places) ? places[column] : kAbsent;
  }

  /// A value for each file, or null for a column that no path gives. Where the value is NULL, the
  /// file's own column counts.
  const std::shared_ptr<arrow::Array>& path_values(int column) const {
    return path_values_[column];
  }

 private:
  arrow::FieldVector fields_;
  std::vector<std::vector<int>> places_;
  arrow::ArrayVector path_values_;
  bool adds_filename_ = false;
  int row_number_column_ = kAbsent;
};

}  // namespace hayfork
