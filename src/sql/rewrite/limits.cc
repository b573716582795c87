#include "sql/rewrite/limits.h"

#include <algorithm>
#include <cctype>
#include <optional>

#include <arrow/type.h>

#include "sql/keywords.h"
#include "sql/parameters.h"
#include "sql/rewrite/table_references.h"

namespace hayfork {
namespace {

/// The largest LIMIT that a scan is told of, since it keeps a key for each row.
constexpr int64_t kMostFirstRows = int64_t{1} << 20;

/// The clauses of a SELECT that reads one table without a join, a sample or new names for its
/// columns. A missing clause is an empty span.
struct OneTableSelect {
  /// The table's alias, if it has one.
  std::string alias;
  QueryText::Span all;
  QueryText::Span list;
  QueryText::Span where;
  QueryText::Span order;
  /// Everything from LIMIT or OFFSET on.
  QueryText::Span limit;
  /// Whether it has GROUP BY, HAVING, WINDOW or QUALIFY.
  bool regroups = false;
};

bool OpensClause(const QueryText& text, int i) {
  return !text[i - 1].Is(".") && !text[i - 1].Is("AS") &&
         text.IsAny(i, {"SELECT", "WHERE", "GROUP", "HAVING", "WINDOW", "QUALIFY", "ORDER", "LIMIT",
                        "OFFSET", "FETCH", "ON", "RETURNING", ";"});
}

/// Reads the SELECT whose FROM clause has only `table`. Returns nothing if there is no such SELECT.
std::optional<OneTableSelect> ReadOneTableSelect(const QueryText& text, QueryText::Span table) {
  const int from = table.begin - 1;
  if (!text[from].Is("FROM") || text[from - 1].Is("DELETE")) return std::nullopt;
  OneTableSelect select{.all = text.SelectAround(from)};
  for (int i = select.all.begin; i < select.all.end; i = text.After(i)) {
    if (text.IsAny(i, {"SAMPLE", "TABLESAMPLE"})) return std::nullopt;
    if (i < from && text[i].Is("SELECT")) select.list = {i + 1, from};
  }
  int at = table.end + (text[table.end].Is("AS") ? 1 : 0);
  if (IsFreeName(text[at])) select.alias = text[at++].Unquoted();
  while (at < select.all.end && !text[at].Is(";")) {
    if (!OpensClause(text, at)) return std::nullopt;
    const bool limits = text.IsAny(at, {"LIMIT", "OFFSET"});
    int end = at + 1;
    while (end < select.all.end && (limits ? !text[end].Is(";") : !OpensClause(text, end))) {
      end = text.After(end);
    }
    if (end > select.all.end) return std::nullopt;
    if (limits) {
      select.limit = {at, end};
    } else if (text[at].Is("SELECT")) {
      select.list = {at + 1, end};
    } else if (text[at].Is("WHERE")) {
      select.where = {at + 1, end};
    } else if (text[at].Is("ORDER") && text[at + 1].Is("BY")) {
      select.order = {at + 2, end};
    } else {
      select.regroups = true;
    }
    at = end;
  }
  return select;
}

/// Returns the sum of LIMIT and OFFSET, if both are plain numbers.
std::optional<int64_t> RowsWanted(const QueryText& text, QueryText::Span clause,
                                  std::span<const Value> parameters) {
  int64_t rows = 0;
  bool limited = false;
  for (int i = clause.begin; i < clause.end; i += 2) {
    const Token& token = text[i + 1];
    int64_t count = ParseWholeNumber(token.text).value_or(-1);
    if (const Value* value = ParameterAt(token, parameters)) {
      if (const auto* given = std::get_if<int64_t>(&value->content())) count = *given;
    }
    if (!text.IsAny(i, {"LIMIT", "OFFSET"}) || count < 0 || count > kMostFirstRows)
      return std::nullopt;
    limited |= text[i].Is("LIMIT") && count > 0;
    rows += count;
  }
  return limited ? std::optional(rows) : std::nullopt;
}

/// Whether each row of the result comes from one row of the table alone.
bool IsRowByRow(const QueryText& text, const OneTableSelect& select) {
  for (int i = select.all.begin; i < select.all.end; ++i) {
    if (text.IsAny(i, {"OVER", "unnest", "unlist"}) && !select.where.Contains(i)) return false;
  }
  return !select.regroups && !text[select.list.begin].Is("DISTINCT");
}

/// Whether `name` is a single word, and so cannot be a name that DuckDB makes up for an expression.
bool IsOneWord(std::string_view name) {
  const auto in_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c > 127; };
  return !name.empty() && (name[0] < '0' || name[0] > '9') && std::ranges::all_of(name, in_word);
}

/// Whether an item of the select list surely gives `name` to nothing but the table's column of that
/// name. ORDER BY would otherwise mean the item. A shape that is not known here may do so.
bool LeavesNameAlone(const QueryText& text, QueryText::Span item, std::string_view table,
                     std::string_view name) {
  const int last = item.end - 1;
  const int own =
      item.begin + (text.Names(item.begin, table) && text[item.begin + 1].Is(".") ? 2 : 0);
  if (text[own].Is("*")) {
    return own == last || (text[own + 1].Is("EXCLUDE") && text.After(own + 2) == item.end);
  }
  if (own == last && text[own].is_name()) return true;

  if (text[item.begin].Is("ALL") || !IsOneWord(name)) return false;
  for (int i = item.begin; i < item.end; ++i) {
    if (text[i].Is("COLUMNS") || (text[i].Is("*") && text.IsAny(i - 1, {".", "("}))) return false;
  }
  const auto is_other_name = [&](int i) { return text[i].is_name() && !text.Names(i, name); };
  for (int i = item.begin; i < item.end; i = text.After(i)) {
    if (text[i].Is(":")) return i == item.begin + 1 && is_other_name(item.begin);
  }
  const bool is_call = text[item.begin].is_name() && text[item.begin + 1].Is("(") &&
                       text.After(item.begin + 1) == item.end;
  return is_call || is_other_name(last) || text[last].kind == Token::kNumber || text[last].Is("]");
}

bool ListLeavesNameAlone(const QueryText& text, QueryText::Span list, std::string_view table,
                         std::string_view name) {
  for (int begin = list.begin, end = begin; begin < list.end; begin = ++end) {
    while (end < list.end && !text[end].Is(",")) end = text.After(end);
    if (!LeavesNameAlone(text, {begin, end}, table, name)) return false;
  }
  return true;
}

/// Reads the first sort key, if it is one of the table's fields. Sets `key` to where it is written.
std::optional<SortKey> ReadOrder(const QueryText& text, const OneTableSelect& select,
                                 std::string_view table, const TableDefinition& definition,
                                 QueryText::Span* key, bool* breaks_ties) {
  const int begin = select.order.begin;
  if (!IsFreeName(text[begin])) return std::nullopt;
  int at = begin + 1;
  while (text.IsAny(at, {".", "["})) at = text[at].Is(".") ? at + 2 : text.After(at);
  if (at > select.order.end) return std::nullopt;
  *key = {begin, at};
  const bool qualified = text.Names(begin, table) && text[begin + 1].Is(".");
  if (qualified && definition.FindColumn(table)) return std::nullopt;
  // Where a column has the table's name, `t.x` in the list may be a member of that.
  const std::string_view qualifier = definition.FindColumn(table) ? "" : table;
  for (const int name : {begin, qualified ? begin + 2 : begin}) {
    if (!ListLeavesNameAlone(text, select.list, qualifier, text[name].Unquoted()))
      return std::nullopt;
  }
  const auto field = ParseField(*definition.schema, text.Text({qualified ? begin + 2 : begin, at}));
  if (!field.ok() || field->is_elements()) return std::nullopt;

  SortKey order{.field = *field, .descending = text[at].Is("DESC")};
  if (text.IsAny(at, {"ASC", "DESC"})) ++at;
  if (text[at].Is("NULLS")) {
    order.nulls_first = text[at + 1].Is("FIRST");
    at += 2;
  }
  *breaks_ties = text[at].Is(",");
  if (at != select.order.end && !*breaks_ties) return std::nullopt;
  return text[select.order.end - 1].Is(",") ? std::nullopt : std::optional(order);
}

/// Whether `references` are surely all that the query reads: each subquery has one of them alone.
bool ReadsOnly(const QueryText& text, std::span<const TableReference> references) {
  for (int i = 0; i < text.size(); ++i) {
    if (text.IsAny(i, {"TABLE", "PIVOT", "UNPIVOT", "PIVOT_WIDER", "PIVOT_LONGER", "DESCRIBE",
                       "SUMMARIZE", "SHOW"}) &&
        !text[i - 1].Is(".")) {
      return false;
    }
    const bool extracts = text[i - 2].Is("(") && text[i - 3].Is("extract");
    if (!text.IsFrom(i) || extracts) continue;
    const auto found =
        std::ranges::find(references, i + 1, [](const auto& each) { return each.span.begin; });
    if (found == references.end() || !ReadOneTableSelect(text, found->span)) return false;
  }
  return true;
}

/// Whether the select list calls a common aggregate. The scan then reads every row, so
/// max_scan_bytes can judge it at once. Missing an aggregate only delays that error.
bool SumsUp(const QueryText& text, QueryText::Span list) {
  for (int i = list.begin; i < list.end; ++i) {
    if (text[i + 1].Is("(") && text.IsAny(i, {"count",
                                              "count_if",
                                              "sum",
                                              "avg",
                                              "min",
                                              "max",
                                              "arg_min",
                                              "arg_max",
                                              "min_by",
                                              "max_by",
                                              "median",
                                              "mode",
                                              "quantile",
                                              "quantile_cont",
                                              "quantile_disc",
                                              "approx_quantile",
                                              "approx_count_distinct",
                                              "stddev",
                                              "variance",
                                              "list",
                                              "array_agg",
                                              "string_agg",
                                              "histogram",
                                              "bool_and",
                                              "bool_or"})) {
      return true;
    }
  }
  return false;
}

/// Returns nothing for a view, and for what is not Hayfork's.
std::optional<Source> TableNamed(SourceResolver& sources, const TableReference& reference) {
  const std::optional<Source> source = sources.Bind(reference.name).ValueOr(std::nullopt);
  if (!source || source->is_view()) return std::nullopt;
  return Source{.table = source->table, .snapshot = source->snapshot};
}

bool MayStopEarly(const Source& source, const SortKey& order) {
  if (source.table) return CanStopEarly(*source.table, order);
  // Whether such an index can order the rows is for the scan to find out.
  return std::ranges::any_of(source.definition().indexes, [&](const auto& index) {
    return std::ranges::count(index->fields, order.field) > 0;
  });
}

}  // namespace

