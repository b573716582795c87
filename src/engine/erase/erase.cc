#include "engine/erase/erase.h"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/ranges.h>

#include "core/indexing/purge.h"
#include "core/storage/glob.h"
#include "core/storage/path.h"
#include "engine/erase/file_editor.h"
#include "engine/internals.h"
#include "sql/text/text_table.h"

namespace hayfork {
namespace {

/// How often the rows are searched for, while other processes keep changing their files.
constexpr int kMostSearches = 50;

/// The first few of `paths`, for a message.
std::string SomePaths(std::span<const std::string> paths) {
  constexpr size_t kMostShown = 5;
  const auto shown = paths.first(std::min(paths.size(), kMostShown));
  const size_t more = paths.size() - shown.size();
  return fmt::format("\"{}\"{}", fmt::join(shown, "\", \""),
                     more == 0 ? "" : fmt::format(" and {} more", more));
}

class Erasure {
 public:
  Erasure(Engine& engine, const EraseOptions& options, EraseReport* report)
      : engine_(engine),
        options_(options),
        report_(*report),
        source_{.paths = {options.path},
                .index_dir = options.index_dirs.empty() ? "" : options.index_dirs[0]},
        search_(engine, source_, options.where),
        context_(engine.files->NewContext({})) {}

  arrow::Status Run() {
    arrow::Status status = Pass();
    for (int searches = 1; IsChangedFile(status) && searches < kMostSearches; ++searches) {
      status = Pass();
    }
    // The rows that did go must leave the indexes, whatever became of the others.
    if (!options_.dry_run && (status.ok() || !report_.files.empty())) status &= Purge();
    ARROW_RETURN_NOT_OK(status);
    report_.is_complete = true;
    ARROW_RETURN_NOT_OK(WarnOfPartitionsLeft());
    return CheckOtherFiles();
  }

 private:
  /// Searches the table, and edits its files. Fails with IsChangedFile if some of them have to be
  /// searched again.
  arrow::Status Pass() {
    ARROW_ASSIGN_OR_RAISE(FoundRows found, search_.Run(*context_));
    if (!std::exchange(table_, found.table)) {
      report_.table_rows = table_->row_limit();
      report_.rows_read = found.rows_read;
    }
    ARROW_ASSIGN_OR_RAISE(const std::vector<FileEdit> edits,
                          PlanFileEdits(std::move(found), *context_));
    FileEditor editor(table_->layout().storage(), table_->root(), *context_);
    if (!options_.dry_run) ARROW_RETURN_NOT_OK(editor.TidyUp(table_->layout().files()));
    arrow::Status outcome;
    for (const FileEdit& edit : edits) {
      const arrow::Status status = options_.dry_run ? arrow::Status::OK() : editor.Apply(edit);
      // A file without matching rows can be found again only while the others still have theirs.
      if (IsChangedFile(status) && edit.dropped.count() > 0) {
        outcome = status;
        continue;
      }
      ARROW_RETURN_NOT_OK(status);
      report_.files.push_back({edit.real_path, edit.dropped.count()});
      if (!edit.emptied_partition.empty()) emptied_.insert(edit.emptied_partition);
    }
    return outcome;
  }

  arrow::Status Purge() {
    ARROW_ASSIGN_OR_RAISE(std::vector<PurgeTarget> targets,
                          FindPurgeTargets(engine_.files->storage(), source_, options_.index_dirs,
                                           context_->counters));
    for (PurgeTarget& target : targets) {
      // Packs may know a rewritten file under another path too, through a link.
      target.is_whole = true;
      target.source.skip_unreadable = true;
    }
    report_.index_folders = std::ssize(targets);
    return PurgeIndexes(*engine_.files, targets, {.check_packs = false}, *context_).status();
  }

  arrow::Status WarnOfPartitionsLeft() {
    if (options_.dry_run) return arrow::Status::OK();
    std::vector<std::string> left;
    for (const std::string& folder : emptied_) {
      ARROW_ASSIGN_OR_RAISE(const FileInfo found,
                            table_->layout().storage().Stat(folder, context_->counters));
      if (found.type != FileInfo::kMissing) left.push_back(folder);
    }
    if (left.empty()) return arrow::Status::OK();
    context_->Warn(fmt::format(
        "no rows are left in {}, but some file there had to stay; if the folder's name is to be "
        "erased too, rename or remove the folder and run this again",
        SomePaths(left)));
    return arrow::Status::OK();
  }

  /// The files in a folder that are no part of its table. A glob chooses its files itself.
  arrow::Result<std::vector<std::string>> ListOtherFiles() {
    const std::string& root = table_->root();
    std::vector<std::string> others;
    if (NormalizePath(options_.path).ValueOr("") != root) return others;
    const auto skip = [](std::string_view path, FileInfo::Type type) {
      return IsBookkeeping(BaseName(path), type) ||
             (type == FileInfo::kFile && MayBeParquet(BaseName(path)));
    };
    const auto found = table_->layout().storage().List(root, skip, context_->counters);
    if (IsNotFound(found.status())) return others;
    ARROW_RETURN_NOT_OK(found);
    for (const FileInfo& file : *found) {
      if (file.size > 0) others.push_back(file.path);
    }
    std::ranges::sort(others);
    return others;
  }

  arrow::Status CheckOtherFiles() {
    ARROW_ASSIGN_OR_RAISE(const std::vector<std::string> others, ListOtherFiles());
    std::vector<std::string> matching;
    std::vector<std::string> unread;
    for (const std::string& path : others) {
      const arrow::Result<bool> matches =
          TextSourceNamed(path) ? search_.MatchesIn(path) : Invalid("it is no text file");
      if (!matches.ok()) unread.push_back(path);
      if (matches.ValueOr(false)) matching.push_back(path);
    }
    if (!unread.empty()) {
      context_->Warn(
          fmt::format("only Parquet files are erased from; not searched: {}", SomePaths(unread)));
    }
    if (matching.empty()) return arrow::Status::OK();
    return Invalid(
        "the condition also holds for rows of {}, but only Parquet files are erased from; edit "
        "those files yourself, or give a glob that leaves them out",
        SomePaths(matching));
  }

  Engine& engine_;
  const EraseOptions& options_;
  EraseReport& report_;
  const FileSource source_;
  RowSearch search_;
  const std::shared_ptr<const ReadContext> context_;
  /// The listing that was searched last.
  std::shared_ptr<const FolderTable> table_;
  /// The partition folders that have lost their last row.
  std::set<std::string> emptied_;
};

}  // namespace

arrow::Status EraseRows(const Database& database, const EraseOptions& options,
                        EraseReport* report) {
  ARROW_RETURN_NOT_OK(CheckEraseCondition(options.where));
  if (TextSourceNamed(options.path)) {
    return Invalid(
        "\"{}\" names CSV or JSON, but only Parquet files are erased from; write the other rows to "
        "a new file with COPY",
        options.path);
  }
  return Erasure(*Internals::EngineOf(database), options, report).Run();
}

}  // namespace hayfork
