#include "corpus/script.h"

#include <algorithm>
#include <regex>
#include <span>
#include <string_view>

#include <fmt/ranges.h>

#include "core/base/error.h"

namespace hayfork::corpus {
namespace {

struct Line {
  int number = 0;
  std::string text;
};

// The lines between two blank ones.
using Block = std::vector<Line>;

std::string Trim(std::string_view text) {
  const size_t first = text.find_first_not_of(' ');
  if (first == std::string_view::npos) return "";
  return std::string(text.substr(first, text.find_last_not_of(' ') + 1 - first));
}

// Trimmed, and without empty pieces.
std::vector<std::string> Split(std::string_view text, std::string_view separator) {
  std::vector<std::string> pieces;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    if (auto piece = Trim(text.substr(start, end - start)); !piece.empty()) pieces.push_back(piece);
    start = end + separator.size();
  }
  return pieces;
}

std::string Replace(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::vector<Block> ReadBlocks(std::istream& text) {
  std::vector<Block> blocks(1);
  Line line;
  while (std::getline(text, line.text)) {
    ++line.number;
    if (Trim(line.text).empty()) {
      blocks.emplace_back();
    } else if (!line.text.starts_with('#')) {
      blocks.back().push_back(line);
    }
  }
  std::erase_if(blocks, [](const Block& block) { return block.empty(); });
  return blocks;
}

arrow::Status AddOptions(std::span<const std::string> options, Record& record) {
  static const std::regex check(
      "(lane|indexes)(=)(.+)|"
      "(changed|scans|fragments|fragments_read|rows|rows_read|requests)(=|<=|>=)([0-9]{1,18})");
  for (const std::string& option : options) {
    std::smatch match;
    if (std::regex_match(option, match, check)) {
      const int first = match[1].matched ? 1 : 4;
      record.work.push_back({match[first], match[first + 1], match[first + 2]});
    } else if (option == "sorted" && record.kind == Record::kRows) {
      record.any_order = true;
    } else if (option == "header" && record.kind == Record::kRows) {
      record.header = true;
    } else if (option == "contains" && record.kind == Record::kRows) {
      record.kind = Record::kContains;
    } else {
      return Invalid("line {}: unknown option \"{}\"", record.place, option);
    }
  }
  return arrow::Status::OK();
}

// A block taken apart: its first line's words, then the lines above and below "----".
struct Parts {
  std::vector<std::string> words;
  std::span<const Line> above;
  std::span<const Line> below;
  bool divided = false;

  explicit Parts(const Block& block) : words(Split(block[0].text, " ")) {
    const auto rule = std::ranges::find(block.begin() + 1, block.end(), "----", &Line::text);
    divided = rule != block.end();
    above = {block.begin() + 1, rule};
    if (divided) below = {rule + 1, block.end()};
  }

  std::string Sql() const {
    std::string sql;
    for (const Line& line : above) sql += (sql.empty() ? "" : "\n") + line.text;
    return sql;
  }
};

class Parser {
 public:
  // `loops` names the values of the enclosing loops' variables.
  arrow::Status Parse(std::span<const Block> blocks, const std::string& loops) {
    for (size_t i = 0; i < blocks.size(); ++i) {
      if (!blocks[i][0].text.starts_with("foreach ")) {
        ARROW_RETURN_NOT_OK(ParseBlock(blocks[i], loops));
        continue;
      }
      size_t end = i;
      for (int depth = 1; depth > 0;) {
        if (++end == blocks.size()) return Invalid("line {}: no endloop", blocks[i][0].number);
        const std::string& head = blocks[end][0].text;
        depth += head.starts_with("foreach ") ? 1 : head == "endloop" ? -1 : 0;
      }
      if (blocks[end].size() > 1) {
        return Invalid("line {}: a blank line must follow endloop", blocks[end][0].number);
      }
      ARROW_RETURN_NOT_OK(ParseLoop(blocks[i], blocks.subspan(i + 1, end - i - 1), loops));
      i = end;
    }
    return arrow::Status::OK();
  }

  Script script;

 private:
  // "foreach name in a b", or "foreach name | name" above a line of values for each pass.
  arrow::Status ParseLoop(const Block& head, std::span<const Block> body,
                          const std::string& loops) {
    std::vector<std::string> names = Split(head[0].text.substr(sizeof("foreach")), " | ");
    std::vector<std::vector<std::string>> passes;
    for (const Line& line : std::span(head).subspan(1)) passes.push_back(Split(line.text, " | "));
    if (const auto words = Split(head[0].text, " "); words.size() > 3 && words[2] == "in") {
      names = {words[1]};
      for (const std::string& value : std::span(words).subspan(3)) passes.push_back({value});
    }
    if (passes.empty()) return Invalid("line {}: the loop has no values", head[0].number);
    for (const auto& values : passes) {
      if (values.size() != names.size()) {
        return Invalid("line {}: each pass needs {} values", head[0].number, names.size());
      }
      std::vector<Block> copy(body.begin(), body.end());
      for (Block& block : copy) {
        for (Line& line : block) {
          for (size_t i = 0; i < names.size(); ++i) {
            line.text = Replace(line.text, "${" + names[i] + "}", values[i]);
          }
        }
      }
      ARROW_RETURN_NOT_OK(Parse(copy, fmt::format("{}, {} = {}", loops, names[0], values[0])));
    }
    return arrow::Status::OK();
  }

  arrow::Status ParseBlock(const Block& block, const std::string& loops) {
    const Parts parts(block);
    const std::string& head = block[0].text;
    const std::span words(parts.words);
    Record record{.place = fmt::format("{}{}", block[0].number, loops), .sql = parts.Sql()};
    if (block.size() == 1 && head == "work at defaults") {
      script.work_at_defaults = true;
    } else if (words[0] == "skip") {
      for (const Line& line : block) ARROW_RETURN_NOT_OK(ParseSkip(line));
    } else if (head.starts_with("statement ok") && !parts.above.empty() && !parts.divided) {
      ARROW_RETURN_NOT_OK(AddOptions(words.subspan(2), record));
      for (const std::string& sql : Split(record.sql + "\n", ";\n")) {
        script.records.push_back(record);
        script.records.back().sql = sql;
      }
    } else if ((head == "statement error" && !parts.below.empty()) ||
               (words[0] == "query" && parts.divided)) {
      record.kind = words[0] == "query" ? Record::kRows : Record::kError;
      if (words[0] == "query") ARROW_RETURN_NOT_OK(AddOptions(words.subspan(1), record));
      for (const Line& line : parts.below) record.expected.push_back(line.text);
      script.records.push_back(record);
    } else if ((words[0] == "cases" || head == "errors") && !parts.below.empty()) {
      for (const Line& line : parts.below) ARROW_RETURN_NOT_OK(ParseCase(parts, line, loops));
    } else {
      return Invalid("line {}: \"{}\" does not start a whole record", record.place, head);
    }
    return arrow::Status::OK();
  }

  arrow::Status ParseSkip(const Line& line) {
    const auto halves = Split(line.text, ": ");
    if (halves.size() != 2 || !line.text.starts_with("skip ")) {
      return Invalid("line {}: expected \"skip NAME: reason\"", line.number);
    }
    for (const auto& name : Split(halves[0].substr(4), " ")) script.skips[name] = halves[1];
    return arrow::Status::OK();
  }

  // "text => expected, expected @ options"
  arrow::Status ParseCase(const Parts& parts, const Line& line, const std::string& loops) {
    Record record{.kind = parts.words[0] == "cases" ? Record::kRows : Record::kError,
                  .place = fmt::format("{}{}", line.number, loops),
                  .any_order = true};
    const auto sides = Split(line.text, " => ");
    if (sides.size() != 2) return Invalid("line {}: expected \"text => answer\"", record.place);
    record.sql = parts.above.empty() ? sides[0] : Replace(parts.Sql(), "{}", sides[0]);
    const auto answer = Split(sides[1], " @ ");
    if (answer[0] != "none" || record.kind == Record::kError) {
      record.expected = Split(answer[0], ", ");
    }
    ARROW_RETURN_NOT_OK(AddOptions(std::span(parts.words).subspan(1), record));
    for (const std::string& options : std::span(answer).subspan(1)) {
      ARROW_RETURN_NOT_OK(AddOptions(Split(options, " "), record));
    }
    script.records.push_back(record);
    return arrow::Status::OK();
  }
};

}  // namespace

arrow::Result<Script> ParseScript(std::istream& text) {
  Parser parser;
  ARROW_RETURN_NOT_OK(parser.Parse(ReadBlocks(text), ""));
  if (parser.script.records.empty()) return Invalid("the file has no record");
  return std::move(parser.script);
}

}  // namespace hayfork::corpus
