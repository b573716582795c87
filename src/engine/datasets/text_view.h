#pragma once

#include <memory>
#include <string>

#include <arrow/result.h>

#include "catalog/catalog_entry.h"
#include "pod/source.h"
#include "sql/engine.h"

namespace hayfork {

/// Makes the view through which a dataset's local CSV or JSON files are read in place, and lets a
/// server's clients read them. Each statement lists the source again. `files` is a fresh listing,
/// from which the view's recorded columns come. The result belongs in the catalog of `engine`.
arrow::Result<CatalogEntry> MakeTextView(Engine& engine,
                                         const std::shared_ptr<Execution>& execution,
                                         TableName name, const DatasetFiles& files,
                                         const std::shared_ptr<const std::string>& copies_folder,
                                         const FileStore::Warner& warn);

}  // namespace hayfork
