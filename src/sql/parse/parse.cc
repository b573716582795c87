#include "sql/parse/parse.h"

#include <arrow/util/utf8.h>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "sql/parameters.h"
#include "sql/parse/grammar.h"
#include "sql/yql/type_names.h"

namespace hayfork {
namespace {

/// Refuses a statement that nests too deeply. DuckDB would too, but only after seconds and
/// gigabytes.
arrow::Status CheckNesting(std::span<const Token> tokens) {
  struct Level {
    int depth = 0;
    int literal_depth = 0;
    int open_cases = 0;
  };
  std::vector<Level> levels(1);
  for (size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    Level& level = levels.back();
    if (token.Is("CASE") && i + 1 < tokens.size() && !tokens[i + 1].Is(",")) ++level.open_cases;
    if (token.Is("END") && level.open_cases > 0) --level.open_cases;
    if (level.depth + level.open_cases > kMostStatementDepth) {
      return Invalid("the statement nests deeper than the limit of {} levels", kMostStatementDepth);
    }
    if (level.literal_depth > kMostLiteralDepth) {
      return Invalid("lists and structs nest deeper than the limit of {} levels",
                     kMostLiteralDepth);
    }
    const int step = BracketStep(token);
    if (step < 0 && levels.size() > 1) levels.pop_back();
    if (step <= 0) continue;
    const bool literal = !token.Is("(") || (i > 0 && tokens[i - 1].Is("STRUCT"));
    levels.push_back({level.depth + level.open_cases + 1, level.literal_depth + (literal ? 1 : 0)});
  }
  return arrow::Status::OK();
}

/// Returns the statement's tokens without its semicolons, and a kEnd. Since the brackets balance,
/// no part of it can reach outside the query that it is later put into.
arrow::Result<std::vector<Token>> StatementTokens(std::string_view sql) {
  std::vector<Token> tokens = Tokenize(sql);
  while (tokens.size() > 1 && tokens[tokens.size() - 2].Is(";")) tokens.erase(tokens.end() - 2);
  int depth = 0;
  for (const Token& token : tokens) {
    if (token.kind == Token::kUnterminated) {
      return Invalid("syntax error: the quote or comment that starts at {:.40} never ends",
                     token.text);
    }
    if (token.Is(";")) return Invalid("there is more than one statement; run one at a time");
    depth += BracketStep(token);
    if (depth < 0) return Invalid("syntax error: a \"{}\" closes nothing", token.text);
  }
  if (depth > 0) return Invalid("syntax error: a bracket is never closed");
  return tokens;
}

/// Numbers the parameters, respells the types that DuckDB lacks, and turns information_schema,
/// which DuckDB would answer about its own empty catalog, towards ours.
arrow::Result<std::string> Rewrite(std::string_view sql, std::span<const Token> tokens,
                                   ParameterNumbering* parameters) {
  std::string rewritten;
  const char* copied = std::to_address(sql.begin());
  const auto replace = [&](const Token& token, std::string_view text) {
    rewritten.append(copied, std::to_address(token.text.begin())).append(text);
    copied = std::to_address(token.text.end());
  };
  std::vector<bool> is_type;
  for (size_t i = 0; i + 1 < tokens.size(); ++i) {
    if (const auto type = DuckTypeName(tokens[i].text, Dialect::kDuckDb); !type.empty()) {
      if (is_type.empty()) is_type = FindTypeNames(tokens);
      if (is_type[i]) replace(tokens[i], type);
    } else if (tokens[i].kind == Token::kParameter) {
      const std::optional<int> place = parameters->PlaceOf(tokens[i]);
      if (!place) {
        return Invalid(
            "parameter {}: parameters are all named, or all numbered from 1 up to the limit of "
            "2^20",
            tokens[i].text);
      }
      replace(tokens[i], fmt::format("${} ", *place + 1));
    } else if (tokens[i + 1].Is(".") && SameName(tokens[i].Unquoted(), "information_schema")) {
      const std::string table = tokens[i + 2].Unquoted();
      if (!SameName(table, "tables") && !SameName(table, "columns")) {
        return Invalid("information_schema.{} is not supported; there are tables and columns",
                       table);
      }
      replace(tokens[i], kInternalSchema);
    }
  }
  return rewritten.append(copied, std::to_address(sql.end()));
}

bool AtQuery(const TokenReader& in) {
  return in.AtAny({"SELECT", "FROM", "VALUES", "WITH", "TABLE", "(", "PIVOT", "UNPIVOT",
                   "PIVOT_WIDER", "PIVOT_LONGER", "SUMMARIZE"});
}

std::string TakeRest(TokenReader& in) { return TextOf(in.TakeUntil({})); }

/// Parses a query, or a write after its common table expressions.
arrow::Result<ast::Statement> ParseQuery(TokenReader& in) {
  const Token* first = &in.Peek();
  for (TokenReader ahead = in; first->Is("WITH") && !ahead.AtEnd();) {
    ahead.TakeUntil({"("});
    ahead.Take();
    ahead.TakeUntil({});
    ahead.Take();
    if (AtWrite(ahead)) {
      in = ahead;
      return ParseWrite(in, TextOf({first, &in.Peek()}));
    }
    if (AtQuery(ahead)) break;
  }
  return ast::Query{TakeRest(in)};
}

arrow::Result<ast::Statement> ParseExplain(TokenReader& in) {
  const bool analyze = in.Accept("ANALYZE") || in.Accept("ANALYSE");
  // To DuckDB, a bracket may also open a list of options.
  TokenReader ahead = in;
  while (ahead.Peek().Is("(")) ahead.Take();
  if (AtQuery(ahead)) {
    ARROW_ASSIGN_OR_RAISE(const ast::Statement inner, ParseQuery(in));
    if (const auto* query = std::get_if<ast::Query>(&inner))
      return ast::Explain{analyze, query->sql};
  }
  if (in.Peek().Is("("))
    return Invalid("EXPLAIN's options are not supported, apart from a bare ANALYZE");
  return Invalid("EXPLAIN of anything but a query is not supported");
}

arrow::Result<ast::Statement> ParseDescribe(TokenReader& in) {
  TokenReader ahead = in;
  const arrow::Result<TableName> name = ahead.Table();
  std::string sql = "DESCRIBE " + TakeRest(in);
  if (name.ok() && ahead.AtEnd()) return ast::Describe{*name, std::move(sql)};
  return ast::Query{std::move(sql)};
}

arrow::Result<ast::Statement> ParseShow(TokenReader& in) {
  if (in.Accept("TABLES") || in.Accept({"ALL", "TABLES"})) return ast::ShowTables{};
  if (in.Accept("INDEXES") || in.Accept("INDEX")) {
    ast::ShowIndexes show;
    if (in.Accept("FROM") || in.Accept("ON") || in.Accept("IN")) {
      ARROW_ASSIGN_OR_RAISE(show.table, in.Table());
    }
    return show;
  }
  if (in.Accept({"CREATE", "TABLE"}) || in.Accept({"CREATE", "VIEW"})) {
    ARROW_ASSIGN_OR_RAISE(TableName name, in.Table());
    return ast::ShowCreate{std::move(name)};
  }
  return Invalid("that SHOW is not supported; it takes TABLES, INDEXES or CREATE TABLE");
}

arrow::Result<ast::Statement> ParseSet(TokenReader& in, bool reset) {
  in.Accept("SESSION");
  if (in.AtAny({"GLOBAL", "LOCAL", "VARIABLE"})) {
    return Invalid("SET {} is not supported", AsciiUpper(in.Peek().text));
  }
  ast::Set set{.name = "TimeZone"};
  const bool zone = in.Accept({"TIME", "ZONE"});
  if (!zone) {
    ARROW_ASSIGN_OR_RAISE(set.name, in.Name("a setting's name"));
  }
  if (reset) return set;
  if (!zone && !in.Accept("TO")) ARROW_RETURN_NOT_OK(in.Expect("="));
  if (in.Accept("DEFAULT")) return set;
  ARROW_ASSIGN_OR_RAISE(set.value, in.SettingValue({}));
  return set;
}

arrow::Status ParseArguments(TokenReader& in, ast::Execute* execute) {
  while (!in.Peek().Is(")")) {
    TokenReader ahead = in;
    if (ahead.Take().is_name() && (ahead.Accept({":", "="}) || ahead.Accept("=>"))) {
      execute->argument_names.push_back(in.Peek().Unquoted());
      in = ahead;
    }
    ARROW_ASSIGN_OR_RAISE(execute->arguments.emplace_back(), in.Text("an argument", {","}));
    if (!in.Accept(",")) break;
  }
  const size_t named = execute->argument_names.size();
  if (named == 0 || named == execute->arguments.size()) return arrow::Status::OK();
  return Invalid("EXECUTE takes a name for every argument, or for none");
}

arrow::Result<ast::Statement> ParsePrepared(TokenReader& in) {
  const Token& verb = in.Take();
  if (verb.Is("DEALLOCATE")) in.Accept("PREPARE");
  ARROW_ASSIGN_OR_RAISE(std::string name, in.Name("a statement's name"));
  if (verb.Is("DEALLOCATE")) return ast::Deallocate{std::move(name)};
  if (verb.Is("PREPARE")) {
    ARROW_RETURN_NOT_OK(in.Expect("AS"));
    if (!AtQuery(in) && !AtWrite(in)) return in.Unexpected("a query or a write");
    return ast::Prepare{std::move(name), TakeRest(in)};
  }
  ast::Execute execute{.name = std::move(name)};
  if (in.Accept("(")) {
    ARROW_RETURN_NOT_OK(ParseArguments(in, &execute));
    ARROW_RETURN_NOT_OK(in.Expect(")"));
  }
  return execute;
}

arrow::Result<ast::Statement> ParseAny(TokenReader& in) {
  if (in.AtEnd()) return ast::Empty{};
  if (AtQuery(in)) return ParseQuery(in);
  if (AtWrite(in)) return ParseWrite(in, "");
  if (in.Accept("CREATE")) return ParseCreate(in);
  if (in.Accept("ALTER")) return ParseAlter(in);
  if (in.Accept("DROP")) return ParseDrop(in);
  if (in.Accept("EXPLAIN")) return ParseExplain(in);
  if (in.Accept("DESCRIBE") || in.Accept("DESC")) return ParseDescribe(in);
  if (in.Accept("SHOW")) return ParseShow(in);
  if (in.Accept("SET")) return ParseSet(in, false);
  if (in.Accept("RESET")) return ParseSet(in, true);
  if (in.Accept("COPY")) return ParseCopy(in);
  if (in.AtAny({"PREPARE", "EXECUTE", "DEALLOCATE"})) return ParsePrepared(in);
  const std::string verb = AsciiUpper(in.Peek().text);
  if (in.AtAny({"BEGIN", "START", "COMMIT", "END", "ROLLBACK", "ABORT", "SAVEPOINT"})) {
    return Invalid(
        "{} is not supported: there are no transactions, and each statement takes "
        "effect wholly or not at all",
        verb);
  }
  if (in.AtAny({"ANALYZE", "ATTACH", "CALL", "CHECKPOINT", "COMMENT", "CONNECT", "DETACH", "EXPORT",
                "FORCE", "IMPORT", "INSTALL", "LOAD", "MERGE", "PRAGMA", "USE", "VACUUM"})) {
    return Invalid("{} is not supported", verb);
  }
  return in.Unexpected("a statement, such as SELECT");
}

}  // namespace

arrow::Result<ParsedStatement> ParseStatement(std::string_view sql) {
  arrow::util::InitializeUTF8();
  if (!arrow::util::ValidateUTF8(sql)) return Invalid("the statement is not valid UTF-8");
  if (sql.find('\0') != std::string_view::npos) {
    return Invalid("the statement holds a NUL byte; write chr(0), or pass a parameter");
  }
  ARROW_ASSIGN_OR_RAISE(std::vector<Token> tokens, StatementTokens(sql));
  ARROW_RETURN_NOT_OK(CheckNesting(tokens));
  ParameterNumbering parameters;
  ARROW_ASSIGN_OR_RAISE(const std::string rewritten, Rewrite(sql, tokens, &parameters));
  // What is prepared is parsed again, and must keep its parameters' names until then.
  if (rewritten != sql && !tokens[0].Is("PREPARE")) {
    ARROW_ASSIGN_OR_RAISE(tokens, StatementTokens(rewritten));
  }
  TokenReader in(tokens);
  ARROW_ASSIGN_OR_RAISE(ast::Statement statement, ParseAny(in));
  ARROW_RETURN_NOT_OK(in.ExpectEnd());
  if (std::holds_alternative<ast::Prepare>(statement)) return ParsedStatement{std::move(statement)};
  return ParsedStatement{std::move(statement), parameters.names()};
}

arrow::Result<TableName> ParseTableName(std::string_view text) {
  arrow::util::InitializeUTF8();
  if (text.empty() || text.find('\0') != std::string_view::npos ||
      !arrow::util::ValidateUTF8(text)) {
    return Invalid("a table's name must be UTF-8 text, and not empty");
  }
  const std::vector<Token> tokens = Tokenize(text);
  TokenReader in(tokens);
  arrow::Result<TableName> name = in.Table();
  if (name.ok() && !name->is_text && in.AtEnd() &&
      TextOf({tokens.data(), tokens.size() - 1}) == text)
    return name;
  return TableName{.name = std::string(text)};
}

}  // namespace hayfork
