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

/// Returns what `call` does, a Status or a Result, or else the error that it throws.
template <typename Call>
auto Guarded(Call call) -> decltype(call()) {
  try {
    return call();
  } catch (const duck::InterruptException&) {
    return Cancelled();
  } catch (const std::bad_alloc&) {
    return arrow::Status::OutOfMemory("out of memory");
  } catch (const std::exception& error) {
    // It advises a setting that Hayfork lacks.
    const std::string_view message = error.what();
    return Invalid("{}", message.substr(0, message.find(" Use \"SET max_expression_depth")));
  }
}

/// Drops the excerpt of the query with which DuckDB ends a message.
inline arrow::Status WithoutExcerpt(const arrow::Status& status) {
  if (status.ok()) return status;
  std::string message = status.message().substr(0, status.message().rfind("\n\nLINE "));
  return status.WithMessage(message);
}

/// For callbacks, whose exceptions become the query's error.
inline void OrThrow(const arrow::Status& status) {
  if (!status.ok()) throw duck::InvalidInputException(status.message(), status.message());
}

template <typename T>
T OrThrow(arrow::Result<T> result) {
  OrThrow(result.status());
  return std::move(result).ValueUnsafe();
}

}  // namespace hayfork
