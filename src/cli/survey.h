#pragma once

#include <optional>

#include "callgate/catalog/record.h"
#include "callgate/cli/command.h"
#include "callgate/desktop/server.h"
#include "callgate/insight/survey.h"
#include "callgate/upstream/server.h"

namespace callgate::cli {

FlagGroup survey_flags();
catalog::Record scan_live(const Arguments& arguments, upstream::Settings settings, std::string label);
upstream::Settings settings_for(const Arguments& arguments, const desktop::Server& server);
/// What the server, or its saved list, offers. Nothing, if the command line names neither.
std::optional<insight::Survey> survey(const Arguments& arguments);

}  // namespace callgate::cli
