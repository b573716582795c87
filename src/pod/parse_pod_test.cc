#include "pod/parse_pod.h"

#include <fmt/format.h>

#include "support/arrow_data.h"
#include "support/temporary_folder.h"

namespace hayfork {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class ParsePodTest : public ::testing::Test {
 protected:
  arrow::Result<PodSpec> Parse(const std::string& yaml) {
    folder.Write("spicepod.yaml", yaml);
    return ParsePod(LocalFileSystem(), folder.path(), secrets);
  }

  /// A dataset with a name, a path, and these entries.
  arrow::Result<PodSpec> ParseEntries(const std::string& entries) {
    return Parse("datasets:\n- {name: t, from: 'file:t.csv', " + entries + "}");
  }

  std::vector<std::string> Indexes(const std::string& entries) {
    const PodSpec pod = Must(ParseEntries(entries));
    std::vector<std::string> described;
    for (const IndexOptions& index : pod.datasets.at(0).load.table.indexes) {
      described.push_back(fmt::format("{} {}{}", fmt::join(index.columns, "+"), index.kind,
                                      index.unique ? " unique" : ""));
    }
    return described;
  }

  TemporaryFolder folder;
  Secrets secrets;
};

TEST_F(ParsePodTest, Names) {
  EXPECT_EQ(Must(ParsePodName("Sales.Orders")).ToSql(), R"("sales"."orders")");
  EXPECT_EQ(Must(ParsePodName(R"("My.""T")")).ToSql(), R"("My.""T")");
  for (const char* bad : {"", "a.", "a.b.c", "\"a", "\"a\"b"}) EXPECT_FALSE(ParsePodName(bad).ok());
}

TEST_F(ParsePodTest, ColumnReferences) {
  EXPECT_THAT(Must(ParseColumnReference("(a, b)")), ElementsAre("a", "b"));
  EXPECT_THAT(Must(ParseColumnReference("a,b")), ElementsAre("a", "b"));
  EXPECT_THAT(Must(ParseColumnReference(R"(("a.b", "c,d"))")), ElementsAre("a.b", "c,d"));
  for (const char* bad : {"", "()", "(a", "a,,b"}) EXPECT_FALSE(ParseColumnReference(bad).ok());
  const PodSpec pod = Must(ParseEntries("acceleration: {primary_key: [a, b]}"));
  EXPECT_THAT(pod.datasets.at(0).load.table.primary_key, ElementsAre("a", "b"));
}

TEST_F(ParsePodTest, AQueryCannotReachOutsideItsStatement) {
  EXPECT_EQ(Must(SingleQuery(" SELECT ';' ; -- end")), "SELECT ';'");
  for (const char* bad : {"", "SELECT 1; DROP TABLE t", "SELECT 1) x, (SELECT 2", "SELECT 1 /*"}) {
    EXPECT_FALSE(SingleQuery(bad).ok()) << bad;
  }
}

TEST_F(ParsePodTest, Paths) {
  for (const auto& [from, path] : {std::pair{"file:d/x", "d/x"},
                                   {"file://d/x", "d/x"},
                                   {"file:/d/x", "/d/x"},
                                   {"file:///d/x", "/d/x"}}) {
    const PodSpec pod = Must(Parse(fmt::format("datasets:\n- name: t\n  from: {}", from)));
    EXPECT_EQ(pod.datasets.at(0).source.path, path);
  }
}

TEST_F(ParsePodTest, DisablingTheHashIndexKeepsKeysAndOtherKinds) {
  const std::string indexes = "indexes: {a: enabled, '(b, c)': unique, d: [hash, min_max]}";
  EXPECT_THAT(Indexes("acceleration: {" + indexes + "}"),
              ElementsAre("a hash", "b+c hash unique", "d hash", "d min_max"));
  const std::string off = "params: {hash_index: disabled}";
  EXPECT_THAT(Indexes(off + ", acceleration: {" + indexes + "}"),
              ElementsAre("b+c hash unique", "d min_max"));
  EXPECT_THAT(Indexes("acceleration: {" + off + ", " + indexes + "}"),
              ElementsAre("b+c hash unique", "d min_max"));
}

TEST_F(ParsePodTest, AMisspeltKeyGetsItsLineAndTheNearestName) {
  EXPECT_THAT(
      ErrorOf(Parse("datasets:\n- name: t\n  from: file:t\n  acceleration:\n"
                    "    primery_key: id\n")),
      HasSubstr("spicepod.yaml:5: unknown key \"primery_key\" in acceleration; did you mean "
                "\"primary_key\"?"));
  EXPECT_THAT(ErrorOf(Parse("name: p\ndataset: []")), HasSubstr("did you mean \"datasets\"?"));
}

TEST_F(ParsePodTest, BadShapes) {
  EXPECT_THAT(ErrorOf(Parse("")), HasSubstr("empty"));
  EXPECT_THAT(ErrorOf(Parse("datasets: {name: t}")), HasSubstr("expected a list"));
  EXPECT_THAT(ErrorOf(Parse("datasets: [{name: t}]")), HasSubstr("\"from\" is missing"));
  EXPECT_THAT(ErrorOf(Parse("name: a\nname: b")), HasSubstr(":2: name: the key is given twice"));
  EXPECT_THAT(ErrorOf(Parse("metadata: &a [*a]")), HasSubstr("nests too deeply"));
  EXPECT_THAT(ErrorOf(ParseEntries("acceleration: {enabled: maybe}")), HasSubstr("true, false"));
}

TEST_F(ParsePodTest, WarnsOnceOfEachThingWithoutEffect) {
  const PodSpec pod = Must(Parse(R"(models: []
datasets:
- name: a
  from: file:a
  description: no warning
  columns: [{name: id, description: the key}]
  acceleration: &shared {engine: duckdb, mode: file, refresh_check_interval: 1h}
- name: b
  from: file:b
  embeddings: [{column: body, use: model}]
  acceleration: {<<: *shared, refresh_mode: full}
)"));
  EXPECT_THAT(pod.warnings,
              ElementsAre(HasSubstr("models"), HasSubstr("duckdb"), HasSubstr("embeddings")));
}

TEST_F(ParsePodTest, SecretsComeFromEnvFilesAndAreRedacted) {
  folder.Write(".env",
               "# note\nexport POD_TEST_A=low\nPOD_TEST_B='two words' # note\n"
               "POD_TEST_C=plain\nSPICE_POD_TEST_C=prefixed\n");
  folder.Write(".env.local", "POD_TEST_A=\"high\"\n");
  const PodSpec pod =
      Must(Parse("datasets:\n- name: t\n  from: file:${env:pod_test_a}/"
                 "${ secrets:POD_TEST_B }/${env:POD_TEST_C}/${x}"));
  EXPECT_EQ(pod.datasets.at(0).source.path, "high/two words/prefixed/${x}");
  EXPECT_EQ(secrets.Redact("high/two words: higher"),
            "${env:POD_TEST_A}/${secrets:POD_TEST_B}: higher");
  EXPECT_THAT(ErrorOf(secrets.Expand("${env:POD_TEST_D}")), HasSubstr("POD_TEST_D is not set"));
}

}  // namespace
}  // namespace hayfork
