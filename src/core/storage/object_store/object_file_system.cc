#include <algorithm>
#include <array>
#include <mutex>

#include <arrow/buffer.h>

#include "core/base/error.h"
#include "core/storage/digest.h"
#include "core/storage/object_store/object_store.h"
#include "core/storage/path.h"

namespace hayfork {
namespace {

arrow::Result<ObjectName> NameObject(const std::string& path) {
  if (!IsRemotePath(path)) return Invalid("\"{}\" is not a path in an object store", path);
  ARROW_ASSIGN_OR_RAISE(const std::string normal, NormalizePath(path));
  const std::string rest = normal.substr(SchemeOf(normal).size() + 3);
  if (rest.find("//") != std::string::npos) {
    return arrow::Status::IOError("cannot use \"", normal,
                                  "\": the key has an empty part; copy it to one without \"//\"");
  }
  const size_t slash = rest.find('/');
  return ObjectName{path, rest.substr(0, slash),
                    slash == std::string::npos ? "" : rest.substr(slash + 1)};
}

arrow::Result<ObjectName> NameFolder(const std::string& path) {
  ARROW_ASSIGN_OR_RAISE(ObjectName folder, NameObject(path));
  if (!folder.key.empty()) folder.key += '/';
  return folder;
}

FileInfo DescribeObject(std::string path, ObjectEntry entry) {
  // Some servers leave out the quotes in listings.
  if (!entry.etag.empty() && !entry.etag.ends_with('"')) entry.etag = '"' + entry.etag + '"';
  FileInfo object{.path = std::move(path),
                  .type = FileInfo::kFile,
                  .size = entry.size,
                  .modified_ns = entry.modified_ns,
                  .version = std::move(entry.etag)};
  object.identity = ObjectIdentity(object);
  return object;
}

/// Describes the object at `path` as it is now, in one request.
arrow::Result<FileInfo> HeadObject(const ObjectStore& store, const std::string& path,
                                   IoCounters& counters) {
  ARROW_ASSIGN_OR_RAISE(const ObjectName object, NameObject(path));
  ++counters.requests;
  ARROW_ASSIGN_OR_RAISE(ObjectEntry entry, store.Head(object));
  return DescribeObject(path, std::move(entry));
}

/// Applies a listing's filter to keys, asking about each folder once while keys stay in it.
class KeyFilter {
 public:
  explicit KeyFilter(const FileSystem::ListFilter& skip) : skip_(skip) {}

  bool Skips(std::string_view key) {
    if (!skip_) return false;
    const std::string_view folder = key.substr(0, key.rfind('/') + 1);
    if (folder != folder_) {
      folder_ = folder;
      skips_folder_ = false;
      for (size_t end = 0; end < folder.size() && !skips_folder_; ++end) {
        skips_folder_ = folder[end] == '/' && skip_(folder.substr(0, end), FileInfo::kFolder);
      }
    }
    return skips_folder_ || key == folder || skip_(key, FileInfo::kFile);
  }

