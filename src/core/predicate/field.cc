#include "core/predicate/field.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <utility>

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "core/base/error.h"
#include "core/base/names.h"
#include "core/predicate/field_function.h"
#include "core/predicate/key.h"
#include "core/predicate/sql_type.h"

namespace hayfork {
namespace {

bool IsWordByte(char c) {
  const char lower = AsciiLower(c);
  return (lower >= 'a' && lower <= 'z') || (c >= '0' && c <= '9') || c == '_' || (c & 0x80) != 0;
}

std::string NameText(const std::string& name, bool (*is_reserved)(std::string_view)) {
  const bool plain = !name.empty() && std::ranges::all_of(name, IsWordByte) &&
                     (name[0] < '0' || name[0] > '9') &&
                     (is_reserved == nullptr || !is_reserved(name));
  return plain ? name : Quote(name, '"');
}

std::optional<int> FindNamed(const arrow::FieldVector& fields, std::string_view name) {
  const auto found =
      std::ranges::find_if(fields, [&](const auto& each) { return SameName(each->name(), name); });
  if (found == fields.end()) return std::nullopt;
  return static_cast<int>(found - fields.begin());
}

arrow::Status NoSuchColumn(const arrow::Schema& schema, std::string_view name) {
  return Invalid("there is no column \"{}\"{}", name, DidYouMean(name, schema.field_names()));
}

const arrow::MapType& AsMap(const arrow::DataType& type) {
  return static_cast<const arrow::MapType&>(type);
}

/// Returns the type that `step` leads to. The step must fit `type`.
std::shared_ptr<arrow::DataType> TypeAfter(const arrow::DataType& type, const FieldStep& step) {
  if (step.is_function()) return FindFieldFunction(step.kind)->result_type();
  if (step.kind == FieldStep::kEntry) return AsMap(type).item_type();
  return type.field(step.kind == FieldStep::kMember ? *FindNamed(type.fields(), step.name) : 0)
      ->type();
}

arrow::Status FitMember(const arrow::DataType& type, const std::string& parent, FieldStep* step) {
  if (type.id() != arrow::Type::STRUCT) {
    return Invalid("{} is {}, which has no member \"{}\"{}", parent, SqlTypeName(type), step->name,
                   type.id() == arrow::Type::MAP
                       ? fmt::format("; write {}[{}]", parent, Quote(step->name, '\''))
                       : "");
  }
  const std::optional<int> member = FindNamed(type.fields(), step->name);
  if (!member) {
    return Invalid("{} has no member \"{}\"{}", parent, step->name,
                   DidYouMean(step->name, arrow::Schema(type.fields()).field_names()));
  }
  step->name = type.field(*member)->name();
  return arrow::Status::OK();
}

arrow::Status FitEntry(const arrow::DataType& type, const std::string& parent, FieldStep* step) {
  if (type.id() == arrow::Type::STRUCT) {  // as in SQL
    step->kind = FieldStep::kMember;
    return FitMember(type, parent, step);
  }
  if (type.id() != arrow::Type::MAP) {
    return Invalid("{} is {}, not a map{}", parent, SqlTypeName(type),
                   arrow::is_list(type.id()) ? fmt::format("; write {}[]", parent) : "");
  }
  const arrow::DataType& key = *AsMap(type).key_type();
  if (key.id() == arrow::Type::STRING) return arrow::Status::OK();
  if (!arrow::is_integer(key.id())) {
    return Invalid("the keys of {} are {}; only text and integer keys can name an entry", parent,
                   SqlTypeName(key));
  }
  int64_t number = 0;
  const char* last = step->name.data() + step->name.size();
  const auto [end, error] = std::from_chars(step->name.data(), last, number);
  if (error != std::errc() || end != last) {
    return Invalid("the keys of {} are {}, and '{}' is not", parent, SqlTypeName(key), step->name);
  }
  step->name = std::to_string(number);
  return arrow::Status::OK();
}

arrow::Status FitFunction(const arrow::DataType& type, const std::string& parent,
                          const FieldStep& step) {
  const FieldFunction* function = FindFieldFunction(step.kind);
  if (function == nullptr) {
    return Invalid("it is on a function of {} that only a later release knows", parent);
  }
  const std::optional<KeyType> keys = KeyTypeOf(type);
  if (keys && keys->family == KeyType::kText) return arrow::Status::OK();
  return Invalid(
      "{} needs text, but {} is {}{}", function->name, parent, SqlTypeName(type),
      arrow::is_list(type.id()) ? fmt::format("; write {}({}[])", function->name, parent) : "");
}

arrow::Status FitStep(const arrow::DataType& type, const std::string& parent, FieldStep* step) {
  if (step->is_function()) return FitFunction(type, parent, *step);
  if (step->kind == FieldStep::kMember) return FitMember(type, parent, step);
  if (step->kind == FieldStep::kEntry) return FitEntry(type, parent, step);
  if (arrow::is_list(type.id())) return arrow::Status::OK();
  return Invalid("{} is {}, not a list", parent, SqlTypeName(type));
}

class FieldReader {
 public:
  explicit FieldReader(std::string_view text) : rest_(text) {}

