// How to reach S3. docs/s3.md describes each setting.

#pragma once

#include <cstdint>
#include <string>

#include <arrow/result.h>

namespace hayfork {

/// What is left unset comes from the usual AWS variables and profiles.
struct S3Options {
  enum class Auth : uint8_t {
    /// `key` and `secret` if they are set, else kIamRole.
    kAuto,
    kPublic,
    kKey,
    /// AWS's chain: variables, profiles, web identity, the container's or instance's role.
    kIamRole,
  };

  std::string region;
  /// `host[:port]`, after `https://`, `http://` or neither.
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
  /// How often one request is tried. When 0, AWS_MAX_ATTEMPTS or else 8.
  int max_attempts = 0;

  auto operator<=>(const S3Options&) const = default;
};

/// Checks `options`, and fills in what the environment says. Afterwards `auth` is not kAuto, and
/// `endpoint` has its scheme, or is empty for AWS itself.
arrow::Result<S3Options> ResolveS3Options(S3Options options);

/// The first of these environment variables that is not empty, or "".
std::string FirstVariable(std::initializer_list<const char*> names);

}  // namespace hayfork
