#include "core/table/few_strings.h"

#include <random>

#include <arrow/compute/cast.h>

#include "support/arrow_data.h"

namespace hayfork {
namespace {

/// The bytes end with the last string's, so that a sanitizer sees a read past them.
std::shared_ptr<arrow::Array> StringsOf(const std::vector<std::optional<std::string>>& values) {
  arrow::StringBuilder builder;
  for (const auto& value : values) Must(value ? builder.Append(*value) : builder.AppendNull());
  const auto data = Must(builder.Finish())->data();
  const std::string_view bytes(*data->buffers[2]);
  data->buffers[2] = arrow::Buffer::FromVector(std::vector(bytes.begin(), bytes.end()));
  return arrow::MakeArray(data);
}

TEST(FewStringsTest, TellsApartStringsThatDifferInOneByteOrInTheirSize) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 300; ++round) {
    std::vector<std::optional<std::string>> few(1 + random() % 64);
    for (auto& value : few) {
      value = std::string(random() % 17, '\0');
      if (!value->empty()) (*value)[random() % value->size()] = static_cast<char>(random() % 2);
    }
    std::vector<std::optional<std::string>> values(200, "a");
    for (size_t i = 0; i < values.size(); ++i) {
      values[i] = round % 2 == 0 && i % 7 == 0 ? std::nullopt : few[random() % few.size()];
    }
    values.front() = "not in the slice";
    const auto strings = StringsOf(values)->Slice(1 + round % 11);
    const auto encoded = arrow::MakeArray(Must(EncodeFewStrings(*strings->data())));
    Must(encoded->ValidateFull());
    EXPECT_TRUE(Must(arrow::compute::Cast(*encoded, arrow::utf8()))->Equals(strings)) << round;
  }
}

TEST(FewStringsTest, DeclinesManyOrLongStrings) {
  std::vector<std::optional<std::string>> many(64);
  for (size_t i = 0; i < many.size(); ++i) many[i] = std::to_string(i);
  EXPECT_NE(Must(EncodeFewStrings(*StringsOf(many)->data())), nullptr);
  many.emplace_back("one more");
  EXPECT_EQ(Must(EncodeFewStrings(*StringsOf(many)->data())), nullptr);
  EXPECT_EQ(Must(EncodeFewStrings(*StringsOf({"a", std::string(17, 'a')})->data())), nullptr);
}

}  // namespace
}  // namespace hayfork
