#include "core/scan/prune.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "core/index/kind.h"

namespace hayfork {
namespace {

constexpr std::string_view kIndexesAreOff = "use_indexes is off";
constexpr std::string_view kNoRowPasses = "no row can pass the filter";

bool IsFiltered(const IndexDefinition& index, const ScanFilter& filter) {
  return std::ranges::find_first_of(index.fields, filter.fields) != index.fields.end();
}

int64_t CountKeys(const Predicate& predicate) {
  int64_t keys = std::ssize(predicate.condition.keys);
  for (const Predicate& child : predicate.children) keys += CountKeys(child);
  return keys;
}

/// Returns a use for each index on a filtered field, in the table's order. One that `asked` lacks
/// gets `unasked` as its reason.
std::vector<IndexUse> ListUses(const Table& table, const ScanFilter& filter,
                               const std::vector<IndexUse>& asked, std::string_view unasked) {
  std::vector<IndexUse> uses;
  for (const TableIndex& index : table.indexes()) {
    const auto use = std::ranges::find(asked, index.definition->name, &IndexUse::name);
    if (use != asked.end()) {
      uses.push_back(*use);
    } else if (IsFiltered(*index.definition, filter)) {
      uses.push_back({.name = index.definition->name, .reason = unasked});
    }
  }
  return uses;
}

void PruneKeyRanges(const ScanFilter& filter, ScanPlan* plan) {
  const Table& table = *plan->table;
  plan->key_filter = filter;
  plan->key_ranges =
      table.key_order()->Seek(plan->may_use_indexes ? filter.predicate : Predicate::True());
  std::vector<IndexUse> asked;
  if (plan->may_use_indexes) asked = plan->key_ranges->uses();
  const TableDefinition& definition = *table.definition();
  std::erase_if(asked, [&](const IndexUse& use) {
    return !use.rows_kept &&
           !IsFiltered(*definition.indexes[*definition.FindIndex(use.name)], filter);
  });
  plan->index_uses = ListUses(table, filter, asked, kIndexesAreOff);
}

}  // namespace

ProbeLimits ScanSettings::LimitsFor(const Table& table, int64_t keys,
                                    const ReadContext* context) const {
  if (force_indexes) return {.context = context};
  const RowId rows = table.numbered()->row_limit();
  // In memory, fetching a row by number costs about as much as scanning past a hundred, and a scan
  // has to search a long list of keys for each row. In storage, a scan has to decode each row, and
  // an index answers with runs.
  if (table.lies_in_memory()) {
    return {.min_table_rows = hash_index_min_rows,
            .max_rows = std::max<int64_t>({2048, rows / 128, keys * 16})};
  }
  return {.max_rows = std::max<int64_t>({65536, rows / 8, keys * 1024}), .context = context};
}

ScanPlan ScanPlan::ForRows(TablePtr table, RowSet rows, const Predicate& predicate) {
  // In memory, no column is spared by testing another first.
  auto matcher = table->lies_in_memory() ? std::make_shared<const RowMatcher>(Predicate::True())
                                         : std::make_shared<const RowMatcher>(predicate);
  return {std::move(table), std::move(matcher), std::move(rows)};
}

arrow::Result<ScanPlan> Prune(TablePtr table, const ScanFilter& filter,
                              const ScanSettings& settings, const ReadContext* context) {
  if (!filter.hint.is_true()) {
    const ScanFilter both{Predicate::And({filter.predicate, filter.hint}), filter.fields};
    ARROW_ASSIGN_OR_RAISE(ScanPlan plan, Prune(table, both, settings, context));
    plan.matcher = ScanPlan::ForRows(std::move(table), {}, filter.predicate).matcher;
    return plan;
  }
  ScanPlan plan = ScanPlan::ForRows(std::move(table), {}, filter.predicate);
  plan.may_use_indexes = settings.use_indexes;
  const Table& source = *plan.table;
  if (source.key_order() != nullptr) {
    PruneKeyRanges(filter, &plan);
    return plan;
  }
  const NumberedRows& rows = *source.numbered();
  const auto orders_rows = [](const TableIndex& index) {
    return index.definition->kind->orders_rows;
  };
  if (std::ranges::any_of(source.indexes(), orders_rows)) plan.key_filter = filter;
  plan.rows = rows.Narrow(*plan.matcher);
  if (!settings.use_indexes) {
    plan.index_uses = ListUses(source, filter, {}, kIndexesAreOff);
  } else if (plan.rows.empty() && rows.row_limit() > 0) {
    plan.index_uses =
        ListUses(source, filter, {},
                 Relax(filter.predicate).is_false() ? kNoRowPasses
                                                    : "the partitions had ruled out every row");
  } else {
    const ProbeLimits limits = settings.LimitsFor(source, CountKeys(filter.predicate), context);
    ARROW_ASSIGN_OR_RAISE(const Pruning pruning,
                          PruneRows(filter.predicate, source.indexes(), rows.row_limit(), limits,
                                    {settings.FewRows(source), rows.dead_rows()}));
    plan.rows = plan.rows.Intersect(pruning.rows);
    plan.index_uses = ListUses(source, filter, pruning.uses,
                               pruning.rows.empty() && Relax(filter.predicate).is_false()
                                   ? kNoRowPasses
                                   : "the filter tests an expression that it cannot judge");
  }
  return plan;
}

}  // namespace hayfork
