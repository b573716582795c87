// Encodes and replays the records of a column table's log. docs/database-format.md describes the
// bytes.

#pragma once

#include <memory>
#include <span>
#include <string>

#include <arrow/result.h>

#include "stores/column/column_state.h"

namespace hayfork {

/// Encodes the first record of a log.
arrow::Result<std::string> EncodeState(const ColumnState& state);

/// Appends one change to a statement's record. `rows` must have the table's stored types.
arrow::Status EncodeChange(std::span<const RowId> erase, const FragmentList& rows,
                           std::string* record);

/// Returns the state after all of a log's records. It opens the packs, and warns of those that are
/// damaged.
arrow::Result<ColumnState> ReplayLog(std::span<const std::shared_ptr<arrow::Buffer>> records,
                                     TableFiles& files, const ReadContext& context);

}  // namespace hayfork
