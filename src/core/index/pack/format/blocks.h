// Writes and reads the blocks of which a pack's regions consist. A block is a payload and its
// checksum, and is the unit that is read and cached. Offsets count from the region's start, so a
// region can be written apart and then moved into place.

#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <arrow/buffer.h>
#include <arrow/result.h>

#include "core/base/bytes.h"
#include "core/base/checksum.h"
#include "core/index/pack/format/damage.h"
#include "core/storage/read_context.h"

namespace hayfork::packs {

inline constexpr int64_t kChecksumBytes = 8;
/// What the cache spends on an entry, apart from its value's own bytes.
inline constexpr int64_t kCacheEntryBytes = 256;

/// The position of a block within its region, or of a region within its file.
struct BlockRef {
  int64_t offset = 0;
  /// A block's size includes its checksum.
  int64_t size = 0;

  int64_t end() const { return offset + size; }
  bool Contains(BlockRef other) const { return offset <= other.offset && other.end() <= end(); }
  void Write(ByteWriter& out) const {
    out.Number(offset);
    out.Number(size);
  }
  static BlockRef Read(ByteReader& in) { return {in.Number(), in.Number()}; }

  auto operator<=>(const BlockRef&) const = default;
};

/// Appends blocks to one region.
class BlockWriter {
 public:
  using Sink = std::function<arrow::Status(std::string_view)>;

  /// `salt` goes into each checksum, with the offset, so that a block is valid only in its place.
  BlockWriter(Sink sink, uint64_t salt) : sink_(std::move(sink)), salt_(salt) {}
  /// Makes a writer that appends to `*bytes`.
  BlockWriter(std::string* bytes, uint64_t salt);

  arrow::Result<BlockRef> Add(std::string_view payload);
  int64_t size() const { return size_; }

 private:
  Sink sink_;
  uint64_t salt_;
  int64_t size_ = 0;
};

/// A copy of a block's bytes, for callers that cache it without parsing it.
class Block {
 public:
  explicit Block(std::string_view payload)
      : bytes_(payload.data(), payload.size() + kChecksumBytes) {}

  std::string_view payload() const { return {bytes_.data(), bytes_.size() - kChecksumBytes}; }
  int64_t size_bytes() const { return std::ssize(bytes_); }

 private:
  std::string bytes_;
};

/// A file of blocks. It is never rewritten, so its blocks may be cached.
struct BlockFile {
  BlockFile(std::shared_ptr<FileSystem> storage, FileInfo info);

  std::shared_ptr<FileSystem> storage;
  FileInfo info;
  /// Identifies the file in the cache's keys.
  Digest name;
};

/// Whether a load may go to storage for what the cache lacks.
enum class Reach : uint8_t { kCacheOnly, kStorage };

/// The error of a kCacheOnly load whose block is not in the cache.
inline arrow::Status NotCached() { return arrow::Status::KeyError(""); }

/// Reads one region for one statement or job. It is cheap to make and to copy.
///
/// Every payload that it returns has passed its checksum, and is readable for kChecksumBytes past
/// its end.
class BlockReader {
 public:
  BlockReader(const BlockFile& file, BlockRef region, uint64_t salt, const ReadContext& context,
              Reach reach = Reach::kStorage)
      : file_(&file), region_(region), salt_(salt), context_(&context), reach_(reach) {}
  /// Makes a reader of a region in memory. Read it through a BlockStream, and not with Load.
  BlockReader(std::string_view bytes, uint64_t salt, const ReadContext& context)
      : memory_(bytes), region_{0, std::ssize(bytes)}, salt_(salt), context_(&context) {}

  int64_t size() const { return region_.size; }
  bool is_remote() const { return file_ != nullptr && file_->storage->is_remote(); }

