#include "sql/index_choice.h"

#include <algorithm>
#include <utility>

#include <arrow/type.h>
#include <fmt/ranges.h>

#include "core/index/kind.h"
#include "core/snapshot/folder/folder_table.h"
#include "sql/keywords.h"

namespace hayfork {
namespace {

/// An index that answers in rows helps if it leaves at most this share of them.
constexpr double kMostShareOfRows = 1.0 / 32;
/// A skip index helps if it leaves at most this share of the fragments.
constexpr double kMostShareOfFragments = 0.5;
/// A choice that leaves this few rows is not worth another column or another index.
constexpr double kFewEnoughRows = 100;
/// A filter that leaves this few rows needs no index to order them.
constexpr double kFewRowsToSort = 2048;
/// The further sides of a longer OR are taken to be like these.
constexpr size_t kMostSidesJudged = 16;
constexpr size_t kShortestNeedle = 2;
// Without a sample, a key and any other condition are taken to leave these shares of the rows.
constexpr double kGuessForKey = 1e-4;
constexpr double kGuessForOthers = 1e-2;

const IndexKind& KindThat(bool IndexKind::* ability) {
  return **std::ranges::find_if(AllIndexKinds(), ability);
}

bool IsEquality(const Condition* condition) { return condition->test == Condition::kIn; }

std::vector<FieldRef> WithField(std::vector<FieldRef> fields, const FieldRef& field) {
  if (std::ranges::count(fields, field) == 0) fields.push_back(field);
  return fields;
}

void AddToChoice(const IndexChoice& other, IndexChoice* choice) {
  for (const ChosenIndex& index : other.indexes) {
    const auto is_same = [&](const ChosenIndex& own) {
      return own.kind == index.kind && own.fields == index.fields;
    };
    if (std::ranges::none_of(choice->indexes, is_same)) choice->indexes.push_back(index);
  }
  choice->share += other.share;
}

class IndexChooser {
 public:
  /// Each stand-in among the conditions counts as `join_keys` keys.
  IndexChooser(const Table& table, const TableSample* sample, int64_t join_keys)
      : table_(table),
        sample_(sample),
        rows_(static_cast<double>(std::max<int64_t>(1, table.live_rows()))),
        one_fragment_(1.0 / static_cast<double>(std::max<int64_t>(1, table.fragment_count()))),
        join_keys_(std::max<int64_t>(1, join_keys)) {}

  /// Replaces `best` if `other` leaves at most half as many rows, and that is worth having.
  void Consider(IndexChoice other, IndexChoice* best) const {
    if (other.indexes.empty()) return;
    if (best->indexes.empty() || (!IsFewEnough(best->share) && other.share <= best->share / 2)) {
      *best = std::move(other);
    }
  }

  /// `holding` has the conditions of the ANDs above `predicate`. The choices come in the order of
  /// preference: what exists, exact indexes, and then skip indexes.
  IndexChoice ForFilter(const Predicate& predicate, ConditionList holding) const {
    std::vector<const Predicate*> ors;
    SplitConjunction(predicate, &holding, &ors);
    std::erase_if(holding, [&](const Condition* each) { return IsPartition(table_, each->field); });
    IndexChoice best;
    for (const auto& index : table_.definition()->indexes) {
      if (index->kind->answers_in_rows()) {
        Consider(ByRows(*index->kind, index->fields, holding), &best);
      }
    }
    const std::vector<FieldRef> key = ChooseKey(holding);
    const IndexChoice by_key = ByRows(*KindServing(Condition::kIn), key, holding);
    Consider(by_key, &best);
    std::vector<FieldRef> fields;
    for (const Condition* each : holding) fields = WithField(std::move(fields), each->field);
    const IndexKind& ordering = KindThat(&IndexKind::orders_rows);
    for (const FieldRef& field : fields) {
      if (!HasRange(field, holding)) continue;
      // Bounds serve a clustered field for far fewer bytes, unless it follows a selective key.
      if (!IsClustered(field)) Consider(ByRows(ordering, {field}, holding), &best);
      if (!IsClustered(field) || !by_key.indexes.empty()) {
        Consider(ByRows(ordering, WithField(key, field), holding), &best);
      }
    }
    for (const FieldRef& field : fields) Consider(ByBounds(ConditionsOn(field, holding)), &best);
    for (const Condition* each : holding) Consider(BySubstring(*each), &best);
    for (const Predicate* any : ors) Consider(ForEachSide(any->children, holding), &best);
    return best;
  }

