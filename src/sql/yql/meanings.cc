#include "sql/yql/meanings.h"

#include <algorithm>
#include <vector>

#include <fmt/args.h>
#include <fmt/ranges.h>

#include "core/base/error.h"
#include "sql/lexer.h"
#include "sql/yql/type_names.h"

namespace hayfork {
namespace {

/// Puts the operands into `body`, at `{0}`, `{1}` and so on. A body repeats its operands. So that
/// nested expressions do not grow exponentially, and a `?` stays one parameter, long operands are
/// written once and passed to a lambda.
std::string FillIn(std::string_view body, const std::vector<std::string_view>& operands) {
  constexpr size_t kMostRepeatedBytes = 60;
  const bool repeats = std::ranges::all_of(operands, [](std::string_view operand) {
    return operand.size() <= kMostRepeatedBytes && operand.find('?') == std::string_view::npos;
  });
  fmt::dynamic_format_arg_store<fmt::format_context> names;
  std::vector<std::string> members;
  members.reserve(operands.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    names.push_back(repeats ? fmt::format("({})", operands[i]) : fmt::format("yql_.v{}", i));
    members.push_back(fmt::format("'v{}': {}", i, operands[i]));
  }
  const std::string filled = fmt::vformat(body, names);
  if (repeats) return fmt::format("({})", filled);
  return fmt::format("list_transform([{{{}}}], lambda yql_: {})[1]", fmt::join(members, ", "),
                     filled);
}

bool IsNumberLiteral(std::string_view text) {
  Lexer lexer(text, Dialect::kYql);
  const Token::Kind kind = lexer.Next().kind;
  return (kind == Token::kNumber || kind == Token::kOtherNumber) &&
         lexer.Next().kind == Token::kEnd;
}

/// The branches of a CASE that give the number which a date, a time or an interval is stored as.
std::string TimesAsNumbers(std::string_view type) {
  return fmt::format(
      "WHEN typeof({{0}}) = 'DATE' THEN TRY_CAST(TRY_CAST({{0}} AS DATE) - DATE '1970-01-01' AS "
      "{0}) "
      "WHEN typeof({{0}}) = 'TIMESTAMP_S' THEN TRY_CAST(epoch(TRY_CAST({{0}} AS TIMESTAMP)) AS "
      "{0}) "
      "WHEN typeof({{0}}) LIKE 'TIMESTAMP%' "
      "THEN TRY_CAST(epoch_us(TRY_CAST({{0}} AS TIMESTAMP)) AS {0}) "
      "WHEN typeof({{0}}) = 'INTERVAL' THEN TRY_CAST(epoch_us(TRY_CAST({{0}} AS INTERVAL)) AS "
      "{0}) ",
      type);
}

/// The branch of a CASE that gives NULL for text of another form, of which DuckDB reads many.
std::string OnlyTextLike(std::string_view pattern) {
  return fmt::format(
      "WHEN typeof({{0}}) = 'VARCHAR' AND NOT regexp_full_match({{0}}::VARCHAR, '{}') THEN NULL ",
      pattern);
}

std::string ToInteger(std::string_view type) {
  return OnlyTextLike("[+-]?[0-9]+|0x[0-9a-fA-F]+") + TimesAsNumbers(type) +
         fmt::format(
             "WHEN typeof({{0}}) IN ('FLOAT', 'DOUBLE') "
             "THEN TRY_CAST(trunc(TRY_CAST({{0}} AS DOUBLE)) AS {}) "
             "WHEN typeof({{0}}) LIKE 'DECIMAL%' AND regexp_matches({{0}}::VARCHAR, '[.].*[1-9]') "
             "THEN error('a CAST of a Decimal with a fraction to an integer is not supported; "
             "use round() or trunc() first') ",
             type);
}

/// YQL rounds a half to the even digit, and DuckDB away from zero.
std::string ToDecimal(std::string_view type) {
  const std::vector<Token> tokens = Tokenize(type, Dialect::kYql);
  const int64_t scale = tokens.size() > 4 ? ParseWholeNumber(tokens[4].text).value_or(0) : 0;
  const std::string tie =
      scale == 0 ? "([02468])[.]50*$" : fmt::format("([.][0-9]{{{{{}}}}}[02468])50*$", scale - 1);
  return OnlyTextLike("[^ _]*") +
         fmt::format(R"(WHEN typeof({{0}}) = 'VARCHAR' OR typeof({{0}}) LIKE 'DECIMAL%' )"
                     R"(THEN TRY_CAST(regexp_replace({{0}}::VARCHAR, '{}', '\\1') AS {}) )",
                     tie, type);
}

constexpr std::string_view kToText =
    "WHEN typeof({0}) IN ('FLOAT', 'DOUBLE') THEN regexp_replace({0}::VARCHAR, '[.]0$', '') "
    "WHEN typeof({0}) LIKE 'DECIMAL%' AND contains({0}::VARCHAR, '.') "
    "THEN rtrim(rtrim({0}::VARCHAR, '0'), '.') "
    "WHEN typeof({0}) IN ('TIMESTAMP', 'TIMESTAMP_S') "
    "THEN replace(strftime(TRY_CAST({0} AS TIMESTAMP), '%Y-%m-%dT%H:%M:%S.%fZ'), '.000000', '') "
    "WHEN typeof({0}) = 'INTERVAL' THEN error('a CAST of an Interval to text is not supported') ";

constexpr std::string_view kToInterval =
    "WHEN typeof({0}) LIKE '%INT' OR typeof({0}) LIKE '%INTEGER' "
    "THEN to_microseconds(TRY_CAST({0} AS BIGINT)) "
    "WHEN typeof({0}) = 'VARCHAR' "
    "THEN error('a CAST of text to an Interval is not supported; for a constant, call Interval') ";

/// `type` is DuckDB's name. The narrow types of YQL hold the years from 1970 to 2105.
std::string CastToTime(std::string_view value, std::string_view type, bool is_narrow) {
  const bool is_date = type == "DATE";
  const bool has_fraction = type == "TIMESTAMP";
  const std::string pattern =
      fmt::format("[0-9]+-[0-9]+-[0-9]+{}{}", is_date ? "" : "T[0-9]+:[0-9]+:[0-9]+",
                  is_date        ? ""
                  : has_fraction ? "([.][0-9]+)?(Z|[+-][0-9:]+)"
                                 : "(Z|[+-][0-9:]+)");
  const std::string moment = fmt::format(
      "CASE {} WHEN typeof({{0}}) LIKE '%INT' OR typeof({{0}}) LIKE '%INTEGER' "
      "THEN make_timestamp(TRY_CAST(TRY_CAST({{0}} AS HUGEINT) * {} AS BIGINT)) "
      "WHEN typeof({{0}}) = 'VARCHAR' THEN make_timestamp(epoch_us(TRY_CAST({} AS TIMESTAMPTZ))) "
      "ELSE TRY_CAST({{0}} AS TIMESTAMP) END",
      OnlyTextLike(pattern),
      is_date        ? "86400000000"
      : has_fraction ? "1"
                     : "1000000",
      is_date ? "{0}::VARCHAR || 'T00:00:00Z'" : "{0}");
  const std::string result = fmt::format("CASE WHEN {} THEN TRY_CAST({} AS {}) END",
                                         is_narrow ? "year({0}) BETWEEN 1970 AND 2105" : "true",
                                         has_fraction ? "{0}" : "date_trunc('second', {0})", type);
  return FillIn(result, {FillIn(moment, {value})});
}

/// The positions count bytes from 0, and NULL stands for the start or the end.
std::string Substring(std::span<const std::string> arguments) {
  return FillIn(
      "CASE WHEN {1} < 0 OR {2} < 0 THEN error('SUBSTRING takes no negative number') "
      "ELSE decode(array_slice(encode({0}), coalesce({1}, 0)::BIGINT + 1, "
      "coalesce({1}, 0)::BIGINT + coalesce({2}, 4294967295)::BIGINT)) END",
      {arguments[0], arguments[1], arguments.size() > 2 ? std::string_view(arguments[2]) : "NULL"});
}

std::string NullIfAnyIs(std::string_view function, std::span<const std::string> arguments) {
  std::vector<std::string> places(arguments.size());
  for (size_t i = 0; i < places.size(); ++i) places[i] = fmt::format("{{{}}}", i);
  return FillIn(
      fmt::format("CASE WHEN {} IS NOT NULL THEN {}({}) END",
                  fmt::join(places, " IS NOT NULL AND "), function, fmt::join(places, ", ")),
      {arguments.begin(), arguments.end()});
}

}  // namespace

std::optional<std::string> YqlOperator(std::string_view left, std::string_view symbol,
                                       std::string_view right) {
  if (symbol == "^") return fmt::format("xor({}, {})", left, right);
  if (symbol == "??") return fmt::format("coalesce({}, {})", left, right);
  if (symbol == "/") {
    return FillIn(
        "CASE WHEN typeof({0}) LIKE 'DECIMAL%' OR typeof({1}) LIKE 'DECIMAL%' "
        "THEN error('dividing Decimals is not supported; CAST them to Double') "
        "WHEN {1} <> 0 THEN {0} // {1} "
        "WHEN typeof({0} // {1}) IN ('FLOAT', 'DOUBLE') THEN cast_to_type({0} / {1}, {0} // {1}) "
        "END",
        {left, right});
  }
  if (symbol == "%" && !(IsNumberLiteral(right) && !right.starts_with('0'))) {
    return FillIn(
        "CASE WHEN {1} <> 0 OR typeof({0} % {1}) IN ('FLOAT', 'DOUBLE') THEN {0} % {1} END",
        {left, right});
  }
  if (IsNumberLiteral(left) || IsNumberLiteral(right)) return std::nullopt;
  if (symbol == "*") {
    return FillIn(
        "CASE WHEN typeof({0}) LIKE 'DECIMAL%' AND typeof({1}) LIKE 'DECIMAL%' "
        "THEN error('multiplying two Decimals is not supported; CAST them to Double') "
        "ELSE {0} * {1} END",
        {left, right});
  }
  if (symbol != "+" && symbol != "-") return std::nullopt;
  // A Date that an Interval moves stays at midnight.
  return FillIn(
      fmt::format("CASE WHEN typeof({{0}}) = 'DATE' AND typeof({{1}}) = 'DATE' "
                  "THEN error('subtracting Dates is not supported; CAST them to Timestamp') "
                  "WHEN 'DATE' IN (typeof({{0}}), typeof({{1}})) AND typeof({0}) = 'TIMESTAMP' "
                  "THEN cast_to_type(TRY_CAST({0} AS DATE), {0}) ELSE {0} END",
                  fmt::format("{{0}} {} {{1}}", symbol)),
      {left, right});
}

std::string YqlSubscript(std::string_view container, std::string_view index) {
  return FillIn(
      "{0}[CASE WHEN typeof({0}) NOT LIKE '%]' THEN {1} WHEN TRY_CAST({1} AS BIGINT) >= 0 "
      "THEN cast_to_type(TRY_CAST({1} AS BIGINT) + 1, {1}) END]",
      {container, index});
}

std::string YqlCast(std::string_view value, std::string_view type) {
  const Token name = Lexer(type, Dialect::kYql).Next();
  const std::string_view duck = DuckTypeName(name.text, Dialect::kYql);
  // A type that only DuckDB has, or a list, keeps DuckDB's cast.
  if (duck.empty() || type.find_first_of("[{") != std::string_view::npos) {
    return fmt::format("CAST({} AS {})", value, type);
  }
  if (duck == "DATE" || duck.starts_with("TIMESTAMP")) {
    return CastToTime(value, duck, !name.text.ends_with("32") && !name.text.ends_with("64"));
  }
  std::string cases;
  if (duck.ends_with("INT") || duck.ends_with("INTEGER")) cases = ToInteger(duck);
  if (duck == "FLOAT" || duck == "DOUBLE") cases = OnlyTextLike("[^ _]*") + TimesAsNumbers(duck);
  if (duck == "DECIMAL") cases = ToDecimal(type);
  if (duck == "BOOLEAN") cases = OnlyTextLike("(?i)true|false");
  if (duck == "VARCHAR") cases = kToText;
  if (duck == "INTERVAL") cases = kToInterval;
  if (cases.empty()) return fmt::format("TRY_CAST({} AS {})", value, type);
  return FillIn(fmt::format("CASE {}ELSE TRY_CAST({{0}} AS {}) END", cases, type), {value});
}

arrow::Result<std::optional<std::string>> YqlFunction(std::string_view name,
                                                      std::span<const std::string> arguments,
                                                      std::string_view window) {
  const auto is = [&](std::initializer_list<std::string_view> names, size_t least, size_t most) {
    return arguments.size() >= least && arguments.size() <= most &&
           std::ranges::any_of(names, [&](std::string_view each) { return SameName(each, name); });
  };
  if (is({"CORR", "COVAR_POP", "COVAR_SAMP", "HISTOGRAM", "MODE", "JSON_EXISTS", "JSON_VALUE",
          "VERSION"},
         0, SIZE_MAX)) {
    return Invalid(
        "{} is not supported in the yql dialect, since DuckDB's function of that name means "
        "something else; for that one, put the name in backticks",
        AsciiUpper(name));
  }
  if (is({"LENGTH", "LEN"}, 1, 1)) return fmt::format("strlen({})", arguments[0]);
  if (is({"SUBSTRING"}, 2, 3)) return Substring(arguments);
  if (is({"IF"}, 2, 2)) return fmt::format("if({}, {}, NULL)", arguments[0], arguments[1]);
  if (is({"GREATEST", "MAX_OF"}, 1, SIZE_MAX)) return NullIfAnyIs("greatest", arguments);
  if (is({"LEAST", "MIN_OF"}, 1, SIZE_MAX)) return NullIfAnyIs("least", arguments);
  if (is({"CONCAT"}, 1, SIZE_MAX)) return NullIfAnyIs("concat", arguments);
  if (is({"COUNT_IF"}, 1, 1))
    return fmt::format("count(nullif({}, false)){}", arguments[0], window);
  if (is({"MAX_BY", "MIN_BY"}, 2, 2)) {
    return fmt::format("arg_{}_null({}){}", name.substr(0, 3), fmt::join(arguments, ", "), window);
  }
  if (is({"BOOL_AND", "BOOL_OR"}, 1, 1)) {
    // These follow three-valued logic, in which NULL lies between false and true.
    return fmt::format("(nullif({}(coalesce(({})::BOOLEAN::INTEGER * 2, 1)){}, 1) = 2)",
                       SameName(name, "BOOL_OR") ? "max" : "min", arguments[0], window);
  }
  return std::nullopt;
}

}  // namespace hayfork
