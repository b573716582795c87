#include "format/number_text.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include <fmt/format.h>

namespace hayfork {
namespace {

/// Says which powers of ten are written out in full, and how an exponent looks otherwise.
struct FloatLayout {
  int least_plain_exponent;
  int most_plain_exponent;
  /// The exponent has a sign and at least two digits, as in printf.
  bool pads_exponent;
};

constexpr FloatLayout kSqlLayout{-4, 15, true};
constexpr FloatLayout kJsonLayout{-6, 20, false};

/// Holds the fewest digits that read back as a number's magnitude, in the form `1.25e+03`.
class Scientific {
 public:
  template <typename Float>
  explicit Scientific(Float number) {
    constexpr auto kFormat = std::chars_format::scientific;
    size_ = std::to_chars(buffer_, std::end(buffer_), std::abs(number), kFormat).ptr - buffer_;
  }

  std::string_view text() const { return {buffer_, size_}; }
  std::string_view mantissa() const { return text().substr(0, text().find('e')); }
  size_t digits() const { return std::max<size_t>(mantissa().size() - 1, 1); }

 private:
  char buffer_[32];
  size_t size_;
};

/// Returns whether DuckDB prints `number` with the digits of the equal double. It does so when its
/// algorithm, Grisu, gives up: if the shortest decimal lies halfway to the next float, or if two
/// decimals of that length are equally near.
bool PrintsAsDouble(float number) {
  if (!std::isnormal(number)) return false;
  const Scientific shortest(number);
  for (const float toward : {-INFINITY, INFINITY}) {
    const double halfway = (double{number} + std::nextafter(number, toward)) / 2;
    if (!std::isfinite(halfway)) continue;
    const Scientific edge(halfway);
    if (edge.digits() < shortest.digits() || edge.text() == shortest.text()) return true;
  }
  const Scientific exact(double{number});
  return exact.digits() == shortest.digits() + 1 && exact.mantissa().ends_with('5');
}

/// Appends the fewest digits that read back as `number`.
template <typename Float>
void AppendShortest(Float number, const FloatLayout& layout, std::string& out) {
  if (std::signbit(number)) out += '-';
  const Scientific shortest(number);
  const std::string_view text = shortest.text();
  if (!std::isfinite(number)) {
    out += text;
    return;
  }
  const std::string_view mantissa = shortest.mantissa();
  int exponent = 0;
  std::from_chars(&text[mantissa.size() + 2], text.data() + text.size(), exponent);
  if (text[mantissa.size() + 1] == '-') exponent = -exponent;

  const std::string_view places = mantissa.substr(std::min<size_t>(2, mantissa.size()));
  if (exponent < layout.least_plain_exponent || exponent > layout.most_plain_exponent) {
    out += layout.pads_exponent ? text : mantissa;
    if (!layout.pads_exponent) AppendNumber(exponent, out += 'e');
  } else if (exponent < 0) {
    out.append("0.").append(-exponent - 1, '0').append(1, mantissa[0]).append(places);
  } else if (exponent < std::ssize(places)) {
    (out += mantissa[0]).append(places.substr(0, exponent)).append(".");
    out += places.substr(exponent);
  } else {
    (out += mantissa[0]).append(places).append(exponent - places.size(), '0').append(".0");
  }
}

}  // namespace

void AppendPadded(uint64_t number, int width, std::string& out) {
  char digits[20];
  char* first = std::end(digits);
  for (; number > 0 || width > 0; number /= 10, --width) {
    *--first = static_cast<char>('0' + number % 10);
  }
  out.append(first, std::end(digits));
}

void AppendHex(std::string_view bytes, bool upper_case, std::string& out) {
  const std::string_view digits = upper_case ? "0123456789ABCDEF" : "0123456789abcdef";
  for (const char byte : bytes) {
    out += digits[static_cast<uint8_t>(byte) >> 4];
    out += digits[byte & 15];
  }
}

void AppendDecimal(Int128 digits, int scale, bool leading_zero, std::string& out) {
  if (digits < 0) out += '-';
  const auto magnitude = digits < 0 ? -static_cast<__uint128_t>(digits) : digits;
  const size_t start = out.size();
  if (magnitude >> 64 == 0) {
    AppendNumber(static_cast<uint64_t>(magnitude), out);
  } else {
    out += fmt::to_string(magnitude);
  }
  if (scale == 0) return;
  const int zeros = scale + (leading_zero ? 1 : 0) - static_cast<int>(out.size() - start);
  if (zeros > 0) out.insert(start, zeros, '0');
  out.insert(out.size() - scale, 1, '.');
}

// The encoding is a header of three bytes and then the magnitude, big-endian. All the bits of a
// negative number are inverted.
void AppendBignum(std::string_view bytes, std::string& out) {
  constexpr uint64_t kLimb = 1'000'000'000'000'000;
  const bool negative = !bytes.empty() && (bytes[0] & 0x80) == 0;
  std::vector<uint64_t> limbs = {0};
  for (const char byte : bytes.substr(std::min<size_t>(3, bytes.size()))) {
    uint64_t carry = static_cast<uint8_t>(negative ? ~byte : byte);
    for (uint64_t& limb : limbs) {
      carry += limb << 8;
      limb = carry % kLimb;
      carry /= kLimb;
    }
    if (carry > 0) limbs.push_back(carry);
  }
  if (negative) out += '-';
  for (auto limb = limbs.rbegin(); limb != limbs.rend(); ++limb) {
    AppendPadded(*limb, limb == limbs.rbegin() ? 1 : 15, out);
  }
}

void AppendSqlFloat(float number, std::string& out) {
  if (PrintsAsDouble(number)) return AppendShortest(double{number}, kSqlLayout, out);
  AppendShortest(number, kSqlLayout, out);
}

void AppendSqlFloat(double number, std::string& out) { AppendShortest(number, kSqlLayout, out); }
void AppendJsonFloat(double number, std::string& out) { AppendShortest(number, kJsonLayout, out); }

std::string_view NonFiniteName(double number) {
  if (std::isnan(number)) return "NaN";
  return number > 0 ? "Infinity" : "-Infinity";
}

}  // namespace hayfork
