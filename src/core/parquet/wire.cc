#include "core/parquet/wire.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/base/error.h"

namespace hayfork::pq {

uint32_t Checksum(Bytes bytes) {
  return static_cast<uint32_t>(XXH3_64bits(bytes.data(), bytes.size()));
}

std::string Seal(uint8_t version, std::string_view payload) {
  std::string sealed(1, static_cast<char>(version));
  PutFixed(Checksum(AsBytes(payload)), &sealed);
  return sealed.append(payload);
}

arrow::Result<Bytes> Unseal(uint8_t version, std::string_view sealed, std::string_view what) {
  WireReader in(AsBytes(sealed));
  const uint8_t found = in.Byte();
  const uint32_t checksum = in.Fixed32();
  if (in.ok() && found != version) {
    return Invalid("{} has format version {}, and this release reads {}", what, found, version);
  }
  if (!in.ok() || checksum != Checksum(in.rest())) return Invalid("{} is damaged", what);
  return in.rest();
}

}  // namespace hayfork::pq
