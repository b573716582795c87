// How the packs of a folder stand to the data: what each is still good for, and what none covers.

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
  /// As a new pack would name it.
  NamedFile named;
  /// In the listing. None if it is gone or has changed, elsewhere if that is not known.
  int64_t place = DataListing::kNone;
  /// No earlier pack answers for it in each of this pack's indexes.
  bool wanted = false;
  /// Only its content is as the pack has it.
  bool adopted = false;
  /// What a new pack would store in place of its outdated schema; otherwise empty.
  std::string renewed_schema;
  /// The pack's keys for it come from an outdated schema, and are wrong.
  bool is_misread = false;
};

struct SurveyedPack {
  Pack pack;
  bool is_draft = false;
  std::shared_ptr<const PackLayout> layout;
  std::vector<SurveyedFile> files;
  /// For each live index; null where it has none.
  std::vector<const SectionEntry*> sections;
  /// Of sections that nobody can use.
  int64_t dead_section_bytes = 0;

  /// It has sections that only others understand, which a merge would lose.
  bool has_unknown_sections = false;
  /// It came from another process during this update, which may have seen newer data.
  bool is_newer = false;
  /// Readers may be using it for one of the listed files.
  bool is_readable = false;
  /// One of those has another content, so it would give them wrong answers.
  bool misleads = false;
  /// It misleads, lacks the names of adopted files, or has outdated schemas.
  bool must_rewrite = false;
  /// When the last was committed of the packs that are preferred to it for one of its files.
  int64_t overtaken_ms = 0;

  /// Reads `layout`, and the names of `files`.
  arrow::Status LoadTables(const ReadContext& context);

  bool is_idle() const;
  bool NeedsGrace() const { return is_readable && !is_draft && !misleads; }
  /// About what a rewrite would keep.
  int64_t LiveBytes() const;
};

struct Survey {
  FolderContents contents;
  std::vector<LiveIndex> indexes;
  /// In the readers' order of preference, then the drafts.
  std::vector<SurveyedPack> packs;
  /// The paths of packs and drafts that are damaged.
  std::vector<std::string> damaged;
  /// For each index and listed file, the place in `packs` of the one that answers, or -1.
  std::vector<std::vector<int32_t>> owners;
};

/// Surveys a folder again and again during one update, without repeating the costly parts.
class Surveyor {
 public:
  Surveyor(Job& job, const DataListing& listing, const IndexedData& data, const TaskRunner& runner);

  arrow::Result<Survey> Run();

  /// Takes note of a new pack and of files' contents, and passes over the files that have changed.
  void Record(const TaskReport& report);
  /// From now on every pack is read in full, once.
  void SuspectDamage();

  bool IsPassedOver(const ListedFile& file) const { return passed_over_.contains(&file); }
  size_t passed_over() const { return passed_over_.size(); }

 private:
  arrow::Status OpenPacks(Survey& survey);
  void SortSections(const Survey& survey, SurveyedPack& pack) const;
  arrow::Status RenewSchemas(SurveyedPack& pack);
  arrow::Status MatchFiles(Survey& survey);
  arrow::Status AdoptFiles(Survey& survey);
  arrow::Status Identify(std::vector<size_t> places);

  Job& job_;
  const DataListing& listing_;
  PackSource& source_;
  const TaskRunner& runner_;
  const std::vector<FileInfo>* folder_before_;
  bool check_packs_;
  bool first_ = true;
  /// The ids of the packs that were there at first, or that this update wrote.
  std::set<std::string> known_;
  std::set<std::string> checked_;
  /// For each listed file, once it has been hashed.
  std::vector<std::optional<FileContent>> contents_;
  std::set<const ListedFile*> passed_over_;
};

}  // namespace hayfork::packs
