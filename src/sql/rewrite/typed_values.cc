#include "sql/rewrite/typed_values.h"

#include <vector>

#include <arrow/type.h>
#include <fmt/ranges.h>

#include "core/base/names.h"
#include "core/predicate/sql_type.h"
#include "core/text/spelling.h"
#include "sql/rewrite/query_text.h"

namespace hayfork {

std::string MapTypedValues(const std::string& value, const arrow::DataType& type,
                           std::string_view leaf, std::string_view pattern) {
  if (type.num_fields() == 0) {
    return SqlTypeName(type) == leaf ? fmt::format(fmt::runtime(pattern), value) : value;
  }
  if (arrow::is_list(type.id()) || type.id() == arrow::Type::MAP) {
    const std::string item = MapTypedValues("item", *type.field(0)->type(), leaf, pattern);
    if (item == "item") return value;
    return type.id() == arrow::Type::MAP
               ? fmt::format("map_from_entries(list_transform(map_entries({}), lambda item: {}))",
                             value, item)
               : fmt::format("list_transform({}, lambda item: {})", value, item);
  }
  // A union is taken for a struct of its members, which is how Parquet stores it.
  const bool is_union = arrow::is_union(type.id());
  std::vector<std::string> members;
  if (is_union) members.push_back(fmt::format("'tag': union_tag({})", value));
  bool changes = false;
  for (int i = 0; i < type.num_fields(); ++i) {
    const auto& field = type.field(i);
    const std::string name = Quote(field->name(), '\'');
    // The members of row(...) have no names by which to ask for them.
    const std::string member = is_union ? fmt::format("union_extract({}, {})", value, name)
                                        : fmt::format("struct_extract_at({}, {})", value, i + 1);
    const std::string mapped = MapTypedValues(member, *field->type(), leaf, pattern);
    changes |= mapped != member;
    members.push_back(fmt::format("{}: {}", name, mapped));
  }
  if (!changes) return value;
  return fmt::format("CASE WHEN {} IS NOT NULL THEN {{{}}} END", value, fmt::join(members, ", "));
}

std::string WithTypeAsText(const std::string& type, std::string_view leaf) {
  QueryText text(type);
  for (int i = 0; i < text.size(); ++i) {
    if (text[i].Is(leaf))
      text.Replace({i, text[i + 1].Is("(") ? text.After(i + 1) : i + 1}, "VARCHAR");
  }
  return std::string(TrimSpaces(text.Edited()));
}

}  // namespace hayfork
