#include "sql/lane/lookup_plan.h"

#include <algorithm>
#include <functional>
#include <tuple>

#include <arrow/type.h>

#include "core/index/kind.h"
#include "core/predicate/sql_type.h"
#include "core/table/stored_type.h"
#include "sql/lane/aggregate.h"

namespace hayfork {
namespace {

bool PlanOutputs(const LookupShape& shape, const TableDefinition& table,
                 const std::string& time_zone, LookupPlan* plan) {
  using enum LookupShape::Function;
  arrow::FieldVector fields;
  const auto add = [&](int column, const LookupShape::Output& output) {
    const arrow::Field& field = *table.schema->field(column);
    auto type = ResultType(field.type(), time_zone).ValueOr(field.type());
    if (output.function != kNone) {
      type = output.function == kCountRows ? arrow::int64() : AggregateType(output.function, type);
      plan->aggregates.push_back({output.function, column});
    }
    if (type == nullptr) return false;
    plan->outputs.push_back(output.function == kNone ? column : static_cast<int>(fields.size()));
    plan->columns_read.push_back(column);
    fields.push_back(arrow::field(output.alias.empty() ? field.name() : output.alias, type));
    return true;
  };
  for (int i = 0; shape.outputs.empty() && i < table.schema->num_fields(); ++i) add(i, {});
  for (const LookupShape::Output& output : shape.outputs) {
    const std::optional<int> column =
        output.function == kCountRows ? plan->tests[0].column : table.FindColumn(output.column);
    if (!column || !add(*column, output)) return false;
  }
  plan->schema = arrow::schema(std::move(fields));
  return plan->aggregates.empty() || plan->aggregates.size() == plan->outputs.size();
}

bool PlanTests(const LookupShape& shape, const TableDefinition& table, LookupPlan* plan) {
  for (const LookupShape::Test& test : shape.tests) {
    const std::optional<int> column = table.FindColumn(test.column);
    if (!column) return false;
    const std::optional<KeyType> type = ComparableKeyType(*table.schema->field(*column)->type());
    if (!type || (!test.comparison && type->family != KeyType::kText)) return false;
    plan->tests.push_back({*column, *type});
  }
  return true;
}

/// Returns the = or IN test on each of the index's fields, or nothing if a field has none.
std::optional<std::vector<size_t>> KeyTests(const LookupShape& shape, const LookupPlan& plan,
                                            const IndexDefinition& index) {
  std::vector<size_t> tests;
  for (const FieldRef& field : index.fields) {
    size_t i = 0;
    while (i < plan.tests.size() && (FieldRef{plan.tests[i].column} != field ||
                                     shape.tests[i].comparison != Comparison::kEqual)) {
      ++i;
    }
    if (i == plan.tests.size()) return std::nullopt;
    tests.push_back(i);
  }
  return tests;
}

/// Unique indexes come first, and then those of more columns.
bool PlanProbes(const LookupShape& shape, const TableDefinition& table, LookupPlan* plan) {
  for (size_t i = 0; i < table.indexes.size(); ++i) {
    if (!table.indexes[i]->kind->finds_keys) continue;
    std::optional<std::vector<size_t>> tests = KeyTests(shape, *plan, *table.indexes[i]);
    if (tests) plan->probes.push_back({i, std::move(*tests)});
  }
  std::ranges::stable_sort(plan->probes, std::greater(), [&](const LookupPlan::Probe& probe) {
    return std::tuple(table.indexes[probe.index]->unique, probe.key_tests.size());
  });
  return !plan->probes.empty();
}

/// A query with a LIMIT is left to DuckDB, whose scan can stop early.
bool MayBeShortScan(const LookupShape& shape, const TableDefinition& table,
                    const LookupPlan& plan) {
  return !shape.limit && std::ranges::any_of(table.indexes, [&](const auto& index) {
    return !index->kind->finds_keys && std::ranges::any_of(plan.tests, [&](const auto& test) {
      return index->fields.front() == FieldRef{test.column};
    });
  });
}

}  // namespace

std::optional<KeyType> ComparableKeyType(const arrow::DataType& type) {
  const std::optional<KeyType> key = KeyTypeOf(type);
  // DuckDB checks text that it compares with JSON, and cuts an interval to microseconds.
  if (!key || key->family == KeyType::kUnordered || key->family == KeyType::kInterval ||
      SqlTypeName(type) == "JSON") {
    return std::nullopt;
  }
  return key;
}

std::shared_ptr<const LookupPlan> PlanLookup(const LookupShape& shape, const TableDefinition& table,
                                             const std::string& time_zone) {
  auto plan = std::make_shared<LookupPlan>();
  if (!PlanTests(shape, table, plan.get()) ||
      !(PlanProbes(shape, table, plan.get()) || MayBeShortScan(shape, table, *plan)) ||
      !PlanOutputs(shape, table, time_zone, plan.get())) {
    return nullptr;
  }
  std::vector<int>& read = plan->columns_read;
  for (const LookupPlan::Test& test : plan->tests) read.push_back(test.column);
  std::ranges::sort(read);
  read.erase(std::unique(read.begin(), read.end()), read.end());
  return plan;
}

}  // namespace hayfork
