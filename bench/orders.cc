#include <random>

#include <arrow/api.h>
#include <fmt/ranges.h>

#include "benchmarks.h"
#include "core/base/error.h"
#include "hayfork/hayfork.h"
#include "measure.h"
#include "order_rows.h"
#include "sqlite_orders.h"

namespace hayfork::bench {
namespace {

constexpr int kQueryRounds = 101;
constexpr int kScanRounds = 11;
constexpr int kListKeys = 1000;

using RandomOrder = std::function<const Order&()>;

struct Lookup {
  std::string measure;
  /// With a `?` for each probe.
  std::string condition;
  int queries_per_round = 0;
  std::function<std::vector<Probe>(const RandomOrder&)> draw;
};

std::vector<Lookup> Lookups() {
  using Probes = std::vector<Probe>;
  const auto region_and_seq = [](const RandomOrder& next) {
    const Order& order = next();
    return Probes{std::string(order.region), order.seq};
  };
  const auto many_ids = [](const RandomOrder& next) {
    Probes ids(kListKeys);
    for (Probe& id : ids) id = next().order_id;
    return ids;
  };
  const std::vector<std::string> marks(kListKeys, "?");
  return {
      {"order_id", "order_id = ?", 200, [](auto& next) { return Probes{next().order_id}; }},
      {"email", "email = ?", 200, [](auto& next) { return Probes{std::string(next().email)}; }},
      {"region_seq", "region = ? AND seq = ?", 200, region_and_seq},
      {"customer_id", "customer_id = ?", 50, [](auto& next) { return Probes{next().customer_id}; }},
      {"in_list", fmt::format("order_id IN ({})", fmt::join(marks, ", ")), 1, many_ids},
  };
}

struct Query {
  std::vector<Probe> probes;
  /// With the probes written in as literals.
  std::string text;
};

std::string WithLiterals(std::string_view sql, const std::vector<Probe>& probes) {
  std::string text;
  auto probe = probes.begin();
  for (char c : sql) {
    if (c != '?') {
      text += c;
    } else if (const auto* number = std::get_if<int64_t>(&*probe++)) {
      text += std::to_string(*number);
    } else {
      const std::unique_ptr<char, decltype(&sqlite3_free)> quoted(
          sqlite3_mprintf("%Q", std::get<std::string>(probe[-1]).c_str()), &sqlite3_free);
      text += quoted.get();
    }
  }
  return text;
}

arrow::Result<uint64_t> Read(arrow::Result<QueryResult> started) {
  ARROW_RETURN_NOT_OK(started);
  QueryResult& result = *started;
  uint64_t sum = 0;
  for (;;) {
    ARROW_ASSIGN_OR_RAISE(bool more, result.NextRow());
    if (!more) return sum;
    Order order;
    ARROW_ASSIGN_OR_RAISE(order.order_id, result.GetInt64(0));
    ARROW_ASSIGN_OR_RAISE(order.customer_id, result.GetInt64(1));
    ARROW_ASSIGN_OR_RAISE(order.email, result.GetString(2));
    ARROW_ASSIGN_OR_RAISE(order.region, result.GetString(3));
    ARROW_ASSIGN_OR_RAISE(order.seq, result.GetInt64(4));
    ARROW_ASSIGN_OR_RAISE(order.status, result.GetString(5));
    ARROW_ASSIGN_OR_RAISE(arrow::Decimal128 amount, result.GetDecimal(6));
    order.cents = static_cast<int64_t>(amount.low_bits());
    ARROW_ASSIGN_OR_RAISE(order.created_at, result.GetInt64(7));
    sum += Checksum(order);
  }
}

template <typename RunOne>
Contender OverQueries(std::string name, const std::vector<Query>& queries, RunOne run_one) {
  return {std::move(name), [&queries, run_one]() -> arrow::Result<uint64_t> {
            uint64_t total = 0;
            for (const Query& query : queries) {
              ARROW_ASSIGN_OR_RAISE(uint64_t sum, run_one(query));
              total += sum;
            }
            return total;
          }};
}

arrow::Status RaceLookup(const Lookup& lookup, const RandomOrder& next, Session& session,
                         const SqliteOrders& sqlite) {
  const std::string sql = "SELECT * FROM orders WHERE " + lookup.condition;
  std::vector<Query> queries(lookup.queries_per_round);
  Race race{lookup.measure + "_text", kQueryRounds, lookup.queries_per_round, [&] {
              for (Query& query : queries) {
                query.probes = lookup.draw(next);
                query.text = WithLiterals(sql, query.probes);
              }
            }};
  const auto our_text = [&](const Query& query) { return Read(session.Sql(query.text)); };
  const auto their_text = [&](const Query& query) -> arrow::Result<uint64_t> {
    ARROW_ASSIGN_OR_RAISE(auto statement, sqlite.Prepare(query.text));
    return sqlite.Read(statement, {});
  };
  race.contenders = {OverQueries("Hayfork", queries, our_text),
                     OverQueries("SQLite", queries, their_text)};
  ARROW_RETURN_NOT_OK(Run(race));

  ARROW_ASSIGN_OR_RAISE(PreparedStatement ours, session.Prepare(sql));
  ARROW_ASSIGN_OR_RAISE(auto theirs, sqlite.Prepare(sql));
  std::vector<Value> values;
  const auto our_prepared = [&](const Query& query) {
    values.clear();
    for (const Probe& probe : query.probes) {
      std::visit([&](const auto& value) { values.emplace_back(value); }, probe);
    }
    return Read(ours.Execute(values));
  };
  const auto their_prepared = [&](const Query& query) { return sqlite.Read(theirs, query.probes); };
  race.measure = lookup.measure + "_prepared";
  race.contenders = {OverQueries("Hayfork", queries, our_prepared),
                     OverQueries("SQLite", queries, their_prepared)};
  return Run(race);
}

// Its peer is Polars, so run.py compares the answers: "status=cents", sorted and joined by commas.
arrow::Status TimeGroupBy(Session& session) {
  std::vector<std::string> groups;
  const auto run = [&]() -> arrow::Status {
    groups.clear();
    ARROW_ASSIGN_OR_RAISE(QueryResult result,
                          session.Sql("SELECT status, sum(amount) FROM orders GROUP BY status"));
    for (;;) {
      ARROW_ASSIGN_OR_RAISE(bool more, result.NextRow());
      if (!more) return arrow::Status::OK();
      ARROW_ASSIGN_OR_RAISE(std::string_view status, result.GetString(0));
      ARROW_ASSIGN_OR_RAISE(arrow::Decimal128 sum, result.GetDecimal(1));
      groups.push_back(fmt::format("{}={}", status, sum.ToIntegerString()));
    }
  };
  std::vector<double> times(kScanRounds);
  for (double& ns : times) {
    ARROW_ASSIGN_OR_RAISE(ns, Time(run));
  }
  std::ranges::sort(groups);
  Report("group_by", "Hayfork", Median(times), fmt::format("{}", fmt::join(groups, ",")));
  return arrow::Status::OK();
}

}  // namespace

arrow::Status RunOrders(const std::string& file) {
  ARROW_ASSIGN_OR_RAISE(auto table, ReadParquet(file));
  ARROW_ASSIGN_OR_RAISE(Database database, Database::Open());
  const TableOptions options{.primary_key = {"order_id"},
                             .indexes = {{.columns = {"email"}, .unique = true},
                                         {.columns = {"region", "seq"}, .unique = true},
                                         {.columns = {"customer_id"}}}};
  ARROW_RETURN_NOT_OK(database.Register("orders", *table, options));
  Session session = database.Connect();

  // Probes come from a second copy, or drawing one would bring its row into the CPU's cache.
  ARROW_ASSIGN_OR_RAISE(auto copy, ReadParquet(file));
  ARROW_ASSIGN_OR_RAISE(const std::vector<Order> rows, OrderRows(*copy));
  ARROW_ASSIGN_OR_RAISE(const SqliteOrders sqlite, SqliteOrders::Load(rows));
  std::mt19937_64 random(rows.size());
  const RandomOrder next = [&]() -> const Order& { return rows[random() % rows.size()]; };
  for (const Lookup& lookup : Lookups()) {
    ARROW_RETURN_NOT_OK(RaceLookup(lookup, next, session, sqlite));
  }
  return TimeGroupBy(session);
}

}  // namespace hayfork::bench
