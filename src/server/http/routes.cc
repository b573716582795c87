#include "server/http/routes.h"

#include <arpa/inet.h>

#include <arrow/memory_pool.h>

#include "core/base/names.h"
#include "server/http/sql_route.h"
#include "server/memory.h"
#include "sql/engine.h"

namespace hayfork {
namespace {

/// Whether a Host header holds no name that another's DNS could have pointed at this machine.
bool IsOwnHost(std::string_view header, std::string_view configured) {
  if (header.empty() || header.starts_with('[')) return true;
  const std::string host(header.substr(0, header.find(':')));
  in_addr address{};
  return inet_pton(AF_INET, host.c_str(), &address) == 1 || SameName(host, "localhost") ||
         SameName(host, configured);
}

class Routes final : public HttpHandler {
 public:
  Routes(Services& services, const Network& network)
      : services_(services), network_(network), sql_(services) {}

  HttpJob Handle(const HttpRequest& request, HttpResponse& response) override {
    const std::string_view path =
        std::string_view(request.target).substr(0, request.target.find('?'));
    if (path == "/health" && Allows(request, "GET", response)) response.body = "ok";
    if (path == "/health") return nullptr;
    if (const arrow::Status origin = CheckOrigin(request); !origin.ok())
      return Deny(path, origin, response);
    if (path == "/v1/ready") {
      if (Allows(request, "GET", response)) response = Ready();
      return nullptr;
    }
    const arrow::Result<Access> access =
        services_.keys.Check(request.api_key, request.authorization);
    if (!access.ok()) return Deny(path, access.status(), response);
    if (path == "/v1/sql")
      return Allows(request, "POST", response) ? sql_.Handle(request, *access, response) : nullptr;
    return HandleOthers(request, path, *access, response);
  }

 private:
  HttpJob HandleOthers(const HttpRequest& request, std::string_view path, Access access,
                       HttpResponse& response) {
    constexpr std::string_view kDatasets = "/v1/datasets/";
    constexpr std::string_view kRefresh = "/acceleration/refresh";
    if (path.starts_with(kDatasets) && path.substr(kDatasets.size()).ends_with(kRefresh)) {
      if (!Allows(request, "POST", response)) return nullptr;
      if (access != Access::kWrite) {
        return Deny(path,
                    Refusal(Outcome::kForbidden,
                            "the key is read-only; a refresh needs one that ends in :rw"),
                    response);
      }
      std::string name(
          path.substr(kDatasets.size(), path.size() - kDatasets.size() - kRefresh.size()));
      return [&services = services_, name = std::move(name), body = request.body](
                 HttpReply& reply) { reply.Send(RefreshDataset(services, name, body), true); };
    }
    if (path == "/v1/status") {
      response = Status();
    } else if (path == "/metrics") {
      response = Scrape();
    } else if (path == "/v1/datasets") {
      response = ListDatasets(services_, request.target.find("status=true") != std::string::npos);
    } else if (path == "/openapi.json") {
      response = {.content_type = "application/json", .body = OpenApiDescription()};
    } else {
      response = {.status = 404, .body = "there is no such route; /openapi.json describes them\n"};
      return nullptr;
    }
    Allows(request, "GET", response);
    return nullptr;
  }

  /// Returns whether the request has the route's method. If not, makes the response a refusal.
  static bool Allows(const HttpRequest& request, std::string_view method, HttpResponse& response) {
    if (request.method == method || (method == "GET" && request.method == "HEAD")) return true;
    response = {.status = 405,
                .headers = method == "GET" ? "Allow: GET, HEAD\r\n" : "Allow: POST\r\n",
                .body = fmt::format("this route takes {}\n", method)};
    return false;
  }

  /// Without keys, all that protects the data is that only this machine's programs reach it. But a
  /// browser is one, and sends what any page tells it to.
  arrow::Status CheckOrigin(const HttpRequest& request) const {
    const ServerOptions& options = services_.options;
    if (!services_.keys.empty()) return arrow::Status::OK();
    if (request.from_web_page) {
      return Refusal(Outcome::kForbidden, "a server without keys takes no requests from web pages");
    }
    if (options.allow_remote_without_keys || IsOwnHost(request.host, options.http.host))
      return arrow::Status::OK();
    return Refusal(Outcome::kForbidden,
                   "a server without keys answers only to localhost or an IP address");
  }

  HttpJob Deny(std::string_view path, const arrow::Status& why, HttpResponse& response) const {
    response = ErrorResponse(why);
    if (path == "/v1/sql") {
      services_.queries.NoteFailure(Protocol::kHttp, "", why);
    } else {
      services_.log.Warn("request_refused",
                         {{"status", int64_t{response.status}}, {"error", why.message()}});
    }
    return nullptr;
  }

  HttpResponse Ready() const {
    if (services_.draining || !services_.refresher.is_ready())
      return {.status = 503, .body = "not ready"};
    return {.body = "ready"};
  }

  HttpResponse Status() const {
    const auto entry = [&](std::string_view name, Protocol protocol) {
      return fmt::format(R"({{"name":"{}","endpoint":"{}","status":"{}"}})", name,
                         network_.address(protocol).ToString(),
                         services_.draining ? "ShuttingDown" : "Ready");
    };
    return {
        .content_type = "application/json",
        .body = fmt::format("[{},{},{}]", entry("http", Protocol::kHttp),
                            entry("flight", Protocol::kFlight), entry("metrics", Protocol::kHttp))};
  }

  HttpResponse Scrape() const {
    MetricsText out;
    services_.queries.Write(out);
    services_.refresher.Write(out);
    out.Begin("connections", "gauge", "Open connections.");
    out.Add(R"(protocol="http")", network_.connections(Protocol::kHttp));
    out.Add(R"(protocol="flight")", network_.connections(Protocol::kFlight));
    const Cache& cache = services_.engine.files->cache();
    out.AddGauge("cache_bytes", "What the cache of files' contents holds.", cache.size_bytes());
    out.AddGauge("cache_limit_bytes", "What it may hold.", cache.budget_bytes());
    const Cache::Counts counts = cache.counts();
    out.Begin("cache_requests_total", "counter", "Searches of that cache.");
    out.Add(R"(outcome="hit")", counts.hits);
    out.Add(R"(outcome="miss")", counts.misses);
    out.AddGauge("memory_resident_bytes", "The process's memory.", ResidentBytes());
    out.AddGauge("memory_limit_bytes", "Past this, only lookups run.",
                 services_.options.max_memory_bytes);
    out.AddGauge("memory_arrow_bytes", "Of that, Arrow's buffers.",
                 arrow::default_memory_pool()->bytes_allocated());
    return {.content_type = "text/plain; version=0.0.4; charset=utf-8",
            .body = std::move(out.text)};
  }

  Services& services_;
  const Network& network_;
  SqlRoute sql_;
};

}  // namespace

std::unique_ptr<HttpHandler> MakeRoutes(Services& services, const Network& network) {
  return std::make_unique<Routes>(services, network);
}

HttpResponse ErrorResponse(const arrow::Status& error) {
  const int status = HttpStatusOf(error);
  return {.status = status,
          .headers = status == 401   ? "WWW-Authenticate: Bearer\r\n"
                     : status == 503 ? "Retry-After: 1\r\n"
                                     : "",
          .body = error.message() + "\n"};
}

}  // namespace hayfork
