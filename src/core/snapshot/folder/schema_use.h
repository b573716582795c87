#pragma once

#include <memory>
#include <set>
#include <string>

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
  std::set<int> distant_leaves;
};

}  // namespace hayfork
