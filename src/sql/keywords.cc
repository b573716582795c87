#include "sql/keywords.h"

#include <algorithm>

namespace hayfork {
namespace {

// The reserved words, sorted. database_test.cc checks the list against DuckDB's.
constexpr std::string_view kReserved[] = {"all",
                                          "analyse",
                                          "analyze",
                                          "and",
                                          "anti",
                                          "any",
                                          "array",
                                          "as",
                                          "asc",
                                          "asof",
                                          "asymmetric",
                                          "at",
                                          "authorization",
                                          "binary",
                                          "both",
                                          "by",
                                          "case",
                                          "cast",
                                          "check",
                                          "collate",
                                          "collation",
                                          "column",
                                          "columns",
                                          "concurrently",
                                          "constraint",
                                          "create",
                                          "cross",
                                          "default",
                                          "deferrable",
                                          "desc",
                                          "describe",
                                          "distinct",
                                          "do",
                                          "else",
                                          "end",
                                          "except",
                                          "false",
                                          "fetch",
                                          "for",
                                          "foreign",
                                          "freeze",
                                          "from",
                                          "full",
                                          "generated",
                                          "glob",
                                          "group",
                                          "having",
                                          "ilike",
                                          "in",
                                          "initially",
                                          "inner",
                                          "intersect",
                                          "into",
                                          "is",
                                          "isnull",
                                          "join",
                                          "lambda",
                                          "lateral",
                                          "leading",
                                          "left",
                                          "like",
                                          "limit",
                                          "map",
                                          "natural",
                                          "not",
                                          "notnull",
                                          "null",
                                          "offset",
                                          "on",
                                          "only",
                                          "or",
                                          "order",
                                          "outer",
                                          "overlaps",
                                          "pivot",
                                          "pivot_longer",
                                          "pivot_wider",
                                          "placing",
                                          "positional",
                                          "primary",
                                          "qualify",
                                          "references",
                                          "returning",
                                          "right",
                                          "select",
                                          "semi",
                                          "show",
                                          "similar",
                                          "some",
                                          "struct",
                                          "summarize",
                                          "symmetric",
                                          "table",
                                          "tablesample",
                                          "then",
                                          "to",
                                          "trailing",
                                          "true",
                                          "try_cast",
                                          "tuple",
                                          "union",
                                          "unique",
                                          "unpack",
                                          "unpivot",
                                          "using",
                                          "variadic",
                                          "verbose",
                                          "when",
                                          "where",
                                          "window",
                                          "with"};

// The rest of its keywords, with a space on either side.
constexpr std::string_view kUnreserved =
    " abort absolute access action add admin after aggregate also alter always approx assertion "
    "assignment attach attribute backward before begin between bigint bit boolean cache call "
    "called cascade cascaded catalog centuries century chain char character characteristics "
    "checkpoint class close cluster coalesce comment comments commit committed compression "
    "configuration conflict connect connection constraints content continue conversion copy "
    "cost csv cube current cursor cycle data database day days deallocate dec decade decades "
    "decimal declare defaults deferred definer delete delimiter delimiters depends destroy "
    "detach dictionary disable discard disconnect distance document domain double drop each "
    "enable encoding encrypted enum error escape event exact exclude excluding exclusive "
    "execute exists explain export export_state extension extensions external extract family "
    "filter first float following force forward function functions global grant granted "
    "grouping grouping_id groups handler header hold hour hours identity if ignore immediate "
    "immutable implicit import include including increment index indexes inherit inherits "
    "inline inout input insensitive insert install instead int integer interval invoker "
    "isolation json key label language large last leakproof level listen load local location "
    "lock locked logged macro mapping match matched materialized maxvalue merge method "
    "microsecond microseconds millennia millennium millisecond milliseconds minute minutes "
    "minvalue mode month months move name names national nchar nearest new next no none nothing "
    "notify nowait nullif nulls numeric object of off oids old operator option options "
    "ordinality others out over overlay overriding owned owner parallel parser partial "
    "partition partitioned passing password percent persistent plans policy position pragma "
    "preceding precision prepare prepared preserve prior privileges procedural procedure "
    "program publication quarter quarters quote range read real reassign recheck recursive ref "
    "referencing refresh register reindex relative release rename repeatable replace replica "
    "reset resource resources respect restart restrict returns revoke role rollback rollup row "
    "rows rule sample savepoint schema schemas scope scroll search second seconds secret secure "
    "security sequence sequences serializable server session set setof sets share similarity "
    "simple skip smallint snapshot sorted source sql stable standalone start statement "
    "statistics stdin stdout storage stored strict strip subscription substring sysid system "
    "tables tablespace target temp template temporary text ties time timestamp transaction "
    "transform treat trigger trim truncate trusted type types unbounded uncommitted unencrypted "
    "unknown unlisten unlogged until update use user vacuum valid validate validator value "
    "values varchar variable varying version view views virtual volatile week weeks whitespace "
    "within without work wrapper write xml xmlattributes xmlconcat xmlelement xmlexists "
    "xmlforest xmlnamespaces xmlparse xmlpi xmlroot xmlserialize xmltable year years yes zone ";

}  // namespace

bool IsReservedWord(std::string_view word) {
  return std::ranges::binary_search(kReserved, std::string_view(AsciiLower(word)));
}

bool IsFreeName(const Token& token) {
  return token.kind == Token::kQuotedName ||
         (token.kind == Token::kWord && !IsReservedWord(token.text));
}

std::string NameAsDuckDbPrints(std::string_view name) {
  const std::string lower = AsciiLower(name);
  const bool bare =
      !lower.empty() && (lower[0] < '0' || lower[0] > '9') &&
      lower.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos &&
      !IsReservedWord(name) && kUnreserved.find(" " + lower + " ") == std::string_view::npos;
  return bare ? std::string(name) : Quote(name, '"');
}

std::string QuoteIfNeeded(std::string_view name) {
  const Token token = Lexer(name).Next();
  const bool bare = token.kind == Token::kWord && token.text == name && !IsReservedWord(name);
  return bare ? std::string(name) : Quote(name, '"');
}

}  // namespace hayfork
