#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "core/index/pack/format/envelope.h"
#include "core/index/pack/format/file_table.h"
#include "core/index/pack/maintenance.h"

namespace hayfork::packs {

struct ListedFile {
  const FileInfo* info = nullptr;
  /// The path, relative to the root of the data.
  std::string_view path;

  bool Is(const NamedFile& named) const { return named.Describes(*info); }
  NamedFile Name(FileContent content) const {
    return {std::string(path), info->size, info->identity, std::move(content)};
  }
};

/// Sorts the data files by path. A file's position in this order is called its place. `data`
/// must outlive the listing.
class DataListing {
 public:
  static constexpr int64_t kNone = -1;
  /// The place of a file in a folder that was not listed.
  static constexpr int64_t kElsewhere = -2;

  explicit DataListing(const IndexedData& data) : data_(data) {
    files_.reserve(data.files.size());
    for (const FileInfo& info : data.files) {
      files_.push_back({&info, RelativePath(data.root, info.path)});
      total_bytes_ += info.size;
    }
    std::ranges::sort(files_, {}, &ListedFile::path);
    files_.erase(std::ranges::unique(files_, {}, &ListedFile::path).begin(), files_.end());
  }

  const IndexedData& data() const { return data_; }
  size_t size() const { return files_.size(); }
  const ListedFile& operator[](size_t place) const { return files_[place]; }
  int64_t total_bytes() const { return total_bytes_; }

  /// Returns the place of the file with this relative path, or else kNone or kElsewhere.
  int64_t Find(std::string_view path) const {
    const auto found = std::ranges::lower_bound(files_, path, {}, &ListedFile::path);
    if (found != files_.end() && found->path == path) return found - files_.begin();
    return is_partial() && !data_.was_looked_for(path) ? kElsewhere : kNone;
  }

  bool is_partial() const { return static_cast<bool>(data_.was_looked_for); }

 private:
  const IndexedData& data_;
  std::vector<ListedFile> files_;
  int64_t total_bytes_ = 0;
};

}  // namespace hayfork::packs
