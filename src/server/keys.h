#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "pod/spec.h"

namespace hayfork {

enum class Access : uint8_t { kRead, kWrite };

/// Holds the API keys that clients may present. Any thread may use it.
class Keys {
 public:
  /// Combines the `listed` keys with those in the environment variable HAYFORK_API_KEYS.
  static arrow::Result<Keys> Gather(std::vector<ApiKey> listed);

  bool empty() const { return keys_.empty(); }

  /// Returns the access that a request's two headers grant; either may be empty. A server without
  /// keys lets anyone write. The time that this takes tells nothing of a key's bytes or length.
  arrow::Result<Access> Check(std::string_view api_key, std::string_view authorization) const;

  /// Returns the key in an Authorization header: a bearer token, or the password of Basic.
  static std::string KeyIn(std::string_view authorization);

  /// Returns `text` with every key taken out.
  std::string Redact(std::string_view text) const;

 private:
  arrow::Result<Access> Match(std::string_view presented) const;

  std::vector<ApiKey> keys_;
};

}  // namespace hayfork
