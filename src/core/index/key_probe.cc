#include "core/index/key_probe.h"

#include <algorithm>
#include <utility>

namespace hayfork {

namespace {

/// Appends the keys of `fields` from the tuples of one of `conditions`, if they have all the
/// fields.
bool TakeTuples(std::span<const FieldRef> fields, Conjunction conditions,
                std::vector<std::string_view>* parts) {
  for (const Condition* condition : conditions) {
    if (!condition->tuples || condition->test != Condition::kIn) continue;
    const KeyTuples& tuples = *condition->tuples;
    std::vector<size_t> places;
    for (const FieldRef& field : fields) {
      places.push_back(std::ranges::find(tuples.fields, field) - tuples.fields.begin());
    }
    if (std::ranges::max(places) == tuples.fields.size()) continue;
    for (size_t first = 0; first < tuples.keys.size(); first += tuples.fields.size()) {
      for (const size_t place : places) parts->push_back(tuples.keys[first + place]);
    }
    return true;
  }
  return false;
}

}  // namespace

bool CombineKeys(std::span<const std::span<const Key>> lists,
                 std::vector<std::string_view>* parts) {
  size_t limit = size_t{1} << 20;
  for (const auto& list : lists) limit = std::max(limit, list.size());
  size_t count = 1;
  for (const auto& list : lists) {
    if (__builtin_mul_overflow(count, list.size(), &count) || count > limit) return false;
  }
  parts->reserve(parts->size() + count * lists.size());
  for (size_t i = 0; i < count; ++i) {
    size_t rest = i;
    for (const auto& list : lists.first(lists.size() - 1)) {
      parts->push_back(list[rest % list.size()]);
      rest /= list.size();
    }
    parts->push_back(lists.back()[rest]);
  }
  return true;
}

std::string_view ChooseKeys(std::span<const FieldRef> fields, int64_t table_rows,
                            Conjunction conditions, const ProbeLimits& limits,
                            std::vector<std::string_view>* parts) {
  std::vector<std::span<const Key>> lists;
  for (const FieldRef& field : fields) {
    const Condition* shortest = nullptr;
    for (const Condition* condition : conditions) {
      if (condition->field != field || condition->test != Condition::kIn) continue;
      if (shortest == nullptr || condition->keys.size() < shortest->keys.size()) {
        shortest = condition;
      }
    }
    if (shortest == nullptr) {
      return fields.size() == 1 ? "it serves only = and IN"
                                : "it needs = or IN on each of its columns";
    }
    lists.emplace_back(shortest->keys);
  }
  if (table_rows < limits.min_table_rows) {
    return "the table has fewer rows than hash_index_min_rows";
  }
  if (fields.size() > 1 && TakeTuples(fields, conditions, parts)) return "";
  return CombineKeys(lists, parts) ? "" : "the lists combine into too many keys";
}

arrow::Result<std::optional<RowSet>> RowsWithKeys(const Index& index,
                                                  std::span<const std::string_view> parts,
                                                  const ProbeLimits& limits) {
  KeyHits hits;
  ARROW_ASSIGN_OR_RAISE(const bool complete, index.FindKeys(parts, limits, &hits));
  if (!complete) return std::nullopt;
  if (hits.matches.empty()) return std::move(hits.unchecked);
  std::vector<RowId> rows(hits.matches.size());
  std::ranges::transform(hits.matches, rows.begin(), &KeyMatch::row);
  RowSet matched = RowSet::Of(std::move(rows));
  if (hits.unchecked.empty()) return matched;
  std::vector<RowRange> ranges(hits.unchecked.ranges().begin(), hits.unchecked.ranges().end());
  ranges.insert(ranges.end(), matched.ranges().begin(), matched.ranges().end());
  return RowSet::Union(std::move(ranges));
}

}  // namespace hayfork
