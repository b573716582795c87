// From a Status to an exception of hayfork.errors. These need the GIL.

#pragma once

#include <nanobind/nanobind.h>

#include <atomic>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <arrow/result.h>

namespace hayfork::python {

namespace nb = nanobind;

/// `kind` names a class in hayfork.errors.
[[noreturn]] void Raise(const char* kind, std::string_view message);
[[noreturn]] void Raise(const arrow::Status& status);

/// The warnings of a database's threads, kept until one that has the GIL can raise them.
class PendingWarnings {
 public:
  /// Needs no GIL.
  void Add(const std::string& message);
  /// Raises each as a hayfork.Warning, as Python's filters say.
  void Flush();

 private:
  std::atomic<bool> any_ = false;
  std::mutex mutex_;
  std::vector<std::string> messages_;
};

inline void OrRaise(const arrow::Status& status) {
  if (!status.ok()) Raise(status);
}

template <typename T>
T OrRaise(arrow::Result<T> result) {
  OrRaise(result.status());
  return std::move(result).ValueUnsafe();
}

/// Owns what a call of Python's C API returned, or throws the error that it set.
inline nb::object Owned(PyObject* object) {
  if (object == nullptr) nb::raise_python_error();
  return nb::steal(object);
}

}  // namespace hayfork::python
