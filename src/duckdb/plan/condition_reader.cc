#include "duckdb/plan/condition_reader.h"

#include <duckdb/planner/expression/bound_comparison_expression.hpp>
#include <duckdb/planner/expression/bound_conjunction_expression.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression/bound_operator_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/operator/logical_filter.hpp>

#include "core/index/kind.h"
#include "duckdb/constant.h"
#include "duckdb/listed_keys.h"
#include "duckdb/plan/lowering.h"
#include "duckdb/plan/wrapped_conditions.h"

namespace hayfork::planning {
namespace {

using duckdb::BoundComparisonExpression;
using duckdb::ExpressionType;
using Rows = duckdb::ColumnDataCollection;

/// The public API needs n² steps to read a list of n values, so longer lists are read here.
constexpr size_t kLongList = 256;

// A condition that is no plain equality is translated once for each row of the join's other side.
// That costs about as much as scanning kTableRowsPerTranslation rows.
constexpr int64_t kTableRowsPerTranslation = 2000;
constexpr int64_t kFewestTranslations = 64;
constexpr int64_t kMostTranslations = 16384;
/// With more alternatives than this, a condition is too slow to test on each row.
constexpr size_t kMostAlternativesToTest = 8;

const Expressions& OperandsOf(const duckdb::Expression& expression) {
  return expression.Cast<duckdb::BoundOperatorExpression>().GetChildren();
}

bool IsLongList(const duckdb::Expression& expression) {
  return (expression.GetExpressionType() == ExpressionType::COMPARE_IN ||
          expression.GetExpressionType() == ExpressionType::COMPARE_NOT_IN) &&
         OperandsOf(expression).size() > kLongList;
}

class ConditionReader {
 public:
  ConditionReader(duckdb::ClientContext& context, const Source& source,
                  const CollectedRows& collected, bool for_listing)
      : context_(context),
        public_context_(context),
        source_(source),
        target_{public_context_.factory(), *source.definition().schema, for_listing},
        collected_(collected),
        wrapped_(context, target_.schema, [this](const auto& inner) { return Read(inner); }) {}

  /// Whether a condition since the last call was too slow to test on each row.
  bool TakeIsSlow() { return std::exchange(is_slow_, false); }

  Predicate Read(const duckdb::Expression& condition) {
    if (const auto keys = JoinKeys::OfMarker(condition)) {
      const Rows* rows = collected_ ? collected_(*keys) : nullptr;
      if (rows == nullptr) return Predicate::Unknown();
      return HoldsForSome(*condition.Cast<duckdb::BoundFunctionExpression>().GetChildren()[0],
                          *rows);
    }
    const ExpressionType type = condition.GetExpressionType();
    if (type == ExpressionType::OPERATOR_NOT)
      return Predicate::Not(Read(*OperandsOf(condition)[0]));
    if (type != ExpressionType::CONJUNCTION_AND && type != ExpressionType::CONJUNCTION_OR) {
      return ReadTest(condition);
    }
    std::vector<Predicate> terms;
    for (const auto& term : condition.Cast<duckdb::BoundConjunctionExpression>().GetChildren()) {
      terms.push_back(Read(*term));
    }
    return type == ExpressionType::CONJUNCTION_AND ? Predicate::And(std::move(terms))
                                                   : Predicate::Or(std::move(terms));
  }

