#include <map>
#include <utility>

#include <fmt/ranges.h>

#include "core/base/error.h"
#include "sql/parse/grammar.h"

namespace hayfork {
namespace {

using CopyOptions = std::map<std::string, std::string>;

std::string QuotedNames(std::vector<std::string> names) {
  for (std::string& name : names) name = Quote(name, '"');
  return fmt::format("{}", fmt::join(names, ", "));
}

/// Parses `NAME [value]`. Outside brackets, where nothing separates the options, a value is a
/// string.
arrow::Status ParseCopyOption(TokenReader& in, bool in_brackets, CopyOptions& options) {
  ARROW_ASSIGN_OR_RAISE(const std::string written, in.Name("an option, such as FORMAT"));
  std::string name = AsciiLower(written);
  if (!in_brackets && (name == "force" || name == "partition")) {
    name += "_" + AsciiLower(in.Take().text);
  }
  if (!in.Accept("=")) in.Accept("AS");
  std::string value = "true";
  if (!in_brackets && (name == "csv" || name == "json" || name == "parquet")) {
    value = std::exchange(name, "format");
  } else if (in_brackets && !in.AtAny({",", ")"})) {
    value = TextOf(in.TakeUntil({","}));
  } else if (in.Peek().Is("(")) {
    ARROW_ASSIGN_OR_RAISE(const auto columns, in.ColumnList());
    value = fmt::format("({})", QuotedNames(columns));
  } else if (name == "format" || in.Peek().Is("*") || in.Peek().kind == Token::kString ||
             in.Peek().kind == Token::kOtherString) {
    value = in.Take().text;
  }
  if (options.emplace(name, std::move(value)).second) return arrow::Status::OK();
  return Invalid("option \"{}\" is given twice", written);
}

arrow::Result<CopyOptions> ParseCopyOptions(TokenReader& in) {
  CopyOptions options;
  in.Accept("WITH");
  if (!in.Accept("(")) {
    while (!in.AtEnd()) ARROW_RETURN_NOT_OK(ParseCopyOption(in, false, options));
    return options;
  }
  do {
    if (!in.Peek().Is(")")) ARROW_RETURN_NOT_OK(ParseCopyOption(in, true, options));
  } while (in.Accept(","));
  ARROW_RETURN_NOT_OK(in.Expect(")"));
  return options;
}

/// Parses a path, which is a string, a parameter, or an expression in brackets.
arrow::Result<std::string> ParseCopyPath(TokenReader& in) {
  const Token::Kind kind = in.Peek().kind;
  if (kind == Token::kString || kind == Token::kOtherString || kind == Token::kParameter) {
    return std::string(in.Take().text);
  }
  if (!in.Accept("(")) return in.Unexpected("a file's name in single quotes");
  ARROW_ASSIGN_OR_RAISE(const std::string expression, in.Text("a file's name"));
  ARROW_RETURN_NOT_OK(in.Expect(")"));
  return "(" + expression + ")";
}

/// COPY TO also takes STDOUT, and a name without quotes.
arrow::Result<std::string> ParseExportPath(TokenReader& in) {
  if (in.Accept("STDOUT")) return std::string("'/dev/stdout'");
  if (!in.Peek().is_name()) return ParseCopyPath(in);
  std::string name = in.Take().Unquoted();
  while (in.Accept(".")) name += "." + in.Take().Unquoted();
  return Quote(name, '\'');
}

}  // namespace

arrow::Result<ast::Statement> ParseCopy(TokenReader& in) {
  ast::Export copy;
  if (in.Peek().Is("(")) {
    copy.query = TextOf(in.TakeUntil({"TO", "FROM"}));
  } else {
    ARROW_ASSIGN_OR_RAISE(TableName table, in.Table());
    std::vector<std::string> columns;
    if (in.Peek().Is("(")) {
      ARROW_ASSIGN_OR_RAISE(columns, in.ColumnList());
    }
    if (in.Accept("FROM")) {
      ast::Import import{std::move(table), std::move(columns)};
      ARROW_ASSIGN_OR_RAISE(import.path, ParseCopyPath(in));
      ARROW_ASSIGN_OR_RAISE(import.options, ParseCopyOptions(in));
      return import;
    }
    copy.query = fmt::format("(SELECT {} FROM {})", columns.empty() ? "*" : QuotedNames(columns),
                             table.is_text ? Quote(table.name, '\'') : table.ToSql());
  }
  ARROW_RETURN_NOT_OK(in.Expect("TO"));
  ARROW_ASSIGN_OR_RAISE(copy.path, ParseExportPath(in));
  ARROW_ASSIGN_OR_RAISE(copy.options, ParseCopyOptions(in));
  return copy;
}

}  // namespace hayfork
