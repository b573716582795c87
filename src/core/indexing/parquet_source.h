#pragma once

#include <memory>
#include <string_view>
#include <unordered_map>

#include "core/index/pack/pack_source.h"
#include "core/snapshot/folder/file_layout.h"

namespace hayfork {

/// Gives packs the Parquet files of a layout. It always reads the files themselves, and never
/// relies on what packs say of them. The constructor's arguments must outlive it.
class ParquetSource final : public PackSource {
 public:
  /// `columns` must have the indexed columns, and no column that comes from the paths.
  ParquetSource(const FileLayout& layout, const FileColumns& columns, const ReadContext& context);

  arrow::Result<IndexDefinition> Define(const StoredIndex& index) override;
  arrow::Result<FileContent> Identify(const FileInfo& file) override;
  arrow::Result<FileDescription> Describe(const FileInfo& file) override;
  bool IsOutdated(std::string_view schema) override;
  arrow::Result<std::optional<std::string>> RenewSchema(const FileInfo& file) override;
  arrow::Result<std::string> MapRowGroup(const FileInfo& file, const FileDescription& description,
                                         size_t row_group) override;
  arrow::Status ReadRowGroup(const FileInfo& file, const FileDescription& description,
                             size_t row_group, std::span<const int> columns,
                             const BatchSink& sink) override;

 private:
  arrow::Result<FileContent> Hash(size_t file, const std::string& version) const;
  /// Reads a footer. The error IsChangedFile unless the file matches `description` and the layout.
  arrow::Result<std::shared_ptr<const FileLayout::VersionedFooter>> FooterOf(
      size_t file, const FileDescription& description) const;

  const FileLayout& layout_;
  const FileColumns& columns_;
  const ReadContext& context_;
  std::unordered_map<std::string_view, size_t> numbers_;
};

}  // namespace hayfork
