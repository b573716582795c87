// The command line. This is the only file that includes CLI11, which is slow to compile.

#include <unistd.h>

#include <exception>
#include <filesystem>
#include <string>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/format.h"
#include "cli/signals.h"
#include "cli/terminal.h"
#include "core/base/error.h"
#include "engine/erase/row_search.h"
#include "hayfork/database.h"

namespace hayfork {
namespace {

constexpr int kFailed = 1;
constexpr int kWrongCall = 2;

constexpr const char* kExamples = R"(Examples:
  hayfork demo
  hayfork advise logs/
  hayfork index add logs/ --hash trace_id --ngram message --min-max ts
  hayfork sql "SELECT * FROM 'logs/' WHERE trace_id = 'abc123'"
  hayfork sql --pod spicepod.yaml "SELECT * FROM orders WHERE order_id = 42"
  hayfork serve --pod spicepod.yaml

Exit status: 0, 1 for a failed statement or job, 2 for a wrong call.)";

constexpr const char* kSqlExamples = R"(Examples:
  hayfork sql "SELECT * FROM 'logs/' WHERE message LIKE '%abc123%'"
  hayfork sql --db shop "CREATE TABLE orders AS FROM 'orders.parquet'"
  hayfork sql --pod spicepod.yaml
  hayfork sql --pod spicepod.yaml --stats "SELECT * FROM orders WHERE order_id = 42"
  hayfork sql --pod spicepod.yaml --file report.sql --output report.parquet
  echo "SELECT 1 AS one;" | hayfork sql --format jsonl)";

constexpr const char* kDemoExamples = R"(Examples:
  hayfork demo
  hayfork demo --rows 10000000)";

constexpr const char* kIndexExamples = R"(Examples:
  hayfork index add logs/ --hash trace_id --ngram message --min-max ts
  hayfork index add 's3://bucket/orders/' --hash region,seq --index-dir ~/indexes
  hayfork index add traces/ --hash "attrs['user.id']" --bloom resource.service --bloom 'tags[]'
  hayfork index update logs/ --where "day = '2026-03-01'"
  hayfork index update logs/ --watch
  hayfork index drop logs/ message_bloom_ngram_filter)";

constexpr const char* kAdviseExamples = R"(Examples:
  hayfork advise logs/
  hayfork advise logs/ --queries dashboard.sql)";

constexpr const char* kEraseExamples = R"x(Examples:
  hayfork erase logs/ --where "user_id = 17" --dry-run
  hayfork erase logs/ --where "user_id = 17"
  hayfork erase 's3://bucket/orders/' --where "email IN (FROM 'emails.txt')" --index-dir ~/indexes

This rewrites the files that hold those rows, and cannot be undone.)x";

CLI::Option* AddText(CLI::App& command, const char* name, std::string& value, const char* type,
                     const std::string& help) {
  const auto not_empty = [](const std::string& text) { return text.empty() ? "is empty" : ""; };
  return command.add_option(name, value, help)->type_name(type)->check(not_empty);
}

void AddIndexDir(CLI::App& command, std::string& index_dir) {
  AddText(command, "--index-dir", index_dir, "DIR",
          "Where files' indexes lie; by default beside them");
}

void AddPath(CLI::App& command, std::string& path) {
  AddText(command, "PATH", path, "",
          "A Parquet file, a folder, a glob in quotes, or an s3:// prefix")
      ->required();
}

void AddFiles(CLI::App& command, std::string& path, std::string& index_dir) {
  AddPath(command, path);
  AddIndexDir(command, index_dir);
}

void AddFormat(CLI::App& command, std::string& format) {
  command.add_option("--format", format, "By default table")
      ->check(CLI::IsMember({"table", "csv", "json", "jsonl"}));
}

void AddNewIndexes(CLI::App& add, IndexCommand& options) {
  for (const IndexKind* kind : AllIndexKinds()) {
    const auto note = [&options, kind](const std::vector<std::string>& lists) {
      for (const std::string& columns : lists) options.indexes.emplace_back(kind, columns);
    };
    add.add_option_function<std::vector<std::string>>(
           fmt::format("--{}", kind->flag), note,
           fmt::format("Add a {} index{}", kind->name,
                       kind->spans_fields ? " on a, or on a,b" : ""))
        ->type_name(kind->spans_fields ? "COLS" : "COL")
        ->allow_extra_args(false);
  }
  AddText(add, "--name", options.name, "NAME", "The index's name; by default its columns and kind");
  add.add_option("--with", options.parameters, "A parameter, for the indexes that take it")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  add.add_option("--fragment-rows", options.fragment_rows,
                 "The rows that a skip index keeps or drops together")
      ->type_name("N")
      ->check(CLI::PositiveNumber.description(""));
}

