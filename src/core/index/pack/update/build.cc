#include "core/index/pack/update/build.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>
#include <utility>

#include "core/base/parallel.h"
#include "core/index/pack/update/assemble.h"
#include "core/index/pack/update/feed.h"

namespace hayfork::packs {
namespace {

/// With this many parts each, the threads end at about the same time.
constexpr int64_t kPartsPerThread = 8;
/// Opening a row group costs about as much as indexing this many rows.
constexpr int64_t kRowsPerOpening = 1000;
constexpr int64_t kLeastPartRows = 16 << 10;

struct GroupToRead {
  const DescribedFile* file = nullptr;
  size_t number = 0;
  /// Its even fraction of the file's size, for reporting progress.
  int64_t bytes = 0;

  int64_t rows() const { return file->description.row_groups[number]; }
};

/// A finished region of blocks that waits to go into a pack.
struct StagedRegion {
  std::string bytes;
  /// The file that holds the bytes instead, if memory was short.
  std::optional<BlockFile> spill;
};

/// Keeps staged regions in a quarter of a job's memory, and spills the rest to files that it
/// removes when it is destroyed. Any thread may use it.
class RegionStore {
 public:
  static constexpr uint64_t kSalt = 0;

  explicit RegionStore(Job& job) : job_(job) {}
  ~RegionStore() {
    for (const std::string& path : spills_) {
      const arrow::Status status = job_.Remove(path);
      if (!status.ok()) job_.Warn(status.message() + "; a later update will remove it");
    }
  }

  /// Stages `bytes`, which are blocks that were written with kSalt.
  arrow::Result<StagedRegion> Keep(std::string bytes) {
    const int64_t size = std::ssize(bytes);
    const int64_t memory = job_.options().memory_bytes;
    const int64_t held = held_bytes_.fetch_add(size) + size;
    // A small region would need as much memory for being read back.
    if (held <= memory / 4 || size <= std::min<int64_t>(memory / 256, 16 << 10)) {
      bytes.shrink_to_fit();
      return StagedRegion{std::move(bytes)};
    }
    held_bytes_ -= size;
    const FileName name{job_.NewId(), FileName::kSpill};
    ARROW_ASSIGN_OR_RAISE(const auto output, job_.Create(name));
    ARROW_RETURN_NOT_OK(output->Write(bytes));
    ARROW_RETURN_NOT_OK(output->Commit());
    const std::scoped_lock lock(mutex_);
    spills_.push_back(job_.PathOf(name));
    return StagedRegion{.spill = job_.FileAt({spills_.back(), FileInfo::kFile, size})};
  }

  /// Opens a region, which must not move while the reader is in use.
  BlockReader Open(const StagedRegion& region) const {
    if (!region.spill) return {region.bytes, kSalt, job_.context()};
    return {*region.spill, {0, region.spill->info.size}, kSalt, job_.context()};
  }

 private:
  Job& job_;
  std::atomic<int64_t> held_bytes_ = 0;
  std::mutex mutex_;
  std::vector<std::string> spills_;
};

struct StagedSection {
  StagedRegion region;
  std::string head;
  int64_t rows = 0;
  int64_t fragments = 0;
};

struct StagedMaps {
  StagedRegion region;
  std::vector<BlockRef> maps;
};

/// The consecutive row groups that one thread takes, and what it has made of them.
struct BuildPart {
  std::span<const GroupToRead> groups;
  std::vector<StagedMaps> maps;
  /// The sections of each index.
  std::vector<std::vector<StagedSection>> sections;
};

/// Ends a builder's section whenever it has grown too large.
class StagingBuilder {
 public:
  StagingBuilder(std::unique_ptr<SectionBuilder> builder, int64_t memory_bytes, RegionStore& store,
                 std::vector<StagedSection>& sections)
      : builder_(std::move(builder)),
        memory_bytes_(memory_bytes),
        store_(store),
        sections_(sections) {}

