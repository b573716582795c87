#include "core/predicate/field_function.h"

#include <algorithm>
#include <vector>

#include <arrow/api.h>
#include <arrow/extension/uuid.h>
#include <fmt/ranges.h>

#include "core/base/error.h"
#include "core/base/names.h"
#include "core/predicate/column_view.h"
#include "core/predicate/fold_case.h"
#include "core/predicate/ip_address.h"

namespace hayfork {
namespace {

bool ComputeLower(std::string_view text, std::string* key) {
  LowerCase(text, key);
  return true;
}

bool ComputeIp(std::string_view text, std::string* key) {
  const std::optional<IpAddress> address = ParseIpAddress(text);
  if (address) key->assign(BytesOfAddress(*address));
  return address.has_value();
}

constexpr FieldFunction kFieldFunctions[] = {
    {FieldStep::kLower, "lower", [] { return arrow::utf8(); }, ComputeLower},
    {FieldStep::kIp, "ip", [] { return arrow::extension::uuid(); }, ComputeIp},
};

template <typename Builder>
arrow::Result<std::shared_ptr<arrow::ArrayData>> ComputeInto(Builder& results,
                                                             const FieldFunction& function,
                                                             const arrow::ArrayData& texts) {
  ARROW_RETURN_NOT_OK(results.Reserve(texts.length));
  const ColumnView view(texts);
  std::string key;
  for (int64_t row = 0; row < texts.length; ++row) {
    const bool has_result = !view.IsNull(row) && function.compute(view.Bytes(row), &key);
    ARROW_RETURN_NOT_OK(has_result ? results.Append(std::string_view(key)) : results.AppendNull());
  }
  std::shared_ptr<arrow::ArrayData> data;
  ARROW_RETURN_NOT_OK(results.FinishInternal(&data));
  data->type = function.result_type();
  return data;
}

}  // namespace

const FieldFunction* FindFieldFunction(std::string_view name) {
  const auto* found = std::ranges::find_if(
      kFieldFunctions, [&](const FieldFunction& each) { return SameName(each.name, name); });
  return found == std::end(kFieldFunctions) ? nullptr : found;
}

const FieldFunction* FindFieldFunction(FieldStep::Kind kind) {
  const auto* found = std::ranges::find(kFieldFunctions, kind, &FieldFunction::kind);
  return found == std::end(kFieldFunctions) ? nullptr : found;
}

arrow::Result<std::shared_ptr<arrow::ArrayData>> ComputeField(const FieldFunction& function,
                                                              const arrow::ArrayData& texts) {
  const std::optional<KeyType> keys = KeyTypeOf(*texts.type);
  if (!keys || keys->family != KeyType::kText) {
    return Invalid("{} needs text, not {}", function.name, texts.type->ToString());
  }
  const int width = function.result_type()->byte_width();
  if (width > 0) {
    arrow::FixedSizeBinaryBuilder results(arrow::fixed_size_binary(width));
    return ComputeInto(results, function, texts);
  }
  arrow::BinaryBuilder results;
  return ComputeInto(results, function, texts);
}

std::string WhatIndexesTake() {
  std::vector<std::string> calls;
  for (const FieldFunction& each : kFieldFunctions) calls.push_back(std::string(each.name) + "(x)");
  return fmt::format(
      "an index takes a column, a nested field such as s.member, m['key'] or l[], or {} of one",
      fmt::join(calls, " or "));
}

}  // namespace hayfork
