#pragma once

#include "core/storage/object_store/schemes.h"

namespace hayfork {

/// Returns the entry for `s3://`, which also answers to Hadoop's `s3a://` and `s3n://`.
Scheme S3Scheme();

}  // namespace hayfork
