#pragma once

#include <arrow/result.h>

#include "core/storage/s3_options.h"
#include "pod/setting.h"

namespace hayfork {

/// The S3 settings among a dataset's `params`.
arrow::Result<S3Options> ParseS3Options(const Setting& params);

}  // namespace hayfork