 private:
  Predicate ReadTest(const duckdb::Expression& test) {
    if (std::optional<Predicate> wrapped = wrapped_.Read(test)) return *std::move(wrapped);
    const ExpressionType type = test.GetExpressionType();
    if (type != ExpressionType::COMPARE_IN && type != ExpressionType::COMPARE_NOT_IN) {
      return TranslateFilter(AsPublic(test), target_);
    }
    const Expressions& operands = OperandsOf(test);
    const bool is_of_rows = !PartsOfRow(context_, *operands[0]).empty();
    if (!is_of_rows && !IsLongList(test)) return TranslateFilter(AsPublic(test), target_);
    const auto is_constant = [](const ExpressionPtr& listed) {
      return listed->GetExpressionType() == ExpressionType::VALUE_CONSTANT;
    };
    const bool is_joined = IsLongList(test) || HasKeyIn(*operands[0]);
    if (is_joined && type == ExpressionType::COMPARE_IN &&
        std::ranges::all_of(std::span(operands).subspan(1), is_constant)) {
      return JoinWithList(operands);
    }
    if (IsLongList(test)) return Predicate::Unknown();
    Predicate any = Predicate::False();
    for (const ExpressionPtr& listed : std::span(operands).subspan(1)) {
      any.children.push_back(Read(*BoundComparisonExpression::Create(
          ExpressionType::COMPARE_EQUAL, operands[0]->Copy(), listed->Copy())));
    }
    return type == ExpressionType::COMPARE_IN ? any : Predicate::Not(std::move(any));
  }

  /// Whether an index takes whole keys of several of the fields in `row`, all in one batch.
  bool HasKeyIn(const duckdb::Expression& row) const {
    const TableDefinition& table = source_.definition();
    if (table.store == Store::kRow) return false;
    const std::vector<FieldRef> fields = FieldsIn(row, table);
    const auto is_part = [&](const FieldRef& field) {
      return std::ranges::count(fields, field) > 0;
    };
    return std::ranges::any_of(table.indexes, [&](const auto& index) {
      return index->kind->finds_keys && index->fields.size() > 1 &&
             std::ranges::all_of(index->fields, is_part);
    });
  }

  /// Reads `operands[0] IN (the others)`, which are constants, as a join with the list.
  Predicate JoinWithList(const Expressions& operands) {
    const duckdb::LogicalType& type = operands[0]->GetReturnType();
    Rows rows(duckdb::Allocator::Get(context_), {type});
    duckdb::DataChunk chunk;
    chunk.Initialize(context_, {type});
    for (const ExpressionPtr& listed : std::span(operands).subspan(1)) {
      chunk.data[0].Append(listed->Cast<duckdb::BoundConstantExpression>().GetValue());
      if (chunk.size() < STANDARD_VECTOR_SIZE && &listed != &operands.back()) continue;
      rows.Append(chunk);
      chunk.Reset();
    }
    const ExpressionPtr equality = BoundComparisonExpression::Create(
        ExpressionType::COMPARE_EQUAL, operands[0]->Copy(), SlotColumn(type, 0));
    return HoldsForSome(*equality, rows, /*rows_are_listed=*/true);
  }

  /// Returns a predicate that is true wherever `condition` is, for one of `rows` in its slots.
  Predicate HoldsForSome(const duckdb::Expression& condition, const Rows& rows,
                         bool rows_are_listed = false) {
    Expressions terms;
    terms.push_back(condition.Copy());
    duckdb::LogicalFilter::SplitPredicates(terms);
    std::vector<ListedField> equalities;
    bool has_other_use = false;
    for (const ExpressionPtr& term : terms) {
      if (std::optional<ListedField> equality = AsEquality(*term)) {
        equalities.push_back(*std::move(equality));
      } else if (term->GetExpressionType() != ExpressionType::COMPARE_NOTEQUAL) {
        const std::vector<FieldRef> fields = FieldsIn(*term, source_.definition());
        has_other_use |=
            terms.size() == 1 ? !fields.empty() : IsAnyIndexed(fields, source_.definition());
      }
    }
    const int64_t most = rows_are_listed
                             ? kMostTranslations
                             : std::clamp(source_.estimated_rows() / kTableRowsPerTranslation,
                                          kFewestTranslations, kMostTranslations);
    const bool each_row = has_other_use && std::cmp_less_equal(rows.Count(), most);
    if (terms.size() == 1 && has_other_use) {
      if (auto keys = AsListsOfParts(*terms[0], rows, !each_row)) return *std::move(keys);
    }
    if (!each_row && equalities.empty()) return Predicate::Unknown();
    return Predicate::Approximate(
        each_row ? ForEachRow(condition, rows) : AsLists(equalities, rows), Predicate::True());
  }

