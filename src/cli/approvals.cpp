#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <termios.h>
#include <unistd.h>

#include <iostream>
#include <set>
#include <thread>

#include "callgate/approval/request.h"
#include "callgate/base/unicode.h"
#include "callgate/os/process.h"
#include "commands.h"
#include "options.h"
#include "output.h"
#include "state.h"

namespace callgate::cli {
namespace {

using State = store::Approval::State;

class ApprovalQueue {
 public:
  ApprovalQueue(const Arguments& arguments, StoreUse use)
      : arguments_(arguments), store_(open_store(arguments, use)) {}

  /// Oldest first, without their calls.
  std::vector<store::Approval> pending() { return approval::pending_among(all()); }

  /// Nothing, if it has ended meanwhile.
  std::optional<store::Approval> whole(const std::string& id) {
    auto found = store_->run_or_throw(store::PollRequest{.ids = {id}, .with_params = true}).approvals;
    return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
  }

  /// The id that was typed, or whose start was.
  std::string chosen() {
    constexpr std::size_t kShortest = 4;
    const std::string typed = text::lower(
        arguments_.required("ID", "say which request; `callgate approvals list` shows their ids"));
    if (typed.size() < kShortest)
      throw std::runtime_error("that could be any request; give at least four characters of its id");
    std::vector<std::string> ids;
    for (const store::Approval& request : all()) {
      if (request.id.starts_with(typed)) ids.push_back(request.id);
    }
    if (ids.size() == 1) return ids.front();
    throw std::runtime_error(
        ids.empty()
            ? fmt::format("there is no request {}; it may have expired, or be under other --state-* flags",
                          text::quote(typed))
            : fmt::format("several requests start with {}; give more of the id", typed));
  }

  void decide(const std::string& id, State state, const std::string& note) {
    check_recordable(arguments_);
    std::vector<approval::Standing> standing;
    if (const auto asked =
            state == State::approved && arguments_.typed("remember") ? whole(id) : std::nullopt)
      standing = approval::Standing::for_request(*asked, os::who_runs_this(),
                                                 arguments_.duration("remember", Duration()));
    const auto outcome = store_->run_or_throw(store::Decide{id, state, os::who_runs_this(), note});
    if (outcome.approvals.empty())
      throw std::runtime_error(fmt::format("request {} has expired; the agent must send the call again", id));
    const store::Approval& request = outcome.approvals.front();
    if (outcome.status != store::Outcome::Status::done) {
      throw std::runtime_error(fmt::format(
          "request {} is already {}, as {} decided{}", id, store::to_string(request.state), request.by,
          request.state == State::denied ? "; `approvals expire` lets the agent ask again" : ""));
    }
    record_act(arguments_, approval::audit_record(request));
    fmt::print("{} {}: {}\n", store::to_string(state), id, text::printable(approval::about(request, "tool")));
    for (const approval::Standing& each : standing) {
      each.save(*store_);
      record_act(arguments_, each.audit_record("remember", each.by));
      fmt::print("remembered {} until {}\n", text::printable(each.hint), TimeZone().format(each.expires));
    }
    if (!standing.empty()) fmt::print("Rules that are not about a destination will still ask.\n");
  }

  std::vector<approval::Standing> standing() { return cli::list_standing(store_.get(), arguments_); }

  void forget() {
    const std::string typed =
        text::lower(arguments_.required("ID", "say which; `callgate approvals standing` shows their ids"));
    auto meant = standing();
    std::erase_if(meant, [&](const approval::Standing& each) {
      return typed.size() < 4 || !each.id.starts_with(typed);
    });
    if (meant.empty())
      throw std::runtime_error(
          fmt::format("no standing approval has the id {}; give at least 4 characters of one from `callgate "
                      "approvals standing`",
                      text::quote(typed)));
    for (const approval::Standing& each : meant) {
      each.withdraw(*store_);
      record_act(arguments_, each.audit_record("forget", os::who_runs_this()));
      fmt::print("forgot {}: {} to {}\n", each.id, text::printable(each.tool), text::printable(each.hint));
    }
  }

  Time now;

 private:
  std::vector<store::Approval> all() {
    if (!store_) {
      warn_of_no_state();
      return {};
    }
    auto outcome = store_->run_or_throw(store::PollRequest{.all = true});
    now = outcome.now;

    std::erase_if(outcome.approvals, [this](const store::Approval& request) {
      const auto differs = [&](const char* field) {
        return arguments_.has(field) && arguments_.text(field) != approval::about(request, field);
      };
      return differs("server") || differs("caller");
    });
    return std::move(outcome.approvals);
  }

