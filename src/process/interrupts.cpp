#include "xpk/process/interrupts.hpp"

#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <initializer_list>

#include "xpk/process/spawn.hpp"

namespace xpk::process {
namespace {

volatile std::sig_atomic_t arrived = 0;
Pipe wake_up;  ///< It gets a byte for each interrupt.

extern "C" void on_interrupt(int signal) {
  const int saved = errno;
  arrived = signal;
  [[maybe_unused]] const ssize_t none_if_full = ::write(wake_up.writer.get(), "!", 1);
  errno = saved;
}

}  // namespace

void catch_interrupts() {
  if (wake_up.reader) return;
  wake_up = Pipe::open();
  stop_blocking(wake_up.reader);
  stop_blocking(wake_up.writer);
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
  for (char byte = 0; ::read(wake_up.reader.get(), &byte, 1) > 0;) {
  }
  return signal;
}

int interrupt_descriptor() { return wake_up.reader.get(); }

}  // namespace xpk::process
