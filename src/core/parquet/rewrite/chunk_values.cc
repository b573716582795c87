#include "core/parquet/rewrite/chunk_values.h"

#include <algorithm>

namespace hayfork::pq {
namespace {

constexpr int64_t kCopyReadBytes = 4 << 20;
constexpr int64_t kBatchBytes = 1 << 20;
constexpr int64_t kMostBatchRows = 1024;

}  // namespace

ChunkValues::ChunkValues(const OldChunk& chunk, const DroppedRows& dropped, Which which,
                         const ReadContext& context)
    : dropped_(dropped),
      which_(which),
      pages_(chunk.file, chunk.map, chunk.leaf, {.read_ahead = kCopyReadBytes, .remote = true},
             context),
      cursor_(pages_),
      first_row_(chunk.rows.begin),
      left_(chunk.rows) {}

arrow::Result<const LeafRows*> ChunkValues::Next() {
  batch_ = {};
  int64_t rows = 0;
  while (rows < step_ && left_.size() > 0) {
    const RowRange ahead{left_.begin, std::min(left_.end, left_.begin + step_ - rows)};
    const RowRange kept = dropped_.FirstKept(ahead);
    const RowRange run = which_ == kKept ? kept : RowRange{ahead.begin, kept.begin};
    left_.begin = kept.end;
    if (run.size() == 0) {
      // Few rows are dropped, so the search for them need not stop after each step.
      if (which_ == kDropped) left_.begin = dropped_.FirstKept({ahead.begin, left_.end}).end;
      continue;
    }
    rows += run.size();
    ARROW_RETURN_NOT_OK(
        cursor_.Read({run.begin - first_row_, run.end - first_row_}, INT64_MAX, &batch_));
  }
  if (rows == 0) return nullptr;
  const int64_t bytes = std::ssize(batch_.values) + 4 * batch_.count;
  step_ = std::clamp<int64_t>(rows * kBatchBytes / std::max<int64_t>(bytes, 1), 1,
                              std::min(2 * step_, kMostBatchRows));
  return &batch_;
}

std::vector<std::string_view> SplitByteArrays(std::string_view plain) {
  std::vector<std::string_view> values;
  for (ByteReader in(plain); !in.rest().empty();) {
    const Bytes value = in.Take(in.Fixed<uint32_t>());
    if (in.ok()) values.push_back(AsText(value));
  }
  return values;
}

}  // namespace hayfork::pq
