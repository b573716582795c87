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

/// One pack's answer to a probe.
struct PackAnswer {
  /// These are numbered as in the table.
  std::vector<RowRange> rows;
  arrow::Status fault;

  /// Adds the rows of `range`, which is numbered as in the pack, that the table has. Returns how
  /// many.
  int64_t Add(const PackShare& share, RowRange range) {
    auto run = std::ranges::upper_bound(share.runs, range.begin, {},
                                        [](const PackShare::Run& next) { return next.rows.end; });
    int64_t count = 0;
    for (; run != share.runs.end() && run->rows.begin < range.end; ++run) {
      const int64_t shift = run->table_row - run->rows.begin;
      rows.push_back({std::max(range.begin, run->rows.begin) + shift,
                      std::min(range.end, run->rows.end) + shift});
      count += rows.back().size();
    }
    return count;
  }
};

/// Scales a limit on rows up for a section, which also finds rows of files that the table no longer
/// has.
int64_t SectionLimit(const PackShare& share, int64_t max_rows) {
  if (max_rows >= share.rows) return share.layout->rows();
  return static_cast<int64_t>(Int128{max_rows} * share.layout->rows() / share.rows);
}

/// Returns the pack's fragments that hold rows of `wanted`, which is numbered as in the table.
RowSet FragmentsAmong(const PackShare& share, const RowSet& wanted) {
  const auto fragment_of = [&](RowId row) {
    return *std::ranges::partition_point(
        std::views::iota(int64_t{0}, share.fragments.count()),
        [&](int64_t i) { return share.fragments.RowsOf({i, i + 1}).end <= row; });
  };
  RowSet fragments;
  for (const auto& [rows, table_row] : share.runs) {
    const RowId shift = rows.begin - table_row;
    auto range = std::ranges::upper_bound(wanted.ranges(), table_row, {}, &RowRange::end);
    for (; range != wanted.ranges().end() && range->begin + shift < rows.end; ++range) {
      fragments.Add({fragment_of(std::max(range->begin + shift, rows.begin)),
                     fragment_of(std::min(range->end + shift, rows.end) - 1) + 1});
    }
  }
  return fragments;
}

class PackedIndex final : public Index {
 public:
  PackedIndex(IndexDefinition definition, std::vector<PackShare> shares, RowSet uncovered)
      : definition_(std::move(definition)),
        shares_(std::move(shares)),
        uncovered_(std::move(uncovered)),
        table_rows_(uncovered_.CountRows()) {
    for (const PackShare& share : shares_) table_rows_ += share.rows;
  }

  arrow::Result<ProbeResult> Probe(Conjunction conditions,
                                   const ProbeLimits& limits) const override {
    const PreparedQuery prepared = format().Prepare(definition_, conditions, limits, table_rows_);
    if (!prepared.query) return ProbeResult::Declined(prepared.reason);
    if (shares_.empty()) {
      if (uncovered_.empty()) return ProbeResult{RowSet()};
      return ProbeResult::Declined("it covers none of these files; update it");
    }
    return Run(*prepared.query, limits);
  }

  arrow::Result<bool> FindKeys(std::span<const std::string_view> parts, const ProbeLimits& limits,
                               KeyHits* hits) const override {
    if (shares_.empty()) return uncovered_.empty();
    const auto query = format().PrepareKeys(parts, definition_.fields.size());
    if (!query) return false;
    ARROW_ASSIGN_OR_RAISE(ProbeResult probed, Run(*query, limits));
    if (!probed.rows) return false;
    hits->unchecked = std::move(*probed.rows);
    return true;
  }

  arrow::Result<ProbeResult> Run(const SectionQuery& query, const ProbeLimits& limits) const {
    if (limits.context == nullptr) return Invalid("a stored index was probed without a context");
    std::vector<PackAnswer> answers(shares_.size());
    std::atomic<int64_t> found = 0;
    std::atomic<bool> too_many = false;
    const auto ask = [&](size_t i, Reach reach) -> arrow::Status {
      if (too_many) return arrow::Status::OK();
      ARROW_ASSIGN_OR_RAISE(const std::optional<int64_t> count,
                            Ask(shares_[i], query, limits, reach, &answers[i]));
      if (!count || (in_rows() && found.fetch_add(*count) + *count > limits.max_rows))
        too_many = true;
      return arrow::Status::OK();
    };
    ARROW_RETURN_NOT_OK(ForEachLoad(shares_.front().pack.storage(), shares_.size(), ask));

    std::vector<RowRange> rows(uncovered_.ranges().begin(), uncovered_.ranges().end());
    for (size_t i = 0; i < shares_.size(); ++i) {
      if (!answers[i].fault.ok()) {
        limits.context->Warn(DescribeUnusable(shares_[i].pack.info().path, answers[i].fault));
      }
      rows.insert(rows.end(), answers[i].rows.begin(), answers[i].rows.end());
    }
    if (too_many) return ProbeResult::Declined("it selects so many rows that a scan is quicker");
    return ProbeResult{RowSet::Union(std::move(rows))};
  }

