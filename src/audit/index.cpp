#include "callgate/audit/index.h"

#include <algorithm>
#include <set>
#include <tuple>
#include <unordered_map>

#include "callgate/audit/filter.h"
#include "callgate/base/text.h"
#include "callgate/base/unicode.h"
#include "callgate/json/reader.h"
#include "callgate/policy/pattern.h"

namespace callgate::audit {
namespace {

using Steady = std::chrono::steady_clock;

constexpr std::size_t kLongestName = 256;

std::string_view subject_kind(json::Value record) {
  if (record["status"].given()) return "auth";
  if (record["tool"].exists()) return "tool";
  const auto section = record["section"].string();
  if (section == "prompts") return "prompt";
  return section == "resources" ? "resource" : "other";
}

Duration step_for(Duration span) {
  constexpr int kMostSteps = 100;
  for (const int seconds :
       {1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200}) {
    if (span <= std::chrono::seconds(seconds * kMostSteps)) return std::chrono::seconds(seconds);
  }
  return std::chrono::ceil<std::chrono::days>(span / kMostSteps);
}

/// Keeps the newest rows that it is offered, of those before a position.
class Newest {
 public:
  Newest(std::size_t most, const std::optional<Position>& before) : most_(most), before_(before) {}

  void offer(Time time, const std::string& file, std::uint64_t offset) {
    if (before_ && std::tie(time, file, offset) >= std::tie(before_->time, before_->file, before_->offset)) {
      ++passed_over;
      return;
    }
    if (kept_.size() == most_ && time < kept_.begin()->time) return;
    kept_.insert({time, file, offset});
    if (kept_.size() > most_) kept_.erase(kept_.begin());
  }

  [[nodiscard]] std::vector<Position> take() const { return {kept_.rbegin(), kept_.rend()}; }

  std::uint64_t passed_over = 0;

 private:
  std::size_t most_;
  const std::optional<Position>& before_;
  std::set<Position> kept_;
};

using RefusalCounts = std::map<std::pair<std::string_view, std::string_view>, std::uint64_t>;

std::vector<Activity::Refused> most_of(const RefusalCounts& counts) {
  constexpr std::size_t kShown = 10;
  std::vector<std::pair<RefusalCounts::key_type, std::uint64_t>> most(std::min(kShown, counts.size()));
  std::partial_sort_copy(
      counts.begin(), counts.end(), most.begin(), most.end(), [](const auto& a, const auto& b) {
        return a.second != b.second ? a.second > b.second : a.first.second < b.first.second;
      });
  std::vector<Activity::Refused> refused;
  refused.reserve(most.size());
  for (const auto& [names, count] : most)
    refused.push_back({std::string(names.first), std::string(names.second), count});
  return refused;
}

}  // namespace

/// One file's decisions.
struct Index::Segment {
  /// All that a query can tell decisions apart by, but for their times.
  struct Kind {
    std::string server;
    std::string caller;
    /// The tool, resource or prompt, or else the method.
    std::string tool;
    std::string method;
    std::string_view kind;
    std::string code;
    std::size_t outcome;
  };
  struct Row {
    Time time;
    std::uint64_t offset : 40;
    std::uint64_t kind : 24;
  };

  std::string file;
  std::uint64_t read = 0;
  std::vector<Row> rows;
  std::vector<Kind> kinds;
  std::unordered_map<std::string, std::uint32_t> numbers;
  std::unordered_map<std::string, Ruling> rulings;
  std::size_t text_memory = 0;

  [[nodiscard]] std::size_t memory() const { return (rows.capacity() * sizeof(Row)) + text_memory; }

