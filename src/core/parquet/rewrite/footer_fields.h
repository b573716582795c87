// The ids that parquet.thrift gives to the fields of a footer's structs.

#pragma once

namespace hayfork::pq {

namespace file_metadata {
inline constexpr int kVersion = 1;
inline constexpr int kSchema = 2;
inline constexpr int kRows = 3;
inline constexpr int kRowGroups = 4;
inline constexpr int kKeyValues = 5;
inline constexpr int kCreatedBy = 6;
inline constexpr int kColumnOrders = 7;
}  // namespace file_metadata

namespace key_value {
inline constexpr int kKey = 1;
inline constexpr int kValue = 2;
}  // namespace key_value

namespace row_group {
inline constexpr int kColumns = 1;
inline constexpr int kBytes = 2;
inline constexpr int kRows = 3;
inline constexpr int kSortingColumns = 4;
inline constexpr int kOffset = 5;
inline constexpr int kStoredBytes = 6;
}  // namespace row_group

/// Each index's length has the id after that of its offset.
namespace column_chunk {
inline constexpr int kFilePath = 1;
inline constexpr int kMetadata = 3;
inline constexpr int kOffsetIndex = 4;
inline constexpr int kColumnIndex = 6;
}  // namespace column_chunk

/// The Bloom filter's length has the id after that of its offset.
namespace column_metadata {
inline constexpr int kEncodings = 2;
inline constexpr int kBytes = 6;
inline constexpr int kKeyValues = 8;
inline constexpr int kStatistics = 12;
inline constexpr int kBloomFilter = 14;
inline constexpr int kSizeStatistics = 16;
inline constexpr int kGeospatialStatistics = 17;
}  // namespace column_metadata

}  // namespace hayfork::pq
