#include "sql/rewrite/file_references.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include <arrow/scalar.h>
#include <fmt/ranges.h>

#include "core/scan/hex_ids.h"
#include "core/storage/path.h"
#include "sql/keywords.h"
#include "sql/rewrite/parquet_options.h"
#include "sql/rewrite/reader_call.h"
#include "sql/rewrite/table_references.h"
#include "sql/text/text_options.h"
#include "sql/text/text_table.h"

namespace hayfork {
namespace {

/// Something in a FROM clause that stands for Parquet files.
struct FileReference {
  FileSource source;
  QueryText::Span span;
  /// Whether it is a single path, which DuckDB can ask for as it is written.
  bool is_path = false;
  ParquetCasts casts;
};

class FileTableNamer {
 public:
  FileTableNamer(Execution& execution, QueryText& text) : execution_(execution), text_(text) {}

  arrow::Status Run() {
    const std::vector<bool> at_table = FindTablePlaces(text_);
    for (int i = 1; i < text_.size(); ++i) {
      const Token& token = text_[i];
      if (CallsParquet(i) || CallsText(i)) {
        const QueryText::Span call{i, std::min(text_.After(i + 1), text_.size())};
        ARROW_RETURN_NOT_OK(NameCall(call));
        i = call.end - 1;
        continue;
      }
      if ((token.kind != Token::kString && !token.Is("[")) || !at_table[i]) continue;
      if (token.kind == Token::kString) execution_.sources().NotePath(token.Unquoted());
      if (token.kind == Token::kString && execution_.settings().guest) {
        // Refused here, the error keeps its kind, which one that passes through DuckDB loses.
        ARROW_RETURN_NOT_OK(execution_.sources().Bind({.name = token.Unquoted()}));
      }
      if (std::optional<FileReference> reference = Read(i)) {
        ARROW_RETURN_NOT_OK(Name(*std::move(reference)));
      } else if (token.kind == Token::kString) {
        ARROW_RETURN_NOT_OK(NameTextPath(i));
      }
    }
    for (const auto& [star, columns] : left_out_) Exclude(star, columns);
    text_.ApplyEdits();
    return arrow::Status::OK();
  }

 private:
  /// A name after a schema is left to DuckDB. One after AS or WITH is followed by columns' names.
  bool Calls(int i, std::initializer_list<std::string_view> functions) const {
    return text_[i + 1].Is("(") && !text_.IsAny(i - 1, {".", "AS", "WITH", "RECURSIVE"}) &&
           std::ranges::any_of(functions, [&](auto name) { return text_.Names(i, name); });
  }
  bool CallsParquet(int i) const { return Calls(i, {"read_parquet", "parquet_scan"}); }
  bool CallsJsonLines(int i) const { return Calls(i, {"read_ndjson", "read_ndjson_auto"}); }
  bool CallsJson(int i) const {
    return CallsJsonLines(i) || Calls(i, {"read_json", "read_json_auto"});
  }
  bool CallsText(int i) const { return CallsJson(i) || Calls(i, {"read_csv", "read_csv_auto"}); }

  bool FollowsVerb(int i) const {
    return text_.IsAny(i - 1, {"DESCRIBE", "SUMMARIZE", "PIVOT", "UNPIVOT"});
  }

  /// Reads one path, or a list of them.
  bool ReadPaths(int at, std::vector<std::string>* paths) const {
    const bool list = text_[at].Is("[");
    for (int i = at + (list ? 1 : 0); i < text_.After(at) - (list ? 1 : 0); i += 2) {
      std::optional<std::string> path = execution_.TextOf(text_[i]);
      if (!path || (list && !text_.IsAny(i + 1, {",", "]"}))) return false;
      paths->push_back(*std::move(path));
    }
    return !paths->empty();
  }

  std::optional<FileReference> Read(int at) const {
    FileReference reference{.span = {at, text_.After(at)}};
    if (text_[at].kind == Token::kString) {
      std::optional<FileSource> source =
          execution_.sources().FindFiles({.name = text_[at].Unquoted()});
      if (!source) return std::nullopt;
      return FileReference{*std::move(source), reference.span, true};
    }
    return ReadPaths(at, &reference.source.paths) ? std::optional(reference) : std::nullopt;
  }

