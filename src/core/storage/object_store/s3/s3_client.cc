#include "core/storage/object_store/s3/s3_client.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <random>
#include <thread>

#include <arrow/filesystem/s3fs.h>
#include <arrow/util/thread_pool.h>

#include "core/base/error.h"
#include "core/storage/file_system.h"
#include "core/storage/object_store/environment.h"
#include "core/storage/object_store/s3/s3_reply.h"
#include "core/storage/path.h"

namespace hayfork {
namespace {

bool Mentions(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(
      words, [&](std::string_view word) { return text.find(word) != std::string_view::npos; });
}

/// Finds the fault of the connection, if any, in an error of the AWS SDK.
std::optional<ConnectionFault> CurlFault(std::string_view text) {
  const size_t code = text.find("curlCode: ");
  if (code == std::string_view::npos) return std::nullopt;
  ConnectionFault fault{.detail = std::string(text.substr(code, text.find(';', code) - code))};
  if (Mentions(fault.detail, {": 5,"})) fault.kind = ConnectionFault::kProxyUnreachable;
  if (Mentions(fault.detail, {": 6,", ": 7,", ": 35,"})) fault.kind = ConnectionFault::kUnreachable;
  if (Mentions(fault.detail, {": 28,"})) fault.kind = ConnectionFault::kTimeout;
  if (Mentions(fault.detail, {": 60,"})) fault.kind = ConnectionFault::kBadCertificate;
  return fault;
}

bool IsWorthRetrying(const ConnectionFault& fault, int64_t retries) {
  // Each of these has already taken the whole timeout.
  constexpr int kMostTimeouts = 3;
  if (fault.kind == ConnectionFault::kTimeout) return retries + 1 < kMostTimeouts;
  return fault.kind != ConnectionFault::kBadCertificate;
}

/// The pauses start at 25 ms, and double up to 2 s.
int64_t PauseMsBeforeRetry(int64_t retries) {
  const int64_t most = std::min(25 << std::min<int64_t>(retries, 7), 2000);
  // Requests that were throttled together should not come back together.
  std::random_device random;
  return std::uniform_int_distribution<int64_t>(most / 2, most)(random);
}

/// Retries throttling, server errors and broken connections.
class BoundedRetries final : public arrow::fs::S3RetryStrategy {
 public:
  explicit BoundedRetries(int max_attempts) : max_attempts_(max_attempts) {}

  bool ShouldRetry(const AWSErrorDetail& error, int64_t retries) override {
    if (const auto fault = CurlFault(error.message); fault && !IsWorthRetrying(*fault, retries))
      return false;
    // The SDK goes by an error's name, whatever its HTTP status, and knows only those of AWS.
    return retries + 1 < max_attempts_ &&
           (error.should_retry || Mentions(error.exception_name, {"SlowDown", "TooManyRequests",
                                                                  "ServerNotInitialized"}));
  }

  int64_t CalculateDelayBeforeNextRetry(const AWSErrorDetail&, int64_t retries) override {
    return PauseMsBeforeRetry(retries);
  }

