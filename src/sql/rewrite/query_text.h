#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/parse/token_reader.h"

namespace hayfork {

/// A query's tokens, with its brackets matched, and edits to make to it. The query must outlive it.
class QueryText {
 public:
  /// Places of tokens, from `begin` up to `end`.
  struct Span {
    int begin = 0;
    int end = 0;

    bool Contains(int place) const { return place >= begin && place < end; }
  };

  explicit QueryText(std::string_view sql);

  int size() const { return static_cast<int>(tokens_.size()) - 1; }
  /// A kEnd before the first and after the last.
  const Token& operator[](int i) const { return i < 0 || i > size() ? tokens_.back() : tokens_[i]; }
  bool IsAny(int i, std::initializer_list<std::string_view> words) const;
  bool Names(int i, std::string_view name) const {
    return (*this)[i].is_name() && SameName((*this)[i].Unquoted(), name);
  }

  /// The place after token `i` or, if that opens a bracket, after the one that closes it.
  int After(int i) const { return BracketStep((*this)[i]) > 0 ? partners_[i] + 1 : i + 1; }
  /// Likewise, backwards.
  int Before(int i) const { return BracketStep((*this)[i]) < 0 ? partners_[i] - 1 : i - 1; }

  /// The keyword that opens the clause in which token `i` lies, such as WHERE; -1 if there is none.
  /// It looks out of brackets that hold no query.
  int ClauseOf(int i) const;
  /// The one SELECT, without what UNION joins to it, to which the clause at `keyword` belongs.
  Span SelectAround(int keyword) const;
  /// The places of the names that WITH clauses define.
  std::vector<int> CommonTableNames() const;

  std::string Text(Span span) const;

  /// Edits may come in any order, and must not overlap. An empty span inserts after the token
  /// before.
  void Replace(Span span, std::string text) { edits_.push_back({span, std::move(text)}); }
  std::string Edited() &&;

 private:
  struct Edit {
    Span span;
    std::string text;
  };

  std::string_view sql_;
  std::vector<Token> tokens_;
  /// For a bracket, the other of its pair.
  std::vector<int> partners_;
  std::vector<Edit> edits_;
};

}  // namespace hayfork
