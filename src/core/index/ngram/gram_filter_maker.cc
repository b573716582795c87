// A filter is sized by its distinct grams, so as a rule those are collected first. There are two
// exceptions. A fragment whose grams outgrow the scratch space has its filters sized by the rows so
// far, and filled in steps. One that follows a fragment full of ids is taken to be like it: its
// filters are filled straight from the text, and kept if they come out as full as they should be.

#include "core/index/ngram/gram_filter_maker.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "core/index/ngram/gram_plan.h"
#include "core/index/ngram/gram_text.h"
#include "core/index/ngram/grams.h"

namespace hayfork::packs {
namespace {

/// What a collector spends on a distinct gram of its first length, with the shorter ones.
constexpr int64_t kScratchBytesPerGram = 80;
/// A collector's size is looked at after this much text, so a longer value goes in by windows.
/// They overlap by more than the characters that fold into one gram.
constexpr size_t kWindowBytes = 16 << 10;
constexpr size_t kOverlapBytes = 64;
/// A filter of more bits than this is worth trimming.
constexpr uint64_t kSmallFilterBits = 8192;

/// Returns roughly how many distinct hashes a filter holds.
double EstimateCount(const LooseFilter& filter) {
  int64_t set = 0;
  for (const uint64_t word : filter.words) set += std::popcount(word);
  const auto bits = static_cast<double>(filter.of.shape.bits);
  return -bits * std::log1p(-static_cast<double>(set) / (bits + 1)) / filter.of.shape.probes;
}

class GramFilterMaker final : public FilterMaker {
 public:
  explicit GramFilterMaker(const SectionPlan& plan)
      : plan_(GramPlan::For(*plan.definition, plan.table_fragments)),
        scratch_bytes_(plan.scratch_bytes) {}

  void Begin(int64_t rows, std::vector<LooseFilter> given) override {
    filters_ = std::move(given);
    if (!filters_.empty()) expected_.clear();
    std::ranges::sort(filters_, std::greater(), &LooseFilter::of);
    lengths_.clear();
    for (const LooseFilter& filter : filters_) lengths_.push_back(filter.of.tag);
    rows_ = rows;
    rows_seen_ = text_bytes_ = collected_bytes_ = 0;
  }

  void Add(const ColumnView& column, RowRange rows) override {
    if (lengths_.empty()) lengths_ = plan_.Lengths(ExpectText(column, rows));
    std::string_view last;
    for (RowId row = rows.begin; row < rows.end; ++row) {
      ++rows_seen_;
      if (column.IsNull(row)) continue;
      const std::string_view value = column.Bytes(row);
      text_bytes_ += std::ssize(value);
      if (value != last) {
        AddValue(value);
      } else {
        collected_bytes_ += std::ssize(value);
      }
      last = value;
    }
  }

  std::vector<LooseFilter> End() override {
    if (!expected_.empty() && !FillAsExpected()) CollectText();
    if (expected_.empty()) Drain(false);
    text_.Clear();
    last_row_bytes_ = static_cast<double>(text_bytes_) / static_cast<double>(rows_);
    expected_.clear();
    const auto is_quick = [](const LooseFilter& filter) {
      const BloomShape shape = filter.of.shape;
      return filter.of.tag <= GramText::kShortLength ||
             (shape.bits > 0 && shape.probes <= GramText::kMostProbes);
    };
    if (std::ranges::all_of(filters_, is_quick)) {
      for (const LooseFilter& filter : filters_) expected_.push_back(filter.of);
    }
    return std::exchange(filters_, {});
  }

 private:
  /// Guesses how much text the whole fragment has, given its first `rows`.
  int64_t ExpectText(const ColumnView& column, RowRange rows) const {
    if (8 * rows.size() < rows_ && last_row_bytes_ > 0) {
      return static_cast<int64_t>(last_row_bytes_ * static_cast<double>(rows_));
    }
    return TextBytes(column, rows) * rows_ / std::max<int64_t>(rows.size(), 1);
  }

  void AddValue(std::string_view value) {
    for (; value.size() > kWindowBytes + kOverlapBytes; value.remove_prefix(kWindowBytes)) {
      // A character that is cut adds only grams of its own, and lies whole in the next window.
      AddWindow(value.substr(0, kWindowBytes + kOverlapBytes));
    }
    AddWindow(value);
  }

