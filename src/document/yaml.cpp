#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <sstream>
#include <unordered_map>
#include <unordered_set>

#include "callgate/base/text.h"
#include "callgate/base/unicode.h"
#include "formats.h"
#include "yaml_errors.h"

namespace callgate::document {
namespace {

/// Ends the reading of a file whose rest cannot be trusted.
struct ParseAborted : std::runtime_error {
  ParseAborted(Place where, const std::string& message) : std::runtime_error(message), place(where) {}
  Place place;
};

/// What a value would come to with its aliases written out.
struct Extent {
  std::size_t nodes = 1;
  std::size_t text = 0;
  std::size_t depth = 1;
};

/// Builds the tree from the parser's events, since yaml-cpp's own nodes hide repeated keys and quoting.
class TreeBuilder final : public YAML::EventHandler {
 public:
  TreeBuilder(std::string_view text, Report& report) : locator_(text), report_(report) {}

  NodePtr root;

  void OnDocumentStart(const YAML::Mark& mark) override { document_start_ = place_of(mark); }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    // A final `---` with nothing after it hides nothing.
    if (open_.empty() && root) return;
    complete(start(Node::Kind::null, mark, "?"), {}, anchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    auto node = start(Node::Kind::scalar, mark, tag);
    node->text = value;
    node->quoted = tag == "!" || tag == "tag:yaml.org,2002:str";
    complete(std::move(node), {.text = value.size()}, anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end())
      throw ParseAborted(place_of(mark), "this alias is inside its own anchor; write it out");
    attach(found->second.first, found->second.second, place_of(mark));
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(start(Node::Kind::list, mark, tag), anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(start(Node::Kind::map, mark, tag), anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    std::shared_ptr<Node> node;
    YAML::anchor_t anchor;
    Extent extent;
    NodePtr key;
    std::vector<NodePtr> merges;
  };

  Place place_of(const YAML::Mark& mark) {
    return locator_.at(static_cast<std::size_t>(std::max(mark.pos, 0)));
  }

  std::shared_ptr<Node> start(Node::Kind kind, const YAML::Mark& mark, const std::string& tag) {
    if (open_.empty() && root) {
      throw ParseAborted(document_start_,
                         "a second YAML document starts here, and would be ignored; join the two");
    }
    auto node = std::make_shared<Node>(Node{.kind = kind, .place = place_of(mark)});
    if (tag != "?" && tag != "!" && !tag.empty() && !tag.starts_with("tag:yaml.org,2002:")) {
      report_.mistake(node->place, "YAML reads {} as a tag; put the value in quotes", text::quote(tag));
    }
    return node;
  }

  void open(std::shared_ptr<Node> node, YAML::anchor_t anchor) {
    check_depth(1, node->place);
    open_.push_back({.node = std::move(node), .anchor = anchor});
  }

  void check_depth(std::size_t more, Place place) const {
    if (open_.size() + more > kMaxDepth) {
      throw ParseAborted(place, fmt::format("values nest more than {} deep; flatten them", kMaxDepth));
    }
  }

  void close() {
    Open done = std::move(open_.back());
    open_.pop_back();
    drop_repeated_keys(*done.node, report_);
    if (!done.merges.empty()) merge(*done.node, done.merges);
    complete(std::move(done.node), done.extent, done.anchor);
  }

  /// `<<`: a map's own keys win, then those of the earlier source.
  void merge(Node& map, const std::vector<NodePtr>& sources) {
    std::unordered_set<std::string> keys;
    for (const Entry& entry : map.entries) keys.insert(entry.key);
    for (const NodePtr& source : sources) {
      if (!source->is(Node::Kind::map))
        report_.mistake(source->place, "`<<` merges maps, and this is not one");
      for (const Entry& entry : source->entries) {
        if (keys.insert(entry.key).second) map.entries.push_back(entry);
      }
    }
  }

  void complete(const NodePtr& node, Extent extent, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = {node, extent};
    attach(node, extent, node->place);
  }

  void attach(const NodePtr& node, Extent extent, Place place) {
    if (open_.empty()) {
      root = node;
      return;
    }
    check_depth(extent.depth, place);
    Open& parent = open_.back();
    parent.extent = {parent.extent.nodes + extent.nodes, parent.extent.text + extent.text,
                     std::max(parent.extent.depth, extent.depth + 1)};
    if (parent.extent.nodes > kMaxNodes || parent.extent.text > kMaxExpandedText) {
      throw ParseAborted(place, "aliases expand to more than 2 million values or 8 MiB here; use fewer");
    }
    if (parent.node->is(Node::Kind::list)) {
      parent.node->items.push_back(node);
    } else if (!parent.key) {
      parent.key = node;
    } else {
      add_entry(parent, *std::exchange(parent.key, nullptr), node);
    }
  }

  void add_entry(Open& map, const Node& key, NodePtr value) {
    if (!key.is(Node::Kind::scalar)) {
      report_.mistake(key.place, "a key must be a word; put it in quotes");
    } else if (key.text != "<<" || key.quoted) {
      // yaml-cpp places an omitted value at the next token, which may be lines away.
      if (value->is(Node::Kind::null)) value = std::make_shared<Node>(Node{.place = key.place});
      map.node->entries.push_back({key.text, key.place, std::move(value)});
    } else if (!map.merges.empty()) {
      report_.mistake(key.place, "`<<` is given twice; list the maps, as in `<<: [*a, *b]`");
    } else {
      map.merges = value->is(Node::Kind::list) ? value->items : std::vector{value};
    }
  }

  Locator locator_;
  Report& report_;
  Place document_start_;
  std::vector<Open> open_;
  std::unordered_map<YAML::anchor_t, std::pair<NodePtr, Extent>> anchors_;
};

/// A no-break space that stands where YAML needs a plain one, as in text copied from a web page.
std::size_t find_false_space(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\u00A0";
  for (auto at = text.find(kNoBreakSpace); at != std::string_view::npos;
       at = text.find(kNoBreakSpace, text.find('\n', at))) {
    const auto line = text.rfind('\n', at) + 1;
    const auto before = text::trim(text.substr(line, at - line));
    const bool is_bare = before.find_first_of("\"'#") == std::string_view::npos;
    if (is_bare && (before.empty() || text::contains(":-,[{", before.substr(before.size() - 1)))) return at;
  }
  return std::string_view::npos;
}

}  // namespace

NodePtr parse_yaml(const std::string& text, Report& report) {
  if (const auto at = find_false_space(text); at != std::string_view::npos) {
    report.mistake(Locator(text).at(at),
                   "this is a no-break space, which YAML takes for a letter; type a plain space");
    return nullptr;
  }
  // Without an end marker, yaml-cpp lets an unclosed quote swallow the rest of the file.
  std::istringstream input(text + (text.ends_with('\n') ? "...\n" : "\n...\n"));
  TreeBuilder builder(text, report);
  try {
    YAML::Parser parser(input);
    // On some stray tokens the parser yields empty documents for ever.
    constexpr int kMostDocuments = 4;
    for (int count = 0; parser.HandleNextDocument(builder); ++count) {
      if (count == kMostDocuments)
        throw ParseAborted({}, "stray `,` or `---` follow the content; remove them");
    }
    return builder.root;
  } catch (const ParseAborted& aborted) {
    report.mistake(aborted.place, aborted.what());
  } catch (const YAML::Exception& error) {
    report_syntax_error(text, error, report);
  }
  return nullptr;
}

}  // namespace callgate::document