  /// Reads `(a, b) = slot` as an equality for each part. Unless `is_needed`, it does so only if an
  /// index takes the keys whole, since other indexes do better with one row at a time.
  std::optional<Predicate> AsListsOfParts(const duckdb::Expression& term, const Rows& rows,
                                          bool is_needed) {
    if (term.GetExpressionType() != ExpressionType::COMPARE_EQUAL) return std::nullopt;
    const auto& comparison = term.Cast<duckdb::BoundFunctionExpression>();
    const duckdb::Expression& own = BoundComparisonExpression::Left(comparison);
    const std::optional<size_t> slot = SlotOf(BoundComparisonExpression::Right(comparison));
    Expressions parts = PartsOfRow(context_, own);
    if (!slot || parts.empty() || (!is_needed && !HasKeyIn(own))) return std::nullopt;

    duckdb::vector<duckdb::LogicalType> types;
    std::vector<ListedField> equalities;
    for (ExpressionPtr& part : parts) {
      const duckdb::LogicalType& type = types.emplace_back(part->GetReturnType());
      const ExpressionPtr equality = BoundComparisonExpression::Create(
          ExpressionType::COMPARE_EQUAL, std::move(part), SlotColumn(type, types.size() - 1));
      if (std::optional<ListedField> field = AsEquality(*equality)) equalities.push_back(*field);
    }
    if (equalities.size() < (is_needed ? 1 : parts.size())) return std::nullopt;
    Rows split(duckdb::Allocator::Get(context_), types);
    if (!SplitRows(rows, *slot, &split)) return std::nullopt;
    return Predicate::Approximate(AsLists(std::move(equalities), split), Predicate::True());
  }

  /// Gives `parts` a column for each part of the rows in `slot`. Returns false if a part is NULL,
  /// which inside a row equals NULL.
  bool SplitRows(const Rows& rows, size_t slot, Rows* parts) const {
    duckdb::DataChunk split;
    split.Initialize(context_, parts->Types());
    for (const duckdb::DataChunk& chunk : rows.Chunks()) {
      for (duckdb::idx_t i = 0; i < chunk.size(); ++i) {
        const duckdb::Value row = chunk.GetValue(slot, i);
        if (row.IsNull()) continue;
        size_t column = 0;
        for (const duckdb::Value& part : duckdb::StructValue::GetChildren(row)) {
          if (part.IsNull()) return false;
          split.data[column++].Append(part);
        }
      }
      parts->Append(split);
      split.Reset();
    }
    return true;
  }

  /// Recognises `field = slot`, if the slot's values can be turned into keys all at once.
  std::optional<ListedField> AsEquality(const duckdb::Expression& term) const {
    const bool matches_null = term.GetExpressionType() == ExpressionType::COMPARE_NOT_DISTINCT_FROM;
    if (!matches_null && term.GetExpressionType() != ExpressionType::COMPARE_EQUAL) {
      return std::nullopt;
    }
    const auto& comparison = term.Cast<duckdb::BoundFunctionExpression>();
    const duckdb::Expression* own = &BoundComparisonExpression::Left(comparison);
    const duckdb::Expression* other = &BoundComparisonExpression::Right(comparison);
    if (SlotOf(*own)) std::swap(own, other);
    const std::optional<size_t> slot = SlotOf(*other);
    const std::optional<Operand> operand = FindOperand(AsPublic(*own), target_.schema);
    const std::optional<KeyType> given = KeyTypeOf(AsPublic(*other).GetReturnType());
    if (!slot || !operand || !given || !TakesListedKeys(*operand, *given, matches_null)) {
      return std::nullopt;
    }
    return ListedField{*operand, *slot, matches_null};
  }

