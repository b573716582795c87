#include <unistd.h>

#include <algorithm>
#include <array>

#include <arrow/api.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "core/base/error.h"
#include "core/storage/temporary_folder.h"
#include "engine/internals.h"
#include "engine/sample_data.h"
#include "format/value_formatter.h"
#include "sql/cursor.h"

namespace hayfork {
namespace {

constexpr std::string_view kEventIndexes =
    "ADD INDEX USING hash ON (trace_id), ADD INDEX USING bloom_filter ON (user_id), "
    "ADD INDEX USING bloom_ngram_filter ON (message), ADD INDEX USING min_max ON (ts)";
constexpr std::string_view kEventCommand =
    "hayfork index add events/ --hash trace_id --bloom user_id --ngram message --min-max ts";

constexpr std::string_view kPod = R"(datasets:
  - name: orders
    from: file:orders.parquet
    acceleration:
      primary_key: order_id
      indexes:
        email: unique
        (region, seq): unique
        customer_id: enabled
)";

struct Lookup {
  std::string_view title;
  std::string_view table;
  /// Each {} stands for one of the one or two values of `probe`.
  std::string_view query;
  /// Picks what to look for from a row of the table.
  std::string_view probe;
};

constexpr auto kEventLookups = std::to_array<Lookup>({
    {"One trace", "'events/'", "SELECT * FROM 'events/' WHERE trace_id = '{}'", "trace_id"},
    {"One user's events, through a Bloom filter", "'events/'",
     "SELECT * FROM 'events/' WHERE user_id = {}", "user_id"},
    {"A request id inside a message, through n-grams", "'events/'",
     "SELECT * FROM 'events/' WHERE message LIKE '%{}%'",
     "substr(split_part(message, '=', 2), 1, 16)"},
    {"One minute, through minimums and maximums", "'events/'",
     "SELECT count(*), sum(level) FROM 'events/' WHERE ts >= '{}' AND ts < '{}'",
     "date_trunc('minute', ts), date_trunc('minute', ts) + INTERVAL 1 MINUTE"},
});

constexpr auto kOrderLookups = std::to_array<Lookup>({
    {"One order, by primary key", "orders", "SELECT * FROM orders WHERE order_id = {}", "order_id"},
    {"One order, by a unique column", "orders", "SELECT * FROM orders WHERE email = '{}'", "email"},
    {"One order, by a key of two columns", "orders",
     "SELECT * FROM orders WHERE region = '{}' AND seq = {}", "region, seq"},
    {"One customer's orders", "orders", "SELECT * FROM orders WHERE customer_id = {}",
     "customer_id"},
});

using Rows = std::vector<std::vector<std::string>>;

struct Answer {
  /// Sorted.
  Rows rows;
  double microseconds = 0;
  ScanStats scan;
};

arrow::Result<Answer> Ask(Session& session, const std::string& sql) {
  const Stopwatch started;
  ARROW_ASSIGN_OR_RAISE(QueryResult result, session.Sql(sql));
  ARROW_ASSIGN_OR_RAISE(const auto table, result.ToArrow());
  Answer answer{.microseconds = started.elapsed_us()};
  if (const Stats stats = result.stats(); !stats.scans.empty()) answer.scan = stats.scans.front();

  ARROW_ASSIGN_OR_RAISE(const auto batch, table->CombineChunksToBatch());
  ARROW_ASSIGN_OR_RAISE(const auto text, BatchAsText(*batch, Internals::ZoneLookupOf(session)));
  answer.rows.resize(text->num_rows());
  for (const auto& column : text->columns()) {
    const auto& values = static_cast<const arrow::StringArray&>(*column);
    for (int64_t i = 0; i < values.length(); ++i) answer.rows[i].push_back(values.GetString(i));
  }
  std::ranges::sort(answer.rows);
  return answer;
}

std::string Describe(std::string_view label, const Answer& answer) {
  const auto& indexes = answer.scan.indexes;
  return fmt::format("  {:<16}{:>9}{:>13} rows read{}{}\n", label,
                     FormatDuration(answer.microseconds), FormatCount(answer.scan.rows_read),
                     indexes.empty() ? "" : "   through ", fmt::join(indexes, ", "));
}

class Demo {
 public:
  Demo(int64_t rows, Output& output) : rows_(rows), output_(output) {}

  arrow::Status Run() {
    ARROW_ASSIGN_OR_RAISE(const auto made, MakeTemporaryFolder("demo"));
    const std::string& path = *made;
    if (chdir(path.c_str()) != 0) return Invalid("cannot enter \"{}\"", path);

    const Stopwatch started;
    ShowProgress({"writing Parquet files"});
    ARROW_RETURN_NOT_OK(WriteOrders(path + "/orders.parquet", rows_));
    ARROW_RETURN_NOT_OK(WriteEvents(path + "/events", rows_));
    ClearProgress();
    ARROW_RETURN_NOT_OK(
        Say(fmt::format("Wrote {0} events and {0} orders as Parquet in {1}.\nEach time below is "
                        "the median of {2} lookups, of different values.\n",
                        FormatCount(rows_), FormatDuration(started.elapsed_us()), kRuns)));
    ARROW_RETURN_NOT_OK(ShowFilesInPlace());
    ARROW_RETURN_NOT_OK(ShowTableInMemory());
    return Say("\nFor your own files, start with: hayfork advise FOLDER\n");
  }

