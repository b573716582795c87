#pragma once

#include <memory>
#include <vector>

#include <arrow/type_fwd.h>

#include "core/predicate/predicate.h"
#include "errors.h"

namespace hayfork::python {

/// Builds a predicate from a tree of these tuples. A field is a list of a column's name and its
/// members' names. Values are an Arrow array with the field's key type and no NULL.
///
///     ("and" | "or", [tree, ...])   ("not", tree)   ("estimate", if_true, if_false)
///     ("null", field)               ("starts" | "contains", field, bytes)
///     ("in" | "<" | "<=" | ">" | ">=", field, values)
Predicate PredicateOfTree(nb::handle tree, const arrow::Schema& schema);

/// Converts an Arrow array to keys. Raises unless it has the key type of `field`, and no NULL.
std::vector<Key> KeysOfArray(nb::handle values, const arrow::Schema& schema, const FieldRef& field);

FieldRef FieldOfNames(nb::handle names, const arrow::Schema& schema);

}  // namespace hayfork::python
