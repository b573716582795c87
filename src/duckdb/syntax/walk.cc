// DuckDB's own iterators pass over parts of a tree, such as a cast's type and a PIVOT's columns. An
// access check rests on this walk, so it visits every member that can hold an expression or a
// query. After an upgrade of DuckDB, compare it with the headers of the nodes that it names.

#include <algorithm>
#include <utility>

#include <duckdb/parser/expression/list.hpp>
#include <duckdb/parser/parsed_data/copy_info.hpp>
#include <duckdb/parser/parsed_data/create_type_info.hpp>
#include <duckdb/parser/parsed_expression_iterator.hpp>
#include <duckdb/parser/query_node/recursive_cte_node.hpp>
#include <duckdb/parser/query_node/select_node.hpp>
#include <duckdb/parser/query_node/set_operation_node.hpp>
#include <duckdb/parser/statement/copy_statement.hpp>
#include <duckdb/parser/statement/create_statement.hpp>
#include <duckdb/parser/statement/explain_statement.hpp>
#include <duckdb/parser/statement/multi_statement.hpp>
#include <duckdb/parser/statement/select_statement.hpp>
#include <duckdb/parser/tableref/list.hpp>

#include "core/base/limits.h"
#include "duckdb/syntax/tree.h"

namespace hayfork {
namespace {

class TreeWalker {
 public:
  explicit TreeWalker(ParsedQuery::Tree& tree) : tree_(tree) {}

  const arrow::Status& status() const { return status_; }

  void Statement(duckdb::SQLStatement& statement) {
    using enum duckdb::StatementType;
    switch (statement.type) {
      case SELECT_STATEMENT:
        return Query(*statement.Cast<duckdb::SelectStatement>().node);
      case EXPLAIN_STATEMENT:
        return Statement(*statement.Cast<duckdb::ExplainStatement>().stmt);
      case COPY_STATEMENT:
        return Copy(*statement.Cast<duckdb::CopyStatement>().info);
      case MULTI_STATEMENT:
        return PivotStatements(statement.Cast<duckdb::MultiStatement>().statements);
      default:
        return Refuse();
    }
  }

 private:
  using Place = ParsedQuery::Tree::Place;
  using Slot = ParsedQuery::Tree::Slot;
  using ExpressionPtr = duckdb::unique_ptr<duckdb::ParsedExpression>;

  /// Calls `walk` one level down. The parser limits the depth of expressions, but not that of a
  /// chain of joins or set operations, which could overflow the stack here. A subquery takes two
  /// levels, so DuckDB would refuse whatever this does.
  void Descend(const auto& walk) {
    if (depth_ > 2 * kMostStatementDepth) {
      status_ =
          Invalid("the statement nests deeper than the limit of {} levels", kMostStatementDepth);
      return;
    }
    ++depth_;
    walk();
    --depth_;
  }
  void Query(duckdb::QueryNode& node) {
    Descend([&] { QueryNode(node); });
  }
  void Table(Slot& slot, Place place) {
    if (slot) Descend([&] { TableNode(slot, place); });
  }

  void Refuse() { status_ = Invalid("that statement is not supported"); }

  void Copy(duckdb::CopyInfo& copy) {
    if (copy.is_from || !copy.select_statement) return Refuse();
    tree_.writes_file = true;
    Query(*copy.select_statement);
    Visit(copy.file_path_expression, {});
    for (auto& option : copy.parsed_options) Visit(option.second, {});
  }

  /// Before a query with a PIVOT, the parser puts a CREATE TYPE for each list of columns to find.
  void PivotStatements(duckdb::vector<duckdb::unique_ptr<duckdb::SQLStatement>>& statements) {
    Statement(*statements.back());
    for (size_t i = 0; i + 1 < statements.size(); ++i) {
      if (statements[i]->type != duckdb::StatementType::CREATE_STATEMENT) return Refuse();
      duckdb::CreateInfo& create = *statements[i]->Cast<duckdb::CreateStatement>().info;
      if (create.type != duckdb::CatalogType::TYPE_ENTRY) return Refuse();
      const auto& query = create.Cast<duckdb::CreateTypeInfo>().query;
      if (!query) return Refuse();
      Statement(*query);
    }
  }

