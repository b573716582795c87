#include "stores/column/column_table.h"

#include <algorithm>
#include <set>
#include <utility>

#include "stores/column/log_records.h"

namespace hayfork {
namespace {

/// Opening a table replays each record, so a checkpoint folds this many into one.
constexpr int64_t kMostLogRecords = 4096;
/// A large first record raises that limit, so that a checkpoint writes at most this much a record.
constexpr int64_t kCheckpointBytesPerRecord = 1024;

std::vector<const OwnedFile*> FilesOf(const ColumnLayout& layout) {
  std::vector<const OwnedFile*> files;
  files.reserve(layout.portions.size());
  for (const PortionPtr& portion : layout.portions) files.push_back(portion->file.get());
  for (const IndexPacks& index : layout.packs) {
    for (const PackPtr& pack : index.packs) files.push_back(pack->file.get());
  }
  return files;
}

/// Starts a new log whose first record holds `state`. `old_log` is null for a new table.
arrow::Result<WritableTablePtr> Checkpoint(const std::shared_ptr<TableFiles>& files,
                                           ColumnState state, TableLog* old_log) {
  const TableHome& home = *files->home();
  std::set<std::string> names;
  for (const OwnedFile* file : FilesOf(*state.layout)) names.insert(file->name());
  ARROW_ASSIGN_OR_RAISE(const std::string record, EncodeState(state));
  if (!names.empty()) ARROW_RETURN_NOT_OK(home.disk().SyncFolder(home.folder()));
  ARROW_ASSIGN_OR_RAISE(auto log,
                        TableLog::Draft(home.disk(), home.PathOf(ColumnTable::kLogName), record));
  const bool may_want_compaction = !state.layout->portions.empty();
  const int64_t end = log->end();
  auto table = std::make_shared<const ColumnTable>(
      files, std::move(state), ColumnTable::LogPlace{log, end, 0, end}, may_want_compaction);

  if (old_log != nullptr) old_log->Retire();
  files->SetNamed(names, /*perhaps=*/true);
  ARROW_RETURN_NOT_OK(log->Install(home.disk()));
  files->SetNamed(std::move(names), /*perhaps=*/false);
  return table;
}

}  // namespace

ColumnTable::ColumnTable(std::shared_ptr<TableFiles> files, ColumnState state, LogPlace place,
                         bool wants_compaction)
    : files_(std::move(files)),
      state_(std::move(state)),
      place_(std::move(place)),
      wants_compaction_(wants_compaction) {}

arrow::Result<WritableTablePtr> ColumnTable::Create(TableDefinition definition,
                                                    std::shared_ptr<TableHome> home) {
  std::vector<IndexPacks> packs(definition.indexes.size());
  for (IndexPacks& index : packs) index.id = TableFiles::NewId();
  ARROW_ASSIGN_OR_RAISE(ColumnState state,
                        ColumnState::Of(std::make_shared<const ColumnLayout>(
                            std::make_shared<const TableDefinition>(std::move(definition)),
                            std::vector<PortionPtr>(), std::move(packs))));
  return Checkpoint(std::make_shared<TableFiles>(std::move(home)), std::move(state), nullptr);
}

arrow::Result<WritableTablePtr> ColumnTable::Open(std::shared_ptr<TableHome> home,
                                                  const ReadContext& context) {
  const bool read_only = home->database().read_only;
  const std::string path = home->PathOf(kLogName);
  ARROW_ASSIGN_OR_RAISE(const TableLog::Contents contents,
                        TableLog::Read(home->disk(), path, read_only));
  // A writer may have put the log in place and not have synced its name.
  const arrow::Status synced = home->disk().SyncFolder(home->folder());
  if (!read_only) ARROW_RETURN_NOT_OK(synced);
  const auto files = std::make_shared<TableFiles>(std::move(home));
  ARROW_ASSIGN_OR_RAISE(ColumnState state, At(fmt::format("\"{}\"", path),
                                              ReplayLog(contents.records, *files, context)));
  if (!read_only) files->Sweep();
  const LogPlace place{contents.log, contents.log->end(), 0, contents.records.front()->size(),
                       std::ssize(contents.records) - 1};
  return std::make_shared<const ColumnTable>(files, std::move(state), place, false);
}

arrow::Result<WritableTablePtr> ColumnTable::CommitToLog(ColumnState next, std::string_view record,
                                                         bool sync) const {
  const int64_t bytes = place_.end + std::ssize(record) - place_.first_bytes;
  if (!place_.log->CanAppendAt(place_.end) ||
      place_.records >= std::max(kMostLogRecords, place_.first_bytes / kCheckpointBytesPerRecord) ||
      bytes > std::max(ColumnTableSizes::kLogBytes, place_.first_bytes)) {
    return CommitCheckpoint(std::move(next));
  }
  LogPlace place = place_;
  ARROW_ASSIGN_OR_RAISE(place.end, place.log->Append(record));
  ++place.records;
  if (sync) place.wanted_synced = place.end;
  const int64_t step = state_.layout->sizes.log_rows / 4 + 1;
  const bool many_died = next.dead.count() / step != state_.dead.count() / step;
  return std::make_shared<const ColumnTable>(files_, std::move(next), std::move(place), many_died);
}

arrow::Result<WritableTablePtr> ColumnTable::CommitCheckpoint(ColumnState next) const {
  // Without this wait, the checkpoint could make durable a write that is about to be reported as
  // failed.
  ARROW_RETURN_NOT_OK(AwaitDurable());
  return Checkpoint(files_, std::move(next), place_.log.get());
}

arrow::Result<WritableTablePtr> ColumnTable::DiscardFailedWrites() const {
  if (place_.log->CanAppendAt(place_.end)) return Shared();
  return CommitCheckpoint(state_);
}

void ColumnTable::Close() const {
  const DatabaseDisk& database = home()->database();
  if (!database.read_only) {
    arrow::Status status;
    if (!place_.log->CanAppendAt(place_.end) || !place_.log->Close().ok()) {
      status = Checkpoint(files_, state_, place_.log.get()).status();
    }
    if (!status.ok()) database.warn("a table was not closed cleanly: " + status.message());
    files_->Sweep();
  }
  files_->Close();
}

arrow::Status ColumnTable::CopyTo(const std::string& folder, const WriteContext& context) const {
  Disk& disk = home()->disk();
  for (const PortionPtr& portion : state_.layout->portions) {
    ARROW_RETURN_NOT_OK(portion->Verify(*context.io));
  }
  const std::vector<const OwnedFile*> files = FilesOf(*state_.layout);
  for (size_t i = 0; i < files.size(); ++i) {
    ARROW_RETURN_NOT_OK(context.io->CheckCancelled());
    context.Report("copying", static_cast<int64_t>(i), std::ssize(files));
    const arrow::Status status =
        CopyDiskFile(disk, files[i]->info().path, folder + "/" + files[i]->name());
    // A missing pack was warned of when the table was opened, and is missing from the copy too.
    if (!IsNotFound(status) || i < state_.layout->portions.size()) ARROW_RETURN_NOT_OK(status);
  }
  ARROW_ASSIGN_OR_RAISE(const std::string record, EncodeState(state_));
  ARROW_ASSIGN_OR_RAISE(const auto log,
                        TableLog::Draft(disk, fmt::format("{}/{}", folder, kLogName), record));
  return log->Install(disk);
}

}  // namespace hayfork
