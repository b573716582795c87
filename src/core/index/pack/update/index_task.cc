#include "core/index/pack/update/index_task.h"

#include <algorithm>
#include <mutex>
#include <numeric>
#include <utility>

#include "core/base/even_runs.h"
#include "core/base/parallel.h"
#include "core/index/pack/update/build.h"
#include "core/index/pack/update/merge.h"

namespace hayfork::packs {
namespace {

constexpr int64_t kMostFilesPerCommit = 4096;
/// Less data than this is not worth a task of its own and a merge.
constexpr int64_t kLeastBytesPerWorker = 256 << 10;

class TaskExecution {
 public:
  TaskExecution(Job& job, const DataListing& listing, const IndexTask& task)
      : job_(job), source_(listing.data().source), listing_(listing), task_(task) {}

  TaskReport Run() && {
    report_.status = task_.kind == IndexTask::kMerge ? Merge() : HashOrIndex();
    return std::move(report_);
  }

 private:
  arrow::Status HashOrIndex() {
    ARROW_ASSIGN_OR_RAISE(const std::vector<DescribedFile> files, Describe());
    if (task_.kind == IndexTask::kIndex && !files.empty()) {
      const PackRequest request{files, task_.indexes, task_.table_bytes, NewName(),
                                [this](const ListedFile& file) { NoteChanged(file); }};
      ARROW_RETURN_NOT_OK(BuildPack(job_, source_, request));
      report_.pack_id = request.name.id;
    }
    for (const auto& [listed, description] : files) {
      const std::vector<int64_t>& groups = description.row_groups;
      report_.files.push_back({static_cast<size_t>(listed - &listing_[0]), description.content,
                               std::reduce(groups.begin(), groups.end())});
    }
    return arrow::Status::OK();
  }

  arrow::Status Merge() {
    const FileName name = NewName();
    arrow::Status status = MergePacks(job_, task_, name);
    if (status.ok()) report_.pack_id = name.id;
    if (!IsDamaged(status)) return status;
    for (const SurveyedPack* input : task_.packs) {
      const arrow::Status check = input->pack.CheckBody(job_.context());
      if (!IsDamaged(check)) ARROW_RETURN_NOT_OK(check);
      const std::string& path = input->pack.info().path;
      if (!check.ok()) report_.damaged.emplace_back(path, DescribeUnusable(path, check));
    }
    return report_.damaged.empty() ? status : arrow::Status::OK();
  }

  FileName NewName() {
    return {job_.NewId(), task_.makes_draft ? FileName::kDraft : FileName::kPack};
  }

  /// Describes those of the task's files that have not changed. A hashing task only hashes them.
  arrow::Result<std::vector<DescribedFile>> Describe() {
    std::vector<DescribedFile> files(task_.files.size());
    ARROW_RETURN_NOT_OK(ParallelFor(std::ssize(files), job_.threads(), [&](int64_t i) {
      ARROW_RETURN_NOT_OK(job_.context().CheckCancelled());
      const ListedFile& file = listing_[task_.files[i]];
      const bool hashing = task_.kind == IndexTask::kHash;
      FileDescription& description = files[i].description;
      arrow::Status status = hashing ? source_.Identify(*file.info).Value(&description.content)
                                     : source_.Describe(*file.info).Value(&description);
      if (hashing || !status.ok()) job_.Advance(file.info->size);
      if (status.ok()) files[i].listed = &file;
      if (!IsChangedFile(status)) return status;
      NoteChanged(file);
      return arrow::Status::OK();
    }));
    std::erase_if(files, [](const DescribedFile& file) { return file.listed == nullptr; });
    return files;
  }

  void NoteChanged(const ListedFile& file) {
    const std::scoped_lock lock(mutex_);
    report_.changed.push_back(&file - &listing_[0]);
  }

  Job& job_;
  PackSource& source_;
  const DataListing& listing_;
  const IndexTask& task_;
  std::mutex mutex_;
  TaskReport report_;
};

}  // namespace

TaskReport RunIndexTask(Job& job, const DataListing& listing, const IndexTask& task) {
  return TaskExecution(job, listing, task).Run();
}

int64_t TaskRunner::BytesOf(std::span<const size_t> places) const {
  int64_t bytes = 0;
  for (const size_t place : places) bytes += listing_[place].info->size;
  return bytes;
}

std::vector<std::vector<size_t>> TaskRunner::Divide(std::span<const size_t> places) const {
  const int64_t bytes = BytesOf(places);
  const int64_t commit_bytes = job_.options().commit_bytes;
  // Rounded, so that a small remainder does not cost a merge.
  int64_t count = std::max((bytes + commit_bytes / 2) / commit_bytes,
                           (std::ssize(places) - 1) / kMostFilesPerCommit + 1);
  const int64_t workers =
      std::clamp<int64_t>(bytes / kLeastBytesPerWorker, 1, listing_.data().workers.count);
  count = (count + workers - 1) / workers * workers;

  std::vector<int64_t> sizes(places.size());
  std::ranges::transform(places, sizes.begin(), [&](size_t i) { return listing_[i].info->size; });
  std::vector<std::vector<size_t>> batches;
  for (const auto& [begin, end] : EvenRuns(sizes, count, 2 * kMostFilesPerCommit)) {
    batches.emplace_back(places.begin() + begin, places.begin() + end);
  }
  return batches;
}

arrow::Status TaskRunner::Run(std::span<const IndexTask> tasks, const Listener& on_report) const {
  if (!has_workers() || tasks.empty()) {
    for (const IndexTask& task : tasks) {
      const TaskReport report = RunIndexTask(job_, listing_, task);
      ARROW_RETURN_NOT_OK(on_report(task, report) & report.status);
    }
    return arrow::Status::OK();
  }
  std::vector<EncodedTask> encoded;
  encoded.reserve(tasks.size());
  for (const IndexTask& task : tasks) encoded.push_back(EncodeTask(task, listing_));
  ARROW_ASSIGN_OR_RAISE(const std::vector<std::string> replies,
                        listing_.data().workers.run(encoded));
  arrow::Status status;
  for (size_t i = 0; i < tasks.size(); ++i) {
    ARROW_ASSIGN_OR_RAISE(const TaskReport report, DecodeReport(replies[i], listing_));
    status &= on_report(tasks[i], report) & report.status;
  }
  return status;
}

}  // namespace hayfork::packs
