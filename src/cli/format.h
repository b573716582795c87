// The formats that --format can name. To add one, write a ResultWriter and list it in format.cc.

#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "cli/output.h"
#include "format/result_writer.h"

namespace hayfork {

struct Format {
  /// Starts writing a result. `zone_lookup` may be empty if the result has no zoned timestamps.
  MadeWriter Start(std::shared_ptr<arrow::Schema> schema, const std::shared_ptr<Output>& output,
                   ZoneLookup zone_lookup) const;

  std::string_view name;
  /// A binary format cannot go to a terminal, and has room for only one result.
  bool binary = false;
  MadeWriter (*make_writer)(const WriterContext& context) = nullptr;
};

std::vector<std::string> FormatNames();
arrow::Result<const Format*> FindFormat(std::string_view name);
/// Chooses a format by the path's extension, or `table` if that names none. Fails on the extension
/// of a format that only COPY can write.
arrow::Result<const Format*> FormatForPath(std::string_view path);

/// `context.output` must be an Output, which the writer abandons if it is not finished.
MadeWriter MakeParquetWriter(const WriterContext& context);

}  // namespace hayfork
