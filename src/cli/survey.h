#pragma once

#include <optional>

#include "callgate/catalog/record.h"
#include "callgate/cli/command.h"
#include "callgate/desktop/server.h"
#include "callgate/insight/survey.h"
#include "callgate/upstream/server.h"

namespace callgate::cli {

FlagGroup survey_flags();
/// Gives it the sign-in that `login` has made, and returns whether there is one.
bool add_sign_in(const Arguments& arguments, upstream::Settings& settings, os::BlockingPool& blocking_pool);
insight::Survey survey_live(const Arguments& arguments, upstream::Settings settings, insight::Depth depth);
catalog::Record scan_live(const Arguments& arguments, upstream::Settings settings, std::string label);
upstream::Settings settings_for(const Arguments& arguments, const desktop::Server& server);
/// What the server, or its saved list, offers. Nothing, if the command line names neither.
std::optional<insight::Survey> survey(const Arguments& arguments);

}  // namespace callgate::cli
