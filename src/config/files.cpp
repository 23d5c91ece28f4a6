#include "callgate/config/files.h"

#include "callgate/base/crypto.h"
#include "callgate/document/node.h"
#include "callgate/os/files.h"
#include "callgate/os/links.h"
#include "callgate/os/secrets.h"

namespace callgate::config {

std::string Files::note(std::string content) {
  content_hash_ = crypto::sha256(content_hash_ + content);
  return content;
}

std::string Files::read(const std::string& path) {
  paths_.insert(path);
  return note(os::read_file(path, document::kMaxFileSize));
}

std::string Files::read_secret(const std::string& path) {
  paths_.insert(path);
  hide(path);
  return note(os::read_secret(path));
}

policy::Loaded Files::load_policy(const std::string& path, bool all_in_shadow) {
  if (const auto known = policies_.find({path, all_in_shadow}); known != policies_.end())
    return known->second;
  return policies_[{path, all_in_shadow}] =
             policy::load(path, read(path),
                          {.read_included = [this](const std::string& included) { return read(included); },
                           .all_in_shadow = all_in_shadow,
                           .follow_links = [](std::string_view written) { return os::aliases_of(written); },
                           .config_folder = config_folder});
}

std::string Files::watch(const std::string& path) {
  // Reading a pipe would leave nothing for the library.
  if (path.empty() || !os::change_stamp(path)) return {};
  try {
    return crypto::sha256(read(path));
  } catch (const std::runtime_error&) {
    return {};
  }
}

std::string Files::stamp() const {
  std::string all;
  for (const std::string& path : paths_) {
    const auto stamp = os::change_stamp(path);
    if (!stamp) return {};
    all += *stamp + "\n";
  }
  return all;
}

void show_or_throw(const std::vector<document::Diagnostic>& diagnostics, std::string_view what) {
  bool is_valid = true;
  for (const auto& diagnostic : diagnostics) {
    fmt::print(stderr, "{}\n", diagnostic.to_string());
    is_valid &= diagnostic.severity != document::Severity::mistake;
  }
  if (!is_valid) throw std::runtime_error(fmt::format("{} has mistakes; correct them and try again", what));
}

PolicyPtr load_policy_or_throw(const std::string& path, Files& files, bool all_in_shadow) {
  const auto loaded = files.load_policy(path, all_in_shadow);
  show_or_throw(loaded.diagnostics, "the policy");
  return loaded.policy;
}

}  // namespace callgate::config
