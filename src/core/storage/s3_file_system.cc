#include "core/storage/s3_file_system.h"

#include <algorithm>
#include <map>
#include <mutex>

#include <arrow/buffer.h>
#include <arrow/filesystem/filesystem.h>
#include <arrow/util/key_value_metadata.h>
#include <arrow/util/value_parsing.h>

#include "core/base/error.h"
#include "core/storage/digest.h"
#include "core/storage/path.h"
#include "core/storage/rest/s3_reply.h"
#include "core/storage/s3_client.h"

namespace hayfork {
namespace {

constexpr int kKeysInPage = 1000;

/// `bucket/key`, without a closing slash.
arrow::Result<std::string> ArrowPath(std::string_view path) {
  if (!IsS3Path(path)) return Invalid("\"{}\" is not an s3:// path", path);
  ARROW_ASSIGN_OR_RAISE(const std::string normal, NormalizePath(path));
  if (normal.find("//", kS3Scheme.size()) != std::string::npos) {
    return arrow::Status::IOError("cannot use \"", normal,
                                  "\": the key has an empty part; copy it to one without \"//\"");
  }
  return normal.substr(kS3Scheme.size());
}

/// Returns a request about the prefix at `folder`, whose `key` ends in a slash unless it is empty.
arrow::Result<S3Call> CallOnFolder(std::string method, std::string_view folder) {
  ARROW_ASSIGN_OR_RAISE(std::string path, ArrowPath(folder));
  path += '/';
  const size_t slash = path.find('/');
  return S3Call{std::move(method), path.substr(0, slash), path.substr(slash + 1)};
}

FileInfo DescribeObject(std::string path, int64_t size, int64_t modified_ns, std::string etag) {
  // Some servers leave out the quotes in listings.
  if (!etag.empty() && !etag.ends_with('"')) etag = '"' + etag + '"';
  FileInfo object{.path = std::move(path),
                  .type = FileInfo::kFile,
                  .size = size,
                  .modified_ns = modified_ns,
                  .version = std::move(etag)};
  object.identity = ObjectIdentity(object);
  return object;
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

class S3 final : public FileSystem, public std::enable_shared_from_this<S3> {
 public:
  explicit S3(std::shared_ptr<const S3Client> client) : client_(std::move(client)) {}

  const S3Client& client() const { return *client_; }

  bool is_remote() const override { return true; }

  arrow::Result<FileInfo> Stat(const std::string& path, IoCounters& counters) override {
    ARROW_ASSIGN_OR_RAISE(const S3Call folder, CallOnFolder("GET", path));
    if (!folder.key.empty()) {
      arrow::Result<FileInfo> object = Head(path, counters);
      if (!IsNotFound(object.status())) return object;
    }
    const auto page = FetchPage(path, folder.key, {{"max-keys", "1"}}, counters);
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
    ARROW_ASSIGN_OR_RAISE(const FileInfo info, Head(path, counters));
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
    ARROW_ASSIGN_OR_RAISE(const std::string key, ArrowPath(path));
    ++counters.requests;
    if (path.ends_with('/')) {
      ARROW_ASSIGN_OR_RAISE(const S3Call call, CallOnFolder("DELETE", path));
      // Without a key, the request would delete the bucket.
      if (call.key.empty()) return arrow::Status::OK();
      const arrow::Status status = client_->Send("remove", path, call).status();
      return IsNotFound(status) ? arrow::Status::OK() : status;
    }
    const arrow::Status status = client_->Explain("remove", path, client_->files().DeleteFile(key));
    if (status.ok() || IsNotFound(status)) return arrow::Status::OK();
    // Arrow follows a delete by writing its folder's marker, which may be all that failed.
    return IsNotFound(Head(path, counters).status()) ? arrow::Status::OK() : status;
  }

  /// The object as it is now, with its version.
  arrow::Result<FileInfo> Head(const std::string& path, IoCounters& counters) const {
    ARROW_ASSIGN_OR_RAISE(const std::string key, ArrowPath(path));
    ++counters.requests;
    ARROW_ASSIGN_OR_RAISE(const auto object,
                          client_->Explain("open", path, client_->files().OpenInputFile(key)));
    ARROW_ASSIGN_OR_RAISE(const int64_t size, object->GetSize());
    ARROW_ASSIGN_OR_RAISE(const auto headers, object->ReadMetadata());
    const std::string time = headers ? headers->Get("Last-Modified").ValueOr("") : "";
    int64_t modified_ns = 0;
    if (!arrow::internal::ParseTimestampISO8601(time.data(), time.size(), arrow::TimeUnit::NANO,
                                                &modified_ns)) {
      return arrow::Status::IOError("cannot open \"", path, "\": the server tells no time for it");
    }
    return DescribeObject(path, size, modified_ns, headers->Get("ETag").ValueOr(""));
  }

 private:
  /// Sends one ListObjectsV2 for the bucket of `folder`. Arrow's own listing drops the ETags.
  arrow::Result<KeyPage> FetchPage(const std::string& folder, const std::string& prefix,
                                   std::map<std::string, std::string> query,
                                   IoCounters& counters) const {
    ARROW_ASSIGN_OR_RAISE(S3Call call, CallOnFolder("GET", folder));
    call.key.clear();
    call.query = std::move(query);
    call.query.insert({{"list-type", "2"},
                       {"encoding-type", "url"},
                       {"max-keys", std::to_string(kKeysInPage)},
                       {"prefix", prefix}});
    ++counters.requests;
    ARROW_ASSIGN_OR_RAISE(const std::string reply, client_->Send("list", folder, call));
    return At(fmt::format("cannot list \"{}\"", folder), ParseKeyPage(reply));
  }

  arrow::Result<std::vector<FileInfo>> ListKeys(const std::string& folder, bool recursive,
                                                const ListFilter& skip, IoCounters& counters) {
    ARROW_ASSIGN_OR_RAISE(const S3Call call, CallOnFolder("GET", folder));
    std::vector<FileInfo> found;
    ARROW_ASSIGN_OR_RAISE(const bool has_keys,
                          AddKeys(folder, call.key, "", recursive, skip, counters, &found));
    if (has_keys || call.key.empty()) return found;
    return NotFound(fmt::format("cannot list \"{}\": there is no such key", folder));
  }

  /// Adds the entries under `folder`, whose own prefix is `base`, that start with `start` from
  /// there. Returns whether there is any key at all, skipped ones and markers included.
  arrow::Result<bool> AddKeys(const std::string& folder, const std::string& base,
                              const std::string& start, bool recursive, const ListFilter& skip,
                              IoCounters& counters, std::vector<FileInfo>* found) const {
    std::map<std::string, std::string> query;
    if (!recursive) query["delimiter"] = "/";
    KeyFilter filter(skip);
    bool has_keys = false;
    while (true) {
      ARROW_ASSIGN_OR_RAISE(KeyPage page, FetchPage(folder, base + start, query, counters));
      has_keys |= !page.objects.empty() || !page.prefixes.empty();
      for (auto& [key, size, modified_ns, etag] : page.objects) {
        if (!key.starts_with(base) || key.size() == base.size()) continue;
        const std::string_view name = std::string_view(key).substr(base.size());
        // A folder's marker is no file, but the filter may learn from its name.
        if (filter.Skips(name) || name.ends_with('/')) continue;
        found->push_back(
            DescribeObject(JoinPath(folder, name), size, modified_ns, std::move(etag)));
      }
      for (const std::string& prefix : page.prefixes) {
        if (!prefix.starts_with(base) || prefix.size() == base.size()) continue;
        const std::string name = prefix.substr(base.size(), prefix.size() - base.size() - 1);
        if (!name.empty()) {
          found->push_back({.path = JoinPath(folder, name), .type = FileInfo::kFolder});
          continue;
        }
        // No path can name a folder without a name, so its files are shown in its place.
        ARROW_RETURN_NOT_OK(AddKeys(folder, base, "/", /*recursive=*/true, skip, counters, found));
      }
      if (page.next_token.empty()) return has_keys;
      query["continuation-token"] = std::move(page.next_token);
    }
  }

  arrow::Result<std::shared_ptr<InputFile>> OpenObject(const FileInfo& info, bool checked);

  const std::shared_ptr<const S3Client> client_;
};

/// Arrow cannot make a read conditional, so a HEAD goes beside each round of reads.
class S3InputFile final : public InputFile {
 public:
  /// Arrow has an error's text written into the reader's buffer, where it must fit to be
  /// understood. So no request asks for less than this, even past the object's end.
  static constexpr int64_t kLeastRequestBytes = 1024;

  S3InputFile(std::shared_ptr<S3> files, std::shared_ptr<arrow::io::RandomAccessFile> object,
              FileInfo listed, bool checked)
      : InputFile(/*remote=*/true),
        files_(std::move(files)),
        object_(std::move(object)),
        checked_(checked),
        listed_(std::move(listed)) {}

  const FileInfo& info() const override { return *info_.load(); }

  arrow::Status CheckUnchanged(IoCounters& counters) override {
    if (!checked_) return arrow::Status::OK();
    const auto now = files_->Head(listed_.path, counters);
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
  struct Part {
    arrow::io::ReadRange range;
    uint8_t* out = nullptr;
  };

  arrow::Status Fetch(std::span<const arrow::io::ReadRange> ranges,
                      std::span<std::shared_ptr<arrow::Buffer>> buffers,
                      IoCounters& counters) override {
    // One connection carries under 100 MB/s, and a part is what a broken one loses.
    constexpr int64_t kPartBytes = 8 << 20;
    std::vector<Part> parts;
    for (size_t i = 0; i < ranges.size(); ++i) {
      const auto [offset, length] = ranges[i];
      ARROW_ASSIGN_OR_RAISE(buffers[i], arrow::AllocateBuffer(length));
      buffers[i]->ZeroPadding();
      for (int64_t done = 0; done < length; done += kPartBytes) {
        parts.push_back({{offset + done, std::min(kPartBytes, length - done)},
                         buffers[i]->mutable_data() + done});
      }
    }
    // The check is last, so that it starts after the reads, if only just.
    return ForEachConcurrently(*files_, std::ssize(parts) + (checked_ ? 1 : 0), [&](int64_t i) {
      return i < std::ssize(parts) ? Get(parts[i], counters) : CheckUnchanged(counters);
    });
  }

  arrow::Status Get(const Part& part, IoCounters& counters) const {
    const auto [offset, length] = part.range;
    std::array<uint8_t, kLeastRequestBytes> least{};
    const bool widened = length < kLeastRequestBytes;
    const int64_t asked = std::max(length, kLeastRequestBytes);
    ++counters.requests;
    const auto read =
        files_->client().Explain("read", listed_.path,
                                 object_->ReadAt(offset, asked, /*allow_short_read=*/true,
                                                 widened ? least.data() : part.out));
    if (!read.ok()) return IsNotFound(read.status()) ? ChangedFile(listed_.path) : read.status();
    if (*read < length) return ChangedFile(listed_.path);
    if (widened) std::copy_n(least.data(), length, part.out);
    counters.bytes_read += std::min(asked, listed_.size - offset);
    return arrow::Status::OK();
  }

  const std::shared_ptr<S3> files_;
  const std::shared_ptr<arrow::io::RandomAccessFile> object_;
  const bool checked_;
  /// `info_` moves from the one to the other, so that neither changes under a reader.
  const FileInfo listed_;
  FileInfo versioned_;
  std::atomic<const FileInfo*> info_ = &listed_;
  std::mutex mutex_;
};

class S3OutputFile final : public OutputFile {
 public:
  S3OutputFile(std::shared_ptr<const S3Client> client,
               std::shared_ptr<arrow::io::OutputStream> stream, std::string path,
               IoCounters& counters)
      : client_(std::move(client)),
        stream_(std::move(stream)),
        path_(std::move(path)),
        counters_(counters) {}

  ~S3OutputFile() override {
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
    if (!bytes.empty()) state_ = client_->Explain("write", path_, stream_->Write(bytes));
    return state_;
  }

  arrow::Status Commit() override {
    ARROW_RETURN_NOT_OK(state_);
    state_ = Invalid("\"{}\" is closed", path_);
    ++counters_.requests;
    return client_->Explain("write", path_, stream_->Close());
  }

 private:
  const std::shared_ptr<const S3Client> client_;
  const std::shared_ptr<arrow::io::OutputStream> stream_;
  const std::string path_;
  IoCounters& counters_;
  /// An error once a write has failed, so that a file with a hole cannot be committed.
  arrow::Status state_;
};

arrow::Result<std::shared_ptr<InputFile>> S3::OpenObject(const FileInfo& info, bool checked) {
  ARROW_ASSIGN_OR_RAISE(std::string key, ArrowPath(info.path));
  // Given a size, Arrow sends no request.
  arrow::fs::FileInfo entry(std::move(key), arrow::fs::FileType::File);
  entry.set_size(info.size + S3InputFile::kLeastRequestBytes);
  ARROW_ASSIGN_OR_RAISE(auto object,
                        client_->Explain("open", info.path, client_->files().OpenInputFile(entry)));
  return std::make_shared<S3InputFile>(shared_from_this(), std::move(object), info, checked);
}

arrow::Result<std::unique_ptr<OutputFile>> S3::Create(const std::string& path,
                                                      IoCounters& counters) {
  ARROW_ASSIGN_OR_RAISE(const std::string key, ArrowPath(path));
  ARROW_ASSIGN_OR_RAISE(auto stream,
                        client_->Explain("create", path, client_->files().OpenOutputStream(key)));
  return std::make_unique<S3OutputFile>(client_, std::move(stream), path, counters);
}

}  // namespace

arrow::Result<std::shared_ptr<FileSystem>> MakeS3FileSystem(const S3Options& options) {
  ARROW_ASSIGN_OR_RAISE(auto client, S3Client::Make(options));
  return std::make_shared<S3>(std::move(client));
}

}  // namespace hayfork
