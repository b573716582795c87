#pragma once

#include <cstdint>

#include <arrow/status.h>

#include "core/parquet/page_bytes.h"
#include "core/parquet/values.h"

namespace hayfork::pq {

/// Reads the PLAIN values of a data page or a dictionary by their number, in any order, touching
/// only the blocks that hold them.
///
/// Byte arrays are each a 32-bit length and its bytes, so one is found by stepping over those
/// before it: from its block's first value, or from where the last read ended.
class PlainReader {
 public:
  /// The values start at `begin` in `page`, which must outlive this.
  PlainReader(PageBytes& page, int64_t begin);

  arrow::Status Read(int64_t first, int64_t count, Values* out);

 private:
  arrow::Status SeekByteArray(int64_t value, int64_t then_read);
  arrow::Status ReadByteArrays(int64_t count, Values* out);
  /// Steps over the length of the value at the cursor, even if it spans blocks.
  arrow::Result<int64_t> ReadLength();
  /// The bytes at the cursor, with probably enough of them for `count` values.
  arrow::Result<Bytes> Ahead(int64_t count);

  PageBytes& page_;
  const int64_t begin_;
  /// Of a value, with its length.
  const int64_t average_bytes_;
  int64_t value_ = 0;
  int64_t position_;
};

}  // namespace hayfork::pq
