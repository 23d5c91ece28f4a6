#include "callgate/insight/survey.h"

#include <fmt/format.h>

#include "callgate/base/unicode.h"
#include "callgate/document/node.h"
#include "callgate/gate/own_exchange.h"
#include "callgate/gate/own_messages.h"
#include "callgate/json/reader.h"
#include "callgate/json/spans.h"
#include "callgate/mcp/lists.h"
#include "callgate/os/log.h"
#include "callgate/secrets/detector.h"

namespace callgate::insight {
namespace {

using Answer = gate::OwnExchange::Answer;

Survey read_hello(std::string_view hello) {
  const auto capabilities = json::find_span(hello, {"capabilities"});
  auto info = json::find_span(hello, {"serverInfo"});
  if (info.empty()) info = json::find_span(hello, {"_meta", mcp::kServerInfoKey});
  Survey survey{{.name = json::unquote(json::find_span(info, {"name"})),
                 .version = json::unquote(json::find_span(info, {"version"})),
                 .revision = json::unquote(json::find_span(hello, {"protocolVersion"})),
                 .instructions = json::unquote(json::find_span(hello, {"instructions"}))}};
  survey.has_resources = json::find_span(capabilities, {"resources"}).starts_with('{');
  survey.has_prompts = json::find_span(capabilities, {"prompts"}).starts_with('{');
  for (const json::Span& capability : json::member_spans(capabilities))
    survey.capabilities.push_back(capability.key);
  return survey;
}

class Surveyor {
 public:
  Surveyor(net::Loop& loop, gate::Upstream& upstream, Duration timeout, std::stop_token stop)
      : loop_(loop), upstream_(upstream), timeout_(timeout), stop_(std::move(stop)) {}

  /// In whichever revision the server speaks.
  Survey open_session() {
    const Answer opening = ask(own_messages_.hello());
    if (opening.result.empty()) {
      own_messages_ = {std::string(mcp::kFirstStateless), ""};
      const std::string hello = ask(own_messages_.hello()).result;
      if (hello.empty()) throw Unlisted(opening.failure, opening.status);
      Survey survey = read_hello(hello);
      survey.revision = mcp::kFirstStateless;
      return survey;
    }
    Survey survey = read_hello(opening.result);
    own_messages_ = {mcp::is_stateless_revision(survey.revision) || survey.revision.empty()
                         ? std::string(mcp::kLastWithSessions)
                         : survey.revision,
                     opening.session};
    has_session_ = !opening.session.empty();
    ask(own_messages_.initialized());
    return survey;
  }

  /// Each entry of all its pages, as JSON text. Empty if the server has no such method.
  std::vector<std::string> list(const mcp::ListKind& kind) {
    const auto deadline = net::Clock::now() + (4 * timeout_);
    std::vector<std::string> entries;
    std::set<std::string> cursors;
    std::optional<std::string> cursor;
    for (std::size_t size = 0;;) {
      const Answer page = ask(own_messages_.list(kind.method, mcp::Id::from_integer(++id_), cursor));
      if (!cursor && json::find_span(page.error, {"code"}) == std::to_string(mcp::kMethodNotFound)) return {};
      if (page.result.empty()) throw Unlisted(page.failure, page.status);
      const auto listed = json::find_span(page.result, {kind.key});
      const auto next = json::find_span(page.result, {"nextCursor"});
      if ((!listed.starts_with('[') && listed != "null") ||
          (!next.empty() && !next.starts_with('"') && next != "null"))
        throw Unlisted("its list is malformed; fix the server", 0);
      for (const auto entry : json::element_spans(listed)) entries.emplace_back(entry);
      cursor = json::unquote(next);
      size += page.result.size();
      if (cursor->empty() && size <= Survey::kMaxSize) return entries;
      if (!cursors.insert(*cursor).second)
        throw Unlisted("its list does not end, as a cursor comes round again", 0);
      if (size > Survey::kMaxSize || cursors.size() >= Survey::kMostPages || net::Clock::now() > deadline)
        throw Unlisted(fmt::format("its list does not end within {} pages, {} or {}", Survey::kMostPages,
                                   format_size(Survey::kMaxSize), format_duration(4 * timeout_)),
                       0);
    }
  }

