#pragma once

#include <memory>
#include <vector>

#include <arrow/type_fwd.h>

#include "core/predicate/predicate.h"
#include "errors.h"

namespace hayfork::python {

/// From tuples, in which a field is a list of a column and members, and values are an Arrow array
/// with the field's keys and no NULL:
///
///     ("and" | "or", [tree, ...])   ("not", tree)   ("estimate", if_true, if_false)
///     ("null", field)               ("starts" | "contains", field, bytes)
///     ("in" | "<" | "<=" | ">" | ">=", field, values)
Predicate PredicateOfTree(nb::handle tree, const arrow::Schema& schema);

/// Raises unless `values` has the keys of `field`, and no NULL.
std::vector<Key> KeysOfArray(nb::handle values, const arrow::Schema& schema, const FieldRef& field);

FieldRef FieldOfNames(nb::handle names, const arrow::Schema& schema);

}  // namespace hayfork::python
