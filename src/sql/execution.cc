#include "sql/execution.h"

#include <algorithm>
#include <utility>

#include "core/base/names.h"
#include "core/scan/hex_ids.h"
#include "core/storage/path.h"
#include "duckdb/duck.h"
#include "sql/catalog_tables.h"
#include "sql/guest/guest_policy.h"
#include "sql/parse/ast.h"
#include "sql/scan_limit.h"
#include "sql/text/text_table.h"
#include "sql/text_view_query.h"
#include "stores/memory/memory_table.h"

namespace hayfork {
namespace {

bool IsDataset(const CatalogSnapshot& catalog, const FileSource& source) {
  return std::ranges::any_of(catalog.entries, [&](const auto& entry) {
    return entry.second->files() && *entry.second->files() == source;
  });
}

arrow::Status NoFilesForGuests() {
  return Forbidden("a client's SQL reaches only the served tables, and no file or URL");
}

}  // namespace

bool IsDuckFormat(std::string_view path) {
  const std::string name = AsciiLower(path);
  constexpr std::string_view kEndings[] = {".gz", ".zst", ".db", ".duckdb"};
  return TextSourceNamed(path) ||
         std::ranges::any_of(kEndings, [&](auto ending) { return name.ends_with(ending); });
}

std::shared_ptr<Execution> Execution::Fork() const {
  auto aside =
      std::make_shared<Execution>(catalog_, files_, settings_, parameters_, started_, duck_);
  aside->pipes_ = pipes_;
  aside->cancelled_ = cancelled_;
  aside->lists_all_partitions_ = lists_all_partitions_;
  return aside;
}

arrow::Result<arrow::RecordBatchVector> Execution::Ask(const std::string& sql) const {
  if (duck_ == nullptr) return Invalid("files cannot be read in this place");
  return duck_->Fetch(Fork(), sql);
}

std::optional<FileSource> Execution::FindFiles(const TableName& name) const {
  if (const CatalogEntry* entry = catalog_->Find(name))
    return entry->files() ? std::optional(*entry->files()) : std::nullopt;
  if (!files_ || name.schema != kDefaultSchema || name.name.empty()) return std::nullopt;
  if (IsDuckFormat(name.name) || settings_.guest) return std::nullopt;
  const std::scoped_lock lock(mutex_);
  if (name.is_text || name.name.find_first_of("./") != std::string::npos ||
      std::ranges::count(paths_, name.name) > 0) {
    return FileSource{{name.name}};
  }
  return std::nullopt;
}

void Execution::NotePath(std::string path) {
  const std::scoped_lock lock(mutex_);
  paths_.push_back(std::move(path));
}

FileSource Execution::WithSettings(FileSource source) const {
  if (source.index_dir.empty()) source.index_dir = settings_.index_dir;
  source.skip_unreadable |= settings_.skip_unreadable_files;
  return source;
}

std::shared_ptr<const ReadContext> Execution::NewContext() const {
  if (!deadline_) return files_->NewContext(CancelCheck());
  return files_->NewContext([end = *deadline_] { return std::chrono::steady_clock::now() > end; });
}

arrow::Result<std::shared_ptr<const FolderTable>> Execution::OpenFiles(FileSource source) {
  FileSource whole = source;
  whole.partitions = {};
  if (settings_.guest && !IsDataset(*catalog_, whole)) return NoFilesForGuests();
  if (lists_all_partitions_) source = whole;
  {
    const std::scoped_lock lock(mutex_);
    for (const Opened& held : opened_) {
      if (held.source == whole || held.source == source) return held.table;
    }
    const auto is_same_table = [&](const Opened& held) {
      FileSource other = held.source;
      other.partitions = {};
      return other == whole;
    };
    if (refuses_second_listings_ && std::ranges::any_of(opened_, is_same_table)) {
      refused_listing_ = true;
      return Invalid("the statement needs more partitions of \"{}\" than it has listed",
                     whole.Name());
    }
  }
  Opened opened{.context = NewContext()};
  const std::chrono::seconds trust(settings_.trust_listing_seconds);
  ARROW_ASSIGN_OR_RAISE(opened.table, files_->Open(WithSettings(source), trust, *opened.context));
  opened.source = opened.table->is_partial() ? std::move(source) : std::move(whole);
  const std::scoped_lock lock(mutex_);
  return opened_.emplace_back(std::move(opened)).table;
}

arrow::Result<std::shared_ptr<const TextTable>> Execution::OpenText(TextSource source) {
  if (!files_ || (settings_.guest && !source.is_dataset)) return NoFilesForGuests();
  for (std::string& path : source.paths) {
    if (source.is_dataset) break;
    ARROW_ASSIGN_OR_RAISE(path, RereadablePath(std::move(path)));
  }
  const std::string key = source.Key();
  {
    const std::scoped_lock lock(mutex_);
    if (const auto held = texts_.find(key); held != texts_.end()) return held->second;
  }
  const auto context = NewContext();
  ARROW_ASSIGN_OR_RAISE(auto table,
                        OpenTextTable(source, *context, std::bind_front(&Execution::Ask, this)));
  if (!source.is_dataset) {
    for (const std::string& warning : table->warnings) context->Warn(warning);
  }
  const std::scoped_lock lock(mutex_);
  return texts_.emplace(key, std::move(table)).first->second;
}

bool Execution::has_read_text() const {
  const std::scoped_lock lock(mutex_);
  return !texts_.empty();
}

arrow::Result<std::string> Execution::RereadablePath(std::string path) {
  if (!files_ || settings_.guest || !IsPipe(path)) return path;
  const std::scoped_lock lock(pipes_->mutex);
  auto held = pipes_->copies.find(path);
  if (held == pipes_->copies.end()) {
    ARROW_ASSIGN_OR_RAISE(PipeCopy copy, CopyPipe(path, *NewContext()));
    held = pipes_->copies.emplace(std::move(path), std::move(copy)).first;
  }
  return held->second.path;
}

arrow::Result<std::string> Execution::CurrentQuery(const CatalogEntry& entry) {
  const std::string key = entry.name.Key();
  {
    const std::scoped_lock lock(mutex_);
    const auto held = current_queries_.find(key);
    if (held != current_queries_.end()) return held->second;
  }
  ARROW_ASSIGN_OR_RAISE(std::string query, TextViewQuery::Of(*entry.text_view()).current(*this));
  const std::scoped_lock lock(mutex_);
  return current_queries_.emplace(key, std::move(query)).first->second;
}

bool Execution::refused_listing() const {
  const std::scoped_lock lock(mutex_);
  return refused_listing_;
}

bool Execution::passed_over_partitions() const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(opened_, [](const Opened& each) { return each.table->is_partial(); });
}

