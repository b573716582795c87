// Building a HashIndex, and making its next version.

#include <numeric>

#include <arrow/table.h>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/index/repeats.h"
#include "core/predicate/sql_type.h"
#include "engine/hash_index/state.h"
#include "stores/constraints.h"

namespace hayfork {
namespace {

std::vector<int> FirstColumns(size_t count) {
  std::vector<int> columns(count);
  std::iota(columns.begin(), columns.end(), 0);
  return columns;
}

}  // namespace

bool HashIndex::State::Fits(size_t i, const arrow::DataType& type) const {
  const std::optional<KeyType> other = KeyTypeOf(type);
  return other && other->SameKeys(key_types[i]);
}

arrow::Status HashIndex::State::Add(const std::shared_ptr<arrow::RecordBatch>& batch,
                                    uint32_t partition) {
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

arrow::Status HashIndex::State::Conflict(RowRef row, const RowLocation& other) const {
  const auto place = [](const RowLocation& at) {
    return fmt::format("partition {}, batch {}, row {}", at.partition, at.batch, at.row);
  };
  return Invalid("the key {} at {} is already at {}", DescribeKey(row, key.columns()),
                 place(LocationOf(row)), place(other));
}

arrow::Status HashIndex::State::CheckRepeats(size_t first) const {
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

arrow::Status HashIndex::State::UpdateTable() {
  if (table) {
    ARROW_ASSIGN_OR_RAISE(table, table->Extend(fragments));
  } else if (fragments.num_rows() >= options.min_rows.value_or(256 * CoreCount())) {
    ARROW_ASSIGN_OR_RAISE(table, HashTable::Build(fragments, key, options.bloom_filter));
  }
  const KeyType& type = key_types[0];
  const bool counts = type.family == KeyType::kNumber ? type.scale == 0 : type.counts_time();
  if (table && counts && key_types.size() == 1 && !options.bloom_filter && dead.count() == 0) {
    integers.Update(fragments, [this](RowRef row) { return LocationOf(row); });
  }
  return arrow::Status::OK();
}

HashIndex::HashIndex(std::shared_ptr<const State> state) : state_(std::move(state)) {}

arrow::Result<HashIndex> HashIndex::Build(const arrow::Schema& schema,
                                          const std::vector<arrow::RecordBatchVector>& partitions,
                                          const std::vector<std::string>& key_columns,
                                          const HashIndexOptions& options) try {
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
} catch (const std::bad_alloc&) {
  return OutOfMemory();
}

arrow::Result<HashIndex> HashIndex::Build(const arrow::Table& table,
                                          const std::vector<std::string>& key_columns,
                                          const HashIndexOptions& options) try {
  ARROW_ASSIGN_OR_RAISE(auto batches, arrow::TableBatchReader(table).ToRecordBatches());
  return Build(*table.schema(), {std::move(batches)}, key_columns, options);
} catch (const std::bad_alloc&) {
  return OutOfMemory();
}

arrow::Result<HashIndex> HashIndex::Append(const std::shared_ptr<arrow::RecordBatch>& batch,
                                           uint32_t partition) const try {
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
} catch (const std::bad_alloc&) {
  return OutOfMemory();
}

arrow::Result<HashIndex> HashIndex::Erase(std::span<const RowLocation> rows) const try {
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
  next->integers = {};
  return HashIndex(std::move(next));
} catch (const std::bad_alloc&) {
  return OutOfMemory();
}

std::shared_ptr<arrow::RecordBatch> HashIndex::batch(const RowLocation& location) const {
  const State::Source* source = state_->SourceOf(location);
  return source != nullptr ? source->batch : nullptr;
}

int64_t HashIndex::num_rows() const { return state_->fragments.num_rows() - state_->dead.count(); }

int64_t HashIndex::memory_bytes() const { return state_->table ? state_->table->size_bytes() : 0; }

}  // namespace hayfork
