#include "core/parquet/rewrite/chunk_copy.h"

#include <array>

#include <arrow/api.h>
#include <arrow/io/memory.h>
#include <parquet/column_writer.h>
#include <parquet/metadata.h>
#include <parquet/properties.h>

#include "core/parquet/rewrite/footer_fields.h"

namespace hayfork::pq {
namespace {

constexpr double kBloomFalsePositives = 0.01;
/// A first page with fewer rows than this is taken for an accident, and not for the writer's
/// choice.
constexpr int64_t kLeastPageRows = 100;

/// Arrow's name for each Codec, in that enum's order.
constexpr std::array kArrowCodecs = {
    parquet::Compression::UNCOMPRESSED, parquet::Compression::SNAPPY,
    parquet::Compression::GZIP,         parquet::Compression::LZO,
    parquet::Compression::BROTLI,       parquet::Compression::LZ4_HADOOP,
    parquet::Compression::ZSTD,         parquet::Compression::LZ4};

void CopyEncodings(const ThriftStruct& metadata, parquet::WriterProperties::Builder& builder) {
  using parquet::Encoding;
  builder.disable_dictionary();
  for (const int64_t encoding : metadata.Ints(column_metadata::kEncodings)) {
    if (encoding == Encoding::PLAIN_DICTIONARY)
      builder.version(parquet::ParquetVersion::PARQUET_1_0);
    if (encoding == Encoding::PLAIN_DICTIONARY || encoding == Encoding::RLE_DICTIONARY) {
      builder.enable_dictionary();
    } else if (encoding == Encoding::DELTA_BINARY_PACKED ||
               encoding == Encoding::DELTA_LENGTH_BYTE_ARRAY ||
               encoding == Encoding::DELTA_BYTE_ARRAY || encoding == Encoding::BYTE_STREAM_SPLIT) {
      builder.encoding(static_cast<Encoding::type>(encoding));
    }
  }
}

/// The settings under which Arrow writes a chunk like the old one.
arrow::Result<std::shared_ptr<parquet::WriterProperties>> PropertiesLike(const ThriftStruct& entry,
                                                                         const OldChunk& chunk,
                                                                         const PageMap& first_page,
                                                                         bool is_categorical) {
  const auto codec = static_cast<size_t>(chunk.map.codec);
  if (codec >= kArrowCodecs.size()) return Invalid("its codec, number {}, is not known", codec);
  const ThriftStruct metadata = entry.Struct(column_chunk::kMetadata);
  parquet::WriterProperties::Builder builder;
  builder.compression(kArrowCodecs[codec]);
  // Readers take every version 2 page of some old writers for compressed, whatever its header says.
  builder.data_page_version(parquet::ParquetDataPageVersion::V1);
  CopyEncodings(metadata, builder);
  if (is_categorical) builder.dictionary_pagesize_limit(INT32_MAX);
  if (first_page.crc) builder.enable_page_checksum();
  if (first_page.rows < chunk.rows.size() && first_page.rows >= kLeastPageRows) {
    builder.max_rows_per_page(first_page.rows);
  }
  const bool has_statistics = metadata.Has(column_metadata::kStatistics) ||
                              metadata.Has(column_metadata::kGeospatialStatistics);
  // Bounds in another order than the footer declares would make readers skip rows.
  if (!has_statistics || chunk.leaf.column_order().get_order() == parquet::ColumnOrder::UNKNOWN) {
    builder.disable_statistics();
  }
  if (!entry.Has(column_chunk::kOffsetIndex)) builder.disable_write_page_index();
  if (!metadata.Has(column_metadata::kSizeStatistics)) {
    builder.set_size_statistics_level(parquet::SizeStatisticsLevel::None);
  }
  return builder.build();
}

/// Puts `categories` into the writer's dictionary, without writing a row.
arrow::Status SeedDictionary(const std::shared_ptr<arrow::Array>& categories,
                             parquet::ColumnWriter& writer) {
  ARROW_ASSIGN_OR_RAISE(const auto no_rows, arrow::MakeEmptyArray(arrow::int32()));
  const arrow::DictionaryArray column(arrow::dictionary(arrow::int32(), categories->type()),
                                      no_rows, categories);
  const auto properties = parquet::default_arrow_writer_properties();
  parquet::ArrowWriteContext context(arrow::default_memory_pool(), properties.get());
  return writer.WriteArrow(nullptr, nullptr, 0, column, &context, /*leaf_field_nullable=*/true);
}

template <typename Type>
void WriteTyped(const LeafRows& rows, const typename Type::c_type* values,
                parquet::ColumnWriter& writer) {
  static_cast<parquet::TypedColumnWriter<Type>&>(writer).WriteBatch(
      rows.count, rows.definition.data(), rows.repetition.data(), values);
}

/// For the types whose values LeafRows holds as they lie in memory.
template <typename Type>
void WriteFixed(const LeafRows& rows, parquet::ColumnWriter& writer) {
  WriteTyped<Type>(rows, reinterpret_cast<const typename Type::c_type*>(rows.values.data()),
                   writer);
}

void WriteLeafRows(const LeafRows& rows, parquet::ColumnWriter& writer) {
  switch (writer.type()) {
    case parquet::Type::BOOLEAN:
      return WriteFixed<parquet::BooleanType>(rows, writer);
    case parquet::Type::INT32:
      return WriteFixed<parquet::Int32Type>(rows, writer);
    case parquet::Type::INT64:
      return WriteFixed<parquet::Int64Type>(rows, writer);
    case parquet::Type::INT96:
      return WriteFixed<parquet::Int96Type>(rows, writer);
    case parquet::Type::FLOAT:
      return WriteFixed<parquet::FloatType>(rows, writer);
    case parquet::Type::DOUBLE:
      return WriteFixed<parquet::DoubleType>(rows, writer);
    case parquet::Type::BYTE_ARRAY: {
      const std::vector<std::string_view> split = SplitByteArrays(rows.values);
      const std::vector<parquet::ByteArray> values(split.begin(), split.end());
      return WriteTyped<parquet::ByteArrayType>(rows, values.data(), writer);
    }
    default: {
      std::vector<parquet::FixedLenByteArray> values(rows.count);
      const size_t width = writer.descr()->type_length();
      for (size_t i = 0; i < values.size() && i * width <= rows.values.size(); ++i) {
        values[i].ptr = AsBytes(rows.values).data() + i * width;
      }
      return WriteTyped<parquet::FLBAType>(rows, values.data(), writer);
    }
  }
}

/// Writes `part`, if there is one, and records its offset and its length in `entry`.
template <typename Part>
arrow::Status WritePart(const Part* part, arrow::io::OutputStream& out, int id,
                        ThriftStruct* entry) {
  if (part == nullptr) return arrow::Status::OK();
  ARROW_ASSIGN_OR_RAISE(const int64_t begin, out.Tell());
  part->WriteTo(&out);
  ARROW_ASSIGN_OR_RAISE(const int64_t end, out.Tell());
  // Arrow writes no column index if some page has no bounds.
  if (end == begin) return arrow::Status::OK();
  entry->SetInt(id, ThriftField::kInt64, begin);
  entry->SetInt(id + 1, ThriftField::kInt32, end - begin);
  return arrow::Status::OK();
}

}  // namespace

void ChunkCopy::PrepareIndexes(const OldChunk& chunk) {
  if (old_entry_.Has(column_chunk::kOffsetIndex)) {
    offset_index_ = parquet::OffsetIndexBuilder::Make();
    if (old_entry_.Has(column_chunk::kColumnIndex)) {
      column_index_ = parquet::ColumnIndexBuilder::Make(&chunk.leaf);
    }
  }
  if (old_entry_.Struct(column_chunk::kMetadata).Has(column_metadata::kBloomFilter) &&
      chunk.leaf.physical_type() != parquet::Type::BOOLEAN) {
    bloom_filter_ = std::make_unique<parquet::BlockSplitBloomFilter>();
    bloom_filter_->Init(
        parquet::BlockSplitBloomFilter::OptimalNumOfBytes(chunk.map.values, kBloomFalsePositives));
  }
}

arrow::Result<int64_t> ChunkCopy::WritePages(const OldChunk& chunk, const DeadRows& dropped,
                                             const std::shared_ptr<arrow::Array>& categories,
                                             const std::shared_ptr<arrow::io::OutputStream>& out,
                                             const ReadContext& context) {
  ChunkValues kept(chunk, dropped, ChunkValues::kKept, context);
  ARROW_ASSIGN_OR_RAISE(const PageMap* first_page, kept.pages().Page(0));
  if (first_page == nullptr) return Invalid("it has fewer rows than the footer says");
  ARROW_ASSIGN_OR_RAISE(const auto properties,
                        PropertiesLike(old_entry_, chunk, *first_page, categories != nullptr));
  PrepareIndexes(chunk);
  const auto metadata = parquet::ColumnChunkMetaDataBuilder::Make(properties, &chunk.leaf);
  auto pages = parquet::PageWriter::Open(
      out, properties->compression(chunk.leaf.path()), metadata.get(), /*row_group_ordinal=*/-1,
      /*column_chunk_ordinal=*/-1, arrow::default_memory_pool(), /*buffered_row_group=*/false,
      /*header_encryptor=*/nullptr, /*data_encryptor=*/nullptr, properties->page_checksum_enabled(),
      column_index_.get(), offset_index_.get());
  const auto writer = parquet::ColumnWriter::Make(metadata.get(), std::move(pages),
                                                  properties.get(), bloom_filter_.get());
  if (categories && categories->length() > 0) {
    ARROW_RETURN_NOT_OK(SeedDictionary(categories, *writer));
  }
  while (true) {
    ARROW_ASSIGN_OR_RAISE(const LeafRows* rows, kept.Next());
    if (rows == nullptr) break;
    WriteLeafRows(*rows, *writer);
  }
  writer->Close();
  if (bloom_filter_) bloom_filter_->FoldToTargetFpp(kBloomFalsePositives);

  ARROW_ASSIGN_OR_RAISE(const auto serialized, arrow::io::BufferOutputStream::Create());
  metadata->WriteTo(serialized.get());
  ARROW_ASSIGN_OR_RAISE(const auto bytes, serialized->Finish());
  ARROW_ASSIGN_OR_RAISE(entry_, ThriftStruct::Parse(std::string_view(*bytes)));
  return writer->rows_written();
}

arrow::Result<ThriftStruct> ChunkCopy::WriteIndexes(arrow::io::OutputStream& out) {
  ThriftStruct metadata = entry_.Struct(column_chunk::kMetadata);
  metadata.CopyField(column_metadata::kKeyValues, old_entry_.Struct(column_chunk::kMetadata));
  ARROW_RETURN_NOT_OK(
      WritePart(bloom_filter_.get(), out, column_metadata::kBloomFilter, &metadata));
  ARROW_RETURN_NOT_OK(WritePart(column_index_.get(), out, column_chunk::kColumnIndex, &entry_));
  ARROW_RETURN_NOT_OK(WritePart(offset_index_.get(), out, column_chunk::kOffsetIndex, &entry_));
  entry_.SetStruct(column_chunk::kMetadata, metadata);
  return entry_;
}

}  // namespace hayfork::pq
