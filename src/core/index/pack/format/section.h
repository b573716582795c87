// The interface between packs and a kind of index. Most skip indexes get it from skip_format.h.
//
// A section is one index's data for a sequence of rows and their fragments, both numbered from 0.
// It consists of a region of blocks, and a short head that the pack keeps in its own head. A kind
// builds small sections and merges them, and knows nothing of files.

#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/index/entry.h"
#include "core/index/index.h"
#include "core/index/pack/format/blocks.h"
#include "core/predicate/column_view.h"

namespace hayfork::packs {

/// A section that is open for reading.
struct Section {
  BlockReader blocks;
  std::string_view head;
  int64_t rows = 0;
  int64_t fragments = 0;
};

/// What a kind needs to know to build the sections of one pack.
struct SectionPlan {
  const IndexDefinition* definition = nullptr;
  /// Roughly how many fragments the whole table has.
  int64_t table_fragments = 0;
  /// How much scratch space the work on one fragment may use.
  int64_t scratch_bytes = 0;
};

/// Some consecutive fragments of a section, and their rows.
struct SectionPart {
  RowRange rows;
  RowRange fragments;
};

/// Receives the rows of one fragment after another, in order and on one thread.
class SectionSink {
 public:
  virtual ~SectionSink() = default;

  virtual void BeginFragment(int64_t /*rows*/) {}
  /// Adds rows to the current fragment. There is a column for each of the index's fields.
  virtual void Add(std::span<const ColumnView> columns, RowRange rows) = 0;
  /// Takes the place of Add for an index on a list's elements. Row i has the elements from
  /// starts[i] up to starts[i + 1]. Only a sink that tells rows apart needs to override it.
  virtual void AddLists(const ColumnView& elements, std::span<const int32_t> starts) {
    Add({&elements, 1}, {starts.front(), starts.back()});
  }
  virtual void EndFragment() {}
};

/// A builder is finished before it has more rows than this.
inline constexpr int64_t kMaxBuiltRows = int64_t{1} << 24;

class SectionBuilder : public SectionSink {
 public:
  /// Roughly how much memory it needs to finish the fragments so far, apart from scratch space.
  virtual int64_t memory_bytes() const = 0;

  /// Writes the fragments since the last call as a section, and returns its head.
  virtual arrow::Result<std::string> Finish(BlockWriter& out) = 0;
};

/// Computes a sum of what a section should hold for the rows that it receives.
struct AuditSink : SectionSink {
  uint64_t sum = 0;
};

/// Checks a section against the data, in any order and without holding the data. The sums of the
/// sinks, modulo 2^64, must equal the stored sum of the same parts. Any thread may use it.
class SectionAudit {
 public:
  virtual ~SectionAudit() = default;

  virtual std::unique_ptr<AuditSink> MakeSink(RowId first_row, int64_t first_fragment) const = 0;

  /// Returns the sum of what the section holds for `parts`, which must be in ascending order.
  virtual arrow::Result<uint64_t> StoredSum(std::span<const SectionPart> parts) const = 0;
};

/// A section, and the parts of it that a merge keeps.
struct MergeInput {
  Section section;
  /// The parts are in ascending order.
  std::vector<SectionPart> kept;
};

/// The most that a pass over one section reads ahead.
inline constexpr int64_t kMostAheadBytes = 8 << 20;

/// Returns how much to read at a time from each of a merge's inputs.
inline int64_t ReadAheadBytes(int64_t memory_bytes, size_t inputs) {
  return std::min<int64_t>(memory_bytes / static_cast<int64_t>(inputs + 1), kMostAheadBytes);
}

/// A query holds one statement's conditions, prepared so that they can run on many sections at
/// once.
///
/// It returns the rows or fragments that may match, according to the kind's granularity. It returns
/// nothing rather than more than `max_rows` single rows. It waits for storage at most twice, unless
/// there are very many keys.
using SectionQuery =
    std::function<arrow::Result<std::optional<RowSet>>(const Section& section, int64_t max_rows)>;

struct PreparedQuery {
  SectionQuery query;
  /// Why there is no query, as in a ProbeResult.
  std::string_view reason;
  /// Lowers ProbeLimits::max_rows, for a kind whose rows are dearer to find.
  int64_t max_rows = INT64_MAX;
};

/// A walk returns the next entries of one section, or none at the end. A call that fails may be
/// made again.
using SectionWalk = std::function<arrow::Result<EntrySpan>(const Section& section)>;

/// Finds the part that holds a fragment, or else the next part. `parts` are in ascending order.
inline auto FindPart(std::span<const SectionPart> parts, int64_t fragment) {
  return std::ranges::upper_bound(parts, fragment, {},
                                  [](const SectionPart& part) { return part.fragments.end; });
}

inline bool HoldsFragment(std::span<const SectionPart> parts, int64_t fragment) {
  const auto part = FindPart(parts, fragment);
  return part != parts.end() && part->fragments.begin <= fragment;
}

/// How one kind of index builds, merges, checks and probes its sections. Every method that reads a
/// section reports bytes that make no sense as Damaged.
class SectionFormat {
 public:
  virtual ~SectionFormat() = default;

  /// The version of the sections that it writes and reads. Sections of other versions are not used.
  virtual int version() const = 0;

  virtual std::unique_ptr<SectionBuilder> MakeBuilder(const SectionPlan& plan) const = 0;

  /// Writes one section with the kept parts of `inputs`, one after another, and returns its head.
  /// No trace of the other parts may remain in it. It streams, within about `memory_bytes`.
  virtual arrow::Result<std::string> Merge(std::span<const MergeInput> inputs, int64_t memory_bytes,
                                           BlockWriter& out) const = 0;

  virtual arrow::Result<std::unique_ptr<SectionAudit>> MakeAudit(const SectionPlan& plan,
                                                                 const Section& section) const = 0;

  /// Prepares a probe. `definition` and the conditions must outlive the query.
  virtual PreparedQuery Prepare(const IndexDefinition& definition, Conjunction conditions,
                                const ProbeLimits& limits, int64_t table_rows) const = 0;

  /// Prepares a probe for keys of `width` parts each, laid out as for Index::FindKeys. Only a kind
  /// that `finds_keys` implements it.
  virtual SectionQuery PrepareKeys(std::span<const std::string_view> /*parts*/,
                                   size_t /*width*/) const {
    return nullptr;
  }

  /// Does what Index::VisitBounds does, but counts in the section's fragments and visits one at a
  /// time.
  virtual arrow::Status VisitBounds(const Section& /*section*/, const RowSet& /*wanted*/,
                                    const BoundsVisitor& /*visit*/) const {
    return arrow::Status::OK();
  }

  /// Prepares a walk of one section, as for Index::Walk. Only a kind that `orders_rows` implements
  /// it.
  virtual SectionWalk PrepareWalk(const TupleRange& /*range*/, bool /*backwards*/) const {
    return nullptr;
  }

  /// Returns Index::distinct_keys for a section of `rows` rows that has this head.
  virtual std::optional<int64_t> DistinctKeysOf(std::string_view /*head*/, int64_t /*rows*/) const {
    return std::nullopt;
  }

  /// Returns Index::parameters for an index whose sections have these heads.
  virtual IndexParameters Describe(const IndexDefinition& definition,
                                   std::span<const std::string_view> heads) const = 0;
};

}  // namespace hayfork::packs
