#include "sql/lane/lookup_lane.h"

#include <algorithm>
#include <numeric>

#include "core/index/key_probe.h"
#include "core/predicate/text_pattern.h"
#include "sql/lane/aggregate.h"
#include "sql/lane/operand_key.h"
#include "sql/lane/short_scan.h"

namespace hayfork {
namespace {

constexpr size_t kMaxShapes = 256;
/// Longer shapes, which are long IN lists, are cached only until the next new shape.
constexpr size_t kMaxShapeBytes = 16384;
/// A table under hash_index_min_rows is compared row by row, up to this size.
constexpr int64_t kMaxUnindexedRows = 16384;
/// The lane holds all of its rows at once, where a scan streams them.
constexpr int64_t kMaxDecodedRows = 16384;

bool Holds(std::string_view key, std::optional<Comparison> comparison,
           std::span<const Key> operands) {
  if (!comparison) return MatchesPlainLike(key, operands[0]);
  // clang-format off
  switch (*comparison) {
    case Comparison::kEqual: return std::binary_search(operands.begin(), operands.end(), key);
    case Comparison::kNotEqual: return key != operands[0];
    case Comparison::kLess: return key < operands[0];
    case Comparison::kLessEqual: return key <= operands[0];
    case Comparison::kGreater: return key > operands[0];
    case Comparison::kGreaterEqual: return key >= operands[0];
  }
  // clang-format on
  return false;
}

}  // namespace

const std::shared_ptr<CachedLookup>& LookupLane::Recognise(const LookupText& text) {
  if (const auto found = cache_.find(text.shape); found != cache_.end()) return found->second;
  if (cache_.size() >= kMaxShapes) cache_.clear();
  std::erase_if(cache_, [](const auto& entry) { return entry.first.size() > kMaxShapeBytes; });
  std::shared_ptr<CachedLookup>& lookup = cache_[text.shape];
  if (std::optional<LookupShape> shape = ParseLookupShape(text.shape)) {
    lookup = std::make_shared<CachedLookup>();
    lookup->table_key = shape->table.Key();
    lookup->shape = std::move(*shape);
  }
  return lookup;
}

arrow::Result<std::unique_ptr<Cursor>> LookupLane::Run(
    Way way, CachedLookup& lookup, const LookupText& text, std::span<const Value> parameters,
    LookupSource source, const Settings& settings, const Stopwatch& started) {
  const Table& table = *source.entry->table();
  if (lookup.planned_for != table.definition() || lookup.time_zone != settings.time_zone) {
    lookup.plan = PlanLookup(lookup.shape, *table.definition(), settings.time_zone);
    lookup.planned_for = table.definition();
    lookup.scratch = nullptr;
    lookup.time_zone = settings.time_zone;
  }
  if (!lookup.plan || parameters.size() != text.parameter_count) return nullptr;
  const bool by_key = table.key_order() != nullptr;
  const bool scans = way == kShortScan;
  if (scans != lookup.plan->probes.empty() || (scans && by_key)) return nullptr;
  const std::optional<int64_t> limit =
      lookup.shape.limit ? LimitOf(text.arguments[*lookup.shape.limit], parameters) : INT64_MAX;
  if (!limit || !MakeKeys(lookup, text, parameters)) return nullptr;

  LookupRows rows{.source = std::move(source), .plan = lookup.plan};
  ARROW_ASSIGN_OR_RAISE(const bool found,
                        scans    ? FindByShortScan(lookup.shape, keys_, settings.scan, &rows)
                        : by_key ? FindInKeyOrder(lookup, settings, &rows)
                                 : FindThroughIndexes(settings, std::ssize(text.arguments), &rows));
  if (!found) return nullptr;
  // The tests of the key need not be repeated if the store or the index has compared it.
  std::span<const size_t> passed;
  if (rows.probe != nullptr && (by_key || candidates_.exact)) passed = rows.probe->key_tests;
  KeepMatching(lookup, passed, &rows.found.rows);
  if (!rows.plan->aggregates.empty()) ARROW_RETURN_NOT_OK(Aggregate(*rows.plan, &rows.found));
  if (std::ssize(rows.found.rows) > *limit) rows.found.rows.resize(*limit);
  rows.elapsed_us = started.elapsed_us();
  return std::make_unique<LookupCursor>(std::move(rows));
}

arrow::Result<bool> LookupLane::FindThroughIndexes(const Settings& settings, int64_t keys,
                                                   LookupRows* rows) {
  const Table& table = *rows->source.entry->table();
  const ReadContext* context = rows->source.context.get();
  const LookupPlan& plan = *rows->plan;
  const ProbeLimits limits = settings.scan.LimitsFor(table, keys, context);
  std::vector<RowId>& numbers = candidates_.rows;
  if (table.numbered()->row_limit() >= limits.min_table_rows) {
    ARROW_ASSIGN_OR_RAISE(rows->probe,
                          FindCandidates(plan, table, limits, settings.scan.FewRows(table)));
    if (rows->probe == nullptr) return false;
  } else {
    if (table.numbered()->row_limit() > kMaxUnindexedRows) return false;
    numbers.resize(table.numbered()->row_limit());
    std::iota(numbers.begin(), numbers.end(), 0);
    std::erase_if(numbers, [&](RowId row) { return !table.numbered()->IsLive(row); });
  }
  if (const int64_t most = settings.scan.max_scan_bytes; most > 0 && context != nullptr) {
    ARROW_ASSIGN_OR_RAISE(
        const int64_t bytes,
        table.EstimateBytes(RowSet::Of(numbers), plan.columns_read, most, context));
    if (bytes > most) return false;
  }
  rows->rows_read = std::ssize(numbers);
  ARROW_ASSIGN_OR_RAISE(rows->found, table.numbered()->Fetch(numbers, plan.columns_read, context));
  return true;
}

arrow::Result<bool> LookupLane::FindInKeyOrder(CachedLookup& lookup, const Settings& settings,
                                               LookupRows* rows) {
  const Table& table = *rows->source.entry->table();
  const ReadContext* context = rows->source.context.get();
  const LookupPlan& plan = *rows->plan;
  rows->probe = &plan.probes.front();
  if (!MakeParts(*rows->probe)) return false;
  const int64_t keys = std::ssize(parts_) / std::ssize(key_lists_);
  if (keys > kMaxDecodedRows) return false;
  if (const int64_t most = settings.scan.max_scan_bytes; most > 0) {
    ARROW_ASSIGN_OR_RAISE(const int64_t bytes,
                          table.EstimateBytes(RowSet({0, keys}), plan.columns_read, most, context));
    if (bytes > most) return false;
  }
  ARROW_ASSIGN_OR_RAISE(rows->found, table.key_order()->FetchKeys({.parts = parts_,
                                                                   .columns = plan.columns_read,
                                                                   .context = context,
                                                                   .scratch = &lookup.scratch}));
  rows->rows_read = std::ssize(rows->found.rows);
  return true;
}

bool LookupLane::MakeKeys(const CachedLookup& lookup, const LookupText& text,
                          std::span<const Value> parameters) {
  const std::vector<LookupShape::Test>& tests = lookup.shape.tests;
  if (keys_.size() < tests.size()) keys_.resize(tests.size());
  for (size_t i = 0; i < tests.size(); ++i) {
    const KeyType& type = lookup.plan->tests[i].type;
    keys_[i].clear();
    for (LookupShape::Operand operand : tests[i].operands) {
      std::optional<Key> key = OperandKey(operand, text.arguments, parameters, type);
      if (!key || (!tests[i].comparison && !IsPlainLike(*key))) return false;
      keys_[i].push_back(std::move(*key));
    }
  }
  return true;
}

arrow::Result<const LookupPlan::Probe*> LookupLane::FindCandidates(const LookupPlan& plan,
                                                                   const Table& table,
                                                                   ProbeLimits limits,
                                                                   int64_t few_rows) {
  if (limits.context != nullptr) limits.max_rows = kMaxDecodedRows;
  const LookupPlan::Probe* best = nullptr;
  for (const LookupPlan::Probe& probe : plan.probes) {
    if (!MakeParts(probe)) continue;
    ARROW_ASSIGN_OR_RAISE(const bool found, FindKeyCandidates(table, table.indexes()[probe.index],
                                                              parts_, limits, &candidates_));
    if (!found) continue;
    best = &probe;
    if (std::ssize(candidates_.rows) <= few_rows) break;
    limits.max_rows = std::ssize(candidates_.rows) - 1;
  }
  return best;
}

bool LookupLane::MakeParts(const LookupPlan::Probe& probe) {
  key_lists_.clear();
  parts_.clear();
  for (size_t test : probe.key_tests) key_lists_.emplace_back(keys_[test]);
  return CombineKeys(key_lists_, &parts_);
}

void LookupLane::KeepMatching(const CachedLookup& lookup, std::span<const size_t> passed,
                              std::vector<RowRef>* rows) {
  const LookupPlan& plan = *lookup.plan;
  for (size_t i = 0; i < plan.tests.size(); ++i) {
    if (std::ranges::find(passed, i) != passed.end()) continue;
    std::ranges::sort(keys_[i]);
    std::erase_if(*rows, [&](RowRef row) {
      const ColumnView& column = row.fragment->column(plan.tests[i].column);
      KeyBuffer buffer;
      return column.IsNull(row.offset) ||
             !Holds(column.KeyAt(row.offset, buffer), lookup.shape.tests[i].comparison, keys_[i]);
    });
  }
}

}  // namespace hayfork