  const Arguments& arguments_;
  std::unique_ptr<store::Store> store_;
};

void list(ApprovalQueue& queue, bool as_json) {
  constexpr std::size_t kLongestExcerpt = 60;
  json::Tree listed = json::Tree::array();
  std::vector<Row> rows{{"ID", "SERVER", "CALLER", "TOOL", "LEFT", "ARGUMENTS"}};
  for (const store::Approval& each : queue.pending()) {
    const auto request = queue.whole(each.id);
    if (!request || request->state != State::pending) continue;
    if (as_json) listed.push_back(approval::to_json(*request, approval::Detail::whole));
    rows.push_back(
        {request->id, approval::about(*request, "server"), approval::about(*request, "caller"),
         approval::about(*request, "tool"), format_duration(request->expires - queue.now),
         text::excerpt(approval::arguments_json(*request, approval::Detail::whole), kLongestExcerpt)});
  }
  if (as_json) {
    print_json(listed);
  } else {
    print_list(std::move(rows), "No request is waiting.");
  }
}

void show(ApprovalQueue& queue, bool as_json) {
  const auto request = queue.whole(queue.chosen());
  if (!request) throw std::runtime_error("the request has just expired; the agent must send the call again");
  fmt::print("{}", as_json ? json::dump(approval::to_json(*request, approval::Detail::whole)) + "\n"
                           : approval::describe(*request, queue.now));
}

void show_standing(ApprovalQueue& queue, bool as_json) {
  const auto all = queue.standing();
  std::vector<Row> rows{{"ID", "SERVER", "CALLER", "TOOL", "DESTINATION", "UNTIL", "BY"}};
  for (const approval::Standing& each : all)
    rows.push_back(
        {each.id, each.server, each.caller, each.tool, each.hint, TimeZone().format(each.expires), each.by});
  if (as_json) {
    print_json(json::array_of(all, &approval::Standing::to_json));
  } else {
    print_list(std::move(rows), "There is no standing approval.");
  }
}

/// False at the end of the input.
bool ask_about(const store::Approval& request, ApprovalQueue& queue) {
  const bool at_terminal = isatty(STDIN_FILENO) != 0;
  fmt::print("\n{}{}\n", at_terminal ? "\a" : "", approval::describe(request, queue.now));
  // What was typed before the request was shown is no answer to it.
  if (at_terminal) tcflush(STDIN_FILENO, TCIFLUSH);
  for (std::string line;;) {
    fmt::print("approve, deny or skip? (a, d or s; or the whole word and a note) ");
    std::ignore = std::fflush(stdout);
    if (!std::getline(std::cin, line)) return false;
    const auto typed = text::trim(line);
    const std::string word = text::lower(typed.substr(0, typed.find(' ')));
    // "a bit large" is no approval.
    const bool approves =
        word == "approve" || (word.size() == typed.size() && text::is_among(word, {"a", "y", "yes"}));
    if (word == "s" || word == "skip") return true;
    if (!approves && !text::is_among(word, {"d", "deny", "n", "no"})) continue;
    queue.decide(request.id, approves ? State::approved : State::denied,
                 text::excerpt(text::trim(typed.substr(word.size())), kLongestNote));
    return true;
  }
}

/// Outlasts a store that is down for a while.
void watch(ApprovalQueue& queue) {
  fmt::print(stderr, "Waiting for requests. Ctrl-C stops.\n");
  std::set<std::string> seen;
  for (std::string last_error;; std::this_thread::sleep_for(Duration(200))) {
    try {
      std::set<std::string> waiting;
      for (const store::Approval& each : queue.pending()) {
        waiting.insert(each.id);
        const auto request = seen.insert(each.id).second ? queue.whole(each.id) : std::nullopt;
        if (request && request->state == State::pending && !ask_about(*request, queue)) return;
      }
      seen = std::move(waiting);
    } catch (const std::runtime_error& error) {
      if (std::exchange(last_error, error.what()) != error.what()) print_error(last_error);
      seen.clear();
    }
    std::ignore = std::fflush(stdout);
  }
}

int approvals(const Arguments& arguments) {
  const std::string action = arguments.choice(
      "ACTION", {"list", "show", "approve", "deny", "expire", "watch", "standing", "forget"});
  if (action.empty())
    throw UsageError("say what to do: list, show, approve, deny, expire, watch, standing or forget");
  if (arguments.typed("remember") && action != "approve")
    throw UsageError("--remember is for `approvals approve`; leave it out");
  if (arguments.has("ID") && text::is_among(action, {"list", "watch", "standing"}))
    throw UsageError(fmt::format("`approvals {}` takes no id; use `show`", action));
  ApprovalQueue queue(arguments, action == "watch" ? StoreUse::change : StoreUse::inspect);
  if (action == "list") list(queue, arguments.toggle("json"));
  if (action == "show") show(queue, arguments.toggle("json"));
  if (action == "watch") watch(queue);
  if (action == "standing") show_standing(queue, arguments.toggle("json"));
  if (action == "forget") queue.forget();
  if (action == "approve") queue.decide(queue.chosen(), State::approved, read_note(arguments));
  if (action == "deny") queue.decide(queue.chosen(), State::denied, read_note(arguments));
  if (action == "expire") queue.decide(queue.chosen(), State::expired, read_note(arguments));
  return kSuccess;
}

}  // namespace

Command approvals_command() {
  using Kind = Flag::Kind;
  return {
      "approvals", "Lists, shows and decides requests for approval",
      stored_state_flags(
          {{"ACTION", "list|show|approve|deny|expire|watch|standing|forget", "What to do", Kind::positional},
           {"ID", "", "A request's id, or its first characters", Kind::positional},
           {"note", "TEXT", "Recorded; with a denial, also told to the agent"},
           {"remember", "TIME", "Let this caller use this tool on these destinations for so long, as 1h"},
           {"json", "", "Print JSON", Kind::toggle}}),
      approvals};
}

}  // namespace callgate::cli
