#pragma once

#include <string>
#include <string_view>

namespace hayfork {

inline constexpr std::string_view kDefaultSchema = "main";

/// A schema is only a prefix: it exists while a table or view names it.
struct TableName {
  std::string schema = std::string(kDefaultSchema);
  std::string name;
  /// Written in single quotes, as a path is.
  bool is_text = false;

  /// Equal for names that SQL takes for the same.
  std::string Key() const;
  /// For people: `orders` or `sales.orders`.
  std::string ToString() const;
  std::string ToSql() const;
};

}  // namespace hayfork
