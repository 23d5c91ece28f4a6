#include "callgate/audit/verify.h"

#include <fmt/format.h>

#include <map>

#include "callgate/base/crypto.h"
#include "callgate/json/reader.h"

namespace callgate::audit {
namespace {

struct Fault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Verifier {
 public:
  Verifier(const std::string& folder, const Expected& expected, Verdict& verdict)
      : folder_(folder), expected_(expected), verdict_(verdict) {}

  void run() {
    const auto parts = list_parts(folder_);
    for (const Head& head : expected_.heads)
      expected_records_.emplace(head.chain, ExpectedRecord{head, "--head", "9999"});
    for (const Part& part : parts) note_expected_record(part);
    for (const Part& part : parts) read(part);
    end_chain();
    for (const auto& [chain, expected_record] : expected_records_) {
      gaps_.push_back(
          {expected_record.day,
           fmt::format("{} names record {} of chain {}, which is missing: a file was removed or cut",
                       expected_record.by, expected_record.head.seq, chain)});
    }
    for (const Gap& gap : gaps_) {
      if (gap.day >= pruned_before_) throw Fault(gap.message);
    }
  }

 private:
  /// A record that something else says exists.
  struct ExpectedRecord {
    Head head;
    std::string by;
    std::string day;
  };
  /// Missing records, which a later `prune` may account for.
  struct Gap {
    std::string day;
    std::string message;
  };

  void note_expected_record(const Part& part) {
    if (part.number != 1) return;
    LineReader lines(part.path_in(folder_));
    const json::Value previous = reader_.read(lines.next().value_or("")).root["previous"];
    if (const auto head = Head::parse(previous["head"].string())) {
      expected_records_.emplace(head->chain, ExpectedRecord{*head, part.path_in(folder_) + ":1",
                                                            std::string(previous["day"].string())});
    }
  }

  void read(const Part& part) {
    if (part.chain != head_.chain) {
      end_chain();
      head_ = {part.chain, 0, std::string(64, '0')};
    }
    path_ = part.path_in(folder_);
    LineReader lines(path_);
    for (line_ = 1; const auto line = lines.next(); ++line_) check(*line);
    if (!lines.is_torn()) return;
    if (stopped_) fail("there is text after the chain's last record");
    verdict_.notes.push_back(fmt::format(
        "{}:{}: the last line is torn, as when a process dies while writing; no call went out on it", path_,
        line_));
  }

  void check(std::string_view line) {
    const auto frame = Frame::of(line);
    if (!frame) {
      const json::Value format = reader_.read(line).root["v"];
      const bool is_newer = format.is(json::Type::number) && format.node().form == json::Form::integer &&
                            format.node().integer > kFormat;
      fail(is_newer ? "this record is from a newer callgate; upgrade" : "this line is not an audit record");
    }
    if (line_ == 1) begin_part(*frame, reader_.read(line).root);
    const auto hash = hasher_->hex(frame->hashed);
    if (frame->hash != std::string_view(hash.data(), hash.size())) {
      fail(fmt::format("record {} was changed, as it does not have its hash{}", frame->seq,
                       keyed_ && head_.seq == 0 ? "; or the key is another" : ""));
    }
    if (frame->chain != head_.chain) fail("this record belongs to another chain");
    if (frame->seq != head_.seq + 1)
      fail(fmt::format("record {} follows record {}: records were removed, added or moved", frame->seq,
                       head_.seq));
    if (frame->prev != head_.hash)
      fail(fmt::format("record {} does not follow from the one before, so one of the two was replaced",
                       frame->seq));
    head_.seq = frame->seq;
    head_.hash = frame->hash;
    stopped_ = frame->type == "stop";
    ++verdict_.records;
    check_expected_records();
    // Where there is a key, only its holder may excuse a gap.
    if (frame->type != "admin" || keyed_ == expected_.key.empty()) return;
    const json::Value record = reader_.read(line).root;
    if (record["action"].string() == "prune" &&
        record["before"].string() <= std::min<std::string_view>(frame->time, "9998"))
      pruned_before_ = std::max(pruned_before_, std::string(record["before"].string()));
  }

  void begin_part(const Frame& first, json::Value record) {
    keyed_ = record["keyed"].is_true();
    if (keyed_ && expected_.key.empty()) fail("this chain is keyed; give --audit-key-file");
    if (!keyed_ && !expected_.key.empty() && !expected_.allow_unkeyed) {
      fail(
          "this chain is not keyed, so anyone could have written it; if that is expected, give "
          "--allow-unkeyed");
    }
    hasher_.emplace(keyed_ ? expected_.key : "");
    if (const auto day = record["continues"].string(); head_.seq == 0 && !day.empty()) {
      gaps_.push_back(
          {std::string(day),
           fmt::format("{}:1: the records before {} are missing: a file was removed", path_, first.seq)});
      head_.seq = first.seq - 1;
      head_.hash = first.prev;
    }
  }

  void check_expected_records() {
    for (auto [each, end] = expected_records_.equal_range(head_.chain); each != end;) {
      if (each->second.head.seq != head_.seq) {
        ++each;
        continue;
      }
      if (each->second.head.hash != head_.hash)
        fail(fmt::format("record {} is not the one that {} names, so the chain was rewritten", head_.seq,
                         each->second.by));
      each = expected_records_.erase(each);
    }
  }

  void end_chain() {
    if (head_.seq > 0) {
      ++verdict_.chains;
      verdict_.open_chains += stopped_ ? 0 : 1;
      verdict_.latest = head_;
    }
    stopped_ = false;
  }

  [[noreturn]] void fail(std::string_view why) const {
    throw Fault(fmt::format("{}:{}: {}", path_, line_, why));
  }

  const std::string& folder_;
  const Expected& expected_;
  Verdict& verdict_;
  json::Reader reader_;
  std::multimap<std::string, ExpectedRecord> expected_records_;
  std::vector<Gap> gaps_;
  std::string pruned_before_;
  std::optional<crypto::Hasher> hasher_;
  Head head_;
  std::string path_;
  std::uint64_t line_ = 0;
  bool keyed_ = false;
  bool stopped_ = false;
};

}  // namespace

bool key_fits(const std::string& folder, const std::string& key) {
  try {
    const auto parts = list_parts(folder);
    if (parts.empty()) return true;
    LineReader lines(parts.back().path_in(folder));
    const std::string_view line = lines.next().value_or("");
    const auto frame = Frame::of(line);
    if (!frame || !json::Reader().read(line).root["keyed"].is_true()) return true;
    const auto hash = crypto::Hasher(key).hex(frame->hashed);
    return frame->hash == std::string_view(hash.data(), hash.size());
  } catch (const std::runtime_error&) {
    // Writing will meet the same trouble, and say so.
    return true;
  }
}

Verdict verify(const std::string& folder, const Expected& expected) {
  Verdict verdict;
  try {
    Verifier(folder, expected, verdict).run();
  } catch (const Fault& fault) {
    verdict.fault = fault.what();
  }
  return verdict;
}

}  // namespace callgate::audit
