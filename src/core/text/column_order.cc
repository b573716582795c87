#include "core/text/column_order.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "core/base/error.h"
#include "core/base/names.h"

namespace hayfork {

arrow::Result<std::vector<size_t>> PlaceAmongTargets(std::span<const std::string> names,
                                                     std::span<const std::string> targets) {
  std::unordered_map<std::string, size_t> unfilled;
  for (size_t i = 0; i < targets.size(); ++i) unfilled.emplace(AsciiLower(targets[i]), i);
  std::vector<size_t> places(names.size());
  std::iota(places.begin(), places.end(), 0);
  size_t moved = names.size();
  for (size_t i = 0; i < std::min(names.size(), targets.size()); ++i) {
    if (const auto target = unfilled.extract(AsciiLower(names[i]))) places[i] = target.mapped();
    if (places[i] != i) moved = std::min(moved, i);
  }
  if (unfilled.empty() || moved == names.size()) return places;
  return Invalid(
      "the file's columns match neither by name nor by position, which would put its \"{}\" into "
      "\"{}\"; INSERT from a query of the file, which can rename them",
      names[moved], targets[moved]);
}

}  // namespace hayfork
