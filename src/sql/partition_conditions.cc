#include "sql/partition_conditions.h"

#include <algorithm>
#include <string>
#include <utility>

#include <arrow/type.h>

#include "core/base/error.h"
#include "core/base/names.h"
#include "core/scan/hex_ids.h"
#include "sql/lane/operand_key.h"

namespace hayfork {
namespace {

/// Returns a comparison as a predicate on `column`, or nothing if `key_of` has no key for one of
/// its operands.
template <typename KeyOf>
std::optional<Predicate> PredicateOfComparison(const LookupShape::Test& test, int column,
                                               KeyOf key_of) {
  std::vector<Key> keys;
  for (const LookupShape::Operand operand : test.operands) {
    std::optional<Key> key = key_of(operand);
    if (!key) return std::nullopt;
    keys.push_back(*std::move(key));
  }
  if (test.comparison == Comparison::kEqual) return Predicate::In({column}, std::move(keys));
  return Predicate::Compare({column}, *test.comparison, std::move(keys.front()));
}

std::optional<std::string> OperandText(LookupShape::Operand operand, const LookupText& text,
                                       std::span<const Value> parameters) {
  return OperandKey(operand, text.arguments, parameters, *KeyTypeOf(*arrow::utf8()));
}

}  // namespace

std::optional<Predicate> PredicateOfLookup(const LookupShape& shape, const LookupText& text,
                                           std::span<const Value> parameters,
                                           const arrow::Schema& schema) {
  std::vector<Predicate> conditions;
  for (const LookupShape::Test& test : shape.tests) {
    if (!test.comparison) continue;
    const auto field = std::ranges::find_if(
        schema.fields(), [&](const auto& each) { return SameName(each->name(), test.column); });
    const auto type = field == schema.fields().end() ? std::nullopt : KeyTypeOf(*(*field)->type());
    if (!type) return std::nullopt;
    std::optional<Predicate> condition = PredicateOfComparison(
        test, static_cast<int>(field - schema.fields().begin()),
        [&](auto operand) { return OperandKey(operand, text.arguments, parameters, *type); });
    if (!condition) return std::nullopt;
    conditions.push_back(*std::move(condition));
  }
  return Predicate::And(std::move(conditions));
}

bool LooksUpOnlyIds(const LookupShape& shape, const LookupText& text,
                    std::span<const Value> parameters) {
  const auto is_id = [&](LookupShape::Operand operand) {
    if (operand.form == LookupShape::Operand::kUuid || operand.form == LookupShape::Operand::kUnhex)
      return true;
    return LooksLikeHexId(OperandText(operand, text, parameters).value_or(""));
  };
  return std::ranges::all_of(shape.tests, [&](const LookupShape::Test& test) {
    return !test.comparison || std::ranges::all_of(test.operands, is_id);
  });
}

arrow::Result<PartitionMatcher> ParsePartitionCondition(std::string_view condition,
                                                        std::span<const Value> parameters) {
  const auto refuse = [&] {
    return Invalid(
        "\"{}\" does not name partitions; compare their columns with literals, as in "
        "day = '2026-03-01' AND hour IN (8, 9)",
        condition);
  };
  const std::string sql = fmt::format("SELECT * FROM t WHERE {}", condition);
  LookupText text;
  const auto shape = text.Read(sql) ? ParseLookupShape(text.shape) : std::nullopt;
  if (!shape || shape->limit || text.parameter_count > parameters.size()) return refuse();

  // Each condition gets a text column of its own, which it may also read as a number or a date.
  const std::pair<int, std::shared_ptr<arrow::DataType>> casts[] = {
      {0, arrow::utf8()},
      {PartitionMatcher::kAsBigint, arrow::int64()},
      {PartitionMatcher::kAsDate, arrow::date32()}};
  arrow::FieldVector columns;
  std::vector<Predicate> conditions;
  for (const LookupShape::Test& test : shape->tests) {
    if (!test.comparison || test.comparison == Comparison::kNotEqual) return refuse();
    std::vector<Predicate> readings;
    for (const auto& cast : casts) {
      const auto key_of = [&](LookupShape::Operand operand) {
        const std::optional<std::string> written = OperandText(operand, text, parameters);
        return written ? PartitionKey(*written, cast.second)
                       : OperandKey(operand, text.arguments, parameters, *KeyTypeOf(*cast.second));
      };
      const int column = static_cast<int>(columns.size()) + cast.first;
      if (auto reading = PredicateOfComparison(test, column, key_of))
        readings.push_back(*std::move(reading));
    }
    if (readings.empty()) return refuse();
    conditions.push_back(Predicate::Or(std::move(readings)));
    columns.push_back(arrow::field(test.column, arrow::utf8()));
  }
  return PartitionMatcher(Predicate::And(std::move(conditions)), columns);
}

}  // namespace hayfork