 private:
  const FileSystem::ListFilter& skip_;
  std::string folder_;
  bool skips_folder_ = false;
};

class ObjectFileSystem final : public FileSystem,
                               public std::enable_shared_from_this<ObjectFileSystem> {
 public:
  explicit ObjectFileSystem(std::shared_ptr<const ObjectStore> store) : store_(std::move(store)) {}

  const ObjectStore& store() const { return *store_; }

  bool is_remote() const override { return true; }

  arrow::Result<FileInfo> Stat(const std::string& path, IoCounters& counters) override {
    ARROW_ASSIGN_OR_RAISE(const ObjectName folder, NameFolder(path));
    if (!folder.key.empty()) {
      arrow::Result<FileInfo> object = HeadObject(*store_, path, counters);
      if (!IsNotFound(object.status())) return object;
    }
    ++counters.requests;
    const auto page = store_->List(folder, {.most_keys = 1});
    if (!page.ok() && !IsNotFound(page.status())) return page.status();
    const bool exists = page.ok() && (folder.key.empty() || !page->objects.empty());
    return FileInfo{.path = path, .type = exists ? FileInfo::kFolder : FileInfo::kMissing};
  }

  arrow::Result<std::vector<FileInfo>> List(const std::string& folder, const ListFilter& skip,
                                            IoCounters& counters) override {
    return ListKeys(folder, /*recursive=*/true, skip, counters);
  }

  arrow::Result<std::vector<FileInfo>> ListChildren(const std::string& folder,
                                                    IoCounters& counters) override {
    return ListKeys(folder, /*recursive=*/false, nullptr, counters);
  }

  arrow::Result<std::shared_ptr<InputFile>> Open(const std::string& path,
                                                 IoCounters& counters) override {
    ARROW_ASSIGN_OR_RAISE(const FileInfo info, HeadObject(*store_, path, counters));
    return OpenObject(info, /*checked=*/true);
  }
  arrow::Result<std::shared_ptr<InputFile>> Open(const FileInfo& listed, IoCounters&) override {
    return OpenObject(listed, /*checked=*/true);
  }
  arrow::Result<std::shared_ptr<InputFile>> OpenImmutable(const FileInfo& listed,
                                                          IoCounters&) override {
    return OpenObject(listed, /*checked=*/false);
  }

  arrow::Result<std::unique_ptr<OutputFile>> Create(const std::string& path,
                                                    IoCounters& counters) override;

  /// A path that ends in a slash names the empty object that marks a folder, and nothing under it.
  arrow::Status Remove(const std::string& path, IoCounters& counters) override {
    const bool is_marker = path.ends_with('/');
    ARROW_ASSIGN_OR_RAISE(const ObjectName object, is_marker ? NameFolder(path) : NameObject(path));
    // Without a key, the request would delete the bucket.
    if (object.key.empty()) return arrow::Status::OK();
    ++counters.requests;
    const arrow::Status status = store_->Delete(object);
    // Arrow follows a delete by writing its folder's marker, which may be all that failed.
    const bool is_gone = status.ok() || IsNotFound(status) ||
                         (!is_marker && IsNotFound(HeadObject(*store_, path, counters).status()));
    return is_gone ? arrow::Status::OK() : status;
  }

 private:
  arrow::Result<std::vector<FileInfo>> ListKeys(const std::string& path, bool recursive,
                                                const ListFilter& skip, IoCounters& counters) {
    ARROW_ASSIGN_OR_RAISE(const ObjectName folder, NameFolder(path));
    std::vector<FileInfo> found;
    ARROW_ASSIGN_OR_RAISE(const bool has_keys,
                          AddKeys(folder, "", recursive, skip, counters, &found));
    if (has_keys || folder.key.empty()) return found;
    return NotFound(fmt::format("cannot list \"{}\": there is no such key", path));
  }

  /// Adds the entries of `folder` whose relative paths begin with `start`. Returns whether there is
  /// any key at all, skipped ones and markers included.
  arrow::Result<bool> AddKeys(const ObjectName& folder, const std::string& start, bool recursive,
                              const ListFilter& skip, IoCounters& counters,
                              std::vector<FileInfo>* found) const {
    const std::string& base = folder.key;
    KeyQuery query{.recursive = recursive};
    KeyFilter filter(skip);
    bool has_keys = false;
    while (true) {
      ++counters.requests;
      ARROW_ASSIGN_OR_RAISE(KeyPage page,
                            store_->List({folder.path, folder.bucket, base + start}, query));
      has_keys |= !page.objects.empty() || !page.prefixes.empty();
      for (ObjectEntry& entry : page.objects) {
        if (!entry.key.starts_with(base) || entry.key.size() == base.size()) continue;
        const std::string_view name = std::string_view(entry.key).substr(base.size());
        // A folder's marker is no file, but the filter may learn from its name.
        if (filter.Skips(name) || name.ends_with('/')) continue;
        std::string path = JoinPath(folder.path, name);
        found->push_back(DescribeObject(std::move(path), std::move(entry)));
      }
      for (const std::string& prefix : page.prefixes) {
        if (!prefix.starts_with(base) || prefix.size() == base.size()) continue;
        const std::string name = prefix.substr(base.size(), prefix.size() - base.size() - 1);
        if (!name.empty()) {
          found->push_back({.path = JoinPath(folder.path, name), .type = FileInfo::kFolder});
          continue;
        }
        // No path can name a folder without a name, so its files are shown in its place.
        ARROW_RETURN_NOT_OK(AddKeys(folder, "/", /*recursive=*/true, skip, counters, found));
      }
      if (page.next_token.empty()) return has_keys;
      query.token = std::move(page.next_token);
    }
  }

  arrow::Result<std::shared_ptr<InputFile>> OpenObject(const FileInfo& info, bool checked);

  const std::shared_ptr<const ObjectStore> store_;
};

/// Arrow cannot make a read conditional on the ETag, so this sends a HEAD with each round of reads.
class ObjectInputFile final : public InputFile {
 public:
  /// Arrow has an error's text written into the reader's buffer, where it must fit to be
  /// understood. So no request asks for less than this, even past the object's end.
  static constexpr int64_t kLeastRequestBytes = 1024;

