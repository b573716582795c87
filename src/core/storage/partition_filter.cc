#include "core/storage/partition_filter.h"

#include <algorithm>
#include <charconv>
#include <compare>
#include <optional>

#include <arrow/util/uri.h>

#include "core/base/names.h"
#include "core/storage/partitions.h"

namespace hayfork {
namespace {

bool IsDecimalDigit(char c) { return c >= '0' && c <= '9'; }

/// Short enough to be exact as a double too.
std::optional<int64_t> WholeNumber(std::string_view text) {
  constexpr size_t kLongest = 15;
  int64_t number = 0;
  const char* last = std::to_address(text.end());
  const auto [end, error] = std::from_chars(std::to_address(text.begin()), last, number);
  if (error != std::errc() || end != last || text.size() > kLongest) return std::nullopt;
  return number;
}

/// As two dates have: digits in the same places, and the same separators between them. Such texts
/// sort as their values do.
bool HaveOneLayout(std::string_view a, std::string_view b) {
  constexpr size_t kLongest = std::string_view("2026-03-01 00:00:00").size();
  const auto alike = [](char x, char y) {
    if (IsDecimalDigit(x)) return IsDecimalDigit(y);
    return x == y && std::string_view("-_:T ").find(x) != std::string_view::npos;
  };
  return !a.empty() && a.size() <= kLongest && IsDecimalDigit(a[0]) &&
         std::ranges::equal(a, b, alike);
}

/// Whether SQL reads no number, time or flag in it.
bool IsOnlyText(std::string_view text) {
  constexpr std::string_view kValues[] = {"t",   "f",  "y",   "n",   "true",     "false",
                                          "yes", "no", "nan", "inf", "infinity", "epoch"};
  const char first = text.empty() ? '\0' : AsciiLower(text[0]);
  return first >= 'a' && first <= 'z' &&
         std::ranges::none_of(kValues, [&](auto value) { return SameName(text, value); });
}

/// Equal under a type, such as UUID, that reads hex digits in any case and with or without dashes.
bool MayBeOneId(std::string a, std::string b) {
  for (std::string* text : {&a, &b}) {
    std::erase_if(*text, [](char c) { return c == '-' || c == '{' || c == '}'; });
  }
  return SameName(a, b);
}

bool OrderFails(std::strong_ordering order, PartitionTest::Kind kind) {
  // clang-format off
  switch (kind) {
    case PartitionTest::kLess: return std::is_gteq(order);
    case PartitionTest::kLessEqual: return std::is_gt(order);
    case PartitionTest::kGreater: return std::is_lteq(order);
    case PartitionTest::kGreaterEqual: return std::is_lt(order);
    case PartitionTest::kIn: break;
  }
  // clang-format on
  return std::is_neq(order);
}

bool SurelyFails(const std::string& value, PartitionTest::Kind kind,
                 const PartitionTest::Literal& literal) {
  const bool as_text = OrderFails(value <=> literal.text, kind);
  const std::optional<int64_t> number = WholeNumber(value);
  const std::optional<int64_t> other = WholeNumber(literal.text);
  if (number && other) {
    return OrderFails(*number <=> *other, kind) && (literal.is_number || as_text);
  }
  if (literal.is_number) return false;
  if (HaveOneLayout(value, literal.text)) return as_text;
  return kind == PartitionTest::kIn && IsOnlyText(literal.text) && !MayBeOneId(value, literal.text);
}

}  // namespace

bool PartitionTest::IsOf(std::string_view folder) const {
  const size_t sign = folder.find('=');
  return sign != std::string_view::npos && sign > 0 &&
         SameName(arrow::util::UriUnescape(folder.substr(0, sign)), column);
}

bool PartitionFilter::Tests(std::string_view folder) const {
  return std::ranges::any_of(tests, [&](const auto& test) { return test.IsOf(folder); });
}

bool PartitionFilter::RulesOut(std::string_view folder) const {
  const std::string_view written = folder.substr(folder.find('=') + 1);
  // Where a folder has no value, its files may have one.
  if (written == "__HIVE_DEFAULT_PARTITION__" || MayMeanNull(written)) return false;
  const std::string value = arrow::util::UriUnescape(written);
  return std::ranges::any_of(tests, [&](const PartitionTest& test) {
    return test.IsOf(folder) && std::ranges::all_of(test.literals, [&](const auto& literal) {
             return SurelyFails(value, test.kind, literal);
           });
  });
}

}  // namespace hayfork
