#include <utility>

#include "core/base/error.h"
#include "sql/parse/grammar.h"

namespace hayfork {
namespace {

arrow::Status NoReturning(const TokenReader& in) {
  if (!in.Peek().Is("RETURNING")) return arrow::Status::OK();
  return Invalid("RETURNING is not supported; run a SELECT afterwards");
}

arrow::Result<ast::Cell> ParseCell(TokenReader& in, TokenReader::Words stops) {
  constexpr size_t kBigintDigits = 18;
  const std::span<const Token> tokens = in.TakeUntil(stops);
  if (tokens.empty()) return in.Unexpected("a value");
  ast::Cell cell{.sql = TextOf(tokens)};
  const Token& token = tokens[0];
  if (tokens.size() > 1) return cell;
  if (token.Is("DEFAULT")) cell.kind = ast::Cell::kDefault;
  if (token.Is("NULL")) cell.kind = ast::Cell::kNull;
  if (token.kind == Token::kString) cell.kind = ast::Cell::kString;
  if (token.kind == Token::kNumber && token.text.size() <= kBigintDigits &&
      token.text.find('.') == std::string_view::npos) {
    cell.kind = ast::Cell::kInteger;
  }
  return cell;
}

arrow::Status ParseValues(TokenReader& in, ast::Insert* insert) {
  do {
    ARROW_RETURN_NOT_OK(in.Expect("("));
    std::vector<ast::Cell>& row = insert->values.emplace_back();
    do {
      ARROW_ASSIGN_OR_RAISE(row.emplace_back(), ParseCell(in, {","}));
    } while (in.Accept(",") && !in.Peek().Is(")"));
    ARROW_RETURN_NOT_OK(in.Expect(")"));
  } while (in.Accept(",") && in.Peek().Is("("));
  return arrow::Status::OK();
}

bool AtOnConflict(const TokenReader& in) {
  return in.Peek().Is("ON") && in.Peek(1).Is("CONFLICT") &&
         (in.Peek(2).Is("DO") || in.Peek(2).Is("("));
}

/// Takes what may follow VALUES that lie in `depth` brackets. False if the source goes on.
bool TakeValuesEnd(TokenReader& in, size_t depth) {
  for (;; --depth) {
    if (in.AtAny({"ORDER", "LIMIT", "OFFSET", "FETCH"})) in.TakeUntil({"ON", "RETURNING"});
    if (depth == 0) return in.AtEnd() || in.AtAny({"ON", "RETURNING"});
    if (!in.Accept(")")) return false;
  }
}

arrow::Status ParseSource(TokenReader& in, ast::Insert* insert) {
  if (in.Accept({"DEFAULT", "VALUES"})) {
    insert->values.emplace_back();
    return arrow::Status::OK();
  }
  const TokenReader start = in;
  size_t depth = 0;
  while (in.Accept("(")) ++depth;
  if (in.Accept("VALUES")) {
    ARROW_RETURN_NOT_OK(ParseValues(in, insert));
    const Token* after = &in.Peek();
    if (TakeValuesEnd(in, depth)) {
      insert->before_values.assign(depth, '(');
      insert->after_values = TextOf({after, &in.Peek()});
      return arrow::Status::OK();
    }
    insert->values.clear();  // They begin a longer query.
  }
  in = start;
  const Token* first = &in.Peek();
  in.TakeUntil({"ON", "RETURNING"});
  while (in.Peek().Is("ON") && !AtOnConflict(in)) {  // a join's
    in.Take();
    in.TakeUntil({"ON", "RETURNING"});
  }
  insert->query = TextOf({first, &in.Peek()});
  return insert->query.empty() ? in.Unexpected("VALUES or a query") : arrow::Status::OK();
}

arrow::Result<ast::Statement> ParseInsert(TokenReader& in, std::string with) {
  using ast::OnConflict;
  ast::Insert insert{.with = std::move(with)};
  const bool upsert = in.Accept("UPSERT");
  if (upsert || in.Accept({"INSERT", "OR", "REPLACE"})) {
    insert.on_conflict = OnConflict::kUpdate;
  } else if (in.Accept({"INSERT", "OR", "IGNORE"})) {
    insert.on_conflict = OnConflict::kIgnore;
  } else if (in.Take().Is("REPLACE")) {
    insert.on_conflict = OnConflict::kReplace;
  }
  ARROW_RETURN_NOT_OK(in.Expect("INTO"));
  ARROW_ASSIGN_OR_RAISE(insert.table, in.Table());
  insert.by_name = in.Accept({"BY", "NAME"});
  const bool by_position = in.Accept({"BY", "POSITION"});
  const Token& second = in.Peek(1);
  const bool listed = second.is_name() && (in.Peek(2).Is(",") || in.Peek(2).Is(")"));
  if (!insert.by_name && in.Peek().Is("(") && listed) {
    ARROW_ASSIGN_OR_RAISE(insert.columns, in.ColumnList());
  }
  ARROW_RETURN_NOT_OK(ParseSource(in, &insert));
  if (insert.by_name && insert.query.empty()) return Invalid("BY NAME needs a query, not VALUES");
  if (upsert && !by_position && insert.columns.empty()) insert.by_name = !insert.query.empty();
  if (insert.on_conflict == OnConflict::kFail && in.Accept({"ON", "CONFLICT", "DO", "NOTHING"})) {
    insert.on_conflict = OnConflict::kIgnore;
  } else if (AtOnConflict(in)) {
    return Invalid(
        "that ON CONFLICT is not supported; use UPSERT INTO, REPLACE INTO, or "
        "ON CONFLICT DO NOTHING");
  }
  ARROW_RETURN_NOT_OK(NoReturning(in));
  return insert;
}

arrow::Result<ast::Target> ParseTarget(TokenReader& in, std::string with) {
  ast::Target target{.with = std::move(with)};
  ARROW_ASSIGN_OR_RAISE(target.table, in.Table());
  target.alias = target.table.name;
  const bool keyword = in.AtAny({"SET", "USING", "WHERE", "RETURNING", "LIMIT", "ORDER"});
  // Only a name before a clause is an alias: `DELETE FROM t x` must not hide a typing error.
  const Token& after = in.Peek(1);
  const bool before_clause = after.Is("SET") || after.Is("USING") || after.Is("WHERE");
  if (in.Accept("AS") || (!keyword && before_clause)) {
    ARROW_ASSIGN_OR_RAISE(target.alias, in.Name("an alias"));
  }
  return target;
}

arrow::Status ParseFilter(TokenReader& in, std::string_view join_keyword, ast::Target* target) {
  if (in.Accept(join_keyword)) {
    ARROW_ASSIGN_OR_RAISE(target->joined,
                          in.Text("a table", {"WHERE", "RETURNING", "LIMIT", "ORDER", "UNION"}));
  }
  if (in.Accept("WHERE")) {
    ARROW_ASSIGN_OR_RAISE(target->where, in.Text("a condition", {"RETURNING", "LIMIT", "ORDER"}));
  }
  if (in.AtAny({"LIMIT", "ORDER"})) {
    return Invalid("UPDATE and DELETE take no ORDER BY or LIMIT; pick the keys in a subquery");
  }
  return NoReturning(in);
}

arrow::Result<ast::Statement> ParseUpdate(TokenReader& in, std::string with) {
  ast::Update update;
  ARROW_ASSIGN_OR_RAISE(update.target, ParseTarget(in, std::move(with)));
  ARROW_RETURN_NOT_OK(in.Expect("SET"));
  do {
    if (in.Peek().Is("("))
      return Invalid("SET (a, b) = ... is not supported; write SET a = ..., b = ...");
    auto& [column, cell] = update.assignments.emplace_back();
    ARROW_ASSIGN_OR_RAISE(column, in.Name("a column's name"));
    ARROW_RETURN_NOT_OK(in.Expect("="));
    ARROW_ASSIGN_OR_RAISE(cell, ParseCell(in, {",", "FROM", "WHERE", "RETURNING"}));
  } while (in.Accept(","));
  ARROW_RETURN_NOT_OK(ParseFilter(in, "FROM", &update.target));
  return update;
}

}  // namespace

bool AtWrite(const TokenReader& in) {
  return in.AtAny({"INSERT", "UPSERT", "REPLACE", "UPDATE", "DELETE", "TRUNCATE"});
}

arrow::Result<ast::Statement> ParseWrite(TokenReader& in, std::string with) {
  if (in.Accept("UPDATE")) return ParseUpdate(in, std::move(with));
  ast::Delete erase;
  if (in.Accept("TRUNCATE")) {
    in.Accept("TABLE");
    ARROW_ASSIGN_OR_RAISE(erase.target.table, in.Table());
    erase.target.alias = erase.target.table.name;
    return erase;
  }
  if (!in.Accept("DELETE")) return ParseInsert(in, std::move(with));
  ARROW_RETURN_NOT_OK(in.Expect("FROM"));
  ARROW_ASSIGN_OR_RAISE(erase.target, ParseTarget(in, std::move(with)));
  ARROW_RETURN_NOT_OK(ParseFilter(in, "USING", &erase.target));
  return erase;
}

}  // namespace hayfork
