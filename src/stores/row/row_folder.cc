#include "stores/row/row_folder.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "core/base/error.h"

namespace hayfork::rowstore {
namespace {

/// Neither the log nor a statement in it has more rows than this many fragments would.
constexpr int64_t kLogFragments = 4;
constexpr int64_t kLogBytes = int64_t{16} << 20;
/// A longer log would slow each opening down.
constexpr int64_t kClosedLogBytes = int64_t{1} << 20;
constexpr int64_t kRowsBetweenReports = 65536;

std::string GenerationPath(const std::string& folder, int64_t generation) {
  return fmt::format("{}/{}", folder, generation);
}

arrow::Status NoteProgress(const WriteContext& context, std::string_view verb, int64_t done,
                           int64_t total) {
  if (done % kRowsBetweenReports != 0) return arrow::Status::OK();
  context.Report(verb, done, total);
  return context.CheckCancelled();
}

/// Returns the rows of `version`, encoded for `definition`.
EditSource RowsOf(const RowVersion& version, const TableDefinition& definition,
                  std::string_view verb, const WriteContext& context) {
  return [&, verb](const EditVisitor& visit) {
    const ValueCodec codec(definition);
    std::vector<Cell> cells;
    std::string value;
    RocksCursor cursor(*version.snapshot, kFirstPart, kPastParts);
    for (int64_t done = 0; cursor.Next(); ++done) {
      ARROW_RETURN_NOT_OK(NoteProgress(context, verb, done, version.counts.rows));
      ARROW_RETURN_NOT_OK(codec.Split(cursor.value(), &cells));
      codec.Join(cells, &value);
      ARROW_RETURN_NOT_OK(visit(cursor.key(), value));
    }
    ARROW_RETURN_NOT_OK(cursor.status());
    if (version.counts.statements == 0) return arrow::Status::OK();
    return visit(kCountsKey, EncodeCounts(version.counts));
  };
}

EditSource EditsOf(StagedEdits& edits, const RowCounts& counts, const WriteContext& context) {
  return [&](const EditVisitor& visit) {
    int64_t done = 0;
    ARROW_RETURN_NOT_OK(edits.Visit([&](std::string_view key, std::string_view value) {
      ARROW_RETURN_NOT_OK(NoteProgress(context, "storing", ++done, 0));
      return visit(key, value);
    }));
    return visit(kCountsKey, EncodeCounts(counts));
  };
}

/// Makes a RocksDB in a new folder, durably, or else leaves nothing.
arrow::Result<std::shared_ptr<Rocks>> MakeGeneration(const std::shared_ptr<TableHome>& home,
                                                     const DatabaseDisk& database,
                                                     const std::string& folder,
                                                     const TableDefinition& definition,
                                                     const EditSource& rows) {
  const auto make = [&]() -> arrow::Result<std::shared_ptr<Rocks>> {
    ARROW_RETURN_NOT_OK(database.disk->MakeFolder(folder));
    ARROW_RETURN_NOT_OK(database.disk->SyncFolder(FolderAbove(folder)));
    ARROW_ASSIGN_OR_RAISE(auto rocks,
                          Rocks::Open(home, database, folder, definition, Rocks::Mode::kCreate));
    if (rows) ARROW_RETURN_NOT_OK(rocks->Load(rows));
    return rocks;
  };
  auto rocks = make();
  if (!rocks.ok()) std::ignore = RemoveDiskFolder(*database.disk, folder);
  return rocks;
}

void WarnOfLostFilters(const Rocks& rocks, const ReadContext& context) {
  if (rocks.filters().prefixes().empty()) return;
  for (const auto& [path, file] :
       rocks.ListProperties().ValueOr(rocksdb::TablePropertiesCollection())) {
    if (rocks.filters().Find(*file)) continue;
    const arrow::Status status = rocks.filters().Read(*file).status();
    if (status.ok()) continue;
    context.Warn(fmt::format("{}; no scan skips \"{}\" until ALTER TABLE ... UPDATE INDEXES",
                             status.message(), path));
  }
}

}  // namespace

arrow::Result<RowVersion> RowFolder::Create(DefinitionPtr definition) {
  has_written_ = true;
  generation_ = 1;
  ARROW_ASSIGN_OR_RAISE(
      auto rocks, MakeGeneration(home_, home_->database(),
                                 GenerationPath(home_->folder(), generation_), *definition, {}));
  ARROW_ASSIGN_OR_RAISE(log_, StartLog(home_->disk(), home_->folder(), {definition, generation_}));
  layout_ = std::make_shared<const RowLayout>(std::move(definition), std::move(rocks));
  return Newest();
}

arrow::Result<RowVersion> RowFolder::Open(const ReadContext& context) {
  const DatabaseDisk& database = home_->database();
  const auto read_log = [&] { return RowLog::Read(*database.disk, home_->folder(), true); };
  ARROW_ASSIGN_OR_RAISE(RowLog log, read_log());
  // Beside a writer, a log is known to fit the files only if it is still in place after them.
  constexpr int kMostAttempts = 200;
  for (int attempt = 1;; ++attempt) {
    const LogHead head = log.head;
    const std::string folder = GenerationPath(home_->folder(), head.generation);
    ARROW_ASSIGN_OR_RAISE(
        auto rocks, Rocks::Open(home_, database, folder, *head.definition, Rocks::Mode::kRead));
    ARROW_ASSIGN_OR_RAISE(const RowCounts flushed, ReadCounts(rocks));
    if (flushed.statements < head.statements) {
      return Invalid("\"{}\" is damaged: it lacks rows that \"{}\" counts on", folder, log.path);
    }
    if (database.read_only) {
      ARROW_ASSIGN_OR_RAISE(log, read_log());
      if (log.head.generation != head.generation || log.head.statements > flushed.statements) {
        if (attempt < kMostAttempts) continue;
        return arrow::Status::IOError("a writer keeps replacing \"", log.path, "\"; try again");
      }
    }
    ARROW_RETURN_NOT_OK(log.Replay(*rocks, flushed.statements, INT64_MAX));
    WarnOfLostFilters(*rocks, context);
    generation_ = head.generation;
    if (database.read_only) {
      // A writer may have put the files in place and not have synced their names.
      for (const auto& each : {folder, home_->folder()})
        std::ignore = home_->disk().SyncFolder(each);
    } else {
      Sweep(/*all=*/true);
      // Closing then writes a log that knows its own length.
      has_written_ = !log.contents.log->CanAppendAt(log.contents.log->end());
    }
    ARROW_ASSIGN_OR_RAISE(const RowCounts counts, ReadCounts(rocks));
    return RowVersion{std::make_shared<const RowLayout>(log.head.definition, rocks),
                      std::make_shared<const RocksSnapshot>(rocks), counts};
  }
}

bool RowFolder::CanWriteAfter(const RowVersion& base) const {
  return layout_ && counts_.statements == base.counts.statements &&
         layout_->rocks->stopped().ok() && log_->CanAppendAt(log_->end());
}

RowVersion RowFolder::Newest() const {
  return {layout_, std::make_shared<const RocksSnapshot>(layout_->rocks), counts_};
}

void RowFolder::Stop() {
  if (layout_) layout_->rocks->Stop();
  layout_ = nullptr;
}

arrow::Status RowFolder::Resume(const RowVersion& base, const DefinitionPtr& definition,
                                const WriteContext& context) {
  ARROW_RETURN_NOT_OK(base.AwaitDurable());
  Stop();
  ARROW_ASSIGN_OR_RAISE(const RowLog log, RowLog::Read(home_->disk(), home_->folder(), false));
  ARROW_ASSIGN_OR_RAISE(auto rocks, Rocks::Open(home_, home_->database(),
                                                GenerationPath(home_->folder(), generation_),
                                                *definition, Rocks::Mode::kWrite));
  ARROW_ASSIGN_OR_RAISE(counts_, ReadCounts(rocks));
  ARROW_ASSIGN_OR_RAISE(logged_rows_,
                        log.Replay(*rocks, counts_.statements, base.counts.statements));
  ARROW_ASSIGN_OR_RAISE(counts_, ReadCounts(rocks));
  if (counts_.statements != base.counts.statements) {
    // A load that failed got in after all, or a failed sync took writes that had not asked for one.
    rocks = nullptr;
    return Rewrite(base, definition, "recovering", context).status();
  }
  log_ = log.contents.log;
  const bool keeps_log =
      !has_written_ && definition == base.layout->definition && log_->CanAppendAt(log_->end());
  // The process that put the log in place may have died before it synced the name.
  if (keeps_log) ARROW_RETURN_NOT_OK(home_->disk().SyncFolder(home_->folder()));
  has_written_ = true;
  layout_ = std::make_shared<const RowLayout>(definition, std::move(rocks));
  return keeps_log ? arrow::Status::OK() : Checkpoint();
}

arrow::Status RowFolder::Checkpoint() {
  arrow::Status status = layout_->rocks->Flush();
  if (status.ok()) {
    const LogHead head{layout_->definition, generation_, counts_.statements};
    status = StartLog(home_->disk(), home_->folder(), head).Value(&log_);
  }
  logged_rows_ = 0;
  if (!status.ok()) Stop();
  return status;
}

arrow::Result<RowVersion> RowFolder::Commit(const RowVersion& base, StagedEdits& edits,
                                            int64_t rows, const WriteContext& context) {
  const DefinitionPtr& definition = base.layout->definition;
  const RowCounts counts{base.counts.statements + 1, rows};
  const int64_t most_rows = kLogFragments * definition->fragment_rows;
  const Edits* few = edits.in_memory();
  const bool is_large =
      few == nullptr || std::ssize(*few) >= most_rows || edits.bytes() >= kLogBytes;
  // An empty table gets a new generation, since the present one would compact the files again.
  if (is_large && base.counts.rows == 0) {
    return Replace(base, definition, counts, EditsOf(edits, counts, context));
  }
  if (!CanWriteAfter(base)) ARROW_RETURN_NOT_OK(Resume(base, definition, context));
  if (is_large || logged_rows_ >= most_rows || log_->end() >= kLogBytes) {
    // No SST file may get a statement whose sync can still fail.
    ARROW_RETURN_NOT_OK(base.AwaitDurable());
    if (logged_rows_ > 0) ARROW_RETURN_NOT_OK(Checkpoint());
  }
  if (is_large) {
    ARROW_RETURN_NOT_OK(layout_->rocks->Load(EditsOf(edits, counts, context)));
    counts_ = counts;
    RowVersion loaded = Newest();
    // The load is committed. A new log only lets the next opening notice if it was lost.
    std::ignore = Checkpoint();
    return loaded;
  }
  const std::string encoded_counts = EncodeCounts(counts);
  EditList list(few->begin(), few->end());
  list.emplace_back(kCountsKey, encoded_counts);
  ARROW_ASSIGN_OR_RAISE(const int64_t end, log_->Append(EncodeStatement(counts.statements, list)));
  counts_ = counts;
  logged_rows_ += std::ssize(*few);
  ARROW_RETURN_NOT_OK(layout_->rocks->Apply(list));
  RowVersion next = Newest();
  next.log = log_;
  next.sync_to = context.sync ? end : base.log == log_ ? base.sync_to : 0;
  return next;
}

arrow::Result<RowVersion> RowFolder::Redefine(const RowVersion& base,
                                              const DefinitionPtr& definition,
                                              const WriteContext& context) {
  ARROW_RETURN_NOT_OK(Resume(base, definition, context));
  return Newest();
}

arrow::Result<RowVersion> RowFolder::Rewrite(const RowVersion& base,
                                             const DefinitionPtr& definition, std::string_view verb,
                                             const WriteContext& context) {
  return Replace(base, definition, base.counts, RowsOf(base, *definition, verb, context));
}

arrow::Result<RowVersion> RowFolder::Replace(const RowVersion& base,
                                             const DefinitionPtr& definition,
                                             const RowCounts& counts, const EditSource& rows) {
  ARROW_RETURN_NOT_OK(base.AwaitDurable());
  ARROW_ASSIGN_OR_RAISE(const auto entries, home_->disk().List(home_->folder()));
  int64_t generation = generation_ + 1;
  for (const Disk::Entry& entry : entries) {
    generation = std::max(generation, FolderNumber(entry.name) + 1);
  }
  ARROW_ASSIGN_OR_RAISE(
      auto rocks, MakeGeneration(home_, home_->database(),
                                 GenerationPath(home_->folder(), generation), *definition, rows));
  Stop();
  has_written_ = true;
  ARROW_ASSIGN_OR_RAISE(
      log_, StartLog(home_->disk(), home_->folder(), {definition, generation, counts.statements}));
  generation_ = generation;
  layout_ = std::make_shared<const RowLayout>(definition, std::move(rocks));
  counts_ = counts;
  logged_rows_ = 0;
  Sweep(/*all=*/false);
  return Newest();
}

void RowFolder::Sweep(bool all) const {
  Disk& disk = home_->disk();
  for (const Disk::Entry& entry : disk.List(home_->folder()).ValueOr(std::vector<Disk::Entry>())) {
    const int64_t generation = FolderNumber(entry.name);
    if (!entry.is_folder || generation == generation_ || (generation == 0 && !all)) continue;
    // The log that names this generation must not give way to an older one.
    if (!disk.SyncFolder(home_->folder()).ok() || !home_->database().may_remove()) return;
    std::ignore = RemoveDiskFolder(disk, home_->PathOf(entry.name));
  }
}

arrow::Result<RowVersion> RowFolder::DiscardFailedWrites(const RowVersion& base) {
  if (!has_written_ || CanWriteAfter(base)) return base;
  return Redefine(base, base.layout->definition, {});
}

arrow::Status RowFolder::CopyTo(const RowVersion& base, const std::string& folder,
                                const WriteContext& context) const {
  const DefinitionPtr& definition = base.layout->definition;
  ARROW_RETURN_NOT_OK(MakeGeneration(home_, {.disk = home_->database().disk},
                                     GenerationPath(folder, 1), *definition,
                                     RowsOf(base, *definition, "copying", context)));
  return StartLog(home_->disk(), folder, {definition, 1, base.counts.statements}).status();
}

void RowFolder::Close(const RowVersion& base) {
  const auto close = [&] {
    if (!CanWriteAfter(base)) ARROW_RETURN_NOT_OK(Resume(base, base.layout->definition, {}));
    if (log_->end() >= kClosedLogBytes) ARROW_RETURN_NOT_OK(Checkpoint());
    layout_->rocks->Pause();
    return log_->Close();
  };
  if (!has_written_) return;
  if (const arrow::Status status = close(); !status.ok()) {
    // Writes that did not ask for a sync are still owed one.
    if (base.log) std::ignore = base.log->SyncTo(base.log->end());
    home_->database().warn(status.message());
  }
  Stop();
}

}  // namespace hayfork::rowstore
