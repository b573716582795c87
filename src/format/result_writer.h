// Writes a result as CSV, JSON, a table of text or Arrow IPC, for the command line and the server.

#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include <arrow/io/type_fwd.h>
#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "format/notation.h"
#include "format/zone_offsets.h"

namespace hayfork {

/// Writes one result a batch at a time, and holds only a bounded part of it in memory.
class ResultWriter {
 public:
  virtual ~ResultWriter() = default;
  virtual arrow::Status Write(const std::shared_ptr<arrow::RecordBatch>& batch) = 0;
  virtual arrow::Status Finish() = 0;
};

using MadeWriter = arrow::Result<std::unique_ptr<ResultWriter>>;

/// Says what a writer writes, and where.
struct WriterContext {
  std::shared_ptr<arrow::Schema> schema;
  std::shared_ptr<arrow::io::OutputStream> output;
  Notation notation = Notation::kSql;
  /// Only SQL notation needs this, and only for timestamps in a zone other than UTC.
  ZoneLookup zone_lookup;
  /// The output is a terminal, so characters that it would act on are escaped.
  bool is_terminal = false;
  /// The output is a file that holds only this result, so a reader can seek in it.
  bool is_own_file = false;
};

MadeWriter MakeCsvWriter(const WriterContext& context);

/// Writes CSV that a spreadsheet reads as UTF-8, and in which no text can be taken for a formula.
MadeWriter MakeSpreadsheetWriter(const WriterContext& context);

/// The text around and between the objects that MakeJsonWriter writes for the rows.
struct JsonFrame {
  /// Comes before the first row. It is left out if there are no rows.
  std::string start;
  std::string_view between_rows;
  std::string_view after_each_row;
  /// Returns what ends the result, given its number of rows.
  std::function<std::string(int64_t rows)> end;
};

MadeWriter MakeJsonWriter(const WriterContext& context, JsonFrame frame);

/// Writes a table in which numbers are aligned to the right. It measures a few megabytes of rows at
/// a time, and repeats the heading if they need wider columns.
MadeWriter MakeTableWriter(const WriterContext& context);

/// Writes a table that holds no rows back, and aligns everything to the left. The first batch sets
/// the widths, and longer values stick out.
MadeWriter MakeStreamingTableWriter(const WriterContext& context);

/// Writes Arrow's IPC file format to a file of its own, and the stream format to anything else.
MadeWriter MakeArrowWriter(const WriterContext& context);

}  // namespace hayfork
