// From a Status to an exception of hayfork.errors. These need the GIL.

#pragma once

#include <nanobind/nanobind.h>

#include <string_view>
#include <utility>

#include <arrow/result.h>

namespace hayfork::python {

namespace nb = nanobind;

/// `kind` names a class in hayfork.errors.
[[noreturn]] void Raise(const char* kind, std::string_view message);
[[noreturn]] void Raise(const arrow::Status& status);

/// Raises a hayfork.Warning as Python's filters say.
void Warn(std::string_view message);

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
