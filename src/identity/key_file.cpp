#include "callgate/identity/key_file.h"

#include <fmt/format.h>

#include <stdexcept>

#include "callgate/base/crypto.h"
#include "callgate/base/text.h"
#include "callgate/os/files.h"

namespace callgate::identity {

std::string load_key(const std::string& state_dir, std::string_view name, std::string_view loss) {
  const std::string label = fmt::format("callgate {} key v", name);
  const std::string header = label + "1\n";
  const std::string path = fmt::format("{}/{}.key", state_dir, name);
  os::make_private_folder(state_dir);
  os::create_once(path, header + crypto::to_hex(crypto::random_bytes(kKeySize)) + "\n");
  const std::string content = os::read_file(path, 1024);
  if (content.starts_with(header)) {
    auto key = crypto::from_hex(text::trim(std::string_view(content).substr(header.size())));
    if (key && key->size() == kKeySize) return std::move(*key);
  } else if (content.starts_with(label)) {
    throw std::runtime_error(path + " was written by a newer callgate; upgrade, or use another --state-dir");
  }
  throw std::runtime_error(fmt::format("{} is damaged; restore it, or delete it, {}", path, loss));
}

}  // namespace callgate::identity
