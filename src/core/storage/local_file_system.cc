#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <unordered_map>

#include <arrow/buffer.h>

#include "core/storage/digest.h"
#include "core/storage/file_system.h"
#include "core/storage/path.h"
#include "core/storage/posix.h"

namespace hayfork {
namespace {

int64_t Nanoseconds(const timespec& time) {
  // Unsigned, since a file's time can be set to any year.
  return static_cast<int64_t>(static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec);
}

FileInfo Describe(std::string path, const struct stat& status) {
  if (S_ISDIR(status.st_mode)) return {.path = std::move(path), .type = FileInfo::kFolder};
  const int64_t modified_ns = Nanoseconds(status.st_mtim);
  return {.path = std::move(path),
          .type = FileInfo::kFile,
          .size = status.st_size,
          .modified_ns = modified_ns,
          .identity = MakeIdentity({status.st_size, modified_ns, Nanoseconds(status.st_ctim),
                                    static_cast<int64_t>(status.st_ino)})};
}

class LocalFile final : public InputFile {
 public:
  /// `opened` is absent for a file that is never rewritten.
  LocalFile(Descriptor descriptor, FileInfo info, const std::optional<struct stat>& opened)
      : InputFile(/*remote=*/false),
        descriptor_(std::move(descriptor)),
        info_(std::move(info)),
        opened_(opened) {}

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
      for (int64_t done = 0; done < length;) {
        const ssize_t count = pread(descriptor_.get(), buffers[i]->mutable_data() + done,
                                    length - done, offset + done);
        if (count == 0 || (count < 0 && errno == ESTALE)) return ChangedFile(info_.path);
        if (count < 0 && errno != EINTR) return SystemError("read", info_.path);
        done += std::max<ssize_t>(count, 0);
      }
      buffers[i]->ZeroPadding();
      counters.bytes_read += length;
    }
    return opened_ ? CompareWith(*opened_) : arrow::Status::OK();
  }

  /// A write sets the times before it changes the bytes, so a check after reading sees it.
  arrow::Status CompareWith(const struct stat& before) const {
    struct stat now{};
    if (fstat(descriptor_.get(), &now) != 0) return SystemError("examine", info_.path);
    // Losing its name changes a file's ctime, and leaves its bytes as they were.
    const bool same =
        now.st_size == before.st_size && Nanoseconds(now.st_mtim) == Nanoseconds(before.st_mtim) &&
        (Nanoseconds(now.st_ctim) == Nanoseconds(before.st_ctim) || now.st_nlink == 0);
    return same ? arrow::Status::OK() : ChangedFile(info_.path);
  }

  const Descriptor descriptor_;
  const FileInfo info_;
  const std::optional<struct stat> opened_;
};

bool NamesPartition(std::string_view folder) {
  return BaseName(folder).find('=') != std::string_view::npos;
}

/// One listing. It makes one system call and one allocation for each file that it keeps.
///
/// Links are followed last and in order of path. So what can be reached in two ways is listed once,
/// under its own path, in whatever order the system gives the names.
class LocalListing {
 public:
  LocalListing(const FileSystem::ListFilter& skip, bool recursive, IoCounters& counters)
      : skip_(skip), recursive_(recursive), counters_(counters) {}

  arrow::Result<std::vector<FileInfo>> Run(const std::string& folder) {
    path_ = folder;
    root_bytes_ = folder.size() + (folder.ends_with('/') ? 0 : 1);
    ARROW_RETURN_NOT_OK(Enter());
    in_linked_folder_ = true;
    while (!folder_links_.empty()) {
      path_ = std::move(folder_links_.extract(folder_links_.begin()).value());
      const arrow::Status entered = Enter();
      if (!IsNotFound(entered)) ARROW_RETURN_NOT_OK(entered);
    }
    AddFileLinks();
    return std::move(found_);
  }

