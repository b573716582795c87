// Finding keys in a HashIndex.

#include <arrow/compute/cast.h>

#include "core/base/error.h"
#include "core/index/hash/batch_lookup.h"
#include "core/predicate/value_key.h"
#include "engine/hash_index/integer_lookup.h"
#include "engine/hash_index/state.h"

namespace hayfork {
namespace {

/// A block of keys of one word each, which is the case worth a loop of its own.
struct WordKeys {
  static constexpr bool kHasBytes = false;
  void Prefetch(RowRef row) const { row.fragment->column(0).Prefetch(row.offset); }
  bool Equals(int i, RowRef row) const {
    return row.fragment->column(0).Word(row.offset) == block.words[i];
  }

  const HashBlock& block;
  int64_t first = 0;
};

/// A block of keys in the columns of a fragment.
struct FragmentKeys {
  static constexpr bool kHasBytes = true;
  void Prefetch(RowRef row) const { key.Prefetch(row); }
  bool Equals(int i, RowRef row) const {
    return key.Equal(row, {&keys, static_cast<int32_t>(first + i)});
  }

  const KeyColumns& key;
  const Fragment& keys;
  int64_t first = 0;
};

}  // namespace

template <typename Keys>
void HashIndex::State::FindBlocks(const Fragment& probes, Keys keys, HashBlock& block,
                                  KeyMatches* matches) const {
  BatchLookup lookup(*table, keys, block);
  for (; keys.first < probes.num_rows(); keys.first += kKeyBlock) {
    const auto size =
        static_cast<int>(std::min<int64_t>(kKeyBlock, probes.num_rows() - keys.first));
    key.HashRows(probes, keys.first, size, &block);
    lookup.Run(size);
    for (int i = 0; i < size; ++i) {
      if (const Hit hit = lookup.hit(i)) {
        ForEachLive(hit, [&](RowRef row) {
          matches->keys.push_back(keys.first + i);
          matches->rows.push_back(LocationOf(row));
        });
      }
    }
  }
}

bool HashIndex::State::FindIntegers(const arrow::ArrayData& keys, KeyMatches* matches) const {
  if (integers.empty() || table->has_repeated_keys() || keys.MayHaveNulls()) return false;
  const int64_t* values = IntegerPages::ValuesOf(keys);
  if (values == nullptr) return false;
  matches->keys.resize(keys.length);
  matches->rows.resize(keys.length);
  int64_t* const places = matches->keys.data();
  RowLocation* const rows = matches->rows.data();
  IntegerLookup lookup(*table, integers);
  int64_t kept = 0;
  for (int64_t first = 0; first < keys.length; first += IntegerLookup::kBlock) {
    const int64_t end = std::min(keys.length, first + IntegerLookup::kBlock);
    lookup.Run(values + first, static_cast<uint32_t>(end - first), rows + first);
    for (int64_t i = first; i < end; ++i) {
      RowLocation row = rows[i];
      if (row.row == IntegerLookup::kUnsure) [[unlikely]] {
        row = FindWord(SignedWord(values[i])).value_or(RowLocation{.row = IntegerLookup::kAbsent});
      }
      places[kept] = i;
      rows[kept] = row;
      kept += row.row != IntegerLookup::kAbsent ? 1 : 0;
    }
  }
  matches->keys.resize(kept);
  matches->rows.resize(kept);
  return true;
}

void HashIndex::State::Find(const Fragment& probes, KeyMatches* matches) const {
  matches->keys.clear();
  matches->rows.clear();
  HashBlock block;
  if (table && key_types.size() == 1 && key_types[0].is_word()) {
    return FindBlocks(probes, WordKeys{block}, block, matches);
  }
  if (table) return FindBlocks(probes, FragmentKeys{key, probes}, block, matches);
  for (int32_t i = 0; i < probes.num_rows(); ++i) {
    const RowRef probe{&probes, i};
    if (HasNull(probe)) continue;
    const auto equals = [&](RowRef row) { return key.Equal(row, probe); };
    ForEachMatch(0, equals, [&](RowRef row) {
      matches->keys.push_back(i);
      matches->rows.push_back(LocationOf(row));
    });
  }
}

[[gnu::noinline]] HashIndex::PackedLocation HashIndex::State::FindAnyInteger(int64_t value) const {
  const KeyType& type = key_types[0];
  const bool counts = type.family == KeyType::kNumber ? type.scale == 0 : type.counts_time();
  if (key_types.size() != 1 || !counts || type.form != KeyType::kWord) {
    return {.row = PackedLocation::kOtherType};
  }
  const std::optional<RowLocation> found = FindWord(SignedWord(value));
  if (!found) return {};
  return {found->partition | uint64_t{found->batch} << 32, found->row};
}

// A caller's loop of lookups overlaps its cache misses only as far as the processor can see ahead,
// some 250 instructions. So the common case, the first match in the home bucket, is kept short.
HashIndex::PackedLocation HashIndex::FindInteger(int64_t key) const {
  const State& state = *state_;
  if (!state.integers.empty()) [[likely]] {
    const uint64_t hash = HashWord(SignedWord(key));
    const Bucket& bucket = *state.table->shard(hash).Home(static_cast<uint32_t>(hash));
    if (const uint32_t matches = bucket.Match(TagOf(static_cast<uint32_t>(hash)))) [[likely]] {
      const uint32_t row = bucket.slot(std::countr_zero(matches)).row();
      const IntegerPages::Batch& batch = state.integers.Near(row);
      const uint32_t offset = row - batch.first_row;
      if (offset < batch.rows && batch.keys[offset] == key) [[likely]] {
        return {batch.partition_and_batch, offset};
      }
    }
  }
  return state.FindAnyInteger(key);
}

arrow::Result<std::optional<RowLocation>> HashIndex::Find(std::string_view key) const {
  if (state_->key_types.size() != 1 || state_->key_types[0].form != KeyType::kBytes) {
    return FindValue(key);
  }
  return state_->FindFirst(
      HashKey(key), [key](RowRef row) { return row.fragment->column(0).Bytes(row.offset) == key; });
}

arrow::Result<std::optional<RowLocation>> HashIndex::FindValue(const Value& key) const try {
  ARROW_ASSIGN_OR_RAISE(const std::vector<RowLocation> rows, FindAll({key}));
  return rows.empty() ? std::nullopt : std::optional(rows.front());
} catch (const std::bad_alloc&) {
  return OutOfMemory();
}

arrow::Result<std::vector<RowLocation>> HashIndex::FindAll(const std::vector<Value>& key) const
    try {
  const State& state = *state_;
  if (key.size() != state.key_types.size()) {
    return Invalid("the key has {} columns, but {} values were given", state.key_types.size(),
                   key.size());
  }
  std::vector<Key> encoded;
  for (size_t i = 0; i < key.size(); ++i) {
    ARROW_ASSIGN_OR_RAISE(std::optional<Key> part,
                          LookupKey(key[i], *state.key_schema->field(static_cast<int>(i))));
    if (part) encoded.push_back(std::move(*part));
  }
  std::vector<RowLocation> rows;
  if (encoded.size() < key.size()) return rows;
  const std::vector<std::string_view> parts(encoded.begin(), encoded.end());
  state.ForEachMatch(
      KeyColumns::Hash(parts), [&](RowRef row) { return state.key.Equal(row, parts); },
      [&](RowRef row) { rows.push_back(state.LocationOf(row)); });
  return rows;
} catch (const std::bad_alloc&) {
  return OutOfMemory();
}

arrow::Status HashIndex::FindBatch(const arrow::ArrayVector& keys, KeyMatches* matches) const try {
  const State& state = *state_;
  if (keys.size() != state.key_types.size()) {
    return Invalid("the key has {} columns, but {} arrays were given", state.key_types.size(),
                   keys.size());
  }
  arrow::ArrayVector columns = keys;
  for (size_t i = 0; i < keys.size(); ++i) {
    const arrow::Field& field = *state.key_schema->field(static_cast<int>(i));
    if (!keys[i] || keys[i]->length() != keys[0]->length()) {
      return Invalid("the arrays of keys must have one length, and not be null");
    }
    if (state.Fits(i, *keys[i]->type())) continue;
    ARROW_ASSIGN_OR_RAISE(columns[i], At(fmt::format("keys for \"{}\"", field.name()),
                                         arrow::compute::Cast(*keys[i], field.type())));
  }
  if (keys[0]->length() > FragmentList::kMaxRows) {
    return Invalid("a batch may have at most {} keys", FragmentList::kMaxRows);
  }
  if (state.FindIntegers(*columns[0]->data(), matches)) return arrow::Status::OK();
  // A fragment reads the arrays' own types, and so needs no schema of them.
  state.Find(Fragment(arrow::RecordBatch::Make(state.key_schema, keys[0]->length(), columns)),
             matches);
  return arrow::Status::OK();
} catch (const std::bad_alloc&) {
  return OutOfMemory();
}

}  // namespace hayfork
