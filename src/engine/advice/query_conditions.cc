#include "engine/advice/query_conditions.h"

#include <arrow/type.h>

#include "core/base/error.h"
#include "sql/parse/parse.h"
#include "sql/rewrite/query_text.h"

namespace hayfork {
namespace {

void AddLeaves(const Predicate& predicate, const arrow::Schema& schema,
               QueryConditions* conditions) {
  for (const Predicate& child : predicate.children) AddLeaves(child, schema, conditions);
  if (predicate.kind != Predicate::kCondition) return;
  const std::string& column = schema.field(predicate.condition.field.column)->name();
  (*conditions)[AsciiLower(column)].push_back(predicate.condition);
}

/// Returns a catalog in which every name that stands in a table's position leads to `files`.
std::shared_ptr<const CatalogSnapshot> CatalogOfFiles(const QueryText& text,
                                                      const FileSource& files) {
  auto catalog = std::make_shared<CatalogSnapshot>();
  for (int i = 0; i < text.size(); ++i) {
    if (!text.IsAny(i - 1, {"FROM", "JOIN"}) || !text[i].is_name()) continue;
    TableName name{.name = text[i].Unquoted()};
    if (text[i + 1].Is(".")) name = {name.name, text[i + 2].Unquoted()};
    catalog->entries[name.Key()] =
        std::make_shared<const CatalogEntry>(CatalogEntry{name, FilesInPlace{files}});
  }
  return catalog;
}

}  // namespace

arrow::Status CollectConditions(Engine& engine, const FileSource& files, std::string_view sql,
                                QueryConditions* conditions) {
  ARROW_ASSIGN_OR_RAISE(const ParsedStatement parsed, ParseStatement(sql));
  const auto* query = std::get_if<ast::Query>(&parsed.statement);
  if (query == nullptr) return Invalid("it is not a query");
  if (!parsed.parameters.empty())
    return Invalid("it has parameters; write a typical value for each");
  const auto execution =
      std::make_shared<Execution>(CatalogOfFiles(QueryText(query->sql), files), engine.files,
                                  Settings(), std::vector<Value>(), Stopwatch(), &engine.duck);
  ARROW_RETURN_NOT_OK(engine.duck.Fetch(execution, "EXPLAIN " + query->sql));
  for (const auto& scan : execution->scans().unstarted()) {
    const Table& table = *scan->source.table;
    if (table.lies_in_memory()) continue;
    AddLeaves(Relax(scan->final_filters().rows.predicate), *table.definition()->schema, conditions);
  }
  return arrow::Status::OK();
}

}  // namespace hayfork