  arrow::Status NameCall(QueryText::Span span) {
    const int at = span.begin;
    ARROW_ASSIGN_OR_RAISE(ReaderCall call, EvaluateReaderCall(execution_, text_, at));
    if (CallsParquet(at)) {
      FileReference reference{.source = {call.paths}, .span = span};
      ARROW_ASSIGN_OR_RAISE(reference.casts, ApplyParquetOptions(call, reference.source));
      return Name(std::move(reference));
    }
    const std::string function = AsciiLower(text_[at].Unquoted());
    TextSource source = TextSourceFor(std::move(call.paths), CallsJson(at));
    if (CallsJsonLines(at)) {
      call.options.emplace("format", ReaderArgument{.values = {"newline_delimited"}});
    }
    bool with_filename = false;
    const auto filename = call.options.extract(std::string(kFilenameColumn));
    if (filename && !filename.mapped().Flag().Value(&with_filename).ok()) {
      with_filename = true;
      ARROW_ASSIGN_OR_RAISE(source.filename_column, filename.mapped().One());
    }
    for (const auto& [name, value] : call.options) {
      ARROW_RETURN_NOT_OK(At(fmt::format("{}: option \"{}\"", function, name),
                             ApplyTextOption(name, value, source)));
    }
    ARROW_ASSIGN_OR_RAISE(const auto table, execution_.sources().OpenText(source));
    if (with_filename && table->from_with_filename.empty()) {
      return Invalid("{}: the files have a column \"{}\"; name another, as in filename = 'path'",
                     function, source.filename_column);
    }
    NameText(*table, span, function, with_filename);
    return arrow::Status::OK();
  }

  arrow::Status NameTextPath(int at) {
    const std::string path = text_[at].Unquoted();
    const std::optional<TextSource> source = TextSourceNamed(path);
    if (!source || execution_.catalog().Find({.name = path})) return arrow::Status::OK();
    const auto table = execution_.sources().OpenText(*source);
    // It may be the name of a common table expression. If not, DuckDB will ask for it.
    if (!table.ok()) return IsNotFound(table.status()) ? arrow::Status::OK() : table.status();
    NameText(**table, {at, at + 1}, FileTableName(path), /*with_filename=*/false);
    return arrow::Status::OK();
  }

  bool IsNumbered(QueryText::Span table) const {
    return text_[table.end].Is("WITH") && text_[table.end + 1].Is("ORDINALITY");
  }

  /// The alias that is given to a table, after it or as in `alias: table`.
  std::optional<std::string> AliasOf(QueryText::Span table) const {
    if (text_[table.begin - 1].Is(":")) return text_[table.begin - 2].Unquoted();
    return AliasAt(table.end + (IsNumbered(table) ? 2 : 0));
  }

  std::optional<std::string> AliasAt(int at) const {
    if (text_[at].Is("AS")) return text_[at + 1].Unquoted();
    return IsFreeName(text_[at]) ? std::optional(text_[at].Unquoted()) : std::nullopt;
  }

  bool AsksForFilename(QueryText::Span select, const std::string& alias) const {
    for (int i = select.begin; i < select.end; ++i) {
      if (CallsParquet(i) || CallsText(i)) i = text_.After(i + 1);
      if (!text_.Names(i, kFilenameColumn) || text_[i - 1].Is("AS")) continue;
      const bool own = text_.SelectAround(text_.ClauseOf(i)).begin == select.begin;
      if (text_[i - 1].Is(".") ? text_.Names(i - 2, alias) : own) return true;
    }
    return false;
  }

  bool Qualifies(const std::string& alias) const {
    for (int i = 0; i < text_.size(); ++i) {
      if (text_.Names(i, alias) && text_[i + 1].Is(".")) return true;
    }
    return false;
  }

  bool IsStarOver(int i, const std::string& alias) const {
    if (!text_[i].Is("*")) return false;
    if (text_[i - 1].Is(".")) return text_.Names(i - 2, alias);
    if (text_[i - 1].Is(")")) return text_[text_.Before(i - 1)].Is("ON");
    return text_.IsAny(i - 1, {"SELECT", "DISTINCT", "ALL", ","}) || text_[i - 2].Is("COLUMNS");
  }

  void LeaveOutOfStars(QueryText::Span select, int table, const std::string& alias) {
    const std::string column = fmt::format("{}.{}", Quote(alias, '"'), kFilenameColumn);
    bool has_list = false;
    for (int i = select.begin; i < select.end; i = text_.After(i))
      has_list |= text_[i].Is("SELECT");
    const int from = text_.ClauseOf(table);
    if (!has_list && text_[from].Is("FROM")) left_out_[from].push_back(column);
    for (int i = select.begin; i < select.end; ++i) {
      if (IsStarOver(i, alias) && text_.SelectAround(text_.ClauseOf(i)).begin == select.begin) {
        left_out_[i].push_back(column);
      }
    }
  }

  /// Makes the star at `at`, or the FROM there that implies one, leave out `columns`.
  void Exclude(int at, const std::vector<std::string>& columns) {
    const std::string list = fmt::format("{}", fmt::join(columns, ", "));
    if (text_[at].Is("FROM"))
      return text_.Replace({at, at + 1}, fmt::format("SELECT * EXCLUDE ({}) FROM", list));
    if (!text_[at + 1].Is("EXCLUDE"))
      return text_.Replace({at + 1, at + 1}, fmt::format("EXCLUDE ({})", list));
    QueryText::Span own{at + 2, text_.After(at + 2)};
    while (text_[own.end].Is(".")) own.end += 2;
    for (int i = own.begin; i < own.end; ++i) {
      if (text_.Names(i, kFilenameColumn)) return;
    }
    const int bracket = text_[own.begin].Is("(") ? 1 : 0;
    text_.Replace(
        own, fmt::format("({}, {})", list, text_.Text({own.begin + bracket, own.end - bracket})));
  }

