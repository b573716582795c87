// A pack describes its data files in three blocks. Every reader needs the layout. A reader needs
// the stamps unless it lists exactly the pack's files. The names are mostly for writers.

#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/index/pack/format/blocks.h"
#include "core/index/pack/pack_source.h"
#include "core/index/row_set.h"

namespace hayfork::packs {

/// A stamp is a 16-byte digest of all that a listing reveals about a data file.
using Stamp = Digest;

Stamp StampOf(std::string_view relative_path, int64_t size, std::string_view identity);

/// Returns one digest of some files' stamps, in their order.
Digest DigestOfStamps(std::span<const Stamp> stamps);

struct StampHash {
  size_t operator()(const Stamp& stamp) const { return LoadLittle<uint64_t>(stamp.data()); }
};

struct PackStamps {
  std::vector<Stamp> stamps;

  static arrow::Result<PackStamps> Decode(std::string_view payload);
  int64_t size_bytes() const { return std::ssize(stamps) * std::ssize(Stamp()); }
};

/// A data file's entry in the names block.
struct NamedFile {
  /// The path, relative to the root of the data.
  std::string path;
  int64_t size = 0;
  std::string identity;
  FileContent content;

  Stamp stamp() const { return StampOf(path, size, identity); }
  /// Whether this entry describes the very file that a listing shows under the entry's path.
  bool Describes(const FileInfo& listed) const;
};

std::string EncodeNames(std::span<const NamedFile> files);
arrow::Result<std::vector<NamedFile>> DecodeNames(std::string_view payload);

/// The files and row groups of a pack. The pack's rows are those of the row groups, one after
/// another.
struct PackLayout {
  std::vector<std::string> schemas;
  /// For each file, the position of its schema in `schemas`.
  std::vector<uint32_t> schema_of;
  /// The number of rows in each row group.
  std::vector<int64_t> group_rows;
  /// Where each file's row groups start, and where each row group's rows and map start. Each list
  /// has one more entry, for the end.
  std::vector<size_t> first_group = {0};
  std::vector<int64_t> first_row = {0};
  std::vector<int64_t> map_offset = {0};

  void AddGroup(int64_t rows, int64_t map_bytes);
  /// Ends a file, which consists of the row groups added since the last call.
  void AddFile(uint32_t schema);

  size_t files() const { return schema_of.size(); }
  int64_t rows() const { return first_row.back(); }
  const std::string& SchemaOf(size_t file) const { return schemas[schema_of[file]]; }
  std::span<const int64_t> GroupsOf(size_t file) const {
    return {group_rows.data() + first_group[file], group_rows.data() + first_group[file + 1]};
  }
  RowRange RowsOf(size_t file) const {
    return {first_row[first_group[file]], first_row[first_group[file + 1]]};
  }
  BlockRef MapOf(size_t group) const {
    return {map_offset[group], map_offset[group + 1] - map_offset[group]};
  }

  std::string Encode() const;
  static arrow::Result<PackLayout> Decode(std::string_view payload);
  int64_t size_bytes() const;
};

/// Numbers the fragments of a pack, for one index.
class PackFragments {
 public:
  /// `layout` must outlive this.
  PackFragments(const PackLayout& layout, int64_t fragment_rows);

  int64_t count() const { return first_.back(); }
  /// Returns the first fragment of a row group. `group` may be one past the last.
  int64_t FirstOf(size_t group) const { return first_[group]; }
  RowRange RowsOf(RowRange fragments) const {
    return {FirstRow(fragments.begin), FirstRow(fragments.end)};
  }

 private:
  int64_t FirstRow(int64_t fragment) const;

  const PackLayout* layout_;
  int64_t fragment_rows_;
  std::vector<int64_t> first_;
};

}  // namespace hayfork::packs
