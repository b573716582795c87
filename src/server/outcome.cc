#include "server/outcome.h"

#include <memory>
#include <utility>

#include "sql/guest/guest_policy.h"

namespace hayfork {
namespace {

struct OutcomeDetail final : arrow::StatusDetail {
  explicit OutcomeDetail(Outcome given) : outcome(given) {}
  const char* type_id() const override { return "hayfork.outcome"; }
  std::string ToString() const override {
    return std::string(kOutcomeNames[static_cast<size_t>(outcome)]);
  }

  Outcome outcome;
};

}  // namespace

arrow::Status Refusal(Outcome outcome, std::string message) {
  return {arrow::StatusCode::Invalid, std::move(message), std::make_shared<OutcomeDetail>(outcome)};
}

bool IsRefusal(const arrow::Status& status) {
  return dynamic_cast<const OutcomeDetail*>(status.detail().get()) != nullptr;
}

Outcome OutcomeOf(const arrow::Status& status) {
  if (status.ok()) return Outcome::kOk;
  if (const auto* detail = dynamic_cast<const OutcomeDetail*>(status.detail().get())) {
    return detail->outcome;
  }
  if (IsForbidden(status)) return Outcome::kForbidden;
  if (status.IsCancelled()) return Outcome::kCancelled;
  return status.IsOutOfMemory() ? Outcome::kOutOfMemory : Outcome::kInvalid;
}

int HttpStatusOf(const arrow::Status& status) {
  constexpr std::array<int, kOutcomeNames.size()> kStatuses = {200, 400, 401, 403, 413,
                                                               503, 503, 504, 503};
  return kStatuses[static_cast<size_t>(OutcomeOf(status))];
}

}  // namespace hayfork
