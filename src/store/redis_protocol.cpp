#include "redis_protocol.h"

#include <fmt/format.h>
#include <hiredis/hiredis.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <span>

#include "callgate/base/buffer.h"
#include "callgate/base/crypto.h"
#include "callgate/base/text.h"
#include "callgate/base/unicode.h"
#include "callgate/os/log.h"
#include "redis_script.h"

namespace callgate::store::redis {
namespace {

void append_word(Buffer& command, const auto&... parts) {
  append(command, "$", fmt::format_int((view(parts).size() + ...)), "\r\n", parts..., "\r\n");
}

/// One run's keys and arguments, in the order in which the script takes them.
class Run {
 public:
  Run(const std::string& prefix, Time deadline) : prefix_(prefix), deadline_(deadline) {
    add_key("meta");
    add_key("none");
  }

  void operator()(const Admit& admit) {
    add("admit", deadline_, admit.tests.size(), admit.charges.size());
    for (const Test& test : admit.tests) {
      add_key("counter:", test.key);
      add(test.length, test.least, test.most);
    }
    for (const Charge& charge : admit.charges) {
      const Period period = charge.window.period.value_or(Period());
      add_key("counter:", charge.key);
      add(charge.amount, charge.most, charge.rule, charge.caller, charge.window.length, period.starts,
          period.ends, charge.window.next_ends);
    }
    if (!admit.ticket.empty()) add_key("ticket:", admit.ticket);
    if (const auto& ask = admit.ask)
      add(ask->key, ask->owner, ask->most_pending, ask->id, ask->life, ask->about, ask->params);
  }

  void operator()(const Decide& decide) {
    using State = Approval::State;
    add("decide", decide.id, to_string(decide.state), decide.by, decide.note, Decide::kLatestFor);
    add_collection(Decide::kLatest);
    for (const State from : {State::pending, State::approved, State::denied}) {
      if (may_become(from, decide.state)) add(to_string(from));
    }
  }

  void operator()(const Pause& pause) { add("pause", pause.key, pause.about); }

  void operator()(const PollRequest& poll) {
    add("look", poll.all ? 1 : 0, poll.with_params ? 1 : 0);
    for (const std::string& id : poll.ids) add(id);
  }

  void operator()(const Put& put) {
    add("put", put.key, put.value, put.life, put.replaces ? 1 : 0, put.keep, put.expected);
    add_collection(put.collection);
  }

  void operator()(const Get& get) {
    add("get");
    add_key("shelf:", get.collection);
    for (const std::string& key : get.keys) add(key);
  }

  void operator()(const GiveBack& give_back) {
    add("give_back", give_back.approval);
    for (const Refund& refund : give_back.refunds) {
      add_key("counter:", refund.key);
      add(refund.amount, refund.opened);
    }
  }

  void operator()(const IssueTicket& ticket) {
    add("issue_ticket", ticket.round, ticket.life);
    add_key("ticket:", ticket.key);
  }

  void operator()(const List& list) {
    std::string pattern;
    for (const char c : prefix_) pattern += {'\\', c};
    add("list", list.cursor.empty() ? "0" : list.cursor, pattern + "counter:*");
  }

  void operator()(const Reset& reset) {
    add("reset");
    for (const std::string& key : reset.keys) add_key("counter:", key);
  }

  void add(const auto&... arguments) {
    (append_word(arguments_, word_of(arguments)), ...);
    argument_count_ += sizeof...(arguments);
  }

  [[nodiscard]] std::string encoded(bool in_full) const {
    Buffer head;
    append(head, "*", fmt::format_int(3 + key_count_ + argument_count_), "\r\n");
    append_word(head, in_full ? "EVAL" : "EVALSHA");
    append_word(head, in_full ? std::string_view(kScript) : kScriptSha1);
    append_word(head, fmt::format_int(key_count_));
    std::string command;
    command.reserve(head.size() + keys_.size() + arguments_.size());
    return std::move(command.append(view(head)).append(view(keys_)).append(view(arguments_)));
  }

