#include "core/index/hash/stored_hash.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <numeric>
#include <utility>

#include "core/index/hash/key_columns.h"
#include "core/index/hash/postings.h"
#include "core/index/key_probe.h"

namespace hayfork::packs {
namespace {

static_assert(kMaxBuiltRows <= int64_t{1} << kBelowHashBits);

/// Calls `visit(i, hash)` for the `i`th of `rows`, unless its key has a NULL.
template <typename Visit>
void ForEachStoredHash(std::span<const ColumnView> columns, RowRange rows, Visit visit) {
  for (RowId row = rows.begin; row < rows.end; ++row) {
    const auto is_null = [row](const ColumnView& column) { return column.IsNull(row); };
    if (std::ranges::any_of(columns, is_null)) continue;
    uint64_t hash = columns.front().Hash(row);
    for (const ColumnView& column : columns.subspan(1)) {
      hash = CombineHashes(hash, column.Hash(row));
    }
    visit(row - rows.begin, hash >> kBelowHashBits);
  }
}

/// Calls `visit(i, hash)` once for each hash among the elements of the `i`th list.
template <typename Visit>
void ForEachListedHash(const ColumnView& elements, std::span<const int32_t> starts, Visit visit) {
  std::vector<uint64_t> hashes;
  for (int64_t i = 0; i + 1 < std::ssize(starts); ++i) {
    hashes.clear();
    ForEachStoredHash({&elements, 1}, {starts[i], starts[i + 1]},
                      [&](int64_t, uint64_t hash) { hashes.push_back(hash); });
    std::ranges::sort(hashes);
    hashes.erase(std::ranges::unique(hashes).begin(), hashes.end());
    for (const uint64_t hash : hashes) visit(i, hash);
  }
}

/// Sorts words by their hashes. They must already ascend in their low bits.
void SortByStoredHash(std::vector<uint64_t>& words) {
  constexpr int kDigitBits = kStoredHashBits / 4;
  if (words.size() < 1024) return static_cast<void>(std::ranges::sort(words));
  std::vector<uint64_t> sorted(words.size());
  for (int shift = kBelowHashBits; shift < 64; shift += kDigitBits) {
    std::array<uint32_t, 1 << kDigitBits> starts = {};
    for (const uint64_t word : words) ++starts[LowBits(word >> shift, kDigitBits)];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), uint32_t{0});
    for (const uint64_t word : words) sorted[starts[LowBits(word >> shift, kDigitBits)]++] = word;
    words.swap(sorted);
  }
}

class PostingBuilder final : public SectionBuilder {
 public:
  void Add(std::span<const ColumnView> columns, RowRange rows) override {
    continues_.resize(rows_ + rows.size() + 1);
    ForEachStoredHash(columns, rows, [&](int64_t i, uint64_t hash) {
      const RowId row = rows_ + i;
      if (row == run_end_ && runs_.back() >> kBelowHashBits == hash) {
        continues_[row] = true;
      } else {
        runs_.push_back(hash << kBelowHashBits | row);
      }
      run_end_ = row + 1;
    });
    rows_ += rows.size();
  }

  void AddLists(const ColumnView& elements, std::span<const int32_t> starts) override {
    ForEachListedHash(elements, starts, [&](int64_t i, uint64_t hash) {
      runs_.push_back(hash << kBelowHashBits | (rows_ + i));
    });
    rows_ += std::ssize(starts) - 1;
    continues_.resize(rows_ + 1);
  }

  int64_t memory_bytes() const override { return 24 * std::ssize(runs_) + rows_ / 4; }

  arrow::Result<std::string> Finish(BlockWriter& out) override {
    SortByStoredHash(runs_);
    PostingWriter writer(out);
    for (size_t i = 0; i < runs_.size(); ++i) {
      const uint64_t run = runs_[i];
      const auto first = static_cast<RowId>(LowBits(run, kBelowHashBits));
      RowId end = first + 1;
      while (continues_[end]) ++end;
      // Neighbouring lists that hold the same element are joined only now, after sorting.
      for (; i + 1 < runs_.size() && runs_[i + 1] == run + (end - first); ++i) ++end;
      ARROW_RETURN_NOT_OK(writer.Add({run >> kBelowHashBits, {first, end}}));
    }
    *this = {};
    return writer.Finish();
  }