 private:
  const int max_attempts_;
};

/// The wheel's curl knows only where the system that built it keeps its certificates.
std::string CertificateFile() {
  std::string named = FirstVariable({"AWS_CA_BUNDLE", "SSL_CERT_FILE"});
  if (!named.empty()) return named;
  for (const char* path : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                           "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (access(path, R_OK) == 0) return path;
  }
  return "";
}

std::string ProxyOf(const S3Options& options) {
  if (!options.endpoint.empty()) return ProxyFor(options.endpoint);
  return ProxyFor(fmt::format("https://s3.{}{}amazonaws.com", options.region,
                              options.region.empty() ? "" : "."));
}

std::string_view ProxyVariable(const S3Options& options) {
  return SchemeOf(options.endpoint) == "http" ? "HTTP_PROXY" : "HTTPS_PROXY";
}

arrow::Result<arrow::fs::S3ProxyOptions> ArrowProxy(const S3Options& options) {
  const std::string url = ProxyOf(options);
  if (url.empty()) return arrow::fs::S3ProxyOptions();
  auto proxy = arrow::fs::S3ProxyOptions::FromUri(url).ValueOr({});
  if ((proxy.scheme == "http" || proxy.scheme == "https") && !proxy.host.empty()) return proxy;
  // The URL is not repeated, as it may hold a password.
  return Invalid("the proxy in {} is not like http://host:port", ProxyVariable(options));
}

arrow::fs::S3Options ArrowOptions(const S3Options& options, arrow::fs::S3ProxyOptions proxy) {
  arrow::fs::S3Options result;
  result.proxy_options = std::move(proxy);
  if (options.auth == S3Options::Auth::kKey) {
    result.ConfigureAccessKey(options.key, options.secret, options.session_token);
  } else if (options.auth == S3Options::Auth::kPublic) {
    result.ConfigureAnonymousCredentials();
  } else {
    result.ConfigureDefaultCredentials();
  }
  result.region = options.region;
  if (!options.endpoint.empty()) {
    result.scheme = SchemeOf(options.endpoint);
    result.endpoint_override = options.endpoint.substr(result.scheme.size() + 3);
  }
  result.force_virtual_addressing = options.virtual_hosts;
  constexpr double kMostConnectSeconds = 5;
  result.request_timeout = static_cast<double>(options.timeout_ms) / 1000;
  result.connect_timeout = std::min(result.request_timeout, kMostConnectSeconds);
  result.retry_strategy = std::make_shared<BoundedRetries>(options.max_attempts);
  result.tls_ca_file_path = CertificateFile();
  result.tls_ca_dir_path = FirstVariable({"SSL_CERT_DIR"});
  // A small file is then one request, and no upload is in flight when a file is dropped.
  result.allow_delayed_open = true;
  result.background_writes = false;
  return result;
}

HttpOptions HttpOptionsLike(const arrow::fs::S3Options& arrow_options) {
  HttpOptions options{.connect_seconds = arrow_options.connect_timeout,
                      .silence_seconds = arrow_options.request_timeout,
                      .certificate_file = arrow_options.tls_ca_file_path,
                      .certificate_folder = arrow_options.tls_ca_dir_path};
  const arrow::fs::S3ProxyOptions& proxy = arrow_options.proxy_options;
  if (!proxy.host.empty()) options.proxy = {proxy.scheme == "https", proxy.host, proxy.port};
  if (!proxy.username.empty()) options.proxy_login = proxy.username + ":" + proxy.password;
  return options;
}

/// The SDK has to be shut down before its static objects go, and cannot be started twice. So it
/// stays until exit, and is left alone if another user of Arrow, such as pyarrow, has started it.
arrow::Result<std::shared_ptr<arrow::fs::S3FileSystem>> MakeArrowClient(
    const S3Options& options, arrow::internal::ThreadPool* threads) {
  ARROW_ASSIGN_OR_RAISE(auto proxy, ArrowProxy(options));
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  if (arrow::fs::IsS3Finalized()) return Invalid("S3 has been shut down in this process");
  const bool starting = !arrow::fs::IsS3Initialized();
  if (starting) {
    auto global = arrow::fs::S3GlobalOptions::Defaults();
    // The SDK logs to standard output, where results go.
    if (FirstVariable({"ARROW_S3_LOG_LEVEL"}).empty())
      global.log_level = arrow::fs::S3LogLevel::Off;
    const arrow::Status started = arrow::fs::InitializeS3(global);
    if (!arrow::fs::IsS3Initialized()) ARROW_RETURN_NOT_OK(started);
  }
  auto client = arrow::fs::S3FileSystem::Make(ArrowOptions(options, std::move(proxy)),
                                              arrow::io::IOContext(threads));
  if (starting) {
    // Registered only now, so as to run before the statics that the first client made are
    // destroyed. A forked child would wait for threads that it does not have.
    static const pid_t owner = getpid();
    std::atexit([] {
      if (getpid() == owner) std::ignore = arrow::fs::EnsureS3Finalized();
    });
  }
  return client;
}

}  // namespace

arrow::Result<std::unique_ptr<const S3Client>> S3Client::Make(const S3Options& options) {
  ARROW_ASSIGN_OR_RAISE(S3Options resolved, ResolveS3Options(options));
  // Arrow takes the pool's size for the number of connections. Both are made only as needed.
  constexpr int kConnections = 256;
  ARROW_ASSIGN_OR_RAISE(auto threads, arrow::internal::ThreadPool::Make(kConnections));
  ARROW_ASSIGN_OR_RAISE(auto files, MakeArrowClient(resolved, threads.get()));
  return std::make_unique<const S3Client>(std::move(threads), std::move(files),
                                          std::move(resolved));
}

S3Client::S3Client(std::shared_ptr<arrow::internal::ThreadPool> threads,
                   std::shared_ptr<arrow::fs::S3FileSystem> files, S3Options options)
    : threads_(std::move(threads)),
      files_(std::move(files)),
      options_(std::move(options)),
      http_(HttpOptionsLike(files_->options())) {}

arrow::fs::FileSystem& S3Client::files() const { return *files_; }

S3Options S3Client::CurrentOptions() const {
  S3Options current = options_;
  current.region = files_->region().empty() ? "us-east-1" : files_->region();
  // A role's credentials expire, and may be renewed between these calls.
  const arrow::fs::S3Options source = files_->options();
  for (current.key = source.GetAccessKey(); !current.key.empty();) {
    current.secret = source.GetSecretKey();
    current.session_token = source.GetSessionToken();
    if (const std::string key = source.GetAccessKey(); std::exchange(current.key, key) == key)
      break;
  }
  return current;
}

arrow::Result<std::string> S3Client::Send(std::string_view action, std::string_view path,
                                          const S3Call& call) const {
  if (arrow::fs::IsS3Finalized()) return Invalid("S3 has been shut down in this process");
  for (int retries = 0;; ++retries) {
    const bool is_last = retries + 1 >= options_.max_attempts;
    ARROW_ASSIGN_OR_RAISE(const HttpCall request,
                          AddressS3Call(call, CurrentOptions(), std::time(nullptr)));
    std::variant<CallResult, ConnectionFault> outcome = http_.Send(request);
    if (const auto* fault = std::get_if<ConnectionFault>(&outcome)) {
      if (is_last || !IsWorthRetrying(*fault, retries)) return ExplainFault(action, path, *fault);
    } else {
      auto& [status, body] = std::get<CallResult>(outcome);
      if (status / 100 == 2) return std::move(body);
      const std::string text = fmt::format("HTTP status {} {}", status, ParseS3Error(body));
      const bool may_pass = (status >= 500 && status != 501) || status == 408 || status == 429 ||
                            Mentions(text, {"RequestTimeout", "ExpiredToken"});
      if (is_last || !may_pass) return Explain(action, path, arrow::Status::IOError(text));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(PauseMsBeforeRetry(retries)));
  }
}

arrow::Status S3Client::ExplainFault(std::string_view action, std::string_view path,
                                     const ConnectionFault& fault) const {
  const auto fail = [&](std::string_view cause) {
    return arrow::Status::IOError(fmt::format("cannot {} \"{}\": {}", action, path, cause));
  };
  std::string server = options_.endpoint.empty() ? "AWS" : options_.endpoint;
  if (!ProxyOf(options_).empty()) {
    // With a proxy, that is the only place that curl connects to.
    if (fault.kind == ConnectionFault::kProxyUnreachable ||
        Mentions(fault.detail, {"curlCode: 7,"})) {
      return fail(fmt::format("cannot reach the proxy to {}; see {} and NO_PROXY", server,
                              ProxyVariable(options_)));
    }
    server += fmt::format(" (or the proxy in {})", ProxyVariable(options_));
  }
  if (fault.kind == ConnectionFault::kBadCertificate) {
    return fail(fmt::format("the certificate of {} is not trusted; see AWS_CA_BUNDLE", server));
  }
  if (fault.kind == ConnectionFault::kTimeout) {
    return fail(fmt::format("{} does not answer in time; see client_timeout", server));
  }
  if (fault.kind == ConnectionFault::kUnreachable) {
    return fail(fmt::format("cannot reach {} ({}); see s3_endpoint or AWS_ENDPOINT_URL", server,
                            fault.detail));
  }
  return fail(fmt::format("the connection to {} broke ({}); gave up after {} attempts", server,
                          fault.detail, options_.max_attempts));
}

arrow::Status S3Client::Explain(std::string_view action, std::string_view path,
                                const arrow::Status& status) const {
  if (status.ok()) return status;
  const auto say = [&](std::string_view cause) {
    return fmt::format("cannot {} \"{}\": {}", action, path, cause);
  };
  const auto fail = [&](std::string_view cause) { return arrow::Status::IOError(say(cause)); };
  // Arrow tells the cause only in words: "... AWS Error KIND during X operation: detail".
  std::string text = status.message();
  if (text.starts_with("Path does not exist")) return NotFound(say("there is no such key"));
  if (const size_t start = text.rfind("AWS Error "); start != std::string::npos) {
    text.erase(0, start);
  }
  for (const std::string& secret :
       {options_.secret, options_.session_token, FirstVariable({"AWS_SECRET_ACCESS_KEY"}),
        FirstVariable({"AWS_SESSION_TOKEN"})}) {
    for (size_t at = 0; !secret.empty() && (at = text.find(secret, at)) != std::string::npos;) {
      text.replace(at, secret.size(), "***");
      at += 3;
    }
  }
  const std::string server = options_.endpoint.empty() ? "AWS" : options_.endpoint;

  if (Mentions(text, {"NO_SUCH_BUCKET", "NoSuchBucket"}))
    return fail("there is no such bucket at " + server);
  if (Mentions(text, {"NO_SUCH_KEY", "NoSuchKey", "RESOURCE_NOT_FOUND"})) {
    return NotFound(say("there is no such key"));
  }
  if (Mentions(text, {"HTTP status 416", "InvalidRange"})) return ChangedFile(path);
  if (Mentions(text, {"SIGNATURE_DOES_NOT_MATCH", "SignatureDoesNotMatch"})) {
    return fail("the secret does not match the access key; see s3_secret or AWS_SECRET_ACCESS_KEY");
  }
  if (Mentions(text, {"INVALID_ACCESS_KEY_ID", "InvalidAccessKeyId"})) {
    return fail(server + " does not know the access key; see s3_key or AWS_ACCESS_KEY_ID");
  }
  if (Mentions(text, {"ACCESS_DENIED", "AccessDenied"}) || text == "HTTP status 403 ") {
    return AccessDenied(say(options_.auth == S3Options::Auth::kPublic
                                ? "access is denied without credentials; see s3_auth"
                                : "access is denied; check the credentials and what they permit"));
  }
  if (Mentions(text, {"HTTP status 301", "PermanentRedirect", "AuthorizationHeaderMalformed"})) {
    return fail(
        fmt::format("the bucket is in another region; set s3_region or AWS_REGION ({})", text));
  }
  if (Mentions(text, {"SLOW_DOWN", "SlowDown", "THROTTLING", "SERVICE_UNAVAILABLE",
                      "HTTP status 503", "HTTP status 429"})) {
    return fail(fmt::format("{} is throttling requests or unavailable; gave up after {} attempts",
                            server, options_.max_attempts));
  }
  if (const auto fault = CurlFault(text)) return ExplainFault(action, path, *fault);
  return fail(text);
}

}  // namespace hayfork
