#include "core/base/units.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string>
#include <utility>

#include "core/base/names.h"

namespace hayfork {

std::optional<int64_t> ParseBytes(std::string_view text) {
  const std::string lower = AsciiLower(text);
  double number = 0;
  const auto [end, error] = std::from_chars(lower.data(), lower.data() + lower.size(), number);
  std::string_view unit(end, lower.data() + lower.size());
  while (unit.starts_with(' ')) unit.remove_prefix(1);
  if (const size_t power = std::string_view("kmgt").find(unit.substr(0, 1));
      unit.size() > 1 && power != std::string_view::npos) {
    const bool binary = unit[1] == 'i';
    number *= std::pow(binary ? 1024 : 1000, power + 1);
    unit.remove_prefix(binary ? 2 : 1);
  }
  if (error != std::errc() || (!unit.empty() && unit != "b") || !std::isfinite(number) ||
      number < 0 || number > 1e18) {
    return std::nullopt;
  }
  return static_cast<int64_t>(number);
}

std::optional<std::chrono::milliseconds> ParseDuration(std::string_view text) {
  constexpr double kDayMs = 86'400'000;
  constexpr std::pair<std::string_view, double> kUnits[] = {
      {"ms", 1}, {"s", 1000}, {"m", 60'000}, {"h", 3'600'000}, {"d", kDayMs}, {"w", 7 * kDayMs}};
  double total = 0;
  while (!text.empty()) {
    double number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    const std::string_view after = text.substr(end - text.data());
    const auto* unit =
        std::ranges::find_if(kUnits, [&](const auto& u) { return after.starts_with(u.first); });
    if (error != std::errc() || number < 0 || unit == std::end(kUnits)) return std::nullopt;
    total += number * unit->second;
    text = after.substr(unit->first.size());
  }
  if (!(total > 0 && total <= 36525 * kDayMs)) return std::nullopt;
  return std::chrono::milliseconds(static_cast<int64_t>(std::ceil(total)));
}

}  // namespace hayfork
