// What all files in a folder of indexes have in common: their names, and the head and trailer with
// which they end in every version. The encoding of an index's definition is here too.

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/base/bytes.h"
#include "core/index/pack/stored_index.h"

namespace hayfork::packs {

inline constexpr uint32_t kFolderFormatVersion = 1;
inline constexpr int64_t kTrailerBytes = 24;
/// The largest size of a head together with its trailer.
inline constexpr int64_t kMaxHeadBytes = 64 << 20;

/// Returns `head` followed by its trailer.
std::string SealHead(std::string_view head, uint32_t version = kFolderFormatVersion);

/// Returns the size of a file's head and trailer. `tail` is its last kTrailerBytes or more.
arrow::Result<int64_t> SealedSize(std::string_view tail);

/// Checks and returns the head. `tail` is the file's last SealedSize bytes or more. For a file of a
/// later version, the error IsNotImplemented.
arrow::Result<std::string_view> UnsealHead(std::string_view tail);

struct FileName {
  enum Role : uint8_t { kDefinition, kDrop, kPack, kDraft, kSpill, kPurge };

  std::string id;
  Role role = kPack;

  /// Returns nothing for a file that is not Hayfork's, or does not lie directly in `folder`.
  static std::optional<FileName> Parse(std::string_view folder, std::string_view path);
  std::string PathIn(std::string_view folder) const;
};

/// Makes an id. Ids sort by the time at which they were made.
std::string MakeId(int64_t time_ms, uint64_t random_high, uint64_t random_low);
int64_t TimeOfId(std::string_view id);

/// Returns `path` relative to `root`, which is a folder above it or the path itself.
std::string_view RelativePath(std::string_view root, std::string_view path);

inline constexpr int64_t kMaxFragmentRows = int64_t{1} << 20;

/// These write and read the ids of an index's fields, for a definition and for a section's label.
void WriteFieldIds(std::span<const FieldIds> fields, ByteWriter& out);
std::vector<FieldIds> ReadFieldIds(ByteReader& in);

std::string EncodeDefinition(const StoredIndex& index);
arrow::Result<StoredIndex> DecodeDefinition(std::string_view head);

}  // namespace hayfork::packs
