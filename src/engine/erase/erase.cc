#include "engine/erase/erase.h"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/ranges.h>

#include "core/indexing/purge.h"
#include "core/storage/file_format.h"
#include "core/storage/glob.h"
#include "core/storage/index_place.h"
#include "core/storage/path.h"
#include "engine/erase/emptied_partitions.h"
#include "engine/erase/file_editor.h"
#include "engine/erase/side_files.h"
#include "engine/internals.h"
#include "sql/text/text_table.h"

namespace hayfork {
namespace {

/// How often the rows are searched for, while other processes keep changing their files.
constexpr int kMostSearches = 50;

/// Whether a name has the ending of a format for rows, even before another as in `a.csv.bak`.
bool HasDataEnding(std::string_view name) {
  for (; name.find('.', 1) != std::string_view::npos; name = name.substr(0, name.rfind('.'))) {
    const arrow::Result<NamedFormat> named = FormatNamedBy(name, "");
    if (!named.ok() || !named->format.empty())
      return !name.ends_with(".yaml") && !name.ends_with(".yml");
  }
  return false;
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
        context_(engine.files->NewContext({})) {
    // A file may list the value as a category, though no row has it.
    for (const Token& token : Tokenize(options.where)) {
      if (token.kind == Token::kString) erased_.insert(token.Unquoted());
    }
  }

  arrow::Status Run() {
    arrow::Status status = Pass();
    for (int searches = 1; IsChangedFile(status) && searches < kMostSearches; ++searches) {
      status = Pass();
    }
    // The rows that did go must leave the indexes, whatever became of the others.
    if (!options_.dry_run && (status.ok() || !report_.files.empty())) status &= Purge();
    ARROW_RETURN_NOT_OK(status);
    report_.is_complete = true;
    std::vector<std::string> left;
    if (!options_.dry_run) {
      ARROW_ASSIGN_OR_RAISE(left, RemoveEmptiedPartitions(table_->layout().storage(),
                                                          table_->root(), emptied_, *context_));
    }
    ARROW_RETURN_NOT_OK(SearchOtherFiles(left));
    return left.empty() ? arrow::Status::OK() : Invalid("{}", fmt::join(left, "\n"));
  }

 private:
  /// Searches the table, and edits its files. Fails with IsChangedFile if some of them have to be
  /// searched again.
  arrow::Status Pass() {
    const bool is_first_search = table_ == nullptr;
    // A later search would warn that the files which it has just rewritten are not indexed.
    const ReadContext quiet{context_->counters, context_->cache};
    ARROW_ASSIGN_OR_RAISE(FoundRows found, search_.Run(is_first_search ? *context_ : quiet));
    table_ = found.table;
    if (is_first_search) {
      report_.table_rows = table_->row_limit();
      report_.rows_read = found.rows_read;
    }
    Categories erased = erased_;
    ARROW_ASSIGN_OR_RAISE(const std::vector<FileEdit> edits,
                          PlanFileEdits(std::move(found), &erased, *context_));
    erased_.insert(erased.begin(), erased.end());
    ARROW_ASSIGN_OR_RAISE(const auto summaries, FindStaleSummaries(*table_, edits, *context_));
    for (const std::string& summary : summaries) {
      if (options_.dry_run) context_->Warn(fmt::format("would remove \"{}\"", summary));
    }
    if (!options_.dry_run) ARROW_RETURN_NOT_OK(RemoveAbandonedCopies(*table_));
    FileEditor editor(table_->layout().storage(), erased, summaries, *context_);
    arrow::Status outcome;
    for (const FileEdit& edit : edits) {
      const arrow::Status status = options_.dry_run ? arrow::Status::OK() : editor.Apply(edit);
      // If a file that only has stale categories has changed, the pass stops here. The matching
      // rows tell which categories are stale, so they must outlast that file's edit.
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
      target.includes_other_files = true;
      target.source.skip_unreadable = true;
    }
    report_.index_folders = std::ssize(targets);
    return PurgeIndexes(*engine_.files, targets, {.check_packs = false}, *context_).status();
  }

  /// The files in a folder that are no part of its table. A glob chooses its files itself.
  arrow::Result<std::vector<FileInfo>> ListOtherFiles() {
    const std::string& root = table_->root();
    if (NormalizePath(options_.path).ValueOr("") != root) return std::vector<FileInfo>();
    std::set<std::string_view> known;
    for (const FileInfo& file : table_->layout().files()) known.insert({file.path, file.identity});
    const auto skip = [](std::string_view path, FileInfo::Type /*type*/) {
      const std::string_view name = BaseName(path);
      return name.ends_with(kIndexFolderSuffix) || name.starts_with(".hayfork-") ||
             name.ends_with(".crc") || name == "_metadata" || name == "_common_metadata";
    };
    auto others = table_->layout().storage().List(root, skip, context_->counters);
    if (IsNotFound(others.status())) return std::vector<FileInfo>();
    ARROW_RETURN_NOT_OK(others);
    std::erase_if(*others, [&](const FileInfo& file) {
      return file.size == 0 || known.contains(file.path) || known.contains(file.identity);
    });
    std::ranges::sort(*others, {}, &FileInfo::path);
    return others;
  }

  /// Whether the condition holds for a row of a file. A file of no format for rows has none.
  arrow::Result<bool> Matches(const FileInfo& info) {
    const std::string quoted = Quote(info.path, '\'');
    if (TextSourceNamed(info.path)) return search_.MatchesIn(quoted);
    ARROW_ASSIGN_OR_RAISE(const auto file,
                          table_->layout().storage().Open(info, context_->counters));
    ARROW_ASSIGN_OR_RAISE(const auto start,
                          file->Read({0, std::min<int64_t>(info.size, 4)}, context_->counters));
    if (start->ToString() == "PAR1" || start->ToString() == "PARE")
      return search_.MatchesIn(fmt::format("read_parquet({})", quoted));
    if (HasDataEnding(BaseName(info.path)))
      return Invalid("it is not Parquet, and not named as CSV or JSON");
    if (!IsBookkeeping(BaseName(info.path), FileInfo::kFile))
      context_->Warn(fmt::format("not searched, as it is no data file: \"{}\"", info.path));
    return false;
  }

  /// Adds to `left` a sentence about each other file that has matching rows, or may have.
  arrow::Status SearchOtherFiles(std::vector<std::string>& left) {
    ARROW_ASSIGN_OR_RAISE(const std::vector<FileInfo> others, ListOtherFiles());
    const size_t before = left.size();
    for (const FileInfo& file : others) {
      const arrow::Result<bool> matches = Matches(file);
      if (!matches.ok()) {
        const std::string& why = matches.status().message();
        left.push_back(
            fmt::format("cannot search \"{}\": {}", file.path, why.substr(0, why.find('\n'))));
      } else if (*matches) {
        left.push_back(fmt::format("the condition also holds for rows of \"{}\"", file.path));
      }
    }
    if (left.size() > before) {
      left.emplace_back(
          "only the table's Parquet files are erased from; edit or remove the others, erase from "
          "one by its own path, or give a glob that leaves them out");
    }
    return arrow::Status::OK();
  }

  Engine& engine_;
  const EraseOptions& options_;
  EraseReport& report_;
  const FileSource source_;
  RowSearch search_;
  const std::shared_ptr<const ReadContext> context_;
  /// The listing that was searched last.
  std::shared_ptr<const FolderTable> table_;
  /// The condition's strings, and the categories that any pass has found to be stale.
  Categories erased_;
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