  /// Returns false unless all of the text is a field.
  bool Read(std::string* column, FieldPath* path) {
    if (!Name(column)) return false;
    if (!Accept('(')) return Steps(path) && rest_.empty();
    const FieldFunction* function = FindFieldFunction(std::exchange(*column, ""));
    if (function == nullptr || !Name(column) || !Steps(path) || !Accept(')')) return false;
    path->push_back({function->kind});
    return rest_.empty();
  }

 private:
  bool Steps(FieldPath* path) {
    while (true) {
      FieldStep step;
      if (Accept('.')) {
        if (!Name(&step.name)) return false;
      } else if (!Accept('[')) {
        return true;
      } else if (Accept(']')) {
        step.kind = FieldStep::kElements;
      } else {
        step.kind = FieldStep::kEntry;
        if (!EntryKey(&step.name) || !Accept(']')) return false;
      }
      path->push_back(std::move(step));
    }
  }

  bool Accept(char c) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size()));
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  bool Word(std::string* word) {
    const size_t size = std::ranges::find_if_not(rest_, IsWordByte) - rest_.begin();
    word->append(rest_.substr(0, size));
    rest_.remove_prefix(size);
    return size > 0;
  }

  /// Reads the rest of a quoted text, after its opening quote.
  bool Quoted(char quote, std::string* text) {
    while (true) {
      const size_t end = rest_.find(quote);
      if (end == std::string_view::npos) return false;
      text->append(rest_.substr(0, end));
      rest_.remove_prefix(end + 1);
      if (!rest_.starts_with(quote)) return true;
      text->push_back(quote);
      rest_.remove_prefix(1);
    }
  }

  bool Name(std::string* name) { return Accept('"') ? Quoted('"', name) : Word(name); }

  bool EntryKey(std::string* key) {
    if (Accept('\'')) return Quoted('\'', key);
    if (Accept('-')) key->push_back('-');
    return Word(key) && key->find_first_not_of("-0123456789") == std::string::npos;
  }

  std::string_view rest_;
};

}  // namespace

arrow::Result<FieldRef> ResolveField(const arrow::Schema& schema, int column, FieldPath path) {
  FieldRef field{column};
  for (FieldStep& step : path) {
    const std::string parent = FieldText(schema, field);
    if (field.is_computed()) return Invalid("nothing can follow {}", parent);
    if (field.is_elements() && !step.is_function()) {
      return Invalid("nothing can follow the elements {}", parent);
    }
    ARROW_RETURN_NOT_OK(FitStep(*FieldType(schema, field), parent, &step));
    field.path.push_back(std::move(step));
  }
  return field;
}

