#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "core/index/fragment.h"

namespace hayfork {

/// The most keys that are hashed or looked up in one step. Their buckets fit in the L1 cache.
inline constexpr int kKeyBlock = 512;

/// The hashes of consecutive rows, and which of those rows have a NULL in their key.
struct HashBlock {
  uint64_t hashes[kKeyBlock];
  /// The keys themselves, when a key is one word.
  uint64_t words[kKeyBlock];
  bool has_nulls = false;
  /// Set only if has_nulls.
  bool is_null[kKeyBlock];

  bool IsNull(int i) const { return has_nulls && is_null[i]; }
};

/// Hashes and compares keys that consist of some columns of a fragment.
class KeyColumns {
 public:
  explicit KeyColumns(std::vector<int> columns) : columns_(std::move(columns)) {}

  std::span<const int> columns() const { return columns_; }

  /// Hashes `count` rows, which must be at most kKeyBlock.
  void HashRows(const Fragment& fragment, int64_t first, int count, HashBlock* block) const;

  /// Calls `visit(row, hash)` for each of `rows` that has no NULL in its key.
  template <typename Visit>
  void ForEachHash(const FragmentList& fragments, RowRange rows, Visit visit) const {
    HashBlock block;
    for (RowId row = rows.begin; row < rows.end;) {
      const RowRef at = fragments.Locate(row);
      const auto count = static_cast<int>(
          std::min<int64_t>({kKeyBlock, rows.end - row, at.fragment->num_rows() - at.offset}));
      HashRows(*at.fragment, at.offset, count, &block);
      for (int i = 0; i < count; ++i) {
        if (!block.IsNull(i)) visit(static_cast<uint32_t>(row + i), block.hashes[i]);
      }
      row += count;
    }
  }

  // The remaining methods need keys without a NULL.

  uint64_t Hash(RowRef row) const;
  static uint64_t Hash(std::span<const std::string_view> parts);

  bool Equal(RowRef a, RowRef b) const;
  bool Equal(RowRef row, std::span<const std::string_view> parts) const;

  void Prefetch(RowRef row) const {
    for (int column : columns_) row.fragment->column(column).Prefetch(row.offset);
  }
  void PrefetchBytes(RowRef row) const {
    for (int column : columns_) row.fragment->column(column).PrefetchBytes(row.offset);
  }

 private:
  std::vector<int> columns_;
};

}  // namespace hayfork
