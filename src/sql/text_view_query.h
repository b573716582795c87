#pragma once

#include <functional>
#include <string>

#include <arrow/result.h>

#include "catalog/catalog_entry.h"

namespace hayfork {

class Execution;

/// The source of every TextView.
struct TextViewQuery final : TextViewSource {
  static const TextViewQuery& Of(const TextView& view) {
    return static_cast<const TextViewQuery&>(*view.source);
  }

  /// Lists the files, and returns the query that reads them as they are now.
  std::function<arrow::Result<std::string>(Execution&)> current;
};

}  // namespace hayfork
