#include "server/http/sql_route.h"

#include <utility>

#include <arrow/record_batch.h>

#include "core/base/names.h"
#include "server/http/routes.h"
#include "server/http/sql_body.h"

namespace hayfork {
namespace {

// The most that an I/O thread does while other connections wait.
constexpr size_t kMostInlineRequestBytes = 8192;
constexpr size_t kMostInlineRows = 256;

/// A response is sent in parts of about this size, and whole, with its length, if it is smaller.
constexpr size_t kPartBytes = 1 << 17;
constexpr int64_t kRowsPerStep = 2048;

bool IsJsonType(std::string_view content_type) {
  return SameName(TrimBlanks(content_type.substr(0, content_type.find(';'))), "application/json");
}

arrow::Status StreamResult(RunningQuery& query, ResultFormat format, HttpReply& reply) {
  HttpResponse response{.content_type = ContentTypeOf(format)};
  ARROW_ASSIGN_OR_RAISE(const auto writer, MakeBodyWriter(format, query.schema(), response.body));
  while (!reply.client_left()) {
    ARROW_ASSIGN_OR_RAISE(const auto batch, query.Next());
    if (!batch) {
      ARROW_RETURN_NOT_OK(writer->Finish());
      reply.Send(response, /*last=*/true);
      break;
    }
    const int64_t step = format == ResultFormat::kArrow ? batch->num_rows() : kRowsPerStep;
    for (int64_t row = 0; row < batch->num_rows(); row += step) {
      ARROW_RETURN_NOT_OK(writer->Write(batch->Slice(row, step)));
      if (response.body.size() < kPartBytes) continue;
      reply.Send(response, /*last=*/false);
      response.body.clear();
    }
  }
  return arrow::Status::OK();
}

void AnswerOnWorker(Queries& queries, QueryRequest request, ResultFormat format, HttpReply& reply) {
  request.is_abandoned = [&reply] { return reply.client_left(); };
  const auto query = queries.Start(std::move(request));
  const arrow::Status status = query.ok() ? StreamResult(**query, format, reply) : query.status();
  if (!status.ok() && !reply.has_begun()) reply.Send(ErrorResponse(status), /*last=*/true);
}

}  // namespace

HttpJob SqlRoute::Handle(const HttpRequest& request, Access access, HttpResponse& response) {
  Queries& queries = services_.queries;
  const ResultFormat format = FormatFor(request.accept);
  std::string_view sql = request.body;
  parameters_.clear();
  if (IsJsonType(request.content_type)) {
    if (const arrow::Status read = ParseSqlBody(request.body, &sql_, &parameters_); !read.ok()) {
      queries.NoteFailure(Protocol::kHttp, "", read);
      response = ErrorResponse(read);
      return nullptr;
    }
    sql = sql_;
  }
  if (request.body.size() <= kMostInlineRequestBytes && TryLookup(sql, format, response.body)) {
    response.content_type = ContentTypeOf(format);
    return nullptr;
  }
  QueryRequest query{Protocol::kHttp, access, std::string(sql), std::move(parameters_)};
  return [&queries, query = std::move(query), format](HttpReply& reply) mutable {
    AnswerOnWorker(queries, std::move(query), format, reply);
  };
}

bool SqlRoute::TryLookup(std::string_view sql, ResultFormat format, std::string& body) {
  const Stopwatch started;
  // A worker will meet any error again, and report it.
  const std::unique_ptr<Cursor> cursor = session_->LookUpInStore(sql, parameters_).ValueOr(nullptr);
  const auto rows = cursor ? cursor->located_rows() : std::nullopt;
  if (!rows || *rows > kMostInlineRows || !Encode(*cursor, format, body).ok()) return false;
  services_.queries.NoteSuccess(Protocol::kHttp, sql, cursor->stats(), started.elapsed_us());
  return true;
}

arrow::Status SqlRoute::Encode(Cursor& cursor, ResultFormat format, std::string& body) {
  const std::shared_ptr<arrow::Schema>& schema = cursor.schema();
  if (format != ResultFormat::kJson) {
    ARROW_ASSIGN_OR_RAISE(const auto writer, MakeBodyWriter(format, schema, body));
    ARROW_ASSIGN_OR_RAISE(const arrow::RecordBatchVector batches, ReadAll(cursor));
    for (const auto& batch : batches) ARROW_RETURN_NOT_OK(writer->Write(batch));
    return writer->Finish();
  }
  constexpr size_t kMostSchemas = 256;
  if (json_rows_.size() > kMostSchemas) json_rows_.clear();
  const JsonRows& json =
      json_rows_.try_emplace(schema.get(), schema, Notation::kPortable).first->second;
  body += '[';
  for (bool first = true;; first = false) {
    ARROW_ASSIGN_OR_RAISE(const bool more, cursor.NextRow());
    if (!more) break;
    if (!first) body += ',';
    const RowRef row = cursor.row();
    const auto view_of = [&](int i) -> const ColumnView& {
      return row.fragment->column(cursor.FragmentColumn(i));
    };
    json.Append(view_of, row.offset, body);
  }
  body += ']';
  return arrow::Status::OK();
}

}  // namespace hayfork
