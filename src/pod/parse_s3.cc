#include "pod/parse_s3.h"

#include "core/base/units.h"

namespace hayfork {
namespace {

arrow::Result<int64_t> ParseTimeoutMs(const Setting& setting) {
  ARROW_ASSIGN_OR_RAISE(const std::string text, setting.Text());
  const auto time = ParseDuration(text);
  if (time && *time <= std::chrono::days(1)) return time->count();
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
