// What the scenarios of all stores share.

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <arrow/result.h>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "property/model.h"
#include "property/scenario.h"
#include "support/answer.h"

namespace hayfork::property {

/// A random table in Hayfork and in the model, and the queries that compare them.
class TwinTables {
 public:
  TwinTables(Random& random, Database database, Coverage& coverage);
  virtual ~TwinTables() = default;

  template <typename Scenario>
  static arrow::Status Run(uint64_t seed, Coverage& coverage) {
    Random random(seed);
    std::optional<ScopedConstantHash> constant_hash;
    if (random.Percent(10)) constant_hash.emplace();
    ARROW_ASSIGN_OR_RAISE(Database database, Database::Open());
    Scenario scenario(random, std::move(database), coverage);
    arrow::Status status = scenario.RunSteps();
    if (status.ok()) return status;
    return Invalid("{}\n\n{}{}{}", status.message(), constant_hash ? "-- every hash is 0\n" : "",
                   scenario.script_, scenario.last_query_);
  }

 protected:
  virtual arrow::Status Create() = 0;
  virtual arrow::Status Step() = 0;

  /// Runs a statement in Hayfork, and notes it in the script.
  arrow::Result<Answer> Ours(const std::string& sql, std::span<const Value> parameters = {});
  arrow::Status SetZone();
  std::vector<Row> DrawRows(int count);
  arrow::Status CompareTables();
  arrow::Status Query(const Condition& where);

  Random& random_;
  Database database_;
  Session session_;
  Shape shape_;
  Model model_;
  Coverage& coverage_;
  std::vector<std::string> names_;
  /// As Hayfork's SQL names it.
  std::string table_ = "t";
  /// Every statement that shaped the table or the session.
  std::string script_;

 private:
  arrow::Status RunSteps();
  arrow::Status CompareLanes(const std::string& list, const Condition& where);
  void Count(const Answer& answer);

  std::string last_query_;
};

}  // namespace hayfork::property
