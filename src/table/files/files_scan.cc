#include "table/files/files_scan.h"

#include <algorithm>
#include <utility>

#include <arrow/api.h>

#include "base/parallel.h"
#include "parquet/stored_bytes.h"
#include "table/files/group_reader.h"

namespace hayfork {
namespace {

constexpr int64_t kMostRemoteGroups = 64;
constexpr int64_t kMostRemoteRows = int64_t{1} << 19;
/// Below this, the columns that a filter might spare cost less than a second read.
constexpr int64_t kLeastRowsToFilter = 256;
constexpr int64_t kLeastRemoteRowsToFilter = 32768;

int64_t CountFragmentsRead(const FileRows& source, const GroupPiece& piece) {
  return CountFragmentsOf(piece.rows, source.layout->groups()[piece.group].rows.size(),
                          source.fragment_rows);
}

/// Without `needs_files`, no column will be read from them.
arrow::Result<std::vector<OpenGroup>> OpenGroups(const FileRows& source,
                                                 std::span<const GroupPiece> pieces,
                                                 bool needs_files, ReadOptions options,
                                                 const ReadContext& context) {
  const FileLayout& layout = *source.layout;
  options.remote = layout.storage().is_remote();
  std::vector<size_t> numbers(pieces.size());
  std::ranges::transform(pieces, numbers.begin(), &GroupPiece::group);
  std::vector<std::shared_ptr<const FileLayout::Mapped>> maps(pieces.size());
  if (needs_files) {
    ARROW_ASSIGN_OR_RAISE(maps, layout.Map(numbers, context));
  }
  std::vector<OpenGroup> groups;
  groups.reserve(pieces.size());
  for (size_t i = 0; i < pieces.size(); ++i) {
    groups.push_back({layout, source.columns, layout.groups()[numbers[i]], std::move(maps[i]),
                      options, context});
  }
  return groups;
}

class FilesPartReader final : public PartReader {
 public:
  FilesPartReader(const FileRows& source, const RowSet& part, const ScanRequest& request)
      : source_(source), request_(request), pieces_(source.layout->ByGroup(part)) {}

  arrow::Result<std::optional<ScannedRows>> Next() override {
    if (started_.empty()) return Start();
    for (; current_ < started_.size(); ++current_) {
      auto& [reader, ahead] = started_[current_];
      if (!ahead && !reader->done()) {
        ARROW_ASSIGN_OR_RAISE(ahead, reader->Next());
      }
      if (ahead) {
        ScannedRows scanned;
        if (!ahead->rows.empty()) scanned.batches = {std::move(ahead->values)};
        AddShiftedRows(ahead->rows, groups_[current_].group.rows.begin, &scanned.rows);
        ahead.reset();
        return scanned;
      }
      reader.reset();
    }
    return std::nullopt;
  }

 private:
  struct Started {
    std::optional<GroupReader> reader;
    std::optional<GroupBatch> ahead;
  };

  /// Reads each row group's first batch, so that their requests wait side by side.
  arrow::Result<std::optional<ScannedRows>> Start() {
    const ReadOptions options{.parallel = request_.spare_cores && pieces_.size() == 1,
                              .dictionaries = true};
    ARROW_ASSIGN_OR_RAISE(groups_, OpenGroups(source_, pieces_, !request_.columns.empty(), options,
                                              *request_.context));
    started_ = std::vector<Started>(pieces_.size());
    ARROW_RETURN_NOT_OK(ForEachConcurrently(source_.layout->storage(), std::ssize(pieces_),
                                            [this](int64_t i) { return StartGroup(i); }));
    ScannedRows begun;
    for (const GroupPiece& piece : pieces_) {
      begun.rows_read += piece.rows.CountRows();
      begun.fragments_read += CountFragmentsRead(source_, piece);
    }
    return begun;
  }

  arrow::Status StartGroup(size_t i) {
    std::optional<RowSet> passed;
    if (ShouldFilter(groups_[i], pieces_[i].rows.CountRows())) {
      GroupReader tested(groups_[i], pieces_[i].rows, request_.filter.columns(), &request_.filter);
      ARROW_ASSIGN_OR_RAISE(passed, FilterRows(request_, tested));
    }
    GroupReader& reader = started_[i].reader.emplace(groups_[i], passed.value_or(pieces_[i].rows),
                                                     request_.columns, &request_.filter);
    return reader.done() ? arrow::Status::OK() : reader.Next().Value(&started_[i].ahead);
  }

