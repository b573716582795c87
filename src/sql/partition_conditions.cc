#include "sql/partition_conditions.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include <arrow/api.h>

#include "core/base/error.h"
#include "core/base/names.h"
#include "core/scan/hex_ids.h"
#include "sql/keywords.h"
#include "sql/lane/operand_key.h"
#include "stores/memory/memory_table.h"

namespace hayfork {
namespace {

/// Splits a condition at its outermost ANDs, also within brackets.
void SplitIntoTerms(const QueryText& text, QueryText::Span span, std::vector<std::string>* terms) {
  while (text[span.begin].Is("(") && text.After(span.begin) == span.end) {
    span = {span.begin + 1, span.end - 1};
  }
  std::vector<int> ends;
  bool in_between = false;
  bool has_or = false;
  for (int i = span.begin; i < span.end; i = text.After(i)) {
    has_or |= text[i].Is("OR");
    in_between |= text[i].Is("BETWEEN");
    if (text[i].Is("AND") && !std::exchange(in_between, false)) ends.push_back(i);
  }
  if (has_or || ends.empty()) return terms->push_back(text.Text(span));
  ends.push_back(span.end);
  for (const int end : ends) SplitIntoTerms(text, {std::exchange(span.begin, end + 1), end}, terms);
}

/// Has DuckDB bind `term` as a filter on a table whose columns are all of `type`, and sets `column`
/// to the one that it tests. Returns nothing unless a PartitionMatcher can use the filter.
std::optional<Predicate> BindTerm(Duck& duck, const Execution& execution, const std::string& term,
                                  const std::shared_ptr<arrow::DataType>& type,
                                  std::string* column) {
  arrow::FieldVector fields;
  std::set<std::string> names = {"current_date", "current_timestamp"};  // never columns
  for (const Token& token : Tokenize(term)) {
    if (IsFreeName(token) && names.insert(AsciiLower(token.Unquoted())).second) {
      fields.push_back(arrow::field(token.Unquoted(), type));
    }
  }
  const arrow::ArrayVector nulls(fields.size(), *arrow::MakeArrayOfNull(type, 1));
  const auto table = MemoryTableOf(*arrow::RecordBatch::Make(arrow::schema(fields), 1, nulls));
  if (!table.ok()) return std::nullopt;
  const std::shared_ptr<Execution> fork = execution.Fork();
  const std::string name = fork->sources().AddSource({.table = *table});
  if (!duck.Fetch(fork, fmt::format("EXPLAIN FROM {} WHERE ({})", name, term)).ok())
    return std::nullopt;
  const auto scans = fork->scans().unstarted();
  if (scans.empty() || scans[0]->source.table != *table) return std::nullopt;
  const ScanFilter& filter = scans[0]->final_filters().rows;
  // DuckDB offers no filter if it sees that no value can pass.
  if (filter.predicate.children.empty() && fields.size() == 1) return Predicate::False();
  if (filter.fields.size() != 1) return std::nullopt;
  *column = fields[filter.fields[0].column]->name();
  Predicate relaxed = Relax(filter.predicate);
  if (!relaxed.is_false() && PartitionMatcher(relaxed, fields).empty()) return std::nullopt;
  return relaxed;
}

/// Makes every condition in `node` test `column`. With `dates_as_text`, its keys are dates, and
/// become the text that a folder of a DATE column has.
void Retarget(Predicate& node, int column, bool dates_as_text) {
  for (Predicate& child : node.children) Retarget(child, column, dates_as_text);
  Condition& condition = node.condition;
  condition.field.column = column;
  if (!dates_as_text) return;
  const auto spell = [](Key& key) {
    constexpr int64_t kFirstDay = -719162;  // 0001-01-01
    constexpr int64_t kLastDay = 2932896;   // 9999-12-31
    const auto day = static_cast<int64_t>(LoadWord(key.data()) ^ kSignBit);
    key =
        arrow::Date32Scalar(static_cast<int32_t>(std::clamp(day, kFirstDay, kLastDay))).ToString();
  };
  std::ranges::for_each(condition.keys, spell);
  if (condition.lower) spell(condition.lower->key);
  if (condition.upper) spell(condition.upper->key);
}

}  // namespace

std::optional<Predicate> PredicateOfLookup(const LookupQuery& query, const LookupText& text,
                                           std::span<const Value> parameters,
                                           const arrow::Schema& schema) {
  std::vector<Predicate> conditions;
  for (const LookupCondition& test : query.stages[0].tests) {
    if (test.kind != LookupCondition::kCompare) continue;
    const FieldRef& field = test.field.field;
    const std::optional<KeyType> type = KeyTypeOf(*FieldType(schema, field));
    if (!type) return std::nullopt;
    std::vector<Key> keys;
    for (const LookupOperand& operand : test.operands) {
      if (!AppendKeys(operand, text.arguments, parameters, *type, &keys)) return std::nullopt;
    }
    conditions.push_back(test.comparison == Comparison::kEqual
                             ? Predicate::In(field, std::move(keys))
                             : Predicate::Compare(field, test.comparison, std::move(keys[0])));
  }
  return Predicate::And(std::move(conditions));
}

bool LooksUpOnlyIds(const LookupQuery& query, const LookupText& text,
                    std::span<const Value> parameters) {
  const auto is_id = [&](const LookupOperand& operand) {
    if (operand.form == LookupOperand::kUuid || operand.form == LookupOperand::kUnhex) return true;
    return LooksLikeHexId(
        OperandKey(operand, text.arguments, parameters, {KeyType::kText}).value_or(""));
  };
  return std::ranges::all_of(query.stages[0].tests, [&](const LookupCondition& test) {
    return test.kind == LookupCondition::kLike ||
           (test.kind == LookupCondition::kCompare && std::ranges::all_of(test.operands, is_id));
  });
}

arrow::Result<PartitionMatcher> BindPartitionCondition(Duck& duck, const Execution& execution,
                                                       std::string_view condition) {
  const QueryText text(condition);
  std::vector<std::string> terms;
  SplitIntoTerms(text, {0, text.size()}, &terms);
  // Each term gets a text column of its own, which it may also read as a number or a date.
  arrow::FieldVector columns;
  std::vector<Predicate> conditions;
  for (const std::string& term : terms) {
    std::string name;
    auto as_text = BindTerm(duck, execution, term, arrow::utf8(), &name);
    auto as_number = BindTerm(duck, execution, term, arrow::int64(), &name);
    auto as_date = BindTerm(duck, execution, term, arrow::date32(), &name);
    if (execution.cancelled()) return Cancelled();
    std::vector<Predicate> readings;
    const auto add = [&](std::optional<Predicate>& reading, int cast, bool dates_as_text) {
      if (!reading) return;
      Retarget(*reading, static_cast<int>(columns.size()) + cast, dates_as_text);
      readings.push_back(*std::move(reading));
    };
    // A cast to DATE would keep every folder that is not a date, though the text can rule it out.
    add(as_date, as_text ? 0 : PartitionMatcher::kAsDate, as_text.has_value());
    add(as_number, PartitionMatcher::kAsBigint, false);
    add(as_text, 0, false);
    if (readings.empty()) {
      return Invalid(
          "\"{}\" does not name partitions; compare their columns with constants, as in "
          "day = '2026-03-01' AND hour IN (8, 9)",
          condition);
    }
    // No whole number passes `ratio = 0.5`, but the text of a folder's name may.
    if (std::ranges::all_of(readings, &Predicate::is_false)) continue;
    conditions.push_back(Predicate::Or(std::move(readings)));
    columns.push_back(arrow::field(name, arrow::utf8()));
  }
  return PartitionMatcher(Predicate::And(std::move(conditions)), columns);
}

arrow::Result<PartitionMatcher> ParsePartitionCondition(std::string_view condition) {
  Duck duck;
  return BindPartitionCondition(duck, Execution(), condition);
}

}  // namespace hayfork
