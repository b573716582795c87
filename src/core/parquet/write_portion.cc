#include "core/parquet/write_portion.h"

#include <string>
#include <utility>

#include <arrow/api.h>
#include <arrow/io/memory.h>
#include <arrow/util/byte_size.h>
#include <parquet/arrow/writer.h>
#include <parquet/properties.h>

#include "core/base/bytes.h"
#include "core/base/parallel.h"
#include "core/parquet/footer.h"
#include "core/parquet/guard.h"
#include "core/parquet/map_pages.h"

namespace hayfork {
namespace {

/// A row costs one page of each column, and a page costs some 30 bytes of header and map.
constexpr int64_t kPortionPageBytes = 8 << 10;
/// A column with more values than this holds is written plain from then on.
constexpr int64_t kPortionDictionaryBytes = 16 << 10;
/// The writer looks at a page's size only after this many values.
constexpr int64_t kPortionWriteStep = 64;

class BufferFile final : public InputFile {
 public:
  explicit BufferFile(std::shared_ptr<arrow::Buffer> bytes)
      : InputFile(/*remote=*/false),
        info_{.path = "a new portion", .type = FileInfo::kFile, .size = bytes->size()},
        bytes_(std::move(bytes)) {}

  const FileInfo& info() const override { return info_; }
  arrow::Status CheckUnchanged(IoCounters&) override { return arrow::Status::OK(); }

 private:
  arrow::Status Fetch(std::span<const arrow::io::ReadRange> ranges,
                      std::span<std::shared_ptr<arrow::Buffer>> buffers, IoCounters&) override {
    for (size_t i = 0; i < ranges.size(); ++i) {
      ARROW_ASSIGN_OR_RAISE(buffers[i], bytes_->CopySlice(ranges[i].offset, ranges[i].length));
    }
    return arrow::Status::OK();
  }

  const FileInfo info_;
  const std::shared_ptr<arrow::Buffer> bytes_;
};

arrow::Result<std::shared_ptr<arrow::Buffer>> EncodeParquet(
    const arrow::Schema& schema, std::span<const arrow::RecordBatchVector> row_groups,
    bool in_parallel) {
  const auto properties = parquet::WriterProperties::Builder()
                              .compression(parquet::Compression::SNAPPY)
                              ->data_pagesize(kPortionPageBytes)
                              ->dictionary_pagesize_limit(kPortionDictionaryBytes)
                              ->write_batch_size(kPortionWriteStep)
                              ->max_row_group_length(INT64_MAX)
                              ->enable_store_decimal_as_integer()
                              ->disable_write_page_index()
                              ->build();
  const auto arrow_properties =
      parquet::ArrowWriterProperties::Builder().set_use_threads(in_parallel)->build();
  ARROW_ASSIGN_OR_RAISE(const auto out, arrow::io::BufferOutputStream::Create());
  ARROW_ASSIGN_OR_RAISE(const auto writer,
                        parquet::arrow::FileWriter::Open(schema, arrow::default_memory_pool(), out,
                                                         properties, arrow_properties));
  for (const arrow::RecordBatchVector& batches : row_groups) {
    ARROW_RETURN_NOT_OK(writer->NewBufferedRowGroup());
    for (const auto& batch : batches) ARROW_RETURN_NOT_OK(writer->WriteRecordBatch(*batch));
  }
  ARROW_RETURN_NOT_OK(writer->Close());
  return out->Finish();
}

}  // namespace

arrow::Result<WrittenPortion> WritePortion(const std::shared_ptr<arrow::Schema>& schema,
                                           std::span<const arrow::RecordBatchVector> row_groups,
                                           int threads, const ReadContext& context) {
  ARROW_ASSIGN_OR_RAISE(const auto bytes, pq::Guarded([&] {
                          return EncodeParquet(*schema, row_groups, threads > 1);
                        }));
  // The file is read with a cache of its own, since no name tells it from the next.
  Cache cache(0);
  const ReadContext reading{context.counters, cache, context.on_warning, context.is_cancelled};
  BufferFile file(bytes);
  ARROW_ASSIGN_OR_RAISE(const Footer footer, ReadFooter(file, reading));
  std::vector<std::string> maps(footer.row_groups.size());
  ARROW_RETURN_NOT_OK(ParallelFor(std::ssize(maps), threads, [&](int64_t i) {
    ARROW_ASSIGN_OR_RAISE(const RowGroupMap map,
                          MapPages(file, *footer.schema, footer.row_groups[i], reading));
    maps[i] = map.Serialize();
    return arrow::Status::OK();
  }));

  // The file ends with the footer, its length and "PAR1".
  const int64_t length_at = bytes->size() - 8;
  const int64_t footer_at = length_at - LoadLittle<uint32_t>(bytes->data() + length_at);
  std::string between = footer.schema->Serialize();
  WrittenPortion written{.directory = {footer_at, std::ssize(between)}};
  for (const std::string& map : maps) {
    between += map;
    written.directory.map_bytes.push_back(std::ssize(map));
  }
  written.pieces = {arrow::SliceBuffer(bytes, 0, footer_at),
                    arrow::Buffer::FromString(std::move(between)),
                    arrow::SliceBuffer(bytes, footer_at)};
  return written;
}

}  // namespace hayfork
