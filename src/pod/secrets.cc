#include "pod/secrets.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "core/base/error.h"
#include "core/base/names.h"
#include "pod/pod_names.h"

namespace hayfork {
namespace {

constexpr size_t kNone = std::string_view::npos;

bool InWord(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

bool IsKey(std::string_view text) {
  return !text.empty() &&
         std::ranges::all_of(text, [](char c) { return InWord(c) || c == '-' || c == '.'; });
}

std::string_view TakeLine(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

/// Takes an env file's value, which may span lines if it is quoted, and the rest of its line.
std::string TakeValue(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  if (!text.starts_with('"') && !text.starts_with('\'')) {
    const std::string_view line = TakeLine(text);
    return std::string(TrimBlanks(line.substr(0, std::min(line.find(" #"), line.find("\t#")))));
  }
  const char quote = text.front();
  std::string value;
  size_t at = 1;
  for (; at < text.size() && text[at] != quote; ++at) {
    const bool escaped = quote == '"' && text[at] == '\\' && at + 1 < text.size() &&
                         std::string_view("n\"\\$").find(text[at + 1]) != kNone;
    if (escaped) ++at;
    value += escaped && text[at] == 'n' ? '\n' : text[at];
  }
  text.remove_prefix(at);
  TakeLine(text);
  return value;
}

/// Whether `value` stands at `at`. A short value inside a longer word is taken for chance.
bool Shows(std::string_view message, size_t at, std::string_view value) {
  constexpr size_t kShort = 6;
  if (!message.substr(at).starts_with(value)) return false;
  const size_t end = at + value.size();
  return value.size() >= kShort || ((at == 0 || !InWord(message[at - 1])) &&
                                    (end == message.size() || !InWord(message[end])));
}

}  // namespace

void Secrets::AddEnvFile(std::string_view text) {
  while (!text.empty()) {
    const size_t equals = text.find_first_of("=\n");
    std::string_view key = TrimBlanks(text.substr(0, equals));
    if (key.starts_with("export ")) key = TrimBlanks(key.substr(key.find(' ')));
    if (equals == kNone || text[equals] != '=' || !IsKey(key)) {
      TakeLine(text);
      continue;
    }
    text.remove_prefix(equals + 1);
    from_files_.emplace(key, TakeValue(text));
  }
}

std::optional<std::string> Secrets::Find(const std::string& key) const {
  for (const std::string& name : {"SPICE_" + key, key}) {
    if (const char* value = std::getenv(name.c_str())) return value;
    if (const auto found = from_files_.find(name); found != from_files_.end()) return found->second;
  }
  return std::nullopt;
}

arrow::Result<std::string> Secrets::Expand(std::string_view text) {
  std::string expanded;
  while (true) {
    const size_t close = text.find('}', text.find("${"));
    if (close == kNone) return expanded.append(text);
    const size_t open = text.rfind("${", close);
    const std::string_view inner = text.substr(open + 2, close - open - 2);
    const size_t colon = inner.find(':');
    const std::string store(TrimBlanks(inner.substr(0, colon)));
    const std::string key = colon == kNone ? "" : AsciiUpper(TrimBlanks(inner.substr(colon + 1)));
    if (!IsKey(store) || !IsKey(key)) {
      expanded += text.substr(0, open + 2);
      text.remove_prefix(open + 2);
      continue;
    }
    if (!stores_.contains(store)) {
      return Invalid("the secret store \"{}\" is not available; use ${{env:{}}}", store, key);
    }
    const std::optional<std::string> value = Find(key);
    if (!value) {
      return Invalid("{0} is not set; put SPICE_{0} or {0} in the environment, .env.local or .env",
                     key);
    }
    if (!value->empty()) given_out_.emplace(*value, fmt::format("${{{}:{}}}", store, key));
    expanded.append(text.substr(0, open)).append(*value);
    text.remove_prefix(close + 1);
  }
}

std::string Secrets::Redact(std::string_view message) const {
  std::string redacted;
  for (size_t at = 0; at < message.size();) {
    const auto shown = std::ranges::find_if(
        given_out_, [&](const auto& secret) { return Shows(message, at, secret.first); });
    if (shown == given_out_.end()) {
      redacted += message[at++];
    } else {
      redacted += shown->second;
      at += shown->first.size();
    }
  }
  return redacted;
}

}  // namespace hayfork
