// An update surveys the folder, does the first of these that is needed, and starts over: removing
// damage, indexing, merging, tidying. It keeps no other state that matters, so one that was
// interrupted, or that another process got in the way of, simply finds less to do.

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/base/error.h"
#include "core/index/pack/maintenance.h"
#include "core/index/pack/update/index_task.h"
#include "core/index/pack/update/merge.h"
#include "core/index/pack/update/survey.h"

namespace hayfork::packs {
namespace {

/// An update needs far fewer rounds than this, unless its packs keep vanishing or going bad.
constexpr size_t kMostRounds = 64;
/// A temporary file this old has lost its writer.
constexpr int64_t kScrapLifeMs = int64_t{24} * 3600 * 1000;

class Update {
 public:
  Update(Job& job, FileSystem& storage, const IndexedData& data)
      : job_(job), storage_(storage), listing_(data) {}

  arrow::Result<UpdateSummary> Run() {
    arrow::Status failure = Invalid("its packs keep changing");
    for (size_t round = 0; round < kMostRounds + surveyor_.passed_over(); ++round) {
      const arrow::Result<bool> worked = Step();
      if (worked.ok() && !*worked) return Summary();
      if (worked.ok()) continue;
      failure = worked.status();
      if (IsDamaged(failure)) {
        surveyor_.RecheckPacks();
      } else if (!IsChangedFile(failure)) {
        return failure;
      }
    }
    return Invalid("the update cannot finish: {}", failure.message());
  }

 private:
  /// Returns whether there was anything to do.
  arrow::Result<bool> Step() {
    ARROW_ASSIGN_OR_RAISE(const Survey survey, surveyor_.Run());
    if (!survey.damaged.empty()) {
      ARROW_RETURN_NOT_OK(RemovePacks(survey.damaged));
    } else if (const auto batches = PlanBatches(survey); !batches.empty()) {
      const arrow::Status status = IndexFiles(batches);
      // A file that cannot be indexed must not keep the values of others in the packs.
      indexes_no_more_ = job_.options().purge && status.IsInvalid() && !IsDamaged(status);
      if (!indexes_no_more_) ARROW_RETURN_NOT_OK(status);
      if (indexes_no_more_) job_.Warn(status.message() + "; some files are left without indexes");
    } else if (const auto merges = PlanMerges(survey, job_.options()); !merges.empty()) {
      ARROW_RETURN_NOT_OK(Merge(merges));
    } else {
      return Tidy(survey);
    }
    return true;
  }

  std::vector<IndexTask> PlanBatches(const Survey& survey) const {
    if (indexes_no_more_) return {};
    std::map<std::vector<const LiveIndex*>, std::vector<size_t>> lacking;
    for (size_t place = 0; place < listing_.size(); ++place) {
      std::vector<const LiveIndex*> indexes;
      for (size_t i = 0; i < survey.indexes.size(); ++i) {
        if (survey.owners[i][place] < 0) indexes.push_back(&survey.indexes[i]);
      }
      if (indexes.empty() || surveyor_.IsPassedOver(listing_[place])) continue;
      lacking[indexes].push_back(place);
    }
    const bool has_drafts = std::ranges::any_of(survey.packs, &SurveyedPack::is_draft);
    std::vector<IndexTask> batches;
    for (const auto& [indexes, places] : lacking) {
      for (std::vector<size_t>& batch_files : runner_.Divide(places)) {
        // A pack that is sure to be merged becomes a draft. Readers may have any other at once.
        const bool makes_draft = has_drafts || batch_files.size() < places.size();
        batches.push_back({IndexTask::kIndex,
                           std::move(batch_files),
                           {},
                           indexes,
                           makes_draft,
                           listing_.total_bytes()});
      }
    }
    return batches;
  }

  arrow::Status IndexFiles(std::span<const IndexTask> batches) {
    int64_t bytes = 0;
    for (const IndexTask& batch : batches) bytes += runner_.BytesOf(batch.files);
    job_.BeginStage(UpdateProgress::kIndexing, bytes);
    return runner_.Run(batches, [this](const IndexTask& batch, const TaskReport& report) {
      Record(batch, report);
      for (const TaskReport::File& file : report.files) {
        if (indexed_.insert(file.place).second) summary_.rows_indexed += file.rows;
      }
      return arrow::Status::OK();
    });
  }

  arrow::Status Merge(std::span<const IndexTask> merges) {
    int64_t bytes = 0;
    for (const IndexTask& merge : merges) {
      for (const SurveyedPack* input : merge.packs) bytes += input->pack.info().size;
    }
    job_.BeginStage(UpdateProgress::kMerging, bytes);
    return runner_.Run(merges, [this](const IndexTask& merge, const TaskReport& report) {
      Record(merge, report);
      std::vector<std::string> spent;
      for (const auto& [path, warning] : report.damaged) {
        job_.Warn(warning);
        spent.push_back(path);
      }
      if (report.pack_id.empty()) return RemovePacks(spent);
      for (const SurveyedPack* input : merge.packs) {
        CountFiles(*input);
        summary_.packs_merged += input->is_draft ? 0 : 1;
        if (!input->NeedsGrace()) spent.push_back(input->pack.info().path);
        job_.Advance(input->pack.info().size);
      }
      return RemovePacks(spent);
    });
  }

