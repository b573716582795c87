#include "core/scan/key_fetch.h"

#include <algorithm>
#include <utility>

#include "core/index/hash/field_fragments.h"
#include "core/index/hash/key_columns.h"
#include "core/index/key_probe.h"
#include "core/scan/file_list.h"
#include "core/scan/matching_rows.h"

namespace hayfork {
namespace {

bool HasNullIn(RowRef row, std::span<const int> columns) {
  return std::ranges::any_of(
      columns, [&](int column) { return row.fragment->column(column).IsNull(row.offset); });
}

void SortByKey(std::vector<KeyMatch>* matches) {
  std::ranges::sort(*matches, {},
                    [](const KeyMatch& match) { return std::pair(match.key, match.row); });
}

/// Tells which of a batch of keys a row holds.
class KeyComparer {
 public:
  KeyComparer(const IndexDefinition& index, std::span<const std::string_view> parts)
      : index_(index),
        key_(KeyPlaces(index)),
        parts_(parts),
        by_hash_(parts.size() / index.fields.size()) {
    for (int64_t i = 0; i < std::ssize(by_hash_); ++i) by_hash_[i] = {KeyColumns::Hash(At(i)), i};
    std::ranges::sort(by_hash_);
  }

  /// Appends a match with the row number `number` for each key that `row` holds.
  arrow::Status Match(RowRef row, RowId number, std::vector<KeyMatch>* matches) {
    if (index_.is_nested()) {
      ARROW_RETURN_NOT_OK(ExtractKeysOf(*row.fragment));
      row = {&keys_[0], row.offset};
    }
    if (HasNullIn(row, key_.columns())) return arrow::Status::OK();
    const uint64_t hash = key_.Hash(row);
    for (auto each = std::ranges::lower_bound(by_hash_, std::pair(hash, int64_t{0}));
         each != by_hash_.end() && each->first == hash; ++each) {
      if (key_.Equal(row, At(each->second))) matches->push_back({each->second, number});
    }
    return arrow::Status::OK();
  }

 private:
  arrow::Status ExtractKeysOf(const Fragment& fragment) {
    if (fragment.batch() == extracted_) return arrow::Status::OK();
    extracted_ = fragment.batch();
    FragmentList rows;
    ARROW_RETURN_NOT_OK(rows.Append(extracted_));
    return KeyFragments(index_, rows).Value(&keys_);
  }

  std::span<const std::string_view> At(int64_t key) const {
    return parts_.subspan(key * key_.columns().size(), key_.columns().size());
  }

