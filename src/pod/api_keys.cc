#include "pod/api_keys.h"

#include <algorithm>

#include "core/base/error.h"

namespace hayfork {

arrow::Result<ApiKey> ParseApiKey(std::string_view text) {
  const bool may_write = text.ends_with(":rw");
  if (may_write || text.ends_with(":ro")) text.remove_suffix(3);
  if (text.empty() || !std::ranges::all_of(text, [](char c) { return c > ' ' && c <= '~'; })) {
    return Invalid("a key must be printable ASCII without spaces, and not empty");
  }
  return ApiKey{std::string(text), may_write};
}

arrow::Result<std::vector<ApiKey>> ParseApiKeys(const Setting& auth) {
  ARROW_RETURN_NOT_OK(auth.ExpectKeys("api-key api_key"));
  const Setting& section = auth.Either("api_key", "api-key");
  ARROW_RETURN_NOT_OK(section.ExpectKeys("enabled keys"));
  ARROW_ASSIGN_OR_RAISE(const bool enabled, section["enabled"].Bool(section.present()));
  std::vector<ApiKey> keys;
  if (!enabled) return keys;
  ARROW_RETURN_NOT_OK(section["keys"].Expect(Setting::kList));
  for (const Setting& item : section["keys"].children) {
    ARROW_RETURN_NOT_OK(item.Expect(Setting::kScalar));
    // Uses a copy. Otherwise a client could test guesses by seeing which are redacted in its
    // errors.
    Secrets secrets = *item.secrets;
    ARROW_ASSIGN_OR_RAISE(const std::string text, At(item.Label(), secrets.Expand(item.scalar)));
    ARROW_ASSIGN_OR_RAISE(keys.emplace_back(), At(item.Label(), ParseApiKey(text)));
  }
  if (keys.empty()) return section.Error("there are no keys; list some, or say enabled: false");
  return keys;
}

}  // namespace hayfork
