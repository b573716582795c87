// Turns a Status into an exception of hayfork.errors. The caller must hold the GIL.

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

/// Raises the class of hayfork.errors that `kind` names.
[[noreturn]] void Raise(const char* kind, std::string_view message);
[[noreturn]] void Raise(const arrow::Status& status);

/// Keeps the warnings of a database's threads until a thread that holds the GIL can raise them.
class PendingWarnings {
 public:
  /// This may be called without the GIL.
  void Add(const std::string& message);
  /// Issues each pending warning as a hayfork.Warning, subject to Python's warning filters.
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

/// Takes ownership of what a call of Python's C API returned, or throws the error that it set.
inline nb::object Owned(PyObject* object) {
  if (object == nullptr) nb::raise_python_error();
  return nb::steal(object);
}

}  // namespace hayfork::python
