// The stored form of any skip index whose summaries can be written, read and combined.
//
// A block holds the summaries of 256 fragments. The section's head holds the size of each block and
// one summary of all its fragments, so a probe of ordered data reads only one block.

#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "core/base/bytes.h"
#include "core/index/pack/format/section.h"
#include "core/index/skip_index.h"

namespace hayfork::packs {

/// What a SkipScheme must add to get a stored form. A default-constructed summary describes no
/// rows. Summaries from tables of any size get combined, so the scheme is made for 0 fragments.
template <typename S>
concept StorableSkipScheme = SkipScheme<S> && std::semiregular<typename S::Summary> &&
                             requires(typename S::Summary summary, const typename S::Summary other,
                                      ByteWriter& out, ByteReader& in) {
                               other.Write(out);
                               // Read replaces the summary. It calls in.Fail() if the bytes make no
                               // sense.
                               summary.Read(in);
                               // Include makes the summary describe the rows of `other` too, since
                               // a fragment arrives in batches. Including the summary of one of its
                               // own rows must not change what it writes.
                               summary.Include(other);
                             };

/// The SectionFormat of a scheme, for IndexKind::stored. Raise `kVersion` whenever a summary's
/// bytes change their meaning.
template <StorableSkipScheme Scheme, int kVersion = 1>
class SkipFormat final : public SectionFormat {
 public:
  int version() const override { return kVersion; }

  std::unique_ptr<SectionBuilder> MakeBuilder(const SectionPlan& plan) const override {
    return std::make_unique<Builder>(*plan.definition);
  }

  arrow::Result<std::string> Merge(std::span<const MergeInput> inputs, int64_t memory_bytes,
                                   BlockWriter& out) const override {
    Writer writer(out);
    const auto copy = [&](const Summary& summary, const Summary&) { return writer.Add(summary); };
    for (const auto& [section, kept] : inputs) {
      ARROW_RETURN_NOT_OK(Stream(section, kept, ReadAheadBytes(memory_bytes, 1), copy));
    }
    return writer.Finish();
  }

  arrow::Result<std::unique_ptr<SectionAudit>> MakeAudit(const SectionPlan& plan,
                                                         const Section& section) const override {
    std::vector<Summary> stored;
    const auto keep = [&](const Summary& summary, const Summary& of_block) {
      if (!Covers(of_block, summary))
        return Damaged("a block of summaries disagrees with the head");
      stored.push_back(summary);
      return arrow::Status::OK();
    };
    const SectionPart whole{{0, section.rows}, {0, section.fragments}};
    ARROW_RETURN_NOT_OK(Stream(section, {&whole, 1}, kMostAheadBytes, keep));
    return std::make_unique<Audit>(*plan.definition, std::move(stored));
  }

  PreparedQuery Prepare(const IndexDefinition& definition, Conjunction conditions,
                        const ProbeLimits&, int64_t) const override {
    const auto scheme = std::make_shared<const Scheme>(definition, 0);
    const auto probe = std::make_shared<typename Scheme::Probe>(*scheme);
    const std::string_view obstacle = AddConditions(conditions, definition.fields.front(), *probe);
    if (!obstacle.empty()) return {nullptr, obstacle};
    // The query keeps the scheme alive, since the probe may refer to it.
    return {[scheme, probe](const Section& section, int64_t) { return Select(section, *probe); }};
  }

  arrow::Status VisitBounds([[maybe_unused]] const Section& section,
                            [[maybe_unused]] const RowSet& wanted,
                            [[maybe_unused]] const BoundsVisitor& visit) const override {
    if constexpr (KeyBoundingScheme<Scheme>) {
      const auto is_wanted = [&](RowRange fragments, const Summary&) {
        const auto next =
            std::ranges::upper_bound(wanted.ranges(), fragments.begin, {}, &RowRange::end);
        return next != wanted.ranges().end() && next->begin < fragments.end;
      };
      return Search(section, is_wanted, [&](int64_t fragment, const Summary& summary) {
        visit({fragment, fragment + 1}, Scheme::KeyBounds(summary));
      });
    }
    return arrow::Status::OK();
  }