  ObjectInputFile(std::shared_ptr<ObjectFileSystem> files,
                  std::shared_ptr<arrow::io::RandomAccessFile> object, FileInfo listed,
                  bool checked)
      : InputFile(/*remote=*/true),
        files_(std::move(files)),
        object_(std::move(object)),
        checked_(checked),
        listed_(std::move(listed)) {}

  const FileInfo& info() const override { return *info_.load(); }

  arrow::Status CheckUnchanged(IoCounters& counters) override {
    if (!checked_) return arrow::Status::OK();
    const auto now = HeadObject(files_->store(), listed_.path, counters);
    if (!now.ok()) return IsNotFound(now.status()) ? ChangedFile(listed_.path) : now.status();
    if (UntaggedIdentity(*now) != UntaggedIdentity(listed_)) return ChangedFile(listed_.path);
    if (now->version.empty()) return arrow::Status::OK();
    // Where a server lists no ETags, the first check learns the one that later checks must see.
    const std::scoped_lock lock(mutex_);
    if (info().version.empty()) {
      versioned_ = listed_;
      versioned_.version = now->version;
      info_ = &versioned_;
    }
    return info().version == now->version ? arrow::Status::OK() : ChangedFile(listed_.path);
  }

 private:
  struct Request {
    arrow::io::ReadRange range;
    uint8_t* out = nullptr;
  };

  arrow::Status Fetch(std::span<const arrow::io::ReadRange> ranges,
                      std::span<std::shared_ptr<arrow::Buffer>> buffers,
                      IoCounters& counters) override {
    // One connection carries under 100 MB/s, and a broken one loses only its own request.
    constexpr int64_t kMostRequestBytes = 8 << 20;
    std::vector<Request> requests;
    for (size_t i = 0; i < ranges.size(); ++i) {
      const auto [offset, length] = ranges[i];
      ARROW_ASSIGN_OR_RAISE(buffers[i], arrow::AllocateBuffer(length));
      buffers[i]->ZeroPadding();
      for (int64_t done = 0; done < length; done += kMostRequestBytes) {
        requests.push_back({{offset + done, std::min(kMostRequestBytes, length - done)},
                            buffers[i]->mutable_data() + done});
      }
    }
    // The check is last, so that it starts after the reads, if only just.
    return ForEachConcurrently(*files_, std::ssize(requests) + (checked_ ? 1 : 0), [&](int64_t i) {
      return i < std::ssize(requests) ? Get(requests[i], counters) : CheckUnchanged(counters);
    });
  }

