#pragma once

#include <memory>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace hayfork {

/// Dictionary-encodes a utf8 column that has at most 64 different values of at most 16 bytes. For
/// any other column it returns null, usually after looking at only the first rows.
arrow::Result<std::shared_ptr<arrow::ArrayData>> EncodeFewStrings(const arrow::ArrayData& column);

}  // namespace hayfork