 private:
  /// Each word has a posting's hash in its upper bits, and its first row in the lower ones.
  std::vector<uint64_t> runs_;
  /// Whether a row has the hash of the one before it.
  std::vector<bool> continues_;
  int64_t rows_ = 0;
  RowId run_end_ = -1;
};

/// The postings of some parts of a section, with the rows of each part moved by its shift.
class KeptPostings {
 public:
  KeptPostings(const Section& section, std::span<const SectionPart> parts,
               std::vector<int64_t> shifts, int64_t ahead_bytes)
      : reader_(section, ahead_bytes), parts_(parts), shifts_(std::move(shifts)) {}

  /// Moves to the next posting, or at first to the first. Unless done(), front() then returns it.
  arrow::Status Advance() { return ++next_ < kept_.size() ? arrow::Status::OK() : Refill(); }
  bool done() const { return kept_.empty(); }
  const Posting& front() const { return kept_[next_]; }

 private:
  arrow::Status Refill() {
    kept_.clear();
    next_ = 0;
    while (kept_.empty() && !parts_.empty()) {
      ARROW_ASSIGN_OR_RAISE(const std::span<const Posting> postings, reader_.Next());
      if (postings.empty()) break;
      for (const Posting& posting : postings) Keep(posting);
    }
    return arrow::Status::OK();
  }

  void Keep(const Posting& posting) {
    auto part = std::ranges::upper_bound(parts_, posting.rows.begin, {},
                                         [](const SectionPart& next) { return next.rows.end; });
    for (; part != parts_.end() && part->rows.begin < posting.rows.end; ++part) {
      const int64_t shift = shifts_[part - parts_.begin()];
      kept_.push_back({posting.hash,
                       {std::max(posting.rows.begin, part->rows.begin) + shift,
                        std::min(posting.rows.end, part->rows.end) + shift}});
    }
  }

  PostingReader reader_;
  std::span<const SectionPart> parts_;
  std::vector<int64_t> shifts_;
  std::vector<Posting> kept_;
  size_t next_ = 0;
};

arrow::Result<std::string> MergePostings(std::deque<KeptPostings>& inputs, BlockWriter& out) {
  constexpr uint64_t kNoMore = UINT64_MAX;
  // A tournament. Rows ascend from one input to the next, so the input's number breaks ties.
  const size_t leaves = std::bit_ceil(inputs.size());
  std::vector<uint64_t> tree(2 * leaves, kNoMore);
  const auto advance = [&](size_t i) {
    KeptPostings& input = inputs[i];
    ARROW_RETURN_NOT_OK(input.Advance());
    uint64_t least = input.done() ? kNoMore : input.front().hash << kBelowHashBits | i;
    size_t node = leaves + i;
    for (; node > 1; node /= 2) {
      tree[node] = least;
      least = std::min(least, tree[node ^ 1]);
    }
    tree[node] = least;
    return arrow::Status::OK();
  };
  for (size_t i = 0; i < inputs.size(); ++i) ARROW_RETURN_NOT_OK(advance(i));
  PostingWriter writer(out);
  while (tree[1] != kNoMore) {
    const size_t i = LowBits(tree[1], kBelowHashBits);
    ARROW_RETURN_NOT_OK(writer.Add(inputs[i].front()));
    ARROW_RETURN_NOT_OK(advance(i));
  }
  return writer.Finish();
}

class PostingAudit final : public SectionAudit {
 public:
  explicit PostingAudit(Section section) : section_(std::move(section)) {}

  std::unique_ptr<AuditSink> MakeSink(RowId first_row, int64_t) const override {
    return std::make_unique<Sink>(first_row);
  }

  arrow::Result<uint64_t> StoredSum(std::span<const SectionPart> parts) const override {
    KeptPostings postings(section_, parts, std::vector<int64_t>(parts.size()), kMostAheadBytes);
    for (uint64_t sum = 0;;) {
      ARROW_RETURN_NOT_OK(postings.Advance());
      if (postings.done()) return sum;
      const auto& [hash, rows] = postings.front();
      for (RowId row = rows.begin; row < rows.end; ++row) sum += CombineHashes(hash, row);
    }
  }

 private:
  class Sink final : public AuditSink {
   public:
    explicit Sink(RowId row) : row_(row) {}

