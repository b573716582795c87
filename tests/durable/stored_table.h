// A table of a durable store on a simulated disk, and the model that it is held against.

#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <ostream>
#include <set>
#include <string>
#include <vector>

#include <arrow/result.h>
#include <gtest/gtest.h>

#include "hayfork/database.h"
#include "stores/durable_table.h"
#include "support/answer.h"
#include "support/simulated_disk.h"

namespace hayfork::durable {

/// All that the table `t (id BIGINT PRIMARY KEY, n BIGINT, note VARCHAR)` holds. Its `note` is
/// always NoteOf(n).
struct Contents {
  bool exists = true;
  /// From id to n.
  std::map<int64_t, int64_t> rows;
  /// Apart from the primary key's.
  std::set<std::string> indexes;

  bool operator==(const Contents&) const = default;
};

std::ostream& operator<<(std::ostream& out, const Contents& contents);

std::string NoteOf(int64_t n);

/// A statement, and what it does to the model.
struct Step {
  std::string sql;
  std::function<void(Contents&)> effect;

  Contents After(Contents contents) const {
    effect(contents);
    return contents;
  }
};

/// Of two-row fragments, so that a few rows make portions.
Step Create(Store store);
Step Upsert(int64_t first, int64_t count, int64_t n);
Step Delete(int64_t first, int64_t count);
Step Increment(int64_t first, int64_t count);
Step Compact();
/// `number` chooses among those that the store has.
Step AddIndex(Store store, int number);
Step DropIndex(int number);

/// An open database at /db.
class OpenFolder {
 public:
  static arrow::Result<OpenFolder> On(const std::shared_ptr<SimulatedDisk>& disk,
                                      bool read_only = false);

  arrow::Result<Answer> Ask(const std::string& sql) { return hayfork::Ask(session_, sql); }
  /// Waits for the compaction that follows, too.
  arrow::Status Run(const Step& step);

  /// By a scan. It is an error if a row is not whole, or if a lookup by key disagrees.
  arrow::Result<Contents> Read();
  /// An error for any damage.
  arrow::Status Check() const;

  const Database& database() const { return database_; }
  WritableTablePtr table() const;

 private:
  explicit OpenFolder(Database database)
      : database_(std::move(database)), session_(database_.Connect()) {}

  Database database_;
  Session session_;
};

/// Opens, checks and closes it.
arrow::Result<Contents> Recover(const std::shared_ptr<SimulatedDisk>& disk);

class EachStore : public ::testing::TestWithParam<Store> {
 public:
  static auto Stores() { return ::testing::Values(Store::kColumn, Store::kRow); }
  static std::string Name(const ::testing::TestParamInfo<Store>& info) {
    return std::string(StoreName(info.param));
  }
};

}  // namespace hayfork::durable
