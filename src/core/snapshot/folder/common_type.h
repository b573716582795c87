// Chooses one type for a column whose files differ. docs/files.md gives the rules.

#pragma once

#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <arrow/type_fwd.h>

#include "core/snapshot/folder/schema_use.h"

namespace hayfork {

/// The type that a column, or a member of one, has in the files of one schema.
struct TypeUse {
  /// A result type (stored_type.h).
  std::shared_ptr<arrow::DataType> type;
  /// May be null if `leaves` is empty.
  const SchemaUse* schema = nullptr;
  /// The schema's leaf columns that lie under `type`.
  std::span<const int> leaves;
};

/// The uses of one column or member whose types differ, so that the files' contents have a say.
using TypeDispute = std::vector<TypeUse>;

struct CommonType {
  /// Wherever no type holds the values of all files, this has VARCHAR.
  std::shared_ptr<arrow::DataType> type;
  /// Two uses, of the column or of a member, that no type holds.
  std::optional<std::pair<TypeUse, TypeUse>> conflict;
  std::vector<TypeDispute> disputes;
  /// Whether some file's decimals are read as DOUBLE.
  bool has_decimals_as_doubles = false;
};

/// Returns the narrowest type for the values of all `uses`, of which there is at least one.
CommonType FindCommonType(std::vector<TypeUse> uses);

/// Whether this is the type of a timestamp in nanoseconds.
bool CountsNanoseconds(const arrow::DataType& type);

}  // namespace hayfork
