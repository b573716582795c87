#include "sql/lane/row_finder.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include <fmt/format.h>

#include "core/index/key_probe.h"
#include "sql/lane/aggregate.h"
#include "sql/lane/operand_key.h"
#include "sql/lane/short_scan.h"

namespace hayfork {
namespace {

/// Returns a hash of some columns, which `value` gives by position, or nothing if one is NULL.
std::optional<uint64_t> HashOfJoinKey(const LookupPlan::Probe& probe, const auto& value) {
  uint64_t hash = 0;
  for (const size_t part : probe.joined_parts) {
    const auto [row, column] = value(part);
    const ColumnView& view = row.fragment->column(column);
    if (view.IsNull(row.offset)) return std::nullopt;
    hash = hash * 31 + view.Hash(row.offset);
  }
  return hash;
}

void CutRows(size_t begin, size_t end, size_t width, std::vector<RowRef>* rows) {
  const size_t count = rows->size() / width;
  if (end < count) rows->resize(end * width);
  rows->erase(rows->begin(), rows->begin() + static_cast<int64_t>(std::min(begin, count) * width));
}

}  // namespace

arrow::Result<bool> RowFinder::Find(const LookupRun& run, LookupRows* found) {
  const LookupPlan& plan = *found->plan;
  run_ = &run;
  found_ = found;
  width_ = plan.tables.size();
  bytes_read_ = 0;
  if (!filter_.MakeKeys(plan, run.text, run.parameters)) {
    return GiveWay("a value is NULL, is not exactly of its column's type, or is a pattern with _");
  }
  for (const LookupPlan::Stage& stage : plan.stages) {
    ARROW_ASSIGN_OR_RAISE(const bool done, RunStage(stage));
    if (!done) return false;
  }
  if (!filter_.status().ok()) return GiveWay(filter_.status().message());
  if (!plan.aggregates) return true;
  const std::optional<Cut> cut = CutOf(plan.window);
  if (!cut) return GiveWay("LIMIT or OFFSET is not a plain count");
  ARROW_RETURN_NOT_OK(Aggregate(found));
  CutRows(cut->offset, cut->end, 1, &found->rows);
  return true;
}

std::optional<RowFinder::Cut> RowFinder::CutOf(const LookupWindow& window) const {
  Cut cut;
  if (window.offset) {
    const auto offset = ResolveCount(*window.offset, run_->text.arguments, run_->parameters);
    if (!offset) return std::nullopt;
    cut.offset = *offset;
  }
  if (window.limit) {
    const auto limit = ResolveCount(*window.limit, run_->text.arguments, run_->parameters);
    if (!limit) return std::nullopt;
    cut.end = cut.offset + *limit;
  }
  return cut;
}

arrow::Result<bool> RowFinder::RunStage(const LookupPlan::Stage& stage) {
  const std::optional<Cut> cut = CutOf(stage.window);
  if (!cut) return GiveWay("LIMIT or OFFSET is not a plain count");
  std::vector<RowRef>& rows = found_->rows;
  walk_stopped_ = false;
  Keep(stage.tests);
  for (const Step& step : stage.steps) {
    const bool is_first = &step == &found_->plan->first_step();
    ARROW_ASSIGN_OR_RAISE(const bool done, is_first ? Start(step, cut->end) : Join(step));
    if (!done) return false;
  }
  if (!stage.distinct.empty()) sorter_.DropDuplicates(stage.distinct, width_, &rows);
  if (walk_stopped_ && rows.size() / width_ < cut->end) {
    return GiveWay("joins or DISTINCT drop some of the first rows");
  }
  if (!stage.order.empty() && rows.size() > width_)
    sorter_.Sort(stage.order, width_, cut->end, &rows);
  if (stage.window.cuts()) CutRows(cut->offset, cut->end, width_, &rows);
  return true;
}

arrow::Result<bool> RowFinder::Start(const Step& step, size_t wanted) {
  if (step.walk && !run_->scans) {
    ARROW_ASSIGN_OR_RAISE(const bool walked, Walk(step, wanted));
    if (walked || step.probes.empty()) return walked;
    walk_stopped_ = false;
    found_->rows.clear();
  }
  proven_ = nullptr;
  if (run_->scans) {
    FetchedRows scanned;
    ARROW_ASSIGN_OR_RAISE(const bool is_short,
                          FindByShortScan(filter_, run_->settings, found_, &scanned));
    if (!is_short) return GiveWay("the indexes leave too many rows");
    Adopt(step.table, std::move(scanned));
  } else {
    ARROW_ASSIGN_OR_RAISE(const bool found, FetchByKey(step.table, step.probes));
    if (!found) return false;
  }
  std::vector<RowRef>& rows = found_->rows;
  if (width_ == 1) {
    rows.swap(fetched_);
  } else {
    rows.resize(fetched_.size() * width_);
    for (size_t i = 0; i < fetched_.size(); ++i) rows[i * width_ + step.table] = fetched_[i];
  }
  Keep(step.tests, proven_);
  return true;
}

arrow::Result<bool> RowFinder::Join(const Step& step) {
  std::vector<RowRef>& rows = found_->rows;
  if (rows.empty()) return true;
  const LookupPlan::Probe& probe = step.probes.front();
  ARROW_ASSIGN_OR_RAISE(const bool found, FetchByKey(step.table, {&probe, 1}));
  if (!found) return false;

  const PlannedTable& table = found_->plan->tables[step.table];
  const std::vector<FieldRef>& key = table.definition->indexes[probe.index]->fields;
  by_hash_.clear();
  for (uint32_t i = 0; i < fetched_.size(); ++i) {
    const auto value = [&](size_t part) { return std::pair(fetched_[i], key[part].column); };
    if (const auto hash = HashOfJoinKey(probe, value)) by_hash_.emplace_back(*hash, i);
  }
  std::ranges::sort(by_hash_);

  joined_.clear();
  int64_t pairs = 0;
  for (size_t at = 0; at < rows.size(); at += width_) {
    RowRef* row = &rows[at];
    const std::optional<uint64_t> hash = HashOfJoinKey(probe, [&](size_t part) {
      const LookupField& from = probe.parts[part].from;
      return std::pair(row[from.table], from.field.column);
    });
    const auto add = [&] {
      if (filter_.PassesAll(step.tests, row)) joined_.insert(joined_.end(), row, row + width_);
    };
    bool has_match = false;
    auto each =
        hash ? std::ranges::lower_bound(by_hash_, std::pair(*hash, uint32_t{0})) : by_hash_.end();
    for (; each != by_hash_.end() && each->first == hash; ++each) {
      if (++pairs > kMostLookupRows) return TooManyRows(step.table, kMostLookupRows);
      row[step.table] = fetched_[each->second];
      if (!filter_.PassesAll(step.on, row)) continue;
      has_match = true;
      add();
    }
    if (has_match || !step.is_left) continue;
    row[step.table] = {table.null_row.get()};
    add();
  }
  rows.swap(joined_);
  return true;
}

bool RowFinder::MakeParts(const LookupPlan::Probe& probe) {
  parts_.clear();
  if (probe.joined_parts.empty()) {
    key_lists_.clear();
    for (const auto& part : probe.parts) key_lists_.push_back(filter_.keys(part.slot));
    return CombineKeys(key_lists_, &parts_) ||
           GiveWay("the lists of keys have too many combinations");
  }
  for (const auto& [slot, from] : probe.parts) {
    if (slot >= 0 && filter_.keys(slot).size() != 1)
      return GiveWay("a join's key has a list in it");
  }
  const std::vector<RowRef>& rows = found_->rows;
  key_buffers_.resize(std::max(key_buffers_.size(), rows.size() / width_ * probe.parts.size()));
  for (size_t at = 0; at < rows.size(); at += width_) {
    const size_t begin = parts_.size();
    for (const auto& [slot, from] : probe.parts) {
      if (slot >= 0) {
        parts_.emplace_back(filter_.keys(slot)[0]);
        continue;
      }
      const RowRef row = rows[at + from.table];
      const ColumnView& column = row.fragment->column(from.field.column);
      if (column.IsNull(row.offset)) break;
      parts_.push_back(column.KeyAt(row.offset, key_buffers_[parts_.size()]));
    }
    // Neighbouring rows often have one key, which is probed once.
    const size_t size = probe.parts.size();
    const std::span<const std::string_view> all = parts_;
    if (all.size() < begin + size ||
        (begin > 0 && std::ranges::equal(all.last(size), all.subspan(begin - size, size)))) {
      parts_.resize(begin);
    }
  }
  return true;
}

arrow::Result<bool> RowFinder::FetchByKey(int table, std::span<const LookupPlan::Probe> probes) {
  LookupSource& source = found_->sources[table];
  const Table& stored = source.table();
  if (stored.key_order() != nullptr) return FetchInKeyOrder(table, probes.front());
  const NumberedRows& numbered = *stored.numbered();
  const ReadContext* context = source.context.get();
  std::vector<RowId>& numbers = candidates_.rows;
  const int64_t row_limit = numbered.row_limit();
  if (row_limit < run_->settings.LimitsFor(stored, 0, context).min_table_rows) {
    if (row_limit > kMostLookupRows)
      return GiveWay("the table has fewer rows than hash_index_min_rows");
    numbers.resize(row_limit);
    std::iota(numbers.begin(), numbers.end(), 0);
    std::erase_if(numbers, [&](RowId row) { return !numbered.IsLive(row); });
    return Fetch(table, numbers);
  }

  // The best index is the one that finds the fewest rows, or the first that finds few.
  const LookupPlan::Probe* best = nullptr;
  int64_t most = -1;
  for (const LookupPlan::Probe& probe : probes) {
    if (!MakeParts(probe)) continue;
    if (parts_.empty()) {
      fetched_.clear();
      source.index = probe.index;
      return true;
    }
    const auto keys =
        std::max(std::ssize(run_->text.arguments), std::ssize(parts_) / std::ssize(probe.parts));
    ProbeLimits limits =
        run_->settings.LimitsFor(stored, std::min(keys, kMostLookupRows * 16), context);
    if (context != nullptr) limits.max_rows = kMostLookupRows;
    if (best != nullptr) limits.max_rows = std::ssize(numbers) - 1;
    most = limits.max_rows;
    ARROW_ASSIGN_OR_RAISE(const bool found, FindKeyCandidates(stored, stored.indexes()[probe.index],
                                                              parts_, limits, &candidates_));
    if (!found) continue;
    best = &probe;
    if (probes.size() == 1 || std::ssize(numbers) <= run_->settings.FewRows(stored)) break;
  }
  if (best == nullptr) return most >= 0 && TooManyRows(table, most);
  source.index = best->index;
  proven_ = candidates_.exact ? best : nullptr;
  return Fetch(table, numbers);
}

arrow::Result<bool> RowFinder::FetchInKeyOrder(int table, const LookupPlan::Probe& probe) {
  LookupSource& source = found_->sources[table];
  if (!MakeParts(probe)) return false;
  source.index = probe.index;
  proven_ = &probe;
  fetched_.clear();
  const int64_t keys = std::ssize(parts_) / std::ssize(probe.parts);
  if (keys == 0) return true;
  if (keys > kMostLookupRows) return TooManyRows(table, kMostLookupRows);
  if (run_->settings.max_scan_bytes > 0) {
    ARROW_ASSIGN_OR_RAISE(const bool allowed, MayRead(table, RowSet({0, keys})));
    if (!allowed) return false;
  }
  ARROW_ASSIGN_OR_RAISE(
      FetchedRows fetched,
      source.table().key_order()->FetchKeys({.parts = parts_,
                                             .columns = found_->plan->tables[table].columns_read,
                                             .context = source.context.get(),
                                             .scratch = &run_->scratch[table]}));
  source.rows_read += std::ssize(fetched.rows);
  Adopt(table, std::move(fetched));
  return true;
}

arrow::Result<bool> RowFinder::Fetch(int table, std::span<const RowId> numbers) {
  LookupSource& source = found_->sources[table];
  if (run_->settings.max_scan_bytes > 0 && source.context != nullptr) {
    ARROW_ASSIGN_OR_RAISE(const bool allowed,
                          MayRead(table, RowSet::Of({numbers.begin(), numbers.end()})));
    if (!allowed) return false;
  }
  ARROW_ASSIGN_OR_RAISE(FetchedRows fetched, source.table().numbered()->Fetch(
                                                 numbers, found_->plan->tables[table].columns_read,
                                                 source.context.get()));
  source.rows_read += std::ssize(numbers);
  Adopt(table, std::move(fetched));
  return true;
}

arrow::Result<bool> RowFinder::MayRead(int table, const RowSet& rows) {
  const LookupSource& source = found_->sources[table];
  const int64_t most = run_->settings.max_scan_bytes;
  ARROW_ASSIGN_OR_RAISE(const int64_t bytes,
                        source.table().EstimateBytes(rows, found_->plan->tables[table].columns_read,
                                                     most, source.context.get()));
  bytes_read_ += bytes;
  return bytes_read_ <= most || GiveWay("it may read more than max_scan_bytes");
}

void RowFinder::Adopt(int table, FetchedRows fetched) {
  found_->sources[table].fragments_read += fetched.fragments_read;
  fetched_ = std::move(fetched.rows);
  if (found_->decoded.empty()) {
    found_->decoded = std::move(fetched.decoded);
  } else {
    std::ranges::move(fetched.decoded, std::back_inserter(found_->decoded));
  }
}

void RowFinder::Keep(std::span<const LookupCondition> tests, const LookupPlan::Probe* proven) {
  std::vector<RowRef>& rows = found_->rows;
  for (const LookupCondition& test : tests) {
    const auto is_answered = [&](const auto& part) { return part.slot == test.slot; };
    if (proven != nullptr && std::ranges::any_of(proven->parts, is_answered)) continue;
    size_t kept = 0;
    for (size_t at = 0; at < rows.size(); at += width_) {
      if (!filter_.Passes(test, &rows[at])) continue;
      for (size_t i = 0; i < width_; ++i) rows[kept++] = rows[at + i];
    }
    rows.resize(kept);
  }
}

bool RowFinder::GiveWay(std::string reason) {
  reason_ = std::move(reason);
  return false;
}

bool RowFinder::TooManyRows(int table, int64_t most) {
  return GiveWay(
      fmt::format("the keys match over {} rows of {}", most, found_->plan->tables[table].name));
}

}  // namespace hayfork
