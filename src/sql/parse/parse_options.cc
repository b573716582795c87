#include <functional>
#include <set>

#include "core/base/error.h"
#include "sql/parse/grammar.h"

namespace hayfork {
namespace {

/// Parses `(name = value, ...)`. `read_value` gets each name in lower case, and starts after its
/// `=`.
arrow::Status ParseOptions(TokenReader& in,
                           const std::function<arrow::Status(const std::string&)>& read_value) {
  ARROW_RETURN_NOT_OK(in.Expect("("));
  std::set<std::string> names;
  do {
    std::string name = "order_by";
    if (in.Accept({"ORDER", "BY"})) {
      in.Accept("=");
    } else {
      ARROW_ASSIGN_OR_RAISE(name, in.Name("an option's name"));
      ARROW_RETURN_NOT_OK(in.Expect("="));
    }
    if (!names.insert(AsciiLower(name)).second)
      return Invalid("option \"{}\" is given twice", name);
    ARROW_RETURN_NOT_OK(read_value(AsciiLower(name)));
  } while (in.Accept(",") && !in.Peek().Is(")"));
  return in.Expect(")");
}

/// Parses `a, b`, `(a, b)`, `[a, b]` or `'a, b'`. Without brackets, it ends before the next option.
arrow::Status ParseSortColumns(TokenReader& in, std::vector<std::string>* columns) {
  const std::string_view close = in.Accept("(") ? ")" : in.Accept("[") ? "]" : "";
  if (!close.empty() && in.Accept(close)) return arrow::Status::OK();
  do {
    if (in.Peek().kind == Token::kString) {
      const std::string text = in.Take().Unquoted();
      const std::vector<Token> tokens = Tokenize(text);
      TokenReader inner(tokens);
      if (!inner.AtEnd()) ARROW_RETURN_NOT_OK(ParseSortColumns(inner, columns));
      ARROW_RETURN_NOT_OK(inner.ExpectEnd());
    } else {
      ARROW_ASSIGN_OR_RAISE(columns->emplace_back(), in.Name("a column's name"));
    }
    in.Accept("ASC");
    if (in.AtAny({"DESC", "NULLS", "(", "."})) {
      return Invalid("ORDER BY takes whole columns, ascending; min_max serves either direction");
    }
  } while (!in.Peek(1).Is(")") && !in.Peek(2).Is("=") && in.Accept(","));
  if (close.empty()) return arrow::Status::OK();
  in.Accept(",");
  return in.Expect(close);
}

arrow::Status ParseTableSetting(TokenReader& in, const std::string& name,
                                ast::TableSettings* settings) {
  if (name == "order_by") {
    if (settings->order_by) return Invalid("ORDER BY is given twice");
    return ParseSortColumns(in, &settings->order_by.emplace());
  }
  ARROW_ASSIGN_OR_RAISE(const std::string value, in.SettingValue({","}));
  if (name == "store") {
    ARROW_ASSIGN_OR_RAISE(settings->store, FindStore(value));
  } else if (name == "fragment_rows") {
    settings->fragment_rows = ParseWholeNumber(value);
    if (!settings->fragment_rows) {
      return Invalid("FRAGMENT_ROWS must be a whole number, not {}", value);
    }
  } else if (name == "key_bloom_filter") {
    settings->key_bloom_filter = SameName(value, "ENABLED");
    if (!*settings->key_bloom_filter && !SameName(value, "DISABLED")) {
      return Invalid("KEY_BLOOM_FILTER must be ENABLED or DISABLED, not {}", value);
    }
  } else if (!name.starts_with("auto_partitioning_") && name != "partition_count" &&
             name != "uniform_partitions" && name != "partition_at_keys") {
    return Invalid(
        "a table has no option \"{}\"; it takes STORE, FRAGMENT_ROWS, ORDER_BY, KEY_BLOOM_FILTER "
        "and partition settings",
        name);
  }
  return arrow::Status::OK();
}

}  // namespace

arrow::Result<IndexParameters> ParseIndexParameters(TokenReader& in) {
  IndexParameters parameters;
  ARROW_RETURN_NOT_OK(ParseOptions(in, [&](const std::string& name) {
    return in.SettingValue({","}).Value(&parameters[name]);
  }));
  return parameters;
}

arrow::Status ParseTableSettings(TokenReader& in, ast::TableSettings* settings) {
  return ParseOptions(
      in, [&](const std::string& name) { return ParseTableSetting(in, name, settings); });
}

arrow::Status ParseTableClauses(TokenReader& in, ast::TableSettings* settings) {
  while (true) {
    if (in.Accept("WITH")) {
      ARROW_RETURN_NOT_OK(ParseTableSettings(in, settings));
    } else if (in.Accept({"ORDER", "BY"})) {
      ARROW_RETURN_NOT_OK(ParseTableSetting(in, "order_by", settings));
    } else if (in.Accept({"PARTITION", "BY"})) {
      ARROW_RETURN_NOT_OK(in.Expect("HASH"));
      ARROW_ASSIGN_OR_RAISE(settings->partition_by, in.ColumnList());
    } else {
      return arrow::Status::OK();
    }
  }
}

}  // namespace hayfork
