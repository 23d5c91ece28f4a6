#include <fcntl.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <sys/file.h>
#include <unistd.h>

#include <stdexcept>
#include <thread>

#include "callgate/base/crypto.h"
#include "callgate/json/tree.h"
#include "callgate/oauth/sign_in.h"

namespace callgate::oauth {

SignInFile::SignInFile(const std::string& state_dir, const Url& server, std::string_view name)
    : folder_(state_dir + "/logins") {
  auto place = server.origin().append(server.path());
  if (place.ends_with('/')) place.pop_back();
  path_ = fmt::format("{}/{}.json", folder_,
                      crypto::to_hex(crypto::sha256(fmt::format("{} {}", place, name)).substr(0, 12)));
}

bool SignInFile::exists() const {
  return access(path_.c_str(), F_OK) == 0;
}

std::optional<SignIn> SignInFile::read() const {
  if (!exists()) return std::nullopt;
  const json::Owned document = json::parse(os::read_file(path_, 2 * Web::kLargestAnswer));
  const json::Value root = document.value();
  if (root["v"].whole_number() > kFormat)
    throw std::runtime_error(path_ + " was written by a newer callgate; upgrade");
  if (root["v"].whole_number() != kFormat || !is_header_value(root["access_token"].string()))
    throw std::runtime_error(path_ + " is damaged; delete it");
  return SignIn::from_json(root);
}

os::Descriptor SignInFile::lock() const {
  os::make_private_folder(folder_);
  const std::string path = path_ + ".lock";
  os::Descriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!file) os::fail("cannot open " + path);
  const auto deadline = net::Clock::now() + 3 * Web::kTimeout;
  while (flock(file.get(), LOCK_EX | LOCK_NB) != 0) {
    if (net::Clock::now() >= deadline) os::fail("cannot lock " + path);
    std::this_thread::sleep_for(Duration(20));
  }
  return file;
}

void SignInFile::write(const SignIn& sign_in) const {
  json::Tree kept{{"v", kFormat}};
  kept.update(sign_in.to_json());
  os::replace_file(path_, json::dump(kept) + "\n");
}

void SignInFile::remove() const {
  if (unlink(path_.c_str()) != 0) os::fail("cannot remove " + path_);
}

}  // namespace callgate::oauth