  SectionSink* sink() const { return builder_.get(); }

  arrow::Status AfterFragment(int64_t rows) {
    next_.rows += rows;
    ++next_.fragments;
    const bool full =
        builder_->memory_bytes() >= memory_bytes_ || next_.rows > kMaxBuiltRows - kMaxFragmentRows;
    return full ? Finish() : arrow::Status::OK();
  }

  arrow::Status Finish() {
    if (next_.fragments == 0) return arrow::Status::OK();
    std::string bytes;
    BlockWriter out(&bytes, RegionStore::kSalt);
    ARROW_ASSIGN_OR_RAISE(next_.head, builder_->Finish(out));
    ARROW_ASSIGN_OR_RAISE(next_.region, store_.Keep(std::move(bytes)));
    sections_.push_back(std::exchange(next_, {}));
    return arrow::Status::OK();
  }

 private:
  std::unique_ptr<SectionBuilder> builder_;
  int64_t memory_bytes_;
  RegionStore& store_;
  std::vector<StagedSection>& sections_;
  StagedSection next_;
};

class PackBuild {
 public:
  PackBuild(Job& job, PackSource& source, const PackRequest& request)
      : job_(job),
        source_(source),
        request_(request),
        store_(job),
        builder_bytes_(job.options().memory_bytes / 8 / job.threads() /
                       (std::ssize(request.indexes) + 1)) {}

  arrow::Status Run() {
    ListGroups();
    PlanSections();
    PlanParts();
    ARROW_RETURN_NOT_OK(ParallelFor(std::ssize(parts_), job_.threads(),
                                    [&](int64_t i) { return BuildSections(parts_[i]); }));
    ARROW_ASSIGN_OR_RAISE(auto output, job_.Create(request_.name));
    PackWriter writer(std::move(output), request_.name.id);
    ARROW_RETURN_NOT_OK(WriteFiles(writer));
    ARROW_RETURN_NOT_OK(WriteSections(job_, Recipes(), writer));
    return writer.Commit({}, job_.Now());
  }

 private:
  void ListGroups() {
    for (const DescribedFile& file : request_.files) {
      const int64_t size = file.listed->info->size;
      const int64_t count = std::ssize(file.description.row_groups);
      for (int64_t i = 0; i < count; ++i) {
        groups_.push_back(
            {&file, static_cast<size_t>(i), size / count + (i == 0 ? size % count : 0)});
      }
      if (count == 0) job_.Advance(size);
    }
  }

  /// Extrapolates the table's number of fragments from these files.
  void PlanSections() {
    for (const LiveIndex* index : request_.indexes) {
      int64_t fragments = 0;
      int64_t bytes = 0;
      for (const GroupToRead& group : groups_) {
        fragments += CountFragments(group.rows(), index->stored.fragment_rows);
        bytes += group.bytes;
      }
      if (bytes > 0) {
        fragments = static_cast<int64_t>(Int128{fragments} * request_.table_bytes / bytes);
      }
      plans_.push_back({&index->definition, fragments, ScratchBytes(job_, request_.indexes)});
    }
  }

  void PlanParts() {
    int64_t all = 0;
    for (const GroupToRead& group : groups_) all += group.rows() + kRowsPerOpening;
    const int64_t each = std::max(kLeastPartRows, all / (kPartsPerThread * job_.threads()));
    for (size_t first = 0, end = 0; first < groups_.size(); first = end) {
      for (int64_t rows = 0; end < groups_.size() && rows < each; ++end) {
        rows += groups_[end].rows() + kRowsPerOpening;
      }
      parts_.push_back({.groups = {&groups_[first], end - first}});
    }
  }

