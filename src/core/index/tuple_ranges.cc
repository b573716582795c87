#include "core/index/tuple_ranges.h"

#include <algorithm>
#include <iterator>
#include <string>
#include <utility>

namespace hayfork {
namespace {

/// Lists on later fields multiply the ranges up to this many.
constexpr size_t kMostCombinedKeys = 1 << 16;
/// RangesWhere ignores a longer list, since it compares ranges pair by pair.
constexpr int64_t kMostFollowedKeys = 256;

/// The conditions on one field.
class FieldConditions {
 public:
  FieldConditions(const FieldRef& field, Conjunction conditions) {
    for (const Condition* next : conditions) {
      if (next->field != field) continue;
      if (next->test == Condition::kNotIn || next->test == Condition::kContains) continue;
      // Each condition on a list's elements may hold for another element, so only one is used.
      if (field.is_elements() && !all_.empty()) {
        if (next->test != Condition::kIn || list_ != nullptr) continue;
        all_.clear();
      }
      all_.push_back(next);
      if (next->test != Condition::kIn) continue;
      if (list_ == nullptr || next->keys.size() < list_->keys.size()) list_ = next;
    }
  }

  bool empty() const { return all_.empty(); }
  /// Whether they allow only some listed values, and not a range.
  bool fixes() const { return list_ != nullptr || std::ranges::any_of(all_, AsksForNull); }
  size_t most_values() const { return list_ != nullptr ? list_->keys.size() : 1; }

  /// Adds `prefix` with the part of each value that the conditions fix.
  void AddValues(std::string_view prefix, ByteStrings* tuples) const {
    std::string tuple(prefix);
    if (list_ == nullptr) {
      AppendNullPart(&tuple);
      if (std::ranges::all_of(all_, AsksForNull)) tuples->Add(tuple);
      return;
    }
    for (const Key& key : list_->keys) {
      if (!Allows(key)) continue;
      tuple.resize(prefix.size());
      AppendPart(key, &tuple);
      tuples->Add(tuple);
    }
  }

  /// Returns the range that the conditions leave, as tuples of this field alone.
  TupleRange Range() const {
    TupleRange range{{kValueTag}, {kNullTag}};
    const auto end = [](const Bound& bound, bool after) {
      std::string tuple;
      AppendPart(bound.key, &tuple);
      return after ? tuple + kAfterParts : tuple;
    };
    for (const Condition* next : all_) {
      if (next->test != Condition::kRange) continue;
      if (next->lower) range.low = std::max(range.low, end(*next->lower, !next->lower->inclusive));
      if (next->upper) range.high = std::min(range.high, end(*next->upper, next->upper->inclusive));
    }
    return range;
  }

  /// Whether a key of the shortest list satisfies the other conditions too.
  bool Allows(const Key& key) const {
    return std::ranges::all_of(all_, [&](const Condition* next) {
      if (next->test == Condition::kRange) return next->AboveLower(key) && next->BelowUpper(key);
      if (next->test != Condition::kIn) return !AsksForNull(next);
      return next == list_ || std::ranges::binary_search(next->keys, key);
    });
  }

 private:
  static bool AsksForNull(const Condition* next) { return next->test == Condition::kIsNull; }

  std::vector<const Condition*> all_;
  /// The shortest IN list.
  const Condition* list_ = nullptr;
};

/// The tuples that a condition lists for the leading ones of some fields, as a join gives them.
class ListedTuples {
 public:
  ListedTuples(std::span<const FieldRef> fields, Conjunction conditions) {
    for (const Condition* next : conditions) {
      if (!next->tuples || next->test != Condition::kIn) continue;
      const std::vector<FieldRef>& listed = next->tuples->fields;
      std::vector<size_t> places;
      for (const FieldRef& field : fields) {
        const size_t place = std::ranges::find(listed, field) - listed.begin();
        if (place == listed.size()) break;
        places.push_back(place);
      }
      if (places.size() <= places_.size()) continue;
      places_ = std::move(places);
      tuples_ = next->tuples.get();
    }
    for (const FieldRef& field : fields.first(width())) own_.emplace_back(field, conditions);
  }

  /// How many of the leading fields the tuples have.
  size_t width() const { return places_.size(); }
  size_t size() const { return tuples_->keys.size() / tuples_->fields.size(); }

