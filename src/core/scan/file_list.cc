#include "core/scan/file_list.h"

#include <algorithm>
#include <optional>
#include <utility>

#include <arrow/api.h>

#include "core/base/parallel.h"
#include "core/index/pack/stored_index.h"
#include "core/parquet/stored_bytes.h"
#include "core/scan/group_reader.h"
#include "core/scan/group_scan.h"

namespace hayfork {
namespace {

constexpr int64_t kMostRemoteGroups = 64;
constexpr int64_t kMostRemoteRows = int64_t{1} << 19;
/// Fetching a few rows of one row group takes about as long as another thread takes to start.
constexpr int64_t kGroupsWorthAThread = 3;

bool IsRemote(const FileList& files) {
  return files.storage() != nullptr && files.storage()->is_remote();
}

/// Counts the fragments that hold some of the selected rows.
int64_t CountFragmentsRead(const FileList& files, const GroupRows& selected,
                           int64_t fragment_rows) {
  const int64_t group_rows = files.numbering().groups()[selected.group].rows.size();
  int64_t count = 0;
  int64_t next = 0;
  for (const RowRange range : selected.rows.ranges()) {
    const int64_t first = std::max(next, FragmentOf(group_rows, fragment_rows, range.begin));
    next = FragmentOf(group_rows, fragment_rows, range.end - 1) + 1;
    count += next - first;
  }
  return count;
}

/// Prepares to read each selection's row group. Unless `reads_columns`, their maps are not loaded.
arrow::Result<std::vector<OpenGroup>> OpenGroups(const FileList& files,
                                                 std::span<const GroupRows> selections,
                                                 bool reads_columns, ReadOptions options,
                                                 const ReadContext& context) {
  options.remote = IsRemote(files);
  options.plain_text = true;
  std::vector<size_t> numbers(selections.size());
  std::ranges::transform(selections, numbers.begin(), &GroupRows::group);
  std::vector<std::shared_ptr<const MappedRowGroup>> maps(selections.size());
  if (reads_columns && !selections.empty()) {
    ARROW_ASSIGN_OR_RAISE(maps, files.MapRowGroups(numbers, context));
  }
  std::vector<OpenGroup> groups;
  groups.reserve(selections.size());
  for (size_t i = 0; i < selections.size(); ++i) {
    const RowNumbering::Group& group = files.numbering().groups()[numbers[i]];
    const RowId first_row = group.rows.begin - files.numbering().file_rows()[group.file].begin;
    groups.push_back({files.File(group.file), files.definition()->schema->fields(), first_row,
                      std::move(maps[i]), options, context});
  }
  return groups;
}

}  // namespace

class FileList::Reader final : public PartReader {
 public:
  Reader(const FileList& files, const RowSet& part, const ScanRequest& request)
      : files_(files), request_(request), selections_(files.numbering().ByGroup(part)) {}

  arrow::Result<std::optional<ScannedRows>> Next() override {
    if (streams_.size() < selections_.size()) return Start();
    for (; current_ < streams_.size(); ++current_) {
      auto& [reader, ahead] = streams_[current_];
      if (!ahead && !reader->done()) {
        ARROW_ASSIGN_OR_RAISE(ahead, reader->Next());
      }
      if (ahead) {
        ScannedRows scanned;
        if (!ahead->rows.empty()) scanned.batches = {std::move(ahead->values)};
        const RowId first = files_.numbering().groups()[selections_[current_].group].rows.begin;
        scanned.rows.AddShifted(ahead->rows, first);
        ahead.reset();
        return scanned;
      }
      reader.reset();
    }
    return std::nullopt;
  }

 private:
  struct Stream {
    std::optional<GroupScan> reader;
    /// A batch that has been read and not yet returned.
    std::optional<GroupBatch> ahead;
  };

  /// Reads the first batch of every row group, so that remote requests wait side by side.
  arrow::Result<std::optional<ScannedRows>> Start() {
    const ReadOptions options{.parallel = request_.spare_cores && selections_.size() == 1,
                              .dictionaries = true,
                              .short_decimals = request_.short_decimals};
    ARROW_ASSIGN_OR_RAISE(groups_, OpenGroups(files_, selections_, !request_.columns.empty(),
                                              options, *request_.context));
    streams_ = std::vector<Stream>(selections_.size());
    ARROW_RETURN_NOT_OK(ForEachConcurrently(*files_.storage(), std::ssize(selections_),
                                            [this](int64_t i) { return StartGroup(i); }));
    ScannedRows begun;
    for (const GroupRows& selected : selections_) {
      begun.rows_read += selected.rows.CountRows();
      begun.fragments_read += CountFragmentsRead(files_, selected, files_.fragment_rows());
    }
    return begun;
  }

  arrow::Status StartGroup(size_t i) {
    OpenGroup& group = groups_[i];
    ARROW_ASSIGN_OR_RAISE(selections_[i].rows, group.WithoutDeleted(selections_[i].rows));
    GroupScan& reader = streams_[i].reader.emplace(group, request_);
    ARROW_RETURN_NOT_OK(reader.Start(selections_[i].rows));
    return reader.done() ? arrow::Status::OK() : reader.Next().Value(&streams_[i].ahead);
  }

