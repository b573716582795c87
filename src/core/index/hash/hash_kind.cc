#include "core/index/hash/hash_kind.h"

#include <algorithm>
#include <utility>

#include "core/index/hash/batch_lookup.h"
#include "core/index/hash/field_fragments.h"
#include "core/index/hash/hash_table.h"
#include "core/index/hash/stored_hash.h"
#include "core/index/key_probe.h"

namespace hayfork {
namespace {

/// A row whose tag matches is nearly always the one wanted. Its values' cache misses then overlap
/// that of its key, rather than follow it.
void PrefetchValues(RowRef row) {
  constexpr int kMostColumns = 12;
  const int count = std::min(row.fragment->num_columns(), kMostColumns);
  for (int i = 0; i < count; ++i) row.fragment->column(i).Prefetch(row.offset);
}

/// A block of keys given as their encoded parts.
struct EncodedKeys {
  static constexpr bool kHasBytes = true;

  std::span<const std::string_view> Parts(int64_t i) const {
    return parts.subspan((first + i) * key.columns().size(), key.columns().size());
  }
  void Prefetch(RowRef row) const { key.Prefetch(row); }
  bool Equals(int i, RowRef row) const { return key.Equal(row, Parts(i)); }

  const KeyColumns& key;
  std::span<const std::string_view> parts;
  int64_t first = 0;
};

class MemoryHashIndex final : public Index {
 public:
  static arrow::Result<std::shared_ptr<const Index>> Build(const IndexInput& input) {
    const IndexDefinition& definition = input.definition;
    const auto* previous = static_cast<const MemoryHashIndex*>(input.previous);
    std::optional<FieldFragments> nested;
    if (definition.is_nested()) {
      nested = previous != nullptr ? *previous->nested_ : FieldFragments();
      const size_t unchanged = previous != nullptr ? input.unchanged_fragments : 0;
      ARROW_RETURN_NOT_OK(nested->Follow(input.fragments, unchanged, definition.fields));
    }
    const FragmentList& keys = nested ? nested->values() : input.fragments;
    ARROW_ASSIGN_OR_RAISE(HashTable table, previous != nullptr ? previous->table_.Extend(keys)
                                                               : FirstTable(definition, keys));
    return std::make_shared<const MemoryHashIndex>(input, std::move(table), std::move(nested));
  }

  MemoryHashIndex(const IndexInput& input, HashTable table, std::optional<FieldFragments> nested)
      : table_(std::move(table)),
        unique_(input.definition.unique),
        nested_(std::move(nested)),
        fields_(input.definition.fields),
        rows_(input.fragments.num_rows()) {}

  arrow::Result<ProbeResult> Probe(Conjunction conditions,
                                   const ProbeLimits& limits) const override {
    std::vector<std::string_view> parts;
    const std::string_view reason = ChooseKeys(fields_, rows_, conditions, limits, &parts);
    if (!reason.empty()) return ProbeResult::Declined(reason);
    ARROW_ASSIGN_OR_RAISE(std::optional<RowSet> rows, RowsWithKeys(*this, parts, limits));
    if (!rows) return ProbeResult::Declined("it selects so many rows that a scan is quicker");
    return ProbeResult{std::move(rows)};
  }

  arrow::Result<bool> FindKeys(std::span<const std::string_view> parts, const ProbeLimits& limits,
                               KeyHits* hits) const override {
    std::vector<KeyMatch>& matches = hits->matches;
    if (!SearchTable(parts, limits.max_rows, &matches)) return false;
    if (!nested_) return true;
    for (KeyMatch& match : matches) match.row = nested_->RowOf(match.row);
    // A list may hold a key twice.
    const auto pair_of = [](const KeyMatch& match) { return std::pair(match.key, match.row); };
    matches.erase(std::ranges::unique(matches, {}, pair_of).begin(), matches.end());
    return true;
  }

  bool may_repeat_keys() const override { return table_.has_repeated_keys(); }
  std::optional<int64_t> distinct_keys() const override { return table_.key_count(); }
  int64_t size_bytes() const override {
    return table_.size_bytes() + (nested_ ? nested_->size_bytes() : 0);
  }
  IndexParameters parameters() const override {
    return {{"bloom_filter", table_.filtered() ? "true" : "false"}};
  }

 private:
  static arrow::Result<HashTable> FirstTable(const IndexDefinition& definition,
                                             const FragmentList& keys) {
    return HashTable::Build(keys, KeyColumns(KeyPlaces(definition)),
                            BoolParameter(definition, "bloom_filter").value_or(false));
  }

  /// Returns false if there are more than `room` matches.
  bool SearchTable(std::span<const std::string_view> parts, int64_t room,
                   std::vector<KeyMatch>* matches) const {
    EncodedKeys keys{table_.key(), parts};
    const auto count = static_cast<int64_t>(parts.size() / table_.key().columns().size());
    if (count == 1) {
      const Hit hit = table_.Find(KeyColumns::Hash(parts), [&](RowRef row) {
        PrefetchValues(row);
        return keys.Equals(0, row);
      });
      return Emit(0, hit, &room, matches);
    }

    HashBlock block;
    BatchLookup lookup(table_, keys, block);
    for (; keys.first < count; keys.first += kKeyBlock) {
      const auto size = static_cast<int>(std::min<int64_t>(kKeyBlock, count - keys.first));
      for (int i = 0; i < size; ++i) block.hashes[i] = KeyColumns::Hash(keys.Parts(i));
      lookup.Run(size);
      for (int i = 0; i < size; ++i) {
        if (!Emit(keys.first + i, lookup.hit(i), &room, matches)) return false;
      }
    }
    return true;
  }

  bool Emit(int64_t key, const Hit& hit, int64_t* room, std::vector<KeyMatch>* matches) const {
    if (!hit) return true;
    *room -= unique_ ? 1 : table_.CountRows(hit.slot);
    if (*room < 0) return false;
    if (unique_) {
      // A unique key is added again only after its earlier rows were deleted.
      matches->push_back({key, table_.LastRow(hit.slot)});
    } else {
      table_.ForEachRow(hit.slot, [&](RowId row) { matches->push_back({key, row}); });
    }
    return true;
  }

  HashTable table_;
  bool unique_;
  /// For an index on nested fields, `table_` indexes these values instead of the table's rows.
  std::optional<FieldFragments> nested_;
  std::vector<FieldRef> fields_;
  int64_t rows_;
};

}  // namespace

const IndexKind& HashKind() {
  static const IndexKind& kind =
      *new IndexKind{.name = "hash",
                     .flag = "hash",
                     .parameters = {{"bloom_filter", ParameterSpec::kBool}},
                     .granularity = Granularity::kRows,
                     .serves = {Condition::kIn},
                     .spans_fields = true,
                     .finds_keys = true,
                     .build = &MemoryHashIndex::Build,
                     .stored = &packs::StoredHash()};
  return kind;
}

}  // namespace hayfork
