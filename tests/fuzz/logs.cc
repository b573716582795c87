#include <filesystem>
#include <tuple>

#include "core/base/checksum.h"
#include "engine/folder_jobs.h"
#include "engine/internals.h"
#include "fuzz/input.h"
#include "fuzz/targets.h"
#include "stores/table_log.h"
#include "support/arrow_data.h"
#include "support/simulated_disk.h"

namespace hayfork::fuzz {
namespace {

constexpr char kCatalogPath[] = "/db/catalog";
constexpr char kLogPath[] = "/db/tables/1/log";
constexpr size_t kCatalogSealBytes = 17;

struct SampleFolder {
  /// `statements` go into the log, which is then left as a crash would leave it.
  SampleFolder(const std::string& fixture, std::initializer_list<const char*> statements) {
    const auto copy = std::make_shared<SimulatedDisk>();
    for (const auto& entry : std::filesystem::recursive_directory_iterator(fixture)) {
      if (entry.is_directory()) continue;
      const std::string path = "/db" + entry.path().string().substr(fixture.size());
      Must(MakeDiskFolders(*copy, FolderAbove(path)));
      Must(ReplaceDiskFile(*copy, path, Must(ReadDiskFile(*LocalDisk(), entry.path()))));
    }
    Session session = Must(Internals::Open({.path = "/db"}, copy)).Connect();
    for (const char* statement : statements) Must(session.Sql(statement));
    disk = copy->AfterKill();
    parts = {Must(ReadDiskFile(*disk, kCatalogPath))};
    parts[0].resize(parts[0].size() - kCatalogSealBytes);
    const TableLog::Contents log = Must(TableLog::Read(*disk, kLogPath, true));
    for (const auto& record : log.records) parts.push_back(record->ToString());
  }

  std::shared_ptr<SimulatedDisk> With(const std::vector<std::string>& edited) const {
    auto copy = disk->AfterKill();
    Must(ReplaceDiskFile(*copy, kCatalogPath,
                         fmt::format("{}{:016x}\n", edited[0], Checksum(edited[0]))));
    const auto log = Must(TableLog::Draft(*copy, kLogPath, edited[1]));
    Must(log->Install(*copy));
    for (size_t i = 2; i < edited.size(); ++i) Must(log->Append(edited[i]));
    return copy;
  }

  std::shared_ptr<SimulatedDisk> disk;
  /// The catalog without its checksum, and each record of the log.
  std::vector<std::string> parts;
};

}  // namespace

bool Logs(std::string_view input) {
  static const SampleFolder kSamples[] = {
      {"tests/fixtures/column-1",
       {"INSERT INTO t VALUES (300, 'new', INTERVAL 1 DAY, ['x', NULL], 4)",
        "DELETE FROM t WHERE id < 5"}},
      {"tests/fixtures/row-1",
       {"INSERT INTO t (a, b) VALUES ('k9', 1), ('k2', 99)", "DELETE FROM t WHERE a = 'k1'"}}};
  const uint8_t mode = TakeByte(input);
  const bool is_edited = !input.empty();
  const SampleFolder& sample = kSamples[mode % 2];
  std::vector<std::string> parts = sample.parts;
  while (!input.empty()) {
    const Edit edit = Edit::Take(input);
    edit.Apply(parts[edit.part % parts.size()]);
  }

  const auto database =
      Internals::Open({.path = "/db", .read_only = mode / 2 % 2 == 0}, sample.With(parts));
  Require(database.ok() || is_edited, "the sample does not open: {}", ErrorOf(database));
  if (!database.ok()) return false;
  // These keep to the lookup lane, since starting DuckDB would take longer than all the rest.
  Session session = database->Connect();
  const auto checks = CheckDatabase(*database, {});
  const bool is_sound = checks.ok() && checks->size() == 1 && checks->front().damage.data.empty();
  Require(is_sound || is_edited, "the sample is not sound");
  if (!is_sound) return false;
  auto result = session.Sql(mode % 2 == 0 ? "SELECT * FROM t WHERE id IN (4, 20, 50, 200, 300)"
                                          : "SELECT * FROM t WHERE a = 'k2' AND b IN (2, 99)");
  if (const auto rows = result.ok() ? result->ToArrow() : result.status(); rows.ok()) {
    // A row table takes its text on the word of its checksums, as it does any other value.
    const arrow::Status valid = (*rows)->ValidateFull();
    Require(valid.ok() || valid.message().find("UTF8") != std::string::npos, "{}", valid.message());
  }
  std::ignore = session.Sql("ALTER TABLE t COMPACT");
  return true;
}

}  // namespace hayfork::fuzz
