#pragma once

#include <algorithm>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include <arrow/buffer.h>

#include "core/storage/file_system.h"

namespace hayfork {

/// Passes everything on to another file system, with faults on request, and records the reads.
/// Any thread may use it. It must outlive the use of its files.
class FaultyFileSystem final : public FileSystem {
 public:
  /// One request, after nearby ranges were joined.
  struct RangeRead {
    std::string path;
    int64_t offset = 0;
    int64_t length = 0;
    /// The number of its operation, which the ranges of one round trip share.
    int64_t operation = 0;
  };

  static constexpr std::string_view kFaultMessage = "an injected fault";

  explicit FaultyFileSystem(FileSystem& inner = LocalFileSystem()) : inner_(inner) {}

  /// Ranges are then joined, and tasks run at once, as on S3.
  void PretendRemote(bool remote = true) { remote_ = remote; }

  /// Fails the `n`th operation from now, 1 being the next. With `for_good` all later ones fail too,
  /// as if the process had died. Every call on this or on its files is an operation.
  void FailOperation(int64_t n, bool for_good = false) {
    const std::scoped_lock lock(mutex_);
    first_failing_ = operations_ + n;
    last_failing_ = for_good ? INT64_MAX : first_failing_;
  }

  /// Every read that covers this byte sees the bit flipped. The file stays as it is.
  void FlipBit(const std::string& path, int64_t offset, int bit = 0) {
    const std::scoped_lock lock(mutex_);
    flips_[path][offset] ^= 1 << bit;
  }

  /// Ends all failures and flips.
  void Heal() {
    const std::scoped_lock lock(mutex_);
    first_failing_ = INT64_MAX;
    flips_.clear();
  }

  int64_t operations() const {
    const std::scoped_lock lock(mutex_);
    return operations_;
  }

  /// Whether the operation given to FailOperation has come.
  bool has_failed() const {
    const std::scoped_lock lock(mutex_);
    return operations_ >= first_failing_;
  }

  /// The reads since the last call.
  std::vector<RangeRead> TakeReads() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(reads_, {});
  }

  bool is_remote() const override { return remote_ || inner_.is_remote(); }

  arrow::Result<FileInfo> Stat(const std::string& path, IoCounters& counters) override {
    ARROW_RETURN_NOT_OK(Begin(path));
    return inner_.Stat(path, counters);
  }
  arrow::Result<std::vector<FileInfo>> List(const std::string& folder, const ListFilter& skip,
                                            IoCounters& counters) override {
    ARROW_RETURN_NOT_OK(Begin(folder));
    return inner_.List(folder, skip, counters);
  }
  arrow::Result<std::vector<FileInfo>> ListChildren(const std::string& folder,
                                                    IoCounters& counters) override {
    ARROW_RETURN_NOT_OK(Begin(folder));
    return inner_.ListChildren(folder, counters);
  }
  arrow::Result<std::shared_ptr<InputFile>> Open(const std::string& path,
                                                 IoCounters& counters) override {
    ARROW_RETURN_NOT_OK(Begin(path));
    return Wrap(inner_.Open(path, counters));
  }
  arrow::Result<std::shared_ptr<InputFile>> Open(const FileInfo& listed,
                                                 IoCounters& counters) override {
    ARROW_RETURN_NOT_OK(Begin(listed.path));
    return Wrap(inner_.Open(listed, counters));
  }
  arrow::Result<std::shared_ptr<InputFile>> OpenImmutable(const FileInfo& listed,
                                                          IoCounters& counters) override {
    ARROW_RETURN_NOT_OK(Begin(listed.path));
    return Wrap(inner_.OpenImmutable(listed, counters));
  }
  arrow::Result<std::unique_ptr<OutputFile>> Create(const std::string& path,
                                                    IoCounters& counters) override {
    ARROW_RETURN_NOT_OK(Begin(path));
    ARROW_ASSIGN_OR_RAISE(auto file, inner_.Create(path, counters));
    return std::make_unique<Output>(*this, std::move(file), path);
  }
  arrow::Status Remove(const std::string& path, IoCounters& counters) override {
    ARROW_RETURN_NOT_OK(Begin(path));
    return inner_.Remove(path, counters);
  }

 private:
  class Input final : public InputFile {
   public:
    Input(FaultyFileSystem& owner, std::shared_ptr<InputFile> inner)
        : InputFile(owner.is_remote()), owner_(owner), inner_(std::move(inner)) {}

    const FileInfo& info() const override { return inner_->info(); }
    arrow::Status CheckUnchanged(IoCounters& counters) override {
      ARROW_RETURN_NOT_OK(owner_.Begin(info().path));
      return inner_->CheckUnchanged(counters);
    }

   private:
    arrow::Status Fetch(std::span<const arrow::io::ReadRange> ranges,
                        std::span<std::shared_ptr<arrow::Buffer>> buffers,
                        IoCounters& counters) override {
      ARROW_ASSIGN_OR_RAISE(const int64_t operation, owner_.Begin(info().path));
      for (size_t i = 0; i < ranges.size(); ++i) {
        ARROW_ASSIGN_OR_RAISE(buffers[i], inner_->Read(ranges[i], counters));
        owner_.Saw({info().path, ranges[i].offset, ranges[i].length, operation},
                   buffers[i]->mutable_data());
      }
      return arrow::Status::OK();
    }

    FaultyFileSystem& owner_;
    const std::shared_ptr<InputFile> inner_;
  };

  class Output final : public OutputFile {
   public:
    Output(FaultyFileSystem& owner, std::unique_ptr<OutputFile> inner, std::string path)
        : owner_(owner), inner_(std::move(inner)), path_(std::move(path)) {}

    arrow::Status Write(std::string_view bytes) override {
      ARROW_RETURN_NOT_OK(owner_.Begin(path_));
      return inner_->Write(bytes);
    }
    arrow::Status Commit() override {
      ARROW_RETURN_NOT_OK(owner_.Begin(path_));
      return inner_->Commit();
    }

   private:
    FaultyFileSystem& owner_;
    const std::unique_ptr<OutputFile> inner_;
    const std::string path_;
  };

  /// The number of a new operation, or its fault.
  arrow::Result<int64_t> Begin(const std::string& path) {
    const std::scoped_lock lock(mutex_);
    ++operations_;
    if (operations_ < first_failing_ || operations_ > last_failing_) return operations_;
    return arrow::Status::IOError("cannot use \"", path, "\": ", kFaultMessage);
  }

  arrow::Result<std::shared_ptr<InputFile>> Wrap(arrow::Result<std::shared_ptr<InputFile>> file) {
    ARROW_RETURN_NOT_OK(file);
    return std::make_shared<Input>(*this, *std::move(file));
  }

  void Saw(RangeRead read, uint8_t* bytes) {
    const std::scoped_lock lock(mutex_);
    for (const auto& [offset, mask] : flips_[read.path]) {
      const int64_t place = offset - read.offset;
      if (place >= 0 && place < read.length) bytes[place] ^= mask;
    }
    reads_.push_back(std::move(read));
  }

  FileSystem& inner_;
  std::atomic<bool> remote_ = false;
  mutable std::mutex mutex_;
  int64_t operations_ = 0;
  int64_t first_failing_ = INT64_MAX;
  int64_t last_failing_ = INT64_MAX;
  std::map<std::string, std::map<int64_t, uint8_t>> flips_;
  std::vector<RangeRead> reads_;
};

}  // namespace hayfork
