#include "core/base/distinct_names.h"

#include <set>

#include <arrow/type.h>
#include <fmt/format.h>

namespace hayfork {

std::vector<std::string> DistinctNames(const arrow::Schema& schema) {
  std::vector<std::string> names = schema.field_names();
  std::set<std::string> taken(names.begin(), names.end());
  std::set<std::string> seen;
  for (std::string& name : names) {
    if (seen.insert(name).second) continue;
    const std::string stem = name;
    for (int i = 1; !taken.insert(name).second; ++i) name = fmt::format("{}_{}", stem, i);
  }
  return names;
}

}  // namespace hayfork
