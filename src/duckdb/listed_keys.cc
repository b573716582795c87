#include "duckdb/listed_keys.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "core/predicate/column_view.h"

namespace hayfork {
namespace {

/// The count that a number's key stands for. Not for kUnsignedWide.
Int128 CountOfKey(std::string_view key, const KeyType& type) {
  const bool is_signed = type.form == KeyType::kWord || type.form == KeyType::kWide;
  const uint64_t high = LoadWord(key.data()) ^ (is_signed ? kSignBit : 0);
  if (type.is_word()) return is_signed ? Int128{static_cast<int64_t>(high)} : Int128{high};
  return static_cast<Int128>(UInt128{high} << 64 | LoadWord(key.substr(sizeof(high)).data()));
}

/// A field's key for each listed row. A row that the field cannot equal has none.
struct ListedColumn {
  std::vector<std::optional<Key>> keys;
  bool has_null = false;
};

std::optional<ListedColumn> ReadListedColumn(const ListedField& field,
                                             const arrow::RecordBatchVector& rows) {
  const KeyType& type = field.operand.type;
  ListedColumn column;
  for (const auto& batch : rows) {
    const arrow::ArrayData& data = *batch->column_data()[field.column];
    const std::optional<KeyType> given = KeyTypeOf(*data.type);
    if (!given || !TakesListedKeys(field.operand, *given, false)) return std::nullopt;
    const bool same_keys = given->SameKeys(type);
    const ColumnView values(data);
    KeyBuffer buffer;
    for (int64_t row = 0; row < data.length; ++row) {
      if (values.IsNull(row)) {
        column.has_null = true;
        column.keys.emplace_back();
      } else if (const std::string_view key = values.KeyAt(row, buffer); same_keys) {
        column.keys.emplace_back(key);
      } else {
        column.keys.push_back(CountKey(CountOfKey(key, *given), type));
      }
    }
  }
  return column;
}

/// Returns the rows in which every field has a key, or null if a NULL may match too.
std::shared_ptr<const KeyTuples> ListTuples(std::span<const ListedField> fields,
                                            std::span<const ListedColumn> columns) {
  auto tuples = std::make_shared<KeyTuples>();
  for (size_t i = 0; i < fields.size(); ++i) {
    if (fields[i].matches_null && columns[i].has_null) return nullptr;
    tuples->fields.push_back(fields[i].operand.field);
  }
  for (size_t row = 0; row < columns[0].keys.size(); ++row) {
    if (!std::ranges::all_of(columns, [&](auto& each) { return each.keys[row].has_value(); }))
      continue;
    for (const ListedColumn& column : columns) tuples->keys.push_back(*column.keys[row]);
  }
  return tuples;
}

}  // namespace

bool TakesListedKeys(const Operand& operand, const KeyType& given, bool matches_null) {
  const KeyType& own = operand.type;
  // An unnested element is also NULL where a list is shorter than its neighbours.
  if (matches_null && operand.field.is_elements()) return false;
  if (operand.wrapper == Operand::kNone) return given.SameKeys(own);
  // A cast between exact numbers of one scale changes no value, but a TRY_CAST may give NULL.
  return operand.wrapper == Operand::kCast && !matches_null && own.family == KeyType::kNumber &&
         given.family == KeyType::kNumber && given.scale == own.scale &&
         given.form != KeyType::kUnsignedWide;
}

Predicate IsAmongKeys(std::span<const ListedField> fields, const arrow::RecordBatchVector& rows) {
  std::vector<ListedColumn> columns;
  for (const ListedField& field : fields) {
    std::optional<ListedColumn> column = ReadListedColumn(field, rows);
    if (!column) return Predicate::True();
    columns.push_back(*std::move(column));
  }
  const auto tuples = fields.size() > 1 ? ListTuples(fields, columns) : nullptr;
  std::vector<Predicate> lists;
  for (size_t i = 0; i < fields.size(); ++i) {
    const FieldRef& field = fields[i].operand.field;
    std::vector<Key> keys;
    keys.reserve(columns[i].keys.size());
    for (std::optional<Key>& key : columns[i].keys) {
      if (key) keys.push_back(*std::move(key));
    }
    std::vector<Predicate> matches;
    if (!keys.empty()) {
      matches.push_back(Predicate::In(field, std::move(keys)));
      matches.back().condition.tuples = tuples;
    }
    if (fields[i].matches_null && columns[i].has_null) matches.push_back(Predicate::IsNull(field));
    lists.push_back(Predicate::Or(std::move(matches)));
  }
  return Predicate::And(std::move(lists));
}

}  // namespace hayfork
