#include "sql/rewrite/file_references.h"

#include <algorithm>
#include <map>
#include <optional>
#include <unordered_map>
#include <utility>

#include <arrow/scalar.h>
#include <fmt/ranges.h>

#include "io/path.h"
#include "sql/keywords.h"
#include "sql/rewrite/partition_tests.h"
#include "sql/rewrite/query_text.h"
#include "sql/rewrite/table_references.h"
#include "sql/text/text_table.h"

namespace hayfork {
namespace {

/// Something in a FROM clause that stands for Parquet files.
struct FileReference {
  FileSource source;
  QueryText::Span span;
  /// DuckDB can ask for it as it is written.
  bool is_path = false;
};

class FileTableNamer {
 public:
  FileTableNamer(Execution& execution, QueryText& text) : execution_(execution), text_(text) {}

  arrow::Status Run() {
    for (int i = 1; i < text_.size(); ++i) {
      const Token& token = text_[i];
      const bool may_start =
          token.kind == Token::kString || token.Is("[") || CallsParquet(i) || CallsText(i);
      if (!may_start || !StartsTable(i)) continue;
      if (token.kind == Token::kString) execution_.NotePath(token.Unquoted());
      if (token.kind == Token::kString && execution_.settings().guest) {
        // Refused here, the error keeps its kind, which one that passes through DuckDB loses.
        ARROW_RETURN_NOT_OK(execution_.Resolve({.name = token.Unquoted()}));
      }
      if (std::optional<FileReference> reference = Read(i)) {
        ARROW_RETURN_NOT_OK(Name(*std::move(reference)));
      } else {
        ARROW_RETURN_NOT_OK(NameText(i));
      }
    }
    for (const TableReference& reference : FindTableReferences(text_)) {
      ARROW_RETURN_NOT_OK(NameDataset(reference));
    }
    for (const auto& [star, columns] : left_out_) Exclude(star, columns);
    return arrow::Status::OK();
  }

 private:
  bool CallsParquet(int i) const { return text_.IsAny(i, {"read_parquet", "parquet_scan"}); }
  bool CallsJson(int i) const { return text_.IsAny(i, {"read_json", "read_json_auto"}); }
  bool CallsText(int i) const {
    return CallsJson(i) || text_.IsAny(i, {"read_csv", "read_csv_auto"});
  }

  bool FollowsVerb(int i) const {
    return text_.IsAny(i - 1, {"DESCRIBE", "SUMMARIZE", "PIVOT", "UNPIVOT"});
  }

  bool StartsTable(int i) {
    if (FollowsVerb(i)) return true;
    if (text_[i - 1].Is("(") && !HoldsJoin(i - 1)) return false;
    while (text_[i - 1].Is("(")) --i;
    if (text_[i - 1].Is("JOIN")) return true;
    if (text_[i - 1].Is(",")) {
      const int at = StartOfList(i - 1);
      return text_[at].Is("FROM") && text_.ClauseOf(i) == at && OpensFromClause(at);
    }
    return text_[i - 1].Is("FROM") && text_.ClauseOf(i) == i - 1 && OpensFromClause(i - 1);
  }

  /// The FROM or the bracket that comes before the comma and its like; -1 if there is none.
  int StartOfList(int comma) {
    int at = comma;
    while (at >= 0 && BracketStep(text_[at]) <= 0 && !text_[at].Is("FROM")) {
      const auto known = text_[at].Is(",") ? list_starts_.find(at) : list_starts_.end();
      at = known != list_starts_.end() ? known->second : text_.Before(at);
    }
    return list_starts_[comma] = at;
  }

  bool HoldsJoin(int open) const {
    for (int i = open + 1; i < text_.After(open) - 1; i = text_.After(i)) {
      if (text_[i].Is("JOIN")) return true;
    }
    return false;
  }

  /// As the FROM of `trim('a' FROM 'b')` does not.
  bool OpensFromClause(int from) const {
    return !text_.IsAny(text_.SelectAround(from).begin - 2,
                        {"trim", "extract", "substring", "overlay"});
  }

  /// One path, or a list of them.
  bool ReadPaths(int at, std::vector<std::string>* paths) const {
    const bool list = text_[at].Is("[");
    for (int i = at + (list ? 1 : 0); i < text_.After(at) - (list ? 1 : 0); i += 2) {
      std::optional<std::string> path = execution_.TextOf(text_[i]);
      if (!path || (list && !text_.IsAny(i + 1, {",", "]"}))) return false;
      paths->push_back(*std::move(path));
    }
    return !paths->empty();
  }

