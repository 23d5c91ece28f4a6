#include "inventory.h"

#include <nlohmann/json.hpp>

#include "callgate/json/spans.h"
#include "callgate/json/tree.h"

namespace callgate::admin {
namespace {

bool decides_by_definitions(const policy::Policy& policy) {
  return std::ranges::any_of(policy.files,
                             [](const policy::File& file) { return file.pins || file.checks_schemas; });
}

Duration good_for(const Inventory::Scan& scan, const config::Server& server) {
  if (!decides_by_definitions(*server.policy))
    return scan.record ? Duration(Inventory::kGoodFor) : Inventory::kBrieflyGoodFor;
  return server.upstream.is_command() ? Inventory::kBrieflyGoodFor : Inventory::kLeastInterval;
}

insight::Survey ask_server(const config::Server& server, upstream::Server& way, const std::stop_token& stop) {
  if (!server.upstream.per_caller.empty() || server.accounts)
    throw std::runtime_error(
        "each caller reaches this server with credentials of their own, and the console has none; run "
        "`callgate scan` with yours");
  net::Loop loop;
  try {
    return insight::survey_server(loop, *way.connect(loop), Inventory::kTimeout, insight::Depth::everything,
                                  stop);
  } catch (const insight::Unlisted& failure) {
    if (failure.status != 401 || !server.bearer) throw;
    throw std::runtime_error(
        fmt::format("the server wants a sign-in before it lists its tools; run `{}`, and scan again",
                    server.bearer->login));
  }
}

gate::ToolSet definitions_in(const insight::Survey& survey) {
  return gate::ToolSet(json::array_of(survey.tools, [](const std::string& tool) {
    return mcp::ListPage::Entry{json::unquote(json::find_span(tool, {"name"})), tool};
  }));
}

catalog::Record examine_server(const config::Server& server, const insight::Survey& survey) {
  const upstream::Settings& settings = server.upstream;
  catalog::Record record = insight::record_of(survey, server.gate.name);
  const upstream::Target& target = settings.target;
  record.locate(settings.is_command() ? nullptr : &target.url);
  const bool may_have_credential = target.headers.begin() != target.headers.end() ||
                                   target.url.path() != target.url.target || has_sign_in(server);
  if (!may_have_credential) record.is_open = true;
  catalog::examine(record);
  return record;
}

}  // namespace

std::shared_ptr<const Inventory::Scan> Inventory::scan(const config::Server& server,
                                                       const View::Server& state, upstream::Server& way,
                                                       bool fresh, const std::stop_token& stop) {
  const Time asked = wall_clock();
  std::unique_lock lock(mutex_);
  Entry& entry = entries_[server.gate.name];
  if (!scanned_.wait(lock, stop, [&entry] { return !entry.is_scanning; }))
    throw std::runtime_error("the scan was called off");
  Duration rest{};
  if (auto earlier = entry.latest; earlier && earlier->signature == server.signature) {
    const Duration age = std::chrono::abs(wall_clock() - earlier->time);
    const bool is_good = !fresh && age < good_for(*earlier, server) && earlier->tool_news == state.tool_news;
    if (is_good || (!fresh && earlier->time >= asked)) return earlier;
    rest = kLeastInterval - age;
  }
  auto made = std::make_shared<Scan>(Scan{.signature = server.signature, .tool_news = state.tool_news});
  entry.is_scanning = true;
  scanned_.wait_for(lock, stop, rest, [] { return false; });
  lock.unlock();
  try {
    made->survey = ask_server(server, way, stop);
    state.metrics->note_exchange(true);
    made->record = examine_server(server, made->survey);
    made->definitions = definitions_in(made->survey);
  } catch (const insight::Unlisted& failure) {
    made->error = failure.what();
    made->is_down = failure.status < 400 || failure.status >= 500;
    if (!stop.stop_requested()) state.metrics->note_exchange(!made->is_down);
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

gate::event::ToolsFetched Inventory::Scan::definition_of(const std::string& tool) const {
  if (definitions) return {definitions->find({tool}, {}).value_or(policy::Definition())};
  return {.failure = is_down ? "the server does not give it" : ""};
}

std::shared_ptr<const Inventory::Scan> Inventory::latest(const std::string& server) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(server);
  return found != entries_.end() ? found->second.latest : nullptr;
}

bool has_sign_in(const config::Server& server) {
  return server.bearer && (server.bearer->file.exists() || server.bearer->login_options.as_machine);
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
