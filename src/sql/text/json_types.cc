#include "sql/text/json_types.h"

#include <algorithm>
#include <functional>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "core/base/error.h"
#include "core/base/names.h"
#include "sql/rewrite/query_text.h"

namespace hayfork {
namespace {

using Shapes = std::vector<JsonShape*>;

int64_t Sum(const Shapes& shapes, int64_t JsonShape::* count) {
  int64_t sum = 0;
  for (const JsonShape* shape : shapes) sum += shape->*count;
  return sum;
}

Shapes ElementsOf(const Shapes& arrays) {
  Shapes elements;
  for (const JsonShape* array : arrays) {
    if (array->elements) elements.push_back(array->elements.get());
  }
  return elements;
}

Shapes MembersOf(const Shapes& objects) {
  Shapes members;
  for (const JsonShape* object : objects) {
    for (const auto& [key, member] : object->members) members.push_back(member.get());
  }
  return members;
}

/// Finds the members of some objects by the names that the reader sees, in any case.
class JsonMembers {
 public:
  explicit JsonMembers(const Shapes& objects) : objects_(Sum(objects, &JsonShape::objects)) {
    for (JsonShape* member : MembersOf(objects)) {
      by_name_[AsciiLower(member->new_name.empty() ? member->name : member->new_name)].push_back(
          member);
    }
  }

  Shapes Named(const std::string& name) const {
    const auto found = by_name_.find(AsciiLower(name));
    return found == by_name_.end() ? Shapes() : found->second;
  }

  /// Makes a clean copy spell the key as `name`. Spellings that occur together in one object are
  /// different keys, and are left alone.
  void Respell(const std::string& name) const {
    const Shapes members = Named(name);
    if (Sum(members, &JsonShape::values) > objects_ &&
        std::ranges::count(members, name, &JsonShape::name) > 0)
      return;
    for (JsonShape* member : members) {
      if (member->name != name) member->new_name = name;
    }
  }

 private:
  std::unordered_map<std::string, Shapes> by_name_;
  int64_t objects_;
};

/// Walks over a SQL type beside the shapes of its values.
class JsonTypeWalk {
 public:
  /// Receives a type that has no members, and returns its replacement, or "" to keep it.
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
    if (type_[span.end - 1].Is("]")) {
      Visit({span.begin, type_.Before(span.end - 1) + 1}, ElementsOf(shapes));
    } else if (has_brackets && type_[span.begin].Is("MAP")) {
      const Shapes members = MembersOf(shapes);
      // The keys of a map are data, so they keep their spelling.
      for (JsonShape* member : members) member->new_name.clear();
      Visit({EndOfItem(span.begin + 2, span.end - 1) + 1, span.end - 1}, members);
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

/// Prepares values that stay JSON text, which the reader prints anew. Only their long fractions
/// change, into strings.
void KeepAsJson(const Shapes& shapes) {
  for (JsonShape* shape : shapes) {
    shape->ForEach([](JsonShape& each) {
      const bool is_long = each.numbers.has_fraction() && each.numbers.SqlType() != "DOUBLE";
      each.mend = is_long ? JsonShape::kQuoteLongNumbers : JsonShape::kNone;
      for (const auto& [key, member] : each.members) member->new_name.clear();
    });
  }
}

/// Whether the values are strings beside numbers or booleans, without any array or object.
bool AreMixedScalars(const Shapes& shapes) {
  return Sum(shapes, &JsonShape::strings) > 0 &&
         Sum(shapes, &JsonShape::numbers_and_booleans) > 0 &&
         Sum(shapes, &JsonShape::objects) + Sum(shapes, &JsonShape::arrays) == 0;
}

/// Returns the type for strings that are all ISO dates or times, and otherwise VARCHAR.
std::string TimeTypeOf(const Shapes& shapes) {
  const int64_t strings = Sum(shapes, &JsonShape::strings);
  if (strings == 0 || Sum(shapes, &JsonShape::iso_strings) < strings || AreMixedScalars(shapes))
    return "VARCHAR";
  TimeKinds times;
  for (const JsonShape* shape : shapes) times.Add(shape->times);
  return std::string(times.SqlType());
}

}  // namespace

std::vector<JsonShape*> RecordShapes(JsonShape& root) {
  if (!root.elements) return {&root};
  return {&root, root.elements.get()};
}

void MendClashes(const std::vector<JsonShape*>& shapes) {
  if (shapes.empty()) return;
  if (AreMixedScalars(shapes)) SetMend(shapes, JsonShape::kQuoteNumbersAndBooleans);
  MendClashes(ElementsOf(shapes));

  Shapes members = MembersOf(shapes);
  std::ranges::stable_sort(members, {}, &JsonShape::position);
  std::unordered_set<std::string> taken;
  for (const JsonShape* member : members) taken.insert(AsciiLower(member->name));
  std::unordered_set<std::string> seen;
  std::unordered_map<std::string, Shapes> by_name;
  for (JsonShape* member : members) {
    Shapes& same = by_name[member->name];
    member->new_name = same.empty() ? "" : same.front()->new_name;
    if (same.empty() && !seen.insert(AsciiLower(member->name)).second) {
      int suffix = 1;
      while (!taken.insert(fmt::format("{}_{}", AsciiLower(member->name), suffix)).second) ++suffix;
      member->new_name = fmt::format("{}_{}", member->name, suffix);
    }
    same.push_back(member);
  }
  for (const auto& [name, same] : by_name) MendClashes(same);
}

arrow::Status MendForDeclaredTypes(JsonShape& root, const CsvOptions& options, bool check_dates) {
  std::string short_date;
  const auto leaf = [&](const std::string& type, const Shapes& shapes) {
    const CsvTarget::Kind kind = CsvTarget::Of("", type).kind;
    const NumberDigits numbers = NumbersOf(shapes);
    const bool is_float = type.starts_with("DOUBLE") || type.starts_with("FLOAT") || type == "REAL";
    const bool keeps_digits =
        kind == CsvTarget::kText || type.starts_with("DEC") || type.starts_with("NUMERIC");
    if (kind == CsvTarget::kText || type == "JSON") KeepAsJson(shapes);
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
                                         bool dates, bool limits_depth,
                                         std::vector<std::string>& warnings) {
  bool stays_text = false;
  const auto leaf = [&](const std::string& type, const Shapes& shapes) -> std::string {
    // The keys of a map may each have one type, and still differ from each other.
    if (type == "JSON" && !limits_depth && AreMixedScalars(shapes)) {
      SetMend(shapes, JsonShape::kQuoteNumbersAndBooleans);
      return "VARCHAR";
    }
    if (type == "JSON") KeepAsJson(shapes);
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
