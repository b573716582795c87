// Takes the values out of statements and errors, for the log. These functions keep only what they
// know to be harmless, since an error may hold a value in any form.

#pragma once

#include <string>
#include <string_view>

#include <arrow/status.h>

#include "catalog/catalog_entry.h"

namespace hayfork {

/// Returns the statement's keywords, operators and functions, and the names of the tables and
/// columns of `catalog` that it uses. A `?` stands for each other token, and comments are left out.
std::string StatementWithoutValues(std::string_view sql, const CatalogSnapshot& catalog);

/// Returns the whole message of a storage error or of the server's own refusal, and for any other
/// error its kind, such as "Conversion Error".
std::string ErrorWithoutValues(const arrow::Status& status);

/// Returns the warning, without any value that it quotes from a CSV or JSON file.
std::string WarningWithoutValues(std::string_view warning);

}  // namespace hayfork
