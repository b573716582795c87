#include "core/storage/object_store/s3/s3_call.h"

#include "support/arrow_data.h"

namespace hayfork {
namespace {

std::string UrlOf(const std::string& bucket, const S3Options& options) {
  const HttpCall call = Must(AddressS3Call({"GET", bucket, "", {{"prefix", "a b/"}}}, options, 0));
  return call.headers.at("host") + call.path + "?" + call.query;
}

TEST(S3Call, PutsTheBucketWhereTheServerExpectsIt) {
  const S3Options aws{.region = "eu-west-1"};
  EXPECT_EQ(UrlOf("lake", aws), "lake.s3.eu-west-1.amazonaws.com/?prefix=a%20b%2F");
  EXPECT_EQ(UrlOf("my.lake", aws), "s3.eu-west-1.amazonaws.com/my.lake?prefix=a%20b%2F");
  EXPECT_EQ(UrlOf("lake", {.region = "cn-north-1"}),
            "lake.s3.cn-north-1.amazonaws.com.cn/?prefix=a%20b%2F");
  EXPECT_EQ(UrlOf("lake", {.endpoint = "http://[::1]:9000/s3"}),
            "[::1]:9000/s3/lake?prefix=a%20b%2F");
  EXPECT_EQ(UrlOf("lake", {.endpoint = "https://s3.example.com", .virtual_hosts = true}),
            "lake.s3.example.com/?prefix=a%20b%2F");
}

TEST(S3Reply, AListingThatCannotGoOnIsAnError) {
  EXPECT_THAT(ErrorOf(ParseKeyPage("<ListBucketResult><IsTruncated>true</IsTruncated>"
                                   "</ListBucketResult>")),
              testing::HasSubstr("ListObjectsV2"));
  EXPECT_THAT(ErrorOf(ParseKeyPage("<html>Welcome</html>")), testing::HasSubstr("no list of keys"));
}

TEST(S3Reply, KeysAreDecodedOnlyIfTheServerEncodedThem) {
  const std::string contents =
      "<Contents><Key>a+b%2B</Key><Size>3</Size><ETag>&quot;e&quot;</ETag>"
      "<LastModified>1970-01-01T00:00:01.5Z</LastModified></Contents></ListBucketResult>";
  const KeyPage plain = Must(ParseKeyPage("<ListBucketResult>" + contents));
  EXPECT_EQ(plain.objects.at(0).key, "a+b%2B");
  EXPECT_EQ(plain.objects.at(0).etag, "\"e\"");
  EXPECT_EQ(plain.objects.at(0).modified_ns, 1'500'000'000);
  const KeyPage encoded =
      Must(ParseKeyPage("<ListBucketResult><EncodingType>url</EncodingType>" + contents));
  EXPECT_EQ(encoded.objects.at(0).key, "a b+");
}

}  // namespace
}  // namespace hayfork
