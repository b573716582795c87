// What the records of a column table's log say. docs/database-format.md has the bytes.

#pragma once

#include <memory>
#include <span>
#include <string>

#include <arrow/result.h>

#include "stores/column/column_state.h"

namespace hayfork {

/// A log's first record.
arrow::Result<std::string> EncodeState(const ColumnState& state);

/// Appends one change to a statement's record. `rows` are of the table's stored types.
arrow::Status EncodeChange(std::span<const RowId> erase, const FragmentList& rows,
                           std::string* record);

/// The state after all of a log's records. Opens the packs, and warns of those that are damaged.
arrow::Result<ColumnState> ReplayLog(std::span<const std::shared_ptr<arrow::Buffer>> records,
                                     TableFiles& files, const ReadContext& context);

}  // namespace hayfork
