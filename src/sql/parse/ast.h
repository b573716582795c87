// Statements, parsed as far as Hayfork needs. Queries, expressions and types stay text, for DuckDB,
// with every parameter written as `$n`.

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "catalog/table_name.h"
#include "core/table/definition.h"

namespace hayfork {

/// A schema that no user can create tables in. It holds what a statement gives DuckDB to read.
inline constexpr std::string_view kInternalSchema = "hayfork_internal";

namespace ast {

/// A statement that has only blanks and comments.
struct Empty {};

struct Query {
  std::string sql;
};

/// COPY ... TO a file.
struct Export {
  /// The query, in brackets.
  std::string query;
  /// An expression that gives the path.
  std::string path;
  /// Each option's value as it is written, by its name in lower case.
  std::map<std::string, std::string> options;
};

/// COPY ... FROM a file.
struct Import {
  TableName table;
  std::vector<std::string> columns;
  /// The path and the options have the same form as in Export.
  std::string path;
  std::map<std::string, std::string> options;
};

struct Explain {
  bool analyze = false;
  std::string sql;
};

struct Column {
  std::string name;
  std::string type;
  bool not_null = false;
  std::string default_value;
};

enum class IfExists : uint8_t { kFail, kKeep, kReplace };

/// The settings of a table that a statement gives.
struct TableSettings {
  std::optional<Store> store;
  std::optional<int64_t> fragment_rows;
  std::optional<std::vector<std::string>> order_by;
  std::optional<bool> key_bloom_filter;
  /// These columns must exist, but have no effect.
  std::vector<std::string> partition_by;
};

struct CreateTable {
  TableName name;
  IfExists if_exists = IfExists::kFail;
  /// Either the columns, or the query that supplies them and the rows.
  std::vector<Column> columns;
  std::string query;
  std::vector<std::string> primary_key;
  std::vector<IndexOptions> indexes;
  TableSettings settings;
};

struct CreateView {
  TableName name;
  IfExists if_exists = IfExists::kFail;
  std::string query;
  bool is_temporary = false;
};

struct Drop {
  TableName name;
  bool view = false;
  bool if_exists = false;
};

struct AddIndex {
  TableName table;
  std::vector<NewIndex> indexes;
};

struct UpdateIndexes {
  TableName table;
  bool rehash = false;
  bool purge = false;
  /// Names the partitions to update; empty for all.
  std::string where;
};

struct VerifyIndexes {
  TableName table;
};

struct Compact {
  TableName table;
};

struct DropIndex {
  /// If this is absent, the statement means whichever table has the index.
  std::optional<TableName> table;
  std::string name;
  bool if_exists = false;
};

struct RenameIndex {
  std::string name;
  std::string new_name;
};

struct AlterIndex {
  std::string name;
  IndexParameters parameters;
};

struct AddColumn {
  Column column;
  bool unique = false;
  bool if_not_exists = false;
};

struct DropColumn {
  std::string name;
  bool if_exists = false;
};

/// An ALTER TABLE other than a plain AddIndex or DropIndex. Only those two also apply to files.
struct AlterTable {
  using Action = std::variant<NewIndex, DropIndex, RenameIndex, AlterIndex, AddColumn, DropColumn,
                              TableSettings>;

  TableName table;
  std::vector<Action> actions;
};

/// What happens to a row whose key is taken.
enum class OnConflict : uint8_t {
  kFail,
  kIgnore,
  kUpdate,   ///< columns that are not listed keep their values
  kReplace,  ///< columns that are not listed get their defaults
};

/// An expression that is assigned to a column.
struct Cell {
  enum Kind : uint8_t { kDefault, kNull, kInteger, kString, kExpression };
  Kind kind = kExpression;
  std::string sql;
};

struct Insert {
  /// The WITH clause before the statement, if any.
  std::string with;
  TableName table;
  OnConflict on_conflict = OnConflict::kFail;
  std::vector<std::string> columns;
  bool by_name = false;
  /// Either VALUES, or a query. DEFAULT VALUES is one row of no cells.
  std::vector<std::vector<Cell>> values;
  std::string query;
  /// What stands around the VALUES: brackets, ORDER BY and LIMIT.
  std::string before_values;
  std::string after_values;
};

/// The rows that an UPDATE or a DELETE acts on.
struct Target {
  std::string with;
  TableName table;
  std::string alias;
  /// The other tables, after FROM or USING.
  std::string joined;
  std::string where;
};

struct Update {
  Target target;
  std::vector<std::pair<std::string, Cell>> assignments;
};

struct Delete {
  Target target;
};

struct ShowTables {};

struct ShowIndexes {
  std::optional<TableName> table;
};

struct ShowCreate {
  TableName name;
};

/// DESCRIBE of a bare name. DuckDB runs `sql` if the name is not a table's.
struct Describe {
  TableName name;
  std::string sql;
};

struct Set {
  std::string name;
  /// The new value, or nothing for RESET.
  std::optional<std::string> value;
};

struct Prepare {
  std::string name;
  std::string sql;
};

struct Execute {
  std::string name;
  /// An expression for each argument.
  std::vector<std::string> arguments;
  /// A name for each argument, or empty if they are given by position.
  std::vector<std::string> argument_names;
};

struct Deallocate {
  std::string name;
};

using Statement =
    std::variant<Empty, Query, Export, Import, Explain, AlterTable, CreateTable, CreateView, Drop,
                 AddIndex, DropIndex, UpdateIndexes, VerifyIndexes, Compact, Insert, Update, Delete,
                 ShowTables, ShowIndexes, ShowCreate, Describe, Set, Prepare, Execute, Deallocate>;

}  // namespace ast
}  // namespace hayfork
