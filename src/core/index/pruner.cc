#include "core/index/pruner.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "core/index/kind.h"
#include "core/predicate/implied_conditions.h"
#include "core/predicate/range_terms.h"

namespace hayfork {
namespace {

constexpr std::string_view kFewRowsLeft = "another index had left only a few rows";
constexpr int64_t kRowsWorthCollecting = 2048;

bool Covers(const TableIndex& index, const Condition& condition) {
  const std::vector<FieldRef>& fields = index.definition->fields;
  return std::ranges::find(fields, condition.field) != fields.end();
}

bool Mentions(const Predicate& predicate, const TableIndex& index) {
  if (predicate.kind == Predicate::kCondition) return Covers(index, predicate.condition);
  return std::ranges::any_of(predicate.children,
                             [&](const Predicate& child) { return Mentions(child, index); });
}

/// Whether a long list of keys will probably select so many rows that finding them would not pay.
bool ListsTooMany(const TableIndex& index, Conjunction conditions, const ProbeLimits& limits) {
  constexpr int64_t kLongList = 4096;
  // Finding a row by key costs about as much as testing this many against the list.
  constexpr int64_t kRowsPerFoundRow = 32;
  const std::vector<FieldRef>& fields = index.definition->fields;
  if (fields.size() > 1 || limits.max_rows == std::numeric_limits<int64_t>::max()) return false;
  int64_t keys = std::numeric_limits<int64_t>::max();
  for (const Condition* condition : conditions) {
    if (condition->test != Condition::kIn || condition->field != fields[0]) continue;
    keys = std::min<int64_t>(keys, std::ssize(condition->keys));
  }
  if (keys < kLongList || keys == std::numeric_limits<int64_t>::max()) return false;
  const std::optional<int64_t> distinct = index.index->distinct_keys();
  return distinct && keys > *distinct / kRowsPerFoundRow;
}

std::vector<FieldRef> IndexedFields(std::span<const TableIndex> indexes) {
  std::vector<FieldRef> fields;
  for (const TableIndex& index : indexes) {
    for (const FieldRef& field : index.definition->fields) {
      if (std::ranges::count(fields, field) == 0) fields.push_back(field);
    }
  }
  return fields;
}

class Pruner {
 public:
  Pruner(std::span<const TableIndex> indexes, const ProbeLimits& limits, const PruneHints& hints)
      : indexes_(indexes),
        limits_(limits),
        hints_(hints),
        uses_(indexes.size()),
        order_(indexes.size()) {
    // An index that answers in rows goes first: it often leaves nothing for the others to do.
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::stable_sort(order_, std::greater(), [&](size_t i) {
      return std::pair(indexes[i].definition->kind->answers_in_rows(),
                       indexes[i].definition->unique);
    });
  }

  /// Returns the rows on which a relaxed predicate may be true, or nothing if any row may be.
  arrow::Result<std::optional<RowSet>> Select(const Predicate& predicate) {
    if (predicate.kind == Predicate::kOr) return SelectAny(predicate.children);
    if (predicate.kind == Predicate::kAnd) return SelectAll(predicate.children);
    return SelectAll({&predicate, 1});
  }

  IndexUse Use(size_t i) const {
    IndexUse use = uses_[i];
    use.name = indexes_[i].definition->name;
    if (use.reason.empty()) use.reason = "an OR or a NOT lets any value of its column through";
    return use;
  }

 private:
  arrow::Result<std::optional<RowSet>> SelectAll(std::span<const Predicate> terms) {
    const size_t inherited = holding_.size();
    for (const Predicate& term : terms) {
      if (term.kind == Predicate::kCondition) holding_.push_back(&term.condition);
    }
    std::optional<RowSet> rows;
    const int64_t inherited_left = rows_left_;
    const auto narrow = [&](std::optional<RowSet> found) {
      if (!found) return;
      rows = rows ? rows->Intersect(*found) : std::move(*found);
      rows_left_ = std::min(rows_left_, rows->CountRows());
    };
    bool few = false;
    for (size_t i : order_) {
      const auto covered = [&](const Condition* own) { return Covers(indexes_[i], *own); };
      if (std::none_of(holding_.begin() + inherited, holding_.end(), covered)) continue;
      if (rows && rows->empty()) {
        uses_[i].reason = "another index had ruled out every row";
        continue;
      }
      if (few) {
        uses_[i].reason = kFewRowsLeft;
        continue;
      }
      ARROW_ASSIGN_OR_RAISE(std::optional<RowSet> found, Probe(i));
      narrow(std::move(found));
      few = rows && indexes_[i].definition->kind->answers_in_rows() &&
            rows->CountRows() <= hints_.few_rows;
    }
    for (const Predicate& term : terms) {
      if (term.kind != Predicate::kOr || (rows && rows->empty())) continue;
      if (few) {
        for (size_t i : order_) {
          if (Mentions(term, indexes_[i])) uses_[i].reason = kFewRowsLeft;
        }
        continue;
      }
      ARROW_ASSIGN_OR_RAISE(std::optional<RowSet> found, SelectAny(term.children));
      narrow(std::move(found));
    }
    holding_.resize(inherited);
    rows_left_ = inherited_left;
    return rows;
  }

