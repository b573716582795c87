// Spans of bytes, and the version and checksum that guard a stored page map or schema.

#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include <arrow/result.h>

#include "core/base/bytes.h"

/// This namespace holds what only src/core/parquet uses.
namespace hayfork::pq {

using Bytes = std::span<const uint8_t>;

inline Bytes AsBytes(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}
inline std::string_view AsText(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// Returns the low half of Checksum, which is what page maps store.
uint32_t Checksum32(Bytes bytes);

/// Puts a version and a checksum before `payload`.
std::string Seal(uint8_t version, std::string_view payload);
inline constexpr int kSealBytes = 5;

/// Checks what Seal returned, and returns the payload. `what` names it in errors.
arrow::Result<Bytes> Unseal(uint8_t version, std::string_view sealed, std::string_view what);

}  // namespace hayfork::pq
