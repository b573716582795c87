// The interface of every index, whatever its kind and wherever it is stored.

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
struct IndexWalk;
struct ReadContext;
struct TupleRange;

/// Maps each parameter's name, in lower case, to its value as the user wrote it.
using IndexParameters = std::map<std::string, std::string>;

/// An index as it was declared, after DefineIndex has checked it against the table's columns.
struct IndexDefinition {
  std::string name;
  const IndexKind* kind = nullptr;
  std::vector<FieldRef> fields;
  std::vector<KeyType> key_types;  ///< one for each field
  bool unique = false;
  IndexParameters parameters;  ///< only those that the user gave

  bool is_nested() const { return std::ranges::any_of(fields, &FieldRef::is_nested); }
};

/// A list of conditions that are joined by AND.
using Conjunction = std::span<const Condition* const>;

/// Tells an index that answers in rows when to give up, because a scan would be quicker.
struct ProbeLimits {
  /// Probe declines on a table with fewer rows than this.
  int64_t min_table_rows = 0;
  /// The index gives up once it has found more rows than this.
  int64_t max_rows = std::numeric_limits<int64_t>::max();
  /// A stored index reads through this. It is null only for a table in memory.
  const ReadContext* context = nullptr;
};

struct ProbeResult {
  /// A superset of the matching rows, which may include deleted rows. It is absent when the index
  /// declines to answer.
  std::optional<RowSet> rows;
  /// Why the index declined, as static text for EXPLAIN: "it serves only = and IN".
  std::string_view reason;

  static ProbeResult Declined(std::string_view reason) { return {std::nullopt, reason}; }
};

/// A row that holds one of the keys that were looked up.
struct KeyMatch {
  int64_t key = 0;  ///< the key's position among those keys
  RowId row = 0;
};

/// The answer of Index::FindKeys. Both members may include deleted rows.
struct KeyHits {
  /// The rows whose keys the index has compared in full, ordered by key and then by row.
  std::vector<KeyMatch> matches;
  /// Other rows that may hold one of the keys: the index knows only their hashes, or does not cover
  /// them. The caller has to read and compare them, which scan/key_fetch.h does.
  RowSet unchecked;
};

/// Receives a range of rows, and bounds (min_max/bounds.h) that enclose their keys.
using BoundsVisitor = std::function<void(RowRange, const Bounds&)>;

/// One index over one version of a table. It is immutable, so any thread may probe it.
class Index {
 public:
  virtual ~Index() = default;

  /// Returns the rows that may satisfy all of `conditions`. It ignores conditions on other fields,
  /// and those that its kind cannot judge. It must never leave out a row that matches.
  virtual arrow::Result<ProbeResult> Probe(Conjunction conditions,
                                           const ProbeLimits& limits) const = 0;

  /// Looks up a batch of keys, and fills `hits`, which must be empty. `parts` holds the keys one
  /// after another, each as one encoded part for every field of the index. Returns false, and
  /// leaves `hits` meaningless, if there are more than `limits.max_rows` rows or the index cannot
  /// tell. A kind that declares `finds_keys` overrides this.
  virtual arrow::Result<bool> FindKeys(std::span<const std::string_view> /*parts*/,
                                       const ProbeLimits& /*limits*/, KeyHits* /*hits*/) const {
    return false;
  }

  /// Returns false only if the index knows that no two rows, deleted or not, share a key.
  virtual bool may_repeat_keys() const { return true; }

  /// Calls `visit` on this thread for ranges of rows that do not overlap, in any order. It may skip
  /// ranges that hold no row of `wanted`. Nothing is known about a row that it does not visit. A
  /// kind that declares `offers_bounds` overrides this.
  virtual arrow::Status VisitBounds(const RowSet& /*wanted*/, const ReadContext* /*context*/,
                                    const BoundsVisitor& /*visit*/) const {
    return arrow::Status::OK();
  }

  /// Adds cursors over the entries in `range` to `walk` (tuple.h). The index, `range` and `context`
  /// must outlive them. A kind that declares `orders_rows` overrides this.
  virtual arrow::Status Walk(const TupleRange& /*range*/, bool /*backwards*/,
                             const ReadContext* /*context*/, IndexWalk* /*walk*/) const {
    return arrow::Status::NotImplemented("this index keeps no order");
  }

  /// Estimates how many different keys the index holds, those of deleted rows included. It reads
  /// nothing from storage, and returns nothing if the kind cannot tell.
  virtual std::optional<int64_t> distinct_keys() const { return std::nullopt; }

  /// Returns the parameters in force: those that the user gave, and those that the index chose.
  virtual IndexParameters parameters() const = 0;

  virtual int64_t size_bytes() const = 0;
};

/// Estimates the distinct keys of a whole from those of its parts. The more keys repeat within the
/// parts, the more the parts are taken to share.
class DistinctKeys {
 public:
  void Add(int64_t keys, int64_t rows) {
    most_ = std::max(most_, keys);
    sum_ += keys;
    rows_ += std::max(keys, rows);
  }
  int64_t estimate() const {
    if (rows_ == 0) return 0;
    return most_ + static_cast<int64_t>(Int128{sum_ - most_} * sum_ / rows_);
  }

 private:
  int64_t most_ = 0;
  int64_t sum_ = 0;
  int64_t rows_ = 0;
};

struct TableIndex {
  std::shared_ptr<const IndexDefinition> definition;
  std::shared_ptr<const Index> index;
};

}  // namespace hayfork
