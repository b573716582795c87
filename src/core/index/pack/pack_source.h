// The data that packs are built from. Packs know nothing of its format.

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

/// Of all of a file's bytes. Packs keep it, so the function must never change.
using ContentHash = std::array<uint8_t, 16>;

struct FileContent {
  /// Such as an ETag. May be empty.
  std::string version;
  ContentHash hash = {};

  bool operator==(const FileContent&) const = default;
};

struct FileDescription {
  FileContent content;
  /// Opaque. Like the maps, it must follow from the file's bytes alone, since a copy inherits it.
  std::string schema;
  /// The rows in each, which may be none.
  std::vector<int64_t> row_groups;
};

/// Called from many threads at once, also for one file. A file that is no longer the one that was
/// listed must give an error that IsChangedFile.
class PackSource {
 public:
  using BatchSink = std::function<arrow::Status(const arrow::RecordBatch&)>;

  virtual ~PackSource() = default;

  /// The index as it applies to the table's columns, as from DefineIndex. An error, such as for a
  /// column that is gone, becomes a warning, and the index is left alone.
  virtual arrow::Result<IndexDefinition> Define(const StoredIndex& index) = 0;

  /// Decodes nothing.
  virtual arrow::Result<FileContent> Identify(const FileInfo& file) = 0;

  virtual arrow::Result<FileDescription> Describe(const FileInfo& file) = 0;

  /// Whether a schema that a pack stored may say less than Describe does.
  virtual bool IsOutdated(std::string_view /*schema*/) { return false; }

  /// The schema to store for a file in place of an outdated one. Returns nothing if the keys that
  /// were stored beside the outdated one are wrong, so that the file must be indexed again.
  virtual arrow::Result<std::optional<std::string>> RenewSchema(const FileInfo& /*file*/) {
    return std::nullopt;
  }

  /// Opaque: whatever a reader needs to fetch rows of this row group without the file's footer.
  virtual arrow::Result<std::string> MapRowGroup(const FileInfo& file,
                                                 const FileDescription& description,
                                                 size_t row_group) = 0;

  /// Gives `sink` all of the row group's rows in order, in batches of any size. A batch has
  /// `columns`, in that order and in the table's types.
  virtual arrow::Status ReadRowGroup(const FileInfo& file, const FileDescription& description,
                                     size_t row_group, std::span<const int> columns,
                                     const BatchSink& sink) = 0;
};

}  // namespace hayfork
