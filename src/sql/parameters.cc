#include "sql/parameters.h"

#include <algorithm>

namespace hayfork {

std::optional<int> ParameterNumbering::PlaceOf(const Token& parameter) {
  constexpr size_t kMaxParameters = 1 << 20;
  const std::string_view label = parameter.text.substr(1);
  const bool named = !label.empty() && (label[0] < '0' || label[0] > '9');
  if (!names_.empty() && named != named_) return std::nullopt;
  named_ = named;
  if (named) {
    const auto same = [&](const std::string& name) { return SameName(name, label); };
    const auto place = std::ranges::find_if(names_, same) - names_.begin();
    if (place == std::ssize(names_)) names_.emplace_back(label);
    return static_cast<int>(place);
  }
  const size_t number = label.empty() ? names_.size() + 1 : ParseWholeNumber(label).value_or(0);
  if (number == 0 || number > kMaxParameters) return std::nullopt;
  while (names_.size() < number) names_.push_back(std::to_string(names_.size() + 1));
  return static_cast<int>(number - 1);
}

const Value* ParameterAt(const Token& token, std::span<const Value> parameters) {
  if (token.kind != Token::kParameter) return nullptr;
  const int64_t number = ParseWholeNumber(token.text.substr(1)).value_or(0);
  return number >= 1 && number <= std::ssize(parameters) ? &parameters[number - 1] : nullptr;
}

}  // namespace hayfork
