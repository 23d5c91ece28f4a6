#include <fmt/format.h>

#include <csignal>
#include <filesystem>
#include <thread>

#include "callgate/audit/browser.h"
#include "callgate/audit/joiner.h"
#include "callgate/audit/verify.h"
#include "callgate/base/text.h"
#include "callgate/base/unicode.h"
#include "callgate/json/owned.h"
#include "callgate/json/reader.h"
#include "commands.h"
#include "options.h"
#include "output.h"
#include "state.h"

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
  for (const std::string& note : verdict.notes) print_line(note);
  if (!verdict.fault.empty()) {
    print_line(verdict.fault);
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

audit::Filter::Terms read_filter(const Arguments& arguments) {
  return {read_since(arguments),
          read_until(arguments),
          arguments.choice("type", {"decision", "result", "refusals", "approval", "auth", "admin", "reload",
                                    "start", "stop"}),
          arguments.text("id"),
          arguments.choice(
              "outcome", {"allowed", "denied", "pending", "would_deny", "would_ask", "approved", "expired"}),
          arguments.text("server"),
          arguments.text("caller"),
          arguments.text("tool")};
}

std::string field_text(json::Value value) {
  if (!value.given()) return {};
  return value.is(json::Type::string) ? text::printable(value.string()) : json::canonical(value);
}

/// A record's field as a table or CSV shows it.
std::string cell_of(json::Value record, const audit::Filter::Call& call, std::string_view column) {
  if (column == "outcome") return text::printable(audit::outcome_in(record));
  if (column == "server") return text::printable(call.server);
  if (column == "caller") return text::printable(call.caller);
  return column == "tool" ? text::printable(call.tool) : field_text(record[column]);
}

constexpr std::array<std::string_view, 29> kCsvColumns{
    "time",        "type",   "chain",       "seq",    "id",   "server", "caller",    "address",
    "method",      "tool",   "outcome",     "code",   "rule", "shadow", "target",    "approval_id",
    "approved_by", "ended",  "duration_ms", "action", "by",   "note",   "arguments", "status",
    "reason",      "result", "error",       "count",  "kinds"};

/// A spreadsheet would run a cell that starts like a formula.
void append_cell(std::string& row, std::string_view cell) {
  const auto start = text::trim(cell).substr(0, 1);
  const bool is_formula = !start.empty() && text::contains("=+-@", start);
  if (!is_formula && cell.find_first_of("\",;") == std::string_view::npos) {
    row += cell;
    return;
  }
  row += is_formula ? "\"'" : "\"";
  for (const char c : cell) row.append(c == '"' ? 2 : 1, c);
  row += '"';
}

template <typename Cell>
std::string csv_row(const Cell& cell) {
  std::string row;
  for (const auto column : kCsvColumns) {
    append_cell(row, cell(column));
    row += column == kCsvColumns.back() ? '\r' : ',';
  }
  return row;
}

/// Widths are fixed, since rows are printed as they come.
constexpr std::string_view kTableRow = "{:<24}  {:<8}  {:<22}  {:<10}  {:<22}  {:<10}  {}";

std::string table_row(json::Value record, const audit::Filter::Call& call) {
  std::string details = record["shadow"].is_true() ? "SHADOW" : "";
  for (const char* field : {"id",          "code",          "rule",         "approval_id", "approved_by",
                            "duration_ms", "error_code",    "target",       "counter",     "by",
                            "note",        "reason",        "records_lost", "command",     "arguments",
                            "count",       "kinds",         "unconfirmed",  "status",      "result",
                            "error",       "result_omitted"}) {
    if (const std::string value = field_text(record[field]); !value.empty())
      details.append(details.empty() ? "" : "  ").append(field).append("=").append(value);
  }
  const auto cell = [&](std::string_view column) { return cell_of(record, call, column); };
  std::string outcome = cell("outcome");
  outcome += (outcome.empty() || !record["ended"].given() ? "" : ", ") + cell("ended") + cell("action");
  return fmt::format(kTableRow, cell("time"), cell("type"), cell("server"), cell("caller"), cell("tool"),
                     outcome, details);
}

void write_line(std::string_view line) {
  if (std::fwrite(line.data(), 1, line.size(), stdout) != line.size() || std::fputc('\n', stdout) == EOF)
    os::fail("cannot write the output");
}

FlagGroup audit_show_flags() {
  return {"For show",
          {kSinceFlag,
           kUntilFlag,
           {"server", "NAME", "Only this server's; * is a wildcard"},
           {"caller", "NAME", "Only this caller's; * is a wildcard"},
           {"tool", "NAME", "Only this tool's; * is a wildcard"},
           {"outcome", "WORD", "allowed, denied, pending, would_deny, would_ask, approved or expired"},
           {"id", "ID", "A decision's or an approval's"},
           {"type", "WORD", "Only records of this type"},
           {"format", "table|json|csv", "json is one record a line [table]"},
           {"json", "", "The same as --format json", Flag::Kind::toggle},
           {"follow", "", "Go on with new records", Flag::Kind::toggle, "-f"}}};
}

void print_heading(std::string_view format) {
  if (format == "csv") write_line(csv_row([](std::string_view column) { return column; }));
  if (format.empty() || format == "table")
    write_line(fmt::format(kTableRow, "TIME", "TYPE", "SERVER", "CALLER", "TOOL", "OUTCOME", "DETAILS"));
}

void print_record(std::string_view format, std::string_view line, json::Value record,
                  const audit::Filter::Call& call) {
  if (format.starts_with("json")) {
    write_line(line);
  } else if (format == "csv") {
    write_line(csv_row([&](std::string_view column) { return cell_of(record, call, column); }));
  } else {
    write_line(table_row(record, call));
  }
}

int show_audit(const Arguments& arguments, const std::string& folder) {
  // As with any filter, `| head` ends it quietly.
  std::ignore = std::signal(SIGPIPE, SIG_DFL);
  const std::string format =
      arguments.toggle("json") ? "json" : arguments.choice("format", {"table", "json", "jsonl", "csv"});
  const audit::Filter::Terms terms = read_filter(arguments);
  audit::Filter filter(terms);
  print_heading(format);
  json::Reader reader;
  json::Reader joined;
  audit::Joiner joiner([&](std::string_view line, const audit::Filter::Call& call) {
    print_record(format, line, format.starts_with("json") ? json::Value() : joined.read(line).root, call);
  });
  const bool joins =
      terms.type.empty() && !(terms.outcome + terms.server + terms.caller + terms.tool).empty();
  audit::Browser browser(folder, terms.since);
  for (;; std::this_thread::sleep_for(Duration(200))) {
    std::uint64_t garbled = 0;
    const std::uint64_t strays = browser.read_on([&](const audit::Frame& frame, std::string_view line) {
      if (!filter.may_want(frame)) return;
      const json::Value record = reader.read(line).root;
      garbled += record.exists() ? 0 : 1;
      const auto call = record.exists() ? filter.take(frame, record) : std::nullopt;
      if (call && joins) joiner.take(line, record, *call);
      if (call && !joins) print_record(format, line, record, *call);
    });
    joiner.flush();
    if (std::fflush(stdout) != 0) os::fail("cannot write the output");
    if (strays + garbled > 0)
      fmt::print(stderr,
                 "callgate: lines that are no records were left out: {}; run `callgate audit verify`\n",
                 strays + garbled);
    if (!arguments.toggle("follow")) return kSuccess;
  }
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
