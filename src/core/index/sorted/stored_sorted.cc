#include "core/index/sorted/stored_sorted.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "core/index/sorted/entry_blocks.h"
#include "core/index/sorted/entry_search.h"

namespace hayfork::packs {
namespace {

/// The rows of a range are scattered as a rule, and those of a larger share of a table than one in
/// this many lie on all its pages. Finding them would then only add to the cost of a scan.
constexpr int64_t kTableRowsPerMatch = 128;
constexpr int64_t kLeastMatchLimit = 4096;

class EntryBuilder final : public SectionBuilder {
 public:
  void Add(std::span<const ColumnView> columns, RowRange rows) override {
    AddEntries(columns, rows, rows_, &entries_);
    rows_ += rows.size();
  }
  void AddLists(const ColumnView& elements, std::span<const int32_t> starts) override {
    AddListEntries(elements, starts, rows_, &entries_);
    rows_ += std::ssize(starts) - 1;
  }

  // The sort needs a copy of the entries, and two words for each.
  int64_t memory_bytes() const override {
    return 2 * entries_.size_bytes() + 16 * static_cast<int64_t>(entries_.size());
  }

  arrow::Result<std::string> Finish(BlockWriter& out) override {
    const ByteStrings sorted = std::exchange(entries_, {}).Sorted();
    rows_ = 0;
    EntryWriter writer(out);
    for (size_t i = 0; i < sorted.size(); ++i) ARROW_RETURN_NOT_OK(writer.Add(sorted[i]));
    return writer.Finish();
  }

 private:
  ByteStrings entries_;
  int64_t rows_ = 0;
};

/// Streams the entries of some parts of a section, with the rows of each part moved by its shift.
class KeptEntries {
 public:
  KeptEntries(const Section& section, std::span<const SectionPart> parts,
              std::vector<int64_t> shifts, int64_t ahead_bytes)
      : section_(section),
        blocks_(section.blocks, ahead_bytes),
        parts_(parts),
        shifts_(std::move(shifts)) {}

  /// Moves to the next entry, or at first to the first. Unless done(), front() then returns it.
  arrow::Status Advance() { return ++next_ < kept_.size() ? arrow::Status::OK() : Refill(); }
  bool done() const { return kept_.empty(); }
  std::string_view front() const { return kept_[next_]; }

 private:
  arrow::Status Refill() {
    kept_ = {};
    next_ = 0;
    if (!head_) {
      ARROW_ASSIGN_OR_RAISE(head_, EntryHead::Parse(section_.head));
    }
    while (kept_.empty() && !parts_.empty()) {
      if (next_block_ < directory_.places.size()) {
        ARROW_RETURN_NOT_OK(ReadBlock());
      } else if (next_segment_ < head_->segments.places.size()) {
        ARROW_RETURN_NOT_OK(ReadDirectory());
      } else {
        return last_ == head_->last_entry ? arrow::Status::OK() : Misled();
      }
    }
    return arrow::Status::OK();
  }

  static arrow::Status Misled() { return Damaged("its entries are not where a probe would look"); }

  // A directory lies after its blocks, so it has a stream of its own.
  arrow::Status ReadDirectory() {
    BlockStream stream(section_.blocks, 0);
    ARROW_ASSIGN_OR_RAISE(const std::string_view payload,
                          stream.Read(head_->segments.places[next_segment_]));
    ARROW_ASSIGN_OR_RAISE(directory_, EntryDirectory::Parse(payload));
    next_block_ = 0;
    const std::string_view fence = head_->segments.fences[next_segment_++];
    return !directory_.fences.empty() && directory_.fences[0] == fence ? arrow::Status::OK()
                                                                       : Misled();
  }

  arrow::Status ReadBlock() {
    ARROW_ASSIGN_OR_RAISE(const std::string_view payload,
                          blocks_.Read(directory_.places[next_block_]));
    ARROW_ASSIGN_OR_RAISE(const ByteStrings entries, DecodeEntries(payload, section_.rows));
    const std::string_view fence = directory_.fences[next_block_++];
    if (entries.empty() || fence < last_ || fence > entries[0]) return Misled();
    last_ = entries.back();
    std::string moved;
    for (size_t i = 0; i < entries.size(); ++i) {
      const RowId row = RowOfEntry(entries[i]);
      const auto part = std::ranges::upper_bound(
          parts_, row, {}, [](const SectionPart& next) { return next.rows.end; });
      if (part == parts_.end() || row < part->rows.begin) continue;
      moved = TupleOf(entries[i]);
      AppendRow(row + shifts_[part - parts_.begin()], &moved);
      kept_.Add(moved);
    }
    return arrow::Status::OK();
  }

