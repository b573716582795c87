#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <arrow/status.h>

namespace hayfork::packs {

struct DamageDetail final : arrow::StatusDetail {
  const char* type_id() const override { return "damaged index"; }
  std::string ToString() const override { return type_id(); }
};

/// Makes the error for an index file whose bytes are not those that were written. `cause` is a
/// clause such as "a block fails its checksum".
[[gnu::cold, gnu::noinline]] inline arrow::Status Damaged(std::string_view cause) {
  return {arrow::StatusCode::Invalid, std::string(cause), std::make_shared<DamageDetail>()};
}

inline bool IsDamaged(const arrow::Status& status) {
  return !status.ok() && dynamic_cast<const DamageDetail*>(status.detail().get()) != nullptr;
}

}  // namespace hayfork::packs
