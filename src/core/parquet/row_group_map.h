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

/// A RowGroupMap says where a row group's column chunks lie, and also their pages once MapPages has
/// read it. Together with the file's schema it replaces the footer. docs/page-map.md gives the
/// format.
///
/// It is immutable and cheap to copy, and any thread may use one. A chunk is parsed when it is
/// first read, and copies share the result, so keep a map that will be used again.
class RowGroupMap {
 public:
  /// Parses what Serialize returned. Bytes that are damaged or of a later version are an error.
  static arrow::Result<RowGroupMap> Parse(std::string_view bytes);

  /// `chunks` has one entry for each leaf column.
  RowGroupMap(int64_t rows, std::span<const pq::ChunkMap> chunks, bool has_pages);

  const std::string& Serialize() const;

  int64_t rows() const;
  bool has_pages() const;
  /// An upper bound on the memory that the map holds once every chunk is parsed.
  int64_t memory_bytes() const;

  int leaf_count() const;
  /// Returns the map of one leaf column's chunk, which lives as long as any copy of this map.
  arrow::Result<const pq::ChunkMap*> Chunk(int leaf) const;

 private:
  struct State;
  explicit RowGroupMap(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

}  // namespace hayfork