  IndexParameters Describe(const IndexDefinition& definition,
                           std::span<const std::string_view>) const override {
    return Scheme(definition, 0).Describe({});
  }

 private:
  using Summary = typename Scheme::Summary;

  static constexpr int64_t kBlockFragments = 256;
  static constexpr size_t kBlocksPerLoad = 1024;

  struct SummaryBlock {
    std::vector<Summary> summaries;

    static arrow::Result<SummaryBlock> Decode(std::string_view payload, RowRange fragments) {
      ByteReader in(payload);
      SummaryBlock block{std::vector<Summary>(fragments.size())};
      for (Summary& summary : block.summaries) summary.Read(in);
      if (!in.done()) return Damaged("a block of summaries is malformed");
      return block;
    }

    int64_t size_bytes() const {
      int64_t bytes = 0;
      for (const Summary& summary : summaries) bytes += summary.size_bytes();
      return bytes;
    }
  };

  /// Whether `outer` already describes all that `inner` does.
  static bool Covers(Summary outer, const Summary& inner) {
    ByteWriter before;
    ByteWriter after;
    outer.Write(before);
    outer.Include(inner);
    outer.Write(after);
    return before.view() == after.view();
  }

  /// Calls `visit(block, its fragments, their summary)` for each entry of the head.
  template <typename Visit>
  static arrow::Status ForEachBlock(const Section& section, Visit visit) {
    ByteReader in(section.head);
    BlockRef block;
    Summary summary;
    for (int64_t first = 0; first < section.fragments; first += kBlockFragments) {
      block = {block.end(), in.Number(section.blocks.size())};
      summary.Read(in);
      if (!in.ok()) return Damaged("its summaries are malformed");
      const RowRange fragments{first, std::min(first + kBlockFragments, section.fragments)};
      ARROW_RETURN_NOT_OK(visit(block, fragments, summary));
    }
    return arrow::Status::OK();
  }

  /// Calls `visit(summary, its block's summary)` for each fragment in `parts`, without the cache.
  template <typename Visit>
  static arrow::Status Stream(const Section& section, std::span<const SectionPart> parts,
                              int64_t ahead_bytes, Visit visit) {
    BlockStream stream(section.blocks, ahead_bytes);
    return ForEachBlock(section, [&](BlockRef block, RowRange fragments, const Summary& of_block) {
      ARROW_ASSIGN_OR_RAISE(const std::string_view payload, stream.Read(block));
      ARROW_ASSIGN_OR_RAISE(const SummaryBlock read, SummaryBlock::Decode(payload, fragments));
      for (int64_t i = fragments.begin; i < fragments.end; ++i) {
        if (!HoldsFragment(parts, i)) continue;
        ARROW_RETURN_NOT_OK(visit(read.summaries[i - fragments.begin], of_block));
      }
      return arrow::Status::OK();
    });
  }

  /// Loads the blocks for which `wants(fragments, their summary)` holds, and calls
  /// `visit(fragment, summary)` for each of their fragments.
  template <typename Wants, typename Visit>
  static arrow::Status Search(const Section& section, Wants wants, Visit visit) {
    std::vector<BlockRef> blocks;
    std::vector<RowRange> held;
    const auto load = [&] {
      const auto parse = [&](size_t i, std::string_view payload) {
        return SummaryBlock::Decode(payload, held[i]);
      };
      ARROW_ASSIGN_OR_RAISE(const auto loaded, section.blocks.Load<SummaryBlock>(blocks, parse));
      for (size_t i = 0; i < loaded.size(); ++i) {
        int64_t fragment = held[i].begin;
        for (const Summary& summary : loaded[i]->summaries) visit(fragment++, summary);
      }
      blocks.clear();
      held.clear();
      return arrow::Status::OK();
    };
    ARROW_RETURN_NOT_OK(
        ForEachBlock(section, [&](BlockRef block, RowRange fragments, const Summary& of_block) {
          if (!wants(fragments, of_block)) return arrow::Status::OK();
          blocks.push_back(block);
          held.push_back(fragments);
          return blocks.size() == kBlocksPerLoad ? load() : arrow::Status::OK();
        }));
    return load();
  }

