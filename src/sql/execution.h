#pragma once

#include <memory>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "sql/scan_registry.h"
#include "sql/source_resolver.h"
#include "sql/statement_context.h"

namespace hayfork {

class Duck;

/// One run of one statement: its context, the sources that it has opened, and its scans. It may
/// need several queries of DuckDB, whose threads share it.
class Execution : public StatementContext {
 public:
  /// Makes an execution that sees no tables, under the default settings.
  Execution() : Execution(StatementContext(), nullptr) {}
  /// `duck` answers Ask. A statement that reads text files, or evaluates a reader's arguments,
  /// needs it.
  Execution(StatementContext context, Duck* duck);
  Execution(std::shared_ptr<const CatalogSnapshot> catalog, std::shared_ptr<FileStore> files,
            Settings settings, std::vector<Value> parameters, Stopwatch started,
            Duck* duck = nullptr)
      : Execution({std::move(catalog), std::move(files), std::move(settings), std::move(parameters),
                   started},
                  duck) {}

  SourceResolver& sources() { return sources_; }
  ScanRegistry& scans() { return scans_; }
  Stats stats() const;

  /// Returns an execution with the same context, for work that is not to be reported.
  std::shared_ptr<Execution> Fork() const;
  /// Runs a query in a fork, and returns its rows. `is_trusted` is as in ReadQueryOptions.
  arrow::Result<arrow::RecordBatchVector> Ask(const std::string& sql,
                                              bool is_trusted = false) const;

 private:
  Duck* duck_;
  SourceResolver sources_;
  ScanRegistry scans_{*this, sources_};
};

}  // namespace hayfork
