#include "parameters.h"

#include <nanobind/stl/string.h>

#include <arrow/api.h>
#include <arrow/python/pyarrow.h>
#include <fmt/format.h>

#include "sql/parameters.h"
#include "stable_memory.h"
#include "values.h"

namespace hayfork::python {
namespace {

nb::object Inputs() { return nb::module_::import_("hayfork._inputs"); }

/// For the commonest types, which need no call into Python.
bool ToPlainValue(PyObject* object, Value* value) {
  if (PyLong_CheckExact(object)) {
    int overflow = 0;
    *value = PyLong_AsLongLongAndOverflow(object, &overflow);
    return overflow == 0;
  }
  if (PyUnicode_Check(object)) {
    Py_ssize_t size = 0;
    const char* text = PyUnicode_AsUTF8AndSize(object, &size);
    if (text == nullptr) {
      PyErr_Clear();
      Raise("DataError", "a text parameter holds a lone surrogate, which UTF-8 cannot express");
    }
    *value = std::string_view(text, size);
  } else if (PyBool_Check(object)) {
    *value = object == Py_True;
  } else if (PyFloat_Check(object)) {
    *value = PyFloat_AS_DOUBLE(object);
  } else {
    return object == Py_None;
  }
  return true;
}

Value ToValue(nb::handle object) {
  if (Value value; ToPlainValue(object.ptr(), &value)) return value;
  if (const auto days = DaysOfDate(object.ptr()))
    return std::make_shared<arrow::Date32Scalar>(*days);
  if (auto decimal = ShortDecimal(object.ptr())) return decimal;
  // Never released, so that nothing is left to do once Python has gone.
  static nb::handle convert;
  if (!convert.is_valid()) convert = nb::object(Inputs().attr("parameter")).release();
  const nb::object converted = convert(object);
  if (Value value; ToPlainValue(converted.ptr(), &value)) return value;
  const auto scalar = OrRaise(arrow::py::unwrap_scalar(converted.ptr()));
  if (!arrow::is_nested(scalar->type->id()) || !scalar->is_valid) return scalar;
  // A list may lie in a NumPy array, which could change while the statement runs.
  const auto array = OrRaise(arrow::MakeArrayFromScalar(*scalar, 1));
  return OrRaise(OrRaise(StableMemory().Of(*array))->GetScalar(0));
}

std::vector<Value> BindByName(std::string_view sql, Dialect dialect, nb::handle given) {
  ParameterNumbering numbering;
  Lexer lexer(sql, dialect);
  for (Token token = lexer.Next(); token.kind != Token::kEnd; token = lexer.Next()) {
    // The parser reports a parameter that has no place.
    if (token.kind == Token::kParameter) numbering.PlaceOf(token);
  }
  std::vector<Value> values;
  for (const std::string& name : numbering.names()) {
    const nb::str key(name.data(), name.size());
    const nb::object value = nb::borrow(PyDict_GetItemWithError(given.ptr(), key.ptr()));
    if (PyErr_Occurred() != nullptr) nb::raise_python_error();
    values.push_back(ToValue(value.is_valid() ? value : Inputs().attr("named")(given, key)));
  }
  return values;
}

}  // namespace

std::vector<Value> BindParameters(std::string_view sql, nb::handle parameters,
                                  const SessionPool& sessions) {
  if (parameters.is_none()) return {};
  nb::object given = nb::borrow(parameters);
  if (!PyList_Check(given.ptr()) && !PyTuple_Check(given.ptr()) &&
      !PyDict_CheckExact(given.ptr())) {
    given = Inputs().attr("parameter_list")(given);
  }
  if (PyDict_Check(given.ptr())) return BindByName(sql, sessions.settings().dialect, given);
  std::vector<Value> values;
  values.reserve(PySequence_Fast_GET_SIZE(given.ptr()));
  // A conversion runs Python code, which could shorten a list.
  for (Py_ssize_t i = 0; i < PySequence_Fast_GET_SIZE(given.ptr()); ++i) {
    values.push_back(ToValue(nb::borrow(PySequence_Fast_GET_ITEM(given.ptr(), i))));
  }
  return values;
}

}  // namespace hayfork::python
