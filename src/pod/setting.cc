#include "pod/setting.h"

#include <algorithm>

#include <fmt/ranges.h>
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/yaml.h>

#include "core/base/limits.h"
#include "core/base/names.h"

namespace hayfork {
namespace {

arrow::Status WrongKind(Setting::Kind expected) {
  if (expected == Setting::kScalar) return Invalid("expected a single value");
  if (expected == Setting::kMap) return Invalid("expected \"key: value\" entries");
  return Invalid("expected a list, with \"- \" before each item");
}

/// Copies yaml-cpp's graph, in which aliases may repeat a node or lead back to it, into a tree.
class TreeBuilder {
 public:
  TreeBuilder(const std::string& file, PodReading& reading) : file_(file), reading_(reading) {}

  arrow::Result<Setting> Build(const YAML::Node& node, const std::string& key,
                               const YAML::Mark& mark, int depth) {
    Setting setting{.key = key, .place = Place(mark), .reading = &reading_};
    if (depth > kMaxDepth) return TooDeep(mark);
    bytes_ += std::ssize(key) + (node.IsScalar() ? std::ssize(node.Scalar()) : 0);
    if (++count_ > kMaxSettings || bytes_ > kMaxBytes) {
      return Invalid(
          "{}: with its aliases written out, the file passes the limit of {} values or {} MiB",
          Place(mark), kMaxSettings, kMaxBytes >> 20);
    }
    if (node.IsScalar()) {
      setting.kind = Setting::kScalar;
      setting.scalar = node.Scalar();
    } else if (node.IsSequence()) {
      setting.kind = Setting::kList;
      for (const YAML::Node& item : node) {
        ARROW_ASSIGN_OR_RAISE(setting.children.emplace_back(),
                              Build(item, key, item.Mark(), depth + 1));
      }
    } else if (node.IsMap()) {
      setting.kind = Setting::kMap;
      ARROW_RETURN_NOT_OK(AddEntries(node, depth, setting.children));
    }
    return setting;
  }

  std::string Place(const YAML::Mark& mark) const {
    return fmt::format("{}:{}", file_, std::max(mark.line, 0) + 1);
  }

  arrow::Status TooDeep(const YAML::Mark& mark) const {
    return Invalid("{}: the file nests too deeply; the limit is {} levels", Place(mark), kMaxDepth);
  }

 private:
  static constexpr int kMaxDepth = 64;
  static constexpr int kMaxSettings = 1'000'000;
  static constexpr int64_t kMaxBytes = 16 * kMostSettingsBytes;

  /// A key that is a list names several columns, and becomes their reference.
  std::string KeyText(const YAML::Node& key) {
    if (!key.IsSequence()) return key.IsNull() ? "null" : key.Scalar();
    std::vector<std::string> columns;
    for (const YAML::Node& column : key) {
      bytes_ += std::ssize(column.Scalar());
      if (bytes_ <= kMaxBytes) columns.push_back(Quote(column.Scalar(), '"'));
    }
    return fmt::format("({})", fmt::join(columns, ", "));
  }

  arrow::Status AddEntries(const YAML::Node& map, int depth, std::vector<Setting>& entries) {
    std::set<std::string> keys;
    std::vector<Setting> merged;
    for (const auto& entry : map) {
      const std::string key = KeyText(entry.first);
      ARROW_ASSIGN_OR_RAISE(Setting child, Build(entry.second, key, entry.first.Mark(), depth + 1));
      if (!keys.insert(key).second) return At(child.Label(), Invalid("the key is given twice"));
      if (key != "<<") {
        entries.push_back(std::move(child));
      } else if (child.kind == Setting::kList) {
        merged = std::move(child.children);
      } else {
        merged.push_back(std::move(child));
      }
    }
    for (Setting& other : merged) {
      if (other.present() && other.kind != Setting::kMap)
        return At(other.Label(), WrongKind(Setting::kMap));
      for (Setting& entry : other.children) {
        if (keys.insert(entry.key).second) entries.push_back(std::move(entry));
      }
    }
    return arrow::Status::OK();
  }

