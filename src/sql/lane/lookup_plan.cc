#include "sql/lane/lookup_plan.h"

#include <algorithm>
#include <functional>
#include <tuple>
#include <utility>

#include <arrow/api.h>

#include "core/base/error.h"
#include "core/index/kind.h"
#include "core/predicate/sql_type.h"
#include "core/predicate/value_key.h"
#include "core/scan/file_list.h"
#include "core/table/stored_type.h"
#include "sql/lane/aggregate.h"

namespace hayfork {
namespace {

/// A set of the query's tables, with one bit for each.
using TableSet = uint32_t;

TableSet Only(int table) { return TableSet{1} << table; }

TableSet TablesOf(const LookupCondition& test) {
  TableSet tables = test.has_field() ? Only(test.field.table) : 0;
  if (test.kind == LookupCondition::kColumns) tables |= Only(test.other.table);
  for (const LookupCondition& child : test.children) tables |= TablesOf(child);
  return tables;
}

/// Removes and returns the tests that need only `tables`.
std::vector<LookupCondition> TakeConditions(std::vector<LookupCondition>& tests, TableSet tables) {
  const auto taken = std::ranges::stable_partition(
      tests, [&](const LookupCondition& test) { return (TablesOf(test) & ~tables) != 0; });
  std::vector<LookupCondition> found(std::move_iterator(taken.begin()),
                                     std::move_iterator(taken.end()));
  tests.erase(taken.begin(), taken.end());
  return found;
}

class LookupPlanner {
 public:
  LookupPlanner(LookupQuery& query, LookupPlan& plan) : query_(query), plan_(plan) {}

  arrow::Status Plan(const std::string& time_zone) {
    ARROW_RETURN_NOT_OK(PlanOutputs(time_zone));
    for (LookupStage& stage : query_.stages) ARROW_RETURN_NOT_OK(PlanStage(stage));
    for (PlannedTable& table : plan_.tables) {
      std::vector<int>& read = table.columns_read;
      std::ranges::sort(read);
      read.erase(std::ranges::unique(read).begin(), read.end());
    }
    for (const LookupStage& stage : query_.stages) {
      for (const LookupJoin& join : stage.joins) {
        if (join.is_left) ARROW_RETURN_NOT_OK(MakeNullRow(plan_.tables[join.table]));
      }
    }
    return arrow::Status::OK();
  }

 private:
  const TableDefinition& DefinitionOf(int table) const { return *plan_.tables[table].definition; }

  std::string Label(const LookupField& field) const {
    return plan_.tables[field.table].name + "." +
           FieldLabel(*DefinitionOf(field.table).schema, field.field);
  }

  /// Notes that a field is read, and returns its type.
  std::shared_ptr<arrow::DataType> Use(const LookupField& field) {
    plan_.tables[field.table].columns_read.push_back(field.field.column);
    return FieldType(*DefinitionOf(field.table).schema, field.field);
  }

  arrow::Result<KeyType> UseAsKey(const LookupField& field) {
    const std::shared_ptr<arrow::DataType> type = Use(field);
    if (const std::optional<KeyType> key = ComparableKeyType(*type)) return *key;
    return Invalid("it compares {}, which is of type {}", Label(field), SqlTypeName(*type));
  }

  static arrow::Status MakeNullRow(PlannedTable& table) {
    const arrow::Schema& schema = *table.definition->schema;
    arrow::FieldVector fields;
    arrow::ArrayVector nulls;
    for (const int column : table.columns_read) {
      fields.push_back(schema.field(column));
      ARROW_ASSIGN_OR_RAISE(nulls.emplace_back(), arrow::MakeArrayOfNull(fields.back()->type(), 1));
    }
    FetchedRows row;
    AddFetched(*arrow::RecordBatch::Make(arrow::schema(fields), 1, nulls), table.columns_read,
               schema.num_fields(), &row);
    table.null_row = row.decoded.front();
    return arrow::Status::OK();
  }