  /// A call's paths, and its options by their names in lower case. False for a call with
  /// expressions, which stays DuckDB's, as does one with options that are not known here.
  bool ReadCall(int at, std::vector<std::string>* paths,
                std::map<std::string, std::string>* options) const {
    if (!text_[at + 1].Is("(") || !ReadPaths(at + 2, paths) ||
        text_[text_.After(at + 1)].Is("WITH")) {
      return false;
    }
    for (at = text_.After(at + 2); text_[at].Is(","); ++at) {
      const std::string name = AsciiLower(text_[at + 1].text);
      at += text_[at + 2].Is(":") ? 4 : 3;
      const Token& token = text_[at];
      std::optional<std::string> value = execution_.TextOf(token);
      if (token.Is("true") || token.Is("false") || token.kind == Token::kNumber) {
        value = AsciiLower(token.text);
      }
      if (!text_.IsAny(at - 1, {"=", "=>"}) || !value || !options->emplace(name, *value).second) {
        return false;
      }
    }
    return text_[at].Is(")");
  }

  /// Takes out the options that all readers have. False if one of them is not a flag.
  static bool TakeFileOptions(std::map<std::string, std::string>& options, bool* with_filename,
                              std::optional<bool>* hive_partitioning) {
    for (const std::string name : {"filename", "hive_partitioning", "union_by_name"}) {
      const auto option = options.extract(name);
      if (!option) continue;
      const bool on = option.mapped() == "true" || option.mapped() == "1";
      if (!on && option.mapped() != "false" && option.mapped() != "0") return false;
      if (name == kFilenameColumn) *with_filename = on;
      if (name == "hive_partitioning") *hive_partitioning = on;
    }
    return true;
  }

  std::optional<FileReference> Read(int at) const {
    FileReference reference{.span = {at, text_.After(at)}};
    if (text_[at].kind == Token::kString) {
      std::optional<FileSource> source = execution_.FindFiles({.name = text_[at].Unquoted()});
      if (!source) return std::nullopt;
      return FileReference{*std::move(source), reference.span, true};
    }
    std::vector<std::string>* paths = &reference.source.paths;
    if (text_[at].Is("[")) return ReadPaths(at, paths) ? std::optional(reference) : std::nullopt;
    reference.span.end = text_.After(at + 1);
    std::map<std::string, std::string> options;
    std::optional<bool> hive_partitioning;
    if (!CallsParquet(at) || !ReadCall(at, paths, &options) ||
        !TakeFileOptions(options, &reference.source.with_filename, &hive_partitioning) ||
        !options.empty()) {
      return std::nullopt;
    }
    if (hive_partitioning) reference.source.hive_partitioning = *hive_partitioning;
    return reference;
  }

  std::optional<TextSource> ReadText(int at, bool* with_filename) const {
    if (text_[at].kind == Token::kString) {
      const std::string path = text_[at].Unquoted();
      return execution_.catalog().Find({.name = path}) ? std::nullopt : TextSourceNamed(path);
    }
    TextSource source{.is_json = CallsJson(at)};
    std::map<std::string, std::string> options;
    std::optional<bool> hive_partitioning;
    if (!CallsText(at) || !ReadCall(at, &source.paths, &options) ||
        !TakeFileOptions(options, with_filename, &hive_partitioning)) {
      return std::nullopt;
    }
    if (hive_partitioning) {
      source.reader_options = fmt::format(", hive_partitioning = {}", *hive_partitioning);
    }
    for (const auto& [name, value] : options) {
      if ((source.is_json && name != "encoding") || !source.csv.Set(name, value).ok())
        return std::nullopt;
    }
    return source;
  }

