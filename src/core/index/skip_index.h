// A skip index keeps a summary of each fragment, and a probe tests every summary. This file has the
// form for tables in memory, and pack/skip_format.h has the stored form.

#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "core/base/parallel.h"
#include "core/base/shared_vector.h"
#include "core/index/kind.h"
#include "core/predicate/field_values.h"

namespace hayfork {

/// A scheme is what a kind of skip index supplies. It holds the kind's choices for a table with a
/// given number of fragments. A summary must make sense by itself, because it outlives the scheme.
template <typename S>
concept SkipScheme = requires(const S scheme, typename S::Builder builder, typename S::Probe probe,
                              const typename S::Summary summary, const ColumnView& column,
                              const SharedVector<typename S::Summary>& summaries) {
  S(std::declval<const IndexDefinition&>(), size_t{});
  { scheme.Describe(summaries) } -> std::same_as<IndexParameters>;

  // A builder serves one thread, and keeps its scratch space from one fragment to the next.
  requires std::constructible_from<typename S::Builder, const S&>;
  { builder.Summarize(column, RowRange{}) } -> std::same_as<typename S::Summary>;
  { summary.size_bytes() } -> std::same_as<int64_t>;

  // A probe gathers one query's conditions, which outlive it. Add returns why it cannot use one, or
  // "" when it can.
  requires std::constructible_from<typename S::Probe, const S&>;
  { probe.Add(std::declval<const Condition&>()) } -> std::same_as<std::string_view>;
  { std::as_const(probe).MayMatch(summary) } -> std::same_as<bool>;
};

/// A scheme whose summaries also tell the least and the greatest key, for Index::VisitBounds.
template <typename S>
concept KeyBoundingScheme = requires(const typename S::Summary summary) { S::KeyBounds(summary); };

/// Gives a scheme's probe the conditions on `field`. Returns why it can use none of them, or "".
template <typename Probe>
std::string_view AddConditions(Conjunction conditions, const FieldRef& field, Probe& probe) {
  std::string_view obstacle = "no condition tests its column";
  for (const Condition* condition : conditions) {
    if (condition->field != field) continue;
    const std::string_view reason = probe.Add(*condition);
    if (!obstacle.empty()) obstacle = reason;
  }
  return obstacle;
}

/// The index that a scheme makes of a table in memory.
template <SkipScheme Scheme>
class SkipIndex final : public Index {
 public:
  /// Builds the index, and reuses the summaries of unchanged fragments. Use it as IndexKind::build.
  static arrow::Result<std::shared_ptr<const Index>> Build(const IndexInput& input) {
    auto index = std::make_shared<SkipIndex>(input.definition, input.fragments.size());
    if (const auto* previous = dynamic_cast<const SkipIndex*>(input.previous)) {
      index->Inherit(*previous, input.unchanged_fragments);
    }
    ARROW_RETURN_NOT_OK(index->Extend(input.fragments));
    return index;
  }

  SkipIndex(const IndexDefinition& definition, size_t fragments)
      : field_(definition.fields.front()), scheme_(definition, fragments) {}

  arrow::Result<ProbeResult> Probe(Conjunction conditions, const ProbeLimits&) const override {
    typename Scheme::Probe probe(scheme_);
    const std::string_view obstacle = AddConditions(conditions, field_, probe);
    if (!obstacle.empty()) return ProbeResult::Declined(obstacle);
    RowSet rows;
    for (size_t i = 0; i < summaries_.size(); ++i) {
      if (probe.MayMatch(summaries_[i])) rows.Add(rows_[i]);
    }
    return ProbeResult{std::move(rows)};
  }

  arrow::Status VisitBounds(const RowSet& /*wanted*/, const ReadContext* /*context*/,
                            [[maybe_unused]] const BoundsVisitor& visit) const override {
    if constexpr (KeyBoundingScheme<Scheme>) {
      for (size_t i = 0; i < summaries_.size(); ++i) {
        visit(rows_[i], Scheme::KeyBounds(summaries_[i]));
      }
    }
    return arrow::Status::OK();
  }

  IndexParameters parameters() const override { return scheme_.Describe(summaries_); }
  int64_t size_bytes() const override { return size_bytes_; }

 private:
  using Summary = typename Scheme::Summary;

  /// This many fragments repay the cost of a builder's scratch space.
  static constexpr int64_t kMaxFragmentsPerTask = 32;

  void Inherit(const SkipIndex& previous, size_t count) {
    summaries_ = previous.summaries_;
    rows_ = previous.rows_;
    size_bytes_ = previous.size_bytes_;
    for (size_t i = count; i < summaries_.size(); ++i) size_bytes_ -= summaries_[i].size_bytes();
    summaries_.Truncate(count);
    rows_.Truncate(count);
  }

  arrow::Status Extend(const FragmentList& fragments) {
    const size_t first = summaries_.size();
    const int64_t count = fragments.size() - first;
    if (count == 0) return arrow::Status::OK();
    std::vector<Summary> added(count);
    const int threads = ThreadsFor(fragments.num_rows() - fragments.rows(first).begin);
    const int64_t step = std::clamp<int64_t>(count / threads, 1, kMaxFragmentsPerTask);
    ARROW_RETURN_NOT_OK(
        ParallelFor((count + step - 1) / step, threads, [&](int64_t task) -> arrow::Status {
          typename Scheme::Builder builder(scheme_);
          for (int64_t i = task * step; i < std::min(count, (task + 1) * step); ++i) {
            const ColumnView& column = fragments[first + i].column(field_.column);
            ARROW_ASSIGN_OR_RAISE(const FieldValues values,
                                  ExtractField(column.data(), field_.path));
            added[i] = builder.Summarize(ColumnView(*values.data), {0, values.data->length});
          }
          return arrow::Status::OK();
        }));
    for (Summary& summary : added) {
      size_bytes_ += summary.size_bytes();
      rows_.PushBack(fragments.rows(rows_.size()));
      summaries_.PushBack(std::move(summary));
    }
    return arrow::Status::OK();
  }

  FieldRef field_;
  Scheme scheme_;
  SharedVector<Summary> summaries_;
  SharedVector<RowRange> rows_;
  int64_t size_bytes_ = 0;
};

}  // namespace hayfork
