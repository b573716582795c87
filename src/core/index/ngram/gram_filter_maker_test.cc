#include "core/index/ngram/gram_filter_maker.h"

#include <random>

#include <fmt/format.h>

#include "support/indexed_column.h"

namespace hayfork::packs {
namespace {

std::vector<LooseFilter> FiltersOf(FilterMaker& maker, const arrow::Array& lines,
                                   std::vector<LooseFilter> given = {}) {
  maker.Begin(lines.length(), std::move(given));
  maker.Add(ColumnView(*lines.data()), {0, lines.length()});
  return maker.End();
}

TEST(GramFilterMaker, FillsFromTheTextWhatItWouldFromCollectedGrams) {
  const IndexDefinition definition;
  std::mt19937_64 random(1);
  for (const auto& [table_fragments, probes] : {std::pair(100, 1), std::pair(100'000, 2)}) {
    const SectionPlan plan{&definition, table_fragments, 64 << 20};
    const auto maker = MakeGramFilterMaker(plan);
    for (int fragment = 0; fragment < 3; ++fragment) {
      std::vector<std::string> lines(4096);
      for (std::string& line : lines) line = fmt::format("Request {:016x} is done", random());
      const auto array = TextArray(lines);
      const std::vector<LooseFilter> made = FiltersOf(*maker, *array);
      ASSERT_EQ(made.front().of.shape.probes, probes);

      std::vector<LooseFilter> empty;
      empty.reserve(made.size());
      for (const LooseFilter& filter : made) empty.emplace_back(filter.of);
      const auto collected = FiltersOf(*MakeGramFilterMaker(plan), *array, std::move(empty));
      EXPECT_TRUE(std::ranges::equal(made, collected, {}, &LooseFilter::words, &LooseFilter::words))
          << "fragment " << fragment << " of " << table_fragments;
    }
  }
}

}  // namespace
}  // namespace hayfork::packs