  /// `by_filter` is the choice for the filter alone.
  IndexChoice ForOrder(const FirstRows& wanted, const Predicate& filter,
                       const IndexChoice& by_filter) const {
    const FieldRef& leading = wanted.order().front().field;
    ConditionList fixed;
    std::vector<const Predicate*> ors;
    SplitConjunction(filter, &fixed, &ors);
    std::erase_if(fixed, [&](const Condition* each) {
      return !IsEquality(each) || each->keys.size() != 1 || each->field.is_elements() ||
             IsPartition(table_, each->field);
    });
    std::vector<FieldRef> fields = ChooseKey(fixed);
    std::erase_if(fixed, [&](auto* each) { return std::ranges::count(fields, each->field) == 0; });
    const double share = fixed.empty() ? 1 : RowsMatching(fixed);
    for (const SortKey& key : wanted.order()) fields = WithField(std::move(fields), key.field);

    const auto lies_elsewhere = [&](const ChosenIndex& index) {
      return std::ranges::count(fields, index.fields.back()) == 0;
    };
    // A walk in order would pass over too many rows that the rest of the filter rejects.
    const bool rejects_most = by_filter.share <= share * kMostShareOfRows ||
                              by_filter.share * rows_ <= kFewRowsToSort ||
                              by_filter.share <= one_fragment_;
    if (std::ranges::any_of(by_filter.indexes, lies_elsewhere) && rejects_most) return by_filter;
    if (sample_ != nullptr && share * rows_ <= static_cast<double>(wanted.count()))
      return by_filter;
    if (IsPartition(table_, leading)) return by_filter;

    const double needed = static_cast<double>(wanted.count()) / rows_;
    IndexChoice choice;
    if (IsClustered(leading) && share > kMostShareOfRows) {
      choice = ByFragments(KindThat(&IndexKind::offers_bounds), leading, needed / share);
    }
    if (choice.indexes.empty() && needed <= kMostShareOfRows) {
      choice = Single(KindThat(&IndexKind::orders_rows), std::move(fields), needed);
    }
    if (choice.indexes.empty()) return by_filter;
    choice.indexes.front().gives_order = true;
    return choice;
  }

 private:
  bool IsFewEnough(double share) const {
    return sample_ != nullptr && share * rows_ <= kFewEnoughRows * static_cast<double>(join_keys_);
  }

  bool IsClustered(const FieldRef& field) const {
    if (sample_ != nullptr) return sample_->IsClustered(field);
    const std::optional<KeyType> type = KeyTypeOf(*FieldType(*table_.definition()->schema, field));
    return type && type->counts_time();
  }

  bool HasRange(const FieldRef& field, Conjunction holding) const {
    const ConditionList own = ConditionsOn(field, holding);
    return std::ranges::none_of(own, IsEquality) &&
           std::ranges::any_of(own, [&](const Condition* each) {
             const bool tests_null =
                 each->test == Condition::kIsNull || each->test == Condition::kIsNotNull;
             return each->test == Condition::kRange || (tests_null && sample_ != nullptr);
           });
  }

  int64_t KeysBehind(Conjunction conditions) const {
    const auto is_stand_in = [](const Condition* each) { return IsStandIn(*each); };
    return std::ranges::any_of(conditions, is_stand_in) ? join_keys_ : 1;
  }

  double RowsMatching(Conjunction conditions) const {
    const auto keys = static_cast<double>(KeysBehind(conditions));
    if (sample_ != nullptr) return keys * std::max(1 / rows_, sample_->RowsMatching(conditions));
    double share = keys;
    for (const Condition* each : conditions) {
      share *= IsEquality(each) ? kGuessForKey : kGuessForOthers;
    }
    return share;
  }

