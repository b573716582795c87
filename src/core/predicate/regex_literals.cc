#include "core/predicate/regex_literals.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace hayfork {
namespace {

using Strings = RegexLiterals::Strings;

/// A counted repeat is spelled out until it is this long.
constexpr size_t kMaxRepeatBytes = 32;

/// Each of `left` followed by each of `right`.
Strings Join(Strings left, const Strings& right) {
  if (right.size() == 1) {
    for (std::string& text : left) text += right[0];
    return left;
  }
  Strings joined;
  for (const std::string& first : left) {
    for (const std::string& second : right) joined.push_back(first + second);
  }
  return joined;
}

void RequireOneOf(const Strings& strings, std::vector<Predicate>* required) {
  if (std::ranges::any_of(strings, &std::string::empty)) return;
  std::vector<Predicate> choices;
  for (const std::string& text : strings) choices.push_back(Predicate::Contains({}, text, false));
  required->push_back(Predicate::Or(std::move(choices)));
}

void Aim(Predicate& predicate, const FieldRef& field, bool ignore_case) {
  predicate.condition.field = field;
  predicate.condition.ignore_case = ignore_case;
  for (Predicate& child : predicate.children) Aim(child, field, ignore_case);
}

}  // namespace

RegexLiterals RegexLiterals::OneOf(Strings strings) {
  RegexLiterals result;
  result.exact_ = true;
  result.heads_ = std::move(strings);
  return result;
}

RegexLiterals RegexLiterals::Either(std::vector<RegexLiterals> branches) {
  if (branches.size() == 1) return std::move(branches[0]);
  Strings all;
  for (const RegexLiterals& branch : branches) {
    std::ranges::copy(branch.heads_, std::back_inserter(all));
  }
  if (all.size() <= kMaxStrings && std::ranges::all_of(branches, &RegexLiterals::exact_)) {
    return OneOf(std::move(all));
  }
  std::vector<Predicate> choices;
  for (const RegexLiterals& branch : branches) {
    choices.push_back(branch.Required({}, false));
    if (choices.back().is_true()) return Anything();
  }
  RegexLiterals result;
  result.inner_.push_back(Predicate::Or(std::move(choices)));
  return result;
}

void RegexLiterals::Append(RegexLiterals next) {
  Strings& end = exact_ ? heads_ : tails_;
  if (end.size() * next.heads_.size() > kMaxStrings) {
    Append(Anything());
    Append(std::move(next));
    return;
  }
  end = Join(std::move(end), next.heads_);
  if (next.exact_) return;
  if (!exact_) RequireOneOf(tails_, &inner_);
  exact_ = false;
  tails_ = std::move(next.tails_);
  std::ranges::move(next.inner_, std::back_inserter(inner_));
}

void RegexLiterals::Repeat(int min, std::optional<int> max) {
  if (min == 0) {
    *this = max == 1 && exact_ ? Either({*this, Empty()}) : Anything();
    return;
  }
  if (!exact_) return;
  const Strings once = heads_;
  const auto has_room = [&] {
    return heads_.size() * once.size() <= kMaxStrings &&
           std::ranges::max(heads_, {}, &std::string::size).size() < kMaxRepeatBytes;
  };
  int copies = 1;
  for (; copies < min && has_room(); ++copies) heads_ = Join(std::move(heads_), once);
  if (max != copies) {
    exact_ = false;
    tails_ = heads_;
  }
}

Predicate RegexLiterals::RequiredStart(const FieldRef& field) const {
  if (std::ranges::any_of(heads_, &std::string::empty)) return Predicate::True();
  std::vector<Predicate> choices;
  choices.reserve(heads_.size());
  for (const std::string& head : heads_) choices.push_back(Predicate::StartsWith(field, head));
  return Predicate::Or(std::move(choices));
}

Predicate RegexLiterals::Required(const FieldRef& field, bool ignore_case) const {
  Predicate required = Predicate::True();
  RequireOneOf(heads_, &required.children);
  std::ranges::copy(inner_, std::back_inserter(required.children));
  if (tails_ != heads_) RequireOneOf(tails_, &required.children);
  Aim(required, field, ignore_case);
  return required;
}

}  // namespace hayfork
