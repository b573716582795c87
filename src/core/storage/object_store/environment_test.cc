#include "core/storage/object_store/environment.h"

#include <gtest/gtest.h>

namespace hayfork {
namespace {

TEST(ProxyTest, AListNamesHostsAndTheirDomains) {
  for (const char* list : {"*", "s3.corp.test", "CORP.test", ".corp.test", "*.corp.test",
                           "a, corp.test:9000,", "a,,b test"}) {
    EXPECT_TRUE(NamesServer(list, {true, "s3.corp.test", 9000})) << list;
  }
  for (const char* list : {"", ",", ".", "orp.test", "s3.corp", "corp.test:900", ":", "[]"}) {
    EXPECT_FALSE(NamesServer(list, {true, "s3.corp.test", 9000})) << list;
  }
  EXPECT_TRUE(NamesServer("fd00::7", {true, "fd00::7", 443}));
  EXPECT_TRUE(NamesServer("[fd00::7]:443", {true, "fd00::7", 443}));
  EXPECT_TRUE(NamesServer("[fd00::7]", {true, "fd00::7"}));
  EXPECT_FALSE(NamesServer("[fd00::7]:443", {true, "fd00::7", 80}));
}

}  // namespace
}  // namespace hayfork
