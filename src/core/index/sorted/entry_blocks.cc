#include "core/index/sorted/entry_blocks.h"

#include <algorithm>

namespace hayfork::packs {
namespace {

constexpr size_t kBlockEntries = 256;
/// A block ends early once its entries are this long, before compression.
constexpr size_t kBlockEntryBytes = 32 << 10;
constexpr size_t kEntryDirectoryBytes = 8 << 10;

// The flags of a tuple in a block.
constexpr uint64_t kSeveralRows = 1;
/// The tuple has the length and the last byte of the one before, as numbers usually do.
constexpr uint64_t kSameShape = 2;
constexpr int kTupleFlagBits = 2;

void WriteChild(std::string_view fence, BlockRef place, int64_t entries, ByteWriter& out) {
  out.String(fence);
  place.Write(out);
  out.Number(entries);
}

void WriteTuple(std::string_view tuple, std::string_view before, size_t rows, ByteWriter& out) {
  const bool same_shape = tuple.size() == before.size() && tuple.back() == before.back();
  if (same_shape) tuple.remove_suffix(1);
  const size_t shared = SharedLength(tuple, before);
  out.Number((tuple.size() - shared) << kTupleFlagBits | (same_shape ? kSameShape : 0) |
             (rows > 1 ? kSeveralRows : 0));
  if (!same_shape) out.Number(shared);
  out.Raw(tuple.substr(shared));
  if (rows > 1) out.Number(rows - 2);
}

/// Turns `tuple` into the next one, and returns how many rows that has.
int64_t ReadTuple(ByteReader& in, std::string* tuple) {
  const uint64_t head = in.Varint();
  const uint64_t fresh = head >> kTupleFlagBits;
  if ((head & kSameShape) == 0) {
    tuple->resize(in.Number(std::ssize(*tuple)));
    tuple->append(in.Raw(fresh));
  } else if (fresh < tuple->size()) {
    in.Raw(fresh).copy(tuple->data() + tuple->size() - 1 - fresh, fresh);
  } else {
    in.Fail();
  }
  if (tuple->empty()) in.Fail();
  return (head & kSeveralRows) != 0 ? in.Number() + 2 : 1;
}

}  // namespace

arrow::Result<EntryDirectory> EntryDirectory::Parse(std::string_view bytes) {
  EntryDirectory directory;
  ByteReader in(bytes);
  for (int64_t total = 0; !in.rest().empty(); total += directory.counts.back()) {
    directory.fences.Add(in.String());
    directory.places.push_back(BlockRef::Read(in));
    directory.counts.push_back(in.Number(ByteReader::kMaxNumber - total));
  }
  if (!in.ok()) return Damaged("a directory of entries is malformed");
  return directory;
}

RowRange EntryDirectory::Find(std::string_view low, std::string_view high) const {
  size_t first = fences.LowerBound(low);
  const size_t end = fences.Gallop(high, first);
  if (first > 0 && (first == fences.size() || fences[first] != low)) --first;
  return {static_cast<int64_t>(first), static_cast<int64_t>(end)};
}

arrow::Result<EntryHead> EntryHead::Parse(std::string_view bytes) {
  ByteReader in(bytes);
  EntryHead head{.tuples = in.Number(), .last_entry = in.String()};
  if (!in.ok()) return Damaged("the head of a section is malformed");
  ARROW_ASSIGN_OR_RAISE(head.segments, EntryDirectory::Parse(in.Rest()));
  return head;
}

arrow::Result<ByteStrings> DecodeEntries(std::string_view payload, int64_t rows,
                                         std::string_view high) {
  ByteStrings entries;
  ByteReader in(payload);
  std::string tuple;
  RowId row = 0;
  while (!in.rest().empty()) {
    const int64_t count = ReadTuple(in, &tuple);
    if (in.ok() && !high.empty() && tuple >= high) break;
    const size_t length = tuple.size();
    for (int64_t i = 0; i < count && in.ok(); ++i) {
      const int64_t step = in.Number();
      row += i > 0 ? step : (step >> 1) ^ -(step & 1);
      if (row < 0 || row >= rows) return Damaged("an entry lies outside its pack");
      if (entries.size() == kBlockEntries || entries.total_length() >= kBlockEntryBytes) in.Fail();
      AppendRow(row, &tuple);
      entries.Add(tuple);
      tuple.resize(length);
    }
  }
  if (!in.ok()) return Damaged("a block of entries is malformed");
  return entries;
}

arrow::Status EntryWriter::Add(std::string_view entry) {
  block_.Add(entry);
  const bool full = block_.size() == kBlockEntries || block_.total_length() >= kBlockEntryBytes;
  return full ? EndBlock() : arrow::Status::OK();
}

arrow::Status EntryWriter::EndBlock() {
  ByteWriter payload;
  std::string_view before;
  RowId row = 0;
  for (size_t begin = 0, end = 0; begin < block_.size(); begin = end) {
    const std::string_view tuple = TupleOf(block_[begin]);
    while (end < block_.size() && TupleOf(block_[end]) == tuple) ++end;
    WriteTuple(tuple, before, end - begin, payload);
    for (size_t i = begin; i < end; ++i) {
      const int64_t step = RowOfEntry(block_[i]) - row;
      payload.Number(i > begin ? step : (step * 2) ^ (step >> 63));
      row += step;
    }
    if (begin > 0 || last_entry_.empty() || tuple != TupleOf(last_entry_)) ++tuples_;
    before = tuple;
  }
  ARROW_ASSIGN_OR_RAISE(const BlockRef place, out_.Add(payload.view()));

  // The first fence is a whole entry, so that a probe below it reads nothing.
  std::string_view fence = block_[0];
  if (!last_entry_.empty()) fence = fence.substr(0, SharedLength(fence, last_entry_) + 1);
  if (segment_entries_ == 0) segment_fence_ = fence;
  const auto count = static_cast<int64_t>(block_.size());
  WriteChild(fence, place, count, directory_);
  segment_entries_ += count;
  last_entry_ = block_.back();
  block_ = {};
  // Long fences make a long directory, so that they do not make a long head.
  const bool full =
      directory_.view().size() >= std::max(kEntryDirectoryBytes, 64 * segment_fence_.size());
  return full ? EndSegment() : arrow::Status::OK();
}

arrow::Status EntryWriter::EndSegment() {
  ARROW_ASSIGN_OR_RAISE(const BlockRef place, out_.Add(directory_.view()));
  WriteChild(segment_fence_, place, segment_entries_, segments_);
  directory_.Clear();
  segment_entries_ = 0;
  return arrow::Status::OK();
}

arrow::Result<std::string> EntryWriter::Finish() {
  if (!block_.empty()) ARROW_RETURN_NOT_OK(EndBlock());
  if (segment_entries_ > 0) ARROW_RETURN_NOT_OK(EndSegment());
  ByteWriter head;
  head.Number(tuples_);
  head.String(last_entry_);
  head.Raw(segments_.view());
  return head.Take();
}

}  // namespace hayfork::packs
