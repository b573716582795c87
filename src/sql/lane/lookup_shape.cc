#include "sql/lane/lookup_shape.h"

#include <utility>

#include "sql/keywords.h"
#include "sql/parse/token_reader.h"

namespace hayfork {
namespace {

using Function = LookupShape::Function;
using Operand = LookupShape::Operand;

class ShapeParser {
 public:
  explicit ShapeParser(std::span<const Token> tokens) : in_(tokens) {}

  bool Parse(LookupShape* shape) {
    if (!in_.Accept("SELECT") || !ParseOutputs(shape) || !in_.Accept("FROM")) return false;
    if (!ParseTable(&shape->table)) return false;
    if (!in_.Accept("WHERE")) return false;
    do {
      if (!ParseTest(&shape->tests)) return false;
    } while (in_.Accept("AND"));
    if (in_.Accept("LIMIT") && !Argument(&shape->limit.emplace())) return false;
    in_.Accept(";");
    return in_.AtEnd();
  }

 private:
  bool Name(std::string* name) {
    const Token& token = in_.Take();
    *name = token.Unquoted();
    return IsFreeName(token) && !name->empty();
  }

  bool ParseTable(TableName* table) {
    if (in_.Peek().kind == Token::kString) return in_.Table().Value(table).ok();
    if (!Name(&table->name)) return false;
    if (!in_.Accept(".")) return true;
    table->schema = table->name;
    return Name(&table->name);
  }

  bool Argument(int* place) {
    *place = arguments_++;
    return in_.Take().kind == Token::kParameter;
  }

  bool ParseOutputs(LookupShape* shape) {
    if (in_.Accept("*")) return true;
    do {
      LookupShape::Output& output = shape->outputs.emplace_back();
      if (!ParseOutput(&output) || (in_.Accept("AS") && !Name(&output.alias))) return false;
    } while (in_.Accept(","));
    return true;
  }

  bool ParseOutput(LookupShape::Output* output) {
    using enum Function;
    constexpr std::pair<std::string_view, Function> kFunctions[] = {
        {"count", kCount}, {"sum", kSum}, {"min", kMin}, {"max", kMax}};
    if (in_.Accept({"count", "(", "*", ")"})) {
      *output = {.function = kCountRows, .alias = "count_star()"};
      return true;
    }
    for (const auto& [name, function] : kFunctions) {
      if (!in_.Accept({name, "("})) continue;
      output->function = function;
      if (!Name(&output->column)) return false;
      output->alias = std::string(name) + "(" + NameAsDuckDbPrints(output->column) + ")";
      return in_.Accept(")");
    }
    return Name(&output->column);
  }

  bool ParseOperand(Operand* operand) {
    constexpr std::pair<std::string_view, Operand::Form> kPrefixes[] = {
        {"-", Operand::kNegated}, {"TRUE", Operand::kTrue},           {"FALSE", Operand::kFalse},
        {"DATE", Operand::kDate}, {"TIMESTAMP", Operand::kTimestamp}, {"UUID", Operand::kUuid}};
    if (in_.Accept({"unhex", "("}) || in_.Accept({"from_hex", "("})) {
      operand->form = Operand::kUnhex;
      return Argument(&operand->argument) && in_.Accept(")");
    }
    if (in_.Accept({"CAST", "("})) {
      operand->form = Operand::kUuid;
      return Argument(&operand->argument) && in_.Accept({"AS", "UUID", ")"});
    }
    for (const auto& [word, form] : kPrefixes) {
      if (!in_.Accept(word)) continue;
      operand->form = form;
      if (form == Operand::kTrue || form == Operand::kFalse) return true;
      break;
    }
    if (!Argument(&operand->argument)) return false;
    if (operand->form == Operand::kPlain && in_.Accept({"::", "UUID"}))
      operand->form = Operand::kUuid;
    return true;
  }

  bool ParseTest(std::vector<LookupShape::Test>* tests) {
    using enum Comparison;
    constexpr std::pair<std::string_view, Comparison> kSymbols[] = {
        {"=", kEqual}, {"==", kEqual},     {"<>", kNotEqual}, {"!=", kNotEqual},
        {"<", kLess},  {"<=", kLessEqual}, {">", kGreater},   {">=", kGreaterEqual}};
    LookupShape::Test* test = &tests->emplace_back();
    if (!Name(&test->column)) return false;
    if (in_.Accept("LIKE")) {
      test->comparison.reset();
      return Argument(&test->operands.emplace_back().argument);
    }
    if (in_.Accept("BETWEEN")) {
      LookupShape::Test upper{test->column, kLessEqual, {Operand()}};
      test->comparison = kGreaterEqual;
      if (!ParseOperand(&test->operands.emplace_back()) || !in_.Accept("AND")) return false;
      tests->push_back(std::move(upper));
      return ParseOperand(tests->back().operands.data());
    }
    if (in_.Accept({"IN", "("})) {
      do {
        if (!ParseOperand(&test->operands.emplace_back())) return false;
      } while (in_.Accept(","));
      return in_.Accept(")");
    }
    for (const auto& [symbol, comparison] : kSymbols) {
      if (!in_.Accept(symbol)) continue;
      test->comparison = comparison;
      return ParseOperand(&test->operands.emplace_back());
    }
    return false;
  }

  TokenReader in_;
  int arguments_ = 0;
};

}  // namespace

std::optional<LookupShape> ParseLookupShape(std::string_view shape) {
  const std::vector<Token> tokens = Tokenize(shape);
  LookupShape parsed;
  if (!ShapeParser(tokens).Parse(&parsed)) return std::nullopt;
  return parsed;
}

}  // namespace hayfork
