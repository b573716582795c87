#include "stores/row/rocks.h"

#include <rocksdb/cache.h>
#include <rocksdb/convenience.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/perf_context.h>
#include <rocksdb/sst_file_writer.h>
#include <rocksdb/table.h>

#include <cmath>
#include <tuple>
#include <utility>

#include "core/base/error.h"

namespace hayfork::rowstore {
namespace {

constexpr size_t kBlockCacheBytes = size_t{256} << 20;
constexpr uint64_t kFileBytes = uint64_t{64} << 20;
/// Each insert asks whether its key is taken, so even a table with no filter has one of this rate.
constexpr double kLoosestKeyRate = 0.01;

/// Replaces RocksDB's logger, which would write keys to a file that nothing erases.
struct NoLogger final : rocksdb::Logger {
  NoLogger() : Logger(rocksdb::InfoLogLevel::HEADER_LEVEL) {}
  void Logv(const char*, va_list) override {}
  void Logv(rocksdb::InfoLogLevel, const char*, va_list) override {}
};

struct StopOnError final : rocksdb::EventListener {
  explicit StopOnError(std::shared_ptr<DiskFileSystem> to_stop) : files(std::move(to_stop)) {}

  void OnBackgroundError(rocksdb::BackgroundErrorReason, rocksdb::Status* error) override {
    files->Stop(FromRocks(*error));
  }

  const std::shared_ptr<DiskFileSystem> files;
};

/// RocksDB keeps a key's bits in one cache line, which takes more than the textbook's 1.44 for
/// each halving of the rate.
double BitsForRate(double rate) {
  const double halvings = -std::log2(rate);
  return 1.44 * halvings * (1 + halvings / 50);
}

rocksdb::WriteOptions Unlogged() {
  rocksdb::WriteOptions options;
  options.disableWAL = true;
  return options;
}

rocksdb::Options OptionsFor(const TableDefinition& table) {
  static const auto& cache = *new std::shared_ptr(rocksdb::NewLRUCache(kBlockCacheBytes));
  const IndexDefinition* filter = StrictestFilter(table);
  rocksdb::BlockBasedTableOptions blocks;
  blocks.block_cache = cache;
  blocks.format_version = 5;
  blocks.checksum = rocksdb::kXXH3;
  blocks.filter_policy.reset(rocksdb::NewBloomFilterPolicy(
      BitsForRate(std::min(kLoosestKeyRate, filter != nullptr ? RateOf(*filter) : 1))));

  rocksdb::Options options;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(blocks));
  options.compression = rocksdb::kLZ4Compression;
  options.info_log = std::make_shared<NoLogger>();
  options.max_open_files = -1;
  options.max_file_opening_threads = 1;
  options.max_manifest_file_size = 256 << 10;
  options.stats_dump_period_sec = options.stats_persist_period_sec = 0;
  options.max_bgerror_resume_count = 0;
  // The table's log decides when to flush.
  options.write_buffer_size = size_t{256} << 20;
  options.avoid_flush_during_shutdown = true;
  options.level_compaction_dynamic_level_bytes = true;
  options.level0_file_num_compaction_trigger = 8;
  options.target_file_size_base = kFileBytes;
  options.max_bytes_for_level_base = 2 * kFileBytes;
  options.compaction_readahead_size = size_t{2} << 20;
  options.ttl = 0;
  return options;
}

}  // namespace

arrow::Status FromRocks(const rocksdb::Status& status) {
  if (status.ok()) return arrow::Status::OK();
  const std::string message = status.getState() != nullptr ? status.getState() : status.ToString();
  if (status.IsCorruption()) return Invalid("a file is damaged: {}", message);
  return status.IsPathNotFound() ? NotFound(message) : arrow::Status::IOError(message);
}

arrow::Result<std::shared_ptr<Rocks>> Rocks::Open(std::shared_ptr<TableHome> home,
                                                  const DatabaseDisk& database,
                                                  const std::string& folder,
                                                  const TableDefinition& table, Mode mode) {
  std::shared_ptr<Rocks> rocks(new Rocks());
  rocks->home_ = std::move(home);
  rocks->folder_ = folder;
  rocks->mode_ = mode;
  rocks->files_ = std::make_shared<DiskFileSystem>(database, mode != Mode::kScratch);
  rocks->env_ = rocksdb::NewCompositeEnv(rocks->files_);
  rocks->filters_ = std::make_shared<FilterShelf>(rocks->files_, folder, table);

  rocksdb::Options& options = rocks->options_ = OptionsFor(table);
  options.env = rocks->env_.get();
  // The disk keeps no OPTIONS file. Releases after 7.8 mind that by default.
  options.fail_if_options_file_error = false;
  options.create_if_missing = mode == Mode::kCreate || mode == Mode::kScratch;
  options.listeners.push_back(std::make_shared<StopOnError>(rocks->files_));
  if (mode != Mode::kScratch) rocks->filters_->Attach(&options);

  ARROW_RETURN_NOT_OK(mode == Mode::kRead ? rocks->OpenToRead() : rocks->OpenToWrite());
  ARROW_ASSIGN_OR_RAISE(const auto live, rocks->ListProperties());
  rocks->filters_->Keep(live);
  return rocks;
}

