#include "engine/advice/query_scans.h"

#include <algorithm>
#include <set>
#include <utility>

#include "core/base/error.h"
#include "core/storage/path.h"
#include "sql/parse/parse.h"
#include "sql/rewrite/read_query.h"

namespace hayfork {
namespace {

class QueryPlanner {
 public:
  QueryPlanner(Engine& engine, const FileSource& files, const FolderTable& table, std::string sql)
      : engine_(engine), files_(files), table_(table), sql_(std::move(sql)) {}

  arrow::Result<std::vector<QueryScan>> Plan() const {
    Settings settings;
    settings.index_dir = files_.index_dir;
    ARROW_ASSIGN_OR_RAISE(auto catalog, MakeCatalog());
    const auto execution =
        std::make_shared<Execution>(std::move(catalog), engine_.files, std::move(settings),
                                    std::vector<Value>(), Stopwatch(), &engine_.duck);
    ARROW_RETURN_NOT_OK(engine_.duck.Fetch(execution, "EXPLAIN " + sql_));
    auto scans = execution->scans().unstarted();
    std::erase_if(scans, [](const auto& scan) { return !scan->notes; });

    std::vector<QueryScan> found;
    std::set<std::string> names;
    for (const auto& scan : scans) {
      if (!ReadsTable(*scan)) continue;
      const auto is_other_filtered = [&](const auto& other) {
        return other != scan && other->filters;
      };
      found.push_back(
          {scan->source.table, NeedsOf(*scan, std::ranges::any_of(scans, is_other_filtered))});
      const FileColumns& columns = static_cast<const FolderTable&>(*scan->source.table).columns();
      for (const FieldRef& field : found.back().needs.Fields()) {
        ARROW_RETURN_NOT_OK(columns.read_fault(field.column));
      }
      for (const auto& [key, entry] : execution->catalog().entries) {
        if (entry->name.ToString() == scan->source.name) names.insert(scan->source.name);
      }
    }
    if (names.size() > 1) {
      return Invalid(R"(both "{}" and "{}" would be the advised table; write the other's path)",
                     *names.begin(), *names.rbegin());
    }
    return found;
  }

 private:
  /// Returns a catalog with an entry for each table that the query names, other than by a path.
  arrow::Result<std::shared_ptr<const CatalogSnapshot>> MakeCatalog() const {
    ARROW_ASSIGN_OR_RAISE(const auto names, TablesNamedBy(engine_.duck, sql_));
    auto catalog = std::make_shared<CatalogSnapshot>();
    for (const TableName& name : names) {
      if (name.is_text || name.schema == kInternalSchema) continue;
      catalog->entries[name.Key()] = std::make_shared<const CatalogEntry>(
          CatalogEntry{name, FilesInPlace{FindBeside(name.name).value_or(files_)}});
    }
    return catalog;
  }

  bool IsOwnName(const std::string& name) const {
    const std::string_view own = BaseName(table_.root());
    return SameName(own, name) || SameName(own, name + ".parquet");
  }

  std::optional<FileSource> FindBeside(const std::string& name) const {
    if (IsOwnName(name) || name.find_first_of("/.*?[") != std::string::npos) return std::nullopt;
    for (const char* ending : {".parquet", "/"}) {
      FileSource source{.paths = {JoinPath(ParentPath(table_.root()), name + ending)},
                        .index_dir = files_.index_dir};
      if (engine_.files->Open(source, {}, *engine_.files->NewContext({})).ok()) return source;
    }
    return std::nullopt;
  }

  bool ReadsTable(const BoundScan& scan) const {
    const auto* read = dynamic_cast<const FolderTable*>(scan.source.table.get());
    if (read == nullptr) return false;
    // Two globs may start in the same folder, and yet have no file in common.
    std::set<std::string_view> paths;
    for (const FileInfo& file : table_.layout().files()) paths.insert(file.path);
    return std::ranges::any_of(read->layout().files(),
                               [&](const FileInfo& file) { return paths.contains(file.path); });
  }

  /// DuckDB's estimates and its order of joins hold only until the other tables have indexes. So a
  /// filter on another table is taken to leave few rows, whose keys then come to this one.
  static IndexNeeds NeedsOf(const BoundScan& scan, bool is_other_filtered) {
    IndexNeeds needs = IndexNeeds::Of(scan);
    if (!is_other_filtered) return needs;
    const std::vector<JoinNote>& reversed = scan.notes->reversed_joins;
    needs.joins.insert(needs.joins.end(), reversed.begin(), reversed.end());
    for (JoinNote& join : needs.joins) {
      join.expected_rows = 1;
      join.has_too_many_keys = false;
    }
    return needs;
  }

  Engine& engine_;
  const FileSource& files_;
  const FolderTable& table_;
  const std::string sql_;
};

}  // namespace

arrow::Result<std::vector<QueryScan>> FindQueryScans(Engine& engine, const FileSource& files,
                                                     const FolderTable& table,
                                                     std::string_view sql) {
  ARROW_ASSIGN_OR_RAISE(const ParsedStatement parsed, ParseStatement(sql));
  const auto* query = std::get_if<ast::Query>(&parsed.statement);
  if (query == nullptr) return Invalid("it is not a query");
  if (!parsed.parameters.empty())
    return Invalid("it has parameters; write a typical value for each");
  return QueryPlanner(engine, files, table, std::string(query->sql)).Plan();
}

}  // namespace hayfork
