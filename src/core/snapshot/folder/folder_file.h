#pragma once

#include <memory>
#include <string>

#include "core/scan/data_file.h"
#include "core/snapshot/folder/file_columns.h"
#include "core/snapshot/folder/file_layout.h"

namespace hayfork {

/// A file in a folder. Its columns are matched by name, and its path may supply further ones.
class FolderFile final : public DataFile {
 public:
  /// Describes the layout's file at position `file`. The first two arguments must outlive it.
  FolderFile(const FileLayout& layout, const FileColumns& columns, size_t file)
      : layout_(layout), columns_(columns), file_(file) {}

  arrow::Result<std::shared_ptr<InputFile>> Open(const std::string& version,
                                                 const ReadContext& context) const override {
    return layout_.Open(file_, version, context);
  }
  arrow::Status CheckReadable(int column) const override { return columns_.read_fault(column); }
  int PlaceOf(int column) const override;
  arrow::Result<std::shared_ptr<arrow::Array>> Fill(int column, const RowSet& rows) const override;
  arrow::Result<std::shared_ptr<arrow::Array>> Convert(
      int column, const std::shared_ptr<arrow::Array>& values) const override;
  arrow::Status OnReadError(const arrow::Status& error) const override {
    return layout_.Watch<bool>(file_, error).status();
  }

 private:
  const FileLayout& layout_;
  const FileColumns& columns_;
  size_t file_;
};

}  // namespace hayfork
