#include "core/index/pack/packed_index.h"

#include <algorithm>
#include <atomic>
#include <ranges>
#include <utility>

#include "core/base/error.h"
#include "core/index/kind.h"
#include "core/index/min_max/bounds.h"

namespace hayfork::packs {
namespace {

/// Appends the table's rows for `range`, which is numbered as in the pack. Returns how many there
/// are.
int64_t AddTableRows(const PlacedSection& placed, RowRange range, std::vector<RowRange>* rows) {
  auto at = std::ranges::upper_bound(placed.placements, range.begin, {},
                                     [](const auto& next) { return next.rows.end; });
  int64_t count = 0;
  for (; at != placed.placements.end() && at->rows.begin < range.end; ++at) {
    const int64_t shift = at->table_row - at->rows.begin;
    rows->push_back(
        {std::max(range.begin, at->rows.begin) + shift, std::min(range.end, at->rows.end) + shift});
    count += rows->back().size();
  }
  return count;
}

/// Scales a limit on rows up for a section, which also finds rows of files that the table no longer
/// has.
int64_t SectionLimit(const PlacedSection& placed, int64_t max_rows) {
  if (max_rows >= placed.rows) return placed.layout->rows();
  return static_cast<int64_t>(Int128{max_rows} * placed.layout->rows() / placed.rows);
}

/// Returns the pack's fragments that hold rows of `wanted`, which is numbered as in the table.
RowSet FragmentsAmong(const PlacedSection& placed, const RowSet& wanted) {
  const auto fragment_of = [&](RowId row) {
    return *std::ranges::partition_point(
        std::views::iota(int64_t{0}, placed.fragments.count()),
        [&](int64_t i) { return placed.fragments.RowsOf({i, i + 1}).end <= row; });
  };
  RowSet fragments;
  for (const auto& [rows, table_row] : placed.placements) {
    const RowId shift = rows.begin - table_row;
    auto range = std::ranges::upper_bound(wanted.ranges(), table_row, {}, &RowRange::end);
    for (; range != wanted.ranges().end() && range->begin + shift < rows.end; ++range) {
      fragments.Add({fragment_of(std::max(range->begin + shift, rows.begin)),
                     fragment_of(std::min(range->end + shift, rows.end) - 1) + 1});
    }
  }
  return fragments;
}

Section OpenPlaced(const PlacedSection& placed, const ReadContext& context, Reach reach) {
  return placed.pack.OpenSection(*placed.section, *placed.layout, placed.fragments.count(), context,
                                 reach);
}

/// Steps through those entries of one section whose rows the table has.
class PackedCursor final : public EntryCursor {
 public:
  PackedCursor(const PlacedSection& placed, SectionWalk walk, bool backwards,
               const ReadContext* context)
      : placed_(placed), walk_(std::move(walk)), backwards_(backwards), context_(context) {}

  /// Moves to the next entry, and reads from `section` if it has to. It may be called again after
  /// it has failed.
  arrow::Status Read(const Section& section) {
    while (!TakeLoaded()) {
      ARROW_ASSIGN_OR_RAISE(loaded_, walk_(section));
      if (!loaded_.empty()) continue;
      state = kAtEnd;
      break;
    }
    return arrow::Status::OK();
  }

  arrow::Status Advance() override {
    if (TakeLoaded()) return arrow::Status::OK();
    arrow::Status status = Read(OpenPlaced(placed_, *context_, Reach::kStorage));
    if (!IsUnusable(status)) return status;
    context_->Warn(DescribeUnusable(placed_.pack.info().path, status));
    state = kLost;
    return arrow::Status::OK();
  }

 private:
  bool TakeLoaded() {
    while (!loaded_.empty()) {
      const std::string_view entry = loaded_.Take(backwards_);
      const RowId own = RowOfEntry(entry);
      const auto at = std::ranges::upper_bound(placed_.placements, own, {},
                                               [](const auto& next) { return next.rows.end; });
      if (at == placed_.placements.end() || own < at->rows.begin) continue;
      state = kAtEntry;
      tuple = TupleOf(entry);
      row = own - at->rows.begin + at->table_row;
      return true;
    }
    return false;
  }

