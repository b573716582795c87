#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "sql/parse/token_reader.h"

namespace hayfork {

/// Holds a query's tokens with their brackets matched, and collects edits to the query. The text
/// that it is made from must outlive it.
class QueryText {
 public:
  /// The tokens from position `begin` up to, but not including, `end`.
  struct Span {
    int begin = 0;
    int end = 0;

    bool Contains(int place) const { return place >= begin && place < end; }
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

  /// Whether token `i` is a FROM, other than that of IS DISTINCT FROM.
  bool IsFrom(int i) const {
    return (*this)[i].Is("FROM") && !((*this)[i - 1].Is("DISTINCT") && IsAny(i - 2, {"IS", "NOT"}));
  }

  /// Returns the position after token `i`. If that opens a bracket, it skips to the closing one.
  int After(int i) const { return BracketStep((*this)[i]) > 0 ? partners_[i] + 1 : i + 1; }
  /// Returns the position before token `i`. If that closes a bracket, it skips to the opening one.
  int Before(int i) const { return BracketStep((*this)[i]) < 0 ? partners_[i] - 1 : i - 1; }

  /// Returns the position of the keyword, such as WHERE, that opens token `i`'s clause, or -1. The
  /// search continues outside brackets that hold no query.
  int ClauseOf(int i) const;
  /// Returns the SELECT that has the clause at `keyword`, without the other operands of a UNION.
  Span SelectAround(int keyword) const;
  /// Returns the positions of the names that WITH clauses define.
  std::vector<int> CommonTableNames() const;

  std::string Text(Span span) const;

  /// Records an edit. Edits may come in any order, and must not overlap. An empty span inserts the
  /// text after the preceding token.
  void Replace(Span span, std::string text) { edits_.push_back({span, std::move(text)}); }
  /// Returns the query with the recorded edits made.
  std::string Edited();
  /// Makes the recorded edits, if any, and tokenises the result. Earlier positions become invalid.
  void ApplyEdits();

 private:
  struct Edit {
    Span span;
    std::string text;
  };

  /// Owns the text once ApplyEdits has changed it.
  std::shared_ptr<const std::string> edited_;
  std::string_view sql_;
  std::vector<Token> tokens_;
  /// For each bracket, the position of its partner.
  std::vector<int> partners_;
  std::vector<Edit> edits_;
};

}  // namespace hayfork
