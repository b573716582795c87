#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include <arrow/api.h>
#include <arrow/util/string.h>

#include "sql/catalog_tables.h"
#include "sql/run/scan_reasons.h"
#include "sql/run/statements.h"

namespace hayfork {
namespace {

using Lines = std::vector<std::string>;

void DescribeScan(const ScanStats& scan, std::span<const IndexUse> uses, std::string_view order,
                  const Lines& notes, bool analyze, Lines* lines) {
  lines->push_back(
      fmt::format("scan of {}: {} rows in {} fragments", scan.table, scan.rows, scan.fragments));
  for (const IndexUse& use : uses) {
    if (!use.rows_kept) {
      lines->push_back(fmt::format("  index {} not used: {}", use.name, use.reason));
      continue;
    }
    if (use.rows_kept == kRowsNotCounted) {
      lines->push_back(fmt::format("  index {}: {}", use.name, use.reason));
      continue;
    }
    const int64_t kept = std::min(*use.rows_kept, scan.rows);
    lines->push_back(
        fmt::format("  index {}: kept {} rows, removed {}", use.name, kept, scan.rows - kept));
  }
  if (!order.empty()) lines->push_back(fmt::format("  {}", order));
  for (const std::string& note : notes) lines->push_back("  " + note);
  if (!analyze) return;
  lines->push_back(fmt::format("  read {} rows in {} fragments; {} bytes in {} requests",
                               scan.rows_read, scan.fragments_read, scan.bytes_read,
                               scan.requests));
}

arrow::Result<std::unique_ptr<Cursor>> Finish(Lines lines, Stats stats, bool analyze) {
  const auto after_lane = lines.begin() + (stats.lane == Lane::kLookup ? 1 : 2);
  if (analyze) lines.insert(after_lane, fmt::format("elapsed: {:.1f} us", stats.elapsed_us));
  ARROW_ASSIGN_OR_RAISE(auto rows, TextRows("explain", lines));
  return FinishedCursor(std::move(rows), std::move(stats));
}

}  // namespace

arrow::Result<std::unique_ptr<Cursor>> ExplainLookup(const Cursor& lookup, bool analyze) {
  const Stats stats = lookup.stats();
  Lines lines = {"lane: lookup"};
  for (const ScanStats& scan : stats.scans) {
    const IndexUse use = !scan.indexes.empty() ? IndexUse{scan.indexes.front(), scan.rows_read}
                         : scan.rows_read < scan.rows
                             ? IndexUse{"on the key", std::nullopt, "no row gave a key"}
                             : IndexUse{"on the key", std::nullopt,
                                        "the table has fewer rows than hash_index_min_rows"};
    DescribeScan(scan, lookup.index_uses().empty() ? std::span(&use, 1) : lookup.index_uses(), "",
                 {}, analyze, &lines);
  }
  return Finish(std::move(lines), stats, analyze);
}

arrow::Result<std::unique_ptr<Cursor>> ExplainQuery(Engine& engine, const ExecutionPtr& execution,
                                                    const ast::Explain& explain,
                                                    std::string_view why_no_lookup) {
  ARROW_ASSIGN_OR_RAISE(
      const arrow::RecordBatchVector plans,
      engine.duck.Fetch(execution,
                        (explain.analyze ? "EXPLAIN ANALYZE " : "EXPLAIN ") + explain.sql));
  if (!explain.analyze) {
    for (const auto& bound : execution->scans().unstarted()) {
      ARROW_RETURN_NOT_OK(execution->scans().Start(*bound, {}));
    }
  }
  Lines lines = {"lane: sql", fmt::format("not a lookup: {}", why_no_lookup)};
  // The time that it takes to find the reasons is not the query's.
  Stats stats = execution->stats();
  std::set<const BoundScan*> explained;
  for (const StartedScan& started : execution->scans().started()) {
    // A recursive query starts a scan in each round, and for the same reasons.
    ScanReasons reasons{.uses = started.scan->index_uses()};
    if (explained.insert(started.bound.get()).second) {
      ARROW_ASSIGN_OR_RAISE(reasons, FindScanReasons(*execution, started, explain.analyze));
    }
    DescribeScan(started.scan->stats(), reasons.uses, reasons.order, reasons.notes, explain.analyze,
                 &lines);
  }
  lines.emplace_back("plan:");
  for (const auto& plan : plans) {
    for (const auto text : static_cast<const arrow::StringArray&>(*plan->columns().back())) {
      for (std::string_view line : arrow::internal::SplitString(text.value_or(""), '\n')) {
        if (!line.empty()) lines.push_back(fmt::format("  {}", line));
      }
    }
  }
  return Finish(std::move(lines), std::move(stats), explain.analyze);
}

}  // namespace hayfork
