#include "duckdb/plan/scan_notes.h"

#include <arrow/type.h>
#include <duckdb/planner/expression/bound_comparison_expression.hpp>
#include <duckdb/planner/expression/bound_conjunction_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/operator/logical_comparison_join.hpp>
#include <duckdb/planner/operator/logical_filter.hpp>

#include "duckdb/constant.h"
#include "duckdb/listed_keys.h"
#include "duckdb/plan/condition_reader.h"
#include "duckdb/plan/lowering.h"

namespace hayfork::planning {
namespace {

constexpr size_t kMostQuotedConditions = 4;
constexpr size_t kMostQuotedBytes = 120;

bool IsConjunction(const duckdb::Expression& expression) {
  return expression.GetExpressionClass() == duckdb::ExpressionClass::BOUND_CONJUNCTION;
}

bool IsOr(const duckdb::Expression& expression) {
  return expression.GetExpressionType() == duckdb::ExpressionType::CONJUNCTION_OR;
}

const Expressions& TermsOf(const duckdb::Expression& conjunction) {
  return conjunction.Cast<duckdb::BoundConjunctionExpression>().GetChildren();
}

bool HasSlot(const duckdb::Expression& expression) {
  bool found = SlotOf(expression).has_value();
  duckdb::ExpressionIterator::EnumerateChildren(
      expression, [&](const duckdb::Expression& child) { found |= HasSlot(child); });
  return found;
}

Predicate ReadRelaxed(duckdb::ClientContext& context, const Source& source,
                      const duckdb::Expression& condition) {
  Expressions conditions;
  conditions.push_back(condition.Copy());
  ScanFilters filters;
  ReadConditions(context, source, conditions, nullptr, &filters);
  return Relax(Predicate::And({filters.rows.predicate, filters.rows.hint}));
}

/// Returns the stand-in for a comparison of a field with a slot, or True for any other condition.
/// The equalities of one join share its `key`.
Predicate StandInFor(const duckdb::Expression& term, const arrow::Schema& schema,
                     const std::shared_ptr<KeyTuples>& key) {
  using enum duckdb::ExpressionType;
  const duckdb::ExpressionType type = term.GetExpressionType();
  const bool is_equality = type == COMPARE_EQUAL || type == COMPARE_NOT_DISTINCT_FROM;
  constexpr std::array kRanges = {COMPARE_BETWEEN, COMPARE_LESSTHAN, COMPARE_LESSTHANOREQUALTO,
                                  COMPARE_GREATERTHAN, COMPARE_GREATERTHANOREQUALTO};
  if (!is_equality && std::ranges::count(kRanges, type) == 0) return Predicate::True();
  const Expressions& sides = term.Cast<duckdb::BoundFunctionExpression>().GetChildren();
  const duckdb::Expression& own = *sides[SlotOf(*sides[0]) && sides.size() == 2 ? 1 : 0];
  const std::optional<Operand> operand = FindOperand(AsPublic(own), schema);
  const std::optional<KeyType> given = KeyTypeOf(AsPublic(own).GetReturnType());
  if (!operand || !given || !TakesListedKeys(*operand, *given, type == COMPARE_NOT_DISTINCT_FROM)) {
    return Predicate::True();
  }
  if (is_equality) key->fields.push_back(operand->field);
  return {.kind = Predicate::kCondition,
          .condition = {.field = operand->field,
                        .test = is_equality ? Condition::kIn : Condition::kRange,
                        .tuples = is_equality ? key : nullptr}};
}

Predicate ShapeOf(duckdb::ClientContext& context, const Source& source,
                  const duckdb::Expression& condition, const std::shared_ptr<KeyTuples>& key,
                  JoinNote* note) {
  if (const auto keys = JoinKeys::OfMarker(condition)) {
    note->expected_rows = std::max(note->expected_rows, keys->expected_rows());
    for (const FieldRef& field : FieldsIn(condition, source.definition())) {
      if (std::ranges::count(note->fields, field) == 0) note->fields.push_back(field);
    }
    return ShapeOf(context, source,
                   *condition.Cast<duckdb::BoundFunctionExpression>().GetChildren()[0],
                   std::make_shared<KeyTuples>(), note);
  }
  if (!IsConjunction(condition)) {
    return key && HasSlot(condition) ? StandInFor(condition, *source.definition().schema, key)
                                     : ReadRelaxed(context, source, condition);
  }
  std::vector<Predicate> terms;
  for (const ExpressionPtr& term : TermsOf(condition)) {
    const bool has_own_key = key && IsOr(condition);
    terms.push_back(
        ShapeOf(context, source, *term, has_own_key ? std::make_shared<KeyTuples>() : key, note));
    if (IsOr(condition) && terms.back().is_true()) return Predicate::True();
  }
  return IsOr(condition) ? Predicate::Or(std::move(terms)) : Predicate::And(std::move(terms));
}

/// Writes a condition with the names of its columns. Returns "" unless it tests this table, and
/// only this one.
std::string TextOfCondition(const duckdb::Expression& condition, const arrow::Schema& schema) {
  ExpressionPtr named = condition.Copy();
  named->ClearAlias();
  int own = 0;
  int foreign = 0;
  ReplaceColumns(named, [&](const duckdb::BoundColumnRefExpression& column) -> ExpressionPtr {
    const duckdb::idx_t number = column.Binding().column_index.GetIndex();
    const bool is_own = std::cmp_less(number, schema.num_fields());
    ++(is_own ? own : foreign);
    if (!is_own) return nullptr;
    ExpressionPtr copy = column.Copy();
    copy->SetAlias(duckdb::Identifier(schema.field(static_cast<int>(number))->name()));
    return copy;
  });
  if (own == 0 || foreign > 0) return "";
  std::string text = named->ToString();
  if (text.size() <= kMostQuotedBytes) return text;
  size_t end = kMostQuotedBytes;
  while (end > 0 && (text[end] & 0xC0) == 0x80) --end;  // inside a UTF-8 character
  return text.substr(0, end) + "...";
}

void NoteIfUnjudged(duckdb::ClientContext& context, BoundScan& scan,
                    const duckdb::Expression& condition, bool is_alternative) {
  std::vector<UnjudgedCondition>& unjudged = scan.notes->unjudged;
  if (unjudged.size() == kMostQuotedConditions) return;
  const Predicate relaxed = ReadRelaxed(context, scan.source, condition);
  // Of NOT LIKE and its kin, an index learns only that the value is not NULL.
  const bool tells_little =
      relaxed.kind == Predicate::kCondition && relaxed.condition.test == Condition::kIsNotNull &&
      condition.GetExpressionType() != duckdb::ExpressionType::OPERATOR_IS_NOT_NULL;
  if (!relaxed.is_true() && !tells_little) return;
  if (IsConjunction(condition)) {
    for (const ExpressionPtr& term : TermsOf(condition)) {
      NoteIfUnjudged(context, scan, *term, is_alternative || IsOr(condition));
    }
    return;
  }
  std::string text = TextOfCondition(condition, *scan.source.definition().schema);
  if (text.empty() || std::ranges::count(unjudged, text, &UnjudgedCondition::text) > 0) return;
  unjudged.push_back({std::move(text), is_alternative});
}

void NoteReversedJoin(BoundScan& scan, const Expressions& keys) {
  JoinNote note{.expected_rows = 1};
  const auto key = std::make_shared<KeyTuples>();
  for (const ExpressionPtr& own : keys) {
    const ExpressionPtr equality = duckdb::BoundComparisonExpression::Create(
        duckdb::ExpressionType::COMPARE_EQUAL, own->Copy(), SlotColumn(own->GetReturnType(), 0));
    note.shape.children.push_back(StandInFor(*equality, *scan.source.definition().schema, key));
  }
  note.fields = key->fields;
  if (!note.fields.empty()) scan.notes->reversed_joins.push_back(std::move(note));
}

void NoteBarrier(duckdb::ClientContext& context, Step& plan, const std::string& barrier) {
  if (PlanState::Of(context).joined_tables.empty()) return;
  ForEachStep(plan, [&](Step& step) {
    BoundScan* scan = ScanOf(context, step);
    if (scan != nullptr && scan->notes->barrier.empty()) scan->notes->barrier = barrier;
  });
}

void NoteScansBelow(duckdb::ClientContext& context, Step& step) {
  if (BoundScan* scan = ScanOf(context, step)) scan->notes.emplace();
  for (const Plan& input : step.children) NoteScansBelow(context, *input);
  if (step.type == StepType::LOGICAL_FILTER) {
    LowerToScans(context, *step.children[0], CopyOf(step.expressions),
                 [&](BoundScan& scan, const Expressions& terms) {
                   for (const auto& term : terms) NoteIfUnjudged(context, scan, *term, false);
                 });
  } else if (step.type == StepType::LOGICAL_RECURSIVE_CTE) {
    NoteBarrier(context, *step.children[1], "the recursive part of a query");
  } else if (step.type == StepType::LOGICAL_MATERIALIZED_CTE) {
    NoteBarrier(context, *step.children[0],
                "a common table that is computed once; with NOT MATERIALIZED they can");
  } else if (step.type == StepType::LOGICAL_COMPARISON_JOIN) {
    const auto& join = step.Cast<duckdb::LogicalComparisonJoin>();
    using enum duckdb::JoinType;
    if (std::ranges::count(std::array{INNER, LEFT, SEMI, ANTI}, join.join_type) == 0) return;
    Expressions keys;
    for (const duckdb::JoinCondition& condition : join.conditions) {
      if (condition.IsComparison() &&
          condition.GetComparisonType() == duckdb::ExpressionType::COMPARE_EQUAL) {
        keys.push_back(condition.GetRHS().Copy());
      }
    }
    LowerToScans(context, *step.children[1], std::move(keys), NoteReversedJoin);
  }
}

}  // namespace

void StartNotes(duckdb::ClientContext& context, Step& plan) {
  if (plan.type == StepType::LOGICAL_EXPLAIN) NoteScansBelow(context, plan);
}

JoinNote NoteJoin(duckdb::ClientContext& context, const Source& source,
                  const duckdb::Expression& condition) {
  JoinNote note;
  note.shape = ShapeOf(context, source, condition, nullptr, &note);
  return note;
}

}  // namespace hayfork::planning
