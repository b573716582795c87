// The arguments of read_parquet, read_csv, read_json and COPY, which Hayfork needs to know before
// DuckDB binds the query.

#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "sql/execution.h"
#include "sql/rewrite/query_text.h"

namespace hayfork {

/// The value of one argument, with each of its parts as text.
struct ReaderArgument {
  enum Shape : uint8_t { kOne, kList, kStruct };

  Shape shape = kOne;
  std::vector<std::string> values;
  /// For a struct, the name of each value's member.
  std::vector<std::string> keys;

  /// These two return the single value, as text or as a boolean. They fail for any other form.
  arrow::Result<std::string> One() const;
  arrow::Result<bool> Flag() const;
  std::string ToSql() const;
};

/// Takes literals and bare words as they stand, and has DuckDB evaluate any other expression.
arrow::Result<ReaderArgument> EvaluateArgument(const Execution& execution, std::string_view sql);

struct ReaderCall {
  std::vector<std::string> paths;
  /// The options, by their names in lower case.
  std::map<std::string, ReaderArgument> options;
};

/// Evaluates the arguments of the call whose function's name is at `at`.
arrow::Result<ReaderCall> EvaluateReaderCall(const Execution& execution, const QueryText& text,
                                             int at);

/// Returns the error for an option of `function` that Hayfork's reader does not have.
arrow::Status UnsupportedOption(std::string_view function);

}  // namespace hayfork
