// Reads the Parquet file that is being copied, one column chunk at a time, as levels and physical
// values.

#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include <arrow/result.h>
#include <parquet/metadata.h>

#include "core/index/dead_rows.h"
#include "core/parquet/chunk_map.h"
#include "core/parquet/footer.h"
#include "core/parquet/leaf_cursor.h"
#include "core/parquet/rewrite/thrift_struct.h"

namespace hayfork::pq {

struct OldChunk {
  InputFile& file;
  const ChunkMap& map;
  /// The leaf as the footer declares it, without the changes that Hayfork's reader makes to types.
  const parquet::ColumnDescriptor& leaf;
  /// The chunk's rows, numbered from the start of the file.
  RowRange rows;
};

struct OldFile {
  /// Reads the footer. `file` must outlive the result. Arrow's parser may throw.
  static arrow::Result<OldFile> Open(InputFile& file, const ReadContext& context);

  /// The FileMetaData's version, schema, key-value metadata, writer and column orders, with no
  /// rows. Fields that a later version of the format adds are left out, as they may describe the
  /// rows.
  ThriftStruct empty_footer;
  /// Each RowGroup that has rows.
  std::vector<ThriftStruct> groups;
  /// For each leaf column, its chunk in each of `groups`. Empty if the file has no rows.
  std::vector<std::vector<OldChunk>> columns;
  int64_t rows = 0;

  /// These own what the chunks refer to.
  Footer places;
  std::shared_ptr<parquet::FileMetaData> described;
};

/// Reads the kept rows of a chunk, or the dropped ones. Arrow's decoders may throw.
class ChunkValues {
 public:
  enum Which : uint8_t { kKept, kDropped };

  /// The arguments must outlive this.
  ChunkValues(const OldChunk& chunk, const DeadRows& dropped, Which which,
              const ReadContext& context);

  ChunkReader& pages() { return pages_; }

  /// Returns the next whole rows, or null after the last. They take about a megabyte at most,
  /// unless one row is larger, and are valid until the next call.
  arrow::Result<const LeafRows*> Next();

 private:
  const DeadRows& dropped_;
  const Which which_;
  ChunkReader pages_;
  LeafCursor cursor_;
  const RowId first_row_;
  RowRange left_;
  /// How many rows to read at once, judging by the size of the last ones.
  int64_t step_ = 1;
  LeafRows batch_;
};

/// Splits `plain` into its values, each of which follows its 32-bit length.
std::vector<std::string_view> SplitByteArrays(std::string_view plain);

}  // namespace hayfork::pq
