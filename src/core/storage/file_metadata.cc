#include "core/storage/file_metadata.h"

#include <string>

#include <arrow/api.h>
#include <arrow/util/utf8.h>

#include "core/base/error.h"
#include "core/storage/path.h"

namespace hayfork {
namespace {

arrow::Result<std::shared_ptr<arrow::Array>> MetadataValues(std::string_view name,
                                                            std::span<const FileInfo> files) {
  if (name == kSizeColumn) {
    arrow::UInt64Builder sizes;
    for (const FileInfo& file : files) ARROW_RETURN_NOT_OK(sizes.Append(file.size));
    return sizes.Finish();
  }
  if (name == kLastModifiedColumn) {
    arrow::TimestampBuilder times(arrow::timestamp(arrow::TimeUnit::MICRO, "UTC"),
                                  arrow::default_memory_pool());
    for (const FileInfo& file : files) ARROW_RETURN_NOT_OK(times.Append(file.modified_ns / 1000));
    return times.Finish();
  }
  arrow::util::InitializeUTF8();
  arrow::StringBuilder urls;
  for (const FileInfo& file : files) {
    if (!arrow::util::ValidateUTF8(file.path))
      return Invalid("the name of \"{}\" is not UTF-8, so it cannot be a {}", file.path, name);
    ARROW_RETURN_NOT_OK(urls.Append(IsRemotePath(file.path) ? file.path : "file://" + file.path));
  }
  return urls.Finish();
}

}  // namespace

arrow::Result<PartitionColumn> MetadataColumn(std::string_view name,
                                              std::span<const FileInfo> files) {
  ARROW_ASSIGN_OR_RAISE(const auto values, MetadataValues(name, files));
  return PartitionColumn{arrow::field(std::string(name), values->type()), values};
}

}  // namespace hayfork
