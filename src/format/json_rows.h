#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <arrow/type_fwd.h>

#include "format/value_formatter.h"

namespace hayfork {

/// Formats the rows of one schema as JSON objects. Names that repeat get a suffix.
class JsonRows {
 public:
  /// The last two arguments are as for ValueFormatter.
  JsonRows(std::shared_ptr<arrow::Schema> schema, Notation notation,
           const ZoneOffsets* zones = nullptr);

  /// Appends one row. `view_of(i)` must return the ColumnView that holds the schema's column `i`.
  template <typename ViewOf>
  void Append(const ViewOf& view_of, int64_t row, std::string& out) const {
    for (int i = 0; i < std::ssize(keys_); ++i) {
      values_[i].AppendJson(view_of(i), row, out += keys_[i]);
    }
    out += '}';
  }

 private:
  /// Kept alive so that a caller may use its address as a key.
  std::shared_ptr<arrow::Schema> schema_;
  /// What goes before each value.
  std::vector<std::string> keys_;
  std::vector<ValueFormatter> values_;
};

}  // namespace hayfork
