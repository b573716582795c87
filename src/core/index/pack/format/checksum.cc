#include "core/index/pack/format/checksum.h"

#include <string>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace hayfork::packs {
namespace {

class DamageDetail final : public arrow::StatusDetail {
 public:
  const char* type_id() const override { return "damaged index"; }
  std::string ToString() const override { return type_id(); }
};

}  // namespace

uint64_t Checksum(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

Digest DigestOf(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  const uint64_t halves[] = {arrow::bit_util::ToLittleEndian(uint64_t{hash.low64}),
                             arrow::bit_util::ToLittleEndian(uint64_t{hash.high64})};
  Digest digest;
  std::memcpy(digest.data(), halves, digest.size());
  return digest;
}

struct RunningChecksum::State {
  XXH3_state_t hash;
};

RunningChecksum::RunningChecksum() : state_(std::make_unique<State>()) {
  XXH3_64bits_reset(&state_->hash);
}

RunningChecksum::~RunningChecksum() = default;

void RunningChecksum::Add(std::string_view bytes) {
  XXH3_64bits_update(&state_->hash, bytes.data(), bytes.size());
}

uint64_t RunningChecksum::value() const { return XXH3_64bits_digest(&state_->hash); }

arrow::Status Damaged(std::string_view cause) {
  return {arrow::StatusCode::Invalid, std::string(cause), std::make_shared<DamageDetail>()};
}

bool IsDamaged(const arrow::Status& status) {
  return !status.ok() && dynamic_cast<const DamageDetail*>(status.detail().get()) != nullptr;
}

}  // namespace hayfork::packs
