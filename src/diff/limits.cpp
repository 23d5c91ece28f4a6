#include "limits.h"

#include <algorithm>
#include <map>

#include "calls.h"

namespace callgate::diff {
namespace {

using policy::Counter;

/// The most that summer time can add to a window, or take from it.
Duration clock_change(const Counter& counter) {
  const Duration hour = std::chrono::hours(1);
  return counter.window.calendar && counter.window.length > hour && counter.zone.name() != TimeZone().name()
             ? hour
             : Duration();
}

/// Whether each of the shorter windows lies within one of the longer.
bool are_aligned(const Counter& one, const Counter& other) {
  // Windows that open with a call open together only if the same calls count.
  if (!one.window.calendar || !other.window.calendar) return one.identity == other.identity;
  const auto [shorter, longer] = std::minmax(one.window.length, other.window.length);
  return (one.zone.name() == other.zone.name() || shorter < std::chrono::hours(1)) &&
         (shorter != kWeek || longer == kWeek);
}

/// How many windows of `inner` one of `outer` can touch.
std::uint64_t windows_touched(const Counter& inner, const Counter& outer) {
  const auto count = [](Duration span, Duration each) {
    return static_cast<std::uint64_t>((span + each - Duration(1)) / each);
  };
  const Duration length = inner.window.length;
  if (are_aligned(inner, outer))
    return count(
        outer.window.length + clock_change(outer) - std::min(clock_change(inner), clock_change(outer)),
        length);
  const Duration shortest = inner.window.calendar && length == kMonth ? 4 * kWeek : length;
  return count(outer.window.length + clock_change(outer), shortest - clock_change(inner)) + 1;
}

/// One policy's counters, as calls go by.
class SimulatedCounters {
 public:
  explicit SimulatedCounters(const policy::Policy& policy) : policy_(policy) {}

  /// Takes up a call, and returns how many times in a row it would be admitted.
  std::uint64_t room_for(const Call& call) {
    const Simulation simulation(policy_, call);
    charges_.clear();
    // A rule that reads a counter might turn on the way.
    is_exact = is_exact && simulation.decision.tests.empty();
    outcome = simulation.outcome();
    std::uint64_t room = simulation.admits() ? kEndless : 0;
    const Time now = call.at.value_or(usual_time());
    for (const policy::Charge& charge : simulation.decision.charges) {
      const Counter& counter = *charge.limit->counter;
      Count& count = counts_[{&counter, owner_of(counter, call)}];
      if (count.ends <= now)
        count = {Amount(), counter.window.calendar ? counter.zone.period(now, counter.window.length).ends
                                                   : now + counter.window.length};
      charges_.emplace_back(&count, charge.amount);
      const std::uint64_t fits = (charge.limit->most() - count.value).times(charge.amount);
      if (fits < room || (fits == room && count.ends > reopens)) reopens = count.ends;
      room = std::min(room, fits);
    }
    return room;
  }

  void charge(std::uint64_t times) {
    for (const auto& [count, amount] : charges_) count->value = count->value + amount * times;
  }

  static constexpr std::uint64_t kEndless = Amount().times(Amount());
  bool is_exact = true;
  /// These two are about the latest call. The time is when its tightest limit reopens.
  std::string outcome;
  Time reopens;

 private:
  struct Count {
    Amount value;
    Time ends;
  };

  static std::string owner_of(const Counter& counter, const Call& call) {
    if (counter.scope == policy::Scope::global) return {};
    return call.caller + (counter.scope == policy::Scope::session ? " " + call.session : "");
  }

  const policy::Policy& policy_;
  std::map<std::pair<const Counter*, std::string>, Count> counts_;
  std::vector<std::pair<Count*, Amount>> charges_;
};

enum class Spread : std::uint8_t { none, callers, sessions, time };

std::optional<Example> overrun_by(Spread spread, const policy::Policy& loose, const policy::Policy& strict,
                                  std::span<const Call> calls) {
  constexpr std::size_t kMostRounds = 200;
  SimulatedCounters admitting(loose);
  SimulatedCounters refusing(strict);
  std::vector<Call> earlier;
  for (std::size_t round = 0; round < (spread == Spread::none ? calls.size() : kMostRounds); ++round) {
    Call call = calls[round % calls.size()];
    if (spread == Spread::callers) call.caller = fmt::format("caller{}", round + 1);
    if (spread == Spread::sessions) call.session = std::to_string(round + 1);
    if (spread == Spread::time) call.at = round == 0 ? call.at.value_or(usual_time()) : admitting.reopens;
    const std::uint64_t admitted = admitting.room_for(call);
    const std::uint64_t allowed = refusing.room_for(call);
    const std::uint64_t times = std::min(admitted, allowed);
    if (times == SimulatedCounters::kEndless || !admitting.is_exact || !refusing.is_exact ||
        (times == 0 && admitted == 0 && round >= calls.size()))
      break;
    if (times > 0) earlier.emplace_back(call).times = times;
    if (admitted > allowed)
      return Example{call, earlier,
                     refusing.outcome == "allowed" || refusing.outcome == "pending" ? "limit_exceeded"
                                                                                    : refusing.outcome,
                     admitting.outcome};
    admitting.charge(times);
    refusing.charge(times);
  }
  return std::nullopt;
}

}  // namespace

bool is_as_strict(const policy::Limit& limit, const policy::Limit& kept) {
  const Counter& counter = *limit.counter;
  const Counter& other = *kept.counter;
  const bool counts_as_much =
      limit.increment_from && kept.increment_from
          ? limit.increment_from->text == kept.increment_from->text
          : !limit.increment_from && !kept.increment_from && limit.increment >= kept.increment;

  const bool is_as_low = !kept.is_bounded() || limit.most() * windows_touched(counter, other) <= kept.most();
  return counts_as_much && is_as_low && counter.scope <= other.scope &&
         (limit.count_errors || !kept.count_errors);
}

std::optional<Example> overrun(const policy::Policy& loose, const policy::Policy& strict,
                               std::span<const Call> calls) {
  for (const Spread spread : {Spread::none, Spread::callers, Spread::sessions, Spread::time}) {
    if (auto example = overrun_by(spread, loose, strict, calls)) return example;
  }
  return std::nullopt;
}

}  // namespace callgate::diff
