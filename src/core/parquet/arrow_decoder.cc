// Arrow's reader assembles any column exactly as Arrow would, but it cannot skip. So unless every
// row is wanted, the rows are picked out of each leaf first, and given to it as one PLAIN page.

#include <deque>

#include <arrow/array.h>
#include <arrow/chunked_array.h>
#include <parquet/arrow/reader.h>
#include <parquet/column_page.h>

#include "core/parquet/column_decoder.h"
#include "core/parquet/leaf_cursor.h"
#include "core/parquet/values.h"

namespace hayfork::pq {
namespace {

class SinglePage : public parquet::PageReader {
 public:
  explicit SinglePage(std::shared_ptr<parquet::Page> page) : page_(std::move(page)) {}

  std::shared_ptr<parquet::Page> NextPage() override { return std::move(page_); }
  void set_max_page_header_size(uint32_t) override {}

 private:
  std::shared_ptr<parquet::Page> page_;
};

/// Writes the levels' size, and then a repeated run for each stretch of equal levels.
void PutLevels(std::span<const int16_t> levels, int16_t max_level, std::string* out) {
  if (max_level == 0) return;
  std::string runs;
  for (size_t begin = 0, end = 0; begin < levels.size(); begin = end) {
    while (end < levels.size() && levels[end] == levels[begin]) ++end;
    PutVarint((end - begin) * 2, &runs);
    runs.push_back(static_cast<char>(levels[begin]));
    if (max_level > UINT8_MAX) runs.push_back(static_cast<char>(levels[begin] >> 8));
  }
  PutFixed(static_cast<uint32_t>(runs.size()), out);
  out->append(runs);
}

std::unique_ptr<parquet::PageReader> AsPage(const LeafRows& rows,
                                            const parquet::ColumnDescriptor& leaf) {
  std::string body;
  PutLevels(rows.repetition, leaf.max_repetition_level(), &body);
  PutLevels(rows.definition, leaf.max_definition_level(), &body);
  if (leaf.physical_type() == parquet::Type::BOOLEAN) {
    for (size_t i = 0; i < rows.values.size(); ++i) {
      if (i % 8 == 0) body.push_back(0);
      body.back() = static_cast<char>(body.back() | rows.values[i] << (i % 8));
    }
  } else {
    body += rows.values;
  }
  const int64_t size = std::ssize(body);
  return std::make_unique<SinglePage>(std::make_shared<parquet::DataPageV1>(
      arrow::Buffer::FromString(std::move(body)), static_cast<int32_t>(rows.count),
      parquet::Encoding::PLAIN, parquet::Encoding::RLE, parquet::Encoding::RLE, size));
}

class ArrowDecoder : public ColumnDecoder {
 public:
  ArrowDecoder(const SchemaTree& tree, int column,
               std::span<const std::unique_ptr<ChunkReader>> chunks, bool every_row)
      : tree_(tree), column_(column), chunks_(chunks), every_row_(every_row) {}

  arrow::Result<std::shared_ptr<arrow::ArrayData>> Read(std::span<const RowRange> rows,
                                                        int64_t count, int64_t max_bytes) override {
    if (!every_row_ || !reader_) ARROW_RETURN_NOT_OK(OpenReader(rows, max_bytes));
    std::shared_ptr<arrow::ChunkedArray> chunks;
    const arrow::Status status = reader_->NextBatch(count, &chunks);
    // Arrow has no way to nest values that need several arrays. It gives that error no code of its
    // own, so only the text tells it from an unsupported type.
    const bool overflowed = status.ok() ? chunks->num_chunks() > 1
                                        : status.IsNotImplemented() &&
                                              status.message().find("chunked") != std::string::npos;
    if (overflowed) return arrow::Status::CapacityError("its values are too large to read at once");
    ARROW_RETURN_NOT_OK(status);
    if (chunks->length() != count) return Invalid("it has fewer rows than the footer says");
    ARROW_RETURN_NOT_OK(chunks->Validate());
    ARROW_RETURN_NOT_OK(CheckText(*chunks->chunk(0)->data()));
    return chunks->chunk(0)->data();
  }

 private:
  arrow::Status OpenReader(std::span<const RowRange> rows, int64_t max_bytes) {
    std::vector<std::unique_ptr<parquet::PageReader>> pages;
    for (size_t i = 0; i < chunks_.size(); ++i) {
      if (every_row_) {
        pages.push_back(std::make_unique<PageFeed>(*chunks_[i]));
        continue;
      }
      if (i == cursors_.size()) cursors_.emplace_back(*chunks_[i]);
      LeafRows picked;
      for (const RowRange& range : rows) {
        ARROW_RETURN_NOT_OK(cursors_[i].Read(range, max_bytes, &picked));
      }
      pages.push_back(AsPage(picked, chunks_[i]->leaf()));
    }
    return tree_.OpenArrowReader(column_, std::move(pages)).Value(&reader_);
  }

  const SchemaTree& tree_;
  const int column_;
  const std::span<const std::unique_ptr<ChunkReader>> chunks_;
  const bool every_row_;
  std::deque<LeafCursor> cursors_;
  std::unique_ptr<parquet::arrow::ColumnReader> reader_;
};

}  // namespace

std::unique_ptr<ColumnDecoder> MakeArrowDecoder(
    const SchemaTree& tree, int column, std::span<const std::unique_ptr<ChunkReader>> chunks,
    bool every_row) {
  return std::make_unique<ArrowDecoder>(tree, column, chunks, every_row);
}

}  // namespace hayfork::pq
