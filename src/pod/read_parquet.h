#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "pod/source.h"

namespace hayfork {

/// Hears how many of all the rows have been read, from any thread, one call at a time.
using RowProgress = std::function<void(int64_t done, int64_t total)>;

/// Reads a source's Parquet files on all cores, keeping the order of their rows. Columns are
/// matched by name and widened to a common type; one that a file lacks is NULL there.
/// Afterwards the process holds hardly more memory than the values take.
arrow::Result<std::shared_ptr<arrow::RecordBatchReader>> ReadParquet(const DatasetFiles& source,
                                                                     const RowProgress& progress);

}  // namespace hayfork
