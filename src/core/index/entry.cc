#include "core/index/entry.h"

namespace hayfork {

namespace {

void AppendValue(const ColumnView& column, RowId row, std::string* tuple) {
  if (column.IsNull(row)) return AppendNullPart(tuple);
  KeyBuffer buffer;
  AppendPart(column.KeyAt(row, buffer), tuple);
}

}  // namespace

void AddEntries(std::span<const ColumnView> columns, RowRange rows, RowId first, ByteStrings* out) {
  std::string entry;
  for (RowId row = rows.begin; row < rows.end; ++row) {
    entry.clear();
    for (const ColumnView& column : columns) AppendValue(column, row, &entry);
    AppendRow(first + row - rows.begin, &entry);
    out->Add(entry);
  }
}

void AddListEntries(const ColumnView& elements, std::span<const int32_t> starts, RowId first,
                    ByteStrings* out) {
  std::string entry;
  for (size_t i = 0; i + 1 < starts.size(); ++i) {
    for (int32_t element = starts[i]; element < starts[i + 1]; ++element) {
      entry.clear();
      AppendValue(elements, element, &entry);
      AppendRow(first + static_cast<RowId>(i), &entry);
      out->Add(entry);
    }
  }
}

}  // namespace hayfork