  void QueryNode(duckdb::QueryNode& node) {
    const Place place{.select = selects_++};
    const size_t outer_common_tables = common_tables_.size();
    for (auto& [name, common] : node.cte_map.map) {
      if (!common->query_node) return Refuse();
      Query(*common->query_node);
      Visit(common->key_targets, {.select = selects_++});
      Visit(common->payload_aggregates, {.select = selects_++});
      common_tables_.push_back(name);
    }
    switch (node.type) {
      case duckdb::QueryNodeType::SELECT_NODE: {
        auto& select = node.Cast<duckdb::SelectNode>();
        Table(select.from_table, place);
        Visit(select.select_list, place);
        Visit(select.where_clause, {.select = place.select, .in_filter = true});
        Visit(select.groups.group_expressions, place);
        Visit(select.having, place);
        Visit(select.qualify, place);
        break;
      }
      case duckdb::QueryNodeType::SET_OPERATION_NODE:
        for (auto& child : node.Cast<duckdb::SetOperationNode>().children) Query(*child);
        break;
      case duckdb::QueryNodeType::RECURSIVE_CTE_NODE: {
        auto& recursive = node.Cast<duckdb::RecursiveCTENode>();
        Query(*recursive.left);
        common_tables_.push_back(recursive.ctename);
        Query(*recursive.right);
        Visit(recursive.key_targets, place);
        break;
      }
      default:
        Refuse();
    }
    Modifiers(node, {.select = place.select, .is_beyond_stars = true});
    common_tables_.resize(outer_common_tables);
  }

  void Modifiers(duckdb::QueryNode& node, Place place) {
    using enum duckdb::ResultModifierType;
    for (const auto& each : node.modifiers) {
      if (each->type != LIMIT_MODIFIER && each->type != ORDER_MODIFIER &&
          each->type != DISTINCT_MODIFIER) {
        Refuse();
      }
    }
    duckdb::ParsedExpressionIterator::EnumerateQueryNodeModifiers(
        node, [&](ExpressionPtr& child) { Visit(child, place); });
  }

  void TableNode(Slot& slot, Place place) {
    if (!slot->alias.empty()) tree_.aliases.push_back(slot->alias);
    switch (slot->type) {
      case duckdb::TableReferenceType::EMPTY_FROM:
        return;
      case duckdb::TableReferenceType::BASE_TABLE:
        return Name(slot, place);
      case duckdb::TableReferenceType::TABLE_FUNCTION: {
        auto& call = slot->Cast<duckdb::TableFunctionRef>();
        if (call.subquery) return Refuse();
        tree_.tables.push_back({&slot, place, TableUse::kCall});
        return Children(*call.function, {.select = place.select});
      }
      case duckdb::TableReferenceType::SUBQUERY:
        return Query(*slot->Cast<duckdb::SubqueryRef>().subquery->node);
      case duckdb::TableReferenceType::EXPRESSION_LIST:
        for (auto& row : slot->Cast<duckdb::ExpressionListRef>().values) Visit(row, place);
        return;
      case duckdb::TableReferenceType::JOIN:
        return Join(slot->Cast<duckdb::JoinRef>(), place);
      case duckdb::TableReferenceType::PIVOT:
        return Pivot(slot->Cast<duckdb::PivotRef>());
      case duckdb::TableReferenceType::SHOW_REF:
        return Description(slot);
      default:
        return Refuse();
    }
  }

  void Name(Slot& slot, Place place) {
    auto& table = slot->Cast<duckdb::BaseTableRef>();
    const bool is_common = table.GetQualifiedName().Path().size() == 1 &&
                           std::ranges::count(common_tables_, table.Table()) > 0;
    tree_.tables.push_back({&slot, place, is_common ? TableUse::kCommonTable : TableUse::kTable});
    if (table.at_clause) Visit(table.at_clause->ExpressionMutable(), place);
  }

  void Join(duckdb::JoinRef& join, Place place) {
    const bool only_filters =
        join.type == duckdb::JoinType::SEMI || join.type == duckdb::JoinType::ANTI;
    Table(join.left, place);
    Table(join.right,
          {.select = place.select, .is_beyond_stars = place.is_beyond_stars || only_filters});
    Visit(join.condition, {.select = place.select, .in_filter = true});
    Visit(join.ranking_expression, place);
    Visit(join.duplicate_eliminated_columns, place);
    for (const auto& column : join.using_columns) List(column, place);
  }