  const IndexDefinition& index_;
  /// For an index on nested fields, these are the batch that was met last, and its keys.
  std::shared_ptr<arrow::RecordBatch> extracted_;
  FragmentList keys_;
  KeyColumns key_;
  std::span<const std::string_view> parts_;
  /// The hash and the position of each key.
  std::vector<std::pair<uint64_t, int64_t>> by_hash_;
};

void DropDeleted(const DeadRows* dead, std::vector<KeyMatch>* matches) {
  if (dead == nullptr) return;
  std::erase_if(*matches, [dead](const KeyMatch& match) { return dead->Contains(match.row); });
}

/// Returns the live rows of each key, ordered by key and then by row. It reads only key columns.
arrow::Result<std::vector<KeyMatch>> MatchKeys(const Table& table, const TableIndex& index,
                                               std::span<const std::string_view> parts,
                                               const ReadContext* context) {
  KeyHits hits;
  ARROW_ASSIGN_OR_RAISE(const bool complete,
                        index.index->FindKeys(parts, {.context = context}, &hits));
  if (!complete) hits = {.unchecked = RowSet({0, table.numbered()->row_limit()})};
  DropDeleted(table.numbered()->dead_rows(), &hits.matches);
  if (hits.unchecked.empty()) return std::move(hits.matches);

  KeyComparer comparer(*index.definition, parts);
  const auto compare = [&](std::span<const RowId> numbers, const FetchedRows& fetched) {
    for (size_t i = 0; i < numbers.size(); ++i) {
      ARROW_RETURN_NOT_OK(comparer.Match(fetched.rows[i], numbers[i], &hits.matches));
    }
    return arrow::Status::OK();
  };
  ARROW_RETURN_NOT_OK(
      FetchInBatches(table, hits.unchecked, ColumnsOf(*index.definition), context, compare));
  SortByKey(&hits.matches);
  return std::move(hits.matches);
}

/// Returns a predicate that is true at least on the rows that hold one of the keys.
Predicate HasPartsOf(const IndexDefinition& index, std::span<const std::string_view> parts) {
  std::vector<Predicate> lists;
  lists.reserve(index.fields.size());
  for (const FieldRef& field : index.fields) {
    std::vector<Key> keys;
    for (size_t i = lists.size(); i < parts.size(); i += index.fields.size()) {
      keys.emplace_back(parts[i]);
    }
    lists.push_back(Predicate::In(field, std::move(keys)));
  }
  return Predicate::And(std::move(lists));
}

/// Implements FetchByKeys for a table in storage. The candidates include every row that the index
/// does not cover yet, so they are scanned under a filter, which holds only the matches in memory.
arrow::Result<RowsByKey> ScanByKeys(const Table& table, const TableIndex& index,
                                    std::span<const std::string_view> parts,
                                    std::vector<int> columns,
                                    std::shared_ptr<const ReadContext> context) {
  const IndexDefinition& definition = *index.definition;
  for (const FieldRef& field : definition.fields) columns.push_back(field.column);
  std::ranges::sort(columns);
  columns.erase(std::ranges::unique(columns).begin(), columns.end());

  const ProbeLimits limits = ScanSettings().LimitsFor(table, std::ssize(parts), context.get());
  ARROW_ASSIGN_OR_RAISE(std::optional<RowSet> rows, RowsWithKeys(*index.index, parts, limits));
  ScanPlan plan =
      ScanPlan::ForRows(table.shared_from_this(),
                        std::move(rows).value_or(RowSet({0, table.numbered()->row_limit()})),
                        HasPartsOf(definition, parts));
  ARROW_ASSIGN_OR_RAISE(const auto scan, Scan(std::move(plan), columns, std::move(context)));
  ARROW_ASSIGN_OR_RAISE(const arrow::RecordBatchVector batches, ReadMatching(*scan));
  RowsByKey found;
  for (const auto& batch : batches) {
    AddFetched(*batch, columns, table.definition()->schema->num_fields(), &found.fetched);
  }

  const std::vector<RowRef> scanned = std::exchange(found.fetched.rows, {});
  KeyComparer comparer(definition, parts);
  std::vector<KeyMatch> matches;
  for (RowId i = 0; i < std::ssize(scanned); ++i) {
    ARROW_RETURN_NOT_OK(comparer.Match(scanned[i], i, &matches));
  }
  SortByKey(&matches);
  for (const KeyMatch& match : matches) {
    found.keys.push_back(match.key);
    found.fetched.rows.push_back(scanned[match.row]);
  }
  return found;
}

}  // namespace

arrow::Result<RowsByKey> FetchByKeys(const Table& table, const TableIndex& index,
                                     std::span<const std::string_view> parts,
                                     std::span<const int> columns,
                                     std::shared_ptr<const ReadContext> context) {
  RowsByKey found;
  if (parts.empty()) return found;
  if (const KeyOrder* order = table.key_order()) {
    ARROW_ASSIGN_OR_RAISE(found.fetched,
                          order->FetchKeys({parts, columns, context.get(), &found.keys}));
    return found;
  }
  if (!table.lies_in_memory()) {
    return ScanByKeys(table, index, parts, {columns.begin(), columns.end()}, std::move(context));
  }
  ARROW_ASSIGN_OR_RAISE(const auto matches, MatchKeys(table, index, parts, nullptr));
  std::vector<RowId> rows;
  rows.reserve(matches.size());
  found.keys.reserve(matches.size());
  for (const KeyMatch& match : matches) {
    found.keys.push_back(match.key);
    rows.push_back(match.row);
  }
  ARROW_ASSIGN_OR_RAISE(found.fetched, table.numbered()->Fetch(rows, columns, nullptr));
  return found;
}

arrow::Result<std::vector<Collision>> FindCollisionsByKey(const Table& table,
                                                          const TableIndex& index,
                                                          const FragmentList& added,
                                                          const ReadContext* context) {
  std::vector<Collision> collisions;
  if (table.live_rows() == 0) return collisions;
  // Few keys at a time stay in the processor's cache, but a pack is best read once for all keys.
  const int64_t step = table.lies_in_memory() ? 4096 : added.num_rows();
  ARROW_ASSIGN_OR_RAISE(const FragmentList keys, KeyFragments(*index.definition, added));
  const std::vector<int> columns = KeyPlaces(*index.definition);
  std::vector<KeyBuffer> buffers(std::min(step, added.num_rows()) * columns.size());
  std::vector<std::string_view> parts;
  std::vector<RowId> keyed;
  for (RowId begin = 0; begin < added.num_rows(); begin += step) {
    parts.clear();
    keyed.clear();
    for (RowId row = begin; row < std::min(begin + step, added.num_rows()); ++row) {
      const RowRef at = keys.Locate(row);
      if (HasNullIn(at, columns)) continue;
      for (const int column : columns) {
        parts.push_back(at.fragment->column(column).KeyAt(at.offset, buffers[parts.size()]));
      }
      keyed.push_back(row);
    }
    ARROW_ASSIGN_OR_RAISE(const auto matches, MatchKeys(table, index, parts, context));
    for (const KeyMatch& match : matches) collisions.push_back({keyed[match.key], match.row});
  }
  return collisions;
}

arrow::Result<bool> FindKeyCandidates(const Table& table, const TableIndex& index,
                                      std::span<const std::string_view> parts, ProbeLimits limits,
                                      KeyCandidates* candidates) {
  auto& [matches, unchecked] = candidates->scratch;
  matches.clear();
  unchecked = {};
  const DeadRows* dead = table.numbered()->dead_rows();
  const int64_t max_rows = std::exchange(limits.max_rows, WithRoomForDead(limits.max_rows, dead));
  ARROW_ASSIGN_OR_RAISE(const bool complete,
                        index.index->FindKeys(parts, limits, &candidates->scratch));
  const bool exact = unchecked.empty();
  if (!complete || (!exact && unchecked.CountRows() > limits.max_rows)) return false;
  DropDeleted(dead, &matches);
  for (const RowRange range : unchecked.ranges()) {
    for (RowId row = range.begin; row < range.end; ++row) {
      if (table.numbered()->IsLive(row)) matches.push_back({.row = row});
    }
  }
  if (std::ssize(matches) > max_rows) return false;

  std::vector<RowId>& rows = candidates->rows;
  rows.clear();
  for (const KeyMatch& match : matches) rows.push_back(match.row);
  // Only the matches of a single key are sure to be ascending and distinct already.
  if (!exact || parts.size() > index.definition->fields.size()) {
    std::ranges::sort(rows);
    rows.erase(std::ranges::unique(rows).begin(), rows.end());
  }
  candidates->exact = exact;
  return true;
}

arrow::Status FetchInBatches(
    const Table& table, const RowSet& rows, std::vector<int> columns, const ReadContext* context,
    const std::function<arrow::Status(std::span<const RowId>, const FetchedRows&)>& visit) {
  constexpr int64_t kRowsAtOnce = 1 << 18;
  std::ranges::sort(columns);
  columns.erase(std::ranges::unique(columns).begin(), columns.end());
  for (RowTaker taker(rows); taker.left() > 0;) {
    const RowSet batch = taker.Take(std::min(kRowsAtOnce, taker.left()));
    std::vector<RowId> numbers;
    for (const RowRange range : batch.ranges()) {
      for (RowId row = range.begin; row < range.end; ++row) {
        if (table.numbered()->IsLive(row)) numbers.push_back(row);
      }
    }
    if (numbers.empty()) continue;
    ARROW_ASSIGN_OR_RAISE(const FetchedRows fetched,
                          table.numbered()->Fetch(numbers, columns, context));
    ARROW_RETURN_NOT_OK(visit(numbers, fetched));
  }
  return arrow::Status::OK();
}

}  // namespace hayfork