  const FileList& files_;
  const ScanRequest& request_;
  // These three have one element for each row group of the part.
  std::vector<GroupRows> selections_;
  std::vector<OpenGroup> groups_;
  std::vector<Stream> streams_;
  size_t current_ = 0;
};

std::vector<RowSet> FileList::Split(const RowSet& rows) const {
  const int64_t most_groups = IsRemote(*this) ? kMostRemoteGroups : 1;
  std::vector<RowSet> parts;
  int64_t part_groups = most_groups;
  int64_t part_rows = 0;
  for (const GroupRows& selected : numbering().ByGroup(rows)) {
    if (part_groups == most_groups || part_rows >= kMostRemoteRows) {
      parts.emplace_back();
      part_groups = part_rows = 0;
    }
    parts.back().AddShifted(selected.rows, numbering().groups()[selected.group].rows.begin);
    ++part_groups;
    part_rows += selected.rows.CountRows();
  }
  return parts;
}

arrow::Result<int64_t> FileList::EstimateBytes(const RowSet& rows, std::span<const int> columns,
                                               int64_t enough, const ReadContext* context) const {
  if (columns.empty()) return 0;
  const std::vector<GroupRows> selections = numbering().ByGroup(rows);
  int64_t bytes = 0;
  for (std::span<const GroupRows> rest = selections; !rest.empty() && bytes <= enough;) {
    const auto some = rest.first(std::min<size_t>(rest.size(), kMostRemoteGroups));
    rest = rest.subspan(some.size());
    ARROW_ASSIGN_OR_RAISE(const auto groups, OpenGroups(*this, some, true, {}, *context));
    for (size_t i = 0; i < some.size(); ++i) {
      const MappedRowGroup& mapped = *groups[i].mapped;
      for (const int column : columns) {
        const int place = groups[i].file->PlaceOf(column);
        if (place == DataFile::kAbsent) continue;
        bytes += StoredBytes(*mapped.schema, mapped.map, place, some[i].rows);
      }
    }
  }
  return bytes;
}

std::unique_ptr<PartReader> FileList::Scan(const RowSet& part, const ScanRequest& request) const {
  return std::make_unique<Reader>(*this, part, request);
}

arrow::Result<FetchedRows> FileList::Fetch(std::span<const RowId> rows,
                                           std::span<const int> columns,
                                           const ReadContext* context) const {
  RowSet wanted;
  for (const RowId row : rows) wanted.Add({row, row + 1});
  const std::vector<GroupRows> selections = numbering().ByGroup(wanted);
  const int64_t count = std::ssize(selections);
  const int threads = count < kGroupsWorthAThread ? 1 : CoreCount();
  ARROW_ASSIGN_OR_RAISE(std::vector<OpenGroup> groups,
                        OpenGroups(*this, selections, true, {.parallel = threads == 1}, *context));
  std::vector<arrow::RecordBatchVector> decoded(count);
  const auto read = [&](int64_t i) -> arrow::Status {
    for (GroupReader reader(groups[i], selections[i].rows, columns); !reader.done();) {
      ARROW_ASSIGN_OR_RAISE(GroupBatch batch, reader.Next());
      decoded[i].push_back(std::move(batch.values));
    }
    groups[i].input.reset();
    return arrow::Status::OK();
  };
  ARROW_RETURN_NOT_OK(IsRemote(*this) ? ForEachConcurrently(*storage(), count, read)
                                      : ParallelFor(count, threads, read));
  FetchedRows fetched;
  fetched.rows.reserve(rows.size());
  for (int64_t i = 0; i < count; ++i) {
    fetched.fragments_read += CountFragmentsRead(*this, selections[i], fragment_rows());
    for (const auto& batch : decoded[i]) {
      AddFetched(*batch, columns, definition()->schema->num_fields(), &fetched);
    }
  }
  return fetched;
}

void AddFetched(const arrow::RecordBatch& values, std::span<const int> columns, size_t width,
                FetchedRows* fetched) {
  arrow::FieldVector fields(width);
  arrow::ArrayDataVector arrays(width);
  if (columns.size() < width) {
    std::ranges::fill(fields, arrow::field("", arrow::null()));
    std::ranges::fill(arrays, arrow::NullArray(values.num_rows()).data());
  }
  for (int i = 0; i < values.num_columns(); ++i) {
    fields[columns[i]] = values.schema()->field(i);
    arrays[columns[i]] = values.column_data(i);
  }
  const auto ordinal = static_cast<int32_t>(fetched->decoded.size());
  const auto& fragment =
      fetched->decoded.emplace_back(std::make_shared<const Fragment>(arrow::RecordBatch::Make(
          arrow::schema(std::move(fields)), values.num_rows(), std::move(arrays))));
  for (int32_t row = 0; row < fragment->num_rows(); ++row) {
    fetched->rows.push_back({fragment.get(), row, ordinal});
  }
}

}  // namespace hayfork
