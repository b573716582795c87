// Builds a query over a dataset's files in steps, each of which knows the columns so far.

#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "pod/spec.h"
#include "sql/duck.h"

namespace hayfork {

struct Selection {
  struct Column {
    std::shared_ptr<arrow::Field> field;
    /// An expression over `from`.
    std::string value;
  };

  /// Selects every column of `schema`, which is that of `from`.
  static Selection Of(const arrow::Schema& schema, std::string from);

  /// Returns the column with exactly this name, or else one that differs only in case, or null.
  Column* Find(std::string_view name);

  std::string Sql() const;

  std::vector<Column> columns;
  /// The SQL that follows FROM.
  std::string from;
};

/// Gives the columns the types that the pod declares. The query fails on a value that its type
/// cannot hold exactly. `from_text` says that the present types were inferred from CSV or JSON.
/// Returns whether any column had to be converted.
arrow::Result<bool> ApplyDeclaredTypes(Duck& duck, std::span<const ColumnSpec> declared,
                                       bool from_text, Selection& selection);

/// Applies json_pointer and flatten_json to `documents`, which has a row for each top-level object
/// of the files. The result's `from` keeps every column of the given one.
arrow::Result<Selection> ShapeJson(const JsonSpec& json, Selection documents);

/// Fails if Spice would take documents with these columns for a response of Socrata's API, whose
/// rows are arrays that a header describes.
arrow::Status RefuseSocrata(const JsonSpec& json, const arrow::Schema& documents);

}  // namespace hayfork