  arrow::Status Get(const Request& request, IoCounters& counters) const {
    const auto [offset, length] = request.range;
    std::array<uint8_t, kLeastRequestBytes> least{};
    const bool widened = length < kLeastRequestBytes;
    const int64_t asked = std::max(length, kLeastRequestBytes);
    ++counters.requests;
    const auto read = object_->ReadAt(offset, asked, /*allow_short_read=*/true,
                                      widened ? least.data() : request.out);
    if (!read.ok()) {
      const arrow::Status error = files_->store().Explain("read", listed_.path, read.status());
      return IsNotFound(error) ? ChangedFile(listed_.path) : error;
    }
    if (*read < length) return ChangedFile(listed_.path);
    if (widened) std::copy_n(least.data(), length, request.out);
    counters.bytes_read += std::min(asked, listed_.size - offset);
    return arrow::Status::OK();
  }

  const std::shared_ptr<ObjectFileSystem> files_;
  const std::shared_ptr<arrow::io::RandomAccessFile> object_;
  const bool checked_;
  /// `info_` moves from `listed_` to `versioned_`, so that neither changes under a reader.
  const FileInfo listed_;
  FileInfo versioned_;
  std::atomic<const FileInfo*> info_ = &listed_;
  std::mutex mutex_;
};

class ObjectOutputFile final : public OutputFile {
 public:
  ObjectOutputFile(std::shared_ptr<const ObjectStore> store,
                   std::shared_ptr<arrow::io::OutputStream> stream, std::string path,
                   IoCounters& counters)
      : store_(std::move(store)),
        stream_(std::move(stream)),
        path_(std::move(path)),
        counters_(counters) {}

  ~ObjectOutputFile() override {
    if (!stream_->closed()) std::ignore = stream_->Abort();
    if (stream_->closed()) return;
    // Arrow completes the upload of a stream that is destroyed while open. This one must stay.
    static std::mutex mutex;
    static auto* const abandoned =
        new (std::nothrow) std::vector<std::shared_ptr<arrow::io::OutputStream>>;
    const std::scoped_lock lock(mutex);
    if (abandoned == nullptr) std::terminate();  // rather than publish half of a file
    abandoned->push_back(stream_);
  }

  arrow::Status Write(std::string_view bytes) override {
    ARROW_RETURN_NOT_OK(state_);
    if (!bytes.empty()) state_ = store_->Explain("write", path_, stream_->Write(bytes));
    return state_;
  }

  arrow::Status Commit() override {
    ARROW_RETURN_NOT_OK(state_);
    state_ = Invalid("\"{}\" is closed", path_);
    ++counters_.requests;
    return store_->Explain("write", path_, stream_->Close());
  }

 private:
  const std::shared_ptr<const ObjectStore> store_;
  const std::shared_ptr<arrow::io::OutputStream> stream_;
  const std::string path_;
  IoCounters& counters_;
  /// An error once a write has failed, so that a file with a hole cannot be committed.
  arrow::Status state_;
};

arrow::Result<std::shared_ptr<InputFile>> ObjectFileSystem::OpenObject(const FileInfo& info,
                                                                       bool checked) {
  ARROW_ASSIGN_OR_RAISE(const ObjectName name, NameObject(info.path));
  ARROW_ASSIGN_OR_RAISE(
      auto object, store_->OpenForReading(name, info.size + ObjectInputFile::kLeastRequestBytes));
  return std::make_shared<ObjectInputFile>(shared_from_this(), std::move(object), info, checked);
}

arrow::Result<std::unique_ptr<OutputFile>> ObjectFileSystem::Create(const std::string& path,
                                                                    IoCounters& counters) {
  ARROW_ASSIGN_OR_RAISE(const ObjectName name, NameObject(path));
  ARROW_ASSIGN_OR_RAISE(auto stream, store_->OpenForWriting(name));
  return std::make_unique<ObjectOutputFile>(store_, std::move(stream), path, counters);
}

}  // namespace

std::shared_ptr<FileSystem> MakeObjectFileSystem(std::shared_ptr<const ObjectStore> store) {
  return std::make_shared<ObjectFileSystem>(std::move(store));
}

}  // namespace hayfork
