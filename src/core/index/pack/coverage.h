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
struct MatchedPack;
}  // namespace packs

/// What a pack records about a data file that has not changed since. It is valid for as long as its
/// Coverage lives.
struct KnownFile {
  /// Files of one pack that have the same schema share these bytes, at one address.
  std::string_view schema;
  /// The number of rows in each row group.
  std::span<const int64_t> row_groups;
  const FileInfo* pack = nullptr;
};

struct RowGroupRef {
  size_t file = 0;  ///< its place in the listing
  size_t row_group = 0;
};

/// A row group's page map, as a pack stores it.
struct StoredMap {
  /// The version that the file had when it was indexed. It may be empty.
  std::string version;
  std::string map;

  int64_t size_bytes() const { return std::ssize(version) + std::ssize(map); }
};

/// An index over a table of files, and how much of the table it covers.
struct CoveredIndex {
  /// The index's Probe needs ProbeLimits::context, and keeps every row that no pack covers.
  std::shared_ptr<const Index> index;
  int64_t files = 0;
  int64_t rows = 0;
  int64_t packs = 0;
  /// The size of this index's sections in those packs.
  int64_t bytes = 0;
};

/// A Coverage matches one listing of data files with the packs that know them. It is immutable, so
/// any thread may use it.
class Coverage {
 public:
  /// Implements IndexFolder::Cover.
  static arrow::Result<std::shared_ptr<const Coverage>> Make(const packs::FolderContents& contents,
                                                             std::string_view root,
                                                             std::span<const FileInfo> files,
                                                             const ReadContext& context);

  /// Returns a copy in which a pack knows a listed file only if `accepts` approves of the schema
  /// that the pack stored for it.
  std::shared_ptr<const Coverage> Only(
      const std::function<bool(size_t file, std::string_view schema)>& accepts) const;

  /// Returns what the packs know of the `i`th listed file, or nothing if it is new or has changed.
  std::optional<KnownFile> file(size_t i) const;

  /// Reads a map for each of `row_groups`, in one round trip. A map is null if its file is not
  /// known, or its pack is damaged or gone. The caller must then read the data file's footer.
  arrow::Result<std::vector<std::shared_ptr<const StoredMap>>> ReadMaps(
      std::span<const RowGroupRef> row_groups, const ReadContext& context) const;

  /// Makes an index from the packs' sections, without reading anything. `definition` is `stored` as
  /// it applies to the table's columns, and `file_rows` has the table's rows for each listed file.
  /// The index may outlive this object.
  CoveredIndex MakeIndex(const StoredIndex& stored, const IndexDefinition& definition,
                         std::span<const RowRange> file_rows) const;

  /// The warnings that Make gave. Whoever caches this object should repeat them on each use.
  std::span<const std::string> warnings() const { return warnings_; }

  /// Use Make. `packs` are in order of preference, and `files` is the size of the listing.
  Coverage(std::vector<packs::MatchedPack> packs, size_t files, std::vector<std::string> warnings);
  ~Coverage();
  Coverage(const Coverage&) = delete;
  Coverage& operator=(const Coverage&) = delete;

 private:
  struct Place {
    int32_t pack = -1;
    uint32_t file = 0;
  };

  std::vector<packs::MatchedPack> packs_;
  /// For each listed file, the first pack that has it.
  std::vector<Place> places_;
  std::vector<std::string> warnings_;
};

}  // namespace hayfork
