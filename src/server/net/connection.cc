#include "server/net/connection.h"

#include <utility>

#include <boost/asio/write.hpp>

namespace hayfork {

Connection::Connection(Arrival arrival)
    : loop_(arrival.loop),
      socket_(std::move(arrival.socket)),
      count_(arrival.count),
      admission_(std::move(arrival.admission)) {
  if (arrival.tls != nullptr) tls_.emplace(socket_, *arrival.tls);
}

void Connection::Start() {
  loop_.connections.insert(shared_from_this());
  NetError ignored;
  ignored = socket_.set_option(asio::ip::tcp::no_delay(true), ignored);
  ExpireIn(loop_.options.io_timeout);
  auto opened = [this, self = shared_from_this()](NetError error) {
    if (error || closed_) return Close();
    open_ = true;
    OnOpen();
  };
  if (tls_) {
    tls_->async_handshake(asio::ssl::stream_base::server, std::move(opened));
  } else {
    opened({});
  }
}

void Connection::Close() {
  if (std::exchange(closed_, true)) return;
  const std::shared_ptr<Connection> self = shared_from_this();
  NetError ignored;
  ignored = socket_.close(ignored);
  OnClose();
  loop_.connections.erase(self);
  --count_;
}

void Connection::Tick() {
  if (closed_ || loop_.now < deadline_) return;
  if (open_ && !lingering_) {
    OnTimeout();
  } else {
    Close();
  }
}

void Connection::Read() {
  if (closed_ || std::exchange(reading_, true)) return;
  auto done = [this, self = shared_from_this()](NetError error, size_t size) {
    reading_ = false;
    if (error || closed_) return Close();
    if (lingering_) return Read();
    OnRead({received_.data(), size});
  };
  if (tls_) {
    tls_->async_read_some(asio::buffer(received_), std::move(done));
  } else {
    socket_.async_read_some(asio::buffer(received_), std::move(done));
  }
}

void Connection::Write(std::string_view bytes) {
  writing_ = true;
  auto done = [this, self = shared_from_this()](NetError error, size_t /*size*/) {
    writing_ = false;
    if (error || closed_) return Close();
    OnWritten();
  };
  const asio::const_buffer buffer(bytes.data(), bytes.size());
  if (tls_) {
    asio::async_write(*tls_, buffer, std::move(done));
  } else {
    asio::async_write(socket_, buffer, std::move(done));
  }
}

void Connection::Linger() {
  lingering_ = true;
  NetError ignored;
  ignored = socket_.shutdown(TcpSocket::shutdown_send, ignored);
  ExpireIn(std::chrono::seconds(1));
  Read();
}

}  // namespace hayfork
