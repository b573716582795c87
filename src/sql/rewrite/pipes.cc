#include "sql/rewrite/pipes.h"

#include <optional>
#include <utility>

#include "core/base/names.h"
#include "core/text/pipe.h"
#include "sql/rewrite/query_text.h"

namespace hayfork {
namespace {

/// The pipe that token `i` names, as a table or as the first argument of a reader.
std::optional<std::string> PipeAt(const StatementContext& statement, const QueryText& text, int i) {
  const bool is_argument = text[i - 1].Is("(") && SameName(text[i - 2].text.substr(0, 5), "read_");
  if (statement.settings().guest || (!is_argument && !text.IsAny(i - 1, {"FROM", "JOIN"})))
    return std::nullopt;
  std::optional<std::string> path = statement.TextOf(text[i]);
  if (!path || (!is_argument && !IsDuckFormat(*path)) || !IsPipe(*path)) return std::nullopt;
  return path;
}

}  // namespace

arrow::Result<std::string> CopyInnerPipes(Execution& execution, std::string_view sql) {
  QueryText text(sql);
  int depth = 0;
  for (int i = 0; i < text.size(); ++i) {
    depth += BracketStep(text[i]);
    if (depth <= (text[i - 1].Is("(") ? 1 : 0)) continue;
    if (std::optional<std::string> pipe = PipeAt(execution, text, i)) {
      ARROW_ASSIGN_OR_RAISE(const std::string copy,
                            execution.sources().RereadablePath(*std::move(pipe)));
      text.Replace({i, i + 1}, Quote(copy, '\''));
    }
  }
  return std::move(text).Edited();
}

bool ReadsPipe(const StatementContext& statement, std::string_view sql) {
  const QueryText text(sql);
  for (int i = 0; i < text.size(); ++i) {
    if (PipeAt(statement, text, i)) return true;
  }
  return false;
}

}  // namespace hayfork
