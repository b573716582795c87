#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "property/condition.h"
#include "property/oracle.h"
#include "property/shape.h"

namespace hayfork::property {

/// What the table should hold: a native DuckDB table with no index. Keys are checked by a query
/// after each write, so that no index of DuckDB's has a say in what is equal.
class Model {
 public:
  /// The rows that a write changed; empty when it broke a key, and was undone.
  using Outcome = arrow::Result<std::optional<int64_t>>;

  /// `shape` must outlive the model. Its keys may change between calls.
  explicit Model(const Shape& shape) : shape_(shape) {}

  Oracle& oracle() { return oracle_; }

  /// The rows that match, sorted, with each of `columns` as text.
  arrow::Result<std::vector<std::string>> Select(const std::vector<std::string>& columns,
                                                 const Condition& where);

  /// Whether a part of the condition fails on some row or constant. If so, whether the whole fails
  /// depends on the order of evaluation, and on the rows that are skipped.
  bool MayFail(const Condition& where);

  /// Runs the statements as one write, whose count is that of the last.
  Outcome Write(const std::vector<std::string>& statements, std::span<const Value> parameters = {});

  /// Each row in turn takes the place of the one with its primary key.
  Outcome Replace(const std::vector<Row>& rows);

  /// Whether no key repeats, and the primary key has no NULL.
  arrow::Result<bool> KeysHold();

 private:
  const Shape& shape_;
  Oracle oracle_;
};

/// "VALUES (...), (...)"
std::string ValuesSql(const std::vector<Row>& rows);

}  // namespace hayfork::property
