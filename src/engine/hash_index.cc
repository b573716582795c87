#include "hayfork/hash_index.h"

#include <numeric>

#include <arrow/compute/cast.h>
#include <arrow/table.h>

#include "base/error.h"
#include "base/parallel.h"
#include "index/dead_rows.h"
#include "index/hash/batch_lookup.h"
#include "index/repeats.h"
#include "predicate/sql_type.h"
#include "predicate/value_key.h"
#include "table/describe_row.h"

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

std::vector<int> FirstColumns(size_t count) {
  std::vector<int> columns(count);
  std::iota(columns.begin(), columns.end(), 0);
  return columns;
}

}  // namespace

/// Each batch is one fragment, of its key columns alone.
struct HashIndex::State {
  struct Origin {
    uint32_t partition = 0;
    uint32_t batch = 0;
  };
  struct Source {
    std::shared_ptr<arrow::RecordBatch> batch;
    size_t fragment = 0;
  };

  std::shared_ptr<arrow::Schema> key_schema;
  std::vector<KeyType> key_types;
  KeyColumns key;
  HashIndexOptions options;
  FragmentList fragments;
  SharedVector<Origin> origins;
  std::vector<SharedVector<Source>> partitions;
  DeadRows dead;
  std::optional<HashTable> table;  // none under options.min_rows

  RowLocation LocationOf(RowRef row) const {
    const Origin& origin = origins[row.ordinal];
    return {origin.partition, origin.batch, static_cast<uint32_t>(row.offset)};
  }

  const Source* SourceOf(const RowLocation& at) const {
    if (at.partition >= partitions.size() || at.batch >= partitions[at.partition].size()) {
      return nullptr;
    }
    const Source& source = partitions[at.partition][at.batch];
    return at.row < source.batch->num_rows() ? &source : nullptr;
  }

  bool HasNull(RowRef row) const {
    return std::ranges::any_of(key.columns(),
                               [&](int i) { return row.fragment->column(i).IsNull(row.offset); });
  }

  /// Calls `visit(RowRef)` for the live rows of an entry.
  template <typename Visit>
  void ForEachLive(const Hit& hit, Visit visit) const {
    if (!hit.slot.is_list() && dead.count() == 0) [[likely]] {
      return visit(hit.first);
    }
    const auto if_live = [&](RowId row) {
      if (!dead.Contains(row)) visit(fragments.Locate(row));
    };
    if (options.unique) return if_live(table->LastRow(hit.slot));
    table->ForEachRow(hit.slot, if_live);
  }

  /// Calls `visit(RowRef)` for the live rows that `equals` accepts, with or without a table.
  template <typename Equals, typename Visit>
  void ForEachMatch(uint64_t hash, Equals equals, Visit visit) const {
    if (table) {
      if (const Hit hit = table->Find(hash, equals)) ForEachLive(hit, visit);
      return;
    }
    for (RowId id = 0; id < fragments.num_rows(); ++id) {
      const RowRef row = fragments.Locate(id);
      if (!dead.Contains(id) && !HasNull(row) && equals(row)) visit(row);
    }
  }

  template <typename Equals>
  std::optional<RowLocation> FindFirst(uint64_t hash, Equals equals) const {
    if (table && dead.count() == 0) [[likely]] {
      const Hit hit = table->Find(hash, equals);
      return hit ? std::optional(LocationOf(hit.first)) : std::nullopt;
    }
    return FindFirstLive(hash, equals);
  }

  template <typename Equals>
  [[gnu::noinline]] std::optional<RowLocation> FindFirstLive(uint64_t hash, Equals equals) const {
    std::optional<RowLocation> first;
    ForEachMatch(hash, equals, [&](RowRef row) {
      if (!first) first = LocationOf(row);
    });
    return first;
  }

