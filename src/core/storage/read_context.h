#pragma once

#include <functional>
#include <string>

#include "core/base/cache.h"
#include "core/base/error.h"
#include "core/storage/file_system.h"

namespace hayfork {

/// The counters, cache and callbacks that one statement or job lends to the code that reads storage
/// for it. Threads share it. Anything that outlives the statement, such as a cached pack, must not
/// keep it.
struct ReadContext {
  IoCounters& counters;
  Cache& cache;
  /// Receives a warning about damage that was worked around. Either callback may be empty.
  std::function<void(const std::string&)> on_warning;
  std::function<bool()> is_cancelled;

  void Warn(const std::string& message) const {
    if (on_warning) on_warning(message);
  }
  arrow::Status CheckCancelled() const {
    return is_cancelled && is_cancelled() ? Cancelled() : arrow::Status::OK();
  }
};

/// Returns a context that drops warnings, for a step whose findings a later step reports.
inline ReadContext Quiet(const ReadContext& context) {
  return {context.counters, context.cache, {}, context.is_cancelled};
}

}  // namespace hayfork
