#include "sql/guest/guest_policy.h"

#include <utility>
#include <vector>

#include "core/base/error.h"
#include "sql/rewrite/query_text.h"

namespace hayfork {
namespace {

struct ForbiddenDetail final : arrow::StatusDetail {
  const char* type_id() const override { return "hayfork.forbidden"; }
  std::string ToString() const override { return "not allowed"; }
};

template <typename... Kinds>
bool IsOneOf(const ast::Statement& statement) {
  return (std::holds_alternative<Kinds>(statement) || ...);
}

/// Returns the table or view that the statement would make, replace or drop, or whose indexes it
/// changes.
const TableName* DefinedName(const ast::Statement& statement) {
  if (const auto* create = std::get_if<ast::CreateTable>(&statement)) return &create->name;
  if (const auto* create = std::get_if<ast::CreateView>(&statement)) return &create->name;
  if (const auto* drop = std::get_if<ast::Drop>(&statement)) return &drop->name;
  if (const auto* alter = std::get_if<ast::AlterTable>(&statement)) return &alter->table;
  if (const auto* add = std::get_if<ast::AddIndex>(&statement)) return &add->table;
  if (const auto* update = std::get_if<ast::UpdateIndexes>(&statement)) return &update->table;
  if (const auto* compact = std::get_if<ast::Compact>(&statement)) return &compact->table;
  if (const auto* drop = std::get_if<ast::DropIndex>(&statement); drop && drop->table) {
    return &*drop->table;
  }
  return nullptr;
}

bool NamesNewTable(const QueryText& text, int i) {
  return text[i - 1].Is("TABLE") && text.IsAny(i - 2, {"CREATE", "REPLACE"});
}

/// Returns, for each token, whether a table may stand there. Unlike FindTablePlaces, this errs
/// towards yes, as an access check must: only reserved words end a FROM clause.
std::vector<bool> TablePlaces(const QueryText& text) {
  std::vector<bool> places(text.size() + 1);
  std::vector<bool> in_from = {false};  // for each depth of brackets
  for (int i = 0; i < text.size(); ++i) {
    const int step = BracketStep(text[i]);
    if (step > 0) in_from.push_back(false);
    if (step < 0 && in_from.size() > 1) in_from.pop_back();
    const bool opens = text.IsAny(i, {"JOIN", "USING"}) || text.IsFrom(i);
    const bool ends = text.IsAny(i, {"SELECT", "WHERE", "HAVING"}) ||
                      (text.IsAny(i, {"GROUP", "ORDER"}) && text[i + 1].Is("BY"));
    if (opens || (ends && !text.IsAny(i - 1, {".", "AS"}))) in_from.back() = opens;
    const bool leads = text.IsAny(i, {"TABLE", "PIVOT", "UNPIVOT", "PIVOT_WIDER", "PIVOT_LONGER",
                                      "DESCRIBE", "DESC", "SUMMARIZE", "SHOW", "LATERAL", "ONLY"});
    places[i + 1] = opens || (leads && !NamesNewTable(text, i + 1)) ||
                    (text.IsAny(i, {",", ":"}) && in_from.back()) ||
                    (text.IsAny(i, {"(", ":"}) && places[i]) ||
                    (text.IsAny(i, {".", ":"}) && i > 0 && places[i - 1]);
  }
  return places;
}

bool IsAnyString(const Token& token) {
  return token.kind == Token::kString || token.kind == Token::kOtherString;
}

/// Returns what a name or a string of any form holds, in lower case. Escapes stay as they are.
std::string SpelledName(const Token& token) {
  if (token.kind != Token::kOtherString) return AsciiLower(token.Unquoted());
  const bool dollars = token.text.starts_with('$');
  const size_t opening = dollars ? token.text.find('$', 1) + 1 : 2;
  const size_t closing = dollars ? opening : 1;
  return AsciiLower(token.text.substr(opening, token.text.size() - opening - closing));
}

/// Whether the bracket after the name at `i` lists a table's columns, and so is no call.
bool ListsColumns(const QueryText& text, int i) {
  if (text[i - 1].Is("INTO") || NamesNewTable(text, i)) return true;
  int next = text.After(i + 1);
  if (!text[next++].Is("AS")) return false;
  while (text.IsAny(next, {"NOT", "MATERIALIZED"})) ++next;
  return text[next].Is("(");
}

}  // namespace

arrow::Status Forbidden(std::string message) {
  return {arrow::StatusCode::Invalid, std::move(message), std::make_shared<ForbiddenDetail>()};
}

bool IsForbidden(const arrow::Status& status) {
  return dynamic_cast<const ForbiddenDetail*>(status.detail().get()) != nullptr;
}

arrow::Status CheckGuestText(std::string_view sql, const ClosedNames& closed) {
  const QueryText text(sql);
  const std::vector<bool> at_table = TablePlaces(text);
  for (int i = 0; i < text.size(); ++i) {
    const bool call = text[i + 1].Is("(");
    if ((!call && !at_table[i]) || (!text[i].is_name() && !IsAnyString(text[i]))) continue;
    const std::string name = SpelledName(text[i]);
    // DuckDB joins strings that follow one another.
    if ((text[i].kind == Token::kOtherString && name.find('\\') != std::string::npos) ||
        (IsAnyString(text[i]) && IsAnyString(text[i + 1]))) {
      return Forbidden("a string that may name a table must be in one piece, without escapes");
    }
    const bool table = at_table[i] && (call ? closed.table_functions : closed.views).contains(name);
    if (table || (call && closed.functions.contains(name) && !ListsColumns(text, i))) {
      return Forbidden(
          fmt::format("{} is not available: a client's SQL reaches only the served tables", name));
    }
  }
  return arrow::Status::OK();
}

bool OnlyReads(const ast::Statement& statement) {
  return IsOneOf<ast::Empty, ast::Query, ast::Explain, ast::ShowTables, ast::ShowIndexes,
                 ast::ShowCreate, ast::Describe>(statement);
}

arrow::Status CheckGuestStatement(const ast::Statement& statement, bool may_write,
                                  const std::set<std::string>& fixed) {
  if (OnlyReads(statement)) return arrow::Status::OK();
  if (IsOneOf<ast::Set, ast::Prepare, ast::Execute, ast::Deallocate>(statement)) {
    return Forbidden("SET and PREPARE are not available: nothing outlasts a request");
  }
  if (!IsOneOf<ast::Insert, ast::Update, ast::Delete, ast::CreateTable, ast::AlterTable,
               ast::CreateView, ast::Drop, ast::AddIndex, ast::DropIndex, ast::UpdateIndexes,
               ast::VerifyIndexes, ast::Compact>(statement)) {
    return Forbidden(
        "that statement is not available: a client's SQL reaches only the served tables");
  }
  if (!may_write) return Forbidden("the key is read-only; a write needs one that ends in :rw");
  if (const TableName* name = DefinedName(statement); name && fixed.contains(name->Key())) {
    return Forbidden(
        fmt::format("\"{}\" is defined by the pod; change it there", name->ToString()));
  }
  return arrow::Status::OK();
}

}  // namespace hayfork
