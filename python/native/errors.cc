#include "errors.h"

#include "core/base/display.h"
#include "core/base/error.h"

namespace hayfork::python {
namespace {

const char* KindOf(const arrow::Status& status) {
  if (status.IsCancelled()) return "CancelledError";
  if (status.IsIOError() || status.IsOutOfMemory()) return "OperationalError";
  if (status.IsNotImplemented()) return "NotSupportedError";
  if (status.IsCapacityError()) return "DataError";
  if (status.IsUnknownError()) return "InternalError";
  // clang-format off
  switch (KindOfError(status)) {
    case ErrorKind::kConstraint: return "IntegrityError";
    case ErrorKind::kConversion: case ErrorKind::kOutOfRange: return "DataError";
    case ErrorKind::kIo: return "OperationalError";
    case ErrorKind::kNotImplemented: return "NotSupportedError";
    case ErrorKind::kInternal: return "InternalError";
    default: return "ProgrammingError";
  }
  // clang-format on
}

/// A message may quote a path or a file's bytes, which need not be UTF-8.
nb::object MessageText(std::string_view message) {
  return Owned(PyUnicode_DecodeUTF8(message.data(), std::ssize(message), "backslashreplace"));
}

void Warn(std::string_view message) {
  constexpr int kCallerOfPackage = 2;
  const nb::object type = nb::module_::import_("hayfork.errors").attr("Warning");
  const nb::object text = MessageText(ForDisplay(message, "\n").text);
  if (PyErr_WarnFormat(type.ptr(), kCallerOfPackage, "%U", text.ptr()) != 0) {
    nb::raise_python_error();
  }
}

}  // namespace

void Raise(const char* kind, std::string_view message) {
  const nb::object type = nb::module_::import_("hayfork.errors").attr(kind);
  PyErr_SetObject(type.ptr(), MessageText(message).ptr());
  nb::raise_python_error();
}

void Raise(const arrow::Status& status) { Raise(KindOf(status), status.message()); }

void PendingWarnings::Add(const std::string& message) {
  const std::scoped_lock lock(mutex_);
  messages_.push_back(message);
  any_ = true;
}

void PendingWarnings::Flush() {
  if (!any_) return;
  std::vector<std::string> messages;
  {
    const std::scoped_lock lock(mutex_);
    messages.swap(messages_);
    any_ = false;
  }
  for (const std::string& message : messages) Warn(message);
}

}  // namespace hayfork::python