  /// False if the time or the memory ran out first.
  bool read_on(const std::string& path, Steady::time_point deadline, std::size_t room) {
    constexpr std::size_t kLinesPerCheck = 1024;
    LineReader lines(path, read);
    json::Reader reader;
    InstantReader instants;
    std::string key;
    for (std::size_t count = 1; const auto line = lines.next(); ++count) {
      const std::uint64_t offset = std::exchange(read, lines.offset());
      if (const auto frame = Frame::of(*line);
          frame && text::is_among(frame->type, {"decision", "auth", "approval"})) {
        const json::Value record = reader.read(*line).root;
        note_ruling(frame->type, record);
        if (const auto kind = frame->type == "approval" ? std::nullopt : kind_of(record, key))
          rows.push_back({instants.read(frame->time), offset, *kind});
      }
      if (count % kLinesPerCheck == 0 && (Steady::now() > deadline || memory() > room)) return false;
    }
    return true;
  }

  /// The call that uses an approval tells of it too, in case it was given on another machine.
  void note_ruling(std::string_view type, json::Value record) {
    const auto by = record[type == "approval" ? "by" : "approved_by"];
    if (!by.exists()) return;
    const Ruling ruling{std::string(type == "approval" ? record["outcome"].string() : "approved"),
                        std::string(by.string().substr(0, kLongestName))};
    rulings[std::string(record["approval_id"].string())] = ruling;
    text_memory += 2 * (sizeof(Ruling) + ruling.by.size());
  }

  std::optional<std::uint32_t> kind_of(json::Value record, std::string& key) {
    const auto field = [record](std::string_view name) {
      return record[name].string().substr(0, kLongestName);
    };
    const auto kind = subject_kind(record);
    const auto method = field("method");
    const auto named = field(kind == "tool" ? "tool" : "target");
    const auto tool = kind == "other" ? method : named;
    const auto code = kind == "auth" ? auth_code_of(record) : field("code");
    const auto outcome = kind == "auth" ? "denied" : outcome_in(record);
    const auto server = field("server");
    const auto caller = field("caller");
    key.clear();
    for (const auto each : {server, caller, tool, method, code, outcome}) key.append(each).push_back('\0');
    if (const auto known = numbers.find(key); known != numbers.end()) return known->second;
    const auto column = static_cast<std::size_t>(std::ranges::find(kOutcomes, outcome) - kOutcomes.begin());
    if (column == kOutcomes.size()) return std::nullopt;
    kinds.push_back({std::string(server), std::string(caller), std::string(tool), std::string(method), kind,
                     std::string(code), column});
    text_memory += 2 * (sizeof(Kind) + key.size());
    return numbers[key] = static_cast<std::uint32_t>(kinds.size() - 1);
  }

