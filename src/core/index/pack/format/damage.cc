#include "core/index/pack/format/damage.h"

#include <memory>
#include <string>

namespace hayfork::packs {
namespace {

class DamageDetail final : public arrow::StatusDetail {
 public:
  const char* type_id() const override { return "damaged index"; }
  std::string ToString() const override { return type_id(); }
};

}  // namespace

arrow::Status Damaged(std::string_view cause) {
  return {arrow::StatusCode::Invalid, std::string(cause), std::make_shared<DamageDetail>()};
}

bool IsDamaged(const arrow::Status& status) {
  return !status.ok() && dynamic_cast<const DamageDetail*>(status.detail().get()) != nullptr;
}

}  // namespace hayfork::packs
