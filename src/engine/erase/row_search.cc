#include "engine/erase/row_search.h"

#include <algorithm>
#include <set>
#include <utility>

#include <arrow/api.h>

#include "core/scan/table_scan.h"
#include "core/storage/links.h"
#include "core/storage/path.h"
#include "engine/datasets/refresh_sql.h"
#include "sql/parse/token_reader.h"
#include "sql/rewrite/read_query.h"
#include "sql/run/target_rows.h"

namespace hayfork {

constexpr const char* kSearchedTable = "the files to erase from";

arrow::Status CheckEraseCondition(std::string_view where) {
  const auto refuse = [](std::string_view fault) {
    return Invalid("--where takes one condition, such as \"user_id = 17\", but this {}", fault);
  };
  std::vector<Token> tokens = Tokenize(where);
  tokens.pop_back();
  if (tokens.empty()) return refuse("is empty");
  for (const std::string_view verb : {"SELECT", "FROM", "WITH", "VALUES", "WHERE"}) {
    if (tokens[0].Is(verb)) return refuse(fmt::format("starts with {}", verb));
  }
  int depth = 0;
  for (const Token& token : tokens) {
    if (token.kind == Token::kUnterminated) return refuse("ends inside a quote or a comment");
    if (token.kind == Token::kParameter) return refuse("has a parameter");
    depth += BracketStep(token);
    if (depth < 0) return refuse("closes a bracket that it has not opened");
    if (token.Is(";") || (depth == 0 && token.Is(","))) {
      return refuse(fmt::format("goes on after a \"{}\"", token.text));
    }
  }
  if (depth > 0) return refuse("leaves a bracket open");
  const QueryText text(where);
  for (int i = 0; i < text.size(); ++i) {
    // These functions read a file behind the back of CheckSubqueries.
    const bool reads_bytes =
        text[i + 1].Is("(") && text.IsAny(i, {"parquet_metadata", "parquet_file_metadata",
                                              "parquet_full_metadata", "read_blob"});
    if (reads_bytes || IsVolatileCall(text, i) || text[i].Is("TABLESAMPLE") ||
        (text[i].Is("SAMPLE") && text[i - 1].Is("USING"))) {
      return Invalid(
          "--where cannot use {}, with which a second run would erase other rows; write the value "
          "itself",
          text[i].text);
    }
  }
  return arrow::Status::OK();
}

RowSearch::RowSearch(Engine& engine, FileSource source, const std::string& where)
    : engine_(engine),
      source_(std::move(source)),
      // The newline ends a comment that would otherwise take in the closing bracket.
      where_(where + "\n"),
      execution_(std::make_shared<Execution>(engine.catalog.Pin(), engine.files,
                                             Settings{.index_dir = source_.index_dir},
                                             std::vector<Value>(), Stopwatch(), &engine.duck)) {
  source_.with_filename = Mentions(kFilenameColumn);
}

bool RowSearch::Mentions(std::string_view column) const {
  return std::ranges::any_of(Tokenize(where_), [&](const Token& token) {
    return token.is_name() && SameName(token.Unquoted(), column);
  });
}

arrow::Status RowSearch::CheckTwins(const arrow::FieldVector& fields) const {
  for (const auto& twin : fields) {
    ARROW_RETURN_NOT_OK(CheckTwins(twin->type()->fields()));
    // Readers give the later of two such names a number: `email` and `Email_1`.
    const std::string& name = twin->name();
    const size_t end = name.find_last_not_of("0123456789");
    if (end == std::string::npos || end + 1 == name.size() || name[end] != '_') continue;
    const std::string stem = name.substr(0, end);
    for (const auto& field : fields) {
      if (field->name() == stem || !SameName(field->name(), stem)) continue;
      if (!Mentions(stem) || Mentions(name)) continue;
      return Invalid(
          "the names \"{}\" and \"{}\" differ only in case, and the condition tests only the "
          "first; test the second too, as \"{}\"",
          field->name(), stem, name);
    }
  }
  return arrow::Status::OK();
}

arrow::Status RowSearch::CheckSubqueries(const FoundRows& found) {
  std::set<const Table*> tables;
  for (const auto& [bound, scan] : execution_->scans().started()) {
    if (scan->stats().table != TableName{.name = kSearchedTable}.ToString())
      tables.insert(&scan->table());
  }
  // A subquery may be answered without a scan, as one for count(*) is.
  for (const auto& bound : execution_->scans().unstarted()) {
    if (bound->source.table != found.table) tables.insert(bound->source.table.get());
  }
  ARROW_ASSIGN_OR_RAISE(const auto names, TablesNamedBy(engine_.duck, "SELECT (" + where_ + ")"));
  for (const TableName& name : names) {
    const std::optional<FileSource> source = execution_->sources().FindFiles(name);
    if (source) tables.insert(execution_->sources().OpenFiles(*source).ValueOr(nullptr).get());
  }
  std::set<std::string> read;
  for (const Table* table : tables) {
    const auto* folder = dynamic_cast<const FolderTable*>(table);
    if (folder == nullptr) continue;
    for (const FileInfo& file : folder->layout().files()) read.insert(RealPath(file.path));
  }
  for (const auto& [file, dropped] : found.by_file) {
    const std::string& path = found.table->layout().files()[file].path;
    if (!read.contains(RealPath(path))) continue;
    return Invalid(
        "a subquery reads \"{}\", which is to lose rows, so a second run would erase other rows; "
        "write the subquery's result to a file first",
        path);
  }
  return arrow::Status::OK();
}

arrow::Result<FoundRows> RowSearch::Run(const ReadContext& context) {
  const uint64_t stale_files = engine_.files->stale_files()->count();
  FoundRows found;
  ARROW_ASSIGN_OR_RAISE(found.table, engine_.files->Open(source_, {}, context));
  if (Mentions(kFileRowNumberColumn) &&
      !found.table->definition()->FindColumn(kFileRowNumberColumn)) {
    return Invalid(
        "--where cannot use {}, since an erasure renumbers the rows and a second run would erase "
        "others; pick the rows by their values",
        kFileRowNumberColumn);
  }
  ARROW_RETURN_NOT_OK(CheckTwins(found.table->columns().fields()));
  const std::string_view name = BaseName(found.table->root());
  alias_ = name.empty() || name.starts_with('.') ? "files" : name.substr(0, name.find('.'));
  const arrow::Status status = Collect(&found);
  if (status.ok()) {
    ARROW_RETURN_NOT_OK(CheckSubqueries(found));
    return found;
  }
  // An error loses its kind on its way through DuckDB.
  if (engine_.files->stale_files()->count() == stale_files) return status;
  return ChangedFile("").WithMessage(status.message());
}

arrow::Status RowSearch::Collect(FoundRows* found) {
  const TableName name{.name = kSearchedTable};
  execution_->Repin(std::make_shared<CatalogSnapshot>());
  ARROW_ASSIGN_OR_RAISE(
      const auto cursor,
      OpenTarget(engine_.duck, execution_, {.table = name, .alias = alias_, .where = where_},
                 found->table, {}));
  const std::span<const RowRange> files = found->table->layout().file_rows();
  while (true) {
    ARROW_ASSIGN_OR_RAISE(const auto batch, cursor->NextBatch());
    if (!batch) break;
    const RowId* rows = batch->column_data(0)->GetValues<RowId>(1);
    for (const RowId row : std::span(rows, batch->num_rows())) {
      const auto file = std::ranges::upper_bound(files, row, {}, &RowRange::end);
      found->by_file[file - files.begin()].AddMarks(row - file->begin, 1);
    }
  }
  for (const ScanStats& scan : execution_->stats().scans) {
    if (scan.table == name.ToString()) found->rows_read = scan.rows_read;
  }
  return arrow::Status::OK();
}

arrow::Result<bool> RowSearch::MatchesIn(const std::string& from) {
  // A store of its own keeps quiet about these files not being indexed.
  const auto execution =
      std::make_shared<Execution>(engine_.catalog.Pin(), std::make_shared<FileStore>(), Settings(),
                                  std::vector<Value>(), Stopwatch(), &engine_.duck);
  execution->sources().SharePipesOf(execution_->sources());
  ARROW_ASSIGN_OR_RAISE(arrow::RecordBatchVector rows,
                        engine_.duck.Fetch(execution, fmt::format("FROM {} LIMIT 1", from)));
  if (!rows.empty()) ARROW_RETURN_NOT_OK(CheckTwins(rows[0]->schema()->fields()));
  ARROW_ASSIGN_OR_RAISE(
      rows, engine_.duck.Fetch(execution, fmt::format("SELECT 1 FROM {} AS {} WHERE ({}) LIMIT 1",
                                                      from, Quote(alias_, '"'), where_)));
  return std::ranges::any_of(rows, [](const auto& batch) { return batch->num_rows() > 0; });
}

}  // namespace hayfork