std::shared_ptr<const ReadContext> Execution::ContextFor(const Table& table, bool keep) {
  if (table.lies_in_memory()) return nullptr;
  const std::scoped_lock lock(mutex_);
  for (Opened& opened : opened_) {
    if (opened.table.get() != &table || !opened.context) continue;
    return keep ? opened.context : std::exchange(opened.context, nullptr);
  }
  return NewContext();
}

std::string Execution::AddSource(Source source) {
  const std::scoped_lock lock(mutex_);
  const TableName name{std::string(kInternalSchema), fmt::format("table {}", added_.size())};
  added_[name.name] = std::move(source);
  return name.ToSql();
}

int64_t Execution::AddKeys(arrow::RecordBatchVector keys) {
  const std::scoped_lock lock(mutex_);
  keys_.push_back(std::move(keys));
  return std::ssize(keys_) - 1;
}

std::optional<arrow::RecordBatchVector> Execution::keys(int64_t number) const {
  const std::scoped_lock lock(mutex_);
  return number >= 0 && number < std::ssize(keys_) ? std::optional(keys_[number]) : std::nullopt;
}

arrow::Result<std::optional<Source>> Execution::Resolve(const TableName& name) {
  const CatalogEntry* entry = catalog_->Find(name);
  if (const std::optional<FileSource> source = FindFiles(name)) {
    ARROW_ASSIGN_OR_RAISE(auto table, OpenFiles(*source));
    return Source{entry != nullptr ? entry->name.ToString() : name.name, std::move(table)};
  }
  if (entry != nullptr && entry->text_view()) {
    ARROW_ASSIGN_OR_RAISE(std::string query, CurrentQuery(*entry));
    return Source{entry->name.ToString(), nullptr, std::move(query)};
  }
  if (entry != nullptr)
    return Source{entry->name.ToString(), entry->shared_table(),
                  entry->view() ? entry->view()->query : ""};
  if (settings_.guest && name.name.find_first_of("./") != std::string::npos) {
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
  ARROW_ASSIGN_OR_RAISE(const auto rows, tables ? InformationSchemaTables(*catalog_)
                                                : InformationSchemaColumns(*catalog_));
  ARROW_ASSIGN_OR_RAISE(auto table, MemoryTableOf(*rows));
  return Source{"information_schema." + AsciiLower(name.name), std::move(table)};
}

void Execution::Bound(std::shared_ptr<const BoundScan> scan) {
  const std::scoped_lock lock(mutex_);
  unstarted_.push_back(std::move(scan));
}

std::vector<std::shared_ptr<const BoundScan>> Execution::unstarted_scans() const {
  const std::scoped_lock lock(mutex_);
  return unstarted_;
}

arrow::Result<std::shared_ptr<TableScan>> Execution::StartScan(const BoundScan& bound,
                                                               std::vector<int> columns) {
  const Source& source = bound.source;
  if (files_) {
    const auto context = NewContext();
    const auto mistake = FindHexMistake(*source.table, bound.filter.predicate, context.get());
    if (mistake) context->Warn(*mistake);
  }
  ScanOptions options{.name = source.name, .first_rows = source.first_rows};
  if (const int64_t limit = settings_.scan.max_scan_bytes; limit > 0) {
    const std::scoped_lock lock(mutex_);
    if (!scanned_bytes_) scanned_bytes_ = std::make_shared<std::atomic<int64_t>>(0);
    options.admit = LimitScan(bound, columns, limit, scanned_bytes_);
  }
  std::shared_ptr<const ReadContext> context = ContextFor(*source.table);
  ARROW_ASSIGN_OR_RAISE(ScanPlan plan,
                        Prune(source.table, bound.filter, settings_.scan, context.get()));
  if (source.rows) plan.rows = plan.rows.Intersect(*source.rows);
  ARROW_ASSIGN_OR_RAISE(
      auto scan, Scan(std::move(plan), std::move(columns), std::move(context), std::move(options)));
  const std::scoped_lock lock(mutex_);
  std::erase_if(unstarted_, [&](const auto& each) { return each.get() == &bound; });
  if (!source.name.empty()) scans_.push_back(scan);
  return scan;
}

std::vector<std::shared_ptr<TableScan>> Execution::scans() const {
  const std::scoped_lock lock(mutex_);
  return scans_;
}

Stats Execution::stats() const {
  Stats stats{.elapsed_us = started_.elapsed_us()};
  for (const auto& scan : scans()) stats.scans.push_back(scan->stats());
  return stats;
}

std::optional<std::string> Execution::TextOf(const Token& token) const {
  if (token.kind == Token::kString) return token.Unquoted();
  if (token.kind != Token::kParameter) return std::nullopt;
  const size_t place = std::stoul(std::string(token.text.substr(1))) - 1;
  if (place >= parameters_.size()) return std::nullopt;
  const Value::Content& value = parameters_[place].content();
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  const auto* scalar = std::get_if<std::shared_ptr<arrow::Scalar>>(&value);
  if (scalar == nullptr || !(*scalar)->is_valid) return std::nullopt;
  const arrow::Type::type type = (*scalar)->type->id();
  if (!arrow::is_string(type) && type != arrow::Type::STRING_VIEW) return std::nullopt;
  return std::string(static_cast<const arrow::BaseBinaryScalar&>(**scalar).view());
}

}  // namespace hayfork
