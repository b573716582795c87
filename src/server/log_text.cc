#include "server/log_text.h"

#include <algorithm>
#include <set>

#include <arrow/type.h>
#include <fmt/format.h>

#include "core/base/error.h"
#include "server/outcome.h"
#include "sql/keywords.h"
#include "sql/lexer.h"

namespace hayfork {
namespace {

/// The words of statements that are not reserved words.
constexpr std::string_view kStatementWords[] = {
    "add",   "alter",  "between", "compact", "copy", "delete", "drop",   "exists", "explain",
    "index", "insert", "key",     "replace", "set",  "update", "upsert", "values", "view"};

/// The phrases that tell the kinds of warnings, and of errors that have no code of their own. One
/// that starts with a blank follows a count. A message with none of these is withheld.
constexpr std::string_view kKindPhrases[] = {
    "syntax error", "duplicate primary key", "duplicate key", "has NULL in column", "is damaged",
    "does not exist", "already exists", "is not supported", "read-only", "took longer", "not JSON",
    "refer to each other",
    // Warnings.
    "stays text", "stay text", "is read as a fraction", "empty rows", "are left out as comments",
    "has spaces around its value", "more than one delimiter fits", "quotes are read as plain text",
    "the table is taken to start", "has both strings and other values", "could not be compacted",
    "was not closed cleanly", "not indexed yet, and will be scanned", "waiting for another process",
    "hex digits as they are", "was removed while in use", "may not be read by this user",
    "from a later release", "it is left out",
    (" of the rows in new files lie before the time from which rows are appended; unless they have "
     "moved from other files, ask for a full refresh to load them, and raise "
     "refresh_append_overlap")};

/// Names the kind of a message by its status, or else by the known phrase that comes first.
std::string_view KindOfMessage(const arrow::Status& status) {
  if (status.IsCancelled()) return "cancelled";
  if (status.IsOutOfMemory()) return "Out of Memory Error";
  if (status.IsNotImplemented()) return "is not supported";
  const ErrorKind kind = KindOfError(status);
  // A violation's phrase says which constraint it was.
  if (kind != ErrorKind::kOther && kind != ErrorKind::kConstraint) return NameOfKind(kind);
  const std::string_view message = status.message();
  const auto place = [&](std::string_view phrase) { return message.find(phrase); };
  const std::string_view phrase = std::ranges::min(kKindPhrases, {}, place);
  const size_t at = place(phrase);
  if (at == std::string_view::npos) return "withheld; see --log-queries";
  if (!phrase.starts_with(' ')) return phrase;
  const size_t count = message.substr(0, at).find_last_not_of("0123456789") + 1;
  return message.substr(count, at + phrase.size() - count);
}

/// Turns each `name=value` in a path into `name=?`.
std::string WithoutPartitionValues(std::string text) {
  for (size_t at = text.find('='); at != std::string::npos; at = text.find('=', at + 1)) {
    // A value may hold quotes, so only a path's last quote can end it.
    const size_t quote = text.rfind('"');
    const size_t end = std::min(text.find('/', at), quote > at ? quote : std::string::npos);
    text.replace(at + 1, end - at - 1, "?");
  }
  return text;
}

std::set<std::string> NamesIn(const CatalogSnapshot& catalog) {
  std::set<std::string> names;
  for (const auto& [key, entry] : catalog.entries) {
    names.insert({AsciiLower(entry->name.schema), AsciiLower(entry->name.name)});
    for (const auto& column : entry->columns()->fields()) names.insert(AsciiLower(column->name()));
  }
  return names;
}

bool IsHarmless(const Token& token, const Token& next, const std::set<std::string>& names) {
  if (token.kind == Token::kSymbol) return true;
  if (!token.is_name() || token.Is("TRUE") || token.Is("FALSE")) return false;
  const std::string name = AsciiLower(token.Unquoted());
  if (names.contains(name)) return true;
  const bool is_call = next.Is("(") && token.text.end() == next.text.begin();
  return token.kind == Token::kWord &&
         (is_call || IsReservedWord(name) || std::ranges::count(kStatementWords, name) > 0);
}

}  // namespace

std::string StatementWithoutValues(std::string_view sql, const CatalogSnapshot& catalog) {
  // The log would cut off the rest.
  constexpr size_t kMostBytes = 2048;
  if (sql.empty()) return "";
  const std::set<std::string> names = NamesIn(catalog);
  std::string shape;
  Lexer lexer(sql);
  for (Token token = lexer.Next(); token.kind != Token::kEnd && shape.size() < kMostBytes;) {
    const Token next = lexer.Next();
    shape += IsHarmless(token, next, names) ? token.text : "?";
    if (next.kind != Token::kEnd && token.text.end() != next.text.begin()) shape += ' ';
    token = next;
  }
  return shape;
}

std::vector<std::string> NamesInMessages(const PodSpec& pod) {
  std::set<std::string> names;
  // A file is known by the last part of its path, which a message may spell in several ways.
  const auto add_file = [&](std::string path) {
    path.erase(path.find_last_not_of('/') + 1);
    names.insert("/" + path.substr(path.find_last_of("/:") + 1));
  };
  for (const DatasetSpec& dataset : pod.datasets) {
    names.insert(fmt::format("dataset \"{}\"", dataset.name.ToString()));
    add_file(dataset.from);
  }
  for (const ViewSpec& view : pod.views) {
    names.insert(fmt::format("view \"{}\"", view.name.ToString()));
    const std::vector<Token> tokens = Tokenize(view.sql);
    for (size_t i = 1; i < tokens.size(); ++i) {
      const std::string_view text = tokens[i].text;
      if (tokens[i - 1].Is("FROM") && text.starts_with('\'')) add_file(tokens[i].Unquoted());
    }
  }
  return {names.begin(), names.end()};
}

std::string MessageWithoutValues(const arrow::Status& status, std::span<const std::string> names) {
  if (IsRefusal(status)) return status.message();
  if (status.IsIOError()) return WithoutPartitionValues(status.message());
  const std::string message = "/" + status.message();  // It may start with a bare file name.
  std::string kept;
  for (const std::string& name : names) {
    if (message.find(name) == std::string::npos) continue;
    kept.append(name.substr(name.starts_with('/') ? 1 : 0)).append(": ");
  }
  return kept.append(KindOfMessage(status));
}

}  // namespace hayfork
