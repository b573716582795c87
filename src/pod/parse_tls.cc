#include "pod/parse_tls.h"

#include <filesystem>

#include "core/base/error.h"

namespace hayfork {
namespace {

/// The path of the certificate or the key, as `name` says.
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

}  // namespace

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

}  // namespace hayfork
