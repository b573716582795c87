#include "core/table/promote.h"

#include <array>
#include <charconv>
#include <cmath>

#include <arrow/api.h>
#include <arrow/compute/cast.h>
#include <arrow/extension_type.h>

#include "core/base/error.h"
#include "core/predicate/sql_type.h"
#include "core/table/column_names.h"
#include "core/table/conform.h"
#include "core/table/stored_type.h"

namespace hayfork {
namespace {

using arrow::Type;
using ArrayPtr = std::shared_ptr<arrow::Array>;
using TypePtr = std::shared_ptr<arrow::DataType>;

struct NearestDouble {
  double value = 0;
  bool is_exact = true;
};

template <typename Integer>
NearestDouble DoubleOfInteger(Integer number) {
  const auto value = static_cast<double>(number);
  return {value, static_cast<Int128>(value) == number};
}

/// Arrow's own cast is often off by one step, so that 0.07 becomes 0.07000000000000001.
NearestDouble DoubleOfDecimal(const arrow::Decimal128& number, int scale) {
  // A double holds these digits and powers of ten exactly, and a division rounds correctly.
  constexpr int kSafeDigits = 15;
  if (scale <= kSafeDigits && number.FitsInPrecision(kSafeDigits)) {
    return {static_cast<double>(static_cast<int64_t>(number)) /
            static_cast<double>(arrow::Decimal128::GetScaleMultiplier(scale).low_bits())};
  }
  const std::string text = number.ToString(scale);
  double value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  std::array<char, 96> printed{};
  char* const end =
      std::to_chars(printed.begin(), printed.end(), value, std::chars_format::fixed).ptr;
  arrow::Decimal256 back;
  int32_t precision = 0;
  int32_t back_scale = 0;
  return {value, arrow::Decimal256::FromString(std::string_view(printed.data(), end), &back,
                                               &precision, &back_scale)
                         .ok() &&
                     back_scale <= scale &&
                     back.IncreaseScaleBy(scale - back_scale) == arrow::Decimal256(number)};
}

bool MayRoundAsDouble(const arrow::DataType& type) {
  return type.id() == Type::INT64 || type.id() == Type::UINT64 || type.id() == Type::DECIMAL128;
}

/// The array's type is one that MayRoundAsDouble.
NearestDouble DoubleAt(const arrow::Array& array, int64_t row) {
  if (array.type_id() == Type::INT64) {
    return DoubleOfInteger(static_cast<const arrow::Int64Array&>(array).Value(row));
  }
  if (array.type_id() == Type::UINT64) {
    return DoubleOfInteger(static_cast<const arrow::UInt64Array&>(array).Value(row));
  }
  return DoubleOfDecimal(
      arrow::Decimal128(static_cast<const arrow::Decimal128Array&>(array).GetValue(row)),
      static_cast<const arrow::DecimalType&>(*array.type()).scale());
}

/// Builds an array of `type` that has `convert(row)` wherever `array` has a value.
template <typename Builder, typename Function>
arrow::Result<ArrayPtr> MapValues(const arrow::Array& array, const TypePtr& type,
                                  const Function& convert) {
  Builder builder(type, arrow::default_memory_pool());
  ARROW_RETURN_NOT_OK(builder.Reserve(array.length()));
  for (int64_t row = 0; row < array.length(); ++row) {
    if (array.IsNull(row)) {
      builder.UnsafeAppendNull();
    } else {
      builder.UnsafeAppend(convert(row));
    }
  }
  return builder.Finish();
}

arrow::Status CannotHold(const arrow::DataType& own, const arrow::DataType& type) {
  return Invalid(
      "other files make it {}, which cannot hold one of this file's {} values exactly; query "
      "those files separately, and cast the column",
      SqlTypeName(type), SqlTypeName(own));
}

arrow::Result<ArrayPtr> ConvertScalars(const arrow::Array& array, const TypePtr& type) {
  if (type->id() == Type::DOUBLE && MayRoundAsDouble(*array.type())) {
    bool all_exact = true;
    auto doubles = MapValues<arrow::DoubleBuilder>(array, type, [&](int64_t row) {
      const NearestDouble nearest = DoubleAt(array, row);
      all_exact &= nearest.is_exact;
      return nearest.value;
    });
    return all_exact ? doubles : CannotHold(*array.type(), *type);
  }
  auto cast = arrow::compute::Cast(array, type);
  return cast.status().IsInvalid() ? CannotHold(*array.type(), *type) : cast;
}

/// Whether a file had a say in its column's type. One has none if its footer shows only NULLs.
bool IsSameKind(const arrow::DataType& own, const arrow::DataType& type) {
  const auto kind = [](const arrow::DataType& each) {
    if (arrow::is_numeric(each.id()) || arrow::is_decimal(each.id())) return Type::DOUBLE;
    if (each.id() == Type::DATE32) return Type::TIMESTAMP;
    if (each.id() == Type::STRING) return Type::BINARY;
    return each.id();
  };
  return kind(own) == kind(type) && !(arrow::is_floating(own.id()) && type.id() != Type::DOUBLE);
}

/// `array` is of a result type.
arrow::Result<ArrayPtr> Convert(const ArrayPtr& array, const TypePtr& type) {
  if (array->type()->Equals(type)) return array;
  if (array->null_count() == array->length()) return arrow::MakeArrayOfNull(type, array->length());
  if (IsJsonType(*array->type())) {
    return Convert(static_cast<const arrow::ExtensionArray&>(*array).storage(), type);
  }
  if (array->type_id() == Type::FIXED_SIZE_LIST && type->id() == Type::LIST) {
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr lists,
                          arrow::compute::Cast(*array, arrow::list(array->type()->field(0))));
    return Convert(lists, type);
  }
  if (!IsSameKind(*array->type(), *type)) return CannotHold(*array->type(), *type);
  if (!arrow::is_nested(type->id())) return ConvertScalars(*array, type);

