#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace hayfork {

/// An index to create. docs/indexes.md lists the kinds and their parameters.
struct IndexOptions {
  /// Each is a column's name, or else a field inside one: `resource.service`, `attrs['user.id']`,
  /// `tags[]`.
  std::vector<std::string> columns;
  std::string kind = "hash";
  bool unique = false;
  /// If this is empty, the name is the columns and the kind, joined by "_".
  std::string name;
  std::map<std::string, std::string> parameters;
};

struct TableOptions {
  /// The primary key's columns, which may hold no NULL. They get a unique hash index named
  /// "primary_key".
  std::vector<std::string> primary_key;
  std::vector<IndexOptions> indexes;
  /// The most rows in a fragment, which is the unit that a skip index keeps or drops.
  /// When absent, Hayfork chooses.
  std::optional<int64_t> fragment_rows;
};

}  // namespace hayfork
