#include "pod/parse_pod.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include <boost/algorithm/string/replace.hpp>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/names.h"
#include "core/text/text_input.h"
#include "pod/api_keys.h"
#include "pod/parse_dataset.h"
#include "pod/refuse_settings.h"
#include "pod/setting.h"

namespace hayfork {
namespace {

constexpr std::string_view kUsedSections =
    "version kind name metadata datasets views secrets runtime";
constexpr std::string_view kUnusedSections =
    "models catalogs embeddings rerankers evals tools workers functions dependencies "
    "extensions management snapshots";
/// These tune Spice's own runtime. Any other section is an error, as it may be meant to guard data.
constexpr std::string_view kUnusedRuntimeSections =
    "caching results_cache dataset_load_parallelism tracing telemetry params task_history cors "
    "flight mcp shutdown_timeout ready_state output_level query metrics scheduler memory_limit "
    "temp_directory functions source_rate_control cpu";
constexpr std::string_view kViewKeys =
    "name sql sql_ref description metadata columns acceleration dependsOn depends_on params "
    "ready_state vectors metrics";

bool HasWord(std::string_view words, const std::string& word) {
  return std::ranges::count(SplitWords(words), word) > 0;
}

/// Returns the path of the certificate or the key, as `name` says. A relative path is tried from
/// the working directory, then from `pod_folder`.
arrow::Result<std::string> ParsePemPath(const Setting& tls, const std::string& name,
                                        const std::string& pod_folder) {
  if (tls[name].present()) {
    return tls[name].Error(
        fmt::format("PEM text is not supported; save it to a file, and set {}_file", name));
  }
  ARROW_RETURN_NOT_OK(tls.Require(name + "_file"));
  ARROW_ASSIGN_OR_RAISE(const std::string path, tls[name + "_file"].Text());
  if (path.empty()) return tls[name + "_file"].Error("the path is missing");
  std::error_code error;
  return path.starts_with('/') || std::filesystem::exists(path, error) ? path : pod_folder + path;
}

arrow::Result<TlsFiles> ParseTls(const Setting& tls, const std::string& pod_folder) {
  TlsFiles files;
  ARROW_ASSIGN_OR_RAISE(const bool enabled, tls["enabled"].Bool(tls.present()));
  if (!enabled) return files;
  ARROW_RETURN_NOT_OK(
      tls.ExpectKeys("enabled certificate certificate_file key key_file client_auth_mode "
                     "client_auth_ca client_auth_ca_file"));
  if (!tls["client_auth_mode"].Choice("none").ok()) {
    return tls["client_auth_mode"].Error(
        "clients' certificates are not checked; remove this, and set keys in runtime.auth");
  }
  ARROW_ASSIGN_OR_RAISE(files.certificate, ParsePemPath(tls, "certificate", pod_folder));
  ARROW_ASSIGN_OR_RAISE(files.key, ParsePemPath(tls, "key", pod_folder));
  return files;
}

class PodParser {
 public:
  PodParser(FileSystem& files, Secrets& secrets) : files_(files), secrets_(secrets) {}

  arrow::Result<PodSpec> Parse(const std::string& path) {
    ARROW_ASSIGN_OR_RAISE(const std::string file, FindYaml(path, "spicepod"));
    pod_.folder = file.substr(0, file.rfind('/') + 1);
    ARROW_ASSIGN_OR_RAISE(const Setting root, ReadYaml(file));
    ARROW_RETURN_NOT_OK(CheckSections(root));
    ARROW_RETURN_NOT_OK(ReadSecrets(root["secrets"]));
    ARROW_RETURN_NOT_OK(ReadRuntime(root["runtime"]));

    ARROW_ASSIGN_OR_RAISE(const auto datasets, Items(root["datasets"], "dataset"));
    for (const Setting& item : datasets) {
      ARROW_ASSIGN_OR_RAISE(DatasetSpec dataset,
                            ParseDataset(item, std::bind_front(&PodParser::Warn, this)));
      ARROW_RETURN_NOT_OK(Claim(dataset.name, item));
      pod_.datasets.push_back(std::move(dataset));
    }
    ARROW_ASSIGN_OR_RAISE(const auto views, Items(root["views"], "view"));
    for (const Setting& item : views) ARROW_RETURN_NOT_OK(AddView(item));
    return std::move(pod_);
  }

