#include "core/storage/partition_matcher.h"

#include <algorithm>
#include <span>
#include <utility>

#include <arrow/scalar.h>
#include <arrow/type.h>
#include <arrow/util/uri.h>
#include <fmt/format.h>

#include "core/base/names.h"
#include "core/predicate/value_key.h"
#include "core/storage/partitions.h"
#include "core/storage/path.h"

namespace hayfork {
namespace {

/// Relaxes `node` to the conditions that a matcher uses. Other conditions, such as `<>`, rule out
/// too few folders to be worth a request for each of the rest.
Predicate OnlyPartitionConditions(Predicate node, const arrow::FieldVector& columns) {
  if (node.kind == Predicate::kCondition) {
    const Condition& condition = node.condition;
    const bool selects = condition.test == Condition::kIn || condition.test == Condition::kRange;
    const bool is_partition = columns[condition.field.column % PartitionMatcher::kAsBigint] &&
                              !condition.field.is_nested();
    return selects && is_partition ? std::move(node) : Predicate::True();
  }
  for (Predicate& child : node.children) child = OnlyPartitionConditions(std::move(child), columns);
  const bool any_true = std::erase_if(node.children, [](auto& each) { return each.is_true(); }) > 0;
  if (any_true && node.kind == Predicate::kOr) return Predicate::True();
  return node.children.size() == 1 ? std::move(node.children.front()) : std::move(node);
}

/// `keys` has the path's key for each tested column, if the path tells it.
bool MayMatchPath(const Predicate& node, std::span<const std::optional<Key>> keys) {
  const auto may_match = [&](const Predicate& child) { return MayMatchPath(child, keys); };
  if (node.kind == Predicate::kAnd) return std::ranges::all_of(node.children, may_match);
  if (node.kind == Predicate::kOr) return std::ranges::any_of(node.children, may_match);
  const Condition& condition = node.condition;
  const std::optional<Key>& key = keys[condition.field.column];
  if (!key) return true;
  if (condition.test == Condition::kIn) return std::ranges::binary_search(condition.keys, *key);
  return condition.AboveLower(*key) && condition.BelowUpper(*key);
}

}  // namespace

std::optional<Key> PartitionKey(const std::string& value,
                                const std::shared_ptr<arrow::DataType>& type) {
  if (arrow::is_string(type->id())) return value;
  if (!arrow::is_integer(type->id()) && type->id() != arrow::Type::DATE32) return std::nullopt;
  const std::shared_ptr<arrow::Scalar> scalar = arrow::Scalar::Parse(type, value).ValueOr(nullptr);
  return scalar ? ValueKey(scalar, *KeyTypeOf(*type)) : std::nullopt;
}

PartitionMatcher::PartitionMatcher(const Predicate& predicate, const arrow::FieldVector& columns)
    : predicate_(OnlyPartitionConditions(Relax(predicate), columns)) {
  Register(predicate_, columns);
}

void PartitionMatcher::Register(Predicate& node, const arrow::FieldVector& columns) {
  if (node.kind != Predicate::kCondition) {
    key_ += node.kind == Predicate::kAnd ? "and(" : "or(";
    for (Predicate& child : node.children) Register(child, columns);
    key_ += ')';
    return;
  }
  Condition& condition = node.condition;
  const int column = condition.field.column;
  const auto place = std::ranges::find(tested_, column, &Tested::column) - tested_.begin();
  if (place == std::ssize(tested_)) {
    const arrow::Field& field = *columns[column % kAsBigint];
    const auto& cast = column < kAsDate ? arrow::int64() : arrow::date32();
    tested_.push_back({column, field.name(), column < kAsBigint ? field.type() : cast});
  }
  condition.field.column = static_cast<int>(place);

  key_ += fmt::format("{:?} {}", tested_[place].name, tested_[place].type->name());
  for (const Key& key : condition.keys) key_ += fmt::format(" ={}:{}", key.size(), key);
  for (const auto& [end, sign] : {std::pair(&condition.lower, '>'), {&condition.upper, '<'}}) {
    if (!*end) continue;
    key_ += fmt::format(" {}{}{}:{}", sign, (*end)->inclusive, (*end)->key.size(), (*end)->key);
  }
  key_ += ';';
}

std::vector<std::string> PartitionMatcher::tested_columns() const {
  std::vector<std::string> names;
  names.reserve(tested_.size());
  for (const Tested& each : tested_) names.push_back(each.name);
  return names;
}

bool PartitionMatcher::RulesOut(std::string_view path) const {
  if (empty() || PartitionName(BaseName(path)).empty()) return false;
  std::vector<std::optional<Key>> keys(tested_.size());
  for (size_t start = 0, end = 0; start < path.size(); start = end + 1) {
    end = std::min(path.find('/', start), path.size());
    const std::string_view folder = path.substr(start, end - start);
    const std::string name = PartitionName(folder);
    const std::string value = arrow::util::UriUnescape(folder.substr(folder.find('=') + 1));
    // Where a folder has no value, its files may have one.
    const bool has_value = value != kNoPartitionValue && !MayMeanNull(value);
    for (size_t i = 0; i < tested_.size(); ++i) {
      if (name.empty() || !SameName(name, tested_[i].name)) continue;
      keys[i] = has_value ? PartitionKey(value, tested_[i].type) : std::nullopt;
    }
  }
  return !MayMatchPath(predicate_, keys);
}

}  // namespace hayfork
