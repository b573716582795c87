#include "index/ngram/stored_ngram.h"

#include <algorithm>
#include <bit>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "index/bloom/filter_format.h"
#include "index/bloom/filter_query.h"
#include "index/ngram/gram_plan.h"
#include "index/ngram/grams.h"

namespace hayfork::packs {
namespace {

/// What a collector spends on a distinct gram of its first length, with the shorter ones.
constexpr int64_t kScratchBytesPerGram = 80;
/// A collector's size is looked at after this much text, so a longer value goes in by windows.
/// They overlap by more than the characters that fold into one gram.
constexpr size_t kWindowBytes = 16 << 10;
constexpr size_t kOverlapBytes = 64;
/// Fragments differ in their longest grams, from this length up.
constexpr int kLeadingLength = 5;

/// Counts a fragment's distinct grams, and then sizes its filters. If they outgrow the scratch
/// space, it sizes the filters by the rows so far, and fills them in steps.
class GramFilterMaker final : public FilterMaker {
 public:
  explicit GramFilterMaker(const SectionPlan& plan)
      : plan_(GramPlan::For(*plan.definition, plan.table_fragments)),
        scratch_bytes_(plan.scratch_bytes) {}

  void Begin(int64_t rows, std::vector<LooseFilter> given) override {
    filters_ = std::move(given);
    std::erase_if(filters_, [](const LooseFilter& filter) {
      return filter.of.tag < 1 || filter.of.tag > kMaxGramBytes;
    });
    filters_.erase(filters_.begin() + std::min<size_t>(filters_.size(), kMaxGramBytes),
                   filters_.end());
    std::ranges::sort(filters_, std::greater(), &LooseFilter::of);
    lengths_.clear();
    for (const LooseFilter& filter : filters_) lengths_.push_back(filter.of.tag);
    rows_ = rows;
    rows_seen_ = text_bytes_ = 0;
  }

  void Add(const ColumnView& column, RowRange rows) override {
    if (lengths_.empty()) lengths_ = plan_.Lengths(ExpectText(column, rows));
    std::string_view last;
    for (RowId row = rows.begin; row < rows.end; ++row) {
      ++rows_seen_;
      if (column.IsNull(row)) continue;
      const std::string_view value = column.Bytes(row);
      text_bytes_ += std::ssize(value);
      if (value != last) AddValue(value);
      last = value;
    }
  }

  std::vector<LooseFilter> End() override {
    Drain(false);
    last_row_bytes_ = static_cast<double>(text_bytes_) / static_cast<double>(rows_);
    return std::exchange(filters_, {});
  }

 private:
  /// In the whole fragment, of which `rows` are the first.
  int64_t ExpectText(const ColumnView& column, RowRange rows) const {
    if (8 * rows.size() < rows_ && last_row_bytes_ > 0) {
      return static_cast<int64_t>(last_row_bytes_ * static_cast<double>(rows_));
    }
    int64_t bytes = 0;
    for (RowId row = rows.begin; row < rows.end; ++row) {
      if (!column.IsNull(row)) bytes += std::ssize(column.Bytes(row));
    }
    return bytes * rows_ / rows.size();
  }

  void AddValue(std::string_view value) {
    for (; value.size() > kWindowBytes + kOverlapBytes; value.remove_prefix(kWindowBytes)) {
      // A character that is cut adds only grams of its own, and lies whole in the next window.
      AddWindow(value.substr(0, kWindowBytes + kOverlapBytes), value.size());
    }
    AddWindow(value, value.size());
  }

  void AddWindow(std::string_view text, size_t bytes_left) {
    collector_.AddValue(text, lengths_, plan_.fold);
    unchecked_bytes_ += text.size();
    if (unchecked_bytes_ < kWindowBytes) return;
    unchecked_bytes_ = 0;
    unread_bytes_ = static_cast<int64_t>(bytes_left - text.size());
    if (std::cmp_greater(collector_.CountLongest(), scratch_bytes_ / kScratchBytesPerGram)) {
      Drain(true);
    }
  }

  /// Moves the collector's grams into the filters.
  void Drain(bool more_follow) {
    collector_.Finish(lengths_);
    for (size_t i = 0; i < lengths_.size(); ++i) {
      const std::span<const uint64_t> hashes = collector_.Hashes(i);
      if (i == filters_.size()) {
        const int length = lengths_[i];
        filters_.emplace_back(FilterClass{length, more_follow
                                                      ? GuessShape(length, hashes.size())
                                                      : Shape(length, hashes.size(), text_bytes_)});
      }
      filters_[i].Add(hashes);
    }
    collector_.Clear();
  }