  /// Returns the blocks as `parse(i, payload)` makes them. It takes them from the cache, or else
  /// fetches them in one round trip.
  template <typename T, typename Parse>
  arrow::Result<std::vector<std::shared_ptr<const T>>> Load(std::span<const BlockRef> blocks,
                                                            Parse parse) const {
    std::vector<std::shared_ptr<const T>> values(blocks.size());
    ARROW_RETURN_NOT_OK(LoadAny(
        blocks, &kType<T>,
        [&](size_t i, std::string_view payload) -> arrow::Result<Parsed> {
          ARROW_ASSIGN_OR_RAISE(T value, arrow::Result<T>(parse(i, payload)));
          const int64_t bytes = value.size_bytes();
          return Parsed{std::make_shared<const T>(std::move(value)), bytes};
        },
        [&](size_t i, const std::shared_ptr<const void>& value) {
          values[i] = std::static_pointer_cast<const T>(value);
        }));
    return values;
  }

  template <typename T, typename Parse>
  arrow::Result<std::shared_ptr<const T>> LoadOne(BlockRef block, Parse parse) const {
    const auto parse_one = [&](size_t, std::string_view payload) { return parse(payload); };
    ARROW_ASSIGN_OR_RAISE(auto values, Load<T>({&block, 1}, parse_one));
    return std::move(values.front());
  }

  arrow::Result<std::vector<std::shared_ptr<const Block>>> Load(
      std::span<const BlockRef> blocks) const;

  /// Saves a round trip when `blocks` say what to load next. If they must come from remote storage,
  /// this fetches `guesses` with them, and later loads through this reader look there first.
  arrow::Status Anticipate(std::span<const BlockRef> blocks, std::span<const BlockRef> guesses);

  /// Runs two functions that load through this reader, so that they wait for storage together.
  template <typename First, typename Second>
  arrow::Status Concurrently(First first, Second second) const {
    if (reach_ == Reach::kCacheOnly || !is_remote()) {
      ARROW_RETURN_NOT_OK(first());
      return second();
    }
    return ForEachConcurrently(*file_->storage, 2,
                               [&](int64_t i) { return i == 0 ? first() : second(); });
  }

 private:
  friend class BlockStream;

  /// The address of this variable tells the cache which type a block was parsed into.
  template <typename T>
  static inline char kType = 0;

  struct Parsed {
    std::shared_ptr<const void> value;
    int64_t bytes = 0;
  };

  arrow::Status LoadAny(
      std::span<const BlockRef> blocks, const void* type,
      const std::function<arrow::Result<Parsed>(size_t, std::string_view)>& parse,
      const std::function<void(size_t, const std::shared_ptr<const void>&)>& take) const;
  arrow::Status CheckInside(BlockRef block) const;
  arrow::Result<std::vector<std::shared_ptr<arrow::Buffer>>> Fetch(
      std::span<const BlockRef> ranges) const;
  arrow::Result<std::string_view> Unseal(BlockRef block, const char* bytes) const;

  const BlockFile* file_ = nullptr;
  std::string_view memory_;
  BlockRef region_;
  uint64_t salt_;
  const ReadContext* context_;
  Reach reach_ = Reach::kStorage;
  /// The ranges that Anticipate fetched.
  std::vector<BlockRef> held_;
  std::vector<std::shared_ptr<arrow::Buffer>> held_bytes_;
};

/// Reads blocks in roughly ascending order, without the cache. It fetches `ahead_bytes` at a time.
class BlockStream {
 public:
  /// The stream does not read ahead past `end`.
  BlockStream(BlockReader reader, int64_t ahead_bytes, int64_t end = INT64_MAX)
      : reader_(std::move(reader)),
        ahead_bytes_(ahead_bytes),
        end_(std::min(end, reader_.size())) {}

  /// Returns a block's payload, which is valid until the next call. For a region in memory, it is
  /// valid for as long as the region is.
  arrow::Result<std::string_view> Read(BlockRef block);

 private:
  BlockReader reader_;
  int64_t ahead_bytes_;
  int64_t end_;
  BlockRef held_;
  std::shared_ptr<arrow::Buffer> buffer_;
};

}  // namespace hayfork::packs
