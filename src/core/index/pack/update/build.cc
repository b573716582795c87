#include "core/index/pack/update/build.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "core/base/parallel.h"
#include "core/index/pack/update/assemble.h"
#include "core/index/pack/update/feed.h"
#include "core/index/pack/update/pieces.h"

namespace hayfork::packs {
namespace {

/// Enough for the threads to end at about the same time.
constexpr int64_t kTasksPerThread = 8;
/// Opening a row group costs about as much as indexing this many rows.
constexpr int64_t kRowsPerOpening = 1000;
constexpr int64_t kLeastTaskRows = 16 << 10;

struct GroupToRead {
  const DescribedFile* file = nullptr;
  size_t number = 0;
  /// Its share of the file.
  int64_t bytes = 0;

  int64_t rows() const { return file->description.row_groups[number]; }
};

struct SectionPiece {
  Piece piece;
  std::string head;
  int64_t rows = 0;
  int64_t fragments = 0;
};

struct MapsPiece {
  Piece piece;
  std::vector<BlockRef> maps;
};

/// A run of row groups, and what a thread has made of them.
struct BuildTask {
  std::span<const GroupToRead> groups;
  std::vector<MapsPiece> maps;
  /// For each index.
  std::vector<std::vector<SectionPiece>> sections;
};

/// Ends a builder's section whenever it has grown too large.
class PieceBuilder {
 public:
  PieceBuilder(std::unique_ptr<SectionBuilder> builder, int64_t memory_bytes, PieceStore& store,
               std::vector<SectionPiece>& pieces)
      : builder_(std::move(builder)), memory_bytes_(memory_bytes), store_(store), pieces_(pieces) {}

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
    BlockWriter out(&bytes, PieceStore::kSalt);
    ARROW_ASSIGN_OR_RAISE(next_.head, builder_->Finish(out));
    ARROW_ASSIGN_OR_RAISE(next_.piece, store_.Keep(std::move(bytes)));
    pieces_.push_back(std::exchange(next_, {}));
    return arrow::Status::OK();
  }

 private:
  std::unique_ptr<SectionBuilder> builder_;
  int64_t memory_bytes_;
  PieceStore& store_;
  std::vector<SectionPiece>& pieces_;
  SectionPiece next_;
};

class PackBuild {
 public:
  PackBuild(Job& job, PackSource& source, const PackOrder& order)
      : job_(job),
        source_(source),
        order_(order),
        store_(job),
        builder_bytes_(job.options().memory_bytes / 8 / job.threads() /
                       (std::ssize(order.indexes) + 1)) {}

  arrow::Status Run() {
    ListGroups();
    PlanSections();
    PlanTasks();
    ARROW_RETURN_NOT_OK(ParallelFor(std::ssize(tasks_), job_.threads(),
                                    [&](int64_t i) { return RunTask(tasks_[i]); }));
    ARROW_ASSIGN_OR_RAISE(auto output, job_.Create(order_.name));
    PackWriter writer(std::move(output), order_.name.id);
    ARROW_RETURN_NOT_OK(WriteFiles(writer));
    ARROW_RETURN_NOT_OK(WriteSections(job_, Recipes(), writer));
    return writer.Commit({}, job_.Now());
  }

 private:
  void ListGroups() {
    for (const DescribedFile& file : order_.files) {
      const int64_t size = file.listed->info->size;
      const int64_t count = std::ssize(file.description.row_groups);
      for (int64_t i = 0; i < count; ++i) {
        groups_.push_back(
            {&file, static_cast<size_t>(i), size / count + (i == 0 ? size % count : 0)});
      }
      if (count == 0) job_.Advance(size);
    }
  }

  /// Takes these files for a fair sample of the table.
  void PlanSections() {
    for (const LiveIndex* index : order_.indexes) {
      int64_t fragments = 0;
      int64_t bytes = 0;
      for (const GroupToRead& group : groups_) {
        fragments += CountFragments(group.rows(), index->stored.fragment_rows);
        bytes += group.bytes;
      }
      if (bytes > 0) {
        fragments = static_cast<int64_t>(Int128{fragments} * order_.table_bytes / bytes);
      }
      plans_.push_back({&index->definition, fragments, ScratchBytes(job_, order_.indexes)});
    }
  }

