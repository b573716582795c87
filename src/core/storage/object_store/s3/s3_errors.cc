#include "core/storage/object_store/s3/s3_errors.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/storage/file_system.h"
#include "core/storage/object_store/environment.h"

namespace hayfork {
namespace {

bool Mentions(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(
      words, [&](std::string_view word) { return text.find(word) != std::string_view::npos; });
}

/// Finds the fault of the connection, if any, in an error of the AWS SDK.
std::optional<ConnectionFault> CurlFault(std::string_view text) {
  const size_t code = text.find("curlCode: ");
  if (code == std::string_view::npos) return std::nullopt;
  ConnectionFault fault{.detail = std::string(text.substr(code, text.find(';', code) - code))};
  if (Mentions(fault.detail, {": 5,"})) fault.kind = ConnectionFault::kProxyUnreachable;
  if (Mentions(fault.detail, {": 6,", ": 7,", ": 35,"})) fault.kind = ConnectionFault::kUnreachable;
  if (Mentions(fault.detail, {": 28,"})) fault.kind = ConnectionFault::kTimeout;
  if (Mentions(fault.detail, {": 60,"})) fault.kind = ConnectionFault::kBadCertificate;
  return fault;
}

}  // namespace

bool IsWorthRetrying(const ConnectionFault& fault, int64_t retries) {
  // Each of these has already taken the whole timeout.
  constexpr int kMostTimeouts = 3;
  if (fault.kind == ConnectionFault::kTimeout) return retries + 1 < kMostTimeouts;
  return fault.kind != ConnectionFault::kBadCertificate;
}

bool IsWorthRetrying(int http_status, std::string_view error) {
  return (http_status >= 500 && http_status != 501) || http_status == 408 || http_status == 429 ||
         Mentions(error, {"RequestTimeout", "ExpiredToken"});
}

bool IsWorthRetrying(std::string_view name, std::string_view message, bool sdk_would_retry,
                     int64_t retries) {
  if (const auto fault = CurlFault(message); fault && !IsWorthRetrying(*fault, retries))
    return false;
  // The SDK goes by an error's name, whatever its HTTP status, and knows only those of AWS.
  return sdk_would_retry || Mentions(name, {"SlowDown", "TooManyRequests", "ServerNotInitialized"});
}

arrow::Status ExplainS3Error(const S3Options& options, std::string_view action,
                             std::string_view path, const ConnectionFault& fault) {
  const auto fail = [&](std::string_view cause) {
    return arrow::Status::IOError(fmt::format("cannot {} \"{}\": {}", action, path, cause));
  };
  std::string server = options.endpoint.empty() ? "AWS" : options.endpoint;
  if (!options.Proxy().empty()) {
    // With a proxy, that is the only place that curl connects to.
    if (fault.kind == ConnectionFault::kProxyUnreachable ||
        Mentions(fault.detail, {"curlCode: 7,"})) {
      return fail(fmt::format("cannot reach the proxy to {}; see {} and NO_PROXY", server,
                              options.ProxyVariable()));
    }
    server += fmt::format(" (or the proxy in {})", options.ProxyVariable());
  }
  if (fault.kind == ConnectionFault::kBadCertificate) {
    return fail(fmt::format("the certificate of {} is not trusted; see AWS_CA_BUNDLE", server));
  }
  if (fault.kind == ConnectionFault::kTimeout) {
    return fail(fmt::format("{} does not answer in time; see client_timeout", server));
  }
  if (fault.kind == ConnectionFault::kUnreachable) {
    return fail(fmt::format("cannot reach {} ({}); see s3_endpoint or AWS_ENDPOINT_URL", server,
                            fault.detail));
  }
  return fail(fmt::format("the connection to {} broke ({}); gave up after {} attempts", server,
                          fault.detail, options.max_attempts));
}

arrow::Status ExplainS3Error(const S3Options& options, std::string_view action,
                             std::string_view path, const arrow::Status& status) {
  if (status.ok()) return status;
  const auto say = [&](std::string_view cause) {
    return fmt::format("cannot {} \"{}\": {}", action, path, cause);
  };
  const auto fail = [&](std::string_view cause) { return arrow::Status::IOError(say(cause)); };
  // Arrow tells the cause only in words: "... AWS Error KIND during X operation: detail".
  std::string text = status.message();
  if (text.starts_with("Path does not exist")) return NotFound(say("there is no such key"));
  if (const size_t start = text.rfind("AWS Error "); start != std::string::npos) {
    text.erase(0, start);
  }
  for (const std::string& secret :
       {options.secret, options.session_token, FirstVariable({"AWS_SECRET_ACCESS_KEY"}),
        FirstVariable({"AWS_SESSION_TOKEN"})}) {
    for (size_t at = 0; !secret.empty() && (at = text.find(secret, at)) != std::string::npos;) {
      text.replace(at, secret.size(), "***");
      at += 3;
    }
  }
  const std::string server = options.endpoint.empty() ? "AWS" : options.endpoint;

  if (Mentions(text, {"NO_SUCH_BUCKET", "NoSuchBucket"}))
    return fail("there is no such bucket at " + server);
  if (Mentions(text, {"NO_SUCH_KEY", "NoSuchKey", "RESOURCE_NOT_FOUND"})) {
    return NotFound(say("there is no such key"));
  }
  if (Mentions(text, {"HTTP status 416", "InvalidRange"})) return ChangedFile(path);
  if (Mentions(text, {"SIGNATURE_DOES_NOT_MATCH", "SignatureDoesNotMatch"})) {
    return fail("the secret does not match the access key; see s3_secret or AWS_SECRET_ACCESS_KEY");
  }
  if (Mentions(text, {"INVALID_ACCESS_KEY_ID", "InvalidAccessKeyId"})) {
    return fail(server + " does not know the access key; see s3_key or AWS_ACCESS_KEY_ID");
  }
  if (Mentions(text, {"ACCESS_DENIED", "AccessDenied"}) || text == "HTTP status 403 ") {
    return AccessDenied(say(options.auth == S3Options::Auth::kPublic
                                ? "access is denied without credentials; see s3_auth"
                                : "access is denied; check the credentials and what they permit"));
  }
  if (Mentions(text, {"HTTP status 301", "PermanentRedirect", "AuthorizationHeaderMalformed"})) {
    return fail(
        fmt::format("the bucket is in another region; set s3_region or AWS_REGION ({})", text));
  }
  if (Mentions(text, {"SLOW_DOWN", "SlowDown", "THROTTLING", "SERVICE_UNAVAILABLE",
                      "HTTP status 503", "HTTP status 429"})) {
    return fail(fmt::format("{} is throttling requests or unavailable; gave up after {} attempts",
                            server, options.max_attempts));
  }
  if (const auto fault = CurlFault(text)) return ExplainS3Error(options, action, path, *fault);
  return fail(text);
}

}  // namespace hayfork
