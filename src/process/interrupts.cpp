#include "xpk/process/interrupts.hpp"

#include <sys/eventfd.h>

#include <cerrno>
#include <csignal>
#include <initializer_list>

namespace xpk::process {
namespace {

volatile std::sig_atomic_t arrived = 0;
int wake_up = -1;

extern "C" void on_interrupt(int signal) {
  const int saved = errno;
  arrived = signal;
  ::eventfd_write(wake_up, 1);
  errno = saved;
}

}  // namespace

void catch_interrupts() {
  if (wake_up >= 0) return;
  wake_up = ::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    ::sigaction(signal, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;  // As under nohup.
    action.sa_handler = on_interrupt;
    ::sigaction(signal, &action, nullptr);
  }
}

bool interrupt_arrived() { return arrived != 0; }

int clear_interrupt() {
  const int signal = arrived;
  arrived = 0;
  eventfd_t count = 0;
  ::eventfd_read(wake_up, &count);
  return signal;
}

int interrupt_descriptor() { return wake_up; }

}  // namespace xpk::process
