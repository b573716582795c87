// Turns JSON documents into rows and columns as a dataset's json_pointer and flatten_json ask.

#pragma once

#include <string_view>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "engine/datasets/selection.h"
#include "pod/spec.h"

namespace hayfork {

/// Applies the options to `documents`, which has a row for each top-level object of the files. The
/// result's `from` keeps every column of the given one.
arrow::Result<Selection> ShapeJson(const JsonSpec& json, Selection documents);

/// Fails if Spice would take documents with these columns for a response of Socrata's API, whose
/// rows are arrays that a header describes.
arrow::Status RefuseSocrata(const JsonSpec& json, const arrow::Schema& documents);

}  // namespace hayfork
