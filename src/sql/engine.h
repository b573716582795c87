#pragma once

#include "catalog/catalog.h"
#include "sql/duck/duck.h"

namespace hayfork {

/// What the sessions of one database share.
struct Engine {
  Catalog catalog;
  Duck duck;
  DatabaseOptions options;
};

}  // namespace hayfork
