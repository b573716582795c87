#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/dialect.h"

namespace hayfork {

struct ScriptStatement {
  /// The text from the statement's first token up to its `;`.
  std::string sql;
  /// The line of its first token, counting from 1.
  int64_t line = 0;
};

/// Cuts a script into statements as its text arrives, in time linear in its length.
class StatementSplitter {
 public:
  /// `dialect` holds until the script sets another.
  explicit StatementSplitter(Dialect dialect = Dialect::kDuckDb) : dialect_(dialect) {}

  /// Takes more text, which may end anywhere. Returns the statements that it completes.
  std::vector<ScriptStatement> Feed(std::string_view text);

  /// Ends the script, and returns what follows the last `;` if that is a statement.
  std::optional<ScriptStatement> Finish();

  /// Whether a statement has begun and not ended.
  bool in_statement() const;

  /// These return how much text has come since the last statement's end, and the line of that end.
  int64_t pending_bytes() const { return std::ssize(pending_); }
  int64_t line() const { return line_; }

  /// How many bytes have been searched for a statement's end.
  int64_t bytes_scanned() const { return bytes_scanned_; }

 private:
  std::optional<ScriptStatement> Take(std::string_view text);

  Dialect dialect_;
  /// Everything since the last statement's end.
  std::string pending_;
  /// How many bytes of `pending_` have been searched.
  size_t searched_ = 0;
  /// Text that puts a fresh lexer inside the string or comment where that search stopped.
  std::string opener_;
  int64_t line_ = 1;
  int64_t bytes_scanned_ = 0;
};

}  // namespace hayfork
