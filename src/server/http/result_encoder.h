// Writes a result as the body of a response, in the format that the client accepts.

#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include <arrow/type_fwd.h>

#include "format/result_writer.h"

namespace hayfork {

enum class ResultFormat : uint8_t { kJson, kJsonWithSchema, kCsv, kTable, kArrow };

/// Returns the known format that an Accept header prefers, or JSON if it names none.
ResultFormat FormatFor(std::string_view accept);
std::string_view ContentTypeOf(ResultFormat format);

/// Returns a writer that appends to `body`. The caller may empty `body` between calls, and must
/// keep it alive for as long as the writer.
MadeWriter MakeBodyWriter(ResultFormat format, const std::shared_ptr<arrow::Schema>& schema,
                          std::string& body);

}  // namespace hayfork
