// The file that names a database's tables and views. docs/database-format.md describes it.

#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include <arrow/result.h>

#include "catalog/catalog_entry.h"

namespace hayfork {

/// The format version of the whole database folder. Raise it for any change to one of its formats
/// that older releases would misread.
inline constexpr int kDatabaseFormatVersion = 1;

struct CatalogFile {
  struct StoredTable {
    TableName name;
    Store store = Store::kColumn;
    /// The number that names the table's folder.
    int64_t number = 0;
  };

  /// The keys of both maps come from TableName::Key.
  std::map<std::string, StoredTable> tables;
  std::map<std::string, std::shared_ptr<const CatalogEntry>> views;
  int64_t next_number = 1;

  arrow::Result<std::string> Encode() const;
  /// Decodes the file. One of a later format version gives StatusCode::NotImplemented.
  static arrow::Result<CatalogFile> Decode(std::string_view bytes);
};

}  // namespace hayfork
