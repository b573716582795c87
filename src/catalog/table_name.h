#pragma once

#include <string>
#include <string_view>

#include "core/base/names.h"

namespace hayfork {

inline constexpr std::string_view kDefaultSchema = "main";

/// The name of a table or view. A schema is only a prefix, which exists for as long as some name
/// has it.
struct TableName {
  std::string schema = std::string(kDefaultSchema);
  std::string name;
  /// Whether the name was written in single quotes, as a path is.
  bool is_text = false;

  /// Returns a string that is equal for names that SQL treats as the same.
  std::string Key() const { return AsciiLower(schema) + '\0' + AsciiLower(name); }
  /// Formats the name for people: `orders` or `sales.orders`.
  std::string ToString() const {
    return SameName(schema, kDefaultSchema) ? name : schema + "." + name;
  }
  std::string ToSql() const {
    return (SameName(schema, kDefaultSchema) ? "" : Quote(schema, '"') + ".") + Quote(name, '"');
  }
};

}  // namespace hayfork
