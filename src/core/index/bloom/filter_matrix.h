// Reads and writes Bloom filters in transposed form.
//
// Filters of one shape make a matrix with a column for each fragment and a row for each bit, so a
// probe reads a few rows however many fragments there are. Sizes are rounded up to a short ladder
// of values, so that there are few shapes. A fragment has at most one filter with each tag.

#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/index/bloom/bloom_filter.h"
#include "core/index/pack/format/bits.h"
#include "core/index/pack/format/section.h"

namespace hayfork::packs {

/// What the filters of one matrix have in common.
struct FilterClass {
  /// What the filters hold: 0 for keys, or else the length of their n-grams.
  int tag = 0;
  /// A shape without bits stands for empty filters.
  BloomShape shape;

  auto operator<=>(const FilterClass&) const = default;
};

/// Returns the lowest step of the ladder that is at least `bits`. Steps are less than a fifth
/// apart.
uint64_t RoundUpToLadder(uint64_t bits);

/// One fragment's filter, before it is transposed.
struct LooseFilter {
  explicit LooseFilter(FilterClass of) : of(of), words(of.shape.bits / 64) {}

  /// Adds hashes to the filter, whose shape must have bits.
  void Add(std::span<const uint64_t> hashes) { of.shape.SetBits(hashes, words.data()); }

  FilterClass of;
  std::vector<uint64_t> words;
};

/// Locates a matrix in its section: a block that lists its fragments, followed by blocks of rows.
struct Matrix {
  FilterClass of;
  int64_t width = 0;
  BlockRef members;

  int64_t block_rows() const { return std::max<int64_t>(1, 8192 / width); }
  BlockRef BlockOf(uint64_t row) const;
  /// Returns the position at which a row starts within its block.
  uint64_t FirstBit(uint64_t row) const { return row % block_rows() * width; }
  int64_t end() const {
    return of.shape.bits == 0 ? members.end() : BlockOf(of.shape.bits - 1).end();
  }
};

/// Returns the matrices that a section's head lists, in their stored order.
arrow::Result<std::vector<Matrix>> DecodeMatrices(std::string_view head);

/// Lists the fragment of each of a matrix's columns, in ascending order.
struct MatrixMembers {
  std::vector<uint32_t> fragments;

  static arrow::Result<MatrixMembers> Decode(std::string_view payload, const Matrix& matrix,
                                             int64_t section_fragments);
  int64_t size_bytes() const { return 4 * std::ssize(fragments); }
};

/// Writes one matrix after another.
class MatrixWriter {
 public:
  explicit MatrixWriter(BlockWriter& out) : out_(out) {}

  /// Starts a matrix for `fragments`, which must ascend and must not be empty.
  arrow::Status Begin(FilterClass of, std::span<const uint32_t> fragments);
  /// Returns the writer for the current row, which takes a bit for each fragment.
  BitWriter& row() { return bits_; }
  arrow::Status EndRow() { return --block_left_ > 0 ? arrow::Status::OK() : EndBlock(); }

  std::string TakeHead() { return head_.Take(); }

 private:
  void BeginBlock();
  arrow::Status EndBlock();

  BlockWriter& out_;
  Matrix matrix_;
  int64_t rows_left_ = 0;
  int64_t block_left_ = 0;
  BitWriter bits_;
  ByteWriter head_;
};

/// Reads one matrix from start to end.
class MatrixReader {
 public:
  MatrixReader(const Section& section, const Matrix& matrix, int64_t ahead_bytes)
      : stream_(section.blocks, ahead_bytes, matrix.end()),
        matrix_(matrix),
        section_fragments_(section.fragments) {}

  /// Reads the matrix's fragments. Call this before NextRow.
  arrow::Result<MatrixMembers> ReadMembers();

  /// Moves to the next row, or at first to row 0. The row starts at bit `position()` of `bytes()`.
  arrow::Status NextRow() {
    position_ += matrix_.width;
    return --block_left_ > 0 ? arrow::Status::OK() : NextBlock();
  }
  const char* bytes() const { return bytes_; }
  uint64_t position() const { return position_; }

 private:
  arrow::Status NextBlock();

  BlockStream stream_;
  Matrix matrix_;
  int64_t section_fragments_;
  uint64_t next_block_row_ = 0;
  int64_t block_left_ = 0;
  const char* bytes_ = nullptr;
  uint64_t position_ = 0;
};

}  // namespace hayfork::packs
