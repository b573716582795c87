#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include <arrow/result.h>

namespace hayfork {

namespace pq {
struct ChunkMap;
}

/// Where the bytes of one row group lie: its column chunks and, once MapPages has seen it, their
/// pages. With the file's schema it replaces the footer. docs/page-map.md gives the format.
///
/// Immutable, and cheap to copy; any thread may use one. A chunk is parsed when it is first read
/// and copies share the result, so keep a map that will be used again.
class RowGroupMap {
 public:
  /// Damaged bytes, and those of a later version, are an error.
  static arrow::Result<RowGroupMap> Parse(std::string_view bytes);

  /// `chunks` has one entry for each leaf column.
  RowGroupMap(int64_t rows, std::span<const pq::ChunkMap> chunks, bool has_pages);

  const std::string& Serialize() const;

  int64_t rows() const;
  bool has_pages() const;
  /// An upper estimate of the memory that it holds once every chunk is parsed.
  int64_t memory_bytes() const;

  int leaf_count() const;
  /// The result lives as long as any copy of this map.
  arrow::Result<const pq::ChunkMap*> Chunk(int leaf) const;

 private:
  struct State;
  explicit RowGroupMap(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

}  // namespace hayfork
