#include "core/parquet/rewrite/old_file.h"

#include <algorithm>
#include <bit>
#include <string>
#include <utility>

#include "core/parquet/rewrite/footer_fields.h"

namespace hayfork::pq {
namespace {

constexpr int64_t kCopyReadBytes = 4 << 20;
constexpr int64_t kBatchBytes = 1 << 20;
constexpr int64_t kMostBatchRows = 1024;

/// Counts the rows at the start of `rows` that are all dropped, or else all kept.
int64_t CountLeading(const DeadRows& dropped, RowRange rows, bool are_dropped) {
  int64_t count = 0;
  for (int alike = 64; alike == 64 && count < rows.size(); count += alike) {
    const uint64_t marks = dropped.Marks(rows.begin + count);
    alike = std::countr_one(are_dropped ? marks : ~marks);
  }
  return std::min(count, rows.size());
}

}  // namespace

arrow::Result<OldFile> OldFile::Open(InputFile& file, const ReadContext& context) {
  OldFile old;
  ARROW_ASSIGN_OR_RAISE(old.places, ReadFooter(file, context));
  ARROW_ASSIGN_OR_RAISE(const ThriftStruct footer, ReadFooterStruct(file, context.counters));
  for (const int id : {file_metadata::kVersion, file_metadata::kSchema, file_metadata::kKeyValues,
                       file_metadata::kCreatedBy, file_metadata::kColumnOrders}) {
    old.empty_footer.CopyField(id, footer);
  }
  old.empty_footer.SetInt(file_metadata::kRows, ThriftField::kInt64, 0);
  old.empty_footer.SetStructs(file_metadata::kRowGroups, {});
  const std::string empty = old.empty_footer.Serialize();
  old.described = parquet::FileMetaData::Make(empty.data(), int64_t{std::ssize(empty)});
  const parquet::SchemaDescriptor& schema = *old.described->schema();

  std::vector<ThriftStruct> groups = footer.Structs(file_metadata::kRowGroups);
  for (size_t number = 0; number < groups.size(); ++number) {
    const RowGroupMap& group = old.places.row_groups.at(number);
    if (group.rows() == 0) continue;
    old.groups.push_back(std::move(groups[number]));
    const RowRange rows{old.rows, old.rows + group.rows()};
    old.rows = rows.end;
    old.columns.resize(schema.num_columns());
    for (int leaf = 0; leaf < schema.num_columns(); ++leaf) {
      ARROW_ASSIGN_OR_RAISE(const ChunkMap* map, group.Chunk(leaf));
      old.columns[leaf].push_back({file, *map, *schema.Column(leaf), rows});
    }
  }
  return old;
}

ChunkValues::ChunkValues(const OldChunk& chunk, const DeadRows& dropped, Which which,
                         const ReadContext& context)
    : dropped_(dropped),
      which_(which),
      pages_(chunk.file, chunk.map, chunk.leaf, {.read_ahead = kCopyReadBytes, .remote = true},
             context),
      cursor_(pages_),
      first_row_(chunk.rows.begin),
      left_(chunk.rows) {}

arrow::Result<const LeafRows*> ChunkValues::Next() {
  batch_ = {};
  int64_t rows = 0;
  while (rows < step_) {
    left_.begin += CountLeading(dropped_, left_, which_ != kDropped);
    if (left_.size() == 0) break;
    const RowRange ahead{left_.begin, std::min(left_.end, left_.begin + step_ - rows)};
    const int64_t count = CountLeading(dropped_, ahead, which_ == kDropped);
    const RowId begin = left_.begin - first_row_;
    ARROW_RETURN_NOT_OK(cursor_.Read({begin, begin + count}, INT64_MAX, &batch_));
    left_.begin += count;
    rows += count;
  }
  if (rows == 0) return nullptr;
  const int64_t bytes = std::ssize(batch_.values) + 4 * batch_.count;
  step_ = std::clamp<int64_t>(rows * kBatchBytes / std::max<int64_t>(bytes, 1), 1,
                              std::min(2 * step_, kMostBatchRows));
  return &batch_;
}

std::vector<std::string_view> SplitByteArrays(std::string_view plain) {
  std::vector<std::string_view> values;
  for (ByteReader in(plain); !in.rest().empty();) {
    const Bytes value = in.Take(in.Fixed<uint32_t>());
    if (in.ok()) values.push_back(AsText(value));
  }
  return values;
}

}  // namespace hayfork::pq
