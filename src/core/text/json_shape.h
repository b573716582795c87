// What a pass over JSON files has found at each place in their values.

#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "core/text/number_digits.h"
#include "core/text/time_kinds.h"

namespace hayfork {

/// All the values that lie at one path, such as `user.tags[]`.
struct JsonShape {
  /// How a clean copy changes the values, so that DuckDB's reader loses nothing of them.
  enum Mend : uint8_t {
    kNone,
    kQuoteNumbers,
    /// Only those that a DOUBLE would change.
    kQuoteLongNumbers,
    /// A time of day gets a date before it, as it would else be cut to microseconds.
    kAddDate,
  };

  /// By the key as it is written, escapes included.
  std::map<std::string, std::unique_ptr<JsonShape>, std::less<>> members;
  /// Null unless an array here has an element.
  std::unique_ptr<JsonShape> elements;
  /// The key that leads here, without its escapes.
  std::string name;

  int64_t values = 0;
  int64_t nulls = 0;
  int64_t objects = 0;
  int64_t strings = 0;
  /// Of the strings, those that are dates or times as ISO 8601 writes them.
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
  /// Unless it is empty, a clean copy has this key in place of the one that is written.
  std::string new_name;

  /// Calls `visit` for this shape and for all those under it.
  void ForEach(const std::function<void(JsonShape&)>& visit) {
    visit(*this);
    if (elements) elements->ForEach(visit);
    for (const auto& [key, member] : members) member->ForEach(visit);
  }
};

}  // namespace hayfork
