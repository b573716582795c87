// The bounds of each fragment, in blocks. The head has the bounds of each block, so that a probe of
// ordered data reads one.

#include "core/index/min_max/stored_min_max.h"

#include <algorithm>
#include <utility>

#include "core/index/min_max/bounds.h"

namespace hayfork::packs {
namespace {

constexpr int64_t kBlockFragments = 256;
constexpr size_t kBoundsBlocksAtOnce = 1024;

void WriteBounds(const Bounds& bounds, ByteWriter& out) {
  out.Number((bounds.has_values ? 1 : 0) | (bounds.has_nulls ? 2 : 0));
  if (!bounds.has_values) return;
  const size_t shared = std::ranges::mismatch(bounds.min, bounds.max).in1 - bounds.min.begin();
  out.String(bounds.min);
  out.Number(shared);
  out.String(std::string_view(bounds.max).substr(shared));
}

void ReadBounds(ByteReader& in, Bounds* bounds) {
  const int64_t flags = in.Number(3);
  bounds->has_values = (flags & 1) != 0;
  bounds->has_nulls = (flags & 2) != 0;
  if (!bounds->has_values) return;
  bounds->min = in.String();
  bounds->max.assign(bounds->min, 0, in.Number(std::ssize(bounds->min)));
  bounds->max.append(in.String());
}

struct BoundsBlock {
  std::vector<Bounds> fragments;

  static arrow::Result<BoundsBlock> Decode(std::string_view payload, RowRange fragments) {
    ByteReader in(payload);
    BoundsBlock block{std::vector<Bounds>(fragments.size())};
    for (Bounds& bounds : block.fragments) ReadBounds(in, &bounds);
    if (!in.done()) return Damaged("a block of bounds is malformed");
    return block;
  }

  int64_t size_bytes() const {
    int64_t bytes = 0;
    for (const Bounds& bounds : fragments) bytes += bounds.size_bytes();
    return bytes;
  }
};

/// Calls `visit(block, fragments, bounds)` for each entry of the head.
template <typename Visit>
arrow::Status ForEachBoundsBlock(const Section& section, Visit visit) {
  ByteReader in(section.head);
  BlockRef block;
  Bounds bounds;
  for (int64_t first = 0; first < section.fragments; first += kBlockFragments) {
    block = {block.end(), in.Number(section.blocks.size())};
    ReadBounds(in, &bounds);
    if (!in.ok()) return Damaged("its bounds are malformed");
    const RowRange fragments{first, std::min(first + kBlockFragments, section.fragments)};
    ARROW_RETURN_NOT_OK(visit(block, fragments, bounds));
  }
  return arrow::Status::OK();
}

/// Calls `visit(fragment, bounds, bounds of its block)` for each fragment in `parts`.
template <typename Visit>
arrow::Status ForEachKeptBounds(const Section& section, std::span<const SectionPart> parts,
                                int64_t ahead_bytes, Visit visit) {
  BlockStream stream(section.blocks, ahead_bytes);
  return ForEachBoundsBlock(section, [&](BlockRef block, RowRange fragments, const Bounds& all) {
    ARROW_ASSIGN_OR_RAISE(const std::string_view payload, stream.Read(block));
    ARROW_ASSIGN_OR_RAISE(const BoundsBlock read, BoundsBlock::Decode(payload, fragments));
    for (int64_t i = fragments.begin; i < fragments.end; ++i) {
      if (!HoldsFragment(parts, i)) continue;
      ARROW_RETURN_NOT_OK(visit(i, read.fragments[i - fragments.begin], all));
    }
    return arrow::Status::OK();
  });
}

/// Calls `visit(fragment, bounds)` for each fragment of the blocks that `wants(fragments, bounds)`.
template <typename Wants, typename Visit>
arrow::Status SearchBounds(const Section& section, Wants wants, Visit visit) {
  std::vector<BlockRef> blocks;
  std::vector<RowRange> held;
  const auto search = [&] {
    const auto parse = [&](size_t i, std::string_view payload) {
      return BoundsBlock::Decode(payload, held[i]);
    };
    ARROW_ASSIGN_OR_RAISE(const auto loaded, section.blocks.Load<BoundsBlock>(blocks, parse));
    for (size_t i = 0; i < loaded.size(); ++i) {
      int64_t fragment = held[i].begin;
      for (const Bounds& bounds : loaded[i]->fragments) visit(fragment++, bounds);
    }
    blocks.clear();
    held.clear();
    return arrow::Status::OK();
  };
  ARROW_RETURN_NOT_OK(
      ForEachBoundsBlock(section, [&](BlockRef block, RowRange fragments, const Bounds& all) {
        if (!wants(fragments, all)) return arrow::Status::OK();
        blocks.push_back(block);
        held.push_back(fragments);
        return blocks.size() == kBoundsBlocksAtOnce ? search() : arrow::Status::OK();
      }));
  return search();
}

class BoundsWriter {
 public:
  explicit BoundsWriter(BlockWriter& out) : out_(out) {}