  arrow::Status VisitBounds(const RowSet& wanted, const ReadContext* context,
                            const BoundsVisitor& visit) const override {
    if (shares_.empty()) return arrow::Status::OK();
    if (context == nullptr) return Invalid("a stored index was probed without a context");
    std::vector<PackAnswer> answers(shares_.size());
    std::vector<std::vector<Bounds>> bounds(shares_.size());
    const auto ask = [&](size_t i, Reach reach) {
      const PackShare& share = shares_[i];
      answers[i] = {};
      bounds[i].clear();
      const Section section = share.pack.OpenSection(*share.section, *share.layout,
                                                     share.fragments.count(), *context, reach);
      const auto note = [&](RowRange fragments, const Bounds& own) {
        answers[i].Add(share, share.fragments.RowsOf(fragments));
        bounds[i].resize(answers[i].rows.size(), own);
      };
      arrow::Status status = format().VisitBounds(section, FragmentsAmong(share, wanted), note);
      if (!IsUnusable(status)) return status;
      answers[i] = {.fault = status};
      return arrow::Status::OK();
    };
    ARROW_RETURN_NOT_OK(ForEachLoad(shares_.front().pack.storage(), shares_.size(), ask));
    for (size_t i = 0; i < shares_.size(); ++i) {
      const auto& [rows, fault] = answers[i];
      if (!fault.ok()) context->Warn(DescribeUnusable(shares_[i].pack.info().path, fault));
      for (size_t run = 0; run < rows.size(); ++run) visit(rows[run], bounds[i][run]);
    }
    return arrow::Status::OK();
  }

  IndexParameters parameters() const override {
    std::vector<std::string_view> heads;
    heads.reserve(shares_.size());
    for (const PackShare& share : shares_) heads.emplace_back(share.section->head);
    return format().Describe(definition_, heads);
  }

  int64_t size_bytes() const override {
    int64_t bytes = 0;
    for (const PackShare& share : shares_) {
      bytes += share.section->region.size + std::ssize(share.section->head);
    }
    return bytes;
  }

 private:
  const SectionFormat& format() const { return *definition_.kind->stored; }
  bool in_rows() const { return definition_.kind->answers_in_rows(); }

  /// Returns how many rows the section found, or nothing for too many.
  arrow::Result<std::optional<int64_t>> Ask(const PackShare& share, const SectionQuery& query,
                                            const ProbeLimits& limits, Reach reach,
                                            PackAnswer* answer) const {
    const Section section = share.pack.OpenSection(*share.section, *share.layout,
                                                   share.fragments.count(), *limits.context, reach);
    const auto result = query.Run(section, SectionLimit(share, limits.max_rows));
    if (IsUnusable(result.status())) {
      answer->fault = result.status();
      answer->Add(share, {0, section.rows});
      return 0;
    }
    ARROW_RETURN_NOT_OK(result);
    if (!*result) return std::nullopt;
    int64_t count = 0;
    for (const RowRange range : (*result)->ranges()) {
      count += answer->Add(share, in_rows() ? range : share.fragments.RowsOf(range));
    }
    return count;
  }

  IndexDefinition definition_;
  std::vector<PackShare> shares_;
  RowSet uncovered_;
  int64_t table_rows_;
};

}  // namespace

void PackShare::Add(RowRange pack_rows, RowId table_row) {
  if (pack_rows.size() == 0) return;
  rows += pack_rows.size();
  if (!runs.empty() && runs.back().rows.end == pack_rows.begin &&
      runs.back().table_row + runs.back().rows.size() == table_row) {
    runs.back().rows.end = pack_rows.end;
  } else {
    runs.push_back({pack_rows, table_row});
  }
}

std::shared_ptr<const Index> MakePackedIndex(IndexDefinition definition,
                                             std::vector<PackShare> shares, RowSet uncovered) {
  std::erase_if(shares, [](const PackShare& share) { return share.rows == 0; });
  return std::make_shared<const PackedIndex>(std::move(definition), std::move(shares),
                                             std::move(uncovered));
}

}  // namespace hayfork::packs
