// Rewrites and inspects refresh_sql and retention_sql, which refer to a dataset by its own name.

#pragma once

#include <string>
#include <string_view>

#include <arrow/result.h>

#include "pod/pod_names.h"

namespace hayfork {

class DuckDatabase;
class QueryText;

/// Whether token `i` calls a function that reads the clock or draws random numbers.
bool IsVolatileCall(const QueryText& text, int i);

/// Rewrites `sql` so that the dataset's own name stands for the rows of `source_query`.
arrow::Result<std::string> RefreshQuery(const PodName& name, std::string_view sql,
                                        std::string_view source_query);

/// Returns a query for the numbers of the rows that `retention_sql` deletes. It reads the dataset
/// as kInputTable, which must have row numbers.
arrow::Result<std::string> RetentionQuery(const PodName& name, std::string_view retention_sql);

/// Whether a refresh_sql surely treats each row by itself, so that it may be given only some of the
/// files. True if it is empty.
bool GoesRowByRow(DuckDatabase& duck, const PodName& name, std::string_view sql);

/// Whether a refresh_sql gives the same rows as long as the files stay the same: it reads no other
/// table, no clock and no random numbers. True if it is empty.
bool DependsOnlyOnFiles(DuckDatabase& duck, const PodName& name, std::string_view sql);

/// Returns the name of a function such as now() that a refresh_sql calls before its WHERE, which
/// may make a row come out differently each time. Returns an empty string if there is none.
std::string VolatileOutput(std::string_view sql);

}  // namespace hayfork