  arrow::Status Add(const Bounds& bounds) {
    WriteBounds(bounds, block_);
    all_.Include(bounds);
    return ++count_ % kBlockFragments == 0 ? Flush() : arrow::Status::OK();
  }

  arrow::Result<std::string> Finish() {
    if (count_ % kBlockFragments != 0) ARROW_RETURN_NOT_OK(Flush());
    return head_.Take();
  }

 private:
  arrow::Status Flush() {
    ARROW_ASSIGN_OR_RAISE(const BlockRef block, out_.Add(block_.Take()));
    head_.Number(block.size);
    WriteBounds(std::exchange(all_, {}), head_);
    return arrow::Status::OK();
  }

  BlockWriter& out_;
  int64_t count_ = 0;
  ByteWriter block_;
  Bounds all_;
  ByteWriter head_;
};

class BoundsBuilder final : public SectionBuilder {
 public:
  void BeginFragment(int64_t) override { fragments_.emplace_back(); }
  void Add(std::span<const ColumnView> columns, RowRange rows) override {
    fragments_.back().Include(Bounds::Of(columns.front(), rows));
  }
  void EndFragment() override { bytes_ += 2 * fragments_.back().size_bytes(); }
  int64_t memory_bytes() const override { return bytes_; }

  arrow::Result<std::string> Finish(BlockWriter& out) override {
    BoundsWriter writer(out);
    for (const Bounds& bounds : fragments_) ARROW_RETURN_NOT_OK(writer.Add(bounds));
    *this = {};
    return writer.Finish();
  }

 private:
  std::vector<Bounds> fragments_;
  int64_t bytes_ = 0;
};

class BoundsQuery final : public SectionQuery {
 public:
  explicit BoundsQuery(std::vector<const Condition*> conditions)
      : conditions_(std::move(conditions)) {}

  arrow::Result<std::optional<RowSet>> Run(const Section& section, int64_t) const override {
    RowSet found;
    ARROW_RETURN_NOT_OK(SearchBounds(
        section, [&](RowRange, const Bounds& all) { return MayMatch(all); },
        [&](int64_t fragment, const Bounds& bounds) {
          if (MayMatch(bounds)) found.Add({fragment, fragment + 1});
        }));
    return found;
  }

 private:
  bool MayMatch(const Bounds& bounds) const {
    return std::ranges::all_of(conditions_,
                               [&](const Condition* next) { return bounds.MayMatch(*next); });
  }

  std::vector<const Condition*> conditions_;
};

/// Where bounds are cut short depends on how the rows came in batches. So the sum is the number of
/// rows outside their fragment's stored bounds, which the section claims to be 0.
class BoundsAudit final : public SectionAudit {
 public:
  static arrow::Result<std::unique_ptr<SectionAudit>> Make(const Section& section) {
    auto audit = std::make_unique<BoundsAudit>();
    const SectionPart whole{{0, section.rows}, {0, section.fragments}};
    const auto keep = [&](int64_t, const Bounds& bounds, const Bounds& all) {
      Bounds wider = all;
      wider.Include(bounds);
      if (wider.has_values != all.has_values || wider.has_nulls != all.has_nulls ||
          wider.min != all.min || wider.max != all.max) {
        return Damaged("a block of bounds disagrees with the head");
      }
      audit->fragments_.push_back(bounds);
      return arrow::Status::OK();
    };
    ARROW_RETURN_NOT_OK(ForEachKeptBounds(section, {&whole, 1}, kMostAheadBytes, keep));
    return audit;
  }

