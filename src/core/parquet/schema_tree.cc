#include "core/parquet/schema_tree.h"

#include <map>

#include <arrow/api.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/column_reader.h>
#include <parquet/metadata.h>

#include "core/base/error.h"
#include "core/parquet/thrift.h"

namespace hayfork::pq {
namespace {

parquet::ArrowReaderProperties ArrowProperties() {
  parquet::ArrowReaderProperties properties;
  properties.set_pre_buffer(false);
  properties.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
  properties.set_arrow_extensions_enabled(true);
  return properties;
}

/// Writes a row group whose chunks have only the fields that Thrift requires.
void PutEmptyRowGroup(const parquet::SchemaDescriptor& schema, ThriftWriter& out) {
  out.List(1, ThriftField::kStruct, schema.num_columns());
  for (int leaf = 0; leaf < schema.num_columns(); ++leaf) {
    out.Int(2, ThriftField::kInt64, 0);  // file_offset
    out.Field(1, ThriftField::kStruct);  // meta_data
    out.Int(1, ThriftField::kInt32, schema.Column(leaf)->physical_type());
    out.List(1, ThriftField::kInt32, 0);                                        // encodings
    out.List(1, ThriftField::kBinary, 0);                                       // path_in_schema
    out.Int(1, ThriftField::kInt32, 0);                                         // codec
    for (const int step : {1, 1, 1, 2}) out.Int(step, ThriftField::kInt64, 0);  // counts, offset
    out.EndStruct();
    out.EndStruct();
  }
  out.Int(1, ThriftField::kInt64, 0);  // total_byte_size
  out.Int(1, ThriftField::kInt64, 0);  // num_rows
  out.EndStruct();
}

/// Makes a footer with no rows. It has one row group if `leaves` is given.
std::shared_ptr<parquet::FileMetaData> MakeMetadata(std::string_view elements,
                                                    std::string_view arrow_schema,
                                                    const parquet::SchemaDescriptor* leaves) {
  ThriftWriter out;
  out.Int(1, ThriftField::kInt32, 2);  // version
  out.Field(1, ThriftField::kList);
  out.Raw(elements);
  out.Int(1, ThriftField::kInt64, 0);  // num_rows
  out.List(1, ThriftField::kStruct, leaves != nullptr ? 1 : 0);
  if (leaves != nullptr) PutEmptyRowGroup(*leaves, out);
  if (!arrow_schema.empty()) {
    out.List(1, ThriftField::kStruct, 1);
    out.Binary(1, "ARROW:schema");
    out.Binary(1, arrow_schema);
    out.EndStruct();
  }
  out.EndStruct();
  return parquet::FileMetaData::Make(out.bytes().data(), int64_t{std::ssize(out.bytes())});
}

void AddLeaves(const parquet::arrow::SchemaField& field, std::vector<int>* leaves) {
  if (field.is_leaf()) leaves->push_back(field.column_index);
  for (const auto& child : field.children) AddLeaves(child, leaves);
}

std::optional<FlatType::Conversion> FindConversion(const parquet::ColumnDescriptor& leaf,
                                                   const arrow::DataType& type) {
  using enum arrow::Type::type;
  using Stored = parquet::Type;
  const auto is = [&](Stored::type stored, std::initializer_list<arrow::Type::type> ids) {
    return leaf.physical_type() == stored && std::ranges::count(ids, type.storage_id()) > 0;
  };
  const bool has_width = leaf.type_length() >= 1;
  if (is(Stored::INT32, {INT32, UINT32, DATE32, TIME32}) ||
      is(Stored::INT64, {INT64, UINT64, TIME64, TIMESTAMP, DURATION}) ||
      is(Stored::FLOAT, {FLOAT}) || is(Stored::DOUBLE, {DOUBLE}) ||
      is(Stored::BYTE_ARRAY, {STRING, BINARY}) ||
      (is(Stored::FIXED_LEN_BYTE_ARRAY, {FIXED_SIZE_BINARY, HALF_FLOAT}) && has_width)) {
    return FlatType::kSameBytes;
  }
  if (is(Stored::INT32, {INT8, UINT8, INT16, UINT16})) return FlatType::kNarrow;
  if (is(Stored::INT32, {DECIMAL128}) || is(Stored::INT64, {DECIMAL128})) {
    return FlatType::kIntegerDecimal;
  }
  if (is(Stored::FIXED_LEN_BYTE_ARRAY, {DECIMAL128}) && has_width && leaf.type_length() <= 16) {
    return FlatType::kBigEndianDecimal;
  }
  if (is(Stored::BYTE_ARRAY, {LARGE_STRING, LARGE_BINARY, STRING_VIEW, BINARY_VIEW})) {
    return FlatType::kOtherBinaryLayout;
  }
  return std::nullopt;
}

std::optional<FlatType> FindFlatType(const parquet::ColumnDescriptor& leaf,
                                     const arrow::DataType& type) {
  const auto conversion = FindConversion(leaf, type);
  if (!conversion || leaf.max_repetition_level() > 0) return std::nullopt;
  FlatType flat{.conversion = *conversion, .nullable = leaf.max_definition_level() > 0};
  if (leaf.physical_type() == parquet::Type::BYTE_ARRAY) {
    const arrow::Type::type id = type.storage_id();
    flat.is_text = arrow::is_string(id) || id == arrow::Type::STRING_VIEW;
  } else if (leaf.physical_type() == parquet::Type::FIXED_LEN_BYTE_ARRAY) {
    flat.width = leaf.type_length();
  } else {
    flat.width = parquet::GetTypeByteSize(leaf.physical_type());
  }
  return flat;
}

/// Stands in for a row group, and gives Arrow's reader the pages that were supplied for each leaf.
class SuppliedRowGroup : public parquet::RowGroupReader::Contents {
 public:
  using Pages = std::map<int, std::unique_ptr<parquet::PageReader>>;

