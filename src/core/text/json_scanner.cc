#include "core/text/json_scanner.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "core/base/limits.h"

namespace hayfork {
namespace {

/// Deeper values share a shape, so that no walk over the shapes can exhaust the stack.
constexpr size_t kDeepestShape = 200;

bool EndsJsonWord(char c) {
  return static_cast<uint8_t>(c) <= ' ' || c == ',' || c == '}' || c == ']' || c == ':' ||
         c == '"' || c == '{' || c == '[';
}

std::string WithoutEscapes(const std::string& key) {
  if (key.find('\\') == std::string::npos) return key;
  const auto parsed = nlohmann::json::parse('"' + key + '"', nullptr, /*allow_exceptions=*/false);
  return parsed.is_string() ? parsed.get<std::string>() : key;
}

/// Records a date that does not start with a full year, so that its order is ambiguous.
void NoteLooseDate(std::string_view text, JsonShape& shape, std::string& plain) {
  text = text.substr(0, text.find_first_of(" T"));
  for (const auto order : {DateOrder::kYearFirst, DateOrder::kDayFirst, DateOrder::kMonthFirst}) {
    const std::optional<SpelledTime> date = ReadTime(text, order, plain);
    if (!date || !date->needs_order) continue;
    if (shape.short_date.empty() && date->short_year) shape.short_date = text;
    if (shape.dashed_date.empty() && text.find_first_not_of("0123456789-") == text.npos) {
      shape.dashed_date = text;
    }
    return;
  }
}

}  // namespace

void JsonScanner::Feed(std::string_view text, std::string* copy) {
  copy_ = copy;
  if (text.empty() && token_ == kWord) EndWord();
  for (size_t at = 0; at < text.size();) {
    if (token_ == kWord) {
      at = TakeWord(text, at);
    } else if (token_ != kNone) {
      at = TakeString(text, at);
    } else if (EndsJsonWord(text[at])) {
      TakeMark(text[at], fed_ + static_cast<int64_t>(at));
      starts_line_ = text[at++] == '\n';
    } else {
      StartValue();
      token_ = kWord;
    }
  }
  fed_ += std::ssize(text);
}

void JsonScanner::Write(std::string_view text) const {
  if (copy_ != nullptr) *copy_ += text;
}

void JsonScanner::StartValue() {
  text_.clear();
  if (open_.empty()) {
    shape_ = &root_;
  } else if (const Open& around = open_.back(); open_.size() > kDeepestShape || around.is_object) {
    shape_ = around.member != nullptr ? around.member : around.shape;
  } else {
    if (!around.shape->elements) around.shape->elements = std::make_unique<JsonShape>();
    shape_ = around.shape->elements.get();
  }
  ++shape_->values;
}

void JsonScanner::TakeMark(char mark, int64_t offset) {
  const auto at_record = [&] {
    return open_.empty() || (open_.size() == 1 && !open_.front().is_object);
  };
  Write({&mark, 1});
  if (mark == '"' && !open_.empty() && open_.back().is_object && open_.back().member == nullptr) {
    text_.clear();
    token_ = kKey;
  } else if (mark == '"') {
    StartValue();
    token_ = kString;
    if (shape_->mend == JsonShape::kAddDate) Write("1970-01-01 ");
  } else if (mark == '{' || mark == '[') {
    if (broken_lines_ && starts_line_ && !open_.empty() && open_.front().is_object) open_.clear();
    if (at_record()) record_start_ = offset;
    StartValue();
    ++(mark == '{' ? shape_->objects : shape_->arrays);
    open_.push_back({shape_, mark == '{'});
  } else if (mark == ',' && !open_.empty()) {
    open_.back().member = nullptr;
  } else if ((mark == '}' || mark == ']') && !open_.empty()) {
    const bool ends_outer_array = open_.size() == 1 && mark == ']';
    open_.pop_back();
    if (at_record() && !ends_outer_array) {
      longest_record_bytes_ = std::max(longest_record_bytes_, offset + 1 - record_start_);
    }
  }
}

size_t JsonScanner::TakeString(std::string_view text, size_t at) {
  constexpr size_t kKeptBytes = 128;
  const size_t first = at;
  // A line break ends a string that was cut short.
  for (; at < text.size() && (escaped_ || text[at] != '"') && text[at] != '\n'; ++at) {
    escaped_ = !escaped_ && text[at] == '\\';
  }
  const std::string_view piece = text.substr(first, at - first);
  text_ += token_ == kKey ? piece : piece.substr(0, kKeptBytes - text_.size());
  if (token_ == kString) Write(piece);
  if (at == text.size()) return at;
  if (token_ == kKey) EndKey();
  if (token_ == kString && copy_ == nullptr) NoteString();
  Write(text.substr(at, 1));
  starts_line_ = text[at] == '\n';
  token_ = kNone;
  escaped_ = false;
  return at + 1;
}

size_t JsonScanner::TakeWord(std::string_view text, size_t at) {
  const size_t first = at;
  while (at < text.size() && !EndsJsonWord(text[at])) ++at;
  text_ += text.substr(first, at - first);
  if (at < text.size()) EndWord();
  return at;
}

void JsonScanner::EndKey() {
  Open& object = open_.back();
  if (open_.size() > kDeepestShape) {
    object.member = object.shape;
    return Write(text_);
  }
  auto& members = object.shape->members;
  auto found = members.find(text_);
  if (found == members.end()) {
    // So many keys make a map, whose values have one type. The rest share a shape.
    found = members.try_emplace(std::ssize(members) > kMostColumns ? "\"" : text_).first;
    if (!found->second) found->second = std::make_unique<JsonShape>();
    found->second->name = WithoutEscapes(found->first);
    found->second->position = members.size() - 1;
  }
  object.member = found->second.get();
  if (object.member->new_name.empty()) return Write(text_);
  const std::string quoted = nlohmann::json(object.member->new_name).dump();
  Write(std::string_view(quoted).substr(1, quoted.size() - 2));
}

void JsonScanner::EndWord() {
  token_ = kNone;
  starts_line_ = false;
  if (text_ == "null") return Write(text_);
  if (copy_ == nullptr) ++shape_->numbers_and_booleans;
  if (shape_->mend == JsonShape::kQuoteNumbersAndBooleans) return Write('"' + text_ + '"');
  if (text_ == "true" || text_ == "false") return Write(text_);
  if (copy_ == nullptr) return shape_->numbers.Add(text_);
  NumberDigits alone;
  if (shape_->mend == JsonShape::kQuoteLongNumbers) alone.Add(text_);
  // The reader keeps the digits of a whole number in JSON by itself.
  const bool quotes =
      shape_->mend == JsonShape::kQuoteNumbers || (alone.has_fraction() && !alone.fits_double());
  Write(quotes ? '"' + text_ + '"' : text_);
}

void JsonScanner::NoteString() {
  constexpr size_t kDateBytes = 10;
  ++shape_->strings;
  if (text_.size() < 5 || !IsDecimalDigit(text_[0])) return;
  if (text_[1] < '0' || text_[2] < '0') return NoteLooseDate(text_, *shape_, plain_);
  if (text_[4] != '-' && text_[2] != ':') return;
  const std::optional<SpelledTime> time = ReadTime(text_, DateOrder::kYearFirst, plain_);
  if (!time || plain_ != text_) return;
  ++shape_->iso_strings;
  shape_->times.Add(*time);
  const bool has_letter = text_.size() > kDateBytes && text_[kDateBytes] == 'T';
  const bool has_fraction = text_.find('.') != std::string::npos;
  shape_->time_forms |= 1U << (4 * time->kind + (has_letter ? 2 : 0) + (has_fraction ? 1 : 0));
}

}  // namespace hayfork
