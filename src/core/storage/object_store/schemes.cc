#include "core/storage/object_store/schemes.h"

#include <array>

#include "core/base/names.h"
#include "core/storage/path.h"

namespace hayfork {

std::span<const Scheme> AllSchemes() {
  static const std::array schemes = {S3Scheme()};
  return schemes;
}

const Scheme* FindScheme(std::string_view path) {
  const std::string_view written = SchemeOf(path);
  if (written.empty()) return nullptr;
  for (const Scheme& scheme : AllSchemes()) {
    for (const std::string_view name : scheme.names) {
      if (SameName(written, name)) return &scheme;
    }
  }
  return nullptr;
}

std::string DescribeSchemes() {
  std::string text;
  for (const Scheme& scheme : AllSchemes())
    text.append(text.empty() ? "" : " or ").append(scheme.names.front()).append("://");
  return text;
}

}  // namespace hayfork
