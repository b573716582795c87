#include <algorithm>
#include <cstdlib>

#include <fmt/ranges.h>

#include "fuzz/input.h"
#include "fuzz/targets.h"
#include "hayfork/database.h"
#include "sql/lane/lookup_text.h"
#include "sql/lexer.h"
#include "support/answer.h"
#include "support/arrow_data.h"

namespace hayfork::fuzz {
namespace {

constexpr std::string_view kLaneRows = R"(
  SELECT k, (k % 5)::TINYINT AS i, (18446744073709551615 - k)::UBIGINT AS u, k::HUGEINT AS h,
    k::UHUGEINT AS uh, (k / 4)::DECIMAL(6, 2) AS d, (k / 10)::FLOAT AS f,
    CASE k WHEN 1 THEN 'NaN' WHEN 2 THEN '-0.0' ELSE k / 2 END::DOUBLE AS x, k % 2 = 0 AS b,
    ['a', 'A', '', 'a''b', '1', 'é', 'a%', 'a_b', ' 1', NULL][k % 10 + 1] AS s,
    k::VARCHAR::BLOB AS y, DATE '2024-01-01' + k::INT AS day,
    TIMESTAMP '2024-01-01' + to_hours(k) AS ts, (TIMESTAMP '2024-01-01' + to_hours(k))::TIMESTAMPTZ AS tz,
    ('00000000-0000-0000-0000-00000000000' || k % 10)::UUID AS id, [k, NULL] AS l
  FROM range(20) r(k))";

/// The same rows in the tables m, c and r, one for each store.
struct LaneTables {
  LaneTables() {
    for (const std::string_view store : {"MEMORY", "COLUMN", "ROW"}) {
      Must(lane.Sql(fmt::format("CREATE TABLE {:.1} (PRIMARY KEY (k)) WITH (STORE = {}{}) AS {}",
                                store, store, store == "ROW" ? "" : ", FRAGMENT_ROWS = 4",
                                kLaneRows)));
    }
    for (const char* column :
         {"i", "u", "h", "uh", "d", "f", "x", "b", "s", "y", "day", "ts", "tz", "id"}) {
      Must(lane.Sql(fmt::format("CREATE INDEX m_{0} ON m ({0})", column)));
      Must(lane.Sql(fmt::format("CREATE INDEX c_{0} ON c USING min_max ({0})", column)));
    }
    Must(lane.Sql("CREATE INDEX m_sorted ON m USING sorted (s, k)"));
    Must(lane.Sql("CREATE VIEW v AS SELECT k, s AS t, 1 AS one FROM m WHERE b"));
    Must(lane.Sql("ALTER TABLE c COMPACT"));
    Must(lane.Sql("SET force_indexes = true"));
    Must(duck.Sql("SET use_indexes = false"));
  }

  /// Anything else might read files, or run for ever.
  static bool MayBeLookup(std::string_view sql) {
    LookupText text;
    if (!text.Read(sql) || !WhyNoLookup(text.shape).empty()) return false;
    const std::vector<Token> tokens = Tokenize(sql);
    int tables = 0;
    bool in_from = false;
    for (size_t i = 0; i + 1 < tokens.size(); ++i) {
      const Token& token = tokens[i];
      const bool opens = token.Is("FROM") || token.Is("JOIN");
      in_from = opens || (in_from && !token.Is("WHERE"));
      tables += opens || (in_from && token.Is(",")) ? 1 : 0;
      const bool is_text = token.kind == Token::kString || token.kind == Token::kQuotedName;
      if (token.Is("RECURSIVE") || (is_text && token.text.find('/') != std::string_view::npos) ||
          (in_from && is_text && token.text.size() != 3)) {
        return false;
      }
    }
    return tables <= 4;
  }

  const Database database = Must(Database::Open());
  Session lane = database.Connect();
  Session duck = database.Connect();
};

/// Its first letter gives its type.
Value ParameterOf(std::string_view piece) {
  const uint8_t type = TakeByte(piece);
  const std::string text(piece);
  // clang-format off
  switch (type) {
    case 'i': return std::strtoll(text.c_str(), nullptr, 10);
    case 'u': return std::strtoull(text.c_str(), nullptr, 10);
    case 'd': return std::strtod(text.c_str(), nullptr);
    case 'b': return !text.empty();
    case 'y': return std::make_shared<arrow::BinaryScalar>(text);
    case 'n': return nullptr;
    default: return text;
  }
  // clang-format on
}

}  // namespace

bool Lane(std::string_view input) {
  static LaneTables tables;
  const std::vector<std::string_view> pieces = Pieces(input);
  const std::string_view sql = pieces.front();
  if (!LaneTables::MayBeLookup(sql)) return false;
  std::vector<Value> parameters;
  for (size_t i = 1; i < pieces.size(); ++i) parameters.push_back(ParameterOf(pieces[i]));

  auto found = Ask(tables.lane, sql, parameters);
  if (found.ok() && found->stats.lane != hayfork::Lane::kLookup) return false;
  auto expected = Ask(tables.duck, sql, parameters);
  Require(found.ok() == expected.ok(), "the lane: {}; DuckDB: {}", ErrorOf(found),
          ErrorOf(expected));
  if (!found.ok()) return false;
  Require(found->schema->Equals(*expected->schema), "the lane: {}; DuckDB: {}",
          found->schema->ToString(), expected->schema->ToString());
  std::ranges::sort(found->rows);
  std::ranges::sort(expected->rows);
  // Which rows a LIMIT keeps is open, and within a subquery so is how many rows come of them.
  const std::vector<Token> tokens = Tokenize(sql);
  const auto cut = std::ranges::find_if(
      tokens, [](auto& t) { return t.Is("LIMIT") || t.Is("OFFSET") || t.Is("FETCH"); });
  const bool is_limited = cut != tokens.end();
  if (std::any_of(cut, tokens.end(), [](auto& t) { return t.Is(")"); })) return true;
  Require(is_limited ? found->rows.size() == expected->rows.size() : found->rows == expected->rows,
          "the lane: {}; DuckDB: {}", found->rows, expected->rows);
  return true;
}

}  // namespace hayfork::fuzz
