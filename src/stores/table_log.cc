#include "stores/table_log.h"

#include <algorithm>
#include <optional>
#include <random>
#include <tuple>
#include <utility>

#include <arrow/buffer.h>

#include "core/base/checksum.h"
#include "core/base/error.h"

namespace hayfork {
namespace {

constexpr std::string_view kLogMagic = "HAYFLOG1";
/// A log's header holds the magic and the salt.
constexpr int64_t kLogHeaderBytes = 16;
/// A record's header holds four words: the payload's size, how far the log was synced, the
/// payload's checksum, and the checksum of those three.
constexpr int64_t kRecordHeaderBytes = 32;
constexpr int64_t kRecordAlignment = 8;
/// The synced-length record is an empty record right after the log's header. It is rewritten after
/// each sync to say how long the log is, so that a reader can tell when the file was cut short.
constexpr int64_t kSyncedLengthOffset = kLogHeaderBytes;
constexpr int64_t kSyncedLengthEnd = kSyncedLengthOffset + kRecordHeaderBytes;
constexpr int64_t kLeastZerosAhead = 16 << 10;
constexpr int64_t kMostZerosAhead = 1 << 20;

int64_t Aligned(int64_t size) {
  return (size + kRecordAlignment - 1) / kRecordAlignment * kRecordAlignment;
}

/// How many zeros a writer puts after a record that makes the file grow to `end`.
int64_t ZerosAhead(int64_t end) { return std::clamp(end, kLeastZerosAhead, kMostZerosAhead); }

/// With the salt and the offset in its checksum, a record is valid only where it was written.
std::string FrameRecord(std::string_view payload, int64_t synced, uint64_t salt, int64_t offset) {
  ByteWriter out;
  out.Fixed<uint64_t>(payload.size());
  out.Fixed<uint64_t>(synced);
  out.Fixed(Checksum(payload));
  out.Fixed(Checksum(out.view(), salt + offset));
  out.Raw(payload);
  std::string record = out.Take();
  record.resize(Aligned(std::ssize(record)));
  return record;
}

/// Writes zeros a page at a time. One long write would get large pages of the system's cache, and
/// each later sync would have to walk through all the blocks of one.
arrow::Status WriteZeros(DiskFile& file, int64_t offset, int64_t end) {
  constexpr int64_t kPage = 4096;
  static constexpr char kZeros[kPage] = {};
  while (offset < end) {
    const int64_t next = std::min(end, (offset / kPage + 1) * kPage);
    ARROW_RETURN_NOT_OK(file.WriteAt(offset, {kZeros, static_cast<size_t>(next - offset)}));
    offset = next;
  }
  return arrow::Status::OK();
}

struct LogRecord {
  int64_t size = 0;
  int64_t synced = 0;
};

std::optional<LogRecord> RecordAt(std::string_view log, int64_t offset, uint64_t salt) {
  if (std::ssize(log) - offset < kRecordHeaderBytes) return std::nullopt;
  const std::string_view rest = log.substr(offset);
  const auto word = [&](size_t i) { return LoadLittle<uint64_t>(rest.data() + 8 * i); };
  if (word(0) > rest.size() - kRecordHeaderBytes || word(3) == 0 ||
      word(3) != Checksum(rest.substr(0, 24), salt + offset) ||
      word(2) != Checksum(rest.substr(kRecordHeaderBytes, word(0)))) {
    return std::nullopt;
  }
  return LogRecord{static_cast<int64_t>(word(0)), static_cast<int64_t>(word(1))};
}

bool WasSynced(std::string_view log, int64_t offset, uint64_t salt) {
  for (int64_t later = offset; later < std::ssize(log); later += kRecordAlignment) {
    const std::optional<LogRecord> record = RecordAt(log, later, salt);
    if (record && record->synced > offset) return true;
  }
  return false;
}

/// Whether a log without a synced-length record stops inside a record, at a size that no crash
/// leaves. A crash leaves whole sectors, or a size that the writer gave the file. `ends` are those
/// of the valid records.
bool StopsInsideRecord(std::string_view log, std::span<const int64_t> ends, uint64_t salt) {
  constexpr int64_t kSectorBytes = 512;
  const int64_t size = std::ssize(log);
  const auto gave_size = [&](int64_t end) { return size == end || size == end + ZerosAhead(end); };
  if (size % kSectorBytes == 0 || std::ranges::any_of(ends, gave_size)) return false;
  if (size - ends.back() < kRecordHeaderBytes) return true;
  const std::string_view rest = log.substr(ends.back());
  return LoadLittle<uint64_t>(rest.data() + 24) ==
             Checksum(rest.substr(0, 24), salt + ends.back()) &&
         LoadLittle<uint64_t>(rest.data()) > rest.size() - kRecordHeaderBytes;
}

arrow::Result<TableLog::Contents> ReadLogOnce(Disk& disk, const std::string& path, bool read_only) {
  ARROW_ASSIGN_OR_RAISE(auto file,
                        disk.Open(path, read_only ? Disk::Mode::kRead : Disk::Mode::kUpdate));
  ARROW_ASSIGN_OR_RAISE(const int64_t size, file->Size());
  ARROW_ASSIGN_OR_RAISE(const std::shared_ptr<arrow::Buffer> bytes, arrow::AllocateBuffer(size));
  ARROW_ASSIGN_OR_RAISE(const int64_t count, file->ReadAt(0, bytes->mutable_span_as<char>()));
  const std::string_view log = std::string_view(*bytes).substr(0, count);
  const auto damaged = [&](std::string_view how) {
    return Invalid("\"{}\" is damaged: {}; restore it from a backup", path, how);
  };
  if (count < kSyncedLengthEnd) return damaged(fmt::format("it was cut short, to {} bytes", count));
  if (!log.starts_with(kLogMagic)) return damaged("it does not begin as a log does");
  const auto salt = LoadLittle<uint64_t>(log.data() + kLogMagic.size());
  const bool has_synced_length = LoadLittle<uint64_t>(log.data() + kSyncedLengthOffset) == 0;
  // A synced-length record that fails its checksum is ignored, since its rewriting may have failed.
  const int64_t synced = RecordAt(log, kSyncedLengthOffset, salt).value_or(LogRecord()).synced;
  if (count < synced) {
    return damaged(fmt::format("it was cut short, from {} bytes to {}", synced, count));
  }

  TableLog::Contents contents;
  std::vector<int64_t> ends;
  int64_t end = has_synced_length ? kSyncedLengthEnd : kLogHeaderBytes;
  while (const std::optional<LogRecord> record = RecordAt(log, end, salt)) {
    if (record->size > 0) {
      contents.records.push_back(arrow::SliceBuffer(bytes, end + kRecordHeaderBytes, record->size));
    }
    end += kRecordHeaderBytes + Aligned(record->size);
    ends.push_back(end);
  }
  if (contents.records.empty() || end < synced || WasSynced(log, end, salt)) {
    return damaged(fmt::format("the record at byte {} fails its checksum", end));
  }
  if (!has_synced_length && StopsInsideRecord(log, ends, salt)) {
    return damaged(fmt::format("it was cut short inside a record, to {} bytes", count));
  }
  // A reader must not show a write that a loss of power could still take back. It has to work on
  // a disk that takes no writes, too.
  if (read_only && end > synced) std::ignore = file->Sync();
  contents.log = std::make_shared<TableLog>(std::move(file), path, salt, end);
  if (end != synced || end != count) contents.log->Retire();
  return contents;
}

}  // namespace

TableLog::TableLog(std::shared_ptr<DiskFile> file, std::string path, uint64_t salt, int64_t end)
    : file_(std::move(file)),
      path_(std::move(path)),
      salt_(salt),
      allocated_(end),
      end_(end),
      synced_(end) {}

arrow::Result<TableLog::Contents> TableLog::Read(Disk& disk, const std::string& path,
                                                 bool read_only) {
  // Beside a writer, one read can see half of a record and all of the next.
  for (int attempts = read_only ? 8 : 1;;) {
    arrow::Result<Contents> contents = ReadLogOnce(disk, path, read_only);
    if (!contents.status().IsInvalid() || --attempts == 0) return contents;
  }
}

arrow::Result<std::shared_ptr<TableLog>> TableLog::Draft(Disk& disk, const std::string& path,
                                                         std::string_view first_record) {
  std::random_device random;
  const uint64_t salt = uint64_t{random()} << 32 | random();
  ByteWriter out;
  out.Raw(kLogMagic);
  out.Fixed(salt);
  const std::string first = FrameRecord(first_record, 0, salt, kSyncedLengthEnd);
  out.Raw(FrameRecord({}, kSyncedLengthEnd + std::ssize(first), salt, kSyncedLengthOffset));
  out.Raw(first);
  const std::string draft = path + std::string(kUnfinishedSuffix);
  ARROW_ASSIGN_OR_RAISE(auto file, disk.Open(draft, Disk::Mode::kCreate));
  arrow::Status status = file->WriteAt(0, out.view());
  if (status.ok()) status = file->Sync();
  if (!status.ok()) {
    std::ignore = disk.Remove(draft);
    return status;
  }
  return std::make_shared<TableLog>(std::move(file), path, salt, std::ssize(out.view()));
}

arrow::Status TableLog::Install(Disk& disk) {
  ARROW_RETURN_NOT_OK(disk.Rename(path_ + std::string(kUnfinishedSuffix), path_));
  return disk.SyncFolder(FolderAbove(path_));
}

int64_t TableLog::end() const {
  const std::scoped_lock lock(mutex_);
  return end_;
}

bool TableLog::CanAppendAt(int64_t end) const {
  const std::scoped_lock lock(mutex_);
  return !retired_ && end_ == end;
}

void TableLog::Retire() {
  const std::scoped_lock lock(mutex_);
  retired_ = true;
}

arrow::Result<int64_t> TableLog::Append(std::string_view record) {
  std::unique_lock lock(mutex_);
  ARROW_RETURN_NOT_OK(sync_failure_);
  const int64_t offset = end_;
  const int64_t synced = synced_;
  lock.unlock();

  const std::string framed = FrameRecord(record, synced, salt_, offset);
  const int64_t end = offset + std::ssize(framed);
  if (const arrow::Status status = file_->WriteAt(offset, framed); !status.ok()) {
    allocated_ = offset;
    if (!file_->Truncate(offset).ok()) Retire();
    return status;
  }
  if (end > allocated_) {
    // Zeros make later syncs cheaper, so they start with the second record, in case there is only
    // one. They are optional, so an error such as a full disk is ignored.
    const int64_t zeros = has_appended_ ? ZerosAhead(end) : 0;
    std::ignore = WriteZeros(*file_, end, end + zeros);
    allocated_ = end + zeros;
  }
  has_appended_ = true;
  lock.lock();
  end_ = end;
  return end;
}

arrow::Status TableLog::SyncTo(int64_t end) {
  std::unique_lock lock(mutex_);
  while (synced_ < end) {
    ARROW_RETURN_NOT_OK(sync_failure_);
    if (syncing_) {
      sync_ended_.wait(lock);
      continue;
    }
    syncing_ = true;
    const int64_t written = end_;
    lock.unlock();
    const arrow::Status status = file_->Sync();
    // The new length reaches the disk with the next sync. Until then the old one is still true.
    if (status.ok()) {
      std::ignore =
          file_->WriteAt(kSyncedLengthOffset, FrameRecord({}, written, salt_, kSyncedLengthOffset));
    }
    lock.lock();
    syncing_ = false;
    if (status.ok()) {
      synced_ = written;
    } else {
      sync_failure_ = status;
      retired_ = true;
    }
    sync_ended_.notify_all();
  }
  return arrow::Status::OK();
}

arrow::Status TableLog::Close() {
  const arrow::Status status = SyncTo(end());
  // If the zeros stay, the next writer only has to start a new log.
  if (status.ok() && allocated_ > end()) std::ignore = file_->Truncate(end());
  Retire();
  return status;
}

}  // namespace hayfork
