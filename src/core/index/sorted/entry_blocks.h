// Writes and reads the bytes of a `sorted` section, which docs/pack-format.md describes. It is a
// tree of three levels: the head lists directories, and a directory lists blocks of entries.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/index/entry.h"
#include "core/index/pack/format/blocks.h"

namespace hayfork::packs {

/// The children of a head or of a directory.
struct EntryDirectory {
  /// A child's fence is above the entries before the child, and not above those in it.
  ByteStrings fences;
  std::vector<BlockRef> places;
  /// How many entries lie under each child.
  std::vector<int64_t> counts;

  static arrow::Result<EntryDirectory> Parse(std::string_view bytes);

  /// Returns the children that may hold entries from `low` up to `high`. All but the first and the
  /// last of them hold no others.
  RowRange Find(std::string_view low, std::string_view high) const;

  int64_t size_bytes() const { return fences.size_bytes() + 24 * std::ssize(places); }
};

struct EntryHead {
  /// How many different tuples the section has.
  int64_t tuples = 0;
  std::string_view last_entry;
  EntryDirectory segments;

  /// The result points into `bytes`.
  static arrow::Result<EntryHead> Parse(std::string_view bytes);
};

/// Decodes a block's entries, and checks that their row numbers are below `rows`. It may leave out
/// those from `high` on, unless that is empty.
arrow::Result<ByteStrings> DecodeEntries(std::string_view payload, int64_t rows,
                                         std::string_view high = {});

/// Writes one section. It holds a block, a directory and the head.
class EntryWriter {
 public:
  explicit EntryWriter(BlockWriter& out) : out_(out) {}

  /// Entries must come in ascending order.
  arrow::Status Add(std::string_view entry);
  /// Returns the section's head.
  arrow::Result<std::string> Finish();

 private:
  arrow::Status EndBlock();
  arrow::Status EndSegment();

  BlockWriter& out_;
  ByteStrings block_;
  /// The last entry of the blocks that are written.
  std::string last_entry_;
  int64_t tuples_ = 0;
  ByteWriter directory_;
  std::string segment_fence_;
  int64_t segment_entries_ = 0;
  ByteWriter segments_;
};

}  // namespace hayfork::packs
