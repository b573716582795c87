// Ruling out `column=value` folders by their names, before the column's type is known.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hayfork {

/// A comparison of a column with literals, as they were written.
struct PartitionTest {
  enum Kind : uint8_t { kIn, kLess, kLessEqual, kGreater, kGreaterEqual };

  struct Literal {
    std::string text;
    /// Written as a number, and so compared as one.
    bool is_number = false;

    bool operator==(const Literal&) const = default;
  };

  std::string column;
  Kind kind = kIn;
  /// One, unless it is kIn.
  std::vector<Literal> literals;

  /// Whether the folder of this name gives a value to its column.
  bool IsOf(std::string_view folder) const;
  bool operator==(const PartitionTest&) const = default;
};

/// Tests that all hold for the rows that are wanted. They may name any column.
struct PartitionFilter {
  std::vector<PartitionTest> tests;

  bool empty() const { return tests.empty(); }
  /// Whether any test IsOf the folder.
  bool Tests(std::string_view folder) const;
  /// True only if a test fails for the folder of this name, whatever type its column turns out to
  /// have.
  bool RulesOut(std::string_view folder) const;

  bool operator==(const PartitionFilter&) const = default;
};

}  // namespace hayfork
