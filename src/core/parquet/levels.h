#pragma once

#include <cstdint>

#include <arrow/result.h>

#include "core/parquet/page_bytes.h"

namespace hayfork::pq {

/// Whether a flat column's data page is PLAIN or dictionary-encoded, with levels that RleReader
/// reads.
inline bool IsSimplePage(const PageMap& page, bool nullable) {
  const bool simple_levels = !nullable || page.kind == PageMap::kDataV2 ||
                             page.definition_encoding == parquet::Encoding::RLE;
  return simple_levels && (page.encoding == parquet::Encoding::PLAIN || page.needs_dictionary());
}

/// The range of the definition levels in a page that IsSimplePage. Its values follow them.
struct LevelPlace {
  int64_t begin = 0;
  int64_t end = 0;
};

inline arrow::Result<LevelPlace> FindLevels(PageBytes& bytes, bool nullable) {
  const PageMap& page = bytes.page();
  if (page.kind == PageMap::kDataV2) return LevelPlace{page.repetition_bytes, page.level_bytes()};
  if (!nullable) return LevelPlace{};
  uint32_t size = 0;
  ARROW_RETURN_NOT_OK(bytes.CopyTo(0, 4, reinterpret_cast<uint8_t*>(&size)));
  ARROW_RETURN_NOT_OK(bytes.CheckRange(4, size));
  return LevelPlace{4, int64_t{4} + size};
}

}  // namespace hayfork::pq
