// Describes the Parquet file that is being copied, one column chunk at a time.

#pragma once

#include <memory>
#include <vector>

#include <arrow/result.h>
#include <parquet/metadata.h>

#include "core/index/row_set.h"
#include "core/parquet/chunk_map.h"
#include "core/parquet/footer.h"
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

}  // namespace hayfork::pq
