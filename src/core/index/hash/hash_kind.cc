#include "core/index/hash/hash_kind.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/index/hash/batch_lookup.h"
#include "core/index/hash/field_fragments.h"
#include "core/index/hash/hash_table.h"
#include "core/index/hash/stored_hash.h"
#include "core/index/key_probe.h"

namespace hayfork {
namespace {

bool IsFiltered(const IndexDefinition& definition) {
  return BoolParameter(definition, "bloom_filter").value_or(false);
}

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
  MemoryHashIndex(HashTable table, bool unique) : table_(std::move(table)), unique_(unique) {}

  const HashTable& table() const { return table_; }

  arrow::Result<ProbeResult> Probe(Conjunction conditions,
                                   const ProbeLimits& limits) const override {
    std::vector<FieldRef> fields;
    for (int column : table_.key().columns()) fields.push_back({column});
    return ProbeByKeys(*this, fields, table_.fragments().num_rows(), conditions, limits);
  }

  arrow::Result<bool> FindKeys(std::span<const std::string_view> parts, const ProbeLimits& limits,
                               KeyHits* hits) const override {
    EncodedKeys keys{table_.key(), parts};
    int64_t room = limits.max_rows;
    const auto count = static_cast<int64_t>(parts.size() / table_.key().columns().size());
    if (count == 1) {
      const Hit hit = table_.Find(KeyColumns::Hash(parts), [&](RowRef row) {
        PrefetchValues(row);
        return keys.Equals(0, row);
      });
      return Emit(0, hit, &room, &hits->matches);
    }
    HashBlock block;
    BatchLookup lookup(table_, keys, block);
    for (; keys.first < count; keys.first += kKeyBlock) {
      const auto size = static_cast<int>(std::min<int64_t>(kKeyBlock, count - keys.first));
      for (int i = 0; i < size; ++i) block.hashes[i] = KeyColumns::Hash(keys.Parts(i));
      lookup.Run(size);
      for (int i = 0; i < size; ++i) {
        if (!Emit(keys.first + i, lookup.hit(i), &room, &hits->matches)) return false;
      }
    }
    return true;
  }

  bool may_repeat_keys() const override { return table_.has_repeated_keys(); }
  int64_t size_bytes() const override { return table_.size_bytes(); }
  IndexParameters parameters() const override {
    return {{"bloom_filter", table_.filtered() ? "true" : "false"}};
  }

 private:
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
};

/// Indexes the values inside nested columns, and maps each value back to its row.
class NestedHashIndex final : public Index {
 public:
  NestedHashIndex(std::vector<FieldRef> fields, int64_t rows, FieldFragments values,
                  HashTable table)
      : fields_(std::move(fields)),
        rows_(rows),
        values_(std::move(values)),
        inner_(std::move(table), false) {}

  static arrow::Result<std::shared_ptr<const Index>> Build(const IndexInput& input) {
    const std::vector<FieldRef>& fields = input.definition.fields;
    const auto* previous = static_cast<const NestedHashIndex*>(input.previous);
    FieldFragments values = previous != nullptr ? previous->values_ : FieldFragments();
    ARROW_RETURN_NOT_OK(values.Follow(input.fragments,
                                      previous != nullptr ? input.unchanged_fragments : 0, fields));
    std::vector<int> columns(fields.size());
    std::iota(columns.begin(), columns.end(), 0);
    ARROW_ASSIGN_OR_RAISE(HashTable table,
                          previous != nullptr
                              ? previous->inner_.table().Extend(values.values())
                              : HashTable::Build(values.values(), KeyColumns(std::move(columns)),
                                                 IsFiltered(input.definition)));
    return std::make_shared<const NestedHashIndex>(fields, input.fragments.num_rows(),
                                                   std::move(values), std::move(table));
  }

  arrow::Result<ProbeResult> Probe(Conjunction conditions,
                                   const ProbeLimits& limits) const override {
    return ProbeByKeys(*this, fields_, rows_, conditions, limits);
  }

  arrow::Result<bool> FindKeys(std::span<const std::string_view> parts, const ProbeLimits& limits,
                               KeyHits* hits) const override {
    ARROW_ASSIGN_OR_RAISE(const bool complete, inner_.FindKeys(parts, limits, hits));
    std::vector<KeyMatch>& matches = hits->matches;
    for (KeyMatch& match : matches) match.row = values_.RowOf(match.row);
    // A list may hold a key twice.
    const auto same = [](const KeyMatch& a, const KeyMatch& b) {
      return a.key == b.key && a.row == b.row;
    };
    matches.erase(std::ranges::unique(matches, same).begin(), matches.end());
    return complete;
  }

  bool may_repeat_keys() const override { return inner_.may_repeat_keys(); }
  int64_t size_bytes() const override { return inner_.size_bytes() + values_.size_bytes(); }
  IndexParameters parameters() const override { return inner_.parameters(); }

 private:
  std::vector<FieldRef> fields_;
  int64_t rows_;
  FieldFragments values_;
  MemoryHashIndex inner_;
};

arrow::Result<HashTable> NextTable(const IndexInput& input) {
  if (input.previous != nullptr) {
    return static_cast<const MemoryHashIndex&>(*input.previous).table().Extend(input.fragments);
  }
  std::vector<int> columns;
  columns.reserve(input.definition.fields.size());
  for (const FieldRef& field : input.definition.fields) columns.push_back(field.column);
  return HashTable::Build(input.fragments, KeyColumns(std::move(columns)),
                          IsFiltered(input.definition));
}

arrow::Result<std::shared_ptr<const Index>> Build(const IndexInput& input) {
  if (input.definition.is_nested()) return NestedHashIndex::Build(input);
  ARROW_ASSIGN_OR_RAISE(HashTable table, NextTable(input));
  return std::make_shared<const MemoryHashIndex>(std::move(table), input.definition.unique);
}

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
                     .build = Build,
                     .stored = &packs::StoredHash()};
  return kind;
}

}  // namespace hayfork
