// Reads one pack, which has the maps and the file table, then its sections, its head and a trailer.

#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/index/pack/format/file_table.h"
#include "core/index/pack/format/section.h"

namespace hayfork::packs {

/// A label says which index and columns a section describes, and how it was built.
struct SectionLabel {
  std::string index_id;
  int version = 0;
  int64_t fragment_rows = 0;
  /// HashWord(1), which shows that the keys were hashed as they are now.
  uint64_t hash_sample = 0;
  std::vector<KeyType> key_types;
  /// The columns that the section describes. Empty if they go by name, and in the packs that column
  /// tables wrote before labels had ids. There the index's id alone stands for its columns.
  std::vector<FieldIds> field_ids;

  /// Returns the label of a section that is built now.
  static SectionLabel For(const StoredIndex& stored, const IndexDefinition& definition);

  /// Whether a section with this label can answer probes that were made for `wanted`.
  bool Serves(const SectionLabel& wanted) const;
};

/// A section's entry in the head of its pack.
struct SectionEntry {
  SectionLabel label;
  BlockRef region;
  std::string head;
};

struct PackHead {
  std::string id;
  int64_t committed_ms = 0;
  /// The ids of the packs that this one replaces. It has all of theirs that is still wanted.
  std::vector<std::string> replaces;
  /// The checksum of all the bytes before the head.
  uint64_t body_checksum = 0;

  int64_t files = 0;
  Stamp first_stamp = {};
  Digest stamps_digest = {};
  /// The first region holds the maps, and ends with these three blocks.
  BlockRef layout;
  BlockRef stamps;
  BlockRef names;

  std::vector<SectionEntry> sections;

  int64_t body_bytes() const {
    return sections.empty() ? names.end() : sections.back().region.end();
  }

  std::string Encode() const;
  static arrow::Result<PackHead> Decode(std::string_view bytes);
};

/// Returns the salt of a pack's region. The first region is number 0, and the sections follow.
uint64_t RegionSalt(std::string_view pack_id, size_t region);

/// A pack whose head has been read. It is immutable, and cheap to copy.
class Pack {
 public:
  /// Reads the head, almost always in one request, unless the cache has it.
  static arrow::Result<Pack> Open(BlockFile file, std::string_view id, const ReadContext& context,
                                  Reach reach = Reach::kStorage);

  const FileInfo& info() const { return file_->info; }
  FileSystem& storage() const { return *file_->storage; }
  const PackHead& head() const { return *head_; }

  /// Returns the section whose label Serves `wanted`, or null.
  const SectionEntry* FindSection(const SectionLabel& wanted) const;

  /// Opens the first region, which has the maps and the file table.
  BlockReader Table(const ReadContext& context, Reach reach = Reach::kStorage) const;
  /// Opens a section. `entry` must be an element of head().sections.
  Section OpenSection(const SectionEntry& entry, const PackLayout& layout, int64_t fragments,
                      const ReadContext& context, Reach reach = Reach::kStorage) const;

  arrow::Result<std::shared_ptr<const PackLayout>> LoadLayout(const ReadContext& context,
                                                              Reach reach = Reach::kStorage) const;
  arrow::Result<std::shared_ptr<const PackStamps>> LoadStamps(const ReadContext& context,
                                                              Reach reach = Reach::kStorage) const;
  arrow::Result<std::vector<NamedFile>> ReadNames(const ReadContext& context) const;

  /// Reads the whole pack, and checks it against the checksum in its head.
  arrow::Status CheckBody(const ReadContext& context) const;

 private:
  Pack(std::shared_ptr<const BlockFile> file, std::shared_ptr<const PackHead> head)
      : file_(std::move(file)), head_(std::move(head)) {}

  std::shared_ptr<const BlockFile> file_;
  std::shared_ptr<const PackHead> head_;
};

/// Reads the head of any file in a folder of indexes, without parsing it.
arrow::Result<std::string> ReadHead(const BlockFile& file, const ReadContext& context, Reach reach);

/// Whether readers work around this failure to read a pack or a definition, by scanning the data.
bool IsUnusable(const arrow::Status& status);

/// Returns the warning for a failure that IsUnusable.
std::string DescribeUnusable(std::string_view path, const arrow::Status& status);

/// Runs `task` for each number below `count`, so that all their waits for `storage` overlap. A task
/// may first run with kCacheOnly, so that a warm query starts no thread. If one of its loads then
/// fails, it runs again.
///
/// Returns each task's status, which is either OK or IsUnusable. Any other failure fails the call.
arrow::Result<std::vector<arrow::Status>> LoadEach(
    FileSystem& storage, size_t count, const std::function<arrow::Status(size_t, Reach)>& task);

}  // namespace hayfork::packs