  Predicate AsLists(std::vector<ListedField> equalities, const Rows& rows) const {
    duckdb::vector<duckdb::column_t> slots;
    for (ListedField& each : equalities) slots.push_back(std::exchange(each.column, slots.size()));
    arrow::RecordBatchVector batches;
    // Arrow cannot hold every value of DuckDB's, such as the longest intervals.
    const arrow::Status converted = Guarded([&] {
      for (duckdb::DataChunk& chunk : rows.Chunks(slots))
        batches.push_back(ToArrow(context_, chunk));
      return arrow::Status::OK();
    });
    return converted.ok() ? IsAmongKeys(equalities, batches) : Predicate::True();
  }

  Predicate ForEachRow(const duckdb::Expression& condition, const Rows& rows) {
    std::vector<Predicate> alternatives;
    for (const duckdb::DataChunk& chunk : rows.Chunks()) {
      for (duckdb::idx_t row = 0; row < chunk.size(); ++row) {
        ExpressionPtr filled = condition.Copy();
        ReplaceColumns(filled, [&](const duckdb::Expression& column) -> ExpressionPtr {
          const std::optional<size_t> slot = SlotOf(column);
          if (!slot) return nullptr;
          return duckdb::make_uniq<duckdb::BoundConstantExpression>(chunk.GetValue(*slot, row));
        });
        alternatives.push_back(Relax(Read(*filled)));
        if (alternatives.back().is_true()) return Predicate::True();
      }
    }
    JoinLists(alternatives);
    is_slow_ |= alternatives.size() > kMostAlternativesToTest;
    return Predicate::Or(std::move(alternatives));
  }

  duckdb::ClientContext& context_;
  PublicContext public_context_;
  const Source& source_;
  const FilterTarget target_;
  const CollectedRows& collected_;
  WrappedConditions wrapped_;
  bool is_slow_ = false;
};

void AddFieldsIn(const duckdb::Expression& expression, const arrow::Schema& schema,
                 std::vector<FieldRef>* fields) {
  if (IsLongList(expression)) return AddFieldsIn(*OperandsOf(expression)[0], schema, fields);
  if (expression.GetExpressionType() == ExpressionType::VALUE_CONSTANT) return;
  const std::optional<FieldRef> field = FindTestedField(AsPublic(expression), schema);
  if (field && std::ranges::count(*fields, *field) == 0) fields->push_back(*field);
  duckdb::ExpressionIterator::EnumerateChildren(
      expression, [&](const duckdb::Expression& child) { AddFieldsIn(child, schema, fields); });
}

}  // namespace

void ReadConditions(duckdb::ClientContext& context, const Source& source,
                    const Expressions& conditions, const CollectedRows& collected,
                    ScanFilters* filters) {
  ConditionReader reader(context, source, collected, /*for_listing=*/false);
  ScanFilter& filter = filters->rows;
  for (const ExpressionPtr& condition : conditions) {
    Predicate predicate = reader.Read(*condition);
    (reader.TakeIsSlow() ? filter.hint : filter.predicate).children.push_back(std::move(predicate));
    AddFieldsIn(*condition, *source.definition().schema, &filter.fields);
  }
  if (!source.snapshot) return;
  ConditionReader lister(context, source, collected, /*for_listing=*/true);
  for (const ExpressionPtr& condition : conditions) {
    filters->files.children.push_back(lister.Read(*condition));
  }
}

std::vector<FieldRef> FieldsIn(const duckdb::Expression& condition, const TableDefinition& table) {
  std::vector<FieldRef> fields;
  AddFieldsIn(condition, *table.schema, &fields);
  return fields;
}

bool IsAnyIndexed(std::span<const FieldRef> fields, const TableDefinition& table) {
  return std::ranges::any_of(table.indexes, [&](const auto& index) {
    const auto serves = [](const FieldRef& indexed, const FieldRef& tested) {
      return indexed == tested || indexed.IsComputedFrom(tested);
    };
    return std::ranges::find_first_of(index->fields, fields, serves) != index->fields.end();
  });
}

}  // namespace hayfork::planning
