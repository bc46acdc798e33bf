#include "xpk/agent/daemons.hpp"

#include <unistd.h>

#include <fmt/format.h>

namespace xpk::agent {

void log_line(std::string_view text) {
  write_all(STDERR_FILENO, fmt::format("{} {}\n", format_time(wall_time()), text));
}

void serve(const std::function<std::vector<int>(Alarm&)>& work) {
  for (int failures = 0;;) {
    Alarm alarm;
    std::vector<int> descriptors;
    try {
      descriptors = work(alarm);
      failures = 0;
    } catch (const std::exception& error) {
      log_line(error.what());
      alarm.set(wall_time() + back_off(failures++));
    }
    alarm.sleep(descriptors);
  }
}

}  // namespace xpk::agent
