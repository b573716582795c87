#include "core/base/error.h"

#include <array>
#include <memory>

namespace hayfork {
namespace {

struct KindDetail final : arrow::StatusDetail {
  explicit KindDetail(ErrorKind given) : kind(given) {}
  const char* type_id() const override { return "hayfork.kind"; }
  std::string ToString() const override { return std::string(NameOfKind(kind)); }

  ErrorKind kind;
};

}  // namespace

arrow::Status ErrorOfKind(ErrorKind kind, std::string message) {
  return {arrow::StatusCode::Invalid, std::move(message),
          kind == ErrorKind::kOther ? nullptr : std::make_shared<KindDetail>(kind)};
}

ErrorKind KindOfError(const arrow::Status& status) {
  const auto* detail = dynamic_cast<const KindDetail*>(status.detail().get());
  return detail != nullptr ? detail->kind : ErrorKind::kOther;
}

std::string_view NameOfKind(ErrorKind kind) {
  constexpr std::array kNames = {
      "Error",        "Constraint Error",      "Parser Error",       "Catalog Error",
      "Binder Error", "Conversion Error",      "Out of Range Error", "Invalid Input Error",
      "IO Error",     "Not implemented Error", "INTERNAL Error"};
  static_assert(kNames.size() == static_cast<size_t>(ErrorKind::kInternal) + 1);
  return kNames[static_cast<size_t>(kind)];
}

arrow::Status OutOfMemory() { return {arrow::StatusCode::OutOfMemory, "out of memory"}; }

}  // namespace hayfork
