// A stored hash index is one list of postings, sorted by hash and then by row, in three levels:
//
//   head        an entry for each segment
//   directory   an entry for each block of a segment, after those blocks
//   block       up to 256 postings, as bits
//
// So a key costs two small reads, whatever the section's size. A key that most rows have simply
// spans many blocks, and both writing and merging can stream. docs/pack-format.md describes the
// bytes.

#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/index/pack/format/bits.h"
#include "core/index/pack/format/section.h"

namespace hayfork::packs {

/// How many of a hash's top bits are stored. Among a billion keys, one lookup in 70 also finds
/// another key's rows.
inline constexpr int kStoredHashBits = 36;
inline constexpr int kBelowHashBits = 64 - kStoredHashBits;
inline constexpr size_t kBlockPostings = 256;

/// Consecutive rows whose keys have one hash.
struct Posting {
  uint64_t hash = 0;
  RowRange rows;
};

/// Reads the entries of a head or of a directory. Each starts with a 64-bit word, whose upper bits
/// are its first hash and whose lower bits are a number.
template <size_t EntryBytes>
class HashEntries {
 public:
  explicit HashEntries(std::string_view bytes) : bytes_(bytes) {}

  size_t size() const { return bytes_.size() / EntryBytes; }
  uint64_t hash(size_t i) const { return Word(i, 0) >> kBelowHashBits; }

  /// Returns the entries that may lead to the hash `wanted`.
  RowRange Find(uint64_t wanted) const {
    size_t below = 0;
    for (size_t left = size(); left > 0;) {
      const size_t half = left / 2;
      const bool after = hash(below + half) < wanted;
      below += after ? left - half : 0;
      left = half;
    }
    size_t end = below;
    while (end < size() && hash(end) == wanted) ++end;
    return {static_cast<int64_t>(below > 0 ? below - 1 : 0), static_cast<int64_t>(end)};
  }

 protected:
  int64_t number(size_t i) const { return LowBits(Word(i, 0), kBelowHashBits); }
  uint64_t Word(size_t i, size_t word) const {
    return LoadLittle<uint64_t>(bytes_.data() + i * EntryBytes + 8 * word);
  }

 private:
  std::string_view bytes_;
};

class Segments : public HashEntries<16> {
 public:
  using HashEntries::HashEntries;

  BlockRef directory(size_t i) const {
    return {static_cast<int64_t>(LowBits(Word(i, 1), 48)), 8 * number(i) + kChecksumBytes};
  }
  /// Returns the offset of a segment's first block.
  int64_t start(size_t i) const { return i == 0 ? 0 : directory(i - 1).end(); }
};

class Directory : public HashEntries<8> {
 public:
  Directory(std::string_view bytes, int64_t start) : HashEntries(bytes), start_(start) {}

  BlockRef block(size_t i) const {
    const int64_t begin = i == 0 ? 0 : number(i - 1);
    return {start_ + begin, number(i) - begin};
  }

 private:
  int64_t start_;
};

/// Calls `visit(posting)` for a block's postings in order, up to the last one with `last_hash`. It
/// checks that their row numbers are below `rows`.
template <typename Visit>
arrow::Status DecodePostings(std::string_view payload, uint64_t first_hash, uint64_t last_hash,
                             int64_t rows, Visit visit) {
  BitReader in(payload);
  uint64_t left = in.Field(8) + 1;
  const auto width = [&in] { return std::min(static_cast<int>(in.Field(6)), kMaxFieldBits); };
  const int hash_k = width();
  const int row_bits = width();
  const int gap_k = width();
  const uint64_t shortest = in.Gamma();
  const bool lengths_vary = in.Field(1) != 0;
  const auto limit = static_cast<uint64_t>(rows);
  for (uint64_t hash = first_hash; hash <= last_hash; hash += 1 + in.Rice(hash_k)) {
    const uint64_t runs = in.Gamma();
    if (runs > left) return Damaged("a block of postings is malformed");
    uint64_t row = in.Field(row_bits);
    for (uint64_t run = 0; run < runs; ++run) {
      if (run > 0) row += in.Rice(gap_k);
      const uint64_t length = shortest + (lengths_vary ? in.Gamma() - 1 : 0);
      if (row > limit || length > limit - row) return Damaged("a posting lies outside its pack");
      visit(Posting{hash, {static_cast<RowId>(row), static_cast<RowId>(row + length)}});
      row += length;
    }
    left -= runs;
    if (left == 0) break;
  }
  return in.ok() ? arrow::Status::OK() : Damaged("a block of postings is cut short");
}

class PostingWriter {
 public:
  explicit PostingWriter(BlockWriter& out) : out_(out) { pending_.reserve(kBlockPostings); }

  /// Adds a posting. Postings must come sorted by hash and then by row.
  arrow::Status Add(const Posting& posting) {
    if (!pending_.empty() && pending_.back().hash == posting.hash &&
        pending_.back().rows.end == posting.rows.begin) {
      pending_.back().rows.end = posting.rows.end;
      return arrow::Status::OK();
    }
    if (pending_.size() == kBlockPostings) ARROW_RETURN_NOT_OK(WriteBlock());
    pending_.push_back(posting);
    return arrow::Status::OK();
  }

  /// Writes what remains, and returns the section's head.
  arrow::Result<std::string> Finish();

 private:
  arrow::Status WriteBlock();
  arrow::Status WriteDirectory();

  BlockWriter& out_;
  std::vector<Posting> pending_;
  BitWriter bits_;
  int64_t segment_start_ = 0;
  ByteWriter directory_;
  ByteWriter head_;
};

/// Reads all of a section's postings in order, and checks that probes would find them.
class PostingReader {
 public:
  PostingReader(const Section& section, int64_t ahead_bytes);

  /// Returns the postings of the next block, which stay valid until the next call. It returns none
  /// at the end.
  arrow::Result<std::span<const Posting>> Next();

 private:
  int64_t rows_;
  Segments segments_;
  BlockStream blocks_;
  BlockStream directories_;
  size_t next_segment_ = 0;
  Directory directory_{{}, 0};
  size_t next_block_ = 0;
  std::vector<Posting> postings_;
};

/// Returns a query for the rows that have any of `hashes`, which must be cut to kStoredHashBits. It
/// is defined in posting_query.cc.
SectionQuery MakePostingQuery(std::vector<uint64_t> hashes);

}  // namespace hayfork::packs
