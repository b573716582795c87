// Runs a LookupPlan.

#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/scan/key_fetch.h"
#include "core/table/key_order.h"
#include "sql/lane/lookup_cursor.h"
#include "sql/lane/row_filter.h"
#include "sql/lane/row_sorter.h"

namespace hayfork {

/// The lane holds all of its rows at once, where a scan streams them.
inline constexpr int64_t kMostLookupRows = 16384;

/// One run of a plan.
struct LookupRun {
  const LookupText& text;
  std::span<const Value> parameters;
  const ScanSettings& settings;
  /// Whether the first table is read by a short scan, and not by keys or by a walk.
  bool scans = false;
  /// For each table, the buffers that its store keeps for this plan.
  std::span<std::shared_ptr<FetchScratch>> scratch;
};

/// Keeps its buffers between runs, so that a lookup allocates almost nothing. Its methods return
/// false to leave the statement to DuckDB.
class RowFinder {
 public:
  /// Fills in `found`, which has its plan and its sources.
  arrow::Result<bool> Find(const LookupRun& run, LookupRows* found);
  /// Says why Find last returned false.
  const std::string& reason() const { return reason_; }

 private:
  using Step = LookupPlan::Step;
  struct Cut {
    size_t offset = 0;
    size_t end = SIZE_MAX;
  };

  // These are in row_finder.cc.
  arrow::Result<bool> RunStage(const LookupPlan::Stage& stage);
  std::optional<Cut> CutOf(const LookupWindow& window) const;
  arrow::Result<bool> Start(const Step& step, size_t wanted);
  arrow::Result<bool> Join(const Step& step);
  /// Fills `parts_` with the keys that the probe has for the rows so far.
  bool MakeParts(const LookupPlan::Probe& probe);
  /// Fills `fetched_` with the rows that may hold the keys of one of `probes`.
  arrow::Result<bool> FetchByKey(int table, std::span<const LookupPlan::Probe> probes);
  arrow::Result<bool> FetchInKeyOrder(int table, const LookupPlan::Probe& probe);
  /// Fills `fetched_` with the rows of these numbers, which ascend unless the table is in memory.
  arrow::Result<bool> Fetch(int table, std::span<const RowId> numbers);
  /// Whether reading `rows` keeps the statement within max_scan_bytes.
  arrow::Result<bool> MayRead(int table, const RowSet& rows);
  void Adopt(int table, FetchedRows fetched);
  /// Drops the rows that fail a test. It skips the tests that `proven` has answered.
  void Keep(std::span<const LookupCondition> tests, const LookupPlan::Probe* proven = nullptr);
  bool GiveWay(std::string reason);
  bool TooManyRows(int table, int64_t most);

  // These are in walk.cc.
  arrow::Result<bool> Walk(const Step& step, size_t wanted);
  bool MakeRange(const WalkPlan& walk, OrderedRange* range);
  arrow::Result<bool> WalkAll(const Step& step, OrderedRows& walk);
  arrow::Result<bool> WalkFirst(const Step& step, OrderedRows& walk, size_t wanted);
  /// Fills `fetched_` with the rows in `candidates_`, in their order.
  arrow::Result<bool> FetchInOrder(int table);

  const LookupRun* run_ = nullptr;
  LookupRows* found_ = nullptr;
  /// How many tables the plan has.
  size_t width_ = 0;
  /// The probe whose keys the rows in `fetched_` are known to hold, or null.
  const LookupPlan::Probe* proven_ = nullptr;
  /// Whether a walk has stopped before the end of its range.
  bool walk_stopped_ = false;
  int64_t bytes_read_ = 0;
  std::string reason_;

  RowFilter filter_;
  RowSorter sorter_;
  KeyCandidates candidates_;
  std::vector<RowRef> fetched_;
  std::vector<RowRef> joined_;
  std::vector<std::span<const Key>> key_lists_;
  std::vector<std::string_view> parts_;
  std::vector<KeyBuffer> key_buffers_;
  /// The hash of each fetched row's join key, and the row's position.
  std::vector<std::pair<uint64_t, uint32_t>> by_hash_;
};

}  // namespace hayfork
