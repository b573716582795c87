// The contents of one version of a column table.
//
// Rows are numbered through the portions in order, and then through the log. A row keeps its number
// until a checkpoint, so a delete changes only a deletion vector over those numbers.

#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include <arrow/result.h>

#include "core/scan/row_numbering.h"
#include "stores/column/index_packs.h"
#include "stores/memory/memory_rows.h"

namespace hayfork {

/// The parts of a column table that change only at a checkpoint: definition, portions and packs.
struct ColumnLayout {
  /// Leaves out any pack that indexes none of the portions.
  ColumnLayout(std::shared_ptr<const TableDefinition> table, std::vector<PortionPtr> all_portions,
               std::vector<IndexPacks> all_packs);

  PackWork WorkOn(size_t index) const {
    return {*definition, *definition->indexes[index], packs[index].id, portions};
  }

  std::shared_ptr<const TableDefinition> definition;
  ColumnTableSizes sizes;
  std::vector<PortionPtr> portions;
  RowNumbering numbering;
  int64_t rows = 0;
  int64_t fragments = 0;
  /// These two have one element for each index of the definition.
  std::vector<IndexPacks> packs;
  std::vector<TableIndex> indexes;
};

/// A layout, together with the deletes and the new rows since its checkpoint. A copy is cheap,
/// because it shares nearly everything.
struct ColumnState {
  /// Returns the state that has no dead rows and an empty log.
  static arrow::Result<ColumnState> Of(std::shared_ptr<const ColumnLayout> layout);

  const TableDefinition& definition() const { return *layout->definition; }
  RowId row_limit() const { return layout->rows + logged.fragments().num_rows(); }
  RowRange logged_rows() const { return {layout->rows, row_limit()}; }
  /// Returns the indexes, each of which covers both the portions and the log.
  std::vector<TableIndex> Indexes() const;
  RowSet Live(RowRange range) const;
  int64_t CountLive(RowRange range) const { return range.size() - dead.CountIn(range); }

  /// Adds rows to those in the log, and to their indexes.
  arrow::Status Log(const FragmentList& added, int64_t bytes);

  std::shared_ptr<const ColumnLayout> layout;
  DeadRows dead;
  /// The rows in the log. Here and in `logged_indexes` they are numbered from 0. Their deletes are
  /// marked only in `dead`.
  MemoryRows logged;
  std::vector<std::shared_ptr<const Index>> logged_indexes;
  int64_t logged_bytes = 0;
};

}  // namespace hayfork
