#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sql/parse/token_reader.h"

namespace hayfork {

/// Holds some SQL's tokens with their brackets matched, and collects edits to it. The text
/// that it is made from must outlive it.
class QueryText {
 public:
  /// The tokens from position `begin` up to, but not including, `end`.
  struct Span {
    int begin = 0;
    int end = 0;
  };

  explicit QueryText(std::string_view sql);

  std::string_view sql() const { return sql_; }
  int size() const { return static_cast<int>(tokens_.size()) - 1; }
  /// Returns token `i`, or a kEnd if `i` is out of range.
  const Token& operator[](int i) const { return i < 0 || i > size() ? tokens_.back() : tokens_[i]; }
  bool IsAny(int i, std::initializer_list<std::string_view> words) const;
  bool Names(int i, std::string_view name) const {
    return (*this)[i].is_name() && SameName((*this)[i].Unquoted(), name);
  }

  /// Returns the position after token `i`. If that opens a bracket, it skips to the closing one.
  int After(int i) const { return BracketStep((*this)[i]) > 0 ? partners_[i] + 1 : i + 1; }
  /// Returns the position before token `i`. If that closes a bracket, it skips to the opening one.
  int Before(int i) const { return BracketStep((*this)[i]) < 0 ? partners_[i] - 1 : i - 1; }

  std::string Text(Span span) const;

  /// Records an edit of one or more tokens. Edits may come in any order, and must not overlap.
  void Replace(Span span, std::string text);
  bool has_edits() const { return !edits_.empty(); }
  /// Returns the SQL with the recorded edits made.
  std::string Edited() const;
  /// Returns the position of the token at an offset in the edited SQL. Within an edit, that is the
  /// first token that the edit replaces.
  int TokenAt(size_t offset) const;

 private:
  struct Edit {
    Span span;
    std::string text;
  };

  /// These two return the offsets in `sql_` at which token `i` begins and ends.
  size_t BeginOf(int i) const { return tokens_[i].text.data() - sql_.data(); }
  size_t EndOf(int i) const { return BeginOf(i) + tokens_[i].text.size(); }

  std::string_view sql_;
  std::vector<Token> tokens_;
  /// For each bracket, the position of its partner.
  std::vector<int> partners_;
  /// The edits, in the order of their spans.
  std::vector<Edit> edits_;
};

}  // namespace hayfork
