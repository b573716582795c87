// Builds the query that reads a dataset's CSV or JSON files, whether it is loaded or read in place.

#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "pod/source.h"
#include "sql/engine.h"
#include "sql/text/text_table.h"

namespace hayfork {

struct TextRequest {
  const DatasetFiles& source;
  /// The files to read: the source's own, or their local copies in the same order.
  std::span<const FileInfo> local_files;
  /// If this is not empty, only the files at these positions give rows. All files decide the
  /// columns.
  std::span<const size_t> chosen;
  /// For a dataset that is read in place, the folder that keeps clean copies for later statements.
  std::shared_ptr<const std::string> copies_folder;
  bool is_read_once = false;
};

struct TextQuery {
  /// The query, which is valid for as long as `text` lives.
  std::string sql;
  std::shared_ptr<const TextTable> text;
  /// The columns of core/storage/file_metadata.h that the query adds.
  std::vector<std::string> metadata_columns;
};

/// Opens the files through `execution`, which keeps them open. Fails if they are all empty.
arrow::Result<TextQuery> OpenDatasetText(Duck& duck, Execution& execution,
                                         const TextRequest& request);

/// Makes the view through which a dataset's local CSV or JSON files are read in place, and lets a
/// server's clients read them. Each statement lists the source again. `files` is a fresh listing,
/// from which the view's recorded columns come. The result belongs in the catalog of `engine`.
arrow::Result<CatalogEntry> MakeTextView(Engine& engine,
                                         const std::shared_ptr<Execution>& execution,
                                         TableName name, const DatasetFiles& files,
                                         const std::shared_ptr<const std::string>& copies_folder,
                                         const FileStore::Warner& warn);

}  // namespace hayfork
