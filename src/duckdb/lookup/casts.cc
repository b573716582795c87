#include "duckdb/lookup/casts.h"

#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>

#include "core/predicate/key.h"

namespace hayfork::lookup {
namespace {

using duckdb::LogicalTypeId;

bool IsDecimal(const duckdb::LogicalType& type) { return type.id() == LogicalTypeId::DECIMAL; }

size_t BytesOf(const duckdb::LogicalType& type) {
  return duckdb::GetTypeIdSize(type.InternalType());
}

/// Returns the scale of a number whose key is a signed word.
std::optional<int> ScaleOfWord(const duckdb::LogicalType& type) {
  if ((!type.IsIntegral() && !IsDecimal(type)) || BytesOf(type) > sizeof(int64_t) ||
      type.id() == LogicalTypeId::UBIGINT) {
    return std::nullopt;
  }
  return IsDecimal(type) ? duckdb::DecimalType::GetScale(type) : 0;
}

}  // namespace

const duckdb::Expression* CastInput(const duckdb::Expression& expression) {
  if (!duckdb::BoundCastExpression::IsCast(expression)) return nullptr;
  return &duckdb::BoundCastExpression::Child(expression.Cast<duckdb::BoundFunctionExpression>());
}

bool KeepsValues(const duckdb::LogicalType& from, const duckdb::LogicalType& to) {
  if (from == to) return true;
  if (from.IsIntegral() && to.IsIntegral()) {
    return BytesOf(to) > BytesOf(from) && (to.IsSigned() || from.IsUnsigned());
  }
  if (IsDecimal(to) &&
      (IsDecimal(from) || (from.IsIntegral() && BytesOf(from) <= sizeof(int64_t)))) {
    uint8_t width = 0;
    uint8_t scale = 0;
    from.GetDecimalProperties(width, scale);
    const int new_scale = duckdb::DecimalType::GetScale(to);
    return new_scale >= scale && duckdb::DecimalType::GetWidth(to) - new_scale >= width - scale;
  }
  return from.id() == LogicalTypeId::FLOAT && to.id() == LogicalTypeId::DOUBLE;
}

std::optional<int64_t> LargestUnchanged(const duckdb::LogicalType& type,
                                        const duckdb::LogicalType& field) {
  if (!type.IsNumeric() || type.id() == LogicalTypeId::DOUBLE) {
    return type == field ? std::optional<int64_t>(0) : std::nullopt;
  }
  if (!ScaleOfWord(type) || ScaleOfWord(type) != ScaleOfWord(field)) return std::nullopt;
  if (IsDecimal(type)) {
    return static_cast<int64_t>(PowerOfTen(duckdb::DecimalType::GetWidth(type)) - 1);
  }
  if (!type.IsSigned()) return std::nullopt;
  return INT64_MAX >> (64 - 8 * BytesOf(type));
}

}  // namespace hayfork::lookup
