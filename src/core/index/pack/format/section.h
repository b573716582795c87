// The stored form of a kind of index.
//
// A section is one index over a run of rows and their fragments, both numbered from 0. It is a
// region of blocks, and a head of a few bytes that the pack keeps in its own. A kind builds small
// sections and merges them, and knows nothing of files.

#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/index/index.h"
#include "core/index/pack/format/blocks.h"
#include "core/predicate/column_view.h"

namespace hayfork::packs {

struct Section {
  BlockReader blocks;
  std::string_view head;
  int64_t rows = 0;
  int64_t fragments = 0;
};

/// What the sections of one pack are built for.
struct SectionPlan {
  const IndexDefinition* definition = nullptr;
  /// An estimate, for the whole table.
  int64_t table_fragments = 0;
  /// For the work on one fragment.
  int64_t scratch_bytes = 0;
};

/// Some consecutive fragments of a section, and their rows.
struct SectionPart {
  RowRange rows;
  RowRange fragments;
};

/// Takes rows in order, on one thread.
class SectionSink {
 public:
  virtual ~SectionSink() = default;

  virtual void BeginFragment(int64_t /*rows*/) {}
  /// More rows of the fragment. There is a column for each of the index's fields.
  virtual void Add(std::span<const ColumnView> columns, RowRange rows) = 0;
  /// Instead, for an index on a list's elements: row i has those from starts[i] up to
  /// starts[i + 1]. Only a sink that tells rows apart needs to know more than the elements.
  virtual void AddLists(const ColumnView& elements, std::span<const int32_t> starts) {
    Add({&elements, 1}, {starts.front(), starts.back()});
  }
  virtual void EndFragment() {}
};

/// A builder is finished before it has more rows than this.
inline constexpr int64_t kMaxBuiltRows = int64_t{1} << 24;

class SectionBuilder : public SectionSink {
 public:
  /// About what it will need to finish with the fragments so far, apart from its scratch space.
  virtual int64_t memory_bytes() const = 0;

  /// Writes the fragments since the last call as a section, and returns its head.
  virtual arrow::Result<std::string> Finish(BlockWriter& out) = 0;
};

/// Sums up what a section should hold for the rows that it is given.
class AuditSink : public SectionSink {
 public:
  virtual uint64_t sum() const = 0;
};

/// Checks a section against the data, in any order and without holding either: the sums of the
/// sinks, modulo 2^64, must come to the stored sum of the same parts. Any thread may use it.
class SectionAudit {
 public:
  virtual ~SectionAudit() = default;

  virtual std::unique_ptr<AuditSink> MakeSink(RowId first_row, int64_t first_fragment) const = 0;

  /// `parts` ascend.
  virtual arrow::Result<uint64_t> StoredSum(std::span<const SectionPart> parts) const = 0;
};

/// A section, and the parts of it that a merge keeps.
struct MergeInput {
  Section section;
  /// Ascending.
  std::vector<SectionPart> kept;
};

/// For a pass over one section.
inline constexpr int64_t kMostAheadBytes = 8 << 20;

/// How much to read at a time from each of a merge's inputs.
inline int64_t ReadAheadBytes(int64_t memory_bytes, size_t inputs) {
  return std::min<int64_t>(memory_bytes / static_cast<int64_t>(inputs + 1), kMostAheadBytes);
}

/// One statement's conditions, ready to be put to any number of sections at once.
class SectionQuery {
 public:
  virtual ~SectionQuery() = default;

  /// What may match: rows if the kind `finds_rows`, else fragments. Nothing rather than more than
  /// `max_rows` single rows. Waits on storage at most twice, unless there are very many keys.
  virtual arrow::Result<std::optional<RowSet>> Run(const Section& section,
                                                   int64_t max_rows) const = 0;
};

struct PreparedQuery {
  std::unique_ptr<const SectionQuery> query;
  /// Without one, as in a ProbeResult.
  std::string_view reason;
};

/// Where the part that holds a fragment, or else the next one, lies among ascending `parts`.
inline auto FindPart(std::span<const SectionPart> parts, int64_t fragment) {
  return std::ranges::upper_bound(parts, fragment, {},
                                  [](const SectionPart& part) { return part.fragments.end; });
}

inline bool HoldsFragment(std::span<const SectionPart> parts, int64_t fragment) {
  const auto part = FindPart(parts, fragment);
  return part != parts.end() && part->fragments.begin <= fragment;
}

/// Whatever reads a section reports bytes that make no sense as Damaged.
class SectionFormat {
 public:
  virtual ~SectionFormat() = default;

  /// Of the sections that it writes and reads. Others are passed over.
  virtual int version() const = 0;

  virtual std::unique_ptr<SectionBuilder> MakeBuilder(const SectionPlan& plan) const = 0;

  /// Writes one section of what is kept of `inputs`, one after another, and returns its head.
  /// Nothing of the rest is left in it. Streams, within about `memory_bytes`.
  virtual arrow::Result<std::string> Merge(std::span<const MergeInput> inputs, int64_t memory_bytes,
                                           BlockWriter& out) const = 0;

  virtual arrow::Result<std::unique_ptr<SectionAudit>> MakeAudit(const SectionPlan& plan,
                                                                 const Section& section) const = 0;

  /// `definition` and the conditions outlive the query.
  virtual PreparedQuery Prepare(const IndexDefinition& definition, Conjunction conditions,
                                const ProbeLimits& limits, int64_t table_rows) const = 0;

  /// If the kind `finds_rows`: the query for keys of `width` parts each, as FindRows takes them.
  virtual std::unique_ptr<const SectionQuery> PrepareKeys(
      std::span<const std::string_view> /*parts*/, size_t /*width*/) const {
    return nullptr;
  }

  /// As Index::VisitBounds, but in the section's fragments, one at a time.
  virtual arrow::Status VisitBounds(const Section& /*section*/, const RowSet& /*wanted*/,
                                    const BoundsVisitor& /*visit*/) const {
    return arrow::Status::OK();
  }

  /// As Index::parameters, for an index whose sections have these heads.
  virtual IndexParameters Describe(const IndexDefinition& definition,
                                   std::span<const std::string_view> heads) const = 0;
};

}  // namespace hayfork::packs
