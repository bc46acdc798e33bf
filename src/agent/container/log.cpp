#include "xpk/agent/container/log.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <system_error>
#include <thread>

#include <fmt/format.h>

#include "xpk/base/error.hpp"
#include "xpk/process/platform.hpp"

namespace xpk::agent {
namespace {

constexpr std::size_t log_block = std::size_t{64} * 1024;

std::string log_time(WallTime time) {
  const auto nanoseconds = time - std::chrono::floor<std::chrono::seconds>(time);
  std::string text = format_time(time);
  text.pop_back();
  return fmt::format("{}.{:09}Z", text, std::chrono::nanoseconds(nanoseconds).count());
}

Descriptor open_or_throw(const Path& path, int flags) {
  Descriptor file(::open(path.c_str(), flags | O_CLOEXEC, 0600));
  if (file) return file;
  throw Error(Fault::failure, fmt::format("cannot open {}: {}", path.string(),
                                          std::generic_category().message(errno)));
}

std::string read_block(int descriptor, off_t offset, std::size_t size = log_block) {
  std::string block(size, '\0');
  block.resize(std::max<ssize_t>(::pread(descriptor, block.data(), size, offset), 0));
  return block;
}

/// Where the last `count` lines start, or `first` if there are no more than that.
off_t start_of_tail(int descriptor, off_t first, std::int64_t count) {
  for (off_t end = ::lseek(descriptor, 0, SEEK_END); end > first;) {
    const off_t start = std::max(first, end - static_cast<off_t>(log_block));
    const std::string block = read_block(descriptor, start, end - start);
    for (auto index = std::ssize(block); index > 0; --index) {
      if (block[index - 1] == '\n' && count-- == 0) return start + index;
    }
    end = start;
  }
  return first;
}

}  // namespace

Descriptor open_log(const Path& path) {
  std::filesystem::create_directories(path.parent_path());
  Descriptor file = open_or_throw(path, O_WRONLY | O_CREAT | O_APPEND);
  ::flock(file.get(), LOCK_EX);
  return file;
}

bool is_being_written(int descriptor) {
  if (::flock(descriptor, LOCK_SH | LOCK_NB) != 0) return true;
  ::flock(descriptor, LOCK_UN);
  return false;
}

void LogWriter::write(std::string_view output, WallTime now) {
  constexpr std::size_t longest_line = std::size_t{1024} * 1024;
  const std::string time = log_time(now);
  std::string text;
  while (!output.empty()) {
    const std::size_t end = std::min(output.find('\n'), output.size());
    unfinished_ += output.substr(0, end);
    if (end < output.size() || unfinished_.size() >= longest_line)
      text.append(time).append(" ").append(std::exchange(unfinished_, {})).push_back('\n');
    output.remove_prefix(std::min(end + 1, output.size()));
  }
  // A progress bar returns the carriage and never ends its line. A last return may be half of CRLF.
  const std::size_t shown =
      unfinished_.size() < 2 ? 0 : unfinished_.rfind('\r', unfinished_.size() - 2);
  if (shown > 0 && shown != std::string::npos) {
    text.append(time).append(" ").append(unfinished_, 0, shown).push_back('\n');
    unfinished_.erase(0, shown + 1);
  }
  write_all(descriptor_, text);  // On a full disk the program goes on, and its output is lost.

  // A hole leaves every offset as it is, so readers can go on.
  const off_t excess = ::lseek(descriptor_, 0, SEEK_CUR) - most_bytes_;
  if (excess < dropped_ + static_cast<off_t>(log_block)) return;
  dropped_ = excess - excess % static_cast<off_t>(log_block);
  process::punch_hole(descriptor_, dropped_);
}

void LogWriter::finish(WallTime now) {
  if (!unfinished_.empty()) write("\n", now);
}

void read_log(const Path& path, const LogQuery& query,
              const std::function<bool(std::string_view)>& sink) {
  const Descriptor file = open_or_throw(path, O_RDONLY);
  const auto data_from = [&](off_t offset) {
    return std::max(offset, ::lseek(file.get(), offset, SEEK_DATA));
  };
  const off_t first = data_from(0);
  off_t offset = query.tail ? start_of_tail(file.get(), first, *query.tail) : first;
  bool starts_within_a_line = offset == first && first > 0;
  bool has_reached_its_time = query.since.empty();
  std::string text;
  for (bool may_grow = query.follows;;) {
    if (const off_t data = data_from(offset); std::exchange(offset, data) != data) {
      text.clear();  // The writer has dropped what this reader had yet to read.
      starts_within_a_line = true;
    }
    const std::string block = read_block(file.get(), offset);
    offset += std::ssize(block);
    text += block;
    std::string_view whole = std::string_view(text).substr(0, text.rfind('\n') + 1);
    const std::size_t used = whole.size();
    while (!whole.empty() && (std::exchange(starts_within_a_line, false) ||
                              (!has_reached_its_time && whole < query.since))) {
      whole.remove_prefix(whole.find('\n') + 1);
    }
    has_reached_its_time = has_reached_its_time || !whole.empty();
    if (!whole.empty() && !sink(whole)) return;
    text.erase(0, used);
    if (!block.empty()) continue;
    if (!may_grow) return;
    may_grow = is_being_written(file.get());  // If not, one more read gets its last lines.
    if (may_grow) std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

}  // namespace xpk::agent
