#include "daemon.h"

#include <unistd.h>

#include <csignal>
#include <thread>
#include <utility>

#include "callgate/os/process.h"

namespace callgate::service {
namespace {

audit::Settings audit_settings(const config::Config& config) {
  audit::Settings settings = config.audit;
  settings.tends_folder = true;
  settings.arguments_key = config::load_arguments_key(config.state_dir);
  return settings;
}

std::unique_ptr<tracing::Exporter> start_tracing(const config::Config& config) {
  auto settings = config.has_clients ? tracing::read_settings(CALLGATE_VERSION) : std::nullopt;
  return settings ? std::make_unique<tracing::Exporter>(std::move(*settings)) : nullptr;
}

const char* role_of(const config::Config& config) {
  if (!config.has_clients) return "console";
  return config.is_single() ? "guard" : "serve";
}

std::string describe(const identity::AuthConfig& auth) {
  std::vector<std::string> kinds;
  if (auth.grants) kinds.emplace_back("grants");
  if (auth.token) kinds.emplace_back("the shared token");
  for (const identity::Issuer& issuer : auth.issuers) kinds.push_back("JWTs from " + issuer.issuer);
  return kinds.empty() ? "everybody" : text::join(kinds, ", ");
}

}  // namespace

Daemon::Daemon(ConfigPtr config, store::Store& store, Source source)
    : config_(std::move(config)),
      source_name_(source.what),
      budget_(config_->max_buffered),
      audit_(audit_settings(*config_), with_policies(config::start_record(role_of(*config_)))),
      pauses_(*config_, store),
      spans_(start_tracing(*config_)),
      process_context_{
          budget_,
          store,
          audit_,
          [this](const store::Approval& request) {
            home().post([this, request] { notifier_.announce(request); });
          },
          pauses_.all(),
          [this](const std::vector<store::Pause>& now) { home().post([this, now] { pauses_.update(now); }); },
          os::FairPool(config_->threads),
          spans_.get()},
      http_shared_{config_->limits, budget_},
      loops_(config_->threads),
      supervisor_(home(), config_->protected_paths),
      backends_(home(), supervisor_, budget_, blocking_pool_, accounts_),
      notifier_(home(), supervisor_),
      stage_timer_(home(), [this] { check_stage(); }) {
  for (net::Loop& loop : loops_)
    workers_.emplace_back(loop, home(), process_context_, http_shared_, traffic_);
  std::vector<router::Router*> routers;
  for (Worker& worker : workers_) routers.push_back(&worker.router());
  for (router::Router* router : routers) router->join(routers);
  next_worker_ = workers_.begin();
  for (const int signal : {SIGTERM, SIGINT, SIGHUP})
    signals_.emplace_back(home(), signal, [this, signal] { on_signal(signal); });
  if (config_->listener)
    listener_.emplace(home(), config_->listener->places, [this](os::Descriptor socket, std::string peer) {
      dispatch(std::move(socket), std::move(peer));
    });
  if (config_->admin) {
    admin_.emplace(admin::Site{workers_.front().loop_context(), traffic_,
                               [this](metrics::Exposition& out) { expose(out); }, [this] { return view(); },
                               [this](const config::Server& server) { return backends_.open_apart(server); }},
                   config_);
  }
  accounts_.load_keys(*config_);
  const Plan plan = make_plan();
  for (Worker& worker : workers_) worker.adopt(plan);
  if (!source.reload_socket.empty()) {
    reload_listener_.emplace(home(), source.reload_socket,
                             [this](os::Descriptor asker, const std::string& /*peer*/) {
                               reloader_->reload_now(std::move(asker));
                             });
  }
  reloader_.emplace(std::move(source), [this](const Reloader::Attempt& attempt) {
    home().post([this, attempt] { on_load(attempt); });
  });
  // This comes last, as whoever hears that it is ready may begin to write a policy at once.
  start_serving();
}

Plan Daemon::make_plan() {
  budget_.set_share(config_->buffered_per_caller);
  identity::Realm realm{.auth = config_->auth, .public_url = config_->public_url};
  if (realm.public_url.empty() && listener_)
    realm.public_url = config_->listener->origin(listener_->address());
  for (const identity::Issuer& issuer : realm.auth.issuers) {
    // An issuer's keys are kept, in case it is down just now.
    std::shared_ptr<identity::KeySource> source;
    for (const auto& earlier : realm_ ? realm_->key_sources : decltype(realm.key_sources)()) {
      if (earlier->issuer().signature == issuer.signature) source = earlier;
    }
    realm.key_sources.push_back(source ? source
                                       : std::make_shared<identity::KeySource>(issuer, blocking_pool_));
  }
  if (config_->listener && !config_->is_single() &&
      (!realm_ || describe(realm_->auth) != describe(realm.auth)))
    log::info("admitting {}", describe(realm.auth));
  realm_ = std::make_shared<identity::Realm>(std::move(realm));
  accounts_.set_public_url(realm_->public_url);
  notifier_.adopt(config_->notifiers, admin_ ? admin_->url() : "");
  warn_of_shadow();
  return {config_, std::make_shared<frontend::RequestPolicy>(config_->request_policy), realm_,
          backends_.adopt(*config_), accounts_.portal_for(*config_)};
}

void Daemon::warn_of_shadow() {
  for (const config::Server& server : config_->servers) {
    for (const policy::File& file : server.policy->files) {
      if (!file.shadow) continue;
      log::announce(fmt::format("SHADOW MODE: {} refuses, holds, hides and redacts nothing on {}", file.path,
                                server.gate.name));
      shadow_timer_.set(std::chrono::minutes(10));
    }
  }
}

void Daemon::start_serving() {
  if (admin_) admin_->announce();
  if (config_->listener && listener_) {
    const std::string origin = config_->listener->origin(listener_->address());
    log::announce(fmt::format("listening on {}/mcp{}", origin, config_->is_single() ? "" : "/NAME"));
    if (!config_->is_single()) log::announce(fmt::format("all servers together are at {}/mcp", origin));
    if (config_->for_old_clients) log::announce(fmt::format("old-style clients use {}/sse", origin));
    if (config_->servers.empty()) log::warn("{} has no servers yet; add some", source_name_);
    os::tell_supervisor("READY=1\nSTATUS=Listening on " + origin);
    watchdog_.emplace(loops_);
    return;
  }
  if (!config_->has_clients) return;
  if (isatty(STDIN_FILENO) != 0)
    log::announce(
        "waiting for an MCP client's messages on standard input; to serve a URL instead, give --listen");
  stdio_ = frontend::open_stdio(workers_.front().only_route(), config_->limits.max_body,
                                [this] { enter(Stage::draining); });
  backends_.all().front().server.dedicate([this] { enter(Stage::draining); });
}

int Daemon::run() {
  std::vector<std::thread> threads;
  for (std::size_t i = 1; i < loops_.size(); ++i) threads.emplace_back([&loop = loops_[i]] { loop.run(); });
  home().run();
  for (net::Loop& loop : loops_) loop.stop();
  for (std::thread& thread : threads) thread.join();
  process_context_.pool.stop();
  accounts_.stop();
  log::info("stopped");
  const auto exit = stdio_ ? backends_.all().front().server.last_exit() : std::nullopt;
  return exit && !exit->forced && !signalled_ ? exit->status : EXIT_SUCCESS;
}

void Daemon::on_each_worker(const std::function<void(Worker&)>& task) {
  for (Worker& worker : workers_) worker.loop_context().loop.post([task, &worker] { task(worker); });
}

void Daemon::dispatch(os::Descriptor socket, std::string peer) {
  Worker& worker = *next_worker_;
  if (++next_worker_ == workers_.end()) next_worker_ = workers_.begin();
  worker.loop_context().loop.post([&worker, socket = std::make_shared<os::Descriptor>(std::move(socket)),
                                   peer = std::move(peer)] { worker.accept(std::move(*socket), peer); });
}

void Daemon::expose(metrics::Exposition& out) const {
  backends_.expose(out);
  out.add({"connections", "gauge", "Clients connected to the MCP listener."}, {},
          static_cast<double>(http_shared_.connections));
  out.add({"buffered_bytes", "gauge", "Messages held in memory."}, {}, static_cast<double>(budget_.used()));
  out.add({"reloads_total", "counter", "Attempts to load changed files."}, {}, static_cast<double>(reloads_));
  out.add({"last_reload_ok", "gauge", "Whether the files on disk are those in force."}, {},
          reload_error_.empty() ? 1 : 0);
  if (!spans_) return;
  out.add({"spans_exported_total", "counter", "Spans that the collector has taken."}, {},
          static_cast<double>(spans_->exported()));
  out.add({"spans_dropped_total", "counter", "Spans that it has refused, or that found the queue full."}, {},
          static_cast<double>(spans_->dropped()));
}

admin::View Daemon::view() const {
  admin::View view{config_, {}, realm_->public_url, reload_error_};
  for (const config::Server& server : config_->servers) {
    const ServerState& state = backends_.state_of(server.gate.name);
    view.servers.push_back({state.shared.metrics, state.shared.catalog.generation(), state.requests});
  }
  return view;
}

int run(std::shared_ptr<const config::Config> config, Source source) {
  log::set_level(config->log_level);
  const auto store = config::open_store(config->state, config::StoreUse::serve);
  // A child on stdio stands in for one that its client would have started, and keeps the limit that it would
  // have had.
  if (config->listener || !config->servers.front().upstream.is_command()) os::raise_descriptor_limit();
  config->protected_paths.announce();
  check_sandboxes(*config);
  return Daemon(std::move(config), *store, std::move(source)).run();
}

}  // namespace callgate::service
