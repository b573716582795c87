#include "core/index/tuple.h"

#include <algorithm>

namespace hayfork {
namespace {

constexpr size_t kGroupBytes = 8;
constexpr char kKeyGoesOn = kGroupBytes + 1;

}  // namespace

void AppendPart(std::string_view key, std::string* tuple) {
  tuple->push_back(kValueTag);
  for (; key.size() > kGroupBytes; key.remove_prefix(kGroupBytes)) {
    tuple->append(key.substr(0, kGroupBytes)).push_back(kKeyGoesOn);
  }
  char last[kGroupBytes + 1] = {};
  std::ranges::copy(key, last);
  last[kGroupBytes] = static_cast<char>(key.size());
  tuple->append(last, sizeof(last));
}

void AppendNullPart(std::string* tuple) {
  tuple->push_back(kNullTag);
  tuple->append(kGroupBytes + 1, '\0');
}

std::string_view TakePart(std::string_view* tuple) {
  for (size_t last = kGroupBytes + 1; last < tuple->size(); last += kGroupBytes + 1) {
    if ((*tuple)[last] == kKeyGoesOn) continue;
    const std::string_view part = tuple->substr(0, last + 1);
    tuple->remove_prefix(part.size());
    return part;
  }
  return {};
}

}  // namespace hayfork
