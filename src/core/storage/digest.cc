#include "core/storage/digest.h"

#include <algorithm>

#include <arrow/util/endian.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace hayfork {

std::string MakeIdentity(std::initializer_list<int64_t> numbers) {
  constexpr size_t kIdentityBytes = 15;
  std::array<int64_t, 4> words{};
  std::transform(numbers.begin(), numbers.begin() + std::min(numbers.size(), words.size()),
                 words.begin(), [](int64_t n) { return arrow::bit_util::ToLittleEndian(n); });
  XXH128_canonical_t digest;
  XXH128_canonicalFromHash(&digest, XXH3_128bits(words.data(), sizeof(words)));
  return {reinterpret_cast<const char*>(digest.digest), kIdentityBytes};
}

int64_t DigestText(std::string_view text) {
  return static_cast<int64_t>(XXH3_64bits(text.data(), text.size()));
}

std::string ObjectIdentity(const FileInfo& object) {
  if (object.version.empty()) return UntaggedIdentity(object);
  return MakeIdentity({DigestText(UntaggedIdentity(object)), DigestText(object.version)});
}

std::string UntaggedIdentity(const FileInfo& object) {
  // Some servers list milliseconds, but a HEAD tells only the second, and the two must agree.
  constexpr int64_t kNanosecondsPerSecond = 1'000'000'000;
  return MakeIdentity(
      {object.size, object.modified_ns / kNanosecondsPerSecond, DigestText(object.path)});
}

ListingDigest DigestListing(std::span<const FileInfo> files, size_t skipped_bytes) {
  XXH3_state_t state;
  XXH3_INITSTATE(&state);
  XXH3_128bits_reset(&state);
  for (const FileInfo& file : files) {
    // A path holds no NUL, so its terminator marks where the identity starts.
    const size_t start = std::min(skipped_bytes, file.path.size());
    XXH3_128bits_update(&state, file.path.c_str() + start, file.path.size() - start + 1);
    XXH3_128bits_update(&state, file.identity.data(), file.identity.size());
  }
  const XXH128_hash_t digest = XXH3_128bits_digest(&state);
  return {digest.low64, digest.high64};
}

}  // namespace hayfork
