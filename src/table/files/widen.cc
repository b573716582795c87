#include "table/files/widen.h"

#include <algorithm>

#include <arrow/api.h>
#include <arrow/compute/cast.h>
#include <arrow/extension_type.h>

#include "base/names.h"
#include "table/conform.h"
#include "table/stored_type.h"

namespace hayfork {
namespace {

using arrow::Type;
using ArrayPtr = std::shared_ptr<arrow::Array>;
using TypePtr = std::shared_ptr<arrow::DataType>;

constexpr int kMostDecimalDigits = 38;

struct Digits {
  int whole = 0;
  int fraction = 0;
};

/// Of an integer or a decimal.
Digits DigitsOf(const arrow::DataType& type) {
  if (type.id() == Type::DECIMAL128) {
    const auto& decimal = static_cast<const arrow::DecimalType&>(type);
    return {decimal.precision() - decimal.scale(), decimal.scale()};
  }
  if (type.bit_width() == 64) return {type.id() == Type::UINT64 ? 20 : 19};
  return {type.bit_width() == 32 ? 10 : type.bit_width() == 16 ? 5 : 3};
}

TypePtr CommonNumber(const TypePtr& a, const TypePtr& b) {
  if (arrow::is_floating(a->id()) || arrow::is_floating(b->id())) return arrow::float64();
  if (arrow::is_integer(a->id()) && arrow::is_integer(b->id())) {
    if (arrow::is_signed_integer(a->id()) == arrow::is_signed_integer(b->id())) {
      return a->bit_width() > b->bit_width() ? a : b;
    }
    const auto signed_bits = [](const TypePtr& type) {
      return type->bit_width() * (arrow::is_signed_integer(type->id()) ? 1 : 2);
    };
    const int bits = std::max(signed_bits(a), signed_bits(b));
    if (bits <= 64)
      return bits == 16 ? arrow::int16() : bits == 32 ? arrow::int32() : arrow::int64();
  }
  const int scale = std::max(DigitsOf(*a).fraction, DigitsOf(*b).fraction);
  const int precision = std::max(DigitsOf(*a).whole, DigitsOf(*b).whole) + scale;
  return precision <= kMostDecimalDigits ? arrow::decimal128(precision, scale) : nullptr;
}

TypePtr CommonMoment(const TypePtr& a, const TypePtr& b) {
  if (a->id() == Type::DATE32) return b;
  if (b->id() == Type::DATE32) return a;
  const auto& x = static_cast<const arrow::TimestampType&>(*a);
  const auto& y = static_cast<const arrow::TimestampType&>(*b);
  return arrow::timestamp(std::max(x.unit(), y.unit()), std::max(x.timezone(), y.timezone()));
}

int FindMember(const arrow::FieldVector& members, const std::string& name) {
  auto found = std::ranges::find(members, name, &arrow::Field::name);
  if (found == members.end()) {
    found = std::ranges::find_if(members, [&](auto& each) { return SameName(each->name(), name); });
  }
  return found == members.end() ? -1 : static_cast<int>(found - members.begin());
}

TypePtr CommonStruct(const arrow::DataType& a, const arrow::DataType& b) {
  arrow::FieldVector members = a.fields();
  for (const auto& member : b.fields()) {
    const int place = FindMember(members, member->name());
    if (place < 0) {
      members.push_back(member);
      continue;
    }
    const TypePtr common = CommonType(members[place]->type(), member->type());
    if (!common) return nullptr;
    members[place] = members[place]->WithType(common);
  }
  return arrow::struct_(members);
}

TypePtr CommonMap(const arrow::MapType& a, const arrow::MapType& b) {
  const TypePtr keys = CommonType(a.key_type(), b.key_type());
  const TypePtr items = CommonType(a.item_type(), b.item_type());
  return keys && items ? arrow::map(keys, items) : nullptr;
}

bool IsJson(const arrow::DataType& type) {
  return type.id() == Type::EXTENSION &&
         static_cast<const arrow::ExtensionType&>(type).extension_name() == "arrow.json";
}

/// `array` is of a result type.
arrow::Result<ArrayPtr> Convert(const ArrayPtr& array, const TypePtr& type) {
  if (array->type()->Equals(type)) return array;
  if (array->null_count() == array->length()) return arrow::MakeArrayOfNull(type, array->length());
  if (IsJson(*array->type())) {
    return Convert(static_cast<const arrow::ExtensionArray&>(*array).storage(), type);
  }
  if (array->type_id() == Type::FIXED_SIZE_LIST && type->id() == Type::LIST) {
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr lists,
                          arrow::compute::Cast(*array, arrow::list(array->type()->field(0))));
    return Convert(lists, type);
  }
  if (!arrow::is_nested(type->id())) {
    auto options = arrow::compute::CastOptions::Safe();
    options.allow_float_truncate = true;
    return arrow::compute::Cast(*array, type, options);
  }

  // The members keep their lengths and offsets, so the parent's buffers serve as they are.
  const arrow::ArrayData& from = *array->data();
  const std::shared_ptr<arrow::ArrayData> to = from.Copy();
  to->type = type;
  to->child_data.clear();
  for (const auto& member : type->fields()) {
    const int place =
        type->id() == Type::STRUCT ? FindMember(from.type->fields(), member->name()) : 0;
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr child,
                          place < 0
                              ? arrow::MakeArrayOfNull(member->type(), from.offset + from.length)
                              : Convert(arrow::MakeArray(from.child_data[place]), member->type()));
    to->child_data.push_back(child->data());
  }
  return arrow::MakeArray(to);
}

}  // namespace

TypePtr CommonType(const TypePtr& a, const TypePtr& b) {
  if (a->Equals(b) || b->id() == Type::NA) return a;
  if (a->id() == Type::NA) return b;
  const auto both = [&](auto test) { return test(*a) && test(*b); };
  const auto both_among = [&](std::initializer_list<Type::type> ids) {
    return both(
        [&](const arrow::DataType& type) { return std::ranges::count(ids, type.id()) > 0; });
  };
  if (both([](auto& type) {
        return arrow::is_numeric(type.id()) || arrow::is_decimal(type.id());
      })) {
    return CommonNumber(a, b);
  }
  if (both_among({Type::DATE32, Type::TIMESTAMP})) return CommonMoment(a, b);
  if (both_among({Type::TIME64})) return arrow::time64(arrow::TimeUnit::NANO);
  if (both([](auto& type) { return type.id() == Type::STRING || IsJson(type); })) {
    return arrow::utf8();
  }
  if (both_among({Type::STRING, Type::BINARY})) return arrow::binary();
  if (both_among({Type::STRUCT})) return CommonStruct(*a, *b);
  if (both_among({Type::MAP})) {
    return CommonMap(static_cast<const arrow::MapType&>(*a),
                     static_cast<const arrow::MapType&>(*b));
  }
  if (!both_among({Type::LIST, Type::FIXED_SIZE_LIST})) return nullptr;
  const TypePtr elements = CommonType(a->field(0)->type(), b->field(0)->type());
  return elements ? arrow::list(elements) : nullptr;
}

arrow::Result<ArrayPtr> WidenArray(const ArrayPtr& array, const TypePtr& type) {
  if (StoresInPlace(*array->type(), *type)) return array;
  ARROW_ASSIGN_OR_RAISE(const TypePtr own, StoredType(array->type()));
  if (own->Equals(type)) return Conform(array, type);
  ARROW_ASSIGN_OR_RAISE(const TypePtr plain, ResultType(array->type(), "UTC"));
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr conformed, Conform(array, plain));
  return Convert(conformed, type);
}

}  // namespace hayfork
