// The SQL functions that an index can be on, as in `lower(email)`. Each is a kind of FieldStep, and
// computes exactly what the SQL function of its name does.

#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "core/predicate/field.h"

namespace hayfork {

/// A function of one text, which gives NULL for NULL.
struct FieldFunction {
  FieldStep::Kind kind;
  std::string_view name;
  std::shared_ptr<arrow::DataType> (*result_type)();
  /// Replaces `key` with the key of the result for `text`. Returns false if the result is NULL.
  bool (*compute)(std::string_view text, std::string* key);
};

/// These return null if there is no such function. A name matches in any ASCII case.
const FieldFunction* FindFieldFunction(std::string_view name);
const FieldFunction* FindFieldFunction(FieldStep::Kind kind);

/// Returns the results of `function` for an array of text in any encoding.
arrow::Result<std::shared_ptr<arrow::ArrayData>> ComputeField(const FieldFunction& function,
                                                              const arrow::ArrayData& texts);

/// Returns a sentence for errors, which lists all that an index can be on.
std::string WhatIndexesTake();

}  // namespace hayfork
