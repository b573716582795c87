#include "core/storage/object_store/s3/s3_store.h"

#include <array>

#include <arrow/filesystem/filesystem.h>
#include <arrow/util/key_value_metadata.h>
#include <arrow/util/value_parsing.h>

#include "core/base/error.h"
#include "core/storage/object_store/object_store.h"
#include "core/storage/object_store/s3/s3_client.h"
#include "core/storage/object_store/s3/s3_reply.h"

namespace hayfork {
namespace {

class S3Store final : public ObjectStore {
 public:
  explicit S3Store(std::unique_ptr<const S3Client> client) : client_(std::move(client)) {}

  arrow::Result<ObjectEntry> Head(const ObjectName& object) const override {
    const auto file = client_->files().OpenInputFile(ArrowPath(object));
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
    ARROW_ASSIGN_OR_RAISE(const std::string reply, client_->Send("list", prefix.path, call));
    return At(fmt::format("cannot list \"{}\"", prefix.path), ParseKeyPage(reply));
  }

  arrow::Status Delete(const ObjectName& object) const override {
    // Arrow can delete a folder's marker only together with everything under it.
    if (object.key.ends_with('/'))
      return client_->Send("remove", object.path, {"DELETE", object.bucket, object.key}).status();
    return Explain("remove", object.path, client_->files().DeleteFile(ArrowPath(object)));
  }

  arrow::Result<std::shared_ptr<arrow::io::RandomAccessFile>> OpenForReading(
      const ObjectName& object, int64_t size) const override {
    arrow::fs::FileInfo entry(ArrowPath(object), arrow::fs::FileType::File);
    entry.set_size(size);
    auto file = client_->files().OpenInputFile(entry);
    ARROW_RETURN_NOT_OK(Explain("open", object.path, file.status()));
    return file;
  }

  arrow::Result<std::shared_ptr<arrow::io::OutputStream>> OpenForWriting(
      const ObjectName& object) const override {
    auto stream = client_->files().OpenOutputStream(ArrowPath(object));
    ARROW_RETURN_NOT_OK(Explain("create", object.path, stream.status()));
    return stream;
  }

  arrow::Status Explain(std::string_view action, std::string_view path,
                        const arrow::Status& status) const override {
    return client_->Explain(action, path, status);
  }

 private:
  static std::string ArrowPath(const ObjectName& object) {
    return object.key.empty() ? object.bucket : object.bucket + "/" + object.key;
  }

  const std::unique_ptr<const S3Client> client_;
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
  ARROW_ASSIGN_OR_RAISE(auto client, S3Client::Make(options));
  return std::make_shared<const S3Store>(std::move(client));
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
