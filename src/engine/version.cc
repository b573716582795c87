#include "hayfork/database.h"

namespace hayfork {

std::string_view Version() { return HAYFORK_VERSION; }

}  // namespace hayfork
