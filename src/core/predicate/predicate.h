// Represents a query's filter, as far as an index could use it.

#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/predicate/field.h"
#include "core/predicate/key.h"

namespace hayfork {

/// One end of a range of keys.
struct Bound {
  Key key;
  bool inclusive = true;
};

/// A list of keys of several fields each.
struct KeyTuples {
  std::vector<FieldRef> fields;
  /// The tuples one after another, in any order, each with a key for every field.
  std::vector<Key> keys;
};

/// A test of one field. On NULL, every test but kIsNull and kIsNotNull is neither true nor false.
struct Condition {
  enum Test : uint8_t {
    kIn,     ///< equals one of `keys`
    kNotIn,  ///< equals none of `keys`
    kRange,  ///< lies within `lower` and `upper`; a missing end is no limit
    kIsNull,
    kIsNotNull,
    kContains,  ///< holds the bytes of `needle`, after FoldCase of both if `ignore_case`
  };

  FieldRef field;
  Test test = kIsNotNull;
  std::vector<Key> keys;  ///< ascending and distinct
  /// With kIn, this may say more exactly which rows matter: those whose fields hold one of these
  /// tuples. It spares an index on several fields all other combinations of their keys.
  std::shared_ptr<const KeyTuples> tuples;
  std::optional<Bound> lower;
  std::optional<Bound> upper;
  std::string needle;
  bool ignore_case = false;

  /// For kRange, these return whether `key` satisfies the lower end and the upper end.
  bool AboveLower(std::string_view key) const {
    return !lower || (lower->inclusive ? key >= lower->key : key > lower->key);
  }
  bool BelowUpper(std::string_view key) const {
    return !upper || (upper->inclusive ? key <= upper->key : key < upper->key);
  }
};

enum class Comparison : uint8_t { kEqual, kNotEqual, kLess, kLessEqual, kGreater, kGreaterEqual };

/// Returns the comparison that means the same with its two sides swapped.
Comparison Mirror(Comparison comparison);
/// Returns the comparison that is true where this one is false.
Comparison Opposite(Comparison comparison);

/// A tree of conditions under SQL's three-valued logic.
///
/// A node either means exactly what its expression does, or is made by Approximate. Never relax a
/// node in any other way, because a NOT above it would turn "more rows" into "fewer rows".
struct Predicate {
  enum Kind : uint8_t { kAnd, kOr, kNot, kCondition, kApproximation };

  Kind kind = kAnd;
  std::vector<Predicate> children;
  Condition condition;

  static Predicate True() { return And({}); }
  static Predicate False() { return Or({}); }
  static Predicate And(std::vector<Predicate> children);
  static Predicate Or(std::vector<Predicate> children);
  static Predicate Not(Predicate child);

  /// Stands for an expression that is only partly understood. `if_true` must be true wherever the
  /// expression is true, and `if_false` wherever it is false. Either may be true elsewhere too.
  static Predicate Approximate(Predicate if_true, Predicate if_false);
  /// Stands for an expression of which nothing is known.
  static Predicate Unknown() { return Approximate(True(), True()); }
  /// Stands for an expression that is NULL on every row.
  static Predicate Null() { return Approximate(False(), False()); }

  static Predicate Compare(const FieldRef& field, Comparison comparison, Key key);
  static Predicate In(const FieldRef& field, std::vector<Key> keys);
  static Predicate IsNull(const FieldRef& field);
  static Predicate IsNotNull(const FieldRef& field) { return Not(IsNull(field)); }
  /// Both mean that the field starts with `prefix`. Only StartsWith also serves an n-gram index.
  static Predicate PrefixRange(const FieldRef& field, std::string_view prefix);
  static Predicate StartsWith(const FieldRef& field, std::string_view prefix);
  static Predicate Contains(const FieldRef& field, std::string needle, bool ignore_case);

  bool is_true() const { return kind == kAnd && children.empty(); }
  bool is_false() const { return kind == kOr && children.empty(); }
};

/// Turns `x = 1 OR x = 2` into one list for each field, which an index probes in one batch.
void JoinLists(std::vector<Predicate>& alternatives);

/// Returns a predicate of only kAnd, kOr and kCondition nodes that is true on every row where
/// `predicate` is. It pushes NOT down to the leaves first, and only then replaces each
/// approximation by the side that applies. In the result, no kAnd is a child of a kAnd, nor a kOr
/// of a kOr.
Predicate Relax(const Predicate& predicate);

}  // namespace hayfork
