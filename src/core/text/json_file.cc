#include "core/text/json_file.h"

#include <utility>

#include "core/text/json_scanner.h"
#include "core/text/text_input.h"

namespace hayfork {
namespace {

arrow::Result<TextInput> OpenJsonText(const FileInfo& file, const CsvOptions& options,
                                      const ReadContext& context) {
  ARROW_ASSIGN_OR_RAISE(TextDecoder decoder, options.Decoder("read_json"));
  return TextInput::Open(LocalFileSystem(), file, std::move(decoder), context.counters);
}

}  // namespace

arrow::Status JsonFile::Survey() {
  ARROW_ASSIGN_OR_RAISE(TextInput input, OpenJsonText(*info_, *options_, *context_));
  JsonScanner scanner(*shape_, options_->ignore_errors);
  std::string text;
  for (bool more = true; more; text.clear()) {
    ARROW_RETURN_NOT_OK(context_->CheckCancelled());
    ARROW_ASSIGN_OR_RAISE(more, input.Read(text));
    scanner.Feed(text);
  }
  compression_ = input.compression();
  is_plain_utf8_ = input.decoder().is_utf8() && !input.decoder().had_mark();
  longest_record_bytes_ = scanner.longest_record_bytes();
  return arrow::Status::OK();
}

arrow::Status JsonFile::Copy(CleanCopies& copies) {
  ARROW_ASSIGN_OR_RAISE(TextInput input, OpenJsonText(*info_, *options_, *context_));
  JsonScanner scanner(*shape_, options_->ignore_errors);
  const auto next = [&](std::string& copy) -> arrow::Result<bool> {
    ARROW_RETURN_NOT_OK(context_->CheckCancelled());
    std::string text;
    ARROW_ASSIGN_OR_RAISE(const bool more, input.Read(text));
    scanner.Feed(text, &copy);
    return more;
  };
  ARROW_ASSIGN_OR_RAISE(path_, copies.Add(original(), next));
  compression_ = "uncompressed";
  is_plain_utf8_ = true;
  // At the worst, each digit is a number and has gained two quotes.
  longest_record_bytes_ = 2 * scanner.longest_record_bytes();
  return arrow::Status::OK();
}

}  // namespace hayfork
