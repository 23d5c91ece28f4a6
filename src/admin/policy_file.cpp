#include "policy_file.h"

#include <fmt/format.h>

#include <filesystem>

#include "callgate/base/crypto.h"
#include "callgate/base/unicode.h"
#include "callgate/document/node.h"
#include "callgate/os/files.h"
#include "problem.h"

namespace callgate::admin {

PolicyFile::PolicyFile(const policy::Policy& in_force) : path_(in_force.files.front().path) {
  const auto read = [](const std::string& each) {
    if (!os::change_stamp(each))
      throw std::runtime_error(each + " is a pipe, which cannot be read again; keep it in a file");
    return os::read_file(each, document::kMaxFileSize);
  };
  try {
    bytes_ = read(path_);
  } catch (const std::runtime_error& error) {
    throw Problem(409, error.what());
  }
  const auto loaded =
      policy::load(path_, bytes_, {[&](const std::string& each) { return included_[each] = read(each); }});
  if (loaded.policy) policy_hash_ = loaded.policy->hash;
  // A file that is broken on the disk names none, and could then not be mended here.
  for (const std::string& each : in_force.other_paths) {
    std::error_code gone;
    if (!included_.contains(each) && std::filesystem::is_regular_file(each, gone))
      included_[each] = read(each);
  }
}

std::string PolicyFile::text() const {
  document::Report report(path_);
  auto decoded = document::decode(bytes_, report);
  if (!decoded) throw Problem(409, report.diagnostics().front().to_string());
  return std::move(*decoded);
}

std::string PolicyFile::revision() const {
  return crypto::to_hex(crypto::sha256(bytes_).substr(0, 16));
}

policy::Loading PolicyFile::for_drafts() const {
  const auto read = [this](const std::string& wanted) {
    const auto found = included_.find(wanted);
    if (found == included_.end())
      throw std::runtime_error(
          "the console reads only the files that the saved policy names, so add this one in the file itself");
    return found->second;
  };
  return {.read_included = read, .largest_regexes = policy::kLargestDraftRegexes};
}

policy::Loaded PolicyFile::load(std::string_view draft) const {
  return policy::load(path_, draft, for_drafts());
}

bool PolicyFile::replace_with(std::string_view draft) const {
  const bool has_mark = bytes_.starts_with(text::kByteOrderMark) && !draft.starts_with(text::kByteOrderMark);
  const bool has_crlf = text::contains(bytes_, "\r\n") && !text::contains(draft, "\r");
  std::string bytes(has_mark ? text::kByteOrderMark : "");
  for (const char c : draft) {
    if (c == '\n' && has_crlf) bytes += '\r';
    bytes += c;
  }
  if (bytes.size() > document::kMaxFileSize)
    throw Problem(413, "with its CRLF line ends the file would be too large; shorten it");
  try {
    return os::rewrite_file(path_, bytes,
                            [this] { return os::read_file(path_, document::kMaxFileSize) == bytes_; });
  } catch (const std::runtime_error& error) {
    throw Problem(
        500, fmt::format("{}; callgate's user must be able to write the file and its folder", error.what()));
  }
}

}  // namespace callgate::admin