  const Section& section_;
  BlockStream blocks_;
  std::span<const SectionPart> parts_;
  std::vector<int64_t> shifts_;
  std::optional<EntryHead> head_;
  size_t next_segment_ = 0;
  EntryDirectory directory_;
  size_t next_block_ = 0;
  /// The last entry that was read, whether it was kept or not.
  std::string last_;
  ByteStrings kept_;
  size_t next_ = 0;
};

arrow::Result<std::string> MergeEntries(std::deque<KeptEntries>& inputs, BlockWriter& out) {
  std::vector<KeptEntries*> heap;
  for (KeptEntries& input : inputs) {
    ARROW_RETURN_NOT_OK(input.Advance());
    if (!input.done()) heap.push_back(&input);
  }
  std::ranges::make_heap(heap, std::greater(), &KeptEntries::front);
  EntryWriter writer(out);
  while (!heap.empty()) {
    std::ranges::pop_heap(heap, std::greater(), &KeptEntries::front);
    KeptEntries& least = *heap.back();
    // Data that is nearly in order gives long stretches from one input.
    do {
      ARROW_RETURN_NOT_OK(writer.Add(least.front()));
      ARROW_RETURN_NOT_OK(least.Advance());
    } while (!least.done() && least.front() <= heap.front()->front());
    if (least.done()) {
      heap.pop_back();
    } else {
      std::ranges::push_heap(heap, std::greater(), &KeptEntries::front);
    }
  }
  return writer.Finish();
}

class EntryAudit final : public SectionAudit {
 public:
  explicit EntryAudit(Section section) : section_(std::move(section)) {}

  std::unique_ptr<AuditSink> MakeSink(RowId first_row, int64_t) const override {
    return std::make_unique<Sink>(first_row);
  }

  arrow::Result<uint64_t> StoredSum(std::span<const SectionPart> parts) const override {
    KeptEntries entries(section_, parts, std::vector<int64_t>(parts.size()), kMostAheadBytes);
    std::string before;
    for (uint64_t sum = 0;; before = entries.front()) {
      ARROW_RETURN_NOT_OK(entries.Advance());
      if (entries.done()) return sum;
      if (entries.front() < before) return Damaged("its entries are out of order");
      sum += HashBytes(entries.front());
    }
  }

 private:
  class Sink final : public AuditSink {
   public:
    explicit Sink(RowId row) : row_(row) {}

    void Add(std::span<const ColumnView> columns, RowRange rows) override {
      ByteStrings entries;
      AddEntries(columns, rows, row_, &entries);
      Sum(entries, rows.size());
    }
    void AddLists(const ColumnView& elements, std::span<const int32_t> starts) override {
      ByteStrings entries;
      AddListEntries(elements, starts, row_, &entries);
      Sum(entries, std::ssize(starts) - 1);
    }

   private:
    void Sum(const ByteStrings& entries, int64_t rows) {
      for (size_t i = 0; i < entries.size(); ++i) sum += HashBytes(entries[i]);
      row_ += rows;
    }

    RowId row_;
  };

  Section section_;
};

class StoredSortedFormat final : public SectionFormat {
 public:
  int version() const override { return 1; }

  std::unique_ptr<SectionBuilder> MakeBuilder(const SectionPlan&) const override {
    return std::make_unique<EntryBuilder>();
  }

  arrow::Result<std::string> Merge(std::span<const MergeInput> inputs, int64_t memory_bytes,
                                   BlockWriter& out) const override {
    std::deque<KeptEntries> kept;
    RowId next_row = 0;
    for (const MergeInput& input : inputs) {
      std::vector<int64_t> shifts;
      for (const SectionPart& part : input.kept) {
        shifts.push_back(next_row - part.rows.begin);
        next_row += part.rows.size();
      }
      kept.emplace_back(input.section, input.kept, std::move(shifts),
                        ReadAheadBytes(memory_bytes, inputs.size()));
    }
    return MergeEntries(kept, out);
  }

  arrow::Result<std::unique_ptr<SectionAudit>> MakeAudit(const SectionPlan&,
                                                         const Section& section) const override {
    return std::make_unique<EntryAudit>(section);
  }

  PreparedQuery Prepare(const IndexDefinition& definition, Conjunction conditions,
                        const ProbeLimits& limits, int64_t table_rows) const override {
    TupleRanges ranges;
    const std::string_view reason =
        ChooseRanges(definition.fields, conditions, MostSortedRanges(limits, table_rows), &ranges);
    if (!reason.empty()) return {nullptr, reason};
    PreparedQuery prepared{MakeEntryQuery(std::move(ranges))};
    if (limits.max_rows != INT64_MAX) {
      prepared.max_rows = std::max(kLeastMatchLimit, table_rows / kTableRowsPerMatch);
    }
    return prepared;
  }

  SectionWalk PrepareWalk(const TupleRange& range, bool backwards) const override {
    return MakeEntryWalk(range, backwards);
  }

  std::optional<int64_t> DistinctKeysOf(std::string_view head, int64_t) const override {
    return ByteReader(head).Number();
  }

  IndexParameters Describe(const IndexDefinition&,
                           std::span<const std::string_view>) const override {
    return {};
  }
};

}  // namespace

const SectionFormat& StoredSorted() {
  static const auto& format = *new StoredSortedFormat;
  return format;
}

}  // namespace hayfork::packs