  /// Returns each of `prefixes` with each tuple that the conditions allow, in ascending order.
  ByteStrings After(const ByteStrings& prefixes) const {
    std::vector<std::string> allowed;
    for (size_t first = 0; first < tuples_->keys.size(); first += tuples_->fields.size()) {
      std::string tuple;
      size_t i = 0;
      for (; i < width() && own_[i].Allows(tuples_->keys[first + places_[i]]); ++i) {
        AppendPart(tuples_->keys[first + places_[i]], &tuple);
      }
      if (i == width()) allowed.push_back(std::move(tuple));
    }
    std::ranges::sort(allowed);
    allowed.erase(std::ranges::unique(allowed).begin(), allowed.end());
    ByteStrings longer;
    std::string whole;
    for (size_t i = 0; i < prefixes.size(); ++i) {
      for (const std::string& tuple : allowed) longer.Add(whole.assign(prefixes[i]).append(tuple));
    }
    return longer;
  }

 private:
  const KeyTuples* tuples_ = nullptr;
  /// For each leading field, its place in the tuples and its conditions.
  std::vector<size_t> places_;
  std::vector<FieldConditions> own_;
};

std::vector<TupleRange> Unite(std::vector<TupleRange> ranges) {
  std::ranges::sort(ranges, {}, &TupleRange::low);
  std::vector<TupleRange> united;
  for (TupleRange& range : ranges) {
    if (united.empty() || united.back().high < range.low) {
      united.push_back(std::move(range));
    } else if (united.back().high < range.high) {
      united.back().high = std::move(range.high);
    }
  }
  return united;
}

std::vector<TupleRange> Overlap(std::span<const TupleRange> a, std::span<const TupleRange> b) {
  std::vector<TupleRange> both;
  for (size_t i = 0, k = 0; i < a.size() && k < b.size(); ++(a[i].high < b[k].high ? i : k)) {
    TupleRange range{std::max(a[i].low, b[k].low), std::min(a[i].high, b[k].high)};
    if (range.low < range.high) both.push_back(std::move(range));
  }
  return both;
}

/// `holding` has the conditions of the ANDs above `predicate`.
std::vector<TupleRange> RangesUnder(std::span<const FieldRef> fields, const Predicate& predicate,
                                    std::vector<const Condition*> holding) {
  std::vector<TupleRange> ranges;
  if (predicate.kind == Predicate::kOr) {
    for (const Predicate& alternative : predicate.children) {
      std::ranges::move(RangesUnder(fields, alternative, holding), std::back_inserter(ranges));
    }
    return Unite(std::move(ranges));
  }
  const std::span<const Predicate> terms =
      predicate.kind == Predicate::kAnd ? std::span(predicate.children) : std::span(&predicate, 1);
  for (const Predicate& term : terms) {
    if (term.kind == Predicate::kCondition) holding.push_back(&term.condition);
  }
  TupleRanges chosen;
  if (!ChooseRanges(fields, holding, kMostFollowedKeys, &chosen).empty()) ranges.emplace_back();
  for (size_t i = 0; i < chosen.size(); ++i) {
    ranges.push_back({std::string(chosen.lows[i]), std::string(chosen.highs[i])});
  }
  for (const Predicate& term : terms) {
    if (term.kind == Predicate::kOr) ranges = Overlap(ranges, RangesUnder(fields, term, holding));
  }
  return ranges;
}

}  // namespace

std::string_view ChooseRanges(std::span<const FieldRef> fields, Conjunction conditions,
                              int64_t most, TupleRanges* ranges) {
  ByteStrings prefixes;
  prefixes.Add("");
  TupleRange last;
  for (size_t at = 0; at < fields.size();) {
    if (const ListedTuples listed(fields.subspan(at), conditions); listed.width() > 1) {
      const size_t count = prefixes.size() * listed.size();
      if (std::cmp_less_equal(count, most) && count <= std::max(kMostCombinedKeys, listed.size())) {
        prefixes = listed.After(prefixes);
        at += listed.width();
        continue;
      }
    }
    const FieldConditions own(fields[at], conditions);
    const bool is_first = at++ == 0;
    if (own.empty() && is_first) return "the filter sets no range on its first column";
    if (!own.fixes()) {
      if (!own.empty()) last = own.Range();
      break;
    }
    const size_t count = prefixes.size() * own.most_values();
    if (std::cmp_greater(count, most)) {
      if (is_first) return "there are so many keys that a scan is quicker";
      break;
    }
    if (count > std::max({kMostCombinedKeys, prefixes.size(), own.most_values()})) break;
    ByteStrings longer;
    for (size_t i = 0; i < prefixes.size(); ++i) own.AddValues(prefixes[i], &longer);
    prefixes = std::move(longer);
  }
  if (last.low >= last.high) return {};
  std::string end;
  for (size_t i = 0; i < prefixes.size(); ++i) {
    ranges->lows.Add(end.assign(prefixes[i]).append(last.low));
    ranges->highs.Add(end.assign(prefixes[i]).append(last.high));
  }
  return {};
}

std::vector<TupleRange> RangesWhere(std::span<const FieldRef> fields, const Predicate& relaxed) {
  return RangesUnder(fields, relaxed, {});
}

}  // namespace hayfork
