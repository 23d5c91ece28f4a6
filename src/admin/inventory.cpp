#include "inventory.h"

#include <nlohmann/json.hpp>

#include "callgate/insight/survey.h"
#include "callgate/json/tree.h"

namespace callgate::admin {
namespace {

catalog::Record examine_server(const config::Server& server, upstream::Server& way,
                               const std::stop_token& stop) {
  const upstream::Settings& settings = server.upstream;
  if (!settings.per_caller.empty() || server.accounts)
    throw std::runtime_error(
        "each caller reaches this server with credentials of their own, and the console has none; run "
        "`callgate scan` with yours");
  net::Loop loop;
  catalog::Record record = insight::record_of(
      insight::survey_server(loop, *way.connect(loop), Inventory::kTimeout, insight::Depth::everything, stop),
      server.gate.name);
  const upstream::Target& target = settings.target;
  record.locate(settings.is_command() ? nullptr : &target.url);
  const bool may_have_credential =
      target.headers.begin() != target.headers.end() || target.url.path() != target.url.target ||
      (server.bearer && (server.bearer->file.exists() || server.bearer->login_options.as_machine));
  if (!may_have_credential) record.is_open = true;
  catalog::examine(record);
  return record;
}

}  // namespace

std::shared_ptr<const Inventory::Scan> Inventory::scan(const config::Server& server, upstream::Server& way,
                                                       bool fresh, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  Entry& entry = entries_[server.gate.name];
  if (!scanned_.wait(lock, stop, [&entry] { return !entry.is_scanning; }))
    throw std::runtime_error("the scan was called off");
  if (auto earlier = entry.latest; earlier && earlier->signature == server.signature) {
    const Duration age = std::chrono::abs(wall_clock() - earlier->time);
    if (age < (fresh || !earlier->record ? Duration(kLeastInterval) : Duration(kGoodFor))) return earlier;
  }
  auto made = std::make_shared<Scan>(Scan{.signature = server.signature});
  entry.is_scanning = true;
  lock.unlock();
  try {
    made->record = examine_server(server, way, stop);
  } catch (const std::exception& error) {
    made->error = error.what();
  }
  made->time = wall_clock();
  lock.lock();
  entry.is_scanning = false;
  scanned_.notify_all();
  if (!stop.stop_requested()) entry.latest = made;
  return made;
}

std::shared_ptr<const Inventory::Scan> Inventory::latest(const std::string& server) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(server);
  return found != entries_.end() ? found->second.latest : nullptr;
}

catalog::Tool classify_name(std::string_view name) {
  return catalog::classify(json::dump({{"name", name}}));
}

std::string describe_upstream(const upstream::Settings& settings) {
  if (!settings.is_command()) return settings.target.url.origin();
  const std::string& program = settings.launch.command.front();
  return program.substr(0, program.find(' '));
}

}  // namespace callgate::admin
