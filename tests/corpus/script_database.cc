#include "corpus/script_database.h"

#include "corpus/file_copies.h"
#include "corpus/row_copies.h"
#include "engine/internals.h"
#include "sql/engine.h"
#include "sql/lexer.h"
#include "sql/parse/parse.h"

namespace hayfork::corpus {
namespace {

/// With STORE = ROW, if it makes a table that names no store and could be a row table.
std::string PreferRowStore(const std::string& sql) {
  const auto parsed = ParseStatement(sql);
  const auto* create = parsed.ok() ? std::get_if<ast::CreateTable>(&parsed->statement) : nullptr;
  if (create == nullptr || create->settings.store || create->primary_key.empty() ||
      !create->indexes.empty() || !create->query.empty()) {
    return sql;
  }
  return sql.substr(0, sql.rfind(')') + 1) + " WITH (STORE = ROW)";
}

}  // namespace

arrow::Status ScriptDatabase::Open() {
  session_.reset();
  database_.reset();
  ARROW_ASSIGN_OR_RAISE(database_,
                        Internals::Open({.path = configuration_.folder ? "/db" : ""}, disk_));
  session_ = database_->Connect();
  for (const std::string& sql : session_state_) ARROW_RETURN_NOT_OK(hayfork::Ask(*session_, sql));
  if (configuration_.files)
    copies_ = std::make_unique<FileCopies>(*database_, *configuration_.files);
  if (configuration_.rows == RowTables::kCopies) copies_ = std::make_unique<RowCopies>(*database_);
  return arrow::Status::OK();
}

arrow::Result<Answer> ScriptDatabase::Ask(const std::string& sql) {
  if (copies_) return copies_->Ask(*session_, sql);
  const auto pin = [this] { return Internals::EngineOf(*database_)->catalog.Pin(); };
  const std::weak_ptr<const CatalogSnapshot> before = pin();
  ARROW_ASSIGN_OR_RAISE(
      Answer answer,
      hayfork::Ask(*session_,
                   configuration_.rows == RowTables::kWherePossible ? PreferRowStore(sql) : sql));
  const Token first = Lexer(sql).Next();
  if (first.Is("SET") || first.Is("RESET") || first.Is("PREPARE") || first.Is("DEALLOCATE")) {
    session_state_.push_back(sql);
  }
  if (before.lock() == pin()) return answer;
  if (configuration_.folder == AfterWrite::kCompact) ARROW_RETURN_NOT_OK(CompactAll());
  // Memory tables would not come back.
  const auto is_kept = [](const auto& named) {
    return !named.second->table() || named.second->durable();
  };
  if (configuration_.folder == AfterWrite::kReopen &&
      std::ranges::all_of(pin()->entries, is_kept)) {
    ARROW_RETURN_NOT_OK(Open());
  }
  return answer;
}

arrow::Status ScriptDatabase::CompactAll() {
  const auto catalog = Internals::EngineOf(*database_)->catalog.Pin();
  Session session = database_->Connect();
  for (const auto& [key, entry] : catalog->entries) {
    if (entry->durable() == nullptr) continue;
    ARROW_RETURN_NOT_OK(session.Sql("ALTER TABLE " + entry->name.ToSql() + " COMPACT"));
  }
  return arrow::Status::OK();
}

}  // namespace hayfork::corpus
