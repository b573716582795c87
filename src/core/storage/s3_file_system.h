#pragma once

#include <memory>

#include "core/storage/file_system.h"
#include "core/storage/s3_options.h"

namespace hayfork {

/// Takes whole `s3://bucket/key` paths, in any bucket. Storage::For shares one among statements.
arrow::Result<std::shared_ptr<FileSystem>> MakeS3FileSystem(const S3Options& options);

}  // namespace hayfork
