// A statement's whole outcome, in a form that tests can compare and print.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "hayfork/session.h"

namespace hayfork {

struct Answer {
  std::shared_ptr<arrow::Schema> schema;
  /// Each row's values as SQL prints them, joined by JoinValues.
  std::vector<std::string> rows;
  int64_t rows_changed = 0;
  Stats stats;
};

/// Runs a statement and reads all of its rows.
arrow::Result<Answer> Ask(Session& session, std::string_view sql,
                          std::span<const Value> parameters = {});

/// One line for a row: "1 | NULL | (empty) | a\nb".
std::string JoinValues(const std::vector<std::optional<std::string>>& values);

}  // namespace hayfork