  void AddWindow(std::string_view text) {
    if (expected_.empty()) return Collect(text, plan_.fold);
    text_.Add(text, plan_.fold);
    if (text_.size_bytes() > scratch_bytes_ / 4) CollectText();
  }

  bool FillAsExpected() {
    if (!std::ranges::equal(lengths_, expected_, {}, {}, &FilterClass::tag)) return false;
    std::vector<LooseFilter> filters;
    for (const FilterClass& of : expected_) {
      if (of.tag <= GramText::kShortLength) {
        const std::span<const uint64_t> hashes = text_.ShortHashes(of.tag);
        filters.emplace_back(FilterClass{of.tag, Shape(of.tag, hashes.size(), text_bytes_)});
        filters.back().Add(hashes);
        continue;
      }
      text_.Fill(filters.emplace_back(of));
      const double grams = EstimateCount(filters.back());
      const auto fits = [&](double scale) {
        return Shape(of.tag, std::llround(scale * grams),
                     std::llround(scale * static_cast<double>(text_bytes_))) == of.shape;
      };
      // Some slack keeps similar fragments in one matrix.
      if (!fits(0.97) && !fits(1.03)) return false;
    }
    filters_ = std::move(filters);
    return true;
  }

  /// Gives up on the expected filters, and collects the grams of the text that was kept for them.
  void CollectText() {
    expected_.clear();
    text_.ForEachValue([this](std::string_view value) { Collect(value, false); });
    text_.Clear();
  }

  void Collect(std::string_view text, bool fold) {
    collector_.AddValue(text, lengths_, fold);
    collected_bytes_ += std::ssize(text);
    unchecked_bytes_ += text.size();
    if (unchecked_bytes_ < kWindowBytes) return;
    unchecked_bytes_ = 0;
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
        const BloomShape shape = more_follow ? GuessShape(length, hashes.size())
                                             : Shape(length, hashes.size(), text_bytes_);
        filters_.emplace_back(FilterClass{length, shape});
      }
      filters_[i].Add(hashes);
    }
    collector_.Clear();
  }

  BloomShape Shape(int length, size_t grams, int64_t text_bytes) const {
    if (grams == 0) return {};
    const BloomShape ideal = plan_.Shape(length, grams, text_bytes);
    if (plan_.rate) return {RoundUpToLadder(ideal.bits), ideal.probes};
    // Stored bytes count for more than those in memory, and the shorter grams earn them least.
    const bool trims = length < lengths_.front() && ideal.bits > kSmallFilterBits;
    const uint64_t bits = trims ? ideal.bits / 4 * 3 : ideal.bits;
    const unsigned probes = trims ? (ideal.probes * 3 + 2) / 4 : ideal.probes;
    // The nearest step, and few choices of probes, which costs little and makes for few matrices.
    return {RoundUpToLadder(bits - bits / 12), static_cast<int>(std::bit_floor(probes))};
  }

  /// Supposes that new grams keep coming at the same pace.
  BloomShape GuessShape(int length, size_t grams) const {
    const int64_t text_bytes = text_bytes_ * std::max(rows_, rows_seen_) / rows_seen_;
    auto all = static_cast<size_t>(Int128{grams} * text_bytes / (collected_bytes_ + 1)) + 1;
    if (length <= GramText::kShortLength) all = std::min(all, size_t{1} << (8 * length));
    BloomShape shape = Shape(length, all, text_bytes);
    shape.bits = std::min(shape.bits, RoundUpToLadder(scratch_bytes_));
    return shape;
  }

  GramPlan plan_;
  int64_t scratch_bytes_;
  GramCollector collector_;
  size_t unchecked_bytes_ = 0;
  /// The average size of a row in the last fragment.
  double last_row_bytes_ = 0;
  /// The last fragment's filters. While there are any, this fragment's values go into `text_`.
  std::vector<FilterClass> expected_;
  GramText text_;

  std::vector<int> lengths_;
  /// One for each length, once their shapes are fixed.
  std::vector<LooseFilter> filters_;
  int64_t rows_ = 0;
  int64_t rows_seen_ = 0;
  /// The text in the rows seen, and how much of it the collector has had or skipped as a repeat.
  int64_t text_bytes_ = 0;
  int64_t collected_bytes_ = 0;
};

}  // namespace

std::unique_ptr<FilterMaker> MakeGramFilterMaker(const SectionPlan& plan) {
  return std::make_unique<GramFilterMaker>(plan);
}

}  // namespace hayfork::packs
