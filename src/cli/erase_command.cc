#include <arrow/api.h>

#include "cli/commands.h"
#include "cli/format.h"
#include "cli/terminal.h"

namespace hayfork {
namespace {

arrow::Status PrintErasedFiles(const EraseReport& report, const std::string& format_name) {
  arrow::StringBuilder paths;
  arrow::Int64Builder rows;
  for (const EraseReport::File& file : report.files) {
    ARROW_RETURN_NOT_OK(paths.Append(file.path) & rows.Append(file.rows));
  }
  arrow::ArrayVector columns(2);
  ARROW_RETURN_NOT_OK(paths.Finish(columns.data()) & rows.Finish(&columns[1]));
  const auto schema = arrow::schema({{"file", arrow::utf8()}, {"rows", arrow::int64()}});

  ARROW_ASSIGN_OR_RAISE(const Format* format, FindFormat(format_name));
  ARROW_ASSIGN_OR_RAISE(const auto output, Output::Open(""));
  ARROW_ASSIGN_OR_RAISE(const auto writer, format->Start(schema, output, nullptr));
  if (!report.files.empty()) {
    ARROW_RETURN_NOT_OK(
        writer->Write(arrow::RecordBatch::Make(schema, std::ssize(report.files), columns)));
  }
  ARROW_RETURN_NOT_OK(writer->Finish());
  return output->Commit();
}

std::string SummarizeErasure(const EraseReport& report, bool dry_run) {
  int64_t rows = 0;
  for (const EraseReport::File& file : report.files) rows += file.rows;
  return fmt::format("{} {} from {}{}; the search read {} of {}",
                     dry_run ? "would erase" : "erased", CountOf(rows, "row"),
                     CountOf(std::ssize(report.files), "file"),
                     dry_run ? "" : ", and purged " + CountOf(report.index_folders, "index folder"),
                     FormatCount(report.rows_read), CountOf(report.table_rows, "row"));
}

}  // namespace

arrow::Status RunEraseCommand(const EraseCommand& command) {
  // Ctrl-C ends the program at once, which an erasure allows at any moment.
  ARROW_ASSIGN_OR_RAISE(const Database database, OpenDatabase({}));
  EraseReport report;
  arrow::Status status = EraseRows(database, command.options, &report);
  ClearProgress();
  if (report.is_complete || !report.files.empty()) {
    status &= PrintErasedFiles(report, command.format);
  }
  if (report.is_complete) PrintNote(SummarizeErasure(report, command.options.dry_run));
  return status;
}

}  // namespace hayfork