  bool ShouldFilter(const OpenGroup& group, int64_t rows) const {
    const std::vector<int>& tested = request_.filter.columns();
    if (tested.empty() || request_.columns.empty() ||
        rows < (group.options.remote ? kLeastRemoteRowsToFilter : kLeastRowsToFilter)) {
      return false;
    }
    int64_t tested_bytes = 0;
    int64_t other_bytes = 0;
    for (int column : tested) tested_bytes += group.BytesOf(column);
    for (int column : request_.columns) {
      if (!std::ranges::binary_search(tested, column)) other_bytes += group.BytesOf(column);
    }
    return FilterMayPay(request_, tested_bytes, other_bytes);
  }

  const FileRows& source_;
  const ScanRequest& request_;
  const std::vector<GroupPiece> pieces_;
  // One of each for a piece.
  std::vector<OpenGroup> groups_;
  std::vector<Started> started_;
  size_t current_ = 0;
};

}  // namespace

std::vector<RowSet> SplitFileRows(const FileLayout& layout, const RowSet& rows) {
  const int64_t most_groups = layout.storage().is_remote() ? kMostRemoteGroups : 1;
  std::vector<RowSet> parts;
  int64_t part_groups = most_groups;
  int64_t part_rows = 0;
  for (const GroupPiece& piece : layout.ByGroup(rows)) {
    if (part_groups == most_groups || part_rows >= kMostRemoteRows) {
      parts.emplace_back();
      part_groups = part_rows = 0;
    }
    AddShiftedRows(piece.rows, layout.groups()[piece.group].rows.begin, &parts.back());
    ++part_groups;
    part_rows += piece.rows.CountRows();
  }
  return parts;
}

arrow::Result<int64_t> EstimateFileBytes(const FileRows& source, const RowSet& rows,
                                         std::span<const int> columns, int64_t enough,
                                         const ReadContext& context) {
  if (columns.empty()) return 0;
  const FileLayout& layout = *source.layout;
  const std::vector<GroupPiece> pieces = layout.ByGroup(rows);
  int64_t bytes = 0;
  for (std::span<const GroupPiece> rest = pieces; !rest.empty() && bytes <= enough;) {
    const auto some = rest.first(std::min<size_t>(rest.size(), kMostRemoteGroups));
    rest = rest.subspan(some.size());
    ARROW_ASSIGN_OR_RAISE(const auto groups, OpenGroups(source, some, true, {}, context));
    for (size_t i = 0; i < some.size(); ++i) {
      for (const int column : columns) {
        const int place = groups[i].PlaceOf(column);
        if (place == FileColumns::kAbsent) continue;
        bytes += StoredBytes(groups[i].schema(), groups[i].mapped->map, place, some[i].rows);
      }
    }
  }
  return bytes;
}

std::unique_ptr<PartReader> ScanFileRows(const FileRows& source, const RowSet& part,
                                         const ScanRequest& request) {
  return std::make_unique<FilesPartReader>(source, part, request);
}

arrow::Result<FetchedRows> FetchFileRows(const FileRows& source, std::span<const RowId> rows,
                                         std::span<const int> columns, const ReadContext& context) {
  RowSet selection;
  for (RowId row : rows) selection.Add({row, row + 1});
  const std::vector<GroupPiece> pieces = source.layout->ByGroup(selection);
  const int64_t count = std::ssize(pieces);
  ARROW_ASSIGN_OR_RAISE(std::vector<OpenGroup> groups,
                        OpenGroups(source, pieces, true, {.parallel = count == 1}, context));

  std::vector<arrow::RecordBatchVector> decoded(count);
  const auto read = [&](int64_t i) -> arrow::Status {
    for (GroupReader reader(groups[i], pieces[i].rows, columns); !reader.done();) {
      ARROW_ASSIGN_OR_RAISE(const GroupBatch batch, reader.Next());
      decoded[i].push_back(batch.values);
    }
    groups[i].file.reset();
    return arrow::Status::OK();
  };
  FileSystem& storage = source.layout->storage();
  ARROW_RETURN_NOT_OK(storage.is_remote() ? ForEachConcurrently(storage, count, read)
                                          : ParallelFor(count, CoreCount(), read));

  FetchedRows fetched;
  fetched.rows.reserve(rows.size());
  for (int64_t i = 0; i < count; ++i) {
    fetched.fragments_read += CountFragmentsRead(source, pieces[i]);
    for (const auto& batch : decoded[i])
      AddFetched(*batch, columns, source.columns.fields().size(), &fetched);
  }
  return fetched;
}

}  // namespace hayfork
