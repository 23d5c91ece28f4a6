#include "merged_list.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "account_call.h"
#include "callgate/json/writer.h"
#include "callgate/router/search.h"

namespace callgate::router {
namespace {

class Gathering final : public Stage {
 public:
  Gathering(net::Loop& loop, const std::vector<Link*>& links, mcp::List list, Present present,
            Receiver& receiver)
      : Stage(receiver), loop_(loop), present_(std::move(present)), deadline_(loop, [this] { finish(); }) {
    for (Link* link : links) parts_.emplace_back(*this, *link, list);
  }

  void start() {
    for (Part& part : parts_) part.listing.await(part.waiter);
    on_progress();
  }

 private:
  struct Part {
    Part(Gathering& whole, Link& link, mcp::List list)
        : server(link.server().name),
          listing(link.listing(list)),
          waiter(whole.loop_, [&whole] { whole.on_progress(); }) {}

    std::string server;
    Listing& listing;
    Listing::EntriesWaiter waiter;
  };

  /// A fetch that an earlier request began has only the rest of its time, so a hung server delays one list.
  void on_progress() {
    auto due = net::Clock::time_point::min();
    for (const Part& part : parts_) {
      if (part.waiter.is_linked()) due = std::max(due, part.listing.due());
    }
    if (due > loop_.now()) {
      deadline_.set(due);
    } else {
      finish();
    }
  }

  void finish() {
    Gathered all;
    for (const Part& part : parts_) {
      if (const auto& listed = part.waiter.value) {
        all.entries.insert(all.entries.end(), listed->all.begin(), listed->all.end());
      } else {
        part.listing.note_missed();
        all.missing.push_back(part.server);
      }
    }
    Response response = present_(all);
    stop();
    respond(std::move(response));
  }

  void cancel() override {
    stop();
    Stage::cancel();
  }

  void stop() {
    deadline_.cancel();
    parts_.clear();
  }

  net::Loop& loop_;
  Present present_;
  std::deque<Part> parts_;
  net::Timer deadline_;
};

std::vector<std::string> connect_tools_among(std::span<const std::string_view> entries) {
  std::vector<std::string> names;
  for (const std::string_view entry : entries) {
    const auto name = json::find_span(entry, {"name"});
    if (text::contains(name, kConnectTool)) names.emplace_back(name);
  }
  return names;
}

std::string array_of_texts(std::span<const std::string_view> entries) {
  return json::list(entries, std::identity());
}

}  // namespace

net::FlowPtr gather(net::Loop& loop, const std::vector<Link*>& links, mcp::List list, Present present,
                    Receiver& receiver) {
  return start<Gathering>(loop, links, list, std::move(present), receiver);
}

Response list_of(const mcp::ListKind& kind, std::span<const std::string_view> entries) {
  return {json::with({}, kind.key, array_of_texts(entries))};
}

Response found_among(const Gathered& tools, std::string_view query, std::size_t most) {
  const auto found = search(tools.entries, query);
  json::Members answer;
  answer.raw("tools", array_of_texts(std::span(found).first(std::min(most, found.size()))));
  if (found.size() > most) answer.number("more", found.size() - most);
  if (!tools.missing.empty()) {
    answer.text("hint", fmt::format("The tools of {} could not be searched just now. Try again shortly.",
                                    text::join(tools.missing, ", ")));
  } else if (const auto connectors = connect_tools_among(tools.entries); !connectors.empty()) {
    answer.text(
        "hint",
        fmt::format("Some servers show their tools only once the user has connected an account, with {}.",
                    text::join(connectors, " or ")));
  } else if (found.empty()) {
    answer.text("hint", fmt::format("None of the {} tools has these words. Try others, or an empty query.",
                                    tools.entries.size()));
  }
  return tool_result(answer.object());
}

}  // namespace callgate::router
