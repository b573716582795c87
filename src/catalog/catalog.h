#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "catalog/table_name.h"
#include "table/files/file_source.h"
#include "table/table.h"

namespace hayfork {

/// A table or view that a view reads, with the columns that it had when the view was made.
struct ViewInput {
  TableName name;
  std::shared_ptr<arrow::Schema> columns;
};

/// A table at one version, or a view.
struct CatalogEntry {
  TableName name;
  /// Null for a view.
  std::shared_ptr<const Table> table;
  /// With a schema before each table's name, so that it means the same inside any query.
  std::string view_query;
  /// A view's columns when it was made.
  std::shared_ptr<arrow::Schema> view_schema;
  /// For files that are read in place. Each statement lists them anew, so `table` is only how they
  /// once were.
  std::optional<FileSource> files;
  /// A view's query as it was written.
  std::string view_text;
  /// Those that it reads through other views, too.
  std::vector<ViewInput> view_inputs;

  const std::shared_ptr<arrow::Schema>& columns() const {
    return table ? table->definition()->schema : view_schema;
  }
};

/// Every table and view at one moment. A statement pins one, and so reads one snapshot of all.
struct CatalogSnapshot {
  /// By TableName::Key.
  std::map<std::string, std::shared_ptr<const CatalogEntry>> entries;

  /// Null when there is none.
  const CatalogEntry* Find(const TableName& name) const;
  /// As Find, with an error that suggests a name.
  arrow::Result<const CatalogEntry*> Get(const TableName& name) const;
  /// As Get, and an error for a view.
  arrow::Result<const CatalogEntry*> GetTable(const TableName& name) const;
};

/// The names of one database. Any thread may use it, and a reader never waits for a writer.
class Catalog {
 public:
  /// The entry that a name shall have from now on; null for none.
  using Writer = std::function<arrow::Result<std::shared_ptr<const CatalogEntry>>(
      const std::shared_ptr<const CatalogSnapshot>&)>;

  std::shared_ptr<const CatalogSnapshot> Pin() const;

  /// Runs `write` on the newest snapshot and commits its result, unless it fails. Writers of one
  /// name take turns, each from its first read to its commit, so that no update is lost. One that
  /// waits for its turn gives up once `cancelled` is true.
  arrow::Status Write(const TableName& name, const std::function<bool()>& cancelled,
                      const Writer& write);

 private:
  class Turn;

  std::mutex commit_mutex_;  // guards writing_, and orders commits
  /// The keys of the names whose turn is taken.
  std::set<std::string> writing_;
  std::condition_variable turn_ended_;
  mutable std::mutex pin_mutex_;  // held only to copy or swap current_
  std::shared_ptr<const CatalogSnapshot> current_ = std::make_shared<CatalogSnapshot>();
};

}  // namespace hayfork
