#pragma once

#include <string>

namespace hayfork {

/// Returns the description of the HTTP routes in OpenAPI 3.1, as JSON.
std::string OpenApiDescription();

}  // namespace hayfork
