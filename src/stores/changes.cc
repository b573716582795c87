#include "stores/changes.h"

#include <algorithm>
#include <numeric>

#include <arrow/array.h>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/table/gather.h"

namespace hayfork {
namespace {

constexpr RowId kNoRow = -1;

arrow::Result<FragmentList> ListOf(const arrow::RecordBatchVector& batches) {
  FragmentList list;
  for (const auto& batch : batches) ARROW_RETURN_NOT_OK(list.Append(batch));
  return list;
}

/// Builds the table's new rows, a fragment's worth at a time.
arrow::Result<arrow::RecordBatchVector> Assemble(const TableDefinition& table,
                                                 std::span<const GatherSource> sources) {
  const int64_t rows = std::ssize(sources.front().rows);
  const int64_t step = table.fragment_rows;
  std::vector<arrow::RecordBatchVector> parts((rows + step - 1) / step);
  ARROW_RETURN_NOT_OK(ParallelFor(std::ssize(parts), ThreadsFor(rows), [&](int64_t i) {
    std::vector<GatherSource> part(sources.begin(), sources.end());
    for (GatherSource& source : part) {
      source.rows = source.rows.subspan(i * step, std::min(step, rows - i * step));
    }
    return GatherBatches(part, table.schema, &parts[i]);
  }));
  arrow::RecordBatchVector batches;
  for (const auto& part : parts) batches.insert(batches.end(), part.begin(), part.end());
  return batches;
}

std::vector<GatherSource> AllColumns(const TableDefinition& table, std::span<const RowRef> rows) {
  std::vector<GatherSource> sources(table.schema->num_fields());
  for (int i = 0; i < std::ssize(sources); ++i) sources[i] = {rows, i};
  return sources;
}

std::vector<RowId> RowNumbers(const arrow::RecordBatchVector& rows) {
  std::vector<RowId> numbers;
  for (const auto& batch : rows) {
    const auto& column = static_cast<const arrow::Int64Array&>(*batch->columns().back());
    numbers.insert(numbers.end(), column.raw_values(), column.raw_values() + column.length());
  }
  return numbers;
}

}  // namespace

arrow::Result<Change> PlanUpsert(TableWriter& writer, const TableIndex& index,
                                 const arrow::RecordBatchVector& rows,
                                 std::span<const int> kept_columns) {
  ARROW_ASSIGN_OR_RAISE(const FragmentList added, ListOf(rows));
  ARROW_ASSIGN_OR_RAISE(const auto repeats, writer.FindRepeats(index, added));
  ARROW_ASSIGN_OR_RAISE(const auto collisions, writer.FindCollisions(index, added));
  std::vector<bool> superseded(added.num_rows());
  for (const Repeat& repeat : repeats) superseded[repeat.earlier] = true;

  Change change;
  std::vector<RowId> replaced(added.num_rows(), kNoRow);
  for (const Collision& collision : collisions) {
    if (superseded[collision.added]) continue;
    replaced[collision.added] = collision.held;
    change.erase.push_back(collision.held);
  }
  std::ranges::sort(change.erase);
  if (repeats.empty() && (kept_columns.empty() || collisions.empty())) {
    change.append = rows;
  } else {
    ARROW_ASSIGN_OR_RAISE(const FetchedRows old, writer.Fetch(change.erase, kept_columns));
    std::vector<RowRef> given;
    std::vector<RowRef> inherited;
    for (RowId row = 0; row < added.num_rows(); ++row) {
      if (superseded[row]) continue;
      given.push_back(added.Locate(row));
      const auto place = std::ranges::lower_bound(change.erase, replaced[row]);
      inherited.push_back(replaced[row] == kNoRow ? given.back()
                                                  : old.rows[place - change.erase.begin()]);
    }
    const auto definition = writer.table()->definition();
    std::vector<GatherSource> sources = AllColumns(*definition, given);
    for (int column : kept_columns) sources[column].rows = inherited;
    ARROW_ASSIGN_OR_RAISE(change.append, Assemble(*definition, sources));
  }
  return change;
}

arrow::Result<Change> PlanInsertOrIgnore(TableWriter& writer, std::span<const TableIndex> indexes,
                                         const arrow::RecordBatchVector& rows) {
  ARROW_ASSIGN_OR_RAISE(const FragmentList added, ListOf(rows));
  std::vector<bool> refused(added.num_rows());
  // For each index and row: the first new row with the same key, and whether that key is taken.
  std::vector<std::vector<RowId>> first(indexes.size(), std::vector<RowId>(added.num_rows()));
  std::vector<std::vector<bool>> taken(indexes.size(), std::vector<bool>(added.num_rows()));
  for (size_t i = 0; i < indexes.size(); ++i) {
    ARROW_ASSIGN_OR_RAISE(const auto collisions, writer.FindCollisions(indexes[i], added));
    for (const Collision& collision : collisions) refused[collision.added] = true;
    ARROW_ASSIGN_OR_RAISE(const auto repeats, writer.FindRepeats(indexes[i], added));
    std::iota(first[i].begin(), first[i].end(), 0);
    for (const Repeat& repeat : repeats) first[i][repeat.row] = first[i][repeat.earlier];
  }
  std::vector<RowRef> kept;
  for (RowId row = 0; row < added.num_rows(); ++row) {
    bool free = !refused[row];
    for (size_t i = 0; i < indexes.size(); ++i) free = free && !taken[i][first[i][row]];
    if (!free) continue;
    for (size_t i = 0; i < indexes.size(); ++i) taken[i][first[i][row]] = true;
    kept.push_back(added.Locate(row));
  }
  Change change{.append = rows};
  if (std::ssize(kept) < added.num_rows()) {
    const auto definition = writer.table()->definition();
    ARROW_ASSIGN_OR_RAISE(change.append, Assemble(*definition, AllColumns(*definition, kept)));
  }
  return change;
}

arrow::Result<Change> PlanByRule(const WritableTable& table, const ConflictRule& rule,
                                 const arrow::RecordBatchVector& rows) {
  std::vector<TableIndex> watched;
  for (const std::vector<std::string>& key : rule.keys) {
    ARROW_ASSIGN_OR_RAISE(const std::vector<int> columns, table.definition()->Columns(key));
    const auto index = std::ranges::find_if(table.indexes(), [&](const TableIndex& each) {
      return each.definition->unique && !each.definition->is_nested() &&
             std::ranges::is_permutation(ColumnsOf(*each.definition), columns);
    });
    if (index == table.indexes().end())
      return Invalid("no primary key or unique index is on ({})", fmt::join(key, ", "));
    watched.push_back(*index);
  }
  const WriteContext context;
  const std::unique_ptr<TableWriter> writer = table.BeginWrite(context);
  return rule.keep_last ? PlanUpsert(*writer, watched.front(), rows, {})
                        : PlanInsertOrIgnore(*writer, watched, rows);
}

arrow::Result<Change> PlanUpdate(TableWriter& writer, const arrow::RecordBatchVector& rows,
                                 std::span<const int> columns) {
  ARROW_ASSIGN_OR_RAISE(const FragmentList values, ListOf(rows));
  const std::vector<RowId> numbers = RowNumbers(rows);
  std::vector<RowId> order(numbers.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](RowId i) { return numbers[i]; });

  Change change;
  std::vector<RowRef> given;
  for (RowId i : order) {
    if (!change.erase.empty() && change.erase.back() == numbers[i]) continue;
    change.erase.push_back(numbers[i]);
    given.push_back(values.Locate(i));
  }
  const auto definition = writer.table()->definition();
  std::vector<int> all(definition->schema->num_fields());
  std::iota(all.begin(), all.end(), 0);
  ARROW_ASSIGN_OR_RAISE(const FetchedRows old, writer.Fetch(change.erase, all));
  std::vector<GatherSource> sources = AllColumns(*definition, old.rows);
  for (int i = 0; i < std::ssize(columns); ++i) sources[columns[i]] = {given, i};
  ARROW_ASSIGN_OR_RAISE(change.append, Assemble(*definition, sources));
  return change;
}

Change PlanDelete(const arrow::RecordBatchVector& rows) {
  Change change{.erase = RowNumbers(rows)};
  std::ranges::sort(change.erase);
  change.erase.erase(std::unique(change.erase.begin(), change.erase.end()), change.erase.end());
  return change;
}

}  // namespace hayfork
