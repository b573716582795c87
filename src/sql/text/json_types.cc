#include "sql/text/json_types.h"

#include <algorithm>
#include <functional>
#include <unordered_map>
#include <utility>

#include "core/base/error.h"
#include "core/base/names.h"
#include "sql/rewrite/query_text.h"

namespace hayfork {
namespace {

using Shapes = std::vector<JsonShape*>;

/// The members of some objects, by their names in any case.
class JsonMembers {
 public:
  explicit JsonMembers(const Shapes& objects) {
    for (const JsonShape* object : objects) {
      objects_ += object->objects;
      for (const auto& [key, member] : object->members) {
        by_name_[AsciiLower(member->name)].push_back(member.get());
      }
    }
  }

  Shapes Named(const std::string& name) const {
    const auto found = by_name_.find(AsciiLower(name));
    return found == by_name_.end() ? Shapes() : found->second;
  }

  /// Has a copy spell the key as `name`. Spellings that stand together in an object are different
  /// keys, and stay.
  void Respell(const std::string& name) const {
    const Shapes members = Named(name);
    int64_t values = 0;
    for (const JsonShape* member : members) values += member->values;
    if (values > objects_ && std::ranges::count(members, name, &JsonShape::name) > 0) return;
    for (JsonShape* member : members) {
      if (member->name != name) member->new_name = name;
    }
  }

 private:
  std::unordered_map<std::string, Shapes> by_name_;
  int64_t objects_ = 0;
};

/// Walks over a SQL type beside the shapes of its values.
class JsonTypeWalk {
 public:
  /// Is given a type that has no members, and returns another for it, or "".
  using Leaf = std::function<std::string(const std::string& type, const Shapes& shapes)>;

  JsonTypeWalk(std::string_view type, bool respells, Leaf leaf)
      : type_(type), respells_(respells), leaf_(std::move(leaf)) {}

  /// Returns the type with its new leaves.
  std::string Run(const Shapes& shapes) && {
    Visit({0, type_.size()}, shapes);
    return std::move(type_).Edited();
  }

 private:
  void Visit(QueryText::Span span, const Shapes& shapes) {
    if (span.begin >= span.end || shapes.empty()) return;
    const bool has_brackets = type_[span.begin + 1].Is("(") && type_[span.end - 1].Is(")");
    Shapes inner;
    if (type_[span.end - 1].Is("]")) {
      for (const JsonShape* shape : shapes) {
        if (shape->elements) inner.push_back(shape->elements.get());
      }
      Visit({span.begin, type_.Before(span.end - 1) + 1}, inner);
    } else if (has_brackets && type_[span.begin].Is("MAP")) {
      for (const JsonShape* shape : shapes) {
        for (const auto& [key, member] : shape->members) inner.push_back(member.get());
      }
      Visit({EndOfItem(span.begin + 2, span.end - 1) + 1, span.end - 1}, inner);
    } else if (has_brackets && type_[span.begin].Is("STRUCT")) {
      const JsonMembers members(shapes);
      for (int at = span.begin + 2; at < span.end - 1;) {
        const int end = EndOfItem(at, span.end - 1);
        const std::string name = type_[at].Unquoted();
        if (respells_) members.Respell(name);
        Visit({at + 1, end}, members.Named(name));
        at = end + 1;
      }
    } else if (std::string other = leaf_(AsciiUpper(type_.Text(span)), shapes); !other.empty()) {
      type_.Replace(span, std::move(other));
    }
  }

  int EndOfItem(int at, int end) const {
    while (at < end && !type_[at].Is(",")) at = type_.After(at);
    return at;
  }

