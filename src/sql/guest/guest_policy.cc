#include "sql/guest/guest_policy.h"

#include <algorithm>
#include <utility>

#include "core/base/error.h"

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

bool IsOpenToGuests(const TableUse& table, const ClosedNames& closed) {
  constexpr std::string_view kTableFunctions[] = {
      "generate_series", "json_each", "json_tree", "pg_timezone_names",
      "range",           "repeat",    "unnest"};
  const std::string name = AsciiLower(table.name.back());
  if (table.kind == TableUse::kCall) return std::ranges::count(kTableFunctions, name) > 0;
  // A common table's name is judged too, so that no doubt about its scope can matter.
  return !closed.views.contains(name) && std::ranges::none_of(table.name, [&](const auto& part) {
    return &part != &table.name.back() && SameName(part, "information_schema");
  });
}

arrow::Status NotForGuests(const std::string& name) {
  return Forbidden(fmt::format("{} is not available: a client's SQL reaches only the served tables",
                               AsciiLower(name)));
}

}  // namespace

arrow::Status Forbidden(std::string message) {
  return {arrow::StatusCode::Invalid, std::move(message), std::make_shared<ForbiddenDetail>()};
}

bool IsForbidden(const arrow::Status& status) {
  return dynamic_cast<const ForbiddenDetail*>(status.detail().get()) != nullptr;
}

arrow::Status NoFilesForGuests() {
  return Forbidden("a client's SQL reaches only the served tables, and no file or URL");
}

arrow::Status CheckGuestQuery(const ParsedQuery& query, const ClosedNames& closed) {
  for (const TableUse& table : query.tables()) {
    if (!IsOpenToGuests(table, closed)) return NotForGuests(table.name.back());
  }
  for (const Term& term : query.terms()) {
    const bool is_call = term.kind == Term::kCall || term.kind == Term::kWindow;
    if (is_call && closed.functions.contains(AsciiLower(term.name.back())))
      return NotForGuests(term.name.back());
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
