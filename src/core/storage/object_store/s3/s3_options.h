// The settings that say how to reach S3. docs/s3.md describes each setting.

#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include <arrow/result.h>

namespace hayfork {

/// The names of the settings. `s3_versioning` is accepted for Spice's pods, and has no effect.
inline constexpr auto kS3Settings = std::to_array<std::string_view>(
    {"s3_region", "s3_endpoint", "s3_auth", "s3_key", "s3_secret", "s3_session_token",
     "s3_url_style", "s3_versioning", "s3_iam_role_source", "allow_http", "client_timeout"});

/// The parsed settings. What is left unset comes from the usual AWS variables and profiles.
struct S3Options {
  enum class Auth : uint8_t {
    /// Means kKey if `key` or `secret` is set, and otherwise kIamRole.
    kAuto,
    kPublic,
    kKey,
    /// Uses AWS's chain: variables, profiles, web identity, the container's or instance's role.
    kIamRole,
  };

  std::string region;
  /// The server as `host[:port]`, after `https://`, `http://` or neither.
  std::string endpoint;
  Auth auth = Auth::kAuto;
  std::string key;
  std::string secret;
  std::string session_token;
  /// Whether the bucket goes into an endpoint's host name, rather than its path.
  bool virtual_hosts = false;
  /// Whether `endpoint` may be `http://`. One that AWS's variables or profiles name always may.
  bool allow_http = false;
  /// How long a connection may stay silent.
  int64_t timeout_ms = 30'000;
  /// How often one request is tried. 0 means AWS_MAX_ATTEMPTS, or else 8.
  int max_attempts = 0;

  /// Parses one of kS3Settings, and ignores any other name.
  arrow::Status Set(std::string_view name, const std::string& value);

  /// Returns the URL of the proxy that the environment names for `endpoint`, or "".
  std::string Proxy() const;
  /// Returns the name of the variable from which that URL comes.
  std::string_view ProxyVariable() const {
    return endpoint.starts_with("http://") ? "HTTP_PROXY" : "HTTPS_PROXY";
  }
};

/// Checks `options`, and fills in what the environment says. Afterwards `auth` is not kAuto, and
/// `endpoint` has its scheme, or is empty for AWS itself.
arrow::Result<S3Options> ResolveS3Options(S3Options options);

}  // namespace hayfork
