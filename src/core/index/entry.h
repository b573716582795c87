// An entry of an index that orders rows is a tuple (tuple.h) and then its row's number, big-endian.
// So entries sort by tuple and then by row.

#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "core/index/byte_strings.h"
#include "core/index/tuple.h"
#include "core/predicate/column_view.h"

namespace hayfork {

inline constexpr size_t kEntryRowBytes = 5;

inline std::string_view TupleOf(std::string_view entry) {
  return entry.substr(0, entry.size() - kEntryRowBytes);
}

inline RowId RowOfEntry(std::string_view entry) {
  RowId row = 0;
  for (const char byte : entry.substr(entry.size() - kEntryRowBytes)) {
    row = row << 8 | static_cast<uint8_t>(byte);
  }
  return row;
}

/// Turns a tuple into an entry.
inline void AppendRow(RowId row, std::string* tuple) {
  char bytes[sizeof(row)];
  StoreWord(row, bytes);
  tuple->append(bytes + sizeof(row) - kEntryRowBytes, kEntryRowBytes);
}

/// Adds an entry for each of `rows` of `columns`, and numbers them from `first`.
void AddEntries(std::span<const ColumnView> columns, RowRange rows, RowId first, ByteStrings* out);
/// Adds an entry for each element of some lists, given as for SectionSink::AddLists.
void AddListEntries(const ColumnView& elements, std::span<const int32_t> starts, RowId first,
                    ByteStrings* out);

/// The entries at some consecutive positions of a list.
struct EntrySpan {
  std::shared_ptr<const ByteStrings> list;
  size_t begin = 0;
  size_t end = 0;

  bool empty() const { return begin >= end; }
  /// Removes the first or the last entry, and returns it.
  std::string_view Take(bool last) { return (*list)[last ? --end : begin++]; }
};

}  // namespace hayfork