  arrow::Status PlanOutputs(const std::string& time_zone) {
    arrow::FieldVector fields;
    arrow::FieldVector constant_fields;
    arrow::ArrayVector constants;
    for (const LookupOutput& output : query_.outputs) {
      const bool is_constant = output.kind == LookupOutput::kConstant;
      auto type = output.reads_column() ? Use(output.field)
                  : is_constant         ? output.constant->type()
                                        : arrow::int64();
      type = ResultType(type, time_zone).ValueOr(type);
      if (output.kind > LookupOutput::kConstant) type = AggregateType(output.kind, type);
      if (type == nullptr)
        return Invalid("an aggregate of {}, because of its type", Label(output.field));
      if (query_.aggregates && output.kind == LookupOutput::kColumn) {
        return Invalid("a column beside an aggregate");
      }
      plan_.output_columns.push_back(query_.aggregates ? static_cast<int>(fields.size())
                                     : is_constant     ? static_cast<int>(constants.size())
                                                       : output.field.field.column);
      fields.push_back(arrow::field(
          output.name ? *output.name
                      : DefinitionOf(0).schema->field(output.field.field.column)->name(),
          type));
      if (!is_constant || query_.aggregates) continue;
      constant_fields.push_back(arrow::field("", output.constant->type()));
      constants.push_back(output.constant);
    }
    if (!constants.empty()) {
      plan_.constants = std::make_shared<const Fragment>(
          arrow::RecordBatch::Make(arrow::schema(constant_fields), 1, constants));
    }
    plan_.schema = arrow::schema(std::move(fields));
    plan_.outputs = query_.outputs;
    plan_.aggregates = query_.aggregates;
    plan_.window = query_.window;
    return arrow::Status::OK();
  }

  arrow::Status GiveSlots(LookupCondition& test) {
    for (LookupCondition& child : test.children) ARROW_RETURN_NOT_OK(GiveSlots(child));
    if (!test.has_field()) return arrow::Status::OK();
    if (test.kind == LookupCondition::kIsNull || test.kind == LookupCondition::kIsNotNull) {
      const std::shared_ptr<arrow::DataType> type = Use(test.field);
      return arrow::is_union(type->id()) ? Invalid("it tests a UNION") : arrow::Status::OK();
    }
    ARROW_ASSIGN_OR_RAISE(const KeyType type, UseAsKey(test.field));
    if (test.kind == LookupCondition::kColumns) {
      ARROW_ASSIGN_OR_RAISE(const KeyType other, UseAsKey(test.other));
      if (type.SameKeys(other) && !test.field.field.is_nested() && !test.other.field.is_nested())
        return arrow::Status::OK();
      return Invalid("{} and {} are not columns of one type", Label(test.field), Label(test.other));
    }
    test.slot = static_cast<int>(plan_.slots.size());
    LookupPlan::Slot& slot = plan_.slots.emplace_back();
    slot.type = type;
    slot.is_pattern = test.has_pattern();
    if (slot.is_pattern && type.family != KeyType::kText) {
      return Invalid("LIKE on {}, which is not text", Label(test.field));
    }
    for (const LookupOperand& operand : test.operands) {
      if (operand.form != LookupOperand::kFixed || slot.is_pattern) {
        slot.operands.push_back(operand);
      } else if (std::optional<Key> key = ValueKey(operand.value, type)) {
        slot.fixed_keys.push_back(*std::move(key));
      } else {
        return Invalid("{} is compared with a constant of another type", Label(test.field));
      }
    }
    return arrow::Status::OK();
  }

  /// Returns where a test gives keys for `field`, if it does so from the tables read so far.
  std::optional<LookupPlan::Probe::Part> PartOf(const LookupCondition& test,
                                                const LookupField& field) const {
    if (test.comparison != Comparison::kEqual) return std::nullopt;
    if (test.kind == LookupCondition::kCompare && test.field == field) return {{test.slot}};
    if (test.kind != LookupCondition::kColumns || (test.field != field && test.other != field))
      return {};
    const LookupField& from = test.field == field ? test.other : test.field;
    if ((placed_ & Only(from.table)) == 0) return std::nullopt;
    return {{-1, from}};
  }

