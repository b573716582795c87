#include "core/index/min_max/min_max_kind.h"

#include <algorithm>
#include <vector>

#include "core/index/min_max/bounds.h"
#include "core/index/pack/skip_format.h"
#include "core/index/skip_index.h"

namespace hayfork {
namespace {

struct MinMaxScheme {
  using Summary = Bounds;

  MinMaxScheme(const IndexDefinition&, size_t) {}
  IndexParameters Describe(const SharedVector<Bounds>&) const { return {}; }
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): summaries are never temporaries.
  static const Bounds& KeyBounds(const Bounds& bounds) { return bounds; }

  struct Builder {
    explicit Builder(const MinMaxScheme&) {}
    Bounds Summarize(const ColumnView& column, RowRange rows) { return Bounds::Of(column, rows); }
  };

  class Probe {
   public:
    explicit Probe(const MinMaxScheme&) {}

    std::string_view Add(const Condition& condition) {
      if (condition.test == Condition::kContains) {
        return "it serves comparisons and prefixes, not substrings";
      }
      conditions_.push_back(&condition);
      return "";
    }

    bool MayMatch(const Bounds& bounds) const {
      return std::ranges::all_of(conditions_,
                                 [&](const Condition* next) { return bounds.MayMatch(*next); });
    }

   private:
    std::vector<const Condition*> conditions_;
  };
};

}  // namespace

const IndexKind& MinMaxKind() {
  static const IndexKind& kind = *new IndexKind{.name = "min_max",
                                                .flag = "min-max",
                                                .serves = {Condition::kRange},
                                                .accepts = AcceptedKeys::kOrdered,
                                                .offers_bounds = true,
                                                .build = &SkipIndex<MinMaxScheme>::Build,
                                                .stored = new packs::SkipFormat<MinMaxScheme>};
  return kind;
}

}  // namespace hayfork
