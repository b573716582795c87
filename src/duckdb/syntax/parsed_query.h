// Shows the layers above what DuckDB's parser made of a statement, and lets them edit it before it
// is bound. This header includes none of DuckDB's own.

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hayfork {

/// One place where a statement reads a table or calls a table function.
struct TableUse {
  enum Kind : uint8_t { kTable, kCommonTable, kCall };

  Kind kind = kTable;
  /// The parts of the table's or the function's name.
  std::vector<std::string> name;
  /// Empty if it has none.
  std::string alias;
  /// Where it starts in the text. DuckDB does not record that for a name that directly follows
  /// TABLE, DESCRIBE or SUMMARIZE.
  std::optional<size_t> offset;
  /// The number of its SELECT. The outermost is 0.
  int select = 0;
  /// Whether it is the name in `DESCRIBE name`.
  bool is_described = false;
  /// Whether it has WITH ORDINALITY.
  bool is_numbered = false;
};

/// One part of an expression. Operators that are not functions, such as AND and CASE, are left out.
struct Term {
  enum Kind : uint8_t {
    kColumn,    ///< `name` has its parts; USING and a star's EXCLUDE name columns too
    kStar,      ///< `*` or COLUMNS; `name` has its table, if any
    kCall,      ///< `name` has the function's parts, which for `t.x.f()` begin with a column's
    kWindow,    ///< likewise
    kPosition,  ///< as in `#1`
    kSubquery,
    kLiteral,    ///< a string or a number in a filter; `name` has its text
    kParameter,  ///< one in a filter; `name` has its spelling, such as `$1`
    kPattern,    ///< a literal or parameter in a filter that follows LIKE or ILIKE
  };

  Kind kind = kColumn;
  std::vector<std::string> name;
  /// The number of its SELECT, as for a TableUse.
  int select = 0;
  /// Whether it is in a WHERE or in a join's ON.
  bool in_filter = false;
};

/// One statement as DuckDB has parsed it: a query, an EXPLAIN of one, or a COPY TO. It holds only
/// kinds of node that Hayfork knows, so `tables` and `terms` leave nothing out. Only
/// DuckDatabase::Parse makes one.
class ParsedQuery {
 public:
  struct Tree;

  explicit ParsedQuery(std::shared_ptr<Tree> tree);
  ParsedQuery(ParsedQuery&&) = default;
  ParsedQuery& operator=(ParsedQuery&&) = default;

  /// A PIVOT that must find its columns reads its tables twice, so they are listed twice.
  const std::vector<TableUse>& tables() const { return tables_; }
  const std::vector<Term>& terms() const { return terms_; }
  bool writes_file() const;
  /// Whether it has a PIVOT that must find its columns, which DuckDB runs as several statements.
  bool finds_pivot_columns() const;

  // Each edit takes an element of `tables`, and leaves both lists as they were parsed.

  /// Reads the table whose name is the SQL `name` instead, as `alias` unless it has an alias. If
  /// `table` is described, the new table takes the place of the description.
  void ReadInstead(const TableUse& table, const std::string& name, const std::string& alias);
  /// Reads the FROM clause of `other`, a plain SELECT, instead.
  void ReadInstead(const TableUse& table, ParsedQuery other);
  /// Makes a string the first argument of a call.
  void SetPath(const TableUse& call, const std::string& path);
  /// Keeps one column of the table, which is known as `alias`, out of the stars of its SELECT.
  void HideFromStars(const TableUse& table, const std::string& alias, std::string_view column);

  Tree& tree() const { return *tree_; }

 private:
  std::shared_ptr<Tree> tree_;
  std::vector<TableUse> tables_;
  std::vector<Term> terms_;
};

/// Returns the text that DuckDB really parses, in which Unicode's spaces are plain ones.
std::string WithPlainSpaces(std::string sql);

}  // namespace hayfork
