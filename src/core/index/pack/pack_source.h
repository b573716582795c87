// The interface through which packs read the data that they index, whose format they do not know.

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "core/index/index.h"
#include "core/index/pack/stored_index.h"
#include "core/storage/file_system.h"

namespace hayfork {

/// A hash of all of a file's bytes. Packs store it, so the hash function must never change.
using ContentHash = std::array<uint8_t, 16>;

struct FileContent {
  /// The storage's version of the file, such as an ETag. It may be empty.
  std::string version;
  ContentHash hash = {};

  bool operator==(const FileContent&) const = default;
};

struct FileDescription {
  FileContent content;
  /// Packs store these bytes without reading them. Like the maps, they must follow from the file's
  /// bytes alone, because a copy of the file inherits them.
  std::string schema;
  /// The number of rows in each row group, which may be zero.
  std::vector<int64_t> row_groups;
};

/// A PackSource describes and reads data files. Many threads call it at once, even for one file. If
/// a file has changed since it was listed, the error must satisfy IsChangedFile.
class PackSource {
 public:
  using BatchSink = std::function<arrow::Status(const arrow::RecordBatch&)>;

  virtual ~PackSource() = default;

  /// Returns the index as it applies to the table's columns. An error, such as for a column that is
  /// gone, becomes a warning, and the index is left alone.
  virtual arrow::Result<IndexDefinition> Define(const StoredIndex& index) = 0;

  /// Hashes a file's bytes, without decoding them.
  virtual arrow::Result<FileContent> Identify(const FileInfo& file) = 0;

  virtual arrow::Result<FileDescription> Describe(const FileInfo& file) = 0;

  /// Whether a schema that a pack stored may say less than the one that Describe gives now.
  virtual bool IsOutdated(std::string_view /*schema*/) { return false; }

  /// Returns the schema to store for a file in place of an outdated one. Returns nothing if the
  /// keys that were stored beside the outdated one are wrong, so that the file must be indexed
  /// again.
  virtual arrow::Result<std::optional<std::string>> RenewSchema(const FileInfo& /*file*/) {
    return std::nullopt;
  }

  /// Returns what a reader needs to fetch rows of this row group without the file's footer. Packs
  /// store these bytes without reading them.
  virtual arrow::Result<std::string> MapRowGroup(const FileInfo& file,
                                                 const FileDescription& description,
                                                 size_t row_group) = 0;

  /// Gives `sink` all of the row group's rows in order, in batches of any size. `columns` are
  /// numbered as in the results of Define. A batch has those columns, in that order and in the
  /// table's types.
  virtual arrow::Status ReadRowGroup(const FileInfo& file, const FileDescription& description,
                                     size_t row_group, std::span<const int> columns,
                                     const BatchSink& sink) = 0;
};

}  // namespace hayfork
