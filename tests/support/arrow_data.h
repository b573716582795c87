// Arrow data and status checks for tests.

#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <arrow/api.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace hayfork {

/// An array from JSON text such as `[1, null, 3]`.
std::shared_ptr<arrow::Array> ArrayOf(const std::shared_ptr<arrow::DataType>& type,
                                      const std::string& json);

/// A batch of named columns.
std::shared_ptr<arrow::RecordBatch> BatchOf(
    const std::vector<std::pair<std::string, std::shared_ptr<arrow::Array>>>& columns);

/// Fails the test, by throwing, unless the call succeeded.
void Must(const arrow::Status& status);

template <typename T>
T Must(arrow::Result<T> result) {
  Must(result.status());
  return std::move(result).ValueUnsafe();
}

/// The error's message, or "no error".
std::string ErrorOf(const arrow::Status& status);

template <typename T>
std::string ErrorOf(const arrow::Result<T>& result) {
  return ErrorOf(result.status());
}

}  // namespace hayfork
