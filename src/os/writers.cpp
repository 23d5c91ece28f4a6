#include "callgate/os/writers.h"

#include "inotify.h"

namespace callgate::os {

WriterWatch::WriterWatch() : events_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {}

bool WriterWatch::is_writing(const std::set<std::string>& paths) {
  const auto now = std::chrono::steady_clock::now();
  read_events(events_.get(), [&](const inotify_event& event, const char* /*name*/) {
    if ((event.mask & IN_MODIFY) != 0) {
      changed_[event.wd] = now;
    } else {
      changed_.erase(event.wd);
    }
  });
  bool is_any = false;
  for (const std::string& path : paths) {
    const auto changed =
        changed_.find(inotify_add_watch(events_.get(), path.c_str(), IN_MODIFY | IN_CLOSE_WRITE));
    is_any |= changed != changed_.end() && now < changed->second + kLongestSilence;
  }
  return is_any;
}

}  // namespace callgate::os