 private:
  /// Lists the folder at `path_`.
  arrow::Status Enter() {
    ++counters_.requests;
    const std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir(path_.c_str()), closedir);
    struct stat status{};
    if (!stream || fstat(dirfd(stream.get()), &status) != 0) return SystemError("list", path_);
    // Links may lead to a folder twice, or in a circle.
    const auto [earlier, is_new] = entered_.try_emplace({status.st_dev, status.st_ino}, path_);
    if (!is_new) {
      if (NamesPartition(path_) && !IsWithin(path_, earlier->second) &&
          earlier->second.find('=', root_bytes_) == std::string::npos) {
        Rename(std::exchange(earlier->second, path_));
      }
      return arrow::Status::OK();
    }

    if (!path_.ends_with('/')) path_ += '/';
    const size_t folder_bytes = path_.size();
    while (true) {
      path_.resize(folder_bytes);
      errno = 0;
      const dirent* entry = readdir(stream.get());
      if (entry == nullptr) return errno == 0 ? arrow::Status::OK() : SystemError("list", path_);
      const std::string_view name = entry->d_name;
      if (name == "." || name == "..") continue;
      path_ += name;
      const arrow::Status visited = Visit(dirfd(stream.get()), *entry);
      // What vanishes meanwhile is simply not listed.
      if (!visited.ok() && !IsNotFound(visited)) return visited;
    }
  }

  arrow::Status Visit(int folder, const dirent& entry) {
    if (entry.d_type == DT_DIR) return VisitFolder(/*is_link=*/false);
    if (entry.d_type == DT_REG && Skips(FileInfo::kFile)) return arrow::Status::OK();
    struct stat status{};
    if (fstatat(folder, entry.d_name, &status, 0) != 0) {
      const int error = errno;
      if (Skips(FileInfo::kFile) && Skips(FileInfo::kFolder)) return arrow::Status::OK();
      return SystemError("examine", path_, error);
    }
    struct stat own{};
    const bool is_link =
        entry.d_type == DT_LNK ||
        (entry.d_type == DT_UNKNOWN &&
         fstatat(folder, entry.d_name, &own, AT_SYMLINK_NOFOLLOW) == 0 && S_ISLNK(own.st_mode));
    if (S_ISDIR(status.st_mode)) return VisitFolder(is_link);
    if (S_ISREG(status.st_mode) && (entry.d_type == DT_REG || !Skips(FileInfo::kFile))) {
      std::vector<FileInfo>& files = is_link && recursive_ ? file_links_ : found_;
      files.emplace_back(Describe(path_, status)).is_linked = is_link || in_linked_folder_;
    }
    return arrow::Status::OK();
  }

  /// Moves the files that were found under `before` to `path_`, a link that gives them a partition.
  void Rename(const std::string& before) {
    for (std::vector<FileInfo>* files : {&found_, &file_links_}) {
      for (FileInfo& file : *files) {
        if (!IsWithin(file.path, before)) continue;
        file.path.replace(0, before.size(), path_);
        file.is_linked = true;
      }
    }
  }

  /// Adds the links to files, except those such as `latest.parquet` whose targets are listed. A
  /// link in another partition than its target stands for other rows, and so stays.
  void AddFileLinks() {
    if (file_links_.empty()) return;
    std::unordered_map<std::string_view, std::string_view> folders_by_identity;
    for (const FileInfo& file : found_)
      folders_by_identity.emplace(file.identity, ParentPath(file.path));
    std::erase_if(file_links_, [&](const FileInfo& link) {
      const auto target = folders_by_identity.find(link.identity);
      const std::string_view folder = ParentPath(link.path);
      return target != folders_by_identity.end() &&
             (folder == target->second || !NamesPartition(folder));
    });
    std::ranges::move(file_links_, std::back_inserter(found_));
  }

  arrow::Status VisitFolder(bool is_link) {
    if (Skips(FileInfo::kFolder)) return arrow::Status::OK();
    if (!recursive_) {
      found_.push_back({.path = path_, .type = FileInfo::kFolder, .is_linked = is_link});
    } else if (is_link) {
      folder_links_.insert(path_);
    } else {
      return Enter();
    }
    return arrow::Status::OK();
  }

  bool Skips(FileInfo::Type type) const {
    return skip_ && skip_(std::string_view(path_).substr(root_bytes_), type);
  }

  const FileSystem::ListFilter& skip_;
  const bool recursive_;
  IoCounters& counters_;
  std::string path_;
  size_t root_bytes_ = 0;
  bool in_linked_folder_ = false;
  /// The path under which each folder's files are listed.
  std::map<std::pair<dev_t, ino_t>, std::string> entered_;
  std::set<std::string> folder_links_;
  std::vector<FileInfo> file_links_;
  std::vector<FileInfo> found_;
};