  BloomShape Shape(int length, size_t grams, int64_t text_bytes) const {
    if (grams == 0) return {};
    const BloomShape ideal = plan_.Shape(length, grams, text_bytes);
    if (plan_.rate) return {RoundUpToLadder(ideal.bits), ideal.probes};
    // The nearest step, and few choices of probes, which costs little and makes for few matrices.
    return {RoundUpToLadder(ideal.bits - ideal.bits / 12),
            static_cast<int>(std::bit_floor(static_cast<unsigned>(ideal.probes)))};
  }

  /// Supposes that new grams keep coming at the same pace.
  BloomShape GuessShape(int length, size_t grams) const {
    const int64_t text_bytes = text_bytes_ * rows_ / rows_seen_;
    const auto all = static_cast<size_t>(Int128{grams + 1} * text_bytes /
                                         std::max<int64_t>(text_bytes_ - unread_bytes_, 1));
    const size_t possible = length < 4 ? size_t{1} << (8 * length) : all;
    BloomShape shape = Shape(length, std::clamp<size_t>(all, 1, possible + 1), text_bytes);
    shape.bits = std::min(shape.bits, RoundUpToLadder(scratch_bytes_));
    return shape;
  }

  GramPlan plan_;
  int64_t scratch_bytes_;
  GramCollector collector_;
  /// Of the last fragment.
  double last_row_bytes_ = 0;

  std::vector<int> lengths_;
  /// One for each length, once their shapes are fixed.
  std::vector<LooseFilter> filters_;
  int64_t rows_ = 0;
  int64_t rows_seen_ = 0;
  /// Of those rows, and how much of the last of them is still to come.
  int64_t text_bytes_ = 0;
  int64_t unread_bytes_ = 0;
  size_t unchecked_bytes_ = 0;
};

/// A test for each length that all of `needles` reach. The longest grams tell the most.
void AddGramTests(std::span<const NeedleGrams> needles, const GramPlan& plan,
                  std::vector<FilterTest>* tests) {
  bool longest = true;
  for (int length = plan.length.value_or(kMaxGramBytes); length >= plan.shortest(); --length) {
    const auto too_short = [&](const NeedleGrams& needle) { return needle.Hashes(length).empty(); };
    if (std::ranges::any_of(needles, too_short)) continue;
    FilterTest& test = tests->emplace_back();
    test.tag = length;
    test.leads = std::exchange(longest, false) || length >= kLeadingLength;
    for (const NeedleGrams& needle : needles) test.AddAlternative(needle.Hashes(length));
  }
}

class StoredNgramFormat final : public FilterFormat {
 public:
  std::unique_ptr<FilterMaker> MakeFilterMaker(const SectionPlan& plan) const override {
    return std::make_unique<GramFilterMaker>(plan);
  }

  PreparedQuery Prepare(const IndexDefinition& definition, Conjunction conditions,
                        const ProbeLimits&, int64_t) const override {
    const GramPlan plan = GramPlan::For(definition, 0);
    std::vector<FilterTest> tests;
    std::string_view reason = "no condition tests its column";
    for (const Condition* condition : conditions) {
      if (condition->field != definition.fields.front()) continue;
      std::vector<NeedleGrams> needles;
      reason = plan.FindNeedles(*condition, &needles);
      if (reason.empty()) AddGramTests(needles, plan, &tests);
    }
    if (tests.empty()) return {nullptr, reason};
    return {MakeFilterQuery(std::move(tests))};
  }

  IndexParameters Describe(const IndexDefinition& definition,
                           std::span<const std::string_view> heads) const override {
    const GramPlan plan = GramPlan::For(definition, 0);
    std::set<int> lengths;
    for (const FilterClass& of : ClassesIn(heads)) lengths.insert(of.tag);
    if (lengths.empty()) {
      for (const int length : plan.Lengths(0)) lengths.insert(length);
    }
    IndexParameters parameters = {
        {std::string(kGramSizeParameter), fmt::format("{}", fmt::join(lengths, "/"))},
        {std::string(kCaseParameter), plan.fold ? "false" : "true"}};
    if (plan.rate) parameters[std::string(kRateParameter)] = fmt::format("{}", *plan.rate);
    return parameters;
  }
};

}  // namespace

const SectionFormat& StoredNgram() {
  static const StoredNgramFormat format;
  return format;
}

}  // namespace hayfork::packs
