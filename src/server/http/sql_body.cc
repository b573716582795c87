#include "server/http/sql_body.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <utility>

#include <arrow/scalar.h>
#include <arrow/type.h>
#include <arrow/util/decimal.h>
#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "sql/lexer.h"

namespace hayfork {
namespace {

struct JsonDecimal {
  arrow::Decimal128 digits;
  int32_t precision = 0;
  int32_t scale = 0;

  /// Returns nothing if the number needs more than 38 digits.
  static std::optional<JsonDecimal> Read(std::string_view text) {
    JsonDecimal d;
    if (!arrow::Decimal128::FromString(text, &d.digits, &d.precision, &d.scale).ok()) return {};
    d.precision = std::max({d.precision, d.scale, 1});
    if (d.scale < 0 || d.precision > arrow::Decimal128Type::kMaxPrecision) return {};
    // As in SQL's literal 0.5, the zero counts as a digit. Without it, a cast to text gives ".5".
    if (d.precision == d.scale && d.precision < arrow::Decimal128Type::kMaxPrecision) ++d.precision;
    return d;
  }

  /// Whether DuckDB's cast surely gives `number`. Past 53 bits it rounds twice.
  bool CastsTo(double number) const {
    constexpr int kExactPowers = 22;
    constexpr int kWordDigits = 18;
    const arrow::Decimal128 size(arrow::Decimal128::Abs(digits));
    if (size < arrow::Decimal128(int64_t{1} << 53)) return scale <= kExactPowers;
    if (scale == 0) return size.ToIntegerString() == fmt::format("{:.0f}", std::abs(number));
    if (precision > kWordDigits) return false;
    const uint64_t unit = arrow::Decimal128::GetScaleMultiplier(scale).low_bits();
    const uint64_t whole = size.low_bits() / unit;
    const auto part = static_cast<double>(size.low_bits() % unit) / static_cast<double>(unit);
    return static_cast<double>(whole) + part == std::abs(number);
  }
};

bool IsWholeNumber(std::string_view text) {
  return text.find_first_of(".eE") == std::string_view::npos;
}

/// Whether `text` is how a program may have written the double `rounded`: with at most 17 digits
/// between its first and its last that are not zero.
bool IsWrittenDouble(double rounded, std::string_view text) {
  constexpr int kDoubleDigits = 17;
  const std::string_view digits = text.substr(0, text.find_first_of("eE"));
  const size_t first = digits.find_first_of("123456789");
  if (first == std::string_view::npos) return true;
  const std::string_view inner = digits.substr(first, digits.find_last_of("123456789") + 1 - first);
  return rounded != 0 && std::ssize(inner) - std::ranges::count(inner, '.') <= kDoubleDigits;
}

/// A decimal, which keeps every digit; but a double that is written in its shortest form stays one
/// if it would not come back from the decimal. Nothing for a number that neither can hold.
std::optional<Value> ExactNumber(double rounded, const std::string& text) {
  const std::optional<JsonDecimal> exact = JsonDecimal::Read(text);
  if (!exact && (IsWholeNumber(text) || !IsWrittenDouble(rounded, text))) return std::nullopt;
  if (!exact || (rounded == 0 && std::signbit(rounded))) return Value(rounded);
  if (!IsWholeNumber(text) && !exact->CastsTo(rounded)) {
    const auto shortest = JsonDecimal::Read(fmt::format("{}", rounded));
    if (shortest && shortest->digits == exact->digits && shortest->scale == exact->scale) {
      return Value(rounded);
    }
  }
  return Value(std::make_shared<arrow::Decimal128Scalar>(
      exact->digits, arrow::decimal128(exact->precision, exact->scale)));
}

/// Reads the body as a stream of events, which spares a lookup the building of a tree.
class SqlBodyReader final : public nlohmann::json_sax<nlohmann::json> {
 public:
  SqlBodyReader(std::string& sql, std::vector<Value>& parameters)
      : sql_(sql), parameters_(parameters) {}

  bool null() override { return (depth_ == 1 && key_ == "parameters") || Add(nullptr); }
  bool boolean(bool value) override { return Add(value); }
  bool number_integer(int64_t value) override { return Add(value); }
  bool number_unsigned(uint64_t value) override { return Add(value); }
  bool number_float(double value, const std::string& text) override {
    std::optional<Value> number = ExactNumber(value, text);
    return number ? Add(*std::move(number))
                  : Fail("a number has more than 38 digits; send it as text, and cast that");
  }
  bool binary(binary_t& /*bytes*/) override { return false; }

