#include "layout.h"

#include <boost/algorithm/string/replace.hpp>

#include <algorithm>
#include <stdexcept>

#include "callgate/base/text.h"
#include "callgate/base/unicode.h"

namespace callgate::document {
std::size_t offset_of(std::string_view text, Place place) {
  std::size_t at = 0;
  for (std::uint32_t line = 1; line < place.line && at < text.size(); ++line)
    at = std::min(text.find('\n', at), text.size() - 1) + 1;
  for (std::uint32_t column = 1; column < place.column && at < text.size(); ++column)
    at += text::first_character(text.substr(at)).size;
  return at;
}

namespace {

bool is_dash(std::string_view rest) {
  return rest.starts_with('-') && (rest.size() == 1 || text::is_space(rest[1]));
}

}  // namespace

Layout::Layout(std::string_view text, Place place, bool is_map) : text_(text), is_map_(is_map) {
  std::size_t at = offset_of(text, place);
  // An anchor or a tag may stand before the container.
  while (at < text.size() && (text::is_space(text[at]) || text::contains("&!#", {&text[at], 1}))) {
    const bool is_word = text[at] == '&' || text[at] == '!';
    at = is_word ? std::min(text.find_first_of(" \t\n", at), text.size()) : std::max(skip_inert(at), at + 1);
  }
  is_flow_ = text.substr(at).starts_with(is_map ? '{' : '[');
  if (is_flow_) {
    read_flow(at);
  } else {
    read_block(at);
  }
  if (is_flow_ ? close_ == 0 : children_.empty()) throw std::runtime_error("it is written in an unusual way");
}

std::size_t Layout::skip_inert(std::size_t at) const {
  const char c = text_[at];
  if (c == '#') return at == 0 || text::is_space(text_[at - 1]) ? line_end(at) : at;
  if (c != '"' && c != '\'') return at;
  const std::size_t before = at == 0 ? std::string_view::npos : text_.find_last_not_of(" \t", at - 1);
  // Within a plain scalar, it is only a character.
  if (before != std::string_view::npos && !text::contains("\n{[,:-", text_.substr(before, 1))) return at;
  for (std::size_t i = at + 1; i < text_.size(); ++i) {
    if (c == '"' ? text_[i] == '\\' : text_.substr(i, 2) == "''") {
      ++i;
    } else if (text_[i] == c) {
      return i + 1;
    }
  }
  return at;
}

void Layout::read_flow(std::size_t open) {
  std::size_t depth = 0;
  bool within = false;
  for (std::size_t at = open + 1, next = 0; at < text_.size() && close_ == 0; at = next) {
    const char c = text_[at];
    const std::size_t skipped = skip_inert(at);
    next = std::max(skipped, at + 1);
    const bool closes = c == '}' || c == ']';
    if (text::is_space(c) || (c == '#' && skipped > at)) continue;
    if (depth == 0 && (closes || c == ',')) {
      within = false;
      if (closes) close_ = at;
      continue;
    }
    if (!std::exchange(within, true)) children_.push_back({at, at});
    children_.back().end = next;
    if (c == '{' || c == '[') ++depth;
    if (closes) --depth;
  }
}

void Layout::read_block(std::size_t first) {
  const std::size_t indent = first - line_start(first);
  for (std::size_t at = first; at < text_.size(); at = text_.find_first_not_of(" \t\n", line_end(at))) {
    if (text_[at] == '#') continue;
    const std::size_t column = at - line_start(at);
    const bool is_item = is_dash(text_.substr(at));
    if (column < indent || (column == indent && !is_map_ && !is_item) ||
        (column == 0 && (text_.substr(at, 3) == "---" || text_.substr(at, 3) == "...")))
      return;
    // A map's list may stand as far left as its key.
    if (column == indent && is_item != is_map_ && text_[at] != ']' && text_[at] != '}')
      children_.push_back({at, at});
    if (children_.empty()) return;
    while (at < text_.size() && text_[at] != '\n' && (text_[at] != '#' || skip_inert(at) == at)) {
      const bool is_blank = text::is_space(text_[at]);
      at = std::max(skip_inert(at), at + 1);
      if (!is_blank) children_.back().end = at;
    }
  }
}

std::size_t Layout::find(Place place) const {
  const std::size_t at = offset_of(text_, place);
  const auto holds = [at](Span span) { return span.begin <= at && at < span.end; };
  return static_cast<std::size_t>(std::ranges::find_if(children_, holds) - children_.begin());
}

std::string Layout::with(std::size_t number, const std::string& child) const {
  if (children_.empty()) return spliced(close_, close_, child);
  const bool is_last = number >= size();
  const Span beside = children_[is_last ? size() - 1 : number];
  const std::string comma = is_flow_ ? "," : "";
  const bool has_own_line = !is_flow_ || begins_line(beside.begin);
  const std::string gap = has_own_line ? "\n" + margin_of(beside.begin) : " ";
  const std::string added = written(child, beside.begin);
  if (!is_last) return spliced(beside.begin, beside.begin, added + comma + gap);
  const std::size_t end = line_end(beside.end);
  if (is_flow_ && (!has_own_line || close_ < end))
    return spliced(beside.end, beside.end, comma + gap + added);
  // A comment at the end of the line stays with what it is about.
  const auto rest = text_.substr(beside.end, end - beside.end);
  return spliced(beside.end, end,
                 (text::trim(rest).starts_with(',') ? "" : comma) + std::string(rest) + gap + added);
}

std::string Layout::without(std::size_t number) const {
  Span gone = children_.at(number);
  if (is_flow_) {
    const bool is_last = number + 1 == size();
    const std::size_t after = text_.find_first_not_of(" \t\n", gone.end);
    if (text_[after] == ',') {
      gone.end = text_.find_first_not_of(' ', after + 1);
    } else if (is_last && number > 0 && !begins_line(gone.begin)) {
      gone.begin = children_[number - 1].end;
    } else if (is_last && number > 0) {
      const std::size_t comma = text_.find_first_not_of(" \t\n", children_[number - 1].end);
      return spliced(line_start(gone.begin) - 1, gone.end, "").erase(comma, 1);
    }
  }
  const std::size_t end = line_end(gone.end);
  const auto rest = text::trim(text_.substr(gone.end, end - gone.end));
  if (!begins_line(gone.begin) || (!rest.empty() && !rest.starts_with('#')))
    return spliced(gone.begin, gone.end, "");
  return spliced(line_start(gone.begin), std::min(end + 1, text_.size()), comments_in({gone.begin, end}));
}

std::string Layout::replacing(std::size_t number, const std::string& child) const {
  const Span old = children_.at(number);
  const std::size_t start = line_start(old.begin);
  const std::string margin(text_.substr(start, old.begin - start));
  // What follows the old child's last line stays on the new one's first.
  const std::size_t end = is_flow_ ? old.end : line_end(old.end);
  std::string added = written(child, old.begin);
  added.insert(std::min(added.find('\n'), added.size()), text_.substr(old.end, end - old.end));
  return spliced(start, end, comments_in(old) + margin + added);
}

std::string Layout::comments_in(Span span) const {
  std::string comments;
  for (std::size_t at = span.begin, next = 0; at < span.end; at = std::max(next, at + 1)) {
    next = skip_inert(at);
    if (text_[at] == '#' && next > at)
      comments.append(margin_of(span.begin)).append(text_.substr(at, next - at)).append("\n");
  }
  return comments;
}

std::size_t Layout::line_start(std::size_t at) const {
  return at == 0 ? 0 : text_.rfind('\n', at - 1) + 1;
}

std::size_t Layout::line_end(std::size_t at) const {
  return std::min(text_.find('\n', at), text_.size());
}

bool Layout::begins_line(std::size_t at) const {
  return text_.find_first_not_of(" \t", line_start(at)) >= at;
}

std::string Layout::margin_of(std::size_t at) const {
  const std::size_t start = line_start(at);
  return begins_line(at) ? std::string(text_.substr(start, at - start)) : std::string(at - start, ' ');
}

std::string Layout::written(const std::string& child, std::size_t like) const {
  return (is_map_ || is_flow_ ? "" : "- ") + boost::replace_all_copy(child, "\n", "\n" + margin_of(like));
}

std::string Layout::spliced(std::size_t begin, std::size_t end, std::string_view middle) const {
  return std::string(text_.substr(0, begin)).append(middle).append(text_.substr(end));
}

}  // namespace callgate::document
