#include "duckdb/syntax/parsed_query.h"

#include <algorithm>
#include <utility>

#include <duckdb/common/error_data.hpp>
#include <duckdb/parser/expression/list.hpp>
#include <duckdb/parser/parser.hpp>
#include <duckdb/parser/query_node/select_node.hpp>
#include <duckdb/parser/statement/select_statement.hpp>
#include <duckdb/parser/tableref/list.hpp>

#include "duckdb/syntax/parse.h"
#include "duckdb/syntax/tree.h"

namespace hayfork {
namespace {

std::vector<std::string> PartsOf(const duckdb::vector<duckdb::Identifier>& name) {
  std::vector<std::string> parts;
  parts.reserve(name.size());
  for (const duckdb::Identifier& part : name) {
    if (!part.empty() || &part == &name.back()) parts.push_back(part.GetIdentifierName());
  }
  return parts;
}

duckdb::FunctionExpression& CallOf(duckdb::TableRef& table) {
  return table.Cast<duckdb::TableFunctionRef>().function->Cast<duckdb::FunctionExpression>();
}

TableUse UseOf(const ParsedQuery::Tree::TableNode& node) {
  duckdb::TableRef& table = **node.slot;
  TableUse use{.kind = node.kind,
               .alias = table.alias.GetIdentifierName(),
               .select = node.place.select,
               .is_described = node.description != nullptr};
  if (table.query_location.IsValid()) use.offset = table.query_location.Start();
  if (node.kind == TableUse::kCall) {
    use.name = PartsOf(CallOf(table).GetQualifiedName().Path());
    use.is_numbered = table.Cast<duckdb::TableFunctionRef>().with_ordinality ==
                      duckdb::OrdinalityType::WITH_ORDINALITY;
  } else {
    use.name = PartsOf(table.Cast<duckdb::BaseTableRef>().GetQualifiedName().Path());
  }
  return use;
}

/// Returns the columns in a star's EXCLUDE, REPLACE and RENAME.
std::vector<duckdb::QualifiedColumnName> ColumnsNamedBy(const duckdb::StarExpression& star) {
  std::vector columns(star.ExcludeList().begin(), star.ExcludeList().end());
  for (const auto& each : star.ReplaceList()) columns.emplace_back(each.first);
  for (const auto& each : star.RenameList()) columns.push_back(each.first);
  return columns;
}

void AddTerms(const ParsedQuery::Tree::ExpressionNode& node, std::vector<Term>& terms) {
  const duckdb::ParsedExpression& expression = *node.expression;
  const auto add = [&](Term::Kind kind, std::vector<std::string> name = {}) {
    terms.push_back({kind, std::move(name), node.place.select, node.place.in_filter});
  };
  using enum duckdb::ExpressionClass;
  switch (expression.GetExpressionClass()) {
    case COLUMN_REF:
      return add(Term::kColumn,
                 PartsOf(expression.Cast<duckdb::ColumnRefExpression>().ColumnNames()));
    case FUNCTION:
      return add(Term::kCall,
                 PartsOf(expression.Cast<duckdb::FunctionExpression>().GetQualifiedName().Path()));
    case WINDOW:
      return add(Term::kWindow,
                 PartsOf(expression.Cast<duckdb::WindowExpression>().GetQualifiedName().Path()));
    case STAR: {
      const auto& star = expression.Cast<duckdb::StarExpression>();
      for (const auto& name : ColumnsNamedBy(star))
        add(Term::kColumn, PartsOf({name.table, name.column}));
      if (star.RelationName().empty()) return add(Term::kStar);
      return add(Term::kStar, {star.RelationName().GetIdentifierName()});
    }
    case CONSTANT: {
      const duckdb::Literal& literal = expression.Cast<duckdb::ConstantExpression>().GetLiteral();
      if (literal.IsNull() || literal.kind == duckdb::LiteralKind::BOOLEAN) return;
      return add(node.place.follows_like ? Term::kPattern : Term::kLiteral, {literal.text});
    }
    case PARAMETER:
      return add(node.place.follows_like ? Term::kPattern : Term::kParameter,
                 {"$" + expression.Cast<duckdb::ParameterExpression>().Identifier()});
    case SUBQUERY:
      return add(Term::kSubquery);
    default:
      return add(Term::kPosition);
  }
}

}  // namespace

ParsedQuery::ParsedQuery(std::shared_ptr<Tree> tree)
    : tree_(std::move(tree)), terms_(tree_->listed_columns) {
  for (const Tree::TableNode& node : tree_->tables) tables_.push_back(UseOf(node));
  for (const Tree::ExpressionNode& node : tree_->expressions) AddTerms(node, terms_);
}

bool ParsedQuery::writes_file() const { return tree_->writes_file; }

bool ParsedQuery::finds_pivot_columns() const {
  return tree_->root().type == duckdb::StatementType::MULTI_STATEMENT;
}

void ParsedQuery::ReadInstead(const TableUse& table, const std::string& name,
                              const std::string& alias) {
  const Tree::TableNode& node = tree_->tables[&table - tables_.data()];
  Tree::Slot& slot = node.description != nullptr ? *node.description : *node.slot;
  auto other = duckdb::make_uniq<duckdb::BaseTableRef>();
  other->SetQualifiedName(duckdb::QualifiedName::Parse(name));
  slot->CopyProperties(*other);
  other->column_name_alias = slot->column_name_alias;
  if (other->alias.empty()) other->alias = duckdb::Identifier(alias);
  if (slot->type == duckdb::TableReferenceType::BASE_TABLE)
    other->at_clause = std::move(slot->Cast<duckdb::BaseTableRef>().at_clause);
  tree_->replaced.push_back(std::exchange(slot, std::move(other)));
}

void ParsedQuery::ReadInstead(const TableUse& table, ParsedQuery other) {
  Tree::Slot& from = other.tree_->root()
                         .Cast<duckdb::SelectStatement>()
                         .node->Cast<duckdb::SelectNode>()
                         .from_table;
  Tree::Slot& slot = *tree_->tables[&table - tables_.data()].slot;
  tree_->replaced.push_back(std::exchange(slot, std::move(from)));
}

void ParsedQuery::SetPath(const TableUse& call, const std::string& path) {
  auto& arguments = CallOf(**tree_->tables[&call - tables_.data()].slot).GetArgumentsMutable();
  arguments.front().GetExpressionMutable() = duckdb::ConstantExpression::String(path);
}

void ParsedQuery::HideFromStars(const TableUse& table, const std::string& alias,
                                std::string_view column) {
  if (tree_->tables[&table - tables_.data()].place.is_beyond_stars) return;
  const duckdb::QualifiedColumnName hidden{duckdb::Identifier(alias), duckdb::Identifier(column)};
  const auto is_hidden = [&](const duckdb::QualifiedColumnName& name) {
    return duckdb::QualifiedColumnEquality()(name, hidden);
  };
  for (const auto& [expression, place] : tree_->expressions) {
    if (place.select != table.select || place.is_beyond_stars ||
        expression->GetExpressionClass() != duckdb::ExpressionClass::STAR) {
      continue;
    }
    auto& star = expression->Cast<duckdb::StarExpression>();
    // COLUMNS may take a list, which names its columns, or a lambda, which has a star of its own.
    const bool has_list = star.Expression() && star.Expression()->GetExpressionClass() !=
                                                   duckdb::ExpressionClass::CONSTANT;
    if (!has_list && (star.RelationName().empty() || star.RelationName() == alias) &&
        std::ranges::none_of(ColumnsNamedBy(star), is_hidden)) {
      star.ExcludeListMutable().insert(hidden);
    }
  }
}

std::string WithPlainSpaces(std::string sql) {
  std::string plain;
  return duckdb::Parser::StripUnicodeSpaces(sql, plain) ? std::move(plain) : std::move(sql);
}

arrow::Result<ParsedQuery> ParseOneQuery(duck::Connection& connection, const std::string& sql) {
  duck::StatementIterator statements = connection.ParseSQL(sql);
  auto tree = std::make_shared<ParsedQuery::Tree>(ParsedQuery::Tree{statements.Next()});
  if (!tree->statement || statements.Next()) return Invalid("that statement is not supported");
  ARROW_RETURN_NOT_OK(WalkStatement(*tree));
  ShortenColumnNames(*tree);
  return ParsedQuery(std::move(tree));
}

std::optional<size_t> OffsetOfSyntaxError(duck::Connection& connection, const std::string& sql) {
  try {
    duckdb::Parser(*Unwrap<duckdb_v2_connection_handle>(connection)->context).ParseQuery(sql);
  } catch (const std::exception& error) {
    const duckdb::ErrorData data(error);
    const auto position = data.ExtraInfo().find("position");
    if (position != data.ExtraInfo().end()) return std::stoul(position->second);
  }
  return std::nullopt;
}

const duck::SqlStatement& StatementOf(const ParsedQuery& query) { return query.tree().statement; }

}  // namespace hayfork
