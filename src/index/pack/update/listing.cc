#include "index/pack/update/listing.h"

#include <algorithm>

#include "index/pack/format/envelope.h"

namespace hayfork::packs {

DataListing::DataListing(const IndexedData& data) {
  files_.reserve(data.files.size());
  for (const FileInfo& info : data.files) {
    files_.push_back({&info, RelativePath(data.root, info.path)});
    total_bytes_ += info.size;
  }
  std::ranges::sort(files_, {}, &ListedFile::path);
  files_.erase(std::ranges::unique(files_, {}, &ListedFile::path).begin(), files_.end());
}

int64_t DataListing::Find(std::string_view path) const {
  const auto found = std::ranges::lower_bound(files_, path, {}, &ListedFile::path);
  return found != files_.end() && found->path == path ? found - files_.begin() : kNone;
}

}  // namespace hayfork::packs
