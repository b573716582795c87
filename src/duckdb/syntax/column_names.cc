#include <algorithm>
#include <utility>

#include <duckdb/parser/expression/list.hpp>
#include <duckdb/parser/tableref/basetableref.hpp>

#include "duckdb/syntax/tree.h"

namespace hayfork {
namespace {

class NameShortener {
 public:
  explicit NameShortener(ParsedQuery::Tree& tree) : tree_(tree) {}

  void Run() {
    for (const auto& [expression, place] : tree_.expressions) {
      if (expression->GetExpressionClass() == duckdb::ExpressionClass::COLUMN_REF) {
        Shorten(expression->Cast<duckdb::ColumnRefExpression>().ColumnNamesMutable());
      } else if (expression->GetExpressionClass() == duckdb::ExpressionClass::FUNCTION) {
        auto& name = expression->Cast<duckdb::FunctionExpression>().GetQualifiedNameMutable();
        if (name.Path().size() < 3) continue;
        Parts parts = name.Path();
        Shorten(parts);
        name = duckdb::QualifiedName::FromPath(std::move(parts));
      } else if (expression->GetExpressionClass() == duckdb::ExpressionClass::STAR) {
        Shorten(expression->Cast<duckdb::StarExpression>());
      }
    }
    for (const auto& [table, alias] : new_aliases_) table->alias = alias;
  }

 private:
  using Parts = duckdb::vector<duckdb::Identifier>;

  /// Returns the name by which DuckDB will know the table whose name is `schema.table`. Returns an
  /// empty name unless the statement reads that table without an alias.
  duckdb::Identifier AliasFor(const duckdb::Identifier& dotted) {
    std::vector<duckdb::BaseTableRef*> own;
    std::vector<duckdb::Identifier> others = tree_.aliases;
    for (const auto& node : tree_.tables) {
      if (node.kind == TableUse::kCall || !(*node.slot)->alias.empty()) continue;
      auto& table = (*node.slot)->Cast<duckdb::BaseTableRef>();
      const duckdb::Identifier& schema = table.GetQualifiedName().Schema();
      if (node.kind == TableUse::kTable &&
          dotted == Dotted(schema.empty() ? "main" : schema, table.Table())) {
        own.push_back(&table);
      } else {
        others.push_back(table.Table());
      }
    }
    if (own.empty()) return {};
    const duckdb::Identifier& name = own[0]->Table();
    if (std::ranges::count(others, name) == 0 && !NamesColumn(name)) return name;
    for (duckdb::BaseTableRef* table : own) new_aliases_.emplace_back(table, dotted);
    return dotted;
  }

  /// A lambda's parameter counts as a column.
  bool NamesColumn(const duckdb::Identifier& name) const {
    return std::ranges::any_of(
        tree_.expressions, [&](const ParsedQuery::Tree::ExpressionNode& node) {
          if (node.expression->GetExpressionClass() != duckdb::ExpressionClass::COLUMN_REF)
            return false;
          const auto& column = node.expression->Cast<duckdb::ColumnRefExpression>();
          return !column.IsQualified() && column.GetColumnName() == name;
        });
  }

  static duckdb::Identifier Dotted(const duckdb::Identifier& schema,
                                   const duckdb::Identifier& table) {
    return duckdb::Identifier(schema + "." + table);
  }

  const duckdb::Identifier& CachedAliasFor(const duckdb::Identifier& dotted) {
    const auto [entry, is_new] = aliases_.try_emplace(dotted);
    if (is_new) entry->second = AliasFor(dotted);
    return entry->second;
  }

  void Shorten(Parts& parts) {
    if (parts.size() < 3) return;
    const int at = parts.size() > 3 && (parts[0] == "hayfork" || parts[0] == "spice") ? 1 : 0;
    const duckdb::Identifier& alias = CachedAliasFor(Dotted(parts[at], parts[at + 1]));
    if (alias.empty()) return;
    parts.erase(parts.begin(), parts.begin() + at + 1);
    parts[0] = alias;
  }

  duckdb::QualifiedColumnName Shortened(const duckdb::QualifiedColumnName& name) {
    if (name.schema.empty()) return name;
    const duckdb::Identifier& alias = CachedAliasFor(Dotted(name.schema, name.table));
    return alias.empty() ? name : duckdb::QualifiedColumnName(alias, name.column);
  }

  void Shorten(duckdb::StarExpression& star) {
    if (star.RelationName().GetIdentifierName().find('.') != std::string::npos) {
      const duckdb::Identifier& alias = CachedAliasFor(star.RelationName());
      if (!alias.empty()) star.RelationNameMutable() = alias;
    }
    for (const auto& name : std::exchange(star.ExcludeListMutable(), {}))
      star.ExcludeListMutable().insert(Shortened(name));
    for (const auto& [name, to] : std::exchange(star.RenameListMutable(), {}))
      star.RenameListMutable().emplace(Shortened(name), to);
  }

  ParsedQuery::Tree& tree_;
  duckdb::identifier_map_t<duckdb::Identifier> aliases_;
  std::vector<std::pair<duckdb::BaseTableRef*, duckdb::Identifier>> new_aliases_;
};

}  // namespace

void ShortenColumnNames(ParsedQuery::Tree& tree) { NameShortener(tree).Run(); }

}  // namespace hayfork
