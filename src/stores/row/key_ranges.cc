#include "stores/row/key_ranges.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>

namespace hayfork::rowstore {
namespace {

/// A condition that would exceed these limits makes no ranges, and is tested on each row instead.
constexpr size_t kMostCombinations = 65536;
constexpr size_t kMostPoints = size_t{1} << 22;

/// Conditions that all hold.
using Term = std::vector<const Condition*>;

/// Returns terms of which at least one holds wherever `relaxed` does.
std::vector<Term> TermsOf(const Predicate& relaxed, const KeyCodec& keys) {
  if (relaxed.kind == Predicate::kCondition) {
    const FieldRef& field = relaxed.condition.field;
    const bool in_key = !field.is_nested() && std::ranges::count(keys.columns(), field.column) > 0;
    return {in_key ? Term{&relaxed.condition} : Term()};
  }
  std::vector<Term> terms(relaxed.kind == Predicate::kAnd ? 1 : 0);
  for (const Predicate& child : relaxed.children) {
    std::vector<Term> more = TermsOf(child, keys);
    if (relaxed.kind == Predicate::kOr) {
      if (std::ranges::any_of(more, &Term::empty)) return {Term()};
      std::ranges::move(more, std::back_inserter(terms));
    } else if (terms.size() * more.size() <=
               std::max({kMostCombinations, terms.size(), more.size()})) {
      std::vector<Term> product;
      for (const Term& left : terms) {
        for (const Term& right : more) {
          std::ranges::copy(right, std::back_inserter(product.emplace_back(left)));
        }
      }
      terms = std::move(product);
    }
  }
  return terms;
}

std::string After(std::string_view prefix) {
  return KeyAfterPrefix(prefix).value_or(std::string(kPastParts));
}

/// The values that a term allows in one column of the key, encoded as parts of keys.
struct Parts {
  Parts(const Term& term, const KeyCodec& keys, size_t place) {
    const auto part = [&](std::string_view value) {
      std::string encoded;
      keys.AppendPart(place, value, &encoded);
      return encoded;
    };
    for (const Condition* condition : term) {
      if (condition->field.column != keys.columns()[place]) continue;
      if (condition->test == Condition::kIsNull) {
        KeepOnly({std::string(kNullPart)});
        continue;
      }
      end = std::min(end, std::string(kNullPart));
      if (condition->test == Condition::kIn) {
        std::vector<std::string> listed(condition->keys.size());
        std::ranges::transform(condition->keys, listed.begin(), part);
        KeepOnly(std::move(listed));
      }
      if (condition->test != Condition::kRange) continue;
      if (const std::optional<Bound>& lower = condition->lower) {
        begin = std::max(begin, lower->inclusive ? part(lower->key) : After(part(lower->key)));
      }
      if (const std::optional<Bound>& upper = condition->upper) {
        end = std::min(end, upper->inclusive ? After(part(upper->key)) : part(upper->key));
      }
    }
    if (points)
      std::erase_if(*points, [&](const auto& each) { return each < begin || each >= end; });
  }

  void KeepOnly(std::vector<std::string> listed) {
    if (points) {
      std::erase_if(listed,
                    [&](const auto& each) { return !std::ranges::binary_search(*points, each); });
    }
    points = std::move(listed);
  }

  std::string begin{kFirstPart};
  std::string end{kPastParts};
  /// If the term lists values, these are the only ones allowed, in ascending order.
  std::optional<std::vector<std::string>> points;
};

/// Appends the key ranges of one term, and returns how many points it looked at.
size_t AddRanges(const Term& term, const KeyCodec& keys, std::vector<KeyRange>* ranges) {
  size_t work = 0;
  std::vector<std::string> prefixes = {""};
  for (size_t place = 0; place < keys.size(); ++place) {
    const Parts parts(term, keys, place);
    const size_t count = parts.points ? parts.points->size() : 0;
    if (!parts.points ||
        prefixes.size() * count > std::max({kMostCombinations, prefixes.size(), count})) {
      if (parts.begin >= parts.end) return work;
      for (const std::string& prefix : prefixes) {
        ranges->push_back({prefix + parts.begin, prefix + parts.end, place});
      }
      return work + count;
    }
    std::vector<std::string> longer;
    for (const std::string& prefix : prefixes) {
      for (const std::string& point : *parts.points) longer.push_back(prefix + point);
    }
    prefixes = std::move(longer);
    work += std::max(count, prefixes.size());
  }
  for (const std::string& key : prefixes) ranges->push_back({key, key + '\0', keys.size()});
  return work;
}

}  // namespace

std::vector<KeyRange> RangesOf(const Predicate& predicate, const KeyCodec& keys) {
  const Predicate relaxed = Relax(predicate);
  std::vector<KeyRange> ranges;
  size_t work = 0;
  for (const Term& term : TermsOf(relaxed, keys)) {
    if (work > kMostPoints) return {KeyRange()};
    work += AddRanges(term, keys, &ranges);
  }
  std::ranges::sort(ranges, {}, &KeyRange::begin);
  std::vector<KeyRange> merged;
  for (KeyRange& range : ranges) {
    if (merged.empty() || merged.back().end <= range.begin) {
      merged.push_back(std::move(range));
      continue;
    }
    // They share a key, so the shorter of their prefixes begins the other.
    merged.back().fixed = std::min(merged.back().fixed, range.fixed);
    merged.back().end = std::max(merged.back().end, range.end);
  }
  return merged;
}

}  // namespace hayfork::rowstore
