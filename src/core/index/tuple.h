// Defines tuples: the keys of several fields as one string that sorts as they do, field by field.
//
// A tuple has a part for each field. A part is a tag, 1 for a value or 2 for NULL, and then the key
// in groups of eight bytes, the last padded with zeros. One more byte follows each group: 9 if the
// key goes on, or else how many of the group's bytes belong to it. NULL has the groups of an empty
// key. So NULL sorts above every value, and no part is a prefix of another.

#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/status.h>

#include "core/index/row_set.h"

namespace hayfork {

inline constexpr char kValueTag = 1;
inline constexpr char kNullTag = 2;
/// After some parts, this byte makes a string above every tuple that starts with them.
inline constexpr char kAfterParts = '\xFF';

void AppendPart(std::string_view key, std::string* tuple);
void AppendNullPart(std::string* tuple);
/// Removes the first part of `tuple` and returns it. It returns "" if there is no whole part.
std::string_view TakePart(std::string_view* tuple);

/// The tuples from `low` up to, but not including, `high`. Each end consists of whole parts, and
/// perhaps a tag or kAfterParts.
struct TupleRange {
  std::string low;
  std::string high = std::string(1, kAfterParts);

  bool operator==(const TupleRange&) const = default;
};

/// Steps through some entries of an index, in the order of their tuples or against it.
class EntryCursor {
 public:
  enum State : uint8_t {
    kAtEntry,
    kAtEnd,
    kLost,  ///< the remaining entries cannot be read, as a warning has said
  };

  virtual ~EntryCursor() = default;

  /// Moves on from an entry to the next.
  virtual arrow::Status Advance() = 0;

  State state = kAtEnd;
  /// The entry's tuple, which is valid until the next Advance.
  std::string_view tuple;
  /// The entry's row is `first_row + row`.
  RowId row = 0;
  RowId first_row = 0;
};

/// The answer of Index::Walk.
struct IndexWalk {
  /// Each cursor starts at its first entry. Their entries may interleave, and may be of deleted
  /// rows.
  std::vector<std::unique_ptr<EntryCursor>> cursors;
  /// The rows that the index has no entries for.
  RowSet uncovered;
};

}  // namespace hayfork
