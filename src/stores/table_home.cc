#include "stores/table_home.h"

#include <tuple>

namespace hayfork {

// What is left behind goes when the database is next opened.
TableHome::~TableHome() {
  if (discarded_ && database_.may_remove()) std::ignore = RemoveDiskFolder(disk(), folder_);
}

}  // namespace hayfork
