#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "callgate/os/writers.h"
#include "callgate/service/service.h"

namespace callgate::service {

using ConfigPtr = std::shared_ptr<const config::Config>;

/// Loads a config again when its files change, on a thread of its own.
///
/// It polls by name, which unlike inotify also sees a swapped link, a replaced folder and a network mount.
class Reloader {
 public:
  /// A change must last this long, and its writer close the file, before it is read, as half a file may be a
  /// valid and laxer policy.
  static constexpr Duration kInterval{200};
  struct Attempt {
    config::Loaded loaded;
    /// Why there is no config.
    std::string error;
    /// Those that it read, or tried to.
    config::Files files;
    /// Connections that wait to hear how it went.
    std::vector<std::shared_ptr<os::Descriptor>> askers;
  };
  /// It is called on the reloader's thread.
  using OnLoad = std::function<void(Attempt attempt)>;

  Reloader(Source source, OnLoad on_load);

  /// `asker` may be empty.
  void reload_now(os::Descriptor asker);

 private:
  void watch(const std::stop_token& stop);
  void reload(Attempt attempt);

  Source source_;
  OnLoad on_load_;
  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::vector<std::shared_ptr<os::Descriptor>> askers_;
  os::WriterWatch writers_;
  /// It comes last, so that it has ended before what it uses is destroyed.
  std::jthread thread_;
};

}  // namespace callgate::service
