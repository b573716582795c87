#include "core/snapshot/folder/common_type.h"

#include <algorithm>

#include <arrow/api.h>
#include <arrow/extension_type.h>

#include "core/parquet/schema_tree.h"
#include "core/table/column_names.h"
#include "core/table/promote.h"

namespace hayfork {
namespace {

using arrow::Type;
using TypePtr = std::shared_ptr<arrow::DataType>;

constexpr int kMostDecimalDigits = 38;

struct Digits {
  int whole = 0;
  int fraction = 0;
};

/// Returns how many digits an integer or a decimal type has.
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

bool HasZone(const arrow::DataType& type) {
  return type.id() == Type::TIMESTAMP &&
         !static_cast<const arrow::TimestampType&>(type).timezone().empty();
}

TypePtr CommonMoment(const TypePtr& a, const TypePtr& b) {
  // Nothing tells in which zone a date or a local time was meant.
  if (HasZone(*a) != HasZone(*b)) return nullptr;
  if (a->id() == Type::DATE32) return b;
  if (b->id() == Type::DATE32) return a;
  const auto unit = [](const TypePtr& type) {
    return static_cast<const arrow::TimestampType&>(*type).unit();
  };
  return unit(a) > unit(b) ? a : b;
}

/// Returns the common type of two that differ in more than their members, or null.
TypePtr CommonScalar(const TypePtr& a, const TypePtr& b) {
  if (a->Equals(b)) return a;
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
  if (both([](auto& type) { return type.id() == Type::STRING || IsJsonType(type); })) {
    return arrow::utf8();
  }
  return both_among({Type::STRING, Type::BINARY}) ? arrow::binary() : nullptr;
}

size_t CountLeaves(const arrow::DataType& type) {
  size_t count = 0;
  for (const auto& member : type.fields()) count += CountLeaves(*member->type());
  return std::max<size_t>(count, 1);
}

std::vector<TypeUse> MembersOf(const TypeUse& use) {
  std::vector<TypeUse> members;
  std::span<const int> rest = use.leaves;
  const arrow::DataType& parent =
      use.type->id() == Type::MAP ? *use.type->field(0)->type() : *use.type;
  for (const auto& member : parent.fields()) {
    const size_t count = std::min(CountLeaves(*member->type()), rest.size());
    members.push_back({member->type(), use.schema, rest.first(count)});
    rest = rest.subspan(count);
  }
  return members;
}

bool HoldsOnlyNull(const TypeUse& use) {
  return !use.leaves.empty() && std::ranges::all_of(use.leaves, [&](int leaf) {
    return use.schema->empty_leaves.contains(leaf);
  });
}

bool HoldsDistantMoment(const TypeUse& use) {
  return !use.leaves.empty() && use.schema->leaves_outside_ns_range.contains(use.leaves[0]);
}

bool IsInt96(const TypeUse& use) {
  return use.type->id() == Type::TIMESTAMP && !use.leaves.empty() &&
         use.schema->schema->tree().leaf(use.leaves[0]).physical_type() == parquet::Type::INT96;
}

class TypeUniter {
 public:
  explicit TypeUniter(CommonType* result) : result_(*result) {}

  TypePtr Unite(std::vector<TypeUse> uses) {
    std::erase_if(uses, [](const TypeUse& use) { return use.type->id() == Type::NA; });
    if (uses.empty()) return arrow::null();
    const auto all = [&](auto test) {
      return std::ranges::all_of(uses, [&](const TypeUse& use) { return test(*use.type); });
    };
    if (all([&](auto& type) { return type.Equals(uses[0].type); })) return uses[0].type;
    if (all([](auto& type) { return type.id() == Type::STRUCT; })) return UniteStructs(uses);
    if (all([](auto& type) { return type.id() == Type::MAP; })) {
      const TypePtr keys = UniteMember(uses, 0);
      return arrow::map(keys, UniteMember(uses, 1));
    }
    if (all([](auto& type) { return arrow::is_list(type.id()); })) {
      return arrow::list(UniteMember(uses, 0));
    }
    // If no file has a value, the first one's type is as good as any.
    if (std::ranges::all_of(uses, HoldsOnlyNull)) return uses[0].type;
    if (std::erase_if(uses, HoldsOnlyNull) > 0) return Unite(std::move(uses));
    result_.mismatches.push_back(uses);
    return UniteScalars(std::move(uses));
  }

 private:
  TypePtr UniteMember(std::span<const TypeUse> uses, size_t place) {
    std::vector<TypeUse> members;
    members.reserve(uses.size());
    for (const TypeUse& use : uses) members.push_back(MembersOf(use)[place]);
    return Unite(std::move(members));
  }

  TypePtr UniteStructs(std::span<const TypeUse> uses) {
    std::vector<std::string> names;
    for (const TypeUse& use : uses) AddNewNames(MemberSpellings(*use.type), &names);
    std::vector<std::vector<TypeUse>> by_name(names.size());
    for (const TypeUse& use : uses) {
      const std::vector<int> places = MatchNames(MemberSpellings(*use.type), names);
      const std::vector<TypeUse> members = MembersOf(use);
      for (size_t i = 0; i < members.size(); ++i) by_name[places[i]].push_back(members[i]);
    }
    arrow::FieldVector fields;
    for (size_t i = 0; i < names.size(); ++i) {
      fields.push_back(arrow::field(names[i], Unite(std::move(by_name[i]))));
    }
    return arrow::struct_(fields);
  }

  TypePtr UniteScalars(std::vector<TypeUse> uses) {
    // Spark and Hive write moments in UTC as INT96, which has no way to say so.
    if (std::ranges::any_of(uses, [](const TypeUse& use) { return HasZone(*use.type); })) {
      for (TypeUse& use : uses) {
        if (IsInt96(use)) use.type = arrow::timestamp(arrow::TimeUnit::MICRO, "UTC");
      }
    }
    // With a float first, two decimals that only a float unites are no conflict in any order.
    const auto floating = std::ranges::find_if(
        uses, [](const TypeUse& use) { return arrow::is_floating(use.type->id()); });
    const TypeUse& first = floating != uses.end() ? *floating : uses[0];
    TypePtr common = first.type;
    for (const TypeUse& use : uses) {
      common = CommonScalar(common, use.type);
      if (common) continue;
      const auto other = std::ranges::find_if(
          uses, [&](const TypeUse& each) { return !CommonScalar(each.type, use.type); });
      const TypeUse& rival = other != uses.end() ? *other : first;
      result_.conflict = &rival < &use ? std::pair(rival, use) : std::pair(use, rival);
      return arrow::utf8();
    }
    result_.has_decimals_as_doubles |=
        floating != uses.end() && std::ranges::any_of(uses, [](const TypeUse& use) {
          return arrow::is_decimal(use.type->id());
        });
    if (CountsNanoseconds(*common) && std::ranges::any_of(uses, HoldsDistantMoment)) {
      return arrow::timestamp(arrow::TimeUnit::MICRO, HasZone(*common) ? "UTC" : "");
    }
    return common;
  }

  CommonType& result_;
};

}  // namespace

CommonType FindCommonType(std::vector<TypeUse> uses) {
  CommonType common;
  common.type = TypeUniter(&common).Unite(std::move(uses));
  return common;
}

bool CountsNanoseconds(const arrow::DataType& type) {
  return type.id() == Type::TIMESTAMP &&
         static_cast<const arrow::TimestampType&>(type).unit() == arrow::TimeUnit::NANO;
}

}  // namespace hayfork
