#include "format/value_formatter.h"

#include <algorithm>
#include <utility>

#include <arrow/api.h>

#include "core/base/names.h"
#include "format/json_text.h"

namespace hayfork {
namespace {

using arrow::Type;

/// Returns whether DuckDB would misread `text` as an item of a nested value, unless it is quoted.
bool NeedsSqlQuotes(std::string_view text) {
  const auto is_space = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
  const auto is_syntax = [](char c) {
    return c == '"' || c == '\'' || c == '\\' || c == ',' || c == ':' || c == '=' || c == '(' ||
           c == ')' || c == '[' || c == ']' || c == '{' || c == '}';
  };
  return text.empty() || is_space(text.front()) || is_space(text.back()) ||
         SameName(text, "null") || std::ranges::any_of(text, is_syntax);
}

void AppendSqlQuoted(std::string_view text, std::string& out) {
  out += '\'';
  for (const char c : text) {
    if (c == '\'' || c == '\\') out += '\\';
    out += c;
  }
  out += '\'';
}

const JsonEscapes& EscapesOf(Notation notation) {
  return notation == Notation::kSql ? kSqlEscapes : kPortableEscapes;
}

/// Returns the range of rows in the child of a list or a map that belong to `row`.
std::pair<int64_t, int64_t> ItemsOf(const arrow::ArrayData& data, int64_t row) {
  if (data.type->id() != Type::FIXED_SIZE_LIST) {
    return {data.GetValues<int32_t>(1)[row], data.GetValues<int32_t>(1)[row + 1]};
  }
  const int64_t size = static_cast<const arrow::FixedSizeListType&>(*data.type).list_size();
  return {(data.offset + row) * size, (data.offset + row + 1) * size};
}

/// Calls `append_item` for each number in `range`, between the two characters of `brackets`.
template <typename AppendItem>
void AppendJoined(std::pair<int64_t, int64_t> range, std::string_view brackets,
                  std::string_view separator, std::string& out, const AppendItem& append_item) {
  out += brackets[0];
  for (int64_t i = range.first; i < range.second; ++i) {
    if (i > range.first) out += separator;
    append_item(i);
  }
  out += brackets[1];
}

}  // namespace

ValueFormatter::ValueFormatter(const arrow::DataType& type, Notation notation,
                               const ZoneOffsets* zones)
    : id_(type.id()), notation_(notation), flat_(type, notation, zones) {
  for (const auto& field : (id_ == Type::MAP ? *type.field(0)->type() : type).fields()) {
    ValueFormatter& child = children_.emplace_back(*field->type(), notation, zones);
    AppendSqlQuoted(field->name(), child.sql_label_);
    child.sql_label_ += ": ";
    AppendJsonString(field->name(), child.json_label_, EscapesOf(notation));
    child.json_label_ += ':';
  }
}

bool ValueFormatter::IsNull(const ColumnView& view, int64_t row) const {
  return id_ == Type::SPARSE_UNION ? view.data().IsNull(row) : view.IsNull(row);
}

bool ValueFormatter::AppendText(const ColumnView& view, int64_t row, std::string& out) const {
  if (IsNull(view, row)) return false;
  if (!arrow::is_nested(id_)) {
    flat_.AppendText(view, row, out);
  } else if (notation_ == Notation::kSql) {
    AppendNestedSql(view.data(), row, out);
  } else {
    AppendNestedJson(view.data(), row, out);
  }
  return true;
}

void ValueFormatter::AppendJson(const ColumnView& view, int64_t row, std::string& out) const {
  if (IsNull(view, row)) {
    out += "null";
  } else if (arrow::is_nested(id_)) {
    AppendNestedJson(view.data(), row, out);
  } else {
    flat_.AppendJson(view, row, out);
  }
}

void ValueFormatter::AppendSqlItem(const ColumnView& view, int64_t row, std::string& out) const {
  const size_t start = out.size();
  if (!AppendText(view, row, out)) {
    out += "NULL";
  } else if (!arrow::is_nested(id_) && NeedsSqlQuotes(std::string_view(out).substr(start))) {
    const std::string text = out.substr(start);
    AppendSqlQuoted(text, out.erase(start));
  }
}

void ValueFormatter::AppendNestedSql(const arrow::ArrayData& data, int64_t row,
                                     std::string& out) const {
  if (id_ == Type::SPARSE_UNION) {
    const auto tag = data.GetValues<uint8_t>(1)[row];
    children_[tag].AppendText(ColumnView(*data.child_data[tag]), data.offset + row, out);
  } else if (id_ == Type::STRUCT) {
    AppendJoined({0, std::ssize(children_)}, "{}", ", ", out, [&](int64_t i) {
      out += children_[i].sql_label_;
      children_[i].AppendSqlItem(ColumnView(*data.child_data[i]), data.offset + row, out);
    });
  } else if (id_ == Type::MAP) {
    const arrow::ArrayData& entries = *data.child_data[0];
    const ColumnView keys(*entries.child_data[0]);
    const ColumnView values(*entries.child_data[1]);
    AppendJoined(ItemsOf(data, row), "{}", ", ", out, [&](int64_t i) {
      children_[0].AppendSqlItem(keys, entries.offset + i, out);
      children_[1].AppendSqlItem(values, entries.offset + i, out += '=');
    });
  } else {
    const ColumnView items(*data.child_data[0]);
    // DuckDB has a cast of its own for JSON[], which quotes nothing.
    const bool is_json_list = id_ == Type::LIST && children_[0].flat_.is_json();
    AppendJoined(ItemsOf(data, row), "[]", ", ", out, [&](int64_t i) {
      if (is_json_list && children_[0].AppendText(items, i, out)) return;
      children_[0].AppendSqlItem(items, i, out);
    });
  }
}

void ValueFormatter::AppendJsonKey(const ColumnView& view, int64_t row, std::string& out) const {
  std::string key;
  AppendText(view, row, key);
  AppendJsonString(key, out, EscapesOf(notation_));
}

void ValueFormatter::AppendNestedJson(const arrow::ArrayData& data, int64_t row,
                                      std::string& out) const {
  const auto append_member = [&](int64_t i) {
    out += children_[i].json_label_;
    children_[i].AppendJson(ColumnView(*data.child_data[i]), data.offset + row, out);
  };
  if (id_ == Type::SPARSE_UNION) {
    const auto tag = data.GetValues<uint8_t>(1)[row];
    AppendJoined({tag, tag + 1}, "{}", ",", out, append_member);
  } else if (id_ == Type::STRUCT) {
    AppendJoined({0, std::ssize(children_)}, "{}", ",", out, append_member);
  } else if (id_ == Type::MAP) {
    const arrow::ArrayData& entries = *data.child_data[0];
    const ColumnView keys(*entries.child_data[0]);
    const ColumnView values(*entries.child_data[1]);
    AppendJoined(ItemsOf(data, row), "{}", ",", out, [&](int64_t i) {
      children_[0].AppendJsonKey(keys, entries.offset + i, out);
      children_[1].AppendJson(values, entries.offset + i, out += ':');
    });
  } else {
    const ColumnView items(*data.child_data[0]);
    AppendJoined(ItemsOf(data, row), "[]", ",", out,
                 [&](int64_t i) { children_[0].AppendJson(items, i, out); });
  }
}

JsonRows::JsonRows(std::shared_ptr<arrow::Schema> schema, Notation notation,
                   const ZoneOffsets* zones)
    : schema_(std::move(schema)) {
  // In SQL notation, a column's name has no short escapes.
  const JsonEscapes escapes = notation == Notation::kSql ? JsonEscapes{} : kPortableEscapes;
  for (const std::string& name : DistinctNames(schema_->field_names())) {
    std::string key = keys_.empty() ? "{" : ",";
    AppendJsonString(name, key, escapes);
    keys_.push_back(key + ':');
  }
  for (const auto& field : schema_->fields()) values_.emplace_back(*field->type(), notation, zones);
}

arrow::Result<std::shared_ptr<arrow::RecordBatch>> BatchAsText(const arrow::RecordBatch& batch,
                                                               const ZoneLookup& zone_lookup) {
  ZoneOffsets zones(zone_lookup);
  ARROW_RETURN_NOT_OK(zones.Load(batch));
  arrow::FieldVector fields;
  arrow::ArrayVector columns;
  std::string text;
  for (int i = 0; i < batch.num_columns(); ++i) {
    const ColumnView view(*batch.column_data()[i]);
    const ValueFormatter formatter(*view.data().type, Notation::kSql, &zones);
    arrow::StringBuilder texts;
    for (int64_t row = 0; row < batch.num_rows(); ++row) {
      text.clear();
      ARROW_RETURN_NOT_OK(formatter.AppendText(view, row, text) ? texts.Append(text)
                                                                : texts.AppendNull());
    }
    fields.push_back(arrow::field(batch.column_name(i), arrow::utf8()));
    ARROW_ASSIGN_OR_RAISE(columns.emplace_back(), texts.Finish());
  }
  return arrow::RecordBatch::Make(arrow::schema(std::move(fields)), batch.num_rows(),
                                  std::move(columns));
}

}  // namespace hayfork
