// The stored form that Bloom filters of keys and of n-grams have in common. The two differ only in
// what goes into a filter, and in what a query asks of it.

#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/index/bloom/filter_matrix.h"

namespace hayfork::packs {

/// Makes the filters of one fragment after another, on one thread.
class FilterMaker {
 public:
  virtual ~FilterMaker() = default;

  /// Starts a fragment. The maker fills the filters in `given`, which must have bits and different
  /// tags. If there are none, it chooses its own.
  virtual void Begin(int64_t rows, std::vector<LooseFilter> given) = 0;
  virtual void Add(const ColumnView& column, RowRange rows) = 0;
  virtual std::vector<LooseFilter> End() = 0;
};

class FilterFormat : public SectionFormat {
 public:
  int version() const final { return 1; }
  std::unique_ptr<SectionBuilder> MakeBuilder(const SectionPlan& plan) const final;
  arrow::Result<std::string> Merge(std::span<const MergeInput> inputs, int64_t memory_bytes,
                                   BlockWriter& out) const final;
  arrow::Result<std::unique_ptr<SectionAudit>> MakeAudit(const SectionPlan& plan,
                                                         const Section& section) const final;

  virtual std::unique_ptr<FilterMaker> MakeFilterMaker(const SectionPlan& plan) const = 0;
  virtual bool IsTag(int tag) const = 0;

 protected:
  /// Returns the classes that have bits, from those of `heads` that can be decoded.
  static std::vector<FilterClass> ClassesIn(std::span<const std::string_view> heads);
};

}  // namespace hayfork::packs