 private:
  void Warn(const Setting& setting, const std::string& message) {
    if (warned_.insert(message).second) pod_.warnings.push_back(setting.place + ": " + message);
  }

  std::string BesidePod(const std::string& path) const {
    return path.starts_with('/') ? path : pod_.folder + path;
  }

  /// Returns `path` itself, or if it is a folder, the file `stem`.yaml or `stem`.yml in it.
  arrow::Result<std::string> FindYaml(const std::string& path, std::string_view stem) {
    ARROW_ASSIGN_OR_RAISE(const FileInfo info, files_.Stat(path, counters_));
    if (info.type != FileInfo::kFolder) return path;
    for (const char* extension : {"yaml", "yml"}) {
      std::string file =
          fmt::format("{}{}{}.{}", path, path.ends_with('/') ? "" : "/", stem, extension);
      ARROW_ASSIGN_OR_RAISE(const FileInfo candidate, files_.Stat(file, counters_));
      if (candidate.type == FileInfo::kFile) return file;
    }
    return Invalid("the folder \"{}\" has no {}.yaml", path, stem);
  }

  /// Reads a file, and makes every line end in LF, also within quotes.
  arrow::Result<std::string> ReadText(const std::string& file) {
    ARROW_ASSIGN_OR_RAISE(std::string text, ReadTextFile(files_, file, kMostSettingsBytes));
    boost::replace_all(text, "\r\n", "\n");
    std::ranges::replace(text, '\r', '\n');
    return text;
  }

  arrow::Result<Setting> ReadYaml(const std::string& file) {
    ARROW_ASSIGN_OR_RAISE(const std::string text, ReadText(file));
    return Setting::Parse(text, file, secrets_);
  }

  arrow::Status CheckSections(const Setting& root) {
    ARROW_RETURN_NOT_OK(root.Expect(Setting::kMap));
    ARROW_RETURN_NOT_OK(root["version"].Choice("v1 v2 v1beta1"));
    ARROW_RETURN_NOT_OK(root["kind"].Choice("Spicepod"));
    const auto known = SplitWords(fmt::format("{} {}", kUsedSections, kUnusedSections));
    for (const Setting& section : root.children) {
      if (HasWord(kUsedSections, section.key)) continue;
      const std::string nearest = DidYouMean(section.key, known);
      if (!HasWord(kUnusedSections, section.key) && !nearest.empty()) {
        return Invalid("{}: unknown key \"{}\"{}", section.place, section.key, nearest);
      }
      Warn(section, fmt::format("the section \"{}\" has no effect here", section.key));
    }
    return arrow::Status::OK();
  }

  arrow::Status ReadEnvFile(const std::string& path) {
    ARROW_ASSIGN_OR_RAISE(const FileInfo info, files_.Stat(path, counters_));
    if (info.type != FileInfo::kFile || info.size == 0) return arrow::Status::OK();
    ARROW_ASSIGN_OR_RAISE(const std::string text, ReadText(path));
    secrets_.AddEnvFile(text);
    return arrow::Status::OK();
  }

  arrow::Status ReadSecrets(const Setting& stores) {
    ARROW_RETURN_NOT_OK(stores.Expect(Setting::kList));
    std::vector<std::string> env_files;
    for (const Setting& store : stores.children) {
      ARROW_RETURN_NOT_OK(store.ExpectKeys("from name description params"));
      ARROW_RETURN_NOT_OK(store.Require("from"));
      const std::string& from = store["from"].scalar;
      if (from != "env") {
        Warn(store, fmt::format("the secret store \"{}\" is not available; only env is", from));
        continue;
      }
      secrets_.AddStore(store["name"].scalar);
      const Setting& file = store["params"]["file_path"];
      if (file.present()) env_files.push_back(file.scalar);
    }
    env_files.insert(env_files.end(), {".env.local", ".env"});
    for (const std::string& file : env_files) {
      ARROW_RETURN_NOT_OK(ReadEnvFile(file));
      ARROW_RETURN_NOT_OK(ReadEnvFile(BesidePod(file)));
    }
    return arrow::Status::OK();
  }

