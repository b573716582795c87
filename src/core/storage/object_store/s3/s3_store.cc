// The ObjectStore for S3. Arrow's client sends most requests, and HttpClient the few that Arrow
// cannot, such as a listing with ETags.

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <mutex>
#include <random>
#include <thread>

#include <arrow/filesystem/s3fs.h>
#include <arrow/util/key_value_metadata.h>
#include <arrow/util/thread_pool.h>
#include <arrow/util/value_parsing.h>

#include "core/base/error.h"
#include "core/storage/object_store/environment.h"
#include "core/storage/object_store/s3/s3_call.h"
#include "core/storage/object_store/s3/s3_errors.h"
#include "core/storage/object_store/schemes.h"
#include "core/storage/path.h"

namespace hayfork {
namespace {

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
    return retries + 1 < max_attempts_ &&
           IsWorthRetrying(error.exception_name, error.message, error.should_retry, retries);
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

arrow::Result<arrow::fs::S3ProxyOptions> ArrowProxy(const S3Options& options) {
  const std::string url = options.Proxy();
  if (url.empty()) return arrow::fs::S3ProxyOptions();
  auto proxy = arrow::fs::S3ProxyOptions::FromUri(url).ValueOr({});
  if ((proxy.scheme == "http" || proxy.scheme == "https") && !proxy.host.empty()) return proxy;
  // The URL is not repeated, as it may hold a password.
  return Invalid("the proxy in {} is not like http://host:port", options.ProxyVariable());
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

class S3Store final : public ObjectStore {
 public:
  S3Store(std::shared_ptr<arrow::internal::ThreadPool> threads,
          std::shared_ptr<arrow::fs::S3FileSystem> files, S3Options options)
      : threads_(std::move(threads)),
        files_(std::move(files)),
        options_(std::move(options)),
        http_(HttpOptionsLike(files_->options())) {}

  arrow::Result<ObjectEntry> Head(const ObjectName& object) const override {
    const auto file = files_->OpenInputFile(ArrowPath(object));
    ARROW_RETURN_NOT_OK(Explain("open", object.path, file.status()));
    ObjectEntry entry{.key = object.key};
    ARROW_ASSIGN_OR_RAISE(entry.size, (*file)->GetSize());
    ARROW_ASSIGN_OR_RAISE(const auto headers, (*file)->ReadMetadata());
    const std::string time = headers ? headers->Get("Last-Modified").ValueOr("") : "";
    if (!arrow::internal::ParseTimestampISO8601(time.data(), time.size(), arrow::TimeUnit::NANO,
                                                &entry.modified_ns)) {
      return arrow::Status::IOError("cannot open \"", object.path,
                                    "\": the server tells no time for it");
    }
    entry.etag = headers->Get("ETag").ValueOr("");
    return entry;
  }

  /// Sends ListObjectsV2 itself, because Arrow's listing drops the ETags.
  arrow::Result<KeyPage> List(const ObjectName& prefix, const KeyQuery& query) const override {
    S3Call call{.method = "GET",
                .bucket = prefix.bucket,
                .query = {{"list-type", "2"},
                          {"encoding-type", "url"},
                          {"max-keys", std::to_string(query.most_keys)},
                          {"prefix", prefix.key}}};
    if (!query.recursive) call.query["delimiter"] = "/";
    if (!query.token.empty()) call.query["continuation-token"] = query.token;
    ARROW_ASSIGN_OR_RAISE(const std::string reply, Send("list", prefix.path, call));
    return At(fmt::format("cannot list \"{}\"", prefix.path), ParseKeyPage(reply));
  }

  arrow::Status Delete(const ObjectName& object) const override {
    // Arrow can delete a folder's marker only together with everything under it.
    if (object.key.ends_with('/'))
      return Send("remove", object.path, {"DELETE", object.bucket, object.key}).status();
    return Explain("remove", object.path, files_->DeleteFile(ArrowPath(object)));
  }

  arrow::Result<std::shared_ptr<arrow::io::RandomAccessFile>> OpenForReading(
      const ObjectName& object, int64_t size) const override {
    arrow::fs::FileInfo entry(ArrowPath(object), arrow::fs::FileType::File);
    entry.set_size(size);
    auto file = files_->OpenInputFile(entry);
    ARROW_RETURN_NOT_OK(Explain("open", object.path, file.status()));
    return file;
  }

  arrow::Result<std::shared_ptr<arrow::io::OutputStream>> OpenForWriting(
      const ObjectName& object) const override {
    auto stream = files_->OpenOutputStream(ArrowPath(object));
    ARROW_RETURN_NOT_OK(Explain("create", object.path, stream.status()));
    return stream;
  }

  arrow::Status Explain(std::string_view action, std::string_view path,
                        const arrow::Status& status) const override {
    return ExplainS3Error(options_, action, path, status);
  }

 private:
  static std::string ArrowPath(const ObjectName& object) {
    return object.key.empty() ? object.bucket : object.bucket + "/" + object.key;
  }

  /// Returns the options with the region and the credentials that the AWS SDK has found.
  S3Options CurrentOptions() const {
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

  /// Sends a request with the credentials, proxy and retries that Arrow's have, and returns the
  /// body of the reply.
  arrow::Result<std::string> Send(std::string_view action, std::string_view path,
                                  const S3Call& call) const {
    if (arrow::fs::IsS3Finalized()) return Invalid("S3 has been shut down in this process");
    for (int retries = 0;; ++retries) {
      const bool is_last = retries + 1 >= options_.max_attempts;
      ARROW_ASSIGN_OR_RAISE(const HttpCall request,
                            AddressS3Call(call, CurrentOptions(), std::time(nullptr)));
      std::variant<CallResult, ConnectionFault> outcome = http_.Send(request);
      if (const auto* fault = std::get_if<ConnectionFault>(&outcome)) {
        if (is_last || !IsWorthRetrying(*fault, retries))
          return ExplainS3Error(options_, action, path, *fault);
      } else {
        auto& [status, body] = std::get<CallResult>(outcome);
        if (status / 100 == 2) return std::move(body);
        const std::string text = fmt::format("HTTP status {} {}", status, ParseS3Error(body));
        if (is_last || !IsWorthRetrying(status, text))
          return Explain(action, path, arrow::Status::IOError(text));
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(PauseMsBeforeRetry(retries)));
    }
  }

  /// Arrow opens as many connections as this has threads.
  const std::shared_ptr<arrow::internal::ThreadPool> threads_;
  const std::shared_ptr<arrow::fs::S3FileSystem> files_;
  const S3Options options_;
  mutable HttpClient http_;
};

arrow::Status CheckBucket(std::string_view bucket, std::string_view path) {
  // This error does not repeat the path, which may hold a secret.
  if (bucket.find_first_of(":@") != std::string_view::npos)
    return Invalid("an S3 path holds neither keys nor a host; write s3://bucket/key");
  if (bucket.empty() || bucket.find_first_of("*?[") != std::string_view::npos)
    return Invalid("\"{}\" does not name a bucket; write s3://bucket/key", path);
  return arrow::Status::OK();
}

arrow::Status CheckSetting(std::string_view name, const std::string& value) {
  return S3Options().Set(name, value);
}

arrow::Result<std::shared_ptr<const ObjectStore>> ConnectToS3(const StorageOptions& settings) {
  S3Options options;
  for (const auto& [name, value] : settings)
    ARROW_RETURN_NOT_OK(At(name, options.Set(name, value)));
  ARROW_ASSIGN_OR_RAISE(S3Options resolved, ResolveS3Options(options));
  // Arrow takes the pool's size for the number of connections. Both are made only as needed.
  constexpr int kConnections = 256;
  ARROW_ASSIGN_OR_RAISE(auto threads, arrow::internal::ThreadPool::Make(kConnections));
  ARROW_ASSIGN_OR_RAISE(auto files, MakeArrowClient(resolved, threads.get()));
  return std::make_shared<const S3Store>(std::move(threads), std::move(files), std::move(resolved));
}

}  // namespace

Scheme S3Scheme() {
  static constexpr std::array<std::string_view, 3> kNames = {"s3", "s3a", "s3n"};
  return {.names = kNames,
          .settings = kS3Settings,
          .list_permission = "s3:ListBucket",
          .check_bucket = CheckBucket,
          .check_setting = CheckSetting,
          .connect = ConnectToS3};
}

}  // namespace hayfork
