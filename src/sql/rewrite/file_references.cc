#include "sql/rewrite/file_references.h"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "core/storage/path.h"
#include "sql/rewrite/parquet_options.h"
#include "sql/rewrite/reader_call.h"
#include "sql/text/text_options.h"
#include "sql/text/text_table.h"

namespace hayfork {
namespace {

class FileTableNamer {
 public:
  FileTableNamer(Execution& execution, SqlQuery& query, const TableUse& table)
      : execution_(execution),
        sources_(execution.sources()),
        query_(query),
        table_(table),
        at_(query.TokenOf(table)),
        alias_(table.alias) {}

  arrow::Status Run() {
    if (query_.text[at_].Is("[")) return NameList();
    // A reader's name after a schema is left to DuckDB.
    if (table_.name.size() > 1) return arrow::Status::OK();
    if (table_.kind == TableUse::kCall)
      return IsOwnReader(table_.name[0]) ? NameCall() : arrow::Status::OK();
    return IsPath() ? NamePath(table_.name[0]) : arrow::Status::OK();
  }

 private:
  /// Whether the name is in single quotes, which the tree does not say.
  bool IsPath() const {
    const QueryText& text = query_.text;
    if (at_ >= 0) return text[at_].kind == Token::kString;
    for (int i = 0; i < text.size(); ++i) {
      if (text[i].kind == Token::kString && text[i].Unquoted() == table_.name[0]) return true;
    }
    return false;
  }

  arrow::Status NameList() {
    FileSource source;
    for (int i = at_ + 1; i < query_.text.After(at_) - 1; i += 2) {
      std::optional<std::string> path = execution_.TextOf(query_.text[i]);
      if (!path) return Invalid("parameter {} must be a path, as text", query_.text[i].text);
      source.paths.push_back(*std::move(path));
    }
    if (alias_.empty()) alias_ = "files";
    return NameParquet(std::move(source), {});
  }

  arrow::Status NamePath(const std::string& path) {
    sources_.NotePath(path);
    // Refused here, the error keeps its kind, which one that passes through DuckDB loses.
    if (execution_.settings().guest) ARROW_RETURN_NOT_OK(sources_.Bind({.name = path}));
    // The rows of a description are made from the path as it is written.
    if (table_.is_described) return arrow::Status::OK();
    if (alias_.empty()) alias_ = FileTableName(path);
    if (std::optional<FileSource> source = sources_.FindFiles({.name = path})) {
      const bool needs_name = AsksForFilename() || (table_.alias.empty() && IsQualifier());
      return needs_name ? NameParquet(*std::move(source), {}) : arrow::Status::OK();
    }
    const std::optional<TextSource> source = TextSourceNamed(path);
    if (!source || execution_.catalog().Find({.name = path})) return arrow::Status::OK();
    const auto text = sources_.OpenText(*source);
    // DuckDB asks for a missing file only if it comes to bind it.
    if (!text.ok()) return IsNotFound(text.status()) ? arrow::Status::OK() : text.status();
    if (AsksForFilename()) NameText(**text, /*with_filename=*/false);
    return arrow::Status::OK();
  }

