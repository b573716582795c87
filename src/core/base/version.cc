#include "hayfork/version.h"

namespace hayfork {

std::string_view Version() { return HAYFORK_VERSION; }

}  // namespace hayfork
