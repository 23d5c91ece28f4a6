// How a daemon takes up a changed config.

#include <unistd.h>

#include <memory>
#include <string>

#include "callgate/base/unicode.h"
#include "daemon.h"

namespace callgate::service {

json::Members Daemon::with_policies(json::Members record) const {
  const config::Config& config = *config_;
  if (config.is_single())
    return record.text("server", config.servers[0].gate.name).text("policy", config.servers[0].policy->hash);
  json::Members policies;
  for (const config::Server& server : config.servers)
    policies.named(server.gate.name, json::quote(server.policy->hash));
  return record.raw("policies", policies.object());
}

void Daemon::on_load(const Reloader::Attempt& attempt) {
  if (stage_ != Stage::serving && !stdio_) return;
  std::string details;
  for (const auto& diagnostic : attempt.loaded.diagnostics) {
    log::write(diagnostic.severity == document::Severity::mistake ? log::Level::error : log::Level::warn,
               diagnostic.for_log());
    details += "\n" + diagnostic.to_string();
  }
  const std::string error = try_to_adopt(attempt);
  // What a refused load has named is loaded as soon as it changes, so no command may supply it.
  os::ProtectedPaths paths = config_->protected_paths;
  attempt.files.protect(paths);
  paths.announce();
  supervisor_.protect(std::move(paths));
  ++reloads_;
  const bool failed = !error.empty();
  const std::string outcome = failed ? fmt::format("{} was not reloaded, and the old one stays in force: {}",
                                                   source_name_, text::printable(error))
                                     : std::string(kReloaded);
  reload_error_ = failed ? outcome : "";
  if (failed) {
    audit_.append(audit::record("reload")
                      .text_if_any("server", config_->is_single() ? config_->servers.front().gate.name : "")
                      .text("outcome", "refused"));
    log::error("{}", outcome);
  } else {
    log::info("reloaded {}", source_name_);
  }
  if (listener_)
    os::tell_supervisor(
        "STATUS=" + (failed ? outcome : "Listening on " + config_->listener->origin(listener_->address())));
  // What does not fit in a socket's buffer is in the log.
  const std::string answer = outcome + details;
  for (const auto& asker : attempt.askers) std::ignore = write(asker->get(), answer.data(), answer.size());
}

std::string Daemon::try_to_adopt(const Reloader::Attempt& attempt) {
  if (!attempt.loaded.config) return attempt.error;
  for (const auto& [key, digest] : config_->fixed) {
    if (attempt.loaded.config->fixed.at(key) != digest)
      return fmt::format("`{}` has changed, which takes a restart; restart, or change it back", key);
  }
  try {
    check_sandboxes(*attempt.loaded.config);
    accounts_.load_keys(*attempt.loaded.config);
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  config_ = attempt.loaded.config;
  audit_.append(with_policies(audit::record("reload").text("outcome", "loaded")));
  log::set_level(config_->log_level);
  if (admin_) admin_->adopt(config_);
  on_each_worker([plan = std::make_shared<const Plan>(make_plan())](Worker& worker) { worker.adopt(*plan); });
  return {};
}

}  // namespace callgate::service
