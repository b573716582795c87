// Converts Arrow's values to Python's. docs/python.md has the table of types.

#pragma once

#include <memory>
#include <optional>
#include <span>

#include <arrow/type_fwd.h>

#include "core/index/fragment.h"
#include "errors.h"

namespace hayfork::python {

/// Imports the Python classes that values become. Call this once, when the module is imported.
void ImportValueTypes();

/// Returns the days since 1970 if `object` is exactly a `datetime.date`.
std::optional<int32_t> DaysOfDate(PyObject* object);

/// Returns the value if `object` is exactly a `decimal.Decimal` that prints as at most 18 digits
/// with no exponent, or else null. Its type is the narrowest that holds those digits.
std::shared_ptr<arrow::Scalar> ShortDecimal(PyObject* object);

/// Sets item `place` of each of `tuples` to the value in `column` of the corresponding row.
void FillColumn(std::span<const RowRef> rows, int column, const arrow::Field& field,
                PyObject* const* tuples, int place);

}  // namespace hayfork::python