 private:
  static std::string_view word_of(std::string_view text) { return text; }
  static fmt::format_int word_of(std::integral auto number) { return fmt::format_int(number); }
  static fmt::format_int word_of(Duration length) { return word_of(length.count()); }
  static fmt::format_int word_of(Time time) { return word_of(time.time_since_epoch()); }
  static std::string word_of(Amount amount) { return amount.to_micros(); }

  void add_key(std::string_view kind, std::string_view name = {}) {
    append_word(keys_, prefix_, kind, name);
    ++key_count_;
  }
  void add_collection(std::string_view name) {
    add_key("shelf:", name);
    add_key("shelf-order:", name);
  }

  const std::string& prefix_;
  Time deadline_;
  Buffer keys_;
  Buffer arguments_;
  std::size_t key_count_ = 0;
  std::size_t argument_count_ = 0;
};

/// Takes the words of the script's reply in turn.
class Words {
 public:
  Words(const Reply& reply, const std::string& prefix) : words_(reply.words), prefix_(prefix) {
    constexpr std::array<std::string_view, 6> kStatuses{"done",       "ticket_spent", "test_failed",
                                                        "over_limit", "not_approved", "too_many_pending"};
    const std::string& word = next();
    outcome.now = time();
    if (word == "other_format") {
      throw Unusable(
          fmt::format("the keys {}* have format {}, from a newer callgate than this one, which knows format "
                      "{}; upgrade, or use another --state-prefix",
                      prefix, text::quote(next()), kFormat));
    }
    const auto* status = std::ranges::find(kStatuses, word);
    outcome.status = static_cast<Outcome::Status>(
        checked(status != kStatuses.end() ? std::optional(status - kStatuses.begin()) : std::nullopt));
  }

  Outcome outcome;

  [[nodiscard]] bool empty() const { return words_.empty(); }
  const std::string& next() {
    const std::string* word = checked(empty() ? std::nullopt : std::optional(words_.data()));
    words_ = words_.subspan(1);
    return *word;
  }
  std::int64_t integer() { return static_cast<std::int64_t>(checked(text::parse_unsigned(next()))); }
  Time time() { return Time(Duration(integer())); }
  Amount amount() { return checked(Amount::from_micros(next())); }
  Count count() { return {amount(), time(), time()}; }
  Approval approval() {
    return {next(), checked(to_state(next())), time(), time(), time(), next(), next(), next(), next()};
  }

  template <typename Value>
  [[nodiscard]] Value checked(std::optional<Value> value) const {
    if (!value)
      throw Unusable(fmt::format(
          "the keys {}* are damaged; restore them, or delete them, which starts all counts from zero",
          prefix_));
    return std::move(*value);
  }