void AddUpdateOptions(CLI::App& update, IndexCommand& options) {
  AddText(update, "--where", options.where, "SQL",
          "Only these partitions, as in \"day = '2026-03-01'\"");
  update.add_flag("--rehash", options.rehash, "Also read the files that look unchanged");
  update.add_flag("--purge", options.purge,
                  "Leave nothing that came from removed or rewritten files");
  CLI::Option* watch = update.add_flag("--watch", options.watch, "Keep updating until interrupted");
  // A purge forgets all files of a folder that is gone, as one is whose mount has dropped.
  watch->excludes("--purge");
  update.add_option("--interval", options.interval_seconds, "Between two listings; by default 5")
      ->type_name("SECONDS")
      ->check(CLI::Range(0.01, 86400.0).description(""))
      ->needs(watch);
}

CLI::App* AddIndex(CLI::App& app, IndexCommand& options) {
  CLI::App* group = app.add_subcommand("index", "Manage the indexes of Parquet files");
  group->footer(kIndexExamples)->require_subcommand(1);
  const auto action = [&](IndexCommand::Action which, const char* name, const char* help) {
    CLI::App* command = group->add_subcommand(name, help);
    command->callback([&options, which] { options.action = which; });
    AddFiles(*command, options.path, options.index_dir);
    if (which != IndexCommand::kList && which != IndexCommand::kDrop) {
      AddText(*command, "--memory", options.memory, "SIZE", "The job's budget; by default 1GiB");
      command->add_flag("--skip-unreadable", options.skip_unreadable,
                        "Leave out half-written files, with a warning");
    }
    return command;
  };
  AddNewIndexes(*action(IndexCommand::kAdd, "add", "Build indexes"), options);
  AddFormat(*action(IndexCommand::kList, "list", "Show each index, its size and its coverage"),
            options.format);
  AddUpdateOptions(*action(IndexCommand::kUpdate, "update",
                           "Index new and changed files, and forget removed ones"),
                   options);
  action(IndexCommand::kVerify, "verify", "Check the indexes against the data");
  AddText(*action(IndexCommand::kDrop, "drop", "Remove an index"), "NAME", options.name, "",
          "As index list shows it")
      ->required();
  return group;
}

CLI::App* AddAdvise(CLI::App& app, AdviseOptions& options) {
  CLI::App* command = app.add_subcommand("advise", "Sample Parquet files, and suggest indexes");
  command->footer(kAdviseExamples);
  AddFiles(*command, options.path, options.index_dir);
  AddText(*command, "--queries", options.queries, "FILE", "Advise for the queries in this file");
  AddFormat(*command, options.format);
  return command;
}

CLI::App* AddErase(CLI::App& app, EraseCommand& erase) {
  CLI::App* command =
      app.add_subcommand("erase", "Remove rows from Parquet files and from their indexes");
  command->footer(kEraseExamples);
  AddPath(*command, erase.options.path);
  AddText(*command, "--where", erase.options.where, "SQL", "The rows to remove, as in a DELETE")
      ->required();
  command->add_flag("--dry-run", erase.options.dry_run,
                    "List the files and count the rows, and change nothing");
  command
      ->add_option("--index-dir", erase.options.index_dirs,
                   "A place with more indexes of these files; give each one")
      ->type_name("DIR")
      ->allow_extra_args(false);
  AddFormat(*command, erase.format);
  return command;
}

