// Takes the values out of statements, errors and warnings, for the log. These functions keep only
// what they know to be harmless, since a message may hold a value in any form.

#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/status.h>

#include "catalog/catalog_entry.h"
#include "pod/spec.h"

namespace hayfork {

/// Returns the statement's keywords, operators and functions, and the names of the tables and
/// columns of `catalog` that it uses. A `?` stands for each other token, and comments are left out.
std::string StatementWithoutValues(std::string_view sql, const CatalogSnapshot& catalog);

/// Returns the pod's datasets, views and source files, as messages spell them.
std::vector<std::string> NamesInMessages(const PodSpec& pod);

/// Returns the whole message if the status is marked as the server's own refusal, or as an error of
/// storage, whose paths lose their partition values. Any other message is replaced by those of
/// `names` that it holds and by its kind, as in `dataset "t": Conversion Error`.
std::string MessageWithoutValues(const arrow::Status& status, std::span<const std::string> names);

}  // namespace hayfork
