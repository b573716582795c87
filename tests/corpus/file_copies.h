// Lets a corpus file, which makes and changes memory tables, test the files store.

#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include <arrow/result.h>

#include "corpus/matrix.h"
#include "sql/engine.h"
#include "support/answer.h"
#include "support/temporary_folder.h"

namespace hayfork::corpus {

class FileCopies {
 public:
  FileCopies(const Database& database, FileCuts cuts);

  /// For a query, each table's name leads to a folder of Parquet files with its rows and indexes,
  /// unless Parquet lacks one of its types. Other statements see the tables themselves.
  arrow::Result<Answer> Ask(Session& session, std::string_view sql);

 private:
  using Entry = std::shared_ptr<const CatalogEntry>;
  struct Copy {
    Entry original;
    Entry in_files;
  };

  arrow::Status CopyChangedTables();
  arrow::Result<Entry> Write(const CatalogEntry& entry);
  arrow::Status Index(const TableDefinition& table, const std::string& folder);
  arrow::Status Publish(Entry Copy::* which);

  Engine& engine_;
  const FileCuts cuts_;
  const TemporaryFolder folder_;
  int written_ = 0;
  /// By TableName::Key.
  std::map<std::string, Copy> copies_;
};

}  // namespace hayfork::corpus