  const PlacedSection& placed_;
  SectionWalk walk_;
  bool backwards_;
  const ReadContext* context_;
  EntrySpan loaded_;
};

class PackedIndex final : public Index {
 public:
  PackedIndex(IndexDefinition definition, std::vector<PlacedSection> sections, RowSet uncovered)
      : definition_(std::move(definition)),
        sections_(std::move(sections)),
        uncovered_(std::move(uncovered)),
        table_rows_(uncovered_.CountRows()) {
    for (const PlacedSection& placed : sections_) table_rows_ += placed.rows;
  }

  arrow::Result<ProbeResult> Probe(Conjunction conditions,
                                   const ProbeLimits& limits) const override {
    const PreparedQuery prepared = format().Prepare(definition_, conditions, limits, table_rows_);
    if (!prepared.query) return ProbeResult::Declined(prepared.reason);
    if (sections_.empty()) {
      if (uncovered_.empty()) return ProbeResult{RowSet()};
      return ProbeResult::Declined("it covers none of these files; update it");
    }
    ProbeLimits lowered = limits;
    lowered.max_rows = std::min(limits.max_rows, prepared.max_rows);
    return Run(prepared.query, lowered);
  }

  arrow::Result<bool> FindKeys(std::span<const std::string_view> parts, const ProbeLimits& limits,
                               KeyHits* hits) const override {
    if (sections_.empty()) return uncovered_.empty();
    const auto query = format().PrepareKeys(parts, definition_.fields.size());
    if (!query) return false;
    ARROW_ASSIGN_OR_RAISE(ProbeResult probed, Run(query, limits));
    if (!probed.rows) return false;
    hits->unchecked = std::move(*probed.rows);
    return true;
  }

  arrow::Status VisitBounds(const RowSet& wanted, const ReadContext* context,
                            const BoundsVisitor& visit) const override {
    if (sections_.empty()) return arrow::Status::OK();
    std::vector<std::vector<RowRange>> rows(sections_.size());
    std::vector<std::vector<Bounds>> bounds(sections_.size());
    const auto ask = [&](size_t i, const Section& section) {
      const PlacedSection& placed = sections_[i];
      rows[i].clear();
      bounds[i].clear();
      const auto note = [&](RowRange fragments, const Bounds& own) {
        AddTableRows(placed, placed.fragments.RowsOf(fragments), &rows[i]);
        bounds[i].resize(rows[i].size(), own);
      };
      return format().VisitBounds(section, FragmentsAmong(placed, wanted), note);
    };
    ARROW_ASSIGN_OR_RAISE(const auto faults, AskEach(context, ask));
    for (size_t i = 0; i < sections_.size(); ++i) {
      if (!faults[i].ok()) continue;
      for (size_t k = 0; k < rows[i].size(); ++k) visit(rows[i][k], bounds[i][k]);
    }
    return arrow::Status::OK();
  }

  arrow::Status Walk(const TupleRange& range, bool backwards, const ReadContext* context,
                     IndexWalk* walk) const override {
    walk->uncovered = uncovered_;
    if (sections_.empty()) return arrow::Status::OK();
    std::vector<std::unique_ptr<PackedCursor>> cursors;
    cursors.reserve(sections_.size());
    for (const PlacedSection& placed : sections_) {
      cursors.push_back(std::make_unique<PackedCursor>(
          placed, format().PrepareWalk(range, backwards), backwards, context));
    }
    const auto ask = [&](size_t i, const Section& section) { return cursors[i]->Read(section); };
    ARROW_ASSIGN_OR_RAISE(const auto faults, AskEach(context, ask));
    for (size_t i = 0; i < cursors.size(); ++i) {
      if (!faults[i].ok()) cursors[i]->state = EntryCursor::kLost;
      walk->cursors.push_back(std::move(cursors[i]));
    }
    return arrow::Status::OK();
  }

  std::optional<int64_t> distinct_keys() const override {
    if (sections_.empty()) return std::nullopt;
    DistinctKeys keys;
    for (const PlacedSection& placed : sections_) {
      const int64_t rows = placed.layout->rows();
      const std::optional<int64_t> own = format().DistinctKeysOf(placed.section->head, rows);
      if (!own) return std::nullopt;
      keys.Add(*own, rows);
    }
    return keys.estimate();
  }

