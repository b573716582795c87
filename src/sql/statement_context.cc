#include "sql/statement_context.h"

#include <arrow/scalar.h>
#include <arrow/type.h>

#include "sql/parameters.h"

namespace hayfork {

std::optional<std::string> StatementContext::TextOf(const Token& token) const {
  if (token.kind == Token::kString) return token.Unquoted();
  const Value* parameter = ParameterAt(token, parameters_);
  if (parameter == nullptr) return std::nullopt;
  const Value::Content& value = parameter->content();
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  const auto* scalar = std::get_if<std::shared_ptr<arrow::Scalar>>(&value);
  if (scalar == nullptr || !(*scalar)->is_valid) return std::nullopt;
  const arrow::Type::type type = (*scalar)->type->id();
  if (!arrow::is_string(type) && type != arrow::Type::STRING_VIEW) return std::nullopt;
  return std::string(static_cast<const arrow::BaseBinaryScalar&>(**scalar).view());
}

FileSource StatementContext::WithSettings(FileSource source) const {
  if (source.index_dir.empty()) source.index_dir = settings_.index_dir;
  source.skip_unreadable |= settings_.skip_unreadable_files;
  return source;
}

std::shared_ptr<const ReadContext> StatementContext::NewContext() const {
  if (!deadline_) return files_->NewContext(CancelCheck());
  return files_->NewContext([end = *deadline_] { return std::chrono::steady_clock::now() > end; });
}

}  // namespace hayfork
