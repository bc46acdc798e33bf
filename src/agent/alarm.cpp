#include "xpk/agent/alarm.hpp"

#include <poll.h>

#include <algorithm>

namespace xpk::agent {

void Alarm::sleep(const std::vector<int>& descriptors) const {
  std::vector<pollfd> watched;
  watched.reserve(descriptors.size());
  for (const int descriptor : descriptors)
    watched.push_back({.fd = descriptor, .events = POLLIN, .revents = 0});
  std::int64_t timeout = -1;
  if (time_) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(*time_ - wall_time());
    timeout = std::clamp<std::int64_t>(left.count(), 0, INT32_MAX);
  }
  ::poll(watched.data(), static_cast<nfds_t>(watched.size()), static_cast<int>(timeout));
}

std::chrono::seconds back_off(int earlier_failures) {
  return std::chrono::seconds(std::min(1 << std::min(earlier_failures, 6), 60));
}

}  // namespace xpk::agent
