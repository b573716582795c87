#include "sql/source_resolver.h"

#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "core/base/names.h"
#include "core/storage/path.h"
#include "sql/catalog_tables.h"
#include "sql/guest/guest_policy.h"
#include "sql/keywords.h"
#include "stores/memory/memory_table.h"

namespace hayfork {
namespace {

bool IsDataset(const CatalogSnapshot& catalog, const FileSource& source) {
  return std::ranges::any_of(catalog.entries, [&](const auto& entry) {
    return entry.second->files() && *entry.second->files() == source;
  });
}

}  // namespace

bool IsDuckFormat(std::string_view path) {
  const std::string name = AsciiLower(path);
  constexpr std::string_view kEndings[] = {".gz", ".zst", ".db", ".duckdb"};
  return TextSourceNamed(path) ||
         std::ranges::any_of(kEndings, [&](auto ending) { return name.ends_with(ending); });
}

Source SourceOfFiles(std::string name, std::shared_ptr<const FolderSnapshot> snapshot) {
  if (auto table = snapshot->listed_at_once()) return {std::move(name), std::move(table)};
  return {.name = std::move(name), .snapshot = std::move(snapshot)};
}

arrow::Result<std::optional<Source>> SourceResolver::Bind(const TableName& name) {
  const CatalogEntry* entry = statement_.catalog().Find(name);
  if (const std::optional<FileSource> source = FindFiles(name)) {
    ARROW_ASSIGN_OR_RAISE(auto snapshot, OpenSnapshot(*source));
    return SourceOfFiles(entry != nullptr ? entry->name.ToString() : name.name,
                         std::move(snapshot));
  }
  if (entry != nullptr && entry->text_view()) {
    ARROW_ASSIGN_OR_RAISE(std::string query, CurrentQuery(*entry));
    return Source{entry->name.ToString(), nullptr, std::move(query)};
  }
  if (entry != nullptr)
    return Source{entry->name.ToString(), entry->shared_table(),
                  entry->view() ? entry->view()->query : ""};
  if (statement_.settings().guest && name.name.find_first_of("./") != std::string::npos) {
    return NoFilesForGuests();
  }
  if (IsRemotePath(name.name)) {
    return Invalid("only Parquet is read remotely in place; load \"{}\" through a pod", name.name);
  }
  if (const auto source = TextSourceNamed(name.name); source && name.schema == kDefaultSchema) {
    ARROW_ASSIGN_OR_RAISE(const auto text, OpenText(*source));
    return Source{name.name, nullptr, "FROM " + text->from};
  }
  if (!SameName(name.schema, kInternalSchema)) return std::nullopt;
  const bool tables = SameName(name.name, "tables");
  if (!tables && !SameName(name.name, "columns")) {
    const std::scoped_lock lock(mutex_);
    const auto added = added_.find(name.name);
    return added != added_.end() ? added->second : input_;
  }
  ARROW_ASSIGN_OR_RAISE(const auto rows, tables ? InformationSchemaTables(statement_.catalog())
                                                : InformationSchemaColumns(statement_.catalog()));
  ARROW_ASSIGN_OR_RAISE(auto table, MemoryTableOf(*rows));
  return Source{"information_schema." + AsciiLower(name.name), std::move(table)};
}

arrow::Result<std::string> SourceResolver::CurrentQuery(const CatalogEntry& entry) {
  const std::string key = entry.name.Key();
  {
    const std::scoped_lock lock(mutex_);
    const auto held = current_queries_.find(key);
    if (held != current_queries_.end()) return held->second;
  }
  ARROW_ASSIGN_OR_RAISE(std::string query, current_query_of_(entry));
  const std::scoped_lock lock(mutex_);
  return current_queries_.emplace(key, std::move(query)).first->second;
}

std::string SourceResolver::AddSource(Source source) {
  const std::scoped_lock lock(mutex_);
  const TableName name{std::string(kInternalSchema), fmt::format("table {}", added_.size())};
  added_[name.name] = std::move(source);
  return name.ToSql();
}

std::string SourceResolver::NameInSql(const Source& source) const {
  for (const auto& [key, entry] : statement_.catalog().entries) {
    const TableName& name = entry->name;
    if (name.ToString() != source.name || entry->view() != nullptr) continue;
    const bool is_qualified = !SameName(name.schema, kDefaultSchema);
    return (is_qualified ? QuoteIfNeeded(name.schema) + "." : "") + QuoteIfNeeded(name.name);
  }
  const std::scoped_lock lock(mutex_);
  const auto opened = std::ranges::find(opened_, source.name,
                                        [](const Opened& each) { return each.source.Name(); });
  if (opened == opened_.end()) return "";
  if (opened->source.paths.size() == 1) return Quote(source.name, '\'');
  if (!opened->table || opened->table->root().ends_with("://")) return "";
  return Quote(opened->table->root(), '\'');
}

std::optional<FileSource> SourceResolver::FindFiles(const TableName& name) const {
  if (const CatalogEntry* entry = statement_.catalog().Find(name)) {
    return entry->files() ? std::optional(*entry->files()) : std::nullopt;
  }
  if (statement_.files() == nullptr || name.schema != kDefaultSchema || name.name.empty())
    return std::nullopt;
  if (IsDuckFormat(name.name) || statement_.settings().guest) return std::nullopt;
  const std::scoped_lock lock(mutex_);
  if (name.is_text || name.name.find_first_of("./") != std::string::npos ||
      std::ranges::count(paths_, name.name) > 0) {
    return FileSource{{name.name}};
  }
  return std::nullopt;
}

void SourceResolver::NotePath(std::string path) {
  const std::scoped_lock lock(mutex_);
  paths_.push_back(std::move(path));
}

arrow::Result<std::shared_ptr<const FolderTable>> SourceResolver::OpenFiles(
    const FileSource& source) {
  ARROW_ASSIGN_OR_RAISE(const auto snapshot, OpenSnapshot(source));
  return ListFiles(*snapshot, Predicate::True());
}

arrow::Result<std::shared_ptr<const FolderSnapshot>> SourceResolver::OpenSnapshot(
    const FileSource& source) {
  const Settings& settings = statement_.settings();
  if (settings.guest && !IsDataset(statement_.catalog(), source)) return NoFilesForGuests();
  {
    const std::scoped_lock lock(mutex_);
    const auto held = std::ranges::find(opened_, source, &Opened::source);
    if (held != opened_.end()) return held->snapshot;
  }
  Opened opened{.source = source, .context = statement_.NewContext()};
  FileStore& store = *statement_.files();
  const FileSource full = statement_.WithSettings(source);
  const std::chrono::seconds trust(settings.trust_listing_seconds);
  if (allows_late_listing_) {
    ARROW_ASSIGN_OR_RAISE(opened.snapshot,
                          store.OpenSnapshot(full, trust, expects_filter_, *opened.context));
  } else {
    ARROW_ASSIGN_OR_RAISE(auto table, store.Open(full, trust, *opened.context));
    opened.snapshot = std::make_shared<const FolderSnapshot>(std::move(table));
  }
  opened.table = opened.snapshot->listed_at_once();
  const std::scoped_lock lock(mutex_);
  return opened_.emplace_back(std::move(opened)).snapshot;
}

SourceResolver::Opened& SourceResolver::EntryOf(const Snapshot& snapshot) {
  return *std::ranges::find_if(
      opened_, [&](const Opened& each) { return each.snapshot.get() == &snapshot; });
}

arrow::Result<std::shared_ptr<const FolderTable>> SourceResolver::ListFiles(
    const Snapshot& snapshot, const Predicate& predicate) {
  std::unique_lock lock(mutex_);
  std::shared_ptr<const ReadContext> context = EntryOf(snapshot).context;
  lock.unlock();
  if (!context) context = statement_.NewContext();
  ARROW_ASSIGN_OR_RAISE(const auto files, snapshot.Files(predicate, *context));
  lock.lock();
  // OpenSnapshot makes every snapshot of a statement, and all are of folders.
  return EntryOf(snapshot).table = std::static_pointer_cast<const FolderTable>(files);
}

bool SourceResolver::IsListed(const Snapshot& snapshot) {
  const std::scoped_lock lock(mutex_);
  return EntryOf(snapshot).table != nullptr;
}

std::shared_ptr<const ReadContext> SourceResolver::ContextFor(const Table& table, bool keep) {
  if (table.lies_in_memory()) return nullptr;
  const std::scoped_lock lock(mutex_);
  for (Opened& opened : opened_) {
    if (opened.table.get() != &table || !opened.context) continue;
    return keep ? opened.context : std::exchange(opened.context, nullptr);
  }
  return statement_.NewContext();
}

bool SourceResolver::has_unlisted_table() const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(opened_, [](const Opened& each) { return !each.table; });
}

