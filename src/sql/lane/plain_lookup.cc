#include "sql/lane/plain_lookup.h"

#include <utility>

#include <arrow/type.h>

#include "sql/keywords.h"
#include "sql/parse/token_reader.h"

namespace hayfork {
namespace {

class ShapeParser {
 public:
  ShapeParser(std::span<const Token> tokens, PlainLookup& plain) : in_(tokens), plain_(plain) {}

  bool Parse() {
    LookupStage& stage = plain_.query.stages.emplace_back(LookupStage{.joins = {{0}}});
    if (!in_.Accept("SELECT") || !ParseOutputs() || !in_.Accept("FROM")) return false;
    if (!ParseTable(&plain_.table)) return false;
    if (!in_.Accept("WHERE")) return false;
    do {
      if (!ParseCondition(&stage.tests)) return false;
    } while (in_.Accept("AND"));
    LookupWindow& window = plain_.query.aggregates ? plain_.query.window : stage.window;
    if (in_.Accept("LIMIT") && !Argument(&window.limit.emplace().argument)) return false;
    in_.Accept(";");
    return in_.AtEnd();
  }

 private:
  bool Name(std::string* name) {
    const Token& token = in_.Take();
    *name = token.Unquoted();
    return IsFreeName(token) && !name->empty();
  }

  bool Column(LookupField* field) {
    field->field.column = static_cast<int>(plain_.columns.size());
    return Name(&plain_.columns.emplace_back());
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

  bool ParseOutputs() {
    if (in_.Accept("*")) return true;
    do {
      LookupOutput& output = plain_.query.outputs.emplace_back();
      if (!ParseOutput(&output) || (in_.Accept("AS") && !Name(&output.name.emplace())))
        return false;
      plain_.query.aggregates |= output.kind != LookupOutput::kColumn;
    } while (in_.Accept(","));
    return true;
  }

  bool ParseOutput(LookupOutput* output) {
    using enum LookupOutput::Kind;
    constexpr std::pair<std::string_view, LookupOutput::Kind> kFunctions[] = {
        {"count", kCount}, {"sum", kSum}, {"min", kMin}, {"max", kMax}};
    if (in_.Accept({"count", "(", "*", ")"})) {
      *output = {.kind = kCountRows, .name = "count_star()"};
      return true;
    }
    for (const auto& [name, kind] : kFunctions) {
      if (!in_.Accept({name, "("})) continue;
      output->kind = kind;
      if (!Column(&output->field)) return false;
      output->name = std::string(name) + "(" + NameAsDuckDbPrints(plain_.columns.back()) + ")";
      return in_.Accept(")");
    }
    return Column(&output->field);
  }

  bool ParseOperand(LookupOperand* operand) {
    constexpr std::pair<std::string_view, LookupOperand::Form> kPrefixes[] = {
        {"-", LookupOperand::kNegated},           {"TRUE", LookupOperand::kTrue},
        {"FALSE", LookupOperand::kFalse},         {"DATE", LookupOperand::kDate},
        {"TIMESTAMP", LookupOperand::kTimestamp}, {"UUID", LookupOperand::kUuid}};
    if (in_.Accept({"unhex", "("}) || in_.Accept({"from_hex", "("})) {
      operand->form = LookupOperand::kUnhex;
      return Argument(&operand->argument) && in_.Accept(")");
    }
    if (in_.Accept({"CAST", "("})) {
      operand->form = LookupOperand::kUuid;
      return Argument(&operand->argument) && in_.Accept({"AS", "UUID", ")"});
    }
    for (const auto& [word, form] : kPrefixes) {
      if (!in_.Accept(word)) continue;
      operand->form = form;
      if (form == LookupOperand::kTrue || form == LookupOperand::kFalse) return true;
      break;
    }
    if (!Argument(&operand->argument)) return false;
    if (operand->form == LookupOperand::kPlain && in_.Accept({"::", "UUID"}))
      operand->form = LookupOperand::kUuid;
    return true;
  }

  bool ParseCondition(std::vector<LookupCondition>* tests) {
    using enum Comparison;
    constexpr std::pair<std::string_view, Comparison> kSymbols[] = {
        {"=", kEqual}, {"==", kEqual},     {"<>", kNotEqual}, {"!=", kNotEqual},
        {"<", kLess},  {"<=", kLessEqual}, {">", kGreater},   {">=", kGreaterEqual}};
    LookupCondition* test = &tests->emplace_back();
    if (!Column(&test->field)) return false;
    if (in_.Accept("LIKE")) {
      test->kind = LookupCondition::kLike;
      return Argument(&test->operands.emplace_back().argument);
    }
    if (in_.Accept("BETWEEN")) {
      LookupCondition upper{LookupCondition::kCompare, test->field, kLessEqual, {LookupOperand()}};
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
  PlainLookup& plain_;
  int arguments_ = 0;
};

}  // namespace

std::optional<LookupQuery> PlainLookup::For(const TableDefinition& definition) const {
  LookupQuery numbered = query;
  const auto renumber = [&](LookupField& field) {
    const std::optional<int> column = definition.FindColumn(columns[field.field.column]);
    field.field.column = column.value_or(0);
    return column.has_value();
  };
  for (LookupCondition& test : numbered.stages[0].tests) {
    if (!renumber(test.field)) return std::nullopt;
  }
  for (LookupOutput& output : numbered.outputs) {
    if (output.reads_column() && !renumber(output.field)) return std::nullopt;
  }
  for (int i = 0; query.outputs.empty() && i < definition.schema->num_fields(); ++i) {
    numbered.outputs.push_back({.field = {0, {i}}});
  }
  return numbered;
}

std::optional<PlainLookup> ParsePlainLookup(std::string_view shape) {
  const std::vector<Token> tokens = Tokenize(shape);
  PlainLookup plain;
  if (!ShapeParser(tokens, plain).Parse()) return std::nullopt;
  return plain;
}

}  // namespace hayfork
