#include "core/parquet/wire.h"

#include "core/base/checksum.h"
#include "core/base/error.h"

namespace hayfork::pq {

uint32_t Checksum32(Bytes bytes) { return static_cast<uint32_t>(Checksum(AsText(bytes))); }

std::string Seal(uint8_t version, std::string_view payload) {
  std::string sealed(1, static_cast<char>(version));
  PutFixed(Checksum32(AsBytes(payload)), &sealed);
  return sealed.append(payload);
}

arrow::Result<Bytes> Unseal(uint8_t version, std::string_view sealed, std::string_view what) {
  ByteReader in(sealed);
  const uint8_t found = in.Byte();
  const uint32_t checksum = in.Fixed<uint32_t>();
  if (in.ok() && found != version) {
    return Invalid("{} has format version {}, and this release reads {}", what, found, version);
  }
  if (!in.ok() || checksum != Checksum32(in.rest())) return Invalid("{} is damaged", what);
  return in.rest();
}

}  // namespace hayfork::pq