 private:
  std::span<const std::string> words_;
  const std::string& prefix_;
};

}  // namespace

ReplyReader::ReplyReader() : reader_(redisReaderCreate(), redisReaderFree) {}

void ReplyReader::feed(std::string_view bytes) {
  unanswered_ += bytes.size();
  redisReaderFeed(reader_.get(), bytes.data(), bytes.size());
}

std::optional<Reply> ReplyReader::next() {
  void* parsed = nullptr;
  if (unanswered_ > kMaxReply || redisReaderGetReply(reader_.get(), &parsed) != REDIS_OK) {
    throw std::runtime_error(
        "it does not speak Redis's protocol; check the port, and whether it needs rediss://");
  }
  const std::unique_ptr<redisReply, void (*)(void*)> raw(static_cast<redisReply*>(parsed), freeReplyObject);
  if (!raw) return std::nullopt;
  unanswered_ = 0;
  Reply reply;
  reply.words.reserve(raw->elements);
  if (raw->type == REDIS_REPLY_ERROR) reply.error = text::excerpt({raw->str, raw->len}, 300);
  if (raw->type == REDIS_REPLY_STRING) reply.words.emplace_back(raw->str, raw->len);
  if (raw->type == REDIS_REPLY_INTEGER) reply.words.push_back(std::to_string(raw->integer));
  for (const redisReply* element : std::span(raw->element, raw->elements)) {
    reply.words.emplace_back(std::string_view(element->str, element->len));
  }
  return reply;
}

std::string encode(const std::vector<std::string>& command) {
  Buffer bytes;
  append(bytes, "*", fmt::format_int(command.size()), "\r\n");
  for (const std::string& word : command) append_word(bytes, word);
  return fmt::to_string(bytes);
}

std::string encode_login(const RedisAddress::Login& login) {
  return login.user.empty() ? encode({"AUTH", login.password}) : encode({"AUTH", login.user, login.password});
}

bool Script::add_hash_tag() {
  if (has_hash_tag()) return false;
  // Deployments with other prefixes get other slots.
  prefix_ += fmt::format("{{{}}}:", crypto::to_hex(crypto::sha256(prefix_).substr(0, 2)));
  return true;
}

std::string Script::hello(std::string_view session_key) const {
  Run run(prefix_, {});
  run.add("hello", crypto::to_hex(session_key));
  return run.encoded(true);
}

Greeting Script::read_hello(const Reply& reply) const {
  constexpr std::size_t kShortestKey = 32;
  Words words(reply, prefix_);
  const auto key = crypto::from_hex(words.next());
  const std::string& eviction = words.next();
  static std::atomic_flag has_warned;
  if (eviction == "unknown" && !has_warned.test_and_set())
    log::warn(
        "Redis does not say whether it evicts keys; allow its user INFO, or check that maxmemory-policy is "
        "noeviction");
  if (eviction != "noeviction" && eviction != "unknown")
    throw Unusable(
        fmt::format("its maxmemory-policy is {}, so when it is full it would reopen limits and lose marks "
                    "and grants; set maxmemory-policy to noeviction",
                    eviction));
  const std::string& replica = words.next();
  return {words.checked(key && key->size() >= kShortestKey ? key : std::nullopt),
          replica == "unknown" ? std::nullopt : std::optional(replica == "1")};
}

std::optional<Time> Script::time_in(const Reply& reply) {
  const auto now = reply.words.size() > 1 ? text::parse_unsigned(reply.words[1]) : std::nullopt;
  return now ? std::optional(Time(Duration(*now))) : std::nullopt;
}

std::string Script::command(const Operation& operation, bool in_full, Time deadline) const {
  Run run(prefix_, deadline);
  std::visit(run, operation);
  return run.encoded(in_full);
}

Outcome Script::read(const Operation& operation, const Reply& reply) const {
  Words words(reply, prefix_);
  Outcome& outcome = words.outcome;
  if (const auto* admit = std::get_if<Admit>(&operation)) {
    outcome.round = static_cast<int>(words.integer());
    const bool read_charges =
        outcome.status != Outcome::Status::ticket_spent && outcome.status != Outcome::Status::test_failed;
    const std::size_t counts = admit->tests.size() + (read_charges ? admit->charges.size() : 0);
    while (outcome.counts.size() < counts) outcome.counts.push_back(words.count());
    if (admit->ask &&
        (outcome.status == Outcome::Status::done || outcome.status == Outcome::Status::not_approved))
      outcome.approvals.push_back(words.approval());
  } else if (std::holds_alternative<PollRequest>(operation)) {
    for (auto count = words.integer(); count > 0; --count)
      outcome.pauses.push_back({words.next(), words.next()});
  } else if (std::holds_alternative<Get>(operation)) {
    while (!words.empty()) outcome.items.push_back({words.next(), words.next(), words.time()});
  } else if (std::holds_alternative<List>(operation)) {
    if (const std::string& cursor = words.next(); cursor != "0") outcome.cursor = cursor;
    while (!words.empty()) {
      const Count count = words.count();
      const std::string& key = words.next();
      outcome.records.push_back({key.substr(std::min(key.size(), (prefix_ + "counter:").size())), count,
                                 words.amount(), words.next(), words.next()});
    }
  }
  while (!words.empty()) outcome.approvals.push_back(words.approval());
  return std::move(outcome);
}

}  // namespace callgate::store::redis
