#pragma once

#include <cstdint>

#include <arrow/status.h>

#include "core/parquet/page_bytes.h"
#include "core/parquet/values.h"

namespace hayfork::pq {

/// Reads the PLAIN values of a data page or a dictionary by their number, in any order. It touches
/// only the blocks that hold them.
///
/// A byte array is a 32-bit length and then its bytes, so the reader finds one by stepping over
/// those before it. It starts from the block's first value, from where the last read ended, or
/// from a start that an earlier reader noted in the block, whichever is nearest.
class PlainReader {
 public:
  /// The values start at `begin` in `page`, which must outlive this.
  PlainReader(PageBytes& page, int64_t begin);

  arrow::Status Read(int64_t first, int64_t count, Values* out);

 private:
  arrow::Status SeekByteArray(int64_t value, int64_t then_read);
  /// Moves the cursor to the last of the block's ValueStarts that is not past `value`, and notes
  /// those that it has to step over. The cursor must be in that block.
  arrow::Status FollowStarts(int index, int64_t value, int64_t end);
  /// Steps forward to `value`. The values up to `end` will be needed.
  arrow::Status StepTo(int64_t value, int64_t end);
  arrow::Status ReadByteArrays(int64_t count, Values* out);
  /// Steps over the length of the value at the cursor, even if it spans blocks.
  arrow::Result<int64_t> ReadLength();
  /// Returns the bytes at the cursor, and probably enough of them for `count` values.
  arrow::Result<Bytes> Ahead(int64_t count);

  PageBytes& page_;
  const int64_t begin_;
  /// The average size of a value, including its length.
  const int64_t average_bytes_;
  int64_t value_ = 0;
  int64_t position_;
};

}  // namespace hayfork::pq