  std::unique_ptr<AuditSink> MakeSink(RowId, int64_t first_fragment) const override {
    return std::make_unique<Sink>(fragments_.data() + first_fragment);
  }
  arrow::Result<uint64_t> StoredSum(std::span<const SectionPart>) const override { return 0; }

 private:
  class Sink final : public AuditSink {
   public:
    explicit Sink(const Bounds* bounds) : bounds_(bounds) {}

    void Add(std::span<const ColumnView> columns, RowRange rows) override {
      for (RowId row = rows.begin; row < rows.end; ++row) {
        if (!Holds(columns.front(), row)) ++outside_;
      }
    }
    void EndFragment() override { ++bounds_; }
    uint64_t sum() const override { return outside_; }

   private:
    bool Holds(const ColumnView& column, RowId row) const {
      if (column.IsNull(row)) return bounds_->has_nulls;
      KeyBuffer buffer;
      const std::string_view key = column.KeyAt(row, buffer);
      return bounds_->has_values && bounds_->min <= key && key <= bounds_->max;
    }

    const Bounds* bounds_;
    uint64_t outside_ = 0;
  };

  std::vector<Bounds> fragments_;
};

class StoredMinMaxFormat final : public SectionFormat {
 public:
  int version() const override { return 1; }

  std::unique_ptr<SectionBuilder> MakeBuilder(const SectionPlan&) const override {
    return std::make_unique<BoundsBuilder>();
  }

  arrow::Result<std::string> Merge(std::span<const MergeInput> inputs, int64_t memory_bytes,
                                   BlockWriter& out) const override {
    BoundsWriter writer(out);
    const auto copy = [&](int64_t, const Bounds& next, const Bounds&) { return writer.Add(next); };
    for (const auto& [section, kept] : inputs) {
      ARROW_RETURN_NOT_OK(ForEachKeptBounds(section, kept, ReadAheadBytes(memory_bytes, 1), copy));
    }
    return writer.Finish();
  }

  arrow::Result<std::unique_ptr<SectionAudit>> MakeAudit(const SectionPlan&,
                                                         const Section& section) const override {
    return BoundsAudit::Make(section);
  }

  PreparedQuery Prepare(const IndexDefinition& definition, Conjunction conditions,
                        const ProbeLimits&, int64_t) const override {
    std::vector<const Condition*> usable;
    std::string_view reason = "no condition tests its column";
    for (const Condition* condition : conditions) {
      if (condition->field != definition.fields.front()) continue;
      if (condition->test == Condition::kContains) {
        reason = kBoundsServeNoSubstrings;
      } else {
        usable.push_back(condition);
      }
    }
    if (usable.empty()) return {nullptr, reason};
    return {std::make_unique<const BoundsQuery>(std::move(usable))};
  }

  arrow::Status VisitBounds(const Section& section, const RowSet& wanted,
                            const BoundsVisitor& visit) const override {
    return SearchBounds(
        section,
        [&](RowRange fragments, const Bounds&) {
          const auto next =
              std::ranges::upper_bound(wanted.ranges(), fragments.begin, {}, &RowRange::end);
          return next != wanted.ranges().end() && next->begin < fragments.end;
        },
        [&](int64_t fragment, const Bounds& bounds) { visit({fragment, fragment + 1}, bounds); });
  }

  IndexParameters Describe(const IndexDefinition&,
                           std::span<const std::string_view>) const override {
    return {};
  }
};

}  // namespace

const SectionFormat& StoredMinMax() {
  static const auto& format = *new StoredMinMaxFormat;
  return format;
}

}  // namespace hayfork::packs
