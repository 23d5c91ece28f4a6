#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "callgate/document/diagnostics.h"

namespace callgate::document {

std::size_t offset_of(std::string_view text, Place place);

/// Where the children of one map or list lie in the text. It knows the usual ways of writing them, and no
/// more.
class Layout {
 public:
  /// `place` is the container's. Throws std::runtime_error.
  Layout(std::string_view text, Place place, bool is_map);

  /// Whether the container is written in brackets, rather than by indentation.
  [[nodiscard]] bool is_flow() const { return is_flow_; }
  [[nodiscard]] std::size_t size() const { return children_.size(); }
  /// The number of the child that holds `place`, or size().
  [[nodiscard]] std::size_t find(Place place) const;

  /// Each returns the whole new text. In `child`, later lines are indented relative to the first.
  [[nodiscard]] std::string with(std::size_t number, const std::string& child) const;
  [[nodiscard]] std::string without(std::size_t number) const;
  [[nodiscard]] std::string replacing(std::size_t number, const std::string& child) const;

 private:
  struct Span {
    std::size_t begin;
    std::size_t end;
  };

  void read_flow(std::size_t open);
  void read_block(std::size_t first);
  /// Past the quoted scalar or comment that begins at `at`, or else `at`.
  [[nodiscard]] std::size_t skip_inert(std::size_t at) const;
  /// Gives each comment in `span` as a whole line, so that it can outlast the child.
  [[nodiscard]] std::string comments_in(Span span) const;
  [[nodiscard]] std::size_t line_start(std::size_t at) const;
  [[nodiscard]] std::size_t line_end(std::size_t at) const;
  [[nodiscard]] bool begins_line(std::size_t at) const;
  [[nodiscard]] std::string margin_of(std::size_t at) const;
  [[nodiscard]] std::string written(const std::string& child, std::size_t like) const;
  [[nodiscard]] std::string spliced(std::size_t begin, std::size_t end, std::string_view middle) const;

  std::string_view text_;
  bool is_map_;
  bool is_flow_ = false;
  /// The offset of the closing bracket.
  std::size_t close_ = 0;
  /// A block list's items begin at their dashes. No span has the comment that ends its last line.
  std::vector<Span> children_;
};

}  // namespace callgate::document
