/// Arguments' paths, file paths, URLs and URIs.
#include <filesystem>

#include "callgate/base/headers.h"
#include "callgate/base/text.h"
#include "callgate/base/url.h"
#include "callgate/json/spans.h"
#include "callgate/net/address_range.h"
#include "callgate/policy/file_globs.h"
#include "callgate/policy/guards.h"
#include "callgate/policy/hosts.h"
#include "callgate/policy/path.h"
#include "targets.h"

namespace callgate::fuzz {
namespace {

void check_paths(std::string_view input) {
  // Policies and messages are UTF-8 by the time that paths are read from them.
  if (json::unquote(json::quote(input)) != input) return;
  std::string mistake;
  if (const auto path = policy::Path::parse(input, mistake)) {
    const auto again = policy::Path::parse(path->text, mistake);
    require(again && again->text == path->text && again->steps.size() == path->steps.size());
  } else {
    require(!mistake.empty());
  }
  policy::FileGlobs within;
  within.add("/srv/docs/**");
  if (const policy::Truth truth = within.match(input, false); !truth.doubtful()) {
    std::string normal = std::filesystem::path(input).lexically_normal().string() + "/";
    normal.erase(0, normal.find_first_not_of('/'));
    require(truth.yes() == normal.starts_with("srv/docs/"));
  }
  const auto halves = text::split(input, ' ');
  if (policy::FileGlobs any; halves.size() == 2 && any.add(halves[0]).empty())
    require(!any.match(halves[1], false).yes() || any.match(halves[1], true).yes());
}

/// As the URL standard finds it, which is how servers written for Node do.
std::string host_as_browsers_see(std::string_view url) {
  url.remove_prefix(std::min(url.find_first_not_of("/\\", url.find(':') + 1), url.size()));
  url = url.substr(0, url.find_first_of("/\\?#"));
  url.remove_prefix(url.rfind('@') + 1);
  const std::string host = text::lower(policy::percent_decoded(url.substr(0, url.find(':'))));
  return host.ends_with('.') ? host.substr(0, host.size() - 1) : host;
}

void check_urls(std::string_view input) {
  policy::Hosts hosts;
  hosts.add("*.example.com");
  if (const policy::Truth truth = hosts.match(input); !truth.doubtful())
    require(truth.yes() == host_as_browsers_see(input).ends_with(".example.com"));
  if (const auto url = Url::parse(input)) {
    // Both go into a request's head as they are.
    require(is_header_value(url->authority()) && is_header_value(url->target) &&
            url->target.starts_with('/') && url->target.find_first_of(" \t") == std::string::npos);
    require(url->resolve("/a").value_or(*url).same_origin(*url));
  }
  if (const auto normal = policy::normal_uri(input)) require(policy::normal_uri(*normal) == normal);
  if (auto form = parse_form(input)) {
    std::erase_if(*form, [](const auto& field) { return field.second.empty(); });
    require(form->empty() || parse_form(encode_form(*form)) == form);
  }
  require(policy::percent_decoded(percent_encode(input)) == input);
  if (const auto address = canonical_address(input))
    require(net::AddressRange::parse(*address).value().contains(*address));
}

}  // namespace

Target paths_target() {
  return {"paths",
          check_paths,
          {R"(args.items[*]["odd.\"key"][12].price)", "caller.claims.a.b", "state._global.calls",
           "//srv/./docs/a/../../docs/b", "/**/*.env /A/.Env"}};
}

Target urls_target() {
  return {"urls",
          check_urls,
          {"https://Api.Example.com.:443/a/./b%2f?c=d#e", "http://user:pw@[::1]:8080/mcp",
           "file:///srv/%64ocs/./a b", "a=1&b=%20+x", "fd00::1", "a://.:/b", "a://b :", "a:%2%30",
           "http://[::1]:80:80/", "a+%2b=%20+b=", "https://a.example.com:443b.test/c",
           "http://0x7f.1/@a.example.com"}};
}

}  // namespace callgate::fuzz
