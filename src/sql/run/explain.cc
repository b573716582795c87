#include <algorithm>
#include <string>
#include <vector>

#include <arrow/api.h>
#include <arrow/util/string.h>

#include "sql/catalog_tables.h"
#include "sql/run/statements.h"

namespace hayfork {
namespace {

using Lines = std::vector<std::string>;

void DescribeScan(const ScanStats& scan, std::span<const IndexUse> uses,
                  std::string_view ordered_by, const Lines& joins, bool analyze, Lines* lines) {
  lines->push_back(
      fmt::format("scan of {}: {} rows in {} fragments", scan.table, scan.rows, scan.fragments));
  lines->insert(lines->end(), joins.begin(), joins.end());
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
  if (uses.empty() && joins.empty()) lines->emplace_back("  no index is on a filtered column");
  if (!ordered_by.empty()) {
    lines->push_back(
        fmt::format("  index {}: orders the fragments, to stop at the LIMIT", ordered_by));
  }
  if (!analyze) return;
  lines->push_back(fmt::format("  read {} rows in {} fragments; {} bytes in {} requests",
                               scan.rows_read, scan.fragments_read, scan.bytes_read,
                               scan.requests));
}

Lines DescribeJoins(const BoundScan& bound) {
  Lines lines;
  for (const FeedingJoin& join : bound.joins) {
    std::vector<std::string> fields;
    fields.reserve(join.fields.size());
    for (const FieldRef& field : join.fields) {
      fields.push_back(FieldLabel(*bound.source.definition().schema, field));
    }
    const std::string outcome = join.rows ? fmt::format("gave the keys of {} rows", *join.rows)
                                : bound.filters_with_keys
                                    ? "had so many rows that a scan is quicker"
                                    : "gives its keys when the query runs";
    lines.push_back(fmt::format("  join on ({}): {}", fmt::join(fields, ", "), outcome));
  }
  return lines;
}

arrow::Result<std::unique_ptr<Cursor>> Finish(Lines lines, Stats stats, bool analyze) {
  if (analyze) lines.insert(lines.begin() + 1, fmt::format("elapsed: {:.1f} us", stats.elapsed_us));
  ARROW_ASSIGN_OR_RAISE(auto rows, TextRows("explain", lines));
  return FinishedCursor(std::move(rows), std::move(stats));
}

}  // namespace

arrow::Result<std::unique_ptr<Cursor>> ExplainLookup(const Cursor& lookup, bool analyze) {
  const Stats stats = lookup.stats();
  const ScanStats& scan = stats.scans.front();
  const IndexUse use = scan.indexes.empty()
                           ? IndexUse{"on the key", std::nullopt,
                                      "the table has fewer rows than hash_index_min_rows"}
                           : IndexUse{scan.indexes.front(), scan.rows_read};
  Lines lines = {"lane: lookup"};
  DescribeScan(scan, lookup.index_uses().empty() ? std::span(&use, 1) : lookup.index_uses(), "", {},
               analyze, &lines);
  return Finish(std::move(lines), stats, analyze);
}

arrow::Result<std::unique_ptr<Cursor>> ExplainQuery(Engine& engine, const ExecutionPtr& execution,
                                                    const ast::Explain& explain) {
  ARROW_ASSIGN_OR_RAISE(
      const arrow::RecordBatchVector plans,
      engine.duck.Fetch(execution,
                        (explain.analyze ? "EXPLAIN ANALYZE " : "EXPLAIN ") + explain.sql));
  if (!explain.analyze) {
    for (const auto& bound : execution->scans().unstarted()) {
      ARROW_RETURN_NOT_OK(execution->scans().Start(*bound, {}));
    }
  }
  Lines lines = {"lane: sql"};
  for (const auto& [bound, scan] : execution->scans().started()) {
    DescribeScan(scan->stats(), scan->index_uses(), scan->ordered_by(), DescribeJoins(*bound),
                 explain.analyze, &lines);
  }
  lines.emplace_back("plan:");
  for (const auto& plan : plans) {
    for (const auto text : static_cast<const arrow::StringArray&>(*plan->columns().back())) {
      for (std::string_view line : arrow::internal::SplitString(text.value_or(""), '\n')) {
        if (!line.empty()) lines.push_back(fmt::format("  {}", line));
      }
    }
  }
  return Finish(std::move(lines), execution->stats(), explain.analyze);
}

}  // namespace hayfork
