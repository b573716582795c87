// What a name in the catalog can stand for, and the catalog as one statement sees it.

#pragma once

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <arrow/result.h>

#include "catalog/table_name.h"
#include "core/snapshot/folder/file_source.h"
#include "stores/writable_table.h"

namespace hayfork {

/// Parquet files that are read where they lie. Each statement lists `source` again.
struct FilesInPlace {
  FileSource source;
  /// The files as they were last listed, which gives their columns without a look at storage. It is
  /// null only in a stand-in catalog against which a query is planned and never run.
  TablePtr listed;
};

/// A table or view that a view reads, with the columns that it had when the view was made.
struct ViewInput {
  TableName name;
  std::shared_ptr<arrow::Schema> columns;
};

struct ViewDefinition {
  /// The query to run. Each table's name has its schema, so it means the same inside any query.
  std::string query;
  /// The query as the user wrote it.
  std::string text;
  /// The view's columns when it was made.
  std::shared_ptr<arrow::Schema> columns;
  /// Everything that the view reads, even through other views.
  std::vector<ViewInput> inputs;
  /// Whether the database folder should not keep the view. It does not keep a pod's, for example.
  bool is_temporary = false;
};

/// Says where the files of a TextView are. The catalog only keeps this object; the SQL layer
/// defines it (sql/text_view_query.h).
struct TextViewSource {
  virtual ~TextViewSource() = default;
};

/// A pod's view of CSV or JSON files. Each statement gets a new query for them from `source`.
struct TextView {
  /// The view as it was for the files that the pod found when it was loaded.
  ViewDefinition loaded;
  std::shared_ptr<const TextViewSource> source;
};

/// A name, and the table or view that it stands for. An entry never changes; a write replaces it.
struct CatalogEntry {
  TableName name;
  std::variant<WritableTablePtr, FilesInPlace, ViewDefinition, TextView> content;

  // Each of these returns null if the entry is of another kind.

  /// The table that a store holds.
  const WritableTable* writable() const {
    const auto* table = std::get_if<WritableTablePtr>(&content);
    return table != nullptr ? table->get() : nullptr;
  }
  const DurableTable* durable() const {
    return writable() != nullptr ? writable()->durable() : nullptr;
  }
  const FileSource* files() const {
    const auto* files = std::get_if<FilesInPlace>(&content);
    return files != nullptr ? &files->source : nullptr;
  }
  /// The table that a store holds, or the last listing of files.
  const Table* table() const {
    const auto* files = std::get_if<FilesInPlace>(&content);
    return files != nullptr ? files->listed.get() : writable();
  }
  TablePtr shared_table() const {
    return table() != nullptr ? table()->shared_from_this() : nullptr;
  }
  /// The definition of either kind of view.
  const ViewDefinition* view() const {
    return text_view() != nullptr ? &text_view()->loaded : std::get_if<ViewDefinition>(&content);
  }
  const TextView* text_view() const { return std::get_if<TextView>(&content); }

  /// Whether a database folder keeps the entry.
  bool lasts() const { return view() != nullptr ? !view()->is_temporary : durable() != nullptr; }
  const std::shared_ptr<arrow::Schema>& columns() const {
    return view() != nullptr ? view()->columns : table()->definition()->schema;
  }

  /// Returns the entry for the next version of this one's table.
  std::shared_ptr<const CatalogEntry> WithVersion(WritableTablePtr next) const {
    return std::make_shared<const CatalogEntry>(CatalogEntry{name, std::move(next)});
  }
};

/// A snapshot of the catalog: every table and view at one moment. A statement pins one, and so
/// sees all of its tables as of that moment.
struct CatalogSnapshot {
  /// The keys of both maps come from TableName::Key.
  std::map<std::string, std::shared_ptr<const CatalogEntry>> entries;
  /// The error of each table that could not be opened. Such a table can only be dropped.
  std::map<std::string, arrow::Status> unreadable;

  /// Returns the entry of this name, or null.
  const CatalogEntry* Find(const TableName& name) const;
  /// Finds a table that a query reads. Spice calls the default schema `public`, so `public.t` means
  /// `main.t` here, unless a table `public.t` exists. Writes and DDL never use this rule.
  const CatalogEntry* FindToRead(const TableName& name) const;
  /// Like Find, but fails with an error that suggests a similar name.
  arrow::Result<const CatalogEntry*> Get(const TableName& name) const;
  /// Like Get, but fails for a view too.
  arrow::Result<const CatalogEntry*> GetTable(const TableName& name) const;
  /// Like GetTable, but fails for files too.
  arrow::Result<const CatalogEntry*> GetWritable(const TableName& name) const;
};

}  // namespace hayfork
