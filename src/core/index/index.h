// What every index offers, whatever its kind and wherever it is stored.

#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/index/row_set.h"
#include "core/predicate/predicate.h"

namespace hayfork {

struct Bounds;
struct IndexKind;
struct ReadContext;

/// Names in lower case, to values as they were written.
using IndexParameters = std::map<std::string, std::string>;

/// An index as it was declared, checked against its table's columns.
struct IndexDefinition {
  std::string name;
  const IndexKind* kind = nullptr;
  std::vector<FieldRef> fields;
  std::vector<KeyType> key_types;  ///< one for each field
  bool unique = false;
  IndexParameters parameters;  ///< those that were given

  bool is_nested() const { return std::ranges::any_of(fields, &FieldRef::is_nested); }
};

/// Conditions that all hold.
using Conjunction = std::span<const Condition* const>;

/// When an index that finds single rows should leave the work to a scan.
struct ProbeLimits {
  /// Do not probe a table with fewer rows than this.
  int64_t min_table_rows = 0;
  /// Give up on finding more rows than this.
  int64_t max_rows = std::numeric_limits<int64_t>::max();
  /// For an index that lies in storage. Null only when the table lies in memory.
  const ReadContext* context = nullptr;
};

/// An index's answer.
struct ProbeResult {
  /// A superset of the rows that match, dead rows perhaps among them; nothing if it cannot tell.
  std::optional<RowSet> rows;
  /// Without `rows`, why not, for EXPLAIN: "it serves only = and IN". Static text.
  std::string_view reason;

  static ProbeResult Declined(std::string_view reason) { return {std::nullopt, reason}; }
};

/// A row that holds one of the keys that were looked for.
struct KeyMatch {
  int64_t key = 0;  ///< the key's place among them
  RowId row = 0;
};

/// The ability to find rows by key.
class KeyFinder {
 public:
  virtual ~KeyFinder() = default;

  /// False when no two rows, dead ones included, share a key.
  virtual bool has_repeated_keys() const = 0;

  /// Appends the rows that hold each key, by comparing it and not its hash alone: in order of key,
  /// then of row, dead rows perhaps among them. `parts` has the keys one after another, each with a
  /// part for every field of the index. Returns false, leaving `matches` incomplete, rather than
  /// append more than `max_rows`.
  virtual arrow::Result<bool> FindRows(std::span<const std::string_view> parts, int64_t max_rows,
                                       std::vector<KeyMatch>* matches) const = 0;
};

/// Hears of a run of rows, and of bounds (min_max/bounds.h) that take in their keys.
using BoundsVisitor = std::function<void(RowRange, const Bounds&)>;

/// One index over one version of a table. Immutable, so any thread may probe it.
class Index {
 public:
  virtual ~Index() = default;

  /// The rows that may satisfy all of `conditions`. Those on other fields, and those that this
  /// kind cannot judge, are passed over. Leaving out a row that matches is the one fault that an
  /// index must never have.
  virtual arrow::Result<ProbeResult> Probe(Conjunction conditions,
                                           const ProbeLimits& limits) const = 0;

  /// Not null exactly when the kind `finds_rows`.
  virtual const KeyFinder* key_finder() const { return nullptr; }

  /// If the kind `bounds_keys`: tells of runs that do not overlap, in any order, on this thread. It
  /// may leave out those that miss `wanted`. Of a row in no run, nothing is known.
  virtual arrow::Status VisitBounds(const RowSet& /*wanted*/, const ReadContext* /*context*/,
                                    const BoundsVisitor& /*visit*/) const {
    return arrow::Status::OK();
  }

  /// The parameters in force: those given, and those that the index chose.
  virtual IndexParameters parameters() const = 0;

  virtual int64_t size_bytes() const = 0;
};

struct TableIndex {
  std::shared_ptr<const IndexDefinition> definition;
  std::shared_ptr<const Index> index;
};

}  // namespace hayfork
