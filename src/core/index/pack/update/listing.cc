#include "core/index/pack/update/listing.h"

#include <algorithm>

#include "core/index/pack/format/envelope.h"

namespace hayfork::packs {

DataListing::DataListing(const IndexedData& data) : was_looked_for_(data.was_looked_for) {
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
  if (found != files_.end() && found->path == path) return found - files_.begin();
  return is_partial() && !was_looked_for_(path) ? kElsewhere : kNone;
}

}  // namespace hayfork::packs