  /// What it fails to list is left out, and so is not allowed.
  std::vector<std::string> list_names(mcp::List which, Survey& survey) {
    const mcp::ListKind& kind = mcp::kind_of(which);
    std::vector<std::string> names;
    try {
      for (const std::string& entry : list(kind))
        survey.other_definitions.emplace(
            names.emplace_back(json::unquote(json::find_span(entry, {kind.name_key}))), entry);
    } catch (const Unlisted&) {
      log::warn("{} failed, so none of those is allowed; add them by hand", kind.method);
    }
    return names;
  }

  void end_session() {
    if (has_session_) ask(own_messages_.end_session());
  }

 private:
  /// Runs the loop until the answer has come.
  Answer ask(gate::Judged message) {
    Answer answer;
    gate::OwnExchange exchange(loop_, upstream_, std::move(message), timeout_, Survey::kMaxSize,
                               Lease(budget_), [&](Answer given) {
                                 answer = std::move(given);
                                 loop_.stop();
                               });
    net::Timer watch(loop_, [&] {
      if (stop_.stop_requested()) exchange.end("it was called off");
      watch.set(Duration());
    });
    if (stop_.stop_possible()) watch.set(Duration());
    loop_.run();
    if (!answer.error.empty())
      answer.failure =
          "the server answered " + text::quote(json::unquote(json::find_span(answer.error, {"message"})));
    answer.failure = secrets::mask(answer.failure);
    return answer;
  }

  net::Loop& loop_;
  gate::Upstream& upstream_;
  Duration timeout_;
  std::stop_token stop_;
  Budget budget_{Survey::kMaxSize};
  gate::OwnMessages own_messages_{std::string(mcp::kLastWithSessions), ""};
  std::int64_t id_ = 0;
  bool has_session_ = false;
};

}  // namespace

Survey survey_server(net::Loop& loop, gate::Upstream& upstream, Duration timeout, Depth depth,
                     const std::stop_token& stop) {
  Surveyor surveyor(loop, upstream, timeout, stop);
  Survey survey = surveyor.open_session();
  survey.tools = surveyor.list(mcp::kind_of(mcp::List::tools));
  if (depth == Depth::everything && survey.has_resources) {
    survey.resources = surveyor.list_names(mcp::List::resources, survey);
    survey.templates = surveyor.list_names(mcp::List::templates, survey);
  }
  if (depth == Depth::everything && survey.has_prompts)
    survey.prompts = surveyor.list_names(mcp::List::prompts, survey);
  surveyor.end_session();
  return survey;
}

catalog::Record record_of(const Survey& survey, std::string label) {
  if (survey.tools.size() > catalog::Record::kMostTools)
    throw std::runtime_error(
        fmt::format("it has {} tools, and a scan takes {} at most; give `scan --from` a part of its list",
                    survey.tools.size(), catalog::Record::kMostTools));
  catalog::Record record{survey, std::move(label)};
  for (const std::string& tool : survey.tools) record.tools.push_back(catalog::classify(tool));
  return record;
}

Survey read_survey(const std::string& file, std::string_view bytes) {
  if (bytes.size() > Survey::kMaxSize) {
    throw std::runtime_error(fmt::format("{} is larger than {}; give a saved tools/list result", file,
                                         format_size(Survey::kMaxSize)));
  }
  document::Report report(file);
  const auto text = document::decode(bytes, report);
  if (text && json::Reader().well_formed(*text)) {
    for (const auto list : {json::find_span(*text, {"result", "tools"}), json::find_span(*text, {"tools"}),
                            text::trim(*text)}) {
      if (!list.starts_with('[')) continue;
      if (json::find_span(*text, {"nextCursor"}).starts_with('"') ||
          json::find_span(*text, {"result", "nextCursor"}).starts_with('"'))
        log::warn("{} is one page of a longer list, so some tools are missing", file);
      Survey survey;
      for (const auto tool : json::element_spans(list)) survey.tools.emplace_back(tool);
      return survey;
    }
  }
  throw std::runtime_error(
      file +
      R"( is not a saved tools/list result; it should be JSON such as {"tools": [{"name": "search"}]})");
}

}  // namespace callgate::insight