  bool string(std::string& text) override {
    if (depth_ != 1 || key_ != "sql") return Add(text);
    sql_ = text;
    has_sql = true;
    return true;
  }

  bool key(std::string& name) override {
    if (depth_ == 1) key_ = name;
    if (depth_ == 2 && key_ == "parameters") places[AsciiLower(name)] = parameters_.size();
    return true;
  }

  bool start_object(size_t /*size*/) override { return depth_++ == 0 || Nest(); }
  bool start_array(size_t /*size*/) override { return depth_++ == 0 ? Fail(kForm) : Nest(); }
  bool end_object() override { return depth_-- > 0; }
  bool end_array() override { return depth_-- > 0; }

  bool parse_error(size_t position, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    return Fail(
        fmt::format("the body is not JSON, at byte {}; send bare SQL as text/plain", position));
  }

  static constexpr std::string_view kForm =
      R"(the body must be {"sql": "...", "parameters": [...] or {...}})";

  bool has_sql = false;
  /// The position of each named parameter, by its name in lower case.
  std::map<std::string, size_t> places;
  std::string problem;

 private:
  bool Fail(std::string_view message) {
    problem = message;
    return false;
  }

  bool Nest() {
    if (key_ != "parameters" || depth_ == 2) return true;
    return Fail(
        "a parameter must be a string, a number, a boolean or null; cast text for other types");
  }

  bool Add(Value value) {
    if (key_ != "parameters") return true;
    if (depth_ != 2) return Fail(kForm);
    parameters_.push_back(std::move(value));
    return true;
  }

  std::string& sql_;
  std::vector<Value>& parameters_;
  int depth_ = 0;
  std::string key_;
};

bool Touches(const Token& left, const Token& right) {
  return left.text.end() == right.text.begin();
}

/// Puts `$1`, `$2` and so on for the names, and the values in that order.
arrow::Status NumberParameters(const std::map<std::string, size_t>& places, std::string& sql,
                               std::vector<Value>& parameters) {
  const std::vector<Token> tokens = Tokenize(sql);
  std::map<std::string, size_t> numbers;
  std::vector<Value> ordered;
  std::string numbered;
  const char* copied = sql.data();
  for (size_t i = 0; i + 1 < tokens.size(); ++i) {
    const Token& token = tokens[i];
    // Not the colon of a cast, a slice, a struct or an alias, which touches what is before it.
    const bool infix =
        i > 0 && Touches(tokens[i - 1], token) &&
        (tokens[i - 1].kind != Token::kSymbol || tokens[i - 1].Is(":") || tokens[i - 1].Is(")"));
    const bool colon = token.Is(":") && !infix && tokens[i + 1].kind == Token::kWord &&
                       Touches(token, tokens[i + 1]);
    if (!colon && token.kind != Token::kParameter) continue;
    const std::string_view name = colon ? tokens[++i].text : token.text.substr(1);
    const auto place = places.find(AsciiLower(name));
    if (place == places.end())
      return Invalid("parameter {}{} is given no value", token.text[0], name);
    const auto [number, fresh] = numbers.emplace(place->first, ordered.size() + 1);
    if (fresh) ordered.push_back(parameters[place->second]);
    numbered.append(copied, token.text.data()).append(fmt::format("${} ", number->second));
    copied = name.data() + name.size();
  }
  sql = numbered.append(copied, sql.c_str() + sql.size());
  parameters = std::move(ordered);
  return arrow::Status::OK();
}

}  // namespace

arrow::Status ParseSqlBody(std::string_view json, std::string* sql,
                           std::vector<Value>* parameters) {
  parameters->clear();
  SqlBodyReader reader(*sql, *parameters);
  if (!nlohmann::json::sax_parse(json, &reader)) return Invalid("{}", reader.problem);
  if (!reader.has_sql) return Invalid("{}", SqlBodyReader::kForm);
  return reader.places.empty() ? arrow::Status::OK()
                               : NumberParameters(reader.places, *sql, *parameters);
}

}  // namespace hayfork
