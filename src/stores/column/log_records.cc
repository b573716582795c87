#include "stores/column/log_records.h"

#include <bit>
#include <utility>

#include <arrow/api.h>
#include <arrow/ipc/api.h>

#include "stores/stored_definition.h"

namespace hayfork {
namespace {

arrow::Status MalformedRecord() { return Invalid("a record is malformed"); }

template <typename Number>
void PutNumbers(const std::vector<Number>& numbers, ByteWriter& out) {
  out.Number(numbers.size());
  for (const Number number : numbers) out.Number(number);
}

template <typename Number>
std::vector<Number> TakeNumbers(ByteReader& in) {
  std::vector<Number> numbers(in.Count());
  for (Number& number : numbers) number = static_cast<Number>(in.Number());
  return numbers;
}

void PutFile(const OwnedFile& file, ByteWriter& out) {
  out.String(file.name());
  out.Number(file.info().size);
}

/// Encodes deleted rows as words of 64 bits, each after its distance from the last. For a word with
/// a single bit, only that row's distance is written.
class DeadRowsWriter {
 public:
  void Add(RowId first, uint64_t marks) {
    const bool single = std::has_single_bit(marks);
    if (single) first += std::countr_zero(marks);
    out_.Number((first - next_) * 2 + (single ? 0 : 1));
    if (!single) out_.Fixed(marks);
    next_ = first + (single ? 1 : 64);
  }
  std::string_view bytes() const { return out_.view(); }

 private:
  ByteWriter out_;
  RowId next_ = 0;
};

arrow::Status PutChange(const DeadRowsWriter& dead, const FragmentList& rows, ByteWriter& out) {
  out.String(dead.bytes());
  out.Number(rows.size());
  static const arrow::ipc::IpcWriteOptions kOptions{.use_threads = false};
  for (size_t i = 0; i < rows.size(); ++i) {
    ARROW_ASSIGN_OR_RAISE(const auto bytes,
                          arrow::ipc::SerializeRecordBatch(*rows[i].batch(), kOptions));
    out.String(std::string_view(*bytes));
  }
  return arrow::Status::OK();
}

class LogReplay {
 public:
  LogReplay(TableFiles& files, const ReadContext& context) : files_(files), context_(context) {}

  arrow::Status TakeLayout(ByteReader& in) {
    ARROW_ASSIGN_OR_RAISE(TableDefinition definition, DecodeTableDefinition(in.String()));
    std::vector<PortionPtr> portions(in.Count());
    for (PortionPtr& portion : portions) {
      ARROW_ASSIGN_OR_RAISE(portion, TakePortion(in));
    }
    std::vector<IndexPacks> indexes(definition.indexes.size());
    for (IndexPacks& index : indexes) {
      index.id = in.String();
      index.packs.resize(in.Count());
      for (PackPtr& pack : index.packs) {
        ARROW_ASSIGN_OR_RAISE(pack, TakePack(in));
      }
    }
    if (!in.ok()) return MalformedRecord();
    layout_ = std::make_shared<const ColumnLayout>(
        std::make_shared<const TableDefinition>(std::move(definition)), std::move(portions),
        std::move(indexes));
    rows_ = layout_->rows;
    return arrow::Status::OK();
  }

  arrow::Status TakeChange(ByteReader& in) {
    ByteReader dead(in.String());
    for (size_t batches = in.Count(); batches > 0; --batches) {
      ARROW_ASSIGN_OR_RAISE(auto batch, ReadStoredBatch(layout_->definition->schema, in.String()));
      rows_ += batch->num_rows();
      batches_.push_back(std::move(batch));
    }
    for (RowId next = 0; dead.ok() && !dead.done();) {
      const int64_t step = dead.Number();
      const uint64_t marks = step % 2 == 0 ? 1 : dead.Fixed<uint64_t>();
      const RowId first = next + step / 2;
      if (first + static_cast<RowId>(std::bit_width(marks)) > rows_) return MalformedRecord();
      dead_.AddMarks(first, marks);
      next = first + (step % 2 == 0 ? 1 : 64);
    }
    if (!in.ok() || !dead.ok()) return MalformedRecord();
    return arrow::Status::OK();
  }

  arrow::Result<ColumnState> Finish() const {
    ARROW_ASSIGN_OR_RAISE(ColumnState state, ColumnState::Of(layout_));
    state.dead = dead_;
    ARROW_ASSIGN_OR_RAISE(const FragmentList rows, CutIntoFragments(batches_, state.definition()));
    ARROW_RETURN_NOT_OK(state.Log(rows, MemoryBytes(batches_)));
    return state;
  }