  IndexParameters parameters() const override {
    std::vector<std::string_view> heads;
    heads.reserve(sections_.size());
    for (const PlacedSection& placed : sections_) heads.emplace_back(placed.section->head);
    return format().Describe(definition_, heads);
  }

  int64_t size_bytes() const override {
    int64_t bytes = 0;
    for (const PlacedSection& placed : sections_) {
      bytes += placed.section->region.size + std::ssize(placed.section->head);
    }
    return bytes;
  }

 private:
  const SectionFormat& format() const { return *definition_.kind->stored; }

  /// Calls `ask(i, section)` for each section in the way of LoadEach, and warns of the faults.
  template <typename Ask>
  arrow::Result<std::vector<arrow::Status>> AskEach(const ReadContext* context,
                                                    const Ask& ask) const {
    if (context == nullptr) return Invalid("a stored index was probed without a context");
    const auto open_and_ask = [&](size_t i, Reach reach) {
      return ask(i, OpenPlaced(sections_[i], *context, reach));
    };
    ARROW_ASSIGN_OR_RAISE(
        auto faults, LoadEach(sections_.front().pack.storage(), sections_.size(), open_and_ask));
    for (size_t i = 0; i < sections_.size(); ++i) {
      if (!faults[i].ok())
        context->Warn(DescribeUnusable(sections_[i].pack.info().path, faults[i]));
    }
    return faults;
  }

  arrow::Result<ProbeResult> Run(const SectionQuery& query, const ProbeLimits& limits) const {
    const bool in_rows = definition_.kind->answers_in_rows();
    std::vector<std::vector<RowRange>> answers(sections_.size());
    std::atomic<int64_t> found = 0;
    std::atomic<bool> too_many = false;
    const auto ask = [&](size_t i, const Section& section) {
      if (too_many) return arrow::Status::OK();
      const PlacedSection& placed = sections_[i];
      ARROW_ASSIGN_OR_RAISE(const auto answer,
                            query(section, SectionLimit(placed, limits.max_rows)));
      int64_t count = 0;
      for (const RowRange range : answer ? answer->ranges() : std::span<const RowRange>()) {
        count +=
            AddTableRows(placed, in_rows ? range : placed.fragments.RowsOf(range), &answers[i]);
      }
      const int64_t total = found += count;
      if (!answer || (in_rows && total > limits.max_rows)) too_many = true;
      return arrow::Status::OK();
    };
    ARROW_ASSIGN_OR_RAISE(const auto faults, AskEach(limits.context, ask));
    if (too_many) return ProbeResult::Declined("it selects so many rows that a scan is quicker");

    std::vector<RowRange> rows(uncovered_.ranges().begin(), uncovered_.ranges().end());
    for (size_t i = 0; i < sections_.size(); ++i) {
      if (!faults[i].ok()) AddTableRows(sections_[i], {0, sections_[i].layout->rows()}, &rows);
      rows.insert(rows.end(), answers[i].begin(), answers[i].end());
    }
    return ProbeResult{RowSet::Union(std::move(rows))};
  }

  IndexDefinition definition_;
  std::vector<PlacedSection> sections_;
  RowSet uncovered_;
  int64_t table_rows_;
};

}  // namespace

void PlacedSection::Add(RowRange pack_rows, RowId table_row) {
  if (pack_rows.size() == 0) return;
  rows += pack_rows.size();
  if (!placements.empty() && placements.back().rows.end == pack_rows.begin &&
      placements.back().table_row + placements.back().rows.size() == table_row) {
    placements.back().rows.end = pack_rows.end;
  } else {
    placements.push_back({pack_rows, table_row});
  }
}

std::shared_ptr<const Index> MakePackedIndex(IndexDefinition definition,
                                             std::vector<PlacedSection> sections,
                                             RowSet uncovered) {
  std::erase_if(sections, [](const PlacedSection& placed) { return placed.rows == 0; });
  return std::make_shared<const PackedIndex>(std::move(definition), std::move(sections),
                                             std::move(uncovered));
}

}  // namespace hayfork::packs
