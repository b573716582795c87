#include "engine/key_lookup.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include <arrow/api.h>
#include <arrow/compute/cast.h>

#include "core/base/error.h"
#include "core/index/kind.h"
#include "core/predicate/sql_type.h"
#include "core/predicate/value_key.h"
#include "core/scan/hex_ids.h"
#include "core/scan/key_fetch.h"
#include "core/table/conform.h"
#include "core/table/gather.h"
#include "core/table/stored_type.h"

namespace hayfork {
namespace {

/// Returns the position, among the table's indexes, of the one to ask.
arrow::Result<size_t> ChooseKeyIndex(const TableDefinition& table, const std::vector<int>& key) {
  const std::vector<int>& wanted = key.empty() ? table.primary_key : key;
  std::vector<size_t> fitting;
  std::vector<std::string> offered;
  for (size_t i = 0; i < table.indexes.size(); ++i) {
    if (!table.indexes[i]->kind->finds_keys || table.indexes[i]->is_nested()) continue;
    const std::vector<int> columns = ColumnsOf(*table.indexes[i]);
    if (wanted.empty() || std::ranges::is_permutation(columns, wanted)) fitting.push_back(i);
    std::vector<std::string> names;
    names.reserve(columns.size());
    for (int column : columns) names.push_back(table.schema->field(column)->name());
    offered.push_back(fmt::format("({})", fmt::join(names, ", ")));
  }
  if (offered.empty()) return Invalid("a lookup needs a hash index, and there is none; add one");
  if (fitting.empty()) {
    return Invalid("no hash index is on those columns; add one, or look up by {}",
                   fmt::join(offered, " or "));
  }
  if (wanted.empty() && fitting.size() > 1) {
    return Invalid("there is no primary key; say which key to look up by: {}",
                   fmt::join(offered, " or "));
  }
  return fitting.front();
}

/// Holds one column of a batch of keys, in the encoding of the table's column.
class KeyParts {
 public:
  arrow::Status Encode(std::shared_ptr<arrow::Array> keys, const arrow::Field& column) {
    parts_.resize(keys->length());
    if (keys->null_count() == keys->length()) return arrow::Status::OK();
    ARROW_RETURN_NOT_OK(keys->ValidateFull());
    ARROW_ASSIGN_OR_RAISE(const auto stored, StoredType(keys->type()));
    if (!StoresInPlace(*keys->type(), *stored)) {
      ARROW_ASSIGN_OR_RAISE(keys, Conform(keys, stored));
    }
    const KeyType wanted = *KeyTypeOf(*column.type());
    const std::optional<KeyType> given = KeyTypeOf(*stored);
    if (given && given->SameKeys(wanted)) return Borrow(std::move(keys));
    if (given && given->family == KeyType::kText && wanted.family == KeyType::kBlob) {
      // As in SQL, which takes plain text for its bytes.
      ARROW_RETURN_NOT_OK(Borrow(keys));
      if (HexId()) return arrow::Status::OK();
    }
    const bool exact_numbers = given && given->family == KeyType::kNumber;
    if (exact_numbers && (wanted.family == KeyType::kNumber || wanted.family == KeyType::kFloat)) {
      if (EncodeNumbers(*keys, *given, wanted)) return arrow::Status::OK();
    } else if (given && given->family == wanted.family) {
      const auto cast = arrow::compute::Cast(*keys, column.type());
      if (cast.ok()) return Borrow(*cast);
    }
    return Invalid("keys of type {} do not convert exactly to {}", SqlTypeName(*stored),
                   SqlTypeName(*column.type()));
  }

  /// Returns the part of key `i`, or nothing for a value that no row can hold.
  const std::optional<std::string_view>& operator[](int64_t i) const { return parts_[i]; }

  /// Returns the first part if all parts look like ids in hex digits.
  std::optional<std::string_view> HexId() const {
    std::optional<std::string_view> first;
    for (const auto& part : parts_) {
      if (part && !LooksLikeHexId(*part)) return std::nullopt;
      if (!first) first = part;
    }
    return first;
  }

 private:
  arrow::Status Borrow(std::shared_ptr<arrow::Array> keys) {
    keys_ = std::move(keys);
    buffers_.resize(parts_.size());
    const ColumnView view(*keys_->data());
    for (int64_t i = 0; i < keys_->length(); ++i) {
      if (!view.IsNull(i)) parts_[i] = view.KeyAt(i, buffers_[i]);
    }
    return arrow::Status::OK();
  }

  /// A number that a column of integers or decimals cannot hold is in none of its rows. One that a
  /// float cannot hold might be, once rounded; then this returns false.
  bool EncodeNumbers(const arrow::Array& keys, const KeyType& given, const KeyType& wanted) {
    if (given.form == KeyType::kUnsignedWide) return false;
    buffers_.resize(parts_.size());
    const ColumnView view(*keys.data());
    for (int64_t i = 0; i < keys.length(); ++i) {
      if (view.IsNull(i)) continue;
      Int128 digits = 0;
      if (given.form == KeyType::kWide) {
        std::memcpy(&digits, view.Stored(i), sizeof(digits));
      } else if (given.form == KeyType::kWord) {
        digits = static_cast<int64_t>(view.Word(i) ^ kSignBit);
      } else {
        digits = view.Word(i);
      }
      auto scale = given.scale;
      for (; scale > 0 && digits % 10 == 0; --scale) digits /= 10;
      const std::optional<Key> key = NumberKey(digits, scale, wanted);
      if (key) {
        std::ranges::copy(*key, buffers_[i].begin());
        parts_[i] = std::string_view(buffers_[i].data(), key->size());
      } else if (wanted.family == KeyType::kFloat) {
        return false;
      }
    }
    return true;
  }

