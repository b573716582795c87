// Builds the errors that users read. A message names the thing, the cause and any remedy.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include <arrow/result.h>
#include <arrow/status.h>
#include <fmt/format.h>

namespace hayfork {

template <typename... Args>
arrow::Status Invalid(fmt::format_string<Args...> format, Args&&... args) {
  return {arrow::StatusCode::Invalid, fmt::format(format, std::forward<Args>(args)...)};
}

/// Tells apart errors that have the code Invalid, so that nobody has to read their text. All but
/// the first two are DuckDB's kinds of the same names.
enum class ErrorKind : uint8_t {
  kOther,
  kConstraint,  ///< a write violates a key or NOT NULL
  kParser,
  kCatalog,
  kBinder,
  kConversion,
  kOutOfRange,
  kInvalidInput,
  kIo,
  kNotImplemented,
  kInternal,
};

/// Returns an error with the code Invalid. It keeps its kind when its message is changed.
arrow::Status ErrorOfKind(ErrorKind kind, std::string message);
ErrorKind KindOfError(const arrow::Status& status);
/// Returns a name such as "Binder Error".
std::string_view NameOfKind(ErrorKind kind);

template <typename... Args>
arrow::Status Violation(fmt::format_string<Args...> format, Args&&... args) {
  return ErrorOfKind(ErrorKind::kConstraint, fmt::format(format, std::forward<Args>(args)...));
}

inline arrow::Status Cancelled() { return arrow::Status::Cancelled("the statement was cancelled"); }

/// Returns the error to give after catching std::bad_alloc.
[[gnu::cold]] arrow::Status OutOfMemory();

/// Puts "`place`: " before an error's message.
inline arrow::Status At(std::string_view place, const arrow::Status& status) {
  if (status.ok() || status.IsCancelled()) return status;
  return status.WithMessage(fmt::format("{}: {}", place, status.message()));
}

template <typename T>
arrow::Result<T> At(std::string_view place, arrow::Result<T> result) {
  if (result.ok()) return result;
  return At(place, result.status());
}

}  // namespace hayfork
