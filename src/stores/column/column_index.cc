#include "stores/column/column_index.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "core/index/hash/key_columns.h"
#include "core/index/pack/packed_index.h"
#include "stores/column/column_reads.h"
#include "stores/describe_row.h"

namespace hayfork {
namespace {

/// How many rows' keys are held at once.
constexpr int64_t kKeysAtOnce = 1 << 18;

class ColumnIndex final : public Index {
 public:
  ColumnIndex(std::shared_ptr<const Index> stored, std::shared_ptr<const Index> logged,
              RowRange logged_rows)
      : stored_(std::move(stored)), logged_(std::move(logged)), logged_rows_(logged_rows) {}

  arrow::Result<ProbeResult> Probe(Conjunction conditions,
                                   const ProbeLimits& limits) const override {
    if (logged_rows_.begin == 0) return logged_->Probe(conditions, limits);
    ARROW_ASSIGN_OR_RAISE(ProbeResult probed, stored_->Probe(conditions, limits));
    if (!probed.rows || logged_rows_.size() == 0) return probed;
    ARROW_ASSIGN_OR_RAISE(const ProbeResult logged, logged_->Probe(conditions, limits));
    probed.rows->AddShifted(logged.rows.value_or(RowSet({0, logged_rows_.size()})),
                            logged_rows_.begin);
    return probed;
  }

  arrow::Status VisitBounds(const RowSet& wanted, const ReadContext* context,
                            const BoundsVisitor& visit) const override {
    const RowId first = logged_rows_.begin;
    ARROW_RETURN_NOT_OK(stored_->VisitBounds(wanted.Intersect(RowSet({0, first})), context, visit));
    return logged_->VisitBounds(RowSet({0, logged_rows_.size()}), context,
                                [&](RowRange rows, const Bounds& bounds) {
                                  visit({first + rows.begin, first + rows.end}, bounds);
                                });
  }

  IndexParameters parameters() const override {
    return (logged_rows_.begin == 0 ? logged_ : stored_)->parameters();
  }
  int64_t size_bytes() const override {
    return stored_->size_bytes() + (logged_rows_.size() > 0 ? logged_->size_bytes() : 0);
  }

 private:
  const std::shared_ptr<const Index> stored_;
  const std::shared_ptr<const Index> logged_;
  const RowRange logged_rows_;
};

/// The keys of some rows, as FindRows takes them. Those with a NULL are left out.
struct KeysOfRows {
  KeysOfRows(std::span<const RowRef> rows, std::span<const int> columns)
      : buffers(rows.size() * columns.size()) {
    for (const RowRef& row : rows) {
      const auto is_null = [&](int column) {
        return row.fragment->column(column).IsNull(row.offset);
      };
      if (std::ranges::any_of(columns, is_null)) continue;
      for (const int column : columns) {
        parts.push_back(row.fragment->column(column).KeyAt(row.offset, buffers[parts.size()]));
      }
      places.push_back(&row - rows.data());
    }
  }

