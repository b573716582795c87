#include "core/index/hash/key_columns.h"

#include "core/index/hash/kernels.h"

namespace hayfork {
namespace {

void HashColumn(const ColumnView& column, int64_t first, int count, HashBlock* block,
                uint64_t* hashes) {
  if (column.may_have_nulls()) {
    if (!std::exchange(block->has_nulls, true)) std::fill_n(block->is_null, count, false);
    for (int i = 0; i < count; ++i) block->is_null[i] |= column.IsNull(first + i);
  }
  if (column.is_word()) {
    column.Words(first, count, block->words);
    ActiveKernels().hash_words(block->words, count, hashes);
  } else {
    for (int i = 0; i < count; ++i) hashes[i] = block->IsNull(i) ? 0 : column.Hash(first + i);
  }
}

}  // namespace

void KeyColumns::HashRows(const Fragment& fragment, int64_t first, int count,
                          HashBlock* block) const {
  block->has_nulls = false;
  HashColumn(fragment.column(columns_[0]), first, count, block, block->hashes);
  for (int column : columns().subspan(1)) {
    uint64_t next[kKeyBlock];
    HashColumn(fragment.column(column), first, count, block, next);
    for (int i = 0; i < count; ++i) block->hashes[i] = CombineHashes(block->hashes[i], next[i]);
  }
}

uint64_t KeyColumns::Hash(RowRef row) const {
  uint64_t hash = row.fragment->column(columns_[0]).Hash(row.offset);
  for (int column : columns().subspan(1)) {
    hash = CombineHashes(hash, row.fragment->column(column).Hash(row.offset));
  }
  return hash;
}

uint64_t KeyColumns::Hash(std::span<const std::string_view> parts) {
  uint64_t hash = HashKey(parts[0]);
  for (std::string_view part : parts.subspan(1)) hash = CombineHashes(hash, HashKey(part));
  return hash;
}

bool KeyColumns::Equal(RowRef a, RowRef b) const {
  return std::ranges::all_of(columns_, [&](int column) {
    const ColumnView& left = a.fragment->column(column);
    const ColumnView& right = b.fragment->column(column);
    if (left.is_word()) return left.Word(a.offset) == right.Word(b.offset);
    KeyBuffer left_buffer;
    KeyBuffer right_buffer;
    return left.KeyAt(a.offset, left_buffer) == right.KeyAt(b.offset, right_buffer);
  });
}

bool KeyColumns::Equal(RowRef row, std::span<const std::string_view> parts) const {
  KeyBuffer buffer;
  for (size_t i = 0; i < parts.size(); ++i) {
    const ColumnView& column = row.fragment->column(columns_[i]);
    const bool equal = column.is_word() && parts[i].size() == sizeof(uint64_t)
                           ? column.Word(row.offset) == LoadWord(parts[i].data())
                           : column.KeyAt(row.offset, buffer) == parts[i];
    if (!equal) return false;
  }
  return true;
}

}  // namespace hayfork