  SuppliedRowGroup(const parquet::FileMetaData& file, Pages* pages)
      : metadata_(file.RowGroup(0)), pages_(pages) {}

  std::unique_ptr<parquet::PageReader> GetColumnPageReader(int leaf) override {
    return std::move(pages_->at(leaf));
  }
  const parquet::RowGroupMetaData* metadata() const override { return metadata_.get(); }
  const parquet::ReaderProperties* properties() const override { return &properties_; }

 private:
  const std::unique_ptr<parquet::RowGroupMetaData> metadata_;
  const parquet::ReaderProperties properties_;
  Pages* const pages_;
};

class SuppliedFile : public parquet::ParquetFileReader::Contents {
 public:
  SuppliedFile(std::shared_ptr<parquet::FileMetaData> metadata, SuppliedRowGroup::Pages* pages)
      : metadata_(std::move(metadata)),
        row_group_(std::make_shared<parquet::RowGroupReader>(
            std::make_unique<SuppliedRowGroup>(*metadata_, pages))) {}

  void Close() override {}
  std::shared_ptr<parquet::RowGroupReader> GetRowGroup(int) override { return row_group_; }
  std::shared_ptr<parquet::FileMetaData> metadata() const override { return metadata_; }
  std::shared_ptr<parquet::PageIndexReader> GetPageIndexReader() override { return nullptr; }
  parquet::BloomFilterReader& GetBloomFilterReader() override {
    throw parquet::ParquetException("Bloom filters are not read");
  }

 private:
  const std::shared_ptr<parquet::FileMetaData> metadata_;
  const std::shared_ptr<parquet::RowGroupReader> row_group_;
};

}  // namespace

SchemaTree::SchemaTree(std::string_view elements, std::string_view arrow_schema,
                       const SparkNotes& notes)
    : elements_(AdaptElements(elements)),
      stored_arrow_schema_(arrow_schema),
      notes_(notes),
      metadata_(MakeMetadata(elements_.bytes, arrow_schema, nullptr)) {
  parquet::arrow::SchemaManifest manifest;
  PARQUET_THROW_NOT_OK(parquet::arrow::SchemaManifest::Make(
      metadata_->schema(), metadata_->key_value_metadata(), ArrowProperties(), &manifest));
  const std::vector<LeafConversion> conversions = PlanConversions(manifest, elements_, notes);
  arrow::FieldVector fields;
  for (const parquet::arrow::SchemaField& field : manifest.schema_fields) {
    fields.push_back(field.field);
    ColumnPlan& column = columns_.emplace_back();
    column.type = field.field->type();
    AddLeaves(field, &column.leaves);
    if (field.is_leaf()) column.flat = FindFlatType(leaf(field.column_index), *column.type);
    const auto needs_conversion = [&](int index) {
      return conversions[index].kind != LeafConversion::kNone ||
             std::ranges::count(leaf(index).path()->ToDotVector(), kOptionalKeyEntries) > 0;
    };
    if (std::ranges::none_of(column.leaves, needs_conversion)) continue;
    for (const int index : column.leaves) column.conversions.push_back(conversions[index]);
    PARQUET_ASSIGN_OR_THROW(const auto empty, arrow::MakeArrayOfNull(column.type, 0));
    PARQUET_ASSIGN_OR_THROW(const auto converted, ConvertLeaves(empty->data(), column.conversions));
    fields.back() = field.field->WithType(converted->type);
  }
  arrow_schema_ = arrow::schema(std::move(fields));
}

SchemaTree::~SchemaTree() = default;

int SchemaTree::leaf_count() const { return metadata_->schema()->num_columns(); }

const parquet::ColumnDescriptor& SchemaTree::leaf(int index) const {
  return *metadata_->schema()->Column(index);
}

arrow::Result<std::unique_ptr<parquet::arrow::ColumnReader>> SchemaTree::OpenArrowReader(
    int column, std::vector<std::unique_ptr<parquet::PageReader>> pages) const {
  const std::scoped_lock lock(mutex_);
  if (!file_reader_) {
    auto file = std::make_unique<parquet::ParquetFileReader>();
    file->Open(std::make_unique<SuppliedFile>(
        MakeMetadata(elements_.bytes, stored_arrow_schema_, metadata_->schema()),
        &supplied_pages_));
    ARROW_ASSIGN_OR_RAISE(file_reader_,
                          parquet::arrow::FileReader::Make(arrow::default_memory_pool(),
                                                           std::move(file), ArrowProperties()));
  }
  for (size_t i = 0; i < pages.size(); ++i) {
    supplied_pages_[columns_[column].leaves[i]] = std::move(pages[i]);
  }
  std::unique_ptr<parquet::arrow::ColumnReader> reader;
  const arrow::Status status = file_reader_->GetColumn(column, &reader);
  supplied_pages_.clear();
  ARROW_RETURN_NOT_OK(status);
  if (!reader) return Invalid("it is a group with no columns in it");
  return reader;
}

}  // namespace hayfork::pq