  std::vector<KeyBuffer> buffers;
  std::vector<std::string_view> parts;
  /// For each key, its row's place.
  std::vector<RowId> places;
};

/// Gives `visit` the live ones of `rows`, some at a time, with their numbers and `columns`.
template <typename Visit>
arrow::Status ForEachFetched(const ColumnState& state, const RowSet& rows, std::vector<int> columns,
                             const ReadContext& context, Visit visit) {
  std::ranges::sort(columns);
  for (RowTaker taker(rows); taker.left() > 0;) {
    const RowSet some = taker.Take(std::min(kKeysAtOnce, taker.left()));
    std::vector<RowId> numbers;
    for (const RowRange range : some.ranges()) {
      for (RowId row = range.begin; row < range.end; ++row) {
        if (!state.dead.Contains(row)) numbers.push_back(row);
      }
    }
    ARROW_ASSIGN_OR_RAISE(const FetchedRows fetched,
                          ColumnReads(state).Fetch(numbers, columns, &context));
    ARROW_RETURN_NOT_OK(visit(numbers, fetched.rows));
  }
  return arrow::Status::OK();
}

/// A pack knows only hashes, so the rows that it names are read and compared.
arrow::Status FindStoredConflicts(const ColumnState& state, size_t index,
                                  std::span<const RowRef> rows, const KeysOfRows& keys,
                                  const ReadContext& context, std::vector<Collision>* found) {
  ARROW_ASSIGN_OR_RAISE(
      const RowSet candidates,
      packs::ProbePackedKeys(*state.layout->indexes[index].index, keys.parts, context));
  if (candidates.empty()) return arrow::Status::OK();
  const std::vector<int> columns = ColumnsOf(*state.definition().indexes[index]);
  const KeyColumns key(columns);
  std::vector<std::pair<uint64_t, RowId>> by_hash;
  by_hash.reserve(keys.places.size());
  for (const RowId place : keys.places) by_hash.emplace_back(key.Hash(rows[place]), place);
  std::ranges::sort(by_hash);

  const auto compare = [&](std::span<const RowId> numbers, std::span<const RowRef> held) {
    const KeysOfRows held_keys(held, columns);
    for (const RowId i : held_keys.places) {
      const uint64_t hash = key.Hash(held[i]);
      for (auto each = std::ranges::lower_bound(by_hash, std::pair(hash, RowId{0}));
           each != by_hash.end() && each->first == hash; ++each) {
        if (key.Equal(rows[each->second], held[i])) found->push_back({each->second, numbers[i]});
      }
    }
    return arrow::Status::OK();
  };
  return ForEachFetched(state, candidates, columns, context, compare);
}

}  // namespace

std::shared_ptr<const Index> MakeColumnIndex(const ColumnState& state, size_t index) {
  return std::make_shared<const ColumnIndex>(state.layout->indexes[index].index,
                                             state.logged_indexes[index], state.logged_rows());
}

arrow::Result<std::vector<Collision>> FindConflicts(const ColumnState& state, size_t index,
                                                    std::span<const RowRef> rows,
                                                    const ReadContext& context) {
  std::vector<Collision> found;
  if (state.row_limit() == state.dead.count()) return found;
  const KeysOfRows keys(rows, ColumnsOf(*state.definition().indexes[index]));
  if (state.layout->rows > 0) {
    ARROW_RETURN_NOT_OK(FindStoredConflicts(state, index, rows, keys, context, &found));
  }
  if (state.logged_rows().size() > 0) {
    std::vector<KeyMatch> matches;
    ARROW_RETURN_NOT_OK(state.logged_indexes[index]->key_finder()->FindRows(
        keys.parts, std::numeric_limits<int64_t>::max(), &matches));
    for (const KeyMatch& match : matches) {
      const RowId row = state.layout->rows + match.row;
      if (!state.dead.Contains(row)) found.push_back({keys.places[match.key], row});
    }
  }
  std::ranges::stable_sort(found, {}, &Collision::added);
  return found;
}

arrow::Status CheckUnique(const ColumnState& state, size_t index, const WriteContext& context) {
  const IndexDefinition& definition = *state.definition().indexes[index];
  const std::vector<int> columns = ColumnsOf(definition);
  const auto repeated = [&](RowRef row) {
    return Violation("duplicate key in unique index \"{}\": {} is in more than one row",
                     definition.name, DescribeKey(row, columns));
  };
  const auto check = [&](std::span<const RowId> numbers, std::span<const RowRef> rows) {
    // First among themselves, or a key that most rows have would collide quadratically often.
    const KeysOfRows keys(rows, columns);
    const auto parts_of = [&](size_t i) {
      return std::span(keys.parts).subspan(i * columns.size(), columns.size());
    };
    std::vector<size_t> order(keys.places.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, std::ranges::lexicographical_compare, parts_of);
    const auto twin = std::ranges::adjacent_find(order, std::ranges::equal, parts_of);
    if (twin != order.end()) return repeated(rows[keys.places[*twin]]);

    ARROW_ASSIGN_OR_RAISE(const auto holders, FindConflicts(state, index, rows, *context.io));
    for (const auto& [place, held] : holders) {
      if (held != numbers[place]) return repeated(rows[place]);
    }
    if (!numbers.empty())
      context.Report("checking the keys of", numbers.back(), state.layout->rows);
    return arrow::Status::OK();
  };
  return ForEachFetched(state, RowSet({0, state.layout->rows}), columns, *context.io, check);
}

}  // namespace hayfork