 private:
  static constexpr int kRuns = 5;

  arrow::Status Say(std::string_view text) {
    ARROW_RETURN_NOT_OK(output_.Write(text));
    return output_.Flush();
  }

  arrow::Status ShowFilesInPlace() {
    ARROW_RETURN_NOT_OK(
        Say(fmt::format("\n== Events, indexed where they lie ==\n\n{}\n", kEventCommand)));
    ARROW_ASSIGN_OR_RAISE(const Database database, OpenDatabase({}));
    const Stopwatch started;
    ARROW_RETURN_NOT_OK(
        database.Connect().Sql(fmt::format("ALTER TABLE 'events/' {}", kEventIndexes)));
    ClearProgress();
    ARROW_RETURN_NOT_OK(Say(fmt::format("Built in {}.\n", FormatDuration(started.elapsed_us()))));
    return CompareAll(database, kEventLookups);
  }

  arrow::Status ShowTableInMemory() {
    ARROW_RETURN_NOT_OK(
        Say(fmt::format("\n== Orders, loaded into memory by a spicepod ==\n\n{}\n", kPod)));
    ARROW_ASSIGN_OR_RAISE(const auto pod, Output::Open("spicepod.yaml"));
    ARROW_RETURN_NOT_OK(pod->Write(kPod));
    ARROW_RETURN_NOT_OK(pod->Commit());
    const Stopwatch started;
    ARROW_ASSIGN_OR_RAISE(const Database database, OpenDatabase({.pod = "spicepod.yaml"}));
    ARROW_RETURN_NOT_OK(
        Say(fmt::format("Loaded and indexed in {}.\n", FormatDuration(started.elapsed_us()))));
    return CompareAll(database, kOrderLookups);
  }

  arrow::Status CompareAll(const Database& database, std::span<const Lookup> lookups) {
    Session indexed = database.Connect();
    Session plain = database.Connect();
    ARROW_RETURN_NOT_OK(plain.Sql("SET use_indexes = false"));
    for (const Lookup& lookup : lookups) ARROW_RETURN_NOT_OK(Compare(lookup, indexed, plain));
    return arrow::Status::OK();
  }

  /// Shows the last run's query and work, with the median time.
  arrow::Status Compare(const Lookup& lookup, Session& indexed, Session& plain) {
    std::vector<std::string> queries;
    for (int run = 1; run <= kRuns; ++run) {
      ARROW_ASSIGN_OR_RAISE(
          const Answer probe,
          Ask(plain, fmt::format("SELECT {} FROM {} LIMIT 1 OFFSET {}", lookup.probe, lookup.table,
                                 rows_ * run / (kRuns + 1))));
      const std::vector<std::string>& values = probe.rows.at(0);
      queries.push_back(fmt::format(fmt::runtime(lookup.query), values.front(), values.back()));
    }
    ARROW_ASSIGN_OR_RAISE(auto with, AskAll(indexed, queries));
    ARROW_ASSIGN_OR_RAISE(auto without, AskAll(plain, queries));
    for (int run = 0; run < kRuns; ++run) {
      if (with[run].rows == without[run].rows) continue;
      return Invalid("the answers with and without indexes differ for: {}", queries[run]);
    }
    const size_t rows = with.back().rows.size();
    return Say(fmt::format("\n{}\n  {}\n{}{}  the same {} either way; {:.1f}x the speed\n",
                           lookup.title, queries.back(), Describe("with indexes", with.back()),
                           Describe("without", without.back()),
                           rows == 1 ? "row" : fmt::format("{} rows", rows),
                           without.back().microseconds / with.back().microseconds));
  }

  /// The last answer gets the median of the times.
  static arrow::Result<std::vector<Answer>> AskAll(Session& session,
                                                   const std::vector<std::string>& queries) {
    std::vector<Answer> answers;
    std::vector<double> times;
    for (const std::string& query : queries) {
      ARROW_ASSIGN_OR_RAISE(answers.emplace_back(), Ask(session, query));
      times.push_back(answers.back().microseconds);
    }
    std::ranges::sort(times);
    answers.back().microseconds = times[times.size() / 2];
    return answers;
  }

  const int64_t rows_;
  Output& output_;
};

}  // namespace

arrow::Status RunDemoCommand(int64_t rows) {
  ARROW_ASSIGN_OR_RAISE(const auto output, Output::Open(""));
  const arrow::Status status = Demo(rows, *output).Run();
  return output->reader_left() ? arrow::Status::OK() : status;
}

}  // namespace hayfork
