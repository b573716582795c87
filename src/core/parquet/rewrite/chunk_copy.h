#pragma once

#include <memory>

#include <arrow/io/interfaces.h>
#include <arrow/result.h>
#include <parquet/bloom_filter.h>
#include <parquet/page_index.h>

#include "core/parquet/rewrite/old_file.h"

namespace hayfork::pq {

/// Writes the kept rows of one column chunk anew, with the old chunk's codec and encoding. Its
/// dictionary, statistics, page indexes and Bloom filter are built from those rows alone, where the
/// old chunk had them. Arrow's encoders and decoders may throw.
class ChunkCopy {
 public:
  /// `old_entry` is the chunk's ColumnChunk in the footer.
  explicit ChunkCopy(ThriftStruct old_entry) : old_entry_(std::move(old_entry)) {}

  /// Writes the pages, and returns how many rows they have. `categories` is null unless the column
  /// is categorical, and then leads the dictionary.
  arrow::Result<int64_t> WritePages(const OldChunk& chunk, const DeadRows& dropped,
                                    const std::shared_ptr<arrow::Array>& categories,
                                    const std::shared_ptr<arrow::io::OutputStream>& out,
                                    const ReadContext& context);

  /// Writes the Bloom filter and the page indexes, and returns the new ColumnChunk. Call this after
  /// the pages of all the row group's columns, which readers expect to lie together.
  arrow::Result<ThriftStruct> WriteIndexes(arrow::io::OutputStream& out);

 private:
  void PrepareIndexes(const OldChunk& chunk);

  ThriftStruct old_entry_;
  ThriftStruct entry_;
  /// Each of these is null if the old chunk had none.
  std::unique_ptr<parquet::BlockSplitBloomFilter> bloom_filter_;
  std::unique_ptr<parquet::ColumnIndexBuilder> column_index_;
  std::unique_ptr<parquet::OffsetIndexBuilder> offset_index_;
};

}  // namespace hayfork::pq
