// Every scalar type, with the values at which an index is most likely to go wrong.

#pragma once

#include <string>
#include <vector>

namespace hayfork::property {

/// Types of one family can be compared with each other, except those of kAlone.
enum class Family { kNumber, kText, kInstant, kAlone };

struct Type {
  std::string name;
  Family family = Family::kAlone;
  /// As text that casts to the type.
  std::vector<std::string> values;
  /// Whether min_max takes it.
  bool ordered = true;

  /// Such as `'1.5'::DOUBLE`.
  std::string Literal(const std::string& value) const;
};

const std::vector<Type>& AllTypes();

/// A string literal.
std::string Quoted(const std::string& text);

}  // namespace hayfork::property
