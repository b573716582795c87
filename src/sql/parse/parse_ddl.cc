#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "core/index/index.h"
#include "sql/parse/grammar.h"

namespace hayfork {
namespace {

arrow::Status Unsupported(std::string_view verb, const TokenReader& in, std::string_view instead) {
  if (in.Peek().kind != Token::kWord) return in.Unexpected(instead);
  return Invalid("{} {} is not supported; {} takes {}", verb, AsciiUpper(in.Peek().text), verb,
                 instead);
}

arrow::Status ParseKind(TokenReader& in, IndexOptions* index) {
  return in.Accept("USING") ? in.Name("an index kind").Value(&index->kind) : arrow::Status::OK();
}

arrow::Status ParseColumnsAndOptions(TokenReader& in, IndexOptions* index) {
  ARROW_ASSIGN_OR_RAISE(index->columns, in.FieldList());
  if (in.Accept("WITH")) {
    ARROW_ASSIGN_OR_RAISE(index->parameters, ParseIndexParameters(in));
  }
  if (!in.Peek().Is("COVER")) return arrow::Status::OK();
  return Invalid("COVER is not supported: an index leads to the rows, and copies no column");
}

/// Parses `[name] [LOCAL] [UNIQUE] [USING kind] ON (columns) [WITH (...)]`, after INDEX.
arrow::Result<IndexOptions> ParseIndexClause(TokenReader& in, bool unique) {
  IndexOptions index;
  const bool unnamed = in.AtAny({"USING", "ON"}) ||
                       (in.Peek().Is("LOCAL") && (in.Peek(1).Is("USING") || in.Peek(1).Is("ON")));
  if (!unnamed) {
    ARROW_ASSIGN_OR_RAISE(index.name, in.Name("an index's name"));
  }
  if (in.Peek().Is("GLOBAL")) {
    return Invalid("GLOBAL indexes are not supported; write LOCAL USING hash to find rows by key");
  }
  in.Accept("LOCAL");
  index.unique = in.Accept("UNIQUE") || unique;
  ARROW_RETURN_NOT_OK(ParseKind(in, &index));
  ARROW_RETURN_NOT_OK(in.Expect("ON"));
  ARROW_RETURN_NOT_OK(ParseColumnsAndOptions(in, &index));
  return index;
}

arrow::Status SetPrimaryKey(std::vector<std::string> columns, ast::CreateTable* table) {
  if (!table->primary_key.empty()) return Invalid("a table can have only one primary key");
  table->primary_key = std::move(columns);
  return arrow::Status::OK();
}

arrow::Status ParseColumn(TokenReader& in, ast::CreateTable* table) {
  const TokenReader::Words stops = {",",          "NOT",     "NULL",      "DEFAULT",
                                    "PRIMARY",    "UNIQUE",  "CHECK",     "CONSTRAINT",
                                    "REFERENCES", "COLLATE", "GENERATED", "AS"};
  ast::Column column;
  ARROW_ASSIGN_OR_RAISE(column.name, in.Name("a column's name"));
  ARROW_ASSIGN_OR_RAISE(column.type, in.Text("the column's type", stops));
  while (!in.AtEnd() && !in.AtAny({",", ")"})) {
    if (in.Accept({"NOT", "NULL"})) {
      column.not_null = true;
    } else if (in.Accept("NULL") || in.Accept({"DEFAULT", "NULL"})) {
      continue;
    } else if (in.Accept("DEFAULT")) {
      ARROW_ASSIGN_OR_RAISE(column.default_value, in.Text("a default value", stops));
    } else if (in.Accept({"PRIMARY", "KEY"})) {
      ARROW_RETURN_NOT_OK(SetPrimaryKey({column.name}, table));
    } else if (in.Accept("UNIQUE")) {
      table->indexes.push_back({.columns = {column.name}, .unique = true});
    } else {
      return Invalid(
          "column \"{}\": {} is not supported; a column may be NOT NULL, UNIQUE or "
          "PRIMARY KEY, and have a DEFAULT",
          column.name, AsciiUpper(in.Peek().text));
    }
  }
  table->columns.push_back(std::move(column));
  return arrow::Status::OK();
}

arrow::Status ParseTableElement(TokenReader& in, ast::CreateTable* table) {
  std::string constraint;
  if (in.Accept("CONSTRAINT")) {
    ARROW_ASSIGN_OR_RAISE(constraint, in.Name("the constraint's name"));
  }
  if (in.Accept({"PRIMARY", "KEY"})) {
    ARROW_ASSIGN_OR_RAISE(std::vector<std::string> columns, in.ColumnList());
    return SetPrimaryKey(std::move(columns), table);
  }
  const bool unique = in.Accept("UNIQUE");
  // "index" is also a common name for a column.
  const Token& third = in.Peek(2);
  const bool clause =
      third.Is("LOCAL") || third.Is("GLOBAL") || third.Is("USING") || third.Is("ON");
  if ((unique || clause) && in.Accept("INDEX")) {
    return ParseIndexClause(in, unique).Value(&table->indexes.emplace_back());
  }
  if (unique) {
    table->indexes.push_back({.unique = true, .name = constraint});
    return in.ColumnList().Value(&table->indexes.back().columns);
  }
  if (in.AtAny({"CHECK", "FOREIGN"}) || !constraint.empty()) {
    return Invalid("only PRIMARY KEY, UNIQUE and NOT NULL constraints are supported");
  }
  return ParseColumn(in, table);
}

arrow::Result<ast::Statement> ParseCreateTable(TokenReader& in, ast::IfExists if_exists) {
  ast::CreateTable table{.if_exists = if_exists};
  ARROW_ASSIGN_OR_RAISE(table.name, in.Table());
  if (in.Accept("(")) {
    do {
      ARROW_RETURN_NOT_OK(ParseTableElement(in, &table));
    } while (in.Accept(",") && !in.Peek().Is(")"));
    ARROW_RETURN_NOT_OK(in.Expect(")"));
  }
  ARROW_RETURN_NOT_OK(ParseTableClauses(in, &table.settings));
  if (table.columns.empty()) {
    if (!in.Accept("AS")) return in.Unexpected("the table's columns, or AS and a query");
    ARROW_ASSIGN_OR_RAISE(table.query, in.Text("a query"));
  }
  return table;
}

arrow::Result<ast::Statement> ParseCreateView(TokenReader& in, ast::IfExists if_exists,
                                              bool is_temporary) {
  ast::CreateView view{.if_exists = if_exists, .is_temporary = is_temporary};
  ARROW_ASSIGN_OR_RAISE(view.name, in.Table());
  const std::string columns = TextOf(in.TakeUntil({"AS"}));
  ARROW_RETURN_NOT_OK(in.Expect("AS"));
  ARROW_ASSIGN_OR_RAISE(view.query, in.Text("a query"));
  if (!columns.empty()) view.query = fmt::format("SELECT * FROM ({}) AS q {}", view.query, columns);
  return view;
}

arrow::Result<ast::Statement> ParseCreateIndex(TokenReader& in, bool unique) {
  NewIndex index{{.unique = unique}, in.Accept({"IF", "NOT", "EXISTS"})};
  if (!in.Peek().Is("ON")) {
    ARROW_ASSIGN_OR_RAISE(index.options.name, in.Name("an index's name"));
  }
  ARROW_RETURN_NOT_OK(in.Expect("ON"));
  ARROW_ASSIGN_OR_RAISE(TableName table, in.Table());
  ARROW_RETURN_NOT_OK(ParseKind(in, &index.options));
  ARROW_RETURN_NOT_OK(ParseColumnsAndOptions(in, &index.options));
  return ast::AddIndex{std::move(table), {std::move(index)}};
}

arrow::Result<ast::DropIndex> ParseDropIndex(TokenReader& in, std::optional<TableName> table) {
  ast::DropIndex drop{.table = std::move(table), .if_exists = in.Accept({"IF", "EXISTS"})};
  ARROW_ASSIGN_OR_RAISE(drop.name, in.Name("an index's name"));
  if (!drop.table && in.Accept("ON")) {
    ARROW_ASSIGN_OR_RAISE(drop.table, in.Table());
  }
  return drop;
}

using Action = ast::AlterTable::Action;

arrow::Result<Action> ParseAdd(TokenReader& in) {
  if (const bool unique = in.Accept({"UNIQUE", "INDEX"}); unique || in.Accept("INDEX")) {
    NewIndex index{.if_not_exists = in.Accept({"IF", "NOT", "EXISTS"})};
    ARROW_ASSIGN_OR_RAISE(index.options, ParseIndexClause(in, unique));
    return index;
  }
  if (in.AtAny({"CONSTRAINT", "PRIMARY", "UNIQUE", "FOREIGN", "CHECK", "CHANGEFEED", "FAMILY"})) {
    return Unsupported("ALTER TABLE ... ADD", in, "COLUMN, INDEX or UNIQUE INDEX");
  }
  in.Accept("COLUMN");
  const bool if_not_exists = in.Accept({"IF", "NOT", "EXISTS"});
  ast::CreateTable parsed;
  ARROW_RETURN_NOT_OK(ParseColumn(in, &parsed));
  if (!parsed.primary_key.empty()) return Invalid("a table's primary key cannot be changed");
  return ast::AddColumn{std::move(parsed.columns[0]), !parsed.indexes.empty(), if_not_exists};
}

arrow::Result<Action> ParseAction(TokenReader& in, const TableName& table) {
  if (in.Accept("ADD")) return ParseAdd(in);
  if (in.Accept({"DROP", "INDEX"})) return ParseDropIndex(in, table).As<Action>();
  if (in.Accept("DROP")) {
    in.Accept("COLUMN");
    ast::DropColumn drop{.if_exists = in.Accept({"IF", "EXISTS"})};
    ARROW_ASSIGN_OR_RAISE(drop.name, in.Name("a column's name"));
    return drop;
  }
  if (in.Accept({"RENAME", "INDEX"})) {
    ast::RenameIndex rename;
    ARROW_ASSIGN_OR_RAISE(rename.name, in.Name("an index's name"));
    ARROW_RETURN_NOT_OK(in.Expect("TO"));
    ARROW_ASSIGN_OR_RAISE(rename.new_name, in.Name("the index's new name"));
    return rename;
  }
  if (in.Accept({"ALTER", "INDEX"})) {
    ast::AlterIndex alter;
    ARROW_ASSIGN_OR_RAISE(alter.name, in.Name("an index's name"));
    ARROW_RETURN_NOT_OK(in.Expect("SET"));
    ARROW_ASSIGN_OR_RAISE(alter.parameters, ParseIndexParameters(in));
    return alter;
  }
  if (in.Accept("SET")) {
    ast::TableSettings settings;
    ARROW_RETURN_NOT_OK(ParseTableSettings(in, &settings));
    return settings;
  }
  return Invalid(
      "that ALTER TABLE is not supported; it takes ADD or DROP COLUMN; ADD, ALTER, RENAME or DROP "
      "INDEX; SET; COMPACT; and UPDATE or VERIFY INDEXES");
}

ast::Statement StatementOf(ast::AlterTable alter) {
  const auto* drop = std::get_if<ast::DropIndex>(&alter.actions.front());
  if (drop != nullptr && alter.actions.size() == 1) return *drop;
  ast::AddIndex add{alter.table};
  for (const Action& action : alter.actions) {
    if (!std::holds_alternative<NewIndex>(action)) return alter;
    add.indexes.push_back(std::get<NewIndex>(action));
  }
  return add;
}

}  // namespace

arrow::Result<ast::Statement> ParseCreate(TokenReader& in) {
  if (in.Accept("INDEX")) return ParseCreateIndex(in, false);
  if (in.Accept({"UNIQUE", "INDEX"})) return ParseCreateIndex(in, true);
  auto if_exists = in.Accept({"OR", "REPLACE"}) ? ast::IfExists::kReplace : ast::IfExists::kFail;
  const bool table = in.Accept("TABLE");
  const bool temporary =
      !table && (in.Accept({"TEMP", "VIEW"}) || in.Accept({"TEMPORARY", "VIEW"}));
  if (!table && !temporary && !in.Accept("VIEW"))
    return Unsupported("CREATE", in, "TABLE, VIEW or INDEX");
  if (if_exists == ast::IfExists::kFail && in.Accept({"IF", "NOT", "EXISTS"})) {
    if_exists = ast::IfExists::kKeep;
  }
  return table ? ParseCreateTable(in, if_exists) : ParseCreateView(in, if_exists, temporary);
}

arrow::Result<ast::Statement> ParseAlter(TokenReader& in) {
  if (!in.Accept("TABLE")) return Unsupported("ALTER", in, "TABLE");
  ARROW_ASSIGN_OR_RAISE(TableName table, in.Table());
  if (in.Accept({"UPDATE", "INDEXES"})) {
    ast::UpdateIndexes update{std::move(table), in.Accept("REHASH"), in.Accept("PURGE")};
    if (in.Accept("WHERE")) ARROW_RETURN_NOT_OK(in.Text("a condition").Value(&update.where));
    return update;
  }
  if (in.Accept({"VERIFY", "INDEXES"})) return ast::VerifyIndexes{std::move(table)};
  if (in.Accept("COMPACT")) return ast::Compact{std::move(table)};
  ast::AlterTable alter{std::move(table)};
  do {
    ARROW_ASSIGN_OR_RAISE(alter.actions.emplace_back(), ParseAction(in, alter.table));
  } while (in.Accept(","));
  return StatementOf(std::move(alter));
}

arrow::Result<ast::Statement> ParseDrop(TokenReader& in) {
  if (in.Accept("INDEX")) return ParseDropIndex(in, std::nullopt).As<ast::Statement>();
  ast::Drop drop{.view = in.Accept("VIEW")};
  if (!drop.view && !in.Accept("TABLE")) return Unsupported("DROP", in, "TABLE, VIEW or INDEX");
  drop.if_exists = in.Accept({"IF", "EXISTS"});
  ARROW_ASSIGN_OR_RAISE(drop.name, in.Table());
  return drop;
}

}  // namespace hayfork
