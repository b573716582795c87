#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "catalog/table_name.h"
#include "core/snapshot/folder/file_source.h"
#include "core/table/table.h"

namespace hayfork {

class Execution;
struct TextSource;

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
  /// For a view that the database folder shall not keep, such as a pod's.
  bool is_temporary = false;
  /// For a view of CSV or JSON files. Each statement looks at them anew, so `view_query` is only
  /// how they once were.
  std::shared_ptr<const TextSource> text;
  /// For a pod's view of CSV or JSON files, the query that reads the files as they are now. Each
  /// statement asks for it, so `view_query` is only how they once were.
  std::function<arrow::Result<std::string>(Execution&)> current_query;

  const DurableTable* durable() const { return table ? table->durable() : nullptr; }
  /// Whether a database folder keeps it.
  bool lasts() const { return table ? durable() != nullptr : !is_temporary; }
  const std::shared_ptr<arrow::Schema>& columns() const {
    return table ? table->definition()->schema : view_schema;
  }
};

/// Every table and view at one moment. A statement pins one, and so reads one snapshot of all.
struct CatalogSnapshot {
  /// By TableName::Key.
  std::map<std::string, std::shared_ptr<const CatalogEntry>> entries;
  /// Likewise, why each table that could not be opened was not. It can only be dropped.
  std::map<std::string, arrow::Status> unreadable;

  /// Null when there is none.
  const CatalogEntry* Find(const TableName& name) const;
  /// Finds a table that a query reads. Spice calls the default schema `public`, so `public.t` means
  /// `main.t` here, unless a table `public.t` exists. Writes and DDL never use this rule.
  const CatalogEntry* FindToRead(const TableName& name) const;
  /// As Find, with an error that suggests a name.
  arrow::Result<const CatalogEntry*> Get(const TableName& name) const;
  /// As Get, and an error for a view.
  arrow::Result<const CatalogEntry*> GetTable(const TableName& name) const;
};

}  // namespace hayfork
