// Writes SQL that changes all the values of one type, however deeply they are nested.

#pragma once

#include <string>
#include <string_view>

#include <arrow/type_fwd.h>

namespace hayfork {

/// Returns an expression for `value`, which has the stored `type`, with each value of the SQL type
/// `leaf` inside it replaced by `pattern`. In the pattern, `{0}` stands for that value. Returns
/// `value` itself if the type has no such part.
std::string MapTypedValues(const std::string& value, const arrow::DataType& type,
                           std::string_view leaf, std::string_view pattern);

/// Returns the SQL type `type` with VARCHAR in place of each type inside it that is named `leaf`.
std::string WithTypeAsText(const std::string& type, std::string_view leaf);

}  // namespace hayfork
