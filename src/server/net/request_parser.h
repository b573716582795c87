#pragma once

#include <cstdint>
#include <utility>

#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/error.hpp>

#include "core/base/names.h"
#include "server/net/http_message.h"

namespace hayfork {

namespace http = boost::beast::http;

/// Parses one request into an HttpRequest, and reuses the memory of that request's strings.
class RequestParser final : public http::basic_parser<true> {
 public:
  static constexpr uint32_t kMostHeaderBytes = 32768;

  RequestParser(HttpRequest& request, uint64_t most_body_bytes)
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

  bool is_http_1_0() const { return is_http_1_0_; }
  bool announces_too_much() const {
    return is_header_done() && content_length().value_or(0) > most_body_bytes_;
  }
  /// Returns true, only once, if the client is waiting for "100 Continue" before it sends its body.
  bool TakeExpectation() { return is_header_done() && std::exchange(expects_continue_, false); }

 private:
  using Text = boost::beast::string_view;
  using Error = boost::beast::error_code;

  void on_request_impl(http::verb /*verb*/, Text method, Text target, int version,
                       Error& /*error*/) override {
    request_.method.assign(method.data(), method.size());
    request_.target.assign(target.data(), target.size());
    is_http_1_0_ = version == 10;
  }

  void on_field_impl(http::field field, Text name, Text value, Error& error) override {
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
    } else if (field == http::field::origin ||
               (SameName(key, "sec-fetch-site") && text != "none")) {
      request_.from_web_page = true;
    }
  }

  size_t on_body_impl(Text body, Error& error) override {
    if (request_.body.size() + body.size() > most_body_bytes_) {
      error = http::error::body_limit;
      return 0;
    }
    request_.body.append(body.data(), body.size());
    return body.size();
  }

  size_t on_chunk_body_impl(uint64_t /*rest*/, Text body, Error& error) override {
    return on_body_impl(body, error);
  }
  void on_response_impl(int, Text, int, Error&) override {}
  void on_body_init_impl(const boost::optional<uint64_t>&, Error&) override {}
  void on_header_impl(Error&) override {}
  void on_chunk_header_impl(uint64_t, Text, Error&) override {}
  void on_finish_impl(Error&) override {}

  HttpRequest& request_;
  const uint64_t most_body_bytes_;
  bool is_http_1_0_ = false;
  bool expects_continue_ = false;
};

}  // namespace hayfork
