// A survey compares a folder's packs with the data. It finds what each pack is still good for, and
// which files no pack covers.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "core/index/pack/update/index_task.h"
#include "core/index/pack/update/job.h"
#include "core/index/pack/update/listing.h"

namespace hayfork::packs {

struct SurveyedFile {
  /// The entry that a new pack would have for the file.
  NamedFile named;
  /// The file's place in the listing. It is kNone if the file is gone or has changed, and
  /// kElsewhere if its folder was not listed.
  int64_t place = DataListing::kNone;
  /// In at least one of this pack's indexes, no preferred pack answers for the file.
  bool wanted = false;
  /// The file was copied or touched, but has the content that the pack recorded.
  bool adopted = false;
  /// The schema that a new pack would store in place of an outdated one. Otherwise it is empty.
  std::string renewed_schema;
  /// The pack's keys for the file come from an outdated schema, and are wrong.
  bool is_misread = false;
};

struct SurveyedPack {
  Pack pack;
  bool is_draft = false;
  std::shared_ptr<const PackLayout> layout;
  std::vector<SurveyedFile> files;
  /// The pack's section for each live index, or null where it has none.
  std::vector<const SectionEntry*> sections;
  /// The size of the sections that nobody can use.
  int64_t dead_section_bytes = 0;

  /// The pack has sections that only other processes understand, which a merge would lose.
  bool has_unknown_sections = false;
  /// Another process, which may have seen newer data, wrote the pack during this update.
  bool is_newer = false;
  /// Readers may be using the pack for one of the listed files.
  bool is_readable = false;
  /// One of those files has other content now, so the pack would give readers wrong answers.
  bool misleads = false;
  /// The pack misleads, lacks the new identities of adopted files, or has outdated schemas.
  bool must_rewrite = false;
  /// The latest commit time among the packs that are preferred to this one for one of its files.
  int64_t overtaken_ms = 0;

  /// Reads `layout`, and the names of `files`.
  arrow::Status LoadTables(const ReadContext& context);

  /// Whether none of the pack's files is wanted.
  bool is_idle() const;
  bool NeedsGrace() const { return is_readable && !is_draft && !misleads; }
  /// Roughly how many bytes a rewrite would keep.
  int64_t LiveBytes() const;
};

struct Survey {
  FolderContents contents;
  std::vector<LiveIndex> indexes;
  /// The packs in the readers' order of preference, and then the drafts.
  std::vector<SurveyedPack> packs;
  /// The paths of packs and drafts that are damaged.
  std::vector<std::string> damaged;
  /// For each index and listed file, the position in `packs` of the pack that answers, or -1.
  std::vector<std::vector<int32_t>> owners;
};

/// Surveys a folder again and again during one update, without repeating the costly parts.
class Surveyor {
 public:
  Surveyor(Job& job, const DataListing& listing)
      : job_(job), listing_(listing), contents_(listing.size()) {}

  arrow::Result<Survey> Run();

  /// Records a task's new pack and file hashes. Later surveys skip the files that it found changed.
  void Record(const TaskReport& report);
  /// Makes later surveys read every pack in full, once.
  void RecheckPacks();

  bool IsPassedOver(const ListedFile& file) const { return passed_over_.contains(&file); }
  size_t passed_over() const { return passed_over_.size(); }

 private:
  arrow::Status OpenPacks(Survey& survey);
  void ClassifySections(const Survey& survey, SurveyedPack& pack) const;
  arrow::Status RenewSchemas(SurveyedPack& pack);
  arrow::Status MatchFiles(Survey& survey);
  arrow::Status AdoptFiles(Survey& survey);
  arrow::Status Identify(std::vector<size_t> places);

  Job& job_;
  const DataListing& listing_;
  PackSource& source_ = listing_.data().source;
  bool check_packs_ = job_.options().check_packs;
  bool first_ = true;
  /// The ids of the packs that were there at first, or that this update wrote.
  std::set<std::string> known_;
  std::set<std::string> checked_;
  /// The content of each listed file, once it has been hashed.
  std::vector<std::optional<FileContent>> contents_;
  std::set<const ListedFile*> passed_over_;
};

}  // namespace hayfork::packs
