// Builds the errors that users read. A message names the thing, the cause and any remedy.

#pragma once

#include <memory>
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

/// Marks the error of a write that violates a key or NOT NULL.
struct ConstraintDetail final : arrow::StatusDetail {
  const char* type_id() const override { return "hayfork.constraint"; }
  std::string ToString() const override { return "a constraint was broken"; }
};

template <typename... Args>
arrow::Status Violation(fmt::format_string<Args...> format, Args&&... args) {
  return Invalid(format, std::forward<Args>(args)...)
      .WithDetail(std::make_shared<ConstraintDetail>());
}

inline arrow::Status Cancelled() { return arrow::Status::Cancelled("the statement was cancelled"); }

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
