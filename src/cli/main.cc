// The command line. This is the only file that includes CLI11, which is slow to compile.

#include <exception>
#include <string>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "cli/demo_command.h"
#include "cli/format.h"
#include "cli/signals.h"
#include "cli/sql_command.h"
#include "cli/terminal.h"
#include "hayfork/database.h"

namespace hayfork {
namespace {

constexpr int kFailed = 1;
constexpr int kWrongCall = 2;

constexpr const char* kExamples = R"(Examples:
  hayfork demo
  hayfork sql --pod spicepod.yaml
  hayfork sql --pod spicepod.yaml "SELECT * FROM orders WHERE order_id = 42"

Exit status: 0, 1 for a failed statement or job, 2 for a wrong call.)";

constexpr const char* kSqlExamples = R"(Examples:
  hayfork sql --pod spicepod.yaml
  hayfork sql --pod spicepod.yaml --stats "SELECT * FROM orders WHERE order_id = 42"
  hayfork sql --pod spicepod.yaml --file report.sql --output report.parquet
  echo "SELECT 1 AS one;" | hayfork sql --format jsonl)";

constexpr const char* kDemoExamples = R"(Examples:
  hayfork demo
  hayfork demo --rows 10000000)";

CLI::App* AddSql(CLI::App& app, SqlOptions& options) {
  CLI::App* command = app.add_subcommand("sql", "Run SQL, or open a shell");
  command->footer(kSqlExamples);
  const auto not_empty = [](const std::string& text) { return text.empty() ? "is empty" : ""; };
  const auto add = [&](const char* name, std::string& value, const char* type,
                       const std::string& help) {
    return command->add_option(name, value, help)->type_name(type)->check(not_empty);
  };
  CLI::Option* sql = command->add_option_function<std::string>(
      "SQL", [&](const std::string& text) { options.sql = text; },
      "Statements to run; without any, a shell, or those on standard input");
  add("-f,--file", options.file, "FILE", "Run the statements in a file")->excludes(sql);
  add("--pod", options.pod, "FILE", "Load a spicepod's datasets and views first");
  add("--format", options.format, "NAME",
      fmt::format("{}; by default the output's extension, or table",
                  fmt::join(FormatNames(), "|")));
  add("-o,--output", options.output, "FILE", "Write the results to a file");
  command->add_flag("--stats", options.stats,
                    "Print each statement's work to standard error, as a line of JSON");
  return command;
}

CLI::App* AddDemo(CLI::App& app, DemoOptions& options) {
  constexpr int64_t kMostRows = 1'000'000'000;
  CLI::App* command =
      app.add_subcommand("demo", "Show lookups on generated data, with and without indexes");
  command->footer(kDemoExamples);
  command->add_option("--rows", options.rows, "Rows in each table; by default 1000000")
      ->type_name("N")
      ->check(CLI::Range(int64_t{1}, kMostRows).description(""));
  return command;
}

int WrongCall(std::string_view message) {
  PrintNote(fmt::format("error: {}\nRun with --help for the options.", message));
  return kWrongCall;
}

int ExitStatus(const arrow::Status& status) {
  if (status.ok()) return 0;
  PrintError(status);
  return kFailed;
}

int Main(int argc, char** argv) {
  CLI::App app("Indexed SQL over Arrow and Parquet.", "hayfork");
  app.footer(kExamples);
  app.set_version_flag("--version", fmt::format("hayfork {}", Version()), "Print the version");
  app.require_subcommand(0, 1);
  SqlOptions sql_options;
  DemoOptions demo_options;
  const CLI::App* sql = AddSql(app, sql_options);
  const CLI::App* demo = AddDemo(app, demo_options);

  // SQL that opens with a comment would be taken for an option, unless a blank comes first.
  std::vector<std::string> arguments;
  for (int i = argc - 1; i > 0; --i) {
    const std::string_view argument = argv[i];
    const bool comment = argument.starts_with("--") && argument.find('\n') != std::string::npos;
    arguments.push_back(fmt::format("{}{}", comment ? " " : "", argument));
  }
  try {
    app.parse(arguments);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    return WrongCall(error.what());
  }

  if (const arrow::Status status = WatchSignals(); !status.ok()) return ExitStatus(status);
  if (sql->parsed()) {
    const arrow::Status call = CheckSqlOptions(sql_options);
    return call.ok() ? ExitStatus(RunSqlCommand(sql_options)) : WrongCall(call.message());
  }
  if (demo->parsed()) return ExitStatus(RunDemoCommand(demo_options));
  PrintNote(app.help());
  return kWrongCall;
}

}  // namespace
}  // namespace hayfork

int main(int argc, char** argv) {
  try {
    return hayfork::Main(argc, argv);
  } catch (const std::bad_alloc&) {
    return hayfork::ExitStatus(arrow::Status::OutOfMemory("out of memory"));
  } catch (const std::exception& error) {
    return hayfork::ExitStatus(arrow::Status::UnknownError(error.what()));
  }
}
