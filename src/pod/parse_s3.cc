#include "pod/parse_s3.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace hayfork {
namespace {

/// Numbers with units, such as `30s` or `1m30s`.
arrow::Result<int64_t> ParseTimeoutMs(const Setting& setting) {
  constexpr std::pair<std::string_view, double> kUnits[] = {
      {"ms", 1}, {"s", 1000}, {"m", 60'000}, {"h", 3'600'000}};
  constexpr double kDayMs = 86'400'000;
  ARROW_ASSIGN_OR_RAISE(const std::string text, setting.Text());
  double total = 0;
  std::string_view rest = text;
  while (!rest.empty()) {
    double number = 0;
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), number);
    const std::string_view after = rest.substr(end - rest.data());
    const auto* unit =
        std::ranges::find_if(kUnits, [&](const auto& u) { return after.starts_with(u.first); });
    if (error != std::errc() || number < 0 || unit == std::end(kUnits)) break;
    total += number * unit->second;
    rest = after.substr(unit->first.size());
  }
  if (rest.empty() && total > 0 && total <= kDayMs) return static_cast<int64_t>(std::ceil(total));
  return setting.Error("expected a time of up to a day, such as 30s, 500ms or 2m");
}

}  // namespace

arrow::Result<S3Options> ParseS3Options(const Setting& params) {
  S3Options s3;
  ARROW_ASSIGN_OR_RAISE(s3.region, params["s3_region"].Text());
  ARROW_ASSIGN_OR_RAISE(s3.endpoint, params["s3_endpoint"].Text());
  ARROW_ASSIGN_OR_RAISE(s3.key, params["s3_key"].Text());
  ARROW_ASSIGN_OR_RAISE(s3.secret, params["s3_secret"].Text());
  ARROW_ASSIGN_OR_RAISE(s3.session_token, params["s3_session_token"].Text());
  ARROW_ASSIGN_OR_RAISE(const std::string auth, params["s3_auth"].Choice("public key iam_role"));
  if (auth == "public") s3.auth = S3Options::Auth::kPublic;
  if (auth == "key") s3.auth = S3Options::Auth::kKey;
  if (auth == "iam_role") s3.auth = S3Options::Auth::kIamRole;
  ARROW_ASSIGN_OR_RAISE(const std::string style, params["s3_url_style"].Choice("path vhost"));
  s3.virtual_hosts = style == "vhost";
  ARROW_ASSIGN_OR_RAISE(s3.allow_http, params["allow_http"].Bool(false));
  if (params["client_timeout"].present()) {
    ARROW_ASSIGN_OR_RAISE(s3.timeout_ms, ParseTimeoutMs(params["client_timeout"]));
  }
  return s3;
}

}  // namespace hayfork
