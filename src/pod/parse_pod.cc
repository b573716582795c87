#include "pod/parse_pod.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include <boost/algorithm/string/replace.hpp>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/names.h"
#include "core/text/text_input.h"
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
std::string ParsePemPath(const Setting& tls, const std::string& name,
                         const std::string& pod_folder) {
  if (tls[name].present())
    tls[name].Fail("PEM text is not supported; save it to a file, and set {}_file", name);
  const Setting& file = tls.Require(name + "_file");
  const std::string path = file.Text();
  if (path.empty()) file.Fail("the path is missing");
  std::error_code error;
  return path.starts_with('/') || std::filesystem::exists(path, error) ? path : pod_folder + path;
}

TlsFiles ParseTls(const Setting& tls, const std::string& pod_folder) {
  if (!tls["enabled"].Bool(tls.present())) return {};
  tls.ExpectKeys(
      "enabled certificate certificate_file key key_file client_auth_mode "
      "client_auth_ca client_auth_ca_file");
  if (!tls["client_auth_mode"].IsAbsentOr("none")) {
    tls["client_auth_mode"].Fail(
        "clients' certificates are not checked; remove this, and set keys in runtime.auth");
  }
  return {ParsePemPath(tls, "certificate", pod_folder), ParsePemPath(tls, "key", pod_folder)};
}

/// Returns the keys in `runtime.auth`, or none if that is absent or turned off.
std::vector<ApiKey> ParseApiKeys(const Setting& auth) {
  auth.ExpectKeys("api-key api_key");
  const Setting& section = auth.Either("api_key", "api-key");
  section.ExpectKeys("enabled keys");
  if (!section["enabled"].Bool(section.present())) return {};
  // A copy expands the keys. Otherwise a client could test guesses by seeing which are redacted in
  // its errors.
  Secrets secrets = auth.reading->secrets;
  std::vector<ApiKey> keys;
  for (const Setting& item : section["keys"].Expect(Setting::kList)) {
    item.Expect(Setting::kScalar);
    keys.push_back(item.Take(ParseApiKey(item.Take(secrets.Expand(item.scalar)))));
  }
  if (keys.empty()) section.Fail("there are no keys; list some, or say enabled: false");
  return keys;
}

class PodParser {
 public:
  PodParser(FileSystem& files, Secrets& secrets) : files_(files), reading_{secrets} {}

  arrow::Result<PodSpec> Parse(const std::string& path) {
    ARROW_ASSIGN_OR_RAISE(const std::string file, FindYaml(path, "spicepod"));
    pod_.folder = file.substr(0, file.rfind('/') + 1);
    ARROW_ASSIGN_OR_RAISE(const Setting root, ReadYaml(file));
    CheckSections(root);
    ReadSecrets(root["secrets"]);
    CheckRuntimeSections(root["runtime"]);
    ARROW_RETURN_NOT_OK(reading_.error);
    pod_.tls = WithOwnError(ParseTls(root["runtime"]["tls"], pod_.folder));
    pod_.api_keys = WithOwnError(ParseApiKeys(root["runtime"]["auth"]));

    for (const Setting& item : Items(root["datasets"], "dataset"))
      Claim(pod_.datasets.emplace_back(ParseDataset(item)).name, item);
    for (const Setting& item : Items(root["views"], "view"))
      Claim(pod_.views.emplace_back(ParseView(item)).name, item);
    ARROW_RETURN_NOT_OK(reading_.error);
    pod_.warnings = std::move(reading_.warnings);
    return std::move(pod_);
  }

 private:
  /// Returns `value`, or the error met in parsing it, which then does not count against the pod.
  template <typename T>
  arrow::Result<T> WithOwnError(T value) {
    ARROW_RETURN_NOT_OK(std::exchange(reading_.error, {}));
    return value;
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
    ARROW_RETURN_NOT_OK(reading_.error);
    ARROW_ASSIGN_OR_RAISE(std::string text, ReadTextFile(files_, file, kMostSettingsBytes));
    boost::replace_all(text, "\r\n", "\n");
    std::ranges::replace(text, '\r', '\n');
    return text;
  }

  arrow::Result<Setting> ReadYaml(const std::string& file) {
    ARROW_ASSIGN_OR_RAISE(const std::string text, ReadText(file));
    return Setting::Parse(text, file, reading_);
  }

