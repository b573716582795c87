#pragma once

#include <string_view>
#include <vector>

#include "engine/session_pool.h"
#include "errors.h"
#include "hayfork/value.h"

namespace hayfork::python {

/// Returns the values for the parameters of `sql`, given None, a sequence, or a mapping by name.
std::vector<Value> BindParameters(std::string_view sql, nb::handle parameters,
                                  const SessionPool& sessions);

}  // namespace hayfork::python
