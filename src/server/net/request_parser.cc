#include "server/net/request_parser.h"

#include <utility>

#include <boost/beast/http/error.hpp>

#include "core/base/names.h"

namespace hayfork {

namespace http = boost::beast::http;

RequestParser::RequestParser(HttpRequest& request, uint64_t most_body_bytes)
    : request_(request), most_body_bytes_(most_body_bytes) {
  eager(true);
  header_limit(kMostHeaderBytes);
  body_limit(UINT64_MAX);
  for (std::string* text : {&request.host, &request.accept, &request.content_type,
                            &request.authorization, &request.api_key, &request.body}) {
    text->clear();
  }
  request.from_web_page = false;
}

bool RequestParser::TakeExpectation() {
  return is_header_done() && std::exchange(expects_continue_, false);
}

void RequestParser::on_request_impl(http::verb /*verb*/, Text method, Text target, int version,
                                    Error& /*error*/) {
  request_.method.assign(method.data(), method.size());
  request_.target.assign(target.data(), target.size());
  is_http_1_0_ = version == 10;
}

void RequestParser::on_field_impl(http::field field, Text name, Text value, Error& error) {
  const std::string_view key(name.data(), name.size());
  const std::string_view text(value.data(), value.size());
  if (field == http::field::host) {
    request_.host = text;
  } else if (field == http::field::accept) {
    request_.accept.append(request_.accept.empty() ? "" : ",").append(text);
  } else if (field == http::field::content_type) {
    request_.content_type = text;
  } else if (field == http::field::authorization) {
    request_.authorization = text;
  } else if (field == http::field::expect) {
    expects_continue_ = SameName(text, "100-continue");
  } else if (field == http::field::transfer_encoding && !SameName(text, "chunked")) {
    error = http::error::bad_transfer_encoding;
  } else if (SameName(key, "x-api-key")) {
    request_.api_key = text;
  } else if (field == http::field::origin || (SameName(key, "sec-fetch-site") && text != "none")) {
    request_.from_web_page = true;
  }
}

size_t RequestParser::on_body_impl(Text body, Error& error) {
  if (request_.body.size() + body.size() > most_body_bytes_) {
    error = http::error::body_limit;
    return 0;
  }
  request_.body.append(body.data(), body.size());
  return body.size();
}

}  // namespace hayfork
