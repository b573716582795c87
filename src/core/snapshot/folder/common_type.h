// Chooses one type for a column whose files differ. docs/files.md gives the rules.

#pragma once

#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <arrow/type_fwd.h>

#include "core/parquet/file_schema.h"

namespace hayfork {

/// A schema that some of a table's files have.
struct SchemaUse {
  std::shared_ptr<const FileSchema> schema;
  /// The path of one of those files, for errors.
  std::string path;

  // Where files disagree about a type, SurveyTypes fills these sets of leaf columns.

  /// The leaves in which the files hold nothing but NULL.
  std::set<int> empty_leaves;
  /// The leaves that hold a date or timestamp outside the years that nanoseconds can count.
  std::set<int> leaves_outside_ns_range;
};

/// The type that a column, or a member of one, has in the files of one schema.
struct TypeUse {
  /// This is a result type, as stored_type.h defines them.
  std::shared_ptr<arrow::DataType> type;
  /// This may be null if `leaves` is empty.
  const SchemaUse* schema = nullptr;
  /// The schema's leaf columns that lie under `type`.
  std::span<const int> leaves;
};

/// The uses of one column or member whose types differ, so that the files' contents have a say.
using TypeMismatch = std::vector<TypeUse>;

struct CommonType {
  /// The chosen type. It has VARCHAR wherever no type holds the values of all files.
  std::shared_ptr<arrow::DataType> type;
  /// Two uses, of the column or of a member, that no type holds.
  std::optional<std::pair<TypeUse, TypeUse>> conflict;
  std::vector<TypeMismatch> mismatches;
  /// Whether some file's decimals are read as DOUBLE.
  bool has_decimals_as_doubles = false;
};

/// Returns the narrowest type for the values of all `uses`, of which there is at least one.
CommonType FindCommonType(std::vector<TypeUse> uses);

/// Whether this is the type of a timestamp in nanoseconds.
bool CountsNanoseconds(const arrow::DataType& type);

}  // namespace hayfork
