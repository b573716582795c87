#include "sql/rewrite/key_subqueries.h"

#include <algorithm>
#include <optional>
#include <utility>

#include <arrow/api.h>
#include <arrow/util/byte_size.h>

#include "core/base/error.h"
#include "sql/parameters.h"
#include "stores/memory/memory_table.h"

namespace hayfork {
namespace {

using Span = QueryText::Span;

/// With more keys than this, a scan is as fast as an index.
constexpr int64_t kMostKeys = 4'000'000;
constexpr int64_t kMostKeyBytes = 256 << 20;

struct KeySubquery {
  Span column;
  /// The subquery or list, without its brackets.
  Span query;
};

/// Whether the query has a collation or an ENUM, which a subquery's rows would lose in Arrow, or
/// SQL within a string, which may name a common table unseen.
bool DefiesRewriting(const QueryText& text) {
  for (int i = 0; i < text.size(); ++i) {
    if (text.IsAny(i, {"COLLATE", "ENUM"})) return true;
    if ((text.Names(i, "query") || text.Names(i, "query_table")) && text[i + 1].Is("("))
      return true;
  }
  return false;
}

bool OpensQuery(const QueryText& text, int open) {
  return text.IsAny(open + 1, {"SELECT", "FROM", "WITH", "VALUES"});
}

/// Finds `column IN (query)`, `column = ANY (query)` or `column IN (long list)` around the bracket
/// at `open`, if it is the whole of a term of a WHERE clause.
std::optional<KeySubquery> KeySubqueryAt(const QueryText& text, int open) {
  if (!text[open].Is("(")) return std::nullopt;
  const bool is_long_list = text[open - 1].Is("IN") && text.After(open) - open > 2 * kLongKeyList;
  if (!is_long_list && !OpensQuery(text, open)) return std::nullopt;
  const bool any = text[open - 1].Is("ANY") && text[open - 2].Is("=");
  if (!any && !text[open - 1].Is("IN")) return std::nullopt;
  Span column{.end = open - (any ? 2 : 1)};
  for (column.begin = column.end - 1; text[column.begin - 1].Is(".");) column.begin -= 2;
  for (int i = column.begin; i < column.end; i += 2) {
    if (!text[i].is_name() || text.IsAny(i, {"NOT", "NULL", "TRUE", "FALSE"})) return std::nullopt;
  }

  const int close = text.After(open) - 1;
  const bool ends_term =
      close + 1 == text.size() ||
      text.IsAny(close + 1, {")", "AND", "OR", "GROUP", "HAVING", "QUALIFY", "WINDOW", "ORDER",
                             "LIMIT", "OFFSET", "UNION", "EXCEPT", "INTERSECT"});
  const int clause = text.ClauseOf(column.begin);
  if (!ends_term || !text[clause].Is("WHERE") || text[clause - 2].Is("FILTER") ||
      !text.IsAny(column.begin - 1, {"WHERE", "AND", "("})) {
    return std::nullopt;
  }
  if (text[column.begin - 1].Is("AND")) {
    int at = column.begin - 2;
    while (at > clause && !text.IsAny(at, {"AND", "BETWEEN", "("})) at = text.Before(at);
    if (text[at].Is("BETWEEN")) return std::nullopt;
  }
  // Within a call, the name may be a lambda's parameter.
  for (int at = column.begin - 1; at > clause; at = text.Before(at)) {
    if (BracketStep(text[at]) > 0 && !text.IsAny(at - 1, {"WHERE", "AND", "("}))
      return std::nullopt;
  }
  // In a select list, the new text would become a column's name.
  for (int outer = clause; outer >= 0; outer = text.ClauseOf(text.SelectAround(outer).begin - 1)) {
    if (text[outer].Is("SELECT")) return std::nullopt;
  }
  return KeySubquery{column, {open + 1, close}};
}

/// Returns the WITH clause that opens the query, if one does.
Span LeadingWith(const QueryText& text) {
  int begin = 0;
  while (text.IsAny(begin, {"EXPLAIN", "ANALYZE"})) ++begin;
  int end = begin;
  while (text[begin].Is("WITH") && end < text.size() && !text.IsAny(end, {"SELECT", "FROM"})) {
    end = text.After(end);
  }
  return {begin, std::min(end, text.size())};
}

/// Returns the subquery with the common tables that it needs. Returns nothing if it shares one with
/// the rest of the query, which would then see other rows if they are drawn at random.
std::optional<std::string> StandingAlone(const QueryText& text, Span query) {
  const Span with = LeadingWith(text);
  bool needs_with = false;
  bool shares_with = with.Contains(query.begin);
  for (int name : text.CommonTableNames()) {
    if (query.Contains(name)) continue;
    const bool leading = with.Contains(name) && text.SelectAround(name).begin <= with.begin;
    for (int i = 0; i < text.size(); ++i) {
      if (!SameName(text[i].Unquoted(), text[name].Unquoted())) continue;
      if (query.Contains(i) && !leading) return std::nullopt;
      needs_with |= query.Contains(i);
      shares_with |= leading && !query.Contains(i) && !with.Contains(i);
    }
  }
  if (!needs_with) return text.Text(query);
  if (shares_with) return std::nullopt;
  return fmt::format("{} SELECT * FROM ({})", text.Text(with), text.Text(query));
}

bool IsPlainKey(const arrow::DataType& type) {
  const std::optional<KeyType> key = KeyTypeOf(type);
  return key && key->family != KeyType::kUnordered && key->family != KeyType::kInterval;
}

/// Reads a subquery's rows. Returns nothing if they cannot take the subquery's place.
std::optional<arrow::RecordBatchVector> ReadKeys(Cursor& cursor) {
  const arrow::Schema& schema = *cursor.schema();
  if (schema.num_fields() != 1 || !IsPlainKey(*schema.field(0)->type())) return std::nullopt;
  arrow::RecordBatchVector keys;
  int64_t count = 0;
  int64_t bytes = 0;
  while (count <= kMostKeys && bytes <= kMostKeyBytes) {
    const auto batch = cursor.NextBatch();
    if (!batch.ok()) return std::nullopt;
    // A bare NULL compares with any type, and comes out as an INTEGER.
    if (!*batch) {
      return count > 0 || schema.field(0)->type()->id() != arrow::Type::INT32 ? std::optional(keys)
                                                                              : std::nullopt;
    }
    count += (*batch)->num_rows() - (*batch)->column(0)->null_count();
    bytes += arrow::util::TotalBufferSize(**batch);
    keys.push_back(*batch);
  }
  return std::nullopt;
}

/// Reads a whole number or a string, as a literal or a parameter. Returns NULL for anything else.
Value ListedKey(const Execution& execution, const QueryText& text, int& at) {
  const bool negative = text[at].Is("-");
  const Token& token = text[negative ? ++at : at];
  if (token.kind == Token::kNumber) {
    const std::optional<int64_t> number = ParseWholeNumber(token.text);
    return number ? Value(negative ? -*number : *number) : Value();
  }
  if (negative) return {};
  if (token.kind == Token::kString) return token.Unquoted();
  const Value* parameter = ParameterAt(token, execution.parameters());
  return parameter != nullptr ? *parameter : Value();
}

/// Returns a list's values, or null unless all are whole numbers or all are strings.
arrow::Result<std::shared_ptr<arrow::RecordBatch>> ListedKeys(const Execution& execution,
                                                              const QueryText& text, Span list) {
  arrow::Int64Builder numbers;
  arrow::LargeStringBuilder strings;
  for (int at = list.begin; at < list.end; at += 2) {
    const Value key = ListedKey(execution, text, at);
    if (at + 1 < list.end && !text[at + 1].Is(",")) return nullptr;
    if (const auto* number = std::get_if<int64_t>(&key.content())) {
      ARROW_RETURN_NOT_OK(numbers.Append(*number));
    } else if (const auto* string = std::get_if<std::string>(&key.content())) {
      ARROW_RETURN_NOT_OK(strings.Append(*string));
    } else {
      return nullptr;
    }
  }
  if (numbers.length() > 0 && strings.length() > 0) return nullptr;
  ARROW_ASSIGN_OR_RAISE(auto keys, numbers.length() > 0 ? numbers.Finish() : strings.Finish());
  return arrow::RecordBatch::Make(arrow::schema({arrow::field("key", keys->type())}),
                                  keys->length(), {keys});
}

arrow::Result<std::shared_ptr<const Table>> KeyTable(const arrow::Schema& schema,
                                                     const arrow::RecordBatchVector& keys) {
  ARROW_ASSIGN_OR_RAISE(auto definition, DefineTable({schema.field(0)->WithName("key")}, {}, {}));
  ARROW_ASSIGN_OR_RAISE(const auto empty, MakeMemoryTable(std::move(definition)));
  return empty->Apply({.append = keys, .borrowed = true});
}

}  // namespace

arrow::Status RunKeySubqueries(Execution& execution, QueryText& text, const QueryStarter& start,
                               bool is_subquery) {
  const auto odd_view = [](const auto& entry) {
    return entry.second->view() && DefiesRewriting(QueryText(entry.second->view()->query));
  };
  for (int i = 0; i < text.size(); ++i) {
    const std::optional<KeySubquery> found = KeySubqueryAt(text, i);
    if (!found) continue;
    if (DefiesRewriting(text) || std::ranges::any_of(execution.catalog().entries, odd_view)) break;
    if (!OpensQuery(text, i)) {
      ARROW_ASSIGN_OR_RAISE(auto listed, ListedKeys(execution, text, found->query));
      if (!listed) continue;
      i = found->query.end;
      text.Replace({i + 1, i + 1},
                   fmt::format("AND {}({}, {})", kKeysFunction, text.Text(found->column),
                               execution.scans().AddKeys({std::move(listed)})));
      continue;
    }
    const std::optional<std::string> query = StandingAlone(text, found->query);
    if (!query) continue;
    // One that refers to the outer query fails to bind.
    const auto cursor = start(*query);
    std::optional<arrow::RecordBatchVector> keys = cursor.ok() ? ReadKeys(**cursor) : std::nullopt;
    if (execution.cancelled()) return Cancelled();
    if (!keys && is_subquery) i = found->query.end;
    if (!keys) continue;

    ARROW_ASSIGN_OR_RAISE(auto table, KeyTable(*(*cursor)->schema(), *keys));
    const std::string column = text.Text(found->column);
    i = found->query.end;
    text.Replace({found->column.begin, i + 1},
                 fmt::format("({0} IN (FROM {1}) AND {2}({0}, {3}))", column,
                             execution.sources().AddSource({.table = std::move(table)}),
                             kKeysFunction, execution.scans().AddKeys(*std::move(keys))));
  }
  text.ApplyEdits();
  return arrow::Status::OK();
}

}  // namespace hayfork