  /// A PIVOT counts as a SELECT, since the query around it does not see its source's columns.
  void Pivot(duckdb::PivotRef& pivot) {
    const Place place{.select = selects_++};
    Table(pivot.source, place);
    Visit(pivot.aggregates, place);
    for (const auto& column : pivot.groups) List(column, place);
    for (duckdb::PivotColumn& column : pivot.pivots) {
      Visit(column.pivot_expressions, place);
      for (duckdb::PivotColumnEntry& entry : column.entries) Visit(entry.expr, place);
      if (column.subquery) Query(*column.subquery);
    }
  }

  /// Takes DESCRIBE and SUMMARIZE. The other forms show DuckDB's own catalog or settings.
  void Description(Slot& slot) {
    auto& show = slot->Cast<duckdb::ShowRef>();
    const bool describes = show.show_type == duckdb::ShowType::DESCRIBE;
    if (!show.query || (!describes && show.show_type != duckdb::ShowType::SUMMARY)) return Refuse();
    Query(*show.query);
    if (!describes || show.query->type != duckdb::QueryNodeType::SELECT_NODE) return;
    const Slot& from = show.query->Cast<duckdb::SelectNode>().from_table;
    if (!tree_.tables.empty() && tree_.tables.back().slot == &from &&
        !from->query_location.IsValid()) {
      tree_.tables.back().description = &slot;
    }
  }

  void List(const duckdb::Identifier& column, Place place) {
    tree_.listed_columns.push_back({Term::kColumn, {column.GetIdentifierName()}, place.select});
  }

  void Visit(duckdb::vector<ExpressionPtr>& expressions, Place place) {
    for (ExpressionPtr& each : expressions) Visit(each, place);
  }
  void Visit(ExpressionPtr& expression, Place place) {
    if (expression) Visit(*expression, place);
  }

  void Visit(duckdb::ParsedExpression& expression, Place place) {
    using enum duckdb::ExpressionClass;
    switch (expression.GetExpressionClass()) {
      case CONSTANT:
      case PARAMETER:
        if (place.in_filter) tree_.expressions.push_back({&expression, place});
        return;
      case SUBQUERY:
        Query(*expression.Cast<duckdb::SubqueryExpression>().Subquery()->node);
        [[fallthrough]];
      case COLUMN_REF:
      case FUNCTION:
      case POSITIONAL_REFERENCE:
      case STAR:
      case WINDOW:
        tree_.expressions.push_back({&expression, place});
        break;
      case CAST:
        Visit(expression.Cast<duckdb::CastExpression>().TargetTypeMutable(),
              {.select = place.select});
        break;
      case BETWEEN:
      case CASE:
      case COLLATE:
      case COMPARISON:
      case CONJUNCTION:
      case DEFAULT:
      case LAMBDA:
      case OPERATOR:
      case TYPE:
        break;
      default:
        return Refuse();
    }
    Children(expression, place);
  }

  void Children(duckdb::ParsedExpression& expression, Place place) {
    // The parser spells LIKE, ILIKE and their negations with two tildes.
    const bool is_like =
        expression.GetExpressionClass() == duckdb::ExpressionClass::FUNCTION &&
        expression.Cast<duckdb::FunctionExpression>().FunctionName().GetIdentifierName().find(
            "~~") != std::string::npos;
    place.follows_like = false;
    for (ExpressionPtr& child : expression.ChildrenMutable()) {
      Visit(child, place);
      place.follows_like = is_like;
    }
  }

  ParsedQuery::Tree& tree_;
  /// The common table expressions that the present node can read.
  std::vector<duckdb::Identifier> common_tables_;
  int selects_ = 0;
  int depth_ = 0;
  arrow::Status status_;
};

}  // namespace

arrow::Status WalkStatement(ParsedQuery::Tree& tree) {
  TreeWalker walker(tree);
  walker.Statement(tree.root());
  return walker.status();
}

}  // namespace hayfork
