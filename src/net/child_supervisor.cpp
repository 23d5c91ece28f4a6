#include "callgate/net/child_supervisor.h"

#include <boost/asio/posix/stream_descriptor.hpp>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>

#include <csignal>

#include "asio.h"
#include "callgate/os/log.h"
#include "child_log.h"

namespace callgate::net {

struct ChildSupervisor::Watch {
  explicit Watch(Loop& loop) : readiness(loop.context(), fcntl(files.descriptor(), F_DUPFD_CLOEXEC, 0)) {}

  os::LayoutWatch files;
  asio::posix::stream_descriptor readiness;
  Lifetime lifetime;
};

class ChildSupervisor::Process final : public Child,
                                       public std::enable_shared_from_this<Process>,
                                       Stream::Handler {
 public:
  Process(ChildSupervisor& supervisor, os::Spawned spawned, const std::string& program,
          Child::Handler& handler)
      : supervisor_(supervisor),
        handler_(&handler),
        pid_(spawned.pid),
        label_(fmt::format("{} {}", program.substr(program.rfind('/') + 1), pid_)),
        kill_pipe_(std::move(spawned.kill_pipe)),
        confinement_(std::move(spawned.confinement)),
        input_(open_pipe(supervisor.loop_, std::move(spawned.input))),
        output_(open_pipe(supervisor.loop_, std::move(spawned.output))),
        log_(std::in_place, supervisor.loop_, std::move(spawned.errors), label_) {
    output_->start(*this);
    input_->pause_reading();
    input_->start(input_watcher_);
  }

  [[nodiscard]] std::string check_confinement() override {
    if (!confinement_) return {};
    if (supervisor_.watch_->files.has_changes()) supervisor_.renew_confinements();
    if (supervisor_.unguarded_.empty() || confinement_->covers_absent_files()) return {};
    log::warn("{} gets no requests while {} is missing, as it could create that file; put it back", label_,
              supervisor_.unguarded_);
    return "one of callgate's files is missing, so nothing was sent; retry, or tell the operator";
  }

  /// Without a layout, nothing is known to be protected.
  void renew_confinement(const std::optional<os::Layout>& layout) {
    if (!confinement_ || stage_ >= Stage::killed) return;
    try {
      if (!layout) throw std::runtime_error("they cannot be watched");
      confinement_->renew(*layout);
    } catch (const std::runtime_error& error) {
      log::warn("ending {}, as callgate's files can no longer be kept from it: {}", label_, error.what());
      advance(Stage::killed);
    }
  }

  void write(std::string_view bytes) override {
    if (stage_ == Stage::running) input_->write(bytes);
  }
  void close_input() override { input_->finish_writing(); }
  void ask_to_exit() override { advance(Stage::asked); }
  [[nodiscard]] std::optional<Exit> exit() const override { return exit_; }
  [[nodiscard]] bool is_gone() const override { return stage_ == Stage::gone; }
  [[nodiscard]] std::size_t queued() const override { return input_ ? input_->queued() : 0; }
  [[nodiscard]] const std::string& label() const override { return label_; }

  void pause() override {
    if (output_ && stage_ == Stage::running) output_->pause_reading();
  }
  void resume() override {
    if (output_) output_->resume_reading();
  }
  void cancel() override {
    handler_ = nullptr;
    advance(Stage::asked);
  }

  [[nodiscard]] bool leads(pid_t pid) const { return pid == pid_ && !exit_; }

  void on_reaped(int status) {
    constexpr int kBySignal = 128;
    exit_ = {WIFSIGNALED(status) ? kBySignal + WTERMSIG(status) : WEXITSTATUS(status),
             stage_ >= Stage::terminated && handler_ == nullptr};
    // What it has left behind goes too.
    advance(Stage::terminated);
    check_.set(Duration());
  }

  /// Lets go of all that it holds, which kills what is left of the group.
  void release() {
    stage_ = Stage::gone;
    handler_ = nullptr;
    grace_.cancel();
    check_.cancel();
    input_.reset();
    output_.reset();
    log_.reset();
    kill_pipe_ = {};
    confinement_.reset();
  }

 private:
  enum class Stage : std::uint8_t { running, asked, terminated, killed, gone };

  void advance(Stage stage) {
    if (stage <= stage_) return;
    stage_ = stage;
    input_->finish_writing();
    resume();
    if (stage > Stage::asked && !group_is_empty())
      kill(-pid_, stage == Stage::terminated ? SIGTERM : SIGKILL);
    grace_.set(kGrace);
  }

  /// Once it is, its number may be another's.
  bool group_is_empty() {
    group_is_empty_ = group_is_empty_ || (exit_ && kill(-pid_, 0) != 0);
    return group_is_empty_;
  }

  void on_grace_over() {
    if (stage_ == Stage::killed) {
      finish();
    } else {
      advance(stage_ == Stage::asked ? Stage::terminated : Stage::killed);
    }
  }

  /// After the exit, its last output is read; but one that it left behind may hold the pipes open.
  void check() {
    constexpr int kMostChecks = 10;
    const bool heard_all = (!output_ && log_->ended()) || ++checks_ > kMostChecks;
    if (heard_all) report_exit();
    if (heard_all && group_is_empty()) {
      finish();
    } else {
      check_.set(Duration());
    }
  }

  void report_exit() {
    if (Child::Handler* handler = std::exchange(handler_, nullptr))
      handler->on_exit(exit_.value_or(Exit{1, true}));
  }

  void finish() {
    report_exit();
    release();
    supervisor_.children_.erase(this);
  }

  void on_data(std::string_view bytes) override {
    if (handler_ != nullptr) handler_->on_output(bytes);
  }
  void on_closed(std::string_view /*error*/) override {
    output_.reset();
    report_closed_stream();
  }

  void report_closed_stream() {
    if (handler_ != nullptr) handler_->on_stream_closed();
  }

  struct InputWatcher final : Stream::Handler {
    explicit InputWatcher(Process& owner) : process(owner) {}
    void on_closed(std::string_view /*error*/) override { process.report_closed_stream(); }
    Process& process;
  };

  ChildSupervisor& supervisor_;
  Child::Handler* handler_;
  pid_t pid_;
  std::string label_;
  std::array<os::Descriptor, 2> kill_pipe_;
  std::unique_ptr<os::Confinement> confinement_;
  InputWatcher input_watcher_{*this};
  StreamPtr input_;
  StreamPtr output_;
  std::optional<ChildLog> log_;
  Stage stage_ = Stage::running;
  std::optional<Exit> exit_;
  bool group_is_empty_ = false;
  int checks_ = 0;
  Timer grace_{supervisor_.loop_, [this] { shared_from_this()->on_grace_over(); }};
  Timer check_{supervisor_.loop_, [this] { shared_from_this()->check(); }};
};

ChildSupervisor::ChildSupervisor(Loop& loop, os::ProtectedPaths paths)
    : loop_(loop), on_death_(loop, SIGCHLD, [this] { reap(); }), protected_(std::move(paths)) {
  os::adopt_orphans();
}

ChildSupervisor::~ChildSupervisor() {
  for (const auto& [key, child] : children_) child->release();
}

std::shared_ptr<Child> ChildSupervisor::spawn(const os::Launch& launch, Child::Handler& handler) {
  if (launch.sandbox.is_on && !watch_) {
    watch_ = std::make_unique<Watch>(loop_);
    await_changes();
  }
  if (launch.sandbox.is_on) unguarded_ = watch_->files.follow(protected_).unguarded;
  auto child =
      std::make_shared<Process>(*this, os::spawn(launch, protected_), launch.command.front(), handler);
  children_.emplace(child.get(), child);
  return child;
}

void ChildSupervisor::protect(os::ProtectedPaths paths) {
  protected_ = std::move(paths);
  if (watch_) renew_confinements();
}

void ChildSupervisor::await_changes() {
  watch_->readiness.async_wait(asio::posix::stream_descriptor::wait_read,
                               watch_->lifetime.guard([this](const ErrorCode& /*error*/) {
                                 await_changes();
                                 if (watch_->files.has_changes()) renew_confinements();
                               }));
}

void ChildSupervisor::renew_confinements() {
  std::optional<os::Layout> layout;
  try {
    layout = watch_->files.follow(protected_);
    unguarded_ = layout->unguarded;
  } catch (const std::runtime_error& error) {
    log::error("{}", error.what());
  }
  for (const auto& [key, child] : children_) child->renew_confinement(layout);
}

void ChildSupervisor::reap() {
  int status = 0;
  for (pid_t pid = 0; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
    for (const auto& [key, child] : children_) {
      if (child->leads(pid)) child->on_reaped(status);
    }
  }
}

}  // namespace callgate::net
