// Turns the values of a result into text or JSON, reading them where they lie.

#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "core/predicate/column_view.h"
#include "format/flat_formatter.h"
#include "format/notation.h"
#include "format/zone_offsets.h"

namespace hayfork {

/// Formats the values of one column. The views that it is given may use any encoding of the
/// column's type that ColumnView reads.
class ValueFormatter {
 public:
  /// `type` must be a result type (core/table/stored_type.h). Only SQL notation needs `zones`,
  /// which must outlive the formatter and have loaded the values that are formatted.
  ValueFormatter(const arrow::DataType& type, Notation notation,
                 const ZoneOffsets* zones = nullptr);

  /// Appends the value, with no quotes around it. For NULL it appends nothing and returns false.
  bool AppendText(const ColumnView& view, int64_t row, std::string& out) const;

  /// Appends the value as strict JSON on one line. NaN and the infinities become strings.
  void AppendJson(const ColumnView& view, int64_t row, std::string& out) const;

 private:
  bool IsNull(const ColumnView& view, int64_t row) const;
  void AppendNestedSql(const arrow::ArrayData& data, int64_t row, std::string& out) const;
  void AppendNestedJson(const arrow::ArrayData& data, int64_t row, std::string& out) const;
  /// Appends a value that stands inside a list, a struct or a map, in quotes if it needs them.
  void AppendSqlItem(const ColumnView& view, int64_t row, std::string& out) const;
  /// Appends a map's key, which JSON needs as a string.
  void AppendJsonKey(const ColumnView& view, int64_t row, std::string& out) const;

  arrow::Type::type id_;
  Notation notation_;
  FlatFormatter flat_;
  /// A list's item, a map's key and value, or the members of a struct or a union.
  std::vector<ValueFormatter> children_;
  /// What goes before this value if it is a member of a struct or a union.
  std::string sql_label_;
  std::string json_label_;
};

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

/// Returns a batch of the same shape whose columns hold the values as text in SQL notation.
arrow::Result<std::shared_ptr<arrow::RecordBatch>> BatchAsText(const arrow::RecordBatch& batch,
                                                               const ZoneLookup& zone_lookup);

}  // namespace hayfork
