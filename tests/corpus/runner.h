#pragma once

#include <string>
#include <vector>

#include <arrow/result.h>

#include "corpus/matrix.h"
#include "corpus/script.h"

namespace hayfork::corpus {

/// Runs a script on a new database, and describes each record that failed, starting with its place.
/// It stops at a failed `statement ok`, since the records after it rest on it.
arrow::Result<std::vector<std::string>> RunScript(const Script& script,
                                                  const Configuration& configuration);

}  // namespace hayfork::corpus