  void count(const Query& query, Activity& activity, Newest& newest, RefusalCounts& refusals) const {
    const std::string caller = text::fold_case(query.caller.substr(0, kLongestName));
    const std::string tool = text::fold_case(query.tool.substr(0, kLongestName));
    const auto is = [](std::string_view wanted, std::string_view value) {
      return wanted.empty() || wanted == value;
    };
    const auto fits = [](std::string_view pattern, std::string_view name) {
      return pattern.empty() || policy::matches(pattern, text::fold_case(name));
    };
    struct KindCount {
      bool is_wanted;
      std::uint8_t outcome;
      std::uint64_t rows = 0;
    };
    std::vector<KindCount> counts;
    counts.reserve(kinds.size());
    for (const Kind& kind : kinds) {
      counts.push_back({is(query.server, kind.server) && is(query.code, kind.code) &&
                            is(query.outcome, kOutcomes.at(kind.outcome)) && is(query.kind, kind.kind) &&
                            fits(caller, kind.caller) && (fits(tool, kind.tool) || tool == kind.method),
                        static_cast<std::uint8_t>(kind.outcome)});
    }
    for (std::size_t i = rows.size(); i-- > 0;) {
      const Row& row = rows[i];
      KindCount& count = counts[row.kind];
      if (!count.is_wanted || row.time < query.since || row.time >= query.until) continue;
      ++count.rows;
      ++activity.chart[static_cast<std::size_t>((row.time - activity.start) / activity.step)][count.outcome];
      newest.offer(row.time, file, row.offset);
    }
    for (std::size_t i = 0; i < kinds.size(); ++i) {
      activity.totals.at(kinds[i].outcome) += counts[i].rows;
      if (counts[i].rows > 0 && kOutcomes.at(kinds[i].outcome) == "denied" && kinds[i].kind != "auth")
        refusals[{kinds[i].server, kinds[i].tool}] += counts[i].rows;
    }
  }
};

Index::Index(std::string folder) : folder_(std::move(folder)) {}
Index::~Index() = default;

/// Returns the segments in question, newest first.
std::vector<Index::Segment*> Index::catch_up(const Query& query, Activity& activity) {
  auto parts = list_parts(folder_);
  const auto order = [](const Part& part) { return std::tie(part.day, part.chain, part.number); };
  std::ranges::sort(parts, std::greater(), order);

  const std::string first_day = day_of(query.since);
  const std::string last_day = day_of(query.until);
  const auto deadline = Steady::now() + kReadingTime;
  auto earlier = std::exchange(segments_, {});
  std::vector<Segment*> chosen;
  std::size_t memory = 0;
  std::uint64_t all = 0;
  std::uint64_t unread = 0;
  for (const Part& part : parts) {
    const std::string path = part.path_in(folder_);
    const auto found = part.day < first_day || part.day > last_day || activity.truncated
                           ? std::nullopt
                           : part.size_in(folder_);
    if (!found) continue;
    const std::uint64_t size = *found;
    auto& segment = segments_[part.name()] = std::move(earlier[part.name()]);
    if (!segment || segment->read > size) segment = std::make_unique<Segment>(Segment{.file = part.name()});
    const bool is_whole =
        segment->read == size || (memory + segment->memory() <= kMostMemory && Steady::now() < deadline &&
                                  segment->read_on(path, deadline, kMostMemory - memory));
    memory += segment->memory();
    activity.truncated = memory > kMostMemory;
    all += size;
    if (!is_whole && !activity.truncated) unread += size - std::min(size, segment->read);
    chosen.push_back(segment.get());
  }
  // Others may be asking about other days.
  for (const Part& part : parts) {
    auto& segment = earlier[part.name()];
    if (!segment || memory + segment->memory() > kMostMemory) continue;
    memory += segment->memory();
    segments_[part.name()] = std::move(segment);
  }
  if (unread > 0) activity.progress = static_cast<int>((all - unread) * 100 / all);
  return chosen;
}

Activity Index::ask(const Query& query) {
  const std::lock_guard lock(mutex_);
  asked_ = Steady::now();
  Activity activity{.step = step_for(query.until - query.since)};
  const Duration into_step =
      ((query.since.time_since_epoch() % activity.step) + activity.step) % activity.step;
  activity.start = query.since - into_step;
  activity.chart.resize(
      static_cast<std::size_t>((query.until - Duration(1) - activity.start) / activity.step) + 1);
  Newest newest(query.limit + 1, query.before);
  RefusalCounts refusals;
  for (const Segment* segment : catch_up(query, activity)) segment->count(query, activity, newest, refusals);
  activity.page = newest.take();
  activity.newer = newest.passed_over;
  activity.has_more = activity.page.size() > query.limit;
  if (activity.has_more) activity.page.pop_back();
  activity.most_refused = most_of(refusals);
  return activity;
}

std::optional<std::map<std::string, Ruling>> Index::find_rulings(const std::set<std::string>& ids,
                                                                 Time since) {
  const std::lock_guard lock(mutex_);
  asked_ = Steady::now();
  Activity activity;
  std::map<std::string, Ruling> found;
  for (const Segment* segment : catch_up({since, wall_clock()}, activity)) {
    for (const std::string& id : ids) {
      if (const auto ruling = segment->rulings.find(id); ruling != segment->rulings.end())
        found.insert(*ruling);
    }
  }
  return activity.progress == 100 && !activity.truncated ? std::optional(std::move(found)) : std::nullopt;
}

void Index::forget_if_unused() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (lock && Steady::now() - asked_ > kKeptFor) segments_.clear();
}

}  // namespace callgate::audit
