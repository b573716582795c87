// Finds the rows of some hashes in a section of postings.

#include <algorithm>
#include <atomic>
#include <utility>

#include "core/base/parallel.h"
#include "core/index/hash/postings.h"

namespace hayfork::packs {
namespace {

/// One round trip loads at most this many, which bounds a probe's memory at some tens of megabytes.
constexpr size_t kDirectoriesAtOnce = 512;
constexpr size_t kPostingBlocksAtOnce = 32 << 10;
/// Decoding this many blocks is worth another thread.
constexpr size_t kBlocksInTask = 128;

/// Hashes are even, so a block lies near where its hash says. This is eight standard deviations
/// for keys of a few rows each; a miss costs only the round trip that a hit saves.
constexpr int64_t kGuessBytes = 48 << 10;
constexpr size_t kMostGuesses = 8;

/// An entry of the head or of a directory, and the hashes that may lie under it.
struct Visit {
  size_t entry = 0;
  std::span<const uint64_t> hashes;
};

template <typename Entries>
std::vector<Visit> PlanVisits(const Entries& entries, std::span<const uint64_t> hashes) {
  std::vector<Visit> visits;
  for (const uint64_t& hash : hashes) {
    const RowRange found = entries.Find(hash);
    for (auto entry = static_cast<size_t>(found.begin); std::cmp_less(entry, found.end); ++entry) {
      if (visits.empty() || visits.back().entry != entry) visits.push_back({entry, {&hash, 1}});
      visits.back().hashes = {visits.back().hashes.data(), &hash + 1};
    }
  }
  return visits;
}

/// One query on one section.
class PostingSearch {
 public:
  PostingSearch(const Section& section, int64_t max_rows)
      : reader_(section.blocks), segments_(section.head), rows_(section.rows), room_(max_rows) {}

  arrow::Result<std::optional<RowSet>> Run(std::span<const uint64_t> hashes) {
    const std::vector<Visit> visits = PlanVisits(segments_, hashes);
    if (reader_.is_remote() && hashes.size() <= kMostGuesses && visits.size() <= kMostGuesses) {
      ARROW_RETURN_NOT_OK(Guess(visits));
    }
    for (size_t at = 0; at < visits.size() && room_ >= 0; at += kDirectoriesAtOnce) {
      const size_t count = std::min(kDirectoriesAtOnce, visits.size() - at);
      ARROW_RETURN_NOT_OK(SearchSegments({visits.data() + at, count}));
    }
    if (room_ >= 0) ARROW_RETURN_NOT_OK(SearchBlocks());
    if (room_ < 0) return std::nullopt;
    return RowSet::Union(std::move(found_));
  }

 private:
  struct BlockVisit {
    uint64_t first_hash = 0;
    std::span<const uint64_t> hashes;
  };

  std::vector<BlockRef> DirectoriesOf(std::span<const Visit> visits) const {
    std::vector<BlockRef> directories;
    directories.reserve(visits.size());
    for (const Visit& visit : visits) directories.push_back(segments_.directory(visit.entry));
    return directories;
  }

  arrow::Status Guess(std::span<const Visit> visits) {
    std::vector<BlockRef> guesses;
    for (const auto& [segment, hashes] : visits) {
      const uint64_t low = segments_.hash(segment);
      const uint64_t high = segment + 1 < segments_.size() ? segments_.hash(segment + 1)
                                                           : uint64_t{1} << kStoredHashBits;
      const int64_t begin = segments_.start(segment);
      const int64_t end = segments_.directory(segment).offset;
      const int64_t size = std::min(kGuessBytes, end - begin);
      if (size < kChecksumBytes) return Damaged("its segments are out of order");
      for (const uint64_t hash : hashes) {
        const auto middle = static_cast<int64_t>(Int128{end - begin} * (hash - low) /
                                                 std::max<uint64_t>(high - low, 1));
        guesses.push_back({std::clamp(begin + middle - size / 2, begin, end - size), size});
      }
    }
    return reader_.Anticipate(DirectoriesOf(visits), guesses);
  }

  arrow::Status SearchSegments(std::span<const Visit> visits) {
    ARROW_ASSIGN_OR_RAISE(const auto loaded, reader_.Load(DirectoriesOf(visits)));
    for (size_t i = 0; i < visits.size() && room_ >= 0; ++i) {
      const Directory directory(loaded[i]->payload(), segments_.start(visits[i].entry));
      for (const auto& [entry, hashes] : PlanVisits(directory, visits[i].hashes)) {
        const uint64_t first_hash = directory.hash(entry);
        blocks_.push_back(directory.block(entry));
        block_visits_.push_back({first_hash, hashes});
        // A block between two starts with one hash is full of it, and that hash is wanted.
        if (entry + 1 < directory.size() && directory.hash(entry + 1) == first_hash) {
          sure_rows_ += kBlockPostings;
        }
      }
      if (sure_rows_ > room_) {
        room_ = -1;
      } else if (blocks_.size() >= kPostingBlocksAtOnce) {
        ARROW_RETURN_NOT_OK(SearchBlocks());
      }
    }
    return arrow::Status::OK();
  }

  arrow::Status SearchBlocks() {
    ARROW_ASSIGN_OR_RAISE(const auto loaded, reader_.Load(blocks_));
    std::vector<std::vector<RowRange>> found((loaded.size() + kBlocksInTask - 1) / kBlocksInTask);
    const auto search = [&](int64_t task) -> arrow::Status {
      const size_t end = std::min(loaded.size(), (task + 1) * kBlocksInTask);
      int64_t rows = 0;
      for (size_t i = task * kBlocksInTask; i < end && rows <= room_; ++i) {
        const BlockVisit& visit = block_visits_[i];
        const uint64_t* wanted = visit.hashes.data();
        const auto keep = [&](const Posting& posting) {
          while (*wanted < posting.hash) ++wanted;
          if (*wanted != posting.hash) return;
          found[task].push_back(posting.rows);
          rows += posting.rows.size();
        };
        ARROW_RETURN_NOT_OK(DecodePostings(loaded[i]->payload(), visit.first_hash,
                                           visit.hashes.back(), rows_, keep));
      }
      room_ -= rows;
      return arrow::Status::OK();
    };
    ARROW_RETURN_NOT_OK(ParallelFor(std::ssize(found), found.size() > 1 ? CoreCount() : 1, search));
    for (const std::vector<RowRange>& each : found)
      found_.insert(found_.end(), each.begin(), each.end());
    blocks_.clear();
    block_visits_.clear();
    sure_rows_ = 0;
    return arrow::Status::OK();
  }

  BlockReader reader_;
  Segments segments_;
  int64_t rows_;
  /// How many more rows may be found. Negative once there are too many.
  std::atomic<int64_t> room_;
  /// Blocks still to be searched, and how many rows they will give at least.
  std::vector<BlockRef> blocks_;
  std::vector<BlockVisit> block_visits_;
  int64_t sure_rows_ = 0;
  std::vector<RowRange> found_;
};

}  // namespace

SectionQuery MakePostingQuery(std::vector<uint64_t> hashes) {
  std::ranges::sort(hashes);
  hashes.erase(std::ranges::unique(hashes).begin(), hashes.end());
  return [hashes = std::move(hashes)](const Section& section, int64_t max_rows) {
    return PostingSearch(section, max_rows).Run(hashes);
  };
}

}  // namespace hayfork::packs