SourceResolver::Restart SourceResolver::RestartAfter(const arrow::Status& failure) const {
  using enum FolderSnapshot::State;
  const std::scoped_lock lock(mutex_);
  Restart restart = Restart::kNo;
  for (const Opened& opened : opened_) {
    const FolderSnapshot::State state = opened.snapshot->state();
    if (state == kColumnsDiffer) return Restart::kWithNewColumns;
    // A wrong outline can cause any error. After a partial listing, a column may still be missing.
    if (state == kUnlisted || state == kLacksFiles ||
        (state == kPartlyListed && KindOfError(failure) == ErrorKind::kBinder)) {
      restart = Restart::kWithAllFiles;
    }
  }
  return restart;
}

arrow::Result<std::shared_ptr<const TextTable>> SourceResolver::OpenText(TextSource source) {
  if (statement_.files() == nullptr || (statement_.settings().guest && !source.is_dataset))
    return NoFilesForGuests();
  for (std::string& path : source.paths) {
    if (source.is_dataset) break;
    ARROW_ASSIGN_OR_RAISE(path, RereadablePath(std::move(path)));
  }
  const std::string key = source.Key();
  {
    const std::scoped_lock lock(mutex_);
    if (const auto held = texts_.find(key); held != texts_.end()) return held->second;
  }
  const auto context = statement_.NewContext();
  ARROW_ASSIGN_OR_RAISE(auto table, OpenTextTable(source, *context, ask_));
  if (!source.is_dataset) {
    for (const std::string& warning : table->warnings) context->Warn(warning);
  }
  const std::scoped_lock lock(mutex_);
  return texts_.emplace(key, std::move(table)).first->second;
}

bool SourceResolver::has_read_text() const {
  const std::scoped_lock lock(mutex_);
  return !texts_.empty();
}

arrow::Result<std::string> SourceResolver::RereadablePath(std::string path) {
  if (statement_.files() == nullptr || statement_.settings().guest || !IsPipe(path)) return path;
  const std::scoped_lock lock(pipes_->mutex);
  auto held = pipes_->copies.find(path);
  if (held == pipes_->copies.end()) {
    ARROW_ASSIGN_OR_RAISE(PipeCopy copy, CopyPipe(path, *statement_.NewContext()));
    held = pipes_->copies.emplace(std::move(path), std::move(copy)).first;
  }
  return held->second.path;
}

}  // namespace hayfork
