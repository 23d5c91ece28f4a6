#include "config_reader.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <stdexcept>
#include <utility>
#include <vector>

#include "callgate/base/crypto.h"
#include "callgate/base/text.h"
#include "callgate/document/fields.h"
#include "callgate/os/files.h"
#include "callgate/os/secrets.h"
#include "callgate/os/supervisor.h"

namespace callgate::config {

ConfigReader::ConfigReader(const std::string& path, Files& read_through)
    : files(read_through),
      report(path),
      root(document::parse(files.read(path), report)),
      folder(std::filesystem::path(os::absolute_path(path)).parent_path()) {
  files.config_folder = folder;
}

void ConfigReader::note_missing(document::Place place, std::string why) {
  files.missing_secrets.push_back({document::Severity::warning, report.file(), place, std::move(why)});
}

std::string ConfigReader::resolve(const std::string& path) const {
  return std::filesystem::path(report.file()).parent_path() / path;
}

std::optional<identity::Template> ConfigReader::read_template(const document::Node& node,
                                                              std::string_view what, os::Text kind) {
  const auto written = document::read_text(node, what, report);
  if (!written) return std::nullopt;
  try {
    identity::Template value(
        *written, folder,
        [this](const std::string& path) {
          if (files.allows_missing_secrets && access(path.c_str(), R_OK) != 0)
            throw os::MissingSecret(path + " cannot be read");
          return files.read_secret(path);
        },
        kind);
    for (const std::string& pattern : value.file_patterns()) files.hide(pattern);
    return value;
  } catch (const std::runtime_error& error) {
    if (files.allows_missing_secrets && dynamic_cast<const os::MissingSecret*>(&error) != nullptr &&
        what != "policy") {
      note_missing(node.place, error.what());
      // It passes for a URL, a token or a header, and equals no other.
      return identity::Template(
          fmt::format("https://unset-{}.invalid", crypto::to_hex(crypto::sha256(*written).substr(0, 8))),
          folder, {});
    }
    report.mistake(node.place, error.what());
    return std::nullopt;
  }
}

Given ConfigReader::read_value(const document::Entry& entry, const Key& key) {
  constexpr std::string_view kWholeCredential = "${credential:";
  const document::Node& node = *entry.value;
  Given given{.label = std::string(key.path),
              .place = node.is(document::Node::Kind::scalar) ? node.place : entry.place,
              .node = entry.value,
              .is_filled_in = true};
  if (key.kind == Key::Kind::node) return given;
  for (const document::Node* item : key.kind == Key::Kind::list
                                        ? document::read_one_or_more(node, key.path, report)
                                        : std::vector{&node}) {
    given.written.push_back(item->text);
    if (key.kind == Key::Kind::verbatim) {
      if (auto value = document::read_text(*item, key.path, report))
        given.values.push_back(std::move(*value));
      continue;
    }
    if (key.kind == Key::Kind::path && item->text.starts_with(kWholeCredential) &&
        item->text.ends_with('}')) {
      // Where a file is wanted, a credential stands for its own.
      try {
        given.values.push_back(os::credential_path(
            item->text.substr(kWholeCredential.size(), item->text.size() - kWholeCredential.size() - 1)));
      } catch (const std::runtime_error& error) {
        report.mistake(item->place, error.what());
      }
      continue;
    }
    const auto value =
        read_template(*item, key.path, key.kind == Key::Kind::url ? os::Text::url : os::Text::plain);
    if (!value) continue;
    if (value->is_per_caller()) {
      report.mistake(item->place, fmt::format("{} is the same for all callers; ${{caller.…}} belongs in a "
                                              "server's url, headers, command or env",
                                              key.path));
    } else if (text::trim(value->sample()).empty()) {
      report.mistake(item->place, fmt::format("{} is empty; give it a value, or leave it out", key.path));
    } else {
      given.values.push_back(key.kind == Key::Kind::path ? resolve(value->sample()) : value->sample());
    }
  }
  return given;
}

void ConfigReader::flatten(const document::Node& map, std::string_view what, const std::string& prefix,
                           std::span<const Key> keys, const Wanted& wanted, Values& values) {
  std::vector<std::string_view> words;
  for (const Key& key : keys) {
    if (!key.path.starts_with(prefix)) continue;
    const auto rest = key.path.substr(prefix.size());
    if (const auto word = rest.substr(0, rest.find('.')); !text::is_among(word, words)) words.push_back(word);
  }
  const document::Fields fields(map, what, words, report);
  for (const auto word : words) {
    const document::Entry* entry = fields.entry(word);
    if (entry == nullptr) continue;
    const std::string path = prefix + std::string(word);
    const auto key = std::ranges::find(keys, path, &Key::path);
    if (key == keys.end()) {
      // So that a reader can tell an empty `tls:` from none.
      values.add(path + ".", {.label = path, .place = entry->place});
      flatten(*entry->value, path, path + ".", keys, wanted, values);
    } else if (!wanted || wanted(key->flag)) {
      Given given = read_value(*entry, *key);
      const bool is_secret_file = key->kind == Key::Kind::path && key->flag != "policy" &&
                                  key->flag != "state-dir" && !given.values.empty();
      if (files.allows_missing_secrets && is_secret_file && access(given.values.front().c_str(), R_OK) != 0)
        note_missing(given.place, given.values.front() + " cannot be read");
      values.add(std::string(key->flag), std::move(given));
    }
  }
}

Values ConfigReader::read(const document::Node& map, std::string_view what, std::span<const Key> keys,
                          const Wanted& wanted) {
  Values values(report, map.place);
  flatten(map, what, "", keys, wanted, values);
  return values;
}

}  // namespace callgate::config
