#include "property/condition.h"

#include <charconv>
#include <functional>
#include <optional>

#include <fmt/ranges.h>

namespace hayfork::property {
namespace {

template <typename T>
std::optional<T> ParseNumber(const std::string& text) {
  T number{};
  const char* last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, number);
  return error == std::errc() && end == last ? std::optional(number) : std::nullopt;
}

std::vector<std::string> Characters(const std::string& text) {
  std::vector<std::string> characters;
  for (char byte : text) {
    if ((byte & 0xC0) != 0x80) characters.emplace_back();
    characters.back() += byte;
  }
  return characters;
}

class Drawer {
 public:
  Drawer(Random& random, const Shape& shape) : random_(random), shape_(shape) {}

  std::string Tree(int depth) {
    if (depth == 0 || random_.Percent(20)) return Keep(Leaf());
    const std::string left = Tree(depth - 1);
    if (random_.Percent(20)) return fmt::format("NOT ({})", left);
    if (random_.Percent(8)) {
      return fmt::format("({}) {}", left,
                         random_.Pick({"= false", "IS NULL", "IS NOT TRUE", "IS FALSE"}));
    }
    const char* connective = random_.Pick({"AND", "OR"});
    return fmt::format("({}) {} ({})", left, connective, Tree(depth - 1));
  }

  std::string Lookup() {
    std::vector<std::vector<std::string>> keys = {shape_.options.primary_key};
    if (keys[0].empty()) keys[0] = {"id"};
    for (const IndexOptions& index : shape_.options.indexes) {
      if (index.kind == "hash") keys.push_back(index.columns);
    }
    std::vector<std::string> conjuncts;
    for (const std::string& name : random_.Pick(keys)) {
      const Column& column = shape_.Find(name);
      conjuncts.push_back(
          Keep(random_.Percent(50) ? name + " = " + Probe(column) : name + " IN " + List(column)));
    }
    while (random_.Percent(35)) {
      const Column& column = random_.Pick(shape_.columns);
      conjuncts.push_back(Keep(Comparison(column.name, column)));
    }
    return fmt::format("{}", fmt::join(conjuncts, " AND "));
  }

  Condition condition;

 private:
  std::string Keep(const std::string& leaf) { return condition.leaves.emplace_back(leaf); }

  const Type& Relative(const Column& column) {
    const Type& type = *column.type;
    if (type.family == Family::kAlone || type.family == Family::kText) return type;
    for (;;) {
      const Type& other = random_.Pick(AllTypes());
      if (other.family == type.family) return other;
    }
  }

  std::string Parameter(Value value) {
    condition.parameters.push_back(std::move(value));
    return fmt::format("${}", condition.parameters.size());
  }

  // Mostly a value that the column holds; in any of the ways to write one.
  std::string Probe(const Column& column) {
    if (random_.Percent(3)) return "NULL";
    const Type& type = random_.Percent(20) ? Relative(column) : *column.type;
    const bool held = &type == column.type && random_.Percent(70);
    const std::string& value = random_.Pick(held ? column.values : type.values);
    const bool number = type.family == Family::kNumber;
    if (random_.Percent(15)) {
      if (!number) return Parameter(value);
      if (const auto integer = ParseNumber<int64_t>(value)) return Parameter(*integer);
      if (const auto real = ParseNumber<double>(value)) return Parameter(*real);
    }
    if (random_.Percent(35)) return type.Literal(value);
    const bool bare = number && value.find('n') == std::string::npos;  // not inf or nan
    return bare && random_.Percent(90) ? value : Quoted(value);
  }

  std::string List(const Column& column) {
    std::vector<std::string> items(random_.Pick({1, 2, 3, 8}));
    for (std::string& item : items) item = Probe(column);
    return fmt::format("({})", fmt::join(items, ", "));
  }

  std::string Comparison(const std::string& operand, const Column& column) {
    const char* op = random_.Pick({"=", "=", "<>", "<", "<=", ">", ">="});
    const std::string probe = Probe(column);
    return random_.Percent(15) ? fmt::format("{} {} {}", probe, op, operand)
                               : fmt::format("{} {} {}", operand, op, probe);
  }

  // The column, or a function of it that may not keep its order or its equality.
  std::string Operand(const Column& column) {
    if (random_.Percent(75)) return column.name;
    const char* cast = random_.Pick({"CAST", "CAST", "TRY_CAST"});
    if (column.type->family != Family::kText) {
      return fmt::format("{}({} AS {})", cast, column.name, Relative(column).name);
    }
    return fmt::format(
        fmt::runtime(random_.Pick({"lower({})", "upper({})", "({} COLLATE NOCASE)", "trim({})"})),
        column.name);
  }