  arrow::Result<std::optional<RowSet>> SelectAny(std::span<const Predicate> alternatives) {
    const std::vector<IndexUse> before = uses_;
    std::vector<RowRange> ranges;
    for (const Predicate& alternative : alternatives) {
      ARROW_ASSIGN_OR_RAISE(const std::optional<RowSet> found, Select(alternative));
      if (!found) {
        Forget(alternatives, before);
        return std::nullopt;
      }
      ranges.insert(ranges.end(), found->ranges().begin(), found->ranges().end());
    }
    return RowSet::Union(std::move(ranges));
  }

  /// Takes back the credit for probes under an OR that turned out to keep every row.
  void Forget(std::span<const Predicate> alternatives, const std::vector<IndexUse>& before) {
    for (size_t i = 0; i < uses_.size(); ++i) {
      const auto mentions = [&](const Predicate& side) { return Mentions(side, indexes_[i]); };
      if (uses_[i].reason.empty() && std::ranges::any_of(alternatives, mentions)) {
        uses_[i].reason = "no index serves the other side of an OR";
      }
      uses_[i].rows_kept = before[i].rows_kept;
    }
  }

  arrow::Result<std::optional<RowSet>> Probe(size_t i) {
    if (ListsTooMany(indexes_[i], holding_, limits_)) {
      uses_[i].reason = "it selects so many rows that a scan is quicker";
      return std::nullopt;
    }
    const DeadRows* dead = indexes_[i].definition->kind->answers_in_rows() ? hints_.dead : nullptr;
    ProbeLimits limits = limits_;
    // A range is counted cheaply, and is not worth collecting unless it is shorter than what is
    // left.
    if (indexes_[i].definition->kind->orders_rows && limits.max_rows != INT64_MAX) {
      limits.max_rows = std::min(limits.max_rows, std::max(kRowsWorthCollecting, rows_left_));
    }
    limits.max_rows = WithRoomForDead(limits.max_rows, dead);
    ARROW_ASSIGN_OR_RAISE(ProbeResult probed, indexes_[i].index->Probe(holding_, limits));
    if (probed.rows && dead != nullptr) {
      RowSet live;
      for (RowRange range : probed.rows->ranges()) dead->AddLive(range, &live);
      probed = live.CountRows() <= limits_.max_rows
                   ? ProbeResult{std::move(live)}
                   : ProbeResult::Declined("it selects so many rows that a scan is quicker");
    }
    if (probed.rows) {
      uses_[i].rows_kept = uses_[i].rows_kept.value_or(0) + probed.rows->CountRows();
    } else {
      uses_[i].reason = probed.reason;
    }
    return std::move(probed.rows);
  }

  std::span<const TableIndex> indexes_;
  const ProbeLimits& limits_;
  const PruneHints& hints_;
  std::vector<IndexUse> uses_;
  std::vector<size_t> order_;
  /// The conditions of the ANDs above the node in hand, so that a key of several columns is
  /// found in `a = 1 AND (b = 2 OR (b = 3 AND c))`.
  std::vector<const Condition*> holding_;
  /// How many rows the indexes have left so far, in those ANDs.
  int64_t rows_left_ = INT64_MAX;
};

}  // namespace

arrow::Result<Pruning> PruneRows(const Predicate& predicate, std::span<const TableIndex> indexes,
                                 int64_t row_count, const ProbeLimits& limits,
                                 const PruneHints& hints) {
  Pruner pruner(indexes, limits, hints);
  const Predicate relaxed =
      AddImpliedConditions(IntersectRangeTerms(Relax(predicate)), IndexedFields(indexes));
  ARROW_ASSIGN_OR_RAISE(std::optional<RowSet> rows, pruner.Select(relaxed));
  Pruning pruning{rows ? std::move(*rows) : RowSet({0, row_count})};
  for (size_t i = 0; i < indexes.size(); ++i) {
    if (Mentions(predicate, indexes[i]) || Mentions(relaxed, indexes[i])) {
      pruning.uses.push_back(pruner.Use(i));
      if (relaxed.is_false()) pruning.uses.back().reason = "no row can pass the filter";
    }
  }
  return pruning;
}

}  // namespace hayfork
