#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "core/index/index.h"
#include "hayfork/table_options.h"

namespace hayfork {

inline constexpr std::string_view kPrimaryKeyIndex = "primary_key";
inline constexpr int64_t kMaxFragmentRows = int64_t{1} << 24;

struct NewIndex {
  IndexOptions options;
  bool if_not_exists = false;
};

enum class Store : uint8_t { kMemory, kColumn, kRow };

/// Returns the name that follows STORE = in SQL.
std::string_view StoreName(Store store);
arrow::Result<Store> FindStore(std::string_view name);

/// The options of a table that only SQL can set, beyond those in TableOptions.
struct StoreOptions {
  Store store = Store::kMemory;
  std::vector<std::string> order_by;
};

/// Identifies a column in the rows that were stored before other columns were added or dropped.
struct ColumnOrigin {
  /// The column's field id. No other column of the table has had it, or ever will.
  int id = 0;
  /// The column's value in the rows that are older than the column. It is an array of one value of
  /// the stored type, or null for NULL.
  std::shared_ptr<arrow::Array> earlier_value;
};

/// Everything about a table except its rows: columns, keys, indexes and store.
struct TableDefinition {
  /// The fields have stored types (stored_type.h). A field that is not nullable is NOT NULL.
  std::shared_ptr<arrow::Schema> schema;
  /// Each column's default, as an SQL expression. "" means NULL.
  std::vector<std::string> defaults;
  std::vector<int> primary_key;
  /// The index of the primary key, if there is one, comes first.
  std::vector<std::shared_ptr<const IndexDefinition>> indexes;
  int64_t fragment_rows = 0;
  /// If this is not empty, the rows cannot be changed, and it says why.
  std::string read_only_reason;
  Store store = Store::kMemory;
  /// The columns by which a column table's rows are clustered.
  std::vector<int> order_by;
  /// Has one element for each column.
  std::vector<ColumnOrigin> origins;
  int next_column_id = 0;

  std::optional<int> FindColumn(std::string_view name) const;
  /// Like FindColumn, but fails with an error that suggests a similar name.
  arrow::Result<int> Column(std::string_view name) const;
  arrow::Result<std::vector<int>> Columns(const std::vector<std::string>& names) const;
  std::vector<std::string> NamesOf(const std::vector<int>& columns) const;
  /// Returns the field id of each column.
  std::vector<int> FieldIds() const;

  std::optional<size_t> FindIndex(std::string_view name) const;
  /// Checks the index against the columns and the other indexes, and adds it last.
  arrow::Status AddIndex(const IndexOptions& options);
  /// Returns the options from which AddIndex would make `index` again.
  IndexOptions OptionsOf(const IndexDefinition& index) const;
};

/// Makes a definition, after checking its columns, keys and indexes against each other. `defaults`
/// may be empty.
arrow::Result<TableDefinition> DefineTable(const arrow::FieldVector& columns,
                                           std::vector<std::string> defaults,
                                           const TableOptions& options,
                                           const StoreOptions& store = {});

/// Returns the columns of a table for data of this schema. They are nullable and have stored types.
/// A name that is empty or repeats gets a number.
arrow::Result<arrow::FieldVector> ColumnsFor(const arrow::Schema& schema);

/// Returns the top-level column of each of the index's fields.
std::vector<int> ColumnsOf(const IndexDefinition& index);

/// Whether two indexes, of two definitions of one table, differ in nothing but their names.
bool SameIndex(const TableDefinition& table, const IndexDefinition& index,
               const TableDefinition& other_table, const IndexDefinition& other);

}  // namespace hayfork
