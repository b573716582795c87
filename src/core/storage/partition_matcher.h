#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/type_fwd.h>

#include "core/predicate/predicate.h"

namespace hayfork {

/// Tests the names of `column=value` folders against a predicate, so that a listing can leave out
/// the partitions in which no row can match. Immutable; any thread may use one.
class PartitionMatcher {
 public:
  /// A condition whose column number has one of these added tests that column's text after a cast.
  /// `hour = 5` needs this, since a folder named `hour=05` makes its column text.
  static constexpr int kAsBigint = 1 << 24;
  static constexpr int kAsDate = 2 << 24;

  /// Makes a matcher that rules out nothing.
  PartitionMatcher() = default;
  /// `columns` has an entry for each column of the table, which is null unless the column is a
  /// partition. Only conditions that ask for listed values or for a range are used.
  PartitionMatcher(const Predicate& predicate, const arrow::FieldVector& columns);

  bool empty() const { return tested_.empty(); }
  /// Returns the names of the columns that it tests. A name may repeat.
  std::vector<std::string> tested_columns() const;
  /// Equal for two matchers only if they rule out the same folders.
  const std::string& key() const { return key_; }

  /// Returns true only if no row under a folder can match. `path` leads to the folder from the
  /// table's root.
  bool RulesOut(std::string_view path) const;

 private:
  struct Tested {
    /// As in the predicate.
    int column = 0;
    std::string name;
    std::shared_ptr<arrow::DataType> type;
  };

  /// Fills `tested_` and `key_`, and turns each column number into a place in `tested_`.
  void Register(Predicate& node, const arrow::FieldVector& columns);

  Predicate predicate_;
  std::vector<Tested> tested_;
  std::string key_;
};

/// Returns the key that a folder's decoded value gives to a column of `type`. Returns nothing if
/// the rows may have another value, as they may where the type cannot hold this one.
std::optional<Key> PartitionKey(const std::string& value,
                                const std::shared_ptr<arrow::DataType>& type);

}  // namespace hayfork
