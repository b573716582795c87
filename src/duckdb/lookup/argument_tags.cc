#include "duckdb/lookup/argument_tags.h"

#include <algorithm>
#include <utility>

#include <duckdb/parser/expression/cast_expression.hpp>
#include <duckdb/parser/expression/function_expression.hpp>
#include <duckdb/parser/expression/parameter_expression.hpp>
#include <duckdb/parser/expression/subquery_expression.hpp>
#include <duckdb/parser/parsed_expression_iterator.hpp>
#include <duckdb/parser/statement/select_statement.hpp>

#include "core/base/names.h"
#include "duckdb/lookup/lookup_functions.h"

namespace hayfork::lookup {
namespace {

using duckdb::ExpressionClass;
using duckdb::ParsedExpressionIterator;
using Parsed = duckdb::unique_ptr<duckdb::ParsedExpression>;

constexpr uint32_t kFirstTagOffset = 0xE0000000;
/// No statement has parameters of these numbers, so they never have a value.
constexpr const char* kCountParameter = "0";
constexpr const char* kTextParameter = "00";

Parsed Parameter(const char* number) {
  auto parameter = duckdb::make_uniq<duckdb::ParameterExpression>();
  parameter->IdentifierMutable() = duckdb::Identifier(number);
  return parameter;
}

bool IsCallOf(const duckdb::ParsedExpression& expression, const char* name) {
  return expression.GetExpressionClass() == ExpressionClass::FUNCTION &&
         expression.Cast<duckdb::FunctionExpression>().FunctionName() == duckdb::Identifier(name);
}

/// Puts a parameter that has no value in front of `a || b`, which the binder would otherwise fold
/// into one constant.
void PreventFolding(Parsed& text) {
  if (IsCallOf(*text, "||")) {
    bool is_first = true;
    ParsedExpressionIterator::EnumerateChildren(*text, [&](Parsed& part) {
      if (std::exchange(is_first, false)) PreventFolding(part);
    });
    return;
  }
  duckdb::vector<Parsed> parts;
  parts.push_back(duckdb::make_uniq<duckdb::CastExpression>(duckdb::LogicalType::VARCHAR,
                                                            Parameter(kTextParameter)));
  parts.push_back(std::move(text));
  text = duckdb::make_uniq<duckdb::FunctionExpression>("||", std::move(parts));
}

void SetTag(duckdb::ParsedExpression& expression, const ArgumentTag& tag) {
  expression.SetQueryLocation(duckdb::QueryLocation(
      kFirstTagOffset + tag.argument, (tag.is_negated ? 1 : 0) + (tag.is_cast ? 2 : 0)));
}

class ArgumentTagger {
 public:
  explicit ArgumentTagger(std::span<const ArgumentPlace> arguments) : arguments_(arguments) {}

  /// Without `may_rewrite`, counts and patterns stay as they are, since they may show in a column's
  /// name.
  void TagQuery(duckdb::QueryNode& query, bool may_rewrite) {
    ParsedExpressionIterator::EnumerateQueryNodeChildren(query, [&](Parsed& root) {
      if (!may_rewrite || !TagCount(root)) TagAll(*root, may_rewrite);
    });
  }

 private:
  /// Returns the argument that `expression` is. `outer` is the place of a cast around it.
  std::optional<ArgumentTag> Find(const duckdb::ParsedExpression& expression,
                                  duckdb::QueryLocation outer = {}) const {
    const bool is_literal = expression.GetExpressionClass() == ExpressionClass::CONSTANT;
    if (!is_literal && expression.GetExpressionClass() != ExpressionClass::PARAMETER) return {};
    const size_t at =
        (expression.HasQueryLocation() ? expression.GetQueryLocation() : outer).Start();
    const auto found = std::ranges::lower_bound(arguments_, at, {}, &ArgumentPlace::offset);
    if (found == arguments_.end() || (found->offset != at && found->offset_before != at)) return {};
    ArgumentTag tag{static_cast<int>(found - arguments_.begin())};
    if (!is_literal) return found->offset == at ? std::optional(tag) : std::nullopt;
    // The parser may have made one constant of several tokens.
    const std::string text = expression.ToString();
    tag.is_negated = text.starts_with('-');
    if (tag.is_negated && found->offset_before != at) return {};
    if (std::string_view(text).substr(tag.is_negated ? 1 : 0) != found->text) return {};
    return tag;
  }

  bool TagCount(Parsed& root) const {
    const bool is_cast = root->GetExpressionClass() == ExpressionClass::CAST;
    if (is_cast) {
      const std::string type = root->Cast<duckdb::CastExpression>().TargetType().ToString();
      if (!SameName(type, "INTEGER") && !SameName(type, "BIGINT")) return false;
    }
    const auto tag = Find(is_cast ? root->Cast<duckdb::CastExpression>().Child() : *root);
    if (!tag || tag->is_negated || !arguments_[tag->argument].is_count) return false;
    root = Parameter(kCountParameter);
    SetTag(*root, {.argument = tag->argument, .is_cast = is_cast});

    return true;
  }

  /// Tags an argument and a cast around it. A cast that changes nothing, or that is folded, leaves
  /// no expression in the plan, but its tag passes to the constant. That would hide a second cast.
  std::optional<ArgumentTag> TagValue(duckdb::ParsedExpression& expression,
                                      duckdb::QueryLocation outer = {}) const {
    std::optional<ArgumentTag> tag;
    if (expression.GetExpressionClass() == ExpressionClass::CAST) {
      auto& cast = expression.Cast<duckdb::CastExpression>();
      if (cast.Child().GetExpressionClass() == ExpressionClass::CAST) return std::nullopt;
      tag = TagValue(*cast.ChildMutable(), cast.GetQueryLocation());
      if (tag) tag->is_cast = true;
    } else {
      tag = Find(expression, outer);
    }
    if (tag) SetTag(expression, *tag);
    return tag;
  }

  void TagAll(duckdb::ParsedExpression& expression, bool may_rewrite) {
    const ExpressionClass kind = expression.GetExpressionClass();
    if (TagValue(expression) || kind == ExpressionClass::CAST) return;
    if (kind == ExpressionClass::FUNCTION &&
        FindLookupFunction(
            expression.Cast<duckdb::FunctionExpression>().FunctionName().GetIdentifierName()) ==
            nullptr) {
      return;
    }
    if (kind == ExpressionClass::SUBQUERY) {
      TagQuery(*expression.Cast<duckdb::SubqueryExpression>().SubqueryMutable()->node, false);
    }
    const bool is_like = IsCallOf(expression, "~~") || IsCallOf(expression, "!~~");
    ParsedExpressionIterator::EnumerateChildren(expression, [&](Parsed& child) {
      TagAll(*child, may_rewrite);
      if (may_rewrite && is_like && IsCallOf(*child, "||")) PreventFolding(child);
    });
  }

  std::span<const ArgumentPlace> arguments_;
};

}  // namespace

void TagArguments(duckdb::QueryNode& query, std::span<const ArgumentPlace> arguments) {
  ArgumentTagger(arguments).TagQuery(query, /*may_rewrite=*/true);
}

std::optional<ArgumentTag> TagOf(const duckdb::BaseExpression& expression) {
  const duckdb::QueryLocation place = expression.GetQueryLocation();
  if (!place.IsValid() || place.offset < kFirstTagOffset) return std::nullopt;
  return ArgumentTag{static_cast<int>(place.offset - kFirstTagOffset), (place.length & 1) != 0,
                     (place.length & 2) != 0};
}

}  // namespace hayfork::lookup