void PushDownLimit(Execution& execution, const QueryText& text, DuckQuery* query) {
  int start = text[0].Is("EXPLAIN") ? 1 : 0;
  if (start == 1 && text[1].Is("ANALYZE")) ++start;
  if (!text.IsAny(start, {"SELECT", "FROM"})) return;
  int from = -1;
  bool has_limit = false;
  for (int i = start; i < text.size(); i = text.After(i)) {
    if (from < 0 && text.IsFrom(i)) from = i;
    has_limit |= text[i].Is("LIMIT");
  }
  if (!has_limit) return;
  const std::vector<TableReference> references = FindTableReferences(text);
  const auto own =
      std::ranges::find(references, from + 1, [](const auto& each) { return each.span.begin; });
  if (own == references.end()) return;
  const std::optional<OneTableSelect> select = ReadOneTableSelect(text, own->span);
  if (!select || select->all.begin != 0 || select->all.end != text.size()) return;
  const std::string& name = select->alias.empty() ? own->name.name : select->alias;
  const std::optional<int64_t> rows = RowsWanted(text, select->limit, execution.parameters());
  if (!rows || !IsRowByRow(text, *select) || SumsUp(text, select->list) ||
      !ReadsOnly(text, references))
    return;

  const std::optional<Source> source = TableNamed(execution.sources(), *own);
  if (!source) return;
  const bool ordered = select->order.begin < select->order.end;
  for (const TableReference& other : references) {
    if (&other == &*own) continue;
    // A scan is known by its table, so no other may read that, even through a view.
    const std::optional<Source> table = TableNamed(execution.sources(), other);
    if (!ordered || !table || table->IsSameTable(*source)) return;
  }
  std::optional<SortKey> order;
  bool breaks_ties = false;
  if (ordered) {
    QueryText::Span key;
    order = ReadOrder(text, *select, name, source->definition(), &key, &breaks_ties);
    if (!order) return;
    if (execution.settings().scan.use_indexes && MayStopEarly(*source, *order)) {
      const size_t at = text[select->order.end - 1].text.end() - text.sql().begin();
      query->options.generated = true;
      query->with_observer = [sql = query->sql, at, field = text.Text(key)](int64_t handle) {
        return std::string(sql).insert(at,
                                       fmt::format(", {}({}, {})", kTopNObserver, field, handle));
      };
    }
  }
  query->limited = *source;
  query->limited.first_rows = std::make_shared<FirstRows>(
      *rows, order ? std::vector{*order} : std::vector<SortKey>(), breaks_ties);
}

}  // namespace hayfork
