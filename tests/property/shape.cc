#include "property/shape.h"

#include <algorithm>

#include <fmt/ranges.h>

namespace hayfork::property {
namespace {

constexpr int kIds = 200;

const Type& TypeNamed(std::string_view name) {
  return *std::ranges::find(AllTypes(), name, &Type::name);
}

Column DrawColumn(Random& random, char name) {
  // Text has the most operators, and an index kind of its own.
  const Type& type = random.Percent(25) ? TypeNamed("VARCHAR") : random.Pick(AllTypes());
  Column column{{name}, &type, {}, random.Pick({0, 10, 50})};
  for (int i = random.Pick({2, 6, 40}); i > 0; --i) {
    column.values.push_back(random.Pick(type.values));
  }
  return column;
}

std::vector<std::string> DrawNames(Random& random, const std::vector<Column>& columns, int most) {
  std::vector<std::string> names;
  for (int i = 0; i < most; ++i) {
    const std::string& name = random.Pick(columns).name;
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return names;
}

}  // namespace

Shape Shape::Draw(Random& random) {
  Shape shape;
  shape.columns.push_back({"id", &TypeNamed(random.Pick({"INTEGER", "BIGINT"}))});
  for (int id = 0; id < kIds; ++id) shape.columns[0].values.push_back(std::to_string(id));
  for (int i = 0, count = random.Between(1, 4); i < count; ++i) {
    shape.columns.push_back(DrawColumn(random, static_cast<char>('a' + i)));
  }
  if (random.Percent(40)) {
    shape.options.primary_key = {"id"};
  } else if (random.Percent(50)) {
    shape.options.primary_key = DrawNames(random, shape.columns, random.Between(1, 3));
  }
  for (Column& column : shape.columns) {
    if (std::ranges::count(shape.options.primary_key, column.name) > 0) column.null_percent = 2;
  }
  shape.options.fragment_rows = random.Pick({1, 2, 2, 3, 5, 8, 8192});
  for (int i = random.Between(2, 6); i > 0; --i) {
    shape.options.indexes.push_back(shape.DrawIndex(random));
  }
  return shape;
}

void Shape::MakeRowTable(Random& random) {
  is_row_table = true;
  std::vector<std::string>& key = options.primary_key;
  key = DrawNames(random, columns, random.Between(1, 3));
  if (std::ranges::count(key, "id") == 0 && random.Percent(75)) key.emplace_back("id");
  options.indexes.clear();
  for (size_t size = 1; size <= key.size(); ++size) {
    if (random.Percent(60)) options.indexes.push_back(PrefixFilter(size));
  }
}

IndexOptions Shape::PrefixFilter(size_t size) const {
  IndexOptions filter{options.primary_key, "bloom_filter", false, fmt::format("i{}", size)};
  filter.columns.resize(size);
  return filter;
}

IndexOptions Shape::DrawIndex(Random& random) const {
  IndexOptions index;
  for (int n = 0; n == 0 || std::ranges::count(options.indexes, index.name, &IndexOptions::name);
       ++n) {
    index.name = fmt::format("i{}", n);
  }
  const Column& column = columns[random.Between(random.Percent(15) ? 0 : 1, columns.size() - 1)];
  index.columns = {column.name};
  if (column.type->family == Family::kText && random.Percent(40)) {
    index.kind = "bloom_ngram_filter";
  } else if (column.type->ordered && random.Percent(45)) {
    index.kind = "min_max";
  } else if (column.type->ordered && random.Percent(30)) {
    index.kind = "sorted";
    const Column& second = columns[random.Between(0, columns.size() - 1)];
    if (&second != &column && second.type->ordered) index.columns.push_back(second.name);
  } else if (random.Percent(35)) {
    index.kind = "bloom_filter";
  } else {
    if (random.Percent(35)) index.columns = DrawNames(random, columns, 3);
    index.unique = random.Percent(index.columns.size() > 1 ? 40 : 10);
  }
  return index;
}

Row Shape::DrawRow(Random& random) const {
  Row row;
  for (const Column& column : columns) {
    const bool null = random.Percent(column.null_percent);
    row.push_back(null ? "NULL::" + column.type->name
                       : column.type->Literal(random.Pick(column.values)));
  }
  return row;
}

const Column& Shape::Find(const std::string& name) const {
  return *std::ranges::find(columns, name, &Column::name);
}

std::string Shape::ColumnDefinitions() const {
  std::vector<std::string> definitions;
  definitions.reserve(columns.size());
  for (const Column& column : columns) definitions.push_back(column.name + " " + column.type->name);
  return fmt::format("{}", fmt::join(definitions, ", "));
}

std::string AddIndexSql(const IndexOptions& index, const std::string& table) {
  if (index.unique) {
    return fmt::format("CREATE UNIQUE INDEX {} ON {} ({})", index.name, table,
                       fmt::join(index.columns, ", "));
  }
  return fmt::format("ALTER TABLE {} ADD INDEX {} LOCAL USING {} ON ({})", table, index.name,
                     index.kind, fmt::join(index.columns, ", "));
}

}  // namespace hayfork::property