  /// Unique indexes come first, then those that follow a join, and then those of more fields.
  std::vector<LookupPlan::Probe> ProbesOf(int table, std::span<const LookupCondition> tests) const {
    const auto& indexes = DefinitionOf(table).indexes;
    std::vector<LookupPlan::Probe> probes;
    for (size_t i = 0; i < indexes.size(); ++i) {
      if (!indexes[i]->kind->finds_keys) continue;
      LookupPlan::Probe probe{i};
      for (const FieldRef& field : indexes[i]->fields) {
        std::optional<LookupPlan::Probe::Part> best;
        for (const LookupCondition& test : tests) {
          const auto part = PartOf(test, {table, field});
          if (part && (!best || (part->slot < 0 && best->slot >= 0))) best = part;
        }
        if (!best) break;
        if (best->slot < 0) probe.joined_parts.push_back(probe.parts.size());
        probe.parts.push_back(*best);
      }
      if (probe.parts.size() == indexes[i]->fields.size()) probes.push_back(std::move(probe));
    }
    std::ranges::stable_sort(probes, std::greater(),
                             [&](const auto& probe) { return Merit(table, probe); });
    return probes;
  }

  std::tuple<bool, bool, size_t> Merit(int table, const LookupPlan::Probe& probe) const {
    return {DefinitionOf(table).indexes[probe.index]->unique, !probe.joined_parts.empty(),
            probe.parts.size()};
  }

  /// Returns the step for the table that is best read next, or nothing if no key reaches one.
  std::optional<LookupPlan::Step> NextByKey(const LookupStage& stage) const {
    std::optional<LookupPlan::Step> best;
    for (const LookupJoin& join : stage.joins) {
      const TableSet known = placed_ | Only(join.table);
      const auto must_wait = [&](const LookupCondition& test) {
        return (TablesOf(test) & ~known) != 0;
      };
      if (known == placed_ || (join.is_left && placed_ == 0) ||
          std::ranges::any_of(join.on, must_wait)) {
        continue;
      }
      std::vector<LookupPlan::Probe> probes =
          ProbesOf(join.table, join.is_left ? join.on : stage.tests);
      if (probes.empty()) continue;
      if (best && Merit(join.table, probes[0]) <= Merit(best->table, best->probes[0])) continue;
      best = {join.table, join.is_left, std::move(probes), {}, join.on};
    }
    return best;
  }

  std::optional<LookupPlan::Step> FirstStep(const LookupStage& stage) {
    const bool alone =
        plan_.tables.size() == 1 && query_.stages.size() == 1 && !stage.window.cuts();
    const auto walk_of = [&](int table) {
      return PlanWalk(
          table, DefinitionOf(table), stage,
          alone && query_.aggregates ? query_.outputs : std::span<const LookupOutput>());
    };
    std::optional<LookupPlan::Step> step = NextByKey(stage);
    if (step) {
      step->walk = walk_of(step->table);
      if (step->walk && (step->walk->equal.empty() || step->walk->goal == WalkPlan::kAllRows ||
                         std::get<0>(Merit(step->table, step->probes[0])))) {
        step->walk.reset();
      }
      return step;
    }
    // A query with a LIMIT is not scanned here, since DuckDB's scan can stop early.
    plan_.may_scan = alone && std::ranges::any_of(DefinitionOf(0).indexes, [&](const auto& index) {
                       return !index->kind->finds_keys &&
                              std::ranges::any_of(stage.tests, [&](const auto& test) {
                                return (test.kind == LookupCondition::kCompare ||
                                        test.kind == LookupCondition::kLike) &&
                                       !test.field.field.is_nested() &&
                                       index->fields.front() == test.field.field;
                              });
                     });
    for (const LookupJoin& join : stage.joins) {
      std::optional<WalkPlan> walk = join.is_left ? std::nullopt : walk_of(join.table);
      if (walk) return LookupPlan::Step{.table = join.table, .walk = std::move(walk)};
    }
    return plan_.may_scan ? std::optional(LookupPlan::Step()) : std::nullopt;
  }

