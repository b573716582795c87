#pragma once

#include <memory>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "property/random.h"

namespace hayfork::property {

/// The same values, as other programs might lay them out: each column cut at places of its own
/// into slices, some of them empty, and encoded as plain, large, view or dictionary arrays.
arrow::Result<std::shared_ptr<arrow::Table>> Reencode(Random& random, const arrow::Table& table);

}  // namespace hayfork::property