  QueryText type_;
  bool respells_;
  Leaf leaf_;
};

NumberDigits NumbersOf(const Shapes& shapes) {
  NumberDigits numbers;
  for (const JsonShape* shape : shapes) numbers.Add(shape->numbers);
  return numbers;
}

void SetMend(const Shapes& shapes, JsonShape::Mend mend) {
  for (JsonShape* shape : shapes) shape->mend = mend;
}

/// For values that stay JSON text, which the reader prints anew.
void QuoteLongFractions(const Shapes& shapes) {
  for (JsonShape* shape : shapes) {
    shape->ForEach([](JsonShape& each) {
      const std::string type = each.numbers.SqlType();
      if (each.numbers.has_fraction() && type != "DOUBLE") each.mend = JsonShape::kQuoteLongNumbers;
    });
  }
}

/// Whether quoting the long fractions may leave only strings, which the reader would take for text.
bool MayBecomeStrings(const Shapes& shapes) {
  const auto is_nested = [](const JsonShape* shape) {
    return shape->objects > 0 || shape->elements;
  };
  return std::ranges::count(shapes, JsonShape::kQuoteLongNumbers, &JsonShape::mend) > 0 &&
         std::ranges::none_of(shapes, is_nested);
}

/// The type for strings that are all ISO dates or times; otherwise VARCHAR.
std::string TimeTypeOf(const Shapes& shapes) {
  TimeKinds times;
  int64_t strings = 0;
  for (const JsonShape* shape : shapes) {
    if (shape->iso_strings != shape->strings) return "VARCHAR";
    times.Add(shape->times);
    strings += shape->strings;
  }
  return std::string(strings > 0 ? times.SqlType() : "VARCHAR");
}

}  // namespace

std::vector<JsonShape*> RecordShapes(JsonShape& root) {
  if (!root.elements) return {&root};
  return {&root, root.elements.get()};
}

arrow::Status MendForDeclaredTypes(JsonShape& root, const CsvOptions& options, bool check_dates) {
  std::string short_date;
  const auto leaf = [&](const std::string& type, const Shapes& shapes) {
    const CsvTarget::Kind kind = CsvTarget::Of("", type).kind;
    const NumberDigits numbers = NumbersOf(shapes);
    const bool is_float = type.starts_with("DOUBLE") || type.starts_with("FLOAT") || type == "REAL";
    const bool keeps_digits =
        kind == CsvTarget::kText || type.starts_with("DEC") || type.starts_with("NUMERIC");
    if (kind == CsvTarget::kText || type == "JSON") QuoteLongFractions(shapes);
    if (numbers.has_fraction() &&
        (keeps_digits || (kind == CsvTarget::kNumber && !is_float && !numbers.fits_double()))) {
      SetMend(shapes, JsonShape::kQuoteNumbers);
    }
    for (const JsonShape* shape : shapes) {
      if (kind == CsvTarget::kTime && short_date.empty()) short_date = shape->short_date;
    }
    return std::string();
  };
  const JsonMembers members(RecordShapes(root));
  for (const CsvTarget& column : options.targets) {
    members.Respell(column.name);
    JsonTypeWalk(column.sql_type, /*respells=*/true, leaf).Run(members.Named(column.name));
    if (check_dates && !short_date.empty()) {
      return Invalid("column \"{}\": \"{}\" has no century; {}, as in '%d/%m/%y'", column.name,
                     short_date,
                     options.place == CsvOptions::kCopy ? options.HowToSet("dateformat")
                                                        : "set dateformat in read_json()");
    }
  }
  return arrow::Status::OK();
}

std::vector<CsvTarget> MendInferredTypes(JsonShape& root, std::span<const CsvTarget> columns,
                                         bool dates, std::vector<std::string>& warnings) {
  bool stays_text = false;
  const auto leaf = [&](const std::string& type, const Shapes& shapes) -> std::string {
    if (type == "JSON") QuoteLongFractions(shapes);
    if (type == "JSON" && MayBecomeStrings(shapes)) {
      SetMend(shapes, JsonShape::kQuoteNumbers);
      return "VARCHAR";
    }
    if (type == "DOUBLE") {
      std::string exact = NumbersOf(shapes).SqlType();
      if (exact == "DOUBLE" || exact == "BIGINT") return "";
      stays_text |= exact == "VARCHAR";
      SetMend(shapes, JsonShape::kQuoteNumbers);
      return exact;
    }
    if (type != "TIME" && (type != "VARCHAR" || !dates)) return "";
    std::string exact = TimeTypeOf(shapes);
    if (exact == type || exact == "VARCHAR") return "";
    if (type == "TIME") SetMend(shapes, JsonShape::kAddDate);
    return exact;
  };
  const Shapes records = RecordShapes(root);
  const JsonMembers members(records);
  std::vector<CsvTarget> changed;
  for (const CsvTarget& column : columns) {
    Shapes shapes = members.Named(column.name);
    // The reader gives this name to values that it does not take apart into columns.
    if (shapes.empty() && column.name == "json") shapes = records;
    std::string type = JsonTypeWalk(column.sql_type, /*respells=*/false, leaf).Run(shapes);
    if (type != column.sql_type) changed.push_back({column.name, std::move(type)});
    if (std::exchange(stays_text, false)) {
      warnings.push_back(fmt::format(
          "the numbers of \"{}\" stay text, since no numeric type keeps all their digits",
          column.name));
    }
  }
  return changed;
}

}  // namespace hayfork
