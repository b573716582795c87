// Has DuckDB say once what a shape of statement means, and keeps the answer for all sessions.

#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include <arrow/result.h>

#include "catalog/catalog_entry.h"
#include "duckdb/lookup/lookup_query.h"
#include "sql/lane/lookup_text.h"

namespace hayfork {

class Duck;
class Execution;

/// Longer shapes, which are long IN lists, are not shared, and a session keeps only its last one.
inline constexpr size_t kMostShapeBytes = 16384;
/// How many meanings are kept for one shape.
inline constexpr size_t kMostBindings = 8;

/// A table that a lookup reads.
struct LookupTable {
  TableName name;
  /// TableName::Key of `name`.
  std::string key;
  /// The columns with which the query was bound.
  std::shared_ptr<arrow::Schema> columns;
  /// Whether the name is a path, and so must not be in the catalog.
  bool is_path = false;
};

/// What a shape means, and all on which that depends. It holds no rows.
struct BoundLookup {
  /// An argument for whose other values the query does not hold.
  struct PinnedArgument {
    size_t argument = 0;
    std::string text;
    Value parameter;
  };

  /// Why the shape is not a lookup, or "" if it is one.
  std::string refusal;
  LookupQuery query;
  std::vector<LookupTable> tables;

  std::string time_zone;
  std::vector<uint64_t> argument_types;
  std::vector<PinnedArgument> pinned_arguments;
  /// The catalog's other keys that the binding looked up, each with its view, or null if absent.
  std::vector<std::pair<std::string, std::shared_ptr<const CatalogEntry>>> views;
  /// Is set by whoever finds that the columns of a table have changed.
  mutable std::atomic<bool> is_stale = false;

  /// Whether this is the meaning of a statement of its shape, if its tables' columns are the same.
  bool Fits(const LookupText& text, std::span<const Value> parameters, std::string_view zone,
            const CatalogSnapshot& catalog) const;
};

using BoundLookupPtr = std::shared_ptr<const BoundLookup>;

/// Binds a statement in `execution`, which keeps the files that this opens. Returns null if DuckDB
/// cannot bind it, and fails only if storage did.
arrow::Result<BoundLookupPtr> BindLookup(Duck& duck, const std::shared_ptr<Execution>& execution,
                                         const LookupText& text);

/// The bound lookups of a database. Through it, a thread that may not call DuckDB finds what other
/// threads have bound. Guests see only what was bound for guests, under their checks. Any thread
/// may call it.
class SharedLookups {
 public:
  /// Returns the bindings of a shape, of which none may fit.
  std::vector<BoundLookupPtr> Find(const std::string& shape, bool guest) const;
  void Add(const std::string& shape, bool guest, BoundLookupPtr bound);

 private:
  using Shapes = std::unordered_map<std::string, std::vector<BoundLookupPtr>>;

  mutable std::mutex mutex_;
  Shapes own_;
  Shapes guests_;
};

}  // namespace hayfork
