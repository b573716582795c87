#include "stores/row/row_log.h"

#include <utility>

#include <arrow/buffer.h>

#include "core/base/bytes.h"
#include "core/base/error.h"
#include "stores/stored_definition.h"

namespace hayfork::rowstore {
namespace {

std::string LogPathIn(const std::string& folder) { return folder + "/log"; }

}  // namespace

std::string EncodeCounts(const RowCounts& counts) {
  ByteWriter out;
  out.Number(counts.statements);
  out.Number(counts.rows);
  return out.Take();
}

arrow::Result<RowCounts> ReadCounts(std::shared_ptr<Rocks> rocks) {
  const RocksSnapshot snapshot(std::move(rocks));
  rocksdb::PinnableSlice holder;
  ARROW_ASSIGN_OR_RAISE(const auto bytes, snapshot.Get(kCountsKey, &holder));
  if (!bytes) return RowCounts();
  ByteReader in(*bytes);
  const RowCounts counts{in.Number(), in.Number()};
  if (!in.done()) return Invalid("the count of the table's rows is damaged");
  return counts;
}

arrow::Result<std::shared_ptr<TableLog>> StartLog(Disk& disk, const std::string& folder,
                                                  const LogHead& head) {
  ARROW_ASSIGN_OR_RAISE(const std::string definition, EncodeTableDefinition(*head.definition));
  ByteWriter out;
  out.String(definition);
  out.Number(head.generation);
  out.Number(head.statements);
  ARROW_ASSIGN_OR_RAISE(auto log, TableLog::Draft(disk, LogPathIn(folder), out.view()));
  ARROW_RETURN_NOT_OK(log->Install(disk));
  return log;
}

std::string EncodeStatement(int64_t number, const EditList& edits) {
  ByteWriter out;
  out.Number(number);
  out.Number(edits.size());
  for (const auto& [key, value] : edits) {
    out.String(key);
    out.String(value);
  }
  return out.Take();
}

arrow::Result<RowLog> RowLog::Read(Disk& disk, const std::string& folder, bool read_only) {
  RowLog log{.path = LogPathIn(folder)};
  ARROW_ASSIGN_OR_RAISE(log.contents, TableLog::Read(disk, log.path, read_only));
  ByteReader in(std::string_view(*log.contents.records.front()));
  const std::string_view text = in.String();
  log.head.generation = in.Number();
  log.head.statements = in.Number();
  ARROW_ASSIGN_OR_RAISE(TableDefinition definition,
                        At(fmt::format("\"{}\"", log.path), DecodeTableDefinition(text)));
  if (!in.done() || definition.store != Store::kRow) {
    return Invalid("\"{}\" is not the log of a row table", log.path);
  }
  log.head.definition = std::make_shared<const TableDefinition>(std::move(definition));
  return log;
}

arrow::Result<int64_t> RowLog::Replay(Rocks& rocks, int64_t first, int64_t last) const {
  int64_t rows = 0;
  EditList edits;
  for (const auto& record : std::span(contents.records).subspan(1)) {
    ByteReader in{std::string_view(*record)};
    const int64_t number = in.Number();
    if (number <= first || number > last) continue;
    edits.resize(in.Count());
    for (auto& [key, value] : edits) {
      key = in.String();
      value = in.String();
    }
    if (!in.done() || number != ++first) {
      return Invalid("\"{}\" is damaged: it has no statement {}", path, first);
    }
    ARROW_RETURN_NOT_OK(rocks.Apply(edits));
    rows += std::ssize(edits) - 1;
  }
  return rows;
}

}  // namespace hayfork::rowstore