Rocks::~Rocks() { Stop(); }

arrow::Status Rocks::OpenToRead() {
  Stop();
  // The form without column families may give a RocksDB that can do less.
  std::vector<rocksdb::ColumnFamilyHandle*> handles;
  rocksdb::DB* opened = nullptr;
  const rocksdb::Status status = rocksdb::DB::OpenForReadOnly(
      options_, folder_, {{rocksdb::kDefaultColumnFamilyName, options_}}, &handles, &opened);
  db_.reset(opened);
  ARROW_RETURN_NOT_OK(At(fmt::format("\"{}\"", folder_), FromRocks(status)));
  ARROW_RETURN_NOT_OK(FromRocks(db_->DestroyColumnFamilyHandle(handles.front())));
  ARROW_ASSIGN_OR_RAISE(const auto entries, files_->disk().List(folder_));
  filters_->Load(entries);
  return arrow::Status::OK();
}

arrow::Status Rocks::OpenToWrite() {
  // The folder is tidied before RocksDB can begin a compaction, and so write files of its own.
  ARROW_ASSIGN_OR_RAISE(const auto entries, files_->disk().List(folder_));
  filters_->Load(entries);
  for (const Disk::Entry& entry : entries) {
    if (entry.name.ends_with(kLoadSuffix) || entry.name.ends_with(kUnfinishedSuffix)) {
      std::ignore = files_->disk().Remove(folder_ + "/" + entry.name);
    }
  }
  rocksdb::DB* opened = nullptr;
  const rocksdb::Status status = rocksdb::DB::Open(options_, folder_, &opened);
  db_.reset(opened);
  ARROW_RETURN_NOT_OK(Outcome(status));
  // Files loaded into an empty RocksDB have the sequence number 0. If a snapshot has it too, the
  // compactions of release 7.8 drop their rows. This stores nothing, and uses up a number.
  ARROW_RETURN_NOT_OK(Outcome(db_->DeleteRange(Unlogged(), db_->DefaultColumnFamily(), "", "")));
  if (db_->GetLatestSequenceNumber() > 0) return arrow::Status::OK();
  return Invalid("this release of RocksDB is not supported; use 7.8");
}

arrow::Status Rocks::Outcome(const rocksdb::Status& status) const {
  if (status.ok()) return arrow::Status::OK();
  files_->Stop(FromRocks(status));
  return stopped();
}

arrow::Status Rocks::Apply(const EditList& edits) {
  if (mode_ == Mode::kRead) {
    for (const auto& [key, value] : edits) applied_[std::string(key)] = value;
    return arrow::Status::OK();
  }
  rocksdb::WriteBatch batch;
  for (const auto& [key, value] : edits) {
    ARROW_RETURN_NOT_OK(FromRocks(value.empty() ? batch.Delete(key) : batch.Put(key, value)));
  }
  return Outcome(db_->Write(Unlogged(), &batch));
}

arrow::Status Rocks::Flush() {
  rocksdb::FlushOptions options;
  options.allow_write_stall = true;
  return Outcome(db_->Flush(options));
}

arrow::Status Rocks::WriteFiles(const EditSource& source, std::vector<std::string>* paths) const {
  std::optional<rocksdb::SstFileWriter> file;
  ARROW_RETURN_NOT_OK(source([&](std::string_view key, std::string_view value) {
    if (file && file->FileSize() >= kFileBytes) {
      ARROW_RETURN_NOT_OK(Outcome(file->Finish()));
      file.reset();
    }
    if (!file) {
      paths->push_back(fmt::format("{}/{}{}", folder_, paths->size(), kLoadSuffix));
      file.emplace(rocksdb::EnvOptions(), options_, nullptr, /*invalidate_page_cache=*/false);
      ARROW_RETURN_NOT_OK(Outcome(file->Open(paths->back())));
    }
    const bool deletes = value.empty() && mode_ != Mode::kScratch;
    return Outcome(deletes ? file->Delete(key) : file->Put(key, value));
  }));
  return file ? Outcome(file->Finish()) : arrow::Status::OK();
}

