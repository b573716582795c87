#pragma once

#include <cstdint>

#include "core/index/row_set.h"
#include "core/parquet/file_schema.h"
#include "core/parquet/row_group_map.h"

namespace hayfork {

/// Returns roughly how many bytes of the file a read of `rows` of a column needs, as far as the map
/// can tell. `rows` and `column` count as in ReadRows. Returns 0 if the map is damaged.
int64_t StoredBytes(const FileSchema& schema, const RowGroupMap& row_group, int column,
                    const RowSet& rows);

}  // namespace hayfork