CLI::App* AddSql(CLI::App& app, SqlOptions& options) {
  CLI::App* command = app.add_subcommand("sql", "Run SQL, or open a shell");
  command->footer(kSqlExamples);
  CLI::Option* sql = command->add_option_function<std::string>(
      "SQL", [&](const std::string& text) { options.sql = text; },
      "Statements to run; without any, a shell, or those on standard input");
  AddText(*command, "-f,--file", options.file, "FILE", "Run the statements in a file")
      ->excludes(sql);
  CLI::Option* db =
      AddText(*command, "--db", options.db, "DIR", "Open a database folder, or make one");
  command->add_flag("--read-only", options.read_only, "Only read it, even beside a writer")
      ->needs(db);
  AddText(*command, "--pod", options.pod, "FILE", "Load a spicepod's datasets and views first");
  AddText(*command, "--format", options.format, "NAME",
          fmt::format("{}; by default the output's extension, or table",
                      fmt::join(FormatNames(), "|")));
  AddText(*command, "-o,--output", options.output, "FILE", "Write the results to a file");
  AddIndexDir(*command, options.index_dir);
  command->add_option("--dialect", options.dialect, "By default duckdb")
      ->check(CLI::IsMember({"duckdb", "yql"}));
  command->add_flag("--stats", options.stats,
                    "Print each statement's work to standard error, as a line of JSON");
  return command;
}

CLI::App* AddFolderCommand(CLI::App& app, const char* name, const char* help, std::string& db) {
  CLI::App* command = app.add_subcommand(name, help);
  AddText(*command, "--db", db, "DIR", "The database folder, which may be in use")->required();
  return command;
}

CLI::App* AddDemo(CLI::App& app, int64_t& rows) {
  constexpr int64_t kMostRows = 1'000'000'000;
  CLI::App* command =
      app.add_subcommand("demo", "Show lookups on generated data, with and without indexes");
  command->footer(kDemoExamples);
  command->add_option("--rows", rows, "Rows in each table; by default 1000000")
      ->type_name("N")
      ->check(CLI::Range(int64_t{1}, kMostRows).description(""));
  return command;
}

/// The server is a program of its own, beside this one. Returns only if that cannot be run.
arrow::Status HandOverToServer(char** arguments) {
  std::error_code error;
  const std::string server =
      std::filesystem::read_symlink("/proc/self/exe", error).replace_filename("hayfork-serve");
  execv(server.c_str(), arguments);
  return Invalid("cannot run \"{}\": {}", server, std::generic_category().message(errno));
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
  if (argc > 1 && std::string_view(argv[1]) == "serve") {
    argv[1] = argv[0];
    return ExitStatus(HandOverToServer(argv + 1));
  }
  CLI::App app("Indexed SQL over Arrow and Parquet.", "hayfork");
  app.footer(kExamples);
  app.set_version_flag("--version", fmt::format("hayfork {}", Version()), "Print the version");
  app.require_subcommand(0, 1);
  SqlOptions sql_options;
  IndexCommand index_options;
  AdviseOptions advise_options;
  int64_t demo_rows = 1'000'000;
  const CLI::App* sql = AddSql(app, sql_options);
  const CLI::App* index = AddIndex(app, index_options);
  const CLI::App* advise = AddAdvise(app, advise_options);
  EraseCommand erase_options;
  const CLI::App* erase = AddErase(app, erase_options);
  std::string db;
  std::string target;
  const CLI::App* check =
      AddFolderCommand(app, "check", "Verify a database's rows and indexes", db);
  CLI::App* backup = AddFolderCommand(app, "backup", "Copy a database", db);
  AddText(*backup, "TARGET", target, "", "A new or empty folder")->required();
  app.add_subcommand("serve", "Serve datasets over HTTP, Flight and Flight SQL");
  const CLI::App* demo = AddDemo(app, demo_rows);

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
  if (index->parsed()) {
    const arrow::Status call = CheckIndexCommand(index_options);
    return call.ok() ? ExitStatus(RunIndexCommand(index_options)) : WrongCall(call.message());
  }
  if (erase->parsed()) {
    const arrow::Status call = CheckEraseCondition(erase_options.options.where);
    return call.ok() ? ExitStatus(RunEraseCommand(erase_options)) : WrongCall(call.message());
  }
  if (advise->parsed()) return ExitStatus(RunAdviseCommand(advise_options));
  if (check->parsed()) return ExitStatus(RunCheckCommand(db));
  if (backup->parsed()) return ExitStatus(RunBackupCommand(db, target));
  if (demo->parsed()) return ExitStatus(RunDemoCommand(demo_rows));
  PrintNote(app.help());
  return kWrongCall;
}

}  // namespace
}  // namespace hayfork

int main(int argc, char** argv) {
  try {
    return hayfork::Main(argc, argv);
  } catch (const std::bad_alloc&) {
    return hayfork::ExitStatus(hayfork::OutOfMemory());
  } catch (const std::exception& error) {
    return hayfork::ExitStatus(arrow::Status::UnknownError(error.what()));
  }
}