  template <typename Keys>
  void FindBlocks(const Fragment& probes, Keys keys, HashBlock& block, KeyMatches* matches) const {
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

  void Find(const Fragment& probes, KeyMatches* matches) const {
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

  bool Fits(size_t i, const arrow::DataType& type) const {
    const std::optional<KeyType> other = KeyTypeOf(type);
    return other && other->SameKeys(key_types[i]);
  }

  arrow::Status Add(const std::shared_ptr<arrow::RecordBatch>& batch, uint32_t partition) {
    if (!batch) return Invalid("the batch is null");
    arrow::FieldVector fields;
    arrow::ArrayVector columns;
    for (const auto& wanted : key_schema->fields()) {
      std::shared_ptr<arrow::Array> column = batch->GetColumnByName(wanted->name());
      if (!column) return Invalid("it needs exactly one column \"{}\"", wanted->name());
      if (!Fits(columns.size(), *column->type())) {
        return Invalid("column \"{}\" is {}, but the key's is {}", wanted->name(),
                       column->type()->ToString(), wanted->type()->ToString());
      }
      fields.push_back(wanted->WithType(column->type())->WithNullable(true));
      columns.push_back(std::move(column));
    }
    auto keys = arrow::RecordBatch::Make(arrow::schema(fields), batch->num_rows(), columns);
    ARROW_RETURN_NOT_OK(keys->ValidateFull());
    origins.PushBack({partition, static_cast<uint32_t>(partitions[partition].size())});
    partitions[partition].PushBack({batch, fragments.size()});
    return fragments.Append(std::move(keys));
  }

  arrow::Status Conflict(RowRef row, const RowLocation& other) const {
    const auto place = [](const RowLocation& at) {
      return fmt::format("partition {}, batch {}, row {}", at.partition, at.batch, at.row);
    };
    return Invalid("the key {} at {} is already at {}", DescribeKey(row, key.columns()),
                   place(LocationOf(row)), place(other));
  }

  /// Fails if a key repeats within the fragments from `first` on.
  arrow::Status CheckRepeats(size_t first) const {
    FragmentList added;
    for (size_t i = first; i < fragments.size(); ++i) {
      ARROW_RETURN_NOT_OK(added.Append(fragments.Share(i)));
    }
    ARROW_ASSIGN_OR_RAISE(const auto repeats, FindRepeats(added, FirstColumns(key_types.size())));
    if (repeats.empty()) return arrow::Status::OK();
    const RowId base = fragments.rows(first).begin;
    return Conflict(fragments.Locate(base + repeats[0].row),
                    LocationOf(fragments.Locate(base + repeats[0].earlier)));
  }

  arrow::Status UpdateTable() {
    if (table) {
      ARROW_ASSIGN_OR_RAISE(table, table->Extend(fragments));
    } else if (fragments.num_rows() >= options.min_rows.value_or(256 * CoreCount())) {
      ARROW_ASSIGN_OR_RAISE(table, HashTable::Build(fragments, key, options.bloom_filter));
    }
    return arrow::Status::OK();
  }
};

HashIndex::HashIndex(std::shared_ptr<const State> state) : state_(std::move(state)) {}

arrow::Result<HashIndex> HashIndex::Build(const arrow::Schema& schema,
                                          const std::vector<arrow::RecordBatchVector>& partitions,
                                          const std::vector<std::string>& key_columns,
                                          const HashIndexOptions& options) {
  if (key_columns.empty()) return Invalid("a hash index needs a key column");
  auto state = std::make_shared<State>(
      State{.key = KeyColumns(FirstColumns(key_columns.size())), .options = options});
  arrow::FieldVector fields;
  for (const std::string& name : key_columns) {
    std::shared_ptr<arrow::Field> field = schema.GetFieldByName(name);
    if (!field) return Invalid("the schema needs exactly one column \"{}\"", name);
    const std::optional<KeyType> type = KeyTypeOf(*field->type());
    if (!type) {
      return Invalid("a key needs columns of single values, but \"{}\" is {}", name,
                     SqlTypeName(*field->type()));
    }
    state->key_types.push_back(*type);
    fields.push_back(std::move(field));
  }
  state->key_schema = arrow::schema(std::move(fields));
  state->partitions.resize(partitions.size());
  for (uint32_t p = 0; p < partitions.size(); ++p) {
    for (size_t b = 0; b < partitions[p].size(); ++b) {
      const arrow::Status added = state->Add(partitions[p][b], p);
      if (!added.ok()) return At(fmt::format("partition {}, batch {}", p, b), added);
    }
  }
  ARROW_RETURN_NOT_OK(state->UpdateTable());
  if (options.unique && (!state->table || state->table->has_repeated_keys())) {
    ARROW_RETURN_NOT_OK(state->CheckRepeats(0));
  }
  return HashIndex(std::move(state));
}

arrow::Result<HashIndex> HashIndex::Build(const arrow::Table& table,
                                          const std::vector<std::string>& key_columns,
                                          const HashIndexOptions& options) {
  ARROW_ASSIGN_OR_RAISE(auto batches, arrow::TableBatchReader(table).ToRecordBatches());
  return Build(*table.schema(), {std::move(batches)}, key_columns, options);
}

arrow::Result<HashIndex> HashIndex::Append(const std::shared_ptr<arrow::RecordBatch>& batch,
                                           uint32_t partition) const {
  if (partition > state_->partitions.size()) {
    return Invalid("there is no partition {}; the next new one is {}", partition,
                   state_->partitions.size());
  }
  auto next = std::make_shared<State>(*state_);
  if (partition == next->partitions.size()) next->partitions.emplace_back();
  ARROW_RETURN_NOT_OK(At("the batch", next->Add(batch, partition)));
  if (next->options.unique) {
    const size_t last = state_->fragments.size();
    KeyMatches held;
    state_->Find(next->fragments[last], &held);
    if (!held.keys.empty()) {
      return next->Conflict(next->fragments.Locate(state_->fragments.num_rows() + held.keys[0]),
                            held.rows[0]);
    }
    ARROW_RETURN_NOT_OK(next->CheckRepeats(last));
  }
  ARROW_RETURN_NOT_OK(next->UpdateTable());
  return HashIndex(std::move(next));
}

arrow::Result<HashIndex> HashIndex::Erase(std::span<const RowLocation> rows) const {
  std::vector<RowId> ids;
  for (const RowLocation& at : rows) {
    const State::Source* source = state_->SourceOf(at);
    if (source == nullptr) {
      return Invalid("partition {}, batch {} has no row {}", at.partition, at.batch, at.row);
    }
    ids.push_back(state_->fragments.rows(source->fragment).begin + at.row);
  }
  auto next = std::make_shared<State>(*state_);
  next->dead.Add(ids);
  return HashIndex(std::move(next));
}

std::optional<RowLocation> HashIndex::FindInteger(int64_t key) const {
  const KeyType& type = state_->key_types[0];
  if (state_->key_types.size() != 1) return std::nullopt;
  const bool counts = type.family == KeyType::kNumber ? type.scale == 0 : type.counts_time();
  if (!counts || type.form != KeyType::kWord) [[unlikely]] {
    return FindValue(key);
  }
  const uint64_t word = SignedWord(key);
  return state_->FindFirst(HashWord(word), [word](RowRef row) {
    return row.fragment->column(0).Word(row.offset) == word;
  });
}

std::optional<RowLocation> HashIndex::Find(std::string_view key) const {
  if (state_->key_types.size() != 1 || state_->key_types[0].form != KeyType::kBytes) {
    return std::nullopt;
  }
  return state_->FindFirst(
      HashKey(key), [key](RowRef row) { return row.fragment->column(0).Bytes(row.offset) == key; });
}

std::optional<RowLocation> HashIndex::FindValue(const Value& key) const {
  const auto rows = FindAll({key});
  return rows.ok() && !rows->empty() ? std::optional(rows->front()) : std::nullopt;
}

arrow::Result<std::vector<RowLocation>> HashIndex::FindAll(const std::vector<Value>& key) const {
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
}

arrow::Status HashIndex::FindBatch(const arrow::ArrayVector& keys, KeyMatches* matches) const {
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
  // A fragment reads the arrays' own types, and so needs no schema of them.
  state.Find(Fragment(arrow::RecordBatch::Make(state.key_schema, keys[0]->length(), columns)),
             matches);
  return arrow::Status::OK();
}

std::shared_ptr<arrow::RecordBatch> HashIndex::batch(const RowLocation& location) const {
  const State::Source* source = state_->SourceOf(location);
  return source != nullptr ? source->batch : nullptr;
}

int64_t HashIndex::num_rows() const { return state_->fragments.num_rows() - state_->dead.count(); }

int64_t HashIndex::memory_bytes() const { return state_->table ? state_->table->size_bytes() : 0; }

}  // namespace hayfork