  std::shared_ptr<arrow::Array> keys_;
  std::vector<KeyBuffer> buffers_;
  std::vector<std::optional<std::string_view>> parts_;
};

/// Encodes the keys for each of the index's columns. `given` says which column each array is for.
arrow::Result<std::vector<KeyParts>> EncodeKeys(const Table& table, const TableIndex& index,
                                                const std::vector<int>& given,
                                                const arrow::ArrayVector& keys) {
  const std::vector<int> columns = ColumnsOf(*index.definition);
  // An empty list does not show how many columns its keys would have.
  if (keys.size() == 1 && keys[0]->length() == 0) return std::vector<KeyParts>(columns.size());
  if (keys.size() != columns.size()) {
    return Invalid("the key has {} columns, but the keys given have {}", columns.size(),
                   keys.size());
  }
  std::vector<KeyParts> encoded(columns.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    const auto& array = keys[std::ranges::find(given, columns[i]) - given.begin()];
    if (array->length() != keys[0]->length()) return Invalid("the keys' columns differ in length");
    const arrow::Field& field = *table.definition()->schema->field(columns[i]);
    ARROW_RETURN_NOT_OK(
        At(fmt::format("column \"{}\"", field.name()), encoded[i].Encode(array, field)));
  }
  return encoded;
}

/// Returns a warning for keys that found nothing and look like the hex digits of a blob, or else
/// "".
std::string WarnOfHex(const arrow::Schema& schema, const IndexDefinition& index,
                      std::span<const KeyParts> encoded) {
  for (size_t i = 0; i < encoded.size(); ++i) {
    const auto digits =
        index.key_types[i].family == KeyType::kBlob ? encoded[i].HexId() : std::nullopt;
    if (!digits) continue;
    return DescribeHexMistake(FieldLabel(schema, index.fields[i]), *digits) +
           " in SQL, or bytes.fromhex() in Python";
  }
  return "";
}

}  // namespace

arrow::Result<KeyedRows> LookUpKeys(const Table& table, const KeyLookup& lookup,
                                    const std::string& time_zone,
                                    std::shared_ptr<const ReadContext> context) {
  const TableDefinition& definition = *table.definition();
  ARROW_ASSIGN_OR_RAISE(std::vector<int> key, definition.Columns(lookup.key_columns));
  ARROW_ASSIGN_OR_RAISE(const size_t chosen, ChooseKeyIndex(definition, key));
  if (key.empty()) key = ColumnsOf(*definition.indexes[chosen]);

  ARROW_ASSIGN_OR_RAISE(std::vector<int> columns, definition.Columns(lookup.columns));
  if (columns.empty()) {
    columns.resize(definition.schema->num_fields());
    std::iota(columns.begin(), columns.end(), 0);
  }
  arrow::FieldVector fields;
  for (int column : columns) {
    const arrow::Field& stored = *definition.schema->field(column);
    ARROW_ASSIGN_OR_RAISE(auto type, ResultType(stored.type(), time_zone));
    fields.push_back(arrow::field(stored.name(), std::move(type)));
  }
  const auto schema = arrow::schema(std::move(fields));

  const TableIndex& index = table.indexes()[chosen];
  ARROW_ASSIGN_OR_RAISE(const auto encoded, EncodeKeys(table, index, key, lookup.keys));
  // A key that no row can hold is left out, so `places` has the position of each one that is asked.
  const int64_t count = lookup.keys[0]->length();
  std::vector<std::string_view> parts;
  std::vector<int64_t> places;
  parts.reserve(count * encoded.size());
  places.reserve(count);
  for (int64_t i = 0; i < count; ++i) {
    if (std::ranges::any_of(encoded, [&](const KeyParts& part) { return !part[i]; })) continue;
    for (const KeyParts& part : encoded) parts.push_back(*part[i]);
    places.push_back(i);
  }
  ARROW_ASSIGN_OR_RAISE(RowsByKey rows,
                        FetchByKeys(table, index, parts, columns, std::move(context)));
  KeyedRows found{.keys = std::move(rows.keys)};
  for (int64_t& place : found.keys) place = places[place];
  if (found.keys.empty()) found.warning = WarnOfHex(*definition.schema, *index.definition, encoded);
  arrow::RecordBatchVector batches;
  ARROW_RETURN_NOT_OK(GatherBatches(rows.fetched.rows, columns, schema, &batches));
  ARROW_ASSIGN_OR_RAISE(found.rows, arrow::Table::FromRecordBatches(schema, batches));
  return found;
}

}  // namespace hayfork
