#include "core/index/hash/postings.h"

#include <algorithm>
#include <bit>

namespace hayfork::packs {
namespace {

/// A posting takes under 30 bytes, so the offsets within a segment fit below a hash.
constexpr size_t kSegmentBlocks = 2048;

/// The Rice parameter for numbers with this sum.
int RiceParameter(uint64_t sum, uint64_t count) { return count == 0 ? 0 : FloorLog2(sum / count); }

void EncodePostings(std::span<const Posting> postings, BitWriter& out) {
  uint64_t gap_sum = 0;
  uint64_t gaps = 0;
  uint64_t first_rows = 0;
  int64_t shortest = INT64_MAX;
  int64_t longest = 0;
  for (size_t i = 0; i < postings.size(); ++i) {
    const RowRange rows = postings[i].rows;
    const bool repeats = i > 0 && postings[i - 1].hash == postings[i].hash;
    gap_sum += repeats ? rows.begin - postings[i - 1].rows.end : 0;
    gaps += repeats ? 1 : 0;
    first_rows |= repeats ? 0 : rows.begin;
    shortest = std::min(shortest, rows.size());
    longest = std::max(longest, rows.size());
  }
  const int hash_k =
      RiceParameter(postings.back().hash - postings.front().hash, postings.size() - gaps - 1);
  const int row_bits = std::bit_width(first_rows);
  const int gap_k = RiceParameter(gap_sum, gaps);
  out.Field(postings.size() - 1, 8);
  for (const int width : {hash_k, row_bits, gap_k}) out.Field(width, 6);
  out.Gamma(shortest);
  out.Field(longest > shortest ? 1 : 0, 1);

  for (size_t first = 0, end = 0; first < postings.size(); first = end) {
    const uint64_t hash = postings[first].hash;
    while (end < postings.size() && postings[end].hash == hash) ++end;
    if (first > 0) out.Rice(hash - postings[first - 1].hash - 1, hash_k);
    out.Gamma(end - first);
    out.Field(postings[first].rows.begin, row_bits);
    for (size_t i = first; i < end; ++i) {
      if (i > first) out.Rice(postings[i].rows.begin - postings[i - 1].rows.end, gap_k);
      if (longest > shortest) out.Gamma(postings[i].rows.size() - shortest + 1);
    }
  }
}

}  // namespace

arrow::Status PostingWriter::WriteBlock() {
  EncodePostings(pending_, bits_);
  ARROW_ASSIGN_OR_RAISE(const BlockRef block, out_.Add(bits_.Finish()));
  directory_.Fixed<uint64_t>(pending_.front().hash << kBelowHashBits |
                             (block.end() - segment_start_));
  pending_.clear();
  return directory_.view().size() == 8 * kSegmentBlocks ? WriteDirectory() : arrow::Status::OK();
}

arrow::Status PostingWriter::WriteDirectory() {
  const Directory directory(directory_.view(), segment_start_);
  ARROW_ASSIGN_OR_RAISE(const BlockRef block, out_.Add(directory_.view()));
  head_.Fixed<uint64_t>(directory.hash(0) << kBelowHashBits | directory.size());
  head_.Fixed<uint64_t>(block.offset);
  directory_.Clear();
  segment_start_ = block.end();
  return arrow::Status::OK();
}

arrow::Result<std::string> PostingWriter::Finish() {
  if (!pending_.empty()) ARROW_RETURN_NOT_OK(WriteBlock());
  if (!directory_.view().empty()) ARROW_RETURN_NOT_OK(WriteDirectory());
  return head_.Take();
}

PostingReader::PostingReader(const Section& section, int64_t ahead_bytes)
    : rows_(section.rows),
      segments_(section.head),
      blocks_(section.blocks, ahead_bytes),
      directories_(section.blocks, 0) {}

arrow::Result<std::span<const Posting>> PostingReader::Next() {
  if (next_block_ == directory_.size()) {
    if (next_segment_ == segments_.size()) return std::span<const Posting>();
    const size_t segment = next_segment_++;
    ARROW_ASSIGN_OR_RAISE(const auto bytes, directories_.Read(segments_.directory(segment)));
    directory_ = {bytes, segments_.start(segment)};
    next_block_ = 0;
    if (directory_.size() == 0 || directory_.hash(0) != segments_.hash(segment)) {
      return Damaged("a directory of postings disagrees with the head");
    }
  }
  const size_t block = next_block_++;
  const Posting last = postings_.empty() ? Posting() : postings_.back();
  postings_.clear();
  ARROW_ASSIGN_OR_RAISE(const auto payload, blocks_.Read(directory_.block(block)));
  ARROW_RETURN_NOT_OK(DecodePostings(payload, directory_.hash(block), UINT64_MAX, rows_,
                                     [&](const Posting& next) { postings_.push_back(next); }));
  const Posting& first = postings_.front();
  if (first.hash < last.hash || (first.hash == last.hash && first.rows.begin < last.rows.end)) {
    return Damaged("its postings are out of order");
  }
  return postings_;
}

}  // namespace hayfork::packs
