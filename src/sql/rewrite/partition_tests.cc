#include "sql/rewrite/partition_tests.h"

#include <utility>

#include <arrow/scalar.h>

#include "core/base/error.h"
#include "sql/keywords.h"

namespace hayfork {
namespace {

class ConjunctReader {
 public:
  ConjunctReader(const QueryText& text, std::string_view alias, std::span<const Value> parameters)
      : text_(text), alias_(alias), parameters_(parameters) {}

  /// Returns whether the tests say all that the condition does.
  bool Read(QueryText::Span condition, std::vector<PartitionTest>* tests) const {
    std::vector<QueryText::Span> conjuncts;
    int begin = condition.begin;
    int open_cases = 0;
    int open_betweens = 0;
    for (int i = begin; i < condition.end; i = text_.After(i)) {
      if (text_[i - 1].Is(".")) continue;
      open_cases += static_cast<int>(text_[i].Is("CASE")) - static_cast<int>(text_[i].Is("END"));
      if (open_cases > 0) continue;
      if (text_.IsAny(i, {"OR", "SELECT"}) || open_cases < 0) return false;
      if (text_[i].Is("BETWEEN")) ++open_betweens;
      if (!text_[i].Is("AND")) continue;
      if (open_betweens > 0) {
        --open_betweens;
      } else {
        conjuncts.push_back({std::exchange(begin, i + 1), i});
      }
    }
    conjuncts.push_back({begin, condition.end});
    bool all = true;
    for (const QueryText::Span conjunct : conjuncts) all &= ReadConjunct(conjunct, tests);
    return all;
  }

 private:
  /// Brackets within brackets are not followed further.
  static constexpr int kDeepest = 16;

  bool ReadConjunct(QueryText::Span span, std::vector<PartitionTest>* tests) const {
    if (text_[span.begin].Is("(") && text_.After(span.begin) == span.end) {
      if (depth_ == kDeepest || text_.IsAny(span.begin + 1, {"FROM", "WITH"})) return false;
      ConjunctReader inner = *this;
      ++inner.depth_;
      return inner.Read({span.begin + 1, span.end - 1}, tests);
    }
    int at = span.begin;
    if (text_.Names(at, alias_) && text_[at + 1].Is(".")) at += 2;
    const Token& name = text_[at++];
    if (!name.is_name() || (name.kind == Token::kWord && IsReservedWord(name.text))) return false;
    std::vector<PartitionTest> own = {{name.Unquoted()}};
    if (!ReadComparison(&at, &own) || at != span.end) return false;
    tests->insert(tests->end(), own.begin(), own.end());
    return true;
  }

  /// `tests` has one, with its column.
  bool ReadComparison(int* at, std::vector<PartitionTest>* tests) const {
    using enum PartitionTest::Kind;
    constexpr std::pair<std::string_view, PartitionTest::Kind> kSymbols[] = {
        {"=", kIn},         {"==", kIn},     {"<", kLess},
        {"<=", kLessEqual}, {">", kGreater}, {">=", kGreaterEqual}};
    const Token& verb = text_[(*at)++];
    PartitionTest& test = tests->front();
    if (verb.Is("IN") && text_[*at].Is("(")) {
      do {
        ++*at;
        if (!ReadLiteral(at, &test)) return false;
      } while (text_[*at].Is(","));
      return text_[(*at)++].Is(")");
    }
    if (verb.Is("BETWEEN")) {
      test.kind = kGreaterEqual;
      if (!ReadLiteral(at, &test) || !text_[(*at)++].Is("AND")) return false;
      tests->push_back({test.column, kLessEqual});
      return ReadLiteral(at, &tests->back());
    }
    for (const auto& [symbol, kind] : kSymbols) {
      if (!verb.Is(symbol)) continue;
      test.kind = kind;
      return ReadLiteral(at, &test);
    }
    return false;
  }

  bool ReadLiteral(int* at, PartitionTest* test) const {
    bool is_date = text_[*at].Is("DATE") && text_[*at + 1].kind == Token::kString;
    if (is_date) ++*at;
    const Token& token = text_[(*at)++];
    std::optional<PartitionTest::Literal> literal;
    if (token.kind == Token::kString || token.kind == Token::kNumber) {
      literal = {token.Unquoted(), token.kind == Token::kNumber};
    } else if (const Value* value = ParameterAt(token, parameters_)) {
      literal = PartitionLiteral(*value);
    }
    if (text_[*at].Is("::") && text_[*at + 1].Is("DATE")) {
      is_date = true;
      *at += 2;
    }
    // The cast would cut off a time of day.
    if (!literal || (is_date && literal->text.size() != std::string_view("2026-03-01").size()))
      return false;
    test->literals.push_back(*std::move(literal));
    return true;
  }

  const QueryText& text_;
  std::string_view alias_;
  std::span<const Value> parameters_;
  int depth_ = 0;
};

}  // namespace

FileSource WithPartitionTests(FileSource source, const QueryText& text,
                              const OneTableSelect& select, std::span<const Value> parameters) {
  if (select.where.begin == select.where.end) return source;
  ConjunctReader(text, select.alias, parameters).Read(select.where, &source.partitions.tests);
  return source;
}

arrow::Result<PartitionFilter> ParsePartitionFilter(std::string_view condition,
                                                    std::span<const Value> parameters) {
  const QueryText text(condition);
  PartitionFilter filter;
  if (ConjunctReader(text, "", parameters).Read({0, text.size()}, &filter.tests)) return filter;
  return Invalid(
      "\"{}\" does not name partitions; compare their columns with literals, as in "
      "day = '2026-03-01' AND hour IN (8, 9)",
      condition);
}

std::optional<PartitionTest::Literal> PartitionLiteral(const Value& value) {
  using Literal = PartitionTest::Literal;
  if (const auto* text = std::get_if<std::string>(&value.content())) return Literal{*text};
  if (const auto* number = std::get_if<int64_t>(&value.content())) {
    return Literal{std::to_string(*number), true};
  }
  const auto* scalar = std::get_if<std::shared_ptr<arrow::Scalar>>(&value.content());
  if (scalar == nullptr || !(*scalar)->is_valid) return std::nullopt;
  const arrow::Type::type type = (*scalar)->type->id();
  const bool is_number = arrow::is_integer(type);
  if (!is_number && type != arrow::Type::DATE32 && !arrow::is_string(type)) return std::nullopt;
  return Literal{(*scalar)->ToString(), is_number};
}

}  // namespace hayfork
