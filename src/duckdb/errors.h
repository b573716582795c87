// DuckDB reports errors by exception, in both directions. They go no further than this folder.

#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include <arrow/result.h>
#include <duckdb_cpp.hpp>

#include "core/base/error.h"

namespace hayfork {

namespace duck = duckdb::cxx;

/// Returns an exception as an error. Its code and detail follow DuckDB's error code.
arrow::Status StatusOfException(const std::exception& error);

/// Returns the Status or Result of `call`. If it throws, returns the exception as an error.
template <typename Call>
auto Guarded(Call call) -> decltype(call()) {
  try {
    return call();
  } catch (const std::exception& error) {
    return StatusOfException(error);
  }
}

/// Drops the excerpt of the query with which DuckDB ends a message.
inline arrow::Status WithoutExcerpt(const arrow::Status& status) {
  if (status.ok()) return status;
  std::string message = status.message().substr(0, status.message().rfind("\n\nLINE "));
  return status.WithMessage(message);
}

/// Throws unless `status` is OK. This is for callbacks, whose exceptions become the query's error.
void OrThrow(const arrow::Status& status);

template <typename T>
T OrThrow(arrow::Result<T> result) {
  OrThrow(result.status());
  return std::move(result).ValueUnsafe();
}

}  // namespace hayfork
