#include "callgate/desktop/wrap_state.h"

#include <filesystem>
#include <stdexcept>

#include "callgate/base/crypto.h"
#include "callgate/base/text.h"
#include "callgate/base/units.h"
#include "callgate/os/files.h"

namespace callgate::desktop {
namespace {

void keep(const std::string& path, std::string_view content) {
  os::make_private_folder(std::filesystem::path(path).parent_path());
  os::replace_file(path, content);
}

}  // namespace

std::string WrapState::file_for(const char* kind, const std::string& key) const {
  return folder_ + "/" + kind + "/" + crypto::to_hex(crypto::sha256(key).substr(0, 10));
}

std::vector<std::string> WrapState::known_configs() const {
  auto paths = user_configs();
  std::error_code absent;
  for (const auto& file : std::filesystem::directory_iterator(folder_ + "/configs", absent)) {
    std::string path = os::read_file(file.path(), 8 * kKiB);
    if (std::filesystem::is_regular_file(path, absent) && !text::is_among(path, paths))
      paths.push_back(std::move(path));
  }
  return paths;
}

std::string WrapState::save(const ClientConfig& config, const std::string& before) const {
  std::string backup =
      file_for("backups", before) + "-" + std::filesystem::path(config.path()).filename().string();
  keep(backup, before);
  keep(file_for("configs", config.path()), config.path());
  if (!os::rewrite_file(config.path(), config.text(),
                        [&] { return os::read_file(config.path(), before.size()) == before; }))
    throw std::runtime_error(config.path() +
                             " changed meanwhile and is left as it is; close its client, and try again");
  return backup;
}

void WrapState::keep_original(const std::string& wrapped, const std::string& original) const {
  keep(file_for("entries", wrapped), original);
}

std::optional<std::string> WrapState::original_of(const std::string& wrapped) const {
  const std::string path = file_for("entries", wrapped);
  if (!std::filesystem::exists(path)) return std::nullopt;
  return os::read_file(path, 64 * kMiB);
}

}  // namespace callgate::desktop
