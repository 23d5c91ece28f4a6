#include <utility>

#include "callgate/service/service.h"
#include "commands.h"

namespace callgate::cli {
namespace {

int serve(const Arguments& arguments) {
  const std::string path =
      arguments.has("CONFIG")
          ? arguments.text("CONFIG")
          : arguments.required("server-config",
                               "a config is needed; give its file, as in `callgate serve callgate.yaml`");
  service::Source source{.what = "the config " + path,
                         .load = [path](config::Files& files) { return config::load(path, files); }};
  source.reload_socket = arguments.text("reload-socket");
  auto [config, diagnostics] = source.load(source.files);
  config::show_or_throw(diagnostics, "the config");
  return service::run(std::move(config), std::move(source));
}

}  // namespace

Command serve_command() {
  const FlagGroup options{
      "Options",
      {{"CONFIG", "", "The servers, their policies, and who may call", Flag::Kind::positional},
       {"reload-socket", "PATH", "Where `callgate reload` reaches it"},
       {"server-config", "CONFIG", "CONFIG as a flag, so that the environment can give it"}}};
  return {"serve", "Guards many servers, and knows who is calling", {options}, serve, false, true};
}

}  // namespace callgate::cli
