#include "stores/constraints.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/index/repeats.h"
#include "stores/describe_row.h"

namespace hayfork {
namespace {

std::string KeyName(const IndexDefinition& index) {
  if (index.name == kPrimaryKeyIndex) return "duplicate primary key";
  return fmt::format("duplicate key in unique index \"{}\"", index.name);
}

}  // namespace

arrow::Status CheckNotNull(const TableDefinition& table, const FragmentList& added,
                           int64_t rows_before) {
  for (int column = 0; column < table.schema->num_fields(); ++column) {
    const arrow::Field& field = *table.schema->field(column);
    for (size_t i = 0; !field.nullable() && i < added.size(); ++i) {
      const ColumnView& view = added[i].column(column);
      for (int64_t row = 0; view.may_have_nulls() && row < added[i].num_rows(); ++row) {
        if (!view.IsNull(row)) continue;
        const bool in_key = std::ranges::count(table.primary_key, column) > 0;
        return Violation("row {} has NULL in column \"{}\", which is {}",
                         rows_before + added.rows(i).begin + row + 1, field.name(),
                         in_key ? "in the primary key" : "NOT NULL");
      }
    }
  }
  return arrow::Status::OK();
}

arrow::Status CheckNoRepeats(const IndexDefinition& index, const FragmentList& added,
                             int64_t rows_before) {
  const std::vector<int> columns = ColumnsOf(index);
  ARROW_ASSIGN_OR_RAISE(const std::vector<Repeat> repeats, FindRepeats(added, columns));
  if (repeats.empty()) return arrow::Status::OK();
  return Violation("{}: {} is in row {} and again in row {}", KeyName(index),
                   DescribeKey(added.Locate(repeats[0].row), columns),
                   rows_before + repeats[0].earlier + 1, rows_before + repeats[0].row + 1);
}

arrow::Status CheckUniqueKeys(TableWriter& writer, const FragmentList& added,
                              const Change& change) {
  const TablePtr table = writer.table();
  for (const TableIndex& index : table->indexes()) {
    const IndexDefinition& key = *index.definition;
    if (!key.unique) continue;
    ARROW_RETURN_NOT_OK(CheckNoRepeats(key, added, change.rows_before));
    ARROW_ASSIGN_OR_RAISE(const auto collisions, writer.FindCollisions(index, added));
    for (const Collision& collision : collisions) {
      if (std::ranges::binary_search(change.erase, collision.held)) continue;
      return Violation("{}: {}, in row {} of those written, is already in the table", KeyName(key),
                       DescribeKey(added.Locate(collision.added), ColumnsOf(key)),
                       change.rows_before + collision.added + 1);
    }
  }
  return arrow::Status::OK();
}

}  // namespace hayfork