 private:
  /// Reads a file's name and size. The file counts as named by the log even if this replay fails.
  arrow::Result<std::shared_ptr<const OwnedFile>> TakeFile(ByteReader& in) {
    std::string name(in.String());
    const int64_t size = in.Number();
    if (!in.ok() || name.find('/') != std::string::npos) return MalformedRecord();
    files_.SetNamed({name}, /*perhaps=*/true);
    return std::make_shared<const OwnedFile>(files_.shared_from_this(), std::move(name), size);
  }

  arrow::Result<PortionPtr> TakePortion(ByteReader& in) {
    auto portion = std::make_shared<Portion>();
    ARROW_ASSIGN_OR_RAISE(portion->file, TakeFile(in));
    portion->checksum = in.Fixed<uint64_t>();
    portion->memory_bytes = in.Number();
    portion->column_ids = TakeNumbers<int>(in);
    portion->group_rows = TakeNumbers<int64_t>(in);
    portion->directory = {in.Number(), in.Number(), TakeNumbers<int64_t>(in)};
    if (portion->directory.map_bytes.size() != portion->group_rows.size()) return MalformedRecord();
    return portion;
  }

  arrow::Result<PackPtr> TakePack(ByteReader& in) {
    ARROW_ASSIGN_OR_RAISE(auto file, TakeFile(in));
    std::vector<std::string> portions(in.Count());
    for (std::string& id : portions) id = in.String();
    ARROW_ASSIGN_OR_RAISE(PackPtr pack,
                          PortionPack::Open(std::move(file), std::move(portions), context_));
    if (!pack->pack) context_.Warn(pack->fault);
    return pack;
  }

  TableFiles& files_;
  const ReadContext& context_;
  std::shared_ptr<const ColumnLayout> layout_;
  DeadRows dead_;
  arrow::RecordBatchVector batches_;
  int64_t rows_ = 0;
};

}  // namespace

arrow::Result<std::string> EncodeState(const ColumnState& state) {
  const ColumnLayout& layout = *state.layout;
  ByteWriter out;
  ARROW_ASSIGN_OR_RAISE(const std::string definition, EncodeTableDefinition(state.definition()));
  out.String(definition);
  out.Number(layout.portions.size());
  for (const PortionPtr& portion : layout.portions) {
    PutFile(*portion->file, out);
    out.Fixed(portion->checksum);
    out.Number(portion->memory_bytes);
    PutNumbers(portion->column_ids, out);
    PutNumbers(portion->group_rows, out);
    out.Number(portion->directory.offset);
    out.Number(portion->directory.schema_bytes);
    PutNumbers(portion->directory.map_bytes, out);
  }
  for (const IndexPacks& index : layout.packs) {
    out.String(index.id);
    out.Number(index.packs.size());
    for (const PackPtr& pack : index.packs) {
      PutFile(*pack->file, out);
      out.Number(pack->portions.size());
      for (const std::string& id : pack->portions) out.String(id);
    }
  }
  DeadRowsWriter dead;
  state.dead.ForEachMarks({0, state.row_limit()},
                          [&](RowId first, uint64_t marks) { dead.Add(first, marks); });
  ARROW_RETURN_NOT_OK(PutChange(dead, state.logged.fragments(), out));
  return out.Take();
}

arrow::Status EncodeChange(std::span<const RowId> erase, const FragmentList& rows,
                           std::string* record) {
  DeadRowsWriter dead;
  for (auto row = erase.begin(); row != erase.end();) {
    const RowId first = *row;
    uint64_t marks = 0;
    for (; row != erase.end() && *row < first + 64; ++row) marks |= uint64_t{1} << (*row - first);
    dead.Add(first, marks);
  }
  ByteWriter out;
  ARROW_RETURN_NOT_OK(PutChange(dead, rows, out));
  record->append(out.view());
  return arrow::Status::OK();
}

arrow::Result<ColumnState> ReplayLog(std::span<const std::shared_ptr<arrow::Buffer>> records,
                                     TableFiles& files, const ReadContext& context) {
  LogReplay replay(files, context);
  for (const auto& record : records) {
    ByteReader in{std::string_view(*record)};
    if (&record == records.data()) ARROW_RETURN_NOT_OK(replay.TakeLayout(in));
    while (!in.done()) ARROW_RETURN_NOT_OK(replay.TakeChange(in));
  }
  return replay.Finish();
}

}  // namespace hayfork