  arrow::Status BuildSections(BuildPart& part) {
    part.sections.resize(plans_.size());
    std::deque<StagingBuilder> builders;
    std::vector<Feed> feeds;
    for (size_t i = 0; i < plans_.size(); ++i) {
      const LiveIndex* index = request_.indexes[i];
      StagingBuilder& builder = builders.emplace_back(index->format().MakeBuilder(plans_[i]),
                                                      builder_bytes_, store_, part.sections[i]);
      feeds.push_back({index, builder.sink(),
                       [&builder](int64_t rows) { return builder.AfterFragment(rows); }});
    }
    for (std::span<const GroupToRead> left = part.groups; !left.empty();) {
      std::string bytes;
      BlockWriter out(&bytes, RegionStore::kSalt);
      StagedMaps& staged = part.maps.emplace_back();
      for (; !left.empty() && out.size() < builder_bytes_; left = left.subspan(1)) {
        const arrow::Result<std::string> map = ReadGroup(left.front(), feeds);
        if (IsChangedFile(map.status())) request_.on_changed(*left.front().file->listed);
        ARROW_RETURN_NOT_OK(map);
        ARROW_ASSIGN_OR_RAISE(staged.maps.emplace_back(), out.Add(*map));
      }
      ARROW_ASSIGN_OR_RAISE(staged.region, store_.Keep(std::move(bytes)));
    }
    for (StagingBuilder& builder : builders) ARROW_RETURN_NOT_OK(builder.Finish());
    return arrow::Status::OK();
  }

  /// Feeds a row group to the builders, and returns its map.
  arrow::Result<std::string> ReadGroup(const GroupToRead& group, std::span<const Feed> feeds) {
    ARROW_RETURN_NOT_OK(job_.context().CheckCancelled());
    const FileInfo& info = *group.file->listed->info;
    const FileDescription& description = group.file->description;
    ARROW_ASSIGN_OR_RAISE(std::string map, source_.MapRowGroup(info, description, group.number));
    ARROW_RETURN_NOT_OK(FeedRowGroup(job_, source_, info, description, group.number, feeds));
    job_.Advance(group.bytes);
    return map;
  }

  arrow::Status WriteFiles(PackWriter& writer) const {
    const DescribedFile* next = request_.files.data();
    const auto end_files_before = [&](const DescribedFile* file) {
      for (; next != file; ++next) {
        writer.AddFile(next->listed->Name(next->description.content), next->description.schema);
      }
    };
    const GroupToRead* group = groups_.data();
    for (const BuildPart& part : parts_) {
      for (const auto& [region, maps] : part.maps) {
        BlockStream stream(store_.Open(region), builder_bytes_);
        for (const BlockRef block : maps) {
          end_files_before(group->file);
          ARROW_ASSIGN_OR_RAISE(const std::string_view map, stream.Read(block));
          ARROW_RETURN_NOT_OK(
              writer.AddRowGroup(group->rows(), group->file->description.content.version, map));
          ++group;
        }
      }
    }
    end_files_before(request_.files.data() + request_.files.size());
    return writer.EndFiles();
  }

  std::vector<SectionRecipe> Recipes() const {
    std::vector<SectionRecipe> recipes;
    for (size_t i = 0; i < plans_.size(); ++i) {
      SectionRecipe& recipe = recipes.emplace_back(SectionRecipe{request_.indexes[i]});
      for (const BuildPart& part : parts_) {
        for (const auto& [region, head, rows, fragments] : part.sections[i]) {
          recipe.inputs.push_back({Section{store_.Open(region), head, rows, fragments},
                                   {SectionPart{{0, rows}, {0, fragments}}}});
        }
      }
    }
    return recipes;
  }

  Job& job_;
  PackSource& source_;
  const PackRequest& request_;
  RegionStore store_;
  /// The memory that each thread may spend on each index's builder, and on the maps.
  int64_t builder_bytes_;
  std::vector<GroupToRead> groups_;
  std::vector<SectionPlan> plans_;
  std::vector<BuildPart> parts_;
};

}  // namespace

arrow::Status BuildPack(Job& job, PackSource& source, const PackRequest& request) {
  return PackBuild(job, source, request).Run();
}

}  // namespace hayfork::packs
