#pragma once

#include <cstdint>

#include <boost/beast/http/basic_parser.hpp>

#include "server/net/http_message.h"

namespace hayfork {

/// Parses one request into an HttpRequest, and reuses the memory of that request's strings.
class RequestParser final : public boost::beast::http::basic_parser<true> {
 public:
  static constexpr uint32_t kMostHeaderBytes = 32768;

  RequestParser(HttpRequest& request, uint64_t most_body_bytes);

  bool is_http_1_0() const { return is_http_1_0_; }
  bool announces_too_much() const {
    return is_header_done() && content_length().value_or(0) > most_body_bytes_;
  }
  /// Returns true, only once, if the client is waiting for "100 Continue" before it sends its body.
  bool TakeExpectation();

 private:
  using Text = boost::beast::string_view;
  using Error = boost::beast::error_code;

  void on_request_impl(boost::beast::http::verb /*verb*/, Text method, Text target, int version,
                       Error& /*error*/) override;
  void on_field_impl(boost::beast::http::field field, Text name, Text value, Error& error) override;
  size_t on_body_impl(Text body, Error& error) override;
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
