#include "support/answer.h"

#include <arrow/api.h>

#include "engine/internals.h"
#include "format/value_formatter.h"

namespace hayfork {

arrow::Result<Answer> Ask(Session& session, std::string_view sql,
                          std::span<const Value> parameters) {
  ARROW_ASSIGN_OR_RAISE(QueryResult result, session.Sql(sql, parameters));
  Answer answer{.schema = result.schema()};
  for (;;) {
    ARROW_ASSIGN_OR_RAISE(auto batch, result.NextBatch());
    if (!batch) break;
    for (const auto& column : batch->columns()) {
      // The largest HUGEINTs have 39 digits.
      const bool huge = column->type()->Equals(arrow::decimal128(38, 0));
      ARROW_RETURN_NOT_OK(huge ? column->Validate() : column->ValidateFull());
    }
    ARROW_ASSIGN_OR_RAISE(auto text, BatchAsText(*batch, Internals::ZoneLookupOf(session)));
    for (int64_t row = 0; row < text->num_rows(); ++row) {
      std::vector<std::optional<std::string>> values;
      for (const auto& column : text->columns()) {
        values.emplace_back();
        if (column->IsNull(row)) continue;
        values.back() = static_cast<const arrow::StringArray&>(*column).GetString(row);
      }
      answer.rows.push_back(JoinValues(values));
    }
  }
  answer.rows_changed = result.rows_changed();
  answer.stats = result.stats();
  return answer;
}

std::string JoinValues(const std::vector<std::optional<std::string>>& values) {
  std::string line;
  for (const auto& value : values) {
    if (!line.empty()) line += " | ";
    for (char c : !value ? "NULL" : value->empty() ? "(empty)" : *value) {
      line += c == '\n' ? "\\n" : c == '\0' ? "\\0" : std::string(1, c);
    }
  }
  return line;
}

}  // namespace hayfork
