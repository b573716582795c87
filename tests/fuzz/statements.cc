#include <algorithm>
#include <variant>

#include "fuzz/input.h"
#include "fuzz/targets.h"
#include "hayfork/database.h"
#include "sql/lexer.h"
#include "sql/parse/parse.h"
#include "sql/splitter.h"
#include "sql/yql/translate.h"
#include "support/arrow_data.h"

namespace hayfork::fuzz {
namespace {

std::vector<std::string> Split(std::string_view script, Dialect dialect, size_t piece) {
  StatementSplitter splitter(dialect);
  std::vector<std::string> statements;
  for (size_t at = 0; at < script.size(); at += piece) {
    for (ScriptStatement& next : splitter.Feed(script.substr(at, piece))) {
      statements.push_back(std::move(next.sql));
    }
  }
  if (auto last = splitter.Finish()) statements.push_back(std::move(last->sql));
  return statements;
}

std::string Shown(Session& session, const TableName& name) {
  QueryResult result = Must(session.Sql("SHOW CREATE TABLE " + name.ToSql()));
  Must(result.NextRow());
  return std::string(Must(result.GetString(result.schema()->num_fields() - 1)));
}

bool HasSubquery(std::string_view sql) {
  return std::ranges::any_of(Tokenize(sql), [](const Token& t) { return t.Is("FROM"); });
}

/// Only a statement without a query is run, so that none reads a file or takes long.
bool Define(std::string_view input, std::string_view sql, const ast::CreateTable& create,
            Dialect dialect) {
  if (!create.query.empty() || HasSubquery(sql)) return false;
  static const Database kDatabase = Must(Database::Open());
  Session session = kDatabase.Connect();
  if (dialect == Dialect::kYql) Must(session.Sql("SET dialect = 'yql'"));
  if (!session.Sql(input).ok()) return false;
  Session plain = kDatabase.Connect();
  const std::string drop = "DROP TABLE " + create.name.ToSql();
  const std::string shown = Shown(plain, create.name);
  Must(plain.Sql(drop));
  const arrow::Status again = plain.Sql(shown).status();
  Require(again.ok(), "{} fails: {}", shown, again.message());
  const std::string shown_again = Shown(plain, create.name);
  Must(plain.Sql(drop));
  Require(shown == shown_again, "{} comes back as {}", shown, shown_again);
  return true;
}

bool Parse(std::string_view input, std::string_view sql, Dialect dialect) {
  const auto parsed = ParseStatement(sql);
  if (!parsed.ok()) return false;
  const auto* create = std::get_if<ast::CreateTable>(&parsed->statement);
  return create != nullptr && Define(input, sql, *create, dialect);
}

/// As a name and as a string, to YQL and back.
void CarryThroughYql(std::string_view text) {
  if (text.empty() || text.find('\0') != std::string_view::npos || !IsUtf8(text)) return;
  const std::string sql = fmt::format("SELECT {} AS {}", Quote(text, '\''), Quote(text, '"'));
  const std::string back = Must(FromYql(ToYql(sql)));
  Require(back == sql, "{} comes back from YQL as {}", sql, back);
}

}  // namespace

bool Statements(std::string_view input) {
  for (const Dialect dialect : {Dialect::kDuckDb, Dialect::kYql}) {
    Require(Split(input, dialect, input.size()) == Split(input, dialect, 1 + input.size() % 7),
            "a script splits otherwise when it comes in pieces");
  }
  CarryThroughYql(input);
  const bool defines = Parse(input, input, Dialect::kDuckDb);
  const auto sql = FromYql(input);
  return (sql.ok() && *sql != input && Parse(input, *sql, Dialect::kYql)) || defines;
}

}  // namespace hayfork::fuzz
