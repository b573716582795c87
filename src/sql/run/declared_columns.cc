#include "sql/run/declared_columns.h"

#include <arrow/api.h>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/names.h"
#include "core/predicate/sql_type.h"

namespace hayfork {
namespace {

arrow::Result<arrow::FieldVector> Resolve(Duck& duck, const std::shared_ptr<Execution>& execution,
                                          std::span<const ast::Column> columns) {
  std::vector<std::string> values;
  for (const ast::Column& column : columns) {
    values.push_back(fmt::format("CAST(({}) AS {})",
                                 column.default_value.empty() ? "NULL" : column.default_value,
                                 column.type));
  }
  ARROW_ASSIGN_OR_RAISE(const arrow::RecordBatchVector tried,
                        duck.Fetch(execution, fmt::format("SELECT {}", fmt::join(values, ", "))));
  if (tried.empty() || tried[0]->num_rows() != 1) return Invalid("a default must be one value");

  arrow::FieldVector fields;
  std::vector<std::string> checks;
  for (const ast::Column& column : columns) {
    const auto& type = tried[0]->schema()->field(static_cast<int>(fields.size()))->type();
    fields.push_back(arrow::field(column.name, type, !column.not_null));
    checks.push_back(fmt::format("typeof(CAST(NULL AS {})) = typeof(CAST(NULL AS {}))", column.type,
                                 SqlTypeName(*type)));
  }
  ARROW_ASSIGN_OR_RAISE(const arrow::RecordBatchVector same,
                        duck.Fetch(execution, fmt::format("SELECT {}", fmt::join(checks, ", "))));
  for (int i = 0; i < std::ssize(columns); ++i) {
    if (!static_cast<const arrow::BooleanArray&>(*same[0]->column(i)).Value(0)) {
      // A VARIANT comes back as a struct of its encoded bytes, which is no use to anyone.
      const bool variant = AsciiLower(columns[i].type).find("variant") != std::string::npos;
      return Invalid("the type {} is not supported in a table; use {}", columns[i].type,
                     variant ? "JSON" : SqlTypeName(*fields[i]->type()));
    }
  }
  return fields;
}

}  // namespace

arrow::Result<arrow::FieldVector> DeclaredColumns(Duck& duck,
                                                  const std::shared_ptr<Execution>& execution,
                                                  std::span<const ast::Column> columns) {
  if (std::ssize(columns) > kMostColumns) {
    return Invalid("{} columns are more than the limit of {}", columns.size(), kMostColumns);
  }
  arrow::Result<arrow::FieldVector> fields = Resolve(duck, execution, columns);
  for (size_t i = 0; !fields.ok() && i < columns.size(); ++i) {  // Finds the column to blame.
    ARROW_RETURN_NOT_OK(At(fmt::format("column \"{}\"", columns[i].name),
                           Resolve(duck, execution, columns.subspan(i, 1))));
  }
  return fields;
}

}  // namespace hayfork
