#include "sql/lane/lookup_text.h"

#include <algorithm>

#include <arrow/util/utf8.h>

#include "sql/parameters.h"

namespace hayfork {
namespace {

/// Whether DuckDB would take the text at all. Nearly all is ASCII, which one pass shows.
bool IsWellFormed(std::string_view sql) {
  uint8_t suspect = 0;
  for (char c : sql) suspect |= static_cast<uint8_t>(c) | static_cast<uint8_t>(c - 1);
  if (suspect < 0x80) return true;
  arrow::util::InitializeUTF8();
  return sql.find('\0') == std::string_view::npos && arrow::util::ValidateUTF8(sql);
}

}  // namespace

bool LookupText::Read(std::string_view sql) {
  shape.clear();
  arguments.clear();
  ParameterNumbering parameters;
  Lexer lexer(sql);
  Token token = lexer.Next();
  if (!token.Is("SELECT")) return false;
  // DuckDB reads `=-1` as two tokens, but `!=-1` as one operator and a number.
  const char* after_bang = nullptr;
  for (; token.kind != Token::kEnd; token = lexer.Next()) {
    switch (token.kind) {
      case Token::kParameter: {
        const std::optional<int> place = parameters.PlaceOf(token);
        if (!place) return false;
        arguments.push_back({token, *place});
        shape += '?';
        break;
      }
      case Token::kString:
        if (shape.size() > 6 &&
            SameName(std::string_view(shape).substr(shape.size() - 6), " FROM ")) {
          shape += token.text;
          break;
        }
        [[fallthrough]];
      case Token::kNumber:
        arguments.push_back({token});
        shape += '?';
        break;
      case Token::kSymbol:
        if (std::to_address(token.text.begin()) == after_bang) return false;
        if (token.text[0] == '!') after_bang = std::to_address(token.text.end());
        [[fallthrough]];
      case Token::kWord:
      case Token::kQuotedName:
        shape += token.text;
        break;
      default:
        return false;
    }
    shape += ' ';
  }
  parameter_count = parameters.names().size();
  return IsWellFormed(sql);
}

}  // namespace hayfork