  /// Returns the fields of the best key: the most selective one that `holding` fixes, and further
  /// ones while too many rows are left. The fields that one join fixes come together.
  std::vector<FieldRef> ChooseKey(Conjunction holding) const {
    ConditionList equalities(holding.begin(), holding.end());
    std::erase_if(equalities, [](const Condition* each) { return !IsEquality(each); });
    std::vector<FieldRef> key;
    for (double share = 1; key.empty() || !IsFewEnough(share);) {
      std::vector<FieldRef> best;
      double best_share = share * 0.51;
      for (const Condition* next : equalities) {
        std::vector<FieldRef> fields = WithField(key, next->field);
        for (const Condition* other : equalities) {
          if (!next->tuples || other->tuples != next->tuples) continue;
          fields = WithField(std::move(fields), other->field);
        }
        const std::optional<IndexDefinition> index = Define(*KindServing(Condition::kIn), fields);
        if (fields == key || !index) continue;
        const double own = RowsMatching(ConditionsServed(*index, equalities));
        if (own >= best_share) continue;
        best = std::move(fields);
        best_share = own;
      }
      if (best.empty()) break;
      key = std::move(best);
      share = best_share;
    }
    // Queries that fix the same fields get the same key.
    std::ranges::stable_sort(key, {}, &FieldRef::column);
    return key;
  }

  std::optional<IndexDefinition> Define(const IndexKind& kind,
                                        const std::vector<FieldRef>& fields) const {
    const auto* files = dynamic_cast<const FolderTable*>(&table_);
    const auto is_barred = [&](const FieldRef& field) {
      return files != nullptr && !files->columns().IndexFault(field.column).ok();
    };
    const auto index = DefineIndex("", kind, *table_.definition()->schema, fields, false, {});
    if (!index.ok() || std::ranges::any_of(fields, is_barred)) return std::nullopt;
    return *index;
  }

  IndexChoice Single(const IndexKind& kind, std::vector<FieldRef> fields, double share) const {
    if (!Define(kind, fields)) return {};
    for (const auto& index : table_.definition()->indexes) {
      // An index that orders rows also does the work of any on its leading fields.
      const bool serves = kind.orders_rows
                              ? std::ranges::mismatch(fields, index->fields).in1 == fields.end()
                              : fields == index->fields;
      if (index->kind == &kind && serves) return {{{&kind, index->fields, true}}, share};
    }
    return {{{&kind, std::move(fields)}}, share};
  }

  IndexChoice ByRows(const IndexKind& kind, const std::vector<FieldRef>& fields,
                     Conjunction holding) const {
    const std::optional<IndexDefinition> index = Define(kind, fields);
    const ConditionList served = index ? ConditionsServed(*index, holding) : ConditionList();
    if (served.empty()) return {};
    int64_t keys = KeysBehind(served);
    for (const Condition* each : served) keys += std::ssize(each->keys);
    const auto most = static_cast<double>(ScanSettings().LimitsFor(table_, keys, nullptr).max_rows);
    const double share = RowsMatching(served);
    if (share > kMostShareOfRows || (sample_ != nullptr && share * rows_ > most)) return {};
    return Single(kind, fields, share);
  }

  IndexChoice ByFragments(const IndexKind& kind, const FieldRef& field, double share) const {
    share = std::max(share, one_fragment_);
    return share <= kMostShareOfFragments ? Single(kind, {field}, share) : IndexChoice();
  }

  /// `own` has the conditions on one field.
  IndexChoice ByBounds(const ConditionList& own) const {
    const FieldRef& field = own.front()->field;
    const IndexKind& kind = KindThat(&IndexKind::offers_bounds);
    const bool is_known = std::ranges::none_of(own, [](auto* each) { return IsStandIn(*each); });
    if (sample_ != nullptr && is_known) {
      return ByFragments(kind, field, sample_->FragmentsAdmitting(own));
    }
    if (!IsClustered(field) || (is_known && !HasRange(field, own))) return {};
    const double touched = static_cast<double>(KeysBehind(own)) * one_fragment_;
    return ByFragments(kind, field, std::max(touched, RowsMatching(own)));
  }

