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

/// A test with alternatives, each a list of hashes. A fragment passes if its filter with `tag` has
/// all the hashes of at least one alternative.
struct FilterTest {
  int tag = 0;
  /// Whether this test is likely to leave so few fragments that the others need no reads.
  bool leads = true;
  std::vector<uint64_t> hashes;
  /// Where the hashes of each alternative end.
  std::vector<size_t> ends;

  void AddAlternative(std::span<const uint64_t> more) {
    hashes.insert(hashes.end(), more.begin(), more.end());
    ends.push_back(hashes.size());
  }
};

class FilterFormat : public SectionFormat {
 public:
  int version() const final { return 1; }
  std::unique_ptr<SectionBuilder> MakeBuilder(const SectionPlan& plan) const final;
  arrow::Result<std::string> Merge(std::span<const MergeInput> inputs, int64_t memory_bytes,
                                   BlockWriter& out) const final;
  arrow::Result<std::unique_ptr<SectionAudit>> MakeAudit(const SectionPlan& plan,
                                                         const Section& section) const final;
  /// This is defined in filter_query.cc.
  PreparedQuery Prepare(const IndexDefinition& definition, Conjunction conditions,
                        const ProbeLimits& limits, int64_t table_rows) const final;

  virtual std::unique_ptr<FilterMaker> MakeFilterMaker(const SectionPlan& plan) const = 0;
  virtual bool IsTag(int tag) const = 0;
  /// Appends tests that a fragment must pass to hold a row that satisfies `condition`. Returns the
  /// reason if there are none, or else "".
  virtual std::string_view AddTests(const IndexDefinition& definition, const Condition& condition,
                                    std::vector<FilterTest>* tests) const = 0;

 protected:
  /// Returns the classes that have bits, from those of `heads` that can be decoded.
  static std::vector<FilterClass> ClassesIn(std::span<const std::string_view> heads);
};

}  // namespace hayfork::packs
