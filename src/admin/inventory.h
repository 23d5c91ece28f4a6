#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "callgate/admin/site.h"
#include "callgate/catalog/record.h"
#include "callgate/config/config.h"
#include "callgate/gate/admission_steps.h"
#include "callgate/insight/survey.h"

namespace callgate::admin {

/// The latest scan of each server. Any thread may use it.
class Inventory {
 public:
  static constexpr std::chrono::minutes kGoodFor{5};
  /// After most failures, and for a command whose definitions decide calls, since each scan starts it anew.
  static constexpr std::chrono::seconds kBrieflyGoodFor{30};
  /// For a URL whose definitions decide calls. A fresh scan waits until the last is as old as this.
  static constexpr std::chrono::seconds kLeastInterval{2};
  static constexpr std::chrono::seconds kTimeout{20};

  struct Scan {
    Time time;
    /// Of the settings that it was made with.
    std::string signature;
    /// As View::Server had it then.
    std::uint64_t tool_news = 0;
    insight::Survey survey;
    std::optional<gate::ToolSet> definitions;
    std::optional<catalog::Record> record;
    std::string error;
    /// The server is down, so that a real call could not get its list either.
    bool is_down = false;

    [[nodiscard]] gate::event::ToolsFetched definition_of(const std::string& tool) const;
  };

  /// Blocks while the server is asked, through `way`. The answer, or the lack of one, counts for its health.
  std::shared_ptr<const Scan> scan(const config::Server& server, const View::Server& state,
                                   upstream::Server& way, bool fresh, const std::stop_token& stop);

  /// Null if there is none. It does not wait for one.
  std::shared_ptr<const Scan> latest(const std::string& server);

 private:
  struct Entry {
    bool is_scanning = false;
    std::shared_ptr<const Scan> latest;
  };

  std::mutex mutex_;
  std::condition_variable_any scanned_;
  std::map<std::string, Entry> entries_;
};

/// A tool of which nothing else is known.
catalog::Tool classify_name(std::string_view name);

/// Whether callgate has an OAuth sign-in of its own for the server, or can get one without a person.
bool has_sign_in(const config::Server& server);

/// With no secret: its origin, or its program.
std::string describe_upstream(const upstream::Settings& settings);

}  // namespace callgate::admin
