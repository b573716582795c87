// Appends numbers to a string, whatever the locale.

#pragma once

#include <charconv>
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>

#include "core/predicate/key.h"

namespace hayfork {

/// Appends an integer, or the shortest text that reads back as the same float.
template <typename Number>
void AppendNumber(Number number, std::string& out) {
  char digits[32];
  out.append(digits, std::to_chars(digits, std::end(digits), number).ptr);
}

/// Appends `number` with leading zeros up to `width` digits, which is at most 20.
void AppendPadded(uint64_t number, int width, std::string& out);

/// Appends two hex digits for each byte.
void AppendHex(std::string_view bytes, bool upper_case, std::string& out);

/// Appends `digits` / 10^`scale` with exactly `scale` places. Without `leading_zero`, a number
/// below 1 starts with its point.
void AppendDecimal(Int128 digits, int scale, bool leading_zero, std::string& out);

/// Appends a BIGNUM from DuckDB's encoding of it.
void AppendBignum(std::string_view bytes, std::string& out);

/// Appends a float as DuckDB's cast to VARCHAR does: `1.0`, `1e+16`, `1e-05`, `nan`, `-inf`.
void AppendSqlFloat(float number, std::string& out);
void AppendSqlFloat(double number, std::string& out);

/// Appends a finite number as DuckDB's to_json does: `1.0`, `0.00001`, `1e21`, `1e-7`.
void AppendJsonFloat(double number, std::string& out);

/// Returns JavaScript's name for NaN or an infinity, for which JSON has no number.
std::string_view NonFiniteName(double number);

}  // namespace hayfork
