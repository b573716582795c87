#include "sql/splitter.h"

#include <algorithm>
#include <utility>

#include "sql/lexer.h"

namespace hayfork {
namespace {

/// The shortest text that leaves open what an unterminated token does.
std::string OpenerOf(std::string_view token, Dialect dialect) {
  if (token.starts_with('$')) return std::string(token.substr(0, token.find('$', 1) + 1));
  if (!token.starts_with("/*"))
    return std::string(token.substr(0, token.find_first_of("'\"`") + 1));
  if (dialect == Dialect::kYql) return "/*";  // Its comments do not nest.
  std::string opener;
  for (size_t i = 0; i + 1 < token.size(); ++i) {
    const std::string_view two = token.substr(i, 2);
    if (two == "/*") opener += two;
    if (two == "*/") opener.resize(opener.size() - two.size());
    if (two == "/*" || two == "*/") ++i;
  }
  return opener;
}

}  // namespace

std::vector<ScriptStatement> StatementSplitter::Feed(std::string_view text) {
  pending_ += text;
  const size_t last = text.rfind(';');
  if (last == std::string_view::npos) return {};

  // A search always stops just after a `;`, which cannot be half of an escape or a delimiter. So
  // only the kind of string or comment that it stopped in has to be carried to the next.
  const size_t end = pending_.size() - text.size() + last + 1;
  const std::string window = opener_ + ";" + pending_.substr(searched_, end - searched_);
  const char* const fresh = window.data() + opener_.size() + 1;
  bytes_scanned_ += std::ssize(window);

  std::vector<ScriptStatement> statements;
  size_t taken = 0;
  Lexer lexer(window, dialect_);
  opener_ = "--";  // unless a token holds the last `;`
  for (Token token = lexer.Next(); token.kind != Token::kEnd; token = lexer.Next()) {
    if (token.kind == Token::kUnterminated) opener_ = OpenerOf(token.text, dialect_);
    if (!token.Is(";") || token.text.data() < fresh) continue;
    const size_t at = searched_ + (token.text.data() - fresh);
    if (auto statement = Take(std::string_view(pending_).substr(taken, at - taken))) {
      dialect_ = DialectAfter(statement->sql, dialect_);
      lexer =
          Lexer(std::string_view(window).substr(token.text.data() + 1 - window.data()), dialect_);
      statements.push_back(std::move(*statement));
    }
    taken = at + 1;
  }
  if (taken == end) opener_.clear();
  pending_.erase(0, taken);
  searched_ = end - taken;
  return statements;
}

std::optional<ScriptStatement> StatementSplitter::Finish() {
  searched_ = 0;
  opener_.clear();
  return Take(std::exchange(pending_, {}));
}

bool StatementSplitter::in_statement() const {
  return Lexer(pending_, dialect_).Next().kind != Token::kEnd;
}

std::optional<ScriptStatement> StatementSplitter::Take(std::string_view text) {
  const Token first = Lexer(text, dialect_).Next();
  const std::string_view sql = text.substr(first.text.data() - text.data());
  line_ += std::ranges::count(text, '\n');
  if (first.kind == Token::kEnd) return std::nullopt;
  return ScriptStatement{.sql = std::string(sql), .line = line_ - std::ranges::count(sql, '\n')};
}

}  // namespace hayfork
