#pragma once

#include <exception>
#include <new>

#include <parquet/exception.h>

#include "core/base/error.h"

namespace hayfork::pq {

/// Runs `work`, which returns a Status or a Result, and turns an exception from Arrow's Parquet
/// code into an error.
template <typename Work>
auto Guarded(const Work& work) -> decltype(work()) {
  try {
    return work();
  } catch (const parquet::ParquetStatusException& error) {
    return error.status();
  } catch (const std::bad_alloc&) {
    return arrow::Status::OutOfMemory("out of memory");
  } catch (const std::exception& error) {
    return Invalid("{}", error.what());
  }
}

}  // namespace hayfork::pq
