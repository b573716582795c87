#pragma once

#include <memory>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace hayfork {

/// The same values as a dictionary array, if `column` is of utf8 and has up to 64 different ones of
/// up to 16 bytes. Otherwise null, which it usually learns from the first rows.
arrow::Result<std::shared_ptr<arrow::ArrayData>> EncodeFewStrings(const arrow::ArrayData& column);

}  // namespace hayfork
