// Carries the keys of a join from the side that DuckDB reads first to the scans on the other side.
//
// The join's condition travels down the plan like any other, inside a marker. In that copy, each
// part that depends only on the first side is a slot. A tap on the first side collects the slots'
// values, and the marker then means that the condition holds for some collected row.

#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include <duckdb/common/types/column/column_data_collection.hpp>

#include "duckdb/plan/tap.h"

namespace hayfork::planning {

class JoinKeys final : public TapListener, public std::enable_shared_from_this<JoinKeys> {
 public:
  /// Returns the marker for a join's condition. `first_side` is the plan whose rows are collected.
  /// Call this once.
  ExpressionPtr Mark(ExpressionPtr condition, Step& first_side);
  /// Returns the keys for which a marker stands, or null if `expression` is anything else.
  static std::shared_ptr<JoinKeys> OfMarker(const duckdb::Expression& expression);

  /// How many rows DuckDB expects the first side to have.
  int64_t expected_rows() const { return expected_rows_; }
  /// Says that a scan can use the keys, unless they come from more rows than this.
  void WantUpTo(int64_t rows) { most_rows_ = std::max(most_rows_, rows); }
  /// Puts the tap on the first side, if some scan wants the keys.
  void CollectFrom(duckdb::ClientContext& context, Plan& first_side);

  /// Asks DuckDB to start a scan's pipeline only when all keys have been collected.
  void Precede(duckdb::Pipeline& scan);
  /// Returns the collected rows, with a column for each slot, to a pipeline that is starting.
  /// Returns null if they were too many, or if DuckDB did not make that pipeline wait for them.
  const duckdb::ColumnDataCollection* RowsFor(const duckdb::Pipeline& scan) const;

  std::string name() const override { return "HAYFORK_JOIN_KEYS"; }
  void OnPipelinesBuilt(duckdb::Pipeline& pipeline, duckdb::MetaPipeline& group) override;
  bool wants_rows() const override { return !has_given_up_; }
  void OnRows(duckdb::ClientContext& context, duckdb::DataChunk& values) override;
  void OnRowsLost() override;

 private:
  void MakeSlots(ExpressionPtr& expression,
                 const duckdb::unordered_set<duckdb::TableIndex>& first_side);

  Expressions slots_;
  int64_t expected_rows_ = 0;
  int64_t most_rows_ = 0;
  /// The pipelines that run through the tap. DuckDB keeps them until the query ends.
  std::vector<duckdb::Pipeline*> pipelines_;
  /// The scans' pipelines that DuckDB laid out before those.
  std::vector<duckdb::Pipeline*> waiting_;

  std::atomic<bool> has_given_up_ = false;
  std::mutex mutex_;  // guards `rows_` while they are collected
  std::unique_ptr<duckdb::ColumnDataCollection> rows_;
};

}  // namespace hayfork::planning
