#include "engine/erase/row_search.h"

#include <algorithm>
#include <utility>

#include <arrow/api.h>

#include "core/storage/path.h"
#include "sql/parse/token_reader.h"
#include "sql/run/target_rows.h"

namespace hayfork {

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
  return depth == 0 ? arrow::Status::OK() : refuse("leaves a bracket open");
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

arrow::Result<FoundRows> RowSearch::Run(const ReadContext& context) {
  const uint64_t stale_files = engine_.files->stale_files()->count();
  FoundRows found;
  ARROW_ASSIGN_OR_RAISE(found.table, engine_.files->Open(source_, {}, context));
  if (Mentions(kFileRowNumberColumn) &&
      !found.table->definition()->FindColumn(kFileRowNumberColumn)) {
    source_.with_row_number = true;
    ARROW_ASSIGN_OR_RAISE(found.table, engine_.files->Open(source_, {}, context));
  }
  const std::string_view name = BaseName(found.table->root());
  alias_ = name.empty() || name.starts_with('.') ? "files" : name.substr(0, name.find('.'));
  const arrow::Status status = Collect(&found);
  if (status.ok()) return found;
  // An error loses its kind on its way through DuckDB.
  if (engine_.files->stale_files()->count() == stale_files) return status;
  return ChangedFile("").WithMessage(status.message());
}

arrow::Status RowSearch::Collect(FoundRows* found) {
  const TableName name{.name = "the files to erase from"};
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
      found->by_file[file - files.begin()].Add(row - file->begin);
    }
  }
  for (const ScanStats& scan : execution_->stats().scans) {
    if (scan.table == name.ToString()) found->rows_read = scan.rows_read;
  }
  return arrow::Status::OK();
}

arrow::Result<bool> RowSearch::MatchesIn(const std::string& text_file) {
  ARROW_ASSIGN_OR_RAISE(
      const arrow::RecordBatchVector rows,
      engine_.duck.Fetch(execution_,
                         fmt::format("SELECT 1 FROM {} AS {} WHERE ({}) LIMIT 1",
                                     Quote(text_file, '\''), Quote(alias_, '"'), where_)));
  return std::ranges::any_of(rows, [](const auto& batch) { return batch->num_rows() > 0; });
}

}  // namespace hayfork
