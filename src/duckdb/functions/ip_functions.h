#pragma once

#include "duckdb/errors.h"

namespace hayfork {

/// Adds `ip(text)` and `ip_in(text, network)` to the database of `connection`.
///
/// An address is a UUID, as that is SQL's one type of 16 bytes that sorts bytewise and that every
/// client and file format keeps exactly. Comparing it with text such as '10.0.0.1' is an error,
/// where a BLOB would silently match nothing.
void RegisterIpFunctions(duck::Connection& connection);

}  // namespace hayfork
