#include "sql/splitter.h"

#include <random>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "sql/lexer.h"

namespace hayfork {
namespace {

using ::testing::ElementsAre;
using ::testing::Pair;

using Statements = std::vector<std::pair<int64_t, std::string>>;

Statements Split(std::string_view script, size_t piece) {
  StatementSplitter splitter;
  Statements found;
  for (size_t at = 0; at < script.size(); at += piece) {
    for (auto& [sql, line] : splitter.Feed(script.substr(at, piece))) found.emplace_back(line, sql);
  }
  if (const auto last = splitter.Finish()) found.emplace_back(last->line, last->sql);
  return found;
}

TEST(SplitterTest, EndsStatementsOnlyOutsideStringsAndComments) {
  EXPECT_THAT(
      Split("-- a;\nSELECT ';', \";\";;\n/* ; /* ; */ ; */\nSELECT $x$;$x$,\nE'\\';';end", 1),
      ElementsAre(Pair(2, "SELECT ';', \";\""), Pair(4, "SELECT $x$;$x$,\nE'\\';'"),
                  Pair(5, "end")));
}

TEST(SplitterTest, GivesAStatementWithItsSemicolon) {
  StatementSplitter splitter;
  EXPECT_TRUE(splitter.Feed("SELECT 1").empty());
  EXPECT_TRUE(splitter.in_statement());
  EXPECT_EQ(splitter.Feed("; -- done\n").size(), 1);
  EXPECT_FALSE(splitter.in_statement());
}

TEST(SplitterTest, AgreesWithTheLexerHoweverTheTextIsCut) {
  const std::vector<std::string> parts = {";", ";",  "'", "\"", "E'", "\\", "$$", "$t$", "-",
                                          "/", "\n", "*", "--", "/*", "*/", "a",  " "};
  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    std::string script;
    for (int i = 0; i < 24; ++i) script += parts[random() % parts.size()];
    Statements expected;
    const char* first = nullptr;
    for (const Token& token : Tokenize(script)) {
      if (!token.Is(";") && token.kind != Token::kEnd) {
        if (first == nullptr) first = token.text.data();
      } else if (first != nullptr) {
        expected.emplace_back(1 + std::count(script.c_str(), first, '\n'),
                              std::string(first, token.text.data() - first));
        first = nullptr;
      }
    }
    ASSERT_EQ(Split(script, 1 + round % 7), expected) << script;
  }
}

TEST(SplitterTest, ScansALongStringOnce) {
  std::string script = "SELECT '";
  for (int i = 0; i < 50'000; ++i) script += "a'';";
  script += "';";
  StatementSplitter splitter;
  size_t statements = 0;
  for (size_t at = 0; at < script.size(); at += 100) {
    statements += splitter.Feed(std::string_view(script).substr(at, 100)).size();
  }
  EXPECT_EQ(statements, 1);
  EXPECT_LT(splitter.bytes_scanned(), 2 * std::ssize(script));
}

}  // namespace
}  // namespace hayfork