  /// Names an index that would let the plan go on.
  arrow::Status MissingIndex(const LookupStage& stage) const {
    for (const LookupJoin& join : stage.joins) {
      if ((placed_ & Only(join.table)) != 0) continue;
      for (const LookupCondition& test : join.is_left ? join.on : stage.tests) {
        for (const LookupField& field : {test.field, test.other}) {
          if (field.table == join.table && PartOf(test, field) && (placed_ != 0 || !join.is_left))
            return Invalid("no hash index on {}", Label(field));
        }
      }
    }
    if (placed_ == 0 && stage.window.limit && !stage.order.empty()) {
      return Invalid("no sorted index on {}", Label(stage.order[0].field));
    }
    const auto unread = std::ranges::find_if(
        stage.joins, [&](const LookupJoin& join) { return (placed_ & Only(join.table)) == 0; });
    return Invalid("no condition gives a key of {}", plan_.tables[unread->table].name);
  }

  /// Whether the query has one table, and `columns` hold a key of it that is unique and never NULL.
  bool HoldUniqueKey(std::span<const LookupField> columns) const {
    const TableDefinition& table = DefinitionOf(0);
    const auto is_held = [&](const FieldRef& field) {
      return !table.schema->field(field.column)->nullable() &&
             std::ranges::count(columns, field, &LookupField::field) > 0;
    };
    return plan_.tables.size() == 1 && std::ranges::any_of(table.indexes, [&](const auto& index) {
             return index->unique && std::ranges::all_of(index->fields, is_held);
           });
  }

  arrow::Status PlanDistinct(std::span<const LookupField> columns, LookupPlan::Stage* planned) {
    if (HoldUniqueKey(columns)) return arrow::Status::OK();
    for (const LookupField& column : columns) {
      ARROW_ASSIGN_OR_RAISE(const KeyType type, UseAsKey(column));
      // Of two floats with one key, such as 0 and -0, DuckDB may keep the other.
      if (type.family == KeyType::kFloat)
        return Invalid("DISTINCT on {}, because of its type", Label(column));
      planned->distinct.push_back({column});
    }
    return arrow::Status::OK();
  }

  arrow::Status PlanStage(LookupStage& stage) {
    for (LookupCondition& test : stage.tests) ARROW_RETURN_NOT_OK(GiveSlots(test));
    for (LookupJoin& join : stage.joins) {
      for (LookupCondition& test : join.on) ARROW_RETURN_NOT_OK(GiveSlots(test));
    }
    for (const LookupSortKey& key : stage.order) ARROW_RETURN_NOT_OK(UseAsKey(key.field));
    LookupPlan::Stage& planned = plan_.stages.emplace_back();
    planned.order = stage.order;
    planned.window = stage.window;
    ARROW_RETURN_NOT_OK(PlanDistinct(stage.distinct, &planned));
    if (placed_ != 0) planned.tests = TakeConditions(stage.tests, placed_);
    while (planned.steps.size() < stage.joins.size()) {
      std::optional<LookupPlan::Step> step = placed_ == 0 ? FirstStep(stage) : NextByKey(stage);
      if (!step) return MissingIndex(stage);
      placed_ |= Only(step->table);
      step->tests = TakeConditions(stage.tests, placed_);
      planned.steps.push_back(*std::move(step));
    }
    return arrow::Status::OK();
  }

  LookupQuery& query_;
  LookupPlan& plan_;
  /// The tables that the steps so far have read.
  TableSet placed_ = 0;
};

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

arrow::Result<std::shared_ptr<const LookupPlan>> PlanLookup(LookupQuery query,
                                                            std::vector<PlannedTable> tables,
                                                            const std::string& time_zone) {
  auto plan = std::make_shared<LookupPlan>();
  plan->tables = std::move(tables);
  ARROW_RETURN_NOT_OK(LookupPlanner(query, *plan).Plan(time_zone));
  return plan;
}

}  // namespace hayfork
