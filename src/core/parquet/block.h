#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

#include <arrow/buffer.h>
#include <arrow/result.h>

#include "core/parquet/chunk_map.h"
#include "core/parquet/snappy_block.h"

namespace hayfork::pq {

/// A Block holds the bytes of a BlockMap, and decompresses them on demand. Any thread may use one.
///
/// A Snappy block is decoded only as far as it has been needed, which halves the average cost of
/// one value. A later reader that finds it in the cache continues from there.
class Block {
 public:
  /// Where evenly spaced byte arrays of the block start in their page, or 0 where no reader has
  /// passed yet. PlainReader sets and follows them.
  using ValueStarts = std::array<std::atomic<int32_t>, 64>;

  Block(std::shared_ptr<arrow::Buffer> stored, const PageMap& page, int index, Codec codec);

  /// Returns a prefix of the decompressed bytes, which has at least `wanted` of them or else all.
  arrow::Result<Bytes> Prefix(int64_t wanted) const {
    const int32_t ready = ready_.load(std::memory_order_acquire);
    if (ready > 0 && (ready >= wanted || ready == size_)) return Bytes(bytes_->data(), ready);
    return Decompress(wanted);
  }

  /// Returns a copy to decompress and drop, to the first readers of a cached Snappy block, and null
  /// to later ones. Memory that the process has never touched costs more than decoding into memory
  /// that it reuses, so a block that is seldom read keeps only its stored bytes. `page` and `index`
  /// are those that the block was made with.
  std::shared_ptr<const Block> CopyIfSeldomRead(const PageMap& page, int index) const;

  ValueStarts& value_starts() const { return value_starts_; }

  /// The most memory that the block will ever hold.
  int64_t memory_bytes() const { return memory_bytes_; }

 private:
  bool IsOneLiteral(Bytes stored) const;
  arrow::Result<Bytes> Decompress(int64_t wanted) const;
  arrow::Status DecompressPage() const;

  const Codec codec_;
  const bool is_whole_page_;
  const int32_t level_bytes_;
  const int32_t size_;
  int64_t memory_bytes_ = 0;

  /// The number of decompressed bytes. They never change again, and are read without the lock.
  mutable std::atomic<int32_t> ready_ = 0;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<arrow::Buffer> stored_;
  mutable std::shared_ptr<arrow::Buffer> bytes_;
  mutable SnappyProgress progress_;
  mutable int copies_ = 0;
  mutable ValueStarts value_starts_{};
};

}  // namespace hayfork::pq