arrow::Status Rocks::Load(const EditSource& source) {
  std::vector<std::string> paths;
  if (const arrow::Status status = WriteFiles(source, &paths); !status.ok()) {
    // They may be what fills the disk. Their filters go when the folder is next opened.
    for (const std::string& path : paths) std::ignore = files_->disk().Remove(path);
    return status;
  }
  if (paths.empty()) return arrow::Status::OK();
  rocksdb::IngestExternalFileOptions options;
  options.move_files = true;
  options.failed_move_fall_back_to_copy = false;
  options.write_global_seqno = false;
  ARROW_RETURN_NOT_OK(Outcome(db_->IngestExternalFile(paths, options)));
  // It reports success after some failed reads.
  return stopped();
}

void Rocks::Pause() { db_->PauseBackgroundWork().PermitUncheckedError(); }

void Rocks::Stop() {
  files_->Stop(arrow::Status::IOError("\"", folder_, "\" is not open for writing"));
  if (db_) rocksdb::CancelAllBackgroundWork(db_.get(), /*wait=*/true);
}

std::vector<rocksdb::LiveFileMetaData> Rocks::ListFiles() const {
  std::vector<rocksdb::LiveFileMetaData> files;
  db_->GetLiveFilesMetaData(&files);
  return files;
}

arrow::Result<rocksdb::TablePropertiesCollection> Rocks::ListProperties() const {
  rocksdb::TablePropertiesCollection files;
  ARROW_RETURN_NOT_OK(FromRocks(db_->GetPropertiesOfAllTables(&files)));
  return files;
}

RocksSnapshot::RocksSnapshot(std::shared_ptr<Rocks> rocks) : rocks_(std::move(rocks)) {
  if (rocks_->mode_ != Rocks::Mode::kRead) options_.snapshot = rocks_->db_->GetSnapshot();
}

RocksSnapshot::~RocksSnapshot() {
  if (options_.snapshot != nullptr) rocks_->db_->ReleaseSnapshot(options_.snapshot);
}

arrow::Result<std::optional<std::string_view>> RocksSnapshot::Get(
    std::string_view key, rocksdb::PinnableSlice* holder) const {
  if (const auto applied = rocks_->applied_.find(key); applied != rocks_->applied_.end()) {
    if (applied->second.empty()) return std::nullopt;
    return std::string_view(applied->second);
  }
  holder->Reset();
  rocksdb::DB& db = *rocks_->db_;
  const rocksdb::Status status = db.Get(options_, db.DefaultColumnFamily(), key, holder);
  if (status.ok()) return holder->ToStringView();
  if (status.IsNotFound()) return std::nullopt;
  return FromRocks(status);
}

int64_t FilesSearchedByGets() {
  return static_cast<int64_t>(rocksdb::get_perf_context()->bloom_sst_hit_count);
}

RocksCursor::RocksCursor(const RocksSnapshot& snapshot, std::string_view begin,
                         std::string_view end, WalkOptions walk)
    : begin_(begin),
      end_(end),
      backwards_(walk.backwards),
      options_(snapshot.options_),
      applied_(snapshot.rocks().applied_.lower_bound(begin)),
      applied_end_(snapshot.rocks().applied_.lower_bound(end)) {
  // Without the upper bound, a seek would walk on through the files that are not wanted.
  options_.iterate_upper_bound = &upper_bound_;
  if (backwards_) options_.iterate_lower_bound = &lower_bound_;
  options_.table_filter = std::move(walk.wants_file);
  options_.fill_cache = walk.fills_cache;
  stored_.reset(snapshot.rocks().db().NewIterator(options_));
  backwards_ ? stored_->SeekToLast() : stored_->Seek(begin);
}

bool RocksCursor::Next() {
  while (true) {
    if (is_on_stored_) backwards_ ? stored_->Prev() : stored_->Next();
    is_on_stored_ = stored_->Valid();
    if (!is_on_stored_ && (applied_ == applied_end_ || !stored_->status().ok())) return false;
    if (is_on_stored_) {
      key_ = stored_->key().ToStringView();
      value_ = stored_->value().ToStringView();
      if (applied_ == applied_end_) return true;
      if (backwards_ ? key_ > std::prev(applied_end_)->first : key_ < applied_->first) return true;
    }
    const auto edit = backwards_ ? --applied_end_ : applied_++;
    is_on_stored_ = is_on_stored_ && key_ == edit->first;
    key_ = edit->first;
    value_ = edit->second;
    if (!value_.empty()) return true;
  }
}

}  // namespace hayfork::rowstore
