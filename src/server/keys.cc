#include "server/keys.h"

#include <openssl/evp.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include <arrow/util/string.h>
#include <boost/algorithm/string/replace.hpp>

#include "core/base/error.h"
#include "core/base/names.h"
#include "pod/parse_pod.h"
#include "server/outcome.h"

namespace hayfork {
namespace {

/// Takes a step for each byte of `presented`, whatever `key` is. The key is not empty.
bool IsKey(std::string_view presented, std::string_view key) {
  volatile size_t difference = presented.size() ^ key.size();
  size_t at = 0;
  for (const char c : presented) {
    difference = difference | static_cast<uint8_t>(c ^ key[at++]);
    at *= static_cast<size_t>(at != key.size());
  }
  return difference == 0;
}

/// Decodes Base64, and returns "" for any other text.
std::string FromBase64(std::string_view encoded) {
  std::string padded(encoded);
  padded.append(-padded.size() % 4, '=');  // Go's Flight client leaves the padding off.
  std::string bytes(padded.size(), '\0');
  const int size = EVP_DecodeBlock(reinterpret_cast<uint8_t*>(bytes.data()),
                                   reinterpret_cast<const uint8_t*>(padded.data()),
                                   static_cast<int>(padded.size()));
  const size_t padding = padded.size() - (padded.find_last_not_of('=') + 1);
  bytes.resize(std::max<int64_t>(size - static_cast<int64_t>(padding), 0));
  return bytes;
}

}  // namespace

arrow::Result<Keys> Keys::Gather(std::vector<ApiKey> listed) {
  constexpr const char* kVariable = "HAYFORK_API_KEYS";
  Keys keys;
  keys.keys_ = std::move(listed);
  if (const char* variable = std::getenv(kVariable)) {
    for (const std::string_view text : arrow::internal::SplitString(variable, ',')) {
      ARROW_ASSIGN_OR_RAISE(keys.keys_.emplace_back(),
                            At(kVariable, ParseApiKey(TrimBlanks(text))));
    }
  }
  // A key that holds another is redacted first.
  std::ranges::sort(keys.keys_, std::greater(), [](const ApiKey& key) { return key.text.size(); });
  return keys;
}

std::string Keys::KeyIn(std::string_view authorization) {
  const std::string_view scheme = authorization.substr(0, authorization.find(' '));
  const std::string_view value = TrimBlanks(authorization.substr(scheme.size()));
  if (SameName(scheme, "bearer")) return std::string(value);
  if (!SameName(scheme, "basic")) return "";
  const std::string pair = FromBase64(value);
  const size_t colon = pair.find(':');
  return colon == std::string::npos ? "" : pair.substr(colon + 1);
}

arrow::Result<Access> Keys::Check(std::string_view api_key, std::string_view authorization) const {
  if (keys_.empty()) return Access::kWrite;
  return api_key.empty() ? Match(KeyIn(authorization)) : Match(api_key);
}

arrow::Result<Access> Keys::Match(std::string_view presented) const {
  bool known = false;
  bool may_write = false;
  for (const ApiKey& key : keys_) {
    const bool same = IsKey(presented, key.text);
    known |= same;
    may_write |= same & key.may_write;
  }
  if (known) return may_write ? Access::kWrite : Access::kRead;
  return Refusal(Outcome::kUnauthenticated,
                 presented.empty() ? "a key is needed; send X-API-Key, or Authorization: Bearer"
                                   : "the key is not known; send it without its :rw");
}

std::string Keys::Redact(std::string_view text) const {
  std::string redacted(text);
  for (const ApiKey& key : keys_) boost::replace_all(redacted, key.text, "***");
  return redacted;
}

}  // namespace hayfork
