#include "core/predicate/value_key.h"

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>
#include <arrow/scalar.h>
#include <arrow/util/utf8.h>

#include "core/base/error.h"
#include "core/predicate/column_view.h"
#include "core/predicate/sql_type.h"

namespace hayfork {
namespace {

constexpr int kMaxDigits = 38;

bool HasAtMost(Int128 number, int digits) {
  if (digits < 0) return number == 0;
  const Int128 limit = PowerOfTen(std::min(digits, kMaxDigits));
  return number < limit && number > -limit;
}

std::optional<Key> ScalarKey(const arrow::Scalar& scalar, const KeyType& type) {
  const std::optional<KeyType> own = KeyTypeOf(*scalar.type);
  if (!scalar.is_valid || !own) return std::nullopt;
  const auto array = arrow::MakeArrayFromScalar(scalar, 1);
  if (!array.ok() || !(*array)->ValidateFull().ok()) return std::nullopt;
  const ColumnView view(*(*array)->data());
  if (view.IsNull(0)) return std::nullopt;
  KeyBuffer buffer;
  if (own->SameKeys(type)) return Key(view.KeyAt(0, buffer));
  if (own->family != KeyType::kNumber || !own->is_word()) return std::nullopt;
  const uint64_t word = view.Word(0);
  if (own->form == KeyType::kUnsignedWord) return NumberKey(word, 0, type);
  return NumberKey(static_cast<int64_t>(word ^ kSignBit), own->scale, type);
}

}  // namespace

std::optional<Key> NumberKey(Int128 digits, int scale, const KeyType& type) {
  if (scale < 0 || scale > kMaxDigits) return std::nullopt;
  if (type.family == KeyType::kFloat) {
    // Both numbers are then exact, and one correctly rounded division is what SQL's cast does.
    const bool exact = HasAtMost(digits, type.precision) && scale <= type.precision;
    if (!exact || (scale > 0 && type.precision < std::numeric_limits<double>::digits10)) {
      return std::nullopt;
    }
    return WordKey(FloatWord(static_cast<double>(digits) / static_cast<double>(PowerOfTen(scale))));
  }
  if (type.family != KeyType::kNumber || scale > type.scale) return std::nullopt;
  if (type.scale == 0 && type.is_word()) return CountKey(digits, type);
  const int shift = type.scale - scale;
  if (shift > kMaxDigits || !HasAtMost(digits, type.precision - shift)) return std::nullopt;
  return CountKey(digits * PowerOfTen(shift), type);
}

std::optional<Key> ValueKey(const Value& value, const KeyType& type) {
  const Value::Content& content = value.content();
  if (const auto* number = std::get_if<int64_t>(&content)) return NumberKey(*number, 0, type);
  if (const auto* number = std::get_if<uint64_t>(&content)) return NumberKey(*number, 0, type);
  if (const auto* text = std::get_if<std::string>(&content)) {
    arrow::util::InitializeUTF8();
    if (type.family == KeyType::kText && arrow::util::ValidateUTF8(*text)) return *text;
  } else if (const auto* number = std::get_if<double>(&content)) {
    if (type.family == KeyType::kFloat) return WordKey(FloatWord(*number));
  } else if (const auto* flag = std::get_if<bool>(&content)) {
    if (type.family == KeyType::kBool) return CountKey(*flag ? 1 : 0, type);
  } else if (const auto* scalar = std::get_if<std::shared_ptr<arrow::Scalar>>(&content)) {
    return ScalarKey(**scalar, type);
  }
  return std::nullopt;
}

arrow::Result<std::optional<Key>> LookupKey(const Value& value, const arrow::Field& column) {
  const KeyType type = *KeyTypeOf(*column.type());
  if (std::optional<Key> key = ValueKey(value, type)) return key;
  const Value::Content& content = value.content();
  const auto* scalar = std::get_if<std::shared_ptr<arrow::Scalar>>(&content);
  if (scalar != nullptr ? !(*scalar)->is_valid : content.index() == 0) return std::nullopt;
  if (const auto* bytes = std::get_if<std::string>(&content);
      bytes && type.form == KeyType::kBytes) {
    return *bytes;
  }
  const auto* count = std::get_if<int64_t>(&content);
  if (count != nullptr && type.counts_time() && type.is_word()) return CountKey(*count, type);
  const bool integer = count != nullptr || std::holds_alternative<uint64_t>(content);
  if (integer && type.family == KeyType::kNumber) return std::nullopt;  // out of its range
  return Invalid("the key's value for \"{}\" does not convert exactly to {}", column.name(),
                 SqlTypeName(*column.type()));
}

}  // namespace hayfork
