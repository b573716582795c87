#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/index/kind.h"
#include "support/arrow_data.h"

namespace hayfork {

/// A table of one column under one index, with a fragment for each array.
class IndexedColumn {
 public:
  IndexedColumn(const IndexKind& kind, const arrow::ArrayVector& arrays,
                const IndexParameters& parameters = {});

  /// Keeps the first `unchanged` fragments, appends `arrays`, and builds on the last index.
  void Rewrite(size_t unchanged, const arrow::ArrayVector& arrays);

  /// The fragments that are read for `predicate`, which must widen to a conjunction.
  std::vector<int> Read(const Predicate& predicate) const;
  /// Why the index declines it, or "".
  std::string_view Reason(const Predicate& predicate) const { return Probe(predicate).reason; }

  const Index& index() const { return *index_; }

 private:
  ProbeResult Probe(const Predicate& predicate) const;

  IndexDefinition definition_;
  FragmentList fragments_;
  std::shared_ptr<const Index> index_;
};

/// An array of these strings, which need not be UTF-8.
std::shared_ptr<arrow::Array> TextArray(const std::vector<std::string>& values);

}  // namespace hayfork