  // A run of characters from one of the text values, each passed through `write`.
  template <typename Write>
  std::string Piece(const Column& column, Write write) {
    const auto characters =
        Characters(random_.Pick(random_.Percent(70) ? column.values : column.type->values));
    const int size = static_cast<int>(characters.size());
    const int begin = random_.Percent(50) ? 0 : random_.Between(0, size);
    const int end = random_.Percent(50) ? size : random_.Between(begin, size);
    std::string piece;
    for (int i = begin; i < end; ++i) piece += write(characters[i]);
    return piece;
  }

  std::string Like(const std::string& operand, const Column& column) {
    const bool escape = random_.Percent(15);
    std::string pattern = random_.Pick({"", "%", "%", "_"});
    pattern += Piece(column, [&](const std::string& c) -> std::string {
      if (random_.Percent(6)) return random_.Pick({"_", "%"});
      return escape && (c == "%" || c == "_" || c == "\\") ? "\\" + c : c;
    });
    pattern += random_.Pick({"", "%", "%"});
    const char* op = random_.Pick({"LIKE", "LIKE", "ILIKE", "ILIKE", "NOT LIKE", "NOT ILIKE"});
    return fmt::format("{} {} {}{}", operand, op, Quoted(pattern), escape ? " ESCAPE '\\'" : "");
  }

  std::string Regex(const std::string& operand, const Column& column) {
    const auto write = [&](const std::string& c) {
      std::string atom = c == "\\" ? "\\\\" : c;
      if (random_.Percent(85)) return atom;
      return fmt::format(fmt::runtime(random_.Pick({"{}?", "{}*", "{}+", "{}q?", "{}q{{0}}", ".",
                                                    "[{}q]", "({}|qq)", "{}(qqq)?", "(?i:{})"})),
                         atom);
    };
    std::string pattern = random_.Pick({"", "", "", "^", "(?i)", ".*"});
    pattern += Piece(column, write);
    if (random_.Percent(20)) pattern += "|" + Piece(column, write);
    const char* function = random_.Pick({"regexp_matches", "regexp_matches", "regexp_full_match"});
    return fmt::format("{}({}, {}{})", function, operand, Quoted(pattern),
                       random_.Pick({"", "", "", ", 'i'", ", 'l'", ", 's'"}));
  }

  std::string TextMatch(const std::string& operand, const Column& column) {
    if (random_.Percent(50)) return Like(operand, column);
    if (random_.Percent(50)) return Regex(operand, column);
    const std::string needle = Piece(column, std::identity());
    return fmt::format("{}({}, {})", random_.Pick({"contains", "starts_with", "ends_with"}),
                       operand, Quoted(needle));
  }

  std::string Tuples() {
    const Column& first = random_.Pick(shape_.columns);
    const Column& second = random_.Pick(shape_.columns);
    std::vector<std::string> tuples(random_.Between(1, 6));
    for (std::string& tuple : tuples) {
      const std::string left = first.type->Literal(random_.Pick(first.values));
      const std::string right = second.type->Literal(random_.Pick(second.values));
      tuple = fmt::format("({}, {})", left, random_.Percent(10) ? "NULL" : right);
    }
    return fmt::format("({}, {}) IN ({})", first.name, second.name, fmt::join(tuples, ", "));
  }

  std::string Leaf() {
    if (random_.Percent(5)) return Tuples();
    const auto& indexes = shape_.options.indexes;
    const Column& column = !indexes.empty() && random_.Percent(80)
                               ? shape_.Find(random_.Pick(indexes).columns[0])
                               : random_.Pick(shape_.columns);
    const std::string operand = Operand(column);
    if (column.type->family == Family::kText && random_.Percent(55)) {
      return TextMatch(operand, column);
    }
    const char* negation = random_.Percent(25) ? "NOT " : "";
    switch (random_.Between(0, 9)) {
      case 0:
        return fmt::format("{} IS {}NULL", operand, negation);
      case 1:
        return fmt::format("{} IS {} FROM {}", operand, *negation ? "DISTINCT" : "NOT DISTINCT",
                           Probe(column));
      case 2: {
        const std::string low = Probe(column);
        return fmt::format("{} {}BETWEEN {} AND {}", operand, negation, low, Probe(column));
      }
      case 3:
      case 4:
        return fmt::format("{} {}IN {}", operand, negation, List(column));
      default:
        return Comparison(operand, column);
    }
  }

  Random& random_;
  const Shape& shape_;
};

}  // namespace

Condition DrawCondition(Random& random, const Shape& shape) {
  Drawer drawer(random, shape);
  drawer.condition.sql = drawer.Tree(random.Pick({0, 0, 1, 1, 2, 3}));
  return std::move(drawer.condition);
}

Condition DrawLookup(Random& random, const Shape& shape) {
  Drawer drawer(random, shape);
  drawer.condition.sql = drawer.Lookup();
  return std::move(drawer.condition);
}

}  // namespace hayfork::property
