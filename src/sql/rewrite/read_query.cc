#include "sql/rewrite/read_query.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/base/error.h"
#include "sql/guest/guest_policy.h"

namespace hayfork {
namespace {

/// The name that DuckDB sees in place of a list of paths or a SHOW.
constexpr std::string_view kStandIn = "hayfork_internal.files";

/// Whether token `i` is one of these reserved words, and is not used as a name.
bool IsVerb(const QueryText& text, int i, std::initializer_list<std::string_view> verbs) {
  return text.IsAny(i, verbs) && !text.IsAny(i - 1, {".", "AS"});
}

bool StartsName(const QueryText& text, int i) {
  return (text[i].is_name() || text[i].kind == Token::kString) &&
         !text.IsAny(i, {"SELECT", "FROM", "WITH", "VALUES", "TABLE", "PIVOT", "UNPIVOT",
                         "PIVOT_WIDER", "PIVOT_LONGER", "DESCRIBE", "DESC", "SUMMARIZE", "SHOW"});
}

/// Takes a reader's arguments from DuckDB's sight. Brackets with only names in them stay, since
/// they may be the columns of something else that has the reader's name.
bool HideArguments(QueryText& text, int bracket, bool keeps_subqueries) {
  const QueryText::Span inside{bracket + 1, std::min(text.After(bracket) - 1, text.size())};
  bool has_only_names = true;
  for (int i = inside.begin; i < inside.end; ++i) {
    if (keeps_subqueries && text[i].Is("FROM")) return false;
    has_only_names &= text[i].is_name() || text[i].Is(",");
  }
  if (!has_only_names) text.Replace(inside, "");
  return !has_only_names;
}

/// Records the edits for the forms that mean the same wherever they stand.
void RespellOwnForms(QueryText& text, bool locates_tables) {
  for (int i = 0; i < text.size(); ++i) {
    const bool describes =
        IsVerb(text, i, {"DESCRIBE", "SUMMARIZE"}) || (text[i].Is("DESC") && text[i - 1].Is("("));
    if (describes) {
      const bool needs_from = text[i + 1].Is("[") ||
                              (StartsName(text, i + 1) && (locates_tables || text[i + 2].Is("(")));
      if (needs_from) text.Replace({i, i + 1}, fmt::format("{} FROM", text[i].text));
    } else if (locates_tables && IsVerb(text, i, {"TABLE"}) && StartsName(text, i + 1)) {
      text.Replace({i, i + 1}, "FROM");
    } else if (text[i].Is("SHOW") && text[i - 1].Is("(") && !text.IsAny(i + 1, {":", "=>"})) {
      const int end = std::min(text.After(i - 1) - 1, text.size());
      text.Replace({i, end}, fmt::format("FROM {}", kStandIn));
      i = end;
    } else if (!text[i].is_name() || text[i - 1].Is(".")) {
      continue;
    } else if (text[i + 1].Is("(")) {
      if (IsOwnReader(text[i].Unquoted()) && HideArguments(text, i + 1, locates_tables))
        i = text.After(i + 1) - 1;
    } else if (text[i + 1].Is(".") && text[i + 3].Is(".")) {
      const bool has_catalog =
          (text.Names(i, "hayfork") || text.Names(i, "spice")) && text[i + 5].Is(".");
      const int schema = has_catalog ? i + 2 : i;
      if (!text[schema + 4].Is("*")) continue;
      text.Replace({i, schema + 3},
                   Quote(text[schema].Unquoted() + "." + text[schema + 2].Unquoted(), '"'));
    }
  }
}

bool IsListOfPaths(const QueryText& text, int at) {
  if (!text[at].Is("[") || text.After(at) > text.size() || text[at + 1].Is("]")) return false;
  for (int i = at + 1; i < text.After(at) - 1; i += 2) {
    const bool is_path = text[i].kind == Token::kString || text[i].kind == Token::kParameter;
    if (!is_path || !text.IsAny(i + 1, {",", "]"})) return false;
  }
  return true;
}

/// Parses the text with its edits. A list looks the same as a table and as a value, so it is taken
/// for a table only where DuckDB's grammar has no place for a value.
arrow::Result<ParsedQuery> ParseWithLists(DuckDatabase& duck, QueryText& text,
                                          const ReadQueryOptions& options) {
  const auto parse = [&] {
    return duck.Parse(text.Edited(), options.guest, options.generated || text.has_edits());
  };
  arrow::Result<ParsedQuery> parsed = parse();
  if (parsed.ok() || text.sql().find('[') == std::string_view::npos) return parsed;
  arrow::Status earlier;
  for (int last = -1; !parsed.ok();) {
    ARROW_ASSIGN_OR_RAISE(const std::optional<size_t> offset,
                          duck.FindSyntaxError(text.Edited(), options.guest));
    if (!offset) break;
    const int at = text.TokenAt(*offset);
    if (at <= last) return earlier;  // No table can stand there either.
    if (!IsListOfPaths(text, at)) break;
    if (options.guest) return NoFilesForGuests();
    text.Replace({at, text.After(at)}, std::string(kStandIn));
    last = at;
    earlier = parsed.status();
    parsed = parse();
  }
  return parsed;
}

}  // namespace

int SqlQuery::TokenOf(const TableUse& table) const {
  if (!table.offset) return -1;
  const int first = text.TokenAt(*table.offset);
  if (text[first].Is("LATERAL")) return first + 1;
  return text[first + 1].Is(":") ? first + 2 : first;  // as in `alias: table`
}

arrow::Result<SqlQuery> ReadQuery(DuckDatabase& duck, std::string_view sql,
                                  ReadQueryOptions options) {
  auto plain = std::make_unique<const std::string>(WithPlainSpaces(std::string(sql)));
  QueryText text(*plain);
  RespellOwnForms(text, options.locates_tables);
  ARROW_ASSIGN_OR_RAISE(ParsedQuery parsed, ParseWithLists(duck, text, options));
  // Hayfork's parser judges a statement only by its first words, so DuckDB's reading has to agree.
  if (parsed.writes_file() && (options.guest || !text[0].Is("COPY")))
    return Invalid("that statement is not supported");
  if (options.guest && !options.is_trusted) {
    ARROW_ASSIGN_OR_RAISE(const auto closed, duck.NamesClosedToGuests());
    ARROW_RETURN_NOT_OK(CheckGuestQuery(parsed, *closed));
  }
  const bool is_rewritten = text.has_edits();
  return SqlQuery{std::move(plain), std::move(text), std::move(parsed), is_rewritten};
}

bool IsOwnReader(std::string_view function) {
  constexpr std::string_view kReaders[] = {"read_parquet",  "parquet_scan",    "read_csv",
                                           "read_csv_auto", "read_json",       "read_json_auto",
                                           "read_ndjson",   "read_ndjson_auto"};
  return std::ranges::any_of(kReaders, [&](auto reader) { return SameName(function, reader); });
}

TableName NameOf(const TableUse& table) {
  TableName name{.name = table.name.back()};
  if (table.name.size() > 1) name.schema = table.name[table.name.size() - 2];
  return name;
}

arrow::Result<std::vector<TableName>> TablesNamedBy(DuckDatabase& duck, std::string_view sql) {
  ARROW_ASSIGN_OR_RAISE(const SqlQuery query,
                        ReadQuery(duck, sql, {.generated = true, .locates_tables = true}));
  std::vector<TableName> names;
  for (const TableUse& table : query.parsed.tables()) {
    if (table.kind != TableUse::kTable) continue;
    const Token& first = query.text[query.TokenOf(table)];
    names.push_back(NameOf(table));
    names.back().is_text = first.kind == Token::kString || first.Is("[");
  }
  return names;
}

}  // namespace hayfork
