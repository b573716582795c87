#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "catalog/catalog.h"
#include "hayfork/value.h"
#include "sql/cursor.h"
#include "sql/settings.h"

namespace hayfork {

/// A name that a statement's SQL may use for a table of its own: the rows to write or to print.
inline constexpr std::string_view kInputTable = "hayfork_internal.input";
/// The last column of an UPDATE's or a DELETE's input.
inline constexpr std::string_view kRowNumberColumn = "hayfork row number";

/// What a name in a query stands for.
struct Source {
  std::string name;
  /// Null for a view.
  std::shared_ptr<const Table> table;
  std::string view_query;
  bool with_row_numbers = false;
};

/// A read as DuckDB's plan has it.
struct BoundScan {
  Source source;
  ScanFilter filter;
};

/// One run of one statement: what it sees, and what it has done. It may need several queries of
/// DuckDB, whose threads call the methods here.
class Execution {
 public:
  /// One that sees no tables, under the default settings.
  Execution() : catalog_(std::make_shared<CatalogSnapshot>()) {}
  Execution(std::shared_ptr<const CatalogSnapshot> catalog, Settings settings,
            std::vector<Value> parameters, Stopwatch started)
      : catalog_(std::move(catalog)),
        settings_(std::move(settings)),
        parameters_(std::move(parameters)),
        started_(started) {}

  const CatalogSnapshot& catalog() const { return *catalog_; }
  const Settings& settings() const { return settings_; }
  const std::vector<Value>& parameters() const { return parameters_; }

  // While none of its queries runs.

  /// For a write, which sees the tables as they are once it is its turn.
  void Repin(std::shared_ptr<const CatalogSnapshot> catalog) { catalog_ = std::move(catalog); }
  void SetInput(Source source) { input_ = std::move(source); }

  /// Nothing for a name that is not Hayfork's, such as a file's.
  arrow::Result<std::optional<Source>> Resolve(const TableName& name);

  void Bound(std::shared_ptr<const BoundScan> scan);
  std::vector<std::shared_ptr<const BoundScan>> bound_scans() const;

  arrow::Result<std::shared_ptr<TableScan>> StartScan(const BoundScan& bound);
  std::vector<std::shared_ptr<TableScan>> scans() const;

  Stats stats() const;

  void Cancel() { cancelled_ = true; }
  bool cancelled() const { return cancelled_; }

 private:
  std::shared_ptr<const CatalogSnapshot> catalog_;
  Settings settings_;
  std::vector<Value> parameters_;
  Stopwatch started_;
  std::optional<Source> input_;
  std::atomic<bool> cancelled_ = false;
  mutable std::mutex mutex_;  // guards the rest
  std::vector<std::shared_ptr<const BoundScan>> bound_;
  std::vector<std::shared_ptr<TableScan>> scans_;
};

}  // namespace hayfork
