#include "core/storage/object_store/s3/s3_options.h"

#include <cstdlib>
#include <map>

#include "core/storage/object_store/environment.h"
#include "support/arrow_data.h"
#include "support/temporary_folder.h"

namespace hayfork {
namespace {

class S3OptionsTest : public ::testing::Test {
 protected:
  S3OptionsTest() {
    for (const char* name : {"AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_PROFILE",
                             "AWS_DEFAULT_PROFILE", "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"}) {
      Set(name, "");
    }
    Set("AWS_CONFIG_FILE", folder.path() + "/config");
  }
  ~S3OptionsTest() override {
    for (const auto& [name, value] : saved) {
      value.empty() ? unsetenv(name.c_str()) : setenv(name.c_str(), value.c_str(), 1);
    }
  }

  void Set(const char* name, const std::string& value) {
    saved.try_emplace(name, FirstVariable({name}));
    setenv(name, value.c_str(), 1);
  }

  static std::string Endpoint(const S3Options& options = {}) {
    const auto resolved = ResolveS3Options(options);
    return resolved.ok() ? resolved->endpoint : ErrorOf(resolved);
  }

  TemporaryFolder folder;
  std::map<std::string, std::string> saved;
};

TEST_F(S3OptionsTest, TheMostParticularEndpointWins) {
  EXPECT_EQ(Endpoint(), "");
  folder.Write("config", R"([default]
endpoint_url=http://default # a comment
[profile plain]
; endpoint_url = http://old
region = eu-west-1
[profile lake]
endpoint_url = http://lake
services = mine
[services mine]
s3 =
  endpoint_url = http://service/
sqs =
  endpoint_url = http://queue
)");
  EXPECT_EQ(Endpoint(), "http://default");
  Set("AWS_PROFILE", "plain");
  EXPECT_EQ(Endpoint(), "");
  Set("AWS_PROFILE", "lake");
  EXPECT_EQ(Endpoint(), "http://service");
  Set("AWS_ENDPOINT_URL", "http://any");
  EXPECT_EQ(Endpoint(), "http://any");
  Set("AWS_ENDPOINT_URL_S3", "http://s3");
  EXPECT_EQ(Endpoint(), "http://s3");
  EXPECT_EQ(Endpoint({.endpoint = "given:9000"}), "https://given:9000");
  Set("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "true");
  EXPECT_EQ(Endpoint(), "");
}

TEST_F(S3OptionsTest, MistakesAreExplainedWithoutSecrets) {
  using ::testing::HasSubstr;
  EXPECT_THAT(Endpoint({.endpoint = "http://plain"}), HasSubstr("allow_http"));
  EXPECT_THAT(Endpoint({.endpoint = "ftp://x"}), HasSubstr("https://host:port"));
  EXPECT_THAT(Endpoint({.key = "alone"}), HasSubstr("s3_secret"));
  EXPECT_THAT(Endpoint({.endpoint = "https://me:hunter2@x"}),
              ::testing::AllOf(HasSubstr("password"), ::testing::Not(HasSubstr("hunter2"))));
}

TEST_F(S3OptionsTest, TheConfigFileIsUtf8WithOrWithoutAMark) {
  folder.Write("config", "\xEF\xBB\xBF[default]\nendpoint_url = http://marked\n");
  EXPECT_EQ(Endpoint(), "http://marked");
  folder.Write("config", std::string("\xFF\xFE[\0]\0", 6));
  EXPECT_THAT(Endpoint(), ::testing::HasSubstr("save it as UTF-8"));
}

TEST_F(S3OptionsTest, NamedSettingsAreParsedAndChecked) {
  S3Options options;
  Must(options.Set("s3_auth", "Public"));
  Must(options.Set("s3_url_style", "vhost"));
  Must(options.Set("client_timeout", "2m"));
  Must(options.Set("of_another_store", "anything"));
  EXPECT_EQ(options.auth, S3Options::Auth::kPublic);
  EXPECT_TRUE(options.virtual_hosts);
  EXPECT_EQ(options.timeout_ms, 120'000);
  EXPECT_EQ(options.Set("s3_auth", "x").message(), "\"x\" is not one of public, key, iam_role");
  EXPECT_TRUE(options.Set("client_timeout", "2d").IsInvalid());
  EXPECT_TRUE(options.Set("s3_iam_role_source", "metadata").IsNotImplemented());
}

TEST_F(S3OptionsTest, TheEndpointChoosesItsProxy) {
  for (const char* name : {"http_proxy", "https_proxy", "no_proxy"}) Set(name, "");
  Set("HTTP_PROXY", "plain.test:80");
  Set("HTTPS_PROXY", "http://secure.test:80");
  Set("NO_PROXY", "near.test:443");
  EXPECT_EQ(ProxyFor("https://s3.far.test"), "http://secure.test:80");
  EXPECT_EQ(ProxyFor("https://s3.near.test"), "");
  EXPECT_EQ(ProxyFor("http://s3.near.test"), "http://plain.test:80");
  EXPECT_EQ(ProxyFor("http://[::1]:9000"), "");
  Set("https_proxy", "lower.test:80");
  EXPECT_EQ(ProxyFor("https://s3.far.test"), "http://lower.test:80");
}

}  // namespace
}  // namespace hayfork