  std::optional<std::string> AliasAt(int at) const {
    if (text_[at].Is("AS")) return text_[at + 1].Unquoted();
    const bool bare = text_[at].kind == Token::kWord && !IsReservedWord(text_[at].text);
    if (bare || text_[at].kind == Token::kQuotedName) return text_[at].Unquoted();
    return std::nullopt;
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

  /// `at` is a star, or a FROM that implies one.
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

  FileSource WithTestsOfSelect(FileSource source, QueryText::Span table,
                               const std::string& alias) const {
    std::optional<OneTableSelect> select = ReadOneTableSelect(text_, table);
    if (!select) return source;
    select->alias = alias;
    return WithPartitionTests(std::move(source), text_, *select, execution_.parameters());
  }

  /// A dataset of files keeps its name, unless the query leaves out some of its partitions.
  arrow::Status NameDataset(const TableReference& reference) {
    const CatalogEntry* entry = execution_.catalog().Find(reference.name);
    if (entry == nullptr || !entry->files || text_[reference.span.begin].kind == Token::kString)
      return arrow::Status::OK();
    const std::string alias = AliasAt(reference.span.end).value_or(reference.name.name);
    const FileSource source = WithTestsOfSelect(*entry->files, reference.span, alias);
    if (source.partitions.empty()) return arrow::Status::OK();
    ARROW_ASSIGN_OR_RAISE(const auto table, execution_.OpenFiles(source));
    if (!table->is_partial()) return arrow::Status::OK();
    const std::string name = execution_.AddSource({entry->name.ToString(), table});
    text_.Replace(reference.span, reference.has_alias ? name : name + " AS " + Quote(alias, '"'));
    return arrow::Status::OK();
  }

  arrow::Status Name(FileReference reference) {
    auto& [source, span, is_path] = reference;
    const std::optional<std::string> given_alias = AliasAt(span.end);
    const std::string alias =
        given_alias.value_or(is_path ? FileTableName(text_[span.begin].Unquoted())
                             : text_[span.begin].Is("[") ? "files"
                                                         : "read_parquet");
    const QueryText::Span select = SelectOf(span.begin);
    const bool asked = !source.with_filename && AsksForFilename(select, alias);
    const bool may_stay = is_path && !asked && (given_alias || !Qualifies(alias));
    source = WithTestsOfSelect(std::move(source), span, alias);
    if (may_stay && source.partitions.empty()) return arrow::Status::OK();

    source.with_filename |= asked;
    ARROW_ASSIGN_OR_RAISE(const auto table, execution_.OpenFiles(source));
    if (may_stay && !table->is_partial()) return arrow::Status::OK();
    if (asked && table->columns().adds_filename()) LeaveOutOfStars(select, span.begin, alias);
    Replace(span, execution_.AddSource({source.Name(), table}), alias);
    return arrow::Status::OK();
  }

  arrow::Status NameText(int at) {
    bool with_filename = false;
    const std::optional<TextSource> source = ReadText(at, &with_filename);
    if (!source) return arrow::Status::OK();
    ARROW_ASSIGN_OR_RAISE(const auto table, execution_.OpenText(*source));
    if (!table) return arrow::Status::OK();
    const QueryText::Span span{at, CallsText(at) ? text_.After(at + 1) : at + 1};
    const std::string alias = AliasAt(span.end).value_or(
        CallsText(at) ? AsciiLower(text_[at].text) : FileTableName(source->paths[0]));
    const bool adds = !table->from_with_filename.empty();
    const bool asked = adds && !with_filename && AsksForFilename(SelectOf(at), alias);
    // DuckDB can ask for a path as it is written.
    if (!asked && !CallsText(at)) return arrow::Status::OK();
    if (asked && !table->offers_filename) {
      with_filename = true;
      LeaveOutOfStars(SelectOf(at), at, alias);
    }
    Replace(span, adds && with_filename ? table->from_with_filename : table->from, alias);
    return arrow::Status::OK();
  }

  /// From the clause's keyword, since a join may stand in brackets.
  QueryText::Span SelectOf(int table) const {
    const int clause = text_.ClauseOf(table);
    return text_.SelectAround(FollowsVerb(table) || clause < 0 ? table : clause);
  }

  void Replace(QueryText::Span span, std::string table, const std::string& alias) {
    if (text_.IsAny(span.begin - 1, {"DESCRIBE", "SUMMARIZE"})) {
      table = "FROM " + table;
    } else if (!AliasAt(span.end)) {
      table += " AS " + Quote(alias, '"');
    }
    text_.Replace(span, std::move(table));
  }

  Execution& execution_;
  QueryText& text_;
  /// By the comma, so that a long list is not walked again for each of its strings.
  std::unordered_map<int, int> list_starts_;
  /// What each star must leave out.
  std::map<int, std::vector<std::string>> left_out_;
};

}  // namespace

std::string FileTableName(std::string_view path) {
  while (path.ends_with('/')) path.remove_suffix(1);
  const std::string_view name = BaseName(path);
  const std::string_view stem = name.substr(0, name.find('.'));
  return std::string(stem.empty() ? "files" : stem);
}

arrow::Result<std::string> NameFileTables(Execution& execution, std::string_view sql) {
  QueryText text(sql);
  ARROW_RETURN_NOT_OK(FileTableNamer(execution, text).Run());
  return std::move(text).Edited();
}

}  // namespace hayfork
