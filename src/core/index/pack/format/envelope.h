// How every file in a folder of indexes ends, in all versions, and how it is named.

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
/// With the trailer.
inline constexpr int64_t kMaxHeadBytes = 64 << 20;

/// `head`, and the trailer that follows it.
std::string SealHead(std::string_view head, uint32_t version = kFolderFormatVersion);

/// How many bytes the head and the trailer of a file take, from its last kTrailerBytes or more.
arrow::Result<int64_t> SealedSize(std::string_view tail);

/// The head, from that many of the file's last bytes or more. One of a later version gives an error
/// that IsNotImplemented.
arrow::Result<std::string_view> UnsealHead(std::string_view tail);

struct FileName {
  enum Role : uint8_t { kDefinition, kDrop, kPack, kDraft, kSpill, kPurge };

  std::string id;
  Role role = kPack;

  /// Nothing for a file that is not ours, or does not lie directly in `folder`.
  static std::optional<FileName> Parse(std::string_view folder, std::string_view path);
  std::string PathIn(std::string_view folder) const;
};

/// Ids sort by the time at which they were made.
std::string MakeId(int64_t time_ms, uint64_t random_high, uint64_t random_low);
int64_t TimeOfId(std::string_view id);

/// `path` from `root`, which is its folder or itself.
std::string_view RelativePath(std::string_view root, std::string_view path);

inline constexpr int64_t kMaxFragmentRows = int64_t{1} << 20;

/// These write and read the ids of an index's fields, for a definition and for a section's label.
void WriteFieldIds(std::span<const FieldIds> fields, ByteWriter& out);
std::vector<FieldIds> ReadFieldIds(ByteReader& in);

std::string EncodeDefinition(const StoredIndex& index);
arrow::Result<StoredIndex> DecodeDefinition(std::string_view head);

}  // namespace hayfork::packs
