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

/// As written after STORE =.
std::string_view StoreName(Store store);
arrow::Result<Store> FindStore(std::string_view name);

/// What SQL can say of a table beyond TableOptions.
struct StoreOptions {
  Store store = Store::kMemory;
  std::vector<std::string> order_by;
};

/// Ties a column to the rows that were stored before columns were added or dropped.
struct ColumnOrigin {
  /// No other column of the table has had it or will.
  int id = 0;
  /// One value, of the stored type: that of the rows from before the column. Null for NULL.
  std::shared_ptr<arrow::Array> earlier_value;
};

/// What a table is, apart from its rows.
struct TableDefinition {
  /// Of stored types (stored_type.h). A field that is not nullable is NOT NULL.
  std::shared_ptr<arrow::Schema> schema;
  /// For each column an SQL expression, or "" for NULL.
  std::vector<std::string> defaults;
  std::vector<int> primary_key;
  /// The primary key's comes first.
  std::vector<std::shared_ptr<const IndexDefinition>> indexes;
  int64_t fragment_rows = 0;
  /// When not empty, why the rows cannot be changed.
  std::string read_only_reason;
  Store store = Store::kMemory;
  /// The columns by which a column table's rows are clustered.
  std::vector<int> order_by;
  /// One for each column.
  std::vector<ColumnOrigin> origins;
  int next_column_id = 0;

  std::optional<int> FindColumn(std::string_view name) const;
  /// As FindColumn, with an error that suggests a name.
  arrow::Result<int> Column(std::string_view name) const;
  arrow::Result<std::vector<int>> Columns(const std::vector<std::string>& names) const;
  std::vector<std::string> NamesOf(const std::vector<int>& columns) const;

  std::optional<size_t> FindIndex(std::string_view name) const;
  /// Checks the index against the columns and the other indexes, and adds it last.
  arrow::Status AddIndex(const IndexOptions& options);
};

/// Checks a table's columns, keys and indexes against each other. `defaults` may be empty.
arrow::Result<TableDefinition> DefineTable(const arrow::FieldVector& columns,
                                           std::vector<std::string> defaults,
                                           const TableOptions& options,
                                           const StoreOptions& store = {});

/// The columns for data of this schema: nullable, of stored types, and renamed with a number where
/// a name is empty or repeats.
arrow::Result<arrow::FieldVector> ColumnsFor(const arrow::Schema& schema);

/// The top-level column of each field.
std::vector<int> ColumnsOf(const IndexDefinition& index);

/// Whether two indexes, of two definitions of one table, differ in nothing but their names.
bool SameIndex(const TableDefinition& table, const IndexDefinition& index,
               const TableDefinition& other_table, const IndexDefinition& other);

}  // namespace hayfork
