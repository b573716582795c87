#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <utility>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace hayfork::python {

/// Replaces the buffers that their owner could change with copies. Indexes and checks of the data
/// hold only as long as it stays the same.
///
/// Memory that Arrow allocated is immutable, and stays shared. Any other may be a NumPy array, a
/// bytearray or a mapped file, also when it came through the C data interface, which does not tell.
class StableMemory {
 public:
  arrow::Result<std::shared_ptr<arrow::Array>> Of(const arrow::Array& array);
  arrow::Result<std::shared_ptr<arrow::Table>> Of(const arrow::Table& table);

 private:
  arrow::Result<std::shared_ptr<arrow::ArrayData>> Of(const arrow::ArrayData& data);

  /// The copies by the original's address and size, so that a buffer which many chunks share is
  /// copied once. The originals must therefore outlive this object.
  std::map<std::pair<const uint8_t*, int64_t>, std::shared_ptr<arrow::Buffer>> copies_;
};

}  // namespace hayfork::python
