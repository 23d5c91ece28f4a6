#include "commands.h"

/// The man page, from the tables that the commands are parsed by.
namespace callgate::cli {
namespace {

std::string roff(std::string_view words) {
  std::string out = "\\&";
  for (const char c : words) {
    if (c == '-' || c == '\\') out += '\\';
    out += c == '\\' ? 'e' : c;
  }
  return out;
}

void describe_flags(const Command& command) {
  for (const Flag& flag : command.flags())
    fmt::print(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(flag.all_names()), roff(flag.placeholder),
               roff(flag.help));
}

int manual(const Arguments& /*arguments*/) {
  const auto commands = all_commands();
  fmt::print("{}", R"(.TH CALLGATE 1 "" "callgate )" CALLGATE_VERSION R"("
.SH NAME
callgate \- decide every MCP tool call by a policy before it runs
.SH SYNOPSIS
.nf
\fBcallgate \-c\fR \fIPOLICY\fR [\fIOPTIONS\fR] \fB\-\-\fR \fICOMMAND\fR...
\fBcallgate \-c\fR \fIPOLICY\fR [\fIOPTIONS\fR] \fB\-\-upstream\fR \fIURL\fR
\fBcallgate serve\fR \fICONFIG\fR
\fBcallgate\fR \fISUBCOMMAND\fR [\fIOPTIONS\fR]
.fi
.SH DESCRIPTION
callgate stands between an AI agent and MCP servers, and allows, denies or limits each tool call, or asks a person.
The first two forms guard one server, for a client on standard input and output, or with \fB\-\-listen\fR at a URL.
Defaults are in brackets. Every form takes \fB\-\-help\fR and \fB\-\-version\fR.
.SH OPTIONS
)");
  describe_flags(commands.front());
  fmt::print(".SH SUBCOMMANDS\n");
  for (const Command& command : std::span(commands).subspan(1)) {
    fmt::print(".SS callgate {}\n{}.\n", command.name, roff(command.summary));
    describe_flags(command);
  }
  fmt::print("{}", R"(.SH ENVIRONMENT
Each option can be set as a variable: \fB\-\-state\-dir\fR as \fBCALLGATE_STATE_DIR\fR.
\fBCALLGATE_TOKEN\fR or \fBCALLGATE_TOKEN_FILE\fR makes HTTP clients present that bearer token.
.SH FILES
.TP
/etc/callgate/callgate.yaml
The service's config. Run by root, the subcommands use its state.
.TP
/etc/callgate/credentials/
The service's secrets, one a file, which its config reads as ${credential:NAME}.
.TP
/var/lib/callgate/, \(ti/.local/state/callgate/
Counters, grants and the audit log: the service's, and a user's.
.SH EXIT STATUS
0 for success; 1 for a bad file, a refused call, a failed test or another failure; 2 for a wrong command line.
.SH SEE ALSO
The manual, in share/doc/callgate/ under /usr or /usr/local; the units callgate.service and callgate.socket.
)");
  return kSuccess;
}

}  // namespace

Command manual_command() {
  return {"manual", "Prints the man page, in roff", {}, manual};
}

}  // namespace callgate::cli
