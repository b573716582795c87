#include "core/storage/partitions.h"

#include <algorithm>
#include <unordered_map>

#include <arrow/array/builder_base.h>
#include <arrow/scalar.h>
#include <arrow/type.h>
#include <arrow/util/uri.h>

#include "core/base/error.h"
#include "core/base/names.h"
#include "core/storage/path.h"

namespace hayfork {
namespace {

bool IsPartitionFolder(std::string_view name) {
  return !name.starts_with('=') && name.find('=') != std::string_view::npos;
}

/// Parses a value, or returns null if `type` would not keep it as it is written.
std::shared_ptr<arrow::Scalar> ParseExactly(const std::shared_ptr<arrow::DataType>& type,
                                            const std::string& text) {
  if (type->id() == arrow::Type::STRING) return arrow::MakeScalar(text);
  if (MayMeanNull(text)) return arrow::MakeNullScalar(type);
  auto parsed = arrow::Scalar::Parse(type, text).ValueOr(nullptr);
  return parsed && parsed->ToString() == text ? parsed : nullptr;
}

/// A column as the paths spell it. Each distinct value is decoded and parsed once.
class PathColumn {
 public:
  PathColumn(std::string name, size_t files) : name_(std::move(name)), codes_(files, kNull) {}

  const std::string& name() const { return name_; }

  /// `text` must outlive this.
  void Set(size_t first_file, size_t end_file, std::string_view text) {
    size_t code = kNull;
    if (text != kNoPartitionValue) {
      code = codes_by_text_.try_emplace(text, values_.size()).first->second;
      if (code == values_.size()) values_.push_back({arrow::util::UriUnescape(text), first_file});
    }
    std::fill(codes_.data() + first_file, codes_.data() + end_file, code);
  }

  arrow::Result<PartitionColumn> Finish(std::span<const FileInfo> files) const {
    std::shared_ptr<arrow::DataType> type;
    arrow::ScalarVector scalars;
    for (const auto& candidate : {arrow::int64(), arrow::date32(), arrow::utf8()}) {
      type = candidate;
      scalars = ParseAs(type);
      if (scalars.size() == values_.size()) break;
    }
    for (size_t i = 0; i < scalars.size(); ++i) {
      ARROW_RETURN_NOT_OK(At(files[values_[i].first_file].path, scalars[i]->ValidateFull()));
    }
    ARROW_ASSIGN_OR_RAISE(const auto builder, arrow::MakeBuilder(type));
    for (size_t start = 0, end = 0; start < codes_.size(); start = end) {
      const size_t code = codes_[start];
      while (end < codes_.size() && codes_[end] == code) ++end;
      const auto count = static_cast<int64_t>(end - start);
      ARROW_RETURN_NOT_OK(code == kNull ? builder->AppendNulls(count)
                                        : builder->AppendScalar(*scalars[code], count));
    }
    ARROW_ASSIGN_OR_RAISE(auto values, builder->Finish());
    return PartitionColumn{.field = arrow::field(name_, type), .values = std::move(values)};
  }

 private:
  static constexpr size_t kNull = SIZE_MAX;

  struct Value {
    std::string text;
    size_t first_file = 0;
  };

  /// Parses the values, up to the first that `type` would not keep as it is written.
  arrow::ScalarVector ParseAs(const std::shared_ptr<arrow::DataType>& type) const {
    arrow::ScalarVector scalars;
    for (const Value& value : values_) {
      auto parsed = ParseExactly(type, value.text);
      if (!parsed) break;
      scalars.push_back(std::move(parsed));
    }
    return scalars;
  }

  std::string name_;
  std::vector<size_t> codes_;
  std::vector<Value> values_;
  std::unordered_map<std::string_view, size_t> codes_by_text_;
};

}  // namespace

std::string PartitionName(std::string_view folder) {
  if (!IsPartitionFolder(folder)) return "";
  return arrow::util::UriUnescape(folder.substr(0, folder.find('=')));
}

std::vector<std::string_view> PartitionFolders(std::string_view path, std::string_view root) {
  std::vector<std::string_view> folders;
  for (path = ParentPath(path); !ParentPath(path).empty(); path = ParentPath(path)) {
    if (IsPartitionFolder(BaseName(path))) {
      folders.push_back(BaseName(path));
    } else if (path.size() <= root.size()) {
      break;
    }
  }
  std::ranges::reverse(folders);
  return folders;
}

bool MayMeanNull(std::string_view value) { return value == "NULL" || value == "null"; }

std::string PartitionKind(std::string_view folder) {
  const std::string_view written = folder.substr(folder.find('=') + 1);
  if (written == kNoPartitionValue) return "none";
  const std::string text = arrow::util::UriUnescape(written);
  if (MayMeanNull(text)) return "none";
  for (const auto& type : {arrow::int64(), arrow::date32()}) {
    if (ParseExactly(type, text)) return type->name();
  }
  return "text";
}

arrow::Result<std::vector<PartitionColumn>> FindPartitions(std::span<const FileInfo> files,
                                                           std::string_view root) {
  std::vector<PathColumn> columns;
  std::unordered_map<std::string_view, size_t> column_by_key;
  for (size_t start = 0, end = 0; start < files.size(); start = end) {
    const std::string_view parent = ParentPath(files[start].path);
    while (end < files.size() && ParentPath(files[end].path) == parent) ++end;
    for (const std::string_view folder : PartitionFolders(files[start].path, root)) {
      const std::string_view key = folder.substr(0, folder.find('='));
      const auto [place, is_new] = column_by_key.try_emplace(key);
      if (is_new) {
        std::string name = arrow::util::UriUnescape(key);
        const auto same = [&](const PathColumn& other) { return SameName(other.name(), name); };
        place->second = std::ranges::find_if(columns, same) - columns.begin();
        if (place->second == columns.size()) columns.emplace_back(std::move(name), files.size());
      }
      columns[place->second].Set(start, end, folder.substr(key.size() + 1));
    }
  }
  std::vector<PartitionColumn> result;
  for (const PathColumn& column : columns) {
    ARROW_ASSIGN_OR_RAISE(result.emplace_back(), column.Finish(files));
  }
  return result;
}

void PartitionSampler::Add(std::string_view path) {
  if (ParentPath(path) == last_folder_) return;
  last_folder_ = ParentPath(path);
  bool is_new = false;
  size_t level = 0;
  for (const std::string_view folder : PartitionFolders(path, root_)) {
    const std::string column = PartitionName(folder);
    if (level == columns_.size()) {
      is_regular_ &= std::ranges::none_of(
          columns_, [&](const auto& outer) { return SameName(outer, column); });
      columns_.push_back(column);
    }
    is_regular_ &= columns_[level++] == column;
    is_new |= kinds_.emplace(column, PartitionKind(folder)).second;
  }
  if (is_new) samples_.push_back({.path = std::string(path)});
}

}  // namespace hayfork
