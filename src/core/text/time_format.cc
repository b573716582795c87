#include "core/text/time_format.h"

#include <algorithm>
#include <cstdlib>
#include <ctime>

#include "core/base/error.h"

namespace hayfork {
namespace {

/// The place of the first `%` that one of `letters` follows, perhaps after a `-`.
size_t FindDirective(std::string_view format, std::string_view letters) {
  for (size_t at = format.find('%'); at < format.size(); at = format.find('%', at + 2)) {
    const std::string_view letter = format.substr(at + (format.substr(at, 2) == "%-" ? 2 : 1), 1);
    if (letter.find_first_of(letters) == 0) return at;
  }
  return std::string_view::npos;
}

}  // namespace

arrow::Status CheckTimeFormat(std::string_view format) {
  const size_t unknown = FindDirective(format, "cCEGOsuUVwWxXZ");
  if (unknown != std::string_view::npos) {
    return Invalid("{} is not supported; read the column as text, and apply strptime()",
                   format.substr(unknown, 2));
  }
  if (FindDirective(format, "YyDF") != std::string_view::npos) return arrow::Status::OK();
  return Invalid("expected a format with a year, such as %d/%m/%Y or %Y%m%d");
}

std::optional<SpelledTime> ReadFormattedTime(std::string_view text, const std::string& format,
                                             std::string& plain) {
  constexpr int kBaseYear = 1900;
  const std::string value(text);
  const size_t fraction_at = FindDirective(format, "fgn");
  std::tm time{.tm_mday = 1};
  const char* rest = strptime(value.c_str(), format.substr(0, fraction_at).c_str(), &time);
  std::string_view fraction;
  if (rest != nullptr && fraction_at != std::string::npos) {
    fraction = rest;
    fraction = fraction.substr(0, fraction.find_first_not_of("0123456789"));
    rest = strptime(rest + fraction.size(), format.substr(fraction_at + 2).c_str(), &time);
  }
  if (rest != value.data() + value.size()) return std::nullopt;

  std::string iso =
      fmt::format("{:04}-{:02}-{:02}", time.tm_year + kBaseYear, time.tm_mon + 1, time.tm_mday);
  if (FindDirective(format, "HIRTr") != std::string::npos) {
    iso += fmt::format(" {:02}:{:02}:{:02}", time.tm_hour, time.tm_min, time.tm_sec);
    if (!fraction.empty()) iso.append(".").append(fraction);
    if (FindDirective(format, "z") != std::string::npos) {
      const auto minutes = std::abs(time.tm_gmtoff) / 60;
      iso +=
          fmt::format("{}{:02}:{:02}", time.tm_gmtoff < 0 ? '-' : '+', minutes / 60, minutes % 60);
    }
  }
  return ReadTime(iso, DateOrder::kYearFirst, plain);
}

}  // namespace hayfork
