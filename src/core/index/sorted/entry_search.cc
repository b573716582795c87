#include "core/index/sorted/entry_search.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "core/index/sorted/entry_blocks.h"

namespace hayfork::packs {
namespace {

/// One round trip of a probe loads at most this many blocks, and one of a walk the second number.
constexpr size_t kProbedBlocksAtOnce = 4096;
constexpr int64_t kWalkedBlocksAtOnce = 64;

/// A probe decodes whole blocks. It declines if they hold this many entries for each row that it
/// may find.
constexpr int64_t kDecodedPerRow = 32;

arrow::Result<std::vector<std::shared_ptr<const EntryDirectory>>> LoadDirectories(
    const Section& section, std::span<const BlockRef> places) {
  return section.blocks.Load<EntryDirectory>(
      places, [](size_t, std::string_view payload) { return EntryDirectory::Parse(payload); });
}

/// The children of one level that a probe has to read.
struct ChildVisits {
  std::vector<BlockRef> places;
  /// For each child, the numbers of the ranges that may reach into it.
  std::vector<RowRange> ranges;
  /// How many entries the children hold, and how many of those are sure to match.
  int64_t entries = 0;
  int64_t sure_entries = 0;

  void Add(const EntryDirectory& directory, const TupleRanges& all, RowRange numbers) {
    int64_t visited = -1;
    for (int64_t i = numbers.begin; i < numbers.end && entries <= ByteReader::kMaxNumber; ++i) {
      const RowRange children = directory.Find(all.lows[i], all.highs[i]);
      for (int64_t child = std::max(children.begin, visited); child < children.end; ++child) {
        if (child > visited) {
          places.push_back(directory.places[child]);
          ranges.push_back({i, i});
          entries += directory.counts[child];
          if (child > children.begin && child + 1 < children.end) {
            sure_entries += directory.counts[child];
          }
          visited = child;
        }
        ranges.back().end = i + 1;
      }
    }
  }

  bool Exceed(int64_t max_rows) const {
    return sure_entries > max_rows || entries > ByteReader::kMaxNumber;
  }
};

arrow::Result<std::optional<RowSet>> FindEntries(const Section& section, const TupleRanges& ranges,
                                                 int64_t max_rows) {
  ARROW_ASSIGN_OR_RAISE(const EntryHead head, EntryHead::Parse(section.head));
  // A limit of all the rows is none, even for lists, which may have more entries than rows.
  if (max_rows >= section.rows) max_rows = ByteReader::kMaxNumber;
  ChildVisits segments;
  segments.Add(head.segments, ranges,
               {0, static_cast<int64_t>(ranges.lows.LowerBound(head.last_entry))});
  if (segments.Exceed(max_rows)) return std::nullopt;

  ARROW_ASSIGN_OR_RAISE(const auto directories, LoadDirectories(section, segments.places));
  ChildVisits blocks;
  for (size_t i = 0; i < directories.size(); ++i) {
    blocks.Add(*directories[i], ranges, segments.ranges[i]);
  }
  if (blocks.Exceed(max_rows) || blocks.entries / kDecodedPerRow > std::max<int64_t>(max_rows, 256))
    return std::nullopt;

  std::vector<RowId> rows;
  for (size_t at = 0; at < blocks.places.size(); at += kProbedBlocksAtOnce) {
    const size_t count = std::min(kProbedBlocksAtOnce, blocks.places.size() - at);
    ARROW_ASSIGN_OR_RAISE(const auto loaded, section.blocks.Load({&blocks.places[at], count}));
    for (size_t i = 0; i < count; ++i) {
      const RowRange numbers = blocks.ranges[at + i];
      ARROW_ASSIGN_OR_RAISE(
          const ByteStrings entries,
          DecodeEntries(loaded[i]->payload(), section.rows, ranges.highs[numbers.end - 1]));
      ranges.ForEachMatch(entries, numbers.begin, [&](size_t begin, size_t end) {
        for (; begin < end; ++begin) rows.push_back(RowOfEntry(entries[begin]));
      });
      if (std::ssize(rows) > max_rows) return std::nullopt;
    }
  }
  return RowSet::Of(std::move(rows));
}

/// A load that fails changes nothing here, so the call can be made again.
class EntryWalk {
 public:
  EntryWalk(TupleRange range, bool backwards) : range_(std::move(range)), backwards_(backwards) {}

  arrow::Result<EntrySpan> operator()(const Section& section) {
    if (!started_) {
      ARROW_ASSIGN_OR_RAISE(const EntryHead head, EntryHead::Parse(section.head));
      if (range_.low <= head.last_entry) segments_ = PlacesIn(head.segments);
      started_ = true;
    }
    while (true) {
      if (!loaded_.empty()) {
        ARROW_ASSIGN_OR_RAISE(ByteStrings entries,
                              DecodeEntries(loaded_.front()->payload(), section.rows));
        loaded_.pop_front();
        const size_t begin = entries.LowerBound(range_.low);
        const size_t end = entries.LowerBound(range_.high);
        if (begin < end)
          return EntrySpan{std::make_shared<const ByteStrings>(std::move(entries)), begin, end};
      } else if (!blocks_.empty()) {
        ARROW_RETURN_NOT_OK(LoadBlocks(section));
      } else if (!segments_.empty()) {
        ARROW_ASSIGN_OR_RAISE(const auto directories,
                              LoadDirectories(section, {&segments_.front(), 1}));
        segments_.pop_front();
        blocks_ = PlacesIn(*directories.front());
      } else {
        return EntrySpan();
      }
    }
  }

 private:
  /// Returns the children that the range reaches, in the walk's order.
  std::deque<BlockRef> PlacesIn(const EntryDirectory& directory) const {
    const RowRange children = directory.Find(range_.low, range_.high);
    std::deque<BlockRef> places(directory.places.begin() + children.begin,
                                directory.places.begin() + children.end);
    if (backwards_) std::ranges::reverse(places);
    return places;
  }

  arrow::Status LoadBlocks(const Section& section) {
    const auto end = blocks_.begin() + std::min<int64_t>(ahead_, std::ssize(blocks_));
    ARROW_ASSIGN_OR_RAISE(const auto blocks,
                          section.blocks.Load(std::vector(blocks_.begin(), end)));
    loaded_.assign(blocks.begin(), blocks.end());
    blocks_.erase(blocks_.begin(), end);
    ahead_ = std::min(4 * ahead_, kWalkedBlocksAtOnce);
    return arrow::Status::OK();
  }

  TupleRange range_;
  bool backwards_;
  bool started_ = false;
  int64_t ahead_ = 1;
  std::deque<BlockRef> segments_;
  std::deque<BlockRef> blocks_;
  std::deque<std::shared_ptr<const Block>> loaded_;
};

}  // namespace

SectionQuery MakeEntryQuery(TupleRanges ranges) {
  return [ranges = std::move(ranges)](const Section& section, int64_t max_rows) {
    return FindEntries(section, ranges, max_rows);
  };
}

SectionWalk MakeEntryWalk(const TupleRange& range, bool backwards) {
  return EntryWalk(range, backwards);
}

}  // namespace hayfork::packs
