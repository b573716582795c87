#include "core/parquet/rewrite/file_copy.h"

#include <deque>
#include <string>
#include <utility>
#include <vector>

#include <parquet/properties.h>

#include "core/parquet/guard.h"
#include "core/parquet/rewrite/categories.h"
#include "core/parquet/rewrite/chunk_copy.h"
#include "core/parquet/rewrite/footer_fields.h"

namespace hayfork::pq {
namespace {

constexpr std::string_view kFileMagic = "PAR1";

/// Lets Arrow's writers write to a CopySink.
class CopyStream final : public arrow::io::OutputStream {
 public:
  explicit CopyStream(const CopySink& sink) : sink_(sink) {}

  using OutputStream::Write;
  arrow::Status Write(const void* data, int64_t bytes) override {
    return sink_(std::exchange(position_, position_ + bytes),
                 {static_cast<const char*>(data), static_cast<size_t>(bytes)});
  }
  arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

  int64_t position() const { return position_; }

 private:
  const CopySink& sink_;
  int64_t position_ = 0;
};

class FileCopy {
 public:
  FileCopy(const OldFile& old, const DeadRows& dropped, const CopySink& out,
           const ReadContext& context)
      : old_(old),
        dropped_(dropped),
        out_(std::make_shared<CopyStream>(out)),
        context_(context),
        categories_(old.columns.size()) {}

  arrow::Status Run() {
    for (const size_t leaf : FindCategoricalLeaves(old_)) {
      ARROW_ASSIGN_OR_RAISE(categories_[leaf],
                            KeptCategories(old_.columns[leaf], dropped_, context_));
    }
    ARROW_RETURN_NOT_OK(out_->Write(kFileMagic));
    std::vector<ThriftStruct> groups;
    int64_t rows = 0;
    for (size_t place = 0; place < old_.groups.size(); ++place) {
      const RowRange group = old_.columns.at(0)[place].rows;
      const int64_t kept = group.size() - dropped_.CountIn(group);
      if (kept == 0) continue;
      ARROW_ASSIGN_OR_RAISE(groups.emplace_back(), CopyGroup(place, kept));
      rows += kept;
    }
    if (rows + dropped_.count() != old_.rows) return Invalid("it lacks some of the rows to erase");
    return WriteFooter(groups, rows);
  }

 private:
  arrow::Status WriteFooter(std::span<const ThriftStruct> groups, int64_t rows) {
    ThriftStruct footer = old_.empty_footer;
    // The writer's name stays, because Hive and Spark take the time zone of INT96 values from it.
    // fastparquet, though, reads pages under its own name by shortcuts that fit only its own pages.
    if (footer.Binary(file_metadata::kCreatedBy).starts_with("fastparquet")) {
      footer.SetBinary(file_metadata::kCreatedBy,
                       parquet::default_writer_properties()->created_by());
    }
    footer.SetInt(file_metadata::kRows, ThriftField::kInt64, rows);
    footer.SetStructs(file_metadata::kRowGroups, groups);
    std::string tail = footer.Serialize();
    PutFixed(static_cast<uint32_t>(tail.size()), &tail);
    return out_->Write(tail.append(kFileMagic));
  }

  /// Returns the new RowGroup.
  arrow::Result<ThriftStruct> CopyGroup(size_t place, int64_t rows) {
    const ThriftStruct& old = old_.groups[place];
    ThriftStruct group;
    group.SetInt(row_group::kRows, ThriftField::kInt64, rows);
    group.SetInt(row_group::kOffset, ThriftField::kInt64, out_->position());
    group.CopyField(row_group::kSortingColumns, old);

    std::vector<ThriftStruct> entries = old.Structs(row_group::kColumns);
    std::deque<ChunkCopy> copies;
    for (size_t leaf = 0; leaf < old_.columns.size(); ++leaf) {
      const OldChunk& chunk = old_.columns[leaf][place];
      ChunkCopy& copy = copies.emplace_back(std::move(entries.at(leaf)));
      arrow::Result<int64_t> written = Guarded(
          [&] { return copy.WritePages(chunk, dropped_, categories_[leaf], out_, context_); });
      if (written.ok() && *written != rows)
        written = Invalid("it has fewer rows than the footer says");
      ARROW_RETURN_NOT_OK(
          At(fmt::format("column \"{}\"", chunk.leaf.path()->ToDotString()), written.status()));
    }
    group.SetInt(row_group::kStoredBytes, ThriftField::kInt64,
                 out_->position() - group.Int(row_group::kOffset));
    int64_t bytes = 0;
    for (size_t leaf = 0; leaf < copies.size(); ++leaf) {
      ARROW_ASSIGN_OR_RAISE(entries[leaf], copies[leaf].WriteIndexes(*out_));
      bytes += entries[leaf].Struct(column_chunk::kMetadata).Int(column_metadata::kBytes);
    }
    group.SetInt(row_group::kBytes, ThriftField::kInt64, bytes);
    group.SetStructs(row_group::kColumns, entries);
    return group;
  }

  const OldFile& old_;
  const DeadRows& dropped_;
  const std::shared_ptr<CopyStream> out_;
  const ReadContext& context_;
  /// For each leaf column; null unless it is categorical.
  std::vector<std::shared_ptr<arrow::Array>> categories_;
};

}  // namespace
}  // namespace hayfork::pq

namespace hayfork {

arrow::Status CopyParquetWithout(InputFile& file, const DeadRows& dropped, const Categories& erased,
                                 const CopySink& out, const ReadContext& context) {
  const auto copy = [&]() -> arrow::Status {
    ARROW_ASSIGN_OR_RAISE(pq::OldFile old, pq::OldFile::Open(file, context));
    pq::RemoveEnumValues(erased, &old.empty_footer);
    return pq::FileCopy(old, dropped, out, context).Run();
  };
  return At(fmt::format("cannot rewrite \"{}\"", file.info().path), pq::Guarded(copy));
}

}  // namespace hayfork
