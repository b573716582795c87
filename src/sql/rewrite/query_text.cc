#include "sql/rewrite/query_text.h"

#include <algorithm>
#include <utility>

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

std::string QueryText::Text(Span span) const {
  return TextOf(std::span(tokens_).subspan(span.begin, span.end - span.begin));
}

void QueryText::Replace(Span span, std::string text) {
  const auto next = std::ranges::upper_bound(edits_, span.begin, {},
                                             [](const Edit& edit) { return edit.span.begin; });
  // The spaces keep the new text apart from its neighbours.
  edits_.insert(next, {span, " " + std::move(text) + " "});
}

std::string QueryText::Edited() const {
  std::string edited;
  size_t copied = 0;
  for (const auto& [span, text] : edits_) {
    edited.append(sql_.substr(copied, BeginOf(span.begin) - copied)).append(text);
    copied = EndOf(span.end - 1);
  }
  return edited.append(sql_.substr(copied));
}

int QueryText::TokenAt(size_t offset) const {
  for (const auto& [span, text] : edits_) {
    const size_t begin = BeginOf(span.begin);
    if (offset < begin) break;
    if (offset < begin + text.size()) return span.begin;
    offset = offset - (begin + text.size()) + EndOf(span.end - 1);
  }
  const auto ends_before = [&](const Token& token) {
    return token.text.data() + token.text.size() <= sql_.data() + offset;
  };
  return static_cast<int>(std::partition_point(tokens_.begin(), tokens_.end() - 1, ends_before) -
                          tokens_.begin());
}

}  // namespace hayfork
