#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "core/predicate/column_view.h"
#include "core/predicate/predicate.h"
#include "core/predicate/word_set.h"

namespace hayfork {

/// Tests rows against a predicate, so that a store can drop those that cannot match before it reads
/// their other columns. It is immutable, so any thread may use it.
class RowMatcher {
 public:
  /// Returns a field's top-level column. It returns null for a column that has not been read, and
  /// every condition on that column then counts as possibly true.
  using Views = std::function<const ColumnView*(const FieldRef&)>;

  explicit RowMatcher(const Predicate& predicate);

  /// Returns the columns that it tests, in ascending order. If there are none, it keeps all rows or
  /// none.
  const std::vector<int>& columns() const { return columns_; }

  /// Keeps those of `rows` on which the predicate may be true. The rows must ascend.
  void Keep(const Views& views, std::vector<int32_t>* rows) const { root_.Keep(views, {}, rows); }

  /// As Keep, where the values of some columns without nesting are known only by their bounds. For
  /// such a column, `views` gives the lower bounds and `upper_bounds` the upper ones. For any other
  /// column, `upper_bounds` gives null.
  void KeepBetween(const Views& views, const Views& upper_bounds,
                   std::vector<int32_t>* rows) const {
    root_.Keep(views, upper_bounds, rows);
  }

 private:
  struct Node {
    Node(Predicate relaxed, std::vector<int>* columns);

    void Keep(const Views& views, const Views& upper_bounds, std::vector<int32_t>* rows) const;
    void KeepOverlapping(const ColumnView& lower, const ColumnView& upper,
                         std::vector<int32_t>* rows) const;
    void KeepNested(const ColumnView& column, std::vector<int32_t>* rows) const;
    void KeepComputed(const ColumnView& column, std::vector<int32_t>* rows) const;
    void KeepSatisfying(const ColumnView& view, std::vector<int32_t>* rows) const;
    bool HasKey(std::string_view key) const;

    Predicate::Kind kind;
    Condition condition;
    /// The keys of a list, if all are words.
    std::optional<WordSet> words;
    /// For a long list of other keys, this has a bit set for each key's hash. Its size is a power
    /// of two.
    std::vector<bool> key_hashes;
    std::vector<Node> children;
  };

  std::vector<int> columns_;
  Node root_;
};

}  // namespace hayfork
