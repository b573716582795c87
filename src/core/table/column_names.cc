#include "core/table/column_names.h"

#include <algorithm>
#include <unordered_map>

#include <arrow/type.h>

#include "core/base/names.h"

namespace hayfork {

std::vector<int> MatchNames(std::span<const std::string> names,
                            std::span<const std::string> known) {
  std::unordered_map<std::string, std::vector<int>> free_places;
  for (int place = 0; place < std::ssize(known); ++place) {
    free_places[AsciiLower(known[place])].push_back(place);
  }
  std::vector<int> matches(names.size(), kNoMatch);
  for (const bool exactly : {true, false}) {
    for (size_t i = 0; i < names.size(); ++i) {
      if (matches[i] != kNoMatch) continue;
      std::vector<int>& places = free_places[AsciiLower(names[i])];
      const auto found = std::ranges::find_if(
          places, [&](int place) { return !exactly || known[place] == names[i]; });
      if (found == places.end()) continue;
      matches[i] = *found;
      places.erase(found);
    }
  }
  return matches;
}

void AddNewNames(std::span<const std::string> names, std::vector<std::string>* known) {
  const std::vector<int> matches = MatchNames(names, *known);
  for (size_t i = 0; i < names.size(); ++i) {
    if (matches[i] == kNoMatch) known->push_back(names[i]);
  }
}

std::vector<std::string> MemberSpellings(const arrow::DataType& type) {
  std::vector<std::string> spellings;
  for (const auto& member : type.fields()) {
    const std::string& name = member->name();
    const size_t bar = name.find_last_not_of("0123456789");
    const std::string_view stem = std::string_view(name).substr(0, bar);
    const auto is_twin = [&](const std::string& other) {
      return other != stem && SameName(other, stem);
    };
    const bool renamed = bar != std::string::npos && bar + 1 < name.size() && name[bar] == '_' &&
                         std::ranges::any_of(spellings, is_twin);
    spellings.emplace_back(renamed ? stem : name);
  }
  return spellings;
}

}  // namespace hayfork