    void Add(std::span<const ColumnView> columns, RowRange rows) override {
      ForEachStoredHash(columns, rows,
                        [&](int64_t i, uint64_t hash) { sum += CombineHashes(hash, row_ + i); });
      row_ += rows.size();
    }
    void AddLists(const ColumnView& elements, std::span<const int32_t> starts) override {
      ForEachListedHash(elements, starts,
                        [&](int64_t i, uint64_t hash) { sum += CombineHashes(hash, row_ + i); });
      row_ += std::ssize(starts) - 1;
    }

   private:
    RowId row_;
  };

  Section section_;
};

/// Estimates a section's different hashes from its head, which tells only how many postings it has
/// and how long they are. A hash's first posting is far longer than its others, so this looks for
/// the number of hashes that explains the length if their rows are scattered evenly.
int64_t EstimateHashes(const Segments& segments, int64_t rows) {
  if (segments.size() == 0) return 0;
  constexpr double kRiceBits = 1.5;   // what a Rice code takes beyond the logarithm of the mean
  constexpr double kBlockBytes = 20;  // a block's header, checksum and entry in its directory
  double blocks = 0;
  for (size_t i = 0; i < segments.size(); ++i) {
    blocks += static_cast<double>(segments.directory(i).size - kChecksumBytes) / 8;
  }
  const auto count = static_cast<double>(std::max<int64_t>(rows, 1));
  const double postings = std::clamp((blocks - 0.5) * kBlockPostings, 1.0, count);
  const double bits =
      8 * (static_cast<double>(segments.start(segments.size())) - kBlockBytes * blocks);
  double low = 1;
  double high = postings;
  while (high > 1.01 * low) {
    const double hashes = std::sqrt(low * high);
    const double first = kStoredHashBits - std::log2(hashes) + kRiceBits + std::log2(count) +
                         2 * std::log2(postings / hashes) + 1;
    const double later = std::log2(count * hashes / postings) + kRiceBits;
    (hashes * first + (postings - hashes) * later < bits ? low : high) = hashes;
  }
  return std::llround(high);
}

class StoredHashFormat final : public SectionFormat {
 public:
  int version() const override { return 1; }

  std::unique_ptr<SectionBuilder> MakeBuilder(const SectionPlan&) const override {
    return std::make_unique<PostingBuilder>();
  }

  arrow::Result<std::string> Merge(std::span<const MergeInput> inputs, int64_t memory_bytes,
                                   BlockWriter& out) const override {
    std::deque<KeptPostings> kept;
    RowId next_row = 0;
    for (const MergeInput& input : inputs) {
      std::vector<int64_t> shifts;
      for (const SectionPart& part : input.kept) {
        shifts.push_back(next_row - part.rows.begin);
        next_row += part.rows.size();
      }
      kept.emplace_back(input.section, input.kept, std::move(shifts),
                        ReadAheadBytes(memory_bytes, inputs.size()));
    }
    return MergePostings(kept, out);
  }

  arrow::Result<std::unique_ptr<SectionAudit>> MakeAudit(const SectionPlan&,
                                                         const Section& section) const override {
    return std::make_unique<PostingAudit>(section);
  }

  PreparedQuery Prepare(const IndexDefinition& definition, Conjunction conditions,
                        const ProbeLimits& limits, int64_t table_rows) const override {
    std::vector<std::string_view> parts;
    const std::string_view reason =
        ChooseKeys(definition.fields, table_rows, conditions, limits, &parts);
    if (!reason.empty()) return {nullptr, reason};
    return {PrepareKeys(parts, definition.fields.size())};
  }

  SectionQuery PrepareKeys(std::span<const std::string_view> parts, size_t width) const override {
    std::vector<uint64_t> hashes(parts.size() / width);
    for (size_t i = 0; i < hashes.size(); ++i) {
      hashes[i] = KeyColumns::Hash({&parts[i * width], width}) >> kBelowHashBits;
    }
    return MakePostingQuery(std::move(hashes));
  }

  std::optional<int64_t> DistinctKeysOf(std::string_view head, int64_t rows) const override {
    return EstimateHashes(Segments(head), rows);
  }

  IndexParameters Describe(const IndexDefinition&,
                           std::span<const std::string_view>) const override {
    return {};
  }
};

}  // namespace

const SectionFormat& StoredHash() {
  static const auto& format = *new StoredHashFormat;
  return format;
}

}  // namespace hayfork::packs
