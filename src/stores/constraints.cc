#include "stores/constraints.h"

#include <algorithm>

#include <arrow/api.h>

#include "core/base/error.h"
#include "core/base/names.h"
#include "core/index/repeats.h"
#include "core/predicate/field_function.h"

namespace hayfork {
namespace {

constexpr size_t kLongestValue = 100;

std::string DescribeBytes(std::string_view bytes, KeyType::Family family) {
  size_t shown = std::min(bytes.size(), kLongestValue);
  const char* more = shown < bytes.size() ? "..." : "";
  if (family == KeyType::kText) {
    while (shown > 0 && shown < bytes.size() && (bytes[shown] & 0xC0) == 0x80) --shown;
    return Quote(bytes.substr(0, shown), '\'') + more;
  }
  std::string hex;
  for (size_t i = 0; i < shown; ++i) {
    if (family == KeyType::kUuid && i >= 4 && i <= 10 && i % 2 == 0) hex += '-';
    hex += fmt::format("{:02x}", static_cast<uint8_t>(bytes[i]));
  }
  return (family == KeyType::kUuid ? "'" + hex + "'" : "unhex('" + hex + "')") + more;
}

std::string DescribeValue(RowRef row, int column) {
  const ColumnView& view = row.fragment->column(column);
  if (view.IsNull(row.offset)) return "NULL";
  const std::shared_ptr<arrow::Array> array = row.fragment->batch()->column(column);
  const KeyType type = *KeyTypeOf(*array->type());
  if (type.form == KeyType::kBytes) return DescribeBytes(view.Bytes(row.offset), type.family);
  if (type.family == KeyType::kNumber && !type.is_word() && type.scale == 0) {
    UInt128 number = 0;
    std::memcpy(&number, view.Stored(row.offset), sizeof(number));
    if (type.form == KeyType::kUnsignedWide) return fmt::format("{}", number);
    return fmt::format("{}", static_cast<Int128>(number));
  }
  auto scalar = array->GetScalar(row.offset);
  if (scalar.ok() && array->type_id() == arrow::Type::DICTIONARY) {
    scalar = static_cast<const arrow::DictionaryScalar&>(**scalar).GetEncodedValue();
  }
  return scalar.ok() ? (*scalar)->ToString() : "?";
}

std::string KeyName(const IndexDefinition& index) {
  if (index.name == kPrimaryKeyIndex) return "duplicate primary key";
  return fmt::format("duplicate key in unique index \"{}\"", index.name);
}

std::string DescribeFields(RowRef row, std::span<const FieldRef> fields) {
  std::vector<std::string> names;
  std::vector<std::string> values;
  for (const FieldRef& field : fields) {
    const auto spell = [&](const std::string& argument) {
      if (!field.is_computed()) return argument;
      return fmt::format("{}({})", FindFieldFunction(field.path.back().kind)->name, argument);
    };
    names.push_back(spell(row.fragment->batch()->column_name(field.column)));
    values.push_back(spell(DescribeValue(row, field.column)));
  }
  if (fields.size() == 1) return names[0] + " = " + values[0];
  return fmt::format("({}) = ({})", fmt::join(names, ", "), fmt::join(values, ", "));
}

}  // namespace

std::string DescribeKey(RowRef row, std::span<const int> columns) {
  std::vector<FieldRef> fields;
  for (const int column : columns) fields.push_back({column});
  return DescribeFields(row, fields);
}

std::string DescribeKey(RowRef row, const IndexDefinition& index) {
  return DescribeFields(row, index.fields);
}

arrow::Status CheckNotNull(const TableDefinition& table, const FragmentList& added,
                           int64_t rows_before) {
  for (int column = 0; column < table.schema->num_fields(); ++column) {
    const arrow::Field& field = *table.schema->field(column);
    for (size_t i = 0; !field.nullable() && i < added.size(); ++i) {
      const ColumnView& view = added[i].column(column);
      for (int64_t row = 0; view.may_have_nulls() && row < added[i].num_rows(); ++row) {
        if (!view.IsNull(row)) continue;
        const bool in_key = std::ranges::count(table.primary_key, column) > 0;
        return Violation("row {} has NULL in column \"{}\", which is {}",
                         rows_before + added.rows(i).begin + row + 1, field.name(),
                         in_key ? "in the primary key" : "NOT NULL");
      }
    }
  }
  return arrow::Status::OK();
}

arrow::Status CheckNoRepeats(const IndexDefinition& index, const FragmentList& added,
                             int64_t rows_before) {
  ARROW_ASSIGN_OR_RAISE(const std::vector<Repeat> repeats, FindRepeats(added, index));
  if (repeats.empty()) return arrow::Status::OK();
  return Violation("{}: {} is in row {} and again in row {}", KeyName(index),
                   DescribeKey(added.Locate(repeats[0].row), index),
                   rows_before + repeats[0].earlier + 1, rows_before + repeats[0].row + 1);
}

arrow::Status CheckUniqueKeys(TableWriter& writer, const FragmentList& added,
                              const Change& change) {
  const TablePtr table = writer.table();
  for (const TableIndex& index : table->indexes()) {
    const IndexDefinition& key = *index.definition;
    if (!key.unique) continue;
    ARROW_RETURN_NOT_OK(CheckNoRepeats(key, added, change.rows_before));
    ARROW_ASSIGN_OR_RAISE(const auto collisions, writer.FindCollisions(index, added));
    for (const Collision& collision : collisions) {
      if (std::ranges::binary_search(change.erase, collision.held)) continue;
      return Violation("{}: {}, in row {} of those written, is already in the table", KeyName(key),
                       DescribeKey(added.Locate(collision.added), key),
                       change.rows_before + collision.added + 1);
    }
  }
  return arrow::Status::OK();
}

}  // namespace hayfork