  void PlanTasks() {
    int64_t all = 0;
    for (const GroupToRead& group : groups_) all += group.rows() + kRowsPerOpening;
    const int64_t each = std::max(kLeastTaskRows, all / (kTasksPerThread * job_.threads()));
    for (size_t first = 0, end = 0; first < groups_.size(); first = end) {
      for (int64_t rows = 0; end < groups_.size() && rows < each; ++end) {
        rows += groups_[end].rows() + kRowsPerOpening;
      }
      tasks_.push_back({.groups = {&groups_[first], end - first}});
    }
  }

  arrow::Status RunTask(BuildTask& task) {
    task.sections.resize(plans_.size());
    std::deque<PieceBuilder> builders;
    std::vector<Feed> feeds;
    for (size_t i = 0; i < plans_.size(); ++i) {
      const LiveIndex* index = order_.indexes[i];
      PieceBuilder& builder = builders.emplace_back(index->format().MakeBuilder(plans_[i]),
                                                    builder_bytes_, store_, task.sections[i]);
      feeds.push_back({index, builder.sink(),
                       [&builder](int64_t rows) { return builder.AfterFragment(rows); }});
    }
    for (std::span<const GroupToRead> left = task.groups; !left.empty();) {
      std::string bytes;
      BlockWriter out(&bytes, PieceStore::kSalt);
      MapsPiece& piece = task.maps.emplace_back();
      for (; !left.empty() && out.size() < builder_bytes_; left = left.subspan(1)) {
        const arrow::Result<std::string> map = ReadGroup(left.front(), feeds);
        if (IsChangedFile(map.status())) order_.on_changed(*left.front().file->listed);
        ARROW_RETURN_NOT_OK(map);
        ARROW_ASSIGN_OR_RAISE(piece.maps.emplace_back(), out.Add(*map));
      }
      ARROW_ASSIGN_OR_RAISE(piece.piece, store_.Keep(std::move(bytes)));
    }
    for (PieceBuilder& builder : builders) ARROW_RETURN_NOT_OK(builder.Finish());
    return arrow::Status::OK();
  }

  /// Returns its map.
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
    const DescribedFile* next = order_.files.data();
    const auto end_files_before = [&](const DescribedFile* file) {
      for (; next != file; ++next) {
        writer.AddFile(next->listed->Name(next->description.content), next->description.schema);
      }
    };
    const GroupToRead* group = groups_.data();
    for (const BuildTask& task : tasks_) {
      for (const auto& [piece, maps] : task.maps) {
        BlockStream stream(store_.Open(piece), builder_bytes_);
        for (const BlockRef block : maps) {
          end_files_before(group->file);
          ARROW_ASSIGN_OR_RAISE(const std::string_view map, stream.Read(block));
          ARROW_RETURN_NOT_OK(
              writer.AddRowGroup(group->rows(), group->file->description.content.version, map));
          ++group;
        }
      }
    }
    end_files_before(order_.files.data() + order_.files.size());
    return writer.EndFiles();
  }

  std::vector<SectionRecipe> Recipes() const {
    std::vector<SectionRecipe> recipes;
    for (size_t i = 0; i < plans_.size(); ++i) {
      SectionRecipe& recipe = recipes.emplace_back(SectionRecipe{order_.indexes[i]});
      for (const BuildTask& task : tasks_) {
        for (const auto& [piece, head, rows, fragments] : task.sections[i]) {
          recipe.inputs.push_back({Section{store_.Open(piece), head, rows, fragments},
                                   {SectionPart{{0, rows}, {0, fragments}}}});
        }
      }
    }
    return recipes;
  }

  Job& job_;
  PackSource& source_;
  const PackOrder& order_;
  PieceStore store_;
  /// For each index's builder, and for the maps, on each thread.
  int64_t builder_bytes_;
  std::vector<GroupToRead> groups_;
  std::vector<SectionPlan> plans_;
  std::vector<BuildTask> tasks_;
};

}  // namespace

arrow::Status BuildPack(Job& job, PackSource& source, const PackOrder& order) {
  return PackBuild(job, source, order).Run();
}

}  // namespace hayfork::packs