  arrow::Status ReadRuntime(const Setting& runtime) {
    ARROW_RETURN_NOT_OK(runtime.ExpectKeys(fmt::format("auth tls {}", kUnusedRuntimeSections)));
    for (const Setting& entry : runtime.children) {
      if (HasWord(kUnusedRuntimeSections, entry.key))
        Warn(entry, fmt::format("the section \"runtime.{}\" has no effect here", entry.key));
    }
    pod_.tls = ParseTls(runtime["tls"], pod_.folder);
    pod_.api_keys = ParseApiKeys(runtime["auth"]);
    return arrow::Status::OK();
  }

  /// A section's items, with each `ref` replaced by the file that it names.
  arrow::Result<std::vector<Setting>> Items(const Setting& section, std::string_view stem) {
    ARROW_RETURN_NOT_OK(section.Expect(Setting::kList));
    std::vector<Setting> items = section.children;
    for (Setting& item : items) {
      if (!item["ref"].present()) continue;
      ARROW_RETURN_NOT_OK(item.ExpectKeys("ref dependsOn depends_on"));
      ARROW_ASSIGN_OR_RAISE(const std::string ref, item["ref"].Text());
      const std::string label = item["ref"].Label();
      ARROW_ASSIGN_OR_RAISE(const std::string file, At(label, FindYaml(BesidePod(ref), stem)));
      ARROW_ASSIGN_OR_RAISE(item, At(label, ReadYaml(file)));
    }
    return items;
  }

  arrow::Status Claim(const PodName& name, const Setting& item) {
    const auto [first, fresh] = places_.emplace(AsciiLower(name.ToSql()), item.place);
    if (fresh) return arrow::Status::OK();
    return Invalid("{}: the name \"{}\" is already used at {}", item.place, name.ToString(),
                   first->second);
  }

  arrow::Status AddView(const Setting& item) {
    ARROW_RETURN_NOT_OK(item.ExpectKeys(kViewKeys));
    ARROW_RETURN_NOT_OK(item.Require("name"));
    ARROW_RETURN_NOT_OK(RefuseViewSettings(item));
    const bool in_file = !item["sql"].present() && item["sql_ref"].present();
    if (!in_file) ARROW_RETURN_NOT_OK(item.Require("sql"));
    const Setting& sql = item[in_file ? "sql_ref" : "sql"];

    ViewSpec view{.place = item.place};
    ARROW_ASSIGN_OR_RAISE(view.name, item["name"].Name());
    ARROW_ASSIGN_OR_RAISE(std::string text, sql.Text());
    if (in_file) {
      ARROW_ASSIGN_OR_RAISE(text, At(sql.Label(), ReadText(BesidePod(text))));
    }
    ARROW_ASSIGN_OR_RAISE(view.sql, At(sql.Label(), SingleQuery(text)));
    if (item["acceleration"].present()) {
      Warn(item["acceleration"], "views are not accelerated; each query computes them");
    }
    ARROW_RETURN_NOT_OK(Claim(view.name, item));
    pod_.views.push_back(std::move(view));
    return arrow::Status::OK();
  }

  FileSystem& files_;
  Secrets& secrets_;
  IoCounters counters_;
  PodSpec pod_;
  std::set<std::string> warned_;
  /// Where each name was declared.
  std::map<std::string, std::string> places_;
};

}  // namespace

arrow::Result<PodSpec> ParsePod(FileSystem& files, const std::string& path, Secrets& secrets) {
  return PodParser(files, secrets).Parse(path);
}

}  // namespace hayfork
