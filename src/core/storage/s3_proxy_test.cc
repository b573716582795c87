#include "core/storage/s3_proxy.h"

#include <gtest/gtest.h>

namespace hayfork {
namespace {

TEST(S3ProxyTest, AListNamesHostsAndTheirDomains) {
  for (const char* list : {"*", "s3.corp.test", "CORP.test", ".corp.test", "*.corp.test",
                           "a, corp.test:9000,", "a,,b test"}) {
    EXPECT_TRUE(NamesHost(list, "s3.corp.test", "9000")) << list;
  }
  for (const char* list : {"", ",", ".", "orp.test", "s3.corp", "corp.test:900", ":", "[]"}) {
    EXPECT_FALSE(NamesHost(list, "s3.corp.test", "9000")) << list;
  }
  EXPECT_TRUE(NamesHost("fd00::7", "fd00::7", "443"));
  EXPECT_TRUE(NamesHost("[fd00::7]:443", "fd00::7", "443"));
  EXPECT_FALSE(NamesHost("[fd00::7]:443", "fd00::7", "80"));
}

}  // namespace
}  // namespace hayfork
