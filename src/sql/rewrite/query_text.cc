#include "sql/rewrite/query_text.h"

#include <algorithm>

namespace hayfork {

QueryText::QueryText(std::string_view sql)
    : sql_(sql), tokens_(Tokenize(sql)), partners_(tokens_.size()) {
  std::vector<int> open;
  for (int i = 0; i < size(); ++i) {
    const int step = BracketStep(tokens_[i]);
    if (step > 0) {
      partners_[i] = size();
      open.push_back(i);
    } else if (step < 0 && !open.empty()) {
      partners_[i] = open.back();
      partners_[open.back()] = i;
      open.pop_back();
    }
  }
}

bool QueryText::IsAny(int i, std::initializer_list<std::string_view> words) const {
  return std::ranges::any_of(words, [&](std::string_view word) { return (*this)[i].Is(word); });
}

int QueryText::ClauseOf(int i) const {
  for (int at = i - 1; at >= 0; at = Before(at)) {
    if ((*this)[at - 1].Is(".")) continue;
    if (IsAny(at, {"SELECT", "WHERE", "BY", "HAVING", "QUALIFY", "WINDOW", "LIMIT", "VALUES"}) ||
        IsFrom(at)) {
      return at;
    }
  }
  return -1;
}

QueryText::Span QueryText::SelectAround(int keyword) const {
  const auto joins = [this](int i) { return IsAny(i, {"UNION", "EXCEPT", "INTERSECT"}); };
  int before = keyword - 1;
  while (before >= 0 && BracketStep((*this)[before]) <= 0 && !joins(before))
    before = Before(before);
  int end = keyword;
  while (end < size() && BracketStep((*this)[end]) >= 0 && !joins(end)) end = After(end);
  return {before + 1, std::min(end, size())};
}

std::vector<int> QueryText::CommonTableNames() const {
  std::vector<int> names;
  for (int i = 1; i < size(); ++i) {
    if (!IsAny(i - 1, {"WITH", "RECURSIVE", ","})) continue;
    if (!tokens_[i].is_name() && tokens_[i].kind != Token::kString) continue;
    const int next = (*this)[i + 1].Is("(") ? After(i + 1) : i + 1;
    if (((*this)[next].Is("AS") && IsAny(next + 1, {"(", "MATERIALIZED", "NOT"})) ||
        ((*this)[next].Is("USING") && (*this)[next + 1].Is("KEY"))) {
      names.push_back(i);
    }
  }
  return names;
}

std::string QueryText::Text(Span span) const {
  return TextOf(std::span(tokens_).subspan(span.begin, span.end - span.begin));
}

std::string QueryText::Edited() {
  std::ranges::stable_sort(edits_, {}, [](const Edit& edit) { return edit.span.begin; });
  std::string edited;
  auto copied = sql_.begin();
  for (const auto& [span, text] : edits_) {
    const auto end = tokens_[span.end - 1].text.end();
    edited.append(copied, span.begin < span.end ? tokens_[span.begin].text.begin() : end);
    edited.append(" ").append(text).append(" ");
    copied = end;
  }
  return edited.append(copied, sql_.end());
}

void QueryText::ApplyEdits() {
  if (edits_.empty()) return;
  auto edited = std::make_shared<const std::string>(Edited());
  *this = QueryText(*edited);
  edited_ = std::move(edited);
}

}  // namespace hayfork
