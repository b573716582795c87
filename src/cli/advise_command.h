// `hayfork advise`

#pragma once

#include <string>

#include <arrow/status.h>

namespace hayfork {

struct AdviseOptions {
  std::string path;
  /// A file of SQL, or empty.
  std::string queries;
  std::string index_dir;
  std::string format = "table";
};

arrow::Status RunAdviseCommand(const AdviseOptions& options);

}  // namespace hayfork
