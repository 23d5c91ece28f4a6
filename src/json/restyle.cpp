#include "callgate/base/text.h"
#include "callgate/json/spans.h"
#include "callgate/json/writer.h"

namespace callgate::json {

std::string restyle(std::string_view text, Layout layout) {
  std::string out;
  std::size_t depth = 0;
  char last = 0;
  for (text = text::trim(text); !text.empty(); text = text::trim(text)) {
    const char c = text.front();
    const bool closes = c == '}' || c == ']';
    const bool opened = last == '{' || last == '[';
    if (closes && depth > 0) --depth;
    if (layout == Layout::indented && (last == ',' || opened != closes))
      out.append("\n").append(2 * depth, ' ');
    if (layout == Layout::indented && last == ':') out += ' ';
    const std::size_t size = c == '"' ? literal_size(text) : 1;
    out += c == '"' ? quote(unquote(text.substr(0, size))) : std::string{c};
    if (c == '{' || c == '[') ++depth;
    last = c;
    text.remove_prefix(size);
  }
  return out;
}

}  // namespace callgate::json
