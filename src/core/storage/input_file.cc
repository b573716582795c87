#include <algorithm>
#include <cstring>
#include <numeric>

#include <arrow/buffer.h>
#include <arrow/util/future.h>
#include <fmt/format.h>

#include "core/storage/file_system.h"

namespace hayfork {
namespace {

using arrow::io::ReadRange;

/// A gap is read through if that is quicker than another request. A system call is worth a few
/// KiB of copying. Remote requests travel side by side, so one is worth far less than the megabyte
/// that would flow during its round trip, and long ranges arrive sooner apart.
constexpr int64_t kLocalGapBytes = 4 << 10;
constexpr int64_t kRemoteGapBytes = 64 << 10;
constexpr int64_t kMostJoinedBytes = 8 << 20;

arrow::Status CheckInside(const FileInfo& file, ReadRange range) {
  if (range.offset >= 0 && range.length >= 0 && range.length <= file.size - range.offset) {
    return arrow::Status::OK();
  }
  return arrow::Status::IOError(fmt::format("cannot read {} bytes at {} of \"{}\", which has {}",
                                            range.length, range.offset, file.path, file.size));
}

std::shared_ptr<arrow::Buffer> NoBytes() {
  return std::make_shared<arrow::Buffer>(std::string_view(""));
}

class ArrowFile final : public arrow::io::RandomAccessFile {
 public:
  ArrowFile(std::shared_ptr<InputFile> file, IoCounters& counters)
      : file_(std::move(file)), counters_(counters) {}

  arrow::Result<int64_t> GetSize() override { return file_->info().size; }

  arrow::Result<std::shared_ptr<arrow::Buffer>> ReadAt(int64_t position, int64_t bytes,
                                                       bool allow_short_read) override {
    if (allow_short_read && position >= 0) {
      position = std::min(position, file_->info().size);
      bytes = std::min(bytes, file_->info().size - position);
    }
    return file_->Read({position, bytes}, counters_);
  }
  arrow::Result<int64_t> ReadAt(int64_t position, int64_t bytes, bool allow_short_read,
                                void* out) override {
    ARROW_ASSIGN_OR_RAISE(const auto buffer, ReadAt(position, bytes, allow_short_read));
    if (buffer->size() > 0) std::memcpy(out, buffer->data(), buffer->size());
    return buffer->size();
  }
  arrow::Result<int64_t> ReadAt(int64_t position, int64_t bytes, void* out) override {
    return ReadAt(position, bytes, true, out);
  }
  arrow::Result<std::shared_ptr<arrow::Buffer>> ReadAt(int64_t position, int64_t bytes) override {
    return ReadAt(position, bytes, true);
  }

  // Reads finish before these return, so that none outlives the counters.
  using BufferFuture = arrow::Future<std::shared_ptr<arrow::Buffer>>;
  BufferFuture ReadAsync(const arrow::io::IOContext&, int64_t position, int64_t bytes,
                         bool allow_short_read) override {
    return ReadAt(position, bytes, allow_short_read);
  }
  BufferFuture ReadAsync(const arrow::io::IOContext&, int64_t position, int64_t bytes) override {
    return ReadAt(position, bytes);
  }

  arrow::Result<int64_t> Read(int64_t bytes, void* out) override {
    ARROW_ASSIGN_OR_RAISE(const int64_t done, ReadAt(position_, bytes, out));
    position_ += done;
    return done;
  }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t bytes) override {
    ARROW_ASSIGN_OR_RAISE(auto buffer, ReadAt(position_, bytes));
    position_ += buffer->size();
    return buffer;
  }

  arrow::Status Seek(int64_t position) override {
    position_ = position;
    return arrow::Status::OK();
  }
  arrow::Result<int64_t> Tell() const override { return position_; }

  arrow::Status Close() override {
    closed_ = true;
    return arrow::Status::OK();
  }
  bool closed() const override { return closed_; }

 private:
  const std::shared_ptr<InputFile> file_;
  IoCounters& counters_;
  int64_t position_ = 0;
  bool closed_ = false;
};

}  // namespace

arrow::Result<std::shared_ptr<arrow::Buffer>> InputFile::Read(ReadRange range,
                                                              IoCounters& counters) {
  ARROW_RETURN_NOT_OK(CheckInside(info(), range));
  if (range.length == 0) return NoBytes();
  std::shared_ptr<arrow::Buffer> buffer;
  ARROW_RETURN_NOT_OK(Fetch({&range, 1}, {&buffer, 1}, counters));
  return buffer;
}

arrow::Result<std::vector<std::shared_ptr<arrow::Buffer>>> InputFile::ReadRanges(
    std::span<const ReadRange> ranges, IoCounters& counters) {
  for (const ReadRange range : ranges) ARROW_RETURN_NOT_OK(CheckInside(info(), range));
  std::vector<size_t> order(ranges.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t i) { return ranges[i].offset; });

  const int64_t gap = remote_ ? kRemoteGapBytes : kLocalGapBytes;
  std::vector<ReadRange> joined;
  std::vector<size_t> holder(ranges.size());
  for (const size_t i : order) {
    const auto [offset, length] = ranges[i];
    if (length == 0) continue;
    const ReadRange last = joined.empty() ? ReadRange{} : joined.back();
    const int64_t together = std::max(last.length, offset + length - last.offset);
    if (!joined.empty() && offset - (last.offset + last.length) <= gap &&
        together <= std::max(last.length, kMostJoinedBytes)) {
      joined.back().length = together;
    } else {
      joined.push_back(ranges[i]);
    }
    holder[i] = joined.size() - 1;
  }

  std::vector<std::shared_ptr<arrow::Buffer>> fetched(joined.size());
  if (!joined.empty()) ARROW_RETURN_NOT_OK(Fetch(joined, fetched, counters));
  std::vector<std::shared_ptr<arrow::Buffer>> buffers(ranges.size());
  for (size_t i = 0; i < ranges.size(); ++i) {
    const auto [offset, length] = ranges[i];
    if (length == 0) {
      buffers[i] = NoBytes();
    } else if (length == joined[holder[i]].length) {
      buffers[i] = fetched[holder[i]];
    } else {
      buffers[i] =
          arrow::SliceBuffer(fetched[holder[i]], offset - joined[holder[i]].offset, length);
    }
  }
  return buffers;
}

std::shared_ptr<arrow::io::RandomAccessFile> AsArrowFile(std::shared_ptr<InputFile> file,
                                                         IoCounters& counters) {
  return std::make_shared<ArrowFile>(std::move(file), counters);
}

}  // namespace hayfork
