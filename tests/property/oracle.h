#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "hayfork/value.h"

namespace hayfork::property {

/// A DuckDB database of its own, with native tables and no optimizer. It shares no code with
/// Hayfork's bridge to DuckDB.
class Oracle {
 public:
  Oracle();
  ~Oracle();

  /// The rows, as JoinValues writes them. A write gives one row: its count.
  arrow::Result<std::vector<std::string>> Ask(const std::string& sql,
                                              std::span<const Value> parameters = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hayfork::property
