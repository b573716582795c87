// What a WHERE clause says about partitions, before any file is listed.

#pragma once

#include <optional>
#include <span>
#include <string_view>

#include <arrow/result.h>

#include "core/snapshot/folder/file_source.h"
#include "core/storage/partition_filter.h"
#include "sql/rewrite/one_table_select.h"

namespace hayfork {

/// `source` with those conjuncts of the WHERE clause that compare a column with literals.
FileSource WithPartitionTests(FileSource source, const QueryText& text,
                              const OneTableSelect& select, std::span<const Value> parameters);

/// For a condition that must consist of such conjuncts alone.
arrow::Result<PartitionFilter> ParsePartitionFilter(std::string_view condition,
                                                    std::span<const Value> parameters = {});

/// Nothing for a kind of value that folders' names do not hold.
std::optional<PartitionTest::Literal> PartitionLiteral(const Value& value);

}  // namespace hayfork
