#include "xpk/process/terminal.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

#include <fmt/format.h>

#include "xpk/base/error.hpp"
#include "xpk/process/interrupts.hpp"

namespace xpk::process {
namespace {

int descriptor_of(Stream stream) { return stream == Stream::out ? STDOUT_FILENO : STDERR_FILENO; }

class SystemTerminal final : public Terminal {
 public:
  explicit SystemTerminal(const Environment& environment)
      : is_dumb_(environment.get("TERM") == "dumb"),
        is_ci_(!environment.get("CI").empty()),
        wants_colour_(environment.get("NO_COLOR").empty()) {}

  void write(Stream stream, std::string_view text) override {
    if (write_all(descriptor_of(stream), text) || stream == Stream::err) return;
    has_reader_ = errno != EPIPE;
    if (!has_reader_) return;  // The reader has what it wanted, as in `xpk ... | head`.
    throw Error(Fault::failure,
                "cannot write the result: " + std::generic_category().message(errno));
  }

  std::optional<std::string> read_line() override {
    // Byte by byte, because the rest of the input belongs to whatever runs after xpk.
    constexpr std::size_t longest_line = 4096;
    std::string line;
    while (line.size() < longest_line) {
      std::array<pollfd, 2> descriptors{{
          {.fd = STDIN_FILENO, .events = POLLIN, .revents = 0},
          {.fd = interrupt_descriptor(), .events = POLLIN, .revents = 0},
      }};
      const int ready = ::poll(descriptors.data(), descriptors.size(), -1);
      if (interrupt_arrived()) throw Error(Fault::interrupted, "interrupted");
      if (ready < 0) continue;
      char c = 0;
      if (::read(STDIN_FILENO, &c, 1) != 1) {
        return line.empty() ? std::nullopt : std::optional(line);
      }
      if (c == '\n') break;
      line.push_back(c);
    }
    return line;
  }

  std::unique_ptr<Screen> open_screen() override {
    return echoes_input() && columns(Stream::out) ? open_system_screen(wants_colour_) : nullptr;
  }

  bool echoes_input() const override { return ::isatty(STDIN_FILENO) == 1; }

  std::optional<int> columns(Stream stream) const override {
    winsize size{};
    if (is_dumb_ || is_ci_ || ::ioctl(descriptor_of(stream), TIOCGWINSZ, &size) != 0) {
      return std::nullopt;
    }
    return size.ws_col > 0 ? size.ws_col : 80;
  }

  bool has_colour(Stream stream) const override {
    return wants_colour_ && !is_dumb_ && ::isatty(descriptor_of(stream)) == 1;
  }

  bool has_reader() const override { return has_reader_; }

 private:
  bool has_reader_ = true;
  bool is_dumb_;
  bool is_ci_;
  bool wants_colour_;
};

}  // namespace

std::string Terminal::paint(Colour colour, std::string_view text, Stream stream) const {
  if (!has_colour(stream)) return std::string(text);
  return "\x1b[" + std::to_string(static_cast<int>(colour)) + "m" + std::string(text) + "\x1b[0m";
}

std::string Terminal::link(std::string_view text, std::string_view url) const {
  if (!has_colour(Stream::out)) return fmt::format("{}: {}", text, url);
  return fmt::format("\x1b]8;;{}\x1b\\\x1b[4m{}\x1b[0m\x1b]8;;\x1b\\", url, text);
}

std::unique_ptr<Terminal> make_system_terminal(const Environment& environment) {
  // A write that cannot be made is an error to report, and no reason to die.
  (void)std::signal(SIGPIPE, SIG_IGN);
  (void)std::signal(SIGXFSZ, SIG_IGN);
  // Else the next file to be opened would become a stream that came closed. Writing to this fails.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", O_RDONLY);
  }
  return std::make_unique<SystemTerminal>(environment);
}

}  // namespace xpk::process