  // The members keep their lengths and offsets, so the parent's buffers serve as they are.
  const arrow::ArrayData& from = *array->data();
  const std::shared_ptr<arrow::ArrayData> to = from.Copy();
  to->type = type;
  to->child_data.clear();
  std::vector<int> sources = {0};
  if (type->id() == Type::STRUCT) {
    sources.assign(type->num_fields(), kNoMatch);
    const std::vector<int> places = MatchNames(MemberSpellings(*from.type), MemberSpellings(*type));
    for (int own = 0; own < std::ssize(places); ++own) {
      if (places[own] == kNoMatch) return CannotHold(*from.type, *type);
      sources[places[own]] = own;
    }
  }
  for (int member = 0; member < type->num_fields(); ++member) {
    const TypePtr& wanted = type->field(member)->type();
    ARROW_ASSIGN_OR_RAISE(
        const ArrayPtr child,
        sources[member] == kNoMatch
            ? arrow::MakeArrayOfNull(wanted, from.offset + from.length)
            : Convert(arrow::MakeArray(from.child_data[sources[member]]), wanted));
    to->child_data.push_back(child->data());
  }
  return arrow::MakeArray(to);
}

arrow::Result<ArrayPtr> AsResultType(const ArrayPtr& array) {
  ARROW_ASSIGN_OR_RAISE(const TypePtr plain, ResultType(array->type(), "UTC"));
  return Conform(array, plain);
}

/// Returns for each value one of `type` that lies just below it if `step` is -1, or above for 1.
arrow::Result<ArrayPtr> StepBeyond(const ArrayPtr& given, const TypePtr& type, int step) {
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr array, AsResultType(given));
  if (type->id() == Type::DOUBLE && MayRoundAsDouble(*array->type())) {
    return MapValues<arrow::DoubleBuilder>(*array, type, [&](int64_t row) {
      return std::nextafter(DoubleAt(*array, row).value, step * HUGE_VAL);
    });
  }
  if (type->id() != Type::TIMESTAMP) return CannotHold(*array->type(), *type);
  auto truncating = arrow::compute::CastOptions::Safe();
  truncating.allow_time_truncate = true;
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr moments, arrow::compute::Cast(*array, type, truncating));
  return MapValues<arrow::TimestampBuilder>(*moments, type, [&](int64_t row) {
    return static_cast<const arrow::TimestampArray&>(*moments).Value(row) + step;
  });
}

}  // namespace

bool IsJsonType(const arrow::DataType& type) {
  return type.id() == Type::EXTENSION &&
         static_cast<const arrow::ExtensionType&>(type).extension_name() == "arrow.json";
}

arrow::Result<ArrayPtr> PromoteArray(const ArrayPtr& array, const TypePtr& type) {
  if (StoresInPlace(*array->type(), *type)) return array;
  ARROW_ASSIGN_OR_RAISE(const TypePtr own, StoredType(array->type()));
  if (own->Equals(type)) return Conform(array, type);
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr plain, AsResultType(array));
  return Convert(plain, type);
}

std::optional<ValueBounds> BoundValues(const ArrayPtr& array, const TypePtr& type) {
  const arrow::Result<ArrayPtr> lower = StepBeyond(array, type, -1);
  const arrow::Result<ArrayPtr> upper = StepBeyond(array, type, 1);
  if (!lower.ok() || !upper.ok()) return std::nullopt;
  return ValueBounds{*lower, *upper};
}

}  // namespace hayfork
