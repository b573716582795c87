#include "core/index/ngram/gram_plan.h"

#include <algorithm>
#include <cmath>

#include "core/index/kind.h"

namespace hayfork {
namespace {

/// This much text of hex ids holds about 40% of all their 5-grams.
constexpr int64_t kCrowdedBytes = 640 << 10;
/// A filter may always have this many bits, so those of small fragments are sharp.
constexpr double kFreeBits = 4096;
constexpr double kMaxBitsPerGram = 16;
/// Testing more keys than this, gram by gram, costs as much as reading the fragment.
constexpr size_t kMaxKeys = 1024;

struct Allowance {
  double min_bits_per_gram;
  double bits_per_text_byte;
};

Allowance AllowanceFor(const GramPlan& plan, int length) {
  // Keeps the fragments that a 16-digit id reads in vain below one, however many there are.
  const double long_bits = std::max(2.0, 0.6 * std::log10(static_cast<double>(plan.fragments + 1)));
  if (plan.length) return {2 * long_bits, 0.8};
  if (length == 2) return {8, 0.02};
  if (length == 3) return {8, 0.1};
  if (length == 4) return {1.5, 0.2};
  return {long_bits, 0.5};
}

}  // namespace

GramPlan GramPlan::For(const IndexDefinition& definition, size_t fragments) {
  return {IntegerParameter(definition, kGramSizeParameter),
          ProbabilityParameter(definition, kRateParameter), fragments,
          !BoolParameter(definition, kCaseParameter).value_or(false)};
}

std::vector<int> GramPlan::Lengths(int64_t text_bytes) const {
  if (length) return {*length};
  int longest = 5;
  if (text_bytes > kCrowdedBytes) longest = text_bytes > 16 * kCrowdedBytes ? 7 : 6;
  return {longest, 4, 3, 2};
}

BloomShape GramPlan::Shape(int gram_length, size_t grams, int64_t text_bytes) const {
  if (rate) return BloomShape::ForRate(grams, *rate);
  const Allowance allowance = AllowanceFor(*this, gram_length);
  const double bits =
      std::max(kFreeBits, allowance.bits_per_text_byte * static_cast<double>(text_bytes));
  const double each = bits / static_cast<double>(std::max<size_t>(grams, 1));
  return BloomShape::ForBits(grams, std::clamp(each, allowance.min_bits_per_gram, kMaxBitsPerGram));
}

std::string_view GramPlan::FindNeedles(const Condition& condition,
                                       std::vector<NeedleGrams>* needles) const {
  std::span<const std::string> texts = condition.keys;
  if (condition.test == Condition::kContains) {
    if (condition.ignore_case && !fold) {
      return "it is case-sensitive, and the condition ignores case";
    }
    texts = {&condition.needle, 1};
  } else if (condition.test != Condition::kIn) {
    return "it serves only =, IN and patterns that require some text";
  }
  if (texts.size() > kMaxKeys) return "the list is too long to test by its n-grams";
  needles->reserve(texts.size());
  for (const std::string& text : texts) {
    if (needles->emplace_back(text, fold).Hashes(shortest()).empty()) {
      return "the text to find is shorter than its shortest n-gram";
    }
  }
  return "";
}

}  // namespace hayfork
