#include "core/snapshot/folder/worker_scans.h"

#include <algorithm>
#include <set>

#include "core/base/even_runs.h"
#include "core/snapshot/folder/table_slice.h"
#include "core/storage/partitions.h"

namespace hayfork {
namespace {

/// Opening a row group costs as much as scanning this many bytes.
constexpr int64_t kBytesPerOpening = 256 << 10;
/// A smaller slice is not worth a task of its own, and a larger one would make a retry expensive.
constexpr int64_t kLeastShareBytes = 4 << 20;
constexpr int64_t kMostShareBytes = 128 << 20;

/// Returns a slice without files, which has what gives it the columns of the whole table.
TableSlice BlankSlice(const FolderTable& table) {
  const std::span<const SchemaUse> schemas = table.layout().schemas();
  PartitionSampler sampler(table.root());
  for (const FileInfo& file : table.layout().files()) sampler.Add(file.path);
  return {.root = table.root(),
          .schemas = {schemas.begin(), schemas.end()},
          .partition_samples = sampler.TakeSamples()};
}

/// The slice names only the packs whose maps of pages will spare its worker some reading.
WorkerScan MakeShare(const FileLayout& layout, std::span<const GroupRows> groups,
                     TableSlice slice) {
  WorkerScan share;
  std::set<const FileInfo*> packs;
  RowId next_file_row = 0;
  RowId shift = 0;
  for (const auto& [number, rows] : groups) {
    const FileLayout::Group& group = layout.groups()[number];
    const FileInfo& file = layout.files()[group.file];
    if (slice.files.empty() || slice.files.back().path != file.path) {
      slice.files.push_back(file);
      shift = next_file_row - layout.file_rows()[group.file].begin;
      next_file_row += layout.file_rows()[group.file].size();
    }
    share.rows.AddShifted(rows, group.rows.begin + shift);
    const auto known = layout.coverage() ? layout.coverage()->file(group.file) : std::nullopt;
    if (known && rows.CountRows() < group.rows.size()) packs.insert(known->pack);
  }
  if (!packs.empty()) {
    slice.indexes = {layout.index_place()->path, layout.index_place()->data_root};
    for (const FileInfo* pack : packs) slice.indexes->files.push_back(*pack);
  }
  share.slice = slice.Encode();
  return share;
}

}  // namespace

std::vector<WorkerScan> SplitAmongWorkers(const FolderTable& table, const RowSet& rows,
                                          int workers) {
  const FileLayout& layout = table.layout();
  const std::vector<GroupRows> groups = layout.ByGroup(rows);
  std::vector<int64_t> costs;
  int64_t bytes = 0;
  for (const GroupRows& group : groups) {
    const size_t file = layout.groups()[group.group].file;
    costs.push_back(kBytesPerOpening +
                    static_cast<int64_t>(Int128{layout.files()[file].size} *
                                         group.rows.CountRows() / layout.file_rows()[file].size()));
    bytes += costs.back();
  }
  const int64_t count =
      std::max(bytes / kMostShareBytes + 1, std::min<int64_t>(workers, bytes / kLeastShareBytes));
  const TableSlice blank = BlankSlice(table);
  std::vector<WorkerScan> shares;
  for (const auto& [begin, end] : EvenRuns(costs, count)) {
    shares.push_back(MakeShare(layout, std::span(groups).subspan(begin, end - begin), blank));
  }
  return shares;
}

std::string SliceOfAll(const FolderTable& table) {
  const FileLayout& layout = table.layout();
  TableSlice slice = BlankSlice(table);
  slice.files.assign(layout.files().begin(), layout.files().end());
  if (layout.index_place() != nullptr) slice.indexes = *layout.index_place();
  return slice.Encode();
}

}  // namespace hayfork
