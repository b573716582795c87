#include "sql/rewrite/limits.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <optional>

#include <arrow/type.h>

#include "sql/keywords.h"
#include "sql/rewrite/one_table_select.h"
#include "sql/rewrite/table_references.h"

namespace hayfork {
namespace {

/// The scan keeps a key for each.
constexpr int64_t kMostFirstRows = int64_t{1} << 20;

/// LIMIT and OFFSET together, if both are plain numbers.
std::optional<int64_t> RowsWanted(const QueryText& text, QueryText::Span clause,
                                  std::span<const Value> parameters) {
  int64_t rows = 0;
  bool limited = false;
  for (int i = clause.begin; i < clause.end; i += 2) {
    const Token& token = text[i + 1];
    int64_t count = -1;
    if (const Value* value = ParameterAt(token, parameters)) {
      if (const auto* given = std::get_if<int64_t>(&value->content())) count = *given;
    } else if (token.kind == Token::kNumber && token.text.find('.') == std::string_view::npos) {
      std::from_chars(std::to_address(token.text.begin()), std::to_address(token.text.end()),
                      count);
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

/// As the name that DuckDB makes up for an expression is not.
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

/// Also sets `key` to where the field is written.
std::optional<SortOrder> ReadOrder(const QueryText& text, const OneTableSelect& select,
                                   std::string_view table, const TableDefinition& definition,
                                   QueryText::Span* key) {
  const int begin = select.order.begin;
  if (!text[begin].is_name() ||
      (text[begin].kind == Token::kWord && IsReservedWord(text[begin].text))) {
    return std::nullopt;
  }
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

  SortOrder order{.field = *field, .descending = text[at].Is("DESC")};
  if (text.IsAny(at, {"ASC", "DESC"})) ++at;
  if (text[at].Is("NULLS")) {
    order.nulls_first = text[at + 1].Is("FIRST");
    at += 2;
  }
  order.breaks_ties = text[at].Is(",");
  if (at != select.order.end && !order.breaks_ties) return std::nullopt;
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
    const bool compares = text[i - 1].Is("DISTINCT") && text.IsAny(i - 2, {"IS", "NOT"});
    const bool extracts = text[i - 2].Is("(") && text[i - 3].Is("extract");
    if (!text[i].Is("FROM") || compares || extracts) continue;
    const auto found =
        std::ranges::find(references, i + 1, [](const auto& each) { return each.span.begin; });
    if (found == references.end() || !ReadOneTableSelect(text, found->span)) return false;
  }
  return true;
}

/// Whether the list plainly sums up all rows, so that max_scan_bytes can judge the scan at once.
/// To miss an aggregate only puts that off.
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

bool MayStopEarly(const Source& source, const SortOrder& order) {
  if (source.table) return CanStopEarly(*source.table, order);
  // Whether such an index can order the rows is for the scan to find out.
  return std::ranges::any_of(source.definition().indexes, [&](const auto& index) {
    return index->fields.front() == order.field;
  });
}

}  // namespace

std::string LimitedQuery::Rewrite(std::string sql, int64_t handle) const {
  return sql.insert(observer_at, fmt::format(", {}({}, {})", kTopNObserver, sort_key, handle));
}

LimitedQuery ReadLimit(Execution& execution, std::string_view sql) {
  const QueryText text(sql);
  int start = text[0].Is("EXPLAIN") ? 1 : 0;
  if (start == 1 && text[1].Is("ANALYZE")) ++start;
  if (!text.IsAny(start, {"SELECT", "FROM"})) return {};
  int from = -1;
  bool has_limit = false;
  for (int i = start; i < text.size(); i = text.After(i)) {
    if (from < 0 && text[i].Is("FROM") && !text[i - 1].Is("DISTINCT")) from = i;
    has_limit |= text[i].Is("LIMIT");
  }
  if (!has_limit) return {};
  const std::vector<TableReference> references = FindTableReferences(text);
  const auto own =
      std::ranges::find(references, from + 1, [](const auto& each) { return each.span.begin; });
  if (own == references.end()) return {};
  const std::optional<OneTableSelect> select = ReadOneTableSelect(text, own->span);
  if (!select || select->all.begin != 0 || select->all.end != text.size()) return {};
  const std::string& name = select->alias.empty() ? own->name.name : select->alias;
  const std::optional<int64_t> rows = RowsWanted(text, select->limit, execution.parameters());
  if (!rows || !IsRowByRow(text, *select) || SumsUp(text, select->list) ||
      !ReadsOnly(text, references))
    return {};

  const std::optional<Source> source = TableNamed(execution.sources(), *own);
  if (!source) return {};
  LimitedQuery query{*source};
  const bool ordered = select->order.begin < select->order.end;
  for (const TableReference& other : references) {
    if (&other == &*own) continue;
    // A scan is known by its table, so no other may read that, even through a view.
    const std::optional<Source> table = TableNamed(execution.sources(), other);
    if (!ordered || !table || table->IsSameTable(*source)) return {};
  }
  std::optional<SortOrder> order;
  if (ordered) {
    QueryText::Span key;
    order = ReadOrder(text, *select, name, source->definition(), &key);
    if (!order) return {};
    if (execution.settings().scan.use_indexes && MayStopEarly(*source, *order)) {
      query.sort_key = text.Text(key);
      query.observer_at = text[select->order.end - 1].text.end() - sql.begin();
    }
  }
  query.source.first_rows = std::make_shared<FirstRows>(*rows, std::move(order));
  return query;
}

}  // namespace hayfork
