#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include <arrow/type_fwd.h>

namespace hayfork {

/// A statement's parameter, or one column of a key.
///
/// Booleans, numbers and strings convert to it implicitly. Every other type (a date, a decimal, a
/// blob, a list) is given as an Arrow scalar. The default value is NULL.
class Value {
 public:
  using Content = std::variant<std::monostate, bool, int64_t, uint64_t, double, std::string,
                               std::shared_ptr<arrow::Scalar>>;

  Value() = default;
  Value(std::nullptr_t) {}
  template <std::integral T>
  Value(T number) {
    if constexpr (std::same_as<T, bool>) {
      content_ = number;
    } else if (std::in_range<int64_t>(number)) {
      content_ = static_cast<int64_t>(number);
    } else {
      content_ = static_cast<uint64_t>(number);
    }
  }
  Value(double number) : content_(number) {}
  Value(std::string text) : content_(std::move(text)) {}
  Value(std::string_view text) : content_(std::string(text)) {}
  Value(const char* text) {
    if (text != nullptr) content_ = std::string(text);
  }
  template <std::derived_from<arrow::Scalar> T>
  Value(std::shared_ptr<T> scalar) {
    if (scalar) content_ = std::shared_ptr<arrow::Scalar>(std::move(scalar));
  }

  /// An integer is held as uint64_t only when int64_t is too small for it.
  const Content& content() const { return content_; }

 private:
  Content content_;
};

}  // namespace hayfork