  IndexChoice BySubstring(const Condition& condition) const {
    if (condition.test != Condition::kContains || condition.needle.size() < kShortestNeedle) {
      return {};
    }
    return ByFragments(
        *KindServing(Condition::kContains), condition.field,
        sample_ != nullptr ? sample_->FragmentsMatching(condition) : kGuessForOthers);
  }

  IndexChoice ForEachSide(std::span<const Predicate> sides, const ConditionList& holding) const {
    const size_t judged = std::min(sides.size(), kMostSidesJudged);
    IndexChoice all{.share = 0};
    for (const Predicate& side : sides.first(judged)) {
      const IndexChoice own = ForFilter(side, holding);
      if (own.indexes.empty()) return {};
      AddToChoice(own, &all);
    }
    if (judged > 0) all.share *= static_cast<double>(sides.size()) / static_cast<double>(judged);
    return judged > 0 && all.share <= kMostShareOfFragments ? all : IndexChoice();
  }

  const Table& table_;
  const TableSample* sample_;
  const double rows_;
  /// The share of the rows that one fragment holds.
  const double one_fragment_;
  const int64_t join_keys_;
};

}  // namespace

IndexChoice ChooseIndexes(const Table& table, const IndexNeeds& needs, const TableSample* sample) {
  if (table.key_order() != nullptr) return {};
  const IndexChooser chooser(table, sample, 1);
  IndexChoice by_filter = chooser.ForFilter(needs.filter, {});
  for (const JoinNote& join : needs.joins) {
    if (join.has_too_many_keys) continue;
    const IndexChooser with_keys(table, sample, join.expected_rows);
    chooser.Consider(with_keys.ForFilter(Predicate::And({needs.filter, join.shape}), {}),
                     &by_filter);
  }
  if (needs.first_rows.empty()) return by_filter;
  // The scan stops early only if it can for each of its orders.
  IndexChoice all{.share = 0};
  for (const auto& wanted : needs.first_rows) {
    const IndexChoice own = chooser.ForOrder(*wanted, needs.filter, by_filter);
    if (own.indexes.empty() || !own.indexes.front().gives_order) return by_filter;
    AddToChoice(own, &all);
  }
  return all;
}

bool IsPartition(const Table& table, const FieldRef& field) {
  const auto* files = dynamic_cast<const FolderTable*>(&table);
  return files != nullptr && files->columns().path_values(field.column) != nullptr;
}

std::string StatementToAdd(const Table& table, std::string_view target, const IndexChoice& choice) {
  std::vector<std::string> clauses;
  for (const ChosenIndex& index : choice.indexes) {
    if (index.exists) continue;
    std::vector<std::string> fields;
    fields.reserve(index.fields.size());
    for (const FieldRef& field : index.fields) {
      fields.push_back(FieldText(*table.definition()->schema, field, IsReservedWord));
    }
    clauses.push_back(
        fmt::format("ADD INDEX LOCAL USING {} ON ({})", index.kind->name, fmt::join(fields, ", ")));
  }
  if (clauses.empty() || target.empty()) return "";
  return fmt::format("ALTER TABLE {} {}", target, fmt::join(clauses, ", "));
}

std::string StatementToUpdate(const Table& table, std::string_view target,
                              std::span<const FieldRef> fields) {
  const auto* files = dynamic_cast<const FolderTable*>(&table);
  for (size_t i = 0; files != nullptr && i < files->indexes().size(); ++i) {
    const std::vector<FieldRef>& covered = files->indexes()[i].definition->fields;
    if (files->coverage()[i].rows < files->row_limit() &&
        std::ranges::find_first_of(covered, fields) != covered.end()) {
      return target.empty() ? "" : fmt::format("ALTER TABLE {} UPDATE INDEXES", target);
    }
  }
  return "";
}

}  // namespace hayfork
