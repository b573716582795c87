#include "io/text/json_file.h"

#include <algorithm>
#include <charconv>
#include <limits>
#include <unordered_map>
#include <utility>

#include "base/limits.h"
#include "io/text/spelling.h"
#include "io/text/text_input.h"

namespace hayfork {
namespace {

/// Looks at JSON that comes in pieces. Its syntax is for DuckDB to judge.
class JsonScanner {
 public:
  explicit JsonScanner(JsonFile& json) : json_(json) {}

  void Feed(std::string_view text) {
    for (size_t at = 0; at < text.size(); ++at) {
      const char c = text[at];
      if (kinds_of_key_ != nullptr && c > ' ') NoteKind(c);
      if (in_string_) {
        at = TakeString(text, at);
      } else if ((c >= '0' && c <= '9') || c == '-') {
        if (number_.size() < kNumberBytes) number_ += c;
      } else if (c == '.' || c == 'e' || c == 'E') {
        number_ = ".";
      } else if (c == '"') {
        in_string_ = true;
        start_.clear();
      } else if (c == ':') {
        if (std::ssize(json_.keys) <= kMostColumns) json_.keys.insert(start_);
        if (depth_ == record_depth_ + 1 && std::ssize(kinds_) <= kMostColumns) {
          kinds_of_key_ = &*kinds_.try_emplace(start_).first;
        }
        start_.clear();
      } else if (c == '{' || c == '[') {
        if (depth_ == 0) record_depth_ = c == '[' ? 1 : 0;
        if (depth_++ == record_depth_) record_start_ = fed_ + static_cast<int64_t>(at);
      } else if (c == ',' || c == '}' || c == ']') {
        EndValue();
        if (c == ',' || --depth_ != record_depth_) continue;
        json_.longest_record_bytes = std::max(json_.longest_record_bytes,
                                              fed_ + static_cast<int64_t>(at) + 1 - record_start_);
      }
    }
    fed_ += std::ssize(text);
  }

 private:
  static constexpr size_t kKeptBytes = 128;

  /// Returns the place of the closing quote, or the text's end.
  size_t TakeString(std::string_view text, size_t at) {
    const size_t first = at;
    for (; at < text.size() && (escaped_ || text[at] != '"'); ++at) {
      escaped_ = !escaped_ && text[at] == '\\';
    }
    start_ += text.substr(first, std::min(at - first, kKeptBytes - start_.size()));
    in_string_ = at == text.size();
    return at;
  }

  void NoteKind(char first) {
    auto& [key, kinds] = *std::exchange(kinds_of_key_, nullptr);
    if (first != 'n') kinds |= first == '"' ? 1 : 2;
    if (kinds == 3 && json_.mixed_key.empty()) json_.mixed_key = key;
  }

  /// More than 64 bits can hold.
  static constexpr size_t kNumberBytes = 22;

  void EndValue() {
    if (number_.size() > std::numeric_limits<int64_t>::digits10) {
      const char* end = number_.data() + number_.size();
      int64_t negative = 0;
      uint64_t positive = 0;
      const auto read = number_[0] == '-' ? std::from_chars(number_.data(), end, negative)
                                          : std::from_chars(number_.data(), end, positive);
      json_.has_long_integer |= read.ec == std::errc::result_out_of_range;
    }
    number_.clear();
    if (!start_.empty() && start_[0] >= '0' && start_[0] <= '9') NoteDate();
    start_.clear();
  }

  void NoteDate() {
    if (start_.size() < 3 || (start_[1] >= '0' && start_[2] >= '0')) return;
    const std::string_view text = std::string_view(start_).substr(0, start_.find_first_of(" T"));
    for (const auto order : {DateOrder::kYearFirst, DateOrder::kDayFirst, DateOrder::kMonthFirst}) {
      const std::optional<SpelledTime> date = ReadTime(text, order, plain_);
      if (!date || !date->needs_order) continue;
      if (json_.short_date.empty() && date->short_year) json_.short_date = text;
      if (json_.dashed_date.empty() && text.find_first_not_of("0123456789-") == text.npos) {
        json_.dashed_date = text;
      }
      return;
    }
  }

  JsonFile& json_;
  bool in_string_ = false;
  bool escaped_ = false;
  /// Of the last string.
  std::string start_;
  std::string plain_;
  /// The start of the present value, if that is a whole number.
  std::string number_;
  /// For each key of the records, 1 if it has had a string, and 2 if another value but null.
  std::unordered_map<std::string, int> kinds_;
  /// The one whose value comes next.
  std::pair<const std::string, int>* kinds_of_key_ = nullptr;
  int64_t depth_ = 0;
  int64_t record_depth_ = 0;
  int64_t record_start_ = 0;
  int64_t fed_ = 0;
};

std::string_view CompressionOfName(std::string_view path) {
  return path.ends_with(".gz") ? "gzip" : path.ends_with(".zst") ? "zstd" : "uncompressed";
}

}  // namespace

arrow::Result<JsonFile> SurveyJson(const FileInfo& file, const CsvOptions& options, bool by_name,
                                   CleanCopies& copies, const ReadContext& context) {
  const auto open = [&]() -> arrow::Result<TextInput> {
    ARROW_ASSIGN_OR_RAISE(TextDecoder decoder, options.Decoder("read_json"));
    return TextInput::Open(LocalFileSystem(), file, std::move(decoder), context.counters);
  };
  ARROW_ASSIGN_OR_RAISE(TextInput input, open());
  JsonFile json{.path = file.path, .compression = input.compression()};
  JsonScanner scanner(json);
  std::string text;
  for (bool more = true; more; text.clear()) {
    ARROW_RETURN_NOT_OK(context.CheckCancelled());
    ARROW_ASSIGN_OR_RAISE(more, input.Read(text));
    scanner.Feed(text);
  }
  if (input.decoder().is_utf8() && !input.decoder().had_mark() &&
      (!by_name || json.compression == CompressionOfName(file.path))) {
    return json;
  }
  ARROW_ASSIGN_OR_RAISE(TextInput again, open());
  const auto next = [&](std::string& piece) -> arrow::Result<bool> {
    ARROW_RETURN_NOT_OK(context.CheckCancelled());
    return again.Read(piece);
  };
  ARROW_ASSIGN_OR_RAISE(json.path, copies.Add(file.path, next));
  json.compression = "uncompressed";
  return json;
}

}  // namespace hayfork