  arrow::Status NameCall() {
    const std::string function = AsciiLower(table_.name[0]);
    const bool is_parquet = function == "read_parquet" || function == "parquet_scan";
    if (alias_.empty()) alias_ = is_parquet ? "read_parquet" : function;
    ARROW_ASSIGN_OR_RAISE(ReaderCall call, EvaluateReaderCall(execution_, query_.text, at_));
    if (is_parquet) {
      FileSource source{call.paths};
      ARROW_ASSIGN_OR_RAISE(const ParquetCasts casts, ApplyParquetOptions(call, source));
      return NameParquet(std::move(source), casts);
    }
    TextSource source = TextSourceFor(std::move(call.paths), !function.starts_with("read_csv"));
    if (function.starts_with("read_ndjson")) {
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
    ARROW_ASSIGN_OR_RAISE(const auto text, sources_.OpenText(source));
    if (with_filename && text->from_with_filename.empty()) {
      return Invalid("{}: the files have a column \"{}\"; name another, as in filename = 'path'",
                     function, source.filename_column);
    }
    NameText(*text, with_filename);
    return arrow::Status::OK();
  }

  arrow::Status NameParquet(FileSource source, const ParquetCasts& casts) {
    const bool asked = !source.with_filename && AsksForFilename();
    source.with_filename |= asked;
    ARROW_ASSIGN_OR_RAISE(const auto files, sources_.OpenSnapshot(source));
    if (asked && files->adds_filename()) HideFilename();
    if (!casts.filename_column.empty() && !files->adds_filename()) {
      return Invalid("read_parquet: the files have a column \"filename\", which hides their paths");
    }
    const std::string name = sources_.AddSource(SourceOfFiles(source.Name(), files));
    if (casts.empty() && !table_.is_numbered) {
      ReadInstead(name);
    } else {
      ReadThroughView(casts.Over(name, *files->definition()->schema));
    }
    return arrow::Status::OK();
  }

  void NameText(const TextTable& text, bool with_filename) {
    const bool asked = !with_filename && !text.from_with_filename.empty() && AsksForFilename();
    if (asked) HideFilename();
    ReadThroughView(asked || with_filename ? text.from_with_filename : text.from);
  }

  /// `from` is SQL that can follow FROM.
  void ReadThroughView(const std::string& from) {
    const std::string_view more = table_.is_numbered ? ", row_number() OVER () AS ordinality" : "";
    ReadInstead(sources_.AddSource({.view_query = fmt::format("SELECT *{} FROM {}", more, from)}));
  }

  void ReadInstead(const std::string& name) {
    query_.parsed.ReadInstead(table_, name, alias_);
    query_.is_rewritten = true;
  }

  void HideFilename() { query_.parsed.HideFromStars(table_, alias_, kFilenameColumn); }

  bool AsksForFilename() const {
    return std::ranges::any_of(query_.parsed.terms(), [&](const Term& term) {
      const std::span<const std::string> column = ColumnIn(term);
      if (column.size() > 1 && SameName(column[0], alias_))
        return SameName(column[1], kFilenameColumn);
      return !column.empty() && SameName(column[0], kFilenameColumn) && SeesTable(term.select);
    });
  }

  /// Whether a bare name in that SELECT may be the table's: the SELECT is the table's own, or is a
  /// later one without tables, such as `(SELECT filename)`.
  bool SeesTable(int select) const {
    if (select <= table_.select) return select == table_.select;
    return std::ranges::count(query_.parsed.tables(), select, &TableUse::select) == 0;
  }

  /// Whether the query puts the table's name before a column or a star.
  bool IsQualifier() const {
    return std::ranges::any_of(query_.parsed.terms(), [&](const Term& term) {
      const bool qualified = term.name.size() > (term.kind == Term::kStar ? 0 : 1);
      return qualified && SameName(term.name[0], alias_);
    });
  }

  /// Returns the parts of the column that a term names, as `t.x` and `t.x.f()` do, or none.
  static std::span<const std::string> ColumnIn(const Term& term) {
    if (term.kind == Term::kCall) return std::span(term.name).first(term.name.size() - 1);
    return term.kind == Term::kColumn ? term.name : std::span<const std::string>();
  }

  Execution& execution_;
  SourceResolver& sources_;
  SqlQuery& query_;
  const TableUse& table_;
  /// The table's position among the tokens, or -1.
  const int at_;
  std::string alias_;
};

}  // namespace

std::string FileTableName(std::string_view path) {
  while (path.ends_with('/')) path.remove_suffix(1);
  const std::string_view name = BaseName(path);
  const std::string_view stem = name.substr(0, name.find('.'));
  return std::string(stem.empty() ? "files" : stem);
}

arrow::Status NameFileTable(Execution& execution, SqlQuery& query, const TableUse& table) {
  return FileTableNamer(execution, query, table).Run();
}

}  // namespace hayfork
