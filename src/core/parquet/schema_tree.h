#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>
#include <parquet/schema.h>

#include "core/parquet/leaf_conversion.h"

namespace parquet {
class FileMetaData;
class PageReader;
namespace arrow {
class ColumnReader;
class FileReader;
}  // namespace arrow
}  // namespace parquet

namespace hayfork::pq {

/// Says how the values of a column without nesting become Arrow's.
struct FlatType {
  enum Conversion : uint8_t {
    kSameBytes,
    kNarrow,             ///< INT32 to 8 or 16 bits
    kIntegerDecimal,     ///< INT32 or INT64 to decimal128
    kBigEndianDecimal,   ///< fixed-length bytes to decimal128
    kOtherBinaryLayout,  ///< to 64-bit offsets, or views
  };

  /// The size of a stored value in bytes, or 0 for byte arrays.
  int width = 0;
  Conversion conversion = kSameBytes;
  bool nullable = false;
  bool is_text = false;
};

/// Says how one top-level column is decoded.
struct ColumnPlan {
  /// The type that the decoders give, before any conversion.
  std::shared_ptr<arrow::DataType> type;
  std::vector<int> leaves;
  /// A conversion for each leaf, or none if the decoded values need no ConvertLeaves.
  std::vector<LeafConversion> conversions;
  /// This is absent if only Arrow's reader can build the column.
  std::optional<FlatType> flat;
};

/// A Parquet schema, and Arrow's view of it. Any thread may use one. Its functions may throw.
class SchemaTree {
 public:
  /// The arguments are as for FileSchema::FromFooter.
  SchemaTree(std::string_view elements, std::string_view arrow_schema, const SparkNotes& notes);
  ~SchemaTree();

  /// The columns, with their types after conversion.
  const std::shared_ptr<arrow::Schema>& arrow_schema() const { return arrow_schema_; }
  const ColumnPlan& column(int index) const { return columns_[index]; }
  const SparkNotes& notes() const { return notes_; }
  int leaf_count() const;
  const parquet::ColumnDescriptor& leaf(int index) const;

  /// Opens Arrow's reader for a column, over pages that the caller supplies for each of its leaves.
  arrow::Result<std::unique_ptr<parquet::arrow::ColumnReader>> OpenArrowReader(
      int column, std::vector<std::unique_ptr<parquet::PageReader>> pages) const;

 private:
  const AdaptedElements elements_;
  const std::string stored_arrow_schema_;
  const SparkNotes notes_;
  std::shared_ptr<parquet::FileMetaData> metadata_;
  std::shared_ptr<arrow::Schema> arrow_schema_;
  std::vector<ColumnPlan> columns_;

  mutable std::mutex mutex_;
  mutable std::map<int, std::unique_ptr<parquet::PageReader>> supplied_pages_;
  /// Arrow assembles nested values and converts types only inside its file reader. This one has no
  /// file behind it: a column's reader takes its pages from `supplied_pages_` as it is opened. It
  /// is made when OpenArrowReader first needs it, which for most schemas is never.
  mutable std::unique_ptr<parquet::arrow::FileReader> file_reader_;
};

}  // namespace hayfork::pq