Descriptor OpenForReading(const std::string& path) {
  // Without O_NONBLOCK, opening a named pipe would wait for its writer.
  return Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

class Local final : public FileSystem {
 public:
  bool is_remote() const override { return false; }

  arrow::Result<FileInfo> Stat(const std::string& path, IoCounters& counters) override {
    ++counters.requests;
    struct stat status{};
    if (stat(path.c_str(), &status) == 0) return Describe(path, status);
    if (MeansMissing(errno) || errno == ENAMETOOLONG) return FileInfo{.path = path};
    return SystemError("examine", path);
  }

  arrow::Result<std::vector<FileInfo>> List(const std::string& folder, const ListFilter& skip,
                                            IoCounters& counters) override {
    return LocalListing(skip, /*recursive=*/true, counters).Run(folder);
  }

  arrow::Result<std::vector<FileInfo>> ListChildren(const std::string& folder,
                                                    IoCounters& counters) override {
    const ListFilter none;
    return LocalListing(none, /*recursive=*/false, counters).Run(folder);
  }

  arrow::Result<std::shared_ptr<InputFile>> Open(const std::string& path,
                                                 IoCounters& counters) override {
    ++counters.requests;
    Descriptor descriptor = OpenForReading(path);
    if (!descriptor.is_open()) return SystemError("open", path);
    struct stat status{};
    if (fstat(descriptor.get(), &status) != 0 || !S_ISREG(status.st_mode)) {
      return arrow::Status::IOError("cannot open \"", path, "\": it is not a regular file");
    }
    FileInfo info = Describe(path, status);
    info.version = info.identity;
    return std::make_shared<LocalFile>(std::move(descriptor), std::move(info), status);
  }

  arrow::Result<std::shared_ptr<InputFile>> Open(const FileInfo& listed,
                                                 IoCounters& counters) override {
    auto file = Open(listed.path, counters);
    if (!file.ok()) return IsNotFound(file.status()) ? ChangedFile(listed.path) : file.status();
    const FileInfo& info = (*file)->info();
    if (info.identity != listed.identity) return ChangedFile(listed.path);
    if (!listed.version.empty() && info.version != listed.version) return ChangedFile(listed.path);
    return file;
  }

  arrow::Result<std::shared_ptr<InputFile>> OpenImmutable(const FileInfo& listed,
                                                          IoCounters&) override {
    Descriptor descriptor = OpenForReading(listed.path);
    if (!descriptor.is_open()) {
      return MeansMissing(errno) ? ChangedFile(listed.path) : SystemError("open", listed.path);
    }
    return std::make_shared<LocalFile>(std::move(descriptor), listed, std::nullopt);
  }

  arrow::Result<std::unique_ptr<OutputFile>> Create(const std::string& path,
                                                    IoCounters& counters) override {
    return CreateLocalFile(path, counters);
  }

  arrow::Status Remove(const std::string& path, IoCounters& counters) override {
    ++counters.requests;
    if (unlink(path.c_str()) == 0 || MeansMissing(errno)) return arrow::Status::OK();
    return SystemError("remove", path);
  }
};

}  // namespace

FileSystem& LocalFileSystem() {
  static Local& local = *new Local;
  return local;
}

}  // namespace hayfork
