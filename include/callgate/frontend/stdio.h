#pragma once

#include <memory>

#include "callgate/frontend/site.h"

namespace callgate::frontend {

/// The client on this process's standard input and output.
class Stdio {
 public:
  virtual ~Stdio() = default;

  /// No answer is still owed, or nobody is there to read it.
  [[nodiscard]] virtual bool quiet() const = 0;
  /// Takes no more messages, and ends the session.
  virtual void close() = 0;
  [[nodiscard]] virtual bool flushed() const = 0;
};

/// `on_input_ended` is called when the client has closed either stream.
std::unique_ptr<Stdio> open_stdio(const Route& route, std::size_t max_line, net::Task on_input_ended);

}  // namespace callgate::frontend