  arrow::Status Name(FileReference reference) {
    auto& [source, span, is_path, casts] = reference;
    const std::optional<std::string> given_alias = AliasOf(span);
    const std::string alias =
        given_alias.value_or(is_path ? FileTableName(text_[span.begin].Unquoted())
                             : text_[span.begin].Is("[") ? "files"
                                                         : "read_parquet");
    const QueryText::Span select = SelectOf(span.begin);
    const bool asked = !source.with_filename && AsksForFilename(select, alias);
    if (is_path && !asked && (given_alias || !Qualifies(alias))) return arrow::Status::OK();

    source.with_filename |= asked;
    ARROW_ASSIGN_OR_RAISE(const auto files, execution_.sources().OpenSnapshot(source));
    if (asked && files->adds_filename()) LeaveOutOfStars(select, span.begin, alias);
    if (!casts.filename_column.empty() && !files->adds_filename()) {
      return Invalid("read_parquet: the files have a column \"filename\", which hides their paths");
    }
    const std::string name = execution_.sources().AddSource(SourceOfFiles(source.Name(), files));
    Replace(span, casts.empty() ? name : casts.Over(name, *files->definition()->schema), alias);
    return arrow::Status::OK();
  }

  void NameText(const TextTable& table, QueryText::Span span, const std::string& usual_alias,
                bool with_filename) {
    const std::string alias = AliasOf(span).value_or(usual_alias);
    const QueryText::Span select = SelectOf(span.begin);
    const bool asked =
        !table.from_with_filename.empty() && !with_filename && AsksForFilename(select, alias);
    // DuckDB can ask for a path as it is written.
    if (!asked && text_[span.begin].kind == Token::kString) return;
    if (asked && !table.offers_filename) {
      with_filename = true;
      LeaveOutOfStars(select, span.begin, alias);
    }
    Replace(span, with_filename ? table.from_with_filename : table.from, alias);
  }

  /// Returns a table's SELECT. It starts from the clause's keyword, since a join may be in
  /// brackets.
  QueryText::Span SelectOf(int table) const {
    const int clause = text_.ClauseOf(table);
    return text_.SelectAround(FollowsVerb(table) || clause < 0 ? table : clause);
  }

  void Replace(QueryText::Span span, std::string table, const std::string& alias) {
    const bool has_alias = AliasOf(span).has_value();
    if (IsNumbered(span)) {
      table = fmt::format("(SELECT *, row_number() OVER () AS ordinality FROM {})", table);
      span.end += 2;
    }
    if (text_[span.begin - 1].Is("LATERAL")) --span.begin;
    if (text_.IsAny(span.begin - 1, {"DESCRIBE", "SUMMARIZE"})) {
      table = "FROM " + table;
    } else if (!has_alias) {
      table += " AS " + Quote(alias, '"');
    }
    text_.Replace(span, std::move(table));
  }

  Execution& execution_;
  QueryText& text_;
  /// The columns that each star must leave out, by the star's position.
  std::map<int, std::vector<std::string>> left_out_;
};

/// Guesses whether it is worth a request to learn if a table is partitioned. It is not for a query
/// without a filter, nor for one that searches only for ids in hex or for patterns. The guess never
/// decides which partitions are read.
bool MayFilterPartitions(const StatementContext& statement, const QueryText& text) {
  bool has_filter = false;
  bool in_filter = false;
  bool searches = false;
  for (int i = 0; i < text.size(); ++i) {
    if (text.IsAny(i, {"WHERE", "ON"})) has_filter = in_filter = true;
    if (text.IsAny(i, {"GROUP", "ORDER", "LIMIT"})) in_filter = false;
    // The clock and a subquery give constants too, without a literal.
    if (in_filter && text.IsAny(i, {"SELECT", "current_date", "current_timestamp", "now", "today"}))
      return true;
    const Token::Kind kind = text[i].kind;
    if (!in_filter ||
        (kind != Token::kString && kind != Token::kNumber && kind != Token::kParameter))
      continue;
    searches = text.IsAny(i - 1, {"LIKE", "ILIKE"}) ||
               LooksLikeHexId(statement.TextOf(text[i]).value_or(""));
    if (!searches) return true;
  }
  return has_filter && !searches;
}

}  // namespace

std::string FileTableName(std::string_view path) {
  while (path.ends_with('/')) path.remove_suffix(1);
  const std::string_view name = BaseName(path);
  const std::string_view stem = name.substr(0, name.find('.'));
  return std::string(stem.empty() ? "files" : stem);
}

arrow::Status NameFileTables(Execution& execution, QueryText& text) {
  if (MayFilterPartitions(execution, text)) execution.sources().ExpectFilter();
  return FileTableNamer(execution, text).Run();
}

}  // namespace hayfork