std::shared_ptr<arrow::DataType> FieldType(const arrow::Schema& schema, const FieldRef& field) {
  std::shared_ptr<arrow::DataType> type = schema.field(field.column)->type();
  for (const FieldStep& step : field.path) type = TypeAfter(*type, step);
  return type;
}

std::string FieldText(const arrow::Schema& schema, const FieldRef& field,
                      bool (*is_reserved)(std::string_view)) {
  if (field.is_computed()) {
    const std::string_view function = FindFieldFunction(field.path.back().kind)->name;
    // A query's column is often named for its expression, and FindField must not take it for that.
    for (std::string inner = FieldText(schema, field.Argument(), is_reserved);; inner += ' ') {
      std::string call = fmt::format("{}({})", function, inner);
      if (!FindNamed(schema.fields(), call)) return call;
    }
  }
  const arrow::Field& column = *schema.field(field.column);
  std::string steps;
  std::shared_ptr<arrow::DataType> type = column.type();
  for (const FieldStep& step : field.path) {
    if (step.kind == FieldStep::kMember) {
      steps += "." + NameText(step.name, is_reserved);
    } else {
      const bool text =
          step.kind == FieldStep::kEntry && !arrow::is_integer(AsMap(*type).key_type()->id());
      steps += fmt::format("[{}]", text ? Quote(step.name, '\'') : step.name);
    }
    type = TypeAfter(*type, step);
  }
  const std::string text = NameText(column.name(), is_reserved) + steps;
  // FindField must not take it for another column's name.
  const bool ambiguous = field.is_nested() && FindNamed(schema.fields(), text);
  return ambiguous ? Quote(column.name(), '"') + steps : text;
}

arrow::Result<FieldRef> ParseField(const arrow::Schema& schema, std::string_view text) {
  std::string name;
  FieldPath path;
  if (!FieldReader(text).Read(&name, &path)) {
    if (text.find_first_of("(+*/|:>") != std::string_view::npos) {
      return Invalid("{}; {}", NoSuchColumn(schema, text).message(), WhatIndexesTake());
    }
    if (text.find('[') == std::string_view::npos) return NoSuchColumn(schema, text);
    return Invalid(
        "there is no column \"{}\"; write a map's entry as m['key'], and a list's "
        "elements as l[]",
        text);
  }
  const std::optional<int> column = FindNamed(schema.fields(), name);
  if (!column) return NoSuchColumn(schema, name);
  return ResolveField(schema, *column, std::move(path));
}

arrow::Result<FieldRef> FindField(const arrow::Schema& schema, std::string_view written) {
  if (const std::optional<int> column = FindNamed(schema.fields(), written)) {
    return FieldRef{*column};
  }
  return ParseField(schema, written);
}

std::string FieldLabel(const arrow::Schema& schema, const FieldRef& field) {
  return field.is_nested() ? FieldText(schema, field) : schema.field(field.column)->name();
}

std::vector<std::string> SplitFieldList(std::string_view list) {
  std::vector<std::string> parts(1);
  char quote = 0;
  int depth = 0;
  for (size_t i = 0; i < list.size(); ++i) {
    const char c = list[i];
    std::string& part = parts.back();
    if (quote == 0 && depth == 0 && c == ',') {
      parts.emplace_back();
      continue;
    }
    if (quote == 0 && c == '(' && list.find(')', i) != std::string_view::npos) ++depth;
    if (quote == 0 && c == ')' && depth > 0) --depth;
    // A quote inside a word, as in a column named o'clock, opens nothing.
    if (c == quote) {
      quote = 0;
    } else if (quote == 0 && (c == '\'' || c == '"') &&
               (part.empty() || !IsWordByte(part.back()))) {
      quote = c;
    }
    if (c != ' ' || !part.empty()) part += c;
  }
  for (std::string& part : parts) part.erase(part.find_last_not_of(' ') + 1);
  return parts;
}

}  // namespace hayfork
