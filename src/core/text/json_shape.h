// Records what a pass over JSON files has found at each path in their values.

#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "core/text/exact_type.h"

namespace hayfork {

/// Summarises all the values at one path, such as `user.tags[]`.
struct JsonShape {
  /// How a clean copy changes the values, so that DuckDB's reader loses nothing of them.
  enum Mend : uint8_t {
    kNone,
    kQuoteNumbers,
    kQuoteNumbersAndBooleans,
    /// Quotes only the numbers that a DOUBLE would change.
    kQuoteLongNumbers,
    /// Puts a date before a time of day, which would otherwise be cut to microseconds.
    kAddDate,
  };

  /// The members of the objects here, by their keys as written, escapes included.
  std::map<std::string, std::unique_ptr<JsonShape>, std::less<>> members;
  /// The elements of the arrays here, or null if there are none.
  std::unique_ptr<JsonShape> elements;
  /// The key that leads here, without its escapes.
  std::string name;
  /// How many other keys had been seen in the same objects before this one.
  size_t position = 0;

  int64_t values = 0;
  int64_t objects = 0;
  int64_t arrays = 0;
  int64_t numbers_and_booleans = 0;
  int64_t strings = 0;
  /// How many of the strings are ISO 8601 dates or times.
  int64_t iso_strings = 0;
  NumberDigits numbers;
  TimeKinds times;
  /// A bit for each form of those strings: their kind, their separator, and whether they have a
  /// fraction.
  unsigned time_forms = 0;
  /// A string such as 01-02-2024 or 24-01-02, whose order DuckDB's reader would guess.
  std::string dashed_date;
  /// A string such as 01/02/03, which a cast would take for a date in the year 1.
  std::string short_date;

  Mend mend = kNone;
  /// If this is not empty, a clean copy has it in place of the written key.
  std::string new_name;

  /// Calls `visit` for this shape and for all those under it.
  void ForEach(const std::function<void(JsonShape&)>& visit) {
    visit(*this);
    if (elements) elements->ForEach(visit);
    for (const auto& [key, member] : members) member->ForEach(visit);
  }
};

}  // namespace hayfork
