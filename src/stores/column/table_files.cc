#include "stores/column/table_files.h"

#include <algorithm>
#include <chrono>
#include <random>
#include <tuple>
#include <utility>

#include <arrow/buffer.h>

#include "core/index/pack/format/envelope.h"

namespace hayfork {
namespace {

/// How many files all the column tables of a process keep open between reads.
constexpr int kMostKeptOpen = 256;
std::atomic<int> kept_open = 0;

class TableInput final : public InputFile {
 public:
  TableInput(std::shared_ptr<DiskFile> file, FileInfo info)
      : InputFile(/*remote=*/false), file_(std::move(file)), info_(std::move(info)) {
    ++kept_open;
  }
  ~TableInput() override { --kept_open; }

  const FileInfo& info() const override { return info_; }
  arrow::Status CheckUnchanged(IoCounters&) override { return arrow::Status::OK(); }

 private:
  arrow::Status Fetch(std::span<const arrow::io::ReadRange> ranges,
                      std::span<std::shared_ptr<arrow::Buffer>> buffers,
                      IoCounters& counters) override {
    for (size_t i = 0; i < ranges.size(); ++i) {
      const auto [offset, length] = ranges[i];
      ARROW_ASSIGN_OR_RAISE(buffers[i], arrow::AllocateBuffer(length));
      ++counters.requests;
      ARROW_ASSIGN_OR_RAISE(const int64_t count,
                            file_->ReadAt(offset, buffers[i]->mutable_span_as<char>()));
      if (count < length) return ChangedFile(info_.path);
      buffers[i]->ZeroPadding();
      counters.bytes_read += length;
    }
    return arrow::Status::OK();
  }

  const std::shared_ptr<DiskFile> file_;
  const FileInfo info_;
};

class TableOutput final : public OutputFile {
 public:
  TableOutput(Disk& disk, std::shared_ptr<DiskFile> file, std::string path)
      : disk_(disk), file_(std::move(file)), path_(std::move(path)) {}
  ~TableOutput() override {
    if (!committed_) std::ignore = disk_.Remove(path_);
  }

  arrow::Status Write(std::string_view bytes) override {
    return file_->WriteAt(std::exchange(size_, size_ + std::ssize(bytes)), bytes);
  }
  arrow::Status Commit() override {
    ARROW_RETURN_NOT_OK(file_->Sync());
    committed_ = true;
    return arrow::Status::OK();
  }

 private:
  Disk& disk_;
  const std::shared_ptr<DiskFile> file_;
  const std::string path_;
  int64_t size_ = 0;
  bool committed_ = false;
};

/// Whether the store made this name: an id with an extension, or a log that was never installed.
bool IsTableFileName(std::string_view name) {
  constexpr size_t kIdDigits = 32;
  return name.find_first_not_of("0123456789abcdef") == kIdDigits
             ? name[kIdDigits] == '.'
             : name.ends_with(kUnfinishedSuffix);
}

}  // namespace

OwnedFile::OwnedFile(std::shared_ptr<TableFiles> files, std::string name, int64_t size)
    : files_(std::move(files)),
      name_(std::move(name)),
      info_{.path = files_->home()->PathOf(name_), .type = FileInfo::kFile, .size = size} {}

OwnedFile::~OwnedFile() { files_->Release(name_); }

std::string TableFiles::NewId() {
  std::random_device device;
  const auto word = [&] { return uint64_t{device()} << 32 | device(); };
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return packs::MakeId(std::chrono::floor<std::chrono::milliseconds>(now).count(), word(), word());
}

void TableFiles::SetNamed(std::set<std::string> names, bool perhaps) {
  const std::scoped_lock lock(names_mutex_);
  if (perhaps) return named_.merge(names);
  named_ = std::move(names);
  RemoveReleased();
}

void TableFiles::Release(const std::string& name) {
  const std::scoped_lock lock(names_mutex_);
  released_.insert(name);
  if (!named_.contains(name)) RemoveReleased();
}

void TableFiles::RemoveReleased() {
  if (closed_ || released_.empty() || !home_->database().may_remove()) return;
  IoCounters uncounted;
  const size_t removed = std::erase_if(released_, [&](const std::string& name) {
    return !named_.contains(name) && Remove(home_->PathOf(name), uncounted).ok();
  });
  // So that rows which were erased do not come back with a loss of power.
  if (removed > 0) std::ignore = home_->disk().SyncFolder(home_->folder());
}

void TableFiles::Sweep() {
  const auto entries = home_->disk().List(home_->folder());
  if (!entries.ok()) return;
  const std::scoped_lock lock(names_mutex_);
  for (const Disk::Entry& entry : *entries) {
    if (IsTableFileName(entry.name) && !named_.contains(entry.name)) released_.insert(entry.name);
  }
  // The next checkpoint writes under that name, so it must go at once. Nobody reads it.
  std::erase_if(released_, [&](const std::string& name) {
    if (!name.ends_with(kUnfinishedSuffix)) return false;
    std::ignore = home_->disk().Remove(home_->PathOf(name));
    return true;
  });
  RemoveReleased();
}

void TableFiles::Close() {
  const std::scoped_lock lock(names_mutex_, open_mutex_);
  closed_ = true;
  open_.clear();
}

arrow::Result<FileInfo> TableFiles::Stat(const std::string& path, IoCounters& counters) {
  ++counters.requests;
  const auto file = home_->disk().Open(path, Disk::Mode::kRead);
  if (IsNotFound(file.status())) return FileInfo{path};
  ARROW_RETURN_NOT_OK(file);
  ARROW_ASSIGN_OR_RAISE(const int64_t size, (*file)->Size());
  return FileInfo{path, FileInfo::kFile, size};
}

arrow::Result<std::shared_ptr<InputFile>> TableFiles::Open(const std::string& path,
                                                           IoCounters& counters) {
  ARROW_ASSIGN_OR_RAISE(const FileInfo info, Stat(path, counters));
  return OpenImmutable(info, counters);
}

arrow::Result<std::shared_ptr<InputFile>> TableFiles::OpenImmutable(const FileInfo& listed,
                                                                    IoCounters&) {
  const std::scoped_lock lock(open_mutex_);
  if (closed_) return arrow::Status::IOError("the database is closed");
  if (const auto held = open_.find(listed.path); held != open_.end()) return held->second;
  auto file = home_->disk().Open(listed.path, Disk::Mode::kRead);
  if (IsNotFound(file.status())) return ChangedFile(listed.path);
  ARROW_RETURN_NOT_OK(file);
  auto input = std::make_shared<TableInput>(*std::move(file), listed);
  if (kept_open > kMostKeptOpen && !open_.empty()) {
    open_.erase(std::next(open_.begin(), static_cast<ptrdiff_t>(listed.size % std::ssize(open_))));
  }
  if (kept_open <= kMostKeptOpen) open_.emplace(listed.path, input);
  return input;
}

arrow::Result<std::unique_ptr<OutputFile>> TableFiles::Create(const std::string& path,
                                                              IoCounters& counters) {
  ++counters.requests;
  ARROW_ASSIGN_OR_RAISE(auto file, home_->disk().Open(path, Disk::Mode::kCreate));
  return std::make_unique<TableOutput>(home_->disk(), std::move(file), path);
}

arrow::Status TableFiles::Remove(const std::string& path, IoCounters& counters) {
  ++counters.requests;
  {
    const std::scoped_lock lock(open_mutex_);
    open_.erase(path);
  }
  return home_->disk().Remove(path);
}

}  // namespace hayfork
