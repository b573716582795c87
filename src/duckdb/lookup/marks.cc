#include "duckdb/lookup/marks.h"

#include <algorithm>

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

constexpr uint32_t kFirstMarkedPlace = 0xE0000000;
/// No statement has a parameter of this number, so it never has a value.
constexpr const char* kCountParameter = "0";

void SetMark(duckdb::ParsedExpression& expression, const Mark& mark) {
  expression.SetQueryLocation(duckdb::QueryLocation(
      kFirstMarkedPlace + mark.argument, (mark.is_negated ? 1 : 0) + (mark.is_cast ? 2 : 0)));
}

class ArgumentMarker {
 public:
  explicit ArgumentMarker(std::span<const ArgumentPlace> arguments) : arguments_(arguments) {}

  /// Without `with_counts`, LIMIT and OFFSET stay as they are, since they may show in a column's
  /// name.
  void MarkQuery(duckdb::QueryNode& query, bool with_counts) {
    ParsedExpressionIterator::EnumerateQueryNodeChildren(query, [&](Parsed& root) {
      if (!with_counts || !MarkCount(root)) MarkAll(*root);
    });
  }

 private:
  /// Returns the argument that `expression` is. `outer` is the place of a cast around it.
  std::optional<Mark> Find(const duckdb::ParsedExpression& expression,
                           duckdb::QueryLocation outer = {}) const {
    const bool is_literal = expression.GetExpressionClass() == ExpressionClass::CONSTANT;
    if (!is_literal && expression.GetExpressionClass() != ExpressionClass::PARAMETER) return {};
    const size_t at =
        (expression.HasQueryLocation() ? expression.GetQueryLocation() : outer).Start();
    const auto found = std::ranges::lower_bound(arguments_, at, {}, &ArgumentPlace::offset);
    if (found == arguments_.end() || (found->offset != at && found->offset_before != at)) return {};
    Mark mark{static_cast<int>(found - arguments_.begin())};
    if (!is_literal) return found->offset == at ? std::optional(mark) : std::nullopt;
    // The parser may have made one constant of several tokens.
    const std::string text = expression.ToString();
    mark.is_negated = text.starts_with('-');
    if (mark.is_negated && found->offset_before != at) return {};
    if (std::string_view(text).substr(mark.is_negated ? 1 : 0) != found->text) return {};
    return mark;
  }

  bool MarkCount(Parsed& root) const {
    const bool is_cast = root->GetExpressionClass() == ExpressionClass::CAST;
    if (is_cast) {
      const std::string type = root->Cast<duckdb::CastExpression>().TargetType().ToString();
      if (!SameName(type, "INTEGER") && !SameName(type, "BIGINT")) return false;
    }
    const auto mark = Find(is_cast ? root->Cast<duckdb::CastExpression>().Child() : *root);
    if (!mark || mark->is_negated || !arguments_[mark->argument].is_count) return false;
    auto count = duckdb::make_uniq<duckdb::ParameterExpression>();
    count->IdentifierMutable() = duckdb::Identifier(kCountParameter);
    SetMark(*count, {.argument = mark->argument, .is_cast = is_cast});
    root = std::move(count);
    return true;
  }

  /// Marks an argument and the casts around it. A cast that changes nothing leaves no expression in
  /// the plan, but its mark passes to the constant.
  std::optional<Mark> MarkValue(duckdb::ParsedExpression& expression,
                                duckdb::QueryLocation outer = {}) const {
    std::optional<Mark> mark;
    if (expression.GetExpressionClass() == ExpressionClass::CAST) {
      auto& cast = expression.Cast<duckdb::CastExpression>();
      mark = MarkValue(*cast.ChildMutable(), cast.GetQueryLocation());
      if (mark) mark->is_cast = true;
    } else {
      mark = Find(expression, outer);
    }
    if (mark) SetMark(expression, *mark);
    return mark;
  }

  void MarkAll(duckdb::ParsedExpression& expression) {
    const ExpressionClass kind = expression.GetExpressionClass();
    if (MarkValue(expression) || kind == ExpressionClass::CAST) return;
    if (kind == ExpressionClass::FUNCTION &&
        FindLookupFunction(
            expression.Cast<duckdb::FunctionExpression>().FunctionName().GetIdentifierName()) ==
            nullptr) {
      return;
    }
    if (kind == ExpressionClass::SUBQUERY) {
      MarkQuery(*expression.Cast<duckdb::SubqueryExpression>().SubqueryMutable()->node, false);
    }
    ParsedExpressionIterator::EnumerateChildren(expression,
                                                [&](Parsed& child) { MarkAll(*child); });
  }

  std::span<const ArgumentPlace> arguments_;
};

}  // namespace

void MarkArguments(duckdb::QueryNode& query, std::span<const ArgumentPlace> arguments) {
  ArgumentMarker(arguments).MarkQuery(query, /*with_counts=*/true);
}

std::optional<Mark> MarkOf(const duckdb::BaseExpression& expression) {
  const duckdb::QueryLocation place = expression.GetQueryLocation();
  if (!place.IsValid() || place.offset < kFirstMarkedPlace) return std::nullopt;
  return Mark{static_cast<int>(place.offset - kFirstMarkedPlace), (place.length & 1) != 0,
              (place.length & 2) != 0};
}

}  // namespace hayfork::lookup
