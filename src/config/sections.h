#pragma once

#include <vector>

#include "callgate/config/config.h"
#include "config_reader.h"

/// The parts of a config file that flags have no equal for.
namespace callgate::config {

identity::AuthConfig read_auth_config(const Values& common, ConfigReader& reader);
/// Reads who may use the admin listener.
void read_admin_access(const Values& values, ConfigReader& reader, Admin& admin);

/// Whether it can be the name of a server or a group.
bool fits_in_url(std::string_view name);

/// The group of all servers, and then those that the file names.
std::vector<router::GroupSettings> read_groups(const Values& common, const Config& config,
                                               ConfigReader& reader);

/// Nothing unless each caller acts as itself at the server.
std::optional<accounts::Settings> read_accounts(const Values& own, const Config& config, const Server& server,
                                                ConfigReader& reader);
/// Reads and checks what such servers need from the rest of the config.
void read_account_keys(const Values& common, Config& config);

/// Also loads its policy, whose diagnostics go to `diagnostics`.
Server read_server(const document::Entry& entry, const Values& common, const Config& config,
                   ConfigReader& reader, std::vector<document::Diagnostic>& diagnostics);

}  // namespace callgate::config
