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
  const ReadContext* context = source.context.get();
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
  // FindRows and FetchKeys have compared the key in each row.
  std::span<const size_t> passed;
  if (rows.probe != nullptr && (by_key || context == nullptr)) passed = rows.probe->key_tests;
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
  if (table.numbered()->row_limit() >= limits.min_table_rows) {
    ARROW_ASSIGN_OR_RAISE(rows->probe,
                          FindCandidates(plan, table, limits, settings.scan.FewRows(table)));
    if (rows->probe == nullptr) return false;
  } else {
    if (table.numbered()->row_limit() > kMaxUnindexedRows) return false;
    candidates_.resize(table.numbered()->row_limit());
    std::iota(candidates_.begin(), candidates_.end(), 0);
    std::erase_if(candidates_, [&](RowId row) { return !table.numbered()->IsLive(row); });
  }
  if (const int64_t most = settings.scan.max_scan_bytes; most > 0 && context != nullptr) {
    ARROW_ASSIGN_OR_RAISE(
        const int64_t bytes,
        table.EstimateBytes(RowSet::Of(candidates_), plan.columns_read, most, context));
    if (bytes > most) return false;
  }
  rows->rows_read = std::ssize(candidates_);
  ARROW_ASSIGN_OR_RAISE(rows->found,
                        table.numbered()->Fetch(candidates_, plan.columns_read, context));
  return true;
}

arrow::Result<bool> LookupLane::FindInKeyOrder(CachedLookup& lookup, const Settings& settings,
                                               LookupRows* rows) {
  const Table& table = *rows->source.entry->table();
  const ReadContext* context = rows->source.context.get();
  const LookupPlan& plan = *rows->plan;
  rows->probe = &plan.probes.front();
  key_lists_.clear();
  parts_.clear();
  for (size_t test : rows->probe->key_tests) key_lists_.emplace_back(keys_[test]);
  if (!CombineKeys(key_lists_, &parts_)) return false;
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
  const bool stored = limits.context != nullptr;
  if (stored) limits.max_rows = kMaxDecodedRows;
  const LookupPlan::Probe* best = nullptr;
  for (const LookupPlan::Probe& probe : plan.probes) {
    ARROW_ASSIGN_OR_RAISE(const bool found, stored ? ProbeStoredIndex(plan, probe, table, limits)
                                                   : ProbeIndex(probe, table, limits.max_rows));
    if (!found) continue;
    best = &probe;
    if (std::ssize(candidates_) <= few_rows) break;
    limits.max_rows = std::ssize(candidates_) - 1;
  }
  return best;
}

arrow::Result<bool> LookupLane::ProbeIndex(const LookupPlan::Probe& probe, const Table& table,
                                           int64_t max_rows) {
  key_lists_.clear();
  parts_.clear();
  matches_.clear();
  for (size_t test : probe.key_tests) key_lists_.emplace_back(keys_[test]);
  if (!CombineKeys(key_lists_, &parts_)) return false;
  const KeyFinder& finder = *table.indexes()[probe.index].index->key_finder();
  const DeadRows* dead = table.numbered()->dead_rows();
  ARROW_ASSIGN_OR_RAISE(const bool complete,
                        finder.FindRows(parts_, WithRoomForDead(max_rows, dead), &matches_));
  if (!complete) return false;
  if (dead != nullptr) {
    std::erase_if(matches_, [dead](const KeyMatch& match) { return dead->Contains(match.row); });
    if (std::ssize(matches_) > max_rows) return false;
  }
  candidates_.clear();
  for (const KeyMatch& match : matches_) candidates_.push_back(match.row);
  if (parts_.size() > probe.key_tests.size()) {  // several keys, of which some may be the same
    std::ranges::sort(candidates_);
    candidates_.erase(std::unique(candidates_.begin(), candidates_.end()), candidates_.end());
  }
  return true;
}

arrow::Result<bool> LookupLane::ProbeStoredIndex(const LookupPlan& plan,
                                                 const LookupPlan::Probe& probe, const Table& table,
                                                 const ProbeLimits& limits) {
  std::vector<Predicate> tests;
  tests.reserve(probe.key_tests.size());
  std::vector<const Condition*> conditions;
  for (size_t test : probe.key_tests) {
    tests.push_back(Predicate::In({plan.tests[test].column}, keys_[test]));
    conditions.push_back(&tests.back().condition);
  }
  ARROW_ASSIGN_OR_RAISE(const ProbeResult probed,
                        table.indexes()[probe.index].index->Probe(conditions, limits));
  if (!probed.rows || probed.rows->CountRows() > limits.max_rows) return false;
  candidates_.clear();
  for (RowRange range : probed.rows->ranges()) {
    for (RowId row = range.begin; row < range.end; ++row) {
      if (table.numbered()->IsLive(row)) candidates_.push_back(row);
    }
  }
  return true;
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
