#include <fmt/core.h>

#include <filesystem>

#include "audit_show.h"
#include "callgate/audit/verify.h"
#include "callgate/base/unicode.h"
#include "commands.h"
#include "state.h"
#include "table.h"

namespace callgate::cli {
namespace {

int verify(const Arguments& arguments, const std::string& folder) {
  audit::Expected expected{config::read_audit_key(arguments), arguments.toggle("allow-unkeyed")};
  for (const std::string& given : arguments.all("head")) {
    const auto head = audit::Head::parse(given);
    if (!head)
      throw UsageError(fmt::format("--head cannot be {}; give what follows \"audit head\" in callgate's log",
                                   text::quote(given)));
    expected.heads.push_back(*head);
  }
  const audit::Verdict verdict = audit::verify(folder, expected);
  for (const std::string& note : verdict.notes) fmt::print("{}\n", text::printable(note));
  if (!verdict.fault.empty()) {
    fmt::print("{}\n", text::printable(verdict.fault));
    return kFailure;
  }
  if (!verdict.latest) throw std::runtime_error(folder + " has no records; check --state-dir");
  fmt::print("{} in {} are intact. The latest head is {}\n", count_of(verdict.records, "record"),
             count_of(verdict.chains, "chain"), text::printable(verdict.latest->to_string()));
  if (verdict.open_chains > 0) {
    fmt::print("{} without a `stop`: running, killed, or cut short. --head tells which.\n",
               count_of(verdict.open_chains, "chain"));
  }
  return kSuccess;
}

int run_audit(const Arguments& arguments) {
  const std::string action = arguments.choice("ACTION", {"verify", "show"});
  if (action.empty()) throw UsageError("say what to do: verify or show");
  const std::string folder = config::audit_folder(arguments);
  if (action == "show" && !std::filesystem::exists(folder))
    fmt::print(stderr, "callgate: there is no {}; check --state-dir\n", text::printable(folder));
  return action == "verify" ? verify(arguments, folder) : show_audit(arguments, folder);
}

}  // namespace

Command audit_command() {
  using Kind = Flag::Kind;
  const FlagGroup for_verify{
      "For verify",
      {{"allow-unkeyed", "", "With a key, also accept chains written without one", Kind::toggle},
       {"head", "HEAD", "A record that must be there, from callgate's log; repeatable", Kind::repeated}}};
  return {"audit",
          "Verifies or shows the audit log",
          {{"Options", {{"ACTION", "verify|show", "What to do", Kind::positional}}},
           for_verify,
           audit_show_flags(),
           borrowed_state_flags()},
          run_audit};
}

}  // namespace callgate::cli
