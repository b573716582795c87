#include "pod/parse_storage.h"

namespace hayfork {

std::string StorageParamKeys() {
  std::string keys;
  for (const Scheme& scheme : AllSchemes()) {
    for (const std::string_view name : scheme.settings) keys.append(" ").append(name);
  }
  return keys;
}

arrow::Result<StorageOptions> ParseStorageOptions(const Setting& params, const SourceSpec& source) {
  StorageOptions options;
  for (const Scheme& scheme : AllSchemes()) {
    const bool is_used =
        FindScheme(source.path) == &scheme || FindScheme(source.index_dir) == &scheme;
    for (const std::string_view name : scheme.settings) {
      const Setting& setting = params[name];
      // The secrets of a store that the dataset does not use may be missing.
      if (!setting.present() || (!is_used && !setting.Text().ok())) continue;
      ARROW_ASSIGN_OR_RAISE(std::string value, setting.Text());
      const arrow::Status checked = scheme.check_setting(name, value);
      if (is_used ? !checked.ok() : checked.IsNotImplemented())
        return setting.Error(checked.message());
      if (is_used) options.emplace(name, std::move(value));
    }
  }
  return options;
}

}  // namespace hayfork
