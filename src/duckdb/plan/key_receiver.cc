#include "duckdb/plan/key_receiver.h"

#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/operator/logical_filter.hpp>

#include "duckdb/plan/condition_reader.h"
#include "duckdb/plan/join_keys.h"
#include "duckdb/plan/lowering.h"
#include "duckdb/plan/scan_notes.h"

namespace hayfork::planning {
namespace {

// Sorting a key and finding its rows costs about as much as scanning kTableRowsPerKey rows.
constexpr int64_t kTableRowsPerKey = 32;
constexpr int64_t kFewestKeys = 1024;
constexpr int64_t kMostKeys = 4'000'000;

class KeyReceiver final : public TapListener {
 public:
  KeyReceiver(BoundScan& scan, const ScanSettings& settings)
      : scan_(scan),
        most_keys_(settings.force_indexes
                       ? kMostKeys
                       : std::clamp(scan.source.estimated_rows() / kTableRowsPerKey, kFewestKeys,
                                    kMostKeys)) {}

  /// Takes `condition` if it holds a join whose keys the scan can use.
  bool TryTake(duckdb::ClientContext& context, ExpressionPtr& condition) {
    const bool asked = AskForKeys(*condition);
    if (scan_.notes) {
      JoinNote note = NoteJoin(context, scan_.source, *condition);
      note.gives_keys = asked;
      note.has_too_many_keys = note.expected_rows > most_keys_;
      if (!note.fields.empty()) scan_.notes->joins.push_back(std::move(note));
    }
    if (!asked) return false;
    conditions_.push_back(std::move(condition));
    return true;
  }

  bool is_needed() const { return !conditions_.empty(); }

  std::string name() const override { return "HAYFORK_AWAIT_KEYS"; }

  void OnPipelinesBuilt(duckdb::Pipeline& pipeline, duckdb::MetaPipeline&) override {
    pipeline_ = &pipeline;
    for (const auto& keys : joins_) keys->Precede(pipeline);
  }

  void OnStart(duckdb::ClientContext& context) override {
    std::map<const JoinKeys*, const duckdb::ColumnDataCollection*> usable;
    for (size_t i = 0; i < joins_.size(); ++i) {
      // Another scan may have wanted more keys than this one does.
      const duckdb::ColumnDataCollection* rows = joins_[i]->RowsFor(*pipeline_);
      if (rows == nullptr || std::cmp_greater(rows->Count(), most_keys_)) continue;
      usable[joins_[i].get()] = rows;
      scan_.joins[i].rows = rows->Count();
    }
    const auto collected = [&](const JoinKeys& keys) { return usable[&keys]; };
    ScanFilters& filters = scan_.filters_with_keys.emplace(scan_.filters.value_or(ScanFilters()));
    ReadConditions(context, scan_.source, conditions_, collected, &filters);
  }

 private:
  bool AskForKeys(const duckdb::Expression& expression) {
    const std::shared_ptr<JoinKeys> keys = JoinKeys::OfMarker(expression);
    bool asked = false;
    if (keys) asked = std::ranges::count(joins_, keys) > 0 || AskForKeys(keys, expression);
    duckdb::ExpressionIterator::EnumerateChildren(
        expression, [&](const duckdb::Expression& child) { asked |= AskForKeys(child); });
    return asked;
  }

  bool AskForKeys(const std::shared_ptr<JoinKeys>& keys, const duckdb::Expression& marker) {
    const Source& source = scan_.source;
    std::vector<FieldRef> fields = FieldsIn(marker, source.definition());
    // In storage, keys also rule out partitions, and spare the other columns of the rows that fail.
    const bool is_stored = !source.table || !source.table->lies_in_memory();
    if (is_stored ? fields.empty() : !IsAnyIndexed(fields, source.definition())) return false;
    keys->WantUpTo(most_keys_);
    joins_.push_back(keys);
    scan_.joins.push_back({.fields = std::move(fields)});
    return true;
  }

  BoundScan& scan_;
  const int64_t most_keys_;
  Expressions conditions_;
  /// One for each of the scan's `joins`.
  std::vector<std::shared_ptr<JoinKeys>> joins_;
  duckdb::Pipeline* pipeline_ = nullptr;
};

}  // namespace

void GiveConditions(duckdb::ClientContext& context, Plan& plan, BoundScan& scan,
                    Expressions conditions) {
  auto receiver =
      std::make_shared<KeyReceiver>(scan, PlanState::Of(context).host().scan_settings());
  // An AND inside a correlated subquery's requirement may join a join's keys with other tests.
  duckdb::LogicalFilter::SplitPredicates(conditions);
  Expressions known;
  for (ExpressionPtr& condition : conditions) {
    NumberAsInTable(plan->Cast<duckdb::LogicalGet>(), condition);
    if (receiver->TryTake(context, condition) || JoinKeys::OfMarker(*condition)) continue;
    if (!FieldsIn(*condition, scan.source.definition()).empty()) {
      known.push_back(std::move(condition));
    }
  }
  if (!known.empty()) {
    if (!scan.filters) scan.filters.emplace();
    ReadConditions(context, scan.source, known, nullptr, &*scan.filters);
  }
  if (receiver->is_needed()) AddTap(plan, {}, std::move(receiver));
}

}  // namespace hayfork::planning
