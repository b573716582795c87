#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/index/index.h"
#include "core/index/pack/stored_index.h"
#include "core/storage/read_context.h"

namespace hayfork {

namespace packs {
struct FolderContents;
}

/// What a pack remembers of a file that has not changed since. Lasts as long as its Coverage.
struct KnownFile {
  /// Files of one pack that have the same schema share these bytes, at one address.
  std::string_view schema;
  /// The rows in each.
  std::span<const int64_t> row_groups;
  const FileInfo* pack = nullptr;
};

struct RowGroupRef {
  size_t file = 0;  ///< its place in the listing
  size_t row_group = 0;
};

struct StoredMap {
  /// Of the file, when it was indexed. May be empty.
  std::string version;
  std::string map;
};

/// An index over a table of files, and how much of the table it covers.
struct CoveredIndex {
  /// Its Probe needs ProbeLimits::context, and keeps every row that it does not cover. It has no
  /// KeyFinder: the rows that it finds by key must be checked.
  std::shared_ptr<const Index> index;
  int64_t files = 0;
  int64_t rows = 0;
  int64_t packs = 0;
  /// Of this index, in those packs.
  int64_t bytes = 0;
};

/// What a folder's packs know of one listing of data files. Immutable; any thread may use it.
class Coverage {
 public:
  /// As IndexFolder::Cover.
  static arrow::Result<std::shared_ptr<const Coverage>> Make(const packs::FolderContents& contents,
                                                             std::string_view root,
                                                             std::span<const FileInfo> files,
                                                             const ReadContext& context);

  /// A copy in which a pack knows a listed file only if `accepts` the schema that it has for it.
  std::shared_ptr<const Coverage> Only(
      const std::function<bool(size_t file, std::string_view schema)>& accepts) const;

  /// Nothing for a file that is new or has changed.
  std::optional<KnownFile> file(size_t i) const;

  /// One for each of `row_groups`, in one round trip. Null, for the caller to ask the data file
  /// instead, where the file is not known or its pack is damaged or gone.
  arrow::Result<std::vector<std::shared_ptr<const StoredMap>>> ReadMaps(
      std::span<const RowGroupRef> row_groups, const ReadContext& context) const;

  /// `definition` is `stored` as it applies to the table's columns, and `file_rows` has the table's
  /// rows for each listed file. Reads nothing. The index may outlive this.
  CoveredIndex MakeIndex(const StoredIndex& stored, const IndexDefinition& definition,
                         std::span<const RowRange> file_rows) const;

  /// What Make warned of, for whoever keeps this to say again.
  std::span<const std::string> warnings() const { return warnings_; }

  Coverage();
  ~Coverage();
  Coverage(const Coverage&) = delete;
  Coverage& operator=(const Coverage&) = delete;

 private:
  struct MatchedPack;
  struct Place {
    int32_t pack = -1;
    uint32_t file = 0;
  };

  /// In order of preference.
  std::vector<MatchedPack> packs_;
  /// For each listed file, the first of them that has it.
  std::vector<Place> places_;
  std::vector<std::string> warnings_;
};

}  // namespace hayfork