  void Record(const IndexTask& task, const TaskReport& report) {
    surveyor_.Record(report);
    if (!report.pack_id.empty() && !task.makes_draft) ++summary_.packs_written;
  }

  /// Returns whether a pack went, which may bring those that it replaced back into force.
  arrow::Result<bool> Tidy(const Survey& survey) {
    const FolderContents& contents = survey.contents;
    const int64_t now = job_.Now();
    const int64_t grace = job_.options().grace_period.count();
    const auto has_had_grace = [&](int64_t since_ms) {
      return grace == 0 || now - since_ms >= grace;
    };
    std::set<std::string> expired;
    for (const auto* packs : {&contents.packs, &contents.replaced}) {
      for (const Pack& pack : *packs) {
        const PackHead& head = pack.head();
        if (has_had_grace(head.committed_ms)) {
          expired.insert(head.replaces.begin(), head.replaces.end());
        }
      }
    }
    std::vector<std::string> spent;
    for (const Pack& pack : contents.replaced) {
      if (expired.contains(pack.head().id)) spent.push_back(pack.info().path);
    }
    // These go first, or they might come back into force.
    ARROW_RETURN_NOT_OK(RemovePacks(spent));
    const size_t replaced = spent.size();
    for (const SurveyedPack& pack : survey.packs) {
      if (!pack.is_idle() || pack.is_newer) continue;
      if (pack.NeedsGrace() && (pack.has_unknown_sections || !has_had_grace(pack.overtaken_ms))) {
        continue;
      }
      CountFiles(pack);
      spent.push_back(pack.pack.info().path);
    }
    ARROW_RETURN_NOT_OK(RemovePacks(std::span(spent).subspan(replaced)));
    if (!spent.empty()) return true;
    for (const FileInfo& scrap : contents.scraps) {
      if (job_.options().purge || now - scrap.modified_ns / 1'000'000 >= kScrapLifeMs) {
        ARROW_RETURN_NOT_OK(job_.Remove(scrap.path));
      }
    }
    ARROW_RETURN_NOT_OK(RemoveSpentDrops(job_, contents));
    if (job_.options().purge && !contents.later_pack.empty()) {
      return Invalid(
          "\"{}\" is from a later release of Hayfork; purge with that, or remove the file",
          contents.later_pack);
    }
    summary_.knows_only_listed = KnowsOnlyListed(survey);
    summary_.purge_notices = contents.purge_notices;
    return false;
  }

  static bool KnowsOnlyListed(const Survey& survey) {
    const FolderContents& contents = survey.contents;
    const auto is_current = [](const SurveyedPack& pack) {
      return std::ranges::all_of(pack.files, [](const auto& file) { return file.place >= 0; });
    };
    return contents.replaced.empty() && contents.drafts.empty() && contents.scraps.empty() &&
           contents.later_pack.empty() && std::ranges::all_of(survey.packs, is_current);
  }

  arrow::Status RemovePacks(std::span<const std::string> paths) {
    for (const std::string& path : paths) summary_.packs_removed += path.ends_with(".pack") ? 1 : 0;
    return ForEachConcurrently(storage_, std::ssize(paths),
                               [&](int64_t i) { return job_.Remove(paths[i]); });
  }

  /// Counts the forgotten and adopted files of a pack that is replaced or removed.
  void CountFiles(const SurveyedPack& pack) {
    for (const SurveyedFile& file : pack.files) {
      if (file.place == DataListing::kNone) forgotten_.insert(file.named.path);
      if (file.adopted && file.wanted) adopted_.insert(file.place);
    }
  }

  UpdateSummary Summary() {
    summary_.files_indexed = std::ssize(indexed_);
    summary_.files_adopted = std::ssize(adopted_);
    summary_.files_forgotten = std::ssize(forgotten_);
    return summary_;
  }

  Job& job_;
  FileSystem& storage_;
  DataListing listing_;
  TaskRunner runner_{job_, listing_};
  Surveyor surveyor_{job_, listing_};
  UpdateSummary summary_;
  bool indexes_no_more_ = false;
  /// A file may be in a pack for each index, and counts once.
  std::set<size_t> indexed_;
  std::set<int64_t> adopted_;
  std::set<std::string> forgotten_;
};

}  // namespace
}  // namespace hayfork::packs

namespace hayfork {

UpdateSummary& UpdateSummary::operator+=(const UpdateSummary& other) {
  files_indexed += other.files_indexed;
  rows_indexed += other.rows_indexed;
  files_adopted += other.files_adopted;
  files_forgotten += other.files_forgotten;
  packs_written += other.packs_written;
  packs_merged += other.packs_merged;
  packs_removed += other.packs_removed;
  return *this;
}

arrow::Result<UpdateSummary> UpdateIndexes(const IndexLocation& location, const IndexedData& data,
                                           const ReadContext& context,
                                           const UpdateOptions& options) {
  packs::Job job(location, context, options);
  return packs::Update(job, *location.storage, data).Run();
}

}  // namespace hayfork