  static arrow::Result<std::optional<RowSet>> Select(const Section& section,
                                                     const typename Scheme::Probe& probe) {
    RowSet found;
    ARROW_RETURN_NOT_OK(Search(
        section, [&](RowRange, const Summary& of_block) { return probe.MayMatch(of_block); },
        [&](int64_t fragment, const Summary& summary) {
          if (probe.MayMatch(summary)) found.Add({fragment, fragment + 1});
        }));
    return found;
  }

  class Writer {
   public:
    explicit Writer(BlockWriter& out) : out_(out) {}

    arrow::Status Add(const Summary& summary) {
      summary.Write(block_);
      of_block_.Include(summary);
      return ++count_ % kBlockFragments == 0 ? Flush() : arrow::Status::OK();
    }

    /// Returns the section's head.
    arrow::Result<std::string> Finish() {
      if (count_ % kBlockFragments != 0) ARROW_RETURN_NOT_OK(Flush());
      return head_.Take();
    }

   private:
    arrow::Status Flush() {
      ARROW_ASSIGN_OR_RAISE(const BlockRef block, out_.Add(block_.Take()));
      head_.Number(block.size);
      std::exchange(of_block_, {}).Write(head_);
      return arrow::Status::OK();
    }

    BlockWriter& out_;
    int64_t count_ = 0;
    ByteWriter block_;
    Summary of_block_;
    ByteWriter head_;
  };

  class Builder final : public SectionBuilder {
   public:
    explicit Builder(const IndexDefinition& definition)
        : scheme_(definition, 0), builder_(scheme_) {}

    void BeginFragment(int64_t) override { summaries_.emplace_back(); }
    void Add(std::span<const ColumnView> columns, RowRange rows) override {
      summaries_.back().Include(builder_.Summarize(columns.front(), rows));
    }
    void EndFragment() override { bytes_ += 2 * summaries_.back().size_bytes(); }
    int64_t memory_bytes() const override { return bytes_; }

    arrow::Result<std::string> Finish(BlockWriter& out) override {
      const std::vector<Summary> summaries = std::exchange(summaries_, {});
      bytes_ = 0;
      Writer writer(out);
      for (const Summary& summary : summaries) ARROW_RETURN_NOT_OK(writer.Add(summary));
      return writer.Finish();
    }

   private:
    const Scheme scheme_;
    typename Scheme::Builder builder_;
    std::vector<Summary> summaries_;
    int64_t bytes_ = 0;
  };

  /// Counts the rows that their fragment's stored summary does not describe. A summary may depend
  /// on how its rows were cut into batches, so it cannot just be made again and compared.
  class Sink final : public AuditSink {
   public:
    Sink(const Scheme& scheme, const Summary* stored) : builder_(scheme), stored_(stored) {}

    void Add(std::span<const ColumnView> columns, RowRange rows) override {
      const auto is_covered = [&](RowRange some) {
        return Covers(*stored_, builder_.Summarize(columns.front(), some));
      };
      if (is_covered(rows)) return;
      for (RowId row = rows.begin; row < rows.end; ++row) {
        if (!is_covered({row, row + 1})) ++sum;
      }
    }
    void EndFragment() override { ++stored_; }

   private:
    typename Scheme::Builder builder_;
    const Summary* stored_;
  };

  class Audit final : public SectionAudit {
   public:
    Audit(const IndexDefinition& definition, std::vector<Summary> stored)
        : scheme_(definition, 0), stored_(std::move(stored)) {}

    std::unique_ptr<AuditSink> MakeSink(RowId, int64_t first_fragment) const override {
      return std::make_unique<Sink>(scheme_, stored_.data() + first_fragment);
    }
    arrow::Result<uint64_t> StoredSum(std::span<const SectionPart>) const override { return 0; }

   private:
    const Scheme scheme_;
    const std::vector<Summary> stored_;
  };
};

}  // namespace hayfork::packs