  void CheckSections(const Setting& root) {
    root["version"].Choice("v1 v2 v1beta1");
    root["kind"].Choice("Spicepod");
    const auto known = SplitWords(fmt::format("{} {}", kUsedSections, kUnusedSections));
    for (const Setting& section : root.Expect(Setting::kMap)) {
      if (HasWord(kUsedSections, section.key)) continue;
      const std::string nearest = DidYouMean(section.key, known);
      if (!HasWord(kUnusedSections, section.key) && !nearest.empty()) {
        return reading_.Check(
            Invalid("{}: unknown key \"{}\"{}", section.place, section.key, nearest));
      }
      section.Warn(fmt::format("the section \"{}\" has no effect here", section.key));
    }
  }

  arrow::Status ReadEnvFile(const std::string& path) {
    ARROW_ASSIGN_OR_RAISE(const FileInfo info, files_.Stat(path, counters_));
    if (info.type != FileInfo::kFile || info.size == 0) return arrow::Status::OK();
    ARROW_ASSIGN_OR_RAISE(const std::string text, ReadText(path));
    reading_.secrets.AddEnvFile(text);
    return arrow::Status::OK();
  }

  void ReadSecrets(const Setting& stores) {
    std::vector<std::string> env_files;
    for (const Setting& store : stores.Expect(Setting::kList)) {
      store.ExpectKeys("from name description params");
      const std::string& from = store.Require("from").scalar;
      if (from != "env") {
        store.Warn(fmt::format("the secret store \"{}\" is not available; only env is", from));
        continue;
      }
      reading_.secrets.AddStore(store["name"].scalar);
      const Setting& file = store["params"]["file_path"];
      if (file.present()) env_files.push_back(file.scalar);
    }
    env_files.insert(env_files.end(), {".env.local", ".env"});
    for (const std::string& file : env_files) {
      reading_.Check(ReadEnvFile(file));
      reading_.Check(ReadEnvFile(BesidePod(file)));
    }
  }

  static void CheckRuntimeSections(const Setting& runtime) {
    runtime.ExpectKeys(fmt::format("auth tls {}", kUnusedRuntimeSections));
    for (const Setting& entry : runtime.children) {
      if (HasWord(kUnusedRuntimeSections, entry.key))
        entry.Warn(fmt::format("the section \"runtime.{}\" has no effect here", entry.key));
    }
  }

  /// A section's items, with each `ref` replaced by the file that it names.
  std::vector<Setting> Items(const Setting& section, std::string_view stem) {
    std::vector<Setting> items;
    for (const Setting& item : section.Expect(Setting::kList)) {
      const Setting& ref = item["ref"];
      if (!ref.present()) {
        items.push_back(item);
        continue;
      }
      item.ExpectKeys("ref dependsOn depends_on");
      arrow::Result<Setting> named = ReadYaml(ref.Take(FindYaml(BesidePod(ref.Text()), stem)));
      ref.Check(named.status());
      if (named.ok()) items.push_back(*std::move(named));
    }
    return items;
  }

  void Claim(const PodName& name, const Setting& item) {
    const auto [first, fresh] = places_.emplace(AsciiLower(name.ToSql()), item.place);
    if (fresh) return;
    reading_.Check(Invalid("{}: the name \"{}\" is already used at {}", item.place, name.ToString(),
                           first->second));
  }

  ViewSpec ParseView(const Setting& item) {
    item.ExpectKeys(kViewKeys);
    const Setting& name = item.Require("name");
    RefuseViewSettings(item);
    const bool in_file = !item["sql"].present() && item["sql_ref"].present();
    const Setting& sql = item.Require(in_file ? "sql_ref" : "sql");

    ViewSpec view{.place = item.place, .name = name.Take(ParsePodName(name.Text()))};
    view.sql =
        in_file ? sql.Take(SingleQuery(sql.Take(ReadText(BesidePod(sql.Text()))))) : sql.Query();
    if (item["acceleration"].present()) {
      item["acceleration"].Warn("views are not accelerated; each query computes them");
    }
    return view;
  }

  FileSystem& files_;
  PodReading reading_;
  IoCounters counters_;
  PodSpec pod_;
  /// Where each name was declared.
  std::map<std::string, std::string> places_;
};

}  // namespace

arrow::Result<ApiKey> ParseApiKey(std::string_view text) {
  const bool may_write = text.ends_with(":rw");
  if (may_write || text.ends_with(":ro")) text.remove_suffix(3);
  if (text.empty() || !std::ranges::all_of(text, [](char c) { return c > ' ' && c <= '~'; })) {
    return Invalid("a key must be printable ASCII without spaces, and not empty");
  }
  return ApiKey{std::string(text), may_write};
}

arrow::Result<PodSpec> ParsePod(FileSystem& files, const std::string& path, Secrets& secrets) {
  return PodParser(files, secrets).Parse(path);
}

}  // namespace hayfork