  const std::string& file_;
  PodReading& reading_;
  int count_ = 0;
  int64_t bytes_ = 0;
};

/// Looks for an invisible character that may be why `yaml` is broken at or just before `line`.
std::string UnseenCause(std::string_view yaml, int line) {
  for (int at = 0; at <= line && !yaml.empty(); ++at) {
    const std::string_view text = yaml.substr(0, yaml.find('\n'));
    yaml.remove_prefix(std::min(text.size() + 1, yaml.size()));
    if (at < line - 1) continue;
    if (text.find('\t') < text.find_first_not_of(" \t")) {
      return fmt::format("; line {} is indented with a tab, where YAML takes only spaces", at + 1);
    }
    if (text.find("\xC2\xA0") != std::string_view::npos) {
      return fmt::format("; line {} has a no-break space, which YAML takes for a letter", at + 1);
    }
  }
  return "";
}

}  // namespace

std::vector<std::string> SplitWords(std::string_view text) {
  std::vector<std::string> words;
  while (!text.empty()) {
    words.emplace_back(text.substr(0, text.find(' ')));
    text.remove_prefix(std::min(words.back().size() + 1, text.size()));
  }
  return words;
}

arrow::Result<Setting> Setting::Parse(const std::string& yaml, const std::string& file,
                                      PodReading& reading) {
  TreeBuilder builder(file, reading);
  try {
    std::vector<YAML::Node> documents = YAML::LoadAll(yaml);
    const auto has_content = [](const YAML::Node& node) { return !node.IsNull(); };
    const auto first = std::ranges::find_if(documents, has_content);
    if (first == documents.end()) return Invalid("{}: the file is empty", file);
    if (const auto next = std::find_if(first + 1, documents.end(), has_content);
        next != documents.end()) {
      return Invalid("{}: a second YAML document starts here", builder.Place(next->Mark()));
    }
    return builder.Build(*first, "", first->Mark(), 0);
  } catch (const YAML::DeepRecursion& error) {
    return builder.TooDeep(error.mark);
  } catch (const YAML::Exception& error) {
    return Invalid("{}: broken YAML: {}{}", builder.Place(error.mark), error.msg,
                   UnseenCause(yaml, error.mark.line));
  }
}

const Setting& Setting::operator[](std::string_view name) const {
  const auto found = std::ranges::find(children, name, &Setting::key);
  return kind == kMap && found != children.end() ? *found : reading->absent;
}

std::span<const Setting> Setting::Expect(Kind expected) const {
  if (kind == kAbsent || kind == expected) return children;
  Check(WrongKind(expected));
  return {};
}

void Setting::ExpectKeys(std::string_view known) const {
  const std::vector<std::string> names = SplitWords(known);
  for (const Setting& entry : Expect(kMap)) {
    if (!reading->error.ok() || std::ranges::count(names, entry.key) > 0) continue;
    reading->error = Invalid("{}: unknown key \"{}\"{}{}", entry.place, entry.key,
                             key.empty() ? "" : " in " + key, DidYouMean(entry.key, names));
  }
}

const Setting& Setting::Require(std::string_view name) const {
  if (!(*this)[name].present()) Fail("\"{}\" is missing", name);
  return (*this)[name];
}

arrow::Result<std::string> Setting::TryText() const {
  if (!present() || !reading->error.ok()) return std::string();
  if (kind != kScalar) return WrongKind(kScalar);
  return reading->secrets.Expand(scalar);
}

std::string Setting::Choice(std::string_view choices) const {
  const std::string text = Text();
  const std::vector<std::string> words = SplitWords(choices);
  for (const std::string& word : words) {
    if (SameName(word, text)) return word;
  }
  if (present()) Fail("\"{}\" is not one of {}", text, fmt::join(words, ", "));
  return "";
}

bool Setting::IsAbsentOr(std::string_view choices) const {
  const std::string text = TryText().ValueOr("");
  return !present() || std::ranges::any_of(SplitWords(choices), [&](const std::string& word) {
    return SameName(word, text);
  });
}

void Setting::Check(const arrow::Status& status) const {
  if (!status.ok()) reading->Check(At(Label(), status));
}

void Setting::Warn(const std::string& message) const {
  if (reading->warned.insert(message).second) reading->warnings.push_back(place + ": " + message);
}

}  // namespace hayfork
