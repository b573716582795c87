// The formats of results. A new one is a writer, and one line in format.cc.

#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "cli/output.h"
#include "core/base/distinct_names.h"
#include "hayfork/session.h"

namespace hayfork {

/// Writes one result, holding only a bounded part of it.
class ResultWriter {
 public:
  virtual ~ResultWriter() = default;
  virtual arrow::Status Write(const std::shared_ptr<arrow::RecordBatch>& batch) = 0;
  virtual arrow::Status Finish() = 0;
};

struct WriterContext {
  /// Turns values into text.
  Session& session;
  std::shared_ptr<arrow::Schema> schema;
  std::shared_ptr<Output> output;
};

using MadeWriter = arrow::Result<std::unique_ptr<ResultWriter>>;

struct Format {
  std::string_view name;
  /// Not for a terminal, and with room for one result only.
  bool binary = false;
  MadeWriter (*make_writer)(const WriterContext& context) = nullptr;
};

std::vector<std::string> FormatNames();
arrow::Result<const Format*> FindFormat(std::string_view name);
/// By the path's ending; `table` when that says nothing. Fails on the ending of another format.
arrow::Result<const Format*> FormatForPath(std::string_view path);

MadeWriter MakeTableWriter(const WriterContext& context);
MadeWriter MakeCsvWriter(const WriterContext& context);
MadeWriter MakeSpreadsheetWriter(const WriterContext& context);
MadeWriter MakeJsonWriter(const WriterContext& context);
MadeWriter MakeJsonLinesWriter(const WriterContext& context);
MadeWriter MakeArrowWriter(const WriterContext& context);
MadeWriter MakeParquetWriter(const WriterContext& context);

}  // namespace hayfork
