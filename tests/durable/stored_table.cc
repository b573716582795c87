#include "durable/stored_table.h"

#include <fmt/ranges.h>

#include "core/base/error.h"
#include "core/scan/matching_rows.h"
#include "core/scan/table_scan.h"
#include "engine/folder_jobs.h"
#include "engine/internals.h"
#include "sql/engine.h"

namespace hayfork::durable {
namespace {

std::string IdRange(int64_t first, int64_t count) {
  return count == 1 ? fmt::format("id = {}", first)
                    : fmt::format("id >= {} AND id < {}", first, first + count);
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Contents& contents) {
  return out << (contents.exists ? fmt::format("{} with {}", contents.rows, contents.indexes)
                                 : "no table");
}

std::string NoteOf(int64_t n) { return fmt::format("note {}.", n); }

Step Create(Store store) {
  return {fmt::format("CREATE OR REPLACE TABLE t (id BIGINT PRIMARY KEY, n BIGINT, note VARCHAR) "
                      "WITH (STORE = {}, FRAGMENT_ROWS = 2)",
                      StoreName(store)),
          [](Contents& contents) { contents = {}; }};
}

Step Upsert(int64_t first, int64_t count, int64_t n) {
  std::vector<std::string> rows;
  for (int64_t id = first; id < first + count; ++id) {
    rows.push_back(fmt::format("({}, {}, '{}')", id, n, NoteOf(n)));
  }
  return {fmt::format("UPSERT INTO t VALUES {}", fmt::join(rows, ", ")), [=](Contents& contents) {
            for (int64_t id = first; id < first + count; ++id) contents.rows[id] = n;
          }};
}

Step Delete(int64_t first, int64_t count) {
  return {"DELETE FROM t WHERE " + IdRange(first, count), [=](Contents& contents) {
            for (int64_t id = first; id < first + count; ++id) contents.rows.erase(id);
          }};
}

Step Increment(int64_t first, int64_t count) {
  return {"UPDATE t SET n = n + 1, note = 'note ' || (n + 1) || '.' WHERE " + IdRange(first, count),
          [=](Contents& contents) {
            for (auto& [id, n] : contents.rows) n += id >= first && id < first + count ? 1 : 0;
          }};
}

Step Compact() {
  return {"ALTER TABLE t COMPACT", [](Contents&) {}};
}

Step AddIndex(Store store, int number) {
  constexpr std::string_view kKinds[] = {"bloom_filter ON (id)", "hash ON (n)", "min_max ON (n)",
                                         "bloom_ngram_filter ON (note)"};
  const int chosen = store == Store::kRow ? 0 : number % 4;
  return {fmt::format("ALTER TABLE t ADD INDEX IF NOT EXISTS i{} LOCAL USING {}", chosen,
                      kKinds[chosen]),
          [=](Contents& contents) { contents.indexes.insert(fmt::format("i{}", chosen)); }};
}

Step DropIndex(int number) {
  return {fmt::format("ALTER TABLE t DROP INDEX IF EXISTS i{}", number % 4),
          [=](Contents& contents) { contents.indexes.erase(fmt::format("i{}", number % 4)); }};
}

arrow::Result<OpenFolder> OpenFolder::On(const std::shared_ptr<SimulatedDisk>& disk,
                                         bool read_only) {
  ARROW_ASSIGN_OR_RAISE(Database database,
                        Internals::Open({.path = "/db", .read_only = read_only}, disk));
  OpenFolder folder(std::move(database));
  ARROW_RETURN_NOT_OK(folder.Ask("SET force_indexes = true"));
  return folder;
}

arrow::Status OpenFolder::Run(const Step& step) {
  const arrow::Status status = Ask(step.sql).status();
  Internals::EngineOf(database_)->compaction.Wait();
  return status;
}

WritableTablePtr OpenFolder::table() const {
  const auto catalog = Internals::EngineOf(database_)->catalog.Pin();
  const CatalogEntry* entry = catalog->Find({.name = "t"});
  return entry == nullptr ? nullptr : entry->writable()->Shared();
}

arrow::Result<Contents> OpenFolder::Read() {
  Engine& engine = *Internals::EngineOf(database_);
  for (const auto& [key, status] : engine.catalog.Pin()->unreadable) return status;
  const TablePtr version = table();
  if (!version) return Contents{.exists = false};
  Contents contents;
  for (const auto& index : version->definition()->indexes) {
    if (index->name != kPrimaryKeyIndex) contents.indexes.insert(index->name);
  }
  // Without DuckDB, whose start would take longer than all the rest.
  const auto context = engine.files->NewContext({});
  ARROW_ASSIGN_OR_RAISE(ScanPlan plan, Prune(version, {}, {}, context.get()));
  ARROW_ASSIGN_OR_RAISE(const auto scan, Scan(std::move(plan), {0, 1, 2}, context));
  ARROW_ASSIGN_OR_RAISE(const auto batches, ReadMatching(*scan));
  for (const auto& batch : batches) {
    const Fragment values(batch);
    for (int64_t row = 0; row < values.num_rows(); ++row) {
      const auto id = static_cast<int64_t>(values.column(0).Word(row) ^ kSignBit);
      const auto n = static_cast<int64_t>(values.column(1).Word(row) ^ kSignBit);
      if (!contents.rows.emplace(id, n).second) return Invalid("id {} is there twice", id);
      if (values.column(2).Bytes(row) != NoteOf(n)) return Invalid("row {} is not whole", id);
    }
  }
  const int64_t last = contents.rows.empty() ? 0 : contents.rows.rbegin()->first;
  for (int64_t id = 0; id <= last + 1; id += 1 + last / 16) {
    ARROW_ASSIGN_OR_RAISE(QueryResult result, session_.Sql("SELECT n FROM t WHERE id = ?", {id}));
    ARROW_ASSIGN_OR_RAISE(const auto found, result.ToArrow());
    if (std::cmp_not_equal(found->num_rows(), contents.rows.count(id))) {
      return Invalid("a lookup of id {} finds {} rows", id, found->num_rows());
    }
  }
  return contents;
}

arrow::Status OpenFolder::Check() const {
  ARROW_ASSIGN_OR_RAISE(const auto checks, CheckDatabase(database_, {}));
  for (const TableCheck& check : checks) {
    if (check.damage.data.empty() && check.damage.indexes.empty()) continue;
    return Invalid("damage: {} {}", check.damage.data, check.damage.indexes);
  }
  return arrow::Status::OK();
}

arrow::Result<Contents> Recover(const std::shared_ptr<SimulatedDisk>& disk) {
  ARROW_ASSIGN_OR_RAISE(OpenFolder folder, OpenFolder::On(disk));
  ARROW_RETURN_NOT_OK(folder.Check());
  return folder.Read();
}

}  // namespace hayfork::durable
